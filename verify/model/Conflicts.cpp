#include "verify/model/Conflicts.h"

namespace nform::model {

isl::map sameElement(const Access &a, const Access &b) {
  return a.elements.apply_range(b.elements.reverse());
}

isl::map inProgramOrder(const Access &a, const Access &b,
                        const isl::map &pairs) {
  return poly::lexicographic(pairs, commonDepth(a.scope, b.scope),
                             a.tick < b.tick);
}

namespace {
/// A point in the text that the threads of a block pass.
struct Moment {
  const Scope *scope;
  unsigned tick;
};
} // namespace

/// The instances of `a` that come before those of `b` in a thread of one
/// block, whichever threads run them. Thread dimensions are [first, end).
static isl::map beforeInBlock(Moment a, Moment b, unsigned first,
                              unsigned end) {
  unsigned depth = std::max(end, commonDepth(a.scope, b.scope));
  return poly::lexicographicAt(
      poly::equalAt(poly::allPairs(a.scope->domain, b.scope->domain), 0, first),
      llvm::to_vector(llvm::seq(end, depth)), a.tick < b.tick);
}

/// The instances of `a` and `b` with a barrier after the one and before the
/// other.
static isl::map separated(const Model &model, const Access &a, const Access &b,
                          unsigned first, unsigned end) {
  isl::map result =
      isl::map::empty(poly::allPairs(a.scope->domain, b.scope->domain).space());
  for (auto [scope, tick] : model.barriers)
    if (commonDepth(scope, a.scope) >= end)
      result = result.unite(
          beforeInBlock({a.scope, a.tick}, {scope, tick}, first, end)
              .apply_range(
                  beforeInBlock({scope, tick}, {b.scope, b.tick}, first, end)));
  return result;
}

static isl::set racingInstances(const Model &model, const Access &a,
                                const Access &b) {
  ArrayRef<Dim *> dims = a.scope->dims;
  isl::map same = sameElement(a, b), racing = isl::map::empty(same.space());
  auto isThread = std::mem_fn(&Dim::isThread);
  for (unsigned level = a.array->scope->depth();
       level < commonDepth(a.scope, b.scope); ++level) {
    if (dims[level]->kind == Dim::Sequential)
      continue;
    isl::map pairs = poly::risesAt(same, level)
                         .unite(poly::risesAt(same.reverse(), level).reverse());
    if (isThread(dims[level]) && !pairs.is_empty()) {
      unsigned first = llvm::find_if(dims, isThread) - dims.begin();
      unsigned end = first + llvm::count_if(dims, isThread);
      pairs = pairs.subtract(separated(model, a, b, first, end))
                  .subtract(separated(model, b, a, first, end).reverse());
    }
    racing = racing.unite(pairs);
  }
  return racing.domain();
}

static bool shareParallelLoop(const Access &a, const Access &b) {
  unsigned outside = a.array->scope->depth();
  return llvm::any_of(
      ArrayRef(a.scope->dims)
          .take_front(std::max(commonDepth(a.scope, b.scope), outside))
          .drop_front(outside),
      [](const Dim *dim) { return dim->kind != Dim::Sequential; });
}

/// Two inserts of one iteration of an `scf.forall` are in no order either.
static isl::set conflictsInIteration(const Access &a, const Access &b) {
  unsigned iteration =
      llvm::find_if(llvm::drop_begin(a.scope->dims, a.array->scope->depth()),
                    [](Dim *dim) { return dim->kind == Dim::Sequential; }) -
      a.scope->dims.begin();
  isl::map pairs = poly::equalAt(sameElement(a, b), 0, iteration);
  return (&a == &b ? pairs.subtract(a.scope->domain.identity()) : pairs)
      .domain();
}

static void addUBCondition(Model &model, UBCondition::Kind kind, StringRef what,
                           const Access &a, const Access &b,
                           const isl::set &where) {
  if (where.is_empty())
    return;
  // A race excuses nothing, so it is not certain.
  model.addUBCondition(
      {formatv("{0} on line {1}", what, Position(b.op->getLoc()).line), a.op,
       a.scope, nullptr, where, !model.isOriginal(), nullptr, kind});
}

void addRace(Model &model, const Access &a, const Access &b,
             const isl::set &where) {
  addUBCondition(model, UBCondition::Race, "a race with the access", a, b,
                 where);
}

static void addUseAfterFree(Model &model, const Access &use,
                            const Access &free) {
  auto instances = [&use, &free] {
    isl::map pairs =
        poly::equalAt(poly::allPairs(free.scope->domain, use.scope->domain), 0,
                      use.array->scope->depth());
    if (use.kind != Access::Free)
      pairs = pairs.intersect_range(use.elements.domain());
    return inProgramOrder(free, use, pairs).range();
  };
  if (!model.isOriginal())
    addUBCondition(model, UBCondition::UseAfterFree, "a use after the free",
                   use, free, instances());
  else if (use.exact && free.exact && !model.mayHaveEnded)
    model.parameters.exclude(instances);
}

static void addRaces(Model &model, const Access &a, const Access &b) {
  bool bothWrite = a.kind == Access::Write && b.kind == Access::Write;
  // In BEFORE, a race that may not be real is left to AFTER's own UB
  // conditions. So is a read of a shared output, as what that sees is not
  // settled.
  bool isCertain = a.exact && b.exact && (bothWrite || !a.array->isCell());
  if (a.tick > b.tick || a.isPlainlyApart(b) ||
      (a.kind == Access::Read && b.kind == Access::Read) ||
      (model.isOriginal() && !isCertain))
    return;
  if (shareParallelLoop(a, b))
    addRace(model, a, b, racingInstances(model, a, b));
  if (a.array->kind == Array::SharedCell && bothWrite)
    addRace(model, a, b, conflictsInIteration(a, b));
}

void addConflictConditions(Model &model, const DenseSet<Operation *> &atomic) {
  for (const Array &array : model.arrays) {
    if (array.kind == Array::Cell)
      continue;
    for (const Access *a : array.accesses) {
      for (const Access *b : array.accesses) {
        if (b->kind == Access::Free)
          addUseAfterFree(model, *a, *b);
        if (!atomic.contains(a->op) || !atomic.contains(b->op))
          addRaces(model, *a, *b);
      }
    }
  }
}

} // namespace nform::model
