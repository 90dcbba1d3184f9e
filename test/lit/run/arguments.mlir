// Values, lists and the functions to choose from.
// RUN: nform run %s --function axpy --arg 0=2.5 --arg '1=[1, -2, 4]' --arg '2=[0, 1, inf]' \
// RUN:   | FileCheck %s --check-prefix=AXPY
// AXPY:      @axpy(2.5, 3xf32, 3xf32)
// AXPY-NEXT: arg2: 3xf32 = [2.5, -4, inf]
// AXPY-NEXT: time: {{[0-9.]+ [um]?s}} (best of {{[0-9]+}}, median

// RUN: nform run %s --function @scalars --arg 0=-128 --arg 1=true --arg 2=0.1 --arg '3=[[1,2],[3,4]]' \
// RUN:   --arg 4=0xFFFFFFFFFFFFFFFFF --repeat 0 | FileCheck %s --check-prefix=SCALARS --implicit-check-not=time
// SCALARS: result0: i8 = -128
// SCALARS: result1: i1 = 1
// SCALARS: result2: f16 = 0.099975586
// SCALARS: result3: 2x2xi4 = {{\[}}[1, 2], [3, 4]]
// SCALARS: result4: i128 = 295147905179352825855

// RUN: %exits 2 nform run %s 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: error: choose one of the functions with --function: axpy, scalars, pointer
// RUN: %exits 2 nform run %s --function apxy 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: error: there is no function 'apxy'; did you mean 'axpy'?
// RUN: %exits 2 nform run %s --function pointer 2>&1 | FileCheck %s --check-prefix=POINTER
// POINTER: arguments.mlir:{{.*}} error: cannot run a function that takes or returns !llvm.ptr

// Sizes that are not given follow those that are.
// RUN: nform run %root/examples/kernels/affine/gemm.mlir --arg 2=3x5 --arg 3=3x4 --repeat 0 \
// RUN:   | FileCheck %s --check-prefix=GEMM
// GEMM: @gemm({{.*}}, 3x5xf64, 3x4xf64, 4x5xf64)
// RUN: nform run %root/examples/kernels/linalg/matmul-dynamic.mlir --arg 1=2x3 --size 9 --repeat 0 \
// RUN:   | FileCheck %s --check-prefix=MATMUL
// MATMUL: @matmul_dynamic(9x2xf32, 2x3xf32, 9x3xf32)
// RUN: %exits 2 nform run %root/examples/kernels/linalg/matmul-dynamic.mlir --arg 0=4x5 --arg 1=6x3 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DISAGREE
// DISAGREE: matmul-dynamic.mlir:{{.*}} error: 'linalg.matmul' needs dim(arg{{.}}, {{.}}) = {{[56]}} and dim(arg{{.}}, {{.}}) = {{[56]}} to be equal

// RUN: %exits 2 nform run %s --function axpy --arg 1=5 --arg 2=4 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: arguments.mlir:{{[0-9]+}}:11: error: the arguments do not fit: {{.*}}(i = 4), this is out of bounds

// The data depends on the seed alone.
// RUN: nform run %s --function axpy --size 4 --seed 1 --repeat 0 > %t.1
// RUN: nform run %s --function axpy --size 4 --seed 1 --repeat 0 | diff - %t.1
// RUN: nform run %s --function axpy --size 4 --seed 2 --repeat 0 | not diff - %t.1

// RUN: nform run %s --function axpy --arg 0=2 --arg '1=[1, nan]' --arg '2=[0.5, 0]' --print --repeat 3 --format json \
// RUN:   | %python -c 'import json, sys; r = json.load(sys.stdin); print(r["verdict"], r["outputs"], r["seconds"]["original"]["runs"])' \
// RUN:   | FileCheck %s --check-prefix=JSON
// JSON: passed {'arg2': {'element': 'f32', 'shape': [2], 'values': [2.5, 'nan']}} 3

// DEFINE: %{refuses} = %exits 2 nform run %s --function
// RUN: %{refuses} axpy --arg 3=1 2>%t.err
// RUN: %{refuses} axpy --arg x 2>>%t.err
// RUN: %{refuses} axpy --arg 0=1 --arg 0=2 2>>%t.err
// RUN: %{refuses} axpy --arg 0=1e99 2>>%t.err
// RUN: %{refuses} axpy --arg 1=3x3 2>>%t.err
// RUN: %{refuses} axpy --arg 1=-3 2>>%t.err
// RUN: %{refuses} axpy --arg 1=99999999999999 2>>%t.err
// RUN: %{refuses} scalars --arg 0=256 2>>%t.err
// RUN: %{refuses} scalars --arg '3=[[1,2],[3]]' 2>>%t.err
// RUN: %{refuses} axpy --arg 1=6 --assume 'dim(arg1, 0) mod 4 == 0' 2>>%t.err
// RUN: %{refuses} axpy --device tpu 2>>%t.err
// RUN: FileCheck %s --check-prefix=BAD < %t.err
// BAD: --arg 3=1: @axpy has 3 arguments, counted from 0
// BAD: --arg takes POSITION=VALUE, not 'x'
// BAD: argument 0 is given twice
// BAD: '1e99' is not a value of type f32
// BAD: the shape (3, 3) does not fit memref<?xf32>
// BAD: expected a shape such as 5x7, a list or a .npy file
// BAD: more than --memory allows
// BAD: '256' is not a value of type i8
// BAD: expected a rectangular list
// BAD: the arguments break --assume 'dim(arg1, 0) mod 4 == 0'
// BAD: --device takes cpu|cuda|opencl, not 'tpu'

func.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %xi = affine.load %x[%i] : memref<?xf32>
    %yi = affine.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %xi : f32
    %sum = arith.addf %product, %yi : f32
    affine.store %sum, %y[%i] : memref<?xf32>
  }
  return
}

func.func @scalars(%a: i8, %b: i1, %c: f16, %d: vector<2x2xi4>, %e: i128) -> (i8, i1, f16, vector<2x2xi4>, i128) {
  return %a, %b, %c, %d, %e : i8, i1, f16, vector<2x2xi4>, i128
}

func.func @pointer(%p: !llvm.ptr) {
  return
}
