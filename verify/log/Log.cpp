#include "verify/log/Log.h"

#include "verify/driver/Pairing.h"
#include "verify/driver/Wire.h"
#include "verify/foreign/Reader.h"
#include "verify/foreign/Structure.h"
#include "verify/log/Dumps.h"
#include "verify/log/LastState.h"
#include "verify/prove/Prove.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace {

class LogVerifier {
public:
  LogVerifier(StringRef log, StringRef name, MLIRContext &context,
              const Options &options, Report &report,
              ProofChain::Checker checker)
      : log(log), name(name), context(context), options(options),
        report(report), checker(checker ? std::move(checker) : verifyEach) {}
  PipelineResult run(ModuleOp input);

private:
  /// A step whose verdict is not reported yet.
  struct Pending {
    const IrDump *dump;
    LastState::Change change;
    /// What is left out of it, and why.
    std::vector<Finding> gaps;
    ProofStep step;
  };
  Position positionOf(const IrDump &dump) const {
    return {name.str(), dump.line, 1};
  }
  void read(const IrDump &dump);
  LastState::Change follow(const IrDump &dump);
  void noteUnseen(Pending &pending);
  bool isPastEnd(const LastState::Change &change);
  void settle(double share);
  void conclude(Pending &pending, Verdict verdict);
  void reportAll();

  StringRef log, name;
  MLIRContext &context;
  const Options &options;
  Report &report;
  ProofChain::Checker checker;

  LastState state;
  std::deque<Pending> waiting;
  std::vector<ProofStep> steps;
  std::vector<std::string> passes;
  PipelineResult result{Outcome::Proved};
  /// The pass whose input only `input` could show.
  std::optional<std::string> firstPass;
  bool lacksInput = false;
  llvm::StringSet<> wrong, limited, ended;
  llvm::StringMap<LoweringProgress> progress;
};

} // namespace

LastState::Change LogVerifier::follow(const IrDump &dump) {
  OwningOpRef<ModuleOp> module =
      foreign::readPart(dump.text, {name.str(), dump.textLine}, context,
                        options.declarations.get());
  if (!dump.isModule && !llvm::hasSingleElement(*module->getBody()))
    throw InputError(positionOf(dump), "no op follows this header");
  Block holder;
  if (dump.isModule)
    holder.push_back(module.release());
  StringRef later = log.drop_front(dump.text.end() - log.begin());
  LastState::Change change = state.update(
      dump.isModule ? &holder.front() : &module->getBody()->front(),
      [&](StringRef symbol) {
        return later.contains(("\"" + symbol + "\"").str()) ||
               later.contains(("@" + symbol + "(").str());
      });
  if (change.before) {
    foreign::settle(*change.before);
    foreign::settle(*change.after);
  }
  return change;
}

void LogVerifier::noteUnseen(Pending &pending) {
  const std::vector<std::string> &unseen = pending.change.unseen;
  if (unseen.empty())
    return;
  if (!pending.change.before && pending.dump->pass == firstPass) {
    pending.step.status = ProofStep::Unchecked;
    lacksInput = true;
    return;
  }
  pending.gaps.push_back(
      Finding::warning(pending.step.position,
                       "no earlier dump shows " + unseen.front() +
                           (unseen.size() > 1 ? " and others" : ""))
          .addNote(pending.step.position,
                   "give the compiler's input too, or print the log with "
                   "--mlir-print-ir-module-scope"));
}

/// Whether each function of the change is past `Options::proveUntil`.
bool LogVerifier::isPastEnd(const LastState::Change &change) {
  if (options.proveUntil == ProofEnd::None)
    return false;
  auto functionsIn = [](ModuleOp module) {
    llvm::StringMap<Operation *> functions;
    module->walk([&](Operation *op) {
      if (foreign::isFunctionLike(op))
        functions[foreign::symbolNameOf(op)] = op;
    });
    return functions;
  };
  llvm::StringMap<Operation *> olds = functionsIn(*change.before);
  bool hasEnded = false, goesOn = false;
  for (const auto &[function, op] : functionsIn(*change.after)) {
    Operation *old = olds.lookup(function);
    if (!old || isSameOp(old, op))
      continue;
    if (!progress[function].advance(old, op, options.proveUntil))
      ended.insert(function);
    (ended.contains(function) ? hasEnded : goesOn) = true;
  }
  return hasEnded && !goesOn;
}

void LogVerifier::read(const IrDump &dump) {
  Pending pending{&dump};
  ProofStep &step = pending.step;
  step = {
      formatv("pass {0} ({1})", steps.size() + waiting.size() + 1, dump.pass),
      positionOf(dump), ProofStep::Proved};
  auto leaveOut = [&](const Position &at, const Twine &why) {
    pending.gaps.push_back(Finding::warning(at, why));
  };
  try {
    if (dump.kind == IrDump::AfterFailure)
      leaveOut(step.position, "the pass has failed");
    else
      pending.change = follow(dump);
  } catch (const InputError &error) {
    leaveOut(error.finding.position,
             "the dump cannot be read: " + error.finding.message);
  }
  if (!pending.gaps.empty())
    state.loseTrack();
  if (dump.kind == IrDump::Before)
    return;
  if (!firstPass)
    firstPass = dump.pass;
  if (pending.change.isAmbiguous)
    leaveOut(step.position, "the dump does not tell which of several ops of "
                            "its name it shows; --mlir-print-ir-module-scope "
                            "does");
  noteUnseen(pending);
  LastState::Change &change = pending.change;
  step.changed =
      change.before || !change.unseen.empty() || !pending.gaps.empty();
  if (change.before && isPastEnd(change)) {
    step.status = ProofStep::Unchecked;
    step.isPastEnd = true;
    change.before = nullptr;
  }
  waiting.push_back(std::move(pending));
}

void LogVerifier::conclude(Pending &pending, Verdict verdict) {
  ProofStep &step = pending.step;
  const LastState::Change &change = pending.change;
  StringRef pass = pending.dump->pass;
  verdict = allowingApproximation(std::move(verdict), pass, options);
  if (change.doubt)
    verdict = doubted(verdict, Finding::note(step.position, *change.doubt));
  for (const Finding &gap : pending.gaps)
    VerdictAccess::addPart(verdict, {"", gap.position},
                           VerdictAccess::unknown({gap}));

  // What a pass does with the output of a wrong one is beside the point.
  step.functions = verdict.functions();
  llvm::erase_if(step.functions, [&](const FunctionVerdict &part) {
    return part.changed && wrong.contains(part.name);
  });
  Outcome outcome = Outcome::Proved;
  for (const FunctionVerdict &part : step.functions) {
    outcome = combine(outcome, part.outcome);
    if (part.outcome == Outcome::Refuted)
      wrong.insert(part.name);
  }
  if (outcome != Outcome::Proved)
    step.status = statusOf(outcome);
  else if (step.functions.size() < verdict.functions().size())
    step.status = ProofStep::Unchecked;

  ModulePair modules{change.before.get(), change.after.get()};
  for (FunctionCheck &check : checksOf(pass, step, [&] { return modules; })) {
    if (check.finding)
      report.add(*check.finding);
    result.checks.push_back(std::move(check));
  }
  if (outcome == Outcome::Refuted && result.outcome != Outcome::Refuted) {
    report.fields["failed_pass"] = jsonText(pass);
    result.reproducer = foreign::print(modules.before);
    result.wrongOutput = foreign::print(modules.after);
    result.witness = verdict.witness();
  }
  result.outcome = combine(result.outcome, outcome);
  // A step's result is defined wherever its input is, so the limits of a
  // function's first step are all that the user needs.
  SmallVector<StringRef> newlyLimited;
  for (const std::string &assumption : verdict.assumptions()) {
    auto [function, limit] = StringRef(assumption).split(definedOnlyWhere);
    if (!limit.empty())
      newlyLimited.push_back(function);
    if (limit.empty() || !limited.contains(function))
      report.assume(assumption);
  }
  limited.insert_range(newlyLimited);
  passes.push_back(pass.str());
  steps.push_back(std::move(step));
}

void LogVerifier::settle(double share) {
  std::vector<ModulePair> pairs;
  for (const Pending &pending : waiting)
    if (pending.change.before)
      pairs.push_back(
          {pending.change.before.get(), pending.change.after.get()});
  Options limits = options;
  limits.budget = options.budget.share(share);
  // A log has hundreds of steps, and a few that are hard must not hold it up.
  constexpr double leastSeconds = 24, secondsForEach = 0.1;
  if (!limits.budget.deadline && !limits.budget.steps)
    limits.budget.deadline = Budget::after(std::max(
        leastSeconds, secondsForEach * static_cast<double>(pairs.size())));
  std::vector<Verdict> verdicts = checker(pairs, limits, Goal::Decide);
  auto next = verdicts.begin();
  for (Pending &pending : waiting)
    conclude(pending,
             pending.change.before ? *next++ : VerdictAccess::trivial());
  waiting.clear();
}

void LogVerifier::reportAll() {
  reportSteps(steps, report);
  for (auto [entry, step, pass] :
       llvm::zip_equal(*report.fields.getArray("steps"), steps, passes)) {
    llvm::json::Array functions;
    for (const FunctionVerdict &part : step.functions)
      if (part.changed && !part.name.empty())
        functions.push_back(
            llvm::json::Object{{"function", jsonText(part.name)},
                               {"verdict", verdictName(part.outcome)}});
    (*entry.getAsObject())["pass"] = jsonText(pass);
    (*entry.getAsObject())["functions"] = std::move(functions);
  }
  if (lacksInput) {
    report.add(Finding::note(steps.front().position,
                             steps.front().name +
                                 " is not checked, as the log lacks its input; "
                                 "give that file too"));
    report.assume("the proof starts at the output of " + steps.front().name);
  }
  if (auto end = llvm::find_if(steps, std::mem_fn(&ProofStep::isPastEnd));
      end != steps.end())
    report.add(Finding::note(end->position, "proof ends at " + end->name +
                                                ", as --prove-until asks"));
  if (llvm::all_of(steps, [](const ProofStep &step) {
        return step.status == ProofStep::Unchecked;
      })) {
    Verdict::unknown(name.str(), "the log has no pass that can be checked")
        .addTo(report);
    result.outcome = Outcome::Unknown;
  }
}

PipelineResult LogVerifier::run(ModuleOp input) {
  std::vector<IrDump> dumps = findDumps(log);
  if (dumps.empty())
    throw InputError(name.str(),
                     "this holds no dump of IR; run the compiler with "
                     "--mlir-print-ir-after-all --mlir-print-op-generic, and "
                     "keep its standard error");
  if (input) {
    Block holder;
    holder.push_back(input.clone());
    state.update(&holder.front(), [](StringRef) { return true; });
    firstPass = "";
  }
  // Each step that waits holds two copies of its op.
  constexpr size_t batchBytes = 16 << 20;
  size_t held = 0;
  for (const IrDump &dump : dumps) {
    read(dump);
    if (!waiting.empty() && waiting.back().change.before)
      held += dump.text.size();
    if (held < batchBytes)
      continue;
    size_t left = held + (log.end() - dump.text.end());
    settle(static_cast<double>(held) / static_cast<double>(left));
    held = 0;
  }
  settle(1);
  reportAll();
  return std::move(result);
}

PipelineResult verifyLog(StringRef log, StringRef name, ModuleOp input,
                         MLIRContext &context, const Options &options,
                         Report &report, ProofChain::Checker checker) {
  return LogVerifier(log, name, context, options, report, std::move(checker))
      .run(input);
}

} // namespace nform
