#ifndef NFORM_SCHEDULE_LINT_CHECKS_H
#define NFORM_SCHEDULE_LINT_CHECKS_H

#include "schedule/lint/Enabler.h"
#include "schedule/lint/Trace.h"

/// The checks that need no payload. Each appends to `findings`.
namespace nform {
struct Registry;

/// Finds required forms that cannot be established, and enablers that are
/// redundant or, if `strict`, missing.
void checkForms(const std::deque<Trace> &traces, const Registry &registry,
                bool strict, std::vector<Finding> &findings, Repairs &repairs);

/// Finds matches that can find nothing.
void checkMatches(const Trace &trace, std::vector<Finding> &findings);

/// Finds the ops that a lowering to the LLVM dialect will leave behind.
void predictLeftovers(const Trace &trace, const ContractTable &contracts,
                      std::vector<Finding> &findings);

/// Whether LLVM's translation takes ops called `name`.
bool isTranslatable(StringRef name);

/// "; add the pass P" for a pass that lowers `op` and is not among `tried`, or
/// what to say if there is none.
std::string suggestLowering(StringRef op, const ContractTable &contracts,
                            ArrayRef<std::string> tried);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_CHECKS_H
