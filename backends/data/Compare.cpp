#include "backends/data/Compare.h"

namespace nform::backend {

Comparison compare(const HostValue &expected, const HostValue &found,
                   double tolerance) {
  assert(expected.element() == found.element() &&
         expected.shape() == found.shape());
  bool isFloat = isa<FloatType>(expected.element());
  size_t count = expected.count();
  double scale = 0;
  for (size_t i = 0; isFloat && tolerance > 0 && i < count; ++i)
    if (double value = expected.toDouble(i); std::isfinite(value))
      scale = std::max(scale, std::abs(value));

  Comparison comparison;
  for (size_t i = 0; i < count; ++i) {
    double a = isFloat ? expected.toDouble(i) : 0;
    if (std::isnan(a) && std::isnan(found.toDouble(i))) {
      ++comparison.nans;
      continue;
    }
    if (expected.bits(i) == found.bits(i))
      continue;
    if (isFloat && tolerance > 0) {
      double distance = std::abs(a - found.toDouble(i));
      double error = distance == 0 ? 0 : distance / scale;
      if (error <= tolerance) {
        comparison.largestError = std::max(comparison.largestError, error);
        continue;
      }
    }
    if (comparison.mismatches++ == 0)
      comparison.firstMismatch = i;
  }
  return comparison;
}

double roundingTolerance(Type element) {
  auto type = dyn_cast<FloatType>(element);
  return type ? std::exp2((1.0 - type.getFPMantissaWidth()) / 2) : 0;
}

} // namespace nform::backend
