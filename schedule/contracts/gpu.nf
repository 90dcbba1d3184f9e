// The ops that make launches. Each takes what suits it, and leaves the rest.
version 1

contract op transform.nform.gpu.map_contractions {
  summary "Makes a tiled kernel of each matmul or convolution"
  requires bufferized
  condition "sizes divides 1024" else "the sizes of a tile are powers of two, up to 1024"
  condition "threads[0] * threads[1] divides 1024" else "a block has a power of two of threads, up to 1024"
  preserves bufferized
  may introduce gpu.*, affine.*, arith.*, scf.*, memref.*, vector.*, linalg.copy, linalg.generic, linalg.yield
}

contract op transform.nform.gpu.map_rows {
  summary "Makes one kernel of a reduction of rows and the ops around it"
  requires bufferized
  condition "threads divides 1024" else "a block has a power of two of threads, up to 1024"
  preserves bufferized
  may introduce gpu.*, affine.*, arith.*, scf.*, memref.*, vector.*, linalg.copy
}

contract op transform.nform.gpu.map_elementwise {
  summary "Makes a kernel with vector accesses of each elementwise op"
  requires bufferized
  condition "threads divides 1024" else "a block has a power of two of threads, up to 1024"
  preserves bufferized
  may introduce gpu.*, affine.*, arith.*, scf.*, memref.*, vector.*, linalg.copy
}

contract op transform.nform.gpu.map_loops {
  summary "Puts the outermost parallel loops on blocks and threads"
  requires bufferized
  condition "threads divides 1024" else "a block has a power of two of threads, up to 1024"
  preserves bufferized, loops
  may introduce gpu.*, affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.gpu.map_foralls {
  summary "Makes a launch of each scf.forall that has a GPU mapping"
  requires bufferized
  preserves bufferized, loops
  may introduce gpu.*, affine.*, arith.*, scf.*, memref.*
}
