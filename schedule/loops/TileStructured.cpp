#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Guard.h"
#include "normalforms/loops/Overlap.h"
#include "schedule/ScheduleState.h"
#include "schedule/loops/Legality.h"
#include "schedule/loops/Structured.h"
#include "support/Slices.h"
#include "verify/Verify.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "llvm/ADT/ScopeExit.h"

namespace nform {

static constexpr StringLiteral structuredAction = "tile the op";

/// Whether an output is an integer sum or the like, of which nothing sees the
/// parts. Its updates then give the same in any order.
static bool isFreeTotal(linalg::LinalgOp op, OpOperand &output,
                        const Options &options) {
  Value total = op.getMatchingBlockArgument(&output);
  Operation *update =
      unseenUpdate(total, op.getMatchingYieldValue(&output)->get());
  return update && total.getType().isIntOrIndex() &&
         (mayRunInAnyOrder(update, options) ||
          isa<index::AddOp, index::MulOp, index::AndOp, index::OrOp,
              index::XOrOp, index::MinSOp, index::MaxSOp, index::MinUOp,
              index::MaxUOp>(update));
}

/// Whether each element is sure to get the same updates, and in the same order
/// where that matters.
static bool keepsOrderOfUpdates(LoopEdit &edit, linalg::LinalgOp op,
                                const Tiling &tiling) {
  // The dimensions along which an output stays put are its reduction, whatever
  // the iterator types claim.
  for (OpOperand &output : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    if (!map.isProjectedPermutation())
      return false;
    bool runsInsideTile = false;
    for (auto [dim, size] : llvm::enumerate(tiling.sizes)) {
      if (map.isFunctionOfDim(dim))
        continue;
      if (size && (tiling.intoForall ||
                   (runsInsideTile &&
                    !isFreeTotal(op, output, edit.workspace.options))))
        return false;
      runsInsideTile |= size != 1;
    }
    if (!isa<MemRefType>(output.get().getType()))
      continue;
    for (OpOperand &other : op->getOpOperands())
      if (&other != &output && isa<MemRefType>(other.get().getType()) &&
          !(other.get() == output.get() && map.isPermutation() &&
            op.getMatchingIndexingMap(&other) == map) &&
          factsOf(edit, op).mayOverlap(output.get(), other.get()))
        return false;
  }
  return hasTileableSubscripts(op) &&
         llvm::all_of(*op.getBlock(), [](Operation &inner) {
           return isMemoryEffectFree(&inner);
         });
}

/// Whether the tiles run the points one by one, in the order that they have.
static bool keepsOrderOfPoints(const Tiling &tiling) {
  ArrayRef<int64_t> inner =
      ArrayRef(tiling.sizes).drop_while([](int64_t size) { return size == 1; });
  return !tiling.intoForall && tiling.policy != TilePolicy::Mask &&
         llvm::all_of(inner.drop_front(!inner.empty()),
                      [](int64_t size) { return size == 0; });
}

/// A value for each operand that leaves the results as they are, if the tile is
/// filled up with it along `reduced`, its padded reduction dimensions.
static std::optional<SmallVector<Attribute>>
findPadding(linalg::LinalgOp op, ArrayRef<unsigned> reduced) {
  Builder builder(op->getContext());
  SmallVector<Attribute> values;
  for (Type type : op.getBlock()->getArgumentTypes()) {
    if (!type.isIntOrIndexOrFloat())
      return std::nullopt;
    // An integer 0 could be a divisor.
    values.push_back(builder.getOneAttr(type));
  }
  if (reduced.empty()) {
    // A divisor that is computed could be 0 whatever the padding is.
    for (Operation &inner : op.getBlock()->without_terminator())
      if (!isSafeToSpeculate(&inner) &&
          !(isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
                inner) &&
            isa<BlockArgument>(inner.getOperand(1))))
        return std::nullopt;
    return values;
  }

  Operation *combiner = op.getBlock()->back().getOperand(0).getDefiningOp();
  Value total = op.getRegionOutputArgs().front();
  if (op.getNumDpsInits() != 1 || !combiner || !total.hasOneUse() ||
      combiner->getNumOperands() != 2 || *total.user_begin() != combiner)
    return std::nullopt;
  std::optional<TypedAttr> neutral = arith::getNeutralElement(combiner);
  // Only -0 leaves every sum as it is.
  if (isa<arith::AddFOp>(combiner))
    neutral = builder.getFloatAttr(total.getType(), -0.0);
  Value term = combiner->getOperand(combiner->getOperand(0) == total);
  SmallVector<Value> factors = {term};
  size_t ops = 2;
  if (isa_and_present<arith::MulFOp, arith::MulIOp>(term.getDefiningOp()) &&
      isa<arith::AddFOp, arith::AddIOp>(combiner)) {
    factors = term.getDefiningOp()->getOperands();
    ++ops;
  }
  if (!neutral || !llvm::hasNItems(*op.getBlock(), ops) ||
      (factors.size() == 2 && factors[0] == factors[1]))
    return std::nullopt;
  for (auto [index, factor] : llvm::enumerate(factors)) {
    auto input = dyn_cast<BlockArgument>(factor);
    if (!input || input.getOwner() != op.getBlock())
      return std::nullopt;
    AffineMap map = op.getIndexingMapsArray()[input.getArgNumber()];
    if (!llvm::all_of(reduced,
                      [&](unsigned dim) { return map.isFunctionOfDim(dim); }))
      return std::nullopt;
    values[input.getArgNumber()] =
        index ? builder.getZeroAttr(input.getType()) : *neutral;
  }
  model::admitNeutralElement(combiner);
  return values;
}

/// `whole` holds the sizes of the op before it was tiled.
static Refusal padTile(RewriterBase &rewriter, linalg::LinalgOp tile,
                       ArrayRef<int64_t> sizes, ArrayRef<int64_t> whole) {
  SmallVector<int64_t> dims;
  SmallVector<unsigned> reduced;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (!size || (ShapedType::isStatic(whole[dim]) &&
                  (whole[dim] % size == 0 || whole[dim] < size)))
      continue;
    dims.push_back(static_cast<int64_t>(dim));
    if (llvm::any_of(tile.getDpsInitsMutable(), [&, dim = dim](OpOperand &out) {
          return !tile.getMatchingIndexingMap(&out).isFunctionOfDim(dim);
        }))
      reduced.push_back(dim);
  }
  if (dims.empty())
    return std::nullopt;
  if (!tile.hasPureTensorSemantics() || !tile.hasOnlyProjectedPermutations())
    return cannot(tile, structuredAction,
                  "only an op on tensors with plain subscripts can be padded");
  std::optional<SmallVector<Attribute>> values = findPadding(tile, reduced);
  if (!values)
    return cannot(tile, structuredAction,
                  "no padding is known to leave its result as it is; use "
                  "'peel' or 'mask'");
  linalg::LinalgPaddingOptions options;
  options.setPaddingValues(*values).setPaddingDimensions(dims).setCopyBackOp(
      linalg::LinalgPaddingOptions::CopyBackOp::None);
  linalg::LinalgOp padded;
  SmallVector<Value> results;
  SmallVector<tensor::PadOp> pads;
  if (failed(linalg::rewriteAsPaddedOp(rewriter, tile, options, padded, results,
                                       pads)))
    return cannot(tile, structuredAction, "its tile cannot be padded");
  rewriter.replaceOp(tile, results);
  return std::nullopt;
}

static Refusal maskTile(RewriterBase &rewriter, linalg::LinalgOp tile,
                        ArrayRef<int64_t> sizes, ArrayRef<int64_t> whole) {
  constexpr int64_t maxLanes = 1 << 16;
  SmallVector<int64_t> shape;
  int64_t lanes = 1;
  for (auto [size, extent] : llvm::zip(sizes, whole)) {
    shape.push_back(size ? size : extent);
    if (shape.back() < 1 || shape.back() > maxLanes / lanes)
      return cannot(tile, structuredAction,
                    formatv("a masked tile is a vector, so it needs a constant "
                            "size of at most {0} elements",
                            maxLanes));
    lanes *= shape.back();
  }
  // Upstream computes the lanes that are switched off, too.
  // Workaround(vectorize-masked-lanes)
  for (Operation &inner : tile.getBlock()->without_terminator())
    if (!isSafeToSpeculate(&inner))
      return cannot(
          &inner, structuredAction,
          "this is not safe on the lanes that are masked; use 'peel'");
  if (Operation *update = findUpdateWithoutInput(tile))
    return cannot(update, structuredAction,
                  "an update that no input feeds cannot be masked; use 'peel'");
  rewriter.setInsertionPoint(tile);
  FailureOr<linalg::VectorizationResult> vectorized = linalg::vectorize(
      rewriter, tile, shape, SmallVector<bool>(shape.size(), false));
  if (failed(vectorized))
    return cannot(tile, structuredAction,
                  "its tile cannot be vectorized with a mask");
  rewriter.replaceOp(tile, vectorized->replacements);
  return std::nullopt;
}

/// Puts `op` under the condition that no dimension that stays whole is empty.
/// An op with no points reads nothing, so an operand may be smaller than the
/// window that a tile would slice from it.
static void guardWindows(RewriterBase &rewriter, linalg::LinalgOp op,
                         ArrayRef<int64_t> sizes, ArrayRef<int64_t> whole) {
  auto open = llvm::filter_to_vector(llvm::seq(sizes.size()), [&](size_t dim) {
    return !sizes[dim] && (ShapedType::isDynamic(whole[dim]) || !whole[dim]);
  });
  if (open.empty() || op.hasOnlyProjectedPermutations() ||
      llvm::none_of(sizes, [](int64_t size) { return size > 0; }))
    return;
  rewriter.setInsertionPoint(op);
  SmallVector<Range, 4> ranges = op.createLoopRanges(rewriter, op.getLoc());
  SmallVector<IndexExpr> conditions;
  for (size_t dim : open)
    conditions.push_back(IndexExpr::of(ranges[dim].size) - 1);
  putUnderGuard(rewriter, op, LoopDialect::Scf, conditions, op.getDpsInits());
}

static Refusal applyTiling(LoopEdit &edit, linalg::LinalgOp op,
                           const Tiling &tiling) {
  RewriterBase &rewriter = edit.rewriter;
  SmallVector<int64_t> whole = op.getStaticLoopRanges();
  HiddenSubviews hidden(rewriter, op);
  guardWindows(rewriter, op, tiling.sizes, whole);
  scf::SCFTilingOptions options;
  options.setTileSizes(getAsIndexOpFoldResult(op->getContext(), tiling.sizes));
  if (tiling.intoForall)
    options.setLoopType(scf::SCFTilingOptions::LoopType::ForallOp);
  rewriter.setInsertionPoint(op);
  FailureOr<scf::SCFTilingResult> tiled =
      scf::tileUsingSCF(rewriter, cast<TilingInterface>(*op), options);
  if (failed(tiled))
    return cannot(op, structuredAction, "its interface refuses these sizes");
  rewriter.replaceOp(op, tiled->replacements);
  for (LoopLikeOpInterface loop : tiled->loops)
    edit.made.push_back(loop);
  // The one forall stands for each dimension.
  if (tiling.intoForall && !edit.made.empty())
    edit.made.resize(tiling.sizes.size() - llvm::count(tiling.sizes, 0),
                     tiled->loops.front());

  auto tile = cast<linalg::LinalgOp>(tiled->tiledOps.front());
  if (tiling.policy == TilePolicy::Pad)
    return padTile(rewriter, tile, tiling.sizes, whole);
  if (tiling.policy == TilePolicy::Mask)
    return maskTile(rewriter, tile, tiling.sizes, whole);
  // Upstream's peeling is wrong for a negative count, which a size cannot give.
  if (tiling.policy == TilePolicy::Peel)
    for (Operation *loop : edit.made)
      linalg::peelLoop(rewriter, loop);
  return std::nullopt;
}

Refusal tileStructuredOp(LoopEdit &edit, Operation *op, const Tiling &tiling) {
  auto structured = cast<linalg::LinalgOp>(op);
  auto function = op->getParentOfType<FunctionOpInterface>();
  if (!function)
    return cannot(op, structuredAction, "it is not in a function");
  if (tiling.sizes.size() > structured.getNumLoops())
    return cannot(op, structuredAction,
                  formatv("it has {0} dimensions", structured.getNumLoops()));
  if (tiling.intoForall && tiling.policy == TilePolicy::Peel)
    return cannot(op, structuredAction, "a forall cannot be peeled");
  Tiling full = tiling;
  full.sizes.resize(structured.getNumLoops());
  // A proof would take the elements of an argument to be apart.
  for (Value output : structured.getDpsInits())
    if (isa<MemRefType>(output.getType()) && mayOverlapItself(output) &&
        !keepsOrderOfPoints(full))
      return cannot(op, structuredAction,
                    "two elements of an output may be the same memory");
  // Upstream vectorizes a convolution in an order of its own, and fused.
  // Workaround(vectorize-convolution)
  bool masksWindows = tiling.policy == TilePolicy::Mask &&
                      !structured.hasOnlyProjectedPermutations();
  if (!masksWindows && keepsOrderOfUpdates(edit, structured, full))
    return applyTiling(edit, structured, full);

  // The copy stands beside the function, so that it finds callees and globals.
  OpBuilder builder(op->getContext());
  if (function->getBlock())
    builder.setInsertionPointAfter(function);
  auto before = cast<FunctionOpInterface>(builder.clone(*function));
  llvm::scope_exit eraseBefore([&] { before.erase(); });
  Finding why = cannot(op, structuredAction,
                       "the new order is not proved to give the same result");
  if (Refusal refusal = applyTiling(edit, structured, full))
    return refusal;
  Verdict verdict =
      verifyFunctionsQuickly(before, function, edit.workspace.options);
  if (verdict.isProved())
    return std::nullopt;
  if (edit.workspace.options.budget.exhausted())
    throw std::runtime_error("out of time or memory");
  addReasons(why, verdict.findings());
  return why;
}

} // namespace nform
