#include "support/SymbolUses.h"
#include "verify/facts/FunctionFacts.h"

#include <list>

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

  struct Entry {
    Operation *function;
    /// Both are null for the whole function.
    std::pair<Operation *, Operation *> nests;
    std::unique_ptr<FunctionFacts> facts;
    std::optional<NestSlice::Digest> digest;
    /// Whether the function has been edited since the digest was checked.
    bool isSuspect = false;
  };

  Options options;
  poly::Context isl;
  ReferencedSymbols referenced;
  /// The last that was used comes first.
  std::list<Entry> entries;
};

FactsCache::FactsCache(const Options &options)
    : state(std::make_unique<State>(options)) {}

FactsCache::~FactsCache() = default;

Facts &FactsCache::of(Operation *op, Operation *other) {
  Operation *function = op;
  while (!function->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
         function->getParentOp())
    function = function->getParentOp();
  std::pair<Operation *, Operation *> nests;
  if (op != function && isa<FunctionOpInterface>(function) &&
      function->getRegion(0).hasOneBlock()) {
    Block &body = function->getRegion(0).front();
    nests = {body.findAncestorOpInBlock(*op),
             body.findAncestorOpInBlock(other ? *other : *op)};
    if (!nests.first || !nests.second)
      nests = {};
  }
  std::list<State::Entry> &entries = state->entries;
  auto known = llvm::find_if(entries, [&](const State::Entry &entry) {
    return entry.function == function && entry.nests == nests;
  });
  std::optional<NestSlice> slice;
  if (nests.first && (known == entries.end() || known->isSuspect))
    slice.emplace(nests.first, nests.second);
  std::optional<NestSlice::Digest> digest;
  if (slice)
    digest = slice->digest();
  if (known != entries.end() &&
      (!known->isSuspect || known->digest == digest)) {
    known->isSuspect = false;
    entries.splice(entries.begin(), entries, known);
    return *known->facts;
  }
  if (known != entries.end())
    entries.erase(known);
  // Work goes from nest to nest, so memory need not grow with them.
  constexpr size_t kept = 64;
  if (entries.size() == kept)
    entries.pop_back();
  state->isl.resetSteps();
  auto facts = std::make_unique<FunctionFacts>(
      state->isl, function, state->options, state->argumentsMayAlias(function),
      slice ? &*slice : nullptr);
  // Which buffers escape depends on all of the function.
  if (facts->hasUnknownMemory())
    digest.reset();
  return *entries.emplace_front(function, nests, std::move(facts), digest)
              .facts;
}

void FactsCache::invalidate(Operation *function) {
  state->entries.remove_if([&](State::Entry &entry) {
    entry.isSuspect |= entry.function == function;
    return entry.function == function && !entry.digest;
  });
}

} // namespace nform
