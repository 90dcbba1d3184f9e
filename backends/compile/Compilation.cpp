#include "backends/compile/Compilation.h"

#include "backends/compile/Rest.h"
#include "backends/gpu/Gpu.h"
#include "backends/sparse/Sparse.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/StepProver.h"
#include "verify/driver/Pairing.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::backend {
using Scheduling = CompileJob::Scheduling;

Compilation::Compilation(OwningOpRef<ModuleOp> payload, CompileJob given,
                         Report &report)
    : job(std::move(given)), contracts(loadContracts(job.forms)),
      original(std::move(payload)),
      usesDefault(job.scheduling == Scheduling::Automatic),
      isSparse(findSparseTensor(*original)),
      outcome(job.verify ? Outcome::Proved : Outcome::Passed), report(report) {
  checkAssumptions(*original, job.options);
  OwningOpRef<ModuleOp> standard;
  if (job.scheduling <= Scheduling::Default && !isSparse)
    standard = defaultSchedule(*original->getContext(), job.target);
  if (ModuleOp schedule =
          job.scheduling == Scheduling::Given ? *job.schedule : *standard)
    runSchedule(schedule, job.scheduling == Scheduling::Given && !isSparse &&
                              job.target.device == "cpu" &&
                              !schedule->hasAttr(completeAttrName));
  else if (!job.parameters.empty())
    throw InputError({}, "--param needs a schedule");
  if (isSparse && !failed)
    sparsify();
}

void Compilation::sparsify() {
  Position position = findSparseTensor(*original)->getLoc();
  if (job.target.device != "cpu")
    throw InputError(position, "sparse tensors compile only for the CPU");
  if (!scheduled)
    scheduled = original->clone();
  if (job.denseInterface) {
    returnsSparseTensor = backend::returnsSparseTensor(*original);
    convertAtInterface(*scheduled);
    OwningOpRef<ModuleOp> twin = denseTwin(*original);
    usesDefault = !twin;
    original = twin ? twin.release() : scheduled->clone();
  }
  if (findSparseTensor(*scheduled))
    backend::sparsify(*scheduled, job.options);
  Finding caveat = Finding::note(
      position, "the sparse code is not proved: upstream's sparsifier made it");
  caveat.code = "not-proved";
  if (job.verify) {
    caveat.severity = Severity::Warning;
    outcome = Outcome::Unknown;
    report.fields["proved_through"] = nullptr;
  }
  report.add(caveat);
}

void Compilation::runSchedule(ModuleOp schedule, bool leavesRest) {
  scheduled = original->clone();
  if (!job.target.threads)
    schedule.walk([](Operation *step) {
      if (step->getName().getStringRef() == "transform.nform.lower")
        step->setAttr("serial", UnitAttr::get(step->getContext()));
    });
  ApplyOptions how;
  how.parameters = job.parameters;
  std::optional<StepProver> prover;
  if (job.verify) {
    how.observer =
        &prover.emplace(chain.emplace(*scheduled, job.options), contracts);
    chain->proveResultFirst();
  }
  ApplyResult result = applySchedule(schedule, *scheduled, job.forms, contracts,
                                     job.options, how);
  Report idle;
  if (chain && job.scheduling == Scheduling::Given)
    chain->reportIdleSteps(idle);
  if (leavesRest && result.outcome == Outcome::Passed &&
      setScheduledApart(*original, *scheduled)) {
    how.parameters.clear();
    ApplyResult rest =
        applySchedule(*defaultSchedule(*original->getContext(), job.target),
                      *scheduled, job.forms, contracts, job.options, how);
    if (rest.outcome != Outcome::Passed &&
        (!chain || chain->witness().empty())) {
      report.add(explainFallback(rest));
      prover.reset();
      return runSchedule(schedule, /*leavesRest=*/false);
    }
    result.outcome = rest.outcome;
    llvm::append_range(result.findings, rest.findings);
    llvm::append_range(result.explanation, rest.explanation);
  }
  if (job.explain)
    llvm::append_range(report.findings, result.explanation);
  // Values that the user chose are not dropped in silence, nor is a refutation.
  if (usesDefault && result.outcome != Outcome::Passed &&
      how.parameters.empty() && (!chain || chain->witness().empty())) {
    report.add(explainFallback(result));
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
  else
    llvm::append_range(report.findings, idle.findings);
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

void Compilation::lower(ModuleOp module, LoweringOptions options) {
  options.options = job.options;
  options.stopAt = job.stopAt.value_or(Stage::Llvm);
  options.contracts = &contracts;
  // A stage that runs a pass of the user's is not nform's own to trust.
  SmallVector<StringRef> usersPasses;
  options.beforeStep = [&](StringRef step, Stage stage,
                           ArrayRef<StringRef> kinds) {
    if (job.explain)
      explainStep(report, step, stage, kinds);
    const Contract *contract = contracts.find(Contract::Kind::Pass, step);
    if (contract && !contract->stage.empty())
      usersPasses.push_back(contract->name);
  };

  options.checkContracts = job.verify;
  if (isSparse) {
    chain.reset();
  } else if (chain && isSameOp(chain->snapshot(), module)) {
    chain->proveResultFirst(false);
  } else if (job.verify) {
    chain.emplace(module, job.options);
    report.fields.erase("proof_ends_at");
  }
  const Position &path = job.source;
  auto prove = [&](const Twine &step,
                   ProofChain::Author author = ProofChain::Author::Lowering) {
    if (chain && usersPasses.empty())
      (void)chain->step(step, path, module, author);
    else if (chain)
      (void)chain->step(step + " with pass " + llvm::join(usersPasses, ", "),
                        path, module);
    usersPasses.clear();
  };
  // The steps of the last stage change the level, and are proved one by one.
  bool provesLastStage = job.options.proveUntil == ProofEnd::None;
  options.afterStep = [&](StringRef step, Stage stage) {
    if (stage == Stage::Llvm && chain && provesLastStage &&
        !isSameOp(chain->snapshot(), module))
      prove("lowering step '" + step + "'", ProofChain::Author::LastStage);
  };
  options.afterStage = [&](Stage stage) {
    if (stage != Stage::Llvm ||
        (!provesLastStage && (!options.keepsStructure || !usersPasses.empty())))
      prove("lowering to " + stageName(stage));
  };

  std::vector<std::string> mayRace;
  if (job.target.device == "gpu" && job.stopAt != Stage::Bufferized)
    mayRace =
        lowerForGpu(module, options, [&](const Twine &step) { prove(step); });
  else if (std::optional<Finding> problem = nform::lower(module, options))
    throw InputError(*problem);
  if (chain) {
    if (!job.stopAt)
      chain->generateCode(path);
    outcome = combine(outcome, chain->finish(report));
    failed = outcome == Outcome::Refuted;
  }
  checkRaces(module, mayRace);
}

std::vector<std::string>
Compilation::lowerForGpu(ModuleOp module, const LoweringOptions &options,
                         function_ref<void(const Twine &)> afterStep) {
  if (job.stopAt == Stage::Llvm)
    throw InputError({}, "code for a GPU can stop at bufferized or loops");
  // The default schedule makes no race.
  std::vector<std::string> mayRace = findParallelFunctions(
      job.scheduling <= Scheduling::Default ? *original : module);
  std::vector<Finding> notes =
      lowerToLaunches(module, options, [&](StringRef what) {
        afterStep("mapping " + what + " to the GPU");
      });
  llvm::append_range(notes, describeLaunches(module));
  if (job.explain)
    llvm::append_range(report.findings, notes);
  llvm::append_range(report.findings, findSerialKernels(module));
  return mayRace;
}

void Compilation::checkRaces(ModuleOp module, ArrayRef<std::string> functions) {
  for (const std::string &name : functions) {
    if (failed)
      return;
    std::optional<Finding> race = backend::checkRaces(
        module.lookupSymbol<FunctionOpInterface>(name), job.options);
    if (!race)
      continue;
    if (race->code == "race") {
      outcome = Outcome::Refuted;
    } else if (job.assumeNoRaces) {
      report.assume("@" + name +
                    " has no race, and all threads of "
                    "a block reach each barrier");
      continue;
    } else {
      // What no GPU can run is bad input, with or without a race.
      checkKernels(module, job.options);
      race->addNote({}, "--assume-no-races writes the code all the same");
      outcome = Outcome::Unknown;
    }
    report.add(*race);
    failed = true;
  }
}

} // namespace nform::backend
