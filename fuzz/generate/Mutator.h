#ifndef NFORM_FUZZ_GENERATE_MUTATOR_H
#define NFORM_FUZZ_GENERATE_MUTATOR_H

#include "fuzz/generate/Choices.h"

namespace nform::fuzz {

enum class Mutation {
  Bound,
  Subscript,
  Operator,
  Order,
  Operand,
  Removal,
  Constant,
  Flag,
  Loop,
};
constexpr unsigned mutationCount = static_cast<unsigned>(Mutation::Loop) + 1;

/// Makes one small change to `function`, if it finds a place for one of that
/// kind. The result may not verify, and may be undefined.
bool mutate(Operation *function, Mutation kind, Choices &choices);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_GENERATE_MUTATOR_H
