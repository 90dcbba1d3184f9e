// Compiles a function to a library that the extension calls, or times it.

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Executable.h"
#include "backends/data/Arguments.h"
#include "python/engine/Engine.h"
#include "support/InputError.h"
#include "tools/nform/CompileFlags.h"

namespace nform::cli {

/// Runs lowered code on seeded data, in a child process and between guard
/// pages. Reports the times, or how it went wrong.
static Outcome runSeeded(Invocation &invocation, func::FuncOp original,
                         ModuleOp lowered, std::optional<unsigned> repeats) {
  const Options &options = invocation.options;
  auto function = lowered.lookupSymbol<FunctionOpInterface>(original.getName());
  if (!function)
    throw InputError(original.getLoc(), "the schedule removes this function");
  backend::NativeRun run =
      backend::Executable(function, options, backend::Executable::Mode::Fast,
                          original.getFunctionType())
          .run(backend::makeArguments(original, {invocation.values("--arg")},
                                      options),
               {.budget = options.budget,
                .threads = options.jobs,
                .repeats = repeats});
  if (run.ending != backend::NativeRun::Returned) {
    invocation.report.add(run.problem);
    return run.ending == backend::NativeRun::Faulted ? Outcome::Refuted
                                                     : Outcome::Unknown;
  }
  invocation.report.fields["seconds"] = llvm::json::Array(run.seconds);
  return Outcome::Passed;
}

/// A run that cannot be made, or that is over the budget, shows nothing.
static bool failsDryRun(Invocation &invocation, func::FuncOp original,
                        ModuleOp lowered) {
  size_t findings = invocation.report.findings.size();
  try {
    backend::checkRunnable(original.getFunctionType(), original.getLoc());
    if (runSeeded(invocation, original, lowered, 0) == Outcome::Refuted)
      return true;
  } catch (const InputError &) {
    return false;
  }
  invocation.report.findings.resize(findings);
  return false;
}

/// Makes an allocation that fails a fault, with check -1000 and the size. The
/// first store to it could else be in a parallel loop, which cannot be left.
static void checkAllocations(ModuleOp lowered) {
  constexpr StringLiteral wrapper = R"mlir(
    llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
    llvm.func @nform.fault(i64, i64, i64)
    llvm.func @nform.allocate(%alignment: i64, %size: i64) -> !llvm.ptr
        attributes {always_inline} {
      %block = llvm.call @aligned_alloc(%alignment, %size)
          : (i64, i64) -> !llvm.ptr
      %null = llvm.mlir.zero : !llvm.ptr
      %failed = llvm.icmp "eq" %block, %null : !llvm.ptr
      llvm.cond_br %failed, ^fault, ^done
    ^fault:
      %check = llvm.mlir.constant(-1000 : i64) : i64
      llvm.call @nform.fault(%check, %size, %size) : (i64, i64, i64) -> ()
      llvm.unreachable
    ^done:
      llvm.return %block : !llvm.ptr
    })mlir";
  MLIRContext *context = lowered.getContext();
  auto allocator = lowered.lookupSymbol<FunctionOpInterface>("aligned_alloc");
  if (!allocator || !allocator.isExternal() ||
      failed(SymbolTable::replaceAllSymbolUses(
          allocator, StringAttr::get(context, "nform.allocate"), lowered)))
    return;
  OwningOpRef<ModuleOp> parts = parseSourceString<ModuleOp>(wrapper, context);
  for (Operation &part : *parts->getBody())
    if (!lowered.lookupSymbol(SymbolTable::getSymbolName(&part)))
      lowered.push_back(part.clone());
}

static llvm::json::Array describeChecks(ArrayRef<RuntimeCheck> checks) {
  return llvm::json::Array(llvm::map_range(
      checks, [](const RuntimeCheck &check) -> llvm::json::Value {
        return llvm::json::Object{{"file", jsonText(check.position.file)},
                                  {"line", check.position.line},
                                  {"column", check.position.column},
                                  {"message", jsonText(check.message)},
                                  {"subject", check.subject}};
      }));
}

static Outcome buildKernel(Invocation &invocation) {
  backend::Compilation program = startCompilation(invocation);
  if (program.hasFailed())
    return withoutCode(invocation, program.outcome);
  func::FuncOp function = entryFunction(invocation, *program.original);
  bool checked = invocation.has("--checked");
  // Tests cannot be added to code that the schedule has lowered all the way.
  bool isTooLow = checked && program.latest().getOps<func::FuncOp>().empty();
  OwningOpRef<ModuleOp> module =
      (isTooLow ? *program.original : program.latest()).clone();
  std::vector<RuntimeCheck> checks;
  program.lower(*module, {.threads = !checked && !invocation.has("--serial"),
                          .checks = checked ? &checks : nullptr});
  if (program.hasFailed())
    return withoutCode(invocation, program.outcome);
  invocation.report.fields["checks"] = describeChecks(checks);

  if (invocation.has("--time"))
    return runSeeded(invocation, function, *module, std::nullopt);
  if (invocation.has("--dry-run") && failsDryRun(invocation, function, *module))
    return Outcome::Refuted;
  checkAllocations(*module);
  invocation.emit(
      backend::generateCode(*module, backend::CodeFormat::SharedLibrary,
                            {.options = invocation.options,
                             .entryFunction = function.getName().str()}));
  return program.outcome;
}

static const CommandRegistration buildCommand(
    {"py-build", "FILE -o LIBRARY",
     "For Python: compile a function to be called, or time it", 1, 1,
     programFlags({{"--function", "NAME", "The function"},
                   {"--serial", "", "For one thread"},
                   {"--checked", "", "Test each access, slice and division"},
                   {"--dry-run", "", "First run it once, in a child process"},
                   {"--time", "", "Time it, and write no library"},
                   {"--arg", "I=V", "A shape or a value for those runs"}}),
     [](Invocation &invocation) {
       return catchToolFailure(invocation, buildKernel);
     }});

} // namespace nform::cli
