#ifndef NFORM_TOOLS_NFORM_PROGRAM_H
#define NFORM_TOOLS_NFORM_PROGRAM_H

#include "backends/schedules/Defaults.h"
#include "lowering/Lower.h"
#include "rewrite/Registry.h"
#include "schedule/ContractTable.h"
#include "tools/nform/Command.h"
#include "verify/pipeline/ProofChain.h"

namespace nform::cli {

/// The flags that `Program` reads, followed by `own`.
std::vector<Flag> programFlags(ArrayRef<Flag> own);

/// What `--target`, `--device`, `--cpu` and `--serial` say.
backend::ScheduleTarget scheduleTargetOf(const Invocation &invocation);

/// What `compile` and `run` work on: a payload, and what a schedule makes of
/// it.
class Program {
public:
  /// Reads the file, and applies `--schedule`: a file, `default` or `none`.
  /// Without the flag it is the default one, unless that fails.
  ///
  /// A payload with sparse tensors has no default schedule, and is sparsified
  /// last. With `denseInterface` its functions convert from and to dense
  /// tensors, and `original` is the same program on dense ones if there is one.
  explicit Program(Invocation &invocation, bool denseInterface = false);

  /// The payload after the schedule, if there is one.
  ModuleOp latest() const { return scheduled ? *scheduled : *original; }
  /// Lowers `module`, a copy of `latest()` or that itself, as far as
  /// `--stop-at`, and heeds `--explain` and `--verify`. For a GPU it ends in
  /// launches, which are checked for races.
  void lower(ModuleOp module, LoweringOptions options = {});
  Stage stopAt() const;
  /// Whether a step failed or is wrong, so that there is no code to use.
  bool hasFailed() const { return failed; }

  /// The built-in ones and those after `--load`.
  const Registry forms;
  const ContractTable contracts;
  OwningOpRef<ModuleOp> original;
  /// Null without a schedule.
  OwningOpRef<ModuleOp> scheduled;
  /// Whether the user named no schedule.
  bool usesDefault = false;
  bool isSparse = false, returnsSparseTensor = false;
  /// What the steps so far came to. `Proved` only under `--verify`.
  Outcome outcome;

private:
  void applyScheduleFile(ModuleOp schedule);
  void sparsify(bool denseInterface);
  /// Returns the functions that may race.
  std::vector<std::string>
  lowerForGpu(ModuleOp module, const LoweringOptions &options,
              function_ref<void(const Twine &)> afterStep);
  void checkRaces(ModuleOp module, ArrayRef<std::string> functions);

  Invocation &invocation;
  /// Under `--verify`, the steps of the schedule and then of the lowering.
  std::optional<ProofChain> chain;
  bool failed = false;
};

/// Runs `command`, and reports a failure of LLVM or the linker as unknown.
Outcome catchToolFailure(Invocation &invocation,
                         Outcome (*command)(Invocation &));

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_PROGRAM_H
