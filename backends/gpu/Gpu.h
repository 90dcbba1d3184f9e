#ifndef NFORM_BACKENDS_GPU_GPU_H
#define NFORM_BACKENDS_GPU_GPU_H

#include "backends/cpu/Executable.h"

/// Compiles for a GPU, and runs there:
///
///     lowerToLaunches(module, options);
///     std::string code = emitGpuCode(module, GpuLanguage::Ptx, {options});
///
/// Each throws an InputError at what a GPU cannot do, or a ToolFailure.
namespace nform::backend {

/// Lowers a module to the form `loops`, and maps to launches what no schedule
/// has: loops with a GPU mapping, elementwise ops, then any other loops.
/// `afterMapping` is called after each of the two rounds of that. Returns a
/// note for each loop that stays serial.
std::vector<Finding>
lowerToLaunches(ModuleOp module, LoweringOptions options,
                function_ref<void(StringRef what)> afterMapping = nullptr);

/// The public functions that have, or call, a launch or a parallel loop. Only
/// those can have a race.
std::vector<std::string> findParallelFunctions(ModuleOp module);

/// Looks for a race, or a barrier that some threads miss, at all sizes. One
/// that the interpreter replays has the code `race`, and one that cannot be
/// ruled out `possible-race`.
std::optional<Finding> checkRaces(FunctionOpInterface function,
                                  Options options);

/// Throws an InputError if no target can take the kernels of a module that
/// `lowerToLaunches` made.
void checkKernels(ModuleOp module, const Options &options);

enum class GpuLanguage { Ptx, Cuda, OpenCl };

struct GpuOptions {
  Options options;
  /// The oldest architecture that PTX is to run on.
  std::string chip = "sm_80";
};

/// The kernels of a module that `lowerToLaunches` made. CUDA C++ also has the
/// host code, behind the interface that `emitHeader` declares.
std::string emitGpuCode(ModuleOp module, GpuLanguage language,
                        const GpuOptions &options);

/// A note for each launch, with its sizes.
std::vector<Finding> describeLaunches(ModuleOp module);

/// A warning for each launch in which one thread runs a long loop.
std::vector<Finding> findSerialKernels(ModuleOp module);

enum class Driver { Cuda, OpenCl };

/// The device that a driver offers first.
struct DeviceInfo {
  void serialize(auto &archive) {
    archive(driver, name, capability, inexactness);
  }

  Driver driver;
  std::string name;
  /// For CUDA, ten times the compute capability.
  unsigned capability = 0;
  /// How its f32 arithmetic departs from IEEE's, if it does.
  std::string inexactness;
};

/// Loads the driver in a child process. The InputError says what is missing.
DeviceInfo findDevice(Driver driver, const Budget &budget);

/// Compiles and calls a function of a module that `lowerToLaunches` made, as
/// `Executable` does. The times leave out the copies of arguments and results.
NativeRun runOnDevice(const DeviceInfo &device, FunctionOpInterface function,
                      ArrayRef<HostValue> arguments, const Options &options,
                      RunOptions how);

/// How far a device's result may be from the exact one where the module has
/// transcendental functions, on the scale of `compare`. Otherwise 0.
double transcendentalTolerance(ModuleOp module, Type element);

} // namespace nform::backend

#endif // NFORM_BACKENDS_GPU_GPU_H
