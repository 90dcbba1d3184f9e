#include "fuzz/generate/Focus.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz::synth {

namespace {
struct Interest {
  /// It is for the names that hold one of these words.
  StringRef words;
  /// Empty for all.
  StringRef families;
  StringRef factors;
};
} // namespace

/// The first that fits counts. A `-` in a word also stands for `_`.
static constexpr Interest interests[] = {
    // nform's rules.
    {"erase-overwritten", "tensor vector",
     "tensor.insert=60 tensor.insert_slice=0.1 vector.transfer_write=3 "
     "window.repeated=8 offset.variable=0.2"},
    {"fold-control", "scalar scf",
     "control.=8 statement.if=4 if.on-data=5 value.constant=3 "
     "elementwise.compare=0.02 loop.dead=20 bound.constant=3 loop.offset=3"},
    {"lower-to-loops", "buffer", ""},
    {"sequentialize-host", "affine scf",
     "statement.parallel=20 program.nest=0.05 control.call=40 block.longer=2"},
    {"drop-idle-carried", "scalar scf", "control.=8 loop.more-carried=3"},
    {"while-to-for for-to-while uplift-while", "scf", "scf.while=15"},
    {"forward-stored-index", "scf",
     "index.disguised=20 index.stored=5 subscript.expression=5"},
    {"hoist-loaded-index", "scf",
     "index.disguised=20 index.loaded=5 bound.expression=8"},
    {"carry-stored-index close-recurrence", "scf",
     "statement.counting-loop=40"},
    {"branch-to-select", "affine scf", "control.if=12 if.on-data=8"},
    {"merge-names", "affine scf buffer",
     "statement.view=15 memref.global=5 access.new-buffer=0.3"},
    {"version-on-overlap", "affine scf",
     "statement.parallel=0 control.parallel=0 statement.copy=0"},
    {"sequentialize", "affine scf", "statement.parallel=8 control.parallel=4"},
    {"carry-in-memory", "affine scf", "control.carried=10"},
    {"expand-scalar hoist-scratch", "affine scf",
     "statement.scratch=8 statement.loop=2"},
    {"sink-condition", "affine scf", "statement.if=5 statement.loop=2"},
    {"order-by-stride", "affine scf", "loop.perfect=6 subscript.counter=4"},
    {"sink- spill-value hoist-from-nest distribute", "affine scf",
     "statement.loop=2 block.longer=3 control.carried=2 program.large=4"},
    {"conv-1x1", "tensor",
     "linalg.convolution=60 linalg.conv_2d_nhwc=20 rank.4=60 size.dynamic=0.1"},
    {"transpose-into-matmul", "tensor",
     "linalg.contraction=12 linalg.transpose=15 rank.2=5"},
    {"pin-constant-size skip-shape-cast", "tensor buffer",
     "size.hidden=6 tensor.cast=5 memref.cast=5 tiles.=3"},
    {"promote-accumulator", "affine scf vector",
     "statement.update=4 subscript.constant=4 tiles.accumulator=5 "
     "statement.vector-accumulator=5"},
    {"idle-copy bypass-temporary", "buffer",
     "statement.copy=4 linalg.copy=8 memref.alloc=3"},
    {"shrink-empty", "tensor", "tensor.slice-of-empty=15"},
    {"sroa mem2reg", "affine scf scalar",
     "statement.scratch=20 memref.alloca=10 buffer.listed=20 "
     "subscript.constant=10 size.dynamic=0.1 size.unit=4"},
    {"hoist-allocation buffer-loop-hoisting buffer-hoisting multibuffer "
     "alloc-to-alloca alloca-to-global to-stack liveness dealloc dead-alloc "
     "mem2reg sroa realloc memref.make-loop",
     "affine scf buffer", "statement.scratch=10 memref.alloc=3 index.stored=2"},
    {"normalize-memrefs", "affine", "buffer.strided=30 statement.view=6"},
    {"fold-view memref-alias strided-metadata address-comp flatten-memref "
     "memref-expand memref.expand",
     "buffer scf affine vector",
     "statement.view=12 memref.subview=3 memref.reshape=4 transfer.on-buffer=4 "
     "access.new-buffer=0.3"},
    {"untile pack-contractions fuse-rows split-reductions", "affine scf",
     "program.nest=0.02 statement.kernel=400 program.longer=0.3"},

    // Vectors.
    {"super-vectorize", "affine",
     "statement.if=0.2 control.if=0.2 control.carried=2"},
    {"vector.lower-contraction arith-extension", "vector",
     "vector.contract=12 elementwise.cast=3"},
    {"outerproduct", "vector", "vector.outerproduct=20"},
    {"multi-reduction reduction-to-contract", "vector",
     "vector.multi_reduction=12 elementwise.binary=2 arith.mul=3"},
    {"lower-scan", "vector", "vector.scan=60"},
    {"lower-gather", "vector", "vector.maskedload=25"},
    {"bitcast narrow-types", "vector", "vector.bitcast=25 elementwise.cast=4"},
    {"interleave", "vector", "vector.interleave=30"},
    {"from-elements to-elements", "vector",
     "vector.from_elements=15 vector.to_elements=10 vector.extract=3"},
    {"vector.lower-transpose", "vector", "vector.transpose=8"},
    {"mask", "vector", "transfer.masked=6 vector.mask=3 vector.transfer=2"},
    {"leading-one-dim unit-dims-with unit-dims-from rank-reducing-subview",
     "vector", "size.unit=5 window.drops-rank=3"},
    {"redundant-vector-broadcasts", "vector",
     "control.carried=20 vector.broadcast=4 vector.extract=4"},
    {"redundant-vector-transfers", "vector",
     "result.none=100 statement.vector-accumulator=30"},
    {"subset-hoisting invariant-subsets", "tensor vector",
     "tiles.accumulator=25 result.tensor=20"},
    {"transfer vector-to-scf xfer sink-mem", "vector",
     "vector.transfer=4 result.tensor=2 tensor.extract_slice=2"},
    {"vector. vector- -vector", "vector", ""},

    // Tensors and linalg.
    {"pad-vectorization", "vector",
     "tensor.pad=25 transfer.on-buffer=0.1 vector.transfer=4"},
    {"unpack lower-pack", "tensor",
     "linalg.pack=8 linalg.unpack=8 size.unit=2"},
    {"decompose-pad hoist-pad", "tensor", "tensor.pad=8"},
    {"concat", "tensor", "tensor.concat=20"},
    {"unit-extent unit-dims", "tensor buffer", "size.unit=5 linalg.generic=3"},
    {"elementwise-to-linalg", "tensor", "tensor.arith=20"},
    {"fuse-elementwise scalar-operands unnecessary-inputs", "tensor",
     "linalg.generic=4 tensor.expand_shape=2 linalg.unused-input=2"},
    {"into-elementwise", "tensor",
     "linalg.pointwise=8 linalg.elementwise=8 linalg.transpose=8 "
     "linalg.broadcast=4"},
    {"specialize-generic structured.specialize morph", "tensor buffer",
     "linalg.generic=4 linalg.contraction=2"},
    {"add-into-dest", "tensor",
     "linalg.pointwise=8 linalg.contraction=6 linalg.fill=3"},
    {"matmul", "tensor", "linalg.contraction=15 rank.2=3"},
    {"conv2d winograd structured.decompose depthwise", "tensor",
     "linalg.convolution=25 rank.4=30 rank.3=2 size.unit=2"},
    {"subset-ops extract-slice insert-slice", "tensor vector",
     "tensor.extract_slice=6 tensor.insert_slice=6 tensor.expand_shape=2 "
     "transfer.on-buffer=0.1"},
    {"reshape-folding", "tensor",
     "tensor.expand_shape=6 tensor.collapse_shape=6 tensor.extract_slice=3 "
     "tensor.insert_slice=3 size.unit=3"},
    {"as-constant", "tensor",
     "tensor.generate=20 tensor.pad=8 value.constant=6 size.dynamic=0.1"},
    {"result-dims result-shapes", "tensor",
     "result.scalar=30 tensor.dim=30 size.dynamic=10"},
    {"empty-tensor tensor-empty", "tensor",
     "tensor.insert_slice=5 tensor.materialize=4 tensor.slice-of-empty=4"},
    {"linalg-to- structured.promote convert-to-loops copy-to-memref", "buffer",
     ""},
    {"tensor bufferiz", "tensor", ""},
    {"decompose", "tensor", "linalg.pack=5 linalg.unpack=5 linalg.softmax=20"},
    {"linalg structured generalize", "tensor buffer", ""},

    // Loops and arithmetic.
    {"index-ops", "scalar", "affine.=40"},
    {"affine-loop-fusion scalrep", "affine",
     "program.longer=4 loop.same-range=3 statement.scratch=2 "
     "access.new-buffer=0.5 statement.if=0.3"},
    {"affine-loop-tile coalesc unroll-jam unroll-and-jam", "affine",
     "loop.perfect=5"},
    {"raise-from-memref", "affine", "access.plain=20"},
    {"min-max bounded-affine", "affine scalar",
     "index.extreme=12 index.as-data=6 loop.min-bound=4"},
    {"affine", "affine", ""},
    {"forall", "scf", "statement.parallel=12 scf.forall=10 program.nest=0.05"},
    {"parallel-loop-fusion", "scf",
     "statement.parallel=60 scf.forall=0.05 program.nest=0.02 "
     "program.longer=20 loop.same-range=30 parallel.two-dimensions=0.2 "
     "program.large=0.1 access.repeated=3"},
    {"parallel gpu openmp", "scf",
     "statement.parallel=25 scf.forall=0.2 program.nest=0.02 program.longer=3 "
     "loop.same-range=4"},
    {"for-loop-specialization", "scf",
     "loop.min-bound=20 index.as-map=20 loop.narrow=0.2"},
    {"range-folding", "scf",
     "index.as-map=0.1 subscript.expression=6 subscript.shifted=3"},
    {"convert-to-llvm func-to-llvm", "scalar scf vector",
     "tensor.=0 linalg.=0 tiles.=0 statement.linalg=0"},
    {"scf", "scf", "loop.strided=3"},
    {"loop hoist-invariant count-trips licm", "affine scf", ""},
    {"unsupported-floats supported-types", "scalar vector",
     "type.f16=40 type.bf16=40 elementwise.unary=4"},
    {"math", "scalar",
     "type.f=6 elementwise.unary=10 math.=3 flags.fastmath=2"},
    {"arith int-range index-to", "scalar",
     "type.f=0.3 elementwise.divide=2 elementwise.cast=2"},
    {"inline dead-values symbol-dce duplicate-function", "",
     "control.call=20 call.unused=4 statement.call=6 loop.more-carried=2"},
};

static std::string factorsOf(StringRef families, StringRef factors) {
  std::string all = factors.str();
  if (families.empty())
    return all;
  // The others stay within reach, since passes take any program.
  all += " family.=0.002";
  for (StringRef family : llvm::split(families, ' '))
    all += (" family." + family + "=500").str();
  return all;
}

std::string focusFor(StringRef name) {
  std::string dashed = name.str();
  llvm::replace(dashed, '_', '-');
  for (const Interest &interest : interests)
    for (StringRef word : llvm::split(interest.words, ' '))
      if (StringRef(dashed).contains(word))
        return factorsOf(interest.families, interest.factors);
  return "";
}

std::string focusOnOp(StringRef name) {
  static constexpr Interest sources[] = {
      {"linalg.conv_2d linalg.depthwise_conv_2d _nhwc _nchw", "tensor",
       "linalg.convolution=20 rank.4=30"},
      {"conv pooling", "tensor", "linalg.convolution=20 rank.3=6"},
      {"batch_", "tensor buffer", "linalg.contraction=15 rank.3=5"},
      {"mat linalg.dot", "tensor buffer", "linalg.contraction=15"},
      {"linalg.", "tensor buffer", ""},
      {"tensor. bufferization.", "tensor", ""},
      {"vector.", "vector", ""},
      {"affine.", "affine", ""},
      {"scf.forall scf.parallel", "scf", "statement.parallel=12"},
      {"scf.", "scf", ""},
      {"memref.", "buffer scf", "statement.scratch=3 statement.view=3"},
      {"arith. math. index.", "scalar", ""}};
  for (const Interest &source : sources)
    for (StringRef word : llvm::split(source.words, ' '))
      if (name.contains(word))
        return factorsOf(source.families, source.factors) + " " + name.str() +
               "=8";
  return "";
}

} // namespace nform::fuzz::synth
