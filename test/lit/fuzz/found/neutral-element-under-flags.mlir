// A neutral infinity or NaN would be poison under the flags of these reductions.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: nform apply padded.mlir --verify | not grep nnan
// RUN: nform apply parts.mlir --verify > parts.out
// RUN: grep -q scf.parallel parts.out && not grep ninf parts.out
// RUN: nform compile masked.mlir --schedule none -o masked.ll && not grep ninf masked.ll

//--- padded.mlir
func.func @f(%a: tensor<5xf32>, %total: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce ins(%a : tensor<5xf32>) outs(%total : tensor<f32>) dimensions = [0]
    (%x: f32, %old: f32) {
      %new = arith.maxnumf %old, %x fastmath<nnan> : f32
      linalg.yield %new : f32
    }
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %0 = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %0 sizes [4] policy "pad" : (!transform.any_op) -> ()
    transform.yield
  }
}

//--- parts.mlir
func.func @f(%a: memref<100000xf32>, %total: memref<f32>) {
  affine.for %i = 0 to 100000 {
    %old = affine.load %total[] : memref<f32>
    %x = affine.load %a[%i] : memref<100000xf32>
    %new = arith.minimumf %old, %x fastmath<ninf> : f32
    affine.store %new, %total[] : memref<f32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.nform.split_reductions %root terms 1000 threads 2
    transform.yield
  }
}

//--- masked.mlir
func.func @f(%v: vector<4xf32>, %mask: vector<4xi1>, %start: f32) -> f32 {
  %0 = vector.mask %mask {
    vector.reduction <minimumf>, %v, %start fastmath<ninf> : vector<4xf32> into f32
  } : vector<4xi1> -> f32
  return %0 : f32
}
