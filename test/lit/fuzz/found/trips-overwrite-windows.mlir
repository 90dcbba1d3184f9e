// RUN: nform fuzz --form bufferized --oracle interpreter --replay %s
// The slices of the trips overlap, although each has an offset of its own.
func.func @test(%start: tensor<9xi32>, %out: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scratch = scf.for %j = %c0 to %c1 step %c1 iter_args(%t = %start) -> tensor<9xi32> {
    scf.yield %t : tensor<9xi32>
  }
  %r = scf.forall (%i) in (8) shared_outs(%shared = %out) -> tensor<8xi32> {
    %v = tensor.extract %x[%i] : tensor<8xi32>
    %window = tensor.extract_slice %scratch[%i] [2] [1] : tensor<9xi32> to tensor<2xi32>
    %unread = linalg.fill ins(%v : i32) outs(%window : tensor<2xi32>) -> tensor<2xi32>
    %own = tensor.from_elements %v : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %own into %shared[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
