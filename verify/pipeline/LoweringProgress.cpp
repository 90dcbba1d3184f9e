#include "verify/pipeline/LoweringProgress.h"

namespace nform {
namespace {
/// What some IR holds, of the things that lowering adds and removes.
struct LoweringLevel {
  explicit LoweringLevel(Operation *root) {
    auto noteTensors = [&](TypeRange types) {
      hasTensors |= llvm::any_of(types, llvm::IsaPred<TensorType>);
    };
    root->walk([&](Operation *op) {
      StringRef dialect = op->getName().getDialectNamespace();
      if (dialect == "llvm" || dialect == "nvvm" || isa<gpu::BinaryOp>(op))
        machineOps.insert(op->getName());
      branches += op->getNumSuccessors() > 0;
      structuredOps += isa<LoopLikeOpInterface, RegionBranchOpInterface>(op);
      noteTensors(op->getOperandTypes());
      noteTensors(op->getResultTypes());
    });
  }

  /// Copying what was there, as inlining does, lowers nothing.
  bool isPastLoops(const LoweringLevel &before) const {
    return llvm::any_of(machineOps,
                        [&](OperationName name) {
                          return !before.machineOps.contains(name);
                        }) ||
           (branches > before.branches && structuredOps < before.structuredOps);
  }

  DenseSet<OperationName> machineOps;
  size_t branches = 0, structuredOps = 0;
  bool hasTensors = false;
};
} // namespace

bool LoweringProgress::advance(Operation *before, Operation *after,
                               ProofEnd end) {
  bool isPastEnd = end == ProofEnd::Bufferized && hasBufferized;
  if (before != after && !hasLeftLoops) {
    LoweringLevel old(before), now(after);
    hasBufferized |= old.hasTensors && !now.hasTensors;
    hasLeftLoops = now.isPastLoops(old);
  }
  return end == ProofEnd::None || !(isPastEnd || hasLeftLoops);
}

} // namespace nform
