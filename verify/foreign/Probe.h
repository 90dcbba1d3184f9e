#ifndef NFORM_VERIFY_FOREIGN_PROBE_H
#define NFORM_VERIFY_FOREIGN_PROBE_H

#include "verify/driver/Pairing.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform::foreign {

/// Two functions of the LLVM dialect that get all their inputs through tables
/// of pointers, on one family of inputs that the interpreter can make: each
/// field that they read is an argument, and each buffer is one of a fixed size.
/// It is for finding witnesses, and proves nothing.
struct Probe {
  /// Null if the functions do more with a table than read its fields.
  static std::unique_ptr<Probe> of(FunctionPair pair);

  FunctionPair functions;
  /// What each argument stands for.
  std::vector<Finding> legend;
  std::array<OwningOpRef<ModuleOp>, 2> modules;
};

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_PROBE_H
