// vector ops that read and write memrefs and tensors.

#include "verify/semantics/Alignment.h"
#include "verify/semantics/Memory.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::model {

namespace {
/// Which element each lane of a transfer stands for, and which lanes take part.
class Transfer {
public:
  Transfer(Builder &b, VectorTransferOpInterface op)
      : sizes(b.sizesOf(op.getBase())), b(b), op(op),
        start(b.scalars(op.getIndices())) {
    b.requireDefined(start);
    requireUnpackedLanes(b, op.getBase(), op.getVectorType());
    if (op.getMask())
      masks.push_back(b.shaped(op.getMask()));
    if (std::optional<Builder::Mask> outer =
            std::exchange(b.mask, std::nullopt)) {
      masks.push_back(outer->lanes);
      passthru = outer->passthru;
    }
    // A vector element adds lanes that the map does not mention.
    if (op.getVectorType().getRank() !=
            static_cast<int64_t>(op.getTransferRank() + sizes.size() -
                                 start.size()) ||
        getElementTypeOrSelf(op.getShapedType().getElementType()) !=
            op.getVectorType().getElementType() ||
        (sizes.size() > start.size() &&
         b.sizesOf(op.getVectorType()).back() != sizes.back()))
      b.unsupported("a transfer regroups the elements of its source");
  }

  /// The dimension of the source along which a dimension of the vector runs.
  std::optional<unsigned> sourceDim(unsigned lane) {
    auto dim = dyn_cast<AffineDimExpr>(op.getPermutationMap().getResult(lane));
    return dim ? std::optional(dim.getPosition()) : std::nullopt;
  }

  Terms indicesOf(ArrayRef<Term *> lanes) {
    Terms at = start;
    for (unsigned lane = 0; lane < op.getTransferRank(); ++lane)
      if (std::optional<unsigned> d = sourceDim(lane))
        at[*d] = b.add(at[*d], lanes[lane]);
    return concatenate(at, lanes.drop_front(op.getTransferRank()));
  }

  /// A mask is indexed in the order of the source's dimensions.
  Term *isMaskedOn(ArrayRef<Term *> lanes) {
    std::map<unsigned, Term *> bySource;
    for (unsigned lane = 0; lane < op.getTransferRank(); ++lane)
      if (std::optional<unsigned> d = sourceDim(lane))
        bySource[*d] = lanes[lane];
    Term *on = b.boolean(true);
    for (const Shaped &mask : masks) {
      Terms at(llvm::make_second_range(bySource));
      at.resize(mask.sizes.size(), b.index(0));
      on = b.both(on, b.read(mask, at));
    }
    return on;
  }

  /// False for the lanes past the end of a dimension that may be passed.
  Term *isBeforeEnd(ArrayRef<Term *> at) {
    Term *inside = b.boolean(true);
    for (unsigned lane = 0; lane < op.getTransferRank(); ++lane)
      if (std::optional<unsigned> d = sourceDim(lane);
          d && !op.isDimInBounds(lane))
        inside = b.both(inside, b.less(at[*d], sizes[*d]));
    return inside;
  }

  Terms sizes;
  std::optional<Shaped> passthru;

private:
  Builder &b;
  VectorTransferOpInterface op;
  Terms start;
  SmallVector<Shaped, 1> masks;
};
} // namespace

/// An element of a memref or a tensor, which must be within bounds.
static Term *checkedRead(Builder &b, Value source, ArrayRef<Term *> at) {
  if (isa<TensorType>(source.getType()))
    b.requireInBounds(at, b.sizesOf(source));
  if (Array *shared = b.sharedOutputs.lookup(source))
    b.record(Access::Read, shared, at);
  return b.read(b.get(source), at);
}

static void translateTransferRead(Builder &b, vector::TransferReadOp op) {
  Transfer transfer(b, op);
  Shaped padding = b.shaped(op.getPadding());
  b.bind(op,
         b.generate(b.sizesOf(op.getVectorType()), [&](ArrayRef<Term *> lanes) {
           Terms at = transfer.indicesOf(lanes);
           auto pad = [&] {
             return b.read(padding, lanes.take_back(padding.sizes.size()));
           };
           return b.choose(
               transfer.isMaskedOn(lanes),
               [&] {
                 return b.choose(
                     transfer.isBeforeEnd(at),
                     [&] { return checkedRead(b, op.getBase(), at); }, pad);
               },
               [&] {
                 return transfer.passthru ? b.read(*transfer.passthru, lanes)
                                          : pad();
               });
         }));
}

static void translateTransferWrite(Builder &b, vector::TransferWriteOp op) {
  Transfer transfer(b, op);
  Shaped value = b.shaped(op.getVector());
  ViewRef target =
      op.getResult()
          ? b.viewOf(b.allocate(Array::Cell, "", b.shaped(op.getBase())),
                     nullptr)
          : b.view(op.getBase());
  {
    Builder::Nest nest(b);
    Terms lanes = b.enterLanes(value.sizes), at = transfer.indicesOf(lanes);
    b.when(transfer.isMaskedOn(lanes), [&] {
      b.when(transfer.isBeforeEnd(at),
             [&] { b.store(target, at, b.read(value, lanes)); });
    });
  }
  if (op.getResult())
    b.bind(op.getResult(), b.contents(target->array));
}

/// The offsets of a gather count elements in row-major order from its start.
template <typename OpType>
static Terms offsetIndices(Builder &b, OpType op, ArrayRef<Term *> lanes) {
  Terms sizes = b.sizesOf(op.getBase()), start = b.scalars(op.getOffsets());
  auto memref = dyn_cast<MemRefType>(op.getBaseType());
  if (sizes.empty() || (memref && !memref.getLayout().isIdentity()))
    b.unsupported("the offsets count in a layout that is not row-major");
  Term *offset = b.read(b.shaped(op.getIndices()), lanes);
  if (!offset->type.isIndex())
    offset = b.compute("arith.index_cast", b.index(0)->type, offset);
  Term *position = b.index(0);
  for (auto [i, size] : llvm::zip(start, sizes))
    position = b.add(b.multiply(position, size), i);
  position = b.add(position, offset);
  if (sizes.size() == 1)
    return {position};
  b.requireInBounds(position, productOf(b, sizes));
  return delinearize(b, position, sizes);
}

/// A masked load or a gather.
template <typename OpType>
static void maskedRead(Builder &b, OpType op, const View::Mapping &indicesOf) {
  Shaped mask = b.shaped(op.getMask()), passthru = b.shaped(op.getPassThru());
  b.bind(op, b.generate(passthru.sizes, [&](ArrayRef<Term *> lanes) {
    return b.choose(
        b.read(mask, lanes),
        [&] { return checkedRead(b, op.getBase(), indicesOf(lanes)); },
        [&] { return b.read(passthru, lanes); });
  }));
}

/// The checks on where a vector access starts. It gives that place.
template <typename OpType>
static Terms startOf(Builder &b, OpType op) {
  Terms start = b.scalars(op.getIndices());
  b.requireDefined(start);
  requireUnpackedLanes(b, op.getBase(), op.getVectorType());
  requireAligned(b, b.view(op.getBase()), start, op.getAlignment());
  return start;
}

static void translateMaskedStore(Builder &b, vector::MaskedStoreOp op) {
  Shaped mask = b.shaped(op.getMask()), value = b.shaped(op.getValueToStore());
  ViewRef view = b.view(op.getBase());
  Terms start = startOf(b, op);
  Builder::Nest nest(b);
  Terms lanes = b.enterLanes(value.sizes);
  b.when(b.read(mask, lanes), [&] {
    b.store(view, laneIndices(b, view, start, lanes), b.read(value, lanes));
  });
}

/// Visits each lane of a compressing store or an expanding load, with whether
/// it is on, and the element that it then stands for.
template <typename OpType>
static void forEachPackedLane(
    Builder &b, OpType op,
    function_ref<void(Term *lane, Term *isOn, const Terms &at)> visit) {
  if (op.getVectorType().getRank() != 1 || op.getVectorType().isScalable())
    b.unsupported("only a fixed row of lanes can be packed");
  Shaped mask = b.shaped(op.getMask());
  Terms start = startOf(b, op);
  Term *count = b.index(0);
  for (int64_t i = 0; i < op.getVectorType().getDimSize(0); ++i) {
    Term *lane = b.index(i), *isOn = b.read(mask, lane);
    visit(lane, isOn, laneIndices(b, b.view(op.getBase()), start, count));
    count = b.add(count, b.select(isOn, b.index(1), b.index(0)));
  }
}

static void translateCompressStore(Builder &b, vector::CompressStoreOp op) {
  Shaped value = b.shaped(op.getValueToStore());
  forEachPackedLane(b, op, [&](Term *lane, Term *isOn, const Terms &at) {
    b.when(isOn,
           [&] { b.store(b.view(op.getBase()), at, b.read(value, lane)); });
  });
}

static void translateExpandLoad(Builder &b, vector::ExpandLoadOp op) {
  Shaped passthru = b.shaped(op.getPassThru());
  Terms lanes;
  forEachPackedLane(b, op, [&](Term *lane, Term *isOn, const Terms &at) {
    lanes.push_back(b.choose(
        isOn, [&] { return b.load(b.view(op.getBase()), at); },
        [&] { return b.read(passthru, lane); }));
  });
  b.bind(op, b.fromElements(lanes, op.getVectorType().getShape()));
}

/// Lanes are written in order, which is one of the things that BEFORE may do.
static void translateScatter(Builder &b, vector::ScatterOp op) {
  if (!isa<MemRefType>(op.getBaseType()))
    b.unsupported("a scatter into a tensor has no semantics");
  b.requireDefined(b.scalars(op.getOffsets()));
  Shaped mask = b.shaped(op.getMask()), value = b.shaped(op.getValueToStore());
  Shaped offsets = b.shaped(op.getIndices());
  auto whole = [&](const Shaped &lanes) {
    return b.snapshot(lanes.sizes,
                      [&](ArrayRef<Term *> at) { return b.read(lanes, at); });
  };
  b.claim("two lanes of a scatter on one element", "",
          {whole(offsets), whole(mask)});
  Builder::Nest nest(b);
  Terms lanes = b.enterLanes(value.sizes);
  b.when(b.read(mask, lanes), [&] {
    b.store(b.view(op.getBase()), offsetIndices(b, op, lanes),
            b.read(value, lanes));
  });
}

static void translateMask(Builder &b, vector::MaskOp op) {
  if (!op.getMaskableOp())
    b.unsupported("a 'vector.mask' holds no op");
  b.mask = {b.shaped(op.getMask())};
  if (op.getPassthru())
    b.mask->passthru = b.shaped(op.getPassthru());
  Bindings results = b.translate(*op.getMaskBlock());
  if (b.mask)
    b.unsupported("'" + op.getMaskableOp()->getName().getStringRef() +
                  "' has no semantics under a mask");
  b.bind(op.getResults(), results);
}

void addVectorMemorySemantics(SemanticsTable &table) {
  table.add(translateTransferRead);
  table.add(translateTransferWrite);
  table.add(translateMaskedStore);
  table.add(translateCompressStore);
  table.add(translateExpandLoad);
  table.add(translateScatter);
  table.add(translateMask);
  table.add<vector::LoadOp>([](Builder &b, vector::LoadOp op) {
    loadValue(b, op, op.getBase(), startOf(b, op));
  });
  table.add<vector::StoreOp>([](Builder &b, vector::StoreOp op) {
    storeValue(b, op.getValueToStore(), op.getBase(), startOf(b, op));
  });
  table.add<vector::MaskedLoadOp>([](Builder &b, vector::MaskedLoadOp op) {
    Terms start = startOf(b, op);
    maskedRead(b, op, [&](ArrayRef<Term *> lanes) {
      return laneIndices(b, b.view(op.getBase()), start, lanes);
    });
  });
  table.add<vector::GatherOp>([](Builder &b, vector::GatherOp op) {
    b.requireDefined(b.scalars(op.getOffsets()));
    if (op.getAlignment() && isa<TensorType>(op.getBaseType()))
      b.unsupported("the alignment of a tensor has no semantics");
    maskedRead(b, op, [&](ArrayRef<Term *> lanes) {
      Terms at = offsetIndices(b, op, lanes);
      if (op.getAlignment())
        requireAligned(b, b.view(op.getBase()), at, op.getAlignment());
      return at;
    });
  });
  table.reads<vector::TransferReadOp, vector::TransferWriteOp>(
      {"in_bounds", "permutation_map"});
  table.reads<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
              vector::MaskedStoreOp, vector::GatherOp, vector::CompressStoreOp,
              vector::ExpandLoadOp>({"alignment"});
  table.hints<vector::LoadOp, vector::StoreOp>({"nontemporal"});
}

} // namespace nform::model
