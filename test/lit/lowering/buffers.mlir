// RUN: nform compile %s --schedule none --stop-at bufferized | FileCheck %s
// RUN: nform compile %s --schedule none --stop-at llvm | FileCheck %s --check-prefix=LLVM

// The argument is copied once. The loop then works in place, and its temporary
// is freed in it.
// CHECK-LABEL: func @tiles
// CHECK:         %[[RESULT:.*]] = memref.alloc
// CHECK-NEXT:    memref.copy %arg0, %[[RESULT]]
// CHECK-NEXT:    scf.for %{{[a-z0-9]+}} = %{{[a-z0-9]+}} to %{{[a-z0-9]+}} step %{{[a-z0-9]+}} {
// CHECK-NOT:       memref.copy
// CHECK:           %[[TEMPORARY:.*]] = memref.alloc
// CHECK-NOT:       memref.copy
// CHECK:           memref.dealloc %[[TEMPORARY]]
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[RESULT]]

// In the end the temporary is one slot of the stack.
// LLVM-LABEL: llvm.func @tiles
// LLVM-NOT:     llvm.br
// LLVM:         llvm.alloca
// LLVM-NOT:     llvm.call @free
// LLVM:         llvm.return
func.func @tiles(%a: tensor<64xf32>) -> tensor<64xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %r = scf.for %i = %c0 to %c64 step %c8 iter_args(%all = %a) -> tensor<64xf32> {
    %tile = tensor.extract_slice %all[%i] [8] [1] : tensor<64xf32> to tensor<8xf32>
    %empty = tensor.empty() : tensor<8xf32>
    %ones = linalg.fill ins(%one : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
    %sum = linalg.add ins(%tile, %ones : tensor<8xf32>, tensor<8xf32>) outs(%tile : tensor<8xf32>) -> tensor<8xf32>
    %next = tensor.insert_slice %sum into %all[%i] [8] [1] : tensor<8xf32> into tensor<64xf32>
    scf.yield %next : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}

// A slot in a loop must not take more stack on each trip: these would take 8 GB.
// RUN: nform run %s --function slots --arg 0=1000000 --arg 1=1000 --repeat 0 | FileCheck %s --check-prefix=SLOTS
// SLOTS: result0: index = 499999500000
func.func @slots(%trips: index, %size: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%sum = %c0) -> index {
    %slot = memref.alloca(%size) : memref<?xindex>
    %place = arith.remui %i, %size : index
    %same = arith.remsi %i, %size : index
    memref.store %i, %slot[%place] : memref<?xindex>
    %term = memref.load %slot[%same] : memref<?xindex>
    %next = arith.addi %sum, %term : index
    scf.yield %next : index
  }
  return %r : index
}

// Every other row is no buffer of the identity layout, whatever its sizes.
// CHECK-LABEL: func @rows_with_gaps
// CHECK:         %[[ROWS:.*]] = memref.subview
// CHECK-NOT:     memref.cast
// CHECK:         memref.copy %[[ROWS]]
func.func @rows_with_gaps(%a: tensor<14x?xi32>, %n: index) -> tensor<?x?xi32> {
  %rows = tensor.extract_slice %a[0, 0] [%n, %n] [2, 1] : tensor<14x?xi32> to tensor<?x?xi32>
  return %rows : tensor<?x?xi32>
}
