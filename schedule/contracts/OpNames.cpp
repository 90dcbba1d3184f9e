// Which ops the clauses of a contract are about.

#include "rewrite/language/Predicates.h"
#include "schedule/contracts/Load.h"

namespace nform {

static bool patternNames(StringRef pattern, StringRef name) {
  return pattern.consume_back("*") ? name.starts_with(pattern)
                                   : name == pattern;
}

bool namesOp(ArrayRef<std::string> patterns, StringRef name) {
  return llvm::any_of(
      patterns, [&](StringRef pattern) { return patternNames(pattern, name); });
}

bool mayNameOp(ArrayRef<std::string> patterns, StringRef name) {
  return llvm::any_of(patterns, [&](StringRef pattern) {
    return patternNames(pattern, name) || patternNames(name, pattern);
  });
}

static bool touchesNdVectors(Operation *op) {
  auto isNd = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.getRank() != 1;
  };
  return llvm::any_of(op->getOperandTypes(), isNd) ||
         llvm::any_of(op->getResultTypes(), isNd);
}

bool skipsOp(const Contract &contract, Operation *op) {
  return llvm::any_of(contract.skipped, [&](const Skip &skip) {
    return namesOp(skip.ops, op->getName().getStringRef()) &&
           (skip.on != Skip::Tensors || touchesTensors(op)) &&
           (skip.on != Skip::NdVectors || touchesNdVectors(op));
  });
}

bool skipsPartOf(const Contract &contract, Operation *root) {
  auto visit = [&](Operation *op) {
    return skipsOp(contract, op) ? WalkResult::interrupt()
                                 : WalkResult::advance();
  };
  return !contract.skipped.empty() && root->walk(visit).wasInterrupted();
}

} // namespace nform
