// A proof for programs that run the same stores in another order, which needs
// no dataflow: on skewed tiles, that would have hundreds of cases.
//
// The instances of the stores are paired one to one, such that partners write
// the same element, and compute the same function of loads of the same
// elements. If any two accesses to an element, one of them a store, come in the
// order of their partners, each load sees the partner of the store that its own
// partner sees. So by induction over AFTER's run, all partners are equal.

#include "verify/model/Conflicts.h"
#include "verify/prove/Obligations.h"
#include "verify/prove/Statements.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::prover {
namespace {

using LeafPair = StatementMatcher::Leaf;

/// An access of each side, and which of their instances are partners.
struct Partners {
  const Access *src, *tgt;
  isl::map pairs;
  /// The stores that these are, or that they feed. Null for those of outputs.
  const Access *srcStore = nullptr, *tgtStore = nullptr;
};

class Rescheduling {
public:
  explicit Rescheduling(Walk &walk)
      : walk(walk), parameters(walk.parameters), matcher(walk) {}

  bool prove(ArrayRef<OutputClaim> outputs);

private:
  /// A store of BEFORE that computes as one of AFTER does.
  struct Candidate {
    const Access *store;
    std::vector<LeafPair> leaves;
  };

  std::vector<Candidate> candidatesFor(const Access &tgt,
                                       ArrayRef<const Access *> stores);
  bool pairStore(const Access &tgt, const Candidate &candidate);
  std::optional<isl::map> complete(Partners guess, unsigned &triesLeft);
  std::vector<isl::pw_aff> countersAround(const Access &tgt);
  isl::map narrow(isl::map pairs, ArrayRef<LeafPair> leaves);
  bool claim(Term *a, Term *b, const isl::map &pairs);
  bool claimLeaves(ArrayRef<LeafPair> leaves, const isl::map &pairs);
  bool add(const Partners &partners);
  bool startAlike(const Partners &loads);
  bool keepsOrder(const Partners &first, const Partners &second);
  bool isRelevant(const isl::map &pairs) {
    return parameters.isRelevant(poly::toPoints(pairs));
  }

  Walk &walk;
  Parameters &parameters;
  StatementMatcher matcher;
  std::vector<Partners> all;
  /// The stores that are being paired.
  const Access *srcStore = nullptr, *tgtStore = nullptr;
  /// For each store of BEFORE, the instances that have a partner.
  DenseMap<const Access *, poly::MaybeSet> taken;
  /// The instances of two accesses of BEFORE that meet, the first no later, and
  /// whether they do so only within one instance of their scope.
  DenseMap<std::pair<const Access *, const Access *>,
           std::pair<poly::MaybeMap, bool>>
      meetings;
  /// From each array to its counterpart, both ways.
  DenseMap<const Array *, const Array *> counterparts;
};

} // namespace

static std::vector<const Access *> storesOf(const Model &model) {
  std::vector<const Access *> stores;
  for (const Access &access : model.accesses)
    if (access.kind == Access::Write)
      stores.push_back(&access);
  return stores;
}

/// Threads run in lock step, which is not the order of their text.
static bool hasThreads(const Model &model) {
  return llvm::any_of(model.dims, std::mem_fn(&Dim::isThread));
}

std::vector<Rescheduling::Candidate>
Rescheduling::candidatesFor(const Access &tgt,
                            ArrayRef<const Access *> stores) {
  // A transform keeps the locations of the ops that it moves.
  SmallVector<const Access *> likely;
  for (bool samePlace : {true, false})
    for (const Access *src : stores)
      if ((src->op->getLoc() == tgt.op->getLoc()) == samePlace &&
          StatementMatcher::mayCorrespond(src->array, tgt.array))
        likely.push_back(src);
  constexpr size_t mostTried = 64;
  std::vector<Candidate> candidates;
  for (const Access *src : ArrayRef(likely).take_front(mostTried))
    if (auto leaves = matcher.leavesOf(src->value, tgt.value))
      candidates.push_back({src, std::move(*leaves)});
  return candidates;
}

/// The pairs on which each pair of loads names one element, and each pair of
/// counters has one value.
isl::map Rescheduling::narrow(isl::map pairs, ArrayRef<LeafPair> leaves) {
  isl::set src = poly::universe(pairs.ctx(), pairs.domain_tuple_dim());
  isl::set tgt = poly::universe(pairs.ctx(), pairs.range_tuple_dim());
  for (const auto &[x, y] : leaves) {
    auto agree = [&, &x = x, &y = y](const isl::map &same) {
      pairs = pairs.intersect(
          x.from(src).apply_range(same).apply_range(y.from(tgt).reverse()));
    };
    if (x.read) {
      agree(sameElement(*x.read, *y.read));
    } else if (x.term->depth && x.term->kind == Term::Input) {
      if (x.term->depth == y.term->depth)
        agree(x.term->domain.identity());
    } else if (x.term->depth) {
      auto a = walk.before.model.integers.residue(x.term, Use::Data);
      auto b = walk.after.model.integers.residue(y.term, Use::Data);
      if (a && b)
        agree(a->value.as_map().apply_range(b->value.as_map().reverse()));
    }
  }
  return pairs.coalesce();
}

/// The index values at a store of AFTER, the innermost first.
std::vector<isl::pw_aff> Rescheduling::countersAround(const Access &tgt) {
  constexpr size_t most = 32;
  Model &model = walk.after.model;
  std::vector<isl::pw_aff> counters;
  for (Term::Kind kind : {Term::Affine, Term::Compute})
    for (Term &term : llvm::reverse(model.terms)) {
      if (counters.size() == most || term.kind != kind || !term.depth ||
          !term.type.isIndex() || !tgt.scope->isWithin(term.scope))
        continue;
      std::optional<Integer> counter = model.integers.residue(&term, Use::Data);
      if (!counter)
        continue;
      isl::pw_aff value = poly::lift(counter->value, tgt.scope->depth());
      if (llvm::none_of(counters, [&](const isl::pw_aff &known) {
            return known.plain_is_equal(value);
          }))
        counters.push_back(value);
    }
  return counters;
}

/// Where the stores are equally deep, loop `d` of BEFORE has most likely become
/// loop `d` of AFTER. Its old variable is then the new one, or else the first
/// value that is computed from that.
static std::vector<isl::pw_aff>
likeliestFirst(const std::vector<isl::pw_aff> &counters, const Partners &stores,
               unsigned d) {
  unsigned depth = stores.tgt->scope->depth();
  if (depth != stores.src->scope->depth())
    return counters;
  auto endsAtLoop = [&](const isl::pw_aff &counter) {
    auto involves = [&](unsigned first, unsigned count) {
      return isl_pw_aff_involves_dims(counter.get(), isl_dim_in, first,
                                      count) == isl_bool_true;
    };
    return involves(d, 1) && !involves(d + 1, depth - d - 1);
  };
  std::vector<isl::pw_aff> ordered;
  llvm::copy_if(counters, std::back_inserter(ordered), endsAtLoop);
  if (!ordered.empty())
    std::reverse(ordered.begin() + 1, ordered.end());
  llvm::copy_if(counters, std::back_inserter(ordered), std::not_fn(endsAtLoop));
  return ordered;
}

/// Subscripts leave some counters of BEFORE open, as they do a stencil's time.
/// Tries the counters of AFTER for each, until the guess is a function.
std::optional<isl::map> Rescheduling::complete(Partners guess,
                                               unsigned &triesLeft) {
  const isl::set &instances = guess.tgt->scope->domain;
  if (!triesLeft)
    return std::nullopt;
  --triesLeft;
  if (parameters.isRelevant(instances.subtract(guess.pairs.range())))
    return std::nullopt;
  isl::map partner = guess.pairs.reverse();
  unsigned depth = guess.src->scope->depth();
  // An inner counter often settles the tiles around it.
  SmallVector<std::pair<unsigned, isl::pw_aff>> open;
  for (unsigned d : llvm::reverse(llvm::seq(depth)))
    if (isl::pw_aff coordinate = poly::dimension(instances.ctx(), d, depth);
        !partner.apply_range(coordinate.as_map()).is_single_valued())
      open.emplace_back(d, coordinate);
  if (open.empty())
    return keepsOrder(guess, guess) ? std::optional(guess.pairs) : std::nullopt;

  auto least = [](const isl::set &where, const isl::pw_aff &value) {
    return poly::least(where.apply(value.as_map()), 0);
  };
  std::vector<isl::pw_aff> counters = countersAround(*guess.tgt);
  for (bool shifted : {false, true})
    for (const auto &[d, coordinate] : open)
      for (isl::pw_aff counter : likeliestFirst(counters, guess, d)) {
        if (shifted) {
          isl::val shift = least(guess.src->scope->domain, coordinate)
                               .sub(least(instances, counter));
          if (!shift.is_int() || shift.is_zero())
            continue;
          counter = counter.add_constant(shift);
        }
        Partners next = guess;
        next.pairs = guess.pairs.intersect(
            coordinate.as_map().apply_range(counter.as_map().reverse()));
        std::optional<isl::map> found = complete(next, triesLeft);
        if (found || !triesLeft)
          return found;
      }
  return std::nullopt;
}

bool Rescheduling::pairStore(const Access &tgt, const Candidate &candidate) {
  const Access &src = *candidate.store;
  isl::map guess =
      narrow(sameElement(src, tgt).intersect_params(parameters.known()),
             candidate.leaves);
  unsigned tries = 64;
  std::optional<isl::map> pairs = complete({&src, &tgt, guess}, tries);
  if (!pairs)
    return false;
  // Two stores of AFTER may not take the same partner.
  poly::MaybeSet &paired = taken[&src];
  isl::set own = pairs->domain();
  if (!paired.is_null() && parameters.isRelevant(own.intersect(paired)))
    return false;
  size_t mark = all.size();
  auto arrays = counterparts;
  llvm::SaveAndRestore first(srcStore, &src);
  llvm::SaveAndRestore second(tgtStore, &tgt);
  Partners stores{&src, &tgt, *pairs, &src, &tgt};
  auto fits = [&](const Partners &other) {
    return other.src != &src ||
           (keepsOrder(other, stores) && keepsOrder(stores, other));
  };
  if (llvm::all_of(all, fits) && add(stores) &&
      claimLeaves(candidate.leaves, *pairs)) {
    paired = paired.is_null() ? own : paired.unite(own).coalesce();
    return true;
  }
  all.erase(all.begin() + mark, all.end());
  counterparts = arrays;
  return false;
}

bool Rescheduling::add(const Partners &partners) {
  const Array *a = partners.src->array, *b = partners.tgt->array;
  if (counterparts.try_emplace(a, b).first->second != b ||
      counterparts.try_emplace(b, a).first->second != a)
    return false;
  if (llvm::none_of(all, [&](const Partners &known) {
        return known.src == partners.src && known.tgt == partners.tgt &&
               isl_map_plain_is_equal(known.pairs.get(),
                                      partners.pairs.get()) == isl_bool_true;
      }))
    all.push_back(partners);
  return true;
}

/// Whether the elements that the loads name are equal before any store.
bool Rescheduling::startAlike(const Partners &loads) {
  const Shaped &x = loads.src->array->initial, &y = loads.tgt->array->initial;
  if ((x.element->kind == y.element->kind &&
       (x.element->kind == Term::Poison || x.element->kind == Term::Undef)) ||
      (x.element->kind == Term::Input && y.element->kind == Term::Input &&
       x.element->name == y.element->name && !x.depth && !y.depth &&
       x.element->depth == y.element->depth))
    return true;
  llvm::SaveAndRestore<const Access *> elsewhere(srcStore, nullptr);
  auto instancesOf = [](const Access *load) {
    return initialSource(load->array, load->elements).instances;
  };
  return claim(x.element, y.element,
               loads.pairs.apply_domain(instancesOf(loads.src))
                   .apply_range(instancesOf(loads.tgt)));
}

/// `pairs` must be narrowed to the leaves already.
bool Rescheduling::claimLeaves(ArrayRef<LeafPair> leaves,
                               const isl::map &pairs) {
  isl::set src = poly::universe(pairs.ctx(), pairs.domain_tuple_dim());
  isl::set tgt = poly::universe(pairs.ctx(), pairs.range_tuple_dim());
  return llvm::all_of(leaves, [&](const LeafPair &leaf) {
    const auto &[x, y] = leaf;
    isl::map between = pairs.apply_domain(x.from(src)).apply_range(y.from(tgt));
    if (!x.read)
      return walk.equalLeaves(x.term, y.term, between).value_or(false);
    Partners loads{x.read, y.read, between,
                   x.copies.empty() ? srcStore : nullptr, tgtStore};
    return add(loads) && startAlike(loads);
  });
}

bool Rescheduling::claim(Term *a, Term *b, const isl::map &pairs) {
  std::optional<std::vector<LeafPair>> leaves = matcher.leavesOf(a, b);
  if (!leaves)
    return false;
  isl::map agreed = narrow(pairs, *leaves);
  return !isRelevant(pairs.subtract(agreed)) && claimLeaves(*leaves, agreed);
}

/// False if `first` meets `second` in an element, no later than it in BEFORE,
/// and after it in AFTER.
bool Rescheduling::keepsOrder(const Partners &first, const Partners &second) {
  const Access &a = *first.src, &b = *second.src;
  // Partners name the same elements.
  if (a.isPlainlyApart(b) || first.tgt->isPlainlyApart(*second.tgt))
    return true;
  auto &[ordered, isLocal] = meetings[{&a, &b}];
  if (ordered.is_null()) {
    ordered = poly::lexicographic(
        sameElement(a, b), commonDepth(a.scope, b.scope), a.tick <= b.tick);
    isLocal =
        a.scope == b.scope && ordered.is_subset(a.scope->domain.identity());
  }
  // Copies of one statement, as unrolling makes, have no instance in common.
  if (isLocal && first.srcStore && first.srcStore == second.srcStore &&
      first.srcStore->scope == a.scope && first.tgtStore != second.tgtStore)
    return true;
  bool kept = true;
  ordered.foreach_basic_map([&](const isl::basic_map &level) {
    if (!kept || level.is_empty())
      return;
    isl::map moved =
        isl::map(level).apply_domain(first.pairs).apply_range(second.pairs);
    kept =
        moved.is_empty() ||
        !isRelevant(inProgramOrder(*second.tgt, *first.tgt, moved.reverse()));
  });
  return kept;
}

bool Rescheduling::prove(ArrayRef<OutputClaim> outputs) {
  const Model &before = walk.before.model, &after = walk.after.model;
  std::vector<const Access *> src = storesOf(before), tgt = storesOf(after);
  // Each pair of accesses is checked, so long straight code is left to the
  // walk.
  constexpr size_t mostStores = 2000;
  if (src.empty() || tgt.size() > mostStores || hasThreads(before) ||
      hasThreads(after))
    return false;
  // All that needs no solver comes first.
  std::vector<std::vector<Candidate>> candidates;
  for (const Access *store : tgt)
    if (candidates.emplace_back(candidatesFor(*store, src)).empty())
      return false;

  for (auto [store, choices] : llvm::zip(tgt, candidates))
    if (parameters.isRelevant(store->scope->domain) &&
        llvm::none_of(choices, [&, store = store](const Candidate &candidate) {
          return pairStore(*store, candidate);
        }))
      return false;
  for (const Access *store : src) {
    isl::set unpaired =
        store->scope->domain.intersect_params(parameters.known());
    if (auto paired = taken.find(store);
        paired != taken.end() && !paired->second.is_null())
      unpaired = unpaired.subtract(paired->second);
    if (parameters.isRelevant(unpaired))
      return false;
  }
  for (const OutputClaim &output : outputs)
    if (!claim(output.before, output.after,
               output.pairs.intersect_params(parameters.known())))
      return false;

  for (const Partners &first : all)
    for (const Partners &second : all) {
      bool areLoads =
          first.src->kind == Access::Read && second.src->kind == Access::Read;
      // `pairStore` has compared those that share a store.
      if (first.src->array == second.src->array && !areLoads &&
          first.src != second.src && !keepsOrder(first, second))
        return false;
    }
  return true;
}

bool isRescheduled(Walk &walk, ArrayRef<OutputClaim> outputs) {
  return Rescheduling(walk).prove(outputs);
}

} // namespace nform::prover
