#ifndef NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H
#define NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H

#include "nform/LLVM.h"

/// Code that a C compiler would get wrong.
namespace nform::backend {

/// Each keeps that compiler from vectorizing the loop that it stands in, and is
/// nothing to the others.
constexpr StringLiteral scalarForClang = "NFORM_SCALAR_FOR_CLANG;",
                        scalarForGcc = "NFORM_SCALAR_FOR_GCC;";
/// The definitions of both.
extern const StringLiteral scalarDefinitions;

/// Whether Clang 22 could move a load that `conditional` guards past a later
/// store (LLVM issue 215453). It is an op with regions, or a masked load.
/// Workaround(llvm-masked-load)
bool mayMisplaceLoad(Operation *conditional);

/// Whether `op` may square an integer that a loop carries. GCC 12 takes that
/// for a reduction, and squares only once for each vector of iterations.
/// Workaround(gcc-square-reduction)
bool maySquareTotal(Operation *op);

/// The operand of which `op` gives the negative, or null. GCC 12 merges such an
/// op into an `fma` before it, and so gives a zero the wrong sign.
/// Workaround(gcc-negated-fma)
Value negatedOperand(Operation *op);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H
