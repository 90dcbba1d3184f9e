#ifndef NFORM_SEMANTICS_H
#define NFORM_SEMANTICS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

// A dialect that uses only this header need not link nform.
namespace nform {
namespace detail {

struct SemanticsTraits {
  using Results = mlir::FailureOr<llvm::SmallVector<mlir::Value>>;
  struct Concept {
    Results (*expand)(const Concept *, mlir::Operation *, mlir::OpBuilder &);
  };
  template <typename OpT>
  struct Model : Concept {
    using Interface = class SemanticsInterface;
    Model()
        : Concept{[](const Concept *, mlir::Operation *op,
                     mlir::OpBuilder &builder) {
            return Results(llvm::cast<OpT>(op).expand(builder));
          }} {}
  };
  template <typename Derived>
  struct FallbackModel : Concept {
    using Interface = class SemanticsInterface;
    FallbackModel()
        : Concept{[](const Concept *self, mlir::Operation *op,
                     mlir::OpBuilder &builder) {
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
    : public mlir::OpInterface<SemanticsInterface, SemanticsTraits> {
public:
  using OpInterface::OpInterface;

  /// Builds ops that do what this one does, and returns a value for each of its
  /// results. It may move the op's regions but must not erase the op. One that
  /// fails must leave the IR as it was; the op then has no semantics.
  SemanticsTraits::Results expand(mlir::OpBuilder &builder) {
    return getImpl()->expand(getImpl(), getOperation(), builder);
  }
};

} // namespace detail

using detail::SemanticsInterface;

} // namespace nform

#endif // NFORM_SEMANTICS_H
