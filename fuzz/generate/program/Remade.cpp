// Values that are read through memory that has been remade: grown, reshaped,
// stripped of its rank, or cast.

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

/// An op whose result no other may pick up.
static Val privately(ProgramWriter &w, const Ty &type, StringRef format,
                     Pieces pieces = {}) {
  Val made = w.op(type, format, pieces);
  std::erase_if(w.values,
                [&](const Val &value) { return value.name == made.name; });
  return made;
}

/// A new buffer with two values in it.
static Val pairIn(ProgramWriter &w, const Ty &type) {
  Vals values{produce(w, type), produce(w, type)};
  Val buffer = privately(w, {Ty::MemRef, type.element, {w.number(2)}},
                         "memref.alloc() : $T");
  for (auto [i, value] : llvm::enumerate(values))
    w.ops({}, "memref.store $0, $1[$2] : &1",
          {value, buffer, w.index(w.number(static_cast<int64_t>(i)))});
  return buffer;
}

static Val takeFrom(ProgramWriter &w, const Ty &type, const Val &view,
                    const Val &buffer, const Words &at) {
  Val value = w.op(type, "memref.load $0[$1] : &0", {view, at});
  w.ops({}, "memref.dealloc $0 : &0", {buffer});
  return value;
}

static Made reallocatedOf(ProgramWriter &w, const Ty &type) {
  if (w.isPure)
    return {};
  int64_t size = w.choices.among({3, 1, 2});
  Val grown = privately(w, {Ty::MemRef, type.element, {w.number(size)}},
                        "memref.realloc $0 : &0 to $T", {pairIn(w, type)});
  return takeFrom(w, type, grown, grown,
                  {w.index(w.number(size > 1 && w.choices.chance(50)))});
}

static Made unrankedOf(ProgramWriter &w, const Ty &type) {
  if (w.isPure)
    return {};
  Val buffer = pairIn(w, type);
  std::string unranked = fill("memref<*x$0>", {type.element});
  Val hidden = privately(w, buffer.type, "memref.cast $0 : &0 to $1",
                         {buffer, unranked});
  Val view = privately(w, buffer.type, "memref.cast $0 : $1 to $T",
                       {hidden, unranked});
  Val rank =
      w.op({Ty::Scalar, "index"}, "memref.rank $0 : $1", {hidden, unranked});
  return takeFrom(w, type, view, buffer, {rank.name});
}

static Made reshapedOf(ProgramWriter &w, const Ty &type) {
  if (w.isPure)
    return {};
  Val buffer = pairIn(w, type);
  Val shape = privately(w, {Ty::MemRef, "index", {w.number(2)}},
                        "memref.alloca() : $T");
  for (int64_t i : {0, 1})
    w.ops({}, "memref.store $0, $1[$2] : &1",
          {w.index(w.number(2 - i)), shape, w.index(w.number(i))});
  Val column =
      privately(w, {Ty::MemRef, type.element, {w.number(2), w.number(1)}},
                "memref.reshape $0($1) : (&0, &1) -> $T", {buffer, shape});
  return takeFrom(
      w, type, column, buffer,
      {w.index(w.number(w.choices.chance(50))), w.index(w.number(0))});
}

static Made castTensorOf(ProgramWriter &w, const Ty &type) {
  if (type.element != "f32")
    return {};
  Val bits =
      privately(w, {Ty::Tensor, "i32", {}}, "tensor.from_elements $0 : $T",
                {produce(w, type.of("i32"))});
  Val cast = privately(w, {Ty::Tensor, "f32", {}},
                       "tensor.bitcast $0 : &0 to $T", {bits});
  return w.op(type, "tensor.extract $0[] : &0", {cast});
}

ArrayRef<Producer> remadeProducers() {
  static constexpr Producer table[] = {
      {"access.realloc", 1, scalars, reallocatedOf},
      {"access.reshape", 1, scalars, reshapedOf},
      {"tensor.bitcast", 1, scalars, castTensorOf},
      {"access.unranked", 1, scalars, unrankedOf}};
  return table;
}

} // namespace nform::fuzz::synth
