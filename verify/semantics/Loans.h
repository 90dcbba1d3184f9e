#ifndef NFORM_VERIFY_SEMANTICS_LOANS_H
#define NFORM_VERIFY_SEMANTICS_LOANS_H

#include "verify/model/Builder.h"

/// The model takes `bufferization.to_tensor` for a copy. Once bufferized it is
/// none, and `restrict` and `writable` claim that this makes no difference.
namespace nform::model {

/// Notes that the current op lends the memory of `view` to a tensor.
void lend(Builder &b, const ViewRef &view, bool isWritable, bool isRestrict);

/// Adds a claim wherever a loan could make a difference. Call it when the whole
/// function is translated.
void addLoanClaims(Builder &b);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_LOANS_H
