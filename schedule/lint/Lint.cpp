#include "schedule/lint/Lint.h"

#include "schedule/Parameters.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/Checks.h"
#include "schedule/lint/PayloadRun.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "verify/driver/Wire.h"
#include "verify/pipeline/Pipeline.h"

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

static json::Value encodeEnabler(const Enabler &enabler,
                                 ArrayRef<Operation *> ops) {
  json::Array forms;
  for (const FormClause &clause : enabler.forms)
    forms.push_back(json::Array{clause.form, static_cast<int>(clause.extent),
                                clause.preferred});
  return json::Array{llvm::find(ops, enabler.before) - ops.begin(),
                     enabler.operand, enabler.isInsideFunction,
                     enabler.normalize, std::move(forms)};
}

static Enabler decodeEnabler(const json::Array &fields,
                             ArrayRef<Operation *> ops) {
  Enabler enabler{ops[*fields[0].getAsInteger()],
                  static_cast<unsigned>(*fields[1].getAsInteger()),
                  *fields[2].getAsBoolean(),
                  {},
                  *fields[3].getAsBoolean()};
  for (const json::Value &entry : *fields[4].getAsArray()) {
    const json::Array &form = *entry.getAsArray();
    enabler.forms.push_back({form[0].getAsString()->str(), enabler.operand,
                             false,
                             static_cast<Extent>(*form[1].getAsInteger()),
                             *form[2].getAsBoolean()});
  }
  return enabler;
}

/// A child's work. It sends the index of each step as that starts, an empty
/// message as it ends, and last its report.
static void lintInChild(const LintJob &job, const LintSetup &setup,
                        LintResult result, const Channel &parent) {
  std::vector<Operation *> ops = scriptOps(job.schedule);
  try {
    runOnPayload(job, setup, result, [&](Operation *step) {
      parent.send(step ? std::to_string(llvm::find(ops, step) - ops.begin())
                       : "");
    });
    tidyFindings(result.report.findings);
    result.outcome =
        outcomeOfFindings(result.report.findings) == Outcome::Refuted
            ? Outcome::Refuted
            : result.outcome;
  } catch (const InputError &error) {
    result.report.add(error.finding);
    result.outcome = Outcome::BadInput;
  }
  json::Array insertions;
  for (const Enabler &enabler : result.repairs.insertions)
    insertions.push_back(encodeEnabler(enabler, ops));
  result.report.fields["insertions"] = std::move(insertions);
  parent.send(encodeReport(result.report, result.outcome));
}

/// Adds what a child said, or how it died, to the static `result`.
static void collectFromChild(const LintJob &job, const ChildResult &child,
                             LintResult &result) {
  std::vector<Operation *> ops = scriptOps(job.schedule);
  StringRef last =
      child.messages.empty() ? "" : StringRef(child.messages.back());
  Report report;
  if (std::optional<Outcome> outcome = decodeReport(last, report)) {
    for (const json::Value &entry : *report.fields.getArray("insertions"))
      result.repairs.insertions.push_back(
          decodeEnabler(*entry.getAsArray(), ops));
    report.fields.erase("insertions");
    result.report = std::move(report);
    result.outcome = *outcome;
    return;
  }
  size_t index = 0;
  Operation *step = llvm::to_integer(last, index) ? ops[index] : nullptr;
  bool stepCrashed = step && child.ending == ChildResult::Crashed;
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
  std::vector<ChildResult> children =
      runIsolated(jobs.size(), cores, setup.options.budget,
                  [&](size_t i, const Channel &parent) {
                    LintSetup own = setup;
                    own.options.jobs = std::max<size_t>(cores / jobs.size(), 1);
                    own.options.budget = setup.options.budget.share(std::min(
                        1.0, static_cast<double>(cores) /
                                 static_cast<double>(jobs.size() - i)));
                    if (jobs.size() - i > cores)
                      Channel::keepTo(own.options.budget);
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
  Builder builder(&context);
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "module attributes {transform.with_named_sequence} {\n"
        "transform.named_sequence @__transform_main(%m0: !transform.any_op) "
        "{\n";
  std::string module = "%m0";
  for (auto [index, step] : llvm::enumerate(splitPipeline(pipeline))) {
    std::string suffix = formatv(" : (!transform.any_op) -> !transform.any_op "
                                 "loc(\"<pipeline>\":{0}:1)\n",
                                 index + 1);
    std::string target = module, result = formatv("%m{0}", index + 1);
    for (auto [depth, anchor] : llvm::enumerate(step.anchors)) {
      std::string nested = formatv("{0}_{1}", result, depth);
      os << nested << " = transform.structured.match ops{["
         << builder.getStringAttr(anchor == "any" ? "func.func" : anchor)
         << "]} in " << std::exchange(target, nested) << suffix;
    }
    os << result << " = transform.apply_registered_pass "
       << builder.getStringAttr(step.name);
    if (DictionaryAttr options = parsePassOptions(step.options, builder);
        !options.empty())
      os << " with options = " << options;
    os << " to " << target << suffix;
    if (step.anchors.empty())
      module = result;
  }
  os << "transform.yield\n}\n}";
  auto schedule = parseSourceString<ModuleOp>(text, &context, "<pipeline>");
  if (!schedule)
    throw InputError({}, "--pipeline cannot be written as a schedule");
  return schedule;
}

} // namespace nform
