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

void addConflictHazards(Model &model) {
  auto add = [&](StringRef what, const Access &a, const Access &b,
                 std::function<isl::set()> instances) {
    if (model.isOriginal()) {
      // What a read of a shared output sees is not settled, so it excuses
      // nothing.
      bool settled = !a.array->isCell() ||
                     (a.kind == Access::Write && b.kind == Access::Write);
      if (a.exact && b.exact && settled)
        model.parameters.exclude(std::move(instances));
    } else if (isl::set where = instances(); !where.is_empty()) {
      model.addHazard(
          {formatv("{0} on line {1}", what, Position(b.op->getLoc()).line),
           a.op, a.scope, nullptr, where});
    }
  };
  for (const Array &array : model.arrays) {
    if (array.kind == Array::Cell)
      continue;
    for (const Access *a : array.accesses) {
      for (const Access *b : array.accesses) {
        if (b->kind == Access::Free)
          add("a use after the free", *a, *b, [a, b] {
            unsigned outer = a->array->scope->depth();
            isl::map pairs = poly::equalAt(
                poly::allPairs(b->scope->domain, a->scope->domain), 0, outer);
            if (a->kind != Access::Free)
              pairs = pairs.intersect_range(a->elements.domain());
            return inProgramOrder(*b, *a, pairs).range();
          });
        if (a->tick <= b->tick && shareParallelLoop(*a, *b) &&
            (a->kind != Access::Read || b->kind != Access::Read))
          add("a race with the access", *a, *b,
              [&model, a, b] { return racingInstances(model, *a, *b); });
      }
    }
  }
}

} // namespace nform::model
