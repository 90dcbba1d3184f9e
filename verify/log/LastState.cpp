#include "verify/log/LastState.h"

#include "support/SymbolUses.h"
#include "verify/driver/Pairing.h"
#include "verify/foreign/Structure.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform {
using foreign::isFunctionLike;
using foreign::symbolNameOf;

/// Visits `root` and the ops in it, but for the code in functions.
static void forEachOuterOp(Operation *root,
                           function_ref<void(Operation *)> visit) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isFunctionLike(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

void LastState::index(Operation *root, bool adds) {
  forEachOuterOp(root, [&](Operation *op) {
    if (op != root && !isFunctionLike(op) && !foreign::isContainer(op) &&
        symbolNameOf(op).empty())
      return;
    if (adds)
      named[symbolNameOf(op)].insert(op);
    else
      named[symbolNameOf(op)].remove(op);
  });
}

void LastState::replace(Operation *old, Operation *op) {
  if (old) {
    op->moveBefore(old);
    index(old, /*adds=*/false);
    old->erase();
  } else {
    op->moveBefore(&roots, roots.end());
  }
  index(op, /*adds=*/true);
}

void LastState::loseTrack() { stale.insert_range(named.keys()); }

/// How much of what two containers hold has the same names, from 0 to 1: at any
/// depth, and directly.
static std::pair<double, size_t> likeness(Operation *a, Operation *b) {
  auto namesIn = [](Operation *root, bool isDirect) {
    DenseSet<StringRef> names;
    forEachOuterOp(root, [&](Operation *op) {
      if (op != root && !symbolNameOf(op).empty() &&
          (!isDirect || op->getParentOp() == root))
        names.insert(symbolNameOf(op));
    });
    return names;
  };
  auto shared = [&](bool isDirect) {
    DenseSet<StringRef> others = namesIn(b, isDirect);
    return llvm::count_if(namesIn(a, isDirect), [&](StringRef name) {
      return others.contains(name);
    });
  };
  size_t common = shared(false),
         all = namesIn(a, false).size() + namesIn(b, false).size() - common;
  return {all ? static_cast<double>(common) / static_cast<double>(all) : 1,
          shared(true)};
}

SmallVector<Operation *> LastState::candidatesFor(Operation *op) const {
  auto found = named.find(symbolNameOf(op));
  if (found == named.end())
    return {};
  bool isFunction = isFunctionLike(op);
  SmallVector<Operation *> alike;
  std::pair<double, size_t> best{0, 0};
  for (Operation *old : found->second) {
    if (isFunction ? !isFunctionLike(old) : old->getName() != op->getName())
      continue;
    std::pair<double, size_t> score = isFunction ? best : likeness(old, op);
    if (score > best)
      alike.clear();
    if (score >= best &&
        (score.first > 0 || !symbolNameOf(op).empty() || isFunction))
      alike.push_back(old);
    best = std::max(best, score);
  }
  // Of several, one that is the same has most likely been left alone.
  if (auto *same = llvm::find_if(
          alike, [&](Operation *old) { return isSameOp(old, op); });
      alike.size() > 1 && same != alike.end())
    return {*same};
  return alike;
}

/// Declares what `module` calls or loads, and lacks. Returns whether it lacked
/// a global, which may well be a constant.
static bool declareMissing(ModuleOp module) {
  SymbolTable table(module);
  OpBuilder builder(module.getContext());
  SmallVector<Operation *> users;
  module->walk([&](SymbolUserOpInterface user) { users.push_back(user); });
  bool lacksGlobal = false;
  for (Operation *user : users) {
    if (user->getParentOfType<ModuleOp>() != module)
      continue;
    Location loc = user->getLoc();
    if (auto call = dyn_cast<func::CallOp>(user);
        call && !table.lookup(call.getCallee())) {
      auto callee =
          func::FuncOp::create(loc, call.getCallee(), call.getCalleeType());
      callee.setPrivate();
      table.insert(callee);
    } else if (auto call = dyn_cast<LLVM::CallOp>(user);
               call && call.getCallee() && !table.lookup(*call.getCallee())) {
      table.insert(LLVM::LLVMFuncOp::create(builder, loc, *call.getCallee(),
                                            call.getCalleeFunctionType()));
    } else if (auto use = dyn_cast<memref::GetGlobalOp>(user);
               use && !table.lookup(use.getName())) {
      table.insert(memref::GlobalOp::create(
          builder, loc, use.getName(), builder.getStringAttr("private"),
          use.getType(), Attribute(), /*constant=*/false, IntegerAttr()));
      lacksGlobal = true;
    }
  }
  return lacksGlobal;
}

static OwningOpRef<ModuleOp> copyAsModule(Operation *op) {
  if (auto module = dyn_cast<ModuleOp>(op))
    return module.clone();
  return std::move(FunctionCopy(op).module);
}

/// The old state of a container of which only parts have been dumped. They are
/// no longer roots.
OwningOpRef<ModuleOp>
LastState::gather(Operation *container, Change &change,
                  function_ref<bool(StringRef)> isShownLater) {
  OwningOpRef<ModuleOp> before = copyAsModule(container);
  SmallVector<std::pair<Operation *, Operation *>> known;
  before->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == *before)
      return WalkResult::advance();
    SmallVector<Operation *> olds = candidatesFor(op);
    if (olds.size() == 1 && olds[0]->getBlock() == &roots &&
        !llvm::is_contained(llvm::make_second_range(known), olds[0])) {
      known.emplace_back(op, olds[0]);
      return WalkResult::skip();
    }
    if (foreign::isContainer(op))
      return WalkResult::advance();
    if (!symbolNameOf(op).empty() &&
        (!isFunctionLike(op) || !op->getRegion(0).empty()))
      change.unseen.push_back("@" + symbolNameOf(op).str());
    return WalkResult::skip();
  });
  if (known.empty())
    return nullptr;
  for (auto [op, old] : known) {
    index(old, /*adds=*/false);
    old->moveBefore(op);
    op->erase();
  }
  for (Operation &gone : llvm::make_early_inc_range(roots))
    if (isFunctionLike(&gone) && !isShownLater(symbolNameOf(&gone)) &&
        !before->lookupSymbol(symbolNameOf(&gone))) {
      index(&gone, /*adds=*/false);
      gone.moveBefore(before->getBody(), before->getBody()->end());
    }
  return before;
}

LastState::Change
LastState::update(Operation *op, function_ref<bool(StringRef)> isShownLater) {
  Change change;
  SmallVector<Operation *> olds = candidatesFor(op);
  if (olds.size() > 1) {
    change.isAmbiguous = true;
    for (Operation *old : olds)
      forEachOuterOp(old,
                     [&](Operation *in) { stale.insert(symbolNameOf(in)); });
    return change;
  }
  forEachOuterOp(op, [&](Operation *inner) {
    if (isFunctionLike(inner) && stale.erase(symbolNameOf(inner)))
      change.doubt = "an earlier dump could not be followed, so the "
                     "difference may be another pass's";
  });
  Operation *old = olds.empty() ? nullptr : olds[0];
  if (old && isSameOp(old, op))
    return {};
  if (old)
    change.before = copyAsModule(old);
  else if (!isFunctionLike(op))
    change.before = gather(op, change, isShownLater);
  else if (!op->getRegion(0).empty())
    change.unseen.push_back("@" + symbolNameOf(op).str());
  replace(old, op);
  if (!change.before)
    return change;
  change.after = copyAsModule(op);
  for (ModuleOp module : {*change.before, *change.after})
    if (declareMissing(module))
      change.doubt = "the log does not show a global that it uses, which may "
                     "be a constant; --mlir-print-ir-module-scope shows it";
  return change;
}

} // namespace nform
