#ifndef NFORM_VERIFY_REFUTE_SYMBOLIC_H
#define NFORM_VERIFY_REFUTE_SYMBOLIC_H

#include "verify/refute/Recipe.h"
#include "verify/refute/Replay.h"

namespace nform::search {

/// Runs both functions on `input` with its data as symbols, and asks Z3 for
/// other data of the same sizes: data on which an output differs or AFTER
/// divides by zero, and then data on which a branch goes the other way. It
/// offers each model to `propose`, until that returns true.
///
/// A model is only a guess: Z3 knows no transcendental function, and no flag.
void solveForData(Replay &replay, const Input &input, const Budget &budget,
                  function_ref<bool(const Hint &, bool isNewPath)> propose);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SYMBOLIC_H
