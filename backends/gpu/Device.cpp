// Each driver's functions are called by name, with the types and constants of
// its C interface, so that nform builds without their headers.

#include "backends/gpu/Device.h"

#include <dlfcn.h>

namespace nform::backend {
namespace {

class DriverLibrary {
public:
  DriverLibrary(const char *file, const Twine &missing)
      : file(file), handle(dlopen(file, RTLD_NOW)) {
    if (!handle)
      throw DeviceError(DeviceError::Unusable,
                        missing + " (" + dlerror() + ")");
  }

  /// The arguments must have the sizes that the function declares.
  template <typename Result = int, typename... Arguments>
  Result call(const char *name, Arguments... arguments) {
    void *&function = functions[name];
    if (!function)
      function = dlsym(handle, name);
    if (!function)
      throw DeviceError(DeviceError::Unusable,
                        Twine(file) + " is too old: it lacks " + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

private:
  const char *file;
  void *handle;
  DenseMap<const char *, void *> functions;
};

class CudaDevice : public Device {
public:
  CudaDevice() {
    constexpr int noDevice = 100, major = 75, minor = 76;
    int count = 0, device = 0;
    if (int status = driver.call("cuInit", 0U); status != noDevice) {
      check("cuInit", status);
      call("cuDeviceGetCount", &count);
    }
    if (count < 1)
      throw DeviceError(DeviceError::Unusable,
                        "there is no CUDA GPU: the driver finds no device");
    call("cuDeviceGet", &device, 0);
    std::array<char, 256> name{};
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1),
         device);
    info = {Driver::Cuda, name.data()};
    for (int attribute : {major, minor}) {
      int digit = 0;
      call("cuDeviceGetAttribute", &digit, attribute, device);
      info.capability = info.capability * 10 + digit;
    }
    void *context = nullptr;
    call("cuDevicePrimaryCtxRetain", &context, device);
    call("cuCtxSetCurrent", context);
  }

  void load(const std::string &code, ArrayRef<std::string> names) override {
    constexpr int errorLog = 5, errorLogSize = 6;
    std::array<char, 4096> log{};
    std::array options = {errorLog, errorLogSize};
    std::array<uintptr_t, 2> values = {reinterpret_cast<uintptr_t>(log.data()),
                                       log.size() - 1};
    void *module = nullptr;
    int status = driver.call("cuModuleLoadDataEx", &module, code.c_str(), 2U,
                             options.data(), values.data());
    check("cuModuleLoadDataEx", status, log.data());
    for (const std::string &name : names)
      call("cuModuleGetFunction", &kernels.emplace_back(), module,
           name.c_str());
    failure = DeviceError::Fault;
  }

  Buffer allocate(size_t bytes) override {
    Buffer buffer = 0;
    call("cuMemAlloc_v2", &buffer, bytes);
    return buffer;
  }
  void release(Buffer buffer) override { call("cuMemFree_v2", buffer); }
  void write(Buffer to, size_t offset, const char *from,
             size_t bytes) override {
    call("cuMemcpyHtoD_v2", to + offset, from, bytes);
  }
  void read(char *to, Buffer from, size_t offset, size_t bytes) override {
    call("cuMemcpyDtoH_v2", to, from + offset, bytes);
  }
  void launch(size_t kernel, ArrayRef<size_t> sizes,
              MutableArrayRef<Argument> arguments) override {
    SmallVector<void *> pointers = llvm::map_to_vector(
        arguments, [](Argument &argument) -> void * { return &argument.bits; });
    auto n = llvm::to_vector_of<unsigned>(sizes);
    constexpr int invalidValue = 1, outOfResources = 701;
    int status =
        driver.call("cuLaunchKernel", kernels[kernel], n[0], n[1], n[2], n[3],
                    n[4], n[5], 0U, nullptr, pointers.data(), nullptr);
    if (status == invalidValue || status == outOfResources)
      throw DeviceError(DeviceError::Unusable,
                        formatv("this device cannot run {0} x {1} x {2} blocks "
                                "of {3} x {4} x {5} threads of this kernel",
                                n[0], n[1], n[2], n[3], n[4], n[5]));
    check("cuLaunchKernel", status);
  }
  void wait() override { call("cuCtxSynchronize"); }

private:
  template <typename... Arguments>
  void call(const char *name, Arguments... arguments) {
    check(name, driver.call(name, arguments...));
  }

  void check(StringRef name, int status, StringRef log = "") {
    constexpr int outOfMemory = 2;
    if (!status)
      return;
    const char *reason = nullptr;
    if (driver.call("cuGetErrorString", status, &reason) || !reason)
      reason = "unknown error";
    throw DeviceError(status == outOfMemory ? DeviceError::OutOfMemory
                                            : failure,
                      formatv("{0} failed: {1} ({2}){3}{4}", name, reason,
                              status, log.empty() ? "" : "\n", log.rtrim()));
  }

  DriverLibrary driver{
      "libcuda.so.1", "there is no CUDA GPU: NVIDIA's driver is not installed"};
  std::vector<void *> kernels;
  /// Until the code is loaded, a failure is not the code's.
  DeviceError::Kind failure = DeviceError::Unusable;
};

class OpenClDevice : public Device {
public:
  OpenClDevice() {
    constexpr uint64_t gpus = 4, all = 0xFFFFFFFF, subnormals = 1,
                       correctRounding = 1 << 7;
    constexpr unsigned nameQuery = 0x102B, floatQuery = 0x101B,
                       doubleQuery = 0x1032;
    if (!pickDevice(gpus) && !pickDevice(all))
      throw DeviceError(DeviceError::Unusable,
                        "there is no OpenCL device; PoCL makes one of the CPU");
    std::array<char, 1024> name{};
    call("clGetDeviceInfo", device, nameQuery, name.size() - 1, name.data(),
         nullptr);
    info = {Driver::OpenCl, name.data()};
    roundsCorrectly = ask(floatQuery) & correctRounding;
    if (!(ask(floatQuery) & subnormals))
      info.inexactness = "flushes subnormal f32 numbers to zero";
    else if (!roundsCorrectly && !ask(doubleQuery))
      info.inexactness =
          "does not round f32 division and square root correctly";
    context = create("clCreateContext", nullptr, 1U, &device, nullptr, nullptr);
    queue = create("clCreateCommandQueue", context, device, uint64_t{0});
  }

  void load(const std::string &code, ArrayRef<std::string> names) override {
    constexpr unsigned logQuery = 0x1183;
    const char *text = code.c_str();
    void *program =
        create("clCreateProgramWithSource", context, 1U, &text, nullptr);
    const char *flags = roundsCorrectly
                            ? "-w -cl-fp32-correctly-rounded-divide-sqrt "
                              "-DNFORM_CORRECTLY_ROUNDED"
                            : "-w";
    if (int status = driver.call("clBuildProgram", program, 1U, &device, flags,
                                 nullptr, nullptr)) {
      size_t size = 0;
      call("clGetProgramBuildInfo", program, device, logQuery, size, nullptr,
           &size);
      std::string log(size, '\0');
      call("clGetProgramBuildInfo", program, device, logQuery, size, log.data(),
           nullptr);
      check("clBuildProgram", status, StringRef(log).rtrim('\0'));
    }
    for (const std::string &name : names) {
      constexpr unsigned itemsQuery = 0x11B0, usedLocalQuery = 0x11B2,
                         localQuery = 0x1023, deviceItemsQuery = 0x1004;
      void *kernel = create("clCreateKernel", program, name.c_str());
      kernels.push_back(kernel);
      mostItems.push_back(
          std::min(ask(kernel, itemsQuery), ask(deviceItemsQuery)));
      refuseOver(ask(kernel, usedLocalQuery), ask(localQuery),
                 "bytes of workgroup memory");
    }
    failure = DeviceError::Fault;
  }

  Buffer allocate(size_t bytes) override {
    constexpr uint64_t readWrite = 1;
    return reinterpret_cast<Buffer>(
        create("clCreateBuffer", context, readWrite, bytes, nullptr));
  }
  void release(Buffer buffer) override { call("clReleaseMemObject", buffer); }
  void write(Buffer to, size_t offset, const char *from,
             size_t bytes) override {
    call("clEnqueueWriteBuffer", queue, to, 1U, offset, bytes, from, 0U,
         nullptr, nullptr);
  }
  void read(char *to, Buffer from, size_t offset, size_t bytes) override {
    call("clEnqueueReadBuffer", queue, from, 1U, offset, bytes, to, 0U, nullptr,
         nullptr);
  }
  void launch(size_t kernel, ArrayRef<size_t> sizes,
              MutableArrayRef<Argument> arguments) override {
    refuseOver(sizes[3] * sizes[4] * sizes[5], mostItems[kernel],
               "threads in a block");
    for (auto [position, argument] : llvm::enumerate(arguments))
      call("clSetKernelArg", kernels[kernel], static_cast<unsigned>(position),
           argument.size, &argument.bits);
    std::array threads = {sizes[0] * sizes[3], sizes[1] * sizes[4],
                          sizes[2] * sizes[5]};
    call("clEnqueueNDRangeKernel", queue, kernels[kernel], 3U, nullptr,
         threads.data(), &sizes[3], 0U, nullptr, nullptr);
  }
  void wait() override { call("clFinish", queue); }

private:
  /// A property of the device, or of a kernel on it, that takes 8 bytes.
  uint64_t ask(unsigned query) {
    uint64_t answer = 0;
    call("clGetDeviceInfo", device, query, sizeof answer, &answer, nullptr);
    return answer;
  }
  uint64_t ask(void *kernel, unsigned query) {
    uint64_t answer = 0;
    call("clGetKernelWorkGroupInfo", kernel, device, query, sizeof answer,
         &answer, nullptr);
    return answer;
  }

  static void refuseOver(uint64_t needed, uint64_t limit, StringRef what) {
    if (needed > limit)
      throw DeviceError(
          DeviceError::Unusable,
          formatv("a kernel needs {0} {1}, and this device allows "
                  "{2}; the schedule's parameters set that",
                  needed, what, limit));
  }

  /// Takes the first device of these kinds on any platform.
  bool pickDevice(uint64_t kinds) {
    constexpr int noPlatform = -1001, noDevice = -1;
    std::array<void *, 16> platforms{};
    if (int status =
            driver.call("clGetPlatformIDs", 16U, platforms.data(), nullptr);
        status != noPlatform)
      check("clGetPlatformIDs", status);
    return llvm::any_of(platforms, [&](void *platform) {
      int status = platform ? driver.call("clGetDeviceIDs", platform, kinds, 1U,
                                          &device, nullptr)
                            : noDevice;
      if (status != noDevice)
        check("clGetDeviceIDs", status);
      return !status;
    });
  }

  template <typename... Arguments>
  void call(const char *name, Arguments... arguments) {
    check(name, driver.call(name, arguments...));
  }

  /// For a function that returns an object, and its status through a pointer.
  template <typename... Arguments>
  void *create(const char *name, Arguments... arguments) {
    int status = 0;
    void *object = driver.call<void *>(name, arguments..., &status);
    check(name, status);
    return object;
  }

  void check(StringRef name, int status, StringRef log = "") const {
    constexpr int noDeviceMemory = -4, noHostMemory = -6, bufferTooLarge = -61,
                  groupTooLarge = -54, sideTooLong = -55;
    if (status == groupTooLarge || status == sideTooLong)
      throw DeviceError(DeviceError::Unusable,
                        "this device cannot run a block of that shape");
    if (status)
      throw DeviceError(
          llvm::is_contained({noDeviceMemory, noHostMemory, bufferTooLarge},
                             status)
              ? DeviceError::OutOfMemory
              : failure,
          formatv("{0} failed with status {1}{2}{3}", name, status,
                  log.empty() ? "" : "\n", log.rtrim()));
  }

  DriverLibrary driver{"libOpenCL.so.1",
                       "there is no OpenCL device: no driver is installed"};
  void *device = nullptr, *context = nullptr, *queue = nullptr;
  std::vector<void *> kernels;
  /// For each kernel, the threads that a block may have.
  std::vector<uint64_t> mostItems;
  bool roundsCorrectly = false;
  DeviceError::Kind failure = DeviceError::Unusable;
};

} // namespace

std::unique_ptr<Device> openDevice(Driver driver) {
  if (driver == Driver::Cuda)
    return std::make_unique<CudaDevice>();
  return std::make_unique<OpenClDevice>();
}

} // namespace nform::backend
