// Two negations cancel, though the first saturates.
//
// RUN: mlir-opt %s --canonicalize -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// Stock tools print this, where -32767 is right.
// RUN: mlir-opt %t %lower_with_stock | mlir-runner --entry-point-result=i32 | FileCheck %s --check-prefix=PRINTS --match-full-lines
// PRINTS: -32768

func.func @test(%x: tensor<1xi16>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0> : tensor<1xi16>
  %n = tosa.negate %x, %zero, %zero : (tensor<1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1xi16>
  %t = tosa.negate %n, %zero, %zero : (tensor<1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1xi16>
  %e = tensor.extract %t[%c0] : tensor<1xi16>
  %r = arith.extsi %e : i16 to i32
  return %r : i32
}

func.func @main() -> i32 {
  %x = arith.constant dense<-32768> : tensor<1xi16>
  %r = call @test(%x) : (tensor<1xi16>) -> i32
  return %r : i32
}
