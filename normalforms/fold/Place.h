#ifndef NFORM_NORMALFORMS_FOLD_PLACE_H
#define NFORM_NORMALFORMS_FOLD_PLACE_H

#include "normalforms/loops/IndexExpr.h"

namespace nform {

/// The element or box of a buffer or tensor that one op reads or writes: a
/// load, store, vector transfer, or tensor extract or insert.
struct Place {
  /// Nothing for any other op, or a null one. A transfer under a `vector.mask`
  /// has the place of that op.
  static std::optional<Place> of(Operation *op);

  /// `op`, or the transfer in it if it is a `vector.mask`.
  Operation *access() const;
  /// The mask of a transfer, in either spelling, or null.
  Value mask() const;
  /// The operands that say where it is: all but the value and the base.
  SmallVector<Value> address() const;
  Value base() const { return baseOperand().get(); }
  OpOperand &baseOperand() const {
    return access()->getOpOperand(isWrite ? 1 : 0);
  }
  /// What is read or written.
  Value value() const {
    return isWrite ? access()->getOperand(0) : op->getResult(0);
  }

  /// Whether it is a transfer whose lanes may lie past the end of the base.
  bool mayOverhang() const;
  /// Whether it moves every element of the box.
  bool isPlain() const { return !mask() && !mayOverhang(); }
  /// Whether both move the same elements of their bases in the same order.
  bool isSameAs(const Place &other) const;
  /// Whether the arithmetic of the offsets keeps the boxes apart.
  bool isDisjointFrom(const Place &other) const;
  /// Whether it is a slice that is, by constants, the whole of its base.
  bool coversBase() const;
  /// Whether constants show that the box lies within the base.
  bool fitsBase() const;

  Operation *op;
  bool isWrite;
  SmallVector<IndexExpr> offsets, sizes, strides;
};

/// Whether constants show that a run of elements lies below `extent`.
bool fitsStatically(int64_t extent, const IndexExpr &offset,
                    const IndexExpr &size, const IndexExpr &stride);

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_PLACE_H
