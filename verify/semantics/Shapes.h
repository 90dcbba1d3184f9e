#ifndef NFORM_VERIFY_SEMANTICS_SHAPES_H
#define NFORM_VERIFY_SEMANTICS_SHAPES_H

#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

/// Index arithmetic that tensors, vectors and memrefs share.
namespace nform::model {

Term *productOf(Builder &b, ArrayRef<Term *> sizes);
/// The row-major position of `indices`, and back.
Term *linearize(Builder &b, ArrayRef<Term *> indices, ArrayRef<Term *> sizes);
Terms delinearize(Builder &b, Term *position, ArrayRef<Term *> sizes);
/// The indices in `to` of the element that `indices` name in `from`.
Terms reshapeIndices(Builder &b, ArrayRef<Term *> indices,
                     ArrayRef<Term *> from, ArrayRef<Term *> to);
Terms concatenate(ArrayRef<Term *> first, ArrayRef<Term *> second);

/// Binds `result` to `source` under other indices: a view of a memref, or a
/// new tensor or vector. The lanes of a memref's vector elements are kept.
void reindex(Builder &b, Value result, Value source, Terms sizes,
             const View::Mapping &toSource);

/// A strided window, which may drop dimensions of size 1.
struct Slice {
  /// Adds the UB condition that the window leaves a value of sizes `whole`.
  Slice(Builder &b, OffsetSizeAndStrideOpInterface op,
        const llvm::SmallBitVector &dropped, ArrayRef<Term *> whole);
  Slice(Terms offsets, Terms sizes, Terms strides,
        llvm::SmallBitVector dropped);

  /// The sizes without the dropped dimensions.
  Terms shape() const;
  /// From indices in the window to indices in the whole.
  Terms toWhole(Builder &b, ArrayRef<Term *> indices) const;
  /// `whole` with `part` in the window.
  Shaped insert(Builder &b, const Shaped &part, const Shaped &whole) const;

  Terms offsets, sizes, strides;
  llvm::SmallBitVector dropped;
};

void collapseShape(Builder &b, Value result, Value source,
                   ArrayRef<ReassociationIndices> groups);
void expandShape(Builder &b, Value result, Value source,
                 ArrayRef<ReassociationIndices> groups,
                 ArrayRef<OpFoldResult> shape);
/// `tensor.reshape` and `memref.reshape`.
void reshape(Builder &b, Value result, Value source, Value shape);
/// `tensor.dim` and `memref.dim`.
void bindDimension(Builder &b, Value result, Value source, Value dimension);
/// The sizes of `source`, which must be those that `type` states.
Terms castSizes(Builder &b, Value source, Type type);
/// The sizes of a new value, which must not be negative.
Terms newSizes(Builder &b, ShapedType type, ValueRange dynamic);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_SHAPES_H
