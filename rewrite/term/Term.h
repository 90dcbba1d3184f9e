#ifndef NFORM_REWRITE_TERM_TERM_H
#define NFORM_REWRITE_TERM_TERM_H

#include "nform/Finding.h"
#include "rewrite/term/Signature.h"

/// Patterns and equations, parsed and typed. They belong to no MLIR context.
namespace nform {
namespace terms {
struct Fact;
struct Operator;
} // namespace terms

/// An expression: a rule's guard or constant, a constraint on parameters, or a
/// fact. Integers are exact, and a test is 0 or 1. Floats round as their type
/// does.
struct Expr {
  enum Kind {
    // Leaves. All but the first two are about the variable in `slot`.
    Integer,
    Real,
    Constant,
    Unsigned,
    Width,
    SignedMin,
    SignedMax,
    UnsignedMax,
    // One operand.
    Negate,
    Complement,
    Not,
    Abs,
    Log2,
    IsPow2,
    // Two operands.
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// Never negative.
    Modulo,
    FloorDivide,
    CeilDivide,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    Less,
    LessEqual,
    Equal,
    And,
    Or,
    // Only in arithmetic on lists, which `Arithmetic` never sees.
    /// The variable `name`.
    List,
    /// The function or fact `name`.
    Call,
  };
  Kind kind = Integer;
  std::vector<Expr> operands;
  /// Signed, and no wider than it needs to be.
  APInt integer = APInt();
  /// The text of a Real, sign included.
  std::string real;
  unsigned slot = 0;
  /// For a comparison of floats: a variable of their type.
  std::optional<unsigned> floatSlot;
  std::string name;

  /// Whether `test` holds of this or of one of its parts.
  bool has(function_ref<bool(const Expr &)> test) const {
    return test(*this) || llvm::any_of(operands, [&](const Expr &operand) {
             return operand.has(test);
           });
  }
};

/// A tree of ops.
struct RuleTerm {
  enum Kind {
    Variable,
    /// In a pattern: any constant, bound to `slot`; or the literal `value`. In
    /// a result: the constant `value`.
    Constant,
    Op,
    /// `xs...`: the remaining operands, bound to `slot`.
    Rest,
    /// A whole result: the region `name` in line, with these arguments.
    Inline,
    /// A whole result, for an op that has none.
    Nothing,
  };
  /// `name = value`, or `name = $variable`. The value is MLIR's text.
  struct Attribute {
    std::string name;
    std::string value;
    bool isVariable() const { return value.starts_with('$'); }
  };

  Kind kind = Variable;
  /// An index into TermPattern::classes.
  unsigned typeClass = 0;
  /// An index into TermPattern::variables.
  unsigned slot = 0;
  std::shared_ptr<const Expr> value;

  std::string name;
  const Signature *signature = nullptr;
  StringRef predicate;
  /// In a pattern the op has at least these flags; in a result, just these.
  unsigned flags = 0;
  std::vector<Attribute> attributes;
  std::vector<RuleTerm> operands;
  /// The op may have more operands than those listed.
  bool isOpen = false;

  /// For `slice{...}(x)` and the like. `name` is then that of MLIR's op.
  const terms::Operator *tensorOperator = nullptr;
  std::vector<Expr> lists;
  /// What a reduction applies: the name of an op, or a variable.
  std::string combiner;
  /// A variable for each region, `_` for any, or nothing for an empty one.
  std::vector<std::string> regions;
  /// The slot of `t`, in `t = TERM`.
  std::optional<unsigned> alias;
  /// Its place in the pattern as written.
  unsigned number = 0;

  /// `$f(x)`: any elementwise op.
  bool isOpVariable() const { return kind == Op && name.starts_with('$'); }
  /// An op that the language knows only by its name.
  bool isForeign() const {
    return kind == Op && !signature && !tensorOperator && !isOpVariable();
  }

  /// Visits this term, then those in it.
  void walk(function_ref<void(const RuleTerm &)> visit) const {
    visit(*this);
    for (const RuleTerm &operand : operands)
      operand.walk(visit);
  }
  bool has(function_ref<bool(const RuleTerm &)> test) const {
    bool found = false;
    walk([&](const RuleTerm &term) { found |= test(term); });
    return found;
  }
};

/// Terms that have one type.
struct TypeClass {
  unsigned kinds = AllKinds;
  /// MLIR's text for the type, if it is fixed. In a pattern that is elementwise
  /// or no tree, that is the element type.
  std::string fixed;

  /// The text of the one type that the class can have, or nothing.
  StringRef onlyType() const {
    if (fixed.empty() && (kinds == BoolKind || kinds == IndexKind))
      return kinds == BoolKind ? "i1" : "index";
    return fixed;
  }
};

/// What a cast demands of the types of its operand and its result.
struct CastConstraint {
  Signature::Shape shape;
  unsigned from, to;
  bool holds(Type source, Type result) const;
};

struct TermPattern {
  struct Variable {
    std::string name;
    bool isConstant;
    unsigned typeClass;
    bool isVariadic = false;
    /// It names a term of the pattern.
    bool isAlias = false;
  };
  /// `invariant(x)` and the like, as a guard demands it.
  struct Demand {
    const terms::Fact *fact;
    SmallVector<unsigned, 2> slots;
    bool isNegated;
  };

  RuleTerm root;
  /// `root`, with each order of the operands of its commutative ops and of its
  /// comparisons.
  std::vector<RuleTerm> variants;
  /// The parts of its guard: on constants, on lists, and on where values are.
  std::optional<Expr> guard;
  std::vector<Expr> conditions;
  std::vector<Demand> facts;
  std::vector<Variable> variables;
  std::vector<TypeClass> classes;
  std::vector<CastConstraint> casts;
  /// All its ops have a Signature. It then matches scalars, and vectors and
  /// tensors of one shape whose constants are splats, and Z3 can judge it.
  bool elementwise = true;
  /// It is a fixed tree of named ops: it has no tensor operator, list, alias or
  /// region, and no variable for an op or for several operands. If it is not,
  /// a class is an element type, and the shapes of its terms may differ.
  bool isTree = true;
  /// As it was written, on one line.
  std::string text;
  Position position;

  /// Whether the classes can have these types. Null ones are not known yet.
  /// `parseType` gives the type for the text of a fixed one.
  bool admits(ArrayRef<Type> types,
              function_ref<Type(StringRef)> parseType) const;
  /// The names that its root may have.
  std::vector<std::string> roots() const;
};

/// A pattern, and the term that replaces its root.
struct TermRule : TermPattern {
  RuleTerm result;

  /// Whether `test` holds of a term on either side.
  bool has(function_ref<bool(const RuleTerm &)> test) const {
    return root.has(test) || result.has(test);
  }
};

} // namespace nform

#endif // NFORM_REWRITE_TERM_TERM_H
