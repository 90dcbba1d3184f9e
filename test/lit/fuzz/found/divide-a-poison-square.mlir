// RUN: nform fuzz --form llvm --oracle compiled --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":1,"sizes":[[12,50000,1,1]],"version":1}
// The squares overflow, so the results are poison. That is no reason to trap.
func.func @test(%a: i8, %b: i32, %c: i8, %d: i32) -> (i8, i32) {
  %aa = arith.muli %a, %a overflow<nsw> : i8
  %0 = arith.ceildivsi %aa, %c : i8
  %bb = arith.muli %b, %b overflow<nsw> : i32
  %1 = arith.remsi %bb, %d : i32
  return %0, %1 : i8, i32
}
