#include "normalforms/Builtin.h"
#include "normalforms/loops/Loop.h"
#include "normalforms/loops/forms/Forms.h"
#include "support/IndexWidth.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform {

void addLoopRule(Registry &registry, Rule rule) {
  rule.apply = [apply = std::move(rule.apply)](Operation *op,
                                               RewriterBase &rewriter,
                                               Workspace &workspace) {
    if (!hasStandardIndex(op))
      return RuleResult::blocked(
          Finding::error(op->getLoc(), nonStandardIndex));
    op->getContext()
        ->loadDialect<affine::AffineDialect, memref::MemRefDialect,
                      scf::SCFDialect, vector::VectorDialect>();
    return apply(op, rewriter, workspace);
  };
  registry.add(std::move(rule));
}

void addLoopRepair(Registry &registry, RepairNames names, FindRepair find,
                   Predicate::Sight sight) {
  auto [predicate, rule] = makeRepair(names, Loop::opNames(), find);
  predicate.sight = sight;
  registry.add(std::move(predicate));
  addLoopRule(registry, std::move(rule));
}

void registerLoopForms(Registry &registry) {
  registerHoisted(registry);
  registerZeroBased(registry);
  registerAffine(registry);
  registerViewFree(registry);
  registerNoAlias(registry);
  registerFissioned(registry);
  registerStrideOrdered(registry);
  registerNests(registry);
}

} // namespace nform
