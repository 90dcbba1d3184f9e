#ifndef NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H
#define NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H

#include "support/LLVM.h"

/// Loops that a C compiler would vectorize wrongly. A statement in such a loop
/// keeps that compiler from vectorizing it, and is nothing to the others.
namespace nform::backend {

constexpr StringLiteral scalarForClang = "NFORM_SCALAR_FOR_CLANG;",
                        scalarForGcc = "NFORM_SCALAR_FOR_GCC;";
/// The definitions of both.
extern const StringLiteral scalarDefinitions;

/// Whether Clang 22 could move a load that `conditional` guards past a later
/// store (LLVM issue 215453). It is an op with regions, or a masked load.
bool mayMisplaceLoad(Operation *conditional);

/// Whether `op` may square an integer that a loop carries. GCC 12 takes that
/// for a reduction, and squares only once for each vector of iterations.
bool maySquareTotal(Operation *op);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_COMPILERFAULTS_H
