#ifndef NFORM_VERIFY_PIPELINE_PASSRUNNER_H
#define NFORM_VERIFY_PIPELINE_PASSRUNNER_H

#include "verify/pipeline/Pipeline.h"

namespace nform {

struct PassRun {
  void serialize(auto &archive) {
    archive(outputs, reproducers, input, outcome, findings);
  }

  /// What each pass made, as bytecode, up to the first that did not go well.
  std::vector<std::string> outputs;
  /// For each pass that a tool ran: a file on which it does so again.
  std::vector<std::string> reproducers;
  /// The input as the tool reads it, if the tool is of another version.
  std::string input;
  /// `Passed`, or the outcome that `verifyPipeline` gives for that pass.
  Outcome outcome = Outcome::Passed;
  /// The passes' diagnostics, and last what became of that pass.
  std::vector<Finding> findings;
};

/// Runs the passes in turn in one child process, since a pass may leave state
/// in the context for a later one.
PassRun runPasses(const PipelineInput &input, ArrayRef<PipelineStep> steps,
                  const Options &options);

/// Such as "pass 2 (cse)", for the index 1.
std::string passLabel(ArrayRef<PipelineStep> steps, size_t index);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PASSRUNNER_H
