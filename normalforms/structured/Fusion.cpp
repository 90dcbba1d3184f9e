#include "normalforms/fold/Place.h"
#include "normalforms/structured/Structured.h"

namespace nform {
namespace {

using linalg::LinalgOp;

/// The op that computes each element of `value` on its own, if one does.
LinalgOp elementwiseProducer(Value value) {
  auto producer = value.getDefiningOp<LinalgOp>();
  if (!producer || !producer.hasPureTensorSemantics() ||
      producer->getNumResults() != 1 || producer.getNumReductionLoops() > 0 ||
      !producer.getMatchingIndexingMap(producer.getDpsInitOperand(0))
           .isPermutation() ||
      !isMemoryEffectFree(producer))
    return nullptr;
  bool isSimple =
      llvm::none_of(producer.getBlock()->without_terminator(),
                    [](Operation &op) { return op.getNumRegions() > 0; });
  return isSimple ? producer : nullptr;
}

/// The input that the op only copies, transposes or broadcasts.
OpOperand *movedOperand(LinalgOp op) {
  Block *body = op.getBlock();
  if (op.getNumDpsInputs() != 1 || !llvm::hasSingleElement(*body) ||
      body->front().getOperand(0) != body->getArgument(0))
    return nullptr;
  return op.getDpsInputOperand(0);
}

/// From the consumer's loops to the producer's.
AffineMap producerLoops(LinalgOp producer, OpOperand &use) {
  return inversePermutation(
             producer.getMatchingIndexingMap(producer.getDpsInitOperand(0)))
      .compose(cast<LinalgOp>(use.getOwner()).getMatchingIndexingMap(&use));
}

/// The inputs of the op that computes the producer inside the consumer.
class FusionPlan {
public:
  FusionPlan(LinalgOp producer, OpOperand &use)
      : producer(producer), consumer(cast<LinalgOp>(use.getOwner())),
        loops(producerLoops(producer, use)) {
    for (OpOperand *input : consumer.getDpsInputOperands()) {
      if (input->get() != use.get() ||
          consumer.getMatchingIndexingMap(input) !=
              consumer.getMatchingIndexingMap(&use)) {
        addInput(consumer, *input, consumer.getMatchingIndexingMap(input));
        continue;
      }
      fusedArguments.push_back(consumer.getMatchingBlockArgument(input));
      if (input != &use)
        continue;
      for (OpOperand &operand : producer->getOpOperands())
        if (producer.isDpsInput(&operand) ||
            producer.payloadUsesValueFromOperand(&operand))
          addInput(producer, operand,
                   producer.getMatchingIndexingMap(&operand).compose(loops));
    }
    for (OpOperand &init : consumer.getDpsInitsMutable())
      maps.push_back(consumer.getMatchingIndexingMap(&init));
  }

  bool takesAllUses() {
    return producer->getResult(0).hasNUses(fusedArguments.size());
  }
  /// Whether some operand still gives the size of each loop.
  bool keepsLoopSizes() {
    return static_cast<bool>(
        inversePermutation(concatAffineMaps(maps, consumer.getContext())));
  }

  void apply(RewriterBase &rewriter) {
    rewriter.getContext()->getOrLoadDialect<affine::AffineDialect>();
    auto fused = linalg::GenericOp::create(
        rewriter, consumer.getLoc(), consumer->getResultTypes(), inputs,
        consumer.getDpsInits(), maps, consumer.getIteratorTypesArray(),
        [&](OpBuilder &builder, Location, ValueRange arguments) {
          buildBody(builder, arguments);
        });
    SmallVector<Value> old(consumer->getOperands());
    rewriter.replaceOp(consumer, fused);
    eraseDeadProducers(rewriter, old);
  }

private:
  void addInput(LinalgOp owner, OpOperand &operand, AffineMap map) {
    size_t position = 0;
    while (position < inputs.size() &&
           (inputs[position] != operand.get() || maps[position] != map))
      ++position;
    if (position == inputs.size()) {
      inputs.push_back(operand.get());
      maps.push_back(map);
    }
    positions.emplace_back(owner.getMatchingBlockArgument(&operand), position);
  }

  void buildBody(OpBuilder &builder, ValueRange arguments) {
    IRMapping values;
    for (auto [argument, position] : positions)
      values.map(argument, arguments[position]);
    values.map(consumer.getRegionOutputArgs(),
               arguments.drop_front(inputs.size()));
    auto copy = [&](LinalgOp owner, Operation &op) {
      Operation *clone = builder.clone(op, values);
      if (isa<UnknownLoc>(op.getLoc()))
        clone->setLoc(owner.getLoc());
    };
    for (Operation &op : producer.getBlock()->without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(op))
        values.map(index.getResult(),
                   emitLoopIndex(builder, op.getLoc(),
                                 loops.getResult(index.getDim())));
      else
        copy(producer, op);
    }
    for (Value argument : fusedArguments)
      values.map(argument,
                 values.lookupOrDefault(
                     producer.getBlock()->getTerminator()->getOperand(0)));
    for (Operation &op : *consumer.getBlock())
      copy(consumer, op);
  }

  static Value emitLoopIndex(OpBuilder &builder, Location loc,
                             AffineExpr expr) {
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      return linalg::IndexOp::create(builder, loc, loop.getPosition());
    return arith::ConstantIndexOp::create(
        builder, loc, cast<AffineConstantExpr>(expr).getValue());
  }

  LinalgOp producer, consumer;
  AffineMap loops;
  SmallVector<Value> inputs, fusedArguments;
  SmallVector<AffineMap> maps;
  SmallVector<std::pair<Value, size_t>> positions;
};

/// Named contractions and convolutions are worth more with their names.
bool acceptsProducers(LinalgOp consumer) {
  return consumer.hasPureTensorSemantics() &&
         (isa<linalg::GenericOp, linalg::ReduceOp>(consumer) ||
          consumer.getNumReductionLoops() == 0);
}

Finding fusableInto(Operation *consumer, Operation *producer) {
  return aboutOp(consumer, "reads a tensor that it could compute itself")
      .addNote(producer->getLoc(), "it is made here");
}

/// Work is never repeated: a producer that computes must run once per element,
/// as it did, and not be needed elsewhere.
std::optional<Repair> findElementwise(Operation *op, Workspace &) {
  auto consumer = dyn_cast<LinalgOp>(op);
  if (!consumer || !acceptsProducers(consumer))
    return std::nullopt;
  for (OpOperand *use : consumer.getDpsInputOperands()) {
    LinalgOp producer = elementwiseProducer(use->get());
    AffineMap map = consumer.getMatchingIndexingMap(use);
    if (!producer || !map.isProjectedPermutation(/*allowZeroInResults=*/true))
      continue;
    FusionPlan plan(producer, *use);
    bool readsEachOnce =
        llvm::count_if(map.getResults(), llvm::IsaPred<AffineDimExpr>) ==
        map.getNumDims();
    if (plan.keepsLoopSizes() &&
        (movedOperand(producer) || (readsEachOnce && plan.takesAllUses() &&
                                    producer->getBlock() == op->getBlock())))
      return Repair{
          fusableInto(op, producer),
          [=](RewriterBase &rewriter) mutable { plan.apply(rewriter); }};
  }
  return std::nullopt;
}

std::optional<Repair> findTransposedFactor(Operation *op, Workspace &) {
  auto matmul = cast<LinalgOp>(op);
  for (OpOperand *use : matmul.getDpsInputOperands()) {
    LinalgOp producer = elementwiseProducer(use->get());
    OpOperand *source = producer ? movedOperand(producer) : nullptr;
    if (!source || !producer.getMatchingIndexingMap(source).isPermutation() ||
        !isa<TensorType>(source->get().getType()))
      continue;
    SmallVector<AffineMap> maps = matmul.getIndexingMapsArray();
    maps[use->getOperandNumber()] =
        producer.getMatchingIndexingMap(source).compose(
            producerLoops(producer, *use));
    InPlaceEdit edit = [=, position =
                               use->getOperandNumber()](OpBuilder &builder) {
      op->setOperand(position, source->get());
      op->setAttr("indexing_maps", builder.getAffineMapArrayAttr(maps));
      op->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
    };
    if (isValidEdit(op, edit))
      return Repair{fusableInto(op, producer), [=](RewriterBase &rewriter) {
                      rewriter.modifyOpInPlace(op, [&] { edit(rewriter); });
                      eraseDeadProducers(rewriter, producer->getResult(0));
                    }};
  }
  return std::nullopt;
}

bool isChannelsLastConvolution(Operation *op) {
  return isa<linalg::Conv2DNhwcHwcfOp, linalg::Conv2DNhwcFhwcOp>(op);
}

/// The pixels become the rows of a matrix. Each sum keeps its order.
void convolutionToMatmul(RewriterBase &rewriter, LinalgOp conv,
                         ArrayRef<int64_t> strides) {
  Location loc = conv.getLoc();
  Value image = conv->getOperand(0), filter = conv->getOperand(1),
        init = conv->getOperand(2);
  ArrayRef<int64_t> pixels =
      cast<ShapedType>(init.getType()).getShape().slice(1, 2);
  if (cast<ShapedType>(image.getType()).getShape().slice(1, 2) != pixels) {
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(rewriter, loc, image);
    llvm::copy(getAsIndexOpFoldResult(conv.getContext(), pixels),
               sizes.begin() + 1);
    image = tensor::ExtractSliceOp::create(
        rewriter, loc, image,
        getAsIndexOpFoldResult(conv.getContext(), {0, 0, 0, 0}), sizes,
        getAsIndexOpFoldResult(conv.getContext(),
                               {1, strides[0], strides[1], 1}));
  }
  SmallVector<ReassociationIndices> lastApart = {{0, 1, 2}, {3}},
                                    firstApart = {{0}, {1, 2, 3}};
  bool isFilterTransposed = isa<linalg::Conv2DNhwcFhwcOp>(conv);
  auto matrix = [&](Value value,
                    ArrayRef<ReassociationIndices> groups) -> Value {
    return tensor::CollapseShapeOp::create(rewriter, loc, value, groups);
  };
  SmallVector<Value> factors = {
      matrix(image, lastApart),
      matrix(filter, isFilterTransposed ? firstApart : lastApart)};
  auto matmul =
      linalg::MatmulOp::create(rewriter, loc, factors, matrix(init, lastApart));
  if (isFilterTransposed) {
    SmallVector<AffineMap> maps = matmul.getIndexingMapsArray();
    maps[1] = maps[1].getSubMap({1, 0});
    matmul.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  }
  rewriter.replaceOpWithNewOp<tensor::ExpandShapeOp>(
      conv, init.getType(), matmul.getResult(0), lastApart,
      tensor::getMixedSizes(rewriter, loc, init));
}

std::optional<Repair> findPointwiseConvolution(Operation *op, Workspace &) {
  auto conv = cast<LinalgOp>(op);
  auto shapeOf = [&](unsigned operand) {
    return conv.getShape(&op->getOpOperand(operand));
  };
  auto isPlainTensor = [](Type type) {
    return isa<RankedTensorType>(type) &&
           !cast<RankedTensorType>(type).getEncoding();
  };
  if (!llvm::all_of(op->getOperandTypes(), isPlainTensor) ||
      shapeOf(1).slice(isa<linalg::Conv2DNhwcFhwcOp>(op) ? 1 : 0, 2) !=
          ArrayRef<int64_t>{1, 1})
    return std::nullopt;
  SmallVector<int64_t> strides(2, 1);
  if (auto given = op->getAttrOfType<DenseIntElementsAttr>("strides"))
    llvm::copy(given.getValues<int64_t>(), strides.begin());
  for (unsigned dim : {1, 2})
    if (!fitsStatically(shapeOf(0)[dim], 0, shapeOf(2)[dim], strides[dim - 1]))
      return std::nullopt;
  return Repair{aboutOp(op, "has a 1x1 filter, so it is a matrix product"),
                [=](RewriterBase &rewriter) {
                  convolutionToMatmul(rewriter, conv, strides);
                }};
}

/// A producer that others still need stays, but the chain through it shortens.
SmallVector<uint64_t> measureFusion(Operation *root, Workspace &) {
  uint64_t convolutions = 0, chains = 0;
  DenseMap<Operation *, uint64_t> lengths;
  root->walk([&](LinalgOp op) {
    convolutions += isChannelsLastConvolution(op);
    uint64_t length = 1;
    for (Value input : op.getDpsInputs())
      length =
          llvm::SaturatingAdd(length, lengths.lookup(input.getDefiningOp()));
    chains = llvm::SaturatingAdd(chains, lengths[op] = length);
  });
  return {convolutions, lengths.size(), chains};
}

} // namespace

void registerFusion(Registry &registry) {
  addRepair(registry,
            {"no-fusable-producer",
             "No linalg op reads an elementwise result that it could compute "
             "without repeating work",
             "fuse-elementwise",
             "Computes an elementwise op, broadcast or transpose inside the "
             "linalg op that reads it"},
            {}, findElementwise);
  addRepair(registry,
            {"no-transposed-factor",
             "No matrix product reads a transpose that its maps could express",
             "fuse-transpose-into-matmul",
             "Reads a factor through a permuted map instead of transposing it"},
            {"linalg.matmul", "linalg.batch_matmul",
             "linalg.batch_reduce_matmul", "linalg.contract"},
            findTransposedFactor);
  addRepair(
      registry,
      {"no-1x1-convolution",
       "No channels-last convolution of images of static size has a 1x1 filter",
       "conv-1x1-to-matmul",
       "Spells a convolution with a 1x1 filter as a matrix product"},
      {"linalg.conv_2d_nhwc_hwcf", "linalg.conv_2d_nhwc_fhwc"},
      findPointwiseConvolution);
  registry.add(Measure{
      "fusion-count",
      "Convolutions; linalg ops; the lengths of their chains of producers",
      measureFusion});
}

} // namespace nform
