#ifndef NFORM_SCHEDULE_SCHEMAS_PROOFS_H
#define NFORM_SCHEDULE_SCHEMAS_PROOFS_H

#include "nform/Certificate.h"
#include "nform/Form.h"
#include "schedule/lint/Lint.h"
#include "schedule/schemas/Schema.h"

namespace nform::certify {

/// Whether both nests run the same instances of each statement, each once.
Judgement proveSameIterations(const Schema &schema, const Options &options,
                              MLIRContext &context);

/// Whether the steps of the schema, run on its first nest, give code that runs
/// those instances in the order of the second. `library` may be null.
Judgement proveImplemented(const Schema &schema, ModuleOp library,
                           const LintSetup &setup, MLIRContext &context);

/// Whether the second nest is in the form, whatever the statements are, if the
/// first one is.
Judgement provePreserved(const Schema &schema, const Form &form,
                         const Options &options, MLIRContext &context);

} // namespace nform::certify

#endif // NFORM_SCHEDULE_SCHEMAS_PROOFS_H
