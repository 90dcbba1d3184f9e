#ifndef NFORM_VERIFY_SPELL_STRUCTURE_H
#define NFORM_VERIFY_SPELL_STRUCTURE_H

#include "nform/LLVM.h"

namespace nform::spell {

/// Turns the loops of `cf` under `root` into `scf.while`, and the branches in
/// them into `scf.if`. A loop that is left from any block but its head stays.
void structureBranches(Operation *root);
/// Whether the branches of some region under `root` form a loop.
bool hasLoopOfBranches(Operation *root);

} // namespace nform::spell

#endif // NFORM_VERIFY_SPELL_STRUCTURE_H
