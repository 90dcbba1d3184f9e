#ifndef NFORM_VERIFY_DRIVER_WIRE_H
#define NFORM_VERIFY_DRIVER_WIRE_H

#include "nform/Verdict.h"

#include "mlir/IR/OwningOpRef.h"

/// Results as data, to cross from a child process or to lie in a cache.
namespace nform {

/// Bytecode, which keeps locations and every bit of a constant.
std::string encodeModule(ModuleOp module);
OwningOpRef<ModuleOp> decodeModule(StringRef bytes, MLIRContext &context);

void serialize(auto &archive, FunctionVerdict &part) {
  archive(part.name, part.position, part.outcome, part.changed, part.findings,
          part.undeclaredOps);
}

/// The verdicts that no solver makes. For the driver's use only.
struct VerdictAccess {
  /// For two programs that are the same, or for no claim at all.
  static Verdict trivial(std::vector<std::string> assumptions = {}) {
    Verdict verdict(Outcome::Proved);
    verdict.assumed = std::move(assumptions);
    return verdict;
  }
  static Verdict unknown(std::vector<Finding> reasons) {
    Verdict verdict(Outcome::Unknown);
    verdict.details = std::move(reasons);
    return verdict;
  }
  static MutableArrayRef<FunctionVerdict> partsOf(Verdict &verdict) {
    return verdict.parts;
  }
  static Verdict badInput(Finding mistake) {
    Verdict verdict(Outcome::BadInput);
    verdict.details.push_back(std::move(mistake));
    return verdict;
  }
  static void attach(Verdict &verdict, Counterexample example) {
    verdict.example = std::make_shared<Counterexample>(std::move(example));
  }
  /// Conjoins the verdict on one function, which `part` names.
  static void addPart(Verdict &whole, FunctionVerdict part,
                      const Verdict &verdict) {
    part.outcome = verdict.state;
    if (!verdict.isProved())
      part.findings = verdict.details;
    whole.conjoin(verdict);
    whole.parts.push_back(std::move(part));
  }
  static std::string encode(const Verdict &verdict);
  static Verdict decode(StringRef bytes);
};

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_WIRE_H
