#ifndef NFORM_VERIFY_FOREIGN_SOURCES_H
#define NFORM_VERIFY_FOREIGN_SOURCES_H

#include "verify/driver/Pairing.h"
#include "verify/foreign/Caveats.h"
#include "verify/foreign/Declarations.h"

/// A compiler's functions often get their inputs from ops, and run once for
/// each point of a grid. These make plain functions of the two sides of a pair.
/// Each throws an InputError if the two cannot be compared.
namespace nform::foreign {

/// Where AFTER states a grid that BEFORE does not know of, wraps it in a
/// parallel loop over that grid. Otherwise one run is compared with one run.
void settleGrid(FunctionPair pair, const Declarations &declarations,
                Caveats &caveats);

/// Gives both sides an argument for each source that either has.
void passSources(FunctionPair pair, const Declarations &declarations,
                 Caveats &caveats);

/// If AFTER is the first to follow the declared ABI, gives BEFORE that
/// signature, and has it fetch its sources as the ABI does. Returns the new
/// BEFORE, or null.
FunctionOpInterface lowerSources(FunctionPair pair,
                                 const Declarations &declarations,
                                 Caveats &caveats);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_SOURCES_H
