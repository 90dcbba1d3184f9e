#ifndef NFORM_NORMALFORMS_LOOPS_LEGALIZE_H
#define NFORM_NORMALFORMS_LOOPS_LEGALIZE_H

#include "normalforms/loops/Loop.h"

/// The affine dialect accepts only some values as dimensions and symbols. After
/// an edit that takes that standing from a value, these mend its users.
namespace nform {

/// Respells each affine op in `root` whose operands are no longer accepted, in
/// the scf, memref and arith dialects where it has to. `root` itself stays.
void legalizeAffine(RewriterBase &rewriter, Operation *root);

/// Replaces an affine loop by an scf loop over `ranges`, and legalizes that.
Loop lowerAffineLoop(RewriterBase &rewriter, Loop loop,
                     ArrayRef<LoopRange> ranges);

/// False if `root` holds an affine op that only its own dialect can spell.
bool canLegalize(Operation *root);

/// Expressions that are all at least 0 exactly if an `affine.if` or `scf.if` is
/// taken. Nothing if its condition is not a conjunction of signed comparisons.
std::optional<SmallVector<IndexExpr>> conditionsOf(Operation *branch);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_LEGALIZE_H
