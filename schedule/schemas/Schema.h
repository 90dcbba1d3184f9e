#ifndef NFORM_SCHEDULE_SCHEMAS_SCHEMA_H
#define NFORM_SCHEDULE_SCHEMAS_SCHEMA_H

#include "rewrite/language/Lexer.h"
#include "rewrite/term/Term.h"

#include <set>

namespace nform {

/// What a transform does to a loop nest with symbolic bounds and an opaque
/// body. docs/contracts.md has the syntax.
struct Schema {
  struct Node {
    enum Kind { For, Parallel, Unrolled, If, Statement } kind;
    /// The slot of a loop's variable, or the number of a statement.
    unsigned index = 0;
    /// The bounds and the step; the condition; or the arguments.
    std::vector<Expr> operands;
    std::vector<Node> body;
  };
  using Nest = std::vector<Node>;
  /// A number that may multiply and divide.
  struct Factor {
    unsigned slot;
    int64_t least, most;
  };
  /// How many loops, and how many parallel ones, are around a statement.
  using Depth = std::pair<int, int>;

  /// Reads from after the keyword.
  static Schema parse(Lexer &lexer);

  /// What it may add to the depth of a statement.
  std::set<Depth> changesOfDepth() const;

  Nest before, after;
  /// By slot: the variables, the factors and the symbols.
  std::vector<std::string> names;
  std::vector<unsigned> variables;
  std::vector<Factor> factors;
  /// Each with its number of arguments.
  std::vector<std::pair<std::string, size_t>> statements;
  /// Transform ops that should make `after` of `before`. May be empty.
  std::string steps;
  Position position;
};

/// Visits each node, with those around it.
void walk(
    const Schema::Nest &nest,
    function_ref<void(const Schema::Node &, ArrayRef<const Schema::Node *>)>
        visit);

} // namespace nform

#endif // NFORM_SCHEDULE_SCHEMAS_SCHEMA_H
