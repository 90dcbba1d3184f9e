#ifndef NFORM_VERIFY_REFUTE_SEARCH_H
#define NFORM_VERIFY_REFUTE_SEARCH_H

#include "verify/refute/Shrink.h"

/// Each search returns a shrunk failure, or nothing once its work is spent.
namespace nform::search {

std::optional<Failure> searchQuickly(Subject &subject);

/// Adds to `tooLong` the sizes that are worth a look but too large to run
/// often, the most promising first.
std::optional<Failure> searchThoroughly(Subject &subject, ArrayRef<Hint> hints,
                                        std::vector<Point> &tooLong);

/// A few runs at `point`, each of which may take a second.
std::optional<Failure> searchAtLength(Subject &subject, const Point &point,
                                      ArrayRef<Hint> hints);

/// For two functions without loops or dynamic sizes. A search that is not
/// `deep` tries just a few kinds of data.
std::optional<Failure> searchSlices(Subject &subject, bool deep);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SEARCH_H
