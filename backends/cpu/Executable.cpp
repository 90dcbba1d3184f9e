#include "backends/cpu/Executable.h"

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Runtime.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"

#include "mlir/IR/OwningOpRef.h"
#include "mlir/IR/TypeUtilities.h"

namespace nform::backend {

void checkRunnable(FunctionType type, const Position &position) {
  for (ArrayRef<Type> types : {type.getInputs(), type.getResults()})
    for (Type part : types)
      if (!HostValue::canHold(part))
        throw InputError(
            position,
            formatv("cannot run a function that takes or returns {0}", part));
}

Executable::Executable(FunctionOpInterface function, const Options &options,
                       Mode mode, FunctionType original,
                       const ContractTable *contracts)
    : type(dyn_cast<FunctionType>(function.getFunctionType())),
      position(function.getLoc()) {
  if (!type)
    type = original;
  if (!type)
    type = FunctionType::get(function.getContext(), function.getArgumentTypes(),
                             function.getResultTypes());
  checkRunnable(type, position);
  bool checked = mode == Mode::Checked;
  OwningOpRef<ModuleOp> module = FunctionCopy(function).module;
  if (std::optional<Finding> problem =
          lower(*module, {.options = options,
                          .contracts = contracts,
                          .threads = !checked,
                          .checks = checked ? &checks : nullptr}))
    throw InputError(*problem);
  object = generateCode(*module, CodeFormat::Object,
                        {.options = options,
                         .quick = checked,
                         .entryFunction = function.getName().str()});
}

static HostValue toResult(Type type, RunMessage &message) {
  auto vector = dyn_cast<VectorType>(type);
  HostValue datum(getElementTypeOrSelf(type),
                  vector ? vector.getShape() : ArrayRef(message.numbers));
  datum.bytes = std::move(message.bytes);
  return datum;
}

static Finding describeFailedCheck(ArrayRef<RuntimeCheck> checks,
                                   ArrayRef<int64_t> values) {
  const RuntimeCheck &check = checks[values[0]];
  Finding finding = Finding::error(check.position, check.message);
  if (!check.subject.empty())
    finding.message +=
        formatv(": {0} {1}, size {2}", check.subject, values[1], values[2]);
  return finding;
}

NativeRun Executable::run(ArrayRef<HostValue> arguments,
                          const RunOptions &options) const {
  assert(arguments.size() == type.getNumInputs());
  auto child = runIsolated<RunMessage>(options.budget, [&](auto) {
    runObject(object, type, arguments, options);
  });
  NativeRun execution;
  execution.printed = std::move(child.printed);
  auto endWith = [&](NativeRun::Ending ending, const Twine &what) {
    execution.ending = ending;
    execution.problem = Finding::error(position, "the function " + what);
  };
  if (child.ending == ProcessResult::Returned)
    endWith(NativeRun::Faulted, "ended the process");
  else
    endWith(child.ending == ProcessResult::Crashed ? NativeRun::Faulted
                                                   : NativeRun::OverBudget,
            child.describe());

  for (RunMessage &message : child.messages) {
    StringRef body = message.bytes;
    switch (message.kind) {
    case RunMessage::Refusal:
      throw InputError(position, body);
    case RunMessage::Rejection: {
      Finding rejection = Finding::error(position, body);
      rejection.code = rejectedCode;
      throw InputError(rejection);
    }
    case RunMessage::Misuse:
      endWith(NativeRun::Faulted, body);
      break;
    case RunMessage::Exhaustion:
      endWith(NativeRun::OverBudget, body);
      break;
    case RunMessage::FailedCheck:
      execution.problem = describeFailedCheck(checks, message.numbers);
      break;
    case RunMessage::Result:
      execution.results.push_back(
          toResult(type.getResult(execution.results.size()), message));
      break;
    case RunMessage::Argument:
      execution.arguments.push_back(arguments[execution.arguments.size()]);
      execution.arguments.back().bytes = body;
      break;
    case RunMessage::Leak:
      execution.leakedBytes = message.numbers[0];
      break;
    case RunMessage::Times:
      execution.seconds = message.seconds;
      llvm::sort(execution.seconds);
      execution.ending = NativeRun::Returned;
      break;
    }
  }
  return execution;
}

} // namespace nform::backend
