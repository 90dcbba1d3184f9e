#ifndef NFORM_VERDICT_H
#define NFORM_VERDICT_H

#include "nform/Finding.h"

namespace nform {
struct ProofAttempt;
struct Report;
class Witness;

/// An input on which AFTER does not refine BEFORE. It was replayed in an
/// interpreter that shares no semantics with the prover's model.
struct Counterexample {
  /// From the contents of a witness file.
  static llvm::Expected<Counterexample> parse(StringRef file,
                                              MLIRContext &context);

  std::string function;
  /// For each argument an `IntegerAttr` or a `FloatAttr`, or the elements of a
  /// tensor, vector or memref as a `DenseElementsAttr` of tensor type. Null for
  /// one that is too large to hold.
  SmallVector<Attribute> inputs;
  /// What differs, as in `result 0` or `arg1`, and at which element. Empty if
  /// AFTER has undefined behaviour.
  std::string output;
  SmallVector<int64_t> indices;
  /// The witness file, for `nform run` to replay. It also has strides, aliases,
  /// globals and the results of external calls.
  std::string file;
};

/// The part of a verdict that is about one function.
struct FunctionVerdict {
  /// Without the `@`.
  std::string name;
  Position position;
  /// Proved, Refuted or Unknown.
  Outcome outcome = Outcome::Unknown;
  /// Whether it differs in AFTER, or anything that it names does.
  bool changed = true;
  /// Why it is not proved.
  std::vector<Finding> findings;
  /// If it is unknown: the names of its ops that have no meaning, and that a
  /// declaration could give one.
  std::vector<std::string> undeclaredOps;
};

/// The verdict on one step of a schedule or a pipeline.
struct ProofStep {
  enum Status {
    Proved,
    /// Proved together with its neighbours, and not alone.
    Bridged,
    Refuted,
    Unknown,
    /// It is past the end of the proof.
    Unchecked,
  };
  std::string name;
  Position position;
  Status status = Unknown;
  /// Whether it changed the IR.
  bool changed = true;
  /// Whether it is past `Options::proveUntil`, or in nform's trusted lowering.
  bool isPastEnd = false;
  /// Empty unless it was decided alone.
  std::vector<FunctionVerdict> functions;
};

/// Whether AFTER refines BEFORE. It has no default, and no
/// conversion to bool: "not refuted" is not "proved".
class [[nodiscard]] Verdict {
public:
  Verdict() = delete;

  /// Proved, Refuted or Unknown; from a `Session` also BadInput.
  Outcome outcome() const { return state; }
  bool isProved() const { return state == Outcome::Proved; }
  bool isRefuted() const { return state == Outcome::Refuted; }

  /// Errors for a refutation, warnings that give the reason for an unknown,
  /// and any warnings about a proof.
  ArrayRef<Finding> findings() const { return details; }
  ArrayRef<std::string> assumptions() const { return assumed; }
  /// Each function of a module that was compared.
  ArrayRef<FunctionVerdict> functions() const { return parts; }
  /// The contents of a witness file, if refuted.
  StringRef witness() const { return witnessFile; }
  /// Null unless a `Session` refuted the claim.
  const Counterexample *counterexample() const { return example.get(); }

  // The rest is for nform's own use, and is not exported.

  /// Proved if the attempt succeeded, else unknown for its reasons, which go
  /// under `subject`.
  static Verdict ofAttempt(ProofAttempt attempt, Finding subject);
  static Verdict refuted(const Witness &witness);
  static Verdict unknown(Position where, const Twine &reason);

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
  std::vector<FunctionVerdict> parts;
  std::string witnessFile;
  std::shared_ptr<const Counterexample> example;
};

} // namespace nform

#endif // NFORM_VERDICT_H
