// The Symbols of BEFORE are replaced by the terms of AFTER that refine them, so
// that equal values become one term. At the head of a loop that is a guess,
// which the way back checks. A wrong guess is narrowed, and all is done again.

#include "verify/lockstep/Match.h"
#include "nform/Finding.h"
#include "verify/lockstep/Refines.h"
#include "verify/prove/Prove.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {
namespace {

class Matcher {
public:
  Matcher(Graph &src, Graph &tgt, ProgramPair &pair)
      : pair(pair), terms(pair.terms), invariants(src.findInvariants()) {
    invariants.insert_range(tgt.findInvariants());
  }

  /// Whether all guesses held.
  bool run(Node *src, Node *tgt);

private:
  /// Two nodes that run together.
  struct Place {
    Node *src, *tgt;
    const Place *dominator;
    size_t order;

    bool isDominatedBy(const Place *other) const {
      const Place *at = this;
      while (at && at->order > other->order)
        at = at->dominator;
      return at == other;
    }
  };
  struct Fact {
    const Place *place;
    const Term *term;
    const Step *step;
  };

  const Term *resolve(const Term *term);
  bool refines(const Term *src, const Term *tgt) {
    return refinement->holds(resolve(src), resolve(tgt));
  }
  void matchRegions(Node *src, Node *tgt, const Place *outer);
  void pairParameters(const Place &head, ArrayRef<const Place *> entries);
  void checkParameters(const Place &head, const Place &from);
  void boundCounter(const Node *head);
  void matchSteps(const Place &place);
  bool matchEffects(const Step &src, const Step &tgt, const Place &place);
  bool skip(const Step &src);
  bool areSeparate(const Term *x, const Term *y);
  bool isLargeEnough(const Term *needed, const Term *given);
  bool takeHoisted(const Step &src, const Place &place);
  bool learnsSpelling(const Term *needed);
  void justify(const Step &tgt, const Place &place);

  ProgramPair &pair;
  TermTable &terms;
  DenseMap<const Term *, const Term *> invariants;
  /// Parameters are taken for equal only if they have the same colour.
  DenseMap<const Term *, unsigned> colours;
  unsigned colourCount = 0;
  /// Heads whose test does not end their loop.
  DenseSet<const Node *> uncounted;

  /// Terms of BEFORE, each with an equal one of AFTER.
  DenseMap<const Term *, const Term *> respelled;

  // Of one run.
  /// BEFORE's, up to its first loop.
  Terms divisors;
  bool hasEnteredLoop = false, hasLearned = false;
  std::optional<Refinement> refinement;
  DenseSet<const Node *> counted;
  DenseMap<const Term *, const Term *> resolved;
  /// BEFORE's requirements, by their normal forms.
  DenseMap<const Term *, SmallVector<Fact, 1>> facts;
  /// Pointers into the buffers that only BEFORE has.
  DenseSet<const Term *> skipped;
  /// By their rank, the allocations at the start of the current region of AFTER
  /// that have no twin yet.
  DenseMap<unsigned, const Step *> hoisted;
  std::deque<Place> places;
  bool guessedRight = true;
};

} // namespace

const Term *Matcher::resolve(const Term *term) {
  if (const Term *known = resolved.lookup(term))
    return known;
  if (term->operands.empty()) {
    const Term *value = invariants.lookup(term);
    return value ? resolve(value) : term;
  }
  Terms operands;
  for (const Term *operand : term->operands)
    operands.push_back(resolve(operand));
  // Its requirement accounts for an address that is poison.
  if (term->kind == Term::Load)
    operands[1] = terms.normal(operands[1]);
  const Term *result = terms.rebuild(term, operands);
  return resolved[term] = result;
}

/// Guesses that parameters which get equal values from `entries` are equal.
void Matcher::pairParameters(const Place &head,
                             ArrayRef<const Place *> entries) {
  using Key = std::pair<unsigned, Terms>;
  auto keyOf = [&](Node *Place::*side, size_t i) {
    Key key{colours.lookup((head.*side)->parameters[i]), {}};
    for (const Place *from : entries)
      key.second.push_back(terms.normal(resolve((from->*side)->passed[i])));
    return key;
  };
  auto isRefinedBy = [&](Node *Place::*side, size_t i, size_t j, bool plainly) {
    return llvm::all_of(entries, [&](const Place *from) {
      const Term *x = resolve((from->*side)->passed[i]),
                 *y = resolve(from->tgt->passed[j]);
      return plainly ? refinement->holdsPlainly(x, y) : refinement->holds(x, y);
    });
  };
  std::map<Key, size_t> leaders;
  // Those of AFTER that are still to be paired, in their order.
  SetVector<size_t> open;
  for (auto [j, parameter] : llvm::enumerate(head.tgt->parameters)) {
    if (invariants.contains(parameter))
      continue;
    auto [leader, isNew] = leaders.try_emplace(keyOf(&Place::tgt, j), j);
    if (!isNew && llvm::all_of(entries, [&](const Place *from) {
          return resolve(from->tgt->passed[j]) ==
                 resolve(from->tgt->passed[leader->second]);
        }))
      resolved[parameter] = head.tgt->parameters[leader->second];
    else
      open.insert(j);
  }
  SmallVector<size_t> unpaired;
  DenseSet<size_t> taken;
  for (auto [i, parameter] : llvm::enumerate(head.src->parameters)) {
    if (invariants.contains(parameter))
      continue;
    auto leader = leaders.find(keyOf(&Place::src, i));
    if (leader != leaders.end() &&
        isRefinedBy(&Place::src, i, leader->second, false)) {
      resolved[parameter] = head.tgt->parameters[leader->second];
      taken.insert(leader->second);
    } else {
      unpaired.push_back(i);
    }
  }
  open.remove_if([&](size_t j) { return taken.contains(j); });
  constexpr size_t mostTries = 4;
  for (size_t i : unpaired) {
    const Term *parameter = head.src->parameters[i];
    size_t tries = 0;
    for (size_t j : open) {
      const Term *twin = head.tgt->parameters[j];
      if (twin->type != parameter->type ||
          colours.lookup(twin) != colours.lookup(parameter))
        continue;
      if (isRefinedBy(&Place::src, i, j, /*plainly=*/tries > 0)) {
        resolved[parameter] = twin;
        open.remove(j);
        break;
      }
      if (++tries == mostTries)
        break;
    }
  }
}

/// Splits each class of parameters to which the way back gives several values.
void Matcher::checkParameters(const Place &head, const Place &from) {
  struct Part {
    const Term *value;
    unsigned colour;
  };
  llvm::MapVector<const Term *, SmallVector<Part, 1>> classes;
  DenseMap<std::pair<const Term *, const Term *>, Part> byValue;
  SmallVector<std::pair<const Term *, unsigned>> recoloured;
  bool holds = true;
  for (auto [parameter, passed] :
       llvm::zip(head.tgt->parameters, from.tgt->passed)) {
    if (invariants.contains(parameter))
      continue;
    const Term *leader = resolve(parameter), *value = resolve(passed);
    auto [part, isNew] = byValue.try_emplace({leader, terms.normal(value)});
    if (isNew || part->second.value != value) {
      holds &= leader == parameter;
      classes[leader].push_back(part->second = {value, ++colourCount});
    }
    recoloured.emplace_back(parameter, part->second.colour);
  }
  for (auto [parameter, passed] :
       llvm::zip(head.src->parameters, from.src->passed)) {
    const Term *leader = resolve(parameter);
    if (invariants.contains(parameter) || leader == parameter)
      continue;
    const Term *value = resolve(passed);
    auto refinesIt = [&](const Part &part) {
      return refinement->holds(value, part.value);
    };
    ArrayRef<Part> parts = classes[leader];
    auto same = byValue.find({leader, terms.normal(value)});
    const Part *part = same != byValue.end() && refinesIt(same->second)
                           ? &same->second
                           : llvm::find_if(parts, refinesIt);
    holds &= part != parts.end();
    recoloured.emplace_back(parameter,
                            part == parts.end() ? ++colourCount : part->colour);
  }
  if (holds)
    return;
  guessedRight = false;
  for (auto [parameter, colour] : recoloured)
    colours[parameter] = colour;
}

/// Finds the counter of a loop of AFTER that tests it at its head.
void Matcher::boundCounter(const Node *head) {
  const Term *test = head->condition;
  if (!test || uncounted.contains(head) || !test->is(Primitive::CmpI) ||
      test->function->primitive.integerPredicate != arith::CmpIPredicate::slt)
    return;
  const Term *counter = test->operands[0];
  size_t i = llvm::find(head->parameters, counter) - head->parameters.begin();
  const Term *next =
      i < head->parameters.size() ? head->predecessors[1]->passed[i] : nullptr;
  if (!next || !next->is(Primitive::AddI) || next->operands[0] != counter ||
      invariants.contains(counter))
    return;
  // A step that is made in the loop is not resolved yet, and may change.
  const Term *step = next->operands[1];
  while (const Term *value = invariants.lookup(step))
    step = value;
  if ((step->kind == Term::Constant ||
       step->id < head->parameters.front()->id) &&
      refinement->ranges.addCounter(resolve(counter),
                                    resolve(head->predecessors[0]->passed[i]),
                                    resolve(test->operands[1]), resolve(step)))
    counted.insert(head);
}

bool Matcher::areSeparate(const Term *x, const Term *y) {
  if (x == y || !pair.buffers.contains(x) || !pair.buffers.contains(y))
    return false;
  if (pair.arguments.contains(x) && pair.arguments.contains(y))
    pair.assume(argumentsDoNotOverlap);
  return true;
}

/// Requirements are found by their terms, so a divisor that AFTER spells in
/// another way hides them all. Returns whether the run is to be repeated with
/// AFTER's spelling.
bool Matcher::learnsSpelling(const Term *needed) {
  if (!guessedRight)
    return hasLearned;
  // Before any loop, what the solver shows rests on no guess.
  if (hasEnteredLoop || !needed->is("the divisor is not zero"))
    return false;
  for (const Term *divisor : llvm::reverse(divisors))
    if (resolve(divisor) != needed->operands[0] &&
        !respelled.contains(divisor) && refines(divisor, needed->operands[0]) &&
        refines(needed->operands[0], divisor)) {
      respelled[divisor] = needed->operands[0];
      guessedRight = false;
      return hasLearned = true;
    }
  return false;
}

/// A requirement of AFTER must be one that BEFORE has met by now.
void Matcher::justify(const Step &tgt, const Place &place) {
  const Term *needed = resolve(tgt.term);
  if (needed->is("holds") &&
      refinement->holdsPlainly(terms.boolean(true), needed->operands[0]))
    return;
  if (needed->is("equal") && needed->operands[0] == needed->operands[1])
    return;
  if (needed->is("separate") &&
      areSeparate(needed->operands[0], needed->operands[1]))
    return;
  if (auto found = facts.find(terms.normal(needed)); found != facts.end())
    for (const Fact &fact : llvm::reverse(found->second))
      if (fact.step->alignment >= tgt.alignment &&
          place.isDominatedBy(fact.place) &&
          refinement->holds(fact.term, needed) &&
          (!(fact.step->mask || tgt.mask) ||
           refines(fact.step->mask ? fact.step->mask : terms.boolean(true),
                   tgt.mask ? tgt.mask : terms.boolean(true))))
        return;
  if (learnsSpelling(needed))
    return;
  throw OutOfStep{tgt.op,
                  formatv("cannot rule out undefined behaviour in '{0}'",
                          tgt.op->getName())};
}

/// A count of bytes may be rounded up, as `aligned_alloc` wants it.
bool Matcher::isLargeEnough(const Term *needed, const Term *given) {
  needed = resolve(needed);
  given = resolve(given);
  if (needed->asInteger() && given->asInteger())
    return needed->asInteger() >= 0 &&
           needed->asInteger() <= given->asInteger();
  if (given->is(Primitive::SubI) && given->function == given->function->plain &&
      given->operands[1]->is(Primitive::RemU)) {
    const Term *end = given->operands[0], *rest = given->operands[1];
    if (int64_t unit = rest->operands[1]->asInteger().value_or(0);
        unit > 0 && rest->operands[0] == end &&
        refinement->holdsPlainly(terms.add(needed, terms.integer(unit - 1)),
                                 end))
      return true;
  }
  return refinement->holds(needed, given);
}

/// AFTER may make stack memory once, at the start of its region, where BEFORE
/// makes it many times and forgets each.
bool Matcher::takeHoisted(const Step &src, const Place &place) {
  auto found = hoisted.find(src.rank);
  if (src.kind != Step::Allocation || found == hoisted.end() ||
      (!src.isLocal && !place.src->predecessors.empty()))
    return false;
  const Step &tgt = *found->second;
  hoisted.erase(found);
  return matchEffects(src, tgt, place);
}

bool Matcher::matchEffects(const Step &src, const Step &tgt,
                           const Place &place) {
  bool isAllocation = src.kind == Step::Allocation;
  if (src.kind != tgt.kind || src.term->attribute != tgt.term->attribute ||
      src.term->number != tgt.term->number ||
      src.results.size() != tgt.results.size() ||
      src.regions.size() != tgt.regions.size() ||
      !src.newMemory != !tgt.newMemory ||
      (isAllocation ? src.alignment > tgt.alignment
                    : src.alignment < tgt.alignment) ||
      !llvm::equal(src.results, tgt.results, [](const Term *x, const Term *y) {
        return x->type == y->type;
      }))
    return false;
  if (isAllocation
          ? !isLargeEnough(src.term->operands[0], tgt.term->operands[0])
          : !refines(src.term, tgt.term))
    return false;
  if (src.kind == Step::Scope)
    hoisted.clear();
  if (isAllocation && src.results[0] == src.results[1] &&
      tgt.results[0] != tgt.results[1])
    return false;
  for (auto [x, y] : llvm::zip(src.regions, tgt.regions))
    matchRegions(x, y, &place);
  for (auto [x, y] : llvm::zip(src.results, tgt.results))
    if (x->kind == Term::Symbol)
      resolved[x] = y;
  if (src.newMemory)
    resolved[src.newMemory] = tgt.newMemory;
  return true;
}

/// Passes over an effect of BEFORE that AFTER may lack.
bool Matcher::skip(const Step &src) {
  if (src.kind == Step::Allocation)
    skipped.insert_range(src.results);
  else if (src.kind == Step::Event ? !isOpTriviallyDead(src.op)
                                   : (src.kind != Step::Scope &&
                                      !skipped.contains(TermTable::baseOf(
                                          resolve(src.term->operands[0])))))
    return false;
  if (src.newMemory)
    resolved[src.newMemory] = resolve(src.oldMemory);
  return true;
}

void Matcher::matchSteps(const Place &place) {
  ArrayRef<Step> src = place.src->steps, tgt = place.tgt->steps;
  SmallVector<const Step *> open;
  auto settle = [&] {
    for (const Step *step : std::exchange(open, {}))
      justify(*step, place);
  };
  while (true) {
    for (; !src.empty() && src.front().kind == Step::Requirement;
         src = src.drop_front()) {
      const Term *term = resolve(src.front().term);
      if (!hasEnteredLoop && term->is("the divisor is not zero"))
        divisors.push_back(src.front().term->operands[0]);
      facts[terms.normal(term)].push_back({&place, term, &src.front()});
    }
    for (; !tgt.empty() && tgt.front().kind == Step::Requirement;
         tgt = tgt.drop_front())
      open.push_back(&tgt.front());
    if (!tgt.empty() && tgt.front().rank && place.tgt->predecessors.empty() &&
        tgt.front().term->operands[0]->asInteger() >= 0) {
      hoisted[tgt.front().rank] = &tgt.front();
      tgt = tgt.drop_front();
      continue;
    }
    if (src.empty() && tgt.empty())
      return settle();
    if (!src.empty() && takeHoisted(src.front(), place)) {
      src = src.drop_front();
      continue;
    }
    if (!src.empty() && !tgt.empty()) {
      if (src.front().kind == Step::Event)
        settle();
      if (matchEffects(src.front(), tgt.front(), place)) {
        src = src.drop_front();
        tgt = tgt.drop_front();
        continue;
      }
    }
    if (!src.empty() && skip(src.front())) {
      src = src.drop_front();
      continue;
    }
    if (src.empty() || tgt.empty()) {
      Operation *op = (src.empty() ? tgt : src).front().op;
      throw OutOfStep{op,
                      formatv("only {0} has this '{1}'",
                              src.empty() ? "AFTER" : "BEFORE", op->getName())};
    }
    throw OutOfStep{tgt.front().op,
                    formatv("this '{0}' could not be shown to do what the "
                            "'{1}' on line {2} of BEFORE does",
                            tgt.front().op->getName(),
                            src.front().op->getName(),
                            Position(src.front().op->getLoc()).line)};
  }
}

void Matcher::matchRegions(Node *src, Node *tgt, const Place *outer) {
  std::vector<Node *> srcNodes = reversePostOrder(src),
                      tgtNodes = reversePostOrder(tgt);
  llvm::SaveAndRestore own(hoisted, decltype(hoisted)());
  DenseMap<const Node *, Place *> placeOf;
  for (auto [x, y] : llvm::zip(srcNodes, tgtNodes))
    placeOf[x] = placeOf[y] = &places.emplace_back(x, y, outer, places.size());
  auto isSamePlace = [&](Node *x, Node *y) {
    return placeOf.lookup(x) && placeOf.lookup(x) == placeOf.lookup(y);
  };
  for (auto [x, y] : llvm::zip(srcNodes, tgtNodes))
    if (!llvm::equal(x->successors, y->successors, isSamePlace))
      throw OutOfStep{y->op, "the two do not branch alike"};
  if (!llvm::equal(
          src->parameters, tgt->parameters,
          [](const Term *x, const Term *y) { return x->type == y->type; }))
    throw OutOfStep{tgt->op, "the arguments of a region differ"};
  for (auto [x, y] : llvm::zip(src->parameters, tgt->parameters))
    resolved[x] = y;

  for (Node *node : ArrayRef(srcNodes).take_front(tgtNodes.size())) {
    Place &place = *placeOf[node];
    if (pair.budget.exhausted())
      throw OutOfStep{place.tgt->op, "the time or memory ran out"};
    SmallVector<const Place *> entries;
    for (Node *from : node->predecessors)
      if (placeOf[from]->order < place.order)
        entries.push_back(placeOf[from]);
    if (!entries.empty())
      place.dominator = entries.front();
    for (const Place *from : entries)
      while (from != place.dominator)
        if (from->order > place.dominator->order)
          from = from->dominator;
        else
          place.dominator = place.dominator->dominator;
    hasEnteredLoop |= node->predecessors.size() > 1;
    if (node->predecessors.size() > 1 && place.tgt->predecessors.size() > 1)
      pairParameters(place, entries);
    if (entries.size() < node->predecessors.size())
      boundCounter(place.tgt);
    // AFTER may do anything where an assertion of BEFORE has failed.
    if (node->predecessors.size() == 1 && node->successors.empty() &&
        node->steps.size() == 1 &&
        node->steps[0].term ==
            terms.apply("holds", terms.none, terms.boolean(false)))
      continue;
    matchSteps(place);
    if (hasLearned)
      return;

    if (node->condition && !refines(node->condition, place.tgt->condition))
      throw OutOfStep{
          place.tgt->op,
          "this branch could not be shown to have BEFORE's condition"};
    if (node->successors.empty() &&
        !llvm::equal(
            node->passed, place.tgt->passed,
            [&](const Term *x, const Term *y) { return refines(x, y); }))
      throw OutOfStep{
          place.tgt->op,
          "what is returned here could not be shown to be the same"};
    Place *head =
        node->successors.size() == 1 ? placeOf[node->successors[0]] : nullptr;
    if (!head || head->order > place.order)
      continue;
    checkParameters(*head, place);
    if (counted.contains(head->tgt) &&
        !place.isDominatedBy(placeOf[head->tgt->successors[0]])) {
      uncounted.insert(head->tgt);
      guessedRight = false;
    }
  }
}

bool Matcher::run(Node *src, Node *tgt) {
  refinement.emplace(pair);
  counted.clear();
  resolved = respelled;
  divisors.clear();
  hasEnteredLoop = hasLearned = false;
  facts.clear();
  skipped.clear();
  places.clear();
  guessedRight = true;
  matchRegions(src, tgt, nullptr);
  return guessedRight;
}

void match(Graph &src, Graph &tgt, ProgramPair &pair) {
  constexpr unsigned mostRuns = 64;
  src.rankStackMemory();
  tgt.rankStackMemory();
  Matcher matcher(src, tgt, pair);
  for (unsigned runs = 1; !matcher.run(&src.nodes.front(), &tgt.nodes.front());
       ++runs)
    if (runs == mostRuns)
      throw OutOfStep{tgt.nodes.front().op,
                      "the values that its loops carry could not be paired"};
}

} // namespace nform::lockstep
