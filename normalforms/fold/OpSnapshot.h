#ifndef NFORM_NORMALFORMS_FOLD_OPSNAPSHOT_H
#define NFORM_NORMALFORMS_FOLD_OPSNAPSHOT_H

#include "nform/LLVM.h"

namespace nform {

/// The operands and attributes of an op, to undo a change in place.
class OpSnapshot {
public:
  explicit OpSnapshot(Operation *op)
      : op(op), operands(op->getOperands()),
        attributes(op->getRawDictionaryAttrs()),
        properties(llvm::divideCeil(op->getPropertiesStorageSize(),
                                    sizeof(std::max_align_t))) {
    if (!properties.empty())
      op->getName().initOpProperties(properties.data(),
                                     op->getPropertiesStorage());
  }
  ~OpSnapshot() {
    if (!properties.empty())
      op->getName().destroyOpProperties(properties.data());
  }
  OpSnapshot(const OpSnapshot &) = delete;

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

#endif // NFORM_NORMALFORMS_FOLD_OPSNAPSHOT_H
