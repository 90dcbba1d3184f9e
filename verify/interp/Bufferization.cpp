// A tensor is a value, so a conversion in either direction makes a copy.

#include "verify/interp/Machine.h"

namespace nform::interp {

static void runAllocTensor(bufferization::AllocTensorOp op, Machine &m) {
  m[op.getResult()] =
      op.getCopy() ? m[op.getCopy()]
                   : m.uninitialized(m.allocate(Buffer::Immutable, op.getType(),
                                                op.getDynamicSizes()));
}

static void runToBuffer(bufferization::ToBufferOp op, Machine &m) {
  BufferView result = m.copyToBuffer(m.view(op.getTensor()), op.getType());
  result.buffer->readOnly = op.getReadOnly();
  m[op.getResult()] = std::move(result);
}

static void runToTensor(bufferization::ToTensorOp op, Machine &m) {
  const BufferView &source = m.view(op.getBuffer());
  source.buffer->isLent |= op.getWritable();
  m[op.getResult()] = m.snapshot(source);
}

static void runClone(bufferization::CloneOp op, Machine &m) {
  const BufferView &source = m.view(op.getInput());
  BufferView result = m.copyToBuffer(source, op.getType());
  source.buffer->isCloned = result.buffer->isCloned = true;
  result.buffer->original =
      source.buffer->original ? source.buffer->original : source.buffer;
  m[op.getResult()] = std::move(result);
}

static void runMaterialize(bufferization::MaterializeInDestinationOp op,
                           Machine &m) {
  const BufferView &source = m.view(op.getSource()),
                   &target = m.view(op.getDest());
  if (op->getNumResults() == 0) {
    m.copy(source, target);
    return;
  }
  m.requireShape(source.sizes, target.sizes);
  m[op->getResult(0)] = m[op.getSource()];
}

/// Frees each owned buffer once, unless it is retained: then its ownership goes
/// to the results.
static void runOwnedDealloc(bufferization::DeallocOp op, Machine &m) {
  Data owned(op.getRetained().size());
  SmallPtrSet<Buffer *, 4> freed;
  for (auto [memref, condition] :
       llvm::zip(op.getMemrefs(), op.getConditions())) {
    if (!m.index(condition))
      continue;
    const BufferView &view = m.view(memref);
    bool isRetained = false;
    for (auto [retained, result] : llvm::zip(op.getRetained(), owned))
      if (m.view(retained).buffer == view.buffer) {
        result = Cell{-1};
        isRetained = true;
      }
    if (!isRetained && freed.insert(view.buffer.get()).second)
      m.free(view);
  }
  m.define(op.getResults(), std::move(owned));
}

void addBufferizationOps(OpTable &table) {
  table.add<runAllocTensor>();
  table.add<runToBuffer>();
  table.add<runToTensor>();
  table.add<runClone>();
  table.add<runMaterialize>();
  table.add<runOwnedDealloc>();
  table.passive<bufferization::DeallocTensorOp>();
}

} // namespace nform::interp
