#include "verify/semantics/Loans.h"
#include "verify/semantics/Memory.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "verify/model/Layouts.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::model {

static MemRefType rankedMemRef(Builder &b, Type type) {
  auto ranked = dyn_cast<MemRefType>(type);
  if (!ranked)
    b.unsupported("a value is not a ranked memref");
  return ranked;
}

static Shaped contentsOf(Builder &b, Value memref) {
  rankedMemRef(b, memref.getType());
  return b.contents(b.view(memref));
}

static void translateToBuffer(Builder &b, bufferization::ToBufferOp op) {
  MemRefType type = rankedMemRef(b, op.getType());
  if (b.model.isForFacts())
    b.unsupported("the buffer of a tensor may be that of any other");
  Array *array = b.allocate(Array::Heap, "the buffer of a tensor",
                            b.shaped(op.getTensor()));
  array->readOnly = true;
  b.bind(op, b.viewOf(array, type));
}

static void translateMaterialize(Builder &b,
                                 bufferization::MaterializeInDestinationOp op) {
  Shaped value = b.shaped(op.getSource());
  if (!op.getResult()) {
    b.overwrite(b.view(op.getDest()), value);
    if (op.getRestrict())
      lend(b, b.view(op.getDest()), /*isWritable=*/false, /*isRestrict=*/true);
    return;
  }
  b.requireEqual(value.sizes, b.sizesOf(op.getDest()), "shapes that disagree");
  b.bind(op.getResult(), value);
}

/// Frees each buffer whose flag is up, but for those that are retained.
static void translateDealloc(Builder &b, bufferization::DeallocOp op) {
  auto arrayOf = [&](Value memref) {
    SmallVector<Array *> arrays = b.view(memref)->arrays();
    if (arrays.size() != 1 || arrays[0]->mayAlias || b.model.isForFacts())
      b.unsupported("it is not known which buffers are the same");
    return arrays[0];
  };
  b.requireDefined(b.scalars(op.getConditions()));
  llvm::MapVector<Array *, Term *> owned;
  for (auto [memref, flag] : llvm::zip(op.getMemrefs(), op.getConditions())) {
    Term *&any = owned[arrayOf(memref)];
    any = any ? b.either(any, b.scalar(flag)) : b.scalar(flag);
  }
  SmallPtrSet<Array *, 4> retained;
  for (auto [memref, result] : llvm::zip(op.getRetained(), op.getResults())) {
    retained.insert(arrayOf(memref));
    Term *flag = owned.lookup(arrayOf(memref));
    b.bind(result, flag ? flag : b.boolean(false));
  }
  for (auto &entry : owned)
    if (!retained.contains(entry.first))
      b.when(entry.second, [&] { b.free(b.viewOf(entry.first, nullptr)); });
}

/// Whether it ends the life of an `alloc_tensor` of its block, and of all that
/// may share its memory. Nothing can tell then that it ran.
static bool freesDeadTensor(Operation *op) {
  Value tensor = op->getOperand(0);
  while (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (!tensor.getDefiningOp<bufferization::AllocTensorOp>() ||
      tensor.getParentBlock() != op->getBlock())
    return false;
  SetVector<Value> sharing;
  sharing.insert(tensor);
  for (size_t next = 0; next < sharing.size(); ++next)
    for (OpOperand &use : sharing[next].getUses()) {
      Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
      if (!user || op->isBeforeInBlock(user) ||
          (user != op && isa<bufferization::DeallocTensorOp, CallOpInterface>(
                             use.getOwner())))
        return false;
      auto structured = dyn_cast<linalg::LinalgOp>(user);
      if (structured && user == use.getOwner() && structured.isDpsInput(&use))
        continue;
      if (user->getNumRegions() && !structured)
        return false;
      for (Value result : user->getResults())
        if (isa<TensorType, BaseMemRefType>(result.getType()))
          sharing.insert(result);
    }
  return true;
}

void addBufferizationSemantics(SemanticsTable &table) {
  table.ignore<bufferization::DeallocTensorOp>();
  table.onlyIf<bufferization::DeallocTensorOp>(freesDeadTensor);
  table.add(translateToBuffer);
  table.add(translateMaterialize);
  table.add(translateDealloc);
  table.reads<bufferization::ToTensorOp,
              bufferization::MaterializeInDestinationOp>(
      {"restrict", "writable"});
  // No buffer of a tensor may be written, with or without this promise.
  table.hints<bufferization::ToBufferOp>({"read_only"});
  table.hints<bufferization::AllocTensorOp>({"memory_space"});
  table.add<bufferization::ToTensorOp>(
      [](Builder &b, bufferization::ToTensorOp op) {
        b.bind(op, contentsOf(b, op.getBuffer()));
        lend(b, b.view(op.getBuffer()), op.getWritable(), op.getRestrict());
      });
  table.add<bufferization::CloneOp>([](Builder &b, bufferization::CloneOp op) {
    Shaped copy = contentsOf(b, op.getInput());
    // Whoever makes the copy picks the strides that its type leaves open.
    MemRefType type = rankedMemRef(b, op.getType());
    ViewRef dense =
        newBuffer(b, Array::Heap,
                  overlapOf(type) == Overlap::Possible
                      ? MemRefType::get(type.getShape(), type.getElementType())
                      : type,
                  copy);
    b.bind(op, b.viewOf(dense->array, type));
    b.markCloned(b.view(op.getInput()), b.view(op.getOutput()));
  });
  table.add<bufferization::AllocTensorOp>(
      [](Builder &b, bufferization::AllocTensorOp op) {
        if (op.getSizeHint())
          b.unsupported("a 'size_hint' has no semantics");
        if (op.getCopy())
          return b.bind(op, b.get(op.getCopy()));
        b.bind(op, b.splat(b.undef(op.getType().getElementType()),
                           newSizes(b, op.getType(), op.getDynamicSizes())));
      });
}

} // namespace nform::model
