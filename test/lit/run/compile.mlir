// RUN: rm -rf %t.include && mkdir %t.include
// RUN: nform compile %s --target shared -o %t.so --header %t.include/scale.h
// RUN: clang -I %t.include %S/Inputs/caller.c %t.so -o %t.shared && %t.shared | FileCheck %s
// RUN: nform compile %s --target object --serial -o %t.o
// RUN: clang -I %t.include %S/Inputs/caller.c %t.o -o %t.object && %t.object | FileCheck %s
// RUN: nform compile %s --target c -o %t.c
// RUN: clang -I %t.include -std=c11 -pedantic -Werror -fopenmp -fsanitize=address %S/Inputs/caller.c %t.c -o %t.source
// RUN: %t.source | FileCheck %s
// CHECK:      1 -> 2.5
// CHECK-NEXT: 2 -> 5
// CHECK-NEXT: 3 -> 7.5

// RUN: nform compile %s | FileCheck %s --check-prefix=IR --implicit-check-not=@helper
// IR-DAG: define void @_mlir_ciface_scale(
// IR-DAG: @__kmpc_fork_call(
// RUN: nform compile %s --stop-at bufferized | FileCheck %s --check-prefix=STOP
// STOP: func.func @scale(%{{.*}}: memref<?xf32>, %{{.*}}: f32) -> memref<?xf32>

// RUN: echo old > %t.kept
// RUN: %exits 2 nform compile %s --target ptx --gpu sm_9 -o %t.kept 2>%t.err
// RUN: %exits 2 nform compile %s --target wasm -o %t.kept 2>>%t.err
// RUN: %exits 2 nform compile %s --cpu haswel -o %t.kept 2>>%t.err
// RUN: %exits 2 nform compile %s --stop-at folded -o %t.kept 2>>%t.err
// RUN: %exits 2 nform compile %s --target object --format json >>%t.err
// RUN: cat %t.kept >> %t.err && FileCheck %s --check-prefix=BAD < %t.err
// BAD: unknown GPU 'sm_9'
// BAD: --target takes llvm|object|shared|c|ptx|cuda|opencl, not 'wasm'
// BAD: unknown CPU 'haswel'
// BAD: --stop-at takes bufferized|loops|llvm, not 'folded'
// BAD: --target object is binary, and needs -o FILE
// BAD: {{^}}old

func.func private @helper(%x: f32, %factor: f32) -> f32 {
  %product = arith.mulf %x, %factor : f32
  %sum = arith.addf %product, %x : f32
  return %sum : f32
}

func.func @scale(%row: tensor<?xf32>, %factor: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %row, %c0 : tensor<?xf32>
  %r = scf.forall (%i) in (%n) shared_outs(%out = %row) -> tensor<?xf32> {
    %x = tensor.extract %row[%i] : tensor<?xf32>
    %y = func.call @helper(%x, %factor) : (f32, f32) -> f32
    %one = tensor.from_elements %y : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}
