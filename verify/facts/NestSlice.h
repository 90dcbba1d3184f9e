#ifndef NFORM_VERIFY_FACTS_NESTSLICE_H
#define NFORM_VERIFY_FACTS_NESTSLICE_H

#include "nform/LLVM.h"
#include "llvm/ADT/SetVector.h"

namespace nform {

/// One or two ops in the body of a function, and the ops before them that make
/// their bounds, subscripts, sizes and buffers.
struct NestSlice {
  NestSlice(Operation *first, Operation *second);

  /// It changes with any of those ops, or with the function's attributes.
  using Digest = std::array<uint64_t, 2>;
  Digest digest() const;

  std::array<Operation *, 2> nests;
  /// With the nests, each after those that feed it.
  SetVector<Operation *> ops;
  SetVector<BlockArgument> arguments;

private:
  void add(Operation *op);
  void follow(Value value);
};

} // namespace nform

#endif // NFORM_VERIFY_FACTS_NESTSLICE_H
