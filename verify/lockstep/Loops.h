#ifndef NFORM_VERIFY_LOCKSTEP_LOOPS_H
#define NFORM_VERIFY_LOCKSTEP_LOOPS_H

#include "verify/lockstep/Translator.h"

namespace nform::lockstep {

struct Range {
  const Term *lower, *upper, *step;
  bool isUnsigned = false;
};

/// Requires a positive step, and a counter that does not wrap. That of a graph
/// would, which a structured loop leaves open.
void requireRegular(Translator &t, Range range);
/// `body` takes the counter and the carried values, and gives the next of
/// those.
Terms countThrough(Translator &t, Range range, Parts initial,
                   function_ref<Terms(Parts)> body);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_LOOPS_H
