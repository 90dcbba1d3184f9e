#include "tools/nform/Program.h"

#include "backends/cpu/Codegen.h"
#include "backends/gpu/Gpu.h"
#include "backends/sparse/Sparse.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/StepProver.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"
#include "verify/Verify.h"
#include "verify/driver/Pairing.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {

std::vector<Flag> programFlags(ArrayRef<Flag> own) {
  std::vector<Flag> flags = {
      {"--schedule", "FILE", "A schedule in place of the default one, or none"},
      {"--param", "NAME=VALUE", "Set a parameter of the schedule"},
      {"--stop-at", "FORM", "Print the IR in bufferized, loops or llvm"},
      {"--explain", "", "Show the inserted enablers and the lowering's plan"},
      {"--verify", "", "Prove the schedule, and the lowering down to loops"},
      {"--assume-no-races", "",
       "Take GPU code whose races cannot be ruled out"},
      {"-o", "FILE", "Write the code to this file"}};
  llvm::append_range(flags, own);
  return flags;
}

backend::ScheduleTarget scheduleTargetOf(const Invocation &invocation) {
  auto isGpu = [&](StringRef flag) {
    return llvm::is_contained({"gpu", "ptx", "cuda", "opencl"},
                              invocation.value(flag));
  };
  return {.device = isGpu("--target") || isGpu("--device") ? "gpu" : "cpu",
          .cpu = invocation.value("--cpu"),
          .threads = !invocation.has("--serial")};
}

Program::Program(Invocation &invocation, bool denseInterface)
    : forms(loadRegistry(invocation)), contracts(loadContracts(forms)),
      outcome(invocation.has("--verify") ? Outcome::Proved : Outcome::Passed),
      invocation(invocation) {
  const std::string &path = invocation.operands.front();
  std::string schedulePath = invocation.sole("--schedule");
  (void)stopAt();
  original = invocation.readModule(path);
  checkAssumptions(*original, invocation.options);
  OwningOpRef<ModuleOp> schedule = takeSchedule(*original);
  usesDefault = !invocation.has("--schedule");
  if (schedule && usesDefault)
    invocation.report.add(Finding::warning(
        path, "the file's own schedule is not applied; name the file after "
              "--schedule too"));
  isSparse = backend::findSparseTensor(*original);
  if (schedulePath == "none" ||
      (isSparse && (usesDefault || schedulePath == "default")))
    schedule = nullptr;
  else if (usesDefault || schedulePath == "default")
    schedule = backend::defaultSchedule(invocation.context(),
                                        scheduleTargetOf(invocation));
  else if (schedulePath != path)
    schedule = invocation.readModule(schedulePath);
  else if (!schedule)
    throw InputError(path, "the file holds no schedule");
  if (schedule)
    applyScheduleFile(*schedule);
  else if (invocation.has("--param"))
    throw InputError({}, "--param needs a schedule");
  if (isSparse && !failed)
    sparsify(denseInterface);
}

void Program::sparsify(bool denseInterface) {
  Position position = backend::findSparseTensor(*original)->getLoc();
  if (scheduleTargetOf(invocation).device != "cpu")
    throw InputError(position, "sparse tensors compile only for the CPU");
  if (!scheduled)
    scheduled = original->clone();
  if (denseInterface) {
    returnsSparseTensor = backend::returnsSparseTensor(*original);
    backend::convertAtInterface(*scheduled);
    OwningOpRef<ModuleOp> twin = backend::denseTwin(*original);
    usesDefault = !twin;
    original = twin ? twin.release() : scheduled->clone();
  }
  if (backend::findSparseTensor(*scheduled))
    backend::sparsify(*scheduled, invocation.options);
  Finding caveat = Finding::note(
      position, "the sparse code is not proved: upstream's sparsifier made it");
  caveat.code = "not-proved";
  if (invocation.has("--verify")) {
    caveat.severity = Severity::Warning;
    outcome = Outcome::Unknown;
    invocation.report.fields["proved_through"] = nullptr;
  }
  invocation.report.add(caveat);
}

void Program::applyScheduleFile(ModuleOp schedule) {
  scheduled = original->clone();
  if (invocation.has("--serial"))
    schedule.walk([](Operation *step) {
      if (step->getName().getStringRef() == "transform.nform.lower")
        step->setAttr("serial", UnitAttr::get(step->getContext()));
    });
  ApplyOptions how;
  how.parameters = splitParameters(invocation.values("--param"));
  std::optional<StepProver> prover;
  if (invocation.has("--verify")) {
    how.observer = &prover.emplace(
        chain.emplace(*scheduled, invocation.options), contracts);
    chain->proveResultFirst();
  }
  ApplyResult result = applySchedule(schedule, *scheduled, forms, contracts,
                                     invocation.options, how);
  Report &report = invocation.report;
  if (invocation.has("--explain"))
    llvm::append_range(report.findings, result.explanation);
  // Values that the user chose are not dropped in silence, nor is a refutation.
  if (usesDefault && result.outcome != Outcome::Passed &&
      how.parameters.empty() && (!chain || chain->witness().empty())) {
    report.add(backend::explainFallback(result));
    scheduled = nullptr;
    chain.reset();
    return;
  }
  llvm::append_range(report.findings, result.findings);
  // A step that failed says why itself, and may have left half its work.
  if (prover && result.outcome != Outcome::Refuted)
    outcome = prover->finish(*scheduled, report);
  failed = result.outcome != Outcome::Passed || outcome == Outcome::Refuted;
  if (failed)
    outcome = combine(outcome, result.outcome);
  else if (chain && !usesDefault && invocation.value("--schedule") != "default")
    chain->reportIdleSteps(report);
}

Stage Program::stopAt() const {
  return invocation.has("--stop-at")
             ? *findStage(invocation.choice("--stop-at", stageNames()))
             : Stage::Llvm;
}

static void explainStep(Report &report, StringRef step, Stage stage,
                        ArrayRef<StringRef> kinds) {
  report.add(Finding::note({}, "to '" + stageName(stage) + "': " + step +
                                   ", for " + llvm::join(kinds, ", ")));
  report.fields.try_emplace("lowering", llvm::json::Array())
      .first->second.getAsArray()
      ->push_back(llvm::json::Object{{"step", step},
                                     {"stage", stageName(stage)},
                                     {"for", llvm::json::Array(kinds)}});
}

void Program::lower(ModuleOp module, LoweringOptions options) {
  options.options = invocation.options;
  options.stopAt = stopAt();
  options.contracts = &contracts;
  // A stage that runs a pass of the user's is not nform's own to trust.
  SmallVector<StringRef> usersPasses;
  options.beforeStep = [&](StringRef step, Stage stage,
                           ArrayRef<StringRef> kinds) {
    if (invocation.has("--explain"))
      explainStep(invocation.report, step, stage, kinds);
    const Contract *contract = contracts.find(Contract::Kind::Pass, step);
    if (contract && !contract->stage.empty())
      usersPasses.push_back(contract->name);
  };

  options.checkContracts = invocation.has("--verify");
  if (isSparse) {
    chain.reset();
  } else if (chain && isSameOp(chain->snapshot(), module)) {
    chain->proveResultFirst(false);
  } else if (invocation.has("--verify")) {
    chain.emplace(module, invocation.options);
    invocation.report.fields.erase("proof_ends_at");
  }
  const std::string &path = invocation.operands.front();
  auto prove = [&](const Twine &step) {
    if (chain && usersPasses.empty())
      (void)chain->step(step, path, module, ProofChain::Author::Lowering);
    else if (chain)
      (void)chain->step(step + " with pass " + llvm::join(usersPasses, ", "),
                        path, module);
    usersPasses.clear();
  };
  options.afterStage = [&](Stage stage) {
    if (stage != Stage::Llvm || !options.keepsStructure || !usersPasses.empty())
      prove("lowering to " + stageName(stage));
  };

  std::vector<std::string> mayRace;
  if (scheduleTargetOf(invocation).device == "gpu" &&
      stopAt() != Stage::Bufferized)
    mayRace = lowerForGpu(module, options, prove);
  else if (std::optional<Finding> problem = nform::lower(module, options))
    throw InputError(*problem);
  if (chain) {
    if (!invocation.has("--stop-at"))
      chain->generateCode(path);
    outcome = combine(outcome, chain->finish(invocation.report));
    failed = outcome == Outcome::Refuted;
  }
  checkRaces(module, mayRace);
}

std::vector<std::string>
Program::lowerForGpu(ModuleOp module, const LoweringOptions &options,
                     function_ref<void(const Twine &)> afterStep) {
  if (invocation.has("--stop-at") && stopAt() == Stage::Llvm)
    throw InputError({}, "code for a GPU can stop at bufferized or loops");
  // The default schedule makes no race.
  std::vector<std::string> mayRace = backend::findParallelFunctions(
      usesDefault || invocation.value("--schedule") == "default" ? *original
                                                                 : module);
  std::vector<Finding> notes =
      backend::lowerToLaunches(module, options, [&](StringRef what) {
        afterStep("mapping " + what + " to the GPU");
      });
  llvm::append_range(notes, backend::describeLaunches(module));
  if (invocation.has("--explain"))
    llvm::append_range(invocation.report.findings, notes);
  llvm::append_range(invocation.report.findings,
                     backend::findSerialKernels(module));
  return mayRace;
}

void Program::checkRaces(ModuleOp module, ArrayRef<std::string> functions) {
  for (const std::string &name : functions) {
    if (failed)
      return;
    std::optional<Finding> race = backend::checkRaces(
        module.lookupSymbol<FunctionOpInterface>(name), invocation.options);
    if (!race)
      continue;
    if (race->code == "race") {
      outcome = Outcome::Refuted;
    } else if (invocation.has("--assume-no-races")) {
      invocation.report.assume("@" + name +
                               " has no race, and all threads of "
                               "a block reach each barrier");
      continue;
    } else {
      // What no GPU can run is bad input, with or without a race.
      backend::checkKernels(module, invocation.options);
      race->addNote({}, "--assume-no-races writes the code all the same");
      invocation.failOnUnknown();
      outcome = Outcome::Unknown;
    }
    invocation.report.add(*race);
    failed = true;
  }
}

Outcome catchToolFailure(Invocation &invocation,
                         Outcome (*command)(Invocation &)) {
  try {
    return command(invocation);
  } catch (const backend::ToolFailure &failure) {
    invocation.report.add(
        Finding::error(invocation.operands.front(), failure.what()));
    return Outcome::Unknown;
  }
}

} // namespace nform::cli
