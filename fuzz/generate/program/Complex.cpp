// Programs of the ops of `complex` that have an exact meaning.

#include "fuzz/generate/program/Parts.h"
#include "fuzz/generate/program/Program.h"

namespace nform::fuzz::synth {

static Val complexValue(ProgramWriter &w, const Ty &part, Vals &made) {
  Ty type{Ty::Scalar, part.width() == 32 ? "complex<f32>" : "complex<f64>"};
  if (!made.empty() && w.choices.wants("value.reused", 30))
    return w.choices.among(made);
  auto operand = [&] { return complexValue(w, part, made); };
  auto number = [&] {
    return w.choices.wants("value.constant", 30) ? constantOf(w, part)
                                                 : w.argument(part);
  };
  Val value;
  if (--w.fuel < 0 && w.choices.wants("complex.constant", 25))
    value =
        w.op(type, "complex.constant [$0 : $2, $1 : $2] : $T",
             {literalOf(w.choices, part), literalOf(w.choices, part), part});
  else if (w.fuel < 0)
    value = w.op(type, "complex.create $0, $1 : $T", {number(), number()});
  else if (w.choices.wants("complex.unary", 30))
    value = w.op(type, "complex.$0 $1 : $T",
                 {w.choices.among({"neg", "conj"}), operand()});
  else
    value =
        w.op(type, "complex.$0 $1, $2 : $T",
             {w.choices.among({"add", "sub", "mul"}), operand(), operand()});
  return made.emplace_back(value);
}

GeneratedSample writeComplexProgram(Choices &choices) {
  ProgramWriter w(choices);
  w.fuel = static_cast<int>(choices.between(1, 4));
  Ty part{Ty::Scalar, choices.among({"f32", "f64"})};
  Vals made;
  Val number = complexValue(w, part, made);
  if (choices.wants("complex.compare", 15))
    return w.finish({w.op(
        part.of("i1"), "complex.$0 $1, $2 : &1",
        {choices.among({"eq", "neq"}), number, complexValue(w, part, made)})});
  return w.finish({w.op(part, "complex.re $0 : &0", {number}),
                   w.op(part, "complex.im $0 : &0", {number})});
}

} // namespace nform::fuzz::synth
