#include "normalforms/Basic.h"

#include "normalforms/Validation.h"
#include "rewrite/term/Match.h"
#include "verify/facts/Facts.h"
#include "verify/scalar/Evaluate.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

static std::optional<Finding> whyNotParallel(Operation *op,
                                             Workspace &workspace) {
  if (!isa<LoopLikeOpInterface>(op))
    return std::nullopt;
  Finding finding = Finding::error(op->getLoc(), "this loop is not parallel");
  if (!isa<scf::ForallOp, scf::ParallelOp, affine::AffineParallelOp>(op)) {
    if (!isa<scf::ForOp, affine::AffineForOp>(op))
      return finding.addNote(op->getLoc(), "its trips are not counted");
    if (op->getNumResults())
      return finding.addNote(op->getLoc(),
                             "it carries a value from trip to trip");
  }
  Facts &facts = workspace.get<FactsCache>().of(op);
  std::optional<Dependence> dependence = facts.carriedBy(op);
  if (!dependence)
    return std::nullopt;
  finding.notes = facts.explain(*dependence);
  return finding;
}

/// The value of an elementwise op on constants, or null. Flags are ignored, as
/// they can only make a value poison.
static TypedAttr evaluateConstants(Operation *op) {
  SmallVector<Scalar, 3> operands;
  for (Value operand : op->getOperands()) {
    TypedAttr constant = scalarConstantOf(operand);
    if (!constant)
      return {};
    operands.push_back(Scalar::fromAttribute(constant));
  }
  if (dependsOnIndexWidth(op, 0))
    return {};
  std::optional<Primitive> primitive =
      Primitive::of(ScalarOp::of(op->getOpResult(0)));
  if (!primitive)
    return {};
  primitive->noSignedWrap = primitive->noUnsignedWrap = primitive->exact =
      false;
  primitive->fastMath = arith::FastMathFlags::none;
  Evaluated result = evaluate(*primitive, operands);
  if (result.status != Evaluated::Exact || result.value.poison)
    return {};
  auto shape = dyn_cast<ShapedType>(op->getResult(0).getType());
  if (!shape)
    return result.value.toAttribute();
  if (!shape.hasStaticShape())
    return {};
  return SplatElementsAttr::get(shape, Attribute(result.value.toAttribute()));
}

void registerBasicRecords(Registry &registry) {
  registry.add(Predicate{
      "parallel", "No trip of a loop depends on another", {}, whyNotParallel});
  registry.add(
      Rule{.name = "evaluate-constants",
           .summary = "An elementwise op on constants becomes its value",
           .roots = opsWithSignatures(),
           .apply =
               [](Operation *op, RewriterBase &rewriter, Workspace &) {
                 TypedAttr value = evaluateConstants(op);
                 if (!value)
                   return RuleResult::noMatch();
                 op->getContext()->getOrLoadDialect<arith::ArithDialect>();
                 rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, value);
                 return RuleResult::applied();
               },
           .wouldApply =
               [](Operation *op, Workspace &) {
                 return static_cast<bool>(evaluateConstants(op));
               },
           .evaluatesConstants = true});
}

} // namespace nform
