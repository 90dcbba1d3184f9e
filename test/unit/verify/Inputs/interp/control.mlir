// Each function with `expect` is run. It gives the results, or how the run stops.

func.func @wraps_and_poisons() -> (i8, i8, i8, i1) attributes {expect = "-128, ?, ?, true"} {
  %max = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %wrapped = arith.addi %max, %one : i8
  %poison = arith.addi %max, %one overflow<nsw> : i8
  %shifted = arith.shli %one, %max : i8
  %above = arith.cmpi ugt, %wrapped, %max : i8
  return %wrapped, %poison, %shifted, %above : i8, i8, i8, i1
}
func.func @two_results() -> (vector<2xi8>, vector<2xi8>) attributes {expect = "2[0 -2], 2[1 1]"} {
  %a = arith.constant dense<[16, -1]> : vector<2xi8>
  %b = arith.constant dense<[16, 2]> : vector<2xi8>
  %low, %high = arith.mului_extended %a, %b : vector<2xi8>
  return %low, %high : vector<2xi8>, vector<2xi8>
}
func.func @unused_division() attributes {expect = "undefined: division by zero"} {
  %zero = arith.constant 0 : i32
  %q = arith.remui %zero, %zero : i32
  return
}
func.func @unchosen_poison() -> (f32, f32) attributes {expect = "1.0, ?"} {
  %poison = ub.poison : f32
  %undef = llvm.mlir.undef : f32
  %one = arith.constant 1.0 : f32
  %true = arith.constant true
  %a = arith.select %true, %one, %poison : f32
  %b = arith.addf %one, %undef : f32
  return %a, %b : f32, f32
}
func.func @branch_on_poison() attributes {expect = "undefined: poison"} {
  %poison = ub.poison : i1
  scf.if %poison {}
  return
}
func.func @no_semantics() attributes {expect = "unsupported: 'gpu.lane_id'"} {
  %lane = gpu.lane_id
  return
}

func.func private @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %done = arith.cmpi sle, %n, %one : i32
  cf.cond_br %done, ^exit(%one : i32), ^again
^again:
  %less = arith.subi %n, %one : i32
  %rest = call @factorial(%less) : (i32) -> i32
  %product = arith.muli %n, %rest : i32
  cf.br ^exit(%product : i32)
^exit(%result: i32):
  return %result : i32
}
func.func @recursion() -> i32 attributes {expect = "120"} {
  %five = arith.constant 5 : i32
  %result = call @factorial(%five) : (i32) -> i32
  return %result : i32
}
func.func @endless_recursion() attributes {expect = "limit: nest too deeply"} {
  call @endless_recursion() : () -> ()
  return
}
func.func @switches() -> i32 attributes {expect = "7"} {
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  %flag = scf.index_switch %c2 -> i32
  case 2 {
    %inner = scf.execute_region -> i32 {
      scf.yield %seven : i32
    }
    scf.yield %inner : i32
  }
  default {
    %zero = arith.constant 0 : i32
    scf.yield %zero : i32
  }
  cf.switch %flag : i32, [default: ^wrong, 3: ^wrong, 7: ^right(%flag : i32)]
^wrong:
  ub.unreachable
^right(%result: i32):
  return %result : i32
}
func.func @unreachable() attributes {expect = "undefined: unreachable"} {
  ub.unreachable
}
func.func @assertion() attributes {expect = "undefined: never"} {
  %false = arith.constant false
  cf.assert %false, "never"
  return
}

func.func @swapped_carries() -> (index, index) attributes {expect = "8, 5"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %c1, %b = %c0) -> (index, index) {
    %sum = arith.addi %a, %b : index
    scf.yield %sum, %a : index, index
  }
  return %r#0, %r#1 : index, index
}
func.func @unsigned_loop() -> (i8, i8) attributes {expect = "-127, 1"} {
  %low = arith.constant 126 : i8
  %high = arith.constant -126 : i8
  %one = arith.constant 1 : i8
  %a = scf.for unsigned %i = %low to %high step %one iter_args(%last = %one) -> i8 : i8 {
    scf.yield %i : i8
  }
  %b = scf.for %i = %low to %high step %one iter_args(%last = %one) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %a, %b : i8, i8
}
func.func @zero_step() attributes {expect = "undefined: step 0"} {
  %c0 = arith.constant 0 : index
  %step = arith.addi %c0, %c0 : index
  scf.for %i = %c0 to %c0 step %step {}
  return
}
func.func private @halve(%start: i32, %goal: i32) -> i32 {
  %r = scf.while (%x = %start) : (i32) -> i32 {
    %more = arith.cmpi ne, %x, %goal : i32
    scf.condition(%more) %x : i32
  } do {
  ^bb0(%x: i32):
    %one = arith.constant 1 : i32
    %half = arith.shrsi %x, %one : i32
    scf.yield %half : i32
  }
  return %r : i32
}
func.func @while_ends() -> i32 attributes {expect = "3"} {
  %start = arith.constant 100 : i32
  %goal = arith.constant 3 : i32
  %r = call @halve(%start, %goal) : (i32, i32) -> i32
  return %r : i32
}
func.func @while_cycles() -> i32 attributes {expect = "undefined: never ends"} {
  %start = arith.constant 100 : i32
  %goal = arith.constant 4 : i32
  %r = call @halve(%start, %goal) : (i32, i32) -> i32
  return %r : i32
}
func.func @long_loop() attributes {expect = "limit: steps"} {
  affine.for %i = 0 to 1000000000000 {}
  return
}

func.func @affine_rounding() -> (index, index, index, index, index, index)
    attributes {expect = "-3, -2, 2, -3, 2, -7"} {
  %n = arith.constant -7 : index
  %c3 = arith.constant 3 : index
  %floor = affine.apply affine_map<(n) -> (n floordiv 3)>(%n)
  %ceil = affine.max affine_map<(n) -> (n ceildiv 3, n)>(%n)
  %mod = affine.min affine_map<(n)[m] -> (n mod m, 9)>(%n)[%c3]
  %parts:2 = affine.delinearize_index %n into (3) : index, index
  %whole = affine.linearize_index [%parts#0, %parts#1] by (3) : index
  return %floor, %ceil, %mod, %parts#0, %parts#1, %whole : index, index, index, index, index, index
}
func.func @affine_divisor() attributes {expect = "undefined: divisor is -7"} {
  %n = arith.constant -7 : index
  %q = affine.apply affine_map<()[n] -> (5 floordiv n)>()[%n]
  return
}
func.func @negative_basis() attributes {expect = "undefined: basis"} {
  %n = arith.constant -1 : index
  %parts:2 = affine.delinearize_index %n into (%n, 3) : index, index
  return
}
func.func @affine_memory() -> (memref<6xindex>, i32) attributes {expect = "6[0 ? 2 ? 2 ?], 2"} {
  %m = memref.alloc() : memref<6xindex>
  affine.for %i = 0 to 4 {
    affine.if affine_set<(i) : (i mod 2 == 0)>(%i) {
      affine.store %i, %m[%i] : memref<6xindex>
    }
  }
  affine.prefetch %m[0], read, locality<3>, data : memref<6xindex>
  %v = affine.vector_load %m[2] : memref<6xindex>, vector<2xindex>
  affine.vector_store %v, %m[4] : memref<6xindex>, vector<2xindex>
  %sum = affine.parallel (%i) = (0) to (min(3, 9)) step (2) reduce ("addi") -> i32 {
    %x = affine.load %m[%i] : memref<6xindex>
    %y = arith.index_cast %x : index to i32
    affine.yield %y : i32
  }
  return %m, %sum : memref<6xindex>, i32
}

// Trip (i, j) writes element 2 i + j, and reads it `shift` places on.
func.func private @nested_parallel(%shift: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<8xi32>
  %total = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%one) -> i32 {
    affine.parallel (%j) = (0) to (2) {
      %row = arith.muli %i, %c2 : index
      %at = arith.addi %row, %j : index
      memref.store %one, %m[%at] : memref<8xi32>
    }
    %row = arith.muli %i, %c2 : index
    %at = arith.addi %row, %shift : index
    %x = memref.load %m[%at] : memref<8xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  return %total : i32
}
func.func @own_row() -> i32 attributes {expect = "3"} {
  %c1 = arith.constant 1 : index
  %r = call @nested_parallel(%c1) : (index) -> i32
  return %r : i32
}
func.func @next_row() -> i32 attributes {expect = "undefined: race"} {
  %c2 = arith.constant 2 : index
  %r = call @nested_parallel(%c2) : (index) -> i32
  return %r : i32
}
func.func @first_reader_is_remembered() attributes {expect = "undefined: race"} {
  %m = memref.alloc() : memref<i32>
  affine.parallel (%i) = (0) to (2) {
    %x = affine.load %m[] : memref<i32>
    affine.if affine_set<(i) : (i == 1)>(%i) {
      affine.store %x, %m[] : memref<i32>
    }
  }
  return
}
func.func private @tiles(%width: index) -> tensor<5xindex> {
  %empty = tensor.empty() : tensor<5xindex>
  %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%out = %empty) -> tensor<5xindex> {
    %tile = tensor.splat %i[%width] : tensor<?xindex>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [%width] [1] : tensor<?xindex> into tensor<5xindex>
    }
  }
  return %r : tensor<5xindex>
}
func.func @disjoint_tiles() -> tensor<5xindex> attributes {expect = "5[0 0 2 2 ?]"} {
  %c2 = arith.constant 2 : index
  %r = call @tiles(%c2) : (index) -> tensor<5xindex>
  return %r : tensor<5xindex>
}
func.func @overlapping_tiles() -> tensor<5xindex> attributes {expect = "undefined: race"} {
  %c3 = arith.constant 3 : index
  %r = call @tiles(%c3) : (index) -> tensor<5xindex>
  return %r : tensor<5xindex>
}

func.func @poison_that_is_not_read() -> (index, index, index) attributes {expect = "2, ?, 6"} {
  %c2 = arith.constant 2 : index
  %p = ub.poison : index
  %a = affine.apply affine_map<()[a, b] -> (a)>()[%c2, %p]
  %b = affine.apply affine_map<()[a, b] -> (a + b floordiv a)>()[%c2, %p]
  %c = affine.linearize_index [%c2, %c2] by (%p, 2) : index
  return %a, %b, %c : index, index, index
}
func.func @poison_divisor() -> index attributes {expect = "undefined: poison"} {
  %p = ub.poison : index
  %a = affine.apply affine_map<()[a] -> (3 mod a)>()[%p]
  return %a : index
}
