// One step stands for the usual tail of passes, and handles outlive it.
// RUN: nform apply %s 2>%t.err | FileCheck %s --implicit-check-not=scf.
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// CHECK: llvm.func @double
// CHECK: llvm.func @_mlir_ciface_double

// RUN: nform run %s --schedule %s --arg '0=[1, 2, 3, 4, 5]' | FileCheck %s --check-prefix=RAN
// RAN: result0: 5xf32 = [2, 4, 6, 8, 10]
// RAN: results agree: 5 elements, all equal

// RUN: sed 's/to "loops"/to "folded"/' %s | %exits 2 nform apply - 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: error: 'transform.nform.lower' op lowers to "bufferized", "loops" or "llvm"
// RUN: sed 's/lower %%root to/lower %%loop to/' %s | %exits 1 nform apply - 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: it needs a handle to a module, or to all the functions of one

module attributes {transform.with_named_sequence} {
  func.func @double(%a: tensor<?xf32>) -> tensor<?xf32> {
    // REMARK: transform-op.mlir:[[# @LINE + 1]]:{{.*}} the tile loop
    %r = linalg.add ins(%a, %a : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
    return %r : tensor<?xf32>
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %add tile_sizes [2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.nform.lower %root to "loops"
    transform.debug.emit_remark_at %loop, "the tile loop" : !transform.any_op
    transform.nform.lower %root : !transform.any_op
    transform.yield
  }
}
