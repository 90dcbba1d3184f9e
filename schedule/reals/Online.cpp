// With m the maximum of s, a sum of exp(s - m) * v needs no pass of its own:
// when m rises to m', what has been summed is scaled by exp(m - m').

#include "schedule/reals/RealTransforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {
namespace {

using linalg::LinalgOp;

/// A sum over the exponentials.
struct Sum {
  LinalgOp op;
  /// Its loop along the maximum's.
  unsigned loop;
  /// From the subscripts of its result to those of the maximum.
  AffineMap toMaximum;
};

struct Group {
  LinalgOp maximum, exponential;
  /// The dimension of the scores that is reduced.
  unsigned dim = 0;
  SmallVector<Sum> sums;
  /// The ops before the last sum that use the maximum or a sum, in order.
  SmallVector<Operation *> dependents;
};

/// Makes ops anew, for one block of one of their loops.
class BlockBuilder {
public:
  BlockBuilder(OpBuilder &b, OpFoldResult offset, int64_t size)
      : b(b), offset(offset), size(size) {}

  /// The operands in `given` have been made already.
  Value compute(LinalgOp op, unsigned loop,
                const DenseMap<OpOperand *, Value> &given);
  /// Computes it here if `isOwned`, as nothing else then needs the whole.
  Value partOf(Value tensor, unsigned dim, bool isOwned);

private:
  OpBuilder &b;
  OpFoldResult offset;
  int64_t size;
};

} // namespace

/// Such an op, as a fill or a causal mask, is cheaper to repeat than to store.
static bool readsNoData(LinalgOp op, unsigned depth = 4) {
  return op && depth && !op.getNumReductionLoops() &&
         llvm::all_of(op.getDpsInputs(), [&](Value input) {
           return !isa<TensorType>(input.getType()) ||
                  readsNoData(plainProducer(input), depth - 1);
         });
}

Value BlockBuilder::compute(LinalgOp op, unsigned loop,
                            const DenseMap<OpOperand *, Value> &given) {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    std::optional<unsigned> dim =
        op.getMatchingIndexingMap(&operand).getResultPosition(
            b.getAffineDimExpr(loop));
    operands.push_back(given.contains(&operand) ? given.at(&operand)
                       : dim ? partOf(value, *dim, value.hasOneUse())
                             : value);
  }
  LinalgOp copy = clone(b, op, operands.back().getType(), operands);
  SmallVector<OpFoldResult> offsets(op.getNumLoops());
  offsets[loop] = offset;
  linalg::offsetIndices(b, copy, offsets);
  return copy->getResult(0);
}

Value BlockBuilder::partOf(Value tensor, unsigned dim, bool isOwned) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto shape = llvm::to_vector(type.getShape());
  shape[dim] = size;
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(b, tensor.getLoc(), shape,
                                   type.getElementType());
  if (LinalgOp op = plainProducer(tensor); op && (isOwned || readsNoData(op)))
    return compute(op, op.getIndexingMapsArray().back().getDimPosition(dim),
                   DenseMap<OpOperand *, Value>());
  SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0));
  offsets[dim] = offset;
  return tensor::ExtractSliceOp::create(
      b, tensor.getLoc(), tensor, offsets,
      getAsIndexOpFoldResult(b.getContext(), shape),
      SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(1)));
}

static bool isMaximum(LinalgOp op) {
  return op && op.getNumDpsInputs() == 1 && op.getNumReductionLoops() == 1 &&
         op.getIndexingMapsArray()[0].isIdentity() &&
         op.getIndexingMapsArray()[1].getNumResults() + 1 == op.getNumLoops() &&
         isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(lastOf(op)) &&
         std::ranges::is_permutation(
             SmallVector<Value>(lastOf(op)->getOperands()),
             SmallVector<Value>(op.getBlock()->getArguments())) &&
         isFilledWith(op.getDpsInits()[0],
                      std::mem_fn(&APFloat::isNegInfinity));
}

static Value originalOf(Value tensor) {
  auto copy = tensor.getDefiningOp<linalg::GenericOp>();
  return copy && linalg::isaCopyOpInterface(copy)
             ? originalOf(copy.getInputs()[0])
             : tensor;
}

/// The group of an op that computes `exp(s - max(s))`, without its sums.
static std::optional<Group> matchExponential(LinalgOp op) {
  auto power = dyn_cast_if_present<math::ExpOp>(op ? lastOf(op) : nullptr);
  auto gap =
      power ? power.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  if (!gap || op.getNumDpsInputs() != 2 || op.getNumReductionLoops() ||
      !llvm::equal(gap->getOperands(), op.getRegionInputArgs()))
    return std::nullopt;
  Value scores = op->getOperand(0), shift = op->getOperand(1);
  LinalgOp maximum = plainProducer(originalOf(shift));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!isMaximum(maximum) || maximum->getOperand(0) != scores ||
      maximum->getBlock() != op->getBlock() || !maps[0].isIdentity() ||
      maps[1] != maximum.getIndexingMapsArray()[1] || !maps[2].isIdentity())
    return std::nullopt;
  SmallVector<unsigned> reduced;
  maximum.getReductionDims(reduced);
  return Group{maximum, op, reduced[0]};
}

/// False unless each use of the exponentials sums them along the maximum's
/// loop, and keeps all the others apart.
static bool findSums(Group &group) {
  for (OpOperand &use : group.exponential->getUses()) {
    auto op = dyn_cast<LinalgOp>(use.getOwner());
    if (!op || !isSumOfProducts(op) ||
        op->getBlock() != group.maximum->getBlock() ||
        llvm::count(op->getOperands(), use.get()) != 1)
      return false;
    AffineMap read = op.getMatchingIndexingMap(&use),
              written = op.getIndexingMapsArray().back(),
              row = group.maximum.getIndexingMapsArray()[1].compose(read);
    if (isKept(op, read.getResult(group.dim)) ||
        !llvm::all_of(row.getResults(), std::bind_front(isKept, op)))
      return false;
    group.sums.push_back(
        {op, read.getDimPosition(group.dim),
         row.compose(inverseAndBroadcastProjectedPermutation(written))});
  }
  llvm::sort(group.sums,
             [](Sum a, Sum b) { return a.op->isBeforeInBlock(b.op); });
  return !group.sums.empty();
}

/// False if the loop cannot stand at the last sum: something that it needs, or
/// that has effects, uses one of its results before that.
static bool findDependents(Group &group) {
  DenseSet<Value> late{group.maximum->getResult(0)};
  auto usesLate = [&](Operation *op) {
    return llvm::any_of(op->getOperands(),
                        [&](Value value) { return late.contains(value); })
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  for (Operation &op :
       llvm::make_range(std::next(group.maximum->getIterator()),
                        std::next(group.sums.back().op->getIterator()))) {
    bool isSum =
        llvm::any_of(group.sums, [&](Sum sum) { return sum.op == &op; });
    bool isDependent =
        &op != group.exponential && op.walk(usesLate).wasInterrupted();
    if (isDependent && (isSum || !isMemoryEffectFree(&op)))
      return false;
    if (isDependent)
      group.dependents.push_back(&op);
    if (isDependent || isSum)
      late.insert_range(op.getResults());
  }
  return true;
}

static Value convertTo(OpBuilder &b, Value value, Type type) {
  return convertScalarToDtype(b, value.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

/// The maximum and the sums after one more block.
static SmallVector<Value> addBlock(OpBuilder &b, Group &group, ValueRange state,
                                   OpFoldResult offset, int64_t size) {
  BlockBuilder block(b, offset, size);
  LinalgOp maximum = group.maximum, exponential = group.exponential;
  Location loc = exponential.getLoc();
  Value whole = maximum->getOperand(0),
        scores = block.partOf(whole, group.dim, whole.hasNUses(2));
  Value peak = block.compute(maximum, group.dim,
                             {{&maximum->getOpOperand(0), scores},
                              {&maximum->getOpOperand(1), state[0]}});
  auto type = cast<FloatType>(getElementTypeOrSelf(peak));
  AffineMap same =
      b.getMultiDimIdentityMap(cast<ShapedType>(peak.getType()).getRank());
  // While all of a row is masked, there is nothing to shift it by.
  Value shift =
      mapElements(b, peak, peak, same, [&](OpBuilder &in, ValueRange x) {
        auto constant = [&](const APFloat &value) -> Value {
          return arith::ConstantFloatOp::create(in, loc, type, value);
        };
        Value isMasked = arith::CmpFOp::create(
            in, loc, arith::CmpFPredicate::OEQ, x[0],
            constant(
                APFloat::getInf(type.getFloatSemantics(), /*Negative=*/true)));
        return arith::SelectOp::create(
            in, loc, isMasked,
            constant(APFloat::getZero(type.getFloatSemantics())), x[0]);
      });
  Value decay =
      mapElements(b, peak, {state[0], shift}, {same, same},
                  [&](OpBuilder &in, ValueRange x) {
                    return math::ExpOp::create(
                        in, loc, arith::SubFOp::create(in, loc, x[0], x[1]));
                  });
  Value terms = block.compute(exponential, group.dim,
                              {{&exponential->getOpOperand(0), scores},
                               {&exponential->getOpOperand(1), shift}});
  SmallVector<Value> next{peak};
  for (auto [sum, total] : llvm::zip(group.sums, state.drop_front())) {
    DenseMap<OpOperand *, Value> given;
    given[sum.op.getDpsInitOperand(0)] = mapElements(
        b, total, {total, decay},
        {b.getMultiDimIdentityMap(sum.toMaximum.getNumDims()), sum.toMaximum},
        [&](OpBuilder &in, ValueRange x) {
          return arith::MulFOp::create(in, loc, x[0],
                                       convertTo(in, x[1], x[0].getType()));
        });
    for (OpOperand *input : sum.op.getDpsInputOperands())
      if (input->get() == exponential->getResult(0))
        given[input] = terms;
    next.push_back(block.compute(sum.op, sum.loop, given));
  }
  return next;
}

static void rewrite(RewriterBase &rewriter, Group &group, int64_t block) {
  Location loc = group.exponential.getLoc();
  int64_t length = group.maximum.getStaticLoopRanges()[group.dim];
  SmallVector<Operation *> replaced{group.maximum};
  for (Sum &sum : group.sums)
    replaced.push_back(sum.op);
  auto starts = llvm::map_to_vector(
      replaced, [](Operation *op) { return op->getOperands().back(); });
  rewriter.setInsertionPoint(replaced.back());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(rewriter, loc, value);
  };
  Value first = index(0), end = index(length - length % block),
        step = index(block);
  SmallVector<Value> results =
      scf::ForOp::create(
          rewriter, loc, first, end, step, starts,
          [&](OpBuilder &b, Location, Value offset, ValueRange state) {
            scf::YieldOp::create(b, loc,
                                 addBlock(b, group, state, offset, block));
          })
          .getResults();
  if (int64_t rest = length % block)
    results = addBlock(rewriter, group, results,
                       rewriter.getIndexAttr(length - rest), rest);
  for (Operation *op : group.dependents)
    rewriter.moveOpBefore(op, replaced.back());
  for (auto [op, result] : llvm::zip(replaced, results))
    rewriter.replaceAllOpUsesWith(op, result);
  for (Operation *op : llvm::reverse(replaced))
    eraseIfDead(rewriter, op);
}

void makeOnline(RewriterBase &rewriter, Operation *function, int64_t block) {
  std::optional<Group> group;
  auto find = [&](linalg::GenericOp op) {
    group = op->getNumResults() == 1
                ? matchExponential(plainProducer(op->getResult(0)))
                : std::nullopt;
    return group && group->maximum.getStaticLoopRanges()[group->dim] > block &&
                   findSums(*group) && findDependents(*group)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  while (function->walk(find).wasInterrupted() && group)
    rewrite(rewriter, *group, block);
}

} // namespace nform
