// The ops that find their own targets among the loop nests of functions.
version 1

contract op transform.nform.expose_nests {
  summary "Puts copies, parallel loops and carried scalars in plain loop nests"
  may introduce *
}

contract op transform.nform.untile {
  summary "Joins the loops over tiles to the loops within them"
  prefers fissioned
  preserves generic, bufferized, loops
  may introduce arith.*, scf.*, memref.*
}

contract op transform.nform.pack_contractions {
  summary "Gives products and convolutions register tiles and packed panels"
  preserves generic, bufferized, loops
  may introduce arith.*, scf.*, memref.*, vector.transfer_read, vector.transfer_write,
      vector.broadcast, vector.create_mask, vector.step, vector.shape_cast
}

contract op transform.nform.fuse_rows {
  summary "Takes a few rows at a time through consecutive nests"
  preserves generic, bufferized, loops
  may introduce arith.*, scf.*, memref.*
}

contract op transform.nform.split_reductions {
  summary "Cuts reductions to one element into parts for the threads"
  preserves generic, bufferized, loops
  may introduce arith.*, scf.*, memref.*
}

contract op transform.nform.reschedule {
  summary "Schedules nests with isl, and tiles, parallelizes and vectorizes them"
  preserves generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}
