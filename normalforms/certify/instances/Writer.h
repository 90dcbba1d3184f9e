#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_WRITER_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_WRITER_H

#include "normalforms/certify/instances/Instance.h"
#include "rewrite/term/Build.h"

namespace nform::certify {

/// Writes one instance. Its functions return null at a dead end.
class InstanceWriter : public terms::TermBuilder {
public:
  /// The type that an op needs of an operand.
  struct Wanted {
    enum Container { Any, Scalar, Tensor, Vector };
    static Wanted like(Value value);

    Container container = Any;
    Type element;
    std::optional<int64_t> rank;
    /// Of a vector.
    ArrayRef<int64_t> shape;
    /// Poison here is undefined behaviour.
    bool isControl = false;
  };

  InstanceWriter(const TermPattern &pattern, const InstanceRecipe &recipe,
                 ProgramInstance &made, terms::Bindings &bound,
                 terms::Spellings &spellings, OpBuilder &builder);

  /// Variables for ops that must be commutative.
  void noteCombiners(const RuleTerm &side);
  void writePattern();
  void writeChoice(const TermRule &rule);

private:
  using Values = SmallVector<Value, 3>;

  bool isGeneral() const { return !recipe.valuation; }
  unsigned choose(size_t count) { return count > 1 ? recipe.choose(count) : 0; }
  unsigned vary(size_t count);
  Type spelled(StringRef text);
  /// The full type that an annotation gives a term, or null.
  Type fixedType(const RuleTerm &term);
  Type chooseElement(const RuleTerm &term, Type hint);
  Type chooseType(const RuleTerm &term, const Wanted &wanted);
  terms::Numbers chooseAxes(char letter, size_t rank, bool adds);

  Value argument(Type type, bool isControl = false);
  /// An argument, or in a concrete instance its value.
  Value parameter(Type type);
  Value index(int64_t number);
  /// The same value, with no static size in its type if this is general.
  Value generalize(Value value);

  Value write(const RuleTerm &term, Wanted wanted);
  Value writeLeaf(const RuleTerm &term, const Wanted &wanted);
  bool writeOperands(const RuleTerm &term, StringRef letters,
                     const Wanted &result, Values &operands);
  Value writeElementwise(const RuleTerm &term, Wanted wanted);
  bool bindOp(StringRef name, size_t arity, Type element);
  Value writeOperator(const RuleTerm &term, const Wanted &wanted);

  // For ops that the language knows only by name.
  Value writeForeign(const RuleTerm &term, const Wanted &wanted);
  bool chooseAttributes(const RuleTerm &term, OperationState &state);
  Attribute chooseMixedList(size_t length, size_t &dynamicLeft, bool mayDrop);
  Type foreignType(const RuleTerm &term, OperationState &state,
                   const Wanted &wanted);
  bool liftNumbers(OperationState &state, const llvm::SmallBitVector &dropped);
  Operation *writeRegionOp(const RuleTerm &term);

  Value makeConstant(const RuleTerm &term) override;
  Value makeForeign(const RuleTerm &term, OperationState &state,
                    Type type) override;
  Value emitGuard();

  const InstanceRecipe &recipe;
  ProgramInstance &made;
  /// By class: the element type, and a value that has it.
  SmallVector<Type> elements;
  SmallVector<Value> examples;
  /// By slot: the scalar that a constant is made of.
  SmallVector<Value> scalars;
  llvm::StringSet<> combiners;
  /// Where the constants of the result have values.
  Value defined;
};

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_WRITER_H
