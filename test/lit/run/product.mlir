// The model cannot multiply two sizes, so it is left to the checked run to tell.
// RUN: nform run %s --arg 0=6 --arg 1=2 --arg 2=3 | FileCheck %s --check-prefix=FITS
// FITS: arg0: 6xindex = [0, 1, 2, 3, 4, 5]
// RUN: %exits 1 nform run %s --arg 0=6 --arg 1=3 --arg 2=3 2>&1 | FileCheck %s --check-prefix=OVER
// OVER: error: write out of bounds in dimension 0: index 6, size 6
func.func @flat(%a: memref<?xindex>, %m: index, %n: index) {
  %count = arith.muli %m, %n : index
  affine.for %i = 0 to %count {
    affine.store %i, %a[%i] : memref<?xindex>
  }
  return
}
