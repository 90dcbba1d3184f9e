#ifndef NFORM_NORMALFORMS_LOOPS_VERSION_H
#define NFORM_NORMALFORMS_LOOPS_VERSION_H

#include "nform/LLVM.h"

#include "mlir/IR/PatternMatch.h"

/// Versioning code on a run-time test of whether buffers overlap.
namespace nform {

/// Whether the bytes that the memref spans can be computed at run time.
bool hasAddressRange(Value memref);

/// Puts `ops`, a run of ops of one block, in the "else" of a test that no two
/// of `memrefs` share a byte. The "then" gets a copy that has them from
/// `memref.distinct_objects`. They must dominate the run.
void versionOnOverlap(RewriterBase &rewriter, ArrayRef<Operation *> ops,
                      ArrayRef<Value> memrefs);

/// Whether `op` is such a test.
bool isOverlapTest(Operation *op);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_VERSION_H
