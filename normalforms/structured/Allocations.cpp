#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/structured/Structured.h"
#include "verify/facts/Facts.h"

namespace nform {
namespace {

bool isNeverNegative(Value size) {
  return size.getDefiningOp<ShapedDimOpInterface>() ||
         getConstantIntValue(size).value_or(-1) >= 0;
}

/// A buffer that outlives the iteration holds old data where it held none,
/// which no defined program can tell.
std::optional<Repair> findHoistableAllocation(Operation *op,
                                              Workspace &workspace) {
  Operation *parent = op->getParentOp();
  while (isBranch(parent))
    parent = parent->getParentOp();
  Loop loop = Loop::of(parent);
  // The iterations of a parallel loop would race on a shared buffer.
  if (!loop || loop.isParallel())
    return std::nullopt;
  std::optional<LocalBuffer> buffer = LocalBuffer::of(op->getResult(0));
  std::optional<SmallVector<Operation *>> sizes =
      invariantProducers(loop, op->getOperands());
  if (!buffer || !sizes)
    return std::nullopt;
  if ((!llvm::all_of(op->getOperands(), isNeverNegative) ||
       !llvm::all_of(*sizes, isSafeToSpeculate)) &&
      workspace.get<FactsCache>().of(op).maySkip(op, parent))
    return std::nullopt;
  return Repair{
      aboutOp(op,
              "allocates on every trip a buffer that the trips could share"),
      [=](RewriterBase &rewriter) {
        for (Operation *size : *sizes)
          rewriter.moveOpBefore(size, parent);
        rewriter.moveOpBefore(op, parent);
        if (buffer->release)
          rewriter.moveOpAfter(buffer->release, parent);
      }};
}

uint64_t loopsAroundAllocation(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp>(op) ? loopDepth(op) : 0;
}

} // namespace

std::optional<LocalBuffer> LocalBuffer::of(Value value) {
  LocalBuffer buffer{value.getDefiningOp()};
  if (!isa_and_present<memref::AllocOp, memref::AllocaOp>(buffer.allocation))
    return std::nullopt;
  SmallVector<Value> views{value};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      if (isa<memref::DeallocOp>(user)) {
        if (buffer.release || view != value ||
            user->getBlock() != buffer.allocation->getBlock())
          return std::nullopt;
        buffer.release = user;
      } else if (isa<memref::SubViewOp, memref::CastOp, memref::CollapseShapeOp,
                     memref::ExpandShapeOp, memref::ReinterpretCastOp,
                     memref::ViewOp, memref::TransposeOp, vector::TypeCastOp>(
                     user)) {
        views.push_back(user->getResult(0));
      } else if (!isa<memref::DimOp>(user)) {
        bool reads = hasEffect<MemoryEffects::Read>(user, view),
             writes = hasEffect<MemoryEffects::Write>(user, view);
        bool isUnderstood = isa<linalg::LinalgOp, memref::CopyOp>(user) ||
                            isa<vector::VectorDialect>(user->getDialect()) ||
                            (ElementAccess::of(user) &&
                             ElementAccess::of(user).value() != view);
        if (!isUnderstood ||
            llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
          return std::nullopt;
        buffer.accesses.push_back(
            {user, reads || !writes,
             writes || (!reads && !isa<linalg::LinalgOp>(user))});
      }
    }
  }
  return buffer;
}

void registerAllocations(Registry &registry) {
  addRepair(registry,
            {"no-hoistable-allocation",
             "No sequential loop holds an allocation of invariant size that "
             "stays within one trip",
             "hoist-allocation",
             "Allocates before the loop, and frees after it"},
            {"memref.alloc", "memref.alloca"}, findHoistableAllocation);
  addCount(registry, "allocation-depth",
           "The number of loops around each allocation", loopsAroundAllocation);
}

} // namespace nform
