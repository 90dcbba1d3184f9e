#ifndef NFORM_FUZZ_CHECK_MODELRUN_H
#define NFORM_FUZZ_CHECK_MODELRUN_H

#include "verify/interp/Interpreter.h"
#include "verify/model/Model.h"
#include "verify/refute/Piecewise.h"

namespace nform::fuzz {

/// What the prover's model of a function says on one concrete input. Methods
/// need a deep stack. They throw what isl and Piecewise throw, and Unsupported
/// where the input does not decide the answer.
class ModelRun {
public:
  /// Uninitialized data has the low bits of `filler`, and no loop takes more
  /// than `iterations` iterations. The model must make no more parameters from
  /// here on.
  ModelRun(model::Model &model, const interp::Input &input, int64_t filler,
           uint64_t iterations);

  /// Whether a proof would say nothing of the input, by its sizes.
  bool isExcluded();
  /// A UB condition on data that the model is certain of, and that fires.
  const model::UBCondition *firingCondition();

  /// Nothing where the model does not say, as for what an external call gives.
  std::optional<Scalar> valueOf(model::Term *term, interp::Shape instance);
  /// What isl makes of an integer, given as `integer`.
  Scalar valueOf(const model::Integer &integer, Type type,
                 ArrayRef<int64_t> instance);

private:
  std::optional<Scalar> valueOf(const model::Parameters::Entry &parameter,
                                uint64_t iterations);
  std::optional<Scalar> element(unsigned argument, Type type,
                                ArrayRef<int64_t> indices) const;
  std::optional<Scalar> workOut(model::Term *term, const interp::Shape &at);
  std::optional<Scalar> computed(model::Term *term, const interp::Shape &at);
  std::optional<Scalar> gathered(model::Term *term, const interp::Shape &at);
  /// Applies function number `position` of a term.
  std::optional<interp::Shape> apply(model::Term *term, size_t position,
                                     const isl::map &function,
                                     ArrayRef<int64_t> point);

  model::Model &model;
  const interp::Input &input;
  int64_t filler;
  unsigned depth = 0;
  /// The value of each parameter that the input decides.
  isl::set sizes;
  std::map<std::pair<model::Term *, size_t>, search::Piecewise> functions;
  std::map<std::pair<model::Term *, interp::Shape>, std::optional<Scalar>>
      values;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_MODELRUN_H
