version 1

// Past `bufferized`, what it establishes and removes depends on its attribute.
contract op transform.nform.lower {
  summary "Lowers a module by the steps that the planner derives"
  prefers folded, view-free, hoisted, in-registers, copy-free in function
  establishes bufferized
  changes function
  removes tensor.*, linalg.pack, linalg.unpack
  may introduce memref.*, arith.*, affine.*, scf.*, math.*, linalg.generic, linalg.map
}
