// Removes what hides a nest's dependences, or adds false ones.

#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Carried.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Overlap.h"
#include "normalforms/loops/Sequentialize.h"
#include "normalforms/loops/nest/Nest.h"
#include "schedule/nests/Scop.h"
#include "support/Alias.h"
#include "support/Slices.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "support/SymbolUses.h"

namespace nform {

static void spellCopyAsLoops(RewriterBase &rewriter, memref::CopyOp copy) {
  Location loc = copy.getLoc();
  rewriter.setInsertionPoint(copy);
  SmallVector<IndexExpr> at;
  for (OpFoldResult size : mixedSizesOf(rewriter, loc, copy.getSource())) {
    Loop loop = createLoop(rewriter, loc, LoopDialect::Scf,
                           {{0}, {IndexExpr::of(size)}});
    at.emplace_back(loop.inductionVar());
    rewriter.setInsertionPointToStart(loop.body());
  }
  Value element =
      createLoad(rewriter, loc, LoopDialect::Scf, copy.getSource(), at);
  createStore(rewriter, loc, LoopDialect::Scf, element, copy.getTarget(), at);
  rewriter.eraseOp(copy);
}

/// A callee cannot take it that its arguments are apart; its caller may know.
static void inlineLoopCalls(RewriterBase &rewriter, Operation *function) {
  SmallVector<func::CallOp> calls;
  // Only at the top of a function is each argument an affine symbol.
  llvm::append_range(calls, function->getRegion(0).getOps<func::CallOp>());
  // Recursion ends at this number too.
  constexpr size_t most = 64;
  for (size_t next = 0; next < std::min(calls.size(), most); ++next) {
    func::CallOp call = calls[next];
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee || callee == function || !callee.getBody().hasOneBlock() ||
        !callee.isPrivate() || callee.getNoInline() ||
        callee->hasAttr("llvm.linkage") ||
        !isa<func::ReturnOp>(callee.front().back()) || !hasLoop(callee))
      continue;
    // A private function knows no more of its own arguments than a callee does.
    auto isOwnBuffer = [](Value operand) {
      return isa<BaseMemRefType>(operand.getType()) &&
             baseOfViews(operand).getDefiningOp();
    };
    if (cast<SymbolOpInterface>(function).isPrivate() &&
        llvm::none_of(call.getOperands(), isOwnBuffer))
      continue;
    IRMapping copies;
    copies.map(callee.getArguments(), call.getOperands());
    rewriter.setInsertionPoint(call);
    for (Operation &op : callee.front().without_terminator())
      if (auto inner = dyn_cast<func::CallOp>(rewriter.clone(op, copies)))
        calls.push_back(inner);
    rewriter.replaceOp(
        call, llvm::map_to_vector(callee.front().back().getOperands(),
                                  [&](Value v) { return copies.lookup(v); }));
  }
}

static void hoistInvariants(RewriterBase &rewriter, Loop nest) {
  nest->walk<WalkOrder::PreOrder>([&](Operation *op) {
    // The region of any other op, such as a mask, may give its ops meaning.
    if (op->getNumRegions() && !isAnyLoop(op) && !isBranch(op))
      return WalkResult::skip();
    if (isSafeToSpeculate(op) &&
        llvm::none_of(op->getOperands(),
                      [&](Value operand) { return nest.defines(operand); })) {
      rewriter.moveOpBefore(op, nest.op());
      return WalkResult::skip();
    }
    return WalkResult::advance();
  });
}

/// Whether the nest has only scalar accesses, and its bounds and subscripts are
/// sums of counters and of values from outside.
static bool isRegular(Loop nest, const Options &options) {
  auto isIrregular = [&](const IndexExpr &written) {
    IndexExpr expr = written.expand(nullptr);
    return llvm::any_of(expr.terms(), [&](const IndexExpr::Term &term) {
      auto argument = dyn_cast_if_present<BlockArgument>(term.atom.value);
      Loop loop =
          Loop::of(argument ? argument.getOwner()->getParentOp() : nullptr);
      return (!loop || argument.getArgNumber() >= loop.rank()) &&
             IndexExpr(term.atom).anyLeaf(
                 [&](Value leaf) { return nest.defines(leaf); });
    });
  };
  bool regular = true;
  DenseMap<Value, bool> written;
  nest->walk([&](Operation *op) {
    if (ElementAccess access = ElementAccess::of(op)) {
      regular &=
          !access.isVector() && llvm::none_of(access.subscripts(), isIrregular);
      written[access.memref()] |= access.isStore();
    } else if (Loop loop = Loop::of(op)) {
      regular &= loop.hasSignedRange() && !op->hasAttr("mapping") &&
                 llvm::all_of(op->getResultTypes(),
                              [](Type type) { return type.isIntOrFloat(); });
      for (unsigned dim : llvm::seq(regular ? loop.rank() : 0))
        regular &= llvm::none_of(loop.range(dim).expand(nullptr).constraintsOn(
                                     loop.inductionVar(dim)),
                                 isIrregular);
    } else {
      regular &= isBranch(op) || op->hasTrait<OpTrait::IsTerminator>() ||
                 isa<memref::AllocaOp>(op) ||
                 (!op->getNumRegions() && effectOf(op) == Effect::None);
    }
  });
  for (auto [x, isWritten] : written)
    for (Value y : llvm::make_first_range(written))
      regular &= !isWritten || !(x == y ? mayOverlapItself(x)
                                        : mayShareMemory(x, y, options));
  return regular;
}

/// Gives each iteration its own copy of a scalar, along the loops that the
/// subscripts around it follow. The copies then take no more room than an
/// array.
static void expandCells(RewriterBase &rewriter, Loop nest) {
  for (auto [cell, fresh] : findPrivateBuffers(nest)) {
    if (!isCell(cell))
      continue;
    SmallVector<Loop> along;
    fresh->walk([&, fresh = fresh](Operation *op) {
      ElementAccess access = ElementAccess::of(op);
      if (!access || !access.isStore())
        return;
      auto followed =
          llvm::filter_to_vector(loopsDownTo(nest, fresh), [&](Loop loop) {
            return llvm::any_of(access.subscripts(), [&](const IndexExpr &at) {
              return at.expand(nullptr).uses(loop.inductionVar());
            });
          });
      if (followed.size() > along.size())
        along = followed;
    });
    if (std::optional<Expansion> expansion = Expansion::plan(cell, nest, along);
        expansion && (!along.empty() || nest.defines(cell)))
      expansion->apply(rewriter);
  }
}

/// Uses the value that was stored in a local variable, where no loop is
/// between.
static void forwardCells(RewriterBase &rewriter, Operation *function) {
  SmallVector<Operation *> cells;
  function->walk([&](memref::AllocaOp slot) { cells.push_back(slot); });
  for (Operation *cell : cells) {
    if (!isCell(cell->getResult(0)))
      continue;
    bool isRead = false;
    for (Operation *user : llvm::to_vector(cell->getUsers())) {
      if (!ElementAccess::of(user) || ElementAccess::of(user).isStore())
        continue;
      Operation *store = findOnlyStoreSeenBy(user);
      if (store && Loop::around(store) == Loop::around(user))
        rewriter.replaceOp(user, ElementAccess::of(store).value());
      else
        isRead = true;
    }
    if (isRead)
      continue;
    for (Operation *user : llvm::to_vector(cell->getUsers()))
      rewriter.eraseOp(user);
    rewriter.eraseOp(cell);
  }
}

/// Calls `change` on the outermost regular nests until it changes none. It must
/// change one at most by each call, and may replace it.
static void rewriteRegularNests(NestEdit &edit, Operation *function,
                                function_ref<bool(Loop)> change) {
  for (bool again = true; std::exchange(again, false);)
    visitNests(function, [&](Loop nest) {
      if (!isRegular(nest, edit.options))
        return false;
      again |= change(nest);
      return true;
    });
}

/// The first loop in `nest`, inner ones first, that passes `test`.
static Loop findLoop(Loop nest, function_ref<bool(Loop)> test) {
  Loop found;
  nest->walk([&](Operation *op) {
    if (Loop loop = Loop::of(op); loop && !found && test(loop))
      found = loop;
  });
  return found;
}

void exposeNests(NestEdit &edit, Operation *function) {
  RewriterBase &rewriter = edit.rewriter;
  inlineLoopCalls(rewriter, function);
  ReferencedSymbols referenced;
  if (cast<SymbolOpInterface>(function).isPublic())
    (void)referenced.mayInclude(function);
  FrozenReferences frozen(referenced);
  SmallVector<memref::CopyOp> copies;
  function->walk([&](memref::CopyOp copy) {
    if (isa<MemRefType>(copy.getSource().getType()) &&
        isa<MemRefType>(copy.getTarget().getType()) &&
        !mayShareMemory(copy.getSource(), copy.getTarget(), edit.options))
      copies.push_back(copy);
  });
  for (memref::CopyOp copy : copies)
    spellCopyAsLoops(rewriter, copy);
  forwardCells(rewriter, function);
  visitNests(function, [&](Loop nest) {
    hoistInvariants(rewriter, nest);
    return false;
  });

  rewriteRegularNests(edit, function, [&](Loop nest) {
    Loop loop = findLoop(nest, [](Loop each) { return each.isParallel(); });
    return loop && sequentialize(rewriter, loop).changed;
  });
  rewriteRegularNests(edit, function, [&](Loop nest) {
    Loop loop = findLoop(nest, [](Loop each) {
      return each->getNumResults() && !each.isParallel();
    });
    if (loop) {
      FactsCache facts(edit.options);
      demoteCarried(rewriter, loop, facts.of(loop.op()));
    }
    return static_cast<bool>(loop);
  });
  rewriteRegularNests(edit, function, [&](Loop nest) {
    Workspace workspace(edit.options);
    return sinkValues(Nest(nest), rewriter, workspace).changed ||
           spillValues(Nest(nest), rewriter, workspace).changed;
  });
  rewriteRegularNests(edit, function, [&](Loop nest) {
    expandCells(rewriter, nest);
    return false;
  });
}

} // namespace nform
