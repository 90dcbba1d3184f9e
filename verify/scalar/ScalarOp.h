#ifndef NFORM_VERIFY_SCALAR_SCALAROP_H
#define NFORM_VERIFY_SCALAR_SCALAROP_H

#include "nform/LLVM.h"

#include "mlir/IR/TypeUtilities.h"

namespace nform {

/// What one result of an elementwise op (`arith`, `math`, `index`) computes on
/// one element, apart from its operands and its place in the IR.
struct ScalarOp {
  OperationName name;
  /// The op's own attributes: predicate, flags, a constant's scalar `value`.
  DictionaryAttr attributes;
  /// An integer, index or float type.
  Type type;
  unsigned resultNumber = 0;

  static ScalarOp of(OpResult result) {
    Operation *op = result.getOwner();
    auto attributes =
        dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
    return {op->getName(),
            attributes ? attributes : DictionaryAttr::get(op->getContext()),
            getElementTypeOrSelf(result), result.getResultNumber()};
  }

  bool is(StringRef opName) const { return name.getStringRef() == opName; }
  bool operator==(const ScalarOp &) const = default;
};

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_SCALAROP_H
