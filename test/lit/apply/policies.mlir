// Tiles of 4 divide no size of this matmul. Each policy gives static tiles.
// RUN: split-file %s %t
// RUN: %schedule '$op = transform.structured.match interface{LinalgOp} in $root : (@N) -> @N' \
// RUN:   'nform.tile $op sizes [4, 4, 4] policy "POLICY"' 'transform.structured.vectorize $op : @N' > %t/tile.mlir

// RUN: sed s/POLICY/peel/ %t/tile.mlir | nform apply - %S/Inputs/matmul.mlir --verify | FileCheck %s --check-prefix=PEEL
// PEEL-NOT: vector.mask
// PEEL:     vector<4x4x4xf32>
// PEEL:     linalg.matmul

// -0 times 0 leaves every sum as it is, so no flag is needed.
// RUN: sed s/POLICY/pad/ %t/tile.mlir | nform apply - %S/Inputs/matmul.mlir | FileCheck %s --check-prefix=PAD
// PAD:     arith.constant -0.0
// PAD:     tensor.pad
// PAD:     vector<4x4x4xf32>
// PAD-NOT: linalg.matmul

// RUN: sed s/POLICY/mask/ %t/tile.mlir | nform apply - %S/Inputs/matmul.mlir --verify | FileCheck %s --check-prefix=MASK
// MASK:     vector.mask
// MASK-NOT: linalg.matmul

// RUN: sed s/POLICY/clamp/ %t/tile.mlir | %exits 1 nform apply - %S/Inputs/matmul.mlir

// A minimum is padded with infinity. For a sum of exponentials no value is known.
// RUN: sed 's/POLICY/pad/; s/4, 4, 4/4, 4/' %t/tile.mlir > %t/pad.mlir
// RUN: nform apply %t/pad.mlir %t/min.mlir | FileCheck %s --check-prefix=MIN
// MIN: arith.constant 0x7F800000
// RUN: sed 's/%%r = arith.minimumf %%v/%%e = math.exp %%v : f32\n%%r = arith.addf %%e/' %t/min.mlir \
// RUN:   | %exits 1 nform apply %t/pad.mlir - 2>&1 | FileCheck %s --check-prefix=EXP
// EXP: error: cannot tile the op: no padding is known to leave its result as it is

// A reduction does not go into a forall.
// RUN: sed 's/policy "POLICY"/into_forall/' %t/tile.mlir | %exits 1 nform apply - %S/Inputs/matmul.mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACE
// RACE: error: cannot tile the op: the new order is not proved to give the same result

//--- min.mlir
func.func @min(%a: tensor<6x7xf32>, %b: tensor<6xf32>) -> tensor<6xf32> {
  %min = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                         iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<6x7xf32>) outs(%b : tensor<6xf32>) {
  ^bb0(%v: f32, %m: f32):
    %r = arith.minimumf %v, %m : f32
    linalg.yield %r : f32
  } -> tensor<6xf32>
  return %min : tensor<6xf32>
}
