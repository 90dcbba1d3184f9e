#include "verify/pipeline/FunctionCheck.h"

#include "support/Files.h"
#include "verify/driver/Wire.h"
#include "verify/foreign/Declarations.h"
#include "verify/foreign/Structure.h"

namespace nform {

StringRef statusName(ProofStep::Status status) {
  static constexpr StringRef names[] = {"proved", "bridged", "refuted",
                                        "unknown", "unchecked"};
  return names[status];
}

ProofStep::Status statusOf(Outcome outcome) {
  return outcome == Outcome::Proved    ? ProofStep::Proved
         : outcome == Outcome::Refuted ? ProofStep::Refuted
                                       : ProofStep::Unknown;
}

FunctionCheck failedCheck(StringRef pass, Finding finding) {
  bool isWrong =
      llvm::is_contained({"miscompile", "crash", "invalid-ir"}, finding.code);
  return {.pass = pass.str(),
          .position = finding.position,
          .status = isWrong ? ProofStep::Refuted : ProofStep::Unknown,
          .finding = std::move(finding)};
}

Finding describeFailure(StringRef step, const Position &position, bool isWrong,
                        ArrayRef<Finding> details) {
  Finding finding =
      isWrong ? Finding::error(position,
                               step + " changes what the program computes")
              : Finding::warning(position, step + " is not proved");
  finding.code = isWrong ? "miscompile" : "unknown";
  for (Finding detail : details) {
    if (isWrong && detail.severity != Severity::Error)
      continue;
    detail.severity = Severity::Note;
    detail.code.clear();
    finding.notes.push_back(std::move(detail));
  }
  return finding;
}

Finding describeFailure(const ProofStep &step,
                        const FunctionVerdict &function) {
  return describeFailure(
      step.name, step.position.file.empty() ? function.position : step.position,
      function.outcome == Outcome::Refuted, function.findings);
}

static std::string textOfFunction(ModuleOp module, StringRef name) {
  constexpr size_t longest = 1 << 16;
  std::string text;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!foreign::isFunctionLike(op))
      return WalkResult::advance();
    if (foreign::symbolNameOf(op) == name && text.size() < longest) {
      llvm::raw_string_ostream os(text);
      op->print(os,
                OpPrintingFlags().useLocalScope().elideLargeElementsAttrs());
      os << '\n';
    }
    return WalkResult::skip();
  });
  return text.size() > longest ? text.substr(0, longest) + "\n..." : text;
}

std::vector<FunctionCheck> checksOf(StringRef pass, const ProofStep &step,
                                    function_ref<ModulePair()> modules) {
  std::vector<FunctionCheck> checks;
  std::optional<ModulePair> pair;
  for (const FunctionVerdict &function : step.functions) {
    FunctionCheck &check = checks.emplace_back(
        FunctionCheck{pass.str(), function.name, function.position,
                      statusOf(function.outcome), function.changed});
    if (check.hasFailed() && step.status == ProofStep::Bridged)
      check.status = step.status;
    if (!check.hasFailed())
      continue;
    check.finding = describeFailure(step, function);
    check.undeclaredOps = function.undeclaredOps;
    if (function.name.empty())
      continue;
    if (!pair)
      pair = modules();
    check.before = textOfFunction(pair->before, function.name);
    check.after = textOfFunction(pair->after, function.name);
  }
  return checks;
}

Verdict doubted(const Verdict &verdict, const Finding &reason) {
  if (!verdict.isRefuted())
    return verdict;
  Verdict whole = VerdictAccess::trivial(verdict.assumptions().vec());
  for (const FunctionVerdict &part : verdict.functions()) {
    Verdict own = VerdictAccess::trivial();
    if (part.outcome == Outcome::Refuted) {
      own = Verdict::unknown(part.position, "@" + part.name + " is not proved");
      own.annotate(reason.position, reason.message);
      own.annotate(part.findings[0].position, part.findings[0].message);
    } else if (part.outcome == Outcome::Unknown) {
      own = VerdictAccess::unknown(part.findings);
    }
    VerdictAccess::addPart(whole, part, own);
  }
  return whole;
}

Verdict allowingApproximation(Verdict verdict, StringRef pass,
                              const Options &options) {
  const auto *declared = options.declarations
                             ? options.declarations->approximations.find(pass)
                             : nullptr;
  return declared
             ? doubted(verdict,
                       Finding::note(declared->position,
                                     "it differs, and the pass is declared "
                                     "to approximate"))
             : verdict;
}

} // namespace nform
