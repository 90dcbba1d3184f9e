#ifndef NFORM_VERIFY_FOREIGN_UNIFORM_H
#define NFORM_VERIFY_FOREIGN_UNIFORM_H

#include "verify/foreign/Instance.h"

namespace nform::foreign {

/// Numbers the values that are the same throughout one run of a function: its
/// arguments, constants, sources, and arithmetic on those. Two values have one
/// number if they are computed alike, also in two functions.
class UniformValues {
public:
  explicit UniformValues(const Declarations &declarations)
      : declarations(declarations) {}

  /// Nothing for any other value.
  std::optional<unsigned> numberOf(Value value);
  /// Call it once ops have been erased.
  void forgetValues() { known.clear(); }
  /// A source's name and its keys, as in `hal.load {ordinal = 1}`.
  static std::string describe(const Instance &source);
  /// Null unless `op` is a source, or gives an index or a size of the grid.
  const OpDeclaration *asSource(Operation *op) const;

private:
  std::optional<std::string> textOf(OpResult result);

  const Declarations &declarations;
  DenseMap<Value, std::optional<unsigned>> known;
  llvm::StringMap<unsigned> numbers;
};

/// Copies the ops that compute a uniform value.
Value recompute(Value value, OpBuilder &builder, IRMapping &copies);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_UNIFORM_H
