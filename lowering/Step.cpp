#include "lowering/Step.h"

#include "lowering/steps/Steps.h"

namespace nform {
using namespace steps;

using Kinds = std::vector<StringRef>;

static Kinds operator+(Kinds first, const Kinds &second) {
  llvm::append_range(first, second);
  return first;
}

static std::vector<LoweringStep> makeSteps() {
  const Kinds loops = {"scf.*", "arith.*", "memref.*", "memref.load",
                       "memref.store"};
  const Kinds views = {"memref.subview", "memref.expand_shape",
                       "memref.collapse_shape"};
  const Kinds buffers = {"memref.alloc", "memref.copy", "memref.*"};
  const Kinds vectorShapes = {
      "vector.broadcast",     "vector.transpose",
      "vector.shape_cast",    "vector.create_mask",
      "vector.constant_mask", "vector.extract_strided_slice",
      "vector.interleave",    "vector.insert_strided_slice",
      "vector.deinterleave",  "vector.bitcast",
      "vector.gather",        "vector.scan",
      "vector.step",          "vector.fma",
      "vector.from_elements", "vector.to_elements",
      "vector.print",         "vector.extract",
      "vector.insert"};
  const Kinds vectors = {"vector.*", "arith.*", "ub.*"};
  const Kinds roundedDivisions = {"arith.ceildivsi",  "arith.ceildivui",
                                  "arith.floordivsi", "index.ceildivs",
                                  "index.ceildivu",   "index.floordivs"};
  const Kinds libraryMath = {"math.acosh", "math.asinh",  "math.atanh",
                             "math.cbrt",  "math.erf",    "math.erfc",
                             "math.expm1", "math.log1p",  "math.fpowi",
                             "math.ipowi", "math.clampf", "math.isnormal",
                             "math.isnan", "math.isinf",  "math.isfinite"};
  return {
      {.name = "expand-packs",
       .stage = Stage::Bufferized,
       .removes = {"linalg.pack", "linalg.unpack"},
       .introduces = {tensorKind, "linalg.*", "tensor.*", "affine.*", "arith.*",
                      "scf.*"},
       .run = expandPacks},
      {.name = "elementwise-to-linalg",
       .stage = Stage::Bufferized,
       .removes = {elementwiseKind},
       .introduces = {tensorKind, "linalg.*", "tensor.*", "arith.*"},
       .run = elementwiseToLinalg},
      {.name = "bufferize",
       .stage = Stage::Bufferized,
       .removes = {tensorKind, "tensor.*", "bufferization.*"},
       .introduces = loops + views + buffers +
                     Kinds{"linalg.*", "affine.*", "memref.alloca", "func.*"},
       .run = bufferize},

      {.name = "expand-softmax",
       .stage = Stage::Loops,
       .removes = {"linalg.softmax"},
       .introduces = loops + Kinds{"math.*"},
       .run = expandSoftmax},
      {.name = "linalg-to-loops",
       .stage = Stage::Loops,
       .removes = {"linalg.*"},
       .introduces = loops + Kinds{"affine.*", "math.*", "complex.*"},
       .run = linalgToLoops},

      {.name = "expand-buffer-ops",
       .stage = Stage::Llvm,
       .removes = {"bufferization.clone", "bufferization.dealloc",
                   "memref.realloc"},
       .introduces = loops + views + buffers + Kinds{"func.*"},
       .run = expandBufferOps},
      {.name = "lower-affine",
       .stage = Stage::Llvm,
       .removes = {"affine.*"},
       .introduces = loops + Kinds{"scf.parallel", "scf.reduce",
                                   "scf.reduce.return", "arith.floordivsi",
                                   "vector.load", "vector.store", "ub.*"},
       .run = lowerAffine},
      {.name = "gpu-to-loops",
       .stage = Stage::Llvm,
       .removes = {"gpu.launch", "gpu.terminator", "gpu.barrier",
                   "gpu.thread_id", "gpu.block_id", "gpu.block_dim",
                   "gpu.grid_dim", "gpu.global_id", "gpu.alloc", "gpu.dealloc",
                   "gpu.memcpy", "gpu.wait", "gpu.host_register",
                   "gpu.host_unregister"},
       .introduces =
           loops + buffers +
           Kinds{"scf.parallel", "scf.reduce", "memref.alloca", "ub.*"},
       .waitsFor = {"affine.*"},
       .run = gpuToLoops},
      {.name = "place-buffers",
       .stage = Stage::Llvm,
       .edits = {"memref.alloc"},
       .introduces = {"memref.alloca", "memref.*"},
       .waitsFor = {"affine.*"},
       .run = placeBuffers},
      {.name = "copies-to-loops",
       .stage = Stage::Llvm,
       .edits = {"memref.copy"},
       .introduces = loops,
       .run = copiesToLoops},
      {.name = "expand-transfers",
       .stage = Stage::Llvm,
       .removes = {"vector.transfer_read", "vector.transfer_write"},
       .edits = {"vector.load", "vector.store"},
       .introduces =
           loops + vectors +
           Kinds{"vector.load", "vector.store", "vector.maskedload",
                 "vector.maskedstore", "vector.broadcast", "vector.transpose"},
       .run = expandTransfers},
      {.name = "expand-reductions",
       .stage = Stage::Llvm,
       .removes = {"vector.contract", "vector.multi_reduction",
                   "vector.outerproduct", "vector.mask", "vector.yield"},
       .edits = {"vector.reduction"},
       .introduces =
           vectors + Kinds{"vector.reduction", "vector.broadcast", "vector.fma",
                           "vector.from_elements", "math.*"},
       .waitsFor = {"vector.transfer_read"},
       .run = expandReductions},
      {.name = "unroll-vectors",
       .stage = Stage::Llvm,
       .edits = vectorShapes,
       .introduces = vectors + vectorShapes + Kinds{"scf.*", "memref.*"},
       .run = unrollVectors},
      {.name = "check-accesses",
       .stage = Stage::Llvm,
       .edits =
           views + roundedDivisions +
           Kinds{"memref.load", "memref.store", "memref.copy", "memref.cast",
                 "vector.load", "vector.store", "vector.maskedload",
                 "vector.maskedstore", "cf.assert", "arith.divsi",
                 "arith.divui", "arith.remsi", "arith.remui"},
       .introduces = vectors + Kinds{"scf.*", "func.*", "memref.*"},
       .run = checkAccesses,
       .when = LoweringStep::ForChecks},
      {.name = "expand-views",
       .stage = Stage::Llvm,
       .removes = views,
       .edits = {"memref.extract_strided_metadata"},
       .introduces = {"memref.*", "arith.*"},
       .waitsFor = {"memref.copy", "memref.alloc", "vector.transfer_read",
                    "vector.gather"},
       .run = expandViews},
      {.name = "lower-complex",
       .stage = Stage::Llvm,
       .removes = {"complex.*"},
       .introduces = libraryMath + Kinds{"math.*", "arith.*", "llvm.*",
                                         "builtin.unrealized_conversion_cast"},
       .run = lowerComplex,
       .when = LoweringStep::ForLlvm},
      {.name = "expand-arithmetic",
       .stage = Stage::Llvm,
       .removes = roundedDivisions + libraryMath,
       .edits = {"math.sincos", "math.absi", "math.ctlz", "math.cttz",
                 "arith.mulsi_extended", "arith.mului_extended",
                 "arith.addui_extended"},
       .introduces = vectors + Kinds{"math.*", "func.*", "scf.*"},
       .run = expandArithmetic},
      {.name = "serialize-loops",
       .stage = Stage::Llvm,
       .removes = {"scf.forall", "scf.forall.in_parallel", "scf.reduce.return"},
       .edits = {"scf.parallel"},
       .introduces = {"scf.parallel", "scf.reduce", "scf.*", "arith.*"},
       .waitsFor = {"memref.alloc"},
       .run = serializeLoops},
      {.name = "parallel-to-threads",
       .stage = Stage::Llvm,
       .removes = {"scf.parallel", "scf.reduce"},
       .introduces = {"omp.*", "llvm.*", "scf.*", "arith.*",
                      "memref.alloca_scope", "memref.alloca_scope.return"},
       .run = parallelToThreads,
       .when = LoweringStep::ForLlvm},
      {.name = "hoist-stack-slots",
       .stage = Stage::Llvm,
       .removes = {"memref.alloca_scope", "memref.alloca_scope.return"},
       .edits = {"memref.alloca"},
       .introduces = {"llvm.*"},
       .waitsFor = {"scf.parallel"},
       .run = hoistStackSlots,
       .when = LoweringStep::ForLlvm},
      {.name = "loops-to-branches",
       .stage = Stage::Llvm,
       .removes = {"scf.*"},
       .introduces = {"cf.*", "arith.*"},
       .waitsFor = {"memref.alloca", "memref.subview"},
       .run = loopsToBranches,
       .when = LoweringStep::ForLlvm},
      {.name = "convert-to-llvm",
       .stage = Stage::Llvm,
       .removes = {"arith.*", "cf.*", "func.*", "index.*", "math.*", "memref.*",
                   "ub.*", "vector.*", "builtin.unrealized_conversion_cast"},
       .introduces = {"llvm.*"},
       .run = convertToLlvm,
       .when = LoweringStep::ForLlvm},
  };
}

ArrayRef<LoweringStep> loweringSteps() {
  static const std::vector<LoweringStep> steps = makeSteps();
  return steps;
}

} // namespace nform
