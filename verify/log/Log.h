#ifndef NFORM_VERIFY_LOG_LOG_H
#define NFORM_VERIFY_LOG_LOG_H

#include "verify/pipeline/Pipeline.h"

namespace nform {

/// Verifies each pass in what a compiler printed under
/// `--mlir-print-ir-after-all`, against the last state of the same op. `input`
/// is that of the first pass, or null. Once a function is refuted, its later
/// passes are not checked. Throws an InputError if the log has no dump.
PipelineResult verifyLog(StringRef log, StringRef name, ModuleOp input,
                         MLIRContext &context, const Options &options,
                         Report &report, ProofChain::Checker checker = nullptr);

} // namespace nform

#endif // NFORM_VERIFY_LOG_LOG_H
