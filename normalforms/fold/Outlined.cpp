#include "normalforms/fold/Outlined.h"

#include "normalforms/Validation.h"
#include "support/Validity.h"
#include "verify/Verify.h"

namespace nform {

static FunctionOpInterface onlyFunctionIn(ModuleOp module) {
  return cast<FunctionOpInterface>(module.getBody()->front());
}

Outlined::Outlined(ArrayRef<Operation *> ops, ValueRange inputs) {
  Location loc = ops.back()->getLoc();
  loc.getContext()->getOrLoadDialect<func::FuncDialect>();
  edited = ModuleOp::create(loc);
  OpBuilder builder = OpBuilder::atBlockBegin(edited->getBody());
  auto function = func::FuncOp::create(
      builder, loc, "excerpt",
      builder.getFunctionType(inputs.getTypes(), ops.back()->getResultTypes()));
  builder.setInsertionPointToStart(function.addEntryBlock());
  copies.map(inputs, function.getArguments());
  ValueRange results;
  for (Operation *op : ops)
    results = builder.clone(*op, copies)->getResults();
  func::ReturnOp::create(builder, loc, results);
  original = edited->clone();
}

Block &Outlined::body() { return onlyFunctionIn(*edited).front(); }

bool Outlined::isProvedSameAsOriginal(const Budget &budget) {
  {
    // An op may need a parent or a symbol that was left behind.
    ScopedDiagnosticHandler silence(edited->getContext(), [](Diagnostic &) {});
    if (failed(verifyMadeIr(*original)) || failed(verifyMadeIr(*edited)))
      return false;
  }
  Options options;
  options.mayAlias = true;
  options.budget = validationBudget(budget, functionProofSteps);
  return proveFunctions(onlyFunctionIn(*original), onlyFunctionIn(*edited),
                        options)
      .isProved();
}

} // namespace nform
