// Compiled code against the interpreter.

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Executable.h"
#include "fuzz/check/Worker.h"
#include "support/InputError.h"
#include "verify/refute/Outputs.h"
#include "verify/refute/Subject.h"

namespace nform::fuzz {

static backend::HostValue toArgument(Type type, const interp::Input &input,
                                     const interp::Input::Argument &argument) {
  Type element = interp::scalarTypeOf(type);
  backend::HostValue datum(element, argument.layout.sizes);
  size_t next = 0;
  interp::forEachPoint(argument.layout.sizes, [&](ArrayRef<int64_t> at) {
    int64_t bits =
        argument.buffer < 0
            ? argument.bits
            : input.buffers[argument.buffer].bits[argument.layout.cellOf(at)];
    datum.setBits(next++, interp::toScalar(element, {bits}).bits);
  });
  return datum;
}

/// How `found` departs from what the interpreter has, if it does.
static std::optional<std::string> departure(const search::Output &wanted,
                                            const backend::HostValue &found,
                                            bool isExact) {
  if (wanted.isFreed())
    return std::nullopt;
  if (wanted.sizes() != found.shape())
    return formatv("{0} is {1} in the interpreter, but {2} when compiled",
                   wanted.name, wanted.form(), found.describeType());
  std::optional<std::string> first;
  size_t next = 0;
  interp::forEachPoint(wanted.sizes(), [&](ArrayRef<int64_t> at) {
    const interp::Cell &cell = wanted.at(at);
    size_t position = next++;
    interp::Cell other{found.bits(position).getSExtValue()};
    if (isExact && !first && !cell.poison &&
        !interp::toScalar(wanted.type, cell)
             .isRefinedBy(interp::toScalar(wanted.type, other)))
      first = formatv("{0}{1} is {2} in the interpreter, but {3} when compiled",
                      wanted.name, found.formatPosition(position),
                      search::formatCell(wanted.type, cell),
                      search::formatCell(wanted.type, other));
  });
  return first;
}

static std::optional<std::string>
compareRuns(FunctionOpInterface function, const interp::Input &input,
            const interp::Execution &reference, const backend::NativeRun &run) {
  if (run.ending == backend::NativeRun::OverBudget)
    return "the compiled function does not end, or takes all memory";
  if (run.ending == backend::NativeRun::Faulted)
    return "when compiled, " + run.problem.message;
  // An inexact float may become any other value by a comparison or a cast.
  bool isExact = !reference.approximate && !reference.hasFreeOrder;
  for (const search::Output &wanted :
       search::outputsOf(function, input, reference)) {
    unsigned position = 0;
    StringRef number =
        StringRef(wanted.name).drop_until([](char c) { return isdigit(c); });
    bool isResult = wanted.kind == search::Output::Result;
    const auto &data = isResult ? run.results : run.arguments;
    if ((!isResult && wanted.kind != search::Output::Argument) ||
        number.getAsInteger(10, position) || position >= data.size())
      continue;
    if (auto found = departure(wanted, data[position], isExact))
      return found;
  }
  return std::nullopt;
}

/// Inputs on which the interpreter says exactly what must happen.
static std::vector<std::pair<interp::Input, interp::Execution>>
referenceRuns(FunctionOpInterface function, const Trial &trial) {
  constexpr size_t tries = 6;
  const Program &program = trial.program;
  std::vector<Sizes> sizes = trial.sizesFor(function);
  std::vector<std::pair<interp::Input, interp::Execution>> runs;
  search::SearchPair subject(function, function, trial.options);
  for (size_t i = 0; i < tries && subject.isComparable; ++i) {
    interp::Input input =
        makeInput(function, sizes.empty() ? Sizes() : sizes[i % sizes.size()],
                  program.seed + i);
    if (!subject.admits(input))
      continue;
    interp::Execution run = subject.before.run(input, {});
    if (!run.stop && run.calls.empty() && !run.dependsOnOrder &&
        !run.tookAddress)
      runs.emplace_back(std::move(input), std::move(run));
  }
  return runs;
}

bool Trial::checkCompiled(ModuleOp before, ModuleOp after) {
  return llvm::all_of(before.getOps<func::FuncOp>(), [&](func::FuncOp each) {
    return !runs(each) || checkCompiledFunction(before, after, each.getName());
  });
}

bool Trial::checkCompiledFunction(ModuleOp before, ModuleOp after,
                                  StringRef name) {
  auto function = after.lookupSymbol<FunctionOpInterface>(name);
  auto model = dyn_cast_or_null<func::FuncOp>(function.getOperation());
  if (!model)
    model = before.lookupSymbol<func::FuncOp>(name);
  if (!function || !model)
    return true;
  return checkCode(model, before == after ? nullptr : after.getOperation(),
                   [&](const Options &exact) -> Runner {
                     backend::Executable code(function, exact,
                                              backend::Executable::Mode::Fast,
                                              model.getFunctionType());
                     return
                         [code, exact](ArrayRef<backend::HostValue> arguments) {
                           return code.run(arguments, {.budget = exact.budget});
                         };
                   });
}

bool Trial::checkCode(FunctionOpInterface model, Operation *after,
                      function_ref<Runner(const Options &)> build) {
  announce({"the interpreter"});
  auto runs = referenceRuns(model, *this);
  if (runs.empty())
    return true;
  auto disagree = [&](StringRef property, const Twine &message) {
    fail(property, "the compiler", Finding::error(model.getLoc(), message),
         after);
    fault->isSubtle = true;
    return fault->isPinned = false;
  };
  // Compiled code must round as the interpreter does.
  Options exact = options;
  exact.floats = FloatMode::Exact;
  try {
    announce({"the compiler"});
    Runner code = build(exact);
    for (const auto &[input, reference] : runs) {
      std::vector<backend::HostValue> arguments;
      for (auto [type, given] :
           llvm::zip(model.getArgumentTypes(), input.arguments))
        arguments.push_back(toArgument(type, input, given));
      announce({"compiled code"});
      backend::NativeRun run = code(arguments);
      compiled = true;
      if (auto difference = compareRuns(model, input, reference, run))
        return disagree("wrong-code", *difference);
    }
  } catch (const InputError &error) {
    if (error.finding.code == backend::rejectedCode)
      return disagree("crash", error.what());
    // It is no fault to say that an op or a type is not supported.
    return checkLowering(error.finding);
  } catch (const backend::ToolFailure &failure) {
    return disagree("crash", failure.what());
  }
  return true;
}

} // namespace nform::fuzz
