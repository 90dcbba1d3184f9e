// sum(k, a[i, k] * s[i] * b[k, j]) becomes s[i] * sum(k, a[i, k] * b[k, j]).

#include "schedule/reals/RealTransforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform {
namespace {

/// The inputs of an elementwise op from which it computes a scale.
struct Scale {
  SetVector<Value> arguments;
  /// In an order in which they can run.
  SetVector<Operation *> ops;
};

} // namespace

/// Gathers what `value` is computed from in `body`. False if that is more than
/// inputs and arithmetic.
static bool trace(Value value, Block *body, Scale &scale) {
  if (value.getParentBlock() != body)
    return true;
  Operation *op = value.getDefiningOp();
  if (!op) {
    scale.arguments.insert(value);
    return value != body->getArguments().back();
  }
  if (scale.ops.contains(op))
    return true;
  return !isa<linalg::IndexOp>(op) && !op->getNumRegions() &&
         llvm::all_of(op->getOperands(),
                      [&](Value from) { return trace(from, body, scale); }) &&
         scale.ops.insert(op);
}

/// Moves operand `side` of the last op that makes `factor`.
static bool moveScale(RewriterBase &rewriter, linalg::LinalgOp product,
                      OpOperand &factor, unsigned side) {
  linalg::LinalgOp maker = plainProducer(factor.get());
  Value result = product->getResult(0);
  auto type = cast<ShapedType>(result.getType());
  if (!maker || !isa<linalg::GenericOp>(maker) || !maker->hasOneUse() ||
      maker.getNumReductionLoops() ||
      !maker.getIndexingMapsArray().back().isPermutation() ||
      type.getNumElements() >=
          cast<ShapedType>(factor.get().getType()).getNumElements())
    return false;
  Operation *yield = maker.getBlock()->getTerminator(), *last = lastOf(maker);
  Scale scale;
  if (!last || last->getBlock() != maker.getBlock() ||
      !(isa<arith::MulFOp>(last) || (isa<arith::DivFOp>(last) && side)) ||
      last->getResult(0).getType() != type.getElementType() ||
      !trace(last->getOperand(side), maker.getBlock(), scale))
    return false;

  AffineMap toMaker = inversePermutation(maker.getIndexingMapsArray().back())
                          .compose(product.getMatchingIndexingMap(&factor)),
            toResult = product.getIndexingMapsArray().back();
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (Value argument : scale.arguments) {
    OpOperand *input =
        maker.getMatchingOpOperand(cast<BlockArgument>(argument));
    AffineMap map = maker.getMatchingIndexingMap(input).compose(toMaker);
    if (!llvm::all_of(map.getResults(), std::bind_front(isKept, product)))
      return false;
    inputs.push_back(input->get());
    maps.push_back(
        map.compose(inverseAndBroadcastProjectedPermutation(toResult)));
  }
  inputs.push_back(result);
  maps.push_back(rewriter.getMultiDimIdentityMap(type.getRank()));

  rewriter.setInsertionPointAfter(product);
  Value scaled = mapElements(
      rewriter, result, inputs, maps, [&](OpBuilder &b, ValueRange elements) {
        IRMapping mapping;
        mapping.map(scale.arguments, elements.drop_back());
        for (Operation *op : scale.ops)
          b.clone(*op, mapping);
        Operation *copy = b.clone(*last, mapping);
        copy->setOperand(1 - side, elements.back());
        return copy->getResult(0);
      });
  rewriter.replaceAllUsesExcept(result, scaled, scaled.getDefiningOp());

  Value rest = last->getOperand(1 - side);
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperand(0, rest); });
  eraseIfDead(rewriter, last);
  auto argument = dyn_cast<BlockArgument>(rest);
  if (!argument || argument.getOwner() != maker.getBlock())
    return true;
  if (OpOperand *source = maker.getMatchingOpOperand(argument);
      maker.getMatchingIndexingMap(source) ==
      maker.getIndexingMapsArray().back()) {
    rewriter.modifyOpInPlace(product, [&] { factor.set(source->get()); });
    eraseIfDead(rewriter, maker);
  }
  return true;
}

/// A batch of one is squeezed out of a factor before a product. The product
/// takes the factor as it was made, with a loop of one iteration for the batch.
static linalg::LinalgOp unsqueeze(RewriterBase &rewriter,
                                  linalg::LinalgOp product, unsigned position) {
  auto squeeze =
      product->getOperand(position).getDefiningOp<tensor::CollapseShapeOp>();
  linalg::LinalgOp maker = squeeze ? plainProducer(squeeze.getSrc()) : nullptr;
  if (!maker || !squeeze->hasOneUse() ||
      !isa_and_present<arith::MulFOp, arith::DivFOp>(lastOf(maker)))
    return product;
  SmallVector<AffineMap> maps = product.getIndexingMapsArray();
  SmallVector<utils::IteratorType> loops = product.getIteratorTypesArray();
  SmallVector<AffineExpr> subscripts;
  for (auto [group, loop, size] :
       llvm::zip(squeeze.getReassociationIndices(), maps[position].getResults(),
                 squeeze.getType().getShape())) {
    const int64_t *kept = llvm::find_if(group, [&, size = size](int64_t dim) {
      return squeeze.getSrcType().getDimSize(dim) == size;
    });
    if (kept == group.end())
      return product;
    for (int64_t dim : group) {
      subscripts.push_back(
          dim == *kept ? loop : rewriter.getAffineDimExpr(loops.size()));
      if (dim != *kept)
        loops.push_back(utils::IteratorType::reduction);
    }
  }
  if (subscripts.empty())
    return product;
  for (auto [i, map] : llvm::enumerate(maps))
    map =
        AffineMap::get(loops.size(), 0,
                       i == position ? ArrayRef(subscripts) : map.getResults(),
                       rewriter.getContext());
  SmallVector<Value> inputs = product.getDpsInputs();
  inputs[position] = squeeze.getSrc();
  rewriter.setInsertionPoint(product);
  auto wider = linalg::GenericOp::create(rewriter, product.getLoc(),
                                         product->getResultTypes(), inputs,
                                         product.getDpsInits(), maps, loops);
  wider.getRegion().takeBody(product->getRegion(0));
  rewriter.replaceOp(product, wider);
  rewriter.eraseOp(squeeze);
  return wider;
}

void moveScales(RewriterBase &rewriter, Operation *function) {
  SmallVector<linalg::LinalgOp> products;
  function->walk([&](linalg::LinalgOp op) {
    if (isSumOfProducts(op))
      products.push_back(op);
  });
  for (linalg::LinalgOp product : products)
    for (unsigned i : llvm::seq(product.getNumDpsInputs())) {
      product = unsqueeze(rewriter, product, i);
      while (moveScale(rewriter, product, product->getOpOperand(i), 1) ||
             moveScale(rewriter, product, product->getOpOperand(i), 0))
        ;
    }
}

} // namespace nform
