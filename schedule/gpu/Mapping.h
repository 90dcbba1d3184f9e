#ifndef NFORM_SCHEDULE_GPU_MAPPING_H
#define NFORM_SCHEDULE_GPU_MAPPING_H

#include "schedule/loops/LoopTransforms.h"

/// Turns code on buffers into `gpu.launch` ops. Each function takes all the
/// code under `root` that suits it and is in no launch yet, and leaves the rest
/// alone. The results are right for all sizes.
namespace nform::kernels {

/// The most threads that a block may have, on any device.
constexpr int64_t maxThreads = 1024;

/// Powers of two, with at least one element of the tile for each thread.
struct ContractionTiling {
  int64_t rows, columns, depth;
  int64_t threadRows, threadColumns;
};

/// Linalg ops that pair two operands over a reduction, as a matmul and a
/// convolution do. Tiles of the operands pass through workgroup memory, and
/// each thread keeps its part of the result in registers. The terms stay in
/// order. Tiles shrink where the static sizes are too small for them.
void mapContractions(Operation *root, Workspace &workspace,
                     const ContractionTiling &tiling);

/// Runs of linalg ops around a reduction over the last dimension, as in softmax
/// and layer norm. Each run becomes one launch with a block for each row.
/// `threads` is a power of two. It leaves contractions alone.
void mapRows(Operation *root, Workspace &workspace, int64_t threads);

/// Linalg ops with no reduction, and copies. A thread takes 16 bytes of a row.
void mapElementwise(Operation *root, Workspace &workspace, int64_t threads);

/// The outermost parallel loops of each nest. A sequential loop around them
/// stays on the host, and a nest with none runs on one thread. Returns a note
/// for each loop that stays serial.
std::vector<Finding> mapLoops(Operation *root, Workspace &workspace,
                              int64_t threads);

/// `scf.forall` ops with a GPU mapping. A barrier follows each loop over
/// threads. What stands between such loops runs once for the block.
Refusal mapForalls(Operation *root);

} // namespace nform::kernels

#endif // NFORM_SCHEDULE_GPU_MAPPING_H
