// RUN: mlir-opt %s --math-expand-ops -o %t
// RUN: %exits 1 nform verify %s %t

func.func @f(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.fma %x, %y, %z : f32
  return %r : f32
}
