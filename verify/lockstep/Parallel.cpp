// Parallel loops. One that AFTER keeps is an event whose region is an
// iteration, in scf or as OpenMP's shared loop.

#include "verify/lockstep/Loops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "verify/lockstep/Ranges.h"

namespace nform::lockstep {

/// The op of each dimension of each counted loop, in the order of the text.
static SmallVector<Operation *> dimensionsIn(Operation *function) {
  SmallVector<Operation *> loops;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::ForOp, scf::ParallelOp, scf::ForallOp, affine::AffineForOp>(
            op))
      loops.append(cast<LoopLikeOpInterface>(op).getLoopInductionVars()->size(),
                   op);
    else if (auto nest = dyn_cast<omp::LoopNestOp>(op))
      loops.append(nest.getNumLoops(), op);
  });
  return loops;
}

DenseSet<Operation *> guessSerialized(FunctionPair functions) {
  auto isParallel =
      llvm::IsaPred<scf::ParallelOp, scf::ForallOp, omp::LoopNestOp>;
  SmallVector<Operation *> before = dimensionsIn(functions.before),
                           after = dimensionsIn(functions.after);
  bool keepsAny = llvm::any_of(after, isParallel);
  DenseSet<Operation *> serialized;
  for (auto [i, loop] : llvm::enumerate(before))
    if ((isa<scf::ParallelOp>(loop) ||
         (isa<scf::ForallOp>(loop) && !loop->getNumResults())) &&
        (before.size() == after.size() ? !isParallel(after[i]) : !keepsAny))
      serialized.insert(loop);
  return serialized;
}

/// Row-major order is one of those in which a parallel loop may run.
static Terms serialize(Translator &t, LoopLikeOpInterface op, Terms counters,
                       Parts totals) {
  size_t d = counters.size();
  if (d < op.getLoopSteps()->size())
    return countThrough(t,
                        {t.scalar((*op.getLoopLowerBounds())[d]),
                         t.scalar((*op.getLoopUpperBounds())[d]),
                         t.scalar((*op.getLoopSteps())[d])},
                        totals, [&](Parts values) {
                          Terms all = counters;
                          all.push_back(values.front());
                          return serialize(t, op, all, values.drop_front());
                        });
  Block &body = op->getRegion(0).front();
  t.translate(body, counters);
  Terms next;
  if (auto reduce = dyn_cast<scf::ReduceOp>(body.back()); reduce && t.node)
    for (auto [operand, combiner] :
         llvm::zip(reduce.getOperands(), reduce.getReductions())) {
      Parts own = t.get(operand);
      Terms both(totals.take_front(own.size()));
      totals = totals.drop_front(own.size());
      llvm::append_range(both, own);
      next.append(t.translate(combiner.front(), both));
    }
  return next;
}

/// Stack memory of a thread is as good as that of an iteration, since a thread
/// need not get two.
static bool isFrameOp(Operation &op) {
  return isa<memref::AllocaOp, LLVM::AllocaOp, LLVM::InsertValueOp,
             LLVM::PoisonOp, LLVM::GEPOp, LLVM::PtrToIntOp, LLVM::ZeroOp,
             UnrealizedConversionCastOp>(op) ||
         op.hasTrait<OpTrait::ConstantLike>();
}

/// Gives the event each bound, and runs `body` on new counters.
static void share(Translator &t, ArrayRef<OpFoldResult> lower,
                  ArrayRef<OpFoldResult> upper, ArrayRef<OpFoldResult> steps,
                  Region &body, Block *prelude = nullptr) {
  Terms bounds;
  SmallVector<Type> types;
  for (auto [first, end, step] :
       llvm::zip(t.scalars(lower), t.scalars(upper), t.scalars(steps))) {
    requireRegular(t, {first, end, step});
    bounds.append({first, end, step});
    types.push_back(first->type);
  }
  t.effect(Step::Event, t.terms.apply("parallel loop", t.terms.none, bounds));
  t.translateApart(t.node->steps.size() - 1, types, [&](Parts counters) {
    for (auto [d, counter] : llvm::enumerate(counters)) {
      Ranges ranges(t.pair.ranges);
      APInt least = ranges.of(bounds[3 * d]).getSignedMin(),
            end = ranges.of(bounds[3 * d + 1]).getSignedMax();
      if (least.slt(end))
        t.pair.ranges.insert_or_assign(counter,
                                       llvm::ConstantRange(least, end));
    }
    if (prelude)
      for (Operation &op : llvm::make_filter_range(*prelude, isFrameOp))
        t.translate(&op);
    bool isScoped = body.hasOneBlock() &&
                    llvm::hasSingleElement(body.front().without_terminator()) &&
                    isa<memref::AllocaScopeOp>(body.front().front());
    const Term *token = isScoped ? nullptr : t.beginScope();
    Translator::Join exit;
    if (body.hasOneBlock())
      t.translate(body.front(), counters);
    else
      t.translate(body, counters, &exit);
    if (!body.hasOneBlock())
      t.enter(exit);
    if (t.node && token)
      t.endScope(token);
  });
}

static bool translateParallel(Translator &t, LoopLikeOpInterface op) {
  if (t.isFlattened(op))
    t.bind(op->getResults(),
           serialize(
               t, op, {},
               t.get(isa<scf::ParallelOp>(op)
                         ? ValueRange(cast<scf::ParallelOp>(op).getInitVals())
                         : ValueRange())));
  else if (!op->getNumResults() && !op->hasAttr("mapping"))
    share(t, *op.getLoopLowerBounds(), *op.getLoopUpperBounds(),
          *op.getLoopSteps(), op->getRegion(0));
  else
    return false;
  return true;
}

/// The only op in the region of `op` but for its frame, if `op` has no
/// clause but these.
template <typename OpType>
static OpType wrappedBy(Operation *op, ArrayRef<StringRef> clauses) {
  Region &region = op->getRegion(0);
  auto attributes = cast<DictionaryAttr>(op->getPropertiesAsAttribute());
  if (op->getNumOperands() || !region.hasOneBlock() ||
      region.getNumArguments() ||
      llvm::count_if(region.front(),
                     [](Operation &inner) {
                       return !isa<omp::TerminatorOp>(inner) &&
                              !isFrameOp(inner);
                     }) != 1 ||
      !llvm::all_of(attributes, [&](NamedAttribute clause) {
        return clause.getName() == "operandSegmentSizes" ||
               llvm::is_contained(clauses, clause.getName().strref());
      }))
    return nullptr;
  auto wrapped = region.front().getOps<OpType>();
  return wrapped.empty() ? nullptr : *wrapped.begin();
}

static bool translateOpenMp(Translator &t, omp::ParallelOp op) {
  auto shared = wrappedBy<omp::WsloopOp>(op, {});
  auto nest =
      shared ? wrappedBy<omp::LoopNestOp>(shared, {"schedule_kind"}) : nullptr;
  if (!nest || nest.getLoopInclusive() || nest.getTileSizes())
    return false;
  share(t, getAsOpFoldResult(nest.getLoopLowerBounds()),
        getAsOpFoldResult(nest.getLoopUpperBounds()),
        getAsOpFoldResult(nest.getLoopSteps()), nest.getRegion(),
        &op.getRegion().front());
  return true;
}

void addParallelMeanings(MeaningTable &table) {
  table.add<scf::ParallelOp, scf::ForallOp>(translateParallel);
  table.add(translateOpenMp);
}

} // namespace nform::lockstep
