#ifndef NFORM_REWRITE_FORM_H
#define NFORM_REWRITE_FORM_H

#include "rewrite/Workspace.h"
#include "support/Finding.h"

#include "mlir/IR/PatternMatch.h"

#include <functional>

/// The records that a form is made of. Their functions may throw an
/// `isl::exception` when the budget runs out; the engine catches it.
namespace nform {

/// A decidable property, which holds of some IR if it holds at each op.
struct Predicate {
  std::string name;
  std::string summary;
  /// The names of the ops to look at; empty for all.
  std::vector<std::string> roots;
  /// Says how `op` violates the property, if it does. Never rewrites.
  std::function<std::optional<Finding>(Operation *op, Workspace &)> check;
};

/// What came of trying a rule at an op. Only `applied` changes the IR.
struct RuleResult {
  static RuleResult noMatch() { return {}; }
  static RuleResult applied() { return {true, std::nullopt}; }
  /// The rule is meant for this op, but its guard fails: `why` is the witness.
  static RuleResult blocked(Finding why) { return {false, std::move(why)}; }

  bool changed = false;
  std::optional<Finding> obstruction;
};

/// A named rewrite. It edits only through the rewriter, only inside the
/// function that holds `op`, and gives new ops the locations of the old.
struct Rule {
  std::string name;
  std::string summary;
  /// The names of the ops to try it at; empty for all.
  std::vector<std::string> roots;
  std::function<RuleResult(Operation *op, RewriterBase &, Workspace &)> apply;
};

/// Counts that each rule of a form lowers, in lexicographic order.
struct Measure {
  std::string name;
  std::string summary;
  std::function<SmallVector<uint64_t>(Operation *root, Workspace &)> evaluate;
};

/// Predicates, the rules that reach them, and why those stop.
struct Form {
  std::string name;
  std::string summary;
  /// Forms whose predicates and rules this one has too.
  std::vector<const Form *> extends;
  std::vector<const Predicate *> predicates;
  /// A rule is tried only where no earlier one applies.
  std::vector<const Rule *> rules;
  const Measure *measure = nullptr;
};

} // namespace nform

#endif // NFORM_REWRITE_FORM_H
