// vector ops that move lanes about.

#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

static Terms lanesOf(Builder &b, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? b.sizesOf(type) : Terms();
}

static void rearrange(Builder &b, Operation *op,
                      const View::Mapping &toSource) {
  reindex(b, op->getResult(0), op->getOperand(0), lanesOf(b, op->getResult(0)),
          toSource);
}

static Terms numbers(Builder &b, ArrayAttr values) {
  return llvm::map_to_vector<4>(values,
                                [&](Attribute a) { return b.scalar(a); });
}

static void translateBroadcast(Builder &b, vector::BroadcastOp op) {
  Terms from = lanesOf(b, op.getSource());
  rearrange(b, op, [&](ArrayRef<Term *> at) {
    Terms indices(at.take_back(from.size()));
    for (auto [i, size] : llvm::zip(indices, from))
      if (size->asInteger() == 1)
        i = b.index(0);
    return indices;
  });
}

/// Whether a position is within a vector. If it is not, the result is poison at
/// best, and that is all that BEFORE is taken to promise.
static Term *checkPosition(Builder &b, ArrayRef<Term *> position,
                           ArrayRef<Term *> sizes) {
  Term *valid = b.boolean(true);
  for (auto [i, size] : llvm::zip(position, sizes)) {
    valid = b.both(valid, b.within(i, size));
    if (!b.model.isOriginal() && i->asInteger() != -1)
      b.requireInBounds(i, size);
  }
  return valid;
}

static void translateExtractLanes(Builder &b, vector::ExtractOp op) {
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  Shaped source = b.shaped(op.getSource());
  Terms position = b.scalars(op.getMixedPosition());
  Term *valid = checkPosition(b, position, source.sizes);
  Terms rest(ArrayRef(source.sizes).drop_front(position.size()));
  b.bind(op, b.generate(lanesOf(b, op), [&](ArrayRef<Term *> at) {
    return b.choose(
        valid,
        [&] {
          return b.read(source,
                        concatenate(position, at.take_back(rest.size())));
        },
        [&] { return b.poison(source.element->type); });
  }));
}

static void translateInsertLanes(Builder &b, vector::InsertOp op) {
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  Shaped part = b.shaped(op.getValueToStore()), whole = b.shaped(op.getDest());
  Terms position = b.scalars(op.getMixedPosition());
  Term *valid = checkPosition(b, position, whole.sizes);
  b.bind(op, b.generate(whole.sizes, [&](ArrayRef<Term *> at) {
    Term *isTarget = b.boolean(true);
    for (auto [lane, i] : llvm::zip(at, position))
      isTarget = b.both(isTarget, b.equal(lane, i));
    auto element = [&] {
      return b.choose(
          isTarget,
          [&] { return b.read(part, at.take_back(part.sizes.size())); },
          [&] { return b.read(whole, at); });
    };
    return b.choose(valid, element,
                    [&] { return b.poison(whole.element->type); });
  }));
}

static void translateExtractStrided(Builder &b,
                                    vector::ExtractStridedSliceOp op) {
  Terms offsets = numbers(b, op.getOffsets()),
        strides = numbers(b, op.getStrides());
  rearrange(b, op, [&](ArrayRef<Term *> at) {
    Terms indices(at);
    for (auto [i, offset, stride] : llvm::zip(indices, offsets, strides))
      i = b.add(offset, b.multiply(i, stride));
    return indices;
  });
}

static void translateInsertStrided(Builder &b,
                                   vector::InsertStridedSliceOp op) {
  Shaped part = b.shaped(op.getValueToStore()), whole = b.shaped(op.getDest());
  Terms ones(whole.sizes.size() - part.sizes.size(), b.index(1));
  llvm::SmallBitVector dropped(whole.sizes.size());
  dropped.set(0, ones.size());
  Slice slice(numbers(b, op.getOffsets()), concatenate(ones, part.sizes),
              concatenate(ones, numbers(b, op.getStrides())), dropped);
  b.bind(op, slice.insert(b, part, whole));
}

static void translateShuffle(Builder &b, vector::ShuffleOp op) {
  Shaped first = b.shaped(op.getV1()), second = b.shaped(op.getV2());
  int64_t split = first.sizes.empty() ? 1 : *first.sizes[0]->asInteger();
  // Lanes that come from one operand at one distance are one piece.
  std::map<std::pair<bool, int64_t>, SmallVector<int64_t>> pieces;
  for (auto [lane, from] : llvm::enumerate(op.getMask()))
    if (from >= 0)
      pieces[{from >= split, (from >= split ? from - split : from) -
                                 static_cast<int64_t>(lane)}]
          .push_back(lane);
  b.bind(op, b.generate(lanesOf(b, op), [&](ArrayRef<Term *> at) {
    Term *result = b.poison(first.element->type);
    for (const auto &[key, lanes] : pieces) {
      Term *here = b.boolean(false);
      for (int64_t lane : lanes)
        here = b.either(here, b.equal(at[0], b.index(lane)));
      const Shaped &source = key.first ? second : first;
      Terms indices(at.take_front(source.sizes.size()));
      if (!indices.empty())
        indices[0] = b.add(at[0], b.index(key.second));
      result = b.choose(
          here, [&] { return b.read(source, indices); },
          [&] { return result; });
    }
    return result;
  }));
}

static void translateInterleave(Builder &b, vector::InterleaveOp op) {
  Shaped even = b.shaped(op.getLhs()), odd = b.shaped(op.getRhs());
  b.bind(op, b.generate(lanesOf(b, op), [&](ArrayRef<Term *> at) {
    Terms indices(at.take_front(even.sizes.size()));
    if (!indices.empty())
      indices.back() = b.floorDiv(at.back(), b.index(2));
    return b.choose(
        b.equal(b.mod(at.back(), b.index(2)), b.index(0)),
        [&] { return b.read(even, indices); },
        [&] { return b.read(odd, indices); });
  }));
}

static void translateDeinterleave(Builder &b, vector::DeinterleaveOp op) {
  for (OpResult result : op.getResults())
    reindex(b, result, op.getSource(), lanesOf(b, result),
            [&](ArrayRef<Term *> at) {
              Terms indices(at);
              indices.back() = b.add(b.multiply(at.back(), b.index(2)),
                                     b.index(result.getResultNumber()));
              return indices;
            });
}

static void bindMask(Builder &b, Value result, ArrayRef<Term *> bounds) {
  b.bind(result, b.generate(lanesOf(b, result), [&](ArrayRef<Term *> at) {
    Term *set = at.empty() ? b.less(b.index(0), bounds[0]) : b.boolean(true);
    for (auto [lane, bound] : llvm::zip(at, bounds))
      set = b.both(set, b.less(lane, bound));
    return set;
  }));
}

/// The first of several narrow lanes has the lowest bits of the wide one.
static void translateBitCast(Builder &b, vector::BitCastOp op) {
  Shaped source = b.shaped(op.getSource());
  Type from = source.element->type,
       to = op.getResultVectorType().getElementType();
  unsigned narrow = std::min(bitWidthOf(from), bitWidthOf(to)),
           wide = std::max(bitWidthOf(from), bitWidthOf(to));
  if (narrow != wide && (wide % narrow || from.isIndex() || to.isIndex()))
    b.unsupported("the width of one element does not divide that of the other");
  int64_t ratio = wide / narrow;
  Type piece = IntegerType::get(op.getContext(), narrow),
       whole = IntegerType::get(op.getContext(), wide);
  auto as = [&](Type type, Term *bits) {
    return bits->type == type ? bits : b.compute("arith.bitcast", type, bits);
  };
  auto place = [&](int64_t k) {
    return b.constant(IntegerAttr::get(whole, k * narrow));
  };
  b.bind(op, b.generate(lanesOf(b, op), [&](ArrayRef<Term *> at) {
    if (ratio == 1)
      return as(to, b.read(source, at));
    Terms lane(at);
    Term *result = nullptr;
    for (int64_t k = 0; k < ratio; ++k) {
      if (bitWidthOf(from) == narrow) {
        lane.back() = b.add(b.multiply(at.back(), b.index(ratio)), b.index(k));
        Term *bits =
            b.compute("arith.extui", whole, as(piece, b.read(source, lane)));
        result = k ? b.compute("arith.ori", whole,
                               {result, b.compute("arith.shli", whole,
                                                  {bits, place(k)})})
                   : bits;
        continue;
      }
      lane.back() = b.floorDiv(at.back(), b.index(ratio));
      auto cut = [&] {
        return b.compute(
            "arith.trunci", piece,
            b.compute("arith.shrui", whole,
                      {as(whole, b.read(source, lane)), place(k)}));
      };
      result =
          k ? b.choose(b.equal(b.mod(at.back(), b.index(ratio)), b.index(k)),
                       cut, [&] { return result; })
            : cut();
    }
    return as(to, result);
  }));
}

void addVectorShapeSemantics(SemanticsTable &table) {
  table.add(translateBroadcast);
  table.add(translateExtractLanes);
  table.add(translateInsertLanes);
  table.add(translateExtractStrided);
  table.add(translateInsertStrided);
  table.add(translateShuffle);
  table.add(translateInterleave);
  table.add(translateDeinterleave);
  table.add(translateBitCast);
  table.reads<vector::ExtractOp, vector::InsertOp>({"static_position"});
  table.reads<vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp>(
      {"offsets", "strides"});
  table.reads<vector::ExtractStridedSliceOp>({"sizes"});
  table.reads<vector::ShuffleOp>({"mask"});
  table.reads<vector::TransposeOp>({"permutation"});
  table.reads<vector::ConstantMaskOp>({"mask_dim_sizes"});
  table.add<vector::ShapeCastOp>([](Builder &b, vector::ShapeCastOp op) {
    rearrange(b, op, [&](ArrayRef<Term *> at) {
      return reshapeIndices(b, at, lanesOf(b, op), lanesOf(b, op.getSource()));
    });
  });
  table.add<vector::TransposeOp>([](Builder &b, vector::TransposeOp op) {
    rearrange(b, op, [&](ArrayRef<Term *> at) {
      Terms indices(at.size());
      for (auto [i, d] : llvm::zip(at, op.getPermutation()))
        indices[d] = i;
      return indices;
    });
  });
  table.add<vector::StepOp>([](Builder &b, vector::StepOp op) {
    b.bind(op, b.generate(lanesOf(b, op),
                          [](ArrayRef<Term *> at) { return at[0]; }));
  });
  table.add<vector::CreateMaskOp>([](Builder &b, vector::CreateMaskOp op) {
    bindMask(b, op, b.scalars(op.getOperands()));
  });
  table.add<vector::ConstantMaskOp>([](Builder &b, vector::ConstantMaskOp op) {
    Terms bounds = b.scalars(
        getAsIndexOpFoldResult(op.getContext(), op.getMaskDimSizes()));
    // A scalable dimension is all off or all on.
    for (auto [bound, isScalable] :
         llvm::zip(bounds, op.getVectorType().getScalableDims()))
      bound = isScalable ? b.multiply(b.vscale(), bound) : bound;
    bindMask(b, op, bounds);
  });
  table.add<vector::FromElementsOp>([](Builder &b, vector::FromElementsOp op) {
    b.bind(op, b.fromElements(b.scalars(op.getElements()),
                              op.getType().getShape()));
  });
  table.add<vector::ToElementsOp>([](Builder &b, vector::ToElementsOp op) {
    Shaped source = b.shaped(op.getSource());
    ArrayRef<int64_t> shape = op.getSource().getType().getShape();
    for (auto [position, result] : llvm::enumerate(op.getResults()))
      b.bind(
          result,
          b.read(source, llvm::map_to_vector(
                             mlir::delinearize(position, computeStrides(shape)),
                             [&](int64_t i) { return b.index(i); })));
  });
}

} // namespace nform::model
