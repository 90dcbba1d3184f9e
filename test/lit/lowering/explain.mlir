// The steps follow from the ops that are present.
// RUN: nform compile %s --schedule none --explain -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=note
// CHECK: note: to 'bufferized': elementwise-to-linalg, for elementwise ops on tensors
// CHECK: note: to 'bufferized': bufferize, for ops on tensors
// CHECK: note: to 'loops': linalg-to-loops, for linalg.generic
// CHECK: note: to 'llvm': place-buffers, for memref.alloc
// CHECK: note: to 'llvm': expand-arithmetic, for math.erf
// CHECK: note: to 'llvm': loops-to-branches, for scf.for
// CHECK: note: to 'llvm': convert-to-llvm, for {{.*}}math.exp

// Each stage is in its form, and not yet in the next.
// RUN: %exits 1 nform check %s --form bufferized
// RUN: nform compile %s --schedule none --stop-at bufferized -o %t.buffers
// RUN: nform check %t.buffers --form bufferized
// RUN: %exits 1 nform check %t.buffers --form loops
// RUN: nform run %s --schedule none --stop-at loops -o %t.loops
// RUN: nform check %t.loops --form loops
// RUN: %exits 1 nform check %t.loops --form llvm
// RUN: nform compile %s --schedule none --stop-at llvm | nform check - --form llvm

// `normalize` takes the same way, and then has nothing left to do.
// RUN: nform normalize %s --form loops --check-measure | diff - %t.loops
// RUN: nform normalize %t.loops --form loops | diff - %t.loops
// RUN: nform normalize %s --form llvm --check-measure | mlir-translate --mlir-to-llvmir -o /dev/null

func.func @gelu_like(%x: tensor<?xf32>) -> tensor<?xf32> {
  %erf = math.erf %x : tensor<?xf32>
  %exp = math.exp %erf : tensor<?xf32>
  return %exp : tensor<?xf32>
}
