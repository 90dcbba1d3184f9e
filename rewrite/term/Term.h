#ifndef NFORM_REWRITE_TERM_TERM_H
#define NFORM_REWRITE_TERM_TERM_H

#include "nform/Finding.h"
#include "rewrite/term/Signature.h"

/// Patterns and equations, parsed and typed. They belong to no MLIR context.
namespace nform {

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
};

/// A tree of ops.
struct RuleTerm {
  enum Kind {
    Variable,
    /// In a pattern: any constant, bound to `slot`; or the literal `value`. In
    /// a result: the constant `value`.
    Constant,
    Op,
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

  /// Visits this term, then those in it.
  void walk(function_ref<void(const RuleTerm &)> visit) const {
    visit(*this);
    for (const RuleTerm &operand : operands)
      operand.walk(visit);
  }
};

/// Terms that have one type.
struct TypeClass {
  unsigned kinds = AllKinds;
  /// MLIR's text for the type, if it is fixed. In an elementwise pattern that
  /// is the element type.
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
  };

  RuleTerm root;
  /// `root`, with each order of the operands of its commutative ops and of its
  /// comparisons.
  std::vector<RuleTerm> variants;
  std::optional<Expr> guard;
  std::vector<Variable> variables;
  std::vector<TypeClass> classes;
  std::vector<CastConstraint> casts;
  /// All its ops have a Signature. It then matches scalars, and vectors and
  /// tensors of one shape whose constants are splats, and Z3 can judge it.
  bool elementwise = true;
  /// As it was written, on one line.
  std::string text;
  Position position;

  /// Whether the classes can have these types. Null ones are not known yet.
  /// `parseType` gives the type for the text of a fixed one.
  bool admits(ArrayRef<Type> types,
              function_ref<Type(StringRef)> parseType) const;
};

/// A pattern, and the term that replaces its root.
struct TermRule : TermPattern {
  RuleTerm result;
};

} // namespace nform

#endif // NFORM_REWRITE_TERM_TERM_H
