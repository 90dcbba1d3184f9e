#ifndef NFORM_SCHEDULE_LINT_ENABLER_H
#define NFORM_SCHEDULE_LINT_ENABLER_H

#include "schedule/ContractTable.h"
#include "support/Codec.h"

namespace nform {

/// Steps to put into a script so that a later one works.
struct Enabler {
  /// They go right before this op, and act on or around its operand `operand`.
  Operation *before;
  unsigned operand = 0;
  /// Whether the operand's ops are inside functions, and not around them.
  bool isInsideFunction = true;
  /// The forms to work towards, in order.
  std::vector<FormClause> forms;
  /// Whether to use `transform.nform.normalize` even where upstream has steps
  /// for a form.
  bool normalize = false;

  /// The steps, a line each, given the operand's name. The names of their
  /// results start with `prefix`.
  std::vector<std::string> spell(StringRef handle, StringRef prefix) const;
  /// What they do, in words.
  std::string describe() const;
  /// Puts the steps into the script that holds `before`.
  LogicalResult insert() const;
  void serialize(auto &archive) {
    archive(byAddress(before), operand, isInsideFunction, forms, normalize);
  }
};

void serialize(auto &archive, FormClause &clause) {
  archive(clause.form, clause.handle, clause.onResult, clause.extent,
          clause.preferred, clause.onlyWith);
}

/// What `--fix` is to do to a script.
struct Repairs {
  std::vector<Enabler> insertions;
  /// Steps that have no result, or pass their operand on.
  std::vector<Operation *> removals;

  bool empty() const { return insertions.empty() && removals.empty(); }
};

/// The transform ops of `schedule`, in source order.
std::vector<Operation *> scriptOps(Operation *schedule);

/// `text`, from which `schedule` was parsed, with the repairs made and all else
/// as it was. Throws an InputError if the result would not be a valid script.
std::string repairText(StringRef path, StringRef text, ModuleOp schedule,
                       const Repairs &repairs);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_ENABLER_H
