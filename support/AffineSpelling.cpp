#include "support/AffineSpelling.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"

namespace nform {

static bool groupsToTheRight(AffineExpr expr) {
  bool found = false;
  expr.walk([&](AffineExpr part) {
    found |= part.getKind() == AffineExprKind::Add &&
             cast<AffineBinaryOpExpr>(part).getRHS().getKind() ==
                 AffineExprKind::Add;
  });
  return found;
}

/// `sum + expr`, with the terms of each sum added from the left.
static AffineExpr addFromTheLeft(AffineExpr sum, AffineExpr expr) {
  if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr)) {
    if (expr.getKind() == AffineExprKind::Add)
      return addFromTheLeft(addFromTheLeft(sum, binary.getLHS()),
                            binary.getRHS());
    expr = getAffineBinaryOpExpr(expr.getKind(),
                                 addFromTheLeft({}, binary.getLHS()),
                                 addFromTheLeft({}, binary.getRHS()));
  }
  return sum ? sum + expr : expr;
}

/// MLIR prints `-i + (i + 4)` without the brackets, and reads that as 4.
static void regroupSums(Operation *op) {
  if (!isa_and_present<affine::AffineDialect>(op->getDialect()))
    return;
  auto regrouped = [](ArrayRef<AffineExpr> exprs) {
    return llvm::map_to_vector(
        exprs, [](AffineExpr expr) { return addFromTheLeft({}, expr); });
  };
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    if (auto given = dyn_cast<AffineMapAttr>(attribute.getValue())) {
      if (AffineMap map = given.getValue();
          llvm::any_of(map.getResults(), groupsToTheRight))
        op->setAttr(attribute.getName(),
                    AffineMapAttr::get(AffineMap::get(
                        map.getNumDims(), map.getNumSymbols(),
                        regrouped(map.getResults()), op->getContext())));
    } else if (auto tested = dyn_cast<IntegerSetAttr>(attribute.getValue())) {
      if (IntegerSet set = tested.getValue();
          llvm::any_of(set.getConstraints(), groupsToTheRight))
        op->setAttr(attribute.getName(),
                    IntegerSetAttr::get(IntegerSet::get(
                        set.getNumDims(), set.getNumSymbols(),
                        regrouped(set.getConstraints()), set.getEqFlags())));
    }
  }
}

/// MLIR reads `%a[%i - %i]` as 0 with the operand `%i`, and prints it with
/// none.
static void dropUnusedSubscripts(Operation *access) {
  if (!isa<affine::AffineLoadOp, affine::AffineStoreOp,
           affine::AffineVectorLoadOp, affine::AffineVectorStoreOp>(access))
    return;
  StringRef name = affine::AffineLoadOp::getMapAttrStrName();
  AffineMap map = access->getAttrOfType<AffineMapAttr>(name).getValue();
  unsigned first = access->getNumOperands() - map.getNumInputs();
  llvm::BitVector unused(access->getNumOperands());
  for (unsigned i = 0, dims = map.getNumDims(); i < map.getNumInputs(); ++i)
    unused[first + i] =
        i < dims ? !map.isFunctionOfDim(i) : !map.isFunctionOfSymbol(i - dims);
  if (unused.none())
    return;
  access->eraseOperands(unused);
  access->setAttr(
      name, AffineMapAttr::get(compressUnusedSymbols(compressUnusedDims(map))));
}

void spellAsPrinted(Operation *root) {
  root->walk([](Operation *op) {
    regroupSums(op);
    dropUnusedSubscripts(op);
  });
}

} // namespace nform
