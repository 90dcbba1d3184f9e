#ifndef NFORM_BACKENDS_CPU_OPTIMIZE_H
#define NFORM_BACKENDS_CPU_OPTIMIZE_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace nform::backend {

/// Runs LLVM's -O3, or -O1 if `quick`, clear of its known faults.
void optimize(llvm::Module &module, llvm::TargetMachine &machine, bool quick);

/// Keeps a second optimizer, such as that of the user's Clang, from the faults
/// that `optimize` avoids.
void shieldFromOptimizer(llvm::Module &module);

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_OPTIMIZE_H
