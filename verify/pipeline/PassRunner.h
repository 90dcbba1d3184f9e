#ifndef NFORM_VERIFY_PIPELINE_PASSRUNNER_H
#define NFORM_VERIFY_PIPELINE_PASSRUNNER_H

#include "verify/pipeline/Pipeline.h"

namespace nform {

struct PassRun {
  void serialize(auto &archive) { archive(outputs, outcome, findings); }

  /// What each pass made, as bytecode, up to the first that did not go well.
  std::vector<std::string> outputs;
  /// `Passed`, or the outcome that `verifyPipeline` gives for that pass.
  Outcome outcome = Outcome::Passed;
  /// The passes' diagnostics, and last what became of that pass.
  std::vector<Finding> findings;
};

/// Runs the passes in turn in one child process, since a pass may leave state
/// in the context for a later one.
PassRun runPasses(ModuleOp input, ArrayRef<PipelineStep> steps,
                  const Budget &budget);

/// Such as "pass 2 (cse)", for the index 1.
std::string passLabel(ArrayRef<PipelineStep> steps, size_t index);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PASSRUNNER_H
