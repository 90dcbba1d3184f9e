// Some x86 processors have an instruction that rounds to bf16, and flushes
// subnormal numbers to zero. No code may use it, here or for such a processor.
// RUN: nform run %s --arg '0=[1e-39, -1e-39]' --print | FileCheck %s
// RUN: nform compile %s --cpu znver4 --target object -o %t.avx512
// RUN: nform compile %s --cpu sierraforest --target object -o %t.avx2
// RUN: llvm-objdump -d %t.avx512 %t.avx2 | FileCheck %s --check-prefix=CODE --implicit-check-not=vcvtne

// CHECK: [11, -32757]
// CODE-COUNT-2: <_mlir_ciface_narrow>:
func.func @narrow(%x: tensor<2xf32>) -> tensor<2xi16> {
  %short = arith.truncf %x : tensor<2xf32> to tensor<2xbf16>
  %bits = arith.bitcast %short : tensor<2xbf16> to tensor<2xi16>
  return %bits : tensor<2xi16>
}
