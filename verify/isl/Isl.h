#ifndef NFORM_VERIFY_ISL_ISL_H
#define NFORM_VERIFY_ISL_ISL_H

#include "nform/Budget.h"
#include "nform/LLVM.h"

#include <isl/cpp.h>

#include <thread>

/// What isl's C++ interface lacks. All tuples here are flat and unnamed.
namespace nform::poly {

/// Owns an isl context. Once the budget is spent, calls on its objects throw.
class Context {
public:
  explicit Context(const Budget &budget);
  Context(const Context &) = delete;

  operator isl::ctx() const { return raw; }
  /// Gives the full number of steps again.
  void resetSteps();
  /// Why a call threw `error`, for the user.
  std::string explain(const isl::exception &error) const;

private:
  std::shared_ptr<isl_ctx> owner;
  isl_ctx *raw;
  Budget budget;
  std::jthread watchdog;
};

/// An isl object that may be null. isl's own classes throw when a null one is
/// copied.
template <typename T>
struct Nullable : T {
  Nullable() = default;
  Nullable(const T &value) { *this = value; }
  Nullable(const Nullable &other) : Nullable(static_cast<const T &>(other)) {}
  Nullable &operator=(const T &value) {
    if (value.is_null())
      T::operator=(T());
    else
      T::operator=(value);
    return *this;
  }
  Nullable &operator=(
      const Nullable &other) { // NOLINT(bugprone-unhandled-self-assignment)
    *this = static_cast<const T &>(other);
    return *this;
  }
};
using MaybeSet = Nullable<isl::set>;
using MaybeMap = Nullable<isl::map>;

isl::val number(isl::ctx ctx, const APInt &value, bool isSigned = true);
isl::val powerOfTwo(isl::ctx ctx, unsigned exponent);
/// The low `width` bits of an integer.
APInt toBits(const isl::val &value, unsigned width);

isl::set universe(isl::ctx ctx, unsigned dims);
isl::set noParameters(isl::ctx ctx);
isl::pw_aff constant(const isl::val &value, unsigned dims);
isl::pw_aff dimension(isl::ctx ctx, unsigned position, unsigned dims);
isl::pw_aff parameter(isl::ctx ctx, const std::string &name, unsigned dims);

/// Appends unconstrained dimensions, up to `dims` in all.
isl::set lift(const isl::set &set, unsigned dims);
isl::pw_aff lift(const isl::pw_aff &value, unsigned dims);
/// Projects out all but the first `dims` dimensions.
isl::set truncate(const isl::set &set, unsigned dims);
isl::map truncateRange(const isl::map &map, unsigned dims);
isl::map truncateDomain(const isl::map &map, unsigned dims);
isl::map dropRange(const isl::map &map, unsigned first, unsigned count);
isl::map liftRange(const isl::map &map, unsigned dims);
isl::map liftDomain(const isl::map &map, unsigned dims);

/// From each point of `domain` to its first `dims` coordinates, then `values`.
isl::map mapTo(const isl::set &domain, unsigned dims,
               ArrayRef<isl::pw_aff> values = {});
isl::map withoutDomain(const isl::map &map, const isl::set &domain);
isl::map allPairs(const isl::set &from, const isl::set &to);
/// `x -> [y, z]` from `x -> y` and `x -> z`.
isl::map concatenate(const isl::map &left, const isl::map &right);
/// The pairs of a relation as points `[x, y]`, and back.
isl::set toPoints(const isl::map &map);
isl::map toPairs(const isl::set &points, unsigned domainDims);

/// The pairs that agree in `count` dimensions from `first`.
isl::map equalAt(isl::map map, unsigned first, unsigned count);
/// The pairs that agree before `level`, and rise there.
isl::map risesAt(const isl::map &map, unsigned level);
/// The pairs whose first `dims` coordinates rise, or with `orEqual` do not
/// fall, in lexicographic order.
isl::map lexicographic(const isl::map &map, unsigned dims, bool orEqual);
/// The same for the coordinates at `levels`. The others are free.
isl::map lexicographicAt(isl::map map, ArrayRef<unsigned> levels, bool orEqual);

isl::set nonNegative(const isl::pw_aff &value);
isl::set zeros(const isl::pw_aff &value);
/// The extremes of one dimension, over all parameters. NaN for an empty set.
isl::val least(const isl::set &set, unsigned position);
isl::val most(const isl::set &set, unsigned position);
/// The number that `value` is everywhere, if it plainly is one.
std::optional<isl::val> asConstant(const isl::pw_aff &value);
/// The one number that `value` is on `where`, a set of its instances or of
/// parameters, if it is just one.
std::optional<isl::val> valueAt(const isl::pw_aff &value,
                                const isl::set &where);
/// `value` over no dimensions, if it depends on parameters alone.
std::optional<isl::pw_aff> asInvariant(const isl::pw_aff &value);
bool equal(const isl::pw_aff &a, const isl::pw_aff &b);

/// Whether `value` or `set` depends on the parameter that `parameter` is.
bool involves(const isl::pw_aff &value, const isl::pw_aff &parameter);
bool involves(const isl::set &set, const isl::pw_aff &parameter);
isl::set withoutParameter(const isl::set &set, const isl::pw_aff &parameter);

/// A function of the parameters, as in `2 * arg0 + 1` (Describe.cpp).
std::string describeValue(const isl::pw_aff &value);
/// Conditions such as `arg0 <= 0 or arg0 <= dim(arg1, 0)`, which all hold where
/// the parameters are in `context` and not in `values` (Describe.cpp).
std::vector<std::string> describeComplement(const isl::set &values,
                                            const isl::set &context);

/// A point with its parameters.
struct Sample {
  std::vector<std::pair<std::string, isl::val>> parameters;
  std::vector<isl::val> coordinates;
};
/// A point of a nonempty set that is near the origin, parameters first.
Sample smallSample(const isl::set &set);

} // namespace nform::poly

#endif // NFORM_VERIFY_ISL_ISL_H
