#ifndef NFORM_SCHEDULE_APPLY_KNOWNFORMS_H
#define NFORM_SCHEDULE_APPLY_KNOWNFORMS_H

#include "rewrite/Registry.h"

#include "llvm/ADT/MapVector.h"

namespace nform {

/// Forms that hold, each with the step that made it so. With a form it holds
/// all that the form implies.
using Knowledge = llvm::MapVector<const Form *, Position>;

/// The forms that the ops of a payload are known to be in. A handle is in the
/// forms of its ops, and an op in those of the ops around it.
class KnownForms {
public:
  explicit KnownForms(const Registry &registry) : registry(&registry) {}

  Knowledge of(Operation *op) const;
  void learn(Operation *op, const Form &form, const Position &step);
  void learn(Operation *op, const Knowledge &knowledge);

  /// Prepares for an edit within `changed`. It and the ops around it keep only
  /// the forms that are `preserved`, its siblings keep all, and nothing stays
  /// on record inside it. Returns what it keeps.
  Knowledge weaken(Operation *changed,
                   function_ref<bool(const Form &)> preserved);

  /// Whether `op` has a record of its own.
  bool has(Operation *op) const { return records.contains(op); }
  /// Removes and returns that record.
  Knowledge take(Operation *op);
  /// Gives each op of `copy` the record of the op that it is a clone of.
  void copy(Operation *original, Operation *copy);
  /// Drops the records of ops that `payload` does not hold, as they may be
  /// gone.
  void keepOnly(Operation *payload);

private:
  const Registry *registry;
  DenseMap<Operation *, Knowledge> records;
};

/// The forms in `knowledge` that no other one implies, quoted and listed.
std::string strongestNames(const Knowledge &knowledge);

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_KNOWNFORMS_H
