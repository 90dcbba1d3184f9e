#include "fuzz/generate/Mutator.h"

namespace nform::fuzz {
namespace {

class Mutator {
public:
  explicit Mutator(Choices &choices) : choices(choices) {}

  bool apply(Operation *op, Mutation kind) {
    using enum Mutation;
    bool hasBounds = isa<LoopLikeOpInterface, affine::AffineIfOp,
                         affine::AffineMinOp, vector::CreateMaskOp>(op);
    switch (kind) {
    case Bound:
    case Subscript:
      return hasBounds == (kind == Bound) &&
             (pick(2) ? shiftOperand(op) : shiftAttribute(op));
    case Operator:
      return changeOperator(op);
    case Order:
      return moveStatement(op);
    case Operand:
      return replaceOperand(op);
    case Constant:
      return changeConstant(op);
    case Flag:
      return addFlag(op);
    case Loop:
      return pick(2) ? hoist(op) : parallelize(op);
    default:
      if (!op->use_empty() || op->hasTrait<OpTrait::IsTerminator>())
        return false;
      op->erase();
      return true;
    }
  }

private:
  size_t pick(size_t range) { return choices.below(range); }
  int64_t offset() { return pick(2) ? 1 : -1; }

  bool shiftOperand(Operation *op) {
    if (op->getNumOperands() == 0)
      return false;
    OpOperand &operand = op->getOpOperand(pick(op->getNumOperands()));
    if (!operand.get().getType().isIndex())
      return false;
    OpBuilder builder(op);
    operand.set(affine::AffineApplyOp::create(
        builder, op->getLoc(),
        affine::isValidSymbol(operand.get())
            ? AffineMap::get(0, 1, builder.getAffineSymbolExpr(0) + offset())
            : AffineMap::get(1, 0, builder.getAffineDimExpr(0) + offset()),
        operand.get()));
    return true;
  }

  SmallVector<AffineExpr> changeOne(ArrayRef<AffineExpr> old) {
    SmallVector<AffineExpr> all(old);
    if (all.empty())
      return all;
    AffineExpr &chosen = all[pick(all.size())];
    if (pick(3))
      chosen = chosen + offset();
    else
      std::swap(chosen, all[pick(all.size())]);
    return all;
  }

  Attribute shift(Attribute attribute) {
    MLIRContext *context = attribute.getContext();
    if (auto map = dyn_cast<AffineMapAttr>(attribute)) {
      AffineMap old = map.getValue();
      return AffineMapAttr::get(
          AffineMap::get(old.getNumDims(), old.getNumSymbols(),
                         changeOne(old.getResults()), context));
    }
    if (auto set = dyn_cast<IntegerSetAttr>(attribute)) {
      IntegerSet old = set.getValue();
      return IntegerSetAttr::get(
          IntegerSet::get(old.getNumDims(), old.getNumSymbols(),
                          changeOne(old.getConstraints()), old.getEqFlags()));
    }
    if (auto number = dyn_cast<IntegerAttr>(attribute);
        number && number.getType().isIndex())
      return IntegerAttr::get(number.getType(), number.getInt() + 1);
    if (auto flag = dyn_cast<BoolAttr>(attribute))
      return BoolAttr::get(context, !flag.getValue());
    if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute);
        array && !array.empty()) {
      SmallVector<int64_t> all(array.asArrayRef());
      int64_t &chosen = all[pick(all.size())];
      chosen += !ShapedType::isDynamic(chosen);
      return DenseI64ArrayAttr::get(context, all);
    }
    if (auto array = dyn_cast<ArrayAttr>(attribute); array && !array.empty()) {
      SmallVector<Attribute> all(array.getValue());
      Attribute &chosen = all[pick(all.size())];
      chosen = shift(chosen);
      return ArrayAttr::get(context, all);
    }
    return attribute;
  }

  bool shiftAttribute(Operation *op) {
    auto own = dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
    if (!own || own.empty())
      return false;
    NamedAttribute old = own.getValue()[pick(own.size())];
    // MLIR's verifier crashes on a wrong one of these.
    // Workaround(verify-broadcast)
    if (op->getName().getStringRef() == "linalg.broadcast" ||
        (op->getParentOp()->getName().getStringRef() == "vector.mask" &&
         old.getName() == "permutation_map"))
      return false;
    Attribute shifted = shift(old.getValue());
    op->setAttr(old.getName(), shifted);
    return shifted != old.getValue();
  }

  bool changeOperator(Operation *op) {
    static const std::vector<std::vector<StringRef>> families = {
        {"arith.addf", "arith.subf", "arith.mulf", "arith.divf",
         "arith.maximumf", "arith.maxnumf", "arith.minimumf"},
        {"arith.addi", "arith.subi", "arith.muli", "arith.ori", "arith.xori"},
        {"arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui"},
        {"arith.divsi", "arith.divui", "arith.remsi", "arith.remui",
         "arith.floordivsi", "arith.ceildivsi"},
        {"arith.extsi", "arith.extui"},
        {"arith.index_cast", "arith.index_castui"},
        {"math.exp", "math.sqrt", "math.absf", "arith.negf"}};
    if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
      compare.setPredicate(arith::CmpIPredicate(
          pick(arith::getMaxEnumValForCmpIPredicate() + 1)));
      return true;
    }
    if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
      compare.setPredicate(arith::CmpFPredicate(
          pick(arith::getMaxEnumValForCmpFPredicate() + 1)));
      return true;
    }
    for (const std::vector<StringRef> &family : families) {
      StringRef old = op->getName().getStringRef(),
                name = family[pick(family.size())];
      if (!llvm::is_contained(family, old) || name == old)
        continue;
      OpBuilder builder(op);
      op->replaceAllUsesWith(
          builder.create(op->getLoc(), builder.getStringAttr(name),
                         op->getOperands(), op->getResultTypes()));
      op->erase();
      return true;
    }
    return false;
  }

  /// Moves an op that touches memory before the last one that does.
  bool moveStatement(Operation *op) {
    if (isMemoryEffectFree(op) || op->hasTrait<OpTrait::IsTerminator>())
      return false;
    for (Operation *earlier = op->getPrevNode(); earlier;
         earlier = earlier->getPrevNode()) {
      if (isMemoryEffectFree(earlier))
        continue;
      if (earlier->use_empty())
        earlier->moveAfter(op);
      else
        op->moveBefore(earlier);
      return true;
    }
    return false;
  }

  /// Uses another value of the same type from nearby.
  bool replaceOperand(Operation *op) {
    if (op->getNumOperands() == 0)
      return false;
    OpOperand &operand = op->getOpOperand(pick(op->getNumOperands()));
    SmallVector<Value> others;
    auto offer = [&](ValueRange values) {
      for (Value value : values)
        if (value != operand.get() &&
            value.getType() == operand.get().getType())
          others.push_back(value);
    };
    for (Operation *at = op; !isa<FunctionOpInterface>(at);
         at = at->getParentOp()) {
      for (Operation *earlier = at->getPrevNode(); earlier;
           earlier = earlier->getPrevNode())
        offer(earlier->getResults());
      offer(at->getBlock()->getArguments());
    }
    if (!others.empty())
      operand.set(others[pick(1 + pick(others.size()))]);
    return !others.empty();
  }

  bool changeConstant(Operation *op) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (!constant)
      return false;
    if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
      constant.setValueAttr(FloatAttr::get(real.getType(), -real.getValue()));
    else if (auto number = dyn_cast<IntegerAttr>(constant.getValue()))
      constant.setValueAttr(
          IntegerAttr::get(number.getType(), pick(2) ? number.getValue() + 1
                                                     : number.getValue() - 1));
    return true;
  }

  bool addFlag(Operation *op) {
    MLIRContext *context = op->getContext();
    if (auto integer = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
      op->setAttr(integer.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(
                      context, arith::IntegerOverflowFlags(1 + pick(2))));
    else if (auto real = dyn_cast<arith::ArithFastMathInterface>(op))
      op->setAttr(real.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(
                      context, arith::FastMathFlags(1 << pick(7))));
    else
      return false;
    return true;
  }

  /// Moves an op out of the loop or branch around it, to either side.
  bool hoist(Operation *op) {
    Operation *parent = op->getParentOp();
    if (isa<FunctionOpInterface>(parent) ||
        op->hasTrait<OpTrait::IsTerminator>() ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return parent->isAncestor(operand.getParentBlock()->getParentOp());
        }))
      return false;
    if (op->use_empty() && pick(2))
      op->moveAfter(parent);
    else
      op->moveBefore(parent);
    return true;
  }

  bool parallelize(Operation *op) {
    if (!isa<scf::ForOp, affine::AffineForOp>(op) || op->getNumResults() > 0)
      return false;
    IRRewriter rewriter(op);
    Operation *parallel = nullptr;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      parallel =
          scf::ParallelOp::create(rewriter, op->getLoc(), loop.getLowerBound(),
                                  loop.getUpperBound(), loop.getStep());
    else if (auto loop = dyn_cast<affine::AffineForOp>(op))
      parallel = affine::AffineParallelOp::create(
          rewriter, op->getLoc(), TypeRange(), {}, loop.getLowerBoundMap(),
          loop.getLowerBoundOperands(), loop.getUpperBoundMap(),
          loop.getUpperBoundOperands(), loop.getStepAsInt());
    Block &from = op->getRegion(0).front(),
          &to = parallel->getRegion(0).front();
    from.getTerminator()->erase();
    rewriter.inlineBlockBefore(&from, to.getTerminator(), to.getArguments());
    op->erase();
    return true;
  }

  Choices &choices;
};

} // namespace

bool mutate(Operation *function, Mutation kind, Choices &choices) {
  std::vector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (op != function)
      ops.push_back(op);
  });
  Mutator mutator(choices);
  return !ops.empty() && choices.retry(200, [&] {
    return mutator.apply(choices.among(ops), kind);
  });
}

} // namespace nform::fuzz
