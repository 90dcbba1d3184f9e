// The new subscript takes an op, and the measure must fall all the same.
// RUN: nform normalize %s --form forall-nest --check-measure --verify | FileCheck %s

// CHECK: memref.alloc({{.*}}) : memref<?x6xi32>
func.func @offset_loop(%high: index, %out: memref<2xi32>, %low: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %low to %high step %c1 {
    %scratch = memref.alloc() : memref<6xi32>
    %x = memref.load %scratch[%i] : memref<6xi32>
    memref.store %x, %scratch[%i] : memref<6xi32>
    scf.for %j = %low to %high step %c1 {
      memref.store %x, %out[%j] : memref<2xi32>
    }
  }
  return
}
