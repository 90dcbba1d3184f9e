#ifndef NFORM_VERIFY_REFUTE_SEARCH_H
#define NFORM_VERIFY_REFUTE_SEARCH_H

#include "verify/refute/Shrink.h"

/// Each search returns a shrunk failure, or nothing once its work is spent.
namespace nform::search {

std::optional<FailingInput> searchQuickly(SearchPair &subject);

/// Adds to `tooLong` the sizes that are worth a look but too large to run
/// often, the most promising first.
std::optional<FailingInput> searchThoroughly(SearchPair &subject,
                                             ArrayRef<Hint> hints,
                                             std::vector<Point> &tooLong);

/// A few runs at `point`, each of which may take a second.
std::optional<FailingInput>
searchAtLength(SearchPair &subject, const Point &point, ArrayRef<Hint> hints);

/// For two functions without loops or dynamic sizes. A search that is not
/// `deep` tries just a few kinds of data.
std::optional<FailingInput> searchSlices(SearchPair &subject, bool deep);

/// Three runs at the smallest sizes, with the data that `hint.focus` asks for.
std::optional<FailingInput> searchFocused(SearchPair &subject,
                                          const Hint &hint);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SEARCH_H
