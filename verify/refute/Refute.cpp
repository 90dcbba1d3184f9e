#include "verify/refute/Refute.h"

#include "verify/refute/Search.h"
#include "verify/refute/Sliced.h"

namespace nform {

std::optional<Witness> refute(FunctionOpInterface before,
                              FunctionOpInterface after, const Options &options,
                              ArrayRef<Hint> hints, Effort effort) {
  using namespace search;
  constexpr size_t maxSlicedPoints = 3;
  SearchPair subject(before, after, options);
  if (!subject.isComparable)
    return std::nullopt;
  Replay replay(subject);
  std::vector<Point> tooLong;
  std::optional<FailingInput> failure =
      effort == Effort::Quick ? searchQuickly(subject)
                              : searchThoroughly(subject, hints, tooLong);
  if (!failure && effort == Effort::Quick && !hints.empty() && hints[0].focus)
    failure = searchFocused(subject, hints[0]);
  if (!failure && !tooLong.empty()) {
    // A slice is replayed in floats.
    for (const Point &point : ArrayRef(tooLong).take_front(
             options.usesReals() ? 0 : maxSlicedPoints))
      if (std::optional<Witness> witness = refuteBySlices(replay, point))
        return witness;
    failure = searchAtLength(subject, tooLong.front(), hints);
  }
  if (!failure)
    return std::nullopt;
  return replay.witness(failure->input, failure->difference);
}

} // namespace nform
