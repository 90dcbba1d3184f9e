#ifndef NFORM_NORMALFORMS_LOOPS_INDEXEXPR_H
#define NFORM_NORMALFORMS_LOOPS_INDEXEXPR_H

#include "nform/LLVM.h"

#include "mlir/IR/Builders.h"

#include <memory>

namespace nform {

/// The ops that new loops, conditions, accesses and index arithmetic are made
/// of. `Affine` falls back to `Scf` (with arith and memref) wherever the affine
/// dialect would not accept the operands.
enum class LoopDialect { Affine, Scf };

/// Index arithmetic over SSA values that belongs to neither dialect: a constant
/// plus multiples of atoms. Narrow integers stand for their signed values. It
/// wraps as `index` does, but division simplifies as over the integers: see
/// Intervals for where the two agree.
class IndexExpr {
public:
  /// A value, or an operation that is not linear.
  struct Atom {
    enum class Kind { Leaf, FloorDiv, Mod, Product, Clamp };
    Kind kind = Kind::Leaf;
    Value value;
    std::shared_ptr<const std::pair<IndexExpr, IndexExpr>> operands;

    bool operator==(const Atom &other) const;
  };
  struct Term {
    Atom atom;
    int64_t coefficient;

    bool operator==(const Term &) const = default;
  };

  IndexExpr(int64_t constant = 0) : offset(constant) {}
  /// The value as a leaf, unless it is a constant.
  IndexExpr(Value value);
  explicit IndexExpr(Atom atom) : summands{{std::move(atom), 1}} {}
  static IndexExpr of(OpFoldResult value);
  static IndexExpr of(AffineExpr expr, unsigned dims, ValueRange operands);
  /// `valueOf` gives each dimension and symbol of `expr`.
  static IndexExpr substitute(AffineExpr expr,
                              function_ref<IndexExpr(AffineExpr)> valueOf);
  static SmallVector<IndexExpr, 1> of(AffineMap map, ValueRange operands);

  int64_t constantTerm() const { return offset; }
  ArrayRef<Term> terms() const { return summands; }
  std::optional<int64_t> asConstant() const;
  /// The value, if the expression is nothing but one leaf.
  Value asValue() const;
  /// The multiple of the leaf `value`, outside any other atom.
  int64_t coefficientOf(Value value) const;
  bool anyLeaf(function_ref<bool(Value)> test) const;
  bool uses(Value value) const;
  /// Whether every divisor is a positive constant, so that it is safe to
  /// compute the expression where the program did not.
  bool isTotal() const;
  /// The largest absolute value of a coefficient.
  uint64_t magnitude() const;

  IndexExpr operator+(const IndexExpr &other) const;
  IndexExpr operator-(const IndexExpr &other) const;
  IndexExpr operator*(const IndexExpr &other) const;
  /// Divisors must be positive wherever the result is computed.
  IndexExpr floorDiv(const IndexExpr &divisor) const;
  IndexExpr ceilDiv(const IndexExpr &divisor) const;
  IndexExpr mod(const IndexExpr &divisor) const;
  /// The value from `-limit` to `limit` that is nearest to the wrapped one.
  IndexExpr clamp(int64_t limit) const;
  bool operator==(const IndexExpr &other) const;

  /// The expression with each leaf replaced.
  IndexExpr substitute(function_ref<IndexExpr(Value)> replace) const;
  /// Looks through the integer arithmetic that defines the leaves, as far as it
  /// lies in `scope`, or all the way if that is null. The result is the same
  /// modulo 2^64, unless a leaf is poison.
  IndexExpr expand(Operation *scope) const;

private:
  IndexExpr scaled(int64_t factor) const;

  int64_t offset = 0;
  std::vector<Term> summands;
};

/// The greatest of some expressions as a lower bound, the least as an upper.
using Bound = SmallVector<IndexExpr, 1>;
enum class Side { Lower, Upper };

/// Like IndexExpr::expand, but also takes apart minima and maxima, where that
/// makes nothing wrap.
Bound expandBound(const Bound &bound, Side side, Operation *scope);

/// Computes the expression as an `index`, at the builder's insertion point.
Value emitIndex(OpBuilder &builder, Location loc, const IndexExpr &expr,
                LoopDialect spelling);
Value emitBound(OpBuilder &builder, Location loc, const Bound &bound, Side side,
                LoopDialect spelling);
/// Converts between `index` and signed integers, if the types differ.
Value emitCast(OpBuilder &builder, Location loc, Value value, Type type);

/// Expressions as the map and operands of an affine op.
struct AffineForm {
  AffineMap map;
  SmallVector<Value> operands;

  /// Emits the casts and the parts that an affine map cannot hold.
  static AffineForm emit(OpBuilder &builder, Location loc,
                         ArrayRef<IndexExpr> exprs);
  /// Whether an affine loop, condition or access may have these leaves.
  static bool accepts(ArrayRef<IndexExpr> exprs);
};

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_INDEXEXPR_H
