#ifndef NFORM_REWRITE_LANGUAGE_AFFINE_H
#define NFORM_REWRITE_LANGUAGE_AFFINE_H

#include "rewrite/term/Term.h"

#include "mlir/IR/AffineExpr.h"

namespace nform {

/// The expression with `valueOf` its names. Throws an InputError with no
/// position if that is not quasi-affine.
AffineExpr toAffine(const Expr &expr,
                    function_ref<AffineExpr(unsigned)> valueOf,
                    MLIRContext *context);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_AFFINE_H
