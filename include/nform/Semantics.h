#ifndef NFORM_SEMANTICS_H
#define NFORM_SEMANTICS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include "nform/Semantics.h.inc"

// Inline, so that a dialect that uses only this header need not link nform.
inline mlir::FailureOr<llvm::SmallVector<mlir::Value>>
nform::SemanticsInterface::expand(mlir::OpBuilder &builder) {
  return getImpl()->expand(getImpl(), getOperation(), builder);
}

#endif // NFORM_SEMANTICS_H
