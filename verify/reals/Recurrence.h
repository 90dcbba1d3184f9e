#ifndef NFORM_VERIFY_REALS_RECURRENCE_H
#define NFORM_VERIFY_REALS_RECURRENCE_H

#include "verify/reals/Algebra.h"

namespace nform::reals {

/// A closed form for the opaque atom `unknown`, which at each index of its
/// domain equals `definition`, and there uses itself only at earlier ones.
/// Nothing unless it does so linearly, and with factors that telescope.
std::optional<Polynomial> solve(Algebra &algebra, const Atom *unknown,
                                const Polynomial &definition);

} // namespace nform::reals

#endif // NFORM_VERIFY_REALS_RECURRENCE_H
