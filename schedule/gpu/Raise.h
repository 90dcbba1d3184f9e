#ifndef NFORM_SCHEDULE_GPU_RAISE_H
#define NFORM_SCHEDULE_GPU_RAISE_H

#include "nform/Workspace.h"

namespace nform::kernels {

/// Replaces each loop nest on the host that is a product of two matrices, or of
/// two batches of them, by a `linalg.generic` on the parts that it touches.
void raiseContractions(Operation *root, Workspace &workspace);

} // namespace nform::kernels

#endif // NFORM_SCHEDULE_GPU_RAISE_H
