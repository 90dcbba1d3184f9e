#ifndef NFORM_VERIFY_FOREIGN_INSTANCE_H
#define NFORM_VERIFY_FOREIGN_INSTANCE_H

#include "verify/foreign/Declarations.h"

#include "mlir/IR/Builders.h"

namespace nform::foreign {

/// An op, with its values under the names that its declaration gives them.
/// What does not fit the declaration throws an InputError.
struct Instance {
  Instance(Operation *op, const OpDeclaration &declaration);

  /// Empty for the empty name.
  SmallVector<Value> operands(StringRef group) const {
    return values.lookup(group);
  }
  Attribute attribute(StringRef name) const;
  int64_t integer(StringRef name) const;
  [[noreturn]] void refuse(const Twine &why) const;

  /// Builds the lines of `body`, and gives the values that they name as the
  /// results. These have the types of the op's, or `resultType` if it is given.
  SmallVector<Value> build(OpBuilder &builder, const OpTemplate &body,
                           Type resultType = nullptr) const;

  Operation *op;
  const OpDeclaration &declaration;
  /// The groups that the lines may use: those of operands, and any others.
  llvm::MapVector<StringRef, SmallVector<Value>> values;
  llvm::MapVector<StringRef, SmallVector<Value>> results;
  /// Under `means each`: the element of an array attribute that counts.
  std::optional<unsigned> position;
};

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_INSTANCE_H
