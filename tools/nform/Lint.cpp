#include "schedule/lint/Lint.h"

#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/Baseline.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"
#include "verify/Verify.h"
#include "verify/pipeline/ProofCache.h"

#include "mlir/Bytecode/BytecodeReader.h"

namespace nform::cli {
namespace json = llvm::json;

namespace {
/// One schedule, with its payloads.
struct LintInput {
  std::string path, text;
  /// For a part of a file: the empty lines before it, that keep its numbers.
  std::optional<size_t> padding;
  OwningOpRef<ModuleOp> schedule;
  /// What else the file holds.
  OwningOpRef<ModuleOp> rest;
  /// One for each payload, or for the schedule alone.
  std::vector<LintResult> results;
  bool isRepaired = false;
};

class LintCommand {
public:
  explicit LintCommand(Invocation &invocation);
  Outcome run();

private:
  void read(const std::string &path);
  void parse(LintInput &input);
  /// Says why a part of a file gives no schedule to check.
  void settlePart(LintInput &input, const FilePart &part);
  void writeRepairs();
  /// Calls `work`, and makes the input's only result of an InputError.
  static void guard(LintInput &input, function_ref<void()> work);
  void lint(ArrayRef<LintInput *> pending);
  bool repair(LintInput &input);
  Outcome gather();

  Invocation &invocation;
  Registry registry;
  ContractTable contracts;
  LintSetup setup;
  std::optional<ProofCache> cache;
  std::optional<LintBaseline> baseline;
  std::deque<LintInput> inputs;
  std::vector<std::pair<std::string, OwningOpRef<ModuleOp>>> payloads;
};
} // namespace

static void checkLintUsage(const Invocation &invocation) {
  if (invocation.operands.empty() && !invocation.has("--pipeline"))
    throw InputError({}, "usage: nform lint (SCHEDULE... | --pipeline P)");
  for (auto [one, other] : {std::pair("--fix", "--pipeline"),
                            std::pair("--own-payload", "--pipeline"),
                            std::pair("--baseline", "--write-baseline")})
    if (invocation.has(one) && invocation.has(other))
      throw InputError({}, Twine(one) + " cannot be used with " + other);
  if (!invocation.has("--payload") && !invocation.has("--own-payload"))
    for (StringRef flag : {"--cache", "--param", "--assume", "--all-contracts"})
      if (invocation.has(flag))
        throw InputError({}, flag + " needs --payload");
}

LintCommand::LintCommand(Invocation &invocation)
    : invocation(invocation), registry(loadRegistry(invocation)),
      contracts(loadContracts(registry)),
      setup{registry, contracts, invocation.options,
            invocation.has("--strict") || invocation.has("--fix"),
            invocation.has("--all-contracts")} {
  setup.parameters = splitParameters(invocation.values("--param"));
  if (invocation.has("--cache"))
    setup.cache =
        &cache.emplace(invocation.value("--cache"), saltOfCache(invocation));
  if (invocation.has("--baseline"))
    baseline.emplace(invocation.value("--baseline")).read();
}

void LintCommand::guard(LintInput &input, function_ref<void()> work) {
  try {
    work();
  } catch (InputError &error) {
    input.schedule = nullptr;
    input.results.assign(1, {Outcome::BadInput});
    // MLIR's verifier finds one kind of stale handle before lint can.
    if (StringRef(error.what()).contains("more than one potential consumer") &&
        !error.finding.notes.empty()) {
      auto [first, second] =
          std::ranges::minmax(error.finding.notes, {}, [](const Finding &note) {
            return note.position.line;
          });
      error.finding =
          Finding{Severity::Error,
                  second.position,
                  "this step consumes a stale handle",
                  {Finding::note(first.position, "it is consumed here")},
                  "stale-handle"};
      input.results[0].outcome = Outcome::Refuted;
    }
    input.results[0].report.add(error.finding);
  }
}

void LintCommand::read(const std::string &path) {
  size_t first = inputs.size();
  ArrayRef<FilePart> parts;
  guard(inputs.emplace_back(LintInput{path}),
        [&] { parts = invocation.input(path).parts; });
  if (parts.empty())
    return;
  inputs.resize(first);
  auto holdsSteps = [](const FilePart &part) {
    return !part.isBlank() && part.text.contains("transform.");
  };
  bool isSplit = parts.size() > 1 && llvm::any_of(parts, holdsSteps);
  for (const FilePart &part : parts) {
    LintInput &input = inputs.emplace_back(LintInput{path, part.inPlace()});
    if (parts.size() > 1)
      input.padding = part.line - 1;
    if (!isSplit || holdsSteps(part))
      guard(input, [&] { parse(input); });
    if (isSplit && !input.schedule && !part.isBlank())
      settlePart(input, part);
  }
}

void LintCommand::settlePart(LintInput &input, const FilePart &part) {
  Position at(input.path == "-" ? "<stdin>" : input.path, part.line, 1);
  if (input.results.empty()) {
    if (!invocation.has("--own-payload"))
      return invocation.report.add(
          Finding::note(at, "this part holds no schedule"));
    Verdict::unknown(at, "this part holds no schedule to run on it")
        .addTo(input.results.emplace_back().report);
    return;
  }
  LintResult &result = input.results.front();
  if (!part.expectsError())
    return;
  // A stale handle that MLIR's verifier rejects has lost its message.
  std::optional<Outcome> outcome =
      result.outcome == Outcome::BadInput
          ? settleExpectedErrors(part, result.report)
          : std::nullopt;
  if (outcome) {
    result.outcome = *outcome;
    return;
  }
  input.results.clear();
  invocation.report.add(
      Finding::note(at, "this part is left out, as it expects an error"));
}

void LintCommand::parse(LintInput &input) {
  std::string name = input.path == "-" ? "<stdin>" : input.path;
  input.rest =
      parseModule(llvm::MemoryBuffer::getMemBufferCopy(input.text, name),
                  invocation.context());
  input.schedule = takeSchedule(*input.rest);
  if (!input.schedule && invocation.has("--skip-payloads"))
    return invocation.report.add(
        Finding::note(name, "this holds no schedule, and is left out"));
  if (!input.schedule)
    throw InputError(name, "no schedule here: expected a "
                           "transform.named_sequence or a transform.sequence");
  (*input.schedule)
      ->setLoc(FileLineColLoc::get(&invocation.context(), name, 0, 0));
}

void LintCommand::lint(ArrayRef<LintInput *> pending) {
  std::vector<LintJob> jobs;
  std::vector<std::pair<LintInput *, std::string>> owners;
  for (LintInput *input : pending) {
    if (!input->schedule)
      continue;
    input->results.clear();
    guard(*input, [&] {
      std::vector<std::pair<std::string, ModuleOp>> own;
      if (invocation.has("--own-payload"))
        own.emplace_back(input->path, *input->rest);
      for (const auto &[path, module] : payloads)
        own.emplace_back(path, module ? *module : *input->rest);
      if (own.empty())
        input->results.push_back(lintSchedule(*input->schedule, setup));
      for (const auto &[path, module] : own)
        checkAssumptions(module, setup.options);
      for (const auto &[path, module] : own) {
        jobs.push_back({*input->schedule, module});
        owners.emplace_back(input, path);
      }
    });
  }
  for (auto [owner, result] : llvm::zip(owners, lintOnPayloads(jobs, setup))) {
    result.report.fields["payload"] = jsonText(owner.second);
    if (payloads.size() > 1)
      for (Finding &finding : result.report.findings)
        if (finding.severity != Severity::Note)
          finding.addNote(owner.second, "with this payload");
    owner.first->results.push_back(std::move(result));
  }
}

/// Makes the repairs that the first result with any asks for, in memory.
bool LintCommand::repair(LintInput &input) {
  auto asking = llvm::find_if(input.results, [](const LintResult &result) {
    return !result.repairs.empty();
  });
  if (asking == input.results.end())
    return false;
  guard(input, [&] {
    if (isBytecode(llvm::MemoryBufferRef(input.text, input.path)))
      throw InputError(input.path, "--fix needs a schedule in text form");
    input.text =
        repairText(input.path, input.text, *input.schedule, asking->repairs);
    input.isRepaired = true;
    parse(input);
  });
  return input.schedule.get() != nullptr;
}

void LintCommand::writeRepairs() {
  for (auto next = inputs.begin(); next != inputs.end();) {
    LintInput &first = *next;
    std::string text;
    bool isRepaired = false, isBroken = false;
    do {
      text += StringRef(next->text).drop_front(next->padding.value_or(0));
      isRepaired |= next->isRepaired;
      isBroken |= !next->schedule && !next->results.empty() &&
                  next->results.front().outcome != Outcome::Unknown;
    } while (++next != inputs.end() && next->padding > 0U);
    if (isBroken)
      continue;
    if (first.path == "-") {
      invocation.emit(text);
    } else if (isRepaired) {
      guard(first, [&] {
        writeFile(first.path, text);
        invocation.report.add(Finding::note(first.path, "fixed its enablers"));
      });
    }
  }
}

Outcome LintCommand::gather() {
  Report &report = invocation.report;
  std::optional<LintBaseline> written;
  if (invocation.has("--write-baseline"))
    written.emplace(invocation.value("--write-baseline"));
  Outcome outcome = Outcome::Proved;
  bool hasBadInput = false;
  for (LintInput &input : inputs)
    for (LintResult &result : input.results) {
      hasBadInput |= result.outcome == Outcome::BadInput;
      if (written && result.outcome != Outcome::BadInput)
        written->add(result.report);
      if (baseline)
        result.outcome = baseline->filter(result.report, result.outcome);
      outcome = combine(outcome, result.outcome);
      json::Object &fields = result.report.fields;
      fields["schedule"] = jsonText(input.path);
      if (input.padding)
        fields["line"] = *input.padding + 1;
      addRun(report, "runs", std::move(result.report), result.outcome);
    }
  json::Array &runs = *report.fields.try_emplace("runs", json::Array())
                           .first->second.getAsArray();
  if (runs.empty() && invocation.has("--skip-payloads") &&
      !invocation.has("--own-payload")) {
    outcome = Outcome::Passed;
  } else if (runs.empty()) {
    report.add(Finding::warning({}, "no part of the file is left to check"));
    outcome = Outcome::Unknown;
  }
  if (runs.size() == 1)
    report.fields = json::Object(std::move(*runs[0].getAsObject()));
  if (baseline) {
    report.fields["suppressed"] = baseline->suppressed();
    report.add(Finding::note(invocation.value("--baseline"),
                             formatv("known findings that are not shown: {0}",
                                     baseline->suppressed())));
  }
  if (!written)
    return outcome;
  if (hasBadInput)
    return Outcome::BadInput;
  written->write();
  return outcome == Outcome::Proved ? outcome : Outcome::Passed;
}

Outcome LintCommand::run() {
  for (const std::string &path : invocation.values("--payload")) {
    // Standard input can be read only once, and then holds both.
    OwningOpRef<ModuleOp> module;
    if (path != "-" || !llvm::is_contained(invocation.operands, "-")) {
      if (invocation.input(path).parts.size() > 1)
        throw InputError(path, "a payload cannot be in parts; --own-payload "
                               "runs each part's schedule on that part");
      module = invocation.readModule(path);
      takeSchedule(*module);
    }
    payloads.emplace_back(path, std::move(module));
  }
  std::vector<LintInput *> pending;
  for (const std::string &path : invocation.operands)
    read(path);
  llvm::append_range(pending, llvm::make_pointer_range(inputs));
  for (const std::string &pipeline : invocation.values("--pipeline"))
    pending.push_back(&inputs.emplace_back(
        LintInput{"<pipeline>",
                  "",
                  {},
                  scheduleOfPipeline(pipeline, invocation.context())}));

  // A run stops at a step that fails, so each round may show a later one.
  constexpr int repairRounds = 20;
  for (int round = 0; !pending.empty(); ++round) {
    lint(pending);
    llvm::erase_if(pending, [&](LintInput *input) {
      return !invocation.has("--fix") || round == repairRounds ||
             !repair(*input);
    });
  }
  if (invocation.has("--fix"))
    writeRepairs();
  return gather();
}

static Outcome runLint(Invocation &invocation) {
  checkLintUsage(invocation);
  Outcome outcome = LintCommand(invocation).run();
  bool printsScript =
      invocation.has("--fix") && llvm::is_contained(invocation.operands, "-");
  if (outcome != Outcome::BadInput && !printsScript)
    invocation.say(verdictName(outcome));
  return outcome;
}

static const CommandRegistration lintCommand(
    {"lint",
     "(SCHEDULE... | --pipeline P) [--payload FILE]",
     "Check a schedule: alone, or step by step with proofs on a payload",
     0,
     UINT_MAX,
     {{"--payload", "FILE", "Run on this payload and prove each step"},
      {"--own-payload", "", "Run each schedule on the payload in its file"},
      {"--skip-payloads", "", "Leave out the files that hold no schedule"},
      {"--pipeline", "P", "Check a pass pipeline"},
      {"--strict", "", "Report the enablers that stock mlir-opt would lack"},
      {"--fix", "", "Insert and remove enablers in the file"},
      {"--param", "K=V", "Give a parameter of the schedule a value"},
      {"--all-contracts", "", "Test what the built-in contracts preserve too"},
      {"--cache", "DIR", "Keep proofs here, and reuse them"},
      {"--baseline", "FILE", "Leave out the findings that this file lists"},
      {"--write-baseline", "FILE", "List the present findings as known"}},
     runLint,
     /*takesParts=*/true});

} // namespace nform::cli
