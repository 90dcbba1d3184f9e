#ifndef NFORM_REWRITE_LANGUAGE_PREDICATES_H
#define NFORM_REWRITE_LANGUAGE_PREDICATES_H

#include "nform/Form.h"
#include "rewrite/language/Lexer.h"

/// The predicates that a `.nf` file can spell. Each looks at one op, a bounded
/// tree of its operands and the ops around or in it, so each is decidable. The
/// caller names them.
namespace nform {

/// Ops by name: `scf.for`, `arith.*`, `loop` for any loop, `*` for all.
class OpSet {
public:
  /// Whether such a name is next, and is not also the start of a pattern.
  static bool isWildcardAt(Lexer lexer);
  /// Reads one name.
  void parseMember(Lexer &lexer, MLIRContext *context);

  bool contains(Operation *op) const;
  /// Whether an op of this name may be one. `dialect.*` stands for any of it.
  bool mayContain(StringRef name) const;
  /// Whether each is.
  bool containsAll(StringRef name) const;
  bool operator==(const OpSet &) const = default;
  /// Whether one of the ops can have a region. True if there is no context.
  bool canHoldOps(MLIRContext *context) const;
  std::string text() const;

private:
  std::vector<std::string> members;
};

/// Selects ops: by a pattern or a name, and by what is around or in them.
class Site {
public:
  static Site parse(Lexer &lexer, MLIRContext *context);

  /// All ops but these, modules, functions and terminators.
  static Site allBut(OpSet ops);

  /// Violated by each op that one of the sites selects. `$op` in `message`
  /// stands for its name.
  static Predicate forbid(ArrayRef<Site> sites, StringRef message = "");
  /// `predicate`, at only the ops that are selected.
  Predicate narrow(const Predicate &predicate) const;

  bool selects(Operation *op, Workspace &workspace) const;
  /// Whether it may select an op of this name, or one that holds such an op.
  bool maySee(StringRef name) const;
  /// Whether an op of this name is sure to be selected if another is, at the
  /// same place.
  bool selectsAll(StringRef name) const;
  /// Whether it looks past an op, at what makes its operands.
  bool seesOperands() const;

  struct Nesting {
    enum Kind { Inside, Outside, Holding };
    Kind kind;
    /// How many of the ops must be around.
    int64_t count;
    OpSet ops;
    bool holdsAt(Operation *op) const;
    /// Reads a keyword, a count and the first op, if a keyword is next.
    static std::optional<Nesting> parse(Lexer &lexer, MLIRContext *context);
  };

  /// If null, `ops` selects.
  std::shared_ptr<const TermPattern> pattern;
  OpSet ops, exceptions;
  /// It selects only ops that take or give a tensor.
  bool isOnTensors = false;
  std::vector<Nesting> nestings;
  std::string text;

private:
  /// Whether a comma is next, and after it one more op of the last condition
  /// and not the next item of the clause.
  bool continuesOps(Lexer lexer, MLIRContext *context) const;

  std::vector<std::string> roots() const;

  /// It is that of an `allow` clause.
  bool sparesStructure = false;
};

/// Whether an op or a function takes or gives a tensor.
bool touchesTensors(Operation *op);

/// Violated where one of the rules applies. Each must have `wouldApply`.
Predicate noRuleApplies(ArrayRef<const Rule *> rules);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_PREDICATES_H
