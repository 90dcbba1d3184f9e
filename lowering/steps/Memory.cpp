// Where buffers live, and how they are copied.

#include "lowering/steps/Building.h"
#include "lowering/steps/Ownership.h"
#include "lowering/steps/Steps.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform::steps {

/// The bytes of heap buffers that one function may move to its stack. Threads
/// of an OpenMP team have a few megabytes each.
constexpr int64_t stackAllowance = 128 << 10;

static std::optional<int64_t> staticBytes(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (alloc->getNumOperands() || !type.getLayout().isIdentity() ||
      !type.getElementType().isIntOrFloat())
    return std::nullopt;
  double bytes = llvm::PowerOf2Ceil((type.getElementTypeBitWidth() + 7) / 8);
  for (int64_t size : type.getShape())
    bytes *= size;
  return std::min(bytes, 1e18);
}

/// Takes an allocation out of the sequential loops that do not change its size.
/// One whose size is not constant may be unreasonable where there is no
/// iteration.
static void hoistAllocation(memref::AllocOp alloc, Operation *dealloc) {
  if (alloc->getNumOperands())
    return;
  while (auto loop = dyn_cast<scf::ForOp>(alloc->getParentOp())) {
    alloc->moveBefore(loop);
    dealloc->moveAfter(loop);
  }
}

static void placeBuffersIn(func::FuncOp function) {
  BufferViewFlowAnalysis views(function);
  int64_t allowance = stackAllowance;
  for (memref::AllocOp alloc : collect<memref::AllocOp>(function)) {
    Block *block = alloc->getBlock();
    SmallVector<Operation *> users = usersOfBuffer(alloc, views);
    if (llvm::any_of(users, [&](Operation *user) {
          return mayKeepBuffer(user) || !block->findAncestorOpInBlock(*user);
        }))
      continue;
    if (llvm::none_of(users, llvm::IsaPred<memref::DeallocOp>)) {
      freeAfterLastUse(alloc, users);
      users = usersOfBuffer(alloc, views);
    }
    auto frees =
        llvm::filter_to_vector(users, llvm::IsaPred<memref::DeallocOp>);
    if (frees.size() != 1 || frees[0]->getBlock() != block ||
        frees[0]->getOperand(0) != alloc)
      continue;
    std::optional<int64_t> bytes = staticBytes(alloc);
    if (!bytes || *bytes > allowance || !function.getBody().hasOneBlock()) {
      hoistAllocation(alloc, frees[0]);
      continue;
    }
    allowance -= *bytes;
    BuilderAt b(alloc);
    frees[0]->erase();
    replaceOp(alloc, memref::AllocaOp::create(b, alloc.getType(),
                                              alloc.getAlignmentAttr())
                         .getResult());
  }
}

LogicalResult placeBuffers(ModuleOp module, const LoweringOptions &) {
  for (func::FuncOp function : collect<func::FuncOp>(module))
    placeBuffersIn(function);
  return success();
}

/// Upstream makes a `memcpy` of a dense copy, and of any other a slow call into
/// its runtime library.
LogicalResult copiesToLoops(ModuleOp module, const LoweringOptions &) {
  for (memref::CopyOp copy : collect<memref::CopyOp>(module)) {
    auto from = dyn_cast<MemRefType>(copy.getSource().getType());
    auto to = dyn_cast<MemRefType>(copy.getTarget().getType());
    if (!from || !to ||
        (from.getLayout().isIdentity() && to.getLayout().isIdentity()))
      continue;
    BuilderAt b(copy);
    b.forEach(b.sizesOf(copy.getSource()), [&](ValueRange subscripts) {
      Value element = memref::LoadOp::create(b, copy.getSource(), subscripts);
      memref::StoreOp::create(b, element, copy.getTarget(), subscripts);
    });
    copy.erase();
  }
  return success();
}

/// Makes a block give back the stack that it took, as it ends.
static void releaseStackAtEnd(Block *block) {
  BuilderAt b(&block->front());
  // Named as text, to keep the LLVM dialect's heavy header out of this file.
  Type pointer = parseType("!llvm.ptr", b.getContext());
  auto create = [&](StringRef name, ValueRange operands, TypeRange results) {
    return b.OpBuilder::create(b.getLoc(), b.getStringAttr(name), operands,
                               results);
  };
  Operation *saved = create("llvm.intr.stacksave", {}, pointer);
  b.setInsertionPoint(block->getTerminator());
  create("llvm.intr.stackrestore", saved->getResults(), {});
}

/// In LLVM a slot lasts until the function returns, and one in a loop would
/// take more stack on each iteration.
LogicalResult hoistStackSlots(ModuleOp module, const LoweringOptions &) {
  auto isFrame = [](Operation *op) {
    return isa<FunctionOpInterface>(op) ||
           op->getName().getStringRef() == "omp.parallel";
  };
  SetVector<Block *> scopes;
  for (memref::AllocaOp slot : collect<memref::AllocaOp>(module)) {
    Operation *scope =
        slot->getParentWithTrait<OpTrait::AutomaticAllocationScope>();
    Operation *frame = slot->getParentOp();
    bool repeatsInScope = false, insideScope = true;
    for (; frame && !isFrame(frame); frame = frame->getParentOp()) {
      insideScope &= frame != scope;
      repeatsInScope |= insideScope && isa<LoopLikeOpInterface>(frame);
    }
    // Where a loop is no scope, slots of different iterations may be alive at
    // once.
    if (repeatsInScope && llvm::any_of(slot->getUsers(), mayKeepBuffer))
      continue;
    if (frame && !slot->getNumOperands()) {
      if (slot->getParentOp() != frame)
        slot->moveBefore(&frame->getRegion(0).front().front());
    } else if (scope && !isFrame(scope)) {
      scopes.insert(&scope->getRegion(0).front());
    }
  }
  llvm::for_each(scopes, releaseStackAtEnd);
  for (auto scope : collect<memref::AllocaScopeOp>(module)) {
    Block &body = scope.getBodyRegion().front();
    scope->getBlock()->getOperations().splice(
        scope->getIterator(), body.getOperations(), body.begin(),
        std::prev(body.end()));
    replaceOp(scope, body.back().getOperands());
  }
  return success();
}

} // namespace nform::steps
