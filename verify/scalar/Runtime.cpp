#include "verify/scalar/Runtime.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Regex.h"

namespace nform {

std::optional<PrintCall> PrintCall::of(Type type) {
  Builder types(type.getContext());
  if (type.isIndex() ||
      (type.isInteger() && type.getIntOrFloatBitWidth() <= 64)) {
    bool isUnsigned = type.isIndex() || type.isUnsignedInteger();
    return PrintCall{isUnsigned ? "printU64" : "printI64", types.getI64Type(),
                     !isUnsigned && !type.isInteger(1)};
  }
  if (type.isF32() || type.isF64())
    return PrintCall{type.isF32() ? "printF32" : "printF64", type};
  if (type.isF16() || type.isBF16())
    return PrintCall{type.isF16() ? "printF16" : "printBF16",
                     types.getI16Type()};
  return std::nullopt;
}

bool isPrintable(vector::PrintOp op) {
  return !op.getSource() ||
         (!isa<TensorType, BaseMemRefType>(op.getSource().getType()) &&
          PrintCall::of(getElementTypeOrSelf(op.getSource())));
}

std::string endOfPrint(vector::PrintOp op) {
  if (std::optional<StringRef> text = op.getStringLiteral())
    return "print " + text->str();
  switch (op.getPunctuation()) {
  case vector::PrintPunctuation::NewLine:
    return "printNewline";
  case vector::PrintPunctuation::Comma:
    return "printComma";
  case vector::PrintPunctuation::Open:
    return "printOpen";
  case vector::PrintPunctuation::Close:
    return "printClose";
  case vector::PrintPunctuation::NoPunctuation:
    break;
  }
  return "";
}

bool isRunnerUtility(StringRef name) {
  static const llvm::Regex names(
      "^(print(Open|Close|Comma|Newline|Flops|[IU]64|B?F(16|32|64))|rtclock|"
      "(printMemref(Shape)?|printMemref1d|verifyMemRef)(I(8|16|32|64)|Ind|B?F("
      "16|32|64)|C(32|64)))$");
  return names.match(name);
}

bool callsRunnerUtility(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  auto callee = call && isRunnerUtility(call.getCallee())
                    ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                          op, call.getCalleeAttr())
                    : nullptr;
  return callee && callee.isExternal() &&
         llvm::all_of(op->getResultTypes(),
                      [](Type type) { return type.isIntOrFloat(); });
}

} // namespace nform
