#include "schedule/lint/Slowness.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"

namespace nform {

/// Four times the vector registers of the widest CPUs.
static constexpr uint64_t vectorByteLimit = 8 << 10;
/// The largest alloca that is safe on a worker thread's stack.
static constexpr uint64_t stackByteLimit = 1 << 20;

static uint64_t staticBytes(ShapedType type) {
  Type element = type.getElementType();
  uint64_t bytes = 8;
  if (auto vector = dyn_cast<VectorType>(element))
    bytes = staticBytes(vector);
  else if (element.isIntOrFloat())
    bytes = llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
  for (int64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  return bytes;
}

/// Whether each iteration of some loop adds the buffer to the stack again.
static bool growsStack(memref::AllocaOp alloca) {
  for (Operation *around = alloca->getParentOp();
       around && !isa<memref::AllocaScopeOp, gpu::LaunchOp>(around);
       around = around->getParentOp())
    if (isa<LoopLikeOpInterface>(around))
      return true;
  return false;
}

/// Whether the buffer is neither freed nor handed to anyone who could free it.
static bool leaks(memref::AllocOp alloc, const BufferViewFlowAnalysis &flow) {
  for (Value alias : flow.resolve(alloc))
    for (Operation *user : alias.getUsers()) {
      auto store = dyn_cast<memref::StoreOp>(user);
      if (isa<memref::DeallocOp, memref::ReallocOp, bufferization::DeallocOp,
              memref::ExtractStridedMetadataOp, bufferization::ToTensorOp,
              func::ReturnOp, CallOpInterface, UnrealizedConversionCastOp>(
              user) ||
          (store && store.getValue() == alias))
        return false;
    }
  return true;
}

std::vector<Finding> findSlowness(ModuleOp payload) {
  std::vector<Finding> findings;
  auto warn = [&](Operation *op, StringRef code, const Twine &message) {
    if (llvm::none_of(findings, [&](Finding &old) { return old.code == code; }))
      findings.push_back(
          {Severity::Warning, op->getLoc(), message.str(), {}, code.str()});
  };
  std::optional<BufferViewFlowAnalysis> flow;
  DenseMap<Operation *, uint64_t> frames;
  payload.walk([&](Operation *op) {
    bool inLoop = op->getParentOfType<LoopLikeOpInterface>() != nullptr;
    if (inLoop && isa<memref::CopyOp, bufferization::CloneOp>(op))
      warn(op, "copy-in-loop", "a buffer is copied on each trip of a loop");
    for (Type type : op->getResultTypes())
      if (auto vector = dyn_cast<VectorType>(type);
          vector && staticBytes(vector) > vectorByteLimit)
        warn(op, "oversized-vector",
             formatv("{0} takes {1} bytes, far more than the registers hold",
                     type, staticBytes(vector)));
    if (auto alloc = dyn_cast<memref::AllocOp>(op);
        alloc && !alloc.getType().getMemorySpace()) {
      if (inLoop)
        warn(op, "alloc-in-loop",
             "a buffer is allocated on each trip of a loop");
      if (!flow)
        flow.emplace(payload);
      if (leaks(alloc, *flow))
        warn(op, "leak", "a buffer is never freed");
    }
    auto alloca = dyn_cast<memref::AllocaOp>(op);
    if (!alloca || alloca.getType().getMemorySpace())
      return;
    auto overflow = [&](const Twine &reason) {
      warn(op, "stack-overflow", "the stack may overflow: " + reason);
    };
    uint64_t &frame = frames[op->getParentOfType<FunctionOpInterface>()];
    if (!alloca.getType().hasStaticShape()) {
      overflow("the size of a stack buffer is not constant");
      return;
    }
    frame = llvm::SaturatingAdd(frame, staticBytes(alloca.getType()));
    if (frame > stackByteLimit)
      overflow(formatv("a function takes {0} bytes of it", frame));
    else if (growsStack(alloca))
      overflow("each trip of a loop adds a buffer to it");
  });
  return findings;
}

} // namespace nform
