#ifndef NFORM_WORKSPACE_H
#define NFORM_WORKSPACE_H

#include "nform/LLVM.h"
#include "nform/Options.h"

#include "llvm/ADT/MapVector.h"

#include <functional>
#include <memory>

namespace nform {

/// Something worked out about the IR, and kept until the IR changes.
class Analysis {
public:
  virtual ~Analysis() = default;
  /// The code in `function`, an op that is isolated from above, has changed.
  virtual void invalidate(Operation *function) = 0;
  virtual bool dependsOnIr() const { return true; }
};

/// Answers that hold whatever the IR is, such as proofs of rewrites.
class Memo : public Analysis {
public:
  void invalidate(Operation *) final {}
  bool dependsOnIr() const final { return false; }
};

/// What rules and predicates share during one run: options and analyses.
class Workspace {
public:
  explicit Workspace(Options options) : options(std::move(options)) {}

  /// The one analysis of type `T`, made from the options on first use.
  template <typename T>
  T &get() {
    std::unique_ptr<Analysis> &slot = analyses[TypeID::get<T>()];
    if (!slot)
      slot = std::make_unique<T>(options);
    return static_cast<T &>(*slot);
  }

  template <typename T>
  bool has() const {
    return analyses.contains(TypeID::get<T>());
  }

  /// Any of the IR may have changed.
  void invalidateAll() {
    analyses.remove_if(
        [](const auto &entry) { return entry.second->dependsOnIr(); });
  }

  /// The engine calls this after each rewrite.
  void invalidate(Operation *function) {
    for (auto &entry : analyses)
      entry.second->invalidate(function);
  }

  const Options options;
  /// Whether `op` is part of the code that is being checked or normalized,
  /// which may be less than its function. The engine sets it for each run.
  std::function<bool(Operation *)> inScope = [](Operation *) { return true; };

private:
  llvm::MapVector<TypeID, std::unique_ptr<Analysis>> analyses;
};

} // namespace nform

#endif // NFORM_WORKSPACE_H
