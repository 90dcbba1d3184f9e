#ifndef NFORM_SCHEDULE_LINT_LINT_H
#define NFORM_SCHEDULE_LINT_LINT_H

#include "nform/Options.h"
#include "schedule/lint/Enabler.h"
#include "support/Report.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform {
class ProofCache;
struct Registry;

struct LintSetup {
  const Registry &forms;
  const ContractTable &contracts;
  Options options;
  /// Judges a schedule alone as stock `mlir-opt` would run it. With a payload
  /// it always is.
  bool strict = false;
  /// Checks on a payload what the built-in contracts claim to preserve, as is
  /// always done for the user's.
  bool checkAllContracts = false;
  /// As typed after `--param`.
  std::map<std::string, std::string> parameters;
  const ProofCache *cache = nullptr;
};

struct LintResult {
  void serialize(auto &archive) {
    archive(outcome, report, repairs.insertions);
  }

  Outcome outcome = Outcome::Unknown;
  Report report;
  /// They point into the schedule.
  Repairs repairs;
};

/// Checks a schedule with no payload: `Passed`, or `Refuted` if it finds an
/// error. Throws an InputError if `schedule` holds no script.
LintResult lintSchedule(ModuleOp schedule, const LintSetup &setup);

struct LintJob {
  ModuleOp schedule, payload;
};

/// Also runs each schedule on its payload and proves each step, in child
/// processes that leave both modules as they were.
std::vector<LintResult> lintOnPayloads(ArrayRef<LintJob> jobs,
                                       const LintSetup &setup);

/// A schedule that runs the passes of a pipeline. Pass N is on line N of the
/// file `<pipeline>`. Throws an InputError if the pipeline is malformed.
OwningOpRef<ModuleOp> scheduleOfPipeline(StringRef pipeline,
                                         MLIRContext &context);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_LINT_H
