#ifndef NFORM_PYTHON_ENGINE_ENGINE_H
#define NFORM_PYTHON_ENGINE_ENGINE_H

#include "tools/nform/Command.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

/// The Python package runs each command in a child process: the command line's
/// program, with the `py-` commands of this folder added. Those are private to
/// the package, and answer in JSON fields.
namespace nform::cli {

/// The function that `--function` names, else the only public one, else `main`.
/// Throws an InputError if there is none.
func::FuncOp entryFunction(Invocation &invocation, ModuleOp module);

/// Sizes or strides, with null for those that are dynamic.
llvm::json::Array jsonSizes(ArrayRef<int64_t> sizes);

} // namespace nform::cli

#endif // NFORM_PYTHON_ENGINE_ENGINE_H
