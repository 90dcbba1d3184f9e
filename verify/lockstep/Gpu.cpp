// A launch is an event whose region is the kernel, outlined or not. Each thread
// of AFTER then does what that of BEFORE does, and touches no more.

#include "verify/lockstep/Calls.h"
#include "verify/lockstep/Ranges.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {

constexpr size_t axes = 3;

/// `body` gets the kernel's buffers.
template <typename OpType>
static void launch(Translator &t, OpType op, TypeRange workgroup, TypeRange own,
                   function_ref<void(Parts)> body) {
  Terms sizes;
  for (gpu::KernelDim3 counts :
       {op.getGridSizeOperandValues(), op.getBlockSizeOperandValues()})
    for (Value count : {counts.x, counts.y, counts.z})
      sizes.push_back(t.terms.resize(t.scalar(count), t.terms.i64));
  Terms operands = sizes;
  if (op.getDynamicSharedMemorySize())
    operands.push_back(t.scalar(op.getDynamicSharedMemorySize()));
  t.effect(Step::Event,
           t.terms.apply("launch", t.terms.none, operands, workgroup.size()));
  SmallVector<Type> types(2 * axes, t.terms.i64);
  llvm::append_range(types, workgroup);
  llvm::append_range(types, own);
  t.translateApart(t.node->steps.size() - 1, types, [&](Parts given) {
    Terms values;
    for (size_t first : {size_t{0}, axes}) {
      llvm::append_range(values, given.slice(first, axes));
      llvm::append_range(values, Parts(sizes).slice(first, axes));
    }
    for (auto [id, size] : llvm::zip(given, sizes)) {
      int64_t most =
          Ranges(t.pair.ranges).of(size).getSignedMax().getSExtValue();
      t.pair.bound(id, 0, std::clamp<int64_t>(most, 1, UINT32_MAX) - 1);
      t.pair.defined.insert(id);
    }
    llvm::SaveAndRestore inside(t.launchValues, values);
    body(given.drop_front(2 * axes));
  });
}

template <typename OpType>
static bool isPlain(OpType op) {
  return !op.getAsyncToken() && op.getAsyncDependencies().empty() &&
         !op.hasClusterSize();
}

static bool translateLaunch(Translator &t, gpu::LaunchOp op) {
  if (!isPlain(op))
    return false;
  launch(t, op, ValueRange(op.getWorkgroupAttributions()).getTypes(),
         ValueRange(op.getPrivateAttributions()).getTypes(),
         [&](Parts buffers) {
           // The region takes both kinds of ids first.
           Terms arguments;
           for (size_t group : {0, 2, 1, 3})
             llvm::append_range(
                 arguments, Parts(t.launchValues).slice(group * axes, axes));
           llvm::append_range(arguments, buffers);
           Translator::Join exit;
           t.translate(op.getBody(), arguments, &exit);
           t.enter(exit);
         });
  return true;
}

/// The sizes that a kernel states must be those of its launch.
static void requireKnownSizes(Translator &t, gpu::GPUFuncOp kernel) {
  for (auto [known, first] : {std::pair(kernel.getKnownGridSize(), axes),
                              {kernel.getKnownBlockSize(), 3 * axes}})
    for (size_t axis = 0; known && axis < axes; ++axis)
      t.requireEqual(t.launchValues[first + axis],
                     t.terms.integer((*known)[axis]));
}

static bool translateLaunchFunc(Translator &t, gpu::LaunchFuncOp op) {
  auto kernels = t.resolve(op.getKernel());
  auto kernel = dyn_cast_or_null<gpu::GPUFuncOp>(kernels[t.side]);
  auto twin = dyn_cast_or_null<gpu::GPUFuncOp>(kernels[!t.side]);
  if (!kernel || !isPlain(op) || op.getAsyncObject() ||
      (kernels[!t.side] && !twin) ||
      (twin && t.pair.changes.isUnchanged(kernels[Source], kernels[Target])))
    return false;
  if (twin)
    requireSameInterface({cast<gpu::GPUFuncOp>(kernels[Source]),
                          cast<gpu::GPUFuncOp>(kernels[Target])});
  else if (kernel.getArgAttrsAttr() || kernel.getWorkgroupAttribAttrs() ||
           kernel.getPrivateAttribAttrs() || kernel.getKnownClusterSize())
    return false;
  Terms arguments = t.withRecords(t.get(op.getKernelOperands()));
  launch(t, op, ValueRange(kernel.getWorkgroupAttributions()).getTypes(),
         ValueRange(kernel.getPrivateAttributions()).getTypes(),
         [&](Parts buffers) {
           llvm::SaveAndRestore names(t.functions);
           (t.side == Source ? t.functions.before : t.functions.after) = kernel;
           if (twin)
             (t.side == Source ? t.functions.after : t.functions.before) = twin;
           requireKnownSizes(t, kernel);
           llvm::append_range(arguments, buffers);
           t.translateBody(kernel, arguments);
         });
  return true;
}

template <typename OpType, size_t Group>
static bool translateId(Translator &t, OpType op) {
  if (t.launchValues.empty())
    return false;
  size_t axis = static_cast<size_t>(op.getDimension());
  // The count of ids, or the size.
  if (std::optional<APInt> bound = op.getUpperBound())
    t.requireThat(t.terms.compare(arith::CmpIPredicate::sle,
                                  t.launchValues[(Group | 1) * axes + axis],
                                  t.terms.integer(bound->getSExtValue())));
  t.bind(op, t.launchValues[Group * axes + axis]);
  return true;
}

void addGpuMeanings(MeaningTable &table) {
  table.add(translateLaunch);
  table.add(translateLaunchFunc);
  table.add(translateId<gpu::BlockIdOp, 0>);
  table.add(translateId<gpu::GridDimOp, 1>);
  table.add(translateId<gpu::ThreadIdOp, 2>);
  table.add(translateId<gpu::BlockDimOp, 3>);
  // With no token to take or to give, it has nothing to wait for.
  table.add<gpu::WaitOp>([](Translator &, gpu::WaitOp op) {
    return !op->getNumOperands() && !op->getNumResults();
  });
}

} // namespace nform::lockstep
