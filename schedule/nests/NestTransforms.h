#ifndef NFORM_SCHEDULE_NESTS_NESTTRANSFORMS_H
#define NFORM_SCHEDULE_NESTS_NESTTRANSFORMS_H

#include "nform/Finding.h"
#include "nform/Options.h"
#include "normalforms/loops/Distribute.h"

#include "mlir/IR/PatternMatch.h"

/// Transforms that find their own targets among the loop nests on buffers in a
/// function. None fails: a nest that one does not suit stays as it is.
namespace nform {

/// On an `scf.parallel` that is for vector lanes and not for threads. Its value
/// is the number of iterations that the loop mostly has, or 0.
constexpr StringLiteral lanesAttrName = "nform.lanes";
/// A unit attribute on a parallel loop that is for neither.
constexpr StringLiteral serialAttrName = "nform.serial";
/// A unit attribute on a parallel loop whose iterations are few or of unequal
/// cost.
constexpr StringLiteral unevenAttrName = "nform.uneven";

/// Whether `op` is a parallel loop that may run on threads.
bool isForThreads(Operation *op);

struct NestEdit {
  RewriterBase &rewriter;
  const Options &options;
  /// How many threads to cut the work for. With 1, no loop is for threads.
  int64_t threads = 1;
  /// What was done to each nest, or why nothing was.
  std::vector<Finding> notes;
};

/// Inlines private functions with loops. Makes loops of copies, sequential
/// loops of parallel ones whose independence can be found again, and arrays of
/// the scalars that loops carry.
void exposeNests(NestEdit &edit, Operation *function);

/// Joins each loop over tiles to the loop within them, in nests of one
/// statement whose dependences allow that.
void untileNests(NestEdit &edit, Operation *function);

struct ContractionSizes {
  int64_t vectorBits;
  /// The most rows of the register tile, and the registers in each.
  int64_t rows, vectors;
  /// The steps of the reduction in one panel, and the bytes of the wide panel.
  int64_t depth, panelBytes;
};

/// Gives register tiles and packed panels to each nest that updates a matrix
/// from values of its rows and values of its columns. The order of the updates
/// to an element is kept.
void packContractions(NestEdit &edit, Operation *function,
                      const ContractionSizes &sizes);

/// Runs consecutive nests that treat each row by itself on `rows` rows at a
/// time, and shrinks the buffers that only they use.
void fuseRows(NestEdit &edit, Operation *function, int64_t rows);

/// Cuts each reduction to one element into parts of about `terms` terms for the
/// threads, if its order is free.
void splitReductions(NestEdit &edit, Operation *function, int64_t terms);

/// Schedules each nest with isl, and then orders, tiles, parallelizes and
/// vectorizes its loops. `jam` independent recurrences are run side by side.
void rescheduleNests(NestEdit &edit, Operation *function, int64_t tile,
                     int64_t jam);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_NESTTRANSFORMS_H
