#ifndef NFORM_VERIFY_SPELL_SPELLER_H
#define NFORM_VERIFY_SPELL_SPELLER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "nform/LLVM.h"

namespace nform::spell {

using Values = SmallVector<Value, 4>;
using Sizes = SmallVector<OpFoldResult, 4>;

/// Builds what an op means out of `arith`, `math`, `tensor` and `scf`, before
/// that op. It folds nothing, since upstream's folders are on trial.
class Speller : public ImplicitLocOpBuilder {
public:
  explicit Speller(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  template <typename OpType, typename... Arguments>
  Value make(Arguments... arguments) {
    return OpType::create(*this, arguments...);
  }
  /// An op of `arith` or `math` whose result has the type of its last operand.
  Value apply(StringRef name, ValueRange operands,
              arith::FastMathFlags flags = arith::FastMathFlags::none);
  Value number(Type type, int64_t value);
  Value constant(TypedAttr value) { return make<arith::ConstantOp>(value); }
  Value index(OpFoldResult value);
  Value index(int64_t value) { return number(getIndexType(), value); }
  Value compare(arith::CmpIPredicate predicate, Value x, Value y) {
    return make<arith::CmpIOp>(predicate, x, y);
  }
  Value select(Value condition, Value x, Value y) {
    return make<arith::SelectOp>(condition, x, y);
  }
  /// Between integers, by their sign, or between floats.
  Value resize(Value value, Type type);
  /// An affine function of indices, which are its dimensions.
  Value affine(AffineExpr expr, ValueRange operands);
  /// `0 <= i < size`.
  Value within(Value i, OpFoldResult size);
  /// Runs only one of the two.
  Value choose(Value condition, function_ref<Value()> taken,
               function_ref<Value()> otherwise);

  /// TOSA has no empty tensors, so a dynamic size is asserted to be positive.
  Sizes sizesOf(Value tensor);
  Value at(Value tensor, ValueRange indices);
  /// `sizes` counts only where `type` is dynamic.
  Value generate(Type type, ArrayRef<OpFoldResult> sizes,
                 function_ref<Value(Values)> element);
  /// Carries `initial` through the points of a box, in row-major order.
  Values reduce(ArrayRef<OpFoldResult> box, ValueRange initial,
                function_ref<Values(Values, ValueRange)> step,
                Values point = {});
};

/// Gives the values that replace an op, or nothing to leave it without a
/// meaning. Ops that it built before it gave up are erased.
using Spelling = std::function<std::optional<Values>(Speller &, Operation *)>;

class SpellingTable : public llvm::StringMap<Spelling> {
public:
  /// `spelling` gives the one result, or null.
  template <typename... Ops, typename Fn>
  void add(Fn spelling) {
    (((*this)[Ops::getOperationName()] =
          [spelling](Speller &s, Operation *op) {
            Value result = spelling(s, cast<Ops>(op));
            return result ? std::optional(Values{result}) : std::nullopt;
          }),
     ...);
  }
  template <typename OpType>
  void add(Value (*spelling)(Speller &, OpType)) {
    add<OpType>([spelling](Speller &s, OpType op) { return spelling(s, op); });
  }
};
const SpellingTable &spellingTable();

void addComplexSpellings(SpellingTable &table);
void addTosaElementwiseSpellings(SpellingTable &table);
void addTosaLayoutSpellings(SpellingTable &table);
void addTosaReductionSpellings(SpellingTable &table);

/// The op of `math` that `op` computes, if it calls a function of the C library
/// and either is declared to touch no memory. Empty otherwise.
std::string mathOpCalledBy(Operation *op);

/// Replaces `op` by its spelling. False if it has none.
bool spellOut(Operation *op);

} // namespace nform::spell

#endif // NFORM_VERIFY_SPELL_SPELLER_H
