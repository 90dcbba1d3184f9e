version 1

// Past `bufferized`, what it establishes and removes depends on its attribute.
contract op transform.nform.lower {
  summary "Lowers a module by the steps that the planner derives"
  // Not `hoisted`: a tensor that leaves its loop needs a copy on each trip.
  prefers folded, view-free, in-registers, copy-free, folded in function
  establishes bufferized
  changes function
  removes tensor.*, linalg.pack, linalg.unpack
  may introduce memref.*, arith.*, affine.*, scf.*, math.*, linalg.generic, linalg.map
}
