#include "normalforms/fold/Outlined.h"

#include "rewrite/Driver.h"
#include "support/Validity.h"
#include "verify/Verify.h"

namespace nform {

static constexpr std::chrono::seconds longestOutlinedProof{20};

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
  // No limit on steps: which form the IR is in must not depend on `--budget`.
  Options options;
  options.mayAlias = true;
  options.budget.memory = budget.memory;
  options.budget.deadline =
      Budget::Clock::now() + budget.timeLeft(longestOutlinedProof);
  return proveFunctions(onlyFunctionIn(*original), onlyFunctionIn(*edited),
                        options)
      .isProved();
}

void stopIfExhausted(const Budget &budget, Operation *op) {
  if (budget.exhausted())
    throw Stopped(
        StopReason::OutOfBudget,
        Finding::error(op->getLoc(),
                       "out of time or memory while proving a rewrite"));
}

} // namespace nform
