#include "normalforms/stages/Stages.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

bool touchesTensors(Operation *op) {
  auto anyTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return anyTensor(function.getArgumentTypes()) ||
           anyTensor(function.getResultTypes());
  return anyTensor(op->getOperandTypes()) || anyTensor(op->getResultTypes());
}

static bool isLinalg(Operation *op) {
  return op->getName().getDialectNamespace() == "linalg" &&
         !op->hasTrait<OpTrait::IsTerminator>();
}

/// OpenMP ops translate to LLVM IR as they are, and a schedule that shares the
/// file is no part of the program.
static bool isAboveLlvm(Operation *op) {
  return !isa<ModuleOp>(op) &&
         !llvm::is_contained({"llvm", "omp", "transform"},
                             op->getName().getDialectNamespace());
}

void registerStageForms(Registry &registry) {
  auto forbid = [&](StringRef name, StringRef summary, StringRef complaint,
                    bool (*isForbidden)(Operation *)) {
    registry.add(Predicate{
        name.str(),
        summary.str(),
        {},
        [=](Operation *op, Workspace &) -> std::optional<Finding> {
          if (!isForbidden(op))
            return std::nullopt;
          return Finding::error(op->getLoc(),
                                formatv("'{0}' {1}", op->getName(), complaint));
        }});
  };
  forbid("no-tensors", "No value is a tensor", "works on tensors",
         touchesTensors);
  forbid("no-linalg", "No op is of the linalg dialect", "is not in loops",
         isLinalg);
  forbid("only-llvm", "Each op is of the LLVM dialect, or OpenMP's",
         "is not of the LLVM dialect", isAboveLlvm);
}

} // namespace nform
