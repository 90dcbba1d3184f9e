#ifndef NFORM_BACKENDS_SOURCE_INDEX_H
#define NFORM_BACKENDS_SOURCE_INDEX_H

#include "nform/LLVM.h"

namespace nform::backend {

/// A size, stride or subscript, as a C expression. Constants are combined here,
/// so each operator in the text has an `int64_t` operand, and none computes in
/// `int`.
class Index {
public:
  Index(int64_t constant = 0) : constant(constant) {}
  /// `operand` has the type `int64_t`, and needs no parentheses. `term` is the
  /// same as a term of a sum, if it can do with fewer there.
  static Index of(const Twine &operand, const Twine &term = "");

  Index operator+(const Index &other) const;
  Index operator*(const Index &other) const;

  /// For a place that converts it to `int64_t`, or a term of a sum.
  std::string str() const;

private:
  std::string asFactor() const { return constant ? str() : factor; }

  std::optional<int64_t> constant;
  std::string term, factor;
};

inline raw_ostream &operator<<(raw_ostream &os, const Index &index) {
  return os << index.str();
}

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_INDEX_H
