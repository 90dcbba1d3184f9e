#ifndef NFORM_BACKENDS_GPU_KERNELS_H
#define NFORM_BACKENDS_GPU_KERNELS_H

#include "lowering/Lower.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

/// A program cut into its host and its device part, for all GPU targets.
namespace nform::backend {

/// The calls of a kernel start with the three sizes of the grid and the three
/// of a block. In their place the kernel's function has the block's and the
/// thread's index. The other arguments are the same on both sides.
constexpr unsigned launchArguments = 6;

/// The function that a kernel calls for a barrier.
constexpr StringLiteral barrierFunction = "nform.barrier";
/// The function that a kernel in PTX calls where an assertion fails.
constexpr StringLiteral trapFunction = "nform.trap";
/// Marks a loop that must be unrolled for its arrays to stay in registers.
constexpr StringLiteral unrollMark = "loop_annotation";
/// The bytes that the start of each buffer is a multiple of.
constexpr int64_t bufferAlignment = 16;

/// One number or pointer that a kernel takes on the device.
struct KernelParameter {
  enum Part { Scalar, Pointer, Offset, Size, Stride };

  /// The argument of the function, and of the call, that it comes from. A
  /// buffer gives its pointer and the parts that its type leaves dynamic.
  unsigned argument;
  Part part;
  unsigned dimension = 0;
  /// What the host passes, in words that are safe in a comment.
  std::string meaning;
  /// For a pointer: whether the kernel only reads through it, and whether the
  /// compiler may take it that nothing else changes what it points to.
  bool isReadOnly = false, isExclusive = false;
};

struct Kernel {
  /// An identifier in each language.
  std::string name;
  /// Gone once `emitPtx` has lowered it, unlike its type.
  func::FuncOp function;
  FunctionType type;
  std::vector<KernelParameter> parameters;
  /// The sizes of the grid and of a block, or 0 where the host computes them.
  std::array<int64_t, launchArguments> sizes{};
  /// The arrays of a block, and those of a thread.
  int64_t workgroupBytes = 0, privateBytes = 0;

  /// The threads of a block, or 0 if that is not constant.
  int64_t threads() const { return sizes[3] * sizes[4] * sizes[5]; }
  /// The blocks that should fit on one multiprocessor together, so that one
  /// computes while another waits. It caps the registers of a thread at 128.
  int64_t residentBlocks() const {
    return threads() == 256 && privateBytes <= 448 ? 2 : 1;
  }
  /// Comment lines that say how to launch it.
  std::string describe() const;
};

/// Both parts are lowered with `keepsStructure`. All of the host's buffers lie
/// on the device, so none is on the stack. Workgroup memory is a global in that
/// address space, which one kernel names. A vector access that has an alignment
/// is known to meet it.
struct GpuProgram {
  /// Cuts up a copy of `module`, which is in the form `loops`.
  GpuProgram(ModuleOp module, const Options &options);

  /// The kernel that `call` launches, or null.
  const Kernel *kernelOf(func::CallOp call) const;

  OwningOpRef<ModuleOp> host, device;
  std::vector<Kernel> kernels;
};

/// Throws an InputError at what no device can run: a kernel that is too large,
/// prints, or computes in a float type that GPUs lack.
void checkLimits(const Kernel &kernel, Location loc);

/// Rewrites what lowering would make slow in a kernel: index arithmetic, and
/// transfers that are nearly always in bounds.
void simplifyKernel(func::FuncOp kernel);
/// Marks the loops to unroll and the aligned accesses of a lowered kernel.
void tuneKernel(func::FuncOp kernel, bool hasAlignedParameters);

/// Lowers `module`, or throws an InputError.
void lowerOrThrow(ModuleOp module, const LoweringOptions &options);

/// Whether a device's library computes `op` only to within a few places.
bool isTranscendental(Operation *op);

std::string emitPtx(GpuProgram &program, const Options &options,
                    StringRef chip);
/// The newest architecture up to this capability that LLVM knows.
std::string chipFor(unsigned capability);

} // namespace nform::backend

#endif // NFORM_BACKENDS_GPU_KERNELS_H
