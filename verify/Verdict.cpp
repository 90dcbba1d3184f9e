#include "nform/Verdict.h"

#include "support/Report.h"
#include "verify/prove/Prove.h"
#include "verify/refute/Witness.h"

namespace nform {

Verdict Verdict::ofAttempt(ProofAttempt attempt, Finding subject) {
  if (!attempt.proved) {
    Verdict verdict = unknown(subject.position, subject.message);
    for (Finding &reason : attempt.findings) {
      reason.severity = Severity::Note;
      verdict.details.back().notes.push_back(std::move(reason));
    }
    return verdict;
  }
  Verdict verdict(Outcome::Proved);
  verdict.details = std::move(attempt.findings);
  verdict.assumed = std::move(attempt.assumptions);
  return verdict;
}

Verdict Verdict::refuted(const Witness &witness) {
  Verdict verdict(Outcome::Refuted);
  verdict.details.push_back(witness.finding());
  verdict.witnessFile = witness.serialize();
  return verdict;
}

Verdict Verdict::unknown(Position where, const Twine &reason) {
  Verdict verdict(Outcome::Unknown);
  verdict.details.push_back(Finding::warning(std::move(where), reason));
  verdict.details.back().code = "unknown";
  return verdict;
}

void Verdict::conjoin(const Verdict &other) {
  state = combine(state, other.state);
  llvm::append_range(details, other.details);
  for (const std::string &assumption : other.assumed)
    if (!llvm::is_contained(assumed, assumption))
      assumed.push_back(assumption);
  llvm::append_range(parts, other.parts);
  if (witnessFile.empty())
    witnessFile = other.witnessFile;
}

void Verdict::annotate(Position where, const Twine &note) {
  assert(!isProved());
  details.front().addNote(std::move(where), note);
}

void Verdict::addTo(Report &report) const {
  llvm::append_range(report.findings, details);
  for (const std::string &assumption : assumed)
    report.assume(assumption);
}

} // namespace nform
