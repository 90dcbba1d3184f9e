#ifndef NFORM_BACKENDS_DATA_SIZES_H
#define NFORM_BACKENDS_DATA_SIZES_H

#include "nform/Options.h"
#include "verify/Assumption.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace nform::backend {

/// The sizes of shaped arguments and the values of integer ones, by argument
/// and dimension. An integer has the dimension `wholeValue`.
using Sizes = std::map<std::pair<unsigned, int>, int64_t>;
constexpr int wholeValue = -1;

/// Adds to `given` all that it lacks. A size that the function uses together
/// with a known one gets its value, and any other `fallback`, or one that suits
/// the rank if that is empty.
///
/// Throws an InputError if the sizes break an assumption, disagree at a
/// structured op, or can be shown to take an access out of bounds.
Sizes completeSizes(FunctionOpInterface function, const Sizes &given,
                    std::optional<int64_t> fallback, const Options &options);

} // namespace nform::backend

#endif // NFORM_BACKENDS_DATA_SIZES_H
