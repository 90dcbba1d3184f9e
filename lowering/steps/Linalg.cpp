// Structured ops to loops.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace nform::steps {

/// Replaces `op` by an op that computes each element of `destination` from its
/// subscripts.
static void tabulate(BuilderAt &b, Operation *op, Value destination,
                     function_ref<Value(SmallVector<Value>)> element) {
  int64_t rank = cast<ShapedType>(destination.getType()).getRank();
  auto generic = linalg::GenericOp::create(
      b, destination.getType(), ValueRange(), destination,
      b.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  b.createBlock(&generic.getRegion(), {}, getElementTypeOrSelf(destination),
                b.getLoc());
  SmallVector<Value> subscripts;
  for (int64_t i : llvm::seq(rank))
    subscripts.push_back(linalg::IndexOp::create(b, i));
  linalg::YieldOp::create(b, element(subscripts));
  replaceOp(op, generic.getResults());
}

/// Applies `make(d0, d1, tile)` to two subscripts and a tile size.
static Value applyWithTile(
    BuilderAt &b, Value first, Value second, OpFoldResult tile,
    function_ref<AffineExpr(AffineExpr, AffineExpr, AffineExpr)> make) {
  SmallVector<Value> operands = {first, second};
  AffineExpr size = b.getAffineSymbolExpr(0);
  if (std::optional<int64_t> constant = getConstantIntValue(tile))
    size = b.getAffineConstantExpr(*constant);
  else
    operands.push_back(cast<Value>(tile));
  AffineExpr result = make(b.getAffineDimExpr(0), b.getAffineDimExpr(1), size);
  return affine::AffineApplyOp::create(
      b, AffineMap::get(2, operands.size() - 2, result), operands);
}

static void expandPack(linalg::PackOp pack) {
  BuilderAt b(pack);
  Value source = pack.getSource(), padding = pack.getPaddingValue();
  SmallVector<Value> sizes = b.sizesOf(source);
  tabulate(b, pack, pack.getDest(), [&](SmallVector<Value> packed) {
    SmallVector<Value> plain(ArrayRef(packed).take_front(sizes.size()));
    for (auto [i, dimension] : llvm::enumerate(pack.getOuterDimsPerm()))
      plain[dimension] = packed[i];
    Value inside;
    for (auto [i, dimension, tile] :
         llvm::enumerate(pack.getInnerDimsPos(), pack.getMixedTiles())) {
      plain[dimension] = applyWithTile(
          b, plain[dimension], packed[sizes.size() + i], tile,
          [](auto outer, auto inner, auto n) { return outer * n + inner; });
      if (padding)
        inside = b.both(inside, b.compare(arith::CmpIPredicate::slt,
                                          plain[dimension], sizes[dimension]));
    }
    return b.when(inside, padding, [&]() -> Value {
      return tensor::ExtractOp::create(b, source, plain);
    });
  });
}

static void expandUnpack(linalg::UnPackOp unpack) {
  BuilderAt b(unpack);
  tabulate(b, unpack, unpack.getDest(), [&](SmallVector<Value> outer) {
    SmallVector<Value> packed = outer;
    for (auto [dimension, tile] :
         llvm::zip(unpack.getInnerDimsPos(), unpack.getMixedTiles())) {
      Value plain = outer[dimension];
      packed.push_back(applyWithTile(
          b, plain, plain, tile, [](auto i, auto, auto n) { return i % n; }));
      packed[dimension] = outer[dimension] =
          applyWithTile(b, plain, plain, tile,
                        [](auto i, auto, auto n) { return i.floorDiv(n); });
    }
    for (auto [i, dimension] : llvm::enumerate(unpack.getOuterDimsPerm()))
      packed[i] = outer[dimension];
    return tensor::ExtractOp::create(b, unpack.getSource(), packed).getResult();
  });
}

LogicalResult expandPacks(ModuleOp module, const LoweringOptions &) {
  for (linalg::PackOp pack : collect<linalg::PackOp>(module))
    if (pack.hasPureTensorSemantics())
      expandPack(pack);
  for (linalg::UnPackOp unpack : collect<linalg::UnPackOp>(module))
    if (unpack.hasPureTensorSemantics())
      expandUnpack(unpack);
  return success();
}

/// Three passes over one row: its maximum, the exponentials with their sum, and
/// the quotients.
static void buildSoftmaxRow(BuilderAt &b, linalg::SoftmaxOp softmax,
                            SmallVector<Value> subscripts, Value length) {
  Value input = softmax.getInput(), output = softmax.getOutput();
  auto type = cast<FloatType>(getElementTypeOrSelf(output));
  Value &counter = subscripts[softmax.getDimension()];
  auto fold = [&](const APFloat &initial, function_ref<Value(Value)> next) {
    Value start = arith::ConstantOp::create(b, b.getFloatAttr(type, initial));
    Value zero = b.index(0), one = b.index(1);
    auto loop = scf::ForOp::create(b, zero, length, one, start);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    counter = loop.getInductionVar();
    scf::YieldOp::create(b, next(loop.getRegionIterArg(0)));
    return loop.getResult(0);
  };
  auto load = [&](Value buffer) -> Value {
    return memref::LoadOp::create(b, buffer, subscripts);
  };
  const llvm::fltSemantics &format = type.getFloatSemantics();
  // `maxnumf` passes over a NaN.
  Value maximum = fold(APFloat::getNaN(format), [&](Value largest) -> Value {
    return arith::MaxNumFOp::create(b, load(input), largest);
  });
  Value total = fold(APFloat::getZero(format), [&](Value sum) -> Value {
    Value shifted = arith::SubFOp::create(b, load(input), maximum);
    Value power = math::ExpOp::create(b, shifted);
    memref::StoreOp::create(b, power, output, subscripts);
    return arith::AddFOp::create(b, power, sum);
  });
  b.forEach(length, [&](ValueRange i) {
    counter = i.front();
    Value quotient = arith::DivFOp::create(b, load(output), total);
    memref::StoreOp::create(b, quotient, output, subscripts);
  });
}

LogicalResult expandSoftmax(ModuleOp module, const LoweringOptions &) {
  for (linalg::SoftmaxOp softmax : collect<linalg::SoftmaxOp>(module)) {
    Type element = getElementTypeOrSelf(softmax.getOutput());
    if (!isa<FloatType>(element) ||
        element != getElementTypeOrSelf(softmax.getInput()))
      return softmax.emitError("softmax needs one float type throughout");
    BuilderAt b(softmax);
    size_t axis = softmax.getDimension();
    SmallVector<Value> sizes = b.sizesOf(softmax.getInput());
    Value length = sizes[axis];
    sizes.erase(sizes.begin() + axis);
    b.forEach(sizes, [&](ValueRange row) {
      SmallVector<Value> subscripts = row;
      subscripts.insert(subscripts.begin() + axis, Value());
      buildSoftmaxRow(b, softmax, subscripts, length);
    });
    softmax.erase();
  }
  return success();
}

static SmallVector<Value> subscriptsOf(BuilderAt &b, AffineMap map,
                                       ValueRange counters) {
  SmallVector<Value> subscripts;
  for (auto [i, result] : llvm::enumerate(map.getResults())) {
    if (auto dimension = dyn_cast<AffineDimExpr>(result))
      subscripts.push_back(counters[dimension.getPosition()]);
    else
      subscripts.push_back(
          affine::AffineApplyOp::create(b, map.getSubMap(i), counters));
  }
  return subscripts;
}

/// One iteration of `op`: loads, its body, stores.
static void buildIteration(BuilderAt &b, linalg::LinalgOp op,
                           ValueRange counters) {
  auto subscripts = [&](OpOperand &operand) {
    return subscriptsOf(b, op.getMatchingIndexingMap(&operand), counters);
  };
  IRMapping mapping;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    Value value = operand->get();
    if (!argument.use_empty() && isa<MemRefType>(value.getType()))
      value = memref::LoadOp::create(b, value, subscripts(*operand));
    mapping.map(argument, value);
  }
  for (Operation &inner : op.getBlock()->without_terminator())
    b.clone(inner, mapping);
  for (auto [yielded, output] :
       llvm::zip(op.getBlock()->getTerminator()->getOperands(),
                 op.getDpsInitsMutable()))
    memref::StoreOp::create(b, mapping.lookupOrDefault(yielded), output.get(),
                            subscripts(output));
  // Any structured op in the body is lowered already, so these are all `op`'s.
  if (counters.empty())
    return;
  for (linalg::IndexOp index :
       collect<linalg::IndexOp>(b.getBlock()->getParentOp()))
    replaceOp(index, counters[index.getDim()]);
}

LogicalResult linalgToLoops(ModuleOp module, const LoweringOptions &) {
  for (linalg::LinalgOp op : collect<linalg::LinalgOp>(module)) {
    BuilderAt b(op);
    SmallVector<Value> sizes;
    for (unsigned loop : llvm::seq(op.getNumLoops())) {
      Value size;
      for (OpOperand &operand : op->getOpOperands())
        if (auto dimension =
                op.getMatchingIndexingMap(&operand).getResultPosition(
                    b.getAffineDimExpr(loop));
            dimension && !size)
          size = b.sizeOf(operand.get(), *dimension);
      if (!size)
        return op.emitError("no operand gives the size of loop ") << loop;
      sizes.push_back(size);
    }
    b.forEach(sizes,
              [&](ValueRange counters) { buildIteration(b, op, counters); });
    op.erase();
  }
  return success();
}

} // namespace nform::steps
