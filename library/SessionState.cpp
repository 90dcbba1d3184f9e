#include "library/SessionState.h"

#include "normalforms/Builtin.h"
#include "rewrite/Scope.h"
#include "schedule/contracts/Load.h"
#include "support/SymbolUses.h"
#include "verify/Verify.h"
#include "verify/facts/Facts.h"

namespace nform {

const Registry &Session::State::registry() const {
  return ownRegistry ? *ownRegistry : builtinRegistry();
}

Registry &Session::State::editRegistry() {
  table.reset();
  // Its memos know rules by their addresses.
  workspace.reset();
  if (!ownRegistry)
    ownRegistry = makeBuiltinRegistry();
  return *ownRegistry;
}

const ContractTable &Session::State::contracts() {
  if (!table) {
    table = loadContracts(registry());
    for (const Contract &contract : ownContracts)
      table->add(contract);
  }
  return *table;
}

void Session::State::add(Contract contract) {
  table.reset();
  ownContracts.push_back(std::move(contract));
}

Workspace &Session::State::enter(Operation *op) {
  // Solvers are made with their limits, which are for one call.
  const Budget &budget = options.budget;
  if (!workspace || options.timeout || budget.deadline || budget.steps ||
      budget.memory)
    workspace.emplace(options.startingNow());
  else if (!fingerprint || isInParallelPass(&context) ||
           *fingerprint != OperationFingerPrint(topLevelOp(op)))
    workspace->invalidateAll();
  fingerprint.reset();
  return *workspace;
}

void Session::State::leave(Operation *op) {
  // A fingerprint costs a walk of the module, which only dependences repay.
  if (workspace && workspace->has<FactsCache>() && !isInParallelPass(&context))
    fingerprint.emplace(topLevelOp(op));
}

void Session::State::checkContext(Operation *op) const {
  if (!op)
    throw InputError({}, "the op is null");
  if (op->getContext() != &context)
    throw InputError(op->getLoc(), "this is not in the session's MLIRContext");
}

const Form &Session::State::formFor(Operation *root, StringRef name) const {
  checkContext(root);
  const Form &form = registry().forms.get(name);
  if (auto module = dyn_cast<ModuleOp>(root))
    checkAssumptions(module, options);
  return form;
}

} // namespace nform
