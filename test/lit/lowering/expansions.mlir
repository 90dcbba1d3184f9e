// RUN: nform run %s --arg '0=[[1, -1e-40], [inf, -1.2e-38]]' --arg 1=3 --arg 2=4 --repeat 2 | FileCheck %s

// What the code prints is shown once.
// CHECK:      ( ( 1, 0 ), ( 0, 1 ) )
// CHECK-NEXT: result0: f32 = 5
// CHECK-NEXT: result1: f32 = 4
func.func @main(%x: vector<2x2xf32>, %a: f32, %b: f32) -> (f32, f32) {
  %normal = math.isnormal %x : vector<2x2xf32>
  vector.print %normal : vector<2x2xi1>
  %z = complex.create %a, %b : complex<f32>
  %length = complex.abs %z : complex<f32>
  %clamped = math.clampf %length to [%a, %b] : f32
  return %length, %clamped : f32, f32
}
