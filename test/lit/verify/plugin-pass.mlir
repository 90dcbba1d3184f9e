// The pass nform-verify runs a pipeline, and proves each of its passes.
// RUN: nform-opt %s --nform-verify='pipeline=func.func(affine-loop-tile{tile-size=4},lower-affine)' | FileCheck %s
// RUN: %plugin_host %s --load-pass-plugin=%build/lib/nform-plugin.so \
// RUN:   --pass-pipeline='builtin.module(nform-verify{pipeline=lower-affine,cse})' | FileCheck %s
// CHECK: scf.for

// RUN: nform-opt %s --nform-verify='pipeline=lower-affine,convert-scf-to-cf' | grep cf.cond_br
// RUN: not nform-opt %s --nform-verify='pipeline=convert-arith-to-emitc' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: pass convert-arith-to-emitc is not proved

// RUN: not nform-opt %root/examples/interchange/payload.mlir --nform-verify=pipeline=no-such-pass 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: error: {{.*}}unknown pass 'no-such-pass'
// RUN: not nform-opt %s --nform-verify 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error:

func.func @twice(%x: f32) -> f32 {
  %r = arith.addf %x, %x : f32
  return %r : f32
}

func.func @fill(%x: f32, %a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  return
}
