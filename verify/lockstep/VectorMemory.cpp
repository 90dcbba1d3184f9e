// Vector loads, stores and transfers on memrefs, lane by lane.

#include "verify/lockstep/Descriptor.h"
#include "verify/lockstep/Lanes.h"

namespace nform::lockstep {

namespace {
/// An access to lanes that are whole elements of a memref.
class LaneAccess {
public:
  static std::optional<LaneAccess> of(Translator &t, Operation *op,
                                      Value memref, VectorType type,
                                      ValueRange start) {
    std::optional<Descriptor> view = Descriptor::of(t, memref);
    if (!view || !hasLanes(type) ||
        view->type.getElementType() != type.getElementType())
      return std::nullopt;
    return LaneAccess(t, op, memref, *view, t.get(start));
  }

  /// Reads the element at `at` into `lanes`, or writes the next of them to it.
  void access(Parts at, const Term *mask, const Term *otherwise) {
    requireInBounds(memref, at, mask);
    Field field{t.pair.partsOf(view.type.getElementType()).front(), 0};
    uint64_t alignment =
        std::max(view.element().alignment, std::exchange(claimed, 0));
    if (op->getNumResults())
      lanes.push_back(t.terms.select(
          mask, t.load(view.address(at), field, alignment, mask), otherwise));
    else
      t.store(view.address(at), field, stored.consume_front(), alignment, mask);
  }
  void finish() {
    if (op->getNumResults())
      t.bind(op->getResult(0), lanes);
  }

  Descriptor view;
  Terms start;
  Parts stored;

private:
  /// What is in a slice of BEFORE is also in its source, which AFTER may name.
  void requireInBounds(Value buffer, Parts at, const Term *mask) {
    Descriptor whole = *Descriptor::of(t, buffer);
    Terms place;
    for (auto [d, i] : llvm::enumerate(at))
      place.append({i, whole.size(d)});
    // Past the end, only these two ops may be defined.
    t.require("the lane is in bounds", place,
              !isa<vector::LoadOp, vector::StoreOp>(op), mask);
    auto slice = buffer.getDefiningOp<memref::SubViewOp>();
    if (t.side != Source || !slice || !Descriptor::of(t, slice.getSource()) ||
        slice.getSourceType().getRank() != slice.getType().getRank())
      return;
    Terms outer;
    for (auto [i, first, step] :
         llvm::zip(at, t.scalars(slice.getMixedOffsets()),
                   t.scalars(slice.getMixedStrides())))
      outer.push_back(t.terms.add(first, t.terms.multiply(i, step)));
    requireInBounds(slice.getSource(), outer, mask);
  }

  LaneAccess(Translator &t, Operation *op, Value memref, Descriptor view,
             Terms start)
      : view(std::move(view)), start(std::move(start)), t(t), op(op),
        memref(memref) {
    if (auto alignment = op->getAttrOfType<IntegerAttr>("alignment"))
      claimed = alignment.getInt();
  }

  Translator &t;
  Operation *op;
  Value memref;
  Terms lanes;
  /// Of the first lane.
  uint64_t claimed = 0;
};
} // namespace

/// A block of lanes from `op`'s indices. Any of the three values may be null.
template <typename OpType>
static bool translateBlock(Translator &t, OpType op, Value stored, Value mask,
                           Value passThrough) {
  VectorType type = op.getVectorType();
  std::optional<LaneAccess> block =
      LaneAccess::of(t, op, op.getBase(), type, op.getIndices());
  if (!block || static_cast<size_t>(type.getRank()) > block->start.size())
    return false;
  if (stored)
    block->stored = t.get(stored);
  size_t next = 0;
  forEachLane(type.getShape(), [&](ArrayRef<int64_t> lane) {
    Terms at = block->start;
    for (auto [i, more] : llvm::zip(llvm::reverse(at), llvm::reverse(lane)))
      i = t.terms.add(i, t.terms.integer(more));
    block->access(at, mask ? t.get(mask)[next] : t.terms.boolean(true),
                  passThrough ? t.get(passThrough)[next]
                              : t.terms.poison(t.pair.partsOf(type).front()));
    ++next;
  });
  block->finish();
  return true;
}

bool translateTransfer(Translator &t, VectorTransferOpInterface op,
                       Value mask) {
  TermTable &terms = t.terms;
  VectorType type = op.getVectorType();
  AffineMap map = op.getPermutationMap();
  std::optional<LaneAccess> block =
      LaneAccess::of(t, op, op.getBase(), type, op.getIndices());
  if (!block || (mask && op.getMask()))
    return false;
  mask = mask ? mask : op.getMask();
  auto read = dyn_cast<vector::TransferReadOp>(*op);
  if (!read)
    block->stored = t.get(op.getVector());
  forEachLane(type.getShape(), [&](ArrayRef<int64_t> lane) {
    Terms at = block->start;
    const Term *isOn = terms.boolean(true);
    // A mask has the dimensions of the memref, in their order.
    std::map<unsigned, std::pair<int64_t, int64_t>> bySource;
    for (auto [i, expr] : llvm::enumerate(map.getResults())) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      if (!dim)
        continue;
      unsigned d = dim.getPosition();
      bySource[d] = {lane[i], type.getDimSize(i)};
      if (!op.isDimInBounds(i))
        isOn = terms.both(
            isOn, terms.compare(
                      arith::CmpIPredicate::sgt,
                      terms.compute("arith.subi", {block->view.size(d), at[d]}),
                      terms.integer(lane[i])));
      at[d] = terms.add(at[d], terms.integer(lane[i]));
    }
    int64_t place = 0;
    for (auto [i, size] : llvm::make_second_range(bySource))
      place = place * size + i;
    block->access(at, mask ? terms.both(isOn, t.get(mask)[place]) : isOn,
                  read ? t.scalar(read.getPadding()) : nullptr);
  });
  block->finish();
  return true;
}

void addVectorMemoryMeanings(MeaningTable &table) {
  table.add<vector::TransferReadOp, vector::TransferWriteOp>(
      [](Translator &t, VectorTransferOpInterface op) {
        return translateTransfer(t, op, nullptr);
      });
  table.add<vector::LoadOp>([](Translator &t, vector::LoadOp op) {
    return translateBlock(t, op, {}, {}, {});
  });
  table.add<vector::StoreOp>([](Translator &t, vector::StoreOp op) {
    return translateBlock(t, op, op.getValueToStore(), {}, {});
  });
  table.add<vector::MaskedLoadOp>([](Translator &t, vector::MaskedLoadOp op) {
    return translateBlock(t, op, {}, op.getMask(), op.getPassThru());
  });
  table.add<vector::MaskedStoreOp>([](Translator &t, vector::MaskedStoreOp op) {
    return translateBlock(t, op, op.getValueToStore(), op.getMask(), {});
  });
}

} // namespace nform::lockstep
