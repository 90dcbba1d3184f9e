// Calls of the C library's functions on floats.

#include "verify/spell/Speller.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "verify/scalar/Runtime.h"

namespace nform::spell {

static bool touchesNoMemory(Operation *op) {
  auto effects = op->getAttrOfType<LLVM::MemoryEffectsAttr>("memory_effects");
  return op->hasAttr("llvm.readnone") ||
         (effects && effects.getOther() == LLVM::ModRefInfo::NoModRef &&
          effects.getInaccessibleMem() == LLVM::ModRefInfo::NoModRef);
}

std::string mathOpCalledBy(Operation *op) {
  if (!isa<func::CallOp, LLVM::CallOp>(op) || op->getNumResults() != 1)
    return "";
  Type type = op->getResult(0).getType();
  auto callee = op->getAttrOfType<FlatSymbolRefAttr>("callee");
  if (!callee || !isa<Float32Type, Float64Type>(type) ||
      llvm::any_of(op->getOperandTypes(), [&](Type t) { return t != type; }))
    return "";
  StringRef name = callee.getValue();
  name.consume_front(libraryPrefix);
  if (type.isF32() && !name.consume_back("f"))
    return "";
  static constexpr StringRef functions[] = {
      "",
      "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 "
      "expm1 fabs floor log log10 log1p log2 round roundeven sin sinh sqrt tan "
      "tanh trunc",
      "atan2 pow", "fma"};
  if (name.empty() || op->getNumOperands() >= std::size(functions) ||
      !llvm::is_contained(llvm::split(functions[op->getNumOperands()], ' '),
                          name))
    return "";
  auto function =
      SymbolTable::lookupNearestSymbolFrom<FunctionOpInterface>(op, callee);
  auto lowered = dyn_cast<LLVM::CallOp>(op);
  if (!function || !function.isExternal() ||
      !(touchesNoMemory(function) || touchesNoMemory(op)) ||
      (lowered && lowered.getFastmathFlags() != LLVM::FastmathFlags::none))
    return "";
  return ("math." + (name == "fabs"  ? "absf"
                     : name == "pow" ? "powf"
                                     : name))
      .str();
}

} // namespace nform::spell
