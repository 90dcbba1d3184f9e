version 1

form hoisted {
  summary "No loop holds an invariant op, or invariant load, that can leave it"
  require no-invariant-op
  use hoist-invariant
  measure loop-depths
}

form zero-based {
  summary "Loops start at 0 with step 1"
  require starts-at-zero
  use count-trips
  measure offset-loops
  obstruction "an affine DMA op in a loop that starts from a maximum"
}

form affine {
  summary "Bounds, conditions and subscripts are quasi-affine"
  require quasi-affine
  use while-to-for, forward-stored-index, carry-stored-index, close-recurrence
  use hoist-loaded-index, branch-to-select
  measure opaque-values
  obstruction "a bound, condition or subscript that depends on data, or multiplies two variables"
}

form view-free {
  summary "Loads, stores and vector transfers name the base buffer or tensor"
  require accesses-name-base
  use fold-view
  measure views-under-accesses
  obstruction "a view that changes the element type, or scatters the lanes of a vector"
}

form no-alias {
  summary "Distinct memrefs that are accessed, one of them written, do not overlap"
  require memrefs-apart
  use merge-names, version-on-overlap
  measure memref-names
  obstruction "overlapping views that an op takes whole, or a memref that is chosen in the code"
}

form fissioned {
  summary "No loop can be distributed further"
  require indivisible-loops
  use distribute
  measure statement-pairs
}

form stride-ordered extends fissioned {
  summary "Fissioned, and each nest has the legal loop order with the smallest strides"
  require least-strides
  use order-by-stride
  measure strides
}

// The two nest forms list the same steps, from the one that costs least at run
// time to the last resort.

form forall-nest {
  summary "Loops are perfectly nested, the parallel ones outside the sequential ones"
  require perfectly-nested, parallel-loops-outside
  use sequentialize-inner
  use hoist-from-nest, distribute-nest, carry-in-memory, sink-value, expand-scalar
  use spill-value, hoist-scratch, sink-condition, sink-under-guard
  use sequentialize-host
  measure nest-weights
  conflicts hoisted
  obstruction "sibling loops in a dependence cycle, an inner bound that is loaded, or a carried tensor"
}

form perfect-nest {
  summary "All loops are sequential, and one that holds a loop holds nothing else"
  require perfectly-nested
  forbid affine.parallel, scf.parallel, scf.forall as sequential-loops else "this loop is parallel"
  use sequentialize
  use hoist-from-nest, distribute-nest, carry-in-memory, sink-value, expand-scalar
  use spill-value, hoist-scratch, sink-condition, sink-under-guard
  measure nest-weights
  implies forall-nest
  conflicts hoisted
  obstruction "sibling loops in a dependence cycle, an inner bound that is loaded, or a carried tensor"
}
