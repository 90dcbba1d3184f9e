// The proof of this fold must not spell out a product of 2^62 factors.
// RUN: nform normalize %s --form folded --memory 500 | FileCheck %s

// CHECK-NOT: arith.select
// CHECK: return %arg0
func.func @unused_power(%x: i64) -> i64 {
  %true = arith.constant true
  %power = math.ipowi %x, %x : i64
  %chosen = arith.select %true, %x, %power : i64
  return %chosen : i64
}
