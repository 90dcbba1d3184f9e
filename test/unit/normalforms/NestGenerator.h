#ifndef NFORM_TEST_UNIT_NORMALFORMS_NESTGENERATOR_H
#define NFORM_TEST_UNIT_NORMALFORMS_NESTGENERATOR_H

#include "nform/Finding.h"

#include <rapidcheck.h>

namespace nform {

/// The text of a function that is defined on every input:
///
///   @nest(%n: index, %m: index, %A: memref<16x16xf64>, %B: memref<16x16xf64>,
///         %V: memref<?xf64>) -> f64
///
/// Its loops are imperfect, triangular, strided or parallel, with minimum and
/// maximum bounds, conditions, carried values, scalars in memory and a view.
/// They are spelled in the affine dialect, in scf, or in scf with `i32`
/// counters. Sizes above 4 act as 4, and those below 1 give loops no
/// iterations.
///
/// Each byte of `choices` makes one decision. Smaller and fewer bytes give a
/// simpler function, so shrinking the bytes shrinks the program.
std::string generateNest(ArrayRef<uint8_t> choices);

rc::Gen<std::string> arbitraryNest();

MLIRContext &nestContext();
OwningOpRef<ModuleOp> parseNest(const std::string &text);

/// The result and the final buffers of a generated function, for sizes that
/// give its loops no, one and several iterations.
/// Fails the current RapidCheck case on undefined behaviour. Parallel loops run
/// backwards if `reversed`.
std::vector<int64_t> observeNest(ModuleOp module, bool reversed);

/// The findings and their notes, a line each.
std::string messagesOf(ArrayRef<Finding> findings);

} // namespace nform

#endif // NFORM_TEST_UNIT_NORMALFORMS_NESTGENERATOR_H
