#ifndef NFORM_REWRITE_BACKUP_H
#define NFORM_REWRITE_BACKUP_H

#include "rewrite/Scope.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OwningOpRef.h"

/// The means to try an edit and roll it back.
namespace nform {

/// A second version of the body and attributes of a function, at first a copy.
class FunctionBackup {
public:
  FunctionBackup(Operation *function, IRMapping &copies)
      : function(function), spare(function->clone(copies)) {}

  /// Exchanges the two versions. Their ops stay the same objects.
  void exchange() { swapContents(function, *spare); }

  Operation *function;

private:
  OwningOpRef<Operation *> spare;
};

/// The operands and attributes of an op, to undo a change in place.
/// A copy of the op would add uses, which folds can see.
class OpBackup {
public:
  explicit OpBackup(Operation *op)
      : op(op), operands(op->getOperands()),
        attributes(op->getRawDictionaryAttrs()),
        properties(llvm::divideCeil(op->getPropertiesStorageSize(),
                                    sizeof(std::max_align_t))) {
    if (!properties.empty())
      op->getName().initOpProperties(properties.data(),
                                     op->getPropertiesStorage());
  }
  ~OpBackup() {
    if (!properties.empty())
      op->getName().destroyOpProperties(properties.data());
  }
  OpBackup(const OpBackup &) = delete;

  bool hasSameAttributes() {
    return attributes == op->getRawDictionaryAttrs() &&
           (properties.empty() ||
            op->getName().compareOpProperties(properties.data(),
                                              op->getPropertiesStorage()));
  }
  bool hasSameOperands() { return llvm::equal(operands, op->getOperands()); }
  void restore() {
    op->setOperands(operands);
    op->setDiscardableAttrs(attributes);
    if (!properties.empty())
      op->copyProperties(properties.data());
  }

private:
  Operation *op;
  SmallVector<Value, 4> operands;
  DictionaryAttr attributes;
  SmallVector<std::max_align_t, 4> properties;
};

} // namespace nform

#endif // NFORM_REWRITE_BACKUP_H
