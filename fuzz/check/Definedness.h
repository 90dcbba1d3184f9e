#ifndef NFORM_FUZZ_CHECK_DEFINEDNESS_H
#define NFORM_FUZZ_CHECK_DEFINEDNESS_H

#include "fuzz/generate/Generate.h"
#include "nform/Finding.h"

namespace nform::fuzz {

struct Definedness {
  /// The inputs on which the interpreter and the model were compared.
  unsigned compared = 0;
  /// Whether isl ran out of steps.
  bool ranOut = false;
  std::optional<Finding> fault;
};

/// A proof accepts anything where its model calls BEFORE undefined. This checks
/// that wherever the interpreter gives `function` a value, the model gives that
/// value, and neither poison nor an input that it leaves out.
///
/// It tries `count` seeded inputs: of `sizes`, of sizes near those, and with
/// huge values for the integers that are not used as sizes. It needs a deep
/// stack.
Definedness checkDefinedness(FunctionOpInterface function,
                             ArrayRef<Sizes> sizes, uint64_t seed,
                             unsigned count, const Options &options);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_DEFINEDNESS_H
