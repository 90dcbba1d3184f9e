#ifndef NFORM_PYTHON_NATIVE_GUARD_H
#define NFORM_PYTHON_NATIVE_GUARD_H

#include <cstdint>
#include <optional>

/// Turns a fault of compiled code into a return, where that can be done.
namespace nform::python {

struct KernelFault {
  /// The number of the check that failed, minus that of a signal, or -1000
  /// for an allocation that failed.
  int64_t check;
  /// The two numbers that the check's message shows.
  int64_t value, size;
};

/// The entry of a library, and OpenMP's `omp_get_level` if it uses OpenMP.
struct Entry {
  void (*function)(const char *arguments, char *results);
  int (*parallelLevel)();
};

/// Call it before loading a library. It makes `nform.fault` visible, and adds
/// signal handlers, which pass on whatever is not a fault of compiled code.
void prepareGuard();

/// Calls the code. After a fault, what it had allocated is lost. A signal in a
/// parallel loop is not caught, since its other threads would run on.
std::optional<KernelFault> callGuarded(const Entry &entry,
                                       const char *arguments, char *results);

} // namespace nform::python

#endif // NFORM_PYTHON_NATIVE_GUARD_H
