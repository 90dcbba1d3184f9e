#include "rewrite/term/Facts.h"

#include "support/Alias.h"

#include "mlir/IR/Matchers.h"

namespace nform::terms {

LoopLikeOpInterface loopAround(Operation *op) {
  while ((op = op->getParentOp()) &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
      return loop;
  return {};
}

static constexpr Fact knownFacts[] = {
    {"invariant", 1,
     [](Operation *root, ArrayRef<Value> values, const Options &) {
       LoopLikeOpInterface loop = loopAround(root);
       return matchPattern(values[0], m_Constant()) ||
              (loop && loop.isDefinedOutsideOfLoop(values[0]));
     }},
    {"speculatable", 1,
     [](Operation *, ArrayRef<Value> values, const Options &) {
       Operation *op = values[0].getDefiningOp();
       return !op || (isPure(op) && !mayTrap(op->getName().getStringRef()));
     }},
    {"one-use", 1,
     [](Operation *, ArrayRef<Value> values, const Options &) {
       return values[0].hasOneUse();
     }},
    {"no-alias", 2,
     [](Operation *, ArrayRef<Value> values, const Options &options) {
       return isa<BaseMemRefType>(values[0].getType()) &&
              isa<BaseMemRefType>(values[1].getType()) &&
              !mayShareMemory(values[0], values[1], options);
     }},
};

ArrayRef<Fact> allFacts() { return knownFacts; }

const Fact *factNamed(StringRef name) {
  const Fact *found = std::ranges::find(knownFacts, name, &Fact::name);
  return found == std::end(knownFacts) ? nullptr : found;
}

bool demandsInvariance(const TermPattern &pattern, bool isNegated,
                       std::optional<unsigned> slot) {
  return llvm::any_of(pattern.facts, [&](const TermPattern::Demand &demand) {
    return demand.fact->name == "invariant" && demand.isNegated == isNegated &&
           (!slot || demand.slots[0] == slot);
  });
}

} // namespace nform::terms
