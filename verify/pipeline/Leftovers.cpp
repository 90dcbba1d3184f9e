#include "verify/pipeline/Leftovers.h"

#include "verify/driver/Coverage.h"

namespace nform {

static SmallVector<Operation *> topLevelOps(ModuleOp module) {
  return llvm::to_vector(llvm::make_pointer_range(module.getOps()));
}

static SmallVector<FunctionOpInterface> privateDefinitions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<FunctionOpInterface>(), [](FunctionOpInterface function) {
        return function.isPrivate() && !function.isExternal();
      });
}

/// A copy of `module` without those of `callees` that nothing else can reach.
static OwningOpRef<ModuleOp>
withoutDeadCallees(ModuleOp module, const DenseSet<StringAttr> &callees) {
  OwningOpRef<ModuleOp> copy = module.clone();
  SmallVector<Operation *> members = topLevelOps(*copy);
  Coverage live(members);
  SetVector<Operation *> suspects;
  for (FunctionOpInterface function : privateDefinitions(*copy))
    if (callees.contains(function.getNameAttr()) && !live.escapes(function))
      suspects.insert(function);
  for (Operation *member : members)
    if (!suspects.contains(member))
      live.add(member);
  for (Operation *function : suspects)
    if (!live.covers(function))
      function->erase();
  return copy;
}

ProofChain::Checker ignoringLeftovers(ProofChain::Checker checker,
                                      ModuleOp start) {
  SmallVector<FunctionOpInterface> functions = privateDefinitions(start);
  if (functions.empty())
    return checker;
  SmallVector<Operation *> members = topLevelOps(start);
  Coverage exported(members);
  for (Operation *member : members)
    if (auto symbol = dyn_cast<SymbolOpInterface>(member);
        symbol && symbol.isPublic())
      exported.add(member);
  DenseSet<StringAttr> callees;
  for (FunctionOpInterface function : functions)
    if (exported.covers(function))
      callees.insert(function.getNameAttr());
  return [checker = std::move(checker), callees](
             ArrayRef<ModulePair> pairs, const Options &options, Goal goal) {
    DenseMap<Operation *, OwningOpRef<ModuleOp>> copies;
    auto prune = [&](ModuleOp module) {
      OwningOpRef<ModuleOp> &copy = copies[module];
      if (!copy)
        copy = withoutDeadCallees(module, callees);
      return *copy;
    };
    std::vector<ModulePair> pruned;
    for (ModulePair pair : pairs)
      pruned.push_back({prune(pair.before), prune(pair.after)});
    return checker(pruned, options, goal);
  };
}

} // namespace nform
