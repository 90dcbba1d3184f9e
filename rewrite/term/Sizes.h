#ifndef NFORM_REWRITE_TERM_SIZES_H
#define NFORM_REWRITE_TERM_SIZES_H

#include "nform/LLVM.h"

#include "mlir/IR/Builders.h"

#include <map>

/// Arithmetic on `index` values that makes no IR until it is asked to.
namespace nform::terms {

/// A polynomial in the atoms of one `Symbols`. It wraps as `index` does.
class Size {
public:
  Size(int64_t number = 0);

  std::optional<int64_t> asNumber() const;
  friend Size operator+(Size a, const Size &b);
  friend Size operator*(const Size &a, const Size &b);
  friend Size operator-(const Size &a, const Size &b) { return a + b * -1; }
  bool operator==(const Size &) const = default;

private:
  friend class Symbols;
  /// A product of atoms, by their numbers in order.
  using Monomial = SmallVector<unsigned, 2>;

  void add(const Monomial &monomial, uint64_t factor);

  std::map<Monomial, uint64_t> factors;
};

using Sizes = SmallVector<Size, 4>;
using Numbers = SmallVector<int64_t, 4>;

/// What sizes are made of. A test is 0 or 1.
class Symbols {
public:
  Size of(OpFoldResult index);
  Sizes of(ArrayRef<OpFoldResult> indices);
  /// Where it can, in terms of what the tensor is made from. Empty for a value
  /// that has no rank.
  Sizes shapeOf(Value tensor);

  Size min(const Size &a, const Size &b);
  Size max(const Size &a, const Size &b);
  Size less(const Size &a, const Size &b);
  Size equal(const Size &a, const Size &b);
  Size both(const Size &a, const Size &b);
  Size negate(const Size &test) { return equal(test, 0); }

  /// Nothing, and `metUnknown`, unless each is a number.
  std::optional<Numbers> numbersOf(ArrayRef<Size> sizes);

  Value emit(OpBuilder &builder, Location location, const Size &size);
  /// As an `i1`: whether it is not 0.
  Value emitTest(OpBuilder &builder, Location location, const Size &test);
  /// Numbers stay attributes.
  SmallVector<OpFoldResult> emit(OpBuilder &builder, Location location,
                                 ArrayRef<Size> sizes);

  /// A number was needed where a program may have one, but this has none.
  bool metUnknown = false;

private:
  struct Atom {
    enum Kind { Index, Dimension, Min, Max, Less, Equal, Both };
    Kind kind;
    Size a, b;
    Value value;
    bool operator==(const Atom &) const = default;
  };

  Size intern(const Atom &atom);
  /// Null unless `size` is one atom, and that is a test.
  const Atom *asTest(const Size &size) const;
  Value emit(OpBuilder &builder, Location location, const Atom &atom);
  std::optional<Sizes> shapeFromProducer(Value tensor);

  std::vector<Atom> atoms;
  DenseMap<Value, Sizes> shapes;
  unsigned depth = 0;
};

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_SIZES_H
