llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.mlir.global private constant @table(dense<[5, 6, 7]> : tensor<3xi32>) : !llvm.array<3 x i32>

llvm.func @magnitude(%x: i32) -> i32 {
  %zero = llvm.mlir.zero : i32
  llvm.switch %x : i32, ^test [0: ^never]
^never:
  llvm.unreachable
^test:
  %negative = llvm.icmp "slt" %x, %zero : i32
  llvm.cond_br %negative, ^flip, ^done(%x : i32)
^flip:
  %flipped = llvm.sub %zero, %x : i32
  llvm.br ^done(%flipped : i32)
^done(%r: i32):
  llvm.return %r : i32
}
func.func @branches() -> index attributes {expect = "4"} {
  %x = llvm.mlir.constant(-4 : i32) : i32
  %r = llvm.call @magnitude(%x) : (i32) -> i32
  %wide = llvm.sext %r : i32 to i64
  %index = builtin.unrealized_conversion_cast %wide : i64 to index
  vector.print %index : index
  return %index : index
}
func.func @unreachable() attributes {expect = "undefined: unreachable"} {
  %x = llvm.mlir.constant(0 : i32) : i32
  %r = llvm.call @magnitude(%x) : (i32) -> i32
  return
}

func.func @copy_to_the_stack() -> i32 attributes {expect = "7"} {
  %three = llvm.mlir.constant(3 : i64) : i64
  %bytes = llvm.mlir.constant(12 : i64) : i64
  %mark = llvm.intr.stacksave : !llvm.ptr
  %stack = llvm.alloca %three x i32 : (i64) -> !llvm.ptr
  %table = llvm.mlir.addressof @table : !llvm.ptr
  "llvm.intr.prefetch"(%table) <{cache = 1 : i32, hint = 3 : i32, rw = 0 : i32}> : (!llvm.ptr) -> ()
  "llvm.intr.memcpy"(%stack, %table, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %address = llvm.ptrtoint %stack : !llvm.ptr to i64
  %again = llvm.inttoptr %address : i64 to !llvm.ptr
  %other = llvm.addrspacecast %again : !llvm.ptr to !llvm.ptr<1>
  %last = llvm.getelementptr %other[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %r = llvm.load %last : !llvm.ptr<1> -> i32
  llvm.intr.stackrestore %mark : !llvm.ptr
  return %r : i32
}
func.func @false_assumption() attributes {expect = "undefined: an assumption is false"} {
  %no = llvm.mlir.constant(false) : i1
  llvm.intr.assume %no : i1
  return
}
func.func @past_the_end() attributes {expect = "undefined: outside its buffer"} {
  %four = llvm.mlir.constant(4 : i64) : i64
  %heap = llvm.call @malloc(%four) : (i64) -> !llvm.ptr
  llvm.store %four, %heap : i64, !llvm.ptr
  return
}

func.func @masks() -> vector<2xi32> attributes {expect = "2[3 9]"} {
  %four = llvm.mlir.constant(4 : i64) : i64
  %heap = llvm.call @malloc(%four) : (i64) -> !llvm.ptr
  %mask = llvm.mlir.constant(dense<[true, false]> : vector<2xi1>) : vector<2xi1>
  %v = llvm.mlir.constant(dense<[3, 4]> : vector<2xi32>) : vector<2xi32>
  %rest = llvm.mlir.constant(dense<9> : vector<2xi32>) : vector<2xi32>
  llvm.intr.masked.store %v, %heap, %mask {alignment = 4 : i32} : vector<2xi32>, vector<2xi1> into !llvm.ptr
  %r = llvm.intr.masked.load %heap, %mask, %rest {alignment = 4 : i32}
      : (!llvm.ptr, vector<2xi1>, vector<2xi32>) -> vector<2xi32>
  llvm.call @free(%heap) : (!llvm.ptr) -> ()
  return %r : vector<2xi32>
}

func.func @aggregates() -> (vector<3xi32>, i32) attributes {expect = "3[4 ? 4], ?"} {
  %v = llvm.mlir.constant(dense<[3, 4]> : vector<2xi32>) : vector<2xi32>
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %e = llvm.extractelement %v[%one : i32] : vector<2xi32>
  %w = llvm.insertelement %e, %v[%zero : i32] : vector<2xi32>
  %empty = llvm.mlir.poison : !llvm.struct<(i32, vector<2xi32>)>
  %pair = llvm.insertvalue %w, %empty[1] : !llvm.struct<(i32, vector<2xi32>)>
  %first = llvm.extractvalue %pair[0] : !llvm.struct<(i32, vector<2xi32>)>
  %second = llvm.extractvalue %pair[1] : !llvm.struct<(i32, vector<2xi32>)>
  %r = llvm.shufflevector %second, %v [0, -1, 3] : vector<2xi32>
  return %r, %first : vector<3xi32>, i32
}

func.func @integer_reductions() -> (i8, i8, i8, i8, i8, i8, i8, i8, i8)
    attributes {expect = "8, -42, 2, -1, -6, 7, -2, -2, 3"} {
  %v = llvm.mlir.constant(dense<[3, -2, 7]> : vector<3xi8>) : vector<3xi8>
  %add = "llvm.intr.vector.reduce.add"(%v) : (vector<3xi8>) -> i8
  %mul = "llvm.intr.vector.reduce.mul"(%v) : (vector<3xi8>) -> i8
  %and = "llvm.intr.vector.reduce.and"(%v) : (vector<3xi8>) -> i8
  %or = "llvm.intr.vector.reduce.or"(%v) : (vector<3xi8>) -> i8
  %xor = "llvm.intr.vector.reduce.xor"(%v) : (vector<3xi8>) -> i8
  %smax = "llvm.intr.vector.reduce.smax"(%v) : (vector<3xi8>) -> i8
  %smin = "llvm.intr.vector.reduce.smin"(%v) : (vector<3xi8>) -> i8
  %umax = "llvm.intr.vector.reduce.umax"(%v) : (vector<3xi8>) -> i8
  %umin = "llvm.intr.vector.reduce.umin"(%v) : (vector<3xi8>) -> i8
  return %add, %mul, %and, %or, %xor, %smax, %smin, %umax, %umin : i8, i8, i8, i8, i8, i8, i8, i8, i8
}

func.func @float_reductions() -> (f32, f32, f32, f32, f32, f32, f32)
    attributes {expect = "3.0, 2.0, 3.0, 2.0, 9.0, 24.0, 20.0"} {
  %v = llvm.mlir.constant(dense<[2.0, 3.0]> : vector<2xf32>) : vector<2xf32>
  %four = llvm.mlir.constant(4.0 : f32) : f32
  %fmax = llvm.intr.vector.reduce.fmax(%v) : (vector<2xf32>) -> f32
  %fmin = llvm.intr.vector.reduce.fmin(%v) : (vector<2xf32>) -> f32
  %fmaximum = llvm.intr.vector.reduce.fmaximum(%v) : (vector<2xf32>) -> f32
  %fminimum = llvm.intr.vector.reduce.fminimum(%v) : (vector<2xf32>) -> f32
  %sum = "llvm.intr.vector.reduce.fadd"(%four, %v) : (f32, vector<2xf32>) -> f32
  %product = "llvm.intr.vector.reduce.fmul"(%four, %v) : (f32, vector<2xf32>) -> f32
  %fused = llvm.intr.fmuladd(%four, %four, %four) : (f32, f32, f32) -> f32
  return %fmax, %fmin, %fmaximum, %fminimum, %sum, %product, %fused : f32, f32, f32, f32, f32, f32, f32
}
