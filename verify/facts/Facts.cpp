#include "support/SymbolUses.h"
#include "verify/facts/FunctionFacts.h"

#include "mlir/Interfaces/CallInterfaces.h"

namespace nform {

struct FactsCache::State {
  explicit State(const Options &options)
      : options(options), isl(options.budget) {}

  /// Nothing is assumed about the arguments of a call within the module.
  bool argumentsMayAlias(Operation *function) {
    auto symbol = dyn_cast<SymbolOpInterface>(function);
    return options.mayAlias || !symbol || !symbol.isPublic() ||
           referenced.mayInclude(function);
  }

  Options options;
  poly::Context isl;
  ReferencedSymbols referenced;
  DenseMap<Operation *, std::unique_ptr<FunctionFacts>> functions;
  /// The keys of `functions`, the oldest first.
  std::deque<Operation *> ages;
};

FactsCache::FactsCache(const Options &options)
    : state(std::make_unique<State>(options)) {}

FactsCache::~FactsCache() = default;

Facts &FactsCache::of(Operation *op) {
  while (!op->hasTrait<OpTrait::IsIsolatedFromAbove>() && op->getParentOp())
    op = op->getParentOp();
  if (auto found = state->functions.find(op); found != state->functions.end())
    return *found->second;
  // Work goes from function to function, so memory need not grow with them.
  constexpr size_t kept = 16;
  if (state->ages.size() == kept)
    invalidate(state->ages.front());
  state->isl.resetSteps();
  auto facts = std::make_unique<FunctionFacts>(state->isl, op, state->options,
                                               state->argumentsMayAlias(op));
  state->ages.push_back(op);
  return *(state->functions[op] = std::move(facts));
}

void FactsCache::invalidate(Operation *function) {
  state->functions.erase(function);
  std::erase(state->ages, function);
}

} // namespace nform
