// RUN: rm -rf %t && mkdir %t
// DEFINE: %{npy} = %python %S/Inputs/npy.py
// RUN: %{npy} %t/rows.npy '<f4' False '(2, 3)' '<6f' 1 2 3 4 5 6
// RUN: %{npy} %t/columns.npy '>f4' True '(2, 3)' '>6f' 1 4 2 5 3 6
// RUN: nform run %s --arg 0=%t/rows.npy --save %t/out | FileCheck %s
// RUN: nform run %s --arg 0=%t/columns.npy | FileCheck %s
// CHECK: result0: 2x3xf32 = {{\[}}[-1, -2, -3], [-4, -5, -6]]

// What is saved reads back.
// RUN: nform run %s --arg 0=%t/out/result0.npy | FileCheck %s --check-prefix=BACK
// BACK: result0: 2x3xf32 = {{\[}}[1, 2, 3], [4, 5, 6]]
// RUN: head -c 127 %t/out/result0.npy | tail -c +11 | FileCheck %s --check-prefix=HEADER
// HEADER: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, ), }

// RUN: %{npy} %t/doubles.npy '<f8' False '(1, 3)' '<3d' 1 2 3
// RUN: %{npy} %t/short.npy '<f4' False '(2, 3)' '<2f' 1 2
// RUN: %{npy} %t/huge.npy '<f4' False '(4611686018427387904, 4)' '<0f'
// RUN: %{npy} %t/flat.npy '<f4' False '(2,)' '<2f' 1 2
// RUN: cp %s %t/text.npy
// RUN: %exits 2 nform run %s --arg 0=%t/doubles.npy 2>%t/err
// RUN: %exits 2 nform run %s --arg 0=%t/short.npy 2>>%t/err
// RUN: %exits 2 nform run %s --arg 0=%t/huge.npy 2>>%t/err
// RUN: %exits 2 nform run %s --arg 0=%t/flat.npy 2>>%t/err
// RUN: %exits 2 nform run %s --arg 0=%t/text.npy 2>>%t/err
// RUN: %exits 2 nform run %s --arg 0=%t/missing.npy 2>>%t/err
// RUN: FileCheck %s --check-prefix=BAD < %t/err
// BAD: doubles.npy: error: holds elements of type float64, but f32 needs float32
// BAD: short.npy: error: has 8 bytes of data, but its shape needs 24
// BAD: huge.npy: error: has 0 bytes of data
// BAD: the shape (2) does not fit tensor<?x?xf32>
// BAD: text.npy: error: not a .npy file
// BAD: missing.npy: error: cannot read

func.func @negate(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = arith.negf %a : tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
