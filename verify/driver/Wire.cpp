#include "verify/driver/Wire.h"

#include "support/Codec.h"
#include "support/Files.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace nform {

std::string encodeModule(ModuleOp module) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (failed(writeBytecodeToFile(module, os)))
    bytes.clear();
  return bytes;
}

OwningOpRef<ModuleOp> decodeModule(StringRef bytes, MLIRContext &context) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(bytes, "<bytecode>"),
                     context);
}

std::string VerdictAccess::encode(const Verdict &verdict) {
  return nform::encode(std::tuple(verdict.state, verdict.details,
                                  verdict.assumed, verdict.parts,
                                  verdict.witnessFile));
}

Verdict VerdictAccess::decode(StringRef bytes) {
  Verdict verdict(Outcome::Unknown);
  std::tie(verdict.state, verdict.details, verdict.assumed, verdict.parts,
           verdict.witnessFile) =
      nform::decode<
          std::tuple<Outcome, std::vector<Finding>, std::vector<std::string>,
                     std::vector<FunctionVerdict>, std::string>>(bytes);
  return verdict;
}

} // namespace nform
