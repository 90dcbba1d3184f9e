#ifndef NFORM_VERIFY_FOREIGN_READER_H
#define NFORM_VERIFY_FOREIGN_READER_H

#include "nform/Finding.h"

#include "mlir/IR/OwningOpRef.h"

/// Reads what another version of MLIR prints in generic syntax. An upstream op
/// that is not as in MLIR 22 becomes the unregistered op `foreign.NAME`, and so
/// has no semantics. An attribute or a type that MLIR 22 cannot read becomes an
/// opaque one of that dialect. A foreign memory space becomes a string.
namespace nform {
struct Declarations;
}

namespace nform::foreign {

/// On an op that is not as in MLIR 22: what is wrong with it, as a string.
constexpr StringLiteral differsAttribute = "nform.differs";
/// On a function: the inherent attributes that MLIR 22 lacks.
constexpr StringLiteral unreadAttribute = "nform.unread";
/// On a function: the ops in it whose attributes were adapted as declared.
constexpr StringLiteral adaptedAttribute = "nform.adapted";

/// `start` is where the text stands in its file. The context comes to allow
/// unknown dialects. Throws an InputError if the text is no IR at all.
OwningOpRef<ModuleOp> read(StringRef text, const Position &start,
                           MLIRContext &context,
                           const Declarations *declarations);

/// The same for a part of a program, whose symbols may be elsewhere. Call
/// `settle` once they are at hand.
OwningOpRef<ModuleOp> readPart(StringRef text, const Position &start,
                               MLIRContext &context,
                               const Declarations *declarations);
void settle(ModuleOp module);

/// Generic syntax, with the names that the compiler itself has.
std::string print(Operation *op, bool withLocations = false);

/// The name that the compiler has for `op`.
StringRef ownNameOf(Operation *op);

/// A note for each kind of op in `root` that is not as in MLIR 22.
std::vector<Finding> differencesIn(Operation *root);

/// Puts an op of another name in the place of `op`, with its operands, results,
/// regions, successors and discardable attributes.
Operation *rename(Operation *op, OperationName name);

/// The inherent attributes of an op, also of an unregistered one.
DictionaryAttr propertiesOf(Operation *op);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_READER_H
