#include "Toy.h"

#include "nform/Semantics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

namespace toy {
using namespace mlir;

namespace {

/// A pure op on integers of one type. Its trait gives it a meaning: `expand`
/// spells it out in ops that nform knows.
template <typename Derived, template <typename> class Operands>
struct IntegerOp
    : Op<Derived, Operands, OpTrait::OneResult,
         OpTrait::OneTypedResult<Type>::Impl, OpTrait::ZeroRegions,
         OpTrait::SameOperandsAndResultType, MemoryEffectOpInterface::Trait,
         nform::SemanticsInterface::Trait> {
  using IntegerOp::Op::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}
  LogicalResult verify() {
    if (this->getResult().getType().isSignlessInteger())
      return success();
    return this->emitOpError("takes integers");
  }
};

struct TwiceOp : IntegerOp<TwiceOp, OpTrait::OneOperand> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TwiceOp)
  using IntegerOp::IntegerOp;
  static StringRef getOperationName() { return "toy.twice"; }

  SmallVector<Value> expand(OpBuilder &b) {
    return {arith::AddIOp::create(b, getLoc(), getOperand(), getOperand())};
  }
};

/// The mean of two unsigned numbers, rounded down.
struct MeanOp : IntegerOp<MeanOp, OpTrait::NOperands<2>::Impl> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MeanOp)
  using IntegerOp::IntegerOp;
  static StringRef getOperationName() { return "toy.mean"; }

  SmallVector<Value> expand(OpBuilder &builder) {
    ImplicitLocOpBuilder b(getLoc(), builder);
    Type type = getResult().getType();
    Type wide = b.getIntegerType(type.getIntOrFloatBitWidth() + 1);
    Value x = arith::ExtUIOp::create(b, wide, getOperand(0));
    Value y = arith::ExtUIOp::create(b, wide, getOperand(1));
    Value half =
        arith::ShRUIOp::create(b, arith::AddIOp::create(b, x, y),
                               arith::ConstantIntOp::create(b, wide, 1));
    return {arith::TruncIOp::create(b, type, half)};
  }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)
  static StringRef getDialectNamespace() { return "toy"; }

  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    context->loadDialect<arith::ArithDialect>();
    addOperations<TwiceOp, MeanOp>();
  }
};

struct LowerPass : PassWrapper<LowerPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPass)
  LowerPass() = default;
  LowerPass(const LowerPass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "toy-lower"; }

  Value lower(Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value x = op->getOperand(0), y = op->getOperands().back();
    auto number = [&](int value) {
      return arith::ConstantIntOp::create(b, x.getType(), value);
    };
    // An i1 has no 2, and cannot be shifted by 1.
    bool isBit = x.getType().isInteger(1);
    if (isa<TwiceOp>(op))
      return isBit ? Value(number(0)) : arith::MulIOp::create(b, x, number(2));
    if (hasty)
      return arith::ShRUIOp::create(b, arith::AddIOp::create(b, x, y),
                                    number(1));
    Value shared = arith::AndIOp::create(b, x, y);
    if (isBit)
      return shared;
    return arith::AddIOp::create(
        b, shared,
        arith::ShRUIOp::create(b, arith::XOrIOp::create(b, x, y), number(1)));
  }

  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (!isa<TwiceOp, MeanOp>(op))
        return;
      op->getResult(0).replaceAllUsesWith(lower(op));
      op->erase();
    });
  }

  Option<bool> hasty{*this, "hasty",
                     llvm::cl::desc("Forget that a sum can overflow")};
};

} // namespace

void registerDialect(DialectRegistry &registry) {
  registry.insert<ToyDialect>();
}

void registerPasses() { PassRegistration<LowerPass>(); }

} // namespace toy

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "toy", "1",
      [](mlir::DialectRegistry *registry) { toy::registerDialect(*registry); }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "toy", "1", toy::registerPasses};
}
