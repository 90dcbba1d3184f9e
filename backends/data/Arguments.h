#ifndef NFORM_BACKENDS_DATA_ARGUMENTS_H
#define NFORM_BACKENDS_DATA_ARGUMENTS_H

#include "backends/data/Datum.h"
#include "nform/Options.h"
#include "verify/interp/Interpreter.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform::backend {

struct ArgumentRequest {
  /// Each is `I=V`, where V is a value, a list, a shape or a `.npy` file.
  std::vector<std::string> given;
  /// For the dynamic sizes and the integers that follow from nothing given.
  std::optional<int64_t> size;
  uint64_t seed = 0;
};

/// Data for each argument of `function`. The same request gives the same data
/// on every machine. Throws an InputError if it does not suit the function.
std::vector<HostValue> makeArguments(FunctionOpInterface function,
                                     const ArgumentRequest &request,
                                     const Options &options);

/// The same data, for the interpreter to call a function that takes `types`.
interp::Input toInput(TypeRange types, ArrayRef<HostValue> arguments);

} // namespace nform::backend

#endif // NFORM_BACKENDS_DATA_ARGUMENTS_H
