// Kernels and their launches, in CUDA C++ and OpenCL C.

#include "backends/source/ModuleWriter.h"
#include "backends/source/Source.h"
#include "lowering/steps/Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::backend {

/// The field that a parameter stands for, if that is not the pointer.
static Index &fieldFor(Fields &fields, const KernelParameter &parameter) {
  if (parameter.part == KernelParameter::Offset)
    return fields.offset;
  return (parameter.part == KernelParameter::Size
              ? fields.sizes
              : fields.strides)[parameter.dimension];
}

void ModuleWriter::writeKernel(const Kernel &kernel) {
  func::FuncOp function = kernel.function;
  bool isCuda = language == Language::Cuda;
  llvm::SaveAndRestore mode(inKernel, true);
  current = function;
  nextName = 0;
  Texts parameters;
  for (const KernelParameter &parameter : kernel.parameters) {
    Value argument = function.getArgument(parameter.argument);
    auto buffer = dyn_cast<MemRefType>(argument.getType());
    if (!buffer) {
      parameters.push_back(declarator(argument));
      continue;
    }
    Fields &fields = views[argument];
    fields.sizes.resize(buffer.getRank());
    fields.strides.resize(buffer.getRank());
    fields.space = "__global ";
    if (parameter.part != KernelParameter::Pointer) {
      constexpr StringLiteral words[] = {"offset", "size", "stride"};
      std::string field = formatv(
          "{0}_{1}{2}", fields.aligned,
          words[parameter.part - KernelParameter::Offset], parameter.dimension);
      fieldFor(fields, parameter) = Index::of(field);
      parameters.push_back("int64_t " + field);
      continue;
    }
    fields.aligned = freshName(parameter.isReadOnly ? "in" : "out");
    parameters.push_back(formatv(
        "{0}{1}{2} *{3}{4}", isCuda ? "" : fields.space,
        parameter.isReadOnly ? "const " : "", type(buffer.getElementType()),
        parameter.isExclusive ? "__restrict " : "", fields.aligned));
  }

  std::string bounds;
  if (kernel.threads() && isCuda)
    bounds = formatv("__launch_bounds__({0}, {1}) ", kernel.threads(),
                     kernel.residentBlocks());
  else if (kernel.threads())
    bounds = formatv("__attribute__((reqd_work_group_size({0}, {1}, {2}))) ",
                     kernel.sizes[3], kernel.sizes[4], kernel.sizes[5]);
  text += "\n" + kernel.describe();
  block(formatv("{0} {1}{2}(\n    {3})",
                isCuda ? "extern \"C\" __global__ void" : "__kernel void",
                bounds, kernel.name, llvm::join(parameters, ",\n    ")),
        [&] {
          for (BlockArgument id :
               function.getArguments().take_front(launchArguments)) {
            unsigned axis = id.getArgNumber() % 3;
            bool ofBlock = id.getArgNumber() < 3;
            setName(id, formatv("{0}_{1}", ofBlock ? "block" : "thread",
                                "xyz"[axis]));
            if (id.use_empty())
              continue;
            std::string source =
                isCuda ? formatv("{0}Idx.{1}", ofBlock ? "block" : "thread",
                                 "xyz"[axis])
                             .str()
                       : formatv("get_{0}_id({1})", ofBlock ? "group" : "local",
                                 axis)
                             .str();
            line("const int64_t " + name(id) + " = " + source + ";");
          }
          writeRegion(function.getBody(), {});
        });
}

void ModuleWriter::writeDeviceCall(func::CallOp call) {
  bool isCuda = language == Language::Cuda;
  StringRef callee = call.getCallee();
  if (callee == barrierFunction) {
    line(isCuda ? "__syncthreads();"
                : "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    return;
  }
  if (!isCuda && call.getResult(0).getType().isF32())
    callee = callee.drop_back();
  define(call.getResult(0),
         callee + "(" + llvm::join(name(call.getOperands()), ", ") + ")");
}

void ModuleWriter::writeLaunch(const Kernel &kernel, ValueRange operands) {
  Texts sizes = name(operands.take_front(launchArguments)), arguments;
  for (const KernelParameter &parameter : kernel.parameters) {
    Value operand = operands[parameter.argument];
    if (parameter.part == KernelParameter::Scalar) {
      arguments.push_back(name(operand));
      continue;
    }
    Fields fields = fieldsOf(*this, operand);
    arguments.push_back(parameter.part == KernelParameter::Pointer
                            ? fields.aligned
                            : fieldFor(fields, parameter).str());
  }
  arguments.insert(arguments.begin(),
                   {kernel.name, "{" + llvm::join(sizes, ", ") + "}"});
  line("nform_launch(" + llvm::join(arguments, ", ") + ");");
}

/// Guarded, so that the files of several modules can be compiled as one.
constexpr StringLiteral cudaSupport = R"(#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// All work goes to this stream, and may still be running when a call returns.
#ifndef NFORM_STREAM
#define NFORM_STREAM 0
#endif

#ifndef NFORM_CHECK
#define NFORM_CHECK(call)                                                     \
  do {                                                                        \
    if (cudaError_t status = (call)) {                                        \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__,                      \
              cudaGetErrorString(status));                                    \
      abort();                                                                \
    }                                                                         \
  } while (0)
#endif

#ifndef NFORM_SUPPORT
#define NFORM_SUPPORT
struct nform_sizes { int64_t gx, gy, gz, bx, by, bz; };
template <typename T> struct nform_same { using type = T; };

// Unlike <<<>>>, this reports its own error, and none that the caller has left.
template <typename... T>
void nform_launch(void (*kernel)(T...), nform_sizes n, typename nform_same<T>::type... arguments) {
  if (n.gx < 1 || n.gy < 1 || n.gz < 1 || n.bx < 1 || n.by < 1 || n.bz < 1)
    return;
  void *pointers[] = {(void *)&arguments..., nullptr};
  NFORM_CHECK((n.gx | n.gy | n.gz | n.bx | n.by | n.bz) > INT32_MAX
                  ? cudaErrorInvalidConfiguration
                  : cudaLaunchKernel(kernel, dim3(n.gx, n.gy, n.gz), dim3(n.bx, n.by, n.bz),
                                     pointers, 0, NFORM_STREAM));
}

// An element in device memory, as the host reads and writes it.
template <typename T> struct nform_element {
  T *address;
  operator T() const {
    T value;
    move(&value, address, cudaMemcpyDeviceToHost);
    return value;
  }
  void operator=(T value) const { move(address, &value, cudaMemcpyHostToDevice); }
  static void move(T *to, T *from, cudaMemcpyKind kind) {
    NFORM_CHECK(cudaMemcpyAsync(to, from, sizeof(T), kind, NFORM_STREAM));
    NFORM_CHECK(cudaStreamSynchronize(NFORM_STREAM));
  }
};
template <typename T> nform_element<T> nform_remote(T *address) { return {address}; }

template <typename T> void nform_allocate(T **pointer, int64_t count) {
  NFORM_CHECK(cudaMallocAsync((void **)pointer, sizeof(T) * (count ? count : 1), NFORM_STREAM));
}
template <typename T> void nform_free(T *pointer) {
  NFORM_CHECK(cudaFreeAsync(pointer, NFORM_STREAM));
}
template <typename T> void nform_copy(T *to, const T *from, int64_t count) {
  NFORM_CHECK(cudaMemcpyAsync(to, from, sizeof(T) * count, cudaMemcpyDefault, NFORM_STREAM));
}
template <typename T> T *nform_upload(const T *from, int64_t count) {
  T *to;
  nform_allocate(&to, count);
  nform_copy(to, from, count);
  return to;
}
template <typename T> void nform_check_alignment(T *pointer) {
  NFORM_CHECK((uintptr_t)pointer % 16 ? cudaErrorMisalignedAddress : cudaSuccess);
}

// Arithmetic that no compiler fuses.
#ifdef __CUDA_ARCH__
#define NFORM_ROUNDED(T, intrinsic, op) return intrinsic(a, b)
#else
#define NFORM_ROUNDED(T, intrinsic, op) volatile T result = a op b; return result
#endif
#define NFORM_UNFUSED(name, op)                                                                    \
  __host__ __device__ inline float nform_##name(float a, float b) {                                \
    NFORM_ROUNDED(float, __f##name##_rn, op);                                                      \
  }                                                                                                \
  __host__ __device__ inline double nform_##name(double a, double b) {                             \
    NFORM_ROUNDED(double, __d##name##_rn, op);                                                     \
  }
NFORM_UNFUSED(add, +)
NFORM_UNFUSED(sub, -)
NFORM_UNFUSED(mul, *)
NFORM_UNFUSED(div, /)

template <typename To, typename From> __host__ __device__ To nform_bitcast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#endif
)";

constexpr StringLiteral cudaBfloatFma = R"(
#ifndef NFORM_FMA
#define NFORM_FMA
__device__ inline __nv_bfloat16 nform_fma(__nv_bfloat16 a, __nv_bfloat16 b, __nv_bfloat16 c) {
#if __CUDA_ARCH__ >= 800
  return __hfma(a, b, c);
#else // The odd one of the two nearest floats rounds as the exact value does.
  float down = __fmaf_rd(a, b, c), up = __fmaf_ru(a, b, c);
  return __float2bfloat16(__float_as_int(down) & 1 ? down : up);
#endif
}
#endif
)";

constexpr StringLiteral openClSupport = R"(// Generated by nform.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
// Float division and square root go through doubles, to be correctly rounded.
// A device without doubles needs, and any is faster with, the options
// -cl-fp32-correctly-rounded-divide-sqrt -DNFORM_CORRECTLY_ROUNDED
#if defined(cl_khr_fp64) && !defined(NFORM_CORRECTLY_ROUNDED)
#define NFORM_EXACT(x) (double)(x)
#else
#define NFORM_EXACT(x) (x)
#endif
#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong
#ifndef INT64_MIN
#define INT64_MIN LONG_MIN
#endif
)";

constexpr StringLiteral openClHalves =
    R"(// Half floats are held as their bits, and computed on as floats.
float nform_from_f16(ushort bits) { return vload_half(0, (const half *)&bits); }
float nform_from_bf16(ushort bits) { return as_float((uint)bits << 16); }
ushort nform_to_f16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
}
ushort nform_to_bf16(float x) {
  uint bits = as_uint(x);
  return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
)";

static ModuleWriter writeKernels(const GpuProgram &program, Language language,
                                 const Options &options) {
  ModuleWriter writer(*program.host, language);
  writer.program = &program;
  writer.mayFuse = options.mayFuse();
  for (const Kernel &kernel : program.kernels)
    writer.writeKernel(kernel);
  return writer;
}

std::string emitCuda(const GpuProgram &program, const Options &options) {
  ModuleWriter writer = writeKernels(program, Language::Cuda, options);
  writer.line({});
  writer.writeModule(*program.host);
  std::string code = writer.definitionsAndText(), start = commonStart.str();
  // These two headers are slow to compile.
  for (auto [type, header] :
       {std::pair("__half", "fp16"), {"__nv_bfloat16", "bf16"}})
    if (StringRef(code).contains(type))
      start += formatv("#include <cuda_{0}.h>\n", header);
  start += cudaSupport;
  if (StringRef(code).contains("nform_fma("))
    start += cudaBfloatFma;
  return start + code;
}

std::string emitOpenCl(GpuProgram &program, const Options &options) {
  steps::expandHalfFma(*program.device);
  ModuleWriter writer = writeKernels(program, Language::OpenCl, options);
  bool hasHalves = StringRef(writer.text).contains("f16(");
  return formatv("{0}#pragma OPENCL FP_CONTRACT {1}\n{2}\n{3}{4}",
                 openClSupport, options.mayFuse() ? "ON" : "OFF",
                 hasHalves ? StringRef(openClHalves) : "",
                 writer.typeDefinitions(), writer.text);
}

} // namespace nform::backend
