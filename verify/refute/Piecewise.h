#ifndef NFORM_VERIFY_REFUTE_PIECEWISE_H
#define NFORM_VERIFY_REFUTE_PIECEWISE_H

#include "verify/interp/Memory.h"
#include "verify/isl/Isl.h"

namespace nform::search {

/// An isl function without parameters, in a form that takes nanoseconds to
/// apply to a point where isl takes tens of microseconds.
class Piecewise {
public:
  /// Throws std::overflow_error if a number needs more than 64 bits, as `at`
  /// does.
  explicit Piecewise(const isl::map &function);

  /// Nothing outside the domain.
  std::optional<interp::Shape> at(ArrayRef<int64_t> point) const;

private:
  /// (constant + factors . point + floors) / denominator, rounded down.
  struct Form {
    explicit Form(const isl::aff &value);
    int64_t numerator(ArrayRef<int64_t> point) const;
    int64_t at(ArrayRef<int64_t> point) const;

    int64_t constant, denominator;
    std::vector<int64_t> factors, floorFactors;
    std::vector<Form> floors;
  };
  struct Piece {
    std::vector<Form> zero, nonNegative, results;
  };
  std::vector<Piece> pieces;
};

/// Without its parameters, which have the values in `sizes`. Throws Unsupported
/// if it depends on one that has none there.
isl::map atSizes(const isl::map &map, const isl::set &sizes);
isl::set atSizes(const isl::set &set, const isl::set &sizes);

/// Throws std::overflow_error if `value` is no int64_t.
int64_t toInt64(const isl::val &value);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_PIECEWISE_H
