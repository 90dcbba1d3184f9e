#ifndef NFORM_VERIFY_FOREIGN_EXPAND_H
#define NFORM_VERIFY_FOREIGN_EXPAND_H

#include "verify/foreign/Caveats.h"
#include "verify/foreign/Declarations.h"

namespace nform::foreign {

/// Of an op whose effects are declared. MLIR's interface then tells them.
constexpr StringLiteral declaredDialect = "declared";

/// Null unless `op` has a declaration, and no meaning of nform's own.
const OpDeclaration *declarationOf(Operation *op,
                                   const Declarations &declarations);

/// The caveats of the function around `op`.
Caveats &caveatsAround(Operation *op, CaveatTable &caveats);

/// Applies to `module` the declarations that take no look at the other side:
/// meanings, effects, metadata and memory spaces.
void expandDeclared(ModuleOp module, const Declarations &declarations,
                    CaveatTable &caveats);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_EXPAND_H
