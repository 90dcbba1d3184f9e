// Run-time tests for undefined behaviour, each of which knows its source line.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform::steps {
namespace {

/// Puts the tests for one op before it.
class Checker {
public:
  Checker(Operation *op, std::vector<RuntimeCheck> &checks)
      : b(op), checks(checks) {}

  void access(StringRef verb, Value buffer, ValueRange subscripts);
  void rowAccess(StringRef verb, Value buffer, ValueRange subscripts,
                 VectorType type, Value mask = {});
  void slice(memref::SubViewOp view);
  void expansion(memref::ExpandShapeOp view);
  void sameShape(StringRef message, Value first, Value second);
  void staticSizes(memref::CastOp cast);
  void divisor(Value value);
  void assertion(cf::AssertOp op);

private:
  void failIf(Value condition, const Twine &message, StringRef subject = "",
              Value value = {}, Value size = {});
  void subscript(StringRef verb, Value buffer, unsigned dimension, Value value,
                 Value active = {});
  void equalSizes(const Twine &message, Value found, Value size) {
    failIf(b.compare(arith::CmpIPredicate::ne, found, size), message,
           "expected", found, size);
  }

  BuilderAt b;
  std::vector<RuntimeCheck> &checks;
};

} // namespace

void Checker::failIf(Value condition, const Twine &message, StringRef subject,
                     Value value, Value size) {
  b.when(condition, Value(), [&] {
    Value number = b.index(checks.size());
    b.callExternal(faultFunction, {},
                   {number, value ? value : number, size ? size : number});
    return Value();
  });
  checks.push_back({b.getLoc(), message.str(), subject.str()});
}

void Checker::subscript(StringRef verb, Value buffer, unsigned dimension,
                        Value value, Value active) {
  Value size = b.sizeOf(buffer, dimension);
  failIf(b.both(active, b.compare(arith::CmpIPredicate::uge, value, size)),
         formatv("{0} out of bounds in dimension {1}", verb, dimension),
         "index", value, size);
}

void Checker::access(StringRef verb, Value buffer, ValueRange subscripts) {
  for (auto [dimension, value] : llvm::enumerate(subscripts))
    subscript(verb, buffer, dimension, value);
}

void Checker::rowAccess(StringRef verb, Value buffer, ValueRange subscripts,
                        VectorType type, Value mask) {
  if (subscripts.empty() || type.getRank() != 1 ||
      isa<VectorType>(getElementTypeOrSelf(buffer))) {
    access(verb, buffer, mask ? ValueRange() : subscripts);
    return;
  }
  int64_t length = type.getNumElements();
  Value first = b.index(0), last = b.index(length - 1), active;
  if (mask) {
    // The first and the last lane that is set.
    Value lanes = arith::ConstantOp::create(
        b, b.getIndexVectorAttr(llvm::to_vector(llvm::seq(length))));
    auto extreme = [&](vector::CombiningKind kind, int64_t unset) -> Value {
      Value filler = b.integer(lanes.getType(), unset);
      return vector::ReductionOp::create(
          b, kind, arith::SelectOp::create(b, mask, lanes, filler));
    };
    first = extreme(vector::CombiningKind::MINSI, length);
    last = extreme(vector::CombiningKind::MAXSI, -1);
    active = b.compare(arith::CmpIPredicate::sle, first, last);
  }
  for (auto [dimension, value] : llvm::enumerate(subscripts.drop_back()))
    subscript(verb, buffer, dimension, value, active);
  for (Value lane : {first, last})
    subscript(verb, buffer, subscripts.size() - 1,
              arith::AddIOp::create(b, subscripts.back(), lane), active);
}

/// An empty slice touches nothing, wherever it is.
void Checker::slice(memref::SubViewOp view) {
  SmallVector<Range, 8> ranges = getOrCreateRanges(view, b, b.getLoc());
  Value hasElements;
  for (const Range &range : ranges)
    hasElements =
        b.both(hasElements, b.compare(arith::CmpIPredicate::ne,
                                      cast<Value>(range.size), b.index(0)));
  for (auto [dimension, range] : llvm::enumerate(ranges)) {
    auto first = cast<Value>(range.offset);
    Value steps = arith::SubIOp::create(b, cast<Value>(range.size), b.index(1));
    Value span = arith::MulIOp::create(b, steps, cast<Value>(range.stride));
    for (Value end : {first, arith::AddIOp::create(b, first, span).getResult()})
      subscript("slice", view.getSource(), dimension, end, hasElements);
  }
}

void Checker::expansion(memref::ExpandShapeOp view) {
  SmallVector<OpFoldResult> sizes = view.getMixedOutputShape();
  for (auto [dimension, group] :
       llvm::enumerate(view.getReassociationIndices())) {
    Value product = b.index(1);
    for (int64_t part : group)
      product = arith::MulIOp::create(
          b, product,
          getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[part]));
    equalSizes(formatv("wrong expansion of dimension {0}", dimension), product,
               b.sizeOf(view.getSrc(), dimension));
  }
}

void Checker::sameShape(StringRef message, Value first, Value second) {
  if (!isa<MemRefType>(first.getType()) || !isa<MemRefType>(second.getType()))
    return;
  for (auto [dimension, expected, size] :
       llvm::enumerate(b.sizesOf(first), b.sizesOf(second)))
    equalSizes(formatv("{0} in dimension {1}", message, dimension), expected,
               size);
}

void Checker::staticSizes(memref::CastOp cast) {
  auto from = dyn_cast<MemRefType>(cast.getSource().getType());
  auto to = dyn_cast<MemRefType>(cast.getType());
  for (int64_t i : llvm::seq<int64_t>(from && to ? to.getRank() : 0))
    if (from.isDynamicDim(i) && !to.isDynamicDim(i))
      equalSizes(formatv("cast to the wrong size in dimension {0}", i),
                 b.index(to.getDimSize(i)), b.sizeOf(cast.getSource(), i));
}

void Checker::divisor(Value value) {
  if (!isa<VectorType>(value.getType()) && !matchPattern(value, m_NonZero()))
    failIf(b.compare(arith::CmpIPredicate::eq, value,
                     b.integer(value.getType(), 0)),
           "division by zero");
}

void Checker::assertion(cf::AssertOp op) {
  failIf(arith::XOrIOp::create(b, op.getArg(), b.integer(b.getI1Type(), -1)),
         "assertion failed: " + op.getMsg());
}

LogicalResult checkAccesses(ModuleOp module, const LoweringOptions &options) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ArrayRef(ops).drop_back()) {
    Checker check(op, *options.checks);
    TypeSwitch<Operation *>(op)
        .Case([&](memref::LoadOp load) {
          check.access("read", load.getMemRef(), load.getIndices());
        })
        .Case([&](memref::StoreOp store) {
          check.access("write", store.getMemRef(), store.getIndices());
        })
        .Case<vector::LoadOp, vector::StoreOp>([&](auto row) {
          check.rowAccess(op->getNumResults() ? "read" : "write", row.getBase(),
                          row.getIndices(), row.getVectorType());
        })
        .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>([&](auto row) {
          check.rowAccess(op->getNumResults() ? "read" : "write", row.getBase(),
                          row.getIndices(), row.getVectorType(), row.getMask());
        })
        .Case([&](memref::SubViewOp view) { check.slice(view); })
        .Case([&](memref::ExpandShapeOp view) { check.expansion(view); })
        .Case([&](memref::CastOp cast) { check.staticSizes(cast); })
        .Case([&](memref::CopyOp copy) {
          check.sameShape("copy between different sizes", copy.getSource(),
                          copy.getTarget());
        })
        .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
              arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(
            [&](auto division) { check.divisor(division.getRhs()); })
        .Case([&](cf::AssertOp assertion) { check.assertion(assertion); });
  }
  return success();
}

} // namespace nform::steps
