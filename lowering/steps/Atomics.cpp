// The atomic updates that LLVM has no instruction for. Upstream's conversion
// has no product, and compares and swaps a float or an `i1` as it is, which
// LLVM rejects. Workaround(atomic-product)

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace nform::steps {

/// The integer that takes the same room in memory.
static IntegerType wordFor(Type element) {
  return IntegerType::get(
      element.getContext(),
      llvm::PowerOf2Ceil(std::max(element.getIntOrFloatBitWidth(), 8U)));
}

static Value fromWord(BuilderAt &b, Value word, Type element) {
  Type bits = b.getIntegerType(element.getIntOrFloatBitWidth());
  if (bits != word.getType())
    word = arith::TruncIOp::create(b, bits, word);
  return bits == element ? word : arith::BitcastOp::create(b, element, word);
}

static Value toWord(BuilderAt &b, Value value) {
  Type bits = b.getIntegerType(value.getType().getIntOrFloatBitWidth());
  if (bits != value.getType())
    value = arith::BitcastOp::create(b, bits, value);
  Type word = wordFor(bits);
  return bits == word ? value : arith::ExtUIOp::create(b, word, value);
}

/// Stores `next` if the place holds `expected`, and gives what it held.
static Value compareAndSwap(BuilderAt &b, Value words, ValueRange subscripts,
                            Value expected, Value next) {
  auto swap = memref::GenericAtomicRMWOp::create(b, words, subscripts);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(swap.getBody());
  Value held = swap.getCurrentValue();
  memref::AtomicYieldOp::create(
      b,
      arith::SelectOp::create(
          b, b.compare(arith::CmpIPredicate::eq, held, expected), next, held));
  return swap;
}

/// Replaces `op` by a loop that tries `update` until no other thread has come
/// between its read and its write.
static void retryUntilSwapped(Operation *op, Value memref,
                              ValueRange subscripts,
                              function_ref<Value(BuilderAt &, Value)> update) {
  BuilderAt b(op);
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType(), word = wordFor(element);
  // Both types have one descriptor, so the cast cancels out in the end.
  Value words =
      word == element
          ? memref
          : UnrealizedConversionCastOp::create(b, type.clone(word), memref)
                .getResult(0);
  // The place may hold poison, on which the loop could not branch.
  Value first = memref::LoadOp::create(b, words, subscripts);
  first = b.OpBuilder::create(b.getLoc(), b.getStringAttr("llvm.freeze"), first,
                              word)
              ->getResult(0);
  auto loop = scf::WhileOp::create(
      b, word, first,
      [&](OpBuilder &, Location, ValueRange seen) {
        Value next = toWord(b, update(b, fromWord(b, seen[0], element)));
        Value held = compareAndSwap(b, words, subscripts, seen[0], next);
        scf::ConditionOp::create(
            b, b.compare(arith::CmpIPredicate::ne, held, seen[0]), held);
      },
      [&](OpBuilder &, Location, ValueRange held) {
        scf::YieldOp::create(b, held);
      });
  replaceOp(op, fromWord(b, loop.getResult(0), element));
}

static void expandAtomic(memref::GenericAtomicRMWOp op) {
  retryUntilSwapped(
      op, op.getMemref(), op.getIndices(), [&](BuilderAt &b, Value old) {
        IRMapping copies;
        copies.map(op.getCurrentValue(), old);
        for (Operation &inner : op.getBody()->without_terminator())
          b.clone(inner, copies);
        return copies.lookupOrDefault(op.getBody()->back().getOperand(0));
      });
}

static void expandAtomic(memref::AtomicRMWOp op, bool forGpu) {
  using Kind = arith::AtomicRMWKind;
  Kind kind = op.getKind();
  bool flushes = forGpu && kind == Kind::addf && op.getType().isF32();
  if (!flushes && kind != Kind::mulf && kind != Kind::muli &&
      op.getType().getIntOrFloatBitWidth() == wordFor(op.getType()).getWidth())
    return;
  retryUntilSwapped(
      op, op.getMemref(), op.getIndices(), [&](BuilderAt &b, Value old) {
        return kind == Kind::assign ? op.getValue()
                                    : arith::getReductionOp(kind, b, b.getLoc(),
                                                            old, op.getValue());
      });
}

LogicalResult expandAtomics(ModuleOp module, const LoweringOptions &options) {
  for (auto op : collect<memref::GenericAtomicRMWOp>(module))
    expandAtomic(op);
  for (auto op : collect<memref::AtomicRMWOp>(module))
    expandAtomic(op, options.forGpu);
  return success();
}

} // namespace nform::steps
