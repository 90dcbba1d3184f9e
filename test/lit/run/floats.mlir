// Nothing is fused or reordered unless a flag grants it.
// RUN: nform compile %s | FileCheck %s --check-prefix=STRICT --implicit-check-not=contract --implicit-check-not=reassoc --implicit-check-not=llvm.fm
// STRICT: fadd float
// RUN: nform compile %s --fma | FileCheck %s --check-prefix=FMA --implicit-check-not=reassoc
// FMA: fadd contract float
// RUN: nform compile %s --reassociate | FileCheck %s --check-prefix=FREE
// FREE: fadd reassoc contract <{{[0-9]+}} x float>

// (1 + 2^-12)^2 - 1 is 2^-11 if the product is rounded, and 2^-24 more if not.
// RUN: nform run %s --function dot --arg '0=[1.000244140625]' --arg 1=-1 | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: result0: f32 = 0.00048828125{{$}}
func.func @dot(%a: memref<?xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %r = affine.for %i = 0 to %n iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : memref<?xf32>
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// RUN: nform run %s --function zeros --arg '0=[-0.0, -0.0]' | FileCheck %s --check-prefix=ZERO
// ZERO: result0: f32 = -0
func.func @zeros(%a: vector<2xf32>) -> f32 {
  %r = vector.reduction <add>, %a : vector<2xf32> into f32
  return %r : f32
}
