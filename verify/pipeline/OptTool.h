#ifndef NFORM_VERIFY_PIPELINE_OPTTOOL_H
#define NFORM_VERIFY_PIPELINE_OPTTOOL_H

#include "support/Isolate.h"
#include "verify/pipeline/Pipeline.h"

namespace nform {

/// A program like `mlir-opt` or `xdsl-opt`, of any version. It reads text on
/// its standard input, and writes generic text to a file, so its passes may
/// print.
class OptTool {
public:
  explicit OptTool(std::string path);

  /// Runs the last of `steps`, if there is one. The `output` is the IR.
  ToolResult run(StringRef text, ArrayRef<PipelineStep> steps,
                 const Budget &budget);
  /// A file with `text`, on which the tool runs that pass again.
  std::string reproducer(StringRef text, ArrayRef<PipelineStep> steps) const;

  /// Whether it takes xDSL's flags. That is told by its name, or by its refusal
  /// of MLIR's.
  bool isXdsl = false;
  bool allowsUnregistered = true;

private:
  std::vector<std::string> flagsFor(ArrayRef<PipelineStep> steps) const;

  std::string path;
};

/// The line of a failed tool's messages that says the most.
StringRef complaintOf(const ToolResult &result);

/// Reads what the tool has printed. Locations in its input come to be in
/// `source`.
OwningOpRef<ModuleOp> readToolOutput(StringRef text, StringRef source,
                                     MLIRContext &context,
                                     const Declarations *declarations);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_OPTTOOL_H
