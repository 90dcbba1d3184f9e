// Two reductions are equal, where their order is free, if their terms pair up
// one to one. Each side is unfolded into a tree of steps whose shape is guessed
// by widening and then checked; the pairing is guessed from the elements that
// the terms read, and then checked too.

#include "verify/model/Algebra.h"
#include "verify/prove/Walk.h"

namespace nform::prover {
namespace {

/// One operand of some steps of a reduction that is not a step itself.
struct Leaf {
  Term *term;
  /// From the points [root, step] to the instances of `term`.
  isl::map instances;
};

/// The steps that feed each instance of a root.
class ReductionTree {
public:
  ReductionTree(Origins &origins, Term *root, const isl::set &roots,
                function_ref<bool(Term *)> isStep)
      : origins(origins), root(root), roots(roots), isStep(isStep) {}

  /// The leaves, if each counts exactly once.
  std::optional<std::vector<Leaf>> unfold() {
    if (!descend(root, roots.identity()))
      return std::nullopt;
    std::vector<Leaf> leaves;
    DenseMap<Term *, poly::MaybeSet> consumed;
    auto consume = [&](Term *step, const isl::map &reach) {
      isl::set points = poly::toPoints(reach);
      isl::map toRoot = poly::mapTo(points, root->depth);
      isl::map toStep = poly::dropRange(points.identity(), 0, root->depth);
      for (unsigned i : {0, 1}) {
        for (const Source &source : origins.ofOperand(step, i, toStep)) {
          if (!isStep(source.term)) {
            leaves.push_back({source.term, source.instances});
            continue;
          }
          isl::map edge = poly::concatenate(toRoot, source.instances);
          poly::MaybeSet &used = consumed[source.term];
          if (!edge.is_injective() ||
              (!used.is_null() && !used.is_disjoint(edge.range())))
            return false;
          used = used.is_null() ? edge.range() : used.unite(edge.range());
        }
      }
      return true;
    };
    if (!consume(root, roots.identity()))
      return std::nullopt;
    for (const auto &[step, reach] : steps)
      if (!consume(step, reach))
        return std::nullopt;
    // Each guessed step has one consumer, which runs later. So following them
    // ends at the root, by one path.
    for (const auto &[step, reach] : steps)
      if (poly::MaybeSet used = consumed.lookup(step);
          used.is_null() || !poly::toPoints(reach).is_equal(used))
        return std::nullopt;
    return leaves;
  }

private:
  bool descend(Term *step, const isl::map &reach) {
    for (unsigned i : {0, 1})
      for (const Source &source : origins.ofOperand(step, i, reach))
        if (isStep(source.term) && !add(source.term, source.instances))
          return false;
    return true;
  }

  bool add(Term *step, isl::map reach) {
    poly::MaybeMap known = steps.lookup(step);
    if (!known.is_null() && reach.is_subset(known))
      return true;
    constexpr unsigned maxRounds = 24;
    if (rounds[step] == maxRounds)
      return false;
    if (rounds[step]) {
      isl::map hull = isl::map(reach.unite(known).affine_hull())
                          .intersect_domain(roots)
                          .intersect_range(step->domain);
      // A step runs before its root, and threads are in no order.
      SmallVector<unsigned> ordered;
      for (unsigned level : llvm::seq(commonDepth(step->scope, root->scope)))
        if (!root->scope->dims[level]->isThread())
          ordered.push_back(level);
      bool isOther = step->scope != root->scope || step->id != root->id;
      hull = poly::lexicographicAt(hull.reverse(), ordered, isOther).reverse();
      reach = reach.unite(hull).coalesce();
    }
    steps[step] = known.is_null() ? reach : known.unite(reach).coalesce();
    ++rounds[step];
    bool ended = descend(step, reach);
    --rounds[step];
    return ended;
  }

  Origins &origins;
  Term *root;
  isl::set roots;
  function_ref<bool(Term *)> isStep;
  /// From instances of the root to those of each step under it.
  llvm::MapVector<Term *, poly::MaybeMap> steps;
  DenseMap<Term *, unsigned> rounds;
};

} // namespace

/// Makes a leaf's points [root of BEFORE, root of AFTER, step].
static Leaf overPairs(const Leaf &leaf, const isl::map &pairs, bool isAfter) {
  unsigned first = pairs.domain_tuple_dim(), second = pairs.range_tuple_dim();
  isl::map instances = isl::manage(
      isl_map_insert_dims(leaf.instances.copy(), isl_dim_in,
                          isAfter ? 0 : first, isAfter ? first : second));
  return {leaf.term, instances.intersect_domain(poly::lift(
                         poly::toPoints(pairs), instances.domain_tuple_dim()))};
}

static bool pairLeaves(Walk &walk, ArrayRef<Leaf> src, ArrayRef<Leaf> tgt,
                       unsigned rootDims, bool intoSums) {
  struct Match {
    const Leaf *a, *b;
    isl::map points;
  };
  std::vector<Match> matches;
  auto pointsOf = [](const Leaf &leaf) { return leaf.instances.domain(); };
  auto freeA = llvm::map_to_vector(src, pointsOf),
       freeB = llvm::map_to_vector(tgt, pointsOf);
  for (auto [a, restA] : llvm::zip(src, freeA)) {
    for (auto [b, restB] : llvm::zip(tgt, freeB)) {
      if (!walk.lookAlike(a.term, b.term) && !a.term->type.isIntOrIndex())
        continue;
      isl::map points =
          poly::equalAt(poly::allPairs(restA, restB), 0, rootDims);
      if (points.is_empty())
        continue;
      isl::map plausible = plausiblePairs(
          walk, a.term, b.term,
          points.apply_domain(a.instances).apply_range(b.instances), intoSums);
      points = points.intersect(a.instances.apply_range(plausible).apply_range(
          b.instances.reverse()));
      if (!points.is_bijective())
        return false;
      restA = restA.subtract(points.domain()).coalesce();
      restB = restB.subtract(points.range()).coalesce();
      matches.push_back({&a, &b, points});
    }
  }
  for (const isl::set &unpaired : llvm::concat<isl::set>(freeA, freeB))
    if (walk.parameters.isRelevant(unpaired))
      return false;
  return llvm::all_of(matches, [&](const Match &match) {
    return walk.equal(match.a->term, match.b->term,
                      match.points.apply_domain(match.a->instances)
                          .apply_range(match.b->instances)
                          .coalesce(),
                      Descent::toOperands());
  });
}

bool equalUpToOrder(Walk &walk, Term *a, Term *b, const isl::map &pairs) {
  if (a->kind != Term::Compute || b->kind != Term::Compute ||
      a->op->name != b->op->name)
    return false;
  StringRef name = a->op->name.getStringRef();
  arith::FastMathFlags granted = fastMathOf(*a->op);
  bool isFree = isExactlyAssociative(name) ||
                (isFloatSumOrProduct(name) &&
                 (walk.options.mayReassociate() ||
                  bitEnumContainsAll(granted, arith::FastMathFlags::reassoc)));
  auto isOurStep = [&](Term *term) {
    return term->is(name) &&
           bitEnumContainsAll(fastMathOf(*term->op), granted) &&
           (isFree || term->unordered);
  };
  // In another order, a step that must not overflow might.
  auto isTheirStep = [&](Term *term) {
    return term->is(name) &&
           bitEnumContainsAll(granted, fastMathOf(*term->op)) &&
           overflowFlagsOf(*term->op) == arith::IntegerOverflowFlags::none;
  };
  if (!isOurStep(a) || !isTheirStep(b))
    return false;

  // A sum within one statement may be reordered while its operands, which are
  // sums too, are shared with others.
  for (bool withinStatement : {false, true}) {
    auto unfold = [&](Origins &origins, Term *root, bool isAfter,
                      function_ref<bool(Term *)> isStep) {
      llvm::SetVector<Term *> statement;
      statement.insert(root);
      for (size_t next = 0; next < statement.size(); ++next)
        for (Term *operand : statement[next]->operands)
          if (isStep(operand))
            statement.insert(operand);
      auto counts = [&](Term *term) {
        return isStep(term) &&
               (!withinStatement || (term != root && statement.contains(term)));
      };
      auto leaves =
          ReductionTree(origins, root, isAfter ? pairs.range() : pairs.domain(),
                        counts)
              .unfold();
      if (leaves)
        for (Leaf &leaf : *leaves)
          leaf = overPairs(leaf, pairs, isAfter);
      return leaves;
    };
    auto src = unfold(walk.before, a, false, isOurStep);
    auto tgt = src ? unfold(walk.after, b, true, isTheirStep) : std::nullopt;
    for (bool intoSums : {false, true})
      if (tgt && walk.tentatively([&] {
            return pairLeaves(walk, *src, *tgt, a->depth + b->depth, intoSums);
          }))
        return true;
  }
  return false;
}

} // namespace nform::prover
