#include "verify/local/Numbering.h"

#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::local {

/// A longer chain of context ops is cut like any other.
constexpr unsigned deepestContext = 12;

Numbering::Number Numbering::fresh(unsigned count) {
  Number first = numbers.size();
  numbers.resize(first + std::max(count, 1U));
  return first;
}

Numbering::Number Numbering::of(Value value) {
  if (auto found = values.find(value); found != values.end())
    return found->second;
  isOutOfOrder = true;
  return values[value] = fresh();
}

void Numbering::equate(Value src, Value tgt) {
  Number number = fresh();
  values[src] = number;
  values[tgt] = number;
  numbers[number] = {tgt, tgt.getParentBlock()};
}

void Numbering::distinguish(Operation *op, Side side) {
  entries.erase(op);
  for (Value result : op->getResults())
    numbers[values[result] = fresh()].target =
        side == Target ? result : Value();
}

size_t Numbering::keyOf(const Entry &entry) {
  // A sum, so that swapped operands give the same key.
  size_t operands = 0;
  for (Value operand : entry.op->getOperands())
    operands += llvm::hash_value(of(operand));
  // DenseMap reserves the two largest keys.
  return llvm::hash_combine(hashShape(entry.op), operands, entry.memory) >> 1;
}

bool Numbering::isSame(const Entry &known, const Entry &entry) {
  Operation *a = known.op, *b = entry.op;
  if (known.memory != entry.memory || known.anchor != entry.anchor ||
      !haveSameShape(a, b))
    return false;
  auto same = [&](Value x, Value y) { return of(x) == of(y); };
  if (!llvm::equal(a->getOperands(), b->getOperands(), same) &&
      !(a->getNumOperands() == 2 && same(a->getOperand(0), b->getOperand(1)) &&
        same(a->getOperand(1), b->getOperand(0)) && mayCommute(a)))
    return false;
  if (!a->getNumRegions() && !entry.anchor && !isa<memref::GetGlobalOp>(a))
    return true;
  if (known.side == entry.side)
    return !a->getNumRegions();
  if (known.side == Source)
    return areTwins(a, b);
  return !a->getNumRegions() && areTwins(b, a);
}

void Numbering::list(Entry &entry, Frame &frame) {
  table[frame.keys.emplace_back(keyOf(entry))].leaders.push_back(&entry);
}

SmallVector<Numbering::Entry *, 3> Numbering::candidatesIn(Bucket &bucket,
                                                           Operation *op) {
  ArrayRef<Entry *> all = bucket.leaders;
  if (!op->getNumRegions())
    return SmallVector<Entry *, 3>(all);
  // Ops with regions pair up in their order, and each comparison costs.
  while (bucket.paired < all.size() &&
         numbers[all[bucket.paired]->first].target)
    ++bucket.paired;
  SmallVector<Entry *, 3> few(all.drop_front(bucket.paired).take_front(2));
  if (bucket.paired)
    few.push_back(all[bucket.paired - 1]);
  return few;
}

void Numbering::add(Operation *op, Side side, OpKind kind, Frame &frame) {
  bool isAnchored =
      op->getNumRegions() || asksItsPlace(op) || !model::hasSemantics(op);
  Entry &entry = storage.emplace_back(op, side, kind, 0,
                                      kind == OpKind::Read ? frame.memory : 0,
                                      isAnchored ? frame.anchor : nullptr);
  entries[op] = &entry;
  if (kind != OpKind::Lifetime) {
    if (auto found = table.find(keyOf(entry)); found != table.end())
      for (Entry *known : candidatesIn(found->second, op))
        if (isSame(*known, entry)) {
          entry.leader = known;
          break;
        }
  }
  if (entry.leader == &entry) {
    entry.first = fresh(op->getNumResults());
    if (kind != OpKind::Lifetime && (side == Source || !op->getNumRegions()))
      list(entry, frame);
  } else {
    entry.first = entry.leader->first;
  }
  if (side == Source && !frame.isInside(entry.leader->runIn))
    entry.leader->runIn = frame.blocks[Target];
  for (OpResult result : op->getResults()) {
    Number number = values[result] = entry.first + result.getResultNumber();
    if (side == Target && !numbers[number].target)
      numbers[number].target = result;
    if (side == Source && !frame.isInside(numbers[number].knownIn))
      numbers[number].knownIn = frame.blocks[Target];
  }
  if (side == Target && isContext(op)) {
    for (Value operand : op->getOperands())
      if (isCopied(operand))
        entry.depth =
            std::max(entry.depth, entryOf(operand.getDefiningOp())->depth);
    ++entry.depth;
  }
}

void Numbering::leave(Frame &frame) {
  for (size_t key : frame.keys) {
    Bucket &bucket = table[key];
    bucket.leaders.pop_back();
    bucket.paired = std::min(bucket.paired, bucket.leaders.size());
  }
}

void Numbering::enter(Block &block) {
  if (entered.insert(&block).second)
    return;
  for (Operation &op : block) {
    entries.erase(&op);
    for (Value result : op.getResults())
      values.erase(result);
  }
}

bool Numbering::isShared(Value value, Side side, const Frame &frame) {
  const Meaning &meaning = numbers[of(value)];
  if (side == Source)
    return meaning.target != nullptr;
  // A block of branches is no longer open where those that it dominates run.
  return meaning.knownIn == value.getParentBlock() ||
         frame.isInside(meaning.knownIn);
}

bool Numbering::isCopied(Value value) const {
  const Entry *entry = entryOf(value.getDefiningOp());
  return entry && entry->depth &&
         (entry->depth <= deepestContext ||
          isa<BaseMemRefType>(value.getType()));
}

bool Numbering::isJustified(Operation *op, const Frame &frame) const {
  const Entry &entry = *entryOf(op);
  return entry.isProved || frame.isInside(entry.leader->runIn);
}

void Numbering::replace(Value src, Value tgt, Frame &frame) {
  Number number = values[src] = of(tgt);
  if (!frame.isInside(numbers[number].knownIn))
    numbers[number].knownIn = frame.blocks[Target];
  for (Operation *user : src.getUsers())
    if (Entry *entry = entryOf(user); entry && entry->leader == entry &&
                                      entry->kind != OpKind::Lifetime &&
                                      user->getBlock() == frame.blocks[Source])
      list(*entry, frame);
}

/// Numbers again the views and sizes of a buffer that has a new number.
void Numbering::addViews(Value buffer, Side side, Frame &frame) {
  for (Operation *user : buffer.getUsers()) {
    Frame *home = &frame;
    while (home && home->blocks[side] != user->getBlock())
      home = home->outer;
    if (!home || !entryOf(user) || (!isView(user) && !isa<memref::DimOp>(user)))
      continue;
    // The table is a stack, so its new keys belong to the innermost frame.
    size_t known = home->keys.size();
    add(user, side, OpKind::Pure, *home);
    if (home != &frame && home->keys.size() > known)
      frame.keys.push_back(home->keys.pop_back_val());
    addViews(user->getResult(0), side, frame);
  }
}

bool Numbering::pairBuffers(Value src, Value tgt, Frame &frame) {
  Entry *a = entryOf(src.getDefiningOp()), *b = entryOf(tgt.getDefiningOp());
  if (!a || !b || a->kind != OpKind::Lifetime || b->kind != OpKind::Lifetime ||
      a->isProved || b->isProved || !haveSameShape(a->op, b->op) ||
      a->leader->runIn != b->op->getBlock() ||
      !llvm::equal(a->op->getOperands(), b->op->getOperands(),
                   [&](Value x, Value y) { return of(x) == of(y); }))
    return false;
  a->isProved = b->isProved = true;
  equate(src, tgt);
  addViews(src, Source, frame);
  addViews(tgt, Target, frame);
  return true;
}

} // namespace nform::local
