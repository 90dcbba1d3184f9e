// RUN: nform fuzz --form llvm --replay %s
// RUN: nform compile %s --target c | FileCheck %s
// C has no instruction for these either: each lane's element is named with its stride.
// CHECK-NOT: + lane]
// END.
!gaps = memref<5x8xf32, strided<[40, 4], offset: ?>>
!any = memref<5x8xf32, strided<[?, ?], offset: ?>>

func.func @masked(%m: !gaps, %on: memref<4xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = vector.load %on[%c0] : memref<4xi1>, vector<4xi1>
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %v = vector.maskedload %m[%c1, %c1], %k, %ones : !gaps, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%c0, %c1], %k, %v : !gaps, vector<4xi1>, vector<4xf32>
  return
}

func.func @packed(%m: !gaps) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %v = vector.expandload %m[%c1, %c1], %k, %ones : !gaps, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%c0, %c0], %k, %v : !gaps, vector<4xi1>, vector<4xf32>
  return
}

func.func @indexed(%m: !any) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %at = arith.constant dense<[3, 0, -1, 5]> : vector<4xi32>
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %v = vector.gather %m[%c1, %c1][%at], %k, %ones : !any, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%c0, %c1][%at], %k, %v : !any, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return
}

// The indices run on into other rows.
func.func @tile(%m: memref<5x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant dense<[[true, false, true], [true, true, false]]> : vector<2x3xi1>
  %at = arith.constant dense<[[9, 0, 2], [-3, 20, 4]]> : vector<2x3xindex>
  %ones = arith.constant dense<1.0> : vector<2x3xf32>
  %v = vector.maskedload %m[%c1, %c1], %k, %ones : memref<5x8xf32>, vector<2x3xi1>, vector<2x3xf32> into vector<2x3xf32>
  vector.scatter %m[%c1, %c0][%at], %k, %v : memref<5x8xf32>, vector<2x3xindex>, vector<2x3xi1>, vector<2x3xf32>
  return
}
