#ifndef NFORM_REWRITE_TERM_OPERATORS_H
#define NFORM_REWRITE_TERM_OPERATORS_H

#include "rewrite/term/Signature.h"
#include "rewrite/term/Sizes.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

/// The tensor operators of the rule language. Each stands for an op of `tensor`
/// or `linalg`, less its destination, with its parameters as lists. It makes no
/// difference to a rule whether an entry of a list is an attribute or a value.
namespace nform::terms {

/// An elementwise op, apart from its operands and their shape.
struct ElementOp {
  static ElementOp of(Operation *op);
  /// Whether it can stand for a variable with so many operands.
  static bool isMovable(StringRef name, size_t arity);
  bool operator==(const ElementOp &) const = default;

  OperationName name;
  DictionaryAttr attributes;
  /// The element type of its result.
  Type type;
};

struct Application {
  SmallVector<Value, 3> operands;
  SmallVector<Sizes, 3> lists;
  /// Of a reduction. It is commutative.
  std::optional<ElementOp> combiner;
};

struct Operator {
  enum Kind {
    Transpose,
    Slice,
    Insert,
    Pad,
    Concat,
    Broadcast,
    Fill,
    Collapse,
    Expand,
    Reduce,
    /// A product or a convolution, which adds to its last operand.
    Contraction,
  };

  /// Nothing if `op` is some other use of MLIR's op, such as a slice that drops
  /// a dimension, or one with an encoding.
  std::optional<Application> match(Operation *op, Symbols &symbols) const;
  /// How many entries a number stands for, as the next list of `applied`.
  size_t lengthOfNextList(const Application &applied) const;
  /// Nothing unless the lists suit the ranks of the operands.
  std::optional<Sizes> shapeOf(const Application &applied,
                               Symbols &symbols) const;
  /// Null unless they do. The op is not verified.
  Value build(OpBuilder &builder, Location location, const Application &applied,
              Symbols &symbols) const;

  Kind kind;
  StringRef name, opName;
  /// A letter for each operand: `t` is a tensor of the result's rank, `T` one
  /// of any rank, a digit one of that rank, and `s` a scalar. A `*` repeats the
  /// letter before it.
  StringRef operands;
  /// A letter for each list: `p` is a permutation, `a` one axis, `d` axes in
  /// order, `g` the group of each dimension of a reshape, and `i` an index for
  /// each dimension.
  StringRef lists;
};

ArrayRef<Operator> allOperators();
/// Null if there is none.
const Operator *operatorNamed(StringRef name);
const Operator *operatorFor(StringRef opName);

/// 0 for a value that has no rank.
int64_t rankOf(Value value);
/// `value`, through a `tensor.cast` if need be. Null if none can give the type.
Value castTo(OpBuilder &builder, Location location, Value value, Type type);
/// For each group, the dimensions that have its number.
SmallVector<ReassociationIndices> reassociationOf(ArrayRef<int64_t> groups);

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_OPERATORS_H
