memref.global "private" constant @"*/ #include <evil>\0A" : memref<2xf32> = dense<[1.0, 2.0]>

func.func private @"a b\0A#error \22; } // \\"(%x: memref<?xf32>, %n: index) {
  %table = memref.get_global @"*/ #include <evil>\0A" : memref<2xf32>
  %zero = arith.constant 0 : index
  %fits = arith.cmpi sge, %n, %zero : index
  cf.assert %fits, "\22); evil(); /* %s ??/\0A"
  affine.for %i = 0 to %n {
    %value = affine.load %table[%i mod 2] : memref<2xf32>
    affine.store %value, %x[%i] : memref<?xf32>
  } loc("*/\0A#error evil":1:1)
  return
}

// The name that the first kernel would get, and two words of the languages.
func.func private @nform_kernel_kernel0(%x: memref<?xf32>, %n: index) {
  call @"a b\0A#error \22; } // \\"(%x, %n) : (memref<?xf32>, index) -> ()
  return
}

func.func private @__global__(%x: memref<?xf32>, %n: index) {
  call @nform_kernel_kernel0(%x, %n) : (memref<?xf32>, index) -> ()
  return
}

func.func @kernel(%x: memref<?xf32>) {
  %zero = arith.constant 0 : index
  %n = memref.dim %x, %zero : memref<?xf32>
  call @__global__(%x, %n) : (memref<?xf32>, index) -> ()
  return
}
