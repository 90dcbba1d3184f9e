#include "schedule/apply/Safeguards.h"

#include "normalforms/loops/Effects.h"
#include "rewrite/Scope.h"
#include "schedule/loops/Structured.h"
#include "verify/Verify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace nform {

std::optional<Finding> whyUnsafe(Operation *step,
                                 ArrayRef<Operation *> targets) {
  if (step->getName().getStringRef() ==
      "transform.structured.decompose_winograd_op")
    for (Operation *target : targets)
      for (Type type : target->getResultTypes())
        if (!isa<FloatType>(getElementTypeOrSelf(type)))
          return Finding::error(
                     step->getLoc(),
                     "cannot decompose: Winograd's matrices need floats")
              .addNote(target->getLoc(), formatv("this gives a {0}", type));
  return std::nullopt;
}

// Each `doubt` function says what may go wrong at an op, or gives "".

/// Whether the points of `op` may depend on each other, other than through the
/// reduction into an output.
static bool hasHiddenOrder(linalg::LinalgOp op) {
  for (OpOperand &output : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    if (!map.isProjectedPermutation() ||
        map.getNumResults() != op.getNumParallelLoops())
      return true;
    if (isa<MemRefType>(output.get().getType()))
      for (OpOperand *input : op.getDpsInputOperands())
        if (input->get() == output.get() &&
            op.getMatchingIndexingMap(input) != map)
          return true;
  }
  return !llvm::all_of(*op.getBlock(), [](Operation &inner) {
    return isMemoryEffectFree(&inner);
  });
}

static StringRef doubtTile(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return isa<linalg::SoftmaxOp>(op) ? "a tile may cut a row of a softmax"
                                      : "";
  if (!hasTileableSubscripts(structured))
    return "a subscript is no sum of positive multiples of dimensions";
  return hasHiddenOrder(structured) ? "its points may depend on each other"
                                    : "";
}

static StringRef doubtProducers(Operation *op, DenseSet<Operation *> &seen) {
  if (!op || !isa<TilingInterface>(op) || !seen.insert(op).second)
    return "";
  StringRef doubt = doubtTile(op);
  for (Value operand : op->getOperands())
    if (doubt.empty())
      doubt = doubtProducers(operand.getDefiningOp(), seen);
  return doubt;
}

static constexpr StringLiteral restartsSum =
    "what starts its reduction would be computed in the loop over that, and "
    "start it again on each iteration";

static StringRef doubtTileAndFuse(Operation *step, Operation *target,
                                  const Options &options) {
  auto op = dyn_cast<linalg::LinalgOp>(target);
  auto sizes = step->getAttrOfType<DenseI64ArrayAttr>("static_tile_sizes");
  if (op && sizes)
    for (auto [size, kind] :
         llvm::zip(sizes.asArrayRef(), op.getIteratorTypesArray())) {
      if (!size || kind == utils::IteratorType::parallel)
        continue;
      if (llvm::any_of(op.getDpsInits(), [](Value init) {
            return init.getDefiningOp<TilingInterface>() != nullptr;
          }))
        return restartsSum;
      if (step->hasAttr("use_forall") ||
          (op.getNumReductionLoops() > 1 && !options.mayReassociate()))
        return "the order of its reduction would change";
    }
  DenseSet<Operation *> seen;
  return doubtProducers(target, seen);
}

/// Whether each iteration of the loops that carry a tensor, whose counters so
/// far are `counters`, takes another slice of it.
static bool takesEachSliceOnce(OpOperand &use, SmallVector<Value> counters) {
  Operation *user = use.getOwner();
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user)) {
    for (Value offset : slice.getOffsets()) {
      auto scaled = offset.getDefiningOp<affine::AffineApplyOp>();
      llvm::erase(counters, scaled && scaled->getNumOperands() == 1
                                ? scaled->getOperand(0)
                                : offset);
    }
    return counters.empty();
  }
  auto loop = dyn_cast<LoopLikeOpInterface>(user);
  BlockArgument carried = loop ? loop.getTiedLoopRegionIterArg(&use) : nullptr;
  if (!carried || !loop.getLoopInductionVars())
    return isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp,
               tensor::DimOp>(user);
  counters.append(*loop.getLoopInductionVars());
  return llvm::all_of(carried.getUses(), [&](OpOperand &inner) {
    return takesEachSliceOnce(inner, counters);
  });
}

static StringRef doubtFuseInto(Operation *producer,
                               ArrayRef<Operation *> containers) {
  for (OpOperand &use : producer->getUses())
    if (llvm::is_contained(containers, use.getOwner()) &&
        !takesEachSliceOnce(use, {}))
      return "it starts a value that the loop carries, and would start that "
             "again on each iteration";
  return doubtTile(producer);
}

static StringRef doubtInterchange(Operation *step, Operation *target,
                                  const Options &options) {
  auto op = dyn_cast<linalg::LinalgOp>(target);
  auto order = step->getAttrOfType<DenseI64ArrayAttr>("iterator_interchange");
  if (!op || !order || std::cmp_not_equal(order.size(), op.getNumLoops()))
    return "";
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  if (!options.mayReassociate() &&
      !llvm::is_sorted(
          llvm::filter_to_vector(order.asArrayRef(), [&](int64_t dim) {
            return llvm::is_contained(reduced, dim);
          })))
    return "the order of its reduction would change";
  return hasHiddenOrder(op) ? "its points may depend on each other" : "";
}

static StringRef doubtVectorize(Operation *target, const Options &options) {
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(target))
    return insert.getDroppedDims().any() ? "it drops dimensions" : "";
  auto op = dyn_cast<linalg::LinalgOp>(target);
  if (!op)
    return "";
  if (hasHiddenOrder(op))
    return "its points may depend on each other";
  if (!op.hasOnlyProjectedPermutations() && !options.mayReassociate())
    return "the sums of a convolution would be fused and reordered";
  if (findUpdateWithoutInput(op))
    return "a term that no input feeds would be added only once";
  for (Operation &inner : *op.getBlock()) {
    if (isa<tensor::ExtractOp>(inner))
      return "a gather may be taken for a read of a row";
    if (op.getNumReductionLoops() &&
        isa<arith::ExtUIOp, arith::UIToFPOp, arith::TruncIOp, arith::TruncFOp>(
            inner))
      return "a contraction of vectors would convert its factors in another "
             "way";
  }
  return "";
}

static StringRef doubtStep(ScheduleState &session, Operation *step,
                           Operation *target) {
  StringRef name = step->getName().getStringRef();
  if (!name.consume_front("transform.structured."))
    return "";
  if (name == "fuse")
    return doubtTileAndFuse(step, target, session.options);
  if (name == "fuse_into_containing_op")
    return doubtFuseInto(target, llvm::to_vector(session.state.getPayloadOps(
                                     step->getOperand(1))));
  if (name == "interchange")
    return doubtInterchange(step, target, session.options);
  return name == "vectorize" ? doubtVectorize(target, session.options) : "";
}

namespace {
/// A function that a step may break, and a copy of it in a copy of its module.
struct Suspect {
  Finding why;
  OwningOpRef<Operation *> module;
  FunctionOpInterface before;
};
} // namespace

DiagnosedSilenceableFailure
applySafeguarded(ScheduleState &session, Operation *step,
                 ArrayRef<Operation *> targets,
                 function_ref<DiagnosedSilenceableFailure()> apply) {
  llvm::MapVector<FunctionOpInterface, Suspect> suspects;
  for (Operation *target : targets) {
    auto function = target->getParentOfType<FunctionOpInterface>();
    StringRef doubt = doubtStep(session, step, target);
    if (doubt.empty() || !function || suspects.contains(function))
      continue;
    Suspect &suspect = suspects[function];
    suspect.why = Finding::error(step->getLoc(),
                                 "this step is not proved to keep the result");
    suspect.why.addNote(target->getLoc(), "at this op, " + doubt);
    IRMapping copies;
    Operation *module = function->getParentOp();
    suspect.module = (module ? module : function.getOperation())->clone(copies);
    suspect.before = cast<FunctionOpInterface>(copies.lookup(&*function));
  }
  DiagnosedSilenceableFailure status = apply();
  if (!status.succeeded())
    return status;
  for (auto &[after, suspect] : suspects) {
    Verdict verdict =
        verifyFunctionsQuickly(suspect.before, after, session.options);
    if (verdict.isProved())
      continue;
    addReasons(suspect.why, verdict.findings());
    return session.abort(verdict.outcome(), suspect.why);
  }
  return status;
}

} // namespace nform
