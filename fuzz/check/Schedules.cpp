// The properties of a schedule, and of a contract by schedules of one step.

#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "rewrite/Engine.h"
#include "rewrite/Registry.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/PayloadRun.h"
#include "schedule/lint/Trace.h"
#include "support/Files.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Path.h"

namespace nform::fuzz {
namespace {

/// Judges each step that edits the payload, and what its contract promises.
class StepJudge : public StepObserver {
public:
  StepJudge(Trial &trial, const Setting &setting, const Contract *onTrial)
      : trial(trial), onTrial(onTrial),
        setup{setting.registry, setting.contracts, trial.options, false,
              /*checkAllContracts=*/true} {}

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override;
  bool afterStep(const ScheduleStep &step, ModuleOp payload,
                 const Finding *failure) override;
  void beforeSequence(const ScheduleStep &step, ModuleOp payload) override {
    notePromises(step, payload);
  }
  void afterSequence(const ScheduleStep &step, ModuleOp payload,
                     bool succeeded) override {
    checkPromises(step, payload, succeeded);
  }

  /// Whether a step that is no enabler changed the payload.
  bool hasWorked = false;
  unsigned steps = 0;
  /// Whether to end the run at a match that finds nothing.
  bool needsTargets = false;

private:
  void notePromises(const ScheduleStep &step, ModuleOp payload);
  void checkPromises(const ScheduleStep &step, ModuleOp payload, bool hasRun);

  Trial &trial;
  const Contract *onTrial;
  LintSetup setup;
  OwningOpRef<ModuleOp> before;
  /// Of the steps that have begun. Empty for one that is not on trial.
  std::vector<std::optional<PostConditions>> promises;
};

/// Repeats the first steps of a run, and no later one.
class StepRepeater : public StepObserver {
public:
  explicit StepRepeater(unsigned steps) : stepsLeft(steps) {}
  void beforeStep(const ScheduleStep &step, ModuleOp) override;
  bool afterStep(const ScheduleStep &, ModuleOp, const Finding *) override {
    return --stepsLeft > 0;
  }

private:
  unsigned stepsLeft;
};

class ScheduleSubject : public Subject {
public:
  explicit ScheduleSubject(const Setting &setting)
      : setting(setting),
        parameters(splitParameters(setting.campaign.parameters)) {}

  void complete(Program &program) const override;
  void test(Trial &trial) override;

  /// For the programs that come without one.
  OwningOpRef<ModuleOp> schedule;
  const Contract *contract = nullptr;

private:
  const Setting &setting;
  std::map<std::string, std::string> parameters;
};

} // namespace

static Actor actorOf(const ScheduleStep &step) {
  if (!step.enabler.empty())
    return {"form " + step.enabler.str()};
  std::string name = stepName(step.op);
  if (isa<transform::ApplyPatternsOp>(step.op) &&
      !step.op->getRegion(0).empty() &&
      llvm::hasSingleElement(step.op->getRegion(0).front()))
    name = stepName(&step.op->getRegion(0).front().front());
  // All its work is a proof.
  if (name == "transform.nform.microkernel")
    return {name, Actor::Solver};
  return {name,
          StringRef(name).contains("nform") ? Actor::Own : Actor::Foreign};
}

void StepJudge::notePromises(const ScheduleStep &step, ModuleOp payload) {
  promises.emplace_back();
  if (!step.contract || !step.enabler.empty() || trial.fault ||
      (!onTrial && isBuiltin(*step.contract)))
    return;
  announce({"the check of a contract"});
  promises.back().emplace(step, payload, setup);
}

void StepJudge::checkPromises(const ScheduleStep &step, ModuleOp payload,
                              bool hasRun) {
  if (hasRun && promises.back() && !trial.fault) {
    announce({"the check of a contract"});
    for (const auto &breach : promises.back()->check(step, payload)) {
      if (breach.severity != Severity::Error) {
        trial.undecided = true;
        continue;
      }
      trial.fail("post-condition",
                 actorOf(step).name + " does not " + breach.promise, breach,
                 payload);
      break;
    }
  }
  promises.pop_back();
}

void StepRepeater::beforeStep(const ScheduleStep &step, ModuleOp) {
  announce(actorOf(step));
}

void StepJudge::beforeStep(const ScheduleStep &step, ModuleOp payload) {
  ++steps;
  if (step.edits) {
    before = payload.clone();
    notePromises(step, payload);
  }
  announce(actorOf(step));
}

bool StepJudge::afterStep(const ScheduleStep &step, ModuleOp payload,
                          const Finding *failure) {
  // A generated step whose target is gone has nothing to show.
  if (!step.edits)
    return !trial.fault && (!needsTargets || step.results.empty() ||
                            llvm::any_of(step.results, [](auto &handle) {
                              return !handle.empty();
                            }));
  Actor actor = actorOf(step);
  bool hadChanged = std::exchange(trial.changed, false);
  // What a step of upstream's leaves when it fails is not meant to be used.
  if (!failure && !onTrial && !needsTargets && step.enabler.empty())
    trial.judgeGiven(actor, *before, payload);
  else if (!failure || actor.kind != Actor::Foreign)
    trial.judge(actor, *before, payload);
  if (trial.changed && step.enabler.empty() && !trial.fault) {
    hasWorked = true;
    trial.noteOps(*before, payload);
  }
  trial.changed |= hadChanged;
  checkPromises(step, payload, !failure);
  // What goes wrong before the next step is down to the handles of this one.
  announce(actor);
  // If a schedule goes on after such a failure, the payload must be usable.
  return !trial.fault && !(failure && findInvalid(payload));
}

void ScheduleSubject::complete(Program &program) const {
  if (!program.schedule && schedule)
    program.schedule = schedule.get().clone();
}

/// A promise to preserve a form is tested only by a program that is in it.
static Generator inPreservedForms(Generator generator, const Contract &contract,
                                  const Setting &setting) {
  std::vector<const Form *> forms;
  for (const Form &form : setting.registry.forms.all())
    if (contract.preserves(form.name) && form.name != "llvm")
      forms.push_back(&form);
  if (!generator || forms.empty())
    return generator;
  return [generator, forms, &setting](Choices &choices) {
    GeneratedSample sample = generator(choices);
    if (!choices.wants("contract.preserved-form", 20))
      return sample;
    Program program = Program::of(sample, 0, setting.context);
    Workspace workspace(Trial(program, setting.options, {}, {}).options);
    if (normalize(*program.payload, *choices.among(forms), workspace)
            .reached() &&
        !findInvalid(*program.payload))
      sample.payload = printOp(*program.payload);
    return sample;
  };
}

void ScheduleSubject::test(Trial &trial) {
  const Program &program = trial.program;
  if (!program.schedule)
    throw InputError({}, "the program has no schedule");
  if (!setting.campaign.tool.empty())
    return testWithTool("--transform-interpreter", setting, trial);

  // A step must be right without the forms that it only prefers.
  bool strict =
      contract && program.seed % 2 &&
      llvm::all_of(contract->required, std::mem_fn(&FormClause::preferred));
  auto run = [&](ModuleOp payload, StepObserver *observer) {
    announce({"the transform interpreter"});
    return applySchedule(
        program.schedule.get(), payload, setting.registry, setting.contracts,
        trial.options,
        {.strict = strict, .parameters = parameters, .observer = observer});
  };
  OwningOpRef<ModuleOp> payload = program.payload.get().clone();
  StepJudge judge(trial, setting, contract);
  judge.needsTargets = !schedule;
  ApplyResult result = run(*payload, &judge);
  trial.changed = judge.hasWorked;
  if (trial.fault) {
    if (!trial.fault->isInNform)
      trial.blamePattern(program.payload.get(), [&](ModuleOp copy) {
        StepRepeater repeater(judge.steps);
        (void)run(copy, &repeater);
      });
    return;
  }
  trial.refused = result.outcome != Outcome::Passed;
  if (!trial.refused && trial.changed && trial.oracle == Oracle::Compiled)
    trial.checkCompiled(program.payload.get(), *payload);
}

/// The transform ops in the file, which may hold a payload too.
static OwningOpRef<ModuleOp> readSchedule(StringRef path, Subject &subject,
                                          MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path);
  subject.source = file->getBuffer();
  OwningOpRef<ModuleOp> schedule =
      takeSchedule(*parseModule(std::move(file), context));
  if (!schedule)
    throw InputError(path.str(), "no schedule here: expected a "
                                 "transform.named_sequence");
  return schedule;
}

/// Throws what `applySchedule` would for each program: that there is no entry
/// point, or that a parameter is bad.
static void checkStarts(ModuleOp schedule, const Setting &setting) {
  struct Halt : StepObserver {
    void beforeStep(const ScheduleStep &, ModuleOp) override {
      hasStarted = true;
      throw InputError({}, "no step may run in this process");
    }
    bool afterStep(const ScheduleStep &, ModuleOp, const Finding *) override {
      return false;
    }
    bool hasStarted = false;
  } halt;
  OwningOpRef<ModuleOp> empty = ModuleOp::create(schedule.getLoc());
  try {
    (void)applySchedule(
        schedule, *empty, setting.registry, setting.contracts, setting.options,
        {.strict = true,
         .parameters = splitParameters(setting.campaign.parameters),
         .observer = &halt});
  } catch (const InputError &) {
    if (!halt.hasStarted)
      throw;
  }
}

std::unique_ptr<Subject> scheduleSubject(StringRef path,
                                         const Setting &setting) {
  auto subject = std::make_unique<ScheduleSubject>(setting);
  subject->name = "schedule " + llvm::sys::path::filename(path).str();
  if (path == "random") {
    subject->generator = anySchedule();
    subject->takesAnyPayload = false;
  } else {
    subject->schedule = readSchedule(path, *subject, setting.context);
    checkStarts(*subject->schedule, setting);
    subject->generator = programsForSchedule(*subject->schedule);
  }
  if (!setting.campaign.tool.empty())
    checkTool("", setting);
  return subject;
}

/// Gives a library an entry point that includes the contract's sequence on each
/// op that it is for, or else on each function.
static void addEntryPoint(ModuleOp library, const Contract &contract) {
  StringRef main = transform::TransformDialect::kTransformEntryPointSymbolName;
  StringRef name = StringRef(contract.name).ltrim('@');
  auto sequence = library.lookupSymbol<transform::NamedSequenceOp>(name);
  if (!sequence)
    throw InputError(library.getLoc(), "no sequence is named @" + name);
  if (library.lookupSymbol(main))
    return;
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(sequence.getLoc(), library.getBody());
  if (sequence.getNumArguments() != 1 ||
      !isa<transform::TransformHandleTypeInterface>(
          sequence.getArgumentTypes()[0]))
    throw InputError(sequence.getLoc(),
                     "this sequence does not take just one handle, so the file "
                     "needs a @" +
                         main + " that includes it");
  SmallVector<StringRef> targets;
  for (const auto *ops : {&contract.subjects, &contract.removed})
    for (StringRef op : *ops)
      if (!op.contains('*'))
        targets.push_back(op);
  if (targets.empty())
    targets.push_back(func::FuncOp::getOperationName());
  Type handle = sequence.getArgumentTypes()[0];
  transform::NamedSequenceOp::create(
      b, main, b.getType<transform::AnyOpType>(), TypeRange(),
      [&](OpBuilder &inside, Location loc, BlockArgument root) {
        OperationState match(loc, "transform.structured.match", root, handle,
                             b.getNamedAttr("ops", b.getStrArrayAttr(targets)));
        OperationState include(loc, transform::IncludeOp::getOperationName(),
                               inside.create(match)->getResults(),
                               sequence.getResultTypes());
        include.addAttribute("target", SymbolRefAttr::get(sequence));
        include.addAttribute("failure_propagation_mode",
                             b.getAttr<transform::FailurePropagationModeAttr>(
                                 transform::FailurePropagationMode::Propagate));
        inside.create(include);
        transform::YieldOp::create(inside, loc);
      });
}

std::unique_ptr<Subject> contractSubject(const Contract &contract,
                                         StringRef library,
                                         const Setting &setting) {
  auto subject = std::make_unique<ScheduleSubject>(setting);
  subject->name = "contract " + contract.name;
  subject->arguments = {"--contract", contract.name};
  subject->contract = &contract;
  Generator generator;
  if (contract.kind != Contract::Kind::Sequence) {
    generator = stepsOf(contract);
  } else if (!library.empty()) {
    subject->schedule = readSchedule(library, *subject, setting.context);
    addEntryPoint(*subject->schedule, contract);
    generator = programsForSchedule(*subject->schedule);
  }
  if (contract.kind == Contract::Kind::Pass) {
    if (!PassInfo::lookup(contract.name) &&
        !PassPipelineInfo::lookup(contract.name))
      return subject;
    subject->schedule = scheduleOfPipeline(contract.name, setting.context);
    if (!generator)
      generator = programsForPipeline(contract.name);
  }
  subject->takesAnyPayload = static_cast<bool>(subject->schedule);
  subject->generator = inPreservedForms(generator, contract, setting);
  return subject;
}

} // namespace nform::fuzz
