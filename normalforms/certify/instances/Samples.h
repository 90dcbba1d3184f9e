#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_SAMPLES_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_SAMPLES_H

#include "normalforms/certify/instances/Instance.h"

namespace nform::certify {

/// A concrete instance with small sizes, all of whose decisions come from
/// `draw`. It may be invalid, and the guard need not hold in it.
ProgramInstance drawInstance(const TermPattern &pattern,
                             function_ref<unsigned(unsigned count)> draw,
                             ArrayRef<Type> elementTypes, MLIRContext &context);

/// Calls `visit` for some instances that `pattern` matches, the same ones each
/// time, until it returns false.
void forSomeMatches(const TermPattern &pattern, ArrayRef<Type> elementTypes,
                    MLIRContext &context,
                    function_ref<bool(ProgramInstance &)> visit);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_SAMPLES_H
