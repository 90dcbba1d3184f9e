// A reduction to one element as partial results that threads compute. The
// parts do not depend on the number of threads, so neither does the result.

#include "schedule/nests/Generate.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

static bool splitReduction(NestEdit &edit, const Scop &scop, int64_t terms) {
  const ScopStatement &statement = scop.statements.front();
  Operation *combiner = statement.freeCombiner(edit.options);
  const LoopRange &range = scop.range;
  if (scop.statements.size() != 1 || !combiner || range.step != 1 ||
      range.lower.size() != 1 || range.upper.size() != 1 ||
      statement.volume() < std::max<double>(leastParallelWork, 2 * terms))
    return false;
  ElementAccess total = statement.onlyStore()->access;
  SmallVector<IndexExpr> place;
  for (const std::optional<IndexExpr> &at : statement.onlyStore()->subscripts)
    place.push_back(*at);
  if (llvm::any_of(statement.counters, [&](Value counter) {
        return statement.onlyStore()->uses(counter);
      }))
    return false;
  // With no term the element is not touched, and need not exist.
  if (!place.empty() && statement.counters.size() > 1 &&
      std::isinf(statement.volume()))
    return false;
  int64_t iterations = terms;
  for (unsigned counter : llvm::seq<unsigned>(1, statement.counters.size()))
    iterations = std::max<int64_t>(
        iterations / statement.extent(counter).value_or(512), 1);

  RewriterBase &rewriter = edit.rewriter;
  Location loc = scop.nest->getLoc();
  Type type = total.value().getType();
  Value buffer = total.memref();
  model::admitNeutralElement(combiner);
  rewriter.setInsertionPoint(scop.nest.op());
  IndexExpr parts = (range.upper[0] - range.lower[0]).ceilDiv(iterations);
  Value zero = emitIndex(rewriter, loc, 0, LoopDialect::Scf);
  Value count =
      emitBound(rewriter, loc, {parts, 0}, Side::Lower, LoopDialect::Scf);
  Value partials =
      memref::AllocOp::create(rewriter, loc, OpFoldResult(count), type);
  {
    OpBuilder::InsertionGuard guard(rewriter);
    IndexExpr part = enterLoop(rewriter, loc, {LoopRole::Threads}, zero, count);
    Value neutral = arith::ConstantOp::create(
        rewriter, loc,
        model::neutralElement(combiner->getName().getStringRef(), type));
    createStore(rewriter, loc, LoopDialect::Scf, neutral, partials, part);
    IndexExpr start = range.lower[0] + part * iterations;
    Loop loop = createLoop(rewriter, loc, LoopDialect::Scf,
                           {{start}, {start + iterations, range.upper[0]}});
    rewriter.setInsertionPointToStart(loop.body());
    StatementCopier copier(rewriter, scop.nest, scop.nest.inductionVar(),
                           loop.inductionVar());
    for (Operation &op : scop.nest.body()->without_terminator())
      copier.copy(&op);
    for (Operation *user : llvm::to_vector(buffer.getUsers()))
      if (loop->isAncestor(user) && ElementAccess::of(user))
        ElementAccess::of(user).redirect(rewriter, partials, part,
                                         LoopDialect::Scf);
  }
  {
    OpBuilder::InsertionGuard guard(rewriter);
    IndexExpr part = enterLoop(rewriter, loc, {}, zero, count);
    Value sum = createLoad(rewriter, loc, LoopDialect::Scf, buffer, place);
    Value term = createLoad(rewriter, loc, LoopDialect::Scf, partials, part);
    Operation *next = rewriter.clone(*combiner);
    next->setOperands({sum, term});
    createStore(rewriter, loc, LoopDialect::Scf, next->getResult(0), buffer,
                place);
  }
  memref::DeallocOp::create(rewriter, loc, partials);
  rewriter.eraseOp(scop.nest.op());
  edit.notes.push_back(
      Finding::note(loc, "split this reduction into parts for the threads"));
  return true;
}

void splitReductions(NestEdit &edit, Operation *function, int64_t terms) {
  if (edit.threads == 1)
    return;
  ScopSpace space(edit.options);
  visitNests(function, [&](Loop nest) {
    space.attempt([&] {
      if (std::optional<Scop> scop = Scop::of(space, nest))
        splitReduction(edit, *scop, terms);
    });
    return true;
  });
}

} // namespace nform
