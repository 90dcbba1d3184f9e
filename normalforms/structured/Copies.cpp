#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Overlap.h"
#include "normalforms/structured/Structured.h"
#include "support/Alias.h"
#include "verify/facts/Facts.h"

namespace nform {
namespace {

/// An op that copies all of its first operand to its second, unchanged.
bool isWholeCopy(Operation *op) {
  if (isa<memref::CopyOp>(op))
    return true;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || op->getNumOperands() != 2 ||
      structured.getNumDpsInputs() != 1 ||
      !(structured.hasPureBufferSemantics() ||
        structured.hasPureTensorSemantics()))
    return false;
  Block *body = structured.getBlock();
  SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
  return isa<ShapedType>(op->getOperand(0).getType()) &&
         !isa<VectorType>(op->getOperand(0).getType()) &&
         llvm::hasSingleElement(*body) &&
         body->front().getOperand(0) == body->getArgument(0) &&
         maps[0] == maps[1] && maps[0].isPermutation();
}

/// Erases the copy, and a local buffer of it that has then no use.
void eraseCopy(RewriterBase &rewriter, Operation *copy) {
  llvm::SmallSetVector<Value, 2> operands(llvm::from_range,
                                          copy->getOperands());
  rewriter.eraseOp(copy);
  for (Value operand : operands)
    if (std::optional<LocalBuffer> buffer = LocalBuffer::of(operand);
        buffer && buffer->release && operand.hasOneUse())
      rewriter.eraseOp(buffer->release);
  eraseDeadProducers(rewriter, operands.getArrayRef());
}

std::optional<LocalBuffer> localBufferUnder(Value view) {
  return LocalBuffer::of(baseOfViews(view));
}

/// Why the copy makes no difference, or nothing if it may.
std::optional<StringRef> whyIdle(Operation *copy) {
  Value source = copy->getOperand(0), target = copy->getOperand(1);
  if (isSameView(source, target))
    return "copies a buffer onto itself";
  if (auto type = cast<ShapedType>(source.getType());
      type.hasRank() && llvm::is_contained(type.getShape(), 0))
    return "copies no element";
  using Use = LocalBuffer::Use;
  if (std::optional<LocalBuffer> to = localBufferUnder(target);
      to && llvm::none_of(to->accesses, [](Use use) { return use.reads; }))
    return "fills a buffer that is never read";
  std::optional<LocalBuffer> from = localBufferUnder(source);
  if (!from)
    return std::nullopt;
  // Each execution of the allocation's block has a buffer of its own.
  Block *block = from->allocation->getBlock();
  Operation *at = block->findAncestorOpInBlock(*copy);
  bool isUnwritten =
      at && llvm::none_of(from->accesses, [&](Use use) {
        Operation *other = block->findAncestorOpInBlock(*use.op);
        return use.writes && (!other || !at->isBeforeInBlock(other));
      });
  return isUnwritten ? std::optional<StringRef>(
                           "copies a buffer that was never written")
                     : std::nullopt;
}

std::optional<Repair> findIdleCopy(Operation *op, Workspace &) {
  if (!isWholeCopy(op))
    return std::nullopt;
  if (op->getNumResults() == 1) {
    if (op->getOperand(0).getType() != op->getResult(0).getType())
      return std::nullopt;
    return Repair{aboutOp(op, "copies a tensor, which is a value"),
                  [=](RewriterBase &rewriter) {
                    rewriter.replaceAllUsesWith(op->getResult(0),
                                                op->getOperand(0));
                    eraseCopy(rewriter, op);
                  }};
  }
  std::optional<StringRef> why = whyIdle(op);
  if (!why)
    return std::nullopt;
  return Repair{aboutOp(op, *why),
                [=](RewriterBase &rewriter) { eraseCopy(rewriter, op); }};
}

/// Whether the users of a temporary would take `other` in its place.
bool canStandFor(Value other, const LocalBuffer &temporary) {
  Value value = temporary.allocation->getResult(0);
  auto type = cast<MemRefType>(value.getType());
  auto otherType = dyn_cast<MemRefType>(other.getType());
  if (!otherType || otherType.getShape() != type.getShape() ||
      otherType.getMemorySpace() != type.getMemorySpace() ||
      !otherType.isStrided())
    return false;
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    // An access may count on the alignment of the allocation.
    if (user->hasAttr("alignment"))
      return false;
    return otherType == type ||
           isa<linalg::LinalgOp, memref::CopyOp, memref::DimOp,
               memref::DeallocOp, VectorTransferOpInterface>(user) ||
           (ElementAccess::of(user) && !ElementAccess::of(user).isVector());
  });
}

/// Whether an op from `first` to `last`, other than `copy`, may write `buffer`,
/// or touch it at all if `readsCount`.
bool isDisturbed(Value buffer, Operation *first, Operation *last,
                 Operation *copy, bool readsCount, Workspace &workspace) {
  for (Operation &op :
       llvm::make_range(first->getIterator(), std::next(last->getIterator()))) {
    if (&op == copy)
      continue;
    if (barrierIn(&op))
      return true;
    if (effectOf(&op) == Effect::None)
      continue;
    Facts &facts = workspace.get<FactsCache>().of(copy, &op);
    for (const MemoryAccess *access : facts.accesses(&op))
      if ((access->isWrite || readsCount) &&
          (!access->memref || facts.mayOverlap(access->memref, buffer)))
        return true;
  }
  return false;
}

/// A temporary that the copy fills and others only read afterwards, or that
/// others fill beforehand for the copy to read: they can use its other operand.
std::optional<Repair> findTemporary(Operation *copy, unsigned side,
                                    Workspace &workspace) {
  bool isFilledByCopy = side == 1;
  Value value = copy->getOperand(side), other = copy->getOperand(1 - side);
  std::optional<LocalBuffer> temporary = LocalBuffer::of(value);
  Block *block = copy->getBlock();
  if (!temporary || value == other ||
      temporary->allocation->getBlock() != block ||
      !canStandFor(other, *temporary) ||
      (!isFilledByCopy && mayOverlapItself(other)))
    return std::nullopt;
  Operation *first = copy, *last = copy;
  for (const LocalBuffer::Use &use : temporary->accesses) {
    Operation *at = block->findAncestorOpInBlock(*use.op);
    if (use.op == copy)
      continue;
    if (!at || (isFilledByCopy ? use.writes || at->isBeforeInBlock(copy)
                               : copy->isBeforeInBlock(at)))
      return std::nullopt;
    first = at->isBeforeInBlock(first) ? at : first;
    last = last->isBeforeInBlock(at) ? at : last;
  }
  DominanceInfo dominance;
  // The affine dialect accepts the size of an allocation as a symbol, but not
  // that of any other buffer.
  auto accepts = [&](Operation *user) {
    return dominance.properlyDominates(other, user) &&
           (!isa<memref::DimOp>(user) ||
            isa<FunctionOpInterface>(user->getParentOp()));
  };
  if (!llvm::all_of(value.getUsers(), accepts) ||
      isDisturbed(other, first, last, copy, !isFilledByCopy, workspace))
    return std::nullopt;
  return Repair{
      aboutOp(copy,
              isFilledByCopy
                  ? "fills a temporary whose readers could read the source"
                  : "empties a temporary whose writers could write the target"),
      [=](RewriterBase &rewriter) {
        SmallVector<Value> sizes(temporary->allocation->getOperands());
        rewriter.eraseOp(copy);
        if (temporary->release)
          rewriter.eraseOp(temporary->release);
        rewriter.replaceOp(temporary->allocation, other);
        eraseDeadProducers(rewriter, sizes);
      }};
}

std::optional<Repair> findCopyOfTemporary(Operation *op, Workspace &workspace) {
  if (!isWholeCopy(op) || op->getNumResults() > 0)
    return std::nullopt;
  std::optional<Repair> repair = findTemporary(op, 1, workspace);
  return repair ? repair : findTemporary(op, 0, workspace);
}

std::optional<Repair> findSliceOfEmpty(Operation *op, Workspace &) {
  auto slice = cast<tensor::ExtractSliceOp>(op);
  if (!slice.getSource().getDefiningOp<tensor::EmptyOp>() ||
      slice.getSizes().size() != slice.getType().getNumDynamicDims())
    return std::nullopt;
  return Repair{aboutOp(op, "copies part of a tensor that holds nothing"),
                [=](RewriterBase &rewriter) mutable {
                  SmallVector<Value> old(op->getOperands());
                  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
                      op, slice.getType(), slice.getSizes());
                  eraseDeadProducers(rewriter, old);
                }};
}

} // namespace

void registerCopies(Registry &registry) {
  std::vector<std::string> copies = {"memref.copy", "linalg.copy",
                                     "linalg.generic", "linalg.transpose"};
  addRepair(registry,
            {"no-idle-copy",
             "No copy is of a tensor, onto itself, of nothing, or never read",
             "erase-idle-copy", "Erases a copy that makes no difference"},
            copies, findIdleCopy);
  addRepair(registry,
            {"no-needless-temporary",
             "No copy fills or empties a temporary whose users could use the "
             "other buffer",
             "bypass-temporary",
             "Replaces such a temporary by the other buffer"},
            copies, findCopyOfTemporary);
  addRepair(registry,
            {"no-slice-of-empty", "No slice is taken of a tensor.empty",
             "shrink-empty",
             "Replaces a slice of a tensor.empty by a smaller tensor.empty"},
            {"tensor.extract_slice"}, findSliceOfEmpty);
  addCount(registry, "copy-count", "Copies and tensor slices",
           [](Operation *op) -> uint64_t {
             return isWholeCopy(op) || isa<tensor::ExtractSliceOp>(op);
           });
}

} // namespace nform
