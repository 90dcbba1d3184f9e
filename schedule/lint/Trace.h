#ifndef NFORM_SCHEDULE_LINT_TRACE_H
#define NFORM_SCHEDULE_LINT_TRACE_H

#include "schedule/ContractTable.h"
#include "schedule/lint/HandleGraph.h"

namespace nform {

/// A transform op that holds no other steps, as one path through the script
/// reaches it.
struct TracedStep {
  Operation *op;
  std::optional<Contract> contract;
  /// By position; null for a parameter.
  SmallVector<const HandleContents *, 2> operands, results;
  bool edits = false;
  /// The number of edits before it.
  size_t epoch = 0;
  /// Steps from this index on may run without it: it is in a loop or a branch
  /// that ends there.
  size_t sureUntil = SIZE_MAX;

  const HandleContents *target() const {
    return operands.empty() ? nullptr : operands.front();
  }
};

/// The steps of a script in the order of a run, with sequences inlined and each
/// loop body and branch once, and the stale handles met on the way.
struct Trace {
  HandleGraph handles;
  std::vector<TracedStep> steps;
  std::vector<Finding> findings;
  /// Whether it starts at an entry point, and not at a library's sequence.
  bool isWhole = false;
};

/// One trace for each entry point of `schedule`, and for each sequence that
/// none reaches. Empty if `schedule` holds no script.
std::deque<Trace> traceSchedule(ModuleOp schedule,
                                const ContractTable &contracts);

/// How messages call a step: its op, with the name of its pass if it runs one.
std::string stepName(Operation *step);

/// A finding of the kind `code` at a step.
Finding findingAt(Operation *step, Severity severity, StringRef code,
                  const Twine &message);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_TRACE_H
