#ifndef NFORM_REWRITE_TERM_BUILD_H
#define NFORM_REWRITE_TERM_BUILD_H

#include "rewrite/term/Bindings.h"

namespace nform::terms {

/// Makes the ops for terms, at the builder's place.
class TermBuilder {
public:
  TermBuilder(const TermPattern &pattern, Bindings &bound, Spellings &spellings,
              OpBuilder &builder, Location location)
      : pattern(pattern), bound(bound), spellings(spellings), builder(builder),
        location(location), adaptsShapes(!pattern.isTree) {}
  virtual ~TermBuilder() = default;

  /// Appends the values that are to replace the results of `root`; or for a
  /// region in line, its arguments. False if they are not valid.
  bool buildResult(const RuleTerm &result, Operation *root,
                   SmallVectorImpl<Value> &values);

  /// The scalar that each constant of the result is, or is a splat of.
  llvm::SmallDenseMap<const RuleTerm *, TypedAttr> constants;
  /// Why something is not valid.
  std::string problem;

protected:
  /// These return null if the op is not valid.
  Value createElementwise(const RuleTerm &term, ArrayRef<Value> operands,
                          Type element);
  Value createOperator(const Operator &known, const Application &applied);
  /// `type` is null if it is to be inferred.
  Value createForeign(OperationState &state, Type type);
  /// A value of the shape of `like`, all of whose elements are `scalar`.
  Value splat(Value scalar, Value like);
  /// Null if it is not known.
  Type elementOf(const RuleTerm &term);
  std::optional<ElementOp> combinerOf(const RuleTerm &term, Type element);

  virtual Value makeConstant(const RuleTerm &term);
  virtual Value makeForeign(const RuleTerm &, OperationState &state,
                            Type type) {
    return createForeign(state, type);
  }

  const TermPattern &pattern;
  Bindings &bound;
  Spellings &spellings;
  OpBuilder &builder;
  Location location;
  /// Constants take the shape of their neighbours, and casts reconcile static
  /// and dynamic sizes.
  bool adaptsShapes;

private:
  bool append(const RuleTerm &term, SmallVectorImpl<Value> &values);
  Value create(const RuleTerm &term, ArrayRef<Value> operands);
  Value checked(function_ref<Value()> make);
  Value invalid(const Twine &why) {
    problem = why.str();
    return {};
  }
};

/// The attributes of an op, such as a slice, in which each dynamic entry stands
/// for an operand. Those operands come last, in this order.
SmallVector<StringRef, 3> mixedListsOf(StringRef opName);

/// What a region of one block, or of none, passes to its op.
ValueRange yieldsOf(Region &region);

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_BUILD_H
