// In a kernel the sparsifier must see the ops, so a fold that is wrong is a refusal.
// RUN: %exits 2 nform compile %s 2>&1 | grep 'sparse-body-folds.mlir:12:.*would fold'
// RUN: sed 's/i8/i64/g' %s | nform compile - -o %t.ll

#Sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
#each = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
  iterator_types = ["parallel"]
}

func.func @inside(%a: tensor<2xindex, #Sparse>, %out: tensor<2xindex>) -> tensor<2xindex> {
  %r = linalg.generic #each ins(%a : tensor<2xindex, #Sparse>) outs(%out : tensor<2xindex>) {
  ^bb0(%x: index, %old: index):
    %narrow = arith.index_cast %x : index to i8
    %back = arith.index_cast %narrow : i8 to index
    linalg.yield %back : index
  } -> tensor<2xindex>
  return %r : tensor<2xindex>
}
