// Values that are read through memory that has been remade: grown, or stripped
// of its rank.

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

ArrayRef<Producer> remadeProducers() {
  static constexpr Producer table[] = {
      {"access.realloc", 1, scalars, reallocatedOf},
      {"access.unranked", 1, scalars, unrankedOf}};
  return table;
}

} // namespace nform::fuzz::synth
