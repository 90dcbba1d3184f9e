#include "normalforms/certify/Examples.h"

#include "rewrite/Engine.h"
#include "rewrite/Scope.h"
#include "rewrite/term/Match.h"
#include "support/Files.h"
#include "support/Validity.h"
#include "verify/Verify.h"

namespace nform::certify {

std::vector<Example> parseExamples(const Registry &registry,
                                   MLIRContext &context) {
  std::vector<Example> examples;
  auto declared = registry.extensions.find("example");
  if (declared == registry.extensions.end())
    return examples;
  for (Lexer lexer : declared->second) {
    bool mayAlias = lexer.consume("may-alias");
    if (!lexer.at("{"))
      lexer.expected("'{'");
    // Padded, so that positions in the IR are those in the file.
    Position start = lexer.position();
    std::string text = std::string(start.line - 1, '\n') +
                       std::string(start.column, ' ') +
                       lexer.skipBrackets('{', '}').str();
    examples.emplace_back(
        parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, start.file),
                    context),
        mayAlias);
  }
  return examples;
}

const Predicate *findUndeclaredObstruction(ModuleOp module, const Form &form,
                                           Workspace &workspace) {
  for (const Form *part : form.lineage()) {
    auto excuses = [&](Operation *op) {
      return llvm::any_of(form.lineage(), [&](const Form *owner) {
        return llvm::is_contained(owner->lineage(), part) &&
               llvm::any_of(owner->obstructions, [&](const auto &declared) {
                 return !declared.pattern ||
                        matches(*declared.pattern, op, workspace);
               });
      });
    };
    for (Operation *op : opsIn(module))
      for (const Predicate *predicate : part->predicates)
        if (looksAt(*predicate, op) && !excuses(op) &&
            predicate->check(op, workspace))
          return predicate;
  }
  return nullptr;
}

namespace {

class ExampleRun {
public:
  ExampleRun(const Form &form, ArrayRef<const Rule *> unproved,
             const Options &options)
      : form(form), unproved(unproved), options(options) {}

  void test(const Example &example) {
    OwningOpRef<ModuleOp> module = example.module.get().clone();
    Workspace workspace(example.adjust(options));
    NormalizeResult result = normalize(
        *module, form, workspace,
        {.trace = true, .checkMeasures = true, .restoreOnFailure = false});
    bool needsProof = false;
    for (const RewriteStep &step : result.trace) {
      ++results.uses[step.rule];
      needsProof |= llvm::is_contained(unproved, step.rule);
    }
    steps += result.steps;

    if (result.stop == StopReason::StepLimit ||
        result.stop == StopReason::Rejected) {
      refute(results.terminating, "does not terminate as it should",
             result.findings);
      return;
    }
    if (result.outcome() == Outcome::Unknown ||
        result.outcome() == Outcome::BadInput) {
      results.terminating.conjoin(Judgement::undecided(
          result.findings.back().position, result.findings.back().message));
      return;
    }
    if (needsProof)
      checkMeaning(example.module.get(), *module, workspace.options);
    if (result.reached()) {
      reached += result.steps > 0;
      checkImplications(*module, workspace);
    } else if (!findUndeclaredObstruction(*module, form, workspace)) {
      ++obstructed;
    } else {
      refute(results.covering, "gets stuck, and declares no such obstruction",
             result.findings);
    }
  }

  TestResults finish() {
    if (proved + unknown)
      results.sound.details.push_back(
          formatv("{0} of {1} proved equal", proved,
                  counted(proved + unknown, "rewritten example")));
    results.terminating.details.push_back(
        counted(steps, "step") + " on examples" +
        (form.measure ? ", checked against '" + form.measure->name + "'" : ""));
    results.covering.details.push_back(
        counted(reached, "example") + " brought into it" +
        (obstructed ? formatv(", {0} obstructed as declared", obstructed).str()
                    : ""));
    return results;
  }

private:
  /// One witness is enough for each property.
  void refute(Judgement &verdict, StringRef what, ArrayRef<Finding> evidence) {
    if (verdict.status == Judgement::Refuted)
      return;
    Finding finding = Finding::error(
        form.position, "on an example, '" + form.name + "' " + what);
    for (const Finding &note : evidence.take_front())
      finding.notes.emplace_back(note).severity = Severity::Note;
    verdict.conjoin(Judgement::refuted(finding));
  }

  void checkMeaning(ModuleOp before, ModuleOp after, const Options &flags) {
    std::vector<Finding> errors;
    ScopedDiagnosticHandler handler(before.getContext(), [&](Diagnostic &d) {
      errors.push_back(Finding::fromDiagnostic(d));
      return success();
    });
    if (failed(verifyMadeIr(after))) {
      refute(results.sound, "makes IR that is not valid", errors);
      return;
    }
    Verdict verdict = verifyModules(before, after, flags);
    if (verdict.isRefuted()) {
      errors = verdict.findings();
      llvm::erase_if(errors, [](const Finding &finding) {
        return finding.severity != Severity::Error;
      });
      refute(results.sound, "changes what the code computes", errors);
    }
    ++(verdict.isProved() ? proved : unknown);
  }

  void checkImplications(ModuleOp module, Workspace &workspace) {
    for (const Form *weaker : form.weaker)
      if (CheckResult result = check(module, *weaker, workspace, 1);
          result.outcome == Outcome::Refuted)
        refute(results.covering, "does not imply '" + weaker->name + "'",
               result.findings);
  }

  const Form &form;
  ArrayRef<const Rule *> unproved;
  const Options &options;
  TestResults results;
  size_t steps = 0, proved = 0, unknown = 0, reached = 0, obstructed = 0;
};

} // namespace

TestResults testOnExamples(const Form &form, ArrayRef<const Rule *> unproved,
                           ArrayRef<Example> examples, const Options &options) {
  ExampleRun run(form, unproved, options);
  for (const Example &example : examples)
    run.test(example);
  return run.finish();
}

} // namespace nform::certify
