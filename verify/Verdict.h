#ifndef NFORM_VERIFY_VERDICT_H
#define NFORM_VERIFY_VERDICT_H

#include "support/Report.h"

namespace nform {
struct ProofAttempt;
class Witness;

/// Whether AFTER computes what BEFORE does. It has no default, and no
/// conversion to bool: "not refuted" is not "proved".
class [[nodiscard]] Verdict {
public:
  Verdict() = delete;

  /// Proved if the attempt succeeded, else unknown for its reasons, which go
  /// under `subject`.
  static Verdict ofAttempt(ProofAttempt attempt, Finding subject);
  static Verdict refuted(const Witness &witness);
  static Verdict unknown(Position where, const Twine &reason);

  /// Proved, Refuted or Unknown.
  Outcome outcome() const { return state; }
  bool isProved() const { return state == Outcome::Proved; }
  bool isRefuted() const { return state == Outcome::Refuted; }

  /// Errors for a refutation, warnings that give the reason for an unknown,
  /// and any warnings about a proof.
  ArrayRef<Finding> findings() const { return details; }
  ArrayRef<std::string> assumptions() const { return assumed; }
  /// The contents of a witness file, if refuted.
  StringRef witness() const { return witnessFile; }

  /// Becomes the verdict on this claim and `other` together: the worse one.
  void conjoin(const Verdict &other);
  /// Adds a note to the error of a refutation.
  void annotate(Position where, const Twine &note);
  void addTo(Report &report) const;

private:
  /// Makes the verdicts that need no solver, and those that come back from a
  /// child process or a cache.
  friend struct VerdictAccess;
  explicit Verdict(Outcome state) : state(state) {}

  Outcome state;
  std::vector<Finding> details;
  std::vector<std::string> assumed;
  std::string witnessFile;
};

} // namespace nform

#endif // NFORM_VERIFY_VERDICT_H
