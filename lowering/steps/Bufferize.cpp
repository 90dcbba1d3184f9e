// Tensors to buffers, by upstream's One-Shot Bufferize.

#include "lowering/steps/Building.h"
#include "lowering/steps/Ownership.h"
#include "lowering/steps/Steps.h"
#include "support/Slices.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

namespace nform::steps {

bool isBufferizable(Operation *op) {
  auto isEncoded = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding() &&
           tensor.getEncoding().getDialect().getNamespace() == "sparse_tensor";
  };
  return isa<bufferization::BufferizableOpInterface>(op) &&
         llvm::none_of(op->getOperandTypes(), isEncoded) &&
         llvm::none_of(op->getResultTypes(), isEncoded);
}

/// The analysis takes only a `to_tensor` that is the one view of its buffer.
/// Any other is a snapshot, and so gets a copy, unless it is returned at once.
static void isolateSnapshots(ModuleOp module, SetVector<Value> &adopted) {
  for (auto snapshot : collect<bufferization::ToTensorOp>(module)) {
    Value buffer = snapshot.getBuffer();
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (snapshot.getRestrict() || !type)
      continue;
    snapshot.setRestrict(true);
    auto rest =
        llvm::make_range(snapshot->getIterator(), snapshot->getBlock()->end());
    if (llvm::all_of(
            rest, llvm::IsaPred<bufferization::ToTensorOp, func::ReturnOp>)) {
      if (buffer.getDefiningOp<memref::AllocOp>())
        adopted.insert(buffer);
      continue;
    }
    BuilderAt b(snapshot);
    Value copy = memref::AllocOp::create(b, mixedSizesOf(b, b.getLoc(), buffer),
                                         type.getElementType());
    memref::CopyOp::create(b, buffer, copy);
    snapshot.getBufferMutable().assign(copy);
    adopted.insert(copy);
  }
}

static bool isSameView(Value a, Value b) {
  if (a == b)
    return true;
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return first && second && first->getNumResults() == 1 &&
         !first->getNumRegions() && isMemoryEffectFree(first) &&
         OperationEquivalence::isEquivalentTo(
             first, second,
             [](Value x, Value y) { return success(isSameView(x, y)); },
             nullptr, OperationEquivalence::IgnoreLocations);
}

/// Rebuilds a loop without the buffers that it passes on unchanged.
static void dropCarriedBuffers(scf::ForOp loop) {
  Block *body = loop.getBody();
  llvm::BitVector dropped(loop.getNumResults());
  SmallVector<Value> inits, results(loop.getInitArgs());
  for (auto [i, init, carried, next] :
       llvm::enumerate(loop.getInitArgs(), loop.getRegionIterArgs(),
                       loop.getYieldedValues())) {
    dropped[i] = isa<BaseMemRefType>(init.getType()) && carried == next;
    if (!dropped[i])
      inits.push_back(init);
  }
  if (dropped.none())
    return;
  body->getTerminator()->eraseOperands(dropped);
  for (int i = dropped.find_last(); i >= 0; i = dropped.find_prev(i)) {
    body->getArgument(i + 1).replaceAllUsesWith(results[i]);
    body->eraseArgument(i + 1);
  }
  BuilderAt b(loop);
  auto rebuilt = scf::ForOp::create(
      b, loop.getLowerBound(), loop.getUpperBound(), loop.getStep(), inits);
  rebuilt->setAttrs(loop->getAttrDictionary());
  rebuilt.getRegion().takeBody(loop.getRegion());
  for (unsigned i = 0, kept = 0; i < results.size(); ++i)
    if (!dropped[i])
      results[i] = rebuilt.getResult(kept++);
  replaceOp(loop, results);
}

/// Upstream takes one dynamic stride for another, and so casts a slice with
/// gaps between its rows to the identity layout. Such a slice needs a copy.
/// Workaround(bufferize-cast-of-slice)
static void copyInPlaceOfCast(memref::CastOp cast) {
  auto from = dyn_cast<MemRefType>(cast.getSource().getType());
  auto to = dyn_cast<MemRefType>(cast.getType());
  if (!from || !to || from.getLayout().isIdentity() ||
      !to.getLayout().isIdentity() ||
      !ShapedType::isDynamicShape(to.getStridesAndOffset().first))
    return;
  BuilderAt b(cast);
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < to.getRank(); ++dim)
    if (to.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(b, cast.getSource(), dim));
  Value copy = memref::AllocOp::create(b, to, sizes);
  memref::CopyOp::create(b, cast.getSource(), copy);
  replaceOp(cast, copy);
}

/// Removes what bufferization leaves for `canonicalize` and `cse` to remove.
static void tidyBuffers(ModuleOp module) {
  module.walk([](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      dropCarriedBuffers(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      for (OpResult result : branch.getResults())
        if (Value same =
                branch.thenYield().getOperand(result.getResultNumber());
            same == branch.elseYield().getOperand(result.getResultNumber()))
          result.replaceAllUsesWith(same);
  });
  for (memref::CopyOp copy : collect<memref::CopyOp>(module))
    if (isSameView(copy.getSource(), copy.getTarget()))
      copy.erase();
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<UnrealizedConversionCastOp, memref::SubViewOp, memref::CastOp,
            memref::DimOp>(op) &&
        op->use_empty())
      op->erase();
  });
}

/// Tensor arguments are only read, unless marked writable. Tensor results come
/// in buffers of their own, which the caller frees.
LogicalResult bufferize(ModuleOp module, const LoweringOptions &) {
  prepareToBufferize(module);
  SetVector<Value> adopted;
  isolateSnapshots(module, adopted);

  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  Builder builder(module);
  llvm::StringMap<llvm::BitVector> tensorResults;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isExternal())
      markArguments(function, llvm::IsaPred<TensorType>,
                    {writable, builder.getBoolAttr(false)});
    for (Type type : function.getResultTypes())
      tensorResults[function.getName()].push_back(isa<TensorType>(type));
  }
  // A location survives whatever bufferization does to the op.
  auto usersOwn = [](Location loc) {
    return OpaqueLoc::get(0, TypeID::get<LoweringOptions>(), loc);
  };
  for (memref::AllocOp alloc : collect<memref::AllocOp>(module))
    if (!adopted.contains(alloc))
      alloc->setLoc(usersOwn(alloc.getLoc()));
  for (memref::CastOp cast : collect<memref::CastOp>(module))
    cast->setLoc(usersOwn(cast.getLoc()));
  // Whether `op` has the mark, which it then loses.
  auto isUsersOwn = [&](Operation *op) {
    auto mark = dyn_cast<OpaqueLoc>(op->getLoc());
    if (!mark || mark != usersOwn(mark.getFallbackLocation()))
      return false;
    op->setLoc(mark.getFallbackLocation());
    return true;
  };

  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();
  tidyBuffers(module);
  for (memref::CastOp cast : collect<memref::CastOp>(module))
    if (!isUsersOwn(cast))
      copyInPlaceOfCast(cast);

  for (auto function : module.getOps<func::FuncOp>()) {
    SetVector<Value> owned;
    function.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        for (unsigned result : tensorResults[call.getCallee()].set_bits())
          owned.insert(call.getResult(result));
      if (isa<memref::AllocOp>(op) && !isUsersOwn(op))
        owned.insert(op->getResult(0));
    });
    if (failed(freeOwnedBuffers(function, std::move(owned),
                                tensorResults[function.getName()])))
      return failure();
  }
  repairSubviews(module);
  return success();
}

} // namespace nform::steps
