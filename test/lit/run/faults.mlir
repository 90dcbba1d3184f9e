// DEFINE: %{run} = nform run %s --repeat 0 --function

// RUN: %{run} indirect --arg '0=[1, 2]' --arg '1=[5, 6, 7]' | FileCheck %s --check-prefix=INSIDE
// INSIDE: result0: i32 = 7
// RUN: %exits 1 %{run} indirect --arg '0=[1, 3]' --arg '1=[5, 6, 7]' 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: %exits 1 %{run} indirect --arg '0=[1, 100000]' --arg 1=3 --unchecked 2>&1 | FileCheck %s --check-prefix=CRASH
// CRASH: error: the function crashed (Segmentation fault)
func.func @indirect(%where: memref<2xindex>, %a: memref<?xi32>) -> i32 {
  %c1 = arith.constant 1 : index
  %i = memref.load %where[%c1] : memref<2xindex>
  // OUTSIDE: faults.mlir:[[# @LINE + 1]]:8: error: read out of bounds in dimension 0: index 3, size 3
  %x = memref.load %a[%i] : memref<?xi32>
  return %x : i32
}

// RUN: %{run} lanes --arg 0=5 --arg '1=[0, 1, 1, 0]'
// RUN: %exits 1 %{run} lanes --arg 0=5 --arg '1=[0, 1, 0, 1]' 2>&1 | FileCheck %s --check-prefix=LANE
// LANE: error: write out of bounds in dimension 0: index 5, size 5
// RUN: %exits 1 %{run} lanes --arg 0=5 --arg '1=[0, 1, 0, 1]' --unchecked 2>&1 | FileCheck %s --check-prefix=PADDING
// PADDING: error: the function wrote just outside argument 0
func.func @lanes(%a: memref<?xf32>, %mask: vector<4xi1>, %v: vector<4xf32>) {
  %c2 = arith.constant 2 : index
  vector.maskedstore %a[%c2], %mask, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
  return
}

// RUN: %exits 1 %{run} divide --arg 0=0 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: error: division by zero
// RUN: %exits 1 %{run} divide --arg 0=5 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: error: assertion failed: {0} is not 100%
func.func @divide(%n: i32) {
  %hundred = arith.constant 100 : i32
  %part = arith.divsi %hundred, %n : i32
  %whole = arith.cmpi eq, %part, %hundred : i32
  cf.assert %whole, "{0} is not 100%"
  return
}

// RUN: %exits 3 %{run} forever --timeout 2 2>&1 | FileCheck %s --check-prefix=HANG
// HANG: error: {{.*}} ran out of time (--timeout)
func.func @forever() {
  cf.br ^again
^again:
  cf.br ^again
}

// RUN: %exits 3 %{run} allocate --arg 0=1000000000 --memory 1000 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: error: the function ran out of memory (--memory) asking for 7629 MB
// RUN: %exits 1 %{run} allocate --arg 0=-100 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: the function allocated a buffer of negative size
func.func @allocate(%n: index) -> memref<?xf64> {
  %buffer = memref.alloc(%n) : memref<?xf64>
  return %buffer : memref<?xf64>
}

// RUN: %exits 1 %{run} free_argument 2>&1 | FileCheck %s --check-prefix=FREE
// FREE: error: the function freed a buffer twice, or one that it did not allocate
func.func @free_argument(%a: memref<4xf32>) {
  memref.dealloc %a : memref<4xf32>
  return
}

// RUN: %exits 2 %{run} external 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: nothing defines the external function 'peek'; name its library with --library
// RUN: echo 'int peek(void *base, int *data) { return *data + 1; }' | clang -x c - -shared -fPIC -o %t.so
// RUN: %{run} external --library %t.so --arg 0=41 2>&1 | FileCheck %s --check-prefix=LIBRARY
// LIBRARY-DAG: warning: the function leaks {{[0-9]+}} bytes
// LIBRARY-DAG: {{^}}42{{$}}
func.func private @peek(memref<i32>) -> i32
func.func @external(%x: i32) {
  %cell = memref.alloc() : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  %seen = func.call @peek(%cell) : (memref<i32>) -> i32
  vector.print %seen : i32
  return
}
