#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_JUDGE_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_JUDGE_H

#include "nform/Form.h"
#include "normalforms/certify/Judgement.h"

namespace nform::certify {

/// Whether a term rule that is not elementwise is sound, by its instances. The
/// first detail of a proof gives its ranks and types. Nothing if the rule
/// applies in no instance that can be made.
std::optional<Judgement> judgeOnInstances(const Rule &rule,
                                          ArrayRef<Type> types,
                                          const Options &options,
                                          MLIRContext &context);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_JUDGE_H
