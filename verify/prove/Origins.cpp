#include "verify/prove/Origins.h"

#include "verify/model/Algebra.h"

namespace nform::prover {

/// Joins the pieces of a map on the way to an origin. With as many dimensions
/// as a GPU tile has, to try costs more than all else, and seldom joins any.
static isl::map joinPieces(const isl::map &reach) {
  constexpr unsigned mostDims = 9;
  return reach.domain_tuple_dim() + reach.range_tuple_dim() > mostDims
             ? reach
             : reach.coalesce();
}

struct Origins::Search {
  llvm::MapVector<Term *, poly::MaybeMap> found;
  DenseMap<Term *, unsigned> visits;
  /// A copy that a value passes again and again.
  Term *cycle = nullptr;

  std::vector<Source> sources() const {
    std::vector<Source> all;
    for (const auto &[term, instances] : found)
      all.push_back(
          {term, term->depth ? instances.coalesce() : joinPieces(instances)});
    return all;
  }
};

void Origins::follow(Term *term, const isl::map &reach, Search &search) {
  if (search.cycle || reach.is_empty())
    return;
  if (term->kind != Term::Copy || heads.contains(term)) {
    poly::MaybeMap &known = search.found[term];
    known = known.is_null() ? reach : known.unite(reach);
    return;
  }
  // Values that rotate through a few cells come round more than once.
  constexpr unsigned maxVisits = 2;
  if (++search.visits[term] > maxVisits) {
    search.cycle = term;
    return;
  }
  for (const Source &source : model.sourcesOf(term))
    follow(source.term, joinPieces(reach.apply_range(source.instances)),
           search);
  --search.visits[term];
}

std::vector<Source> Origins::flatten(Term *copy) {
  while (true) {
    Search search;
    for (const Source &source : model.sourcesOf(copy))
      follow(source.term, source.instances, search);
    if (!search.cycle)
      return search.sources();
    removeCycle(search.cycle);
  }
}

/// The latest instance in `exits` that each instance can go back to, keeping
/// the coordinates that a step keeps.
static isl::map latestExit(const isl::map &step, const isl::set &exits) {
  isl::map pairs = poly::allPairs(step.domain(), exits);
  unsigned dims = exits.tuple_dim();
  for (unsigned d = 0; d < dims; ++d)
    if (step.is_subset(poly::equalAt(step, d, 1)))
      pairs = poly::equalAt(pairs, d, 1);
  return poly::lexicographic(pairs.reverse(), dims, false).reverse().lexmax();
}

/// Where following `step` from each instance of its domain ends up.
static std::optional<isl::map> endOfChain(const isl::map &step,
                                          const isl::set &exits) {
  // Steps go back in time, so this equation has one solution, and a guess that
  // meets it is right.
  auto solves = [&](const isl::map &end) {
    return end.is_equal(step.apply_range(end.unite(exits.identity())));
  };
  if (isl::map guess = latestExit(step, exits); solves(guess))
    return guess;
  isl::map closure =
      isl::manage(isl_map_transitive_closure(step.copy(), nullptr));
  if (isl::map guess = closure.intersect_range(exits); solves(guess))
    return guess;
  return std::nullopt;
}

void Origins::removeCycle(Term *head) {
  heads.insert(head);
  std::vector<Source> exits = flatten(head);
  heads.erase(head);
  auto back = llvm::find_if(exits, [&](Source &s) { return s.term == head; });
  if (back != exits.end()) {
    isl::map step = back->instances;
    exits.erase(back);
    std::optional<isl::map> end =
        endOfChain(step, head->domain.subtract(step.domain()).coalesce());
    if (!end)
      throw Unsupported{head->loc, "a value is copied around a loop in a way "
                                   "that has no closed form"};
    for (Source &exit : exits)
      exit.instances =
          exit.instances.unite(end->apply_range(exit.instances)).coalesce();
  }
  head->sources = std::move(exits);
}

std::vector<Source> Origins::of(Term *term) {
  simplify(term);
  if (term->kind != Term::Copy)
    return {{term, term->domain.identity()}};
  auto found = flattened.find(term);
  std::vector<Source> sources =
      found == flattened.end() ? flatten(term) : found->second;
  flattened[term] = sources;
  // Simplifying an origin can make it a copy.
  while (true) {
    for (const Source &source : sources)
      simplify(source.term);
    if (llvm::none_of(sources,
                      [](Source &s) { return s.term->kind == Term::Copy; }))
      return sources;
    flattened[term] = sources = flatten(term);
  }
}

std::vector<Source> Origins::of(Term *term, const isl::map &reach) {
  simplify(term);
  if (term->kind != Term::Copy)
    return {{term, reach}};
  std::vector<Source> reached;
  for (const Source &source : of(term))
    if (isl::map part = reach.apply_range(source.instances); !part.is_empty())
      reached.push_back({source.term, source.term->kind <= Term::Input
                                          ? joinPieces(part)
                                          : part.coalesce()});
  return reached;
}

std::vector<Source> Origins::ofOperand(Term *user, unsigned position,
                                       const isl::map &reach) {
  Term *operand = user->operands[position];
  return of(operand, poly::truncateRange(reach, operand->depth));
}

std::vector<Origins::ConstantPiece> Origins::constantsOf(Term *term,
                                                         unsigned levels) {
  std::vector<ConstantPiece> pieces;
  for (const auto &[origin, instances] : of(term)) {
    if (origin->kind == Term::Constant)
      pieces.push_back({origin->constant, instances.domain()});
    if (origin->kind != Term::Compute || !levels || origin->operands.size() > 2)
      continue;
    struct Case {
      SmallVector<Scalar, 2> operands;
      isl::set instances;
    };
    ScalarOp op = *origin->op;
    std::vector<Case> cases{{{}, origin->domain}};
    for (Term *operand : llvm::to_vector(origin->operands)) {
      std::vector<Case> longer;
      for (const ConstantPiece &piece :
           cases.empty() ? std::vector<ConstantPiece>()
                         : constantsOf(operand, levels - 1)) {
        for (Case next : cases) {
          next.operands.push_back(piece.value);
          next.instances = next.instances.intersect(
              poly::lift(piece.instances, origin->depth));
          if (!next.instances.is_empty())
            longer.push_back(next);
        }
      }
      cases = std::move(longer);
    }
    for (const Case &known : cases)
      if (Evaluated result = evaluate(op, known.operands);
          result.status == Evaluated::Exact && !result.value.poison)
        pieces.push_back({result.value,
                          instances.intersect_range(known.instances).domain(),
                          true});
  }
  return pieces;
}

bool Origins::isNeutral(const Term *step, const Scalar &value) const {
  if (step->is("arith.addf") && model.options.mayReassociate())
    return value.toFloat().isZero();
  // In one bit, 1 is -1 when signed, and its square overflows.
  if (step->is("arith.muli") && bitWidthOf(step->type) == 1 &&
      bitEnumContainsAny(overflowFlagsOf(*step->op),
                         arith::IntegerOverflowFlags::nsw))
    return false;
  TypedAttr neutral = neutralElement(step->op->name.getStringRef(), step->type);
  return Scalar::fromAttribute(neutral).isRefinedBy(value);
}

/// With these flags, even a step with a neutral operand can change a value.
static bool hasLossyFastMath(const ScalarOp &op) {
  using Flags = arith::FastMathFlags;
  return bitEnumContainsAny(fastMathOf(op),
                            Flags::nnan | Flags::ninf | Flags::nsz);
}

void Origins::simplify(Term *term) {
  if (term->kind != Term::Compute || !simplified.insert(term).second)
    return;
  if (term->is("arith.select") && !term->type.isIndex()) {
    model.splitSelect(term);
    return;
  }
  if (!dropsNeutralSteps || term->unordered || hasLossyFastMath(*term->op) ||
      !neutralElement(term->op->name.getStringRef(), term->type) ||
      model.integers.residue(term, Use::Data) || areBitsSeen(term))
    return;
  isl::set rest = term->domain;
  std::vector<Source> sources;
  for (unsigned side : {0, 1}) {
    Term *other = term->operands[1 - side];
    for (const ConstantPiece &piece : constantsOf(term->operands[side], 2)) {
      isl::set part = rest.intersect(poly::lift(piece.instances, term->depth));
      if (!isNeutral(term, piece.value) || part.is_empty())
        continue;
      if (piece.isComputed && !dropsAll && !rest.is_subset(part))
        return heldBack.push_back(term);
      sources.push_back({other, poly::mapTo(part, other->depth)});
      rest = rest.subtract(part).coalesce();
    }
  }
  if (sources.empty())
    return;
  if (!rest.is_empty()) {
    Term *remainder =
        model.makeTerm(Term::Compute, term->type, term->loc, term->scope);
    remainder->op = term->op;
    remainder->operands = term->operands;
    remainder->structural = term->structural;
    remainder->ideal = term->ideal;
    remainder->domain = rest;
    simplified.insert(remainder);
    sources.push_back({remainder, rest.identity()});
  }
  term->becomeCopy(std::move(sources));
  term->wasNeutralStep = true;
  droppedFloatStep |= isa<FloatType>(term->type);
}

bool Origins::dropAllNeutralSteps() {
  dropsAll = true;
  for (Term *term : heldBack)
    simplified.erase(term);
  return !std::exchange(heldBack, {}).empty();
}

bool Origins::dependsOn(Term *term, bool (*isCause)(const Term *),
                        DenseMap<Term *, bool> &known) {
  if (auto found = known.find(term); found != known.end())
    return found->second;
  llvm::SetVector<Term *> reached;
  reached.insert(term);
  for (size_t next = 0; next < reached.size(); ++next) {
    Term *at = reached[next];
    auto found = known.find(at);
    if (found != known.end() ? found->second : isCause(at))
      return known[term] = true;
    if (found != known.end())
      continue;
    reached.insert_range(at->operands);
    if (at->kind == Term::Copy)
      for (const Source &source : model.sourcesOf(at))
        reached.insert(source.term);
  }
  for (Term *clean : reached)
    known[clean] = false;
  return false;
}

bool isFloatArithmetic(const Term *term) {
  if (term->kind != Term::Compute || !isa<FloatType>(term->type))
    return false;
  std::optional<Primitive> primitive = Primitive::of(*term->op);
  return !primitive || !primitive->keepsNaNBits();
}

SetVector<Term *> Origins::movedInto(ArrayRef<Term *> terms) {
  SetVector<Term *> reached(terms.begin(), terms.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    Term *at = reached[next];
    if (at->type.isIntOrIndex() || at->wasNeutralStep || isFloatArithmetic(at))
      continue;
    reached.insert_range(at->operands);
    if (at->kind == Term::Copy)
      for (const Source &source : model.sourcesOf(at))
        reached.insert(source.term);
  }
  return reached;
}

bool Origins::areBitsSeen(Term *term) {
  if (!isa<FloatType>(term->type))
    return false;
  if (model.parameters.cut && model.parameters.cut->seesNaNBits)
    return true;
  if (!seenBits) {
    SmallVector<Term *> seen;
    for (Term &user : model.terms)
      if (user.is("arith.bitcast") || user.is("math.copysign"))
        seen.push_back(user.operands.back());
    seenBits = movedInto(seen);
  }
  return seenBits->contains(term);
}

} // namespace nform::prover
