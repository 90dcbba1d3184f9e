// RUN: nform fuzz --form llvm --oracle compiled --replay %s
// LLVM folds each select into its masked load, which then follows the store.
// END.
func.func @lanes(%new: vector<8xf64>, %buffer: memref<8xf64>, %mask: vector<8xi1>) -> vector<8xf64> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %old = vector.transfer_read %buffer[%c0], %pad, %mask {in_bounds = [true]} : memref<8xf64>, vector<8xf64>
  vector.store %new, %buffer[%c0] : memref<8xf64>, vector<8xf64>
  %either = arith.select %mask, %old, %new : vector<8xi1>, vector<8xf64>
  return %either : vector<8xf64>
}

// Here the vectorizer makes the masked load, if the machine has one.
func.func @swap(%a: memref<?xi32>, %b: memref<64xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %five = arith.constant 5 : i32
  scf.for %i = %c0 to %c64 step %c1 {
    %x = memref.load %b[%i] : memref<64xi32>
    %swaps = arith.cmpi sgt, %x, %five : i32
    %y = scf.if %swaps -> i32 {
      %old = memref.load %a[%i] : memref<?xi32>
      memref.store %x, %a[%i] : memref<?xi32>
      scf.yield %old : i32
    } else {
      %twice = arith.addi %x, %x : i32
      scf.yield %twice : i32
    }
    memref.store %y, %b[%i] : memref<64xi32>
  }
  return
}
