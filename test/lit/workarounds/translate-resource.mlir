// RUN: not mlir-translate %s --mlir-to-llvmir 2>&1 | FileCheck %s
// CHECK: error

llvm.mlir.global constant @flags(dense_resource<flags> : tensor<2xi1>) : !llvm.array<2 x i1>
{-# dialect_resources: { builtin: { flags: "0x010000000100" } } #-}
