#include "verify/semantics/ParallelIterators.h"

#include "verify/model/Conflicts.h"

namespace nform::model {
namespace {

class Iterations {
public:
  Iterations(Builder &b, linalg::LinalgOp op)
      : b(b), op(op), outer(b.scope->depth() - op.getNumLoops()) {
    op.getParallelDims(parallel);
  }

  void check(size_t firstAccess);

private:
  /// The instances that `meeting` relates to one of another parallel iteration.
  isl::set racing(const isl::map &meeting) const;
  void checkOutput(OpOperand &init);
  /// Whether the output shares memory with other operands only where they name
  /// the same element in each iteration.
  bool standsAlone(OpOperand &init, Array *array);
  void checkAccesses(Array *array, size_t firstAccess);
  void claimIndependence(const Twine &key) {
    b.claim("'parallel' iterations that depend on each other", key);
  }

  Builder &b;
  linalg::LinalgOp op;
  unsigned outer;
  SmallVector<unsigned> parallel;
};

} // namespace

isl::set Iterations::racing(const isl::map &meeting) const {
  isl::map pairs = poly::equalAt(meeting, 0, outer), together = pairs;
  for (unsigned loop : parallel)
    together = poly::equalAt(together, outer + loop, 1);
  return pairs.subtract(together).domain();
}

/// Different parallel iterations must write different elements of an output.
void Iterations::checkOutput(OpOperand &init) {
  AffineMap map = op.getMatchingIndexingMap(&init);
  if (llvm::all_of(parallel, [&](unsigned loop) {
        return map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
      }))
    return;
  SmallVector<isl::pw_aff> indices;
  for (Term *i : b.evaluate(map, b.implicitVariables[op]))
    if (std::optional<isl::pw_aff> index = b.address(i))
      indices.push_back(*index);
  isl::map elements = poly::mapTo(b.scope->domain, 0, indices);
  b.model.addUBCondition({"'parallel' iterations that write one element", op,
                          b.scope, nullptr,
                          racing(elements.apply_range(elements.reverse())),
                          /*certain=*/false, nullptr, UBCondition::Race});
}

bool Iterations::standsAlone(OpOperand &init, Array *array) {
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &other) {
    if (!isa<BaseMemRefType>(other.get().getType()))
      return true;
    ViewRef view = b.view(other.get());
    auto mayMeet = [&](Array *named) {
      return named == array || (named->mayAlias && array->mayAlias);
    };
    return llvm::none_of(view->arrays(), mayMeet) ||
           (view == b.view(init.get()) && op.getMatchingIndexingMap(&other) ==
                                              op.getMatchingIndexingMap(&init));
  });
}

void Iterations::checkAccesses(Array *array, size_t firstAccess) {
  auto own = llvm::drop_begin(b.model.accesses, firstAccess);
  for (const Access &write : own) {
    for (const Access &other : own) {
      if (write.kind == Access::Read || write.array != array ||
          other.array != array)
        continue;
      isl::set where = racing(sameElement(write, other));
      if (write.exact && other.exact)
        addRace(b.model, write, other, where);
      else if (b.model.mayHappen(where))
        return claimIndependence(array->sharedName());
    }
  }
}

void Iterations::check(size_t firstAccess) {
  if (parallel.empty())
    return;
  SetVector<Array *> shared;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    checkOutput(init);
    if (!isa<BaseMemRefType>(init.get().getType()))
      continue;
    ViewRef view = b.view(init.get());
    for (Array *array : view->arrays())
      if (!standsAlone(init, array) || b.mayOverlapItself(view))
        shared.insert(array);
  }
  // The body may call, load and store too.
  for (const Access &access : llvm::drop_begin(b.model.accesses, firstAccess))
    if (access.op != op && access.array->scope->depth() <= outer &&
        !access.array->isCell())
      shared.insert(access.array);
  for (Array *array : shared)
    if (array->mayAlias || array->kind == Array::ExternalState)
      claimIndependence(array->name);
    else
      checkAccesses(array, firstAccess);
}

void requireIndependentIterations(Builder &b, linalg::LinalgOp op,
                                  size_t firstAccess) {
  if (!b.model.isForFacts())
    Iterations(b, op).check(firstAccess);
}

} // namespace nform::model
