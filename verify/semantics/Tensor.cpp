#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace nform::model {

/// What the region of a `generate` or a `pad` yields at these indices.
static Term *yieldAt(Builder &b, Region &region, ArrayRef<Term *> indices) {
  Bindings arguments;
  for (Term *i : indices)
    arguments.push_back(b.asValue(i));
  size_t first = b.model.accesses.size();
  Bindings yielded = b.translate(region.front(), arguments);
  // Neither the order of the elements is fixed, nor how often each is computed.
  for (const Access &access : llvm::drop_begin(b.model.accesses, first))
    if (access.kind != Access::Read && !access.array->scope->isWithin(b.scope))
      b.unsupported("the region of a tensor op writes to memory");
  return std::get<Shaped>(yielded.front()).element;
}

static void translatePad(Builder &b, tensor::PadOp op) {
  Shaped source = b.shaped(op.getSource());
  Terms low = b.scalars(op.getMixedLowPad()), sizes;
  Terms high = b.scalars(op.getMixedHighPad());
  for (auto [size, before, after, stated] :
       llvm::zip(source.sizes, low, high, op.getResultType().getShape())) {
    b.undefinedIf(
        b.either(b.less(before, b.index(0)), b.less(after, b.index(0))),
        "a negative padding");
    sizes.push_back(b.add(b.add(size, before), after));
    if (ShapedType::isDynamic(stated))
      continue;
    b.requireEqual(sizes.back(), b.index(stated),
                   "a padding to the wrong size");
    sizes.back() = b.index(stated);
  }
  b.bind(op, b.generate(sizes, [&](ArrayRef<Term *> at) {
    Term *inside = b.boolean(true);
    Terms original;
    for (auto [i, before, size] : llvm::zip(at, low, source.sizes)) {
      original.push_back(b.subtract(i, before));
      inside = b.both(inside, b.within(original.back(), size));
    }
    return b.choose(
        inside, [&] { return b.read(source, original); },
        [&] { return yieldAt(b, op.getRegion(), at); });
  }));
}

static void translateConcat(Builder &b, tensor::ConcatOp op) {
  Shaped whole = b.shaped(op.getInputs().front());
  unsigned axis = op.getDim();
  for (Value input : op.getInputs().drop_front()) {
    Shaped first = whole, second = b.shaped(input);
    Terms sizes = first.sizes;
    for (auto [d, size] : llvm::enumerate(second.sizes))
      if (d != axis)
        b.requireEqual(sizes[d], size, "shapes that disagree");
    sizes[axis] = b.add(first.sizes[axis], second.sizes[axis]);
    whole = b.generate(sizes, [&](ArrayRef<Term *> at) {
      Terms shifted(at);
      shifted[axis] = b.subtract(at[axis], first.sizes[axis]);
      return b.choose(
          b.less(at[axis], first.sizes[axis]),
          [&] { return b.read(first, at); },
          [&] { return b.read(second, shifted); });
    });
  }
  b.bind(op, whole);
  castSizes(b, op, op.getType());
}

static void translateInsertElement(Builder &b, tensor::InsertOp op) {
  Shaped whole = b.shaped(op.getDest());
  Terms indices = b.scalars(op.getIndices());
  b.requireInBounds(indices, whole.sizes);
  b.bind(op, b.generate(whole.sizes, [&](ArrayRef<Term *> at) {
    Term *isTarget = b.boolean(true);
    for (auto [lane, i] : llvm::zip(at, indices))
      isTarget = b.both(isTarget, b.equal(lane, i));
    return b.choose(
        isTarget, [&] { return b.scalar(op.getScalar()); },
        [&] { return b.read(whole, at); });
  }));
}

static void translateExtractSlice(Builder &b, tensor::ExtractSliceOp op) {
  Slice slice(b, op, op.getDroppedDims(), b.sizesOf(op.getSource()));
  reindex(b, op, op.getSource(), slice.shape(),
          [&](ArrayRef<Term *> at) { return slice.toWhole(b, at); });
}

static void translateInsertSlice(Builder &b, tensor::InsertSliceOp op) {
  Shaped whole = b.shaped(op.getDest());
  Slice slice(b, op, op.getDroppedDims(), whole.sizes);
  b.bind(op, slice.insert(b, b.shaped(op.getSource()), whole));
}

/// The element of the whole tensor that `at` in the parts of a gather or a
/// scatter stands for. `indices` name the parts along `axes`.
static Terms indexedElement(Builder &b, Value whole, Value indices,
                            ArrayRef<int64_t> axes, ArrayRef<Term *> at) {
  Shaped table = b.shaped(indices);
  Terms sizes = b.sizesOf(whole), element;
  Terms entry(at.take_front(table.sizes.size() - 1));
  at = at.drop_front(entry.size());
  bool keepsAxes = at.size() == sizes.size();
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t *named = llvm::find(axes, static_cast<int64_t>(axis));
    if (named == axes.end()) {
      element.push_back(at.front());
    } else {
      entry.push_back(b.index(named - axes.begin()));
      Term *i = b.read(table, entry);
      entry.pop_back();
      element.push_back(i->type.isIndex() ? i
                                          : b.compute("arith.index_cast",
                                                      b.index(0)->type, i));
    }
    at = at.drop_front(named == axes.end() || keepsAxes);
  }
  b.requireInBounds(element, sizes);
  return element;
}

/// The sizes that the parts have, in the order of `indexedElement`.
static Terms sizesOfParts(Builder &b, Value whole, Value indices,
                          ArrayRef<int64_t> axes, RankedTensorType type) {
  Terms sizes = b.sizesOf(indices), own = b.sizesOf(whole);
  sizes.pop_back();
  bool keepsAxes = sizes.size() + own.size() == type.getShape().size();
  for (auto [axis, size] : llvm::enumerate(own))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      sizes.push_back(size);
    else if (keepsAxes)
      sizes.push_back(b.index(1));
  return sizes;
}

static void translateTensorGather(Builder &b, tensor::GatherOp op) {
  Shaped source = b.shaped(op.getSource());
  Terms sizes = sizesOfParts(b, op.getSource(), op.getIndices(),
                             op.getGatherDims(), op.getType());
  b.bind(op, b.generate(sizes, [&](ArrayRef<Term *> at) {
    return b.read(source, indexedElement(b, op.getSource(), op.getIndices(),
                                         op.getGatherDims(), at));
  }));
}

static void translateTensorScatter(Builder &b, tensor::ScatterOp op) {
  b.requireEqual(b.sizesOf(op.getSource()),
                 sizesOfParts(b, op.getDest(), op.getIndices(),
                              op.getScatterDims(), op.getSourceType()),
                 "shapes that disagree");
  Shaped parts = b.shaped(op.getSource()), indices = b.shaped(op.getIndices());
  b.claim("two parts of a scatter on one element", "",
          b.snapshot(indices.sizes,
                     [&](ArrayRef<Term *> at) { return b.read(indices, at); }));
  Array *result = b.allocate(Array::Cell, "", b.shaped(op.getDest()));
  {
    Builder::Nest nest(b);
    Terms at = b.enterLanes(parts.sizes);
    b.store(result,
            indexedElement(b, op.getDest(), op.getIndices(),
                           op.getScatterDims(), at),
            b.read(parts, at));
  }
  b.bind(op, b.contents(result));
}

void addTensorSemantics(SemanticsTable &table) {
  table.add(translatePad);
  table.add(translateConcat);
  table.add(translateTensorGather);
  table.add(translateTensorScatter);
  table.reads<tensor::GatherOp>({"gather_dims"});
  table.reads<tensor::ScatterOp>({"scatter_dims", "unique"});
  table.add<tensor::ReshapeOp>([](Builder &b, tensor::ReshapeOp op) {
    reshape(b, op, op.getSource(), op.getShape());
  });
  table.add<tensor::BitcastOp>([](Builder &b, tensor::BitcastOp op) {
    Shaped source = b.shaped(op.getSource());
    b.bind(op, b.generate(castSizes(b, op.getSource(), op.getType()),
                          [&](ArrayRef<Term *> at) {
                            return b.compute("arith.bitcast",
                                             getElementTypeOrSelf(op.getType()),
                                             b.read(source, at));
                          }));
  });
  table.add(translateInsertElement);
  table.add(translateExtractSlice);
  table.add(translateInsertSlice);
  table.reads<tensor::ExtractSliceOp, tensor::InsertSliceOp>(
      {"static_offsets", "static_sizes", "static_strides"});
  table.reads<tensor::PadOp>({"static_low", "static_high"});
  table.hints<tensor::PadOp>({"nofold"});
  table.reads<tensor::ConcatOp>({"dim"});
  table.reads<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      {"reassociation"});
  table.reads<tensor::ExpandShapeOp>({"static_output_shape"});
  table.add<tensor::EmptyOp>([](Builder &b, tensor::EmptyOp op) {
    b.bind(op, b.splat(b.undef(op.getType().getElementType()),
                       newSizes(b, op.getType(), op.getDynamicSizes())));
  });
  table.add<tensor::SplatOp>([](Builder &b, tensor::SplatOp op) {
    b.bind(op, b.splat(b.scalar(op.getInput()),
                       newSizes(b, op.getType(), op.getDynamicSizes())));
  });
  table.add<tensor::GenerateOp>([](Builder &b, tensor::GenerateOp op) {
    b.bind(op, b.generate(newSizes(b, op.getType(), op.getDynamicExtents()),
                          [&](ArrayRef<Term *> at) {
                            return yieldAt(b, op.getBody(), at);
                          }));
  });
  table.add<tensor::FromElementsOp>([](Builder &b, tensor::FromElementsOp op) {
    Terms elements = b.scalars(op.getElements());
    if (elements.empty())
      elements.push_back(b.poison(op.getType().getElementType()));
    b.bind(op, b.fromElements(elements, op.getType().getShape()));
  });
  table.add<tensor::ExtractOp>([](Builder &b, tensor::ExtractOp op) {
    Terms indices = b.scalars(op.getIndices());
    b.requireInBounds(indices, b.sizesOf(op.getTensor()));
    b.bind(op, b.read(b.shaped(op.getTensor()), indices));
  });
  table.add<tensor::DimOp>([](Builder &b, tensor::DimOp op) {
    bindDimension(b, op, op.getSource(), op.getIndex());
  });
  table.add<tensor::RankOp>([](Builder &b, tensor::RankOp op) {
    b.bind(op, b.index(b.sizesOf(op.getTensor()).size()));
  });
  table.add<tensor::CastOp>([](Builder &b, tensor::CastOp op) {
    Shaped value = b.shaped(op.getSource());
    value.sizes = castSizes(b, op.getSource(), op.getType());
    b.bind(op, value);
  });
  table.add<tensor::CollapseShapeOp>(
      [](Builder &b, tensor::CollapseShapeOp op) {
        collapseShape(b, op, op.getSrc(), op.getReassociationIndices());
      });
  table.add<tensor::ExpandShapeOp>([](Builder &b, tensor::ExpandShapeOp op) {
    expandShape(b, op, op.getSrc(), op.getReassociationIndices(),
                op.getMixedOutputShape());
  });
}

} // namespace nform::model
