// RUN: nform fuzz --form folded --form in-registers --replay %s
// MLIR prints these sums without their brackets, and then reads constants.
func.func @test(%n: index, %a: memref<3xi32>) -> index {
  affine.for %i = 0 to %n {
    %x = affine.load %a[-%i + (%i + 1)] : memref<3xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[-%i + (%i + 1)] : memref<3xi32>
  }
  affine.for %i = 0 to %n {
    %unused = arith.addi %i, %i : index
    %x = affine.load %a[0] : memref<3xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[0] : memref<3xi32>
  }
  %c = affine.apply affine_map<()[s] -> (-s + (s - 4))>()[%n]
  return %c : index
}
