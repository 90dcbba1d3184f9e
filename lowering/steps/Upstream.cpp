// The steps that are upstream's patterns. They run with folding switched off:
// several folders of `arith` and `index` change results, and LLVM folds anyway.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "support/Constants.h"
#include "support/Slices.h"

#include "lowering/steps/Strides.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace nform::steps {

static LogicalResult rewriteGreedily(ModuleOp module,
                                     RewritePatternSet patterns) {
  FrozenRewritePatternSet frozen(std::move(patterns));
  GreedyRewriteConfig config;
  config.enableFolding(false)
      .enableConstantCSE(false)
      .setUseTopDownTraversal()
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // A schedule may have converted the functions, and not yet their bodies.
  for (Operation *function : collect<func::FuncOp, LLVM::LLVMFuncOp>(module))
    if (failed(applyPatternsGreedily(function, frozen, config)))
      return function->emitError("the patterns did not come to an end");
  return success();
}

static LogicalResult convert(ModuleOp module, const ConversionTarget &target,
                             RewritePatternSet patterns,
                             bool backwards = false) {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  SmallVector<Operation *> roots{module};
  // To split a block moves the ops after the split, so the last loop goes
  // first.
  if (backwards && llvm::all_of(module.getOps(), [](Operation &op) {
        return isa<FunctionOpInterface>(op) || !op.getNumRegions();
      })) {
    roots.clear();
    for (auto function : module.getOps<FunctionOpInterface>())
      for (Block &block : function.getFunctionBody())
        for (Operation &op : llvm::reverse(block))
          if (op.getNumRegions())
            roots.push_back(&op);
  }
  return applyPartialConversion(roots, target, std::move(patterns), config);
}

/// Converts the ops of one dialect to any others.
static LogicalResult convertAway(ModuleOp module, StringRef dialect,
                                 RewritePatternSet patterns,
                                 bool backwards = false) {
  ConversionTarget target(*module.getContext());
  target.addIllegalDialect(dialect);
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return convert(module, target, std::move(patterns), backwards);
}

LogicalResult elementwiseToLinalg(ModuleOp module, const LoweringOptions &) {
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !OpTrait::hasElementwiseMappableTraits(op) ||
           llvm::none_of(op->getOperandTypes(),
                         llvm::IsaPred<RankedTensorType>);
  });
  return convert(module, target, std::move(patterns));
}

LogicalResult expandBufferOps(ModuleOp module, const LoweringOptions &) {
  return runConversionPasses(module, {"expand-realloc",
                                      "bufferization-lower-deallocations",
                                      "convert-bufferization-to-memref"});
}

LogicalResult lowerComplex(ModuleOp module, const LoweringOptions &) {
  MLIRContext *context = module.getContext();
  RewritePatternSet expansions(context), conversions(context);
  populateComplexToStandardConversionPatterns(expansions);
  ConversionTarget parts(*context);
  parts.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa_and_present<complex::ComplexDialect>(op->getDialect()) ||
           isa<complex::CreateOp, complex::ReOp, complex::ImOp,
               complex::ConstantOp>(op);
  });
  LLVMTypeConverter types(context);
  populateComplexToLLVMConversionPatterns(types, conversions);
  if (failed(convert(module, parts, std::move(expansions))))
    return failure();
  return convertAway(module, "complex", std::move(conversions));
}

LogicalResult lowerAffine(ModuleOp module, const LoweringOptions &) {
  RewritePatternSet patterns(module.getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  auto given = collect<arith::DivSIOp>(module);
  llvm::DenseSet<Operation *> isGiven(given.begin(), given.end());
  if (failed(convertAway(module, "affine", std::move(patterns))))
    return failure();
  // A `ceildiv` divides `x <= 0 ? -x : x - 1`, which may be 2^63.
  // Workaround(affine-ceildiv-of-minimum)
  for (arith::DivSIOp division : collect<arith::DivSIOp>(module)) {
    auto choice = division.getLhs().getDefiningOp<arith::SelectOp>();
    auto test =
        choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    if (!isGiven.contains(division) && test &&
        test.getPredicate() == arith::CmpIPredicate::sle) {
      BuilderAt b(division);
      replaceOp(division,
                arith::DivUIOp::create(b, division.getLhs(), division.getRhs())
                    .getResult());
    }
  }
  return success();
}

/// Upstream's pattern divides to find a dynamic size, and crashes where one
/// dimension becomes several of those. Workaround(expand-two-dynamic-sizes)
static void expandWithDynamicSizes(memref::ExpandShapeOp expand) {
  MemRefType type = expand.getResultType();
  SmallVector<ReassociationIndices> groups = expand.getReassociationIndices();
  if (llvm::none_of(groups, [&](ArrayRef<int64_t> group) {
        return llvm::count_if(group, [&](int64_t dim) {
                 return type.isDynamicDim(dim);
               }) > 1;
      }))
    return;
  BuilderAt b(expand);
  auto source = memref::ExtractStridedMetadataOp::create(b, expand.getSrc());
  auto [fixedStrides, fixedOffset] = type.getStridesAndOffset();
  auto asTyped = [&](int64_t fixed, Value value) -> OpFoldResult {
    if (ShapedType::isStatic(fixed))
      return b.getIndexAttr(fixed);
    return value;
  };
  SmallVector<Value> given = getValueOrCreateConstantIndexOp(
      b, b.getLoc(), expand.getMixedOutputShape());
  SmallVector<OpFoldResult> sizes(type.getRank()), strides(type.getRank());
  for (auto [group, innermost] : llvm::zip(groups, source.getStrides())) {
    Value stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      sizes[dim] = asTyped(type.getDimSize(dim), given[dim]);
      strides[dim] = asTyped(fixedStrides[dim], stride);
      stride = arith::MulIOp::create(b, stride, given[dim]);
    }
  }
  replaceOp(expand,
            memref::ReinterpretCastOp::create(
                b, type, source.getBaseBuffer(),
                asTyped(fixedOffset, source.getOffset()), sizes, strides)
                .getResult());
}

/// Upstream's patterns crash on, or misread, a subview that drops only some of
/// its dimensions of size 1. Such a one is taken whole, and then cut down.
/// Workaround(subview-dropped-dims)
static void dropDimsByHand(memref::SubViewOp slice) {
  if (!dropsSomeUnitDims(slice))
    return;
  llvm::SmallBitVector dropped = droppedDims(slice);
  BuilderAt b(slice);
  auto whole = memref::ExtractStridedMetadataOp::create(
      b, memref::SubViewOp::create(
             b, slice.getSource(), slice.getMixedOffsets(),
             slice.getMixedSizes(), slice.getMixedStrides()));
  // The cast must name as constants just what its type has as such.
  MemRefType type = slice.getType();
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  auto either = [&](int64_t known, Value value) {
    return ShapedType::isDynamic(known) ? OpFoldResult(value)
                                        : b.getIndexAttr(known);
  };
  SmallVector<OpFoldResult> sizes, strides;
  for (unsigned d : llvm::seq<unsigned>(dropped.size())) {
    if (dropped[d])
      continue;
    sizes.push_back(either(type.getDimSize(sizes.size()), whole.getSizes()[d]));
    strides.push_back(
        either(knownStrides[strides.size()], whole.getStrides()[d]));
  }
  replaceOp(slice, memref::ReinterpretCastOp::create(
                       b, type, whole.getBaseBuffer(),
                       either(knownOffset, whole.getOffset()), sizes, strides)
                       .getResult());
}

void repairSubviews(ModuleOp module) {
  ScopedDiagnosticHandler quiet(module.getContext(),
                                [](Diagnostic &) { return success(); });
  for (memref::SubViewOp slice : collect<memref::SubViewOp>(module))
    if (dropsSomeUnitDims(slice) && failed(slice.verify()))
      dropDimsByHand(slice);
}

LogicalResult expandViews(ModuleOp module, const LoweringOptions &options) {
  llvm::for_each(collect<memref::SubViewOp>(module), dropDimsByHand);
  llvm::for_each(collect<memref::ExpandShapeOp>(module),
                 expandWithDynamicSizes);
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  if (failed(rewriteGreedily(module, std::move(patterns))))
    return failure();
  return lowerAffine(module, options);
}

/// Upstream's patterns count on this fold: they would make a splat of it.
static LogicalResult dropIdleBroadcast(vector::BroadcastOp op,
                                       PatternRewriter &rewriter) {
  if (op.getSourceType() != op.getType())
    return failure();
  rewriter.replaceOp(op, op.getSource());
  return success();
}

/// LLVM has no dynamic position in an array of rows. Tries each row in turn,
/// by a copy of the op in which the first such position is a constant.
template <typename Op>
static LogicalResult selectDynamicRow(Op op, PatternRewriter &rewriter) {
  Value whole = op->getOperand(std::is_same_v<Op, vector::InsertOp>);
  auto type = cast<VectorType>(whole.getType());
  int64_t dimension = llvm::find(op.getStaticPosition(), ShapedType::kDynamic) -
                      op.getStaticPosition().begin();
  if (!op.hasDynamicPosition() || dimension == type.getRank() - 1)
    return failure();
  Location loc = op.getLoc();
  Value result;
  for (int64_t row : llvm::seq(type.getDimSize(dimension))) {
    SmallVector<int64_t> position(op.getStaticPosition());
    position[dimension] = row;
    auto fixed = cast<Op>(rewriter.clone(*op));
    fixed.setStaticPosition(position);
    fixed.getDynamicPositionMutable().erase(0);
    Value isRow = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq,
        op.getDynamicPosition().front(),
        arith::ConstantIndexOp::create(rewriter, loc, row));
    result = result
                 ? arith::SelectOp::create(rewriter, loc, isRow, fixed, result)
                 : Value(fixed);
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// Prints a vector as its rows or elements between brackets.
static LogicalResult printByParts(vector::PrintOp op,
                                  PatternRewriter &rewriter) {
  using Mark = vector::PrintPunctuation;
  auto type =
      op.getSource() ? dyn_cast<VectorType>(op.getPrintType()) : nullptr;
  if (!type)
    return failure();
  Location loc = op.getLoc();
  for (int64_t i :
       llvm::seq<int64_t>(type.getRank() ? type.getDimSize(0) : 1)) {
    vector::PrintOp::create(rewriter, loc, i ? Mark::Comma : Mark::Open);
    Value part = vector::ExtractOp::create(
        rewriter, loc, op.getSource(), ArrayRef(i).take_front(type.getRank()));
    vector::PrintOp::create(rewriter, loc, part, Mark::NoPunctuation);
  }
  vector::PrintOp::create(rewriter, loc, Mark::Close);
  rewriter.replaceOpWithNewOp<vector::PrintOp>(op, op.getPunctuation());
  return success();
}

/// Upstream's conversion to LLVM forgets to convert `index` lanes in one
/// operand. Workaround(deinterleave-index)
static LogicalResult deinterleaveByShuffles(vector::DeinterleaveOp op,
                                            PatternRewriter &rewriter) {
  VectorType half = op.getResultVectorType();
  if (half.getRank() != 1 || half.isScalable() ||
      !half.getElementType().isIndex())
    return failure();
  auto everyOther = [&](int64_t first) -> Value {
    auto lanes =
        llvm::map_to_vector(llvm::seq(half.getNumElements()),
                            [&](int64_t lane) { return 2 * lane + first; });
    return vector::ShuffleOp::create(rewriter, op.getLoc(), op.getSource(),
                                     op.getSource(), lanes);
  };
  rewriter.replaceOp(op, {everyOther(0), everyOther(1)});
  return success();
}

LogicalResult unrollVectors(ModuleOp module, const LoweringOptions &) {
  RewritePatternSet patterns(module.getContext());
  patterns.add(dropIdleBroadcast, /*benefit=*/2);
  patterns.add(printByParts);
  patterns.add(deinterleaveByShuffles);
  patterns.add(selectDynamicRow<vector::ExtractOp>);
  patterns.add(selectDynamicRow<vector::InsertOp>);
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorFromElementsUnrollPatterns(patterns);
  vector::populateVectorGatherLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/false);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorRankReducingFMAPattern(patterns);
  vector::populateVectorScanLoweringPatterns(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorToElementsUnrollPatterns(patterns);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
  return rewriteGreedily(module, std::move(patterns));
}

/// Upstream cuts the key to 32 bits, so it gets the number of the case instead.
/// Workaround(switch-key-width)
static void numberCases(scf::IndexSwitchOp choice) {
  BuilderAt b(choice);
  Value number = b.index(choice.getNumCases());
  for (auto [position, key] : llvm::enumerate(choice.getCases()))
    number = arith::SelectOp::create(
        b, b.compare(arith::CmpIPredicate::eq, choice.getArg(), b.index(key)),
        b.index(static_cast<int64_t>(position)), number);
  choice.getArgMutable().assign(number);
  choice.setCases(llvm::to_vector(llvm::seq<int64_t>(choice.getNumCases())));
}

LogicalResult loopsToBranches(ModuleOp module, const LoweringOptions &) {
  llvm::for_each(collect<scf::IndexSwitchOp>(module), numberCases);
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return convertAway(module, "scf", std::move(patterns), /*backwards=*/true);
}

/// The attribute that widens a narrow integer as C passes it, unless `given`
/// has one. Code from Clang relies on that.
static StringRef missingExtension(Type type, DictionaryAttr given) {
  StringRef zero = LLVM::LLVMDialect::getZExtAttrName(),
            sign = LLVM::LLVMDialect::getSExtAttrName();
  if (!type.isInteger() || type.getIntOrFloatBitWidth() >= 32 ||
      (given && (given.contains(zero) || given.contains(sign))))
    return {};
  return type.isInteger(1) || type.isUnsignedInteger() ? zero : sign;
}

/// Widens the narrow integers that `function` hands to code outside the module.
static void extendForC(func::FuncOp function) {
  UnitAttr unit = UnitAttr::get(function.getContext());
  if (function.isExternal()) {
    for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
      if (StringRef name = missingExtension(type, function.getArgAttrDict(i));
          !name.empty())
        function.setArgAttr(i, name, unit);
  } else if (function.isPublic() && function.getNumResults() == 1) {
    if (StringRef name = missingExtension(function.getResultTypes()[0],
                                          function.getResultAttrDict(0));
        !name.empty())
      function.setResultAttr(0, name, unit);
  }
}

/// Gives each public function a C interface. One that the module does not call
/// itself may take it that its arguments do not overlap.
static void prepareExports(ModuleOp module, const Options &options) {
  DenseSet<StringAttr> referenced;
  for (auto function : module.getOps<func::FuncOp>())
    if (auto uses = SymbolTable::getSymbolUses(&function.getBody()))
      for (const SymbolTable::SymbolUse &use : *uses)
        referenced.insert(use.getSymbolRef().getRootReference());
  UnitAttr unit = UnitAttr::get(module.getContext());
  for (auto function : module.getOps<func::FuncOp>()) {
    extendForC(function);
    if (!function.isPublic() || function.isExternal())
      continue;
    function->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(), unit);
    if (options.mayAlias || referenced.contains(function.getSymNameAttr()))
      continue;
    markArguments(function, llvm::IsaPred<MemRefType>,
                  {LLVM::LLVMDialect::getNoAliasAttrName(), unit});
  }
}

/// A position of -1 gives poison, but upstream would look for a row there. The
/// first is as good. Workaround(poison-row)
static void definePositions(Operation *op) {
  auto defined = [](ArrayRef<int64_t> positions) {
    return llvm::map_to_vector(positions,
                               [](int64_t at) { return at == -1 ? 0 : at; });
  };
  TypeSwitch<Operation *>(op)
      .Case([&](vector::ShuffleOp shuffle) {
        if (shuffle.getV1VectorType().getRank() > 1 ||
            shuffle.getV1VectorType() != shuffle.getV2VectorType())
          shuffle.setMask(defined(shuffle.getMask()));
      })
      .Case<vector::ExtractOp, vector::InsertOp>([&](auto access) {
        access.setStaticPosition(defined(access.getStaticPosition()));
      });
}

/// Upstream's translation takes only some resources, and some of those amiss.
/// Workaround(translate-resource)
static WalkResult readResources(Operation *op) {
  for (StringRef name : {"value", "initial_value"})
    if (auto resource = op->getAttrOfType<DenseResourceElementsAttr>(name)) {
      DenseElementsAttr elements = denseElements(resource);
      if (!elements)
        return op->emitError("the data of this constant is elided, or does not "
                             "fit its type");
      op->setAttr(name, elements);
    }
  return WalkResult::advance();
}

LogicalResult convertToLlvm(ModuleOp module, const LoweringOptions &options) {
  MLIRContext *context = module.getContext();
  if (module.walk(readResources).wasInterrupted())
    return failure();
  prepareExports(module, options.options);
  module.walk(definePositions);
  bool goesBackwards = mayHaveNegativeStride(module);

  LowerToLLVMOptions how(context);
  // Aligning by hand would hide from LLVM that a new buffer overlaps no other.
  how.allocLowering = LowerToLLVMOptions::AllocLowering::AlignedAlloc;
  LLVMTypeConverter types(context, how);
  // The CPU has one address space.
  types.addTypeAttributeConversion(
      [&](BaseMemRefType,
          Attribute) -> TypeConverter::AttributeConversionResult {
        return IntegerAttr::get(IntegerType::get(context, 64), 0);
      });
  LLVMConversionTarget target(*context);
  RewritePatternSet patterns(context);
  for (StringRef name : {"arith", "cf", "func", "index", "math", "memref",
                         "omp", "ub", "vector"})
    if (auto *conversion = dyn_cast_or_null<ConvertToLLVMPatternInterface>(
            context->getLoadedDialect(name)))
      conversion->populateConvertToLLVMConversionPatterns(target, types,
                                                          patterns);
  if (failed(convert(module, target, std::move(patterns))))
    return failure();
  reconcileUnrealizedCasts(collect<UnrealizedConversionCastOp>(module));

  if (goesBackwards)
    allowUnsignedWrap(module);

  // `vector.fma` rounds once, and what upstream makes of it only may.
  // Workaround(vector-fma)
  for (auto loose : collect<LLVM::FMulAddOp>(module)) {
    BuilderAt b(loose);
    replaceOp(loose,
              LLVM::FMAOp::create(b, loose.getA(), loose.getB(), loose.getC())
                  .getResult());
  }
  return success();
}

} // namespace nform::steps
