#ifndef NFORM_VERIFY_LOCKSTEP_CALLS_H
#define NFORM_VERIFY_LOCKSTEP_CALLS_H

#include "verify/lockstep/Translator.h"

namespace nform::lockstep {

/// New values for the arguments or results of a function of BEFORE. Of a bare
/// pointer that is an argument, it is not known what to free.
Terms unknownFor(Translator &t, TypeRange types, Convention convention,
                 bool areArguments);
/// What AFTER has for these values of BEFORE.
Terms asPassed(ProgramPair &pair, TypeRange types, Parts parts,
               Convention convention);
/// Throws OutOfStep unless the two are called alike, and AFTER promises no
/// more.
Convention requireSameInterface(FunctionPair functions);
/// Throws OutOfStep unless the C interface of AFTER just calls it.
void checkCInterface(ProgramPair &pair, FunctionPair functions);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_CALLS_H
