#ifndef NFORM_BACKENDS_COMPILE_COMPILATION_H
#define NFORM_BACKENDS_COMPILE_COMPILATION_H

#include "backends/schedules/Defaults.h"
#include "lowering/Lower.h"
#include "rewrite/Registry.h"
#include "schedule/ContractTable.h"
#include "verify/pipeline/ProofChain.h"

namespace nform::backend {

/// What to compile, and how.
struct CompileJob {
  /// Where findings on the payload as a whole go.
  Position source;
  Options options;
  /// The built-in records and the user's.
  Registry forms;
  ScheduleTarget target;

  enum class Scheduling {
    /// The default schedule, or none if that fails.
    Automatic,
    Default,
    None,
    Given,
  };
  /// A payload with sparse tensors has no default schedule.
  Scheduling scheduling = Scheduling::Automatic;
  /// The one that is `Given`.
  OwningOpRef<ModuleOp> schedule;
  std::map<std::string, std::string> parameters;

  /// Ends at this stage, and makes no code.
  std::optional<Stage> stopAt;
  /// Reports the enablers and the plan of the lowering.
  bool explain = false;
  /// Proves the schedule, and the lowering down to loops.
  bool verify = false;
  bool assumeNoRaces = false;
  /// Has functions on sparse tensors convert from and to dense ones.
  bool denseInterface = false;
};

/// A payload, and what a schedule and the lowering make of it. Its functions
/// throw an InputError or a ToolFailure.
class Compilation {
public:
  /// Applies the schedule, and then sparsifies. With `denseInterface`,
  /// `original` is the same program on dense tensors, if there is one.
  Compilation(OwningOpRef<ModuleOp> payload, CompileJob given, Report &report);

  /// The payload after the schedule, if there is one.
  ModuleOp latest() const { return scheduled ? *scheduled : *original; }
  /// Lowers `module`, a copy of `latest()` or that itself, as far as
  /// `stopAt`, and heeds `explain` and `verify`. For a GPU it ends in
  /// launches, which are checked for races.
  void lower(ModuleOp module, LoweringOptions options = {});
  /// Whether a step failed or is wrong, so that there is no code to use.
  bool hasFailed() const { return failed; }

  const CompileJob job;
  const ContractTable contracts;
  OwningOpRef<ModuleOp> original;
  /// Null without a schedule.
  OwningOpRef<ModuleOp> scheduled;
  /// Whether the user named no schedule.
  bool usesDefault = false;
  bool isSparse = false, returnsSparseTensor = false;
  /// What the steps so far came to. `Proved` only under `verify`.
  Outcome outcome;

private:
  /// With `leavesRest`, the default schedule then takes what it left alone.
  void runSchedule(ModuleOp schedule, bool leavesRest);
  void sparsify();
  /// Returns the functions that may race.
  std::vector<std::string>
  lowerForGpu(ModuleOp module, const LoweringOptions &options,
              function_ref<void(const Twine &)> afterStep);
  void checkRaces(ModuleOp module, ArrayRef<std::string> functions);

  Report &report;
  /// Under `verify`, the steps of the schedule and then of the lowering.
  std::optional<ProofChain> chain;
  bool failed = false;
};

} // namespace nform::backend

#endif // NFORM_BACKENDS_COMPILE_COMPILATION_H
