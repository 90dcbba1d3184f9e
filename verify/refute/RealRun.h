#ifndef NFORM_VERIFY_REFUTE_REALRUN_H
#define NFORM_VERIFY_REFUTE_REALRUN_H

#include "verify/interp/Interpreter.h"

namespace nform::search {

/// Follows runs under `--reals`, and encloses the real value of each float in
/// an interval of `long double`. It stops a run whose input is left out, or in
/// which rounding decides a test. One object watches both runs.
class RealRun : public interp::Observer {
public:
  void watch(bool isBefore) { watchesBefore = isBefore; }

  /// False only if the real values differ, by more than constants that were
  /// rounded could explain, and the floats that a user sees are finite.
  bool mayBeEqual(Type type, const interp::Cell &before,
                  const interp::Cell &after) const;

  void given(int buffer, int64_t position, Type type,
             interp::Cell &cell) override;
  void computed(const interp::ScalarKernel &kernel,
                ArrayRef<interp::Cell> operands, interp::Cell &result,
                Evaluated::Status status, bool unordered) override;

  /// Both ends are NaN for what has no value.
  struct Interval {
    long double low, high;
  };

private:
  Interval intervalOf(Type type, const interp::Cell &cell) const;

  bool watchesBefore = true;
  std::vector<Interval> intervals{{}};
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_REALRUN_H
