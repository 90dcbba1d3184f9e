// A widening product of constants is folded in the narrow type.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where 2785110 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: 32598

func.func @test(%i: index) -> i32 {
  %a = arith.constant dense<10922> : tensor<1xi16>
  %b = arith.constant dense<255> : tensor<1xi16>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %t = tosa.mul %a, %b, %shift : (tensor<1xi16>, tensor<1xi16>, tensor<1xi8>) -> tensor<1xi32>
  %r = tensor.extract %t[%i] : tensor<1xi32>
  return %r : i32
}

func.func @main() -> i32 {
  %i = arith.constant 0 : index
  %r = call @test(%i) : (index) -> i32
  return %r : i32
}
