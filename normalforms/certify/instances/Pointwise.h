#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_POINTWISE_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_POINTWISE_H

#include "normalforms/certify/instances/Instance.h"

#include <z3++.h>

namespace nform::certify {

/// Numbers for the arguments of a general instance.
struct Inputs {
  /// By argument; null where any value will do.
  SmallVector<TypedAttr> scalars;
  SmallVector<terms::Numbers> shapes;
};

/// Whether the result of a general instance refines its pattern, by their
/// `Denotation`. The answer does not depend on the clock.
bool provePointwise(const ProgramInstance &instance, z3::context &context);

/// The smallest sizes at which that proof fails. The two sides may agree all
/// the same, by arithmetic that it does not know.
std::optional<Inputs> findSuspect(const ProgramInstance &instance,
                                  z3::context &context);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_POINTWISE_H
