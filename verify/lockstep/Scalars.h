#ifndef NFORM_VERIFY_LOCKSTEP_SCALARS_H
#define NFORM_VERIFY_LOCKSTEP_SCALARS_H

#include "verify/lockstep/Translator.h"

namespace nform::lockstep {

/// An op of the program, with what it requires.
const Term *compute(Translator &t, const Operator *function, Parts operands);
/// Combines values from the left.
const Term *fold(Translator &t, StringRef combiner, Parts values);
Terms evaluate(Translator &t, AffineMap map, ValueRange operands);
/// Whether each of these is a number, or a vector of a fixed count of them.
bool hasLanes(TypeRange types);
/// The lanes of a bit cast to `type`. Empty if neither width divides the other.
Terms bitcast(Translator &t, Parts lanes, Type type);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_SCALARS_H
