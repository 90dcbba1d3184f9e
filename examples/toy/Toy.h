#ifndef TOY_H
#define TOY_H

#include "mlir/IR/DialectRegistry.h"

namespace toy {

/// Adds the dialect, with `toy.twice` and `toy.mean`.
void registerDialect(mlir::DialectRegistry &registry);

/// Adds `toy-lower`. With the option `hasty` it has a fault, for nform to find.
void registerPasses();

} // namespace toy

#endif // TOY_H
