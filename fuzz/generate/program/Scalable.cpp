// A loop over a row in scalable vectors, whose last one is masked. What it
// computes is stored, summed or printed.

#include "fuzz/generate/program/Parts.h"
#include "fuzz/generate/program/Program.h"

namespace nform::fuzz::synth {

GeneratedSample writeScalableProgram(Choices &choices) {
  ProgramWriter w(choices);
  Ty number{Ty::Scalar, choices.among({"i32", "f32", "i8", "i64"})},
      index = number.of("index");
  KnownInteger length = w.space.symbol({choices.among({5, 9}), 4, 1, 0});
  Ty row{Ty::MemRef, number.element, {length}};
  int64_t lanes = choices.among({4, 2, 1});
  // To the writer these are scalars of types that it need not understand.
  std::string vectorName = fill("vector<[$0]x$1>", {lanes, number}),
              maskName = fill("vector<[$0]xi1>", {lanes});
  Ty vector = number.of(vectorName), mask = number.of(maskName);
  Val source = w.argument(row), target = w.argument(row),
      given = w.argument(number);
  Val step = w.op(index, "arith.muli $0, $1 : $T",
                  {w.op(index, "vector.vscale"), w.index(w.number(lanes))});
  Val spread = w.op(vector, "vector.broadcast $0 : &0 to $T", {given});
  std::string
      counter = w.freshName(),
      end = w.index(length), body = w.region([&] {
        Val active =
            w.op(mask, "vector.create_mask $0 : $T",
                 {w.op(index, "arith.subi $0, $1 : $T", {end, counter})});
        Val value =
            choices.wants("scalable.transfer", 50)
                ? w.op(vector, "vector.transfer_read $0[$1], $2 : &0, $T",
                       {source, counter, given})
                : w.op(vector,
                       "vector.maskedload $0[$1], $2, $3 : &0, &2, $T into $T",
                       {source, counter, active, spread});
        for (int64_t left = choices.below(3); left; --left)
          value = w.op(vector, "arith.$0 $1, $2 : $T",
                       {number.isFloat()
                            ? choices.among({"addf", "mulf", "maximumf"})
                            : choices.among({"addi", "muli", "xori"}),
                        value, choices.chance(50) ? spread : value});
        if (choices.wants("scalable.select", 30))
          value = w.op(vector, "arith.select $0, $1, $2 : &0, $T",
                       {active, value, spread});
        if (choices.wants("vector.print", 30))
          w.ops(
              {}, "vector.print $0 : &0",
              {number.isFloat()
                   ? w.op(number, "vector.extract $0[0] : $T from &0", {value})
                   : w.op(number, "vector.reduction <add>, $0 : &0 into $T",
                          {value})});
        if (choices.wants("scalable.transfer", 50))
          w.ops({}, "vector.transfer_write $0, $1[$2] : &0, &1",
                {value, target, counter});
        else
          w.ops({}, "vector.maskedstore $0[$1], $2, $3 : &0, &2, &3",
                {target, counter, active, value});
      });
  w.ops({}, "scf.for $0 = $1 to $2 step $3 $4",
        {counter, w.index(w.number(0)), end, step, body});
  return w.finish({});
}

} // namespace nform::fuzz::synth
