#ifndef NFORM_SCHEDULE_APPLY_CHECKPOINT_H
#define NFORM_SCHEDULE_APPLY_CHECKPOINT_H

#include "rewrite/Backup.h"
#include "schedule/ScheduleState.h"

namespace nform {

/// A state of some functions to go back to, and the means to carry handles,
/// pins and known forms across edits to them.
///
/// Passes and rules do not say what they replace, but they do hand locations
/// on. So while a checkpoint lives, the location of each op that is referred to
/// is wrapped in a mark, by which its replacement is found.
class Checkpoint {
public:
  /// Covers the functions around `roots`.
  Checkpoint(ScheduleState &session, ArrayRef<Operation *> roots);
  ~Checkpoint();
  Checkpoint(const Checkpoint &) = delete;
  Checkpoint &operator=(const Checkpoint &) = delete;

  SmallVector<Operation *> functions() const;

  /// Moves all references out of the functions, so that an edit can free ops.
  void detach();
  /// Puts the functions back as they were. Only while detached.
  void revert();
  /// Moves each reference to the replacement of its op.
  void reattach();

private:
  struct Saved : FunctionBackup {
    OperationFingerPrint print;
  };
  struct Mark {
    OperationName name;
    /// The interfaces by which an op of another name can be its replacement.
    unsigned kinds;
    bool isRoot;
    bool hasHandle;
  };
  /// The references to one op, and to the values that it defines.
  struct Parked {
    SmallVector<size_t, 1> marks;
    /// Holds the handles meanwhile; its results stand for the op's values.
    OwningOpRef<Operation *> placeholder;
    Knowledge knowledge;
  };

  void forEachOp(function_ref<void(Operation *)> visit) const;
  DenseSet<Operation *> pinnedOps() const;
  bool hasHandle(Operation *op) const;
  /// The marks whose replacement `op` could be.
  SmallVector<size_t, 1> marksOn(Operation *op) const;
  std::vector<Operation *> findReplacements() const;
  void redirect(const DenseMap<Operation *, Operation *> &moves);

  ScheduleState &session;
  /// Tells its marks from those of the checkpoints around it.
  const uintptr_t level;
  std::vector<Saved> saved;
  std::vector<Mark> marks;
  std::vector<Parked> parked;
};

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_CHECKPOINT_H
