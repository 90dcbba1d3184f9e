#ifndef NFORM_FUZZ_PROMISES_H
#define NFORM_FUZZ_PROMISES_H

#include "fuzz/Campaign.h"
#include "nform/Certificate.h"
#include "schedule/ContractTable.h"

namespace nform::certify {
class Certifier;

/// Proves what a contract promises from its rules or its schemas, and tests the
/// rest by a short campaign. `campaign` has the options, and the schedule that
/// defines a sequence. It forks, as `fuzz::runCampaign` does.
Certificate certifyContract(const Contract &contract, fuzz::Campaign campaign,
                            Certifier &certifier, const Registry &registry,
                            const ContractTable &contracts,
                            MLIRContext &context);

} // namespace nform::certify

#endif // NFORM_FUZZ_PROMISES_H
