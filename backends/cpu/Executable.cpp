#include "backends/cpu/Executable.h"

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Runtime.h"
#include "support/InputError.h"

#include "mlir/IR/OwningOpRef.h"
#include "mlir/IR/TypeUtilities.h"

namespace nform::backend {

void checkRunnable(FunctionType type, const Position &position) {
  for (ArrayRef<Type> types : {type.getInputs(), type.getResults()})
    for (Type part : types)
      if (!Datum::canHold(part))
        throw InputError(
            position,
            formatv("cannot run a function that takes or returns {0}", part));
}

OwningOpRef<ModuleOp> extractFunction(FunctionOpInterface function) {
  OwningOpRef<ModuleOp> module = function->getParentOfType<ModuleOp>().clone();
  SymbolTable symbols(*module);
  SetVector<Operation *> needed;
  needed.insert(symbols.lookup(function.getName()));
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](SymbolRefAttr reference) {
        if (Operation *symbol = symbols.lookup(reference.getRootReference()))
          needed.insert(symbol);
      });
    });
  for (Operation &op : llvm::make_early_inc_range(*module->getBody()))
    if (!needed.contains(&op) && op.use_empty())
      op.erase();
  return module;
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
  OwningOpRef<ModuleOp> module = extractFunction(function);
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

static Datum decodeResult(Type type, StringRef bytes) {
  SmallVector<int64_t> shape;
  if (auto vector = dyn_cast<VectorType>(type))
    shape.assign(vector.getShape());
  else if (auto shaped = dyn_cast<ShapedType>(type))
    shape = takeValues<int64_t>(bytes, shaped.getRank());
  Datum datum(getElementTypeOrSelf(type), shape);
  datum.bytes = bytes;
  return datum;
}

static Finding describeFailedCheck(ArrayRef<RuntimeCheck> checks,
                                   StringRef bytes) {
  SmallVector<int64_t> values = takeValues<int64_t>(bytes, 3);
  const RuntimeCheck &check = checks[values[0]];
  Finding finding = Finding::error(check.position, check.message);
  if (!check.subject.empty())
    finding.message +=
        formatv(": {0} {1}, size {2}", check.subject, values[1], values[2]);
  return finding;
}

Execution Executable::run(ArrayRef<Datum> arguments,
                          const RunOptions &options) const {
  assert(arguments.size() == type.getNumInputs());
  ChildResult child = runIsolated(options.budget, [&](const Channel &parent) {
    runObject(object, type, arguments, options, parent);
  });
  Execution execution;
  execution.printed = std::move(child.printed);
  auto endWith = [&](Execution::Ending ending, const Twine &what) {
    execution.ending = ending;
    execution.problem = Finding::error(position, "the function " + what);
  };
  if (child.ending == ChildResult::Returned)
    endWith(Execution::Faulted, "ended the process");
  else
    endWith(child.ending == ChildResult::Crashed ? Execution::Faulted
                                                 : Execution::OverBudget,
            child.describe());

  for (StringRef message : child.messages) {
    StringRef body = message.drop_front();
    switch (static_cast<RunMessage>(message.front())) {
    case RunMessage::Refusal:
      throw InputError(position, body);
    case RunMessage::Rejection: {
      Finding rejection = Finding::error(position, body);
      rejection.code = rejectedCode;
      throw InputError(rejection);
    }
    case RunMessage::Misuse:
      endWith(Execution::Faulted, body);
      break;
    case RunMessage::Exhaustion:
      endWith(Execution::OverBudget, body);
      break;
    case RunMessage::FailedCheck:
      execution.problem = describeFailedCheck(checks, body);
      break;
    case RunMessage::Result:
      execution.results.push_back(
          decodeResult(type.getResult(execution.results.size()), body));
      break;
    case RunMessage::Argument:
      execution.arguments.push_back(arguments[execution.arguments.size()]);
      execution.arguments.back().bytes = body;
      break;
    case RunMessage::Leak:
      execution.leakedBytes = takeValues<uint64_t>(body, 1).front();
      break;
    case RunMessage::Times:
      llvm::append_range(
          execution.seconds,
          takeValues<double>(body, body.size() / sizeof(double)));
      llvm::sort(execution.seconds);
      execution.ending = Execution::Returned;
      break;
    }
  }
  return execution;
}

} // namespace nform::backend
