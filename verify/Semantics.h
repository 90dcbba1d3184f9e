#ifndef NFORM_VERIFY_SEMANTICS_H
#define NFORM_VERIFY_SEMANTICS_H

#include "nform/Finding.h"
#include "nform/Semantics.h"

namespace nform {

/// Whether `expandSemantics` has anything to do under `root`.
bool needsExpansion(Operation *root);

/// Replaces the ops under `root` that implement SemanticsInterface by their
/// expansions, and those in turn, and spells out TOSA and `complex`. Call it on
/// a clone. Throws an InputError if an expansion has the wrong types or never
/// ends.
void expandSemantics(Operation *root);

} // namespace nform

#endif // NFORM_VERIFY_SEMANTICS_H
