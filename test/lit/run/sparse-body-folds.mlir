// In a kernel the sparsifier must see the ops, so a fold that is not proved is a refusal.
// RUN: %exits 2 nform compile %s 2>&1 | grep 'sparse-body-folds.mlir:12:.*would fold'
// RUN: sed 's/complex<f32>/i32/g; s/complex.add/arith.addi/; s/complex.sub/arith.subi/' %s | nform compile - -o %t.ll

!sparse = tensor<2xcomplex<f32>, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
#each = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
  iterator_types = ["parallel"]
}

func.func @inside(%t: !sparse, %out: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %r = linalg.generic #each ins(%t : !sparse) outs(%out : tensor<2xcomplex<f32>>) {
  ^bb0(%b: complex<f32>, %a: complex<f32>):
    %sum = complex.add %b, %a : complex<f32>
    %back = complex.sub %sum, %a : complex<f32>
    linalg.yield %back : complex<f32>
  } -> tensor<2xcomplex<f32>>
  return %r : tensor<2xcomplex<f32>>
}
