#include "normalforms/loops/Buffers.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Poison.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

bool isScratch(Value buffer) {
  if (!isa_and_present<memref::AllocOp, memref::AllocaOp>(
          buffer.getDefiningOp()) ||
      !cast<MemRefType>(buffer.getType()).getLayout().isIdentity())
    return false;
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    ElementAccess access = ElementAccess::of(user);
    return access ? access.value() != buffer && !access.isVector()
                  : isa<memref::DeallocOp>(user);
  });
}

bool isCell(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.hasStaticShape() && type.getNumElements() == 1 &&
         isScratch(buffer);
}

static bool storesTo(Operation *op, Value cell) {
  ElementAccess access = ElementAccess::of(op);
  return access && access.isStore() && access.memref() == cell;
}

namespace {
/// How a walk back from a load ended: at a store to its cell, at the start of
/// the cell's life, or else at an obstacle.
struct Origin {
  Operation *store = nullptr;
  bool isUninitialized = false;
};
} // namespace

/// Walks back from a load through the ops that always run before it. An op
/// that `hinders` stops the walk, if it may run in between.
static Origin walkBack(Operation *load,
                       function_ref<bool(Operation *)> hinders) {
  Value cell = ElementAccess::of(load).memref();
  for (Operation *op = load; op != cell.getDefiningOp();) {
    if (Operation *previous = op->getPrevNode()) {
      op = previous;
      if (storesTo(op, cell))
        return {op};
      if (hinders(op))
        return {};
    } else {
      if (!op->getBlock()->isEntryBlock())
        return {};
      op = op->getParentOp();
      if (!isBranch(op) && hinders(op))
        return {};
    }
  }
  return {nullptr, true};
}

Operation *findOnlyStoreSeenBy(Operation *load) {
  Value cell = ElementAccess::of(load).memref();
  auto holdsStore = [&](Operation *op) {
    return op->getNumRegions() &&
           llvm::any_of(cell.getUsers(), [&](Operation *user) {
             return storesTo(user, cell) && op->isAncestor(user);
           });
  };
  return walkBack(load, holdsStore).store;
}

/// The innermost loop on each iteration of which a cell from outside `nest` is
/// written before it is read, if no load after the nest needs its value.
static Loop findPrivateLoop(Value cell, Loop nest) {
  Loop common;
  for (Operation *user : cell.getUsers()) {
    ElementAccess access = ElementAccess::of(user);
    bool isInside = nest->isAncestor(user);
    if (access && !access.isStore()) {
      Origin origin = walkBack(
          user, [&](Operation *op) { return op->isAncestor(nest.op()); });
      if (!origin.store && !origin.isUninitialized)
        return {};
    }
    if (!isInside)
      continue;
    if (!access)
      return {};
    if (!common)
      common = Loop::around(user);
    while (!common->isAncestor(user))
      common = Loop::around(common.op());
  }
  return common;
}

PrivateBuffers findPrivateBuffers(Loop nest) {
  SetVector<Value> accessed;
  nest->walk([&](Operation *op) {
    if (ElementAccess access = ElementAccess::of(op))
      accessed.insert(access.memref());
  });
  PrivateBuffers found;
  for (Value buffer : accessed) {
    Loop fresh;
    if (nest.defines(buffer) && isScratch(buffer))
      fresh = Loop::around(buffer.getDefiningOp());
    else if (isCell(buffer))
      fresh = findPrivateLoop(buffer, nest);
    if (fresh)
      found[buffer] = fresh;
  }
  return found;
}

SmallVector<Loop> loopsDownTo(Loop nest, Loop inner) {
  SmallVector<Loop> loops{inner};
  while (loops.back() != nest)
    loops.push_back(Loop::around(loops.back().op()));
  std::reverse(loops.begin(), loops.end());
  return loops;
}

/// The range of a variable of a loop in `nest`, with small bounds.
static std::optional<LoopRange> rangeOfVariable(Value value, Loop nest) {
  auto argument = dyn_cast_if_present<BlockArgument>(value);
  Loop loop = Loop::of(argument ? argument.getOwner()->getParentOp() : nullptr);
  if (!loop || !loop.hasSignedRange() || argument.getArgNumber() >= loop.rank())
    return std::nullopt;
  Intervals intervals;
  unsigned dim = argument.getArgNumber();
  return clampRange(loop.range(dim).expand(nest.op()), loop, dim, intervals);
}

/// An expression of values from outside `nest` that `expr` never exceeds.
static std::optional<IndexExpr> boundAbove(const IndexExpr &expr, Loop nest) {
  auto isInside = [&](Value leaf) { return nest.defines(leaf); };
  for (const auto &[atom, coefficient] : expr.terms()) {
    if (!IndexExpr(atom).anyLeaf(isInside))
      continue;
    IndexExpr rest = expr - IndexExpr(atom) * coefficient;
    if (atom.kind == IndexExpr::Atom::Kind::FloorDiv && coefficient > 0) {
      const auto &[dividend, divisor] = *atom.operands;
      auto most = boundAbove(dividend, nest);
      if (!most || !divisor.asConstant())
        return std::nullopt;
      return boundAbove(rest + most->floorDiv(divisor) * coefficient, nest);
    }
    std::optional<LoopRange> range = rangeOfVariable(atom.value, nest);
    if (!range)
      return std::nullopt;
    std::ranges::reverse(range->upper);
    std::optional<IndexExpr> extreme =
        coefficient > 0 ? tightestOf(range->upper, Side::Upper)
                        : tightestOf(range->lower, Side::Lower);
    if (!extreme)
      return std::nullopt;
    return boundAbove(rest + (*extreme - (coefficient > 0)) * coefficient,
                      nest);
  }
  return expr.isTotal() ? std::optional(expr) : std::nullopt;
}

bool Expansion::addSize(const Bound &sizes) {
  Bound limits;
  for (const IndexExpr &size : sizes)
    if (auto most = boundAbove(size, nest);
        most && !mayBePoisonBound(*most, nest.op()) &&
        (*most == size ||
         Intervals().of(size).hull(Intervals().of(*most)).fits()))
      limits.push_back(*most);
  std::optional<IndexExpr> best = tightestOf(limits, Side::Upper);
  if (best)
    shape.push_back(*best);
  return best.has_value();
}

std::optional<Expansion> Expansion::plan(Value buffer, Loop nest,
                                         ArrayRef<Loop> along) {
  Expansion expansion(buffer, nest);
  for (Loop loop : along)
    for (unsigned dim = 0; dim < loop.rank(); ++dim) {
      std::optional<LoopRange> small =
          rangeOfVariable(loop.inductionVar(dim), nest);
      if (!small || !small->isTotal())
        return std::nullopt;
      LoopRange &range = *small;
      const IndexExpr &first = range.lower.front();
      expansion.leading.push_back(
          (IndexExpr(loop.inductionVar(dim)) - first).floorDiv(range.step));
      for (IndexExpr &upper : range.upper)
        upper = (upper - first).ceilDiv(range.step);
      if (!expansion.addSize(range.upper))
        return std::nullopt;
    }

  auto dynamicSize = buffer.getDefiningOp()->operand_begin();
  for (int64_t size : cast<MemRefType>(buffer.getType()).getShape()) {
    IndexExpr own =
        ShapedType::isDynamic(size) ? IndexExpr(*dynamicSize++) : size;
    if (!expansion.addSize(expandBound({own}, Side::Upper, nest.op())))
      return std::nullopt;
  }
  return expansion;
}

void Expansion::apply(RewriterBase &rewriter) const {
  Operation *old = buffer.getDefiningOp();
  Location loc = old->getLoc();
  rewriter.setInsertionPoint(nest.op());
  SmallVector<int64_t> sizes;
  SmallVector<Value> dynamicSizes;
  for (const IndexExpr &size : shape) {
    dropPoisonFlags(rewriter, size, nest.op());
    // A loop with a negative count has no iterations.
    std::optional<int64_t> constant = size.asConstant();
    sizes.push_back(constant ? std::max<int64_t>(*constant, 0)
                             : ShapedType::kDynamic);
    if (!constant)
      dynamicSizes.push_back(
          emitBound(rewriter, loc, {size, 0}, Side::Lower, nest.spelling()));
  }
  auto was = cast<MemRefType>(buffer.getType());
  auto type =
      MemRefType::get(sizes, was.getElementType(), MemRefLayoutAttrInterface(),
                      was.getMemorySpace());
  auto alignment = old->getAttrOfType<IntegerAttr>("alignment");
  Value expanded;
  if (isa<memref::AllocaOp>(old) && type == was && dynamicSizes.empty()) {
    expanded = memref::AllocaOp::create(rewriter, loc, type, alignment);
  } else {
    expanded =
        memref::AllocOp::create(rewriter, loc, type, dynamicSizes, alignment);
    rewriter.setInsertionPointAfter(nest.op());
    memref::DeallocOp::create(rewriter, loc, expanded);
  }

  SmallVector<ElementAccess> accesses;
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers())) {
    if (!nest->isAncestor(user))
      continue;
    if (ElementAccess access = ElementAccess::of(user))
      accesses.push_back(access);
    else
      rewriter.eraseOp(user);
  }
  // Redirecting the last access erases the old allocation.
  if (accesses.empty())
    eraseDeadProducers(rewriter, buffer);
  for (ElementAccess access : accesses) {
    SmallVector<IndexExpr> subscripts = leading;
    llvm::append_range(subscripts, access.subscripts());
    access.redirect(rewriter, expanded, subscripts, access.spelling());
  }
}

} // namespace nform
