#include "normalforms/Validation.h"
#include "normalforms/fold/Outlined.h"
#include "normalforms/structured/Structured.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace nform {
namespace {

bool isNamedLinalgOp(Operation *op) {
  return isa_and_present<linalg::LinalgDialect>(op->getDialect()) &&
         !isa<linalg::GenericOp, linalg::YieldOp, linalg::IndexOp>(op);
}

RuleResult generalize(Operation *op, RewriterBase &rewriter, Workspace &) {
  auto named = dyn_cast<linalg::LinalgOp>(op);
  if (!named || !isNamedLinalgOp(op))
    return RuleResult::noMatch();
  rewriter.replaceOp(
      op, createGenericLike(rewriter, named, named.getDpsInputs(),
                            named.getDpsInits(), named.getIndexingMapsArray(),
                            named.getIteratorTypesArray()));
  return RuleResult::applied();
}

LogicalResult decomposeUpstream(Operation *op) {
  IRRewriter rewriter(op);
  if (auto aggregate = dyn_cast<linalg::AggregatedOpInterface>(op)) {
    FailureOr<SmallVector<Value>> results =
        aggregate.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
    return results;
  }
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return linalg::lowerPack(rewriter, pack);
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack);
  return failure();
}

/// What upstream's decompositions would crash on.
/// Workaround(decompose-dynamic-tile)
bool hasDynamicTile(Operation *op) {
  auto tiles = op->getAttrOfType<DenseI64ArrayAttr>("static_inner_tiles");
  return tiles && ShapedType::isDynamicShape(tiles.asArrayRef());
}

/// Decomposes a copy, and brings in the very ops that were proved.
RuleResult decompose(Operation *op, RewriterBase &rewriter,
                     Workspace &workspace) {
  if (!isNamedLinalgOp(op) || isa<linalg::LinalgOp>(op))
    return RuleResult::noMatch();
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
    return RuleResult::blocked(aboutOp(op, "decomposes only on tensors"));
  if (hasDynamicTile(op))
    return RuleResult::blocked(
        aboutOp(op, "decomposes only with static tile sizes"));
  op->getContext()
      ->loadDialect<math::MathDialect, affine::AffineDialect,
                    tensor::TensorDialect, arith::ArithDialect>();
  llvm::SmallSetVector<Value, 4> inputs(llvm::from_range, op->getOperands());
  Outlined copy(op, inputs.getArrayRef());
  if (failed(decomposeUpstream(copy.last())))
    return RuleResult::blocked(aboutOp(op, "has no decomposition"));
  if (!copy.isProvedSameAsOriginal(workspace.options.budget)) {
    stopIfExhausted(workspace.options.budget, op);
    return RuleResult::blocked(
        aboutOp(op, "has a decomposition that could not be proved right"));
  }
  IRMapping back;
  back.map(copy.body().getArguments(), inputs);
  for (Operation &part : copy.body().without_terminator())
    rewriter.clone(part, back);
  rewriter.replaceOp(
      op,
      llvm::map_to_vector(copy.body().getTerminator()->getOperands(),
                          [&](Value result) { return back.lookup(result); }));
  return RuleResult::applied();
}

} // namespace

void registerGeneric(Registry &registry) {
  registry.add(
      Rule{"generalize",
           "Spells a named linalg op as a generic with the same maps and body",
           {},
           generalize});
  registry.add(Rule{"decompose",
                    "Splits softmax, pack and unpack into simpler ops, where "
                    "that is proved right",
                    {},
                    decompose});
  registry.add(
      Measure{"named-linalg-count",
              "Linalg ops that are no loop nest; other named linalg ops",
              [](Operation *root, Workspace &) {
                SmallVector<uint64_t> counts(2);
                root->walk([&](Operation *op) {
                  counts[isa<linalg::LinalgOp>(op)] += isNamedLinalgOp(op);
                });
                return counts;
              }});
}

} // namespace nform
