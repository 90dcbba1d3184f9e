#include "backends/cpu/Vectorizable.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace nform::backend {

void markLaneAccesses(llvm::Function &function) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  for (llvm::Loop *loop : loops.getLoopsInPreorder()) {
    llvm::MDNode *groups =
        llvm::findOptionMDForLoop(loop, "llvm.loop.parallel_accesses");
    if (!groups || groups->getNumOperands() != 2 || !loop->isInnermost())
      continue;
    for (llvm::BasicBlock *block : loop->blocks())
      for (llvm::Instruction &each : *block)
        if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(each))
          each.setMetadata(llvm::LLVMContext::MD_access_group,
                           llvm::cast<llvm::MDNode>(groups->getOperand(1)));
  }
}

namespace {

/// Arithmetic on f32, or on vectors of it, with no branch.
class FloatWriter : public llvm::IRBuilder<> {
public:
  FloatWriter(llvm::Instruction *at, bool hasFma)
      : llvm::IRBuilder<>(at), type(at->getType()),
        bits(type->getWithNewType(getInt32Ty())), hasFma(hasFma) {}

  llvm::Value *exp(llvm::Value *x);
  llvm::Value *tanh(llvm::Value *x);

private:
  llvm::Value *number(double value) {
    return llvm::ConstantFP::get(type, value);
  }
  llvm::Value *multiplyAdd(llvm::Value *a, llvm::Value *b, llvm::Value *c) {
    return hasFma ? CreateFMA(a, b, c) : CreateFAdd(CreateFMul(a, b), c);
  }
  /// The coefficients go from the highest power down.
  llvm::Value *polynomial(llvm::Value *x, llvm::ArrayRef<double> coefficients) {
    llvm::Value *sum = number(coefficients.front());
    for (double coefficient : coefficients.drop_front())
      sum = multiplyAdd(sum, x, number(coefficient));
    return sum;
  }

  llvm::Type *type, *bits;
  bool hasFma;
};

} // namespace

/// exp(x) = 2^n exp(r), with |r| at most ln(2) / 2. The coefficients here and
/// in tanh are those of the Cephes library.
llvm::Value *FloatWriter::exp(llvm::Value *x) {
  // Beyond these the result is 0 or infinity. A NaN passes both tests.
  x = CreateSelect(CreateFCmpOGT(number(-104), x), number(-104), x);
  x = CreateSelect(CreateFCmpOLT(number(89), x), number(89), x);
  // Adding this rounds to an integer, and leaves that in the low bits.
  llvm::Value *shift = number(0x1.8p23);
  llvm::Value *shifted = multiplyAdd(x, number(llvm::numbers::log2e), shift);
  llvm::Value *n = CreateFSub(shifted, shift);
  // ln(2) in two parts, the first so short that its product is exact.
  llvm::Value *r = multiplyAdd(n, number(-355.0 / 512), x);
  r = multiplyAdd(n, number(2.12194440e-4), r);
  llvm::Value *tail =
      polynomial(r, {1.9875691500e-4, 1.3981999507e-3, 8.3334519073e-3,
                     4.1665795894e-2, 1.6666665459e-1, 5.0000001201e-1});
  llvm::Value *result =
      CreateFAdd(multiplyAdd(tail, CreateFMul(r, r), r), number(1));
  // 2^n may not be a float, though its two halves and the result are.
  llvm::Value *biased = CreateAdd(
      CreateSub(CreateBitCast(shifted, bits), CreateBitCast(shift, bits)),
      llvm::ConstantInt::get(bits, 254));
  llvm::Value *half = CreateLShr(biased, 1);
  for (llvm::Value *exponent : {half, CreateSub(biased, half)})
    result = CreateFMul(result, CreateBitCast(CreateShl(exponent, 23), type));
  return result;
}

llvm::Value *FloatWriter::tanh(llvm::Value *x) {
  llvm::Value *size = CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
  llvm::Value *square = CreateFMul(x, x);
  llvm::Value *tail = polynomial(square, {-5.70498872745e-3, 2.06390887954e-2,
                                          -5.37397155531e-2, 1.33314422036e-1,
                                          -3.33332819422e-1});
  llvm::Value *small = multiplyAdd(CreateFMul(tail, square), size, size);
  llvm::Value *growth = CreateFAdd(exp(CreateFAdd(size, size)), number(1));
  llvm::Value *large = CreateFSub(number(1), CreateFDiv(number(2), growth));
  return CreateCopySign(
      CreateSelect(CreateFCmpOLT(size, number(0.625)), small, large), x);
}

void inlineTranscendentals(llvm::Function &function, bool hasFma) {
  for (llvm::Instruction &each :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&each);
    if (!call || !call->getType()->getScalarType()->isFloatTy())
      continue;
    bool isExp = call->getIntrinsicID() == llvm::Intrinsic::exp;
    if (!isExp && call->getIntrinsicID() != llvm::Intrinsic::tanh)
      continue;
    FloatWriter writer(call, hasFma);
    llvm::Value *x = call->getArgOperand(0);
    call->replaceAllUsesWith(isExp ? writer.exp(x) : writer.tanh(x));
    call->eraseFromParent();
  }
}

} // namespace nform::backend
