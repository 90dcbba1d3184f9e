// Decides whether a call can fault, as it would take the interpreter with it.

#include "python/engine/Engine.h"
#include "verify/Assumption.h"
#include "verify/prove/Obligations.h"

namespace nform::cli {
using namespace model;

/// A function with the arguments of `function` that does nothing. What is safe
/// wherever that is defined, is safe everywhere.
static OwningOpRef<func::FuncOp> idleTwinOf(func::FuncOp function) {
  OpBuilder builder(function.getContext());
  auto twin = func::FuncOp::create(
      function.getLoc(), "idle",
      builder.getFunctionType(function.getArgumentTypes(), {}));
  builder.setInsertionPointToEnd(twin.addEntryBlock());
  func::ReturnOp::create(builder, function.getLoc());
  return twin;
}

static Outcome judgeHazards(Invocation &invocation, func::FuncOp function,
                            isl::ctx isl) {
  const Options &options = invocation.options;
  Parameters parameters(isl);
  std::vector<std::string> facts = invocation.values("--given");
  llvm::append_range(facts, options.assumptions);
  for (const std::string &text : facts) {
    Assumption fact = Assumption::parse(text, function.getContext());
    if (fact.appliesTo(function.getArgumentTypes()))
      parameters.assume(fact, function.getArgumentTypes());
    if (!parameters.isRelevant(poly::universe(isl, 0))) {
      invocation.report.add(
          Finding::error({}, "they break the assumption '" + text + "'"));
      return Outcome::Refuted;
    }
  }

  OwningOpRef<ModuleOp> holder = ModuleOp::create(function.getLoc());
  func::FuncOp twin = idleTwinOf(function).release();
  holder->push_back(twin);
  prover::ModelledFunction idle(Model::Before, twin, twin, parameters, options);
  prover::ModelledFunction real(Model::After, function, function, parameters,
                                options);
  prover::Walk walk(idle.model, real.model);
  Outcome outcome = Outcome::Proved;
  for (const UBCondition &ub : real.model.ubConditions) {
    if (prover::unprovedPart(walk, idle, ub).is_empty())
      continue;
    std::optional<isl::set> instances = real.model.instancesOf(ub);
    if (instances && ub.certain && !ub.scope->guard &&
        !parameters.isRelevant(poly::universe(isl, 0).intersect_params(
            instances->params().complement()))) {
      invocation.report.findings = {
          Finding::error(ub.op->getLoc(), "they lead to " + ub.what)};
      return Outcome::Refuted;
    }
    if (std::exchange(outcome, Outcome::Unknown) == Outcome::Proved)
      invocation.report.add(
          Finding::note(ub.op->getLoc(), "cannot rule out " + ub.what));
  }
  return outcome;
}

/// Proved if no call with the given sizes faults, refuted if each does.
static Outcome runSafety(Invocation &invocation) {
  OwningOpRef<ModuleOp> module = invocation.readModule(invocation.operands[0]);
  func::FuncOp function = entryFunction(invocation, *module);
  poly::Context isl(invocation.options.budget);
  try {
    return judgeHazards(invocation, function, isl);
  } catch (const Unsupported &problem) {
    invocation.report.add(Finding::note(problem.position, problem.reason));
  } catch (const isl::exception &error) {
    invocation.report.add(Finding::note(function.getLoc(), isl.explain(error)));
  }
  return Outcome::Unknown;
}

static const CommandRegistration
    safetyCommand({"py-safety",
                   "FILE",
                   "For Python: decide whether a call can fault",
                   1,
                   1,
                   {{"--function", "NAME", "The function"},
                    {"--given", "FACT", "A size or an integer of the call"}},
                   runSafety});

} // namespace nform::cli
