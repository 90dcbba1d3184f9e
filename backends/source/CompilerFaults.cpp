#include "backends/source/CompilerFaults.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"

namespace nform::backend {

const StringLiteral scalarDefinitions = R"(
// These keep one compiler from vectorizing a loop that it would get wrong.
#if defined(__clang__)
#define NFORM_SCALAR_FOR_CLANG __asm__ volatile("")
#else
#define NFORM_SCALAR_FOR_CLANG
#endif
#if defined(__GNUC__) && !defined(__clang__)
#define NFORM_SCALAR_FOR_GCC __asm__ volatile("")
#else
#define NFORM_SCALAR_FOR_GCC
#endif
)";

bool mayMisplaceLoad(Operation *conditional) {
  // That takes a loaded value which is still needed after a store.
  Block *around = conditional->getBlock();
  unsigned reads = 0, writes = around->back().getNumOperands() ? 1 : 0;
  for (Operation &outer : *around)
    outer.walk([&](Operation *op) {
      if (isa<CallOpInterface>(op))
        reads = writes = 2;
      if (op->getNumRegions())
        return;
      reads += hasEffect<MemoryEffects::Read>(op);
      writes += hasEffect<MemoryEffects::Write>(op);
    });
  // The lanes of a masked load are a loop of their own.
  if (!conditional->getNumRegions() &&
      llvm::none_of(conditional->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return false;
  return reads && writes > 1;
}

/// Whether `value` may come from an earlier iteration.
static bool mayBeCarried(Value value, unsigned depth = 0) {
  constexpr unsigned deepest = 8;
  Operation *op = value.getDefiningOp();
  if (auto load = dyn_cast_if_present<memref::LoadOp>(op)) {
    auto loop = load->getParentOfType<scf::ForOp>();
    return !loop ||
           !llvm::is_contained(load.getIndices(), loop.getInductionVar());
  }
  if (!op || op->getNumRegions() || depth == deepest || !isMemoryEffectFree(op))
    return true;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return mayBeCarried(operand, depth + 1);
  });
}

bool maySquareTotal(Operation *op) {
  // The compiler may find two factors equal that are not the same value here.
  return isa<arith::MulIOp, index::MulOp>(op) &&
         llvm::all_of(op->getOperands(),
                      [](Value factor) {
                        return !scf::getForInductionVarOwner(factor) &&
                               mayBeCarried(factor);
                      }) &&
         (op->getOperand(0) == op->getOperand(1) ||
          !op->getResult(0).getType().isIndex());
}

Value negatedOperand(Operation *op) {
  auto isConstant = [&](unsigned operand, double number) {
    APFloat value(0.0);
    return matchPattern(op->getOperand(operand), m_ConstantFloat(&value)) &&
           value.isExactlyValue(number);
  };
  if (isa<arith::NegFOp>(op) ||
      (isa<arith::MulFOp, arith::DivFOp>(op) && isConstant(1, -1)))
    return op->getOperand(0);
  if ((isa<arith::MulFOp>(op) && isConstant(0, -1)) ||
      (isa<arith::SubFOp>(op) && isConstant(0, -0.0)))
    return op->getOperand(1);
  return nullptr;
}

} // namespace nform::backend
