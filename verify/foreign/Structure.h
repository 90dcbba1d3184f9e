#ifndef NFORM_VERIFY_FOREIGN_STRUCTURE_H
#define NFORM_VERIFY_FOREIGN_STRUCTURE_H

#include "verify/foreign/Caveats.h"

namespace nform::foreign {

/// Whether `op` is a function of any dialect: it has a `function_type`, and one
/// region that fits it.
bool isFunctionLike(Operation *op);
/// Whether `op` is a module, or only holds functions and the like.
bool isContainer(Operation *op);
/// Empty if it has none.
StringRef symbolNameOf(Operation *op);

/// Makes a `func.func` of each unregistered function in `module` that has a
/// name, and a module of each unregistered container.
void adoptStructure(ModuleOp module, CaveatTable &caveats);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_STRUCTURE_H
