#ifndef NFORM_VERIFY_LOCKSTEP_LOCKSTEP_H
#define NFORM_VERIFY_LOCKSTEP_LOCKSTEP_H

#include "verify/prove/Prove.h"

namespace nform::lockstep {

/// Tries to prove that `after` refines `before` by running them in lockstep at
/// the level of the machine: on branches, scalars, and pointers into bytes.
/// That proves the lowerings that keep the order of effects, in a pass or two
/// over both programs.
ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options);

/// The names of the ops that it may give a meaning.
std::vector<std::string> opsWithMeaning();

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_LOCKSTEP_H
