// Where fragments begin and end. A wrong guess can only fail to be proved.

#ifndef NFORM_VERIFY_LOCAL_GUESS_H
#define NFORM_VERIFY_LOCAL_GUESS_H

#include "verify/local/Fragment.h"

namespace nform::local {

/// The ops of BEFORE, near `cursor`, whose results those of `op` may refine,
/// the likeliest first. AFTER's `op` has no twin.
SmallVector<Operation *, 2> guessOriginals(Operation *op, Operation *cursor,
                                           Numbering &numbering, Frame &frame);

/// What came of trying a piece.
enum class PieceResult { Proved, NotProved, Unfit, TooLarge };

/// Tries pieces that start at the effects `from`, small ones first, until one
/// is proved or so many are not.
bool guessRanges(std::array<Operation *, 2> from, Numbering &numbering,
                 bool seesNaNBits, unsigned failures,
                 function_ref<PieceResult(Piece &)> attempt);

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_GUESS_H
