#ifndef NFORM_VERIFY_LOCAL_ALIGNEDPROGRAM_H
#define NFORM_VERIFY_LOCAL_ALIGNEDPROGRAM_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "verify/driver/Pairing.h"
#include "verify/local/Align.h"
#include "verify/local/FragmentProver.h"

namespace nform::local {

/// `function` and the functions that it may call.
SetVector<Operation *> withCallees(Operation *function,
                                   SymbolTableCollection &symbols);
/// Whether the model has each op in `root`, as far as a glance shows.
bool isModelled(Operation *root);
/// Whether `op` has few ops, and no loop or branch beside another.
bool isSmallNest(Operation *op);
/// Whether two functions differ only in their bodies.
bool haveSameInterface(FunctionOpInterface before, FunctionOpInterface after);

/// What the alignments of a function and of its callees share.
class AlignedProgram {
public:
  AlignedProgram(FunctionOpInterface before, FunctionOpInterface after,
                 const Options &options, Tactics tactics)
      : options(options), tactics(tactics), prover(options),
        roots{before, after} {}

  Setting rootSetting();
  /// Whether the symbols that two ops name are unchanged, with all they name.
  bool namesTheSame(Operation *src, Operation *tgt);
  /// Whether the callee of `tgt` refines that of `src` on any arguments. Each
  /// is given to `align` once for each kind of call.
  bool provesCallee(func::CallOp src, func::CallOp tgt, bool mayAlias,
                    Frame::Concurrency concurrency,
                    function_ref<bool(Setting)> align);

  /// Whether an op may tell two NaNs apart.
  bool seesNaNBits() { return survey().seesNaNBits; }
  bool isModelled() { return survey().isModelled; }
  /// Whether a proof of the whole would do as well as one of so many ops.
  bool isMostOfIt(size_t ops) {
    return tactics == Tactics::Fragments && isModelled() &&
           4 * ops > 3 * survey().ops;
  }

  /// Records two effects that do not align, to explain a failure.
  void noteMismatch(Operation *src, Operation *tgt);
  ProofAttempt finish(bool isAligned);

  const Options &options;
  const Tactics tactics;
  FragmentProver prover;
  /// The first fragment that has failed since the last that was proved.
  std::optional<Fragment> suspect;

private:
  struct Survey {
    bool seesNaNBits = false, isModelled = true;
    /// Whether an op may free an argument, or make it read-only.
    bool mayRetireArgument = false;
    size_t ops = 0;
  };
  const Survey &survey();

  std::array<FunctionOpInterface, 2> roots;
  SymbolTableCollection symbols;
  ChangeDetector changes;
  std::optional<Survey> surveyed;
  /// False while one is being aligned, which ends a recursion.
  std::map<std::tuple<Operation *, bool, Frame::Concurrency>, bool> callees;
  std::optional<Finding> mismatch;
};

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_ALIGNEDPROGRAM_H
