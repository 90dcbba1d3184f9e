#ifndef NFORM_SUPPORT_FILES_H
#define NFORM_SUPPORT_FILES_H

#include "nform/Finding.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

/// Reading and writing files. `-` is the standard stream. Each function throws
/// an InputError that says what is wrong and where.
namespace nform {

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path);

/// Parses and verifies MLIR text or bytecode.
OwningOpRef<ModuleOp> readModule(StringRef path, MLIRContext &context);
OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                  MLIRContext &context);
/// The same without MLIR's verifier.
OwningOpRef<ModuleOp>
parseUnverified(std::unique_ptr<llvm::MemoryBuffer> buffer,
                MLIRContext &context);

/// Leaves either all of `contents` at `path`, or what was there before.
void writeFile(StringRef path, StringRef contents);

/// Makes a folder and those around it, with the mode that the umask allows.
void makeFolder(StringRef path);

std::string printOp(Operation *op);

} // namespace nform

#endif // NFORM_SUPPORT_FILES_H
