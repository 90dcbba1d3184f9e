#include "backends/data/Arguments.h"
#include "backends/data/Compare.h"
#include "backends/gpu/Gpu.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "tools/nform/CompileFlags.h"
#include "tools/nform/RunReport.h"
#include "verify/refute/WitnessFile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
using backend::Executable;
using backend::NativeRun;

/// The one that `--function` names, else the only public one, else `main`.
static FunctionOpInterface chooseFunction(Invocation &invocation,
                                          ModuleOp module) {
  std::vector<std::string> defined, exported;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    defined.push_back(function.getName().str());
    if (function.isPublic() && !function.getName().starts_with("_mlir_ciface_"))
      exported.push_back(defined.back());
  }
  const std::string &file = invocation.operands.front();
  if (defined.empty())
    throw InputError(file, "there is no function to run");
  if (exported.empty())
    exported = defined;
  std::string name = exported.size() == 1 ? exported.front() : "main";
  if (invocation.has("--function")) {
    name = StringRef(invocation.value("--function")).ltrim('@');
    if (!llvm::is_contained(defined, name))
      throw InputError(file, "there is no function '" + name + "'" +
                                 suggestName(name, defined));
  } else if (!llvm::is_contained(exported, name)) {
    throw InputError(file, "choose one of the functions with --function: " +
                               llvm::join(exported, ", "));
  }
  return module.lookupSymbol<FunctionOpInterface>(name);
}

/// The function's type, with MLIR's own types for an `llvm.func` on scalars.
static FunctionType builtinTypeOf(FunctionOpInterface function) {
  return FunctionType::get(function.getContext(), function.getArgumentTypes(),
                           function.getResultTypes());
}

/// What the schedule made of `original`. It must take and give the same data.
static FunctionOpInterface findScheduled(ModuleOp scheduled,
                                         FunctionOpInterface original) {
  auto function =
      scheduled.lookupSymbol<FunctionOpInterface>(original.getName());
  if (!function || function.isExternal())
    throw InputError(original.getLoc(), "the schedule removes this function");
  auto holdSameData = [](Type a, Type b) {
    return getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
           succeeded(verifyCompatibleShape(a, b));
  };
  if (isa<FunctionType>(function.getFunctionType()) &&
      !(llvm::equal(original.getArgumentTypes(), function.getArgumentTypes(),
                    holdSameData) &&
        llvm::equal(original.getResultTypes(), function.getResultTypes(),
                    holdSameData)))
    throw InputError(original.getLoc(),
                     formatv("cannot compare the two versions: the schedule "
                             "changes the function's type to {0}",
                             function.getFunctionType()));
  return function;
}

/// Whether the code itself lets its floats be rounded in more than one way.
static bool grantsRounding(ModuleOp module) {
  auto grants = [](Operation *op) {
    auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
    if (flagged && flagged.getFastMathFlagsAttr())
      return flagged.getFastMathFlagsAttr().getValue() !=
             arith::FastMathFlags::none;
    return isa<scf::ParallelOp, affine::AffineParallelOp>(op) &&
           llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
  };
  return module
      .walk([&](Operation *op) { return WalkResult(failure(grants(op))); })
      .wasInterrupted();
}

static std::optional<double> givenTolerance(Invocation &invocation) {
  double tolerance = 0;
  if (!invocation.has("--tolerance"))
    return std::nullopt;
  if (!llvm::to_float(invocation.value("--tolerance"), tolerance) ||
      !std::isfinite(tolerance) || tolerance < 0)
    throw InputError({}, "--tolerance takes a number, 0 or more");
  return tolerance;
}

static std::optional<unsigned> givenCount(Invocation &invocation,
                                          StringRef flag) {
  if (!invocation.has(flag))
    return std::nullopt;
  if (invocation.number(flag, 0) > INT32_MAX)
    throw InputError({}, flag + " is too large");
  return invocation.number(flag, 0);
}

static backend::RunOptions runOptionsOf(Invocation &invocation) {
  return {invocation.options.budget, invocation.options.jobs,
          invocation.values("--library"),
          givenCount(invocation, "--warmup").value_or(1),
          givenCount(invocation, "--repeat")};
}

/// Runs checked code, and if that finds nothing the fast code.
static NativeRun execute(Invocation &invocation, const ContractTable &contracts,
                         FunctionOpInterface function, FunctionType type,
                         ArrayRef<backend::HostValue> arguments) {
  const Options &options = invocation.options;
  backend::RunOptions how = runOptionsOf(invocation), once = how;
  once.warmUps = 1;
  once.repeats = 0;
  if (!invocation.has("--unchecked")) {
    NativeRun checked = Executable(function, options, Executable::Mode::Checked,
                                   type, &contracts)
                            .run(arguments, once);
    if (checked.ending != NativeRun::Returned)
      return checked;
  }
  return Executable(function, options, Executable::Mode::Fast, type, &contracts)
      .run(arguments, how);
}

/// Reports what went wrong in a run. `version` is empty if there is only one.
static Outcome reportEnding(Invocation &invocation, NativeRun &execution,
                            FunctionOpInterface function, StringRef version) {
  std::vector<Finding> findings;
  if (execution.ending != NativeRun::Returned)
    findings.push_back(execution.problem);
  else if (execution.leakedBytes)
    findings.push_back(Finding::warning(
        function.getLoc(),
        formatv("the function leaks {0} bytes", execution.leakedBytes)));
  for (Finding &finding : findings) {
    if (!version.empty())
      finding.message =
          ("in the " + version + " version: " + finding.message).str();
    invocation.report.add(finding);
  }
  if (!execution.printed.empty() && version != "scheduled") {
    invocation.say(StringRef(execution.printed).rtrim('\n'));
    invocation.report.fields["printed"] = jsonText(execution.printed);
  }
  return execution.ending == NativeRun::Returned  ? Outcome::Passed
         : execution.ending == NativeRun::Faulted ? Outcome::Refuted
                                                  : Outcome::Unknown;
}

/// With a `device`, the scheduled version is `launches`, and runs there.
static Outcome runVersions(Invocation &invocation,
                           const backend::Compilation &program,
                           const std::optional<backend::DeviceInfo> &device,
                           ModuleOp launches) {
  FunctionOpInterface function = chooseFunction(invocation, *program.original);
  FunctionType type = builtinTypeOf(function);
  backend::checkRunnable(type, function.getLoc());
  FunctionOpInterface rival;
  if (device || program.scheduled)
    rival = findScheduled(device ? launches : *program.scheduled, function);
  std::optional<double> tolerance = givenTolerance(invocation);
  std::vector<backend::HostValue> arguments = backend::makeArguments(
      function,
      {invocation.values("--arg"), givenCount(invocation, "--size"),
       invocation.number("--seed", 0)},
      invocation.options);
  reportCall(invocation, function.getName(), arguments);

  auto run = [&](FunctionOpInterface version) {
    if (!device || version == function)
      return execute(invocation, program.contracts, version, type, arguments);
    return backend::runOnDevice(*device, version, arguments, invocation.options,
                                runOptionsOf(invocation));
  };
  // Only a schedule that the user named is compared with the original.
  NativeRun original = run(rival && (program.usesDefault || !program.scheduled)
                               ? std::exchange(rival, nullptr)
                               : function),
            scheduled;
  Outcome outcome =
      reportEnding(invocation, original, function, rival ? "original" : "");
  if (rival && outcome == Outcome::Passed) {
    scheduled = run(rival);
    // To be compared, a sparse result was made dense, and nothing owns it then.
    if (program.returnsSparseTensor)
      scheduled.leakedBytes = 0;
    outcome = reportEnding(invocation, scheduled, function, "scheduled");
  }
  if (outcome != Outcome::Passed)
    return outcome;

  std::vector<RunOutput> outputs =
      listOutputs(type, arguments, rival ? scheduled : original);
  reportOutputs(invocation, outputs);
  // The sparsifier chooses its own order of loops.
  bool mayRound = invocation.options.mayFuse() || program.isSparse ||
                  grantsRounding(*program.original);
  if (rival &&
      !reportAgreement(
          invocation, function.getLoc(), listOutputs(type, arguments, original),
          outputs, [&](Type element) {
            if (mayRound)
              return tolerance.value_or(backend::roundingTolerance(element));
            return tolerance.value_or(
                device ? backend::transcendentalTolerance(launches, element)
                       : 0);
          }))
    outcome = Outcome::Refuted;
  reportTimes(invocation, original.seconds, scheduled.seconds);
  return outcome;
}

/// The interpreter sees the races and other faults that compiled code hides.
static Outcome replayWitness(Invocation &invocation, ModuleOp module) {
  return WitnessFile::read(invocation.value("--witness"), invocation.context())
      .replay(module, invocation.options.budget, invocation.report);
}

static backend::DeviceInfo chooseDevice(Invocation &invocation,
                                        StringRef name) {
  backend::DeviceInfo device = backend::findDevice(
      name == "cuda" ? backend::Driver::Cuda : backend::Driver::OpenCl,
      invocation.options.budget);
  invocation.say("device: " + device.name);
  invocation.report.fields["device"] = jsonText(device.name);
  if (!device.inexactness.empty() && !invocation.has("--tolerance"))
    throw InputError({}, "this device " + device.inexactness +
                             "; give a --tolerance to use it all the same");
  return device;
}

static Outcome runProgramFile(Invocation &invocation) {
  for (StringRef flag : {"--arg", "--size", "--seed", "--function", "--save"})
    if (invocation.has("--witness") && invocation.has(flag))
      throw InputError({}, flag + " cannot be used with --witness");
  std::string place = invocation.choice("--device", {"cpu", "cuda", "opencl"});
  if (place != "cpu" && invocation.has("--witness"))
    throw InputError({},
                     "--witness replays in the interpreter, not on a device");
  bool stops = invocation.has("--stop-at");
  if (invocation.has("-o") && !stops)
    throw InputError({}, "-o needs --stop-at; --save DIR writes the results");

  backend::Compilation program =
      startCompilation(invocation, /*denseInterface=*/true);
  OwningOpRef<ModuleOp> lowered;
  if (!program.hasFailed() &&
      (stops || place != "cpu" || invocation.has("--explain") ||
       invocation.has("--verify"))) {
    lowered = program.latest().clone();
    program.lower(*lowered);
    if (stops && !program.hasFailed())
      invocation.emit(*lowered);
  }
  if (program.hasFailed())
    return withoutCode(invocation, program.outcome);
  if (stops)
    return program.outcome;
  std::optional<backend::DeviceInfo> device;
  if (place != "cpu")
    device = chooseDevice(invocation, place);
  // A run proves nothing, and takes nothing from a proof unless it goes wrong.
  Outcome ran = invocation.has("--witness")
                    ? replayWitness(invocation, program.latest())
                    : runVersions(invocation, program, device, *lowered);
  return ran == Outcome::Passed ? program.outcome : ran;
}

static const CommandRegistration runCommand(
    {"run", "FILE [--schedule S] [--arg I=V]...",
     "Compile, run and time a function, and compare it with its scheduled form",
     1, 1,
     programFlags(
         {{"--function", "NAME", "The function to run, if there are several"},
          {"--arg", "I=V", "A value, a list, a shape such as 5x7, or FILE.npy"},
          {"--size", "N", "For the sizes that follow from no --arg"},
          {"--seed", "N", "Seeds the data that is not given (default 0)"},
          {"--print", "", "Show all elements of the results"},
          {"--save", "DIR", "Write the results and buffers as .npy files"},
          {"--repeat", "N", "Timed runs (default: as many as fit in 0.2 s)"},
          {"--warmup", "N", "Runs before the timed ones (default and least 1)"},
          {"--tolerance", "X", "The relative difference that still agrees"},
          {"--unchecked", "", "Leave out the first run, which checks bounds"},
          {"--library", "FILE.so", "Find external functions here"},
          {"--witness", "FILE", "Replay a saved witness in the interpreter"},
          {"--device", "DEVICE", "cpu (the default), cuda or opencl"}}),
     [](Invocation &invocation) {
       return catchToolFailure(invocation, runProgramFile);
     }});

} // namespace nform::cli
