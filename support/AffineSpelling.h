#ifndef NFORM_SUPPORT_AFFINESPELLING_H
#define NFORM_SUPPORT_AFFINESPELLING_H

#include "nform/LLVM.h"

namespace nform {

/// Gives affine ops the maps and operands that they have once they are printed
/// and read again. Whether IR is in a form must not depend on that.
void spellAsPrinted(Operation *root);

} // namespace nform

#endif // NFORM_SUPPORT_AFFINESPELLING_H
