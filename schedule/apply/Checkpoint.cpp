#include "schedule/apply/Checkpoint.h"

#include "normalforms/loops/Loop.h"
#include "rewrite/Scope.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace nform {

/// A mark is an opaque location that holds a level above this many bits, and an
/// index below.
static constexpr unsigned markIndexBits = 32;

static OpaqueLoc asMark(Attribute loc) {
  auto opaque = dyn_cast<OpaqueLoc>(loc);
  if (opaque && opaque.getUnderlyingTypeID() == TypeID::get<Checkpoint>())
    return opaque;
  return {};
}

Location plainLocation(Operation *op) {
  Location loc = op->getLoc();
  while (OpaqueLoc mark = asMark(loc))
    loc = mark.getFallbackLocation();
  return loc;
}

static unsigned kindsOf(Operation *op) {
  return (isAnyLoop(op) ? 1 : 0) | (isa<linalg::LinalgOp>(op) ? 2 : 0) |
         (isa<FunctionOpInterface>(op) ? 4 : 0);
}

/// The results of `op`, then the arguments of its blocks.
static SmallVector<Value> valuesDefinedBy(Operation *op) {
  SmallVector<Value> values = op->getResults();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

static Operation *ownerOf(transform::MappedValue entry) {
  if (auto value = dyn_cast_if_present<Value>(entry))
    return value.getDefiningOp() ? value.getDefiningOp()
                                 : value.getParentBlock()->getParentOp();
  return dyn_cast_if_present<Operation *>(entry);
}

Checkpoint::Checkpoint(ScheduleState &session, ArrayRef<Operation *> roots)
    : session(session), level(++session.openCheckpoints) {
  DenseSet<Operation *> pinned = pinnedOps();
  DenseSet<Operation *> rootSet(llvm::from_range, roots);
  for (Operation *function : extentOf(roots, Extent::Function)) {
    function->walk([&](Operation *op) {
      bool held = hasHandle(op);
      if (!held && !pinned.contains(op) && !session.known.has(op))
        return;
      op->setLoc(OpaqueLoc::get(level << markIndexBits | marks.size(),
                                TypeID::get<Checkpoint>(), op->getLoc()));
      marks.push_back({op->getName(), kindsOf(op), rootSet.contains(op), held});
    });
    IRMapping copies;
    saved.push_back({{function, copies}, OperationFingerPrint(function)});
  }
}

Checkpoint::~Checkpoint() {
  AttrTypeReplacer unmark;
  unmark.addReplacement([&](OpaqueLoc loc) -> std::optional<Attribute> {
    if (asMark(loc) && loc.getUnderlyingLocation() >> markIndexBits == level)
      return LocationAttr(loc.getFallbackLocation());
    return std::nullopt;
  });
  for (const Saved &one : saved)
    unmark.recursivelyReplaceElementsIn(one.function, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/true);
  --session.openCheckpoints;
}

SmallVector<Operation *> Checkpoint::functions() const {
  return llvm::map_to_vector(saved,
                             [](const Saved &one) { return one.function; });
}

void Checkpoint::forEachOp(function_ref<void(Operation *)> visit) const {
  for (const Saved &one : saved)
    one.function->walk<WalkOrder::PreOrder>(visit);
}

DenseSet<Operation *> Checkpoint::pinnedOps() const {
  DenseSet<Operation *> ops;
  for (PayloadLists *lists : session.pinned)
    for (ArrayRef<transform::MappedValue> list : *lists)
      for (transform::MappedValue entry : list)
        ops.insert(ownerOf(entry));
  return ops;
}

bool Checkpoint::hasHandle(Operation *op) const {
  SmallVector<Value> handles;
  (void)session.state.getHandlesForPayloadOp(op, handles, true);
  for (Value value : valuesDefinedBy(op))
    (void)session.state.getHandlesForPayloadValue(value, handles, true);
  return !handles.empty();
}

SmallVector<size_t, 1> Checkpoint::marksOn(Operation *op) const {
  SmallVector<size_t, 1> found;
  SmallVector<Location> pending = {op->getLoc()};
  while (!pending.empty()) {
    Location loc = pending.pop_back_val();
    if (auto fused = dyn_cast<FusedLoc>(loc))
      llvm::append_range(pending, llvm::reverse(fused.getLocations()));
    OpaqueLoc mark = asMark(loc);
    if (!mark)
      continue;
    pending.push_back(mark.getFallbackLocation());
    size_t index = mark.getUnderlyingLocation() - (level << markIndexBits);
    if (index < marks.size() && (marks[index].name == op->getName() ||
                                 marks[index].kinds & kindsOf(op)))
      found.push_back(index);
  }
  return found;
}

void Checkpoint::redirect(const DenseMap<Operation *, Operation *> &moves) {
  DenseMap<Value, Value> valueMoves;
  for (auto [from, to] : moves) {
    SmallVector<Value> old = valuesDefinedBy(from), replacements(old.size());
    if (to && valuesDefinedBy(to).size() == old.size())
      replacements = valuesDefinedBy(to);
    // Both fail, harmlessly, where there is no handle.
    for (auto [value, replacement] : llvm::zip(old, replacements)) {
      (void)session.replacePayloadValue(value, replacement);
      valueMoves[value] = replacement;
    }
    (void)session.replacePayloadOp(from, to);
  }
  for (PayloadLists *lists : session.pinned)
    for (MutableArrayRef<transform::MappedValue> list : *lists)
      for (transform::MappedValue &entry : list) {
        if (auto value = dyn_cast_if_present<Value>(entry))
          entry = valueMoves.lookup_or(value, value);
        else if (auto *op = dyn_cast_if_present<Operation *>(entry))
          entry = moves.lookup_or(op, op);
      }
}

void Checkpoint::detach() {
  DenseSet<Operation *> pinned = pinnedOps();
  DenseMap<Operation *, Operation *> moves;
  forEachOp([&](Operation *op) {
    if (!hasHandle(op) && !pinned.contains(op) && !session.known.has(op))
      return;
    OpBuilder nowhere(op->getContext());
    SmallVector<Value> values = valuesDefinedBy(op);
    moves[op] = UnrealizedConversionCastOp::create(
        nowhere, op->getLoc(), TypeRange(ValueRange(values)), ValueRange());
    parked.push_back({marksOn(op), moves[op], session.known.take(op)});
  });
  redirect(moves);
}

void Checkpoint::revert() {
  for (Saved &one : saved)
    if (one.print != OperationFingerPrint(one.function))
      one.exchange();
}

std::vector<Operation *> Checkpoint::findReplacements() const {
  // Of the copies of a split loop, the replacement is the one that holds most
  // of what the step is about, then of what else has a handle, then the
  // deepest, and then the first.
  using Claim = std::array<size_t, 3>;
  auto claimOf = [&](Operation *candidate) {
    Claim claim{};
    DenseSet<size_t> seen;
    candidate->walk([&](Operation *op) {
      for (size_t mark : marksOn(op))
        if (seen.insert(mark).second) {
          claim[0] += marks[mark].isRoot;
          claim[1] += marks[mark].hasHandle;
        }
      size_t depth = 0;
      for (; op != candidate; op = op->getParentOp())
        depth += isAnyLoop(op);
      claim[2] = std::max(claim[2], depth);
    });
    return claim;
  };
  std::vector<Operation *> replacements(marks.size());
  forEachOp([&](Operation *op) {
    for (size_t mark : marksOn(op))
      if (!replacements[mark] || claimOf(op) > claimOf(replacements[mark]))
        replacements[mark] = op;
  });
  return replacements;
}

void Checkpoint::reattach() {
  std::vector<Operation *> replacements = findReplacements();
  DenseMap<Operation *, Operation *> moves;
  // A new op may have the address of one that an earlier step freed.
  forEachOp([&](Operation *op) { session.known.take(op); });
  for (Parked &one : parked) {
    Operation *replacement =
        one.marks.empty() ? nullptr : replacements[one.marks.front()];
    moves[*one.placeholder] = replacement;
    if (replacement)
      session.known.learn(replacement, one.knowledge);
  }
  redirect(moves);
  parked.clear();
}

} // namespace nform
