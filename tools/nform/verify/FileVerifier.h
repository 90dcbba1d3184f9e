#ifndef NFORM_TOOLS_NFORM_VERIFY_FILEVERIFIER_H
#define NFORM_TOOLS_NFORM_VERIFY_FILEVERIFIER_H

#include "tools/nform/Command.h"
#include "tools/nform/verify/FileResult.h"
#include "verify/pipeline/Pipeline.h"

namespace nform::cli {

/// Verifies what the operands of an invocation name: a pair, a file with its
/// passes, or a log.
class FileVerifier {
public:
  FileVerifier(Invocation &invocation, ProofChain::Checker checker)
      : invocation(invocation), checker(std::move(checker)) {}

  /// It takes the invocation's report.
  FileResult run();

  /// For a file of a suite: the path, but for its ending, of each reproducer
  /// and witness.
  std::string evidenceStem;

private:
  Outcome verifyPart();
  Outcome verifyPair(ModuleOp before);
  Outcome verifyLogged();
  Outcome verifyRunLines(ModuleOp module);
  Outcome verifyRun(ModuleOp module, const lit::RunLine &run,
                    const Position &at, const Options &options);
  Outcome verifyPasses(ModuleOp module, StringRef pipeline,
                       const Options &options);
  Outcome keep(PipelineResult result);

  Invocation &invocation;
  ProofChain::Checker checker;
  std::vector<FunctionCheck> checks;
  unsigned savedCount = 0;
};

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_VERIFY_FILEVERIFIER_H
