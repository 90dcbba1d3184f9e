#include "normalforms/loops/Hoist.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Poison.h"
#include "normalforms/loops/Sample.h"
#include "rewrite/Scope.h"
#include "verify/facts/Facts.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

bool isInvariant(Operation *op, Loop loop) {
  auto isInside = [&](Value value) { return loop.defines(value); };
  return llvm::none_of(op->getOperands(), isInside) &&
         !op->hasTrait<OpTrait::IsTerminator>() &&
         (!op->getNumRegions() || llvm::none_of(valuesUsedBy(op), isInside)) &&
         effectOf(op) <= Effect::Reads;
}

/// Whether the block of the load also stores to that very place.
static bool isPlainlyOverwritten(Operation *op) {
  ElementAccess load = ElementAccess::of(op);
  return load && llvm::any_of(load.memref().getUsers(), [&](Operation *user) {
           ElementAccess store = ElementAccess::of(user);
           return user->getBlock() == op->getBlock() && store &&
                  store.isStore() && store.isSamePlace(load);
         });
}

/// An op that makes a load from `memref` undefined at `loop` although it is in
/// bounds: a free, or a write by another iteration of a parallel loop around.
static Operation *findFreeOrWrite(Value memref, Loop loop, Facts &facts) {
  Operation *parallel = nullptr;
  for (Loop outer = Loop::around(loop.op()); outer;
       outer = Loop::around(outer.op()))
    if (outer.isParallel())
      parallel = outer.op();
  for (Operation *op = loop.op(); op; op = op->getParentOp())
    if (op->getName().getStringRef() == "gpu.launch")
      parallel = op;

  // A free after the loop is harmless, unless the loop can run again after it.
  Operation *function = enclosingFunction(loop.op());
  auto isAfterLoop = [&](Operation *free) {
    Operation *around = free->getBlock()->findAncestorOpInBlock(*loop.op());
    Operation *origin = memref.getParentRegion()->getParentOp();
    return around && around->isBeforeInBlock(free) &&
           (free->getParentOp() == function || free->getParentOp() == origin);
  };
  for (const MemoryAccess *access : facts.accesses(function)) {
    bool frees = isa<memref::DeallocOp>(access->op) && !isAfterLoop(access->op);
    bool races =
        access->isWrite && parallel && parallel->isAncestor(access->op);
    if ((frees || races) && (!access->memref || access->memref == memref ||
                             facts.mayOverlap(access->memref, memref)))
      return access->op;
  }
  return nullptr;
}

bool canHoist(Operation *op, Loop loop, Workspace &workspace,
              std::optional<Finding> *why) {
  if (isSafeToSpeculate(op))
    return true;
  bool reads = effectOf(op) == Effect::Reads;
  bool runs = plainlyRuns(op, loop);
  if (runs && !reads)
    return true;
  if (!why && (isPlainlyOverwritten(op) ||
               sampleSkippedFault(op, loop, workspace.options)))
    return false;
  auto refuse = [&](const Twine &reason, auto explain) {
    if (why) {
      *why = Finding::error(op->getLoc(),
                            "this op cannot leave the loop: " + reason);
      (*why)->notes = explain();
    }
    return false;
  };

  Facts &facts = workspace.get<FactsCache>().of(op);
  if (!runs && facts.maySkip(op, loop.op())) {
    auto zeroTrips = [&] {
      return std::vector{facts.explainSkip(op, loop.op())};
    };
    ElementAccess load = ElementAccess::of(op);
    // `x mod n` is in bounds whatever `x` is, but may still be poison.
    if (!load || mayBePoison(op->getOperands().drop_front()) ||
        !facts.isInBoundsAt(op, loop.op()))
      return refuse("it may be undefined where it does not run now", zeroTrips);
    if (Operation *blocker = findFreeOrWrite(
            load.memref(), loop,
            workspace.get<FactsCache>().of(enclosingFunction(op))))
      return refuse(formatv("line {0} may free or write the buffer where it "
                            "does not run now",
                            Position(blocker->getLoc()).line),
                    zeroTrips);
  }
  if (!reads)
    return true;
  std::vector<Dependence> writes =
      facts.dependences(loop.op(), op, facts.depth(loop.op()));
  return writes.empty() || refuse("the loop may write what it reads", [&] {
           return facts.explain(writes.front());
         });
}

bool hoistFrom(RewriterBase &rewriter, Loop loop, ArrayRef<Operation *> ops,
               Workspace &workspace) {
  // What an op holds leaves with it.
  auto isLeft = [&](Operation *op) { return loop.op()->isAncestor(op); };
  // These need no facts, so each can follow the last at once.
  bool moved = false;
  for (Operation *op : ops)
    if (isLeft(op) && isInvariant(op, loop) && isSafeToSpeculate(op)) {
      rewriter.moveOpBefore(op, loop.op());
      moved = true;
    }
  if (moved)
    return true;
  auto leaving = llvm::filter_to_vector(ops, [&](Operation *op) {
    return isInvariant(op, loop) && canHoist(op, loop, workspace);
  });
  for (Operation *op : leaving)
    if (isLeft(op))
      rewriter.moveOpBefore(op, loop.op());
  return !leaving.empty();
}

} // namespace nform
