#ifndef NFORM_SCHEDULE_PARAMETERS_FORMULA_H
#define NFORM_SCHEDULE_PARAMETERS_FORMULA_H

#include "nform/Finding.h"

#include <z3++.h>

#include <variant>

namespace nform {

/// A whole number, or a Z3 integer that depends on parameters. A truth value is
/// 0 or 1.
using Number = std::variant<int64_t, z3::expr>;

/// What a name stands for: one number or a list. Some may not be known.
using Numbers = SmallVector<std::optional<Number>>;

/// Evaluates a condition such as `inner divides outer and inner >= 4`, once for
/// each position of the lists that it names. A position at which a name is not
/// known is left out. Throws an InputError at `where` if `text` is malformed.
SmallVector<Number> evaluateFormula(StringRef text, const Position &where,
                                    function_ref<Numbers(StringRef)> lookUp);

} // namespace nform

#endif // NFORM_SCHEDULE_PARAMETERS_FORMULA_H
