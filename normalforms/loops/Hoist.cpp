#include "normalforms/loops/Hoist.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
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

/// Whether constant bounds show that `op` runs whenever `loop` is reached.
static bool plainlyRuns(Operation *op, Loop loop) {
  while (op != loop.op()) {
    op = op->getParentOp();
    Loop around = Loop::of(op);
    if (!around || !around.hasSignedRange())
      return false;
    for (unsigned dim = 0; dim < around.rank(); ++dim) {
      LoopRange range = around.range(dim);
      for (const IndexExpr &lower : range.lower)
        for (const IndexExpr &upper : range.upper)
          if ((upper - lower).asConstant().value_or(0) < 1)
            return false;
    }
  }
  return true;
}

/// Whether the block of the load also stores to that very place.
static bool isPlainlyOverwritten(Operation *op) {
  Access load = Access::of(op);
  return load && llvm::any_of(load.memref().getUsers(), [&](Operation *user) {
           Access store = Access::of(user);
           return user->getBlock() == op->getBlock() && store &&
                  store.isStore() && store.isSamePlace(load);
         });
}

/// An op that makes a load from `memref` undefined at `loop` although it is in
/// bounds: a free, or a write by another trip of a parallel loop around.
static Operation *findHazard(Value memref, Loop loop, Facts &facts) {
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

/// Whether `op` gives no poison unless an operand is poison.
static bool onlyPassesPoison(Operation *op) {
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      flags && (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap()))
    return false;
  StringRef verb = op->getName().stripDialect();
  return llvm::is_contained({"affine", "arith", "index"},
                            op->getName().getDialectNamespace()) &&
         !op->getNumRegions() && isMemoryEffectFree(op) &&
         !verb.starts_with("sh") && !verb.ends_with("linearize_index") &&
         !op->getInherentAttr("isExact").value_or(nullptr) &&
         llvm::all_of(op->getOperandTypes(),
                      [](Type type) { return type.isIntOrIndex(); });
}

/// A subscript that is in bounds whatever its data may still be poison, as
/// `x mod n` is where `x` was loaded from memory that is not yet written.
static bool mayHavePoisonSubscript(Operation *load) {
  SetVector<Value> pending(llvm::from_range, load->getOperands().drop_front());
  for (size_t next = 0; next < pending.size(); ++next) {
    Value value = pending[next];
    if (Operation *op = value.getDefiningOp()) {
      if (isa<ShapedDimOpInterface>(op))
        continue;
      if (!onlyPassesPoison(op))
        return true;
      pending.insert_range(op->getOperands());
      continue;
    }
    Block *block = value.getParentBlock();
    auto loop = dyn_cast<LoopLikeOpInterface>(block->getParentOp());
    auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
    if (counters ? !llvm::is_contained(*counters, value)
                 : block->getParentOp() != enclosingFunction(load) ||
                       !block->isEntryBlock())
      return true;
  }
  return false;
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
    Access load = Access::of(op);
    if (!load || mayHavePoisonSubscript(op) ||
        !facts.isInBoundsAt(op, loop.op()))
      return refuse("it may be undefined where it does not run now", zeroTrips);
    if (Operation *hazard = findHazard(load.memref(), loop, facts))
      return refuse(formatv("line {0} may free or write the buffer where it "
                            "does not run now",
                            Position(hazard->getLoc()).line),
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
