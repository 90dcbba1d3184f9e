#ifndef NFORM_NORMALFORMS_LOOPS_ACCESS_H
#define NFORM_NORMALFORMS_LOOPS_ACCESS_H

#include "normalforms/loops/IndexExpr.h"

#include "mlir/IR/PatternMatch.h"

namespace nform {

/// One view of the plain loads and stores of the affine, memref and vector
/// dialects. It is null for any other op.
class ElementAccess {
public:
  static ElementAccess of(Operation *op);

  explicit operator bool() const { return access; }
  Operation *op() const { return access; }
  Operation *operator->() const { return access; }

  bool isStore() const { return access->getNumResults() == 0; }
  /// Whether it moves several elements, starting at the subscripts.
  bool isVector() const;
  LoopDialect spelling() const;
  Value memref() const { return access->getOperand(isStore() ? 1 : 0); }
  /// The value that is loaded or stored.
  Value value() const {
    return isStore() ? access->getOperand(0) : access->getResult(0);
  }
  SmallVector<IndexExpr> subscripts() const;

  /// Whether both name the same elements of the same memref value, as far as
  /// the arithmetic of their subscripts shows.
  bool isSamePlace(ElementAccess other) const;

  /// Replaces the op by one that accesses another place.
  void redirect(RewriterBase &rewriter, Value memref,
                ArrayRef<IndexExpr> subscripts, LoopDialect spelling) const;

private:
  explicit ElementAccess(Operation *access) : access(access) {}

  Operation *access;
};

Value createLoad(OpBuilder &builder, Location loc, LoopDialect spelling,
                 Value memref, ArrayRef<IndexExpr> subscripts = {});
Operation *createStore(OpBuilder &builder, Location loc, LoopDialect spelling,
                       Value value, Value memref,
                       ArrayRef<IndexExpr> subscripts = {});

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_ACCESS_H
