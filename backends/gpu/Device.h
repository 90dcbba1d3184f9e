#ifndef NFORM_BACKENDS_GPU_DEVICE_H
#define NFORM_BACKENDS_GPU_DEVICE_H

#include "backends/gpu/Gpu.h"

/// The drivers. They are loaded at run time, and only in a child process, since
/// neither survives a fork.
namespace nform::backend {

/// A call of the driver that failed, or a driver that is missing.
class DeviceError : public std::runtime_error {
public:
  enum Kind { Unusable, OutOfMemory, Fault };

  DeviceError(Kind kind, const Twine &message)
      : std::runtime_error(message.str()), kind(kind) {}

  Kind kind;
};

/// One device with one queue. Each method throws a DeviceError.
class Device {
public:
  /// An address or a handle, as a kernel takes it.
  using Buffer = uint64_t;
  struct Argument {
    /// In the low bytes.
    uint64_t bits;
    size_t size;
  };

  virtual ~Device() = default;

  /// Compiles PTX or OpenCL C. The kernels are numbered as `names` has them.
  virtual void load(const std::string &code, ArrayRef<std::string> names) = 0;
  virtual Buffer allocate(size_t bytes) = 0;
  virtual void release(Buffer buffer) = 0;
  /// These two wait for the launches before them.
  virtual void write(Buffer to, size_t offset, const char *from,
                     size_t bytes) = 0;
  virtual void read(char *to, Buffer from, size_t offset, size_t bytes) = 0;
  /// `sizes` are those of the grid, then those of a block. None is 0.
  virtual void launch(size_t kernel, ArrayRef<size_t> sizes,
                      MutableArrayRef<Argument> arguments) = 0;
  virtual void wait() = 0;

  DeviceInfo info;
};

std::unique_ptr<Device> openDevice(Driver driver);

} // namespace nform::backend

#endif // NFORM_BACKENDS_GPU_DEVICE_H
