#ifndef NFORM_PYTHON_NATIVE_CALL_H
#define NFORM_PYTHON_NATIVE_CALL_H

#include "python/native/Guard.h"

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

/// Calls compiled code on Python's arrays, with no copy. This is all of nform
/// that runs inside the interpreter: it uses no LLVM, and never forks.
namespace nform::python {
namespace nb = nanobind;

/// An element type: NumPy's letter for its kind, and its size in bytes.
struct Element {
  char kind;
  size_t size;
  bool operator==(const Element &) const = default;
};

/// What one argument must be. A call with anything else is not made.
struct Parameter {
  std::string name;
  /// Its exact Python type.
  nb::object type;
  Element element;
  /// Nothing for a scalar.
  std::optional<std::vector<int64_t>> shape;
  /// In elements; an entry that is missing may be anything. Nothing for dense
  /// rows.
  std::optional<std::vector<std::optional<int64_t>>> strides;
  int64_t offset;
  /// Gives an object with the buffer protocol, if the argument is none.
  nb::object adapter;
  bool written;
  /// Whether it may overlap no argument, if either of the two is written.
  bool exclusive;
  /// The least and the greatest value of an integer.
  std::pair<int64_t, int64_t> range;
};

struct Result {
  Element element;
  /// Nothing for a scalar.
  std::optional<size_t> rank;
  /// Whether it is a tensor, which must not change when an argument does.
  bool isValue;
};

/// The arguments have the right types and shapes, but cannot be passed.
class BadArgument : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A function in a library of `py-build`, for one set of types and shapes.
class Call {
public:
  /// `threads` is for OpenMP. `finish`, unless None, gets each call's results.
  /// `onFault` gets the three numbers of a Fault, and must raise.
  Call(const std::string &library, std::vector<Parameter> parameters,
       std::vector<Result> results, int threads, nb::object finish,
       nb::object onFault);

  /// Gives None, the result, or a tuple. If the arguments are not those that it
  /// is for, it gives NotImplemented, or with `insists` throws.
  nb::object operator()(const nb::args &arguments, bool insists) const;

private:
  class Frame;

  Entry entry{};
  void (*setThreads)(int) = nullptr;
  std::vector<Parameter> parameters;
  std::vector<Result> results;
  size_t argumentBytes = 0, resultBytes = 0;
  int threads;
  nb::object finish, onFault;
};

} // namespace nform::python

#endif // NFORM_PYTHON_NATIVE_CALL_H
