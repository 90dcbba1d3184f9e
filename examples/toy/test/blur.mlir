// RUN: nform certify %S/../toy.nf %plugins
// RUN: nform verify %s --toy-lower %toy
// RUN: nform fuzz --contract toy-lower %s --runs 30 %toy

// RUN: not nform verify %s --toy-lower=hasty --reproducer %t.mlir %toy 2>&1 | FileCheck %s --check-prefix=HASTY
// HASTY: error: pass 1 (toy-lower) changes what the program computes

// RUN: nform run %s --arg 0=200 --function brighten %toy | FileCheck %s --check-prefix=RESULT
// RESULT: result0: i16 = 300

func.func @blur(%in: memref<?xi8>, %out: memref<?xi8>, %n: index) {
  affine.for %i = 0 to %n {
    %left = affine.load %in[%i] : memref<?xi8>
    %right = affine.load %in[%i + 1] : memref<?xi8>
    %mean = "toy.mean"(%left, %right) : (i8, i8) -> i8
    affine.store %mean, %out[%i] : memref<?xi8>
  }
  return
}

func.func @brighten(%x: i16) -> i16 {
  %twice = "toy.twice"(%x) : (i16) -> i16
  %mean = "toy.mean"(%x, %twice) : (i16, i16) -> i16
  return %mean : i16
}
