#ifndef NFORM_FORM_H
#define NFORM_FORM_H

#include "nform/Finding.h"
#include "nform/Workspace.h"

#include "mlir/IR/PatternMatch.h"

#include <functional>

/// The records that a form is made of. If one of their functions throws, as isl
/// does when the budget runs out, the run ends as undecided.
namespace nform {

struct TermRule;
struct TermPattern;
class Site;

/// A decidable property, which holds of some IR if it holds at each op.
struct Predicate {
  std::string name;
  std::string summary;
  /// The names of the ops to look at; empty for all.
  std::vector<std::string> roots;
  /// Says how `op` violates the property, if it does. Never rewrites.
  std::function<std::optional<Finding>(Operation *op, Workspace &)> check;
  /// What it forbids, if that is a term pattern.
  std::shared_ptr<const TermPattern> forbidden;
  /// It holds just where no rule of its form applies.
  bool isIrreducibility = false;
  /// The ops that violate it, if a `forbid` or `allow` clause selects them.
  std::vector<std::shared_ptr<const Site>> sites;
  /// A rule that is made from the same search, and so applies to each violation
  /// or says what obstructs it.
  std::string repairedBy;

  /// All that `check` looks at. Certificates of loop transforms count on it.
  enum Sight : uint8_t {
    Anything,
    /// One op, and the ops that make its memrefs and tensors.
    OneOp,
    /// Which ops name which memrefs.
    Names,
    /// Loops, branches, and the arithmetic of bounds and subscripts.
    Loops,
  } sight = Anything;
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
/// function that holds `op`, and gives new ops the locations of the old. One
/// that names `builtin.module` as its root may edit that module in any way.
struct Rule {
  std::string name;
  std::string summary;
  /// The names of the ops to try it at; empty for all.
  std::vector<std::string> roots;
  std::function<RuleResult(Operation *op, RewriterBase &, Workspace &)> apply;
  /// Its equation, if it is a term rule. The engine indexes these.
  std::shared_ptr<const TermRule> term;
  /// Whether `apply` would change the IR. Null if the rule cannot say.
  std::function<bool(Operation *op, Workspace &)> wouldApply;
  /// Where it is declared, if in a file.
  Position position;
  /// Each use is proved before it is made, and skipped if that fails.
  bool isValidated = false;
  /// Its author vouches for it, and claims no proof.
  bool isTrusted = false;
  /// It replaces each elementwise op on constants by its value, where that is
  /// exact, defined and not poison. Certificates count on that.
  bool evaluatesConstants = false;
};

/// Whether `op` is among the roots of a predicate or a rule.
template <typename Record>
bool looksAt(const Record &record, Operation *op) {
  return record.roots.empty() ||
         llvm::is_contained(record.roots, op->getName().getStringRef());
}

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
  /// A rule is tried only once no earlier one applies anywhere in the function.
  /// Term rules that stand together count as one, and are tried op by op.
  std::vector<const Rule *> rules;
  const Measure *measure = nullptr;
  /// How many of its rules come before those that it inherits.
  size_t rulesBeforeInherited = 0;
  /// Weaker forms that it neither extends nor shares its predicates with.
  std::vector<const Form *> weaker;
  /// Forms whose rules undo what its own rules do.
  std::vector<const Form *> conflicts;

  /// A kind of violation that the rules are not meant to remove.
  struct Obstruction {
    std::string reason;
    /// Null if only `reason` describes it.
    std::shared_ptr<const TermPattern> pattern;
  };
  std::vector<Obstruction> obstructions;
  /// It claims that the order of its own rules does not change the result.
  bool confluent = false;
  /// Where it is declared.
  Position position;

  /// The forms that it extends, directly or not, and last itself; each once.
  std::vector<const Form *> lineage() const;
  /// Those of its lineage, in order, each once.
  std::vector<const Predicate *> allPredicates() const;
  std::vector<const Rule *> allRules() const;
  /// Whether all IR that is in this form is in `other` too.
  bool implies(const Form &other) const;
};

} // namespace nform

#endif // NFORM_FORM_H
