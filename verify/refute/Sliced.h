#ifndef NFORM_VERIFY_REFUTE_SLICED_H
#define NFORM_VERIFY_REFUTE_SLICED_H

#include "verify/refute/Recipe.h"
#include "verify/refute/Replay.h"
#include "verify/refute/WitnessFile.h"

namespace nform::search {

/// Looks for a witness at sizes that are too large to run. isl shows that
/// BEFORE is defined there; then single elements are compared, by searching the
/// pair of their slices.
std::optional<Witness> refuteBySlices(Replay &replay, const Point &point);

/// What a function does with a sliced witness: why it stops, or the element.
std::variant<Stop, std::string> replaySlice(const WitnessFile &file,
                                            FunctionOpInterface function,
                                            const Budget &budget);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SLICED_H
