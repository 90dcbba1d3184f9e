// memref ops that name the same memory in another way.

#include "support/Slices.h"
#include "verify/model/Layouts.h"
#include "verify/semantics/Alignment.h"
#include "verify/semantics/Memory.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

/// The offset, then the strides, as far as a type states them.
static SmallVector<int64_t> layoutOf(BaseMemRefType type) {
  auto ranked = dyn_cast_or_null<MemRefType>(type);
  SmallVector<int64_t> layout;
  int64_t offset = 0;
  if (!ranked || failed(ranked.getStridesAndOffset(layout, offset)))
    return {};
  layout.insert(layout.begin(), offset);
  return layout;
}

/// Whether the view is sure to have the layout that `type` states.
static bool hasLayout(const ViewRef &view, MemRefType type) {
  if (view->condition)
    return hasLayout(view->parent, type) && hasLayout(view->otherwise, type);
  auto known = dyn_cast_or_null<MemRefType>(view->type);
  if (known && known.getLayout() == type.getLayout())
    return true;
  SmallVector<int64_t> have = layoutOf(known), want = layoutOf(type);
  if (have.empty() || have.size() != want.size() ||
      (type.getLayout().isIdentity() &&
       llvm::any_of(want, ShapedType::isDynamic)))
    return false;
  return llvm::all_of_zip(have, want, [](int64_t a, int64_t b) {
    return a == b || ShapedType::isDynamic(b);
  });
}

static void translateCast(Builder &b, memref::CastOp op) {
  castSizes(b, op.getSource(), op.getType());
  ViewRef view = b.view(op.getSource());
  auto ranked = dyn_cast<MemRefType>(op.getType());
  if (!b.model.isOriginal() && ranked && !hasLayout(view, ranked))
    b.unsupported("a cast claims a layout that its source may not have");
  b.bind(op, view);
}

/// Whether the type says that its rows follow on, but not by numbers that the
/// verifier could have checked.
static bool claimsRowMajor(MemRefType type) {
  return type.getLayout().isIdentity() &&
         llvm::any_of(layoutOf(type), ShapedType::isDynamic);
}

/// The view's type states a layout that it has only if `holds`.
static void claimLayout(Builder &b, Term *holds) {
  if (b.model.isForFacts())
    return;
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  b.when(b.negate(holds), [&] {
    b.claim("a view that lacks the layout that its type states",
            formatv("{0}", b.op->getResult(0).getType()));
  });
}

/// Sets a flag of the view that `result` is.
static void markView(Builder &b, Value result, bool View::*flag) {
  View marked = *b.view(result);
  marked.*flag = true;
  b.bind(result, std::make_shared<View>(std::move(marked)));
}

static void translateSubView(Builder &b, memref::SubViewOp op) {
  Terms whole = b.sizesOf(op.getSource());
  Slice slice(b, op, droppedDims(op), whole);
  reindex(b, op, op.getSource(), slice.shape(),
          [&b, slice](ArrayRef<Term *> at) { return slice.toWhole(b, at); });
  for (auto [stride, size] : llvm::zip(slice.strides, slice.sizes))
    if (stride->asInteger().value_or(0) == 0 && size->asInteger() != 1)
      markView(b, op, &View::mayRepeat);
  if (!claimsRowMajor(op.getType()))
    return;
  // It must be a range of whole rows of a row-major source.
  Term *holds = b.boolean(op.getSourceType().getLayout().isIdentity());
  bool isInner = false;
  for (auto [d, size, stride] : llvm::enumerate(slice.sizes, slice.strides)) {
    if (isInner)
      holds = b.both(holds, b.equal(size, whole[d]));
    isInner |= !slice.dropped[d];
    if (!slice.dropped[d])
      holds = b.both(holds, b.equal(stride, b.index(1)));
  }
  claimLayout(b, holds);
}

/// Whether the dimensions of each group are sure to follow on in memory.
static bool areContiguous(BaseMemRefType known,
                          ArrayRef<ReassociationIndices> groups) {
  SmallVector<int64_t> layout = layoutOf(known);
  if (layout.empty())
    return false;
  if (cast<MemRefType>(known).getLayout().isIdentity())
    return true;
  for (const ReassociationIndices &group : groups) {
    std::optional<int64_t> expected;
    for (int64_t d : llvm::reverse(group)) {
      int64_t size = known.getShape()[d], stride = layout[d + 1];
      if (size == 1)
        continue;
      if (expected && (ShapedType::isDynamic(stride) || stride != *expected))
        return false;
      expected = ShapedType::isDynamic(size) || ShapedType::isDynamic(stride)
                     ? ShapedType::kDynamic
                     : size * stride;
    }
  }
  return true;
}

static void translateCollapse(Builder &b, memref::CollapseShapeOp op) {
  auto groups = op.getReassociationIndices();
  if (!b.model.isOriginal() && !areContiguous(op.getSrcType(), groups) &&
      !areContiguous(b.view(op.getSrc())->type, groups))
    b.unsupported("the dimensions that are collapsed may not be contiguous");
  collapseShape(b, op, op.getSrc(), groups);
  markView(b, op, &View::isReshape);
  if (claimsRowMajor(op.getType()))
    claimLayout(b, b.boolean(op.getSrcType().getLayout().isIdentity()));
}

static void translateTranspose(Builder &b, memref::TransposeOp op) {
  AffineMap permutation = op.getPermutation();
  Terms sizes = b.sizesOf(op.getIn());
  sizes.resize(permutation.getNumDims());
  reindex(b, op, op.getIn(), b.evaluate(permutation, sizes),
          [&b, permutation](ArrayRef<Term *> at) {
            return b.evaluate(inversePermutation(permutation), at);
          });
  if (claimsRowMajor(op.getType()))
    claimLayout(b, b.boolean(permutation.isIdentity() &&
                             op.getIn().getType().getLayout().isIdentity()));
}

/// The whole buffer under a view. Only a row-major one has known addresses.
static ViewRef rowMajorBuffer(Builder &b, ViewRef view) {
  while (!view->array && !view->condition)
    view = view->parent;
  auto type = dyn_cast_or_null<MemRefType>(view->type);
  if (!view->array || !type || !type.getLayout().isIdentity() ||
      isa<VectorType>(type.getElementType()) ||
      view->array->kind == Array::Unknown)
    b.unsupported("the layout of the underlying buffer is not known");
  return view;
}

static void translateMetadata(Builder &b, memref::ExtractStridedMetadataOp op) {
  ViewRef view = b.view(op.getSource()), buffer = rowMajorBuffer(b, view);
  auto addressOf = [&](ArrayRef<Term *> indices) {
    // The element is not touched, and need not exist.
    llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
    Term *position = b.index(0);
    b.locate(view, indices, [&](Array *array, ArrayRef<Term *> at) {
      if (llvm::is_contained(at, nullptr))
        b.unsupported("the view is not known");
      for (auto [i, size] : llvm::zip(at, array->sizes()))
        position = b.add(b.multiply(position, size), i);
    });
    return position;
  };
  SmallVector<int64_t> stated = layoutOf(op.getSource().getType());
  Terms origin(view->sizes.size(), b.index(0));
  Term *offset = addressOf(origin);
  b.bind(op.getOffset(), offset);
  for (auto [d, size, stride] :
       llvm::enumerate(op.getSizes(), op.getStrides())) {
    b.bind(size, view->sizes[d]);
    if (!stated.empty() && ShapedType::isStatic(stated[d + 1])) {
      b.bind(stride, b.index(stated[d + 1]));
      continue;
    }
    for (ViewRef at = view; at && !stride.use_empty(); at = at->parent)
      if (at->isReshape)
        b.unsupported("a dynamic stride of a reshaped view is not known");
    Terms next = origin;
    next[d] = b.index(1);
    b.bind(stride, b.subtract(addressOf(next), offset));
  }
  View base{cast<MemRefType>(op.getBaseBuffer().getType()), {}, b.scope};
  base.parent = buffer;
  base.toParent = [&b, buffer](ArrayRef<Term *>) {
    Terms first(buffer->sizes.size(), b.index(0));
    b.requireInBounds(first, buffer->sizes);
    return first;
  };
  base.isWholeBuffer = true;
  b.bind(op.getBaseBuffer(), std::make_shared<View>(std::move(base)));
}

static void translateReinterpretCast(Builder &b, memref::ReinterpretCastOp op) {
  ViewRef buffer = rowMajorBuffer(b, b.view(op.getSource()));
  Term *offset = b.scalar(op.getMixedOffsets().front());
  Terms sizes = b.scalars(op.getMixedSizes());
  Terms strides = b.scalars(op.getMixedStrides());
  b.requireDefined(concatenate(offset, strides));
  for (Term *size : sizes)
    b.undefinedIf(b.less(size, b.index(0)), "a negative size", size);
  SmallVector<int64_t> stated = layoutOf(op.getType());
  Term *holds = b.boolean(true);
  auto expect = [&](ArrayRef<Term *> values, ArrayRef<int64_t> numbers) {
    for (auto [given, claimed] : llvm::zip(values, numbers))
      if (ShapedType::isStatic(claimed))
        holds = b.both(holds, b.equal(given, b.index(claimed)));
  };
  expect(concatenate(offset, strides), stated);
  expect(sizes, op.getType().getShape());
  bool isRowMajor = true;
  for (size_t d = 0; d < sizes.size() && !b.model.isForFacts(); ++d) {
    Term *row = productOf(b, ArrayRef(sizes).drop_front(d + 1));
    if (b.areEqual(strides[d], row))
      continue;
    isRowMajor = false;
    if (claimsRowMajor(op.getType()))
      holds = b.both(holds, b.equal(strides[d], row));
  }
  claimLayout(b, holds);
  b.bind(op,
         b.window(buffer, op.getType(), sizes, [=, &b](ArrayRef<Term *> at) {
           Term *position = offset;
           for (auto [i, stride] : llvm::zip(at, strides))
             position = b.add(position, b.multiply(i, stride));
           b.requireInBounds(position, productOf(b, buffer->sizes));
           return delinearize(b, position, buffer->sizes);
         }));
  if (!isRowMajor && overlapOf(op.getType()) != Overlap::None)
    markView(b, op, &View::mayRepeat);
}

/// Bytes that are seen through one view alone are a buffer of that view's type.
static void translateByteView(Builder &b, memref::ViewOp op) {
  Value bytes = op.getSource();
  Type element = op.getType().getElementType();
  if (b.model.isForFacts() || !element.isIntOrFloat() ||
      !isa_and_present<memref::AllocOp, memref::AllocaOp>(
          bytes.getDefiningOp()) ||
      bytes.getParentBlock() != op->getBlock() ||
      !llvm::all_of(bytes.getUsers(), [&](Operation *user) {
        return user == op || (isa<memref::DeallocOp>(user) &&
                              user->getBlock() == op->getBlock() &&
                              op->isBeforeInBlock(user));
      }))
    b.unsupported("the bytes under a 'memref.view' have other uses");
  ViewRef source = b.view(bytes);
  Terms sizes = newSizes(b, op.getType(), op.getSizes());
  Term *start = b.scalar(op.getByteShift());
  Term *width = b.index(static_cast<int64_t>(bytesPerElement(element)));
  Term *length = b.multiply(productOf(b, sizes), width);
  b.when(b.negate(b.equal(b.mod(start, width), b.index(0))),
         [&] { b.claim("a view whose elements are not aligned", "", start); });
  b.undefinedIf(b.either(b.less(start, b.index(0)),
                         b.less(source->sizes[0], b.add(start, length))),
                "a view out of bounds");
  ViewRef typed = newBuffer(b, source->array->kind, op.getType(), sizes);
  if (std::optional<int64_t> shift = start->asInteger())
    typed->array->alignment = llvm::MinAlign(source->array->alignment, *shift);
  b.bind(op, typed);
  b.bind(bytes, typed);
}

static void translateDistinct(Builder &b, memref::DistinctObjectsOp op) {
  SmallPtrSet<Array *, 4> seen;
  for (auto [operand, result] : llvm::zip(op.getOperands(), op.getResults())) {
    ViewRef view = b.view(operand);
    for (Array *array : view->arrays())
      if (!b.model.isOriginal() &&
          (array->mayAlias || !seen.insert(array).second))
        b.unsupported("memrefs that are declared distinct may overlap");
    View marked{view->type, view->sizes,
                b.scope,    nullptr,
                view,       [](ArrayRef<Term *> at) { return Terms(at); },
                true};
    marked.distinct = result;
    b.bind(result, std::make_shared<View>(std::move(marked)));
  }
}

/// The rows of a vector are padded to a power of two, and those of a memref of
/// scalars are not.
static void translateTypeCast(Builder &b, vector::TypeCastOp op) {
  auto vector = dyn_cast<VectorType>(op.getResultMemRefType().getElementType());
  bool wasVector = isa<VectorType>(op.getMemRefType().getElementType());
  if (vector && !wasVector) {
    requireUnpackedLanes(b, op.getMemref(), vector);
    if (op.getMemRefType().getRank() > 1 && !b.model.isForFacts() &&
        !llvm::isPowerOf2_64(vector.getShape().back()))
      b.unsupported("the rows of a vector are padded, and a memref's are not");
  }
  b.bind(op, b.get(op.getMemref()));
}

void addMemRefViewSemantics(SemanticsTable &table) {
  table.add(translateCast);
  table.add(translateSubView);
  table.add(translateCollapse);
  table.add(translateTranspose);
  table.add(translateMetadata);
  table.add(translateReinterpretCast);
  table.add(translateByteView);
  table.add(translateDistinct);
  table.add<memref::ExpandShapeOp>([](Builder &b, memref::ExpandShapeOp op) {
    expandShape(b, op, op.getSrc(), op.getReassociationIndices(),
                op.getMixedOutputShape());
    markView(b, op, &View::isReshape);
    if (claimsRowMajor(op.getType()))
      claimLayout(b, b.boolean(op.getSrcType().getLayout().isIdentity()));
  });
  table.add<memref::MemorySpaceCastOp>(
      [](Builder &b, memref::MemorySpaceCastOp op) {
        b.bind(op, b.get(op.getSource()));
      });
  table.add<memref::ReshapeOp>([](Builder &b, memref::ReshapeOp op) {
    reshape(b, op, op.getSource(), op.getShape());
    markView(b, op, &View::isReshape);
  });
  table.add(translateTypeCast);
  table.add<memref::AssumeAlignmentOp>(
      [](Builder &b, memref::AssumeAlignmentOp op) {
        assumeAligned(b, b.view(op.getMemref()), op.getAlignment());
        b.bind(op, b.get(op.getMemref()));
      });
  table.reads<memref::AssumeAlignmentOp>({"alignment"});
  table.reads<memref::SubViewOp, memref::ReinterpretCastOp>(
      {"static_offsets", "static_sizes", "static_strides"});
  table.reads<memref::CollapseShapeOp, memref::ExpandShapeOp>(
      {"reassociation"});
  table.reads<memref::ExpandShapeOp>({"static_output_shape"});
  table.reads<memref::TransposeOp>({"permutation"});
}

} // namespace nform::model
