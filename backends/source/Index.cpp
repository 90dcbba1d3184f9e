#include "backends/source/Index.h"

namespace nform::backend {

Index Index::of(const Twine &operand, const Twine &term) {
  Index index;
  index.constant.reset();
  index.factor = operand.str();
  index.term = term.isTriviallyEmpty() ? index.factor : term.str();
  return index;
}

Index Index::operator+(const Index &other) const {
  if (constant && other.constant)
    return static_cast<int64_t>(static_cast<uint64_t>(*constant) +
                                *other.constant);
  if (constant == 0 || other.constant == 0)
    return constant == 0 ? other : *this;
  // C adds from the left, so a constant there would meet the other's first.
  if (constant)
    return other + *this;
  std::string sum = str() + " + " + other.str();
  return of("(" + sum + ")", sum);
}

Index Index::operator*(const Index &other) const {
  if (constant && other.constant)
    return static_cast<int64_t>(static_cast<uint64_t>(*constant) *
                                *other.constant);
  if (constant)
    return other * *this;
  if (other.constant == 0 || other.constant == 1)
    return other.constant == 0 ? other : *this;
  return of(asFactor() + " * " + other.asFactor());
}

std::string Index::str() const {
  if (!constant)
    return term;
  return *constant == INT64_MIN ? "INT64_MIN" : std::to_string(*constant);
}

} // namespace nform::backend
