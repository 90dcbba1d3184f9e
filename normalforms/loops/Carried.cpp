#include "normalforms/loops/Carried.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"

namespace nform {

bool fitsInCell(Type type) {
  return type.isIntOrIndexOrFloat() || isa<VectorType, ComplexType>(type);
}

Value createCell(OpBuilder &builder, Operation *user, Type type) {
  Operation *outermost = user;
  for (Operation *op = user->getParentOp();
       isBranch(op) ||
       (isAnyLoop(op) && !(Loop::of(op) && Loop::of(op).isParallel()));
       op = op->getParentOp())
    if (isAnyLoop(op))
      outermost = op;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(outermost);
  return memref::AllocaOp::create(builder, user->getLoc(),
                                  MemRefType::get({}, type));
}

void spill(RewriterBase &rewriter, Value value, ArrayRef<OpOperand *> uses,
           LoopDialect spelling) {
  Operation *definition = value.getDefiningOp();
  Value cell = createCell(rewriter, definition, value.getType());
  rewriter.setInsertionPointAfter(definition);
  createStore(rewriter, value.getLoc(), spelling, value, cell);
  for (OpOperand *use : uses) {
    // Other regions than those of loops and branches may allow no load.
    Operation *reader = use->getOwner();
    for (Operation *op = reader->getParentOp();
         !op->isProperAncestor(definition); op = op->getParentOp())
      if (!isAnyLoop(op) && !isBranch(op))
        reader = op;
    rewriter.setInsertionPoint(reader);
    Value loaded = createLoad(rewriter, value.getLoc(), spelling, cell);
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(loaded); });
  }
}

namespace {

/// Where a carried value lives.
struct Home {
  Value memref;
  SmallVector<IndexExpr> subscripts;
  /// The store of the loop's result to this place, which becomes needless.
  Operation *finalStore = nullptr;
  /// Whether the place holds the first value already.
  bool isInitialized = false;
};

} // namespace

/// Whether `init` was loaded from the place of `store`, with no write since.
static bool isLoadedFrom(Value init, ElementAccess store, Loop loop) {
  ElementAccess load = ElementAccess::of(init.getDefiningOp());
  if (!load || load->getBlock() != loop->getBlock() || !load.isSamePlace(store))
    return false;
  return std::all_of(
      load->getIterator(), loop->getIterator(),
      [](Operation &op) { return effectOf(&op) <= Effect::Reads; });
}

/// The place to which the result is stored, if it is free from the loop on.
static std::optional<Home> findFinalPlace(Loop loop, unsigned position,
                                          Facts &facts) {
  Value result = loop->getResult(position);
  ElementAccess store =
      ElementAccess::of(result.hasOneUse() ? *result.user_begin() : nullptr);
  if (!store || !store.isStore() || store.isVector() ||
      store.value() != result || store->getBlock() != loop->getBlock())
    return std::nullopt;

  Home home{store.memref(), store.subscripts(), store.op()};
  auto isLate = [&](Value value) {
    Operation *op = value.getDefiningOp();
    return op && op->getBlock() == loop->getBlock() &&
           !op->isBeforeInBlock(loop.op());
  };
  for (IndexExpr &subscript : home.subscripts) {
    if (subscript.anyLeaf(isLate))
      subscript = subscript.expand(loop->getParentOp());
    if (subscript.anyLeaf(isLate))
      return std::nullopt;
  }
  if (isLate(home.memref))
    return std::nullopt;
  for (Operation *op = loop.op(); op != store.op(); op = op->getNextNode())
    if (effectOf(op) != Effect::None &&
        !facts.conflicts(store.op(), op, facts.depth(op)).empty())
      return std::nullopt;
  home.isInitialized = isLoadedFrom(loop.inits()[position], store, loop);
  return home;
}

Loop demoteCarried(RewriterBase &rewriter, Loop loop, Facts &facts) {
  SmallVector<Home, 2> homes;
  for (unsigned position = 0; position < loop->getNumResults(); ++position)
    homes.push_back(findFinalPlace(loop, position, facts).value_or(Home()));

  Location loc = loop->getLoc();
  auto load = [&](const Home &home) {
    return createLoad(rewriter, loc, loop.spelling(), home.memref,
                      home.subscripts);
  };
  auto store = [&](Value value, const Home &home) {
    createStore(rewriter, home.finalStore ? home.finalStore->getLoc() : loc,
                loop.spelling(), value, home.memref, home.subscripts);
  };
  SmallVector<Value> unneeded = loop.inits();
  rewriter.setInsertionPoint(loop.op());
  for (auto [home, init] : llvm::zip(homes, loop.inits())) {
    if (!home.memref)
      home.memref = createCell(rewriter, loop.op(), init.getType());
    if (!home.isInitialized)
      store(init, home);
  }

  Loop plain = createLoopLike(rewriter, loop, {});
  Operation *end = plain.body()->getTerminator();
  Operation *yield = loop.body()->getTerminator();
  rewriter.setInsertionPoint(end);
  SmallVector<Value> arguments{plain.inductionVar()};
  llvm::append_range(arguments, llvm::map_range(homes, load));
  rewriter.inlineBlockBefore(loop.body(), end, arguments);
  for (auto [home, next] : llvm::zip(homes, yield->getOperands()))
    store(next, home);
  rewriter.eraseOp(yield);
  llvm::append_range(unneeded, arguments);

  rewriter.setInsertionPoint(loop.op());
  for (auto [home, result] : llvm::zip(homes, loop->getResults())) {
    if (home.finalStore) {
      llvm::append_range(unneeded, home.finalStore->getOperands().drop_front());
      rewriter.eraseOp(home.finalStore);
    } else if (!result.use_empty()) {
      rewriter.replaceAllUsesWith(result, load(home));
    }
  }
  rewriter.eraseOp(loop.op());
  eraseDeadProducers(rewriter, unneeded);
  return plain;
}

void demoteBranchResults(RewriterBase &rewriter, Operation *branch) {
  Location loc = branch->getLoc();
  LoopDialect spelling =
      isa<affine::AffineIfOp>(branch) ? LoopDialect::Affine : LoopDialect::Scf;
  auto cells = llvm::map_to_vector(branch->getResultTypes(), [&](Type type) {
    return createCell(rewriter, branch, type);
  });
  OperationState state(loc, branch->getName(), branch->getOperands(), {},
                       branch->getAttrs());
  state.addRegion();
  state.addRegion();
  rewriter.setInsertionPoint(branch);
  Operation *plain = rewriter.create(state);
  auto results = llvm::map_to_vector(cells, [&](Value cell) {
    return createLoad(rewriter, loc, spelling, cell);
  });
  for (auto [from, to] : llvm::zip(branch->getRegions(), plain->getRegions())) {
    rewriter.inlineRegionBefore(from, to, to.end());
    Operation *yield = to.front().getTerminator();
    rewriter.setInsertionPoint(yield);
    for (auto [value, cell] : llvm::zip(yield->getOperands(), cells))
      createStore(rewriter, loc, spelling, value, cell);
    rewriter.modifyOpInPlace(yield, [&] { yield->setOperands({}); });
  }
  rewriter.replaceOp(branch, results);
}

} // namespace nform
