#include "normalforms/fold/Control.h"
#include "normalforms/fold/Place.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Guard.h"
#include "normalforms/loops/Overlap.h"
#include "normalforms/structured/Structured.h"
#include "support/Slices.h"
#include "verify/facts/Facts.h"

namespace nform {
namespace {

/// A place that a loop reads and writes back on every iteration.
struct Accumulator {
  Loop loop;
  /// For a place in a tensor, the position of that tensor among the carried.
  std::optional<unsigned> tensor;
  /// The first access that every iteration makes.
  Place read;
  /// All accesses to the place, in order.
  SmallVector<Place, 2> accesses;
  /// The ops in the loop that compute where the first read and last write are.
  SmallVector<Operation *> addressing;

  const Place &lastWrite() const {
    return *llvm::find_if(llvm::reverse(accesses),
                          [](const Place &place) { return place.isWrite; });
  }
};

/// Whether both are one buffer, or equal views of one.
bool isSameBase(const Place &a, const Place &b) {
  return isa<TensorType>(a.base().getType()) || isSameView(a.base(), b.base());
}

/// The accumulator that starts at `places[first]`, if one does. `places` are in
/// order, and all in memory or all in one carried tensor.
std::optional<Accumulator> accumulatorAt(Loop loop,
                                         std::optional<unsigned> tensor,
                                         ArrayRef<Place> places, size_t first) {
  const Place &read = places[first];
  auto isOwn = [&](const Place &place) {
    return place.op->getBlock() == loop.body();
  };
  if (read.isWrite || !isOwn(read))
    return std::nullopt;
  Accumulator found{loop, tensor, read};
  for (auto [position, place] : llvm::enumerate(places)) {
    if (!read.isSameAs(place) || !isSameBase(read, place) ||
        (place.isWrite && !isOwn(place)))
      continue;
    if (position < first && isOwn(place))
      return std::nullopt;
    found.accesses.push_back(place);
  }
  if (llvm::none_of(found.accesses,
                    [](const Place &place) { return place.isWrite; }))
    return std::nullopt;
  SmallVector<Value> address;
  for (const Place &place : {read, found.lastWrite()}) {
    llvm::append_range(address, place.address());
    if (!tensor)
      address.push_back(place.base());
  }
  std::optional<SmallVector<Operation *>> addressing =
      invariantProducers(loop, address);
  if (!addressing)
    return std::nullopt;
  found.addressing = std::move(*addressing);
  return found;
}

/// The places that an iteration reads and writes in a carried tensor, in order.
struct TensorChain {
  SmallVector<Place> places;
  /// An op that uses the tensor in some other way, if there is one.
  Operation *stranger = nullptr;
};

TensorChain chainOf(Loop loop, unsigned index) {
  TensorChain chain;
  SmallVector<Value> versions{loop.yielded()[index]};
  while (versions.back() != loop.carried()[index]) {
    Operation *op = versions.back().getDefiningOp();
    std::optional<Place> write = Place::of(op);
    if (!write || !write->isWrite || op->getBlock() != loop.body())
      return chain;
    versions.push_back(write->base());
  }
  OpOperand *yield = &loop.body()->getTerminator()->getOpOperand(index);
  for (size_t age = versions.size(); age-- > 0;) {
    Operation *next = age > 0 ? versions[age - 1].getDefiningOp() : nullptr;
    size_t begin = chain.places.size();
    for (OpOperand &use : versions[age].getUses()) {
      Operation *user = use.getOwner();
      std::optional<Place> place = Place::of(user);
      if (place && !place->isWrite)
        chain.places.push_back(*place);
      else if (&use != yield && !isa<tensor::DimOp>(user) &&
               (!place || place->op != next || &use != &place->baseOperand()))
        chain.stranger = user;
    }
    llvm::sort(
        chain.places.begin() + begin, chain.places.end(),
        [&](const Place &a, const Place &b) {
          return loop.body()->findAncestorOpInBlock(*a.op)->isBeforeInBlock(
              loop.body()->findAncestorOpInBlock(*b.op));
        });
    if (next)
      chain.places.push_back(*Place::of(next));
  }
  return chain;
}

bool isAmong(Operation *op, const Accumulator &found) {
  return llvm::any_of(found.accesses, [&](const Place &place) {
    return place.op == op || place.access() == op;
  });
}

std::optional<Finding> whyTensorStays(const Accumulator &found,
                                      const TensorChain &chain) {
  if (chain.stranger)
    return aboutOp(chain.stranger, "needs the whole tensor on each trip");
  for (const Place &place : chain.places)
    if (!isAmong(place.op, found) && !place.isDisjointFrom(found.read))
      return aboutOp(place.op, "may touch some of the same elements");
  return std::nullopt;
}

std::optional<Finding> whyMemoryStays(const Accumulator &found,
                                      Workspace &workspace) {
  Operation *loop = found.loop.op();
  if (Operation *barrier = barrierIn(loop))
    return aboutOp(barrier, "lets other threads use the place between trips");
  if (Value base = found.read.base();
      found.read.value().getType() != getElementTypeOrSelf(base) &&
      mayOverlapItself(base))
    return aboutOp(found.read.access(), "may have one element in two lanes");
  Facts &facts = workspace.get<FactsCache>().of(loop);
  for (const Dependence &conflict :
       facts.conflicts(found.lastWrite().access(), loop, facts.depth(loop)))
    for (Operation *op : {conflict.source->op, conflict.sink->op})
      if (!isAmong(op, found)) {
        Finding why = aboutOp(op, "may touch the same memory in the loop");
        why.notes = facts.explain(conflict);
        return why;
      }
  return std::nullopt;
}

/// Whether a read gives some lanes a value of its own. Any value may stand for
/// poison, so that need not be restored.
bool padsLanes(const Place &place) {
  auto read = dyn_cast<vector::TransferReadOp>(place.access());
  return read && !place.isPlain() &&
         !read.getPadding().getDefiningOp<ub::PoisonOp>();
}

/// What `read` gives if the lanes that it takes from its base hold `held`.
Value padAsRead(RewriterBase &rewriter, const Place &read, Value held) {
  if (!padsLanes(read))
    return held;
  auto transfer = cast<vector::TransferReadOp>(read.access());
  Location loc = transfer.getLoc();
  VectorType type = transfer.getVectorType();
  rewriter.setInsertionPoint(read.op);
  Value lanes = read.mask();
  if (read.mayOverhang()) {
    SmallVector<Value> counts;
    for (size_t dim = transfer.getLeadingShapedRank();
         dim < read.offsets.size(); ++dim)
      counts.push_back(arith::SubIOp::create(
          rewriter, loc,
          getValueOrCreateConstantIndexOp(
              rewriter, loc, mixedSizeOf(rewriter, loc, read.base(), dim)),
          transfer.getIndices()[dim]));
    Value within = vector::CreateMaskOp::create(
        rewriter, loc, type.clone(rewriter.getI1Type()), counts);
    lanes =
        lanes ? arith::AndIOp::create(rewriter, loc, lanes, within) : within;
  }
  return arith::SelectOp::create(
      rewriter, loc, lanes, held,
      vector::BroadcastOp::create(rewriter, loc, type, transfer.getPadding()));
}

std::optional<Finding> whyLanesDiffer(const Accumulator &found) {
  for (const Place &place : found.accesses) {
    Value mask = place.mask(), first = found.read.mask();
    if (mask && first ? !isSameView(mask, first) : mask != first)
      return aboutOp(place.access(), "has another mask than the first read");
    if (padsLanes(place) && !cast<vector::TransferReadOp>(place.access())
                                 .getPermutationMap()
                                 .isMinorIdentity())
      return aboutOp(place.access(), "both pads and permutes its lanes");
  }
  return std::nullopt;
}

void promoteAccumulator(RewriterBase &rewriter, const Accumulator &found) {
  Loop loop = found.loop;
  const Place &read = found.read, &write = found.lastWrite();
  rewriter.setInsertionPoint(loop.op());
  IRMapping outside;
  for (Operation *op : found.addressing)
    rewriter.clone(*op, outside);
  if (found.tensor)
    outside.map(read.base(), loop.inits()[*found.tensor]);
  Value first = rewriter.clone(*read.op, outside)->getResult(0);
  auto last = [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
    return SmallVector<Value>{write.value()};
  };
  loop = Loop::of(
      *cast<LoopLikeOpInterface>(loop.op()).replaceWithAdditionalYields(
          rewriter, first, false, last));

  rewriter.setInsertionPointAfter(loop.op());
  Operation *store = write.op->clone(outside), *access = Place{store}.access();
  access->setOperand(0, loop->getResults().back());
  if (found.tensor)
    access->setOperand(1, loop->getResult(*found.tensor));
  rewriter.insert(store);
  if (found.tensor)
    rewriter.replaceAllUsesExcept(loop->getResult(*found.tensor),
                                  store->getResult(0), access);

  Value current = loop.carried().back();
  SmallVector<Value> addresses;
  for (const Place &place : found.accesses) {
    llvm::copy_if(valuesUsedBy(place.op), std::back_inserter(addresses),
                  [&](Value operand) {
                    return llvm::is_contained(found.addressing,
                                              operand.getDefiningOp());
                  });
    if (!place.isWrite) {
      rewriter.replaceAllUsesWith(place.value(),
                                  padAsRead(rewriter, place, current));
      continue;
    }
    current = place.value();
    if (found.tensor)
      rewriter.replaceAllUsesWith(place.op->getResult(0), place.base());
  }
  for (const Place &place : found.accesses)
    rewriter.eraseOp(place.op);
  eraseDeadProducers(rewriter, addresses);

  if (found.tensor && isa<scf::ForOp>(loop.op()) &&
      loop.yielded()[*found.tensor] == loop.carried()[*found.tensor]) {
    BitVector dropped(loop->getNumResults());
    dropCarriedValues(rewriter, loop.op(), dropped.set(*found.tensor));
  }
}

/// Why reading and writing the place could be wrong when the loop has no
/// iteration.
std::optional<Finding> whyGuarded(const Accumulator &found,
                                  Workspace &workspace) {
  const Place &read = found.read;
  auto isConstant = [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  };
  if (found.tensor && read.fitsBase() &&
      llvm::all_of(found.addressing, isConstant))
    return std::nullopt;
  Facts &facts = workspace.get<FactsCache>().of(read.op);
  if (!facts.maySkip(read.access(), found.loop.op()))
    return std::nullopt;
  return facts.explainSkip(read.access(), found.loop.op());
}

Repair repairOf(Accumulator found, std::optional<Finding> obstruction,
                Workspace &workspace) {
  Operation *read = found.read.access();
  Repair repair{
      aboutOp(read, "reads a place that its loop writes back on every trip")
          .addNote(found.lastWrite().op->getLoc(), "it is written here"),
      nullptr, std::move(obstruction)};
  if (!repair.obstruction)
    repair.obstruction = whyLanesDiffer(found);
  if (repair.obstruction)
    return repair;
  std::optional<Finding> noIterations = whyGuarded(found, workspace);
  if (noIterations && !found.loop.hasSignedRange())
    repair.obstruction =
        aboutOp(found.loop.op(), "may run no trip")
            .addNote(noIterations->position, noIterations->message);
  repair.apply = [found = std::move(found),
                  guard = noIterations.has_value()](RewriterBase &rewriter) {
    if (guard)
      guardAgainstZeroTrip(rewriter, found.loop);
    promoteAccumulator(rewriter, found);
  };
  return repair;
}

/// Prefers an accumulator that can be promoted to one that cannot.
std::optional<Repair> findAccumulator(Operation *op, Workspace &workspace) {
  Loop loop = Loop::of(op);
  std::optional<Repair> best;
  auto search = [&](std::optional<unsigned> tensor, const TensorChain &chain) {
    for (size_t first = 0;
         first < chain.places.size() && (!best || best->obstruction); ++first)
      if (std::optional<Accumulator> found =
              accumulatorAt(loop, tensor, chain.places, first))
        best = repairOf(*found,
                        tensor ? whyTensorStays(*found, chain)
                               : whyMemoryStays(*found, workspace),
                        workspace);
  };
  for (auto [index, carried] : llvm::enumerate(loop.carried()))
    if (isa<RankedTensorType>(carried.getType()))
      search(index, chainOf(loop, index));
  TensorChain memory;
  loop.body()->walk([&](Operation *inner) {
    if (std::optional<Place> place = Place::of(inner);
        place && place->op == inner && isa<MemRefType>(place->base().getType()))
      memory.places.push_back(*place);
  });
  search(std::nullopt, memory);
  return best;
}

uint64_t loopsAroundAccess(Operation *op) {
  return Place::of(op) ? loopDepth(op) : 0;
}

} // namespace

void registerInRegisters(Registry &registry) {
  addRepair(registry,
            {"no-accumulator-in-memory",
             "No loop reads and writes back one invariant element or slice on "
             "every trip",
             "promote-accumulator",
             "Carries such a place as a value, read before the loop and "
             "written after it"},
            {"scf.for", "affine.for"}, findAccumulator);
  addCount(registry, "access-depth",
           "The number of loops around each read and write", loopsAroundAccess);
}

} // namespace nform
