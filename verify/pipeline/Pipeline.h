#ifndef NFORM_VERIFY_PIPELINE_PIPELINE_H
#define NFORM_VERIFY_PIPELINE_PIPELINE_H

#include "nform/Options.h"
#include "support/Report.h"
#include "verify/pipeline/FunctionCheck.h"
#include "verify/pipeline/ProofChain.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace nform {

/// One pass of a pipeline.
struct PipelineStep {
  /// Such as `affine-loop-tile`.
  std::string name;
  /// As typed, without the braces.
  std::string options;
  /// The ops that it is nested in, outermost first, below the top module.
  std::vector<std::string> anchors;
  /// The path of the program that runs the pass, unless nform does.
  std::string tool;

  /// A pipeline that runs just this pass on a module.
  std::string pipeline() const;
  /// Adds the pass, under its anchors, to a manager that runs on a module.
  LogicalResult addTo(OpPassManager &manager, raw_ostream &errors) const;
};

enum class ToolRuns { PassesThatNformLacks, AllPasses };

/// The passes of a textual pipeline, with or without `builtin.module(...)`
/// around it. `tool` is a program like `mlir-opt`, if there is one. Throws an
/// InputError if the text is malformed.
std::vector<PipelineStep>
splitPipeline(StringRef pipeline, StringRef tool = "",
              ToolRuns share = ToolRuns::PassesThatNformLacks);

/// A pipeline that runs the last of `steps` in a new process as it would run
/// after the others.
std::string pipelineOfLast(ArrayRef<PipelineStep> steps);

struct PipelineInput {
  ModuleOp module;
  /// The text that it was read from, and the name of that, if they are known.
  StringRef text, name;
};

struct PipelineResult {
  Outcome outcome;
  /// For a pass that is wrong, fails, crashes or hangs: its input, in a form
  /// that `mlir-opt --run-reproducer` runs.
  std::string reproducer;
  /// The contents of a witness file, for a pass that is wrong.
  std::string witness;
  /// In a log: what that pass made.
  std::string wrongOutput;
  std::vector<FunctionCheck> checks;
};

/// Runs each pass on `given`, in a child process, and verifies it. Stops at the
/// first that is wrong, crashes or makes invalid IR (refuted), that reports an
/// error (bad input), or that overruns the budget (unknown).
PipelineResult verifyPipeline(const PipelineInput &given,
                              ArrayRef<PipelineStep> steps,
                              const Options &options, Report &report,
                              ProofChain::Checker checker = nullptr);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PIPELINE_H
