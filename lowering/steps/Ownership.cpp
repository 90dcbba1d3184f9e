#include "lowering/steps/Ownership.h"

#include "lowering/steps/Building.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace nform::steps {

static SetVector<Value> aliasesOf(Value buffer,
                                  const BufferViewFlowAnalysis &views) {
  SetVector<Value> aliases;
  aliases.insert_range(views.resolve(buffer));
  for (size_t next = 0; next < aliases.size(); ++next)
    // The analysis misses views that do not say so, such as a transpose.
    for (Operation *user : aliases[next].getUsers())
      for (Value result : user->getResults())
        if (isa<BaseMemRefType>(result.getType()) && !user->getNumRegions() &&
            !isa<CallOpInterface>(user))
          aliases.insert_range(views.resolve(result));
  return aliases;
}

SmallVector<Operation *> usersOfBuffer(Value buffer,
                                       const BufferViewFlowAnalysis &views) {
  SmallVector<Operation *> users;
  for (Value alias : aliasesOf(buffer, views))
    llvm::append_range(users, alias.getUsers());
  return users;
}

bool mayKeepBuffer(Operation *op) {
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return isa<BaseMemRefType>(store.getValue().getType());
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<CallOpInterface, memref::ExtractAlignedPointerAsIndexOp,
             memref::ReallocOp, UnrealizedConversionCastOp>(op);
}

void freeAfterLastUse(Value buffer, ArrayRef<Operation *> users) {
  Block *block = buffer.getParentBlock();
  Operation *last = buffer.getDefiningOp();
  for (Operation *user : users)
    if (Operation *here = block->findAncestorOpInBlock(*user);
        here && (!last || last->isBeforeInBlock(here)))
      last = here;
  OpBuilder builder = OpBuilder::atBlockBegin(block);
  if (last == &block->back())
    builder.setInsertionPoint(last);
  else if (last)
    builder.setInsertionPointAfter(last);
  memref::DeallocOp::create(builder, buffer.getLoc(), buffer);
}

/// The buffer that `value` shows whole, under another type.
static Value wholeBuffer(Value value) {
  while (isa_and_nonnull<memref::CastOp, memref::ExpandShapeOp,
                         memref::CollapseShapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// A new buffer with the sizes, strides and offset of `source`, gaps and all.
static Value allocateLike(BuilderAt &b, Value source, MemRefType type) {
  auto layout = memref::ExtractStridedMetadataOp::create(b, source);
  Value zero = arith::ConstantIndexOp::create(b, 0),
        one = arith::ConstantIndexOp::create(b, 1);
  Value length = arith::AddIOp::create(b, layout.getOffset(), one);
  for (auto [size, stride] :
       llvm::zip(layout.getSizes(), layout.getStrides())) {
    Value last =
        arith::MulIOp::create(b, arith::SubIOp::create(b, size, one), stride);
    length =
        arith::AddIOp::create(b, length, arith::MaxSIOp::create(b, last, zero));
  }
  Value flat = memref::AllocOp::create(
      b,
      MemRefType::get({ShapedType::kDynamic}, type.getElementType(),
                      AffineMap(), type.getMemorySpace()),
      length, b.getI64IntegerAttr(64));
  auto asStated = [&](ArrayRef<int64_t> stated, ValueRange values) {
    SmallVector<OpFoldResult> mixed;
    for (auto [number, value] : llvm::zip(stated, values))
      mixed.push_back(ShapedType::isStatic(number)
                          ? OpFoldResult(b.getIndexAttr(number))
                          : value);
    return mixed;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  Value start = layout.getOffset();
  return memref::ReinterpretCastOp::create(
      b, type, flat, asStated(offset, start).front(),
      asStated(type.getShape(), layout.getSizes()),
      asStated(strides, layout.getStrides()));
}

/// Makes `operand` a fresh copy of what it was: a dense one, if its type
/// allows.
static LogicalResult passCopy(OpOperand &operand) {
  Value source = operand.get();
  auto type = dyn_cast<MemRefType>(source.getType());
  if (!type || !type.isStrided())
    return operand.getOwner()->emitError("cannot copy a buffer of type ")
           << source.getType();
  BuilderAt b(operand.getOwner());
  MemRefType dense = MemRefType::Builder(type).setLayout({});
  Value copy;
  if (memref::CastOp::areCastCompatible(dense, type)) {
    SmallVector<Value> sizes;
    for (int64_t i : llvm::seq(type.getRank()))
      if (type.isDynamicDim(i))
        sizes.push_back(b.sizeOf(source, i));
    copy = memref::AllocOp::create(b, dense, sizes, b.getI64IntegerAttr(64));
  } else {
    copy = allocateLike(b, source, type);
  }
  memref::CopyOp::create(b, source, copy);
  operand.set(copy.getType() == type ? copy
                                     : memref::CastOp::create(b, type, copy));
  return success();
}

namespace {
/// An operand that a loop or branch passes on, and the values it may become.
struct Flow {
  OpOperand *operand;
  SmallVector<Value> targets;
};
} // namespace

static std::vector<Flow> findFlows(func::FuncOp function) {
  RegionBranchSuccessorMapping mapping;
  function.walk([&](RegionBranchOpInterface op) {
    op.getSuccessorOperandInputMapping(mapping);
  });
  std::vector<Flow> flows;
  function.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isa<BaseMemRefType>(operand.get().getType()) &&
          mapping.contains(&operand))
        flows.push_back({&operand, mapping.lookup(&operand)});
  });
  return flows;
}

/// Adds to `owned` the values that receive an owned buffer from a block that
/// is ending, and those that share a flow with them.
static void spreadOwnership(ArrayRef<Flow> flows, SetVector<Value> &owned,
                            const BufferViewFlowAnalysis &views) {
  auto isOwned = [&](Value value) { return owned.contains(value); };
  auto outlivesOwner = [&](OpOperand *operand) {
    Operation *op = operand->getOwner();
    return op->hasTrait<OpTrait::IsTerminator>() &&
           llvm::any_of(views.resolveReverse(operand->get()), [&](Value from) {
             return isOwned(from) &&
                    from.getParentRegion() == op->getParentRegion();
           });
  };
  for (size_t known = 0; known != owned.size();) {
    known = owned.size();
    for (const Flow &flow : flows)
      if (llvm::any_of(flow.targets, isOwned) || outlivesOwner(flow.operand))
        owned.insert_range(flow.targets);
  }
}

/// Whether all uses of the buffer are over when its block ends. Only in a
/// function with several blocks may they not be.
static bool endsWithItsBlock(Value buffer, ArrayRef<Operation *> users) {
  return buffer.getParentRegion()->hasOneBlock() ||
         llvm::all_of(users, [&](Operation *user) {
           Operation *here =
               buffer.getParentBlock()->findAncestorOpInBlock(*user);
           return here && !here->hasSuccessors();
         });
}

LogicalResult freeOwnedBuffers(func::FuncOp function, SetVector<Value> owned,
                               const llvm::BitVector &ownedResults) {
  std::vector<Flow> flows = findFlows(function);
  spreadOwnership(flows, owned, BufferViewFlowAnalysis(function));

  SmallVector<OpOperand *> handovers;
  for (const Flow &flow : flows)
    if (!flow.targets.empty() && owned.contains(flow.targets.front()))
      handovers.push_back(flow.operand);
  SmallVector<func::ReturnOp> returns = collect<func::ReturnOp>(function);
  for (func::ReturnOp end : returns)
    for (unsigned result : ownedResults.set_bits())
      handovers.push_back(&end->getOpOperand(result));

  DenseSet<Value> handedOver;
  for (OpOperand *operand : handovers) {
    Operation *op = operand->getOwner();
    Value buffer = wholeBuffer(operand->get());
    bool mayMove = op->hasTrait<OpTrait::IsTerminator>() &&
                   owned.contains(buffer) &&
                   buffer.getParentBlock() == op->getBlock();
    if (!(mayMove && handedOver.insert(buffer).second) &&
        failed(passCopy(*operand)))
      return failure();
  }

  BufferViewFlowAnalysis views(function);
  for (Value buffer : owned) {
    if (handedOver.contains(buffer))
      continue;
    SmallVector<Operation *> users = usersOfBuffer(buffer, views);
    // A memref result that shows the buffer makes it the caller's. An owned
    // result is another buffer, even if a call made it of this one.
    auto isShown = [&](Value alias) {
      return llvm::any_of(alias.getUses(), [&](OpOperand &use) {
        return isa<func::ReturnOp>(use.getOwner()) &&
               isa<BaseMemRefType>(alias.getType()) &&
               !ownedResults[use.getOperandNumber()];
      });
    };
    if (isa<func::FuncOp>(buffer.getParentRegion()->getParentOp()) &&
        llvm::any_of(aliasesOf(buffer, views), isShown))
      continue;
    if (endsWithItsBlock(buffer, users)) {
      freeAfterLastUse(buffer, users);
    } else if (buffer.getParentBlock() == &function.front()) {
      for (func::ReturnOp end : returns) {
        BuilderAt b(end);
        memref::DeallocOp::create(b, buffer);
      }
    } else {
      return emitError(buffer.getLoc(),
                       "cannot free a buffer that lives across "
                       "unstructured branches; use scf ops");
    }
  }
  return success();
}

} // namespace nform::steps
