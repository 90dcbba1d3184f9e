#ifndef NFORM_VERIFY_LOCKSTEP_TERMS_H
#define NFORM_VERIFY_LOCKSTEP_TERMS_H

#include "verify/scalar/Evaluate.h"
#include "llvm/Support/Allocator.h"
#include <deque>
#include <map>

namespace nform::lockstep {

/// A scalar op on operands of any type.
struct Operator {
  ScalarOp op;
  Primitive primitive;
  /// The same without `nsw`, `nuw` and `exact`, and without any flag.
  const Operator *wrapping, *plain;
};

/// A scalar, a pointer, a state of memory, or a value that is not taken apart.
/// Equal terms are one object.
struct Term {
  enum Kind : uint8_t {
    Constant,
    Poison,
    /// An argument, a value at a join, or a result of an effect.
    Symbol,
    Compute,
    /// A pointer and a number of bytes.
    Offset,
    /// A state of memory and a pointer.
    Load,
    /// A pointer to memory that holds the operands, and never changes.
    Record,
    /// A function of the operands of which only the name is known.
    Apply,
  };
  /// What an Offset promises, as `getelementptr` does.
  enum Flags : uint8_t { NoSignedWrap = 1, NoUnsignedWrap = 2, InBounds = 4 };

  Kind kind;
  uint8_t flags = 0;
  Type type;
  /// The value of a Constant, the name of an Apply, the packing of a Load, or
  /// the type of what a Record holds.
  Attribute attribute;
  const Operator *function = nullptr;
  ArrayRef<const Term *> operands;
  /// Tells Symbols apart, and the results of one Apply.
  unsigned number = 0;
  /// Terms are numbered in the order in which they were made.
  unsigned id = 0;

  bool is(Primitive::Kind op) const {
    return kind == Compute && function->primitive.kind == op;
  }
  bool is(StringRef name) const {
    return kind == Apply && cast<StringAttr>(attribute) == name;
  }
  std::optional<int64_t> asInteger() const {
    auto integer =
        kind == Constant ? dyn_cast<IntegerAttr>(attribute) : nullptr;
    return integer ? integer.getValue().trySExtValue() : std::nullopt;
  }
};
using Terms = SmallVector<const Term *, 4>;

/// Thrown where the two functions cannot be run in lockstep.
struct OutOfStep {
  Operation *op;
  std::string reason;
};

/// Makes the terms of both functions, and folds constants. `index` is `i64`.
class TermTable {
public:
  explicit TermTable(MLIRContext *context);

  const Term *symbol(Type type);
  const Term *constant(TypedAttr value);
  const Term *constant(Type type, int64_t value);
  const Term *integer(int64_t value) { return constant(i64, value); }
  const Term *boolean(bool value) { return constant(i1, value ? -1 : 0); }
  const Term *poison(Type type) {
    return intern({.kind = Term::Poison, .type = type});
  }
  const Term *undef(Type type) { return apply("undef", type, {}); }
  const Term *apply(StringRef name, Type type, ArrayRef<const Term *> operands,
                    unsigned number = 0);
  const Term *offset(const Term *pointer, const Term *bytes, uint8_t flags = 0);

  /// Null if the op has no semantics.
  const Operator *operatorOf(ScalarOp op);
  const Operator *operatorOf(StringRef name, Type type,
                             ArrayRef<NamedAttribute> attributes = {});
  const Term *compute(const Operator *function,
                      ArrayRef<const Term *> operands);
  /// An op whose result has the type of its last operand.
  const Term *compute(StringRef name, ArrayRef<const Term *> operands) {
    return compute(operatorOf(name, operands.back()->type), operands);
  }
  /// `flags` are those of an Offset.
  const Term *add(const Term *x, const Term *y, uint8_t flags = 0);
  const Term *multiply(const Term *x, const Term *y, uint8_t flags = 0);
  const Term *compare(arith::CmpIPredicate predicate, const Term *x,
                      const Term *y);
  const Term *select(const Term *condition, const Term *x, const Term *y) {
    return compute("arith.select", {condition, x, y});
  }
  const Term *both(const Term *x, const Term *y);
  /// Extends or truncates an integer.
  const Term *resize(const Term *x, Type type, bool isSigned = true);

  const Term *intern(Term term);
  /// A term like `term` on other operands.
  const Term *rebuild(const Term *term, ArrayRef<const Term *> operands);
  /// Replaces each term that `replaced` has, and adds all that it visits. Terms
  /// made before `oldest` are left alone.
  const Term *substitute(const Term *term,
                         DenseMap<const Term *, const Term *> &replaced,
                         unsigned oldest);

  /// The value that `term` has unless it is poison, in a normal form: sums and
  /// products of 64 bits are polynomials, and a pointer is a base and an offset
  /// (NormalForm.cpp).
  const Term *normal(const Term *term);
  bool areEqual(const Term *x, const Term *y) { return normal(x) == normal(y); }
  static const Term *baseOf(const Term *pointer);
  /// Whether `term` is a sum of products of Symbols with no negative factor.
  bool growsWithSymbols(const Term *term);

  size_t size() const { return terms.size(); }

  MLIRContext *const context;
  const Type i1, i64, none;
  /// Whether some op may tell two NaNs apart.
  bool seesNaNBits = false;

private:
  struct Info : DenseMapInfo<const Term *> {
    static unsigned getHashValue(const Term *term);
    static bool isEqual(const Term *a, const Term *b);
  };
  /// The ids of the factors of each product, and its coefficient.
  using Polynomial = std::map<SmallVector<unsigned, 2>, uint64_t>;
  Polynomial polynomialOf(const Term *normalTerm);
  const Term *termOf(const Polynomial &polynomial);
  const Term *normalize(const Term *term);
  const Term *fold(const Operator *function, ArrayRef<const Term *> operands);
  const Operator *flagged(StringRef name, Type type, uint8_t flags);

  std::deque<Term> terms;
  llvm::BumpPtrAllocator storage;
  DenseSet<const Term *, Info> unique;
  std::deque<Operator> operators;
  DenseMap<std::tuple<OperationName, Attribute, Type, unsigned>,
           const Operator *>
      byOp;
  DenseMap<std::tuple<StringRef, Type, unsigned>, const Operator *> byName;
  DenseMap<std::pair<Type, int64_t>, const Term *> integers;
  /// By the id of a term.
  std::vector<const Term *> normals;
  DenseMap<const Term *, Polynomial> polynomials;
};

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_TERMS_H
