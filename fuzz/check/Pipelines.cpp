// The properties of a pass pipeline, run here or by the user's tool.

#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "schedule/Apply.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "verify/driver/Pairing.h"
#include "verify/foreign/Reader.h"
#include "verify/pipeline/OptTool.h"
#include "verify/pipeline/Pipeline.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"

#include <csignal>

namespace nform::fuzz {

/// As `splitPipeline`. A pass on any kind of function names no op to be nested
/// in, and objects only when it is run, which is not safe in this process.
static std::vector<PipelineStep> nestedSteps(StringRef pipeline, StringRef tool,
                                             MLIRContext &context) {
  std::vector<PipelineStep> steps = splitPipeline(pipeline, tool);
  for (PipelineStep &step : steps) {
    if (!step.anchors.empty() || !step.tool.empty())
      continue;
    auto child = runIsolated<std::string>(
        {.deadline = Budget::after(30)}, [&](auto parent) {
          ScopedDiagnosticHandler handler(
              &context, [&](Diagnostic &found) { parent.send(found.str()); });
          PassManager manager(&context);
          OwningOpRef<ModuleOp> empty =
              ModuleOp::create(UnknownLoc::get(&context));
          if (succeeded(parsePassPipeline(step.name + "{" + step.options + "}",
                                          manager, llvm::nulls())))
            (void)manager.run(*empty);
        });
    if (!child.messages.empty() &&
        StringRef(child.messages.front()).contains(" to schedule "))
      step.anchors.emplace_back("func.func");
  }
  return steps;
}

namespace {

class PipelineSubject : public Subject {
public:
  PipelineSubject(StringRef pipeline, MLIRContext &context) {
    for (const PipelineStep &step : nestedSteps(pipeline, "", context)) {
      PassManager &manager = passes.emplace_back(&context);
      OpPassManager *nested = &manager;
      for (const std::string &anchor : step.anchors)
        nested = anchor == "any" ? &nested->nestAny() : &nested->nest(anchor);
      manager.enableVerifier(false);
      if (failed(parsePassPipeline(step.name + "{" + step.options + "}",
                                   *nested, llvm::nulls())))
        throw InputError({}, "--pipeline: cannot nest '" + step.name + "' so");
      actors.push_back(
          {"pass " + step.name, StringRef(step.name).starts_with("nform-")
                                    ? Actor::Own
                                    : Actor::Foreign});
    }
  }

  void test(Trial &trial) override {
    ModuleOp before = trial.program.payload.get();
    OwningOpRef<ModuleOp> latest;
    for (auto [manager, actor] : llvm::zip(passes, actors)) {
      OwningOpRef<ModuleOp> after = before.clone();
      announce(actor);
      trial.refused = failed(manager.run(*after));
      if (trial.refused)
        return;
      if (!trial.judgeGiven(actor, before, *after))
        return trial.blamePattern(before, [&](ModuleOp copy) {
          announce(actor);
          (void)manager.run(copy);
        });
      before = *(latest = std::move(after));
    }
    if (!trial.changed)
      return;
    trial.noteOps(trial.program.payload.get(), before);
    if (trial.oracle == Oracle::Compiled)
      trial.checkCompiled(trial.program.payload.get(), before);
  }

private:
  std::deque<PassManager> passes;
  std::vector<Actor> actors;
};

class ToolSubject : public Subject {
public:
  ToolSubject(std::string flag, const Setting &setting)
      : flag(std::move(flag)), setting(setting) {}
  void test(Trial &trial) override { testWithTool(flag, setting, trial); }

private:
  std::string flag;
  const Setting &setting;
};

/// Passes that a program of any version of MLIR runs, one at a time.
class OptSubject : public Subject {
public:
  OptSubject(StringRef pipeline, const Setting &setting);
  void test(Trial &trial) override;

private:
  OptTool tool;
  std::vector<PipelineStep> steps;
  const Setting &setting;
};

} // namespace

static ToolResult runOpt(const std::string &tool, const std::string &flag,
                         StringRef text, const Budget &budget = {}) {
  // To look up the source lines of a crash takes LLVM seconds.
  std::vector<std::string> words{"/bin/sh", "-c",
                                 "export LLVM_DISABLE_SYMBOLIZATION=1\n" +
                                     StringRef(tool).trim().str() + " \"$@\"",
                                 "tool"};
  // With its verifier on, a tool that makes invalid IR would seem to refuse.
  if (!flag.empty())
    llvm::append_values(words, flag, "--verify-each=false");
  ToolResult run = runTool(words, budget, text);
  // A shell tells of a signal by an exit code.
  if (int number = run.exitCode() - 128; number > 0 && number < NSIG)
    run.status = number;
  return run;
}

/// The functions in the stack dump that an LLVM tool prints as it dies. A line
/// has a number, a file, an address and, if that is known, a name.
static std::string stackInDump(StringRef printed) {
  std::string stack;
  for (StringRef line : llvm::split(printed.split("Stack dump").second, '\n'))
    if (StringRef name = line.split(" 0x").second.split(' ').second;
        !name.empty())
      stack += name.str() + "\n";
  return stack;
}

/// Otherwise the tool refused the program or crashed, which goes into `trial`.
static bool gaveResult(const Actor &actor, const ToolResult &run,
                       Trial &trial) {
  trial.refused = run.exitCode() == 1;
  if (!trial.refused && run.status != 0)
    trial.fault =
        crashOf(actor, run.status, run.printed, stackInDump(run.printed));
  return run.status == 0;
}

void testWithTool(const std::string &flag, const Setting &setting,
                  Trial &trial) {
  const Actor actor{"the tool", Actor::Foreign};
  ModuleOp before = trial.program.payload.get();
  announce(actor);
  ToolResult run = runOpt(setting.campaign.tool, flag, trial.program.text());
  if (!gaveResult(actor, run, trial))
    return;

  std::optional<Finding> error;
  ScopedDiagnosticHandler handler(&setting.context, [&](Diagnostic &found) {
    if (!error)
      error = Finding::fromDiagnostic(found);
  });
  auto after = parseSourceString<ModuleOp>(
      run.output, ParserConfig(&setting.context, /*verifyAfterParse=*/false),
      "<result>");
  if (!after) {
    Finding why = error.value_or(Finding::error({}, "it is not MLIR"));
    // The tool may well have dialects that nform lacks.
    trial.undecided = StringRef(why.message).contains_insensitive("dialect");
    if (trial.undecided)
      return;
    trial.fail("invalid-ir", actor.name + ": the output does not parse", why);
    trial.fault->isInNform = false;
    trial.fault->after = run.output.substr(0, 1 << 14);
    return;
  }
  if (trial.program.schedule)
    takeSchedule(*after);
  if (!trial.judgeGiven(actor, before, *after) || !trial.changed)
    return;
  trial.noteOps(before, *after);
  if (trial.oracle == Oracle::Compiled)
    trial.checkCompiled(before, *after);
}

OptSubject::OptSubject(StringRef pipeline, const Setting &setting)
    : tool(setting.campaign.opt),
      steps(splitPipeline(pipeline, setting.campaign.opt, ToolRuns::AllPasses)),
      setting(setting) {
  Budget budget = setting.options.budget;
  for (size_t count = 1; count <= steps.size(); ++count) {
    budget.deadline = Budget::after(setting.campaign.timeout);
    ToolResult run = tool.run("\"builtin.module\"() ({\n^bb0:\n}) : () -> ()\n",
                              ArrayRef(steps).take_front(count), budget);
    if (run.exitCode() > 0)
      throw InputError({},
                       formatv("--opt cannot run '{0}' on an empty module: {1}",
                               steps[count - 1].name, complaintOf(run)));
  }
}

void OptSubject::test(Trial &trial) {
  ModuleOp before = trial.program.payload.get();
  OwningOpRef<ModuleOp> latest;
  std::string text = foreign::print(before);
  for (auto [index, step] : llvm::enumerate(steps)) {
    const Actor actor{"pass " + step.name, Actor::Foreign};
    announce(actor);
    ToolResult run = tool.run(text, ArrayRef(steps).take_front(index + 1), {});
    if (!gaveResult(actor, run, trial))
      return;
    OwningOpRef<ModuleOp> after;
    try {
      after = readToolOutput(run.output, "", setting.context,
                             setting.options.declarations.get());
    } catch (const InputError &) {
      trial.undecided = true;
      return;
    }
    if (!trial.judgeGiven(actor, before, *after))
      return;
    before = *(latest = std::move(after));
    text = std::move(run.output);
  }
  if (trial.changed)
    trial.noteOps(trial.program.payload.get(), before);
}

void checkTool(const std::string &flag, const Setting &setting) {
  // Only a refusal of the very flags is bad input. A tool that crashes or hangs
  // even here does so on the programs too, which makes it a finding.
  Budget budget = setting.options.budget;
  budget.deadline = Budget::after(setting.campaign.timeout);
  ToolResult run = runOpt(setting.campaign.tool, flag, "module {}\n", budget);
  if (run.ending == ProcessResult::Crashed &&
      llvm::is_contained({1, 2, 126, 127}, run.exitCode()))
    throw InputError({},
                     formatv("--tool exits with {0} on an empty module: {1}",
                             run.exitCode(),
                             StringRef(run.printed).trim().split('\n').first));
}

std::unique_ptr<Subject> pipelineSubject(StringRef pipeline,
                                         const Setting &setting) {
  const std::string &tool = setting.campaign.tool;
  std::unique_ptr<Subject> subject;
  if (!setting.campaign.opt.empty()) {
    subject = std::make_unique<OptSubject>(pipeline, setting);
  } else if (tool.empty()) {
    subject = std::make_unique<PipelineSubject>(pipeline, setting.context);
  } else {
    std::string flag;
    if (!pipeline.empty()) {
      // Each pass is nested as it has to be.
      SmallVector<std::string> parts;
      StringRef outermost = "builtin.module(";
      for (const PipelineStep &step :
           nestedSteps(pipeline, tool, setting.context))
        parts.push_back(StringRef(step.pipeline())
                            .drop_front(outermost.size())
                            .drop_back()
                            .str());
      flag =
          ("--pass-pipeline=" + outermost + llvm::join(parts, ",") + ")").str();
    }
    checkTool(flag, setting);
    subject = std::make_unique<ToolSubject>(flag, setting);
  }
  subject->name = pipeline.empty() ? "tool" : "pipeline " + pipeline.str();
  if (!pipeline.empty())
    subject->arguments = {"--pipeline", pipeline.str()};
  subject->generator = programsForPipeline(pipeline.empty() ? tool : pipeline);
  return subject;
}

} // namespace nform::fuzz
