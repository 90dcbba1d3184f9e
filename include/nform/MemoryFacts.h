#ifndef NFORM_MEMORYFACTS_H
#define NFORM_MEMORYFACTS_H

#include "nform/Finding.h"
#include "nform/Workspace.h"

namespace nform {

/// The answer to a question about all sizes and all inputs.
struct [[nodiscard]] Answer {
  /// `No` is proved. `Maybe` rests on code that is not affine, on a possible
  /// alias, or on a budget that ran out.
  enum Kind { No, Maybe, Yes };
  Kind kind = Maybe;
  /// Unless it is `No`: an instance that shows it, or why there is none.
  std::vector<Finding> notes;

  bool isRuledOut() const { return kind == No; }
};

/// Two ops that touch the same element, at least one of them by writing.
struct MemoryDependence {
  /// An instance of `source` runs before one of `sink`.
  Operation *source, *sink;
  /// A flow, anti or output dependence: whether each of the two writes.
  bool sourceWrites, sinkWrites;
  /// False if it rests on an access that is not affine, or on a possible alias.
  bool isExact;
};

/// Dependence, alias and bounds questions, which are answered for all sizes.
/// Dependences are those through memory, not through SSA values.
///
/// It is an MLIR analysis, so a pass can `getAnalysis<MemoryFacts>()`. As with
/// any, do not ask it after the function has changed. In a pass that runs
/// beside others on MLIR's threads, the function's arguments are taken to
/// alias.
class MemoryFacts {
public:
  explicit MemoryFacts(Operation *root, const Options &options = {});
  /// For a rule or a predicate: the engine keeps these facts up to date.
  explicit MemoryFacts(Workspace &workspace) : workspace(&workspace) {}

  /// Whether one iteration of `loop` depends on another.
  Answer carriesDependence(Operation *loop);
  /// The dependences within one execution of `scope`. Fails if the budget runs
  /// out.
  FailureOr<SmallVector<MemoryDependence>> dependences(Operation *scope);
  /// Whether two memrefs of one function share an element. Never `Yes`.
  Answer mayAlias(Value a, Value b);
  /// Whether an access of `op` is outside its memref for some arguments. Only a
  /// load or a store of one element can get `No`.
  Answer mayOverrun(Operation *op);

private:
  std::shared_ptr<Workspace> own;
  Workspace *workspace;
};

} // namespace nform

#endif // NFORM_MEMORYFACTS_H
