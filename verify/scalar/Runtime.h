#ifndef NFORM_VERIFY_SCALAR_RUNTIME_H
#define NFORM_VERIFY_SCALAR_RUNTIME_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nform/LLVM.h"

namespace nform {

/// Stands before the name of a C library function that the code calls, if the
/// module has a symbol of that name itself. The back end takes it off.
constexpr StringLiteral libraryPrefix = "nform.library.";

/// How `vector.print` prints a number: by a call of MLIR's runner utilities.
struct PrintCall {
  /// Nothing if no function prints this type.
  static std::optional<PrintCall> of(Type type);

  StringRef function;
  /// The number is extended to this type, or has its bits.
  Type passed;
  bool isSigned = false;
};
/// Whether `op` prints only what those functions can.
bool isPrintable(vector::PrintOp op);
/// The call that ends the output of `op`, or "print" and its text; else empty.
std::string endOfPrint(vector::PrintOp op);

/// Whether an external function is one of the runner utilities that only print,
/// compare or tell the time. Those write no memory, and keep no address.
bool isRunnerUtility(StringRef name);
/// Whether `op` calls one of those.
bool callsRunnerUtility(Operation *op);

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_RUNTIME_H
