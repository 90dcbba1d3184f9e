#ifndef NFORM_VERIFY_REFUTE_TOLERANCE_H
#define NFORM_VERIFY_REFUTE_TOLERANCE_H

#include "nform/Options.h"
#include "verify/interp/Interpreter.h"

#include <unordered_set>

namespace nform::search {

using namespace interp;

/// Encloses each float of a run in the range of the values that the flags, the
/// order of a parallel reduction and a math library may give it. Two results
/// differ only if their ranges do not meet. One object watches both runs.
class Tolerance : public Observer {
public:
  explicit Tolerance(const Options &options) : options(options) {}

  /// BEFORE may take any order of a parallel reduction. AFTER has to answer for
  /// the one that it took.
  void watch(bool isBefore) { watchesBefore = isBefore; }

  /// From now on, a library function gives exactly the host's value at operands
  /// on which both sides called it: one function must serve both. False if
  /// there are no such calls.
  bool pinSharedCalls();

  bool mayBeEqual(Type type, const Cell &before, const Cell &after) const;

  void computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                Cell &result, Evaluated::Status status,
                bool unordered) override;
  void decides(const Cell &cell) override;

private:
  /// A range that holds zero holds both zeros.
  struct Range {
    double low, high;
    /// For a sum, the sum of its terms' magnitudes. For a product, that of its
    /// factors above 1. For an unrounded product, the rounding error.
    double magnitude = 0;
    uint32_t terms = 1;
    enum Kind : uint8_t { Plain, Sum, Product, Unrounded } kind = Plain;
    /// Whether it is one value, with its sign.
    bool isExact = false;
  };
  struct Application;

  /// The tag of a value that may be anything, even poison.
  static constexpr uint32_t anything = 1;

  Range rangeOf(Type type, const Cell &cell) const;
  uint32_t tagOf(Type type, Range range);
  std::optional<Range> enclose(Application &op);
  std::optional<Range> sample(Application &op);
  bool allowLibrary(Application &op, Range &range);
  bool allowSum(Application &op, Range &range);
  bool allowProduct(Application &op, Range &range);

  const Options &options;
  bool watchesBefore = true, beforeHasFlags = false;
  std::vector<Range> ranges = std::vector<Range>(2);
  /// By side, hashes of the library calls.
  std::unordered_set<uint64_t> calls[2], pinned;
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_TOLERANCE_H
