#ifndef NFORM_LLVM_H
#define NFORM_LLVM_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Support/LLVM.h"
#include "llvm/Support/FormatVariadic.h"

/// nform spells MLIR's and LLVM's common names as MLIR does.
namespace nform {
using namespace mlir;
using llvm::formatv;
} // namespace nform

#endif // NFORM_LLVM_H
