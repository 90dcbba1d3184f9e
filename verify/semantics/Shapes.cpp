#include "verify/semantics/Shapes.h"

namespace nform::model {

Term *productOf(Builder &b, ArrayRef<Term *> sizes) {
  Term *product = b.index(1);
  for (Term *size : sizes)
    product = b.multiply(product, size);
  return product;
}

Term *linearize(Builder &b, ArrayRef<Term *> indices, ArrayRef<Term *> sizes) {
  Term *position = nullptr;
  for (auto [i, size] : llvm::zip_equal(indices, sizes))
    if (size->asInteger() != 1)
      position = position ? b.add(b.multiply(position, size), i) : i;
  return position ? position : b.index(0);
}

Terms delinearize(Builder &b, Term *position, ArrayRef<Term *> sizes) {
  Terms indices(sizes.size(), b.index(0));
  size_t outermost =
      llvm::find_if(sizes, [](Term *size) { return size->asInteger() != 1; }) -
      sizes.begin();
  for (size_t d = sizes.size(); d-- > outermost;) {
    indices[d] = d == outermost ? position : b.mod(position, sizes[d]);
    position = b.floorDiv(position, sizes[d]);
  }
  return indices;
}

Terms reshapeIndices(Builder &b, ArrayRef<Term *> indices,
                     ArrayRef<Term *> from, ArrayRef<Term *> to) {
  // Dimensions that both shapes share need no division.
  Terms outer, inner;
  while (!from.empty() && !to.empty()) {
    if (from.front() == to.front()) {
      outer.push_back(indices.consume_front());
      from = from.drop_front();
      to = to.drop_front();
    } else if (from.back() == to.back()) {
      inner.insert(inner.begin(), indices.consume_back());
      from = from.drop_back();
      to = to.drop_back();
    } else if (from.front()->asInteger() == 1) {
      indices = indices.drop_front();
      from = from.drop_front();
    } else if (to.front()->asInteger() == 1) {
      outer.push_back(b.index(0));
      to = to.drop_front();
    } else {
      break;
    }
  }
  outer.append(delinearize(b, linearize(b, indices, from), to));
  return concatenate(outer, inner);
}

Terms concatenate(ArrayRef<Term *> first, ArrayRef<Term *> second) {
  Terms all(first);
  llvm::append_range(all, second);
  return all;
}

void reindex(Builder &b, Value result, Value source, Terms sizes,
             const View::Mapping &toSource) {
  auto type = dyn_cast<MemRefType>(result.getType());
  if (!type) {
    Shaped value = b.shaped(source);
    return b.bind(result, b.generate(sizes, [&](ArrayRef<Term *> at) {
      return b.read(value, toSource(at));
    }));
  }
  size_t rank = sizes.size();
  if (auto element = dyn_cast<VectorType>(type.getElementType()))
    sizes.append(b.sizesOf(element));
  b.bind(
      result, b.window(b.view(source), type, sizes, [=](ArrayRef<Term *> at) {
        return concatenate(toSource(at.take_front(rank)), at.drop_front(rank));
      }));
}

Slice::Slice(Terms offsets, Terms sizes, Terms strides,
             llvm::SmallBitVector dropped)
    : offsets(std::move(offsets)), sizes(std::move(sizes)),
      strides(std::move(strides)), dropped(std::move(dropped)) {}

Slice::Slice(Builder &b, OffsetSizeAndStrideOpInterface op,
             const llvm::SmallBitVector &dropped, ArrayRef<Term *> whole)
    : Slice(b.scalars(op.getMixedOffsets()), b.scalars(op.getMixedSizes()),
            b.scalars(op.getMixedStrides()), dropped) {
  for (auto [offset, size, stride, limit] :
       llvm::zip(offsets, sizes, strides, whole)) {
    b.useAsSize(offset);
    b.useAsSize(size, /*isExtent=*/true);
    b.undefinedIf(b.less(size, b.index(0)), "a slice of negative size", nullptr,
                  UBCondition::SliceOutOfBounds);
    // The check below does without them where the size is plainly 0 or 1.
    if (size->asInteger() == 0)
      b.requireDefined(offset);
    if (size->asInteger() == 0 || size->asInteger() == 1)
      b.requireDefined(stride);
    Term *last =
        b.add(offset, b.multiply(b.subtract(size, b.index(1)), stride));
    Term *fits = b.both(b.within(offset, limit), b.within(last, limit));
    b.undefinedIf(b.both(b.less(b.index(0), size), b.negate(fits)),
                  "a slice out of bounds", offset,
                  UBCondition::SliceOutOfBounds);
  }
}

Terms Slice::shape() const {
  Terms kept;
  for (auto [d, size] : llvm::enumerate(sizes))
    if (!dropped[d])
      kept.push_back(size);
  return kept;
}

Terms Slice::toWhole(Builder &b, ArrayRef<Term *> indices) const {
  Terms at;
  for (auto [d, offset, stride] : llvm::enumerate(offsets, strides))
    at.push_back(dropped[d] ? offset
                            : b.add(offset, b.multiply(indices.consume_front(),
                                                       stride)));
  return at;
}

Shaped Slice::insert(Builder &b, const Shaped &part,
                     const Shaped &whole) const {
  b.requireEqual(part.sizes, shape(),
                 "a slice of another shape than its value");
  if (!llvm::all_of(strides, [](Term *s) { return s->asInteger() > 0; }))
    b.unsupported("the stride of an insertion is not a positive constant");
  return b.generate(whole.sizes, [&](ArrayRef<Term *> at) {
    Term *inside = b.boolean(true);
    Terms within;
    for (auto [d, i, offset, size, stride] :
         llvm::enumerate(at, offsets, sizes, strides)) {
      Term *distance = b.subtract(i, offset);
      Term *step = b.floorDiv(distance, stride);
      inside =
          b.both(inside, b.both(b.within(step, size),
                                b.equal(b.mod(distance, stride), b.index(0))));
      if (!dropped[d])
        within.push_back(step);
    }
    return b.choose(
        inside, [&] { return b.read(part, within); },
        [&] { return b.read(whole, at); });
  });
}

static Terms pick(ArrayRef<Term *> all, const ReassociationIndices &group) {
  return llvm::map_to_vector<4>(group, [&](int64_t d) { return all[d]; });
}

static constexpr StringLiteral wrongSize = "a reshape to the wrong size";

/// The dimensions of a reshape to or from rank 0 are in no group.
static void requireOneElement(Builder &b, ArrayRef<Term *> sizes) {
  for (Term *size : sizes)
    b.requireEqual(size, b.index(1), wrongSize);
}

void collapseShape(Builder &b, Value result, Value source,
                   ArrayRef<ReassociationIndices> groups) {
  Terms from = b.sizesOf(source), sizes;
  from.resize(cast<ShapedType>(source.getType()).getRank());
  if (groups.empty())
    requireOneElement(b, from);
  for (auto [group, stated] :
       llvm::zip(groups, cast<ShapedType>(result.getType()).getShape())) {
    sizes.push_back(productOf(b, pick(from, group)));
    if (ShapedType::isStatic(stated))
      b.requireEqual(sizes.back(), b.index(stated), wrongSize);
  }
  reindex(b, result, source, sizes,
          [&b, from, all = llvm::to_vector(groups)](ArrayRef<Term *> at) {
            Terms indices;
            for (auto [i, group] : llvm::zip(at, all))
              indices.append(delinearize(b, i, pick(from, group)));
            indices.resize(from.size(), b.index(0));
            return indices;
          });
}

void expandShape(Builder &b, Value result, Value source,
                 ArrayRef<ReassociationIndices> groups,
                 ArrayRef<OpFoldResult> shape) {
  Terms from = b.sizesOf(source), sizes = b.scalars(shape);
  for (auto [size, stated] :
       llvm::zip(sizes, cast<ShapedType>(result.getType()).getShape())) {
    b.undefinedIf(b.less(size, b.index(0)), wrongSize);
    if (ShapedType::isStatic(stated))
      b.requireEqual(size, b.index(stated), wrongSize);
  }
  for (auto [size, group] : llvm::zip(from, groups))
    b.requireEqual(size, productOf(b, pick(sizes, group)), wrongSize);
  if (groups.empty())
    requireOneElement(b, sizes);
  reindex(b, result, source, sizes,
          [&b, sizes, all = llvm::to_vector(groups)](ArrayRef<Term *> at) {
            return llvm::map_to_vector<4>(all, [&](const auto &group) {
              return linearize(b, pick(at, group), pick(sizes, group));
            });
          });
}

void bindDimension(Builder &b, Value result, Value source, Value dimension) {
  Terms sizes = b.sizesOf(source);
  auto lanes = dyn_cast<VectorType>(getElementTypeOrSelf(source));
  int64_t rank =
      static_cast<int64_t>(sizes.size()) - (lanes ? lanes.getRank() : 0);
  Term *which = b.scalar(dimension), *size = b.poison(which->type);
  b.requireInBounds(which, b.index(rank));
  for (int64_t d = 0; d < rank; ++d)
    size = b.select(b.equal(which, b.index(d)), sizes[d], size);
  b.bind(result, size);
}

Terms castSizes(Builder &b, Value source, Type type) {
  auto target = cast<ShapedType>(type);
  Terms sizes = b.sizesOf(source);
  // A value without a rank keeps the one that it was made with.
  if (!target.hasRank() && b.model.isForFacts())
    b.unsupported("a value has no rank");
  if (!target.hasRank())
    return sizes;
  auto lanes = dyn_cast<VectorType>(target.getElementType());
  if (static_cast<int64_t>(sizes.size()) !=
      target.getRank() + (lanes ? lanes.getRank() : 0))
    b.unsupported("a value is cast to another rank");
  for (auto [size, stated] : llvm::zip(sizes, target.getShape())) {
    if (ShapedType::isDynamic(stated))
      continue;
    b.requireEqual(size, b.index(stated), "a cast to the wrong size");
    size = b.index(stated);
  }
  return sizes;
}

void reshape(Builder &b, Value result, Value source, Value shape) {
  Terms from = b.sizesOf(source), sizes;
  auto type = cast<ShapedType>(result.getType());
  if (!type.hasRank() || !cast<ShapedType>(source.getType()).hasRank() ||
      isa<VectorType>(type.getElementType()))
    b.unsupported("a value has no rank");
  for (int64_t d = 0; d < type.getRank(); ++d) {
    Term *size = b.read(b.get(shape), b.index(d));
    if (!size->type.isIndex())
      size = b.compute("arith.index_cast", b.index(0)->type, size);
    b.undefinedIf(b.less(size, b.index(0)), "a negative size");
    if (!type.isDynamicDim(d))
      b.requireEqual(size, b.index(type.getDimSize(d)),
                     "a reshape to the wrong size");
    // A dimension that stays as it is needs no division.
    size_t same = d + from.size() - type.getRank();
    sizes.push_back(!type.isDynamicDim(d) ? b.index(type.getDimSize(d))
                    : same < from.size() && b.areEqual(size, from[same])
                        ? from[same]
                        : size);
  }
  b.requireEqual(productOf(b, from), productOf(b, sizes),
                 "a reshape to the wrong size");
  reindex(b, result, source, sizes, [=, &b](ArrayRef<Term *> at) {
    return reshapeIndices(b, at, sizes, from);
  });
}

Terms newSizes(Builder &b, ShapedType type, ValueRange dynamic) {
  Terms open = b.scalars(dynamic);
  for (Term *size : open) {
    b.useAsSize(size, /*isExtent=*/true);
    b.undefinedIf(b.less(size, b.index(0)), "a negative size", size);
  }
  return b.sizesOf(type, open);
}

} // namespace nform::model
