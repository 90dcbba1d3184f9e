// Sparse code agrees with the same program on dense tensors, and is never called proved.
// DEFINE: %{spmv} = %root/examples/sparse/spmv.mlir
// RUN: nform run %{spmv} --arg '0=[[0, 2, 0], [3, 0, 4]]' --arg '1=[1, 10, 100]' --arg '2=[0.5, 0]' --repeat 0 2>&1 | FileCheck %s
// CHECK-DAG: result0: 2xf32 = [20.5, 403]
// CHECK-DAG: results agree
// CHECK-DAG: the sparse code is not proved
// RUN: nform run %s --function sampled --size 13 --repeat 0 | grep "results agree"
// RUN: nform run %s --function add --size 13 --repeat 0 | grep "results agree"
// RUN: nform run %S/Inputs/entries.mlir --arg '0=[[0, 2], [3, 0]]' --repeat 0 | grep "result0: index = 2"
// RUN: %exits 3 nform compile %{spmv} --verify -o %t.ll --format json | grep '"verdict": "unknown"'
// RUN: %exits 2 nform compile %{spmv} --target ptx 2>&1 | grep "only for the CPU"

// A caller passes the arrays, then the sizes of the levels.
// RUN: nform compile %{spmv} --target object -o %t.o --header %t.h
// RUN: clang -include %t.h %S/Inputs/spmv.c %t.o -o %t.exe && %t.exe | grep -x "20.5 403"

#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
#COO = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton)}>

func.func @sampled(%A: tensor<?x?xf64, #COO>, %B: tensor<?x?xf64>, %C: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %result = linalg.matmul ins(%A, %B : tensor<?x?xf64, #COO>, tensor<?x?xf64>) outs(%C : tensor<?x?xf64>) -> tensor<?x?xf64>
  return %result : tensor<?x?xf64>
}

func.func @add(%A: tensor<9x11xf32, #CSR>, %B: tensor<9x11xf32, #CSR>) -> tensor<9x11xf32, #CSR> {
  %empty = tensor.empty() : tensor<9x11xf32, #CSR>
  %sum = linalg.add ins(%A, %B : tensor<9x11xf32, #CSR>, tensor<9x11xf32, #CSR>)
      outs(%empty : tensor<9x11xf32, #CSR>) -> tensor<9x11xf32, #CSR>
  return %sum : tensor<9x11xf32, #CSR>
}
