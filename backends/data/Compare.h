#ifndef NFORM_BACKENDS_DATA_COMPARE_H
#define NFORM_BACKENDS_DATA_COMPARE_H

#include "backends/data/Datum.h"

namespace nform::backend {

struct Comparison {
  /// The elements that differ by more than is allowed, and the first of them.
  size_t mismatches = 0, firstMismatch = 0;
  /// The largest difference that was allowed, on the scale of the tolerance.
  double largestError = 0;
  /// The elements that are NaN on both sides, and so show little.
  size_t nans = 0;
};

/// Compares data of one type and shape. All NaNs are equal. With a tolerance of
/// 0 all else is compared by its bits. Otherwise finite floats may differ by
/// that fraction of the largest finite magnitude in `expected`: the error of a
/// sum is relative to its terms, not to what is left when they cancel.
Comparison compare(const HostValue &expected, const HostValue &found,
                   double tolerance);

/// What to allow where rounding may differ: half the digits of the type.
double roundingTolerance(Type element);

} // namespace nform::backend

#endif // NFORM_BACKENDS_DATA_COMPARE_H
