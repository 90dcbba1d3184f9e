#include "fuzz/generate/program/Program.h"

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

namespace {
/// The kinds of program. They differ in what they start from and in the odds of
/// the features.
enum class Family { Scalar, Affine, Scf, Tensor, Buffer, Vector, Mixed };
} // namespace

static constexpr Choices::Option families[] = {
    {"family.scalar", 15}, {"family.affine", 20}, {"family.scf", 15},
    {"family.tensor", 22}, {"family.buffer", 10}, {"family.vector", 14},
    {"family.mixed", 4}};

/// A feature is not quite off where a focus may want it.
static StringRef factorsFor(Family family) {
  switch (family) {
  case Family::Scalar:
    return "tensor.=0 vector.=0 access.=0 control.=0.4 statement.=0 "
           "index.stored=0 index.loaded=0 loop.carries-and-stores=0 "
           "index.as-data=0.5";
  case Family::Affine:
    return "tensor.=0 vector.=0 linalg.=0.02 statement.linalg=0.02 "
           "statement.vector-=0.1 elementwise.=0.6 elementwise.binary=1.6 "
           "index.as-data=0.4";
  case Family::Scf:
    return "tensor.=0 vector.=0 linalg.=0.02 statement.linalg=0.02 "
           "statement.vector-=0.1 elementwise.=0.6 elementwise.binary=1.6 "
           "index.as-data=0.4 statement.parallel=2";
  case Family::Tensor:
    return "access.=0 statement.=0 vector.=0.1 transfer.on-buffer=0 "
           "control.=0.5 index.stored=0 index.loaded=0 "
           "loop.carries-and-stores=0 index.as-data=0.3";
  case Family::Buffer:
    return "tensor.=0 vector.=0.02 statement.linalg=25 statement.copy=15 "
           "statement.view=3 statement.scratch=3 statement.store=0.3 "
           "statement.update=0.3 statement.loop=0.5";
  case Family::Vector:
    return "linalg.=0.1 tiles.=0.3 tiles.accumulator=8 "
           "vector.transfer_write=12 access.load=0.1 statement.vector-=40 "
           "statement.store=0.2 statement.update=0.1 statement.loop=0.4 "
           "tensor.extract=0.3 tensor.extract_slice=4 tensor.dim=0.1 "
           "control.=0.5";
  case Family::Mixed:
    return "";
  }
  llvm_unreachable("unknown family");
}

static void choosePalette(ProgramWriter &w, Family family) {
  static constexpr Choices::Option elements[] = {
      {"type.i32", 30}, {"type.f32", 30}, {"type.i8", 14},   {"type.f64", 8},
      {"type.i64", 6},  {"type.i16", 2},  {"type.index", 5}, {"type.f16", 2},
      {"type.i1", 2},   {"type.bf16", 1}};
  do
    w.elements.push_back(
        elements[w.choices.choose(elements)].feature.drop_front(
            strlen("type.")));
  while (w.elements.size() < 2 &&
         w.choices.chance(family == Family::Scalar ? 80 : 30));

  bool isDynamic = w.choices.wants("size.dynamic", 35);
  for (int count = 0; count < 3; ++count) {
    if (!isDynamic || w.choices.chance(40)) {
      w.extents.push_back(w.number(w.choices.among({4, 2, 3, 6, 5, 8})));
      continue;
    }
    w.extents.push_back(
        w.space.symbol({w.choices.among({4, 5, 6}), w.choices.among({3, 2, 7}),
                        w.choices.among({2, 1, 4}),
                        w.choices.wants("size.zero", 30) ? 0 : 1}));
  }
}

GeneratedProgram writeProgram(Choices &choices, StringRef focus) {
  Choices::Bias focused(choices, focus);
  auto family = static_cast<Family>(choices.choose(families));
  Choices::Bias usual(choices, factorsFor(family));

  ProgramWriter w(choices);
  choosePalette(w, family);
  w.allowsPoison =
      choices.wants("program.may-poison", family == Family::Scalar ? 50 : 10);
  w.isAffine = family == Family::Affine ||
               (family != Family::Scf && choices.wants("program.affine", 20));
  int fuel = static_cast<int>(
      choices.between(2, choices.wants("program.large", 20) ? 20 : 9));

  // What the function gives, if it is not all in its buffers.
  std::optional<Ty::Kind> kind;
  if (family == Family::Scalar)
    kind = Ty::Scalar;
  else if (family == Family::Tensor)
    kind = choices.wants("result.scalar", 10) ? Ty::Scalar : Ty::Tensor;
  else if (family == Family::Vector && !choices.wants("result.none", 25))
    kind = choices.wants("result.tensor", 25)   ? Ty::Tensor
           : choices.wants("result.scalar", 15) ? Ty::Scalar
                                                : Ty::Vector;
  else if (family == Family::Mixed)
    kind = choices.among({Ty::Scalar, Ty::Tensor, Ty::Vector});

  if (!kind || family == Family::Mixed) {
    bool hasLoops = family == Family::Affine || family == Family::Scf;
    int count = 0;
    do {
      w.fuel = fuel;
      if (hasLoops && choices.wants("program.nest", 80))
        (void)controlStatements().front().write(w);
      else
        writeStatement(w);
    } while (++count < 4 && choices.wants("program.longer", 45));
    if (!kind && choices.wants("result.scalar", 25))
      kind = Ty::Scalar;
  }
  Vals results;
  while (kind && (results.empty() ||
                  (results.size() < 3 && choices.wants("result.more", 20)))) {
    w.fuel = results.empty() ? fuel : 2;
    results.push_back(produce(w, anyType(w, *kind)));
  }
  return {w.finish(results), std::move(w.sites)};
}

} // namespace nform::fuzz::synth
