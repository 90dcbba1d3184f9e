#ifndef NFORM_VERIFY_SEMANTICS_H
#define NFORM_VERIFY_SEMANTICS_H

#include "support/Finding.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace nform {
namespace detail {

struct SemanticsTraits {
  using Results = FailureOr<SmallVector<Value>>;
  struct Concept {
    Results (*expand)(const Concept *, Operation *, OpBuilder &);
  };
  template <typename OpT>
  struct Model : Concept {
    using Interface = class SemanticsInterface;
    Model()
        : Concept{[](const Concept *, Operation *op, OpBuilder &builder) {
            return Results(cast<OpT>(op).expand(builder));
          }} {}
  };
  template <typename Derived>
  struct FallbackModel : Concept {
    using Interface = class SemanticsInterface;
    FallbackModel()
        : Concept{[](const Concept *self, Operation *op, OpBuilder &builder) {
            return Results(
                static_cast<const Derived *>(self)->expand(op, builder));
          }} {}
  };
  template <typename Derived, typename OpT>
  struct ExternalModel : FallbackModel<Derived> {
    using ConcreteEntity = OpT;
  };
};

/// Gives an op of the user's a meaning, for the prover and the interpreter
/// alike: the op spells itself out in ops that have one. The expansion is
/// trusted.
///
/// Either give the op `SemanticsInterface::Trait` and a method `expand`, or
/// attach a `SemanticsInterface::ExternalModel` to it.
class SemanticsInterface
    : public OpInterface<SemanticsInterface, SemanticsTraits> {
public:
  using OpInterface::OpInterface;

  /// Builds ops that do what this one does, and returns a value for each of its
  /// results. It may move the op's regions but must not erase the op. One that
  /// fails must leave the IR as it was; the op then has no semantics.
  SemanticsTraits::Results expand(OpBuilder &builder) {
    return getImpl()->expand(getImpl(), getOperation(), builder);
  }
};

} // namespace detail

using detail::SemanticsInterface;

/// Whether `expandSemantics` has anything to do under `root`.
bool needsExpansion(Operation *root);

/// Replaces the ops under `root` that implement SemanticsInterface by their
/// expansions, and those in turn. Call it on a clone. Throws an InputError if
/// an expansion has the wrong types or never ends.
void expandSemantics(Operation *root);

} // namespace nform

#endif // NFORM_VERIFY_SEMANTICS_H
