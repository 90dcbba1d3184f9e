// The code that nform writes as text, built as its users build it, against the
// interpreter.

#include "backends/cpu/Codegen.h"
#include "backends/gpu/Gpu.h"
#include "backends/schedules/Defaults.h"
#include "fuzz/check/Emitted.h"
#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "schedule/Apply.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {
namespace {

class TargetSubject : public Subject {
public:
  TargetSubject(StringRef target, const Setting &setting);

  void test(Trial &trial) override;

private:
  /// A copy after the default schedule, or as it is if that does not apply.
  OwningOpRef<ModuleOp> scheduled(func::FuncOp function,
                                  const Options &options) const;
  Trial::Runner buildForCpu(func::FuncOp function, uint64_t random,
                            const Options &options) const;
  Trial::Runner buildForDevice(func::FuncOp function,
                               const Options &options) const;

  const Setting &setting;
  EmittedCode::Language language;
  std::string compiler;
  std::optional<backend::DeviceInfo> device;
};

} // namespace

TargetSubject::TargetSubject(StringRef target, const Setting &setting)
    : setting(setting),
      language(target == "llvm" ? EmittedCode::LlvmIr : EmittedCode::C),
      compiler(setting.campaign.tool) {
  if (target == "opencl" && !compiler.empty())
    throw InputError({}, "OpenCL is built by its driver, and takes no --tool");
  if (target == "opencl") {
    device = backend::findDevice(backend::Driver::OpenCl, {});
    if (!device->inexactness.empty())
      throw InputError({}, "this device " + device->inexactness);
    return;
  }
  if (compiler.empty())
    compiler = ownClang() + " -march=native";
  ToolResult probe = runTool({"/bin/sh", "-c", compiler + " --version"}, {});
  if (probe.ending != ProcessResult::Returned)
    throw InputError({}, "cannot run the compiler: it " + probe.describe());
}

OwningOpRef<ModuleOp> TargetSubject::scheduled(func::FuncOp function,
                                               const Options &options) const {
  announce({"the default schedule", Actor::Solver});
  OwningOpRef<ModuleOp> module = FunctionCopy(function).module;
  ApplyResult result = applySchedule(
      *backend::defaultSchedule(setting.context, {device ? "gpu" : "cpu"}),
      *module, setting.registry, setting.contracts, options, {});
  if (result.outcome != Outcome::Passed)
    return FunctionCopy(function).module;
  return module;
}

Trial::Runner TargetSubject::buildForCpu(func::FuncOp function, uint64_t random,
                                         const Options &options) const {
  OwningOpRef<ModuleOp> module =
      random % 2 ? scheduled(function, options) : FunctionCopy(function).module;
  // A compiler may take long over a large function, and be right.
  announce({"the compiler", Actor::Solver});
  auto code = std::make_shared<EmittedCode>(
      module->lookupSymbol<func::FuncOp>(function.getName()), language,
      compiler + " -O" + "0123s"[random / 2 % 5], options);
  return [code, options](ArrayRef<backend::HostValue> arguments) {
    return code->run(arguments, {.budget = options.budget});
  };
}

Trial::Runner TargetSubject::buildForDevice(func::FuncOp function,
                                            const Options &options) const {
  auto module =
      std::make_shared<OwningOpRef<ModuleOp>>(scheduled(function, options));
  // Mapping has no way out if it runs out of steps, so only time bounds it.
  Options unhurried = options;
  unhurried.budget.steps = 0;
  announce({"mapping to the device", Actor::Solver});
  backend::lowerToLaunches(**module, {.options = unhurried});
  auto launches = module->get().lookupSymbol<func::FuncOp>(function.getName());
  return [this, module, launches,
          options](ArrayRef<backend::HostValue> arguments) {
    announce({"the driver", Actor::Solver});
    return backend::runOnDevice(*device, launches, arguments, options,
                                {.budget = options.budget});
  };
}

void TargetSubject::test(Trial &trial) {
  uint64_t random = interp::mix(trial.program.seed, 0);
  for (func::FuncOp function :
       trial.program.payload.get().getOps<func::FuncOp>())
    if (trial.runs(function) &&
        !trial.checkCode(function, nullptr, [&](const Options &exact) {
          return device ? buildForDevice(function, exact)
                        : buildForCpu(function, random, exact);
        }))
      break;
  // A campaign in which nothing could be built has tested nothing.
  trial.changed = trial.compiled;
}

std::unique_ptr<Subject> targetSubject(StringRef target,
                                       const Setting &setting) {
  std::vector<std::string> targets = {"c", "llvm", "opencl"};
  if (!llvm::is_contained(targets, target))
    throw InputError({}, "--target takes " + llvm::join(targets, "|") +
                             ", not '" + target + "'");
  auto subject = std::make_unique<TargetSubject>(target, setting);
  subject->name = "target " + target.str();
  subject->arguments = {"--target", target.str()};
  subject->generator = anyProgram();
  return subject;
}

} // namespace nform::fuzz
