#ifndef NFORM_SEMANTICS_TD
#define NFORM_SEMANTICS_TD

include "mlir/IR/OpBase.td"

def Nform_SemanticsInterface : OpInterface<"SemanticsInterface"> {
  let cppNamespace = "::nform";
  let description = [{
    Gives an op a meaning, for the prover and the interpreter alike: the op
    expands into ops that have one. The expansion is trusted.
  }];
  let methods = [
    InterfaceMethod<[{
        Builds ops that do what this one does, and returns a value for each of
        its results. It may move the op's regions but must not erase the op. One
        that fails must leave the IR as it was; the op then has no semantics.
      }],
      "::mlir::FailureOr<::llvm::SmallVector<::mlir::Value>>", "expand",
      (ins "::mlir::OpBuilder &":$builder)>
  ];
}

#endif // NFORM_SEMANTICS_TD
