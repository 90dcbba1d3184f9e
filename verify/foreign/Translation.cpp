#include "verify/foreign/Translation.h"

#include "verify/foreign/Expand.h"
#include "verify/foreign/Reader.h"
#include "verify/foreign/Sources.h"
#include "verify/foreign/Structure.h"
#include "verify/foreign/Syntax.h"
#include "verify/local/AlignedProgram.h"

namespace nform::foreign {

bool Translation::isNeeded(ModulePair pair, const Declarations *declarations) {
  if (declarations || !pair.before->getContext()->allowsUnregisteredDialects())
    return declarations;
  auto isForeign = [](Operation *op) {
    auto hasSpace = [](Value value) {
      auto type = dyn_cast<BaseMemRefType>(value.getType());
      return type && !foreignSpaceOf(type).empty();
    };
    return !op->isRegistered() || op->hasAttr(unreadAttribute) ||
                   llvm::any_of(op->getOperands(), hasSpace)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return pair.before->walk(isForeign).wasInterrupted() ||
         pair.after->walk(isForeign).wasInterrupted();
}

Translation::Translation(ModulePair pair, const Declarations *declarations)
    : before(pair.before.clone()), after(pair.after.clone()) {
  static const Declarations none;
  for (ModuleOp module : {*before, *after})
    adoptStructure(module, caveats);
  Pairing plain(*before, *after);
  ChangeDetector changes;
  for (FunctionPair functions :
       llvm::concat<FunctionPair>(plain.pairs, plain.orphans))
    if (changes.isUnchanged(functions))
      unchanged.insert(functions.before);
  for (ModuleOp module : {*before, *after})
    expandDeclared(module, declarations ? *declarations : none, caveats);
  DenseSet<StringAttr> called;
  for (ModuleOp module : {*before, *after})
    module.walk([&](CallOpInterface call) {
      if (auto name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee()))
        called.insert(name.getLeafReference());
    });
  Pairing pairing(*before, *after);
  for (FunctionPair functions : pairing.pairs)
    if (declarations && !isUnchanged(functions) &&
        !called.contains(functions.before.getNameAttr()))
      translate(functions, *declarations);
}

void Translation::translate(FunctionPair pair,
                            const Declarations &declarations) {
  Caveats own = caveats.lookup(pair.before);
  caveats.erase(pair.before);
  try {
    settleGrid(pair, declarations, own);
    if (FunctionOpInterface lowered = lowerSources(pair, declarations, own)) {
      pair.before = lowered;
      // BEFORE had no layout, and so is right for any that fits its `index`.
      Operation *home = lowered->getParentOp();
      if (layoutAround(lowered).empty())
        for (NamedAttribute layout : layoutAround(pair.after))
          home->setAttr(layout.getName(), layout.getValue());
    } else {
      passSources(pair, declarations, own);
    }
  } catch (const InputError &error) {
    own.gap = error.finding;
  }
  caveats[pair.before] = std::move(own);
}

Caveats Translation::caveatsOf(FunctionPair pair) const {
  Caveats all = caveats.lookup(pair.before);
  SymbolTableCollection symbols;
  SmallVector<Operation *> parts{nullptr};
  for (FunctionOpInterface function : {pair.before, pair.after})
    llvm::append_range(parts, local::withCallees(function, symbols));
  for (Operation *part : parts) {
    Caveats own = caveats.lookup(part);
    for (std::string &assumption : own.assumptions)
      all.assume(std::move(assumption));
    if (part && part != pair.before)
      llvm::append_range(all.obstacles, own.obstacles);
    if (part)
      llvm::append_range(all.obstacles, differencesIn(part));
    if (auto unread = part
                          ? part->getAttrOfType<DictionaryAttr>(unreadAttribute)
                          : nullptr)
      for (NamedAttribute attribute : unread)
        all.assume(formatv("the attribute '{0}' of a function does not change "
                           "what its body computes",
                           attribute.getName().getValue()));
  }
  if (pair.before->getAttr(unreadAttribute) !=
      pair.after->getAttr(unreadAttribute))
    all.gap = Finding::note(pair.after.getLoc(),
                            "it has attributes that have no semantics, and "
                            "are not the same on both sides");
  return all;
}

std::vector<std::string> undeclaredOps(FunctionPair pair) {
  std::set<std::string> names;
  SymbolTableCollection symbols;
  for (FunctionOpInterface function : {pair.before, pair.after})
    for (Operation *part : local::withCallees(function, symbols))
      part->walk([&](Operation *op) {
        if (!op->isRegistered() &&
            op->getName().getDialectNamespace() != declaredDialect &&
            (op->getNumResults() || op != &op->getBlock()->back()))
          names.insert(ownNameOf(op).str());
      });
  return {names.begin(), names.end()};
}

} // namespace nform::foreign
