#ifndef NFORM_NORMALFORMS_CERTIFY_ALGEBRA_H
#define NFORM_NORMALFORMS_CERTIFY_ALGEBRA_H

#include "nform/Form.h"
#include "rewrite/term/Term.h"
#include "verify/scalar/Encoder.h"

/// Term rewriting on symbols. Terms are typed, and their constants are solver
/// terms, so whether a rule applies is a condition for Z3.
namespace nform::certify {

struct Node;
using Tree = std::shared_ptr<const Node>;
/// The operand positions that lead from a root to a subtree.
using Path = SmallVector<unsigned, 4>;

/// A variable is known by its address. A comparison is never a "greater" one:
/// its operands are swapped instead.
struct Node {
  RuleTerm::Kind kind;
  Type type;
  /// For a constant.
  std::optional<z3::expr> value;
  /// For an op: the term that gives its name, flags and attributes.
  const RuleTerm *op = nullptr;
  StringRef predicate;
  SmallVector<Tree, 3> operands;
  /// It was made by a rule, so it has no flags but those listed.
  bool isNew = false;

  bool isCommutative() const;
};

/// Whether `node` is the op that `wanted` asks for, with at least its flags and
/// attributes. Of the operands only the number counts.
bool isAtLeast(const Node &node, const RuleTerm &wanted, StringRef predicate);
/// A node like `op`, with this predicate and these operands.
Tree remake(const Node &op, StringRef predicate, ArrayRef<Tree> operands);
Tree replaceAt(const Tree &tree, ArrayRef<unsigned> path, const Tree &with);
/// Visits each subtree, operands first.
void forEachSubtree(const Tree &tree,
                    function_ref<void(const Tree &, const Path &)> visit);

/// A pattern at one choice of types, with a tree for each of its variables.
struct Instance {
  const TermPattern *pattern;
  SmallVector<Type> types;
  SmallVector<Tree> slots;
  Tree tree;
  /// Its guard holds, and its literals are what they should be.
  z3::expr condition;
};

/// One rewrite, which is possible where `condition` holds.
struct Reduct {
  StringRef rule;
  Tree tree;
  z3::expr condition;
};

/// Rules, as the certificates see them.
struct RuleSystem {
  /// Leaves out those that are neither equations nor evaluate constants.
  explicit RuleSystem(ArrayRef<const Rule *> all);

  std::vector<const Rule *> equations;
  const Rule *evaluator = nullptr;
  /// Whether two ops that look alike count as one value, as they do once common
  /// subexpressions are merged.
  bool sharesOps = true;
};

class Algebra {
public:
  Algebra(MLIRContext &context, ArrayRef<Type> types, Budget budget)
      : context(context), budget(budget), types(types) {}

  /// The most general trees that `pattern` matches, one for each choice of
  /// types. Instances with different tags share no constants. A class that can
  /// have any type gets a placeholder: its own if `distinctPlaceholders`. A
  /// pattern that is no tree has none, and matches none.
  std::vector<Instance> instances(const TermPattern &pattern, StringRef tag,
                                  bool distinctPlaceholders = false);
  /// The instance at these types, with a value for each variable that is a
  /// constant.
  Instance instanceAt(const TermPattern &pattern, ArrayRef<Type> typing,
                      ArrayRef<TypedAttr> values);
  /// The result of `rule` for an instance of its pattern.
  Reduct resultOf(const Rule &rule, const Instance &instance);
  /// The value of an op whose operands are constants, if it can have one.
  std::optional<Reduct> evaluate(const Tree &tree);
  Tree constant(Type type, const Twine &name);

  /// Each way in which `pattern` can match at the root of `tree`.
  std::vector<Instance> match(const TermPattern &pattern, const Tree &tree,
                              bool sharesOps);
  /// Each rewrite at the root of `tree`, or anywhere in it, inner ones first.
  std::vector<Reduct> rootReducts(const RuleSystem &rules, const Tree &tree);
  std::vector<Reduct> reducts(const RuleSystem &rules, const Tree &tree);
  /// Rewrites `tree` for as long as a rule applies to the constants of `model`,
  /// and adds what the steps need to `needs`. Null if that does not end.
  Tree normalize(const RuleSystem &rules, Tree tree, const z3::model &model,
                 z3::expr &needs);

  /// When the trees are the same, up to flags and the order of commutative
  /// operands.
  z3::expr equal(const Tree &a, const Tree &b, bool sharesOps = true);

  /// Applies a unifier, and keeps shared nodes shared.
  using Substitute = function_ref<Tree(const Tree &)>;
  /// Calls `found` for each most general way to make the trees of each pair
  /// equal, with what `condition` becomes and all else that the constants need.
  void unify(ArrayRef<std::pair<Tree, Tree>> pairs, const z3::expr &condition,
             function_ref<void(Substitute, const z3::expr &)> found);

  /// Like nform::decide, but each claim is decided once.
  const Decision &decide(const z3::expr &claim);
  /// Invalid, with a model, if `condition` can hold.
  const Decision &refute(const z3::expr &condition) {
    return decide(!condition);
  }
  static bool holdsIn(const z3::model &model, const z3::expr &condition) {
    return condition.is_true() || model.eval(condition, true).is_true();
  }
  z3::expr truth(bool value) { return solverContext.bool_val(value); }

  ScalarOp scalarOpOf(const Node &op);
  Symbolic symbolicOf(const Node &constant) {
    return {constant.type, *constant.value, truth(false)};
  }

  MLIRContext &context;
  const Budget budget;
  /// The scalar types to try.
  const SmallVector<Type> types;
  z3::context solverContext;
  Encoder encoder{solverContext};

private:
  struct Numbers;

  Type parseType(StringRef text);
  std::vector<SmallVector<Type>> typings(const TermPattern &pattern,
                                         bool distinctPlaceholders);
  Tree build(const RuleTerm &term, Instance &instance, bool isResult);
  bool matchTerm(const RuleTerm &term, const Tree &tree, Instance &instance,
                 bool sharesOps);
  void addGuard(Instance &instance);
  /// `constantAt` gives the tree for a slot that holds a constant of a type.
  Instance instantiate(const TermPattern &pattern, ArrayRef<Type> typing,
                       function_ref<Tree(size_t, Type)> constantAt);

  llvm::StringMap<Type> parsedTypes;
  std::map<std::string, z3::expr> constants;
  /// By the id of the claim, which is kept so that the id is not used again.
  std::map<unsigned, std::pair<z3::expr, Decision>> decisions;
};

/// `a && b`, without a literal `true`.
z3::expr both(const z3::expr &a, const z3::expr &b);
z3::expr substitute(z3::expr term, const z3::expr &from, const z3::expr &to);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_ALGEBRA_H
