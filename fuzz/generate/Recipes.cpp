#include "fuzz/generate/Recipes.h"

#include "llvm/ADT/StringSwitch.h"

namespace nform::fuzz::synth {

static constexpr StringRef oneResult = "%r = @ %t : (H) -> H",
                           twoResults = "%r:2 = @ %t : (H) -> (H*2)",
                           inPlace = "@ %t : H", anyLoop = "scf.for affine.for",
                           nests = "loop.perfect=6 scf.while=0.1",
                           reductions =
                               "linalg.generic.reduction=5 linalg.reduce=4 "
                               "linalg.contraction=2 size.dynamic=0.4";

// A parameter that the op's manual leaves to the user is chosen as it says: a
// forall gets only parallel loops, and only those are padded.
static constexpr Recipe recipes[] = {
    {"loop.unroll", anyLoop, "@ %t {factor = <<2|3|4|1>>} : H"},
    {"loop.unroll_and_jam", "scf.for affine.for +nest",
     "@ %t {factor = <<2|3|4>>} : H",
     "loop.perfect=8 bound.constant=30 loop.min-bound=0.2 loop.max-bound=0.2 "
     "loop.symbolic-step=0.1"},
    {"loop.coalesce", "scf.for affine.for +nest", oneResult,
     "loop.perfect=8 bound.triangular=0.2"},
    {"loop.peel", "scf.for",
     "%r:2 = @ %t {peel_front = <<false|false|true>>} : "
     "(!transform.op<\"scf.for\">) -> (H*2)",
     "loop.strided=8"},
    {"loop.pipeline", "scf.for",
     "%r = @ %t {iteration_interval = <<1|2>>, read_latency = <<2|1|5>>} : "
     "(!transform.op<\"scf.for\">) -> H",
     "family.vector=500 statement.vector-accumulator=10 result.none=20 "
     "bound.constant=8"},
    {"loop.fuse_sibling", "func",
     "%a = transform.nform.loops %t nest 0\n%b = transform.nform.loops %t nest "
     "1\n%r = @ <<%a into %b|%b into %a>> : (H*2) -> H",
     "family.affine=0 program.longer=20 program.nest=20 loop.same-range=30 "
     "scf.while=0 loop.narrow=0.2"},
    {"loop.promote_if_one_iteration", "scf.for affine.for", inPlace,
     "bound.constant=6 loop.offset=3 loop.strided=4"},
    {"loop.forall_to_for", "scf.forall", oneResult,
     "parallel.two-dimensions=0"},
    {"loop.forall_to_parallel", "scf.forall", oneResult},
    {"loop.parallel_for_to_nested_fors", "scf.parallel", oneResult},
    {"loop.outline", anyLoop,
     "%r:2 = @ %t {func_name = \"outlined\"} : (H) -> (H*2)"},
    {"loop.hoist_loop_invariant_subsets", anyLoop, inPlace,
     "family.scf=0 family.affine=0 family.tensor=500 family.vector=300"},
    {"scf.take_assumed_branch", "scf.if",
     "@ %t <<|take_else_branch>> : (H) -> ()", "statement.if=4 control.if=3"},
    {"affine.simplify_bounded_affine_ops", "affine.min affine.max",
     "@ %t with [] within [] and [] : H"},
    {"affine.simplify_min_max_affine_ops", "affine.min affine.max", inPlace},
    {"apply_licm", anyLoop, "@ to %t : H"},
    {"apply_cse", "func", "@ to %t : H"},
    {"apply_dce", "func", "@ to %t : H",
     "loop.more-carried=3 linalg.unused-input=4"},
    {"annotate", "func", "@ %t \"seen\" : H"},
    {"apply_conversion_patterns", "func",
     "@ to %t {\ntransform.apply_conversion_patterns.dialect_to_llvm "
     "\"arith\"\n} with type_converter {\n"
     "transform.apply_conversion_patterns.memref.memref_to_llvm_type_"
     "converter\n} {legal_dialects = [\"llvm\"], partial_conversion} : H",
     "family.scalar=100"},
    {"gpu.map_forall_to_blocks", "linalg +buffers +outermost",
     "%r:2 = transform.structured.tile_using_forall %t tile_sizes "
     "[$one_parallel] (mapping = [#gpu.block<x>]) : (H) -> (H*2)\n"
     "%f = transform.get_parent_op %r#1 {isolated_from_above} : (H) -> H\n%l = "
     "@ %f generate_gpu_launch : (H) -> H",
     "size.dynamic=0"},
    {"gpu.map_nested_forall_to_threads", "linalg +buffers +outermost",
     "%r:2 = transform.structured.tile_using_forall %t tile_sizes "
     "[$one_parallel] (mapping = [#gpu.block<x>]) : (H) -> (H*2)\n"
     "%s:2 = transform.structured.tile_using_forall %r#0 num_threads "
     "[$one_parallel] (mapping = [#gpu.thread<x>]) : (H) -> (H*2)\n"
     "%f = transform.get_parent_op %r#1 {isolated_from_above} : (H) -> H\n"
     "%l = transform.gpu.map_forall_to_blocks %f generate_gpu_launch : (H) -> "
     "H\n%m = @ %l block_dims = [<<4|8>>, 1, 1] : (H) -> H",
     "size.dynamic=0"},

    {"structured.tile_using_for", "linalg",
     "%next, %r:$count = @ %t tile_sizes [$tiles] <<||interchange = "
     "[$parallel_order]>> : (H) -> (H, $handles)"},
    {"structured.tile_using_for",
     "linalg.pack linalg.unpack tensor.pad linalg.softmax",
     "%r:2 = @ %t tile_sizes [<<1|2|3|0, 2|0, 3>>] : (H) -> (H*2)"},
    {"structured.tile_using_forall", "linalg",
     "%next, %r = @ %t <<tile_sizes|num_threads>> [$parallel_tiles] : (H) -> "
     "(H*2)"},
    {"structured.gpu.map_copy_to_threads", "linalg.copy tensor.pad",
     "%r:2 = @ %t total_num_threads = <<2|4|1>> desired_bit_alignment = "
     "<<32|64|128>> : (H) -> (H*2)",
     "size.dynamic=0"},
    {"structured.scalarize", "linalg", "%next = @ %t : (H) -> H",
     "size.dynamic=20"},
    {"structured.split", "linalg",
     "%r = @ %t after <<1|2|3>> {dimension = $loop} : H"},
    {"structured.fuse", "linalg +tensors",
     "%next, %r:$count = @ %t tile_sizes [$tiles] <<|{apply_cleanup}>> : (H) "
     "-> (H, $handles)",
     "program.large=3"},
    {"structured.fuse_into_containing_op", "linalg +tensors",
     "%p = transform.get_producer_of_operand %t[0] : (H) -> H\n"
     "%s:2 = transform.structured.<<tile_using_forall|tile_using_for>> %t "
     "tile_sizes [$one_parallel] : (H) -> (H*2)\n%r:2 = @ %p into %s#1 : (H*2) "
     "-> (H*2)",
     "linalg.=3 program.large=3"},
    {"structured.split_reduction", "linalg +tensors +reduces",
     "%r:4 = @ %t {split_factor = $divisor, insert_split_dimension = "
     "<<0|0|1>><<|, inner_parallel|, use_scaling_algorithm|, use_alloc>>} : "
     "(H) -> (H*4)",
     reductions},
    {"structured.tile_reduction_using_for", "linalg +tensors +reduces",
     "%r:4 = @ %t by tile_sizes = [$one_reduction] : (H) -> (H*4)", reductions},
    {"structured.tile_reduction_using_forall", "linalg +tensors +reduces",
     "%r:4 = @ %t by <<num_threads|tile_sizes>> = [$one_reduction] : (H) -> "
     "(H*4)",
     reductions},
    {"structured.pad", "linalg +tensors",
     "%next, %r:2 = @ %t pad_to_multiple_of [$multiples] {padding_values = "
     "[$zeros], padding_dimensions = [$parallel_loops]<<|, nofold_flags = "
     "[1]>><<|, copy_back_op = \"none\"|, copy_back_op = \"linalg.copy\">>} : "
     "(H) -> (H*3)"},
    {"structured.pad_tiling_interface", "linalg +tensors",
     "%r:2 = @ %t to padding_sizes [$parallel_tiles] pad_to_multiple_of "
     "{padding_values = [$zeros]} : (H) -> (H*2)"},
    {"structured.hoist_pad", "linalg +tensors",
     "%s:2 = transform.structured.tile_using_for %t tile_sizes [$one_parallel] "
     ": (H) -> (H*2)\n"
     "%r:3 = transform.structured.pad %s#0 {padding_values = [$zeros], "
     "padding_dimensions = [$parallel_loops], nofold_flags = [1], copy_back_op "
     "= \"none\"} : (H) -> (H*3)\n"
     "%p = transform.get_producer_of_operand %r#0[0] : (H) -> H\n%h = @ %p by "
     "1 loops : (H) -> H",
     "size.dynamic=0.2"},
    {"structured.hoist_pad.build_packing_loop_nest", "linalg +tensors",
     "%s:2 = transform.structured.tile_using_for %t tile_sizes [$one_parallel] "
     ": (H) -> (H*2)\n"
     "%r:3 = transform.structured.pad %s#0 {padding_values = [$zeros], "
     "padding_dimensions = [$parallel_loops], nofold_flags = [1], copy_back_op "
     "= \"none\"} : (H) -> (H*3)\n"
     "%p = transform.get_producer_of_operand %r#0[0] : (H) -> H\n%h = @ %p "
     "above %s#1 : (H*2) -> H",
     "size.dynamic=0.2"},
    {"structured.pack", "linalg +tensors",
     "%r = @ %t packed_sizes = [$tiles] : (H) -> H"},
    {"structured.pack_greedily",
     "linalg.matmul linalg.batch_matmul linalg.contract +tensors",
     "%r = @ %t matmul_packed_sizes = [<<2|3>>, <<2|4>>, <<2|3>>] "
     "matmul_inner_dims_order = [<<0, 1, 2|1, 2, 0|2, 1, 0>>] : (H) -> H"},
    {"structured.pack_transpose", "linalg.matmul +tensors",
     "%g = transform.structured.pack %t packed_sizes = [<<2|3>>, 2, <<1|2>>] : "
     "(H) -> H\n%p = transform.get_producer_of_operand %g[<<0|1|2>>] : (H) -> "
     "H\n"
     "%r:3 = @ %p with_compute_op(%g) <<outer_perm = [1, 0]|inner_perm = [1, "
     "0]|outer_perm = [1, 0] inner_perm = [1, 0]>> : (H*2) -> (H*3)"},
    {"structured.lower_pack", "linalg.pack",
     "%r:3 = @ %t <<|{lowerPadLikeWithInsertSlice = false}>> : "
     "(!transform.op<\"linalg.pack\">) -> (!transform.op<\"tensor.pad\">, "
     "!transform.op<\"tensor.expand_shape\">, "
     "!transform.op<\"linalg.transpose\">)"},
    {"structured.lower_unpack", "linalg.unpack",
     "%r:4 = @ %t <<|{lowerUnpadLikeWithExtractSlice = false}>> : "
     "(!transform.op<\"linalg.unpack\">) -> (!transform.op<\"tensor.empty\">, "
     "!transform.op<\"linalg.transpose\">, "
     "!transform.op<\"tensor.collapse_shape\">, "
     "!transform.op<\"tensor.extract_slice\">)"},
    {"structured.promote", "linalg +buffers",
     "%s:2 = transform.structured.tile_using_for %t tile_sizes [$one_parallel] "
     ": (H) -> (H*2)\n%r = @ %s#0 <<|{use_alloca}|{operands_to_promote = "
     "[0]}|{use_original_subview_size}>> : (H) -> H"},
    {"structured.promote_tensor", "linalg +tensors",
     "%v = transform.get_operand %t[<<0|1>>] : (H) -> !transform.any_value\n%r "
     "= @ %v : !transform.any_value",
     "linalg.fill=0.1"},
    {"structured.generalize", "linalg", "%next = @ %t : (H) -> H",
     "linalg.generic=0.1"},
    {"structured.specialize", "linalg.generic", oneResult,
     "linalg.contraction=5 linalg.index=0.2 linalg.captures=0.3"},
    {"structured.interchange", "linalg.generic",
     "%r = @ %t iterator_interchange = [$parallel_order] : (H) -> H",
     "rank.3=4"},
    {"structured.decompose",
     "linalg.conv_2d_ linalg.depthwise_conv_2d linalg.pooling_nhwc "
     "linalg.pooling_nchw",
     oneResult},
    {"structured.decompose_interface", "linalg.softmax", oneResult,
     "linalg.softmax=20 type.f=4 linalg.convolution=0.04 rank.4=0.03"},
    {"structured.convert_conv2d_to_img2col",
     "linalg.conv_2d_ linalg.depthwise_conv_2d +tensors", twoResults,
     "size.dynamic=0.1"},
    {"structured.transpose_conv2d", "linalg.conv_2d_nhwc_fhwc", oneResult},
    {"structured.transpose_matmul",
     "linalg.matmul linalg.batch_matmul +tensors",
     "%r = @ %t <<|<rhs> >> : (H) -> H"},
    {"structured.winograd_conv2d", "linalg.conv_2d_nhwc_fhwc +tensors",
     "%r = @ %t {fmr = 0 : i32} : (H) -> H",
     "size.dynamic=0 window.=0.1 type.f32=20"},
    {"structured.decompose_winograd_op", "linalg.conv_2d_nhwc_fhwc +tensors",
     "%w = transform.structured.winograd_conv2d %t {fmr = 0 : i32} : (H) -> H\n"
     "%i = transform.structured.match "
     "ops{[\"linalg.winograd_filter_transform\"]} in %root : (H) -> H\n%r = @ "
     "%i : (H) -> H",
     "size.dynamic=0 window.=0.1 type.f32=20"},
    {"structured.flatten_elementwise", "linalg", oneResult,
     "linalg.pointwise=4 linalg.generic.parallel=2 rank.1=0.1"},
    {"structured.rewrite_in_destination_passing_style",
     "tensor.pad tensor.generate tensor.from_elements", oneResult},
    {"structured.insert_slice_to_copy", "tensor.insert_slice", oneResult},
    {"structured.linalg_copy_to_memref", "linalg.copy +buffers", oneResult},
    {"structured.convert_to_loops", "linalg +buffers", oneResult},
    {"structured.vectorize", "linalg",
     "@ %t <<|vector_sizes [$vectors]>> "
     "<<{vectorize_nd_extract}|{vectorize_nd_extract}|{create_named_"
     "contraction}>> : H"},
    {"structured.vectorize",
     "linalg.pack linalg.unpack tensor.pad tensor.insert_slice", inPlace,
     "size.dynamic=0.2"},
    {"structured.vectorize_children_and_apply_patterns", "func",
     "%r = @ %t {vectorize_nd_extract<<|, vectorize_padding>><<|, "
     "fold_type_extensions_into_contract|, flatten_1d_depthwise_conv>>} : (H) "
     "-> H",
     "family.vector=0 family.tensor=500 family.buffer=200 size.dynamic=0.2"},
    {"structured.hoist_redundant_vector_transfers", "func",
     "%r = @ %t <<{verify_non_zero_trip}|>> : (H) -> H"},
    {"structured.hoist_redundant_vector_broadcasts", "func", oneResult},
    {"structured.bufferize_to_allocation",
     "tensor.pad linalg.fill linalg.generic tensor.insert "
     "bufferization.alloc_tensor",
     "%r:2 = @ %t <<|{bufferize_destination_only}|{alloc_op = "
     "\"memref.alloca\"}|{memcpy_op = \"linalg.copy\"}>> : H",
     "family.buffer=0"},
    {"structured.eliminate_empty_tensors", "func", inPlace,
     "linalg.generic.parallel=4"},
    {"tensor.make_loop_independent", "tensor.pad tensor.empty +in-loop",
     "%r = @ %t {num_loops = 1} : (H) -> H", "tiles.for=30 program.large=4"},

    {"bufferization.one_shot_bufferize", "module",
     "%r = @ <<|layout{IdentityLayoutMap}>> %t {bufferize_function_boundaries "
     "= true, allow_return_allocs_from_loops = true} : (H) -> H"},
    {"bufferization.eliminate_empty_tensors", "func", inPlace},
    {"bufferization.empty_tensor_to_alloc_tensor", "tensor.empty",
     "%r = @ %t : (!transform.op<\"tensor.empty\">) -> "
     "!transform.op<\"bufferization.alloc_tensor\">"},
    {"bufferization.buffer_loop_hoisting", "func", inPlace},
    {"memref.alloca_to_global", "memref.alloca",
     "%r:2 = @ %t : (!transform.op<\"memref.alloca\">) -> (H*2)",
     "size.dynamic=0 statement.parallel=0 control.parallel=0"},
    {"memref.multibuffer", "memref.alloc +in-loop",
     "%f = transform.get_parent_op %t {isolated_from_above} : "
     "(!transform.op<\"memref.alloc\">) -> "
     "H\ntransform.bufferization.buffer_loop_hoisting %f : H\n"
     "%r = @ %t {factor = <<2|3>> : i64<<|, skip_analysis>>} : "
     "(!transform.op<\"memref.alloc\">) -> H",
     "memref.copy=6 size.dynamic=0.2 memref.dealloc=0 memref.alloca=0.1 "
     "statement.loop=0.3"},
    {"memref.erase_dead_alloc_and_stores", "func", "@ %t : (H) -> ()",
     "family.vector=800 transfer.after-write=6 transfer.on-buffer=6"},
    {"memref.make_loop_independent", "memref.alloca +in-loop",
     "%r = @ %t {num_loops = 1} : (H) -> H",
     "family.buffer=20 statement.linalg-tiles=10 memref.alloca=4"},

    {"nform.loops", "func", "%r = @ %t"},
    {"nform.normalize", "func", "@ %t to \"$form\" if_possible"},
    {"nform.check", "func", "@ %t is \"$form\""},
    {"nform.lower", "module", "@ %t to \"<<bufferized|loops>>\"",
     "family.tensor=5"},
    {"nform.interchange", "scf.for affine.for +nest",
     "%i, %j = transform.nform.loops %t\n@ %i, %j", nests},
    {"nform.tile", "scf.for affine.for +outermost",
     "<<%i = transform.nform.loops %t\n@ %i sizes [$size]|%i, %j = "
     "transform.nform.loops %t\n@ %i, %j sizes [$size, $size]>> "
     "<<||into_forall|policy \"peel\"|policy \"mask\">>",
     nests},
    {"nform.tile", "linalg",
     "%next = transform.cast %t : H to H\n@ %next sizes [$tiles] <<||policy "
     "\"peel\"|policy \"pad\"|policy \"mask\"|into_forall>>"},
    {"nform.skew", "scf.for affine.for +nest",
     "%i, %j = transform.nform.loops %t\n@ %j along %i by <<1|2|-1>>", nests},
    {"nform.reverse", anyLoop, "@ %t"},
    {"nform.fuse", "func",
     "%a = transform.nform.loops %t nest 0\n%b = transform.nform.loops %t nest "
     "1\n@ %a, %b <<|shift 1|shift 2>>",
     "family.=0.002 family.affine=500 family.scf=500 program.longer=20 "
     "program.nest=20"},
    {"nform.distribute", anyLoop, "@ %t", "block.longer=2"},
    {"nform.unroll", anyLoop, "@ %t <<by 2|by 3|by 4|>>"},
    {"nform.unroll_and_jam", "scf.for affine.for +nest", "@ %t by <<2|3|4>>",
     nests},
    {"nform.parallelize", anyLoop, "@ %t <<|into_forall>>",
     "family.scf=300 family.affine=300 statement.parallel=0.05 "
     "access.new-buffer=3"},
    {"nform.expose_nests", "func", "@ %t", nests},
    {"nform.untile", "func", "@ %t", "kernel.tiled=30"},
    {"nform.pack_contractions", "func",
     "@ %t vector_bits 128 rows <<2|3>> vectors 1 depth <<2|4>> panel_kb 1 "
     "threads <<1|2>>",
     "kernel.contraction=30"},
    {"nform.fuse_rows", "func", "@ %t rows <<2|3>> threads <<1|2>>",
     "kernel.rows=30"},
    {"nform.split_reductions", "func", "@ %t terms <<2|3>> threads 2",
     "kernel.total=50 type.i=3"},
    {"nform.reschedule", "func",
     "@ %t tile <<2|3>> jam <<2|3>> threads <<1|2>>",
     "loop.perfect=6 scf.while=0.1 program.nest=0.5 statement.kernel=30"},
    {"nform.move_scales", "func", "@ %t if_possible", reductions},
    {"nform.make_online", "func", "@ %t block <<2|3>> if_possible", reductions},
    {"nform.gpu.map_loops", "module", "@ %t threads [<<4|32>>]",
     "family.=0.002 family.affine=500 family.scf=500 family.buffer=200 "
     "access.new-buffer=3"},
    {"nform.gpu.map_elementwise", "linalg +buffers +outermost",
     "@ %root threads [<<4|32>>]", "linalg.pointwise=3"},
    {"nform.gpu.map_rows", "linalg +buffers +outermost +reduces",
     "@ %root threads [<<4|32>>]", reductions},
    {"nform.gpu.map_contractions",
     "linalg.matmul linalg.batch_matmul linalg.conv_2d_ +buffers +outermost",
     "@ %root tile [<<4|8>>, <<4|8>>, <<2|4>>] threads [2, <<2|4>>]",
     "type.f32=5"},
    {"nform.gpu.map_foralls", "linalg +buffers +outermost",
     "%r:2 = transform.structured.tile_using_forall %t tile_sizes "
     "[$one_parallel] (mapping = [#gpu.block<x>]) : (H) -> (H*2)\n@ %root"},
    {"nform.microkernel", "scf.for affine.for +outermost", "@ %t with @@kernel",
     "program.longer=0 program.nest=1000 result.=0 size.dynamic=0 bound.size=0 "
     "control.call=0 statement.call=0"},
};

ArrayRef<Recipe> allRecipes() { return recipes; }

StringRef passesBefore(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"buffer-results-to-out-params", "drop-equivalent-buffer-results",
              "buffer-hoisting", "promote-buffers-to-stack"},
             "one-shot-bufferize")
      .Cases({"buffer-deallocation-simplification",
              "bufferization-lower-deallocations",
              "convert-bufferization-to-memref"},
             "one-shot-bufferize ownership-based-buffer-deallocation")
      .Case("convert-cf-to-llvm", "convert-scf-to-cf")
      .Case("reconcile-unrealized-casts",
            "convert-arith-to-llvm convert-func-to-llvm")
      .Case("scf-parallel-loop-specialization", "scf-parallel-loop-tiling")
      .Case("convert-parallel-loops-to-gpu", "gpu-map-parallel-loops")
      .Case("gpu-kernel-outlining",
            "gpu-map-parallel-loops convert-parallel-loops-to-gpu")
      .Cases({"convert-gpu-to-nvvm", "nvvm-attach-target"},
             "gpu-map-parallel-loops convert-parallel-loops-to-gpu "
             "gpu-kernel-outlining")
      .Default("");
}

StringRef optionsOf(StringRef name) {
  static constexpr std::pair<StringRef, StringRef> options[] = {
      {"vector.lower_contraction",
       "lowering_strategy = <<dot|outerproduct|parallelarith>>"},
      {"vector.lower_multi_reduction",
       "lowering_strategy = <<innerparallel|innerreduction>>"},
      {"vector.lower_transpose", "lowering_strategy = <<eltwise|shuffle_1d>>"},
      {"vector.lower_transfer", "max_transfer_rank = <<1|2>>"},
      {"vector.transfer_to_scf",
       "max_transfer_rank = 1 full_unroll = <<false|true>>"},
      {"vector.split_transfer_full_partial",
       R"(split_transfer_strategy = <<"linalg-copy"|"vector-transfer">>)"},
      {"tensor.rewrite_as_constant", "<<|aggressive>>"},
      {"affine-data-copy-generate",
       "generate-dma=false fast-mem-space=0 <<|fast-mem-capacity=1>>"},
      {"affine-loop-fusion",
       "<<|maximal|mode=producer|mode=sibling|mode=producer maximal>>"},
      {"affine-loop-normalize", "<<|promote-single-iter>>"},
      {"affine-loop-tile", "tile-size=<<2|3|4>> <<|separate>>"},
      {"affine-loop-unroll",
       "unroll-factor=<<2|3|4|-1>> <<|cleanup-unroll|unroll-up-to-factor>>"},
      {"affine-loop-unroll-jam", "unroll-jam-factor=<<2|3>>"},
      {"affine-parallelize", "<<|parallel-reductions>>"},
      {"affine-super-vectorize",
       "virtual-vector-size=<<4|2|2,2|4 vectorize-reductions>>"},
      {"arith-emulate-unsupported-floats",
       "source-types=f16,bf16 target-type=f32"},
      {"arith-expand", "<<|include-bf16>>"},
      {"arith-int-range-narrowing", "int-bitwidths-supported=<<8|8,16,32|32>>"},
      {"buffer-results-to-out-params", "modify-public-functions"},
      {"convert-vector-to-scf", "<<|full-unroll>> <<|lower-tensors>>"},
      {"linalg-block-pack-matmul", "block-factors=<<2,2,2|2,3,4|1,2,3>>"},
      {"linalg-fold-unit-extent-dims", "<<|use-rank-reducing-slices>>"},
      {"linalg-morph-ops",
       "<<named-to-category|category-to-generic|generic-to-named>>"},
      {"lower-vector-multi-reduction",
       "lowering-strategy=<<inner-parallel|inner-reduction>>"},
      {"one-shot-bufferize",
       "bufferize-function-boundaries allow-return-allocs-from-loops"},
      {"scf-for-loop-peeling", "<<|peel-front|skip-partial=false>>"},
      {"scf-parallel-loop-tiling",
       "parallel-loop-tile-sizes=<<2|3,2>> <<|no-min-max-bounds>>"}};
  name.consume_front("transform.apply_patterns.");
  for (auto [known, text] : options)
    if (known == name)
      return text;
  return "";
}

} // namespace nform::fuzz::synth
