// RUN: nform run %root/examples/kernels/linalg/matmul-dynamic.mlir --schedule %S/Inputs/tile.mlir --size 10 \
// RUN:   | FileCheck %s --check-prefix=AGREE
// AGREE:      results agree: 100 elements, all equal
// AGREE-NEXT: original: {{.*}} (best of
// AGREE-NEXT: scheduled: {{.*}} times as fast

// RUN: %exits 1 nform run %S/Inputs/shift.mlir --schedule %S/Inputs/tile.mlir 2>&1 | FileCheck %s --check-prefix=DIFFER
// RUN: %exits 1 nform run %S/Inputs/shift.mlir --schedule %S/Inputs/tile.mlir --reassociate 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIFFER
// DIFFER: results differ
// DIFFER: shift.mlir:2:1: error: arg0[2, 3] is {{.*}}, but {{.*}} with the schedule; {{[0-9]+}} of its 81 elements differ

// Tiling this sum reorders it.
// DEFINE: %{sum} = nform run %s --schedule %S/Inputs/tile.mlir --repeat 0
// RUN: %exits 1 %{sum}
// RUN: %{sum} --reassociate | FileCheck %s --check-prefix=ROUNDING
// ROUNDING: results agree: 1 elements, equal up to a rounding error of
// RUN: %{sum} --tolerance 1e-3
// RUN: %exits 1 %{sum} --reassociate --tolerance 0

// RUN: %{sum} --arg '0=[[nan, 1], [2, 3]]' 2>&1 | FileCheck %s --check-prefix=NAN
// NAN: results agree
// NAN: warning: most results are NaN

// A saved witness replays.
// RUN: nform apply %S/Inputs/tile.mlir %S/Inputs/shift.mlir -o %t.tiled
// RUN: %exits 1 nform verify %S/Inputs/shift.mlir %t.tiled --witness %t.witness
// RUN: nform run %S/Inputs/shift.mlir --witness %t.witness
// RUN: %exits 1 nform run %t.tiled --witness %t.witness
// RUN: %exits 1 nform run %S/Inputs/shift.mlir --schedule %S/Inputs/tile.mlir --witness %t.witness

func.func @sum(%a: tensor<?x?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.addf } ins(%a : tensor<?x?xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %r : tensor<f32>
}
