// Takes a few rows through a whole run of nests while they are in the cache.

#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Effects.h"
#include "schedule/nests/Generate.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

/// Whether instances of the two that conflict are always in the same row.
static bool keepsToRows(const Scop &a, const Scop &b, ScopSpace &space) {
  for (const ScopStatement &x : a.statements)
    for (const ScopStatement &y : b.statements)
      if (isl::map pairs = conflictsOf(x, y);
          !pairs.is_subset(poly::equalAt(pairs, 0, 1)))
        return false;
  return !hasHiddenConflict(a, b, space);
}

static size_t depthOf(const Scop &scop) {
  size_t depth = 0;
  for (const ScopStatement &statement : scop.statements)
    depth = std::max(depth, statement.counters.size());
  return depth;
}

/// Whether the outermost loop counts from 0, and picks the row of each matrix,
/// bar those that are broadcast.
static bool walksRows(const Scop &scop) {
  const LoopRange &range = scop.range;
  Value row = scop.nest.inductionVar();
  if (range.lower != Bound{0} || range.upper.size() != 1 || range.step != 1 ||
      !row.getType().isIndex())
    return false;
  for (const ScopStatement &statement : scop.statements) {
    // A sum over a matrix that all rows share is better off in tiles.
    bool isMap = llvm::all_of(statement.accesses, [&](const ScopAccess &each) {
      return !each.access.isStore() ||
             each.subscripts.size() >= statement.counters.size();
    });
    for (const ScopAccess &each : statement.accesses)
      if (each.subscripts.size() > 1 && each.subscripts[0] != IndexExpr(row) &&
          (each.uses(row) || !isMap))
        return false;
  }
  return true;
}

/// The nests from `first` on that can share their rows. Ops without effects,
/// allocations and frees may stand between them.
static std::vector<Scop> findRun(ScopSpace &space, Loop first) {
  // Each pair is checked, and the rows of more would not stay in the cache.
  constexpr size_t longest = 24;
  size_t seen = 0, deep = 0;
  for (Operation *op = first.op(); op && seen < longest; op = op->getNextNode())
    if (Loop loop = Loop::of(op)) {
      ++seen;
      deep +=
          loop.rank() > 1 || llvm::any_of(*loop.body(), [](Operation &inner) {
            return inner.getNumRegions() > 0;
          });
    }
  std::vector<Scop> run;
  for (Operation *op = first.op(); deep > 1 && op && run.size() < longest;
       op = op->getNextNode()) {
    if (isa<memref::AllocOp, memref::DeallocOp>(op) ||
        (!op->getNumRegions() && effectOf(op) == Effect::None))
      continue;
    std::optional<Scop> scop = op->hasAttr(scheduledAttrName)
                                   ? std::nullopt
                                   : Scop::of(space, Loop::of(op));
    if (!scop || !walksRows(*scop) ||
        (!run.empty() && scop->range.upper != run.front().range.upper) ||
        !keepsToRows(*scop, *scop, space) ||
        !llvm::all_of(run, [&](const Scop &earlier) {
          return keepsToRows(earlier, *scop, space);
        }))
      break;
    run.push_back(std::move(*scop));
  }
  if (llvm::count_if(run, [](Scop &scop) { return depthOf(scop) > 1; }) < 2)
    run.clear();
  return run;
}

/// Gives each iteration of `blocks` its own `rows` rows of the buffers that are
/// used nowhere else, and there only by the row that `rowOf` gives for an
/// access.
static void shrinkBuffers(RewriterBase &rewriter, Loop blocks, int64_t rows,
                          function_ref<Value(Operation *)> rowOf) {
  SetVector<Value> buffers;
  blocks->walk([&](Operation *op) {
    if (ElementAccess access = ElementAccess::of(op))
      buffers.insert(access.memref());
  });
  for (Value buffer : buffers) {
    auto alloc = buffer.getDefiningOp<memref::AllocOp>();
    // One from further out may carry values to the next iteration of a loop
    // there.
    if (!alloc || alloc->getBlock() != blocks->getBlock() ||
        !isScratch(buffer) || alloc.getType().getRank() == 0 ||
        !llvm::all_of(buffer.getUsers(), [&](Operation *user) {
          return isa<memref::DeallocOp>(user) ||
                 (blocks->isAncestor(user) &&
                  ElementAccess::of(user).subscripts()[0].expand(nullptr) ==
                      rowOf(user));
        }))
      continue;
    SmallVector<OpFoldResult> sizes = alloc.getMixedSizes();
    // One row loses the dimension, so that the next can shrink in its turn.
    if (rows == 1)
      sizes.erase(sizes.begin());
    else
      sizes[0] = rewriter.getIndexAttr(rows);
    rewriter.setInsertionPointToStart(blocks.body());
    Value part = memref::AllocOp::create(rewriter, alloc.getLoc(), sizes,
                                         alloc.getType().getElementType());
    part.getDefiningOp<memref::AllocOp>().setAlignment(64);
    rewriter.setInsertionPoint(blocks.body()->getTerminator());
    memref::DeallocOp::create(rewriter, alloc.getLoc(), part);
    SmallVector<ElementAccess> accesses;
    for (Operation *user : llvm::to_vector(buffer.getUsers())) {
      if (ElementAccess access = ElementAccess::of(user))
        accesses.push_back(access);
      else
        rewriter.eraseOp(user);
    }
    for (ElementAccess access : accesses) {
      SmallVector<IndexExpr> at = access.subscripts();
      if (rows == 1)
        at.erase(at.begin());
      else
        at[0] = at[0] - IndexExpr(blocks.inductionVar()) * rows;
      access.redirect(rewriter, part, at, LoopDialect::Scf);
    }
  }
}

/// Returns the loop over blocks of rows.
static Loop fuseRun(NestEdit &edit, ArrayRef<Scop> run, int64_t rows) {
  RewriterBase &rewriter = edit.rewriter;
  Operation *first = run.front().nest.op(), *last = run.back().nest.op();
  IndexExpr count = run.front().range.upper[0];
  double work = 0;
  for (const Scop &scop : run) {
    for (const ScopStatement &statement : scop.statements)
      work += statement.volume();
    if (depthOf(scop) > 2)
      rows = 1;
  }
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(first->getIterator(), last->getIterator())))
    if (isa<memref::DeallocOp>(op))
      rewriter.moveOpAfter(&op, last);
    else if (!Loop::of(&op))
      rewriter.moveOpBefore(&op, first);

  Location loc = first->getLoc();
  rewriter.setInsertionPoint(first);
  // A single row leaves the threads to the next dimension.
  bool threads = edit.threads > 1 && work >= leastParallelWork &&
                 !isInParallelLoop(first) && count.asConstant() != 1;
  Value lower = emitIndex(rewriter, loc, 0, LoopDialect::Scf);
  Value block = enterLoop(
      rewriter, loc, {LoopRole::Threads}, lower,
      emitIndex(rewriter, loc, count.ceilDiv(rows), LoopDialect::Scf));
  Loop blocks = Loop::of(block.getParentBlock()->getParentOp());
  // As a sequential loop, it would be distributed again.
  if (!threads)
    blocks->setAttr(serialAttrName, rewriter.getUnitAttr());
  IndexExpr start = IndexExpr(block) * rows;
  Bound end{start + rows};
  if (!count.asConstant() || *count.asConstant() % rows)
    end.push_back(count);

  for (const Scop &scop : run) {
    rewriter.setInsertionPoint(blocks.body()->getTerminator());
    Value row = block;
    if (rows > 1) {
      Loop loop = createLoop(rewriter, loc, LoopDialect::Scf, {{start}, end});
      row = loop.inductionVar();
      rewriter.setInsertionPointToStart(loop.body());
    }
    StatementCopier copier(rewriter, scop.nest, scop.nest.inductionVar(), row);
    for (Operation &op : scop.nest.body()->without_terminator())
      copier.copy(&op);
    rewriter.eraseOp(scop.nest.op());
  }
  shrinkBuffers(rewriter, blocks, rows, [&](Operation *access) {
    return rows == 1 ? block
                     : Loop::of(blocks.body()->findAncestorOpInBlock(*access))
                           .inductionVar();
  });
  edit.notes.push_back(
      Finding::note(loc, formatv("fused {0} nests over rows, {1} at a time",
                                 run.size(), rows)));
  return blocks;
}

static void fuseRowsIn(NestEdit &edit, ScopSpace &space, Operation *root,
                       int64_t rows) {
  SmallVector<Loop> nests;
  visitNests(root, [&](Loop nest) {
    nests.push_back(nest);
    return true;
  });
  for (size_t next = 0; next < nests.size();) {
    std::vector<Scop> run;
    space.attempt([&] { run = findRun(space, nests[next]); });
    Loop inner = run.empty() ? nests[next] : fuseRun(edit, run, rows);
    next += std::max<size_t>(run.size(), 1);
    // The nests of a block of several rows are those that were just fused.
    if (run.empty() ||
        llvm::any_of(run, [](Scop &s) { return depthOf(s) > 2; }))
      fuseRowsIn(edit, space, inner.op(), rows);
  }
}

void fuseRows(NestEdit &edit, Operation *function, int64_t rows) {
  ScopSpace space(edit.options);
  fuseRowsIn(edit, space, function, rows);
}

} // namespace nform
