#include "schedule/lint/Lint.h"

#include "schedule/Parameters.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/Checks.h"
#include "schedule/lint/PayloadRun.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "verify/pipeline/Pipeline.h"

#include "mlir/Dialect/Linalg/TransformOps/LinalgTransformOps.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace json = llvm::json;

/// Warns once of each step that has no contract, and returns the names of the
/// contracts that were taken at their word.
static std::set<std::string> surveyContracts(const std::deque<Trace> &traces,
                                             std::vector<Finding> &findings) {
  std::set<std::string> trusted, lacking;
  for (const Trace &trace : traces)
    for (const TracedStep &step : trace.steps) {
      if (!step.edits)
        continue;
      bool isPatterns = isa<transform::ApplyPatternsOp>(step.op);
      if (!step.contract && lacking.insert(stepName(step.op)).second)
        findings.push_back(findingAt(
            step.op, Severity::Warning, "no-contract",
            (isPatterns ? "a pattern set here" : stepName(step.op)) +
                " has no contract, so it is taken to break every form"));
      else if (step.contract && !isPatterns)
        trusted.insert(step.contract->name);
      else if (step.contract)
        for (Operation &set : step.op->getRegion(0).getOps())
          trusted.insert(set.getName().getStringRef().str());
    }
  return trusted;
}

/// Puts findings in source order. A sequence that is included twice gives each
/// of its own twice.
static void tidyFindings(std::vector<Finding> &findings) {
  auto key = [](const Finding &finding) {
    const Position &at = finding.position;
    return std::tie(at.file, at.line, at.column, finding.severity,
                    finding.message);
  };
  llvm::sort(findings, [&](auto &a, auto &b) { return key(a) < key(b); });
  findings.erase(
      llvm::unique(findings,
                   [&](auto &a, auto &b) { return key(a) == key(b); }),
      findings.end());
}

static Outcome outcomeOfFindings(ArrayRef<Finding> findings) {
  bool hasError = llvm::any_of(findings, [](const Finding &finding) {
    return finding.severity == Severity::Error;
  });
  return hasError ? Outcome::Refuted : Outcome::Passed;
}

/// With a payload to come, it leaves out what a run will show for certain.
static LintResult checkStatically(ModuleOp schedule, const LintSetup &setup,
                                  bool hasPayload) {
  std::deque<Trace> traces = traceSchedule(schedule, setup.contracts);
  if (traces.empty())
    throw InputError(Position(schedule.getLoc()).file,
                     "no schedule here: expected a transform.named_sequence "
                     "or a transform.sequence");
  LintResult result;
  std::vector<Finding> &findings = result.report.findings;
  for (const Trace &trace : traces) {
    llvm::append_range(findings, trace.findings);
    checkMatches(trace, findings);
    if (!hasPayload)
      predictLeftovers(trace, setup.contracts, findings);
  }
  checkForms(traces, setup.forms, setup.strict && !hasPayload, findings,
             result.repairs);
  std::set<std::string> trusted = surveyContracts(traces, findings);
  Outcome conditions =
      checkParameters(schedule, setup.contracts, setup.options, findings);
  tidyFindings(findings);
  result.outcome = combine(conditions, outcomeOfFindings(findings));
  if (hasPayload || trusted.empty())
    return result;
  result.report.fields["trusted_contracts"] =
      json::Array(llvm::map_range(trusted, jsonText));
  findings.push_back(
      Finding::note(Position(schedule.getLoc()).file,
                    "trusted the contracts of " + llvm::join(trusted, ", ")));
  return result;
}

LintResult lintSchedule(ModuleOp schedule, const LintSetup &setup) {
  return checkStatically(schedule, setup, /*hasPayload=*/false);
}

namespace {
/// What a child says as each step starts and ends, and when it is done.
struct LintProgress {
  void serialize(auto &archive) { archive(byAddress(step), result); }

  /// The one that runs, if any.
  Operation *step = nullptr;
  std::optional<LintResult> result;
};
} // namespace

static void lintInChild(const LintJob &job, const LintSetup &setup,
                        LintResult result, Channel<LintProgress> parent) {
  try {
    runOnPayload(job, setup, result,
                 [&](Operation *step) { parent.send({step}); });
    tidyFindings(result.report.findings);
    result.outcome =
        outcomeOfFindings(result.report.findings) == Outcome::Refuted
            ? Outcome::Refuted
            : result.outcome;
  } catch (const InputError &error) {
    result.report.add(error.finding);
    result.outcome = Outcome::BadInput;
  }
  parent.send({nullptr, std::move(result)});
}

/// Adds what a child said, or how it died, to the static `result`.
static void collectFromChild(const LintJob &job, Isolated<LintProgress> &child,
                             LintResult &result) {
  auto [step, complete] =
      child.messages.empty() ? LintProgress() : child.messages.back();
  if (complete) {
    complete->repairs.removals = result.repairs.removals;
    result = std::move(*complete);
    return;
  }
  bool stepCrashed = step && child.ending == ProcessResult::Crashed;
  Finding finding =
      step ? findingAt(step, stepCrashed ? Severity::Error : Severity::Warning,
                       stepCrashed ? "crash" : "unknown",
                       stepName(step) + " " + child.describe())
           : findingAt(job.schedule, Severity::Warning, "unknown",
                       "the check " + child.describe());
  result.report.add(std::move(finding));
  result.outcome = combine(result.outcome,
                           stepCrashed ? Outcome::Refuted : Outcome::Unknown);
}

std::vector<LintResult> lintOnPayloads(ArrayRef<LintJob> jobs,
                                       const LintSetup &setup) {
  std::vector<LintResult> results;
  for (const LintJob &job : jobs)
    results.push_back(
        checkStatically(job.schedule, setup, /*hasPayload=*/true));
  unsigned cores = setup.options.jobs;
  auto children = runIsolated<LintProgress>(
      jobs.size(), cores, setup.options.budget, [&](size_t i, auto parent) {
        LintSetup own = setup;
        own.options.jobs = std::max<size_t>(cores / jobs.size(), 1);
        own.options.budget = setup.options.budget.share(
            std::min(1.0, static_cast<double>(cores) /
                              static_cast<double>(jobs.size() - i)));
        if (jobs.size() - i > cores)
          keepToDeadline(own.options.budget);
        lintInChild(jobs[i], own, results[i], parent);
      });
  for (auto [job, child, result] : llvm::zip(jobs, children, results))
    collectFromChild(job, child, result);
  return results;
}

/// `key=value` words as a dictionary. A value may be in braces or quotes.
static DictionaryAttr parsePassOptions(StringRef text, Builder &builder) {
  NamedAttrList options;
  while (!(text = text.ltrim()).empty()) {
    size_t end = 0;
    char quote = 0;
    for (int depth = 0;
         end < text.size() && (depth || quote || !llvm::isSpace(text[end]));
         ++end) {
      char c = text[end];
      depth += (c == '{') - (c == '}');
      if (c == quote || (!quote && (c == '"' || c == '\'')))
        quote = quote ? 0 : c;
    }
    auto [key, value] = text.take_front(end).split('=');
    options.set(key, builder.getStringAttr(key.size() == end ? "true" : value));
    text = text.drop_front(end);
  }
  return options.getDictionary(builder.getContext());
}

OwningOpRef<ModuleOp> scheduleOfPipeline(StringRef pipeline,
                                         MLIRContext &context) {
  OpBuilder builder(&context);
  context.loadDialect<transform::TransformDialect>();
  auto lineOf = [&](size_t line) {
    return FileLineColLoc::get(&context, "<pipeline>", line, 1);
  };
  OwningOpRef<ModuleOp> schedule = ModuleOp::create(lineOf(0));
  (*schedule)->setAttr(transform::TransformDialect::kWithNamedSequenceAttrName,
                       builder.getUnitAttr());
  builder.setInsertionPointToStart(schedule->getBody());
  Type handle = builder.getType<transform::AnyOpType>();
  std::vector<PipelineStep> steps = splitPipeline(pipeline);
  auto addSteps = [&](OpBuilder &body, Location, Value module) {
    for (auto [index, step] : llvm::enumerate(steps)) {
      Location at = lineOf(index + 1);
      Value target = module;
      for (StringRef anchor : step.anchors)
        target = transform::MatchOp::create(
            body, at, target, anchor == "any" ? "func.func" : anchor);
      Value result = transform::ApplyRegisteredPassOp::create(
          body, at, handle, target, step.name,
          parsePassOptions(step.options, body), ValueRange());
      if (step.anchors.empty())
        module = result;
    }
    transform::YieldOp::create(body, lineOf(0));
  };
  transform::NamedSequenceOp::create(
      builder, lineOf(0),
      transform::TransformDialect::kTransformEntryPointSymbolName, handle,
      TypeRange(), addSteps);
  return schedule;
}

} // namespace nform
