#include "schedule/nests/Guards.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Legalize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"

#include <cmath>

namespace nform {

static bool feedsAnAddress(Value leaf, Loop nest) {
  auto isLeaf = [&](Value value) { return value == leaf; };
  auto feeds = [&](const IndexExpr &subscript) {
    return subscript.expand(nullptr).uses(leaf);
  };
  bool found = false;
  nest->walk([&](Operation *op) {
    if (Access access = Access::of(op))
      found |= llvm::any_of(access.subscripts(), feeds);
    else if (Loop loop = Loop::of(op); loop && loop.hasSignedRange())
      found |= loop.range().expand(nullptr).anyLeaf(isLeaf);
  });
  return found;
}

/// Whether a leaf lies within ±2^48, as a proof takes sizes and addresses to.
static bool isSmall(Value leaf, Loop nest) {
  if (auto argument = dyn_cast<BlockArgument>(leaf))
    if (Loop loop = Loop::of(argument.getOwner()->getParentOp());
        loop && loop.hasSignedRange() && argument.getArgNumber() < loop.rank())
      return true;
  return (leaf.getType().isInteger() &&
          leaf.getType().getIntOrFloatBitWidth() <= 32) ||
         leaf.getDefiningOp<ShapedDimOpInterface>() ||
         feedsAnAddress(leaf, nest);
}

/// An upper bound on the absolute value of `expr`, and of its dividends.
static double reachOf(const IndexExpr &expr, Loop nest) {
  double reach = std::abs(static_cast<double>(expr.constantTerm()));
  for (const auto &[atom, coefficient] : expr.terms()) {
    if (atom.value ? !isSmall(atom.value, nest)
                   : atom.kind == IndexExpr::Atom::Kind::Product)
      return HUGE_VAL;
    reach += std::abs(static_cast<double>(coefficient)) *
             (atom.value ? 0x1p48 : reachOf(atom.operands->first, nest));
  }
  return reach;
}

/// For a conjunction of comparisons. Each side is looked at alone, since what
/// cancels in their difference can still make one of them wrap.
static bool cannotWrap(Value condition, Loop nest) {
  Operation *op = condition.getDefiningOp();
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return isa<arith::AndIOp>(op)
               ? cannotWrap(operand, nest)
               : reachOf(IndexExpr(operand).expand(nullptr), nest) < 0x1p62;
  });
}

std::optional<SmallVector<IndexExpr>> exactConditionsOf(Operation *branch,
                                                        Loop nest) {
  std::optional<SmallVector<IndexExpr>> rows = conditionsOf(branch);
  if (auto plain = dyn_cast<scf::IfOp>(branch);
      rows && plain && !cannotWrap(plain.getCondition(), nest))
    return std::nullopt;
  return rows;
}

} // namespace nform
