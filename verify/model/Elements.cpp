// The Builder's tensors and vectors.

#include "support/Constants.h"
#include "verify/model/Builder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

namespace nform::model {

Shaped Builder::generate(ArrayRef<Term *> sizes, ElementFn element) {
  unsigned depth = scope->depth();
  Nest nest(*this);
  return {element(enterLanes(sizes)), depth, Terms(sizes)};
}

Shaped Builder::splat(Term *element, ArrayRef<Term *> sizes) {
  return {element, scope->depth(), Terms(sizes)};
}

Shaped Builder::fromElements(ArrayRef<Term *> elements,
                             ArrayRef<int64_t> shape) {
  Terms sizes =
      llvm::map_to_vector<4>(shape, [&](int64_t size) { return index(size); });
  if (llvm::all_equal(elements))
    return splat(elements.front(), sizes);
  return generate(sizes, [&](ArrayRef<Term *> at) {
    llvm::MapVector<Term *, poly::MaybeMap> pieces;
    SmallVector<int64_t> strides = computeStrides(shape);
    auto lane = [&](unsigned d) {
      return poly::lift(at[d]->affine, scope->depth());
    };
    for (size_t first = 0, end = 0; first < elements.size(); first = end) {
      // Lanes that were taken in a row from one vector go back as one piece.
      auto taken = fixedReads.find(elements[first]);
      auto continuesRow = [&](size_t next) {
        auto other = fixedReads.find(elements[next]);
        if (taken == fixedReads.end() || other == fixedReads.end())
          return elements[next] == elements[first];
        FixedRead expected = taken->second;
        expected.indices.back() += next - first;
        return other->second == expected;
      };
      for (end = first + 1; end % shape.back() && continuesRow(end);)
        ++end;

      SmallVector<int64_t> start = delinearize(first, strides);
      isl::pw_aff along = lane(at.size() - 1).add_constant(-start.back());
      isl::set place = scope->domain.intersect(poly::nonNegative(along))
                           .intersect(poly::nonNegative(
                               along.neg().add_constant(end - first - 1)));
      for (unsigned d = 0; d + 1 < at.size(); ++d)
        place = place.intersect(poly::zeros(lane(d).add_constant(-start[d])));
      Term *source = elements[first];
      SmallVector<isl::pw_aff> indices;
      if (taken != fixedReads.end()) {
        source = taken->second.element;
        for (int64_t i : taken->second.indices)
          indices.push_back(
              poly::constant(isl::val(model.ctx(), i), scope->depth()));
        indices.back() = indices.back().add(along);
      }
      isl::map piece =
          poly::mapTo(place, source->depth - indices.size(), indices);
      poly::MaybeMap &known = pieces[source];
      known = known.is_null() ? piece : known.unite(piece);
    }
    Term *term = make(Term::Copy, elements.front()->type);
    for (auto &[source, instances] : pieces)
      term->sources.push_back({source, instances.coalesce()});
    return term;
  });
}

Shaped Builder::constant(ElementsAttr elements) {
  ShapedType type = elements.getShapedType();
  Type elementType = type.getElementType();
  Terms sizes = sizesOf(type);
  if (elements.empty())
    return splat(poison(elementType), sizes);
  if (!elementType.isIntOrIndexOrFloat() && !isa<ComplexType>(elementType))
    unsupported("the elements of a constant cannot be read");
  auto plainType = RankedTensorType::get(type.getShape(), elementType);
  if (std::optional<StringRef> name = elidedName(elements))
    return {input(formatv("the elided constant {0} {1}", plainType, *name),
                  elementType, sizes.size()),
            0, sizes};
  constexpr int64_t smallTable = 64, largestSparse = 1 << 20;
  if (isa<SparseElementsAttr>(elements) && elements.size() > largestSparse)
    unsupported("a constant that is not dense is too large");
  DenseElementsAttr dense = denseElements(elements);
  if (!dense)
    unsupported("the elements of a constant cannot be read");
  auto termOf = [&](Attribute value) {
    auto parts = dyn_cast<ArrayAttr>(value);
    return parts ? opaque(complexNumber, elementType,
                          {constant(cast<TypedAttr>(parts[0])),
                           constant(cast<TypedAttr>(parts[1]))})
                 : constant(cast<TypedAttr>(value));
  };
  if (dense.isSplat())
    return splat(termOf(dense.getSplatValue<Attribute>()), sizes);

  // A small table is its elements, so that masks and indices in it are affine.
  if (elements.size() <= smallTable) {
    Terms terms;
    for (Attribute value : dense.getValues<Attribute>())
      terms.push_back(termOf(value));
    return fromElements(terms, type.getShape());
  }
  ArrayRef<char> bytes = dense.getRawData();
  std::string digest = llvm::toHex(llvm::SHA256::hash(
      llvm::arrayRefFromStringRef({bytes.data(), bytes.size()})));
  Term *table = input(formatv("the constant {0} {1}", plainType, digest),
                      elementType, sizes.size());
  table->table = dense;
  return {table, 0, sizes};
}

bool Builder::areAffine(ArrayRef<Term *> indices) {
  return llvm::all_of(indices, [&](Term *i) {
    return i && model.integers.signedValue(i, Use::Exact);
  });
}

Term *Builder::snapshot(ArrayRef<Term *> sizes, ElementFn element) {
  Shaped value = generate(sizes, [&](ArrayRef<Term *> at) {
    // The element must have every dimension, even if it ignores some.
    Term *source = element(at), *full = make(Term::Copy, source->type);
    full->sources.push_back(
        {source, poly::mapTo(scope->domain, source->depth)});
    return full;
  });
  Terms operands{value.element};
  llvm::append_range(operands, sizes);
  return make(Term::Snapshot, NoneType::get(op->getContext()), operands);
}

Term *Builder::gather(ArrayRef<Term *> indices, ArrayRef<Term *> sizes,
                      ElementFn at) {
  SmallVector<unsigned> irregular;
  Terms extents, operands{nullptr};
  for (auto [d, i] : llvm::enumerate(indices)) {
    if (areAffine(i))
      continue;
    irregular.push_back(d);
    extents.push_back(sizes[d]);
    operands.push_back(i);
  }
  operands[0] = snapshot(extents, [&](ArrayRef<Term *> lanes) {
    Terms regular(indices);
    for (auto [d, lane] : llvm::zip(irregular, lanes))
      regular[d] = lane;
    return at(regular);
  });
  return opaque(irregularElement, operands[0]->operands[0]->type, operands);
}

Term *Builder::read(const Shaped &value, ArrayRef<Term *> indices) {
  Term *element = value.element;
  if (indices.size() != value.sizes.size())
    unsupported("the indices do not match the rank");
  if (element->depth <= value.depth)
    return element;
  if (!areAffine(indices)) {
    if (!model.isForFacts())
      return gather(indices, value.sizes,
                    [&](ArrayRef<Term *> at) { return read(value, at); });
    noteNotAffine("a subscript is not quasi-affine");
    return make(Term::Unknown, element->type);
  }
  SmallVector<isl::pw_aff> where;
  for (Term *i : indices.take_front(element->depth - value.depth))
    where.push_back(*address(i));
  Term *term = make(Term::Copy, element->type);
  term->sources.push_back(
      {element, poly::mapTo(scope->domain, value.depth, where)});
  FixedRead fixed{element, {}};
  for (Term *i : indices.take_front(where.size()))
    if (std::optional<int64_t> number = i->asInteger())
      fixed.indices.push_back(*number);
  if (fixed.indices.size() == where.size())
    fixedReads[term] = fixed;
  return term;
}

Term *Builder::read(const Binding &value, ArrayRef<Term *> indices) {
  if (const auto *view = std::get_if<ViewRef>(&value))
    return load(*view, indices);
  return read(std::get<Shaped>(value), indices);
}

} // namespace nform::model
