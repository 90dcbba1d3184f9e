#ifndef NFORM_VERIFY_FOREIGN_SYNTAX_H
#define NFORM_VERIFY_FOREIGN_SYNTAX_H

#include "nform/Finding.h"

#include "mlir/IR/OwningOpRef.h"

/// Gets the text of another version of MLIR past the parser of MLIR 22.
namespace nform::foreign {

/// Of the names that the parser must not recognize.
constexpr StringLiteral prefix = "foreign.";

/// Whether the first op of the text is in generic syntax.
bool isGeneric(StringRef text);

/// Parses and does not verify. Each upstream op in generic syntax that has
/// properties, or that MLIR 22 lacks, gets the prefix: the parser would drop a
/// property that it does not know. So does each attribute and type that it
/// cannot read. A memory space of an unknown dialect becomes a string.
OwningOpRef<ModuleOp> parseLeniently(StringRef original, const Position &start,
                                     MLIRContext &context);

/// The text of a memory space that was made a string, or nothing.
StringRef foreignSpaceOf(BaseMemRefType type);

/// Takes back those changes, in printed text.
std::string restoreNames(StringRef text);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_SYNTAX_H
