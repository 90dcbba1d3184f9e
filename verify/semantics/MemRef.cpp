// memref ops that make, read, write or free memory.

#include "verify/semantics/Alignment.h"
#include "verify/semantics/Memory.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "verify/model/Algebra.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

template <typename OpType>
static void translateAlloc(Builder &b, OpType op) {
  Terms sizes = newSizes(b, op.getType(), op.getDynamicSizes());
  // Threads that all allocate workgroup memory get the same.
  auto isThread = std::mem_fn(&Dim::isThread);
  const Scope *block = llvm::any_of(b.scope->dims, isThread)
                           ? workgroupScope(b, op.getType())
                           : nullptr;
  if (block &&
      (!op.getType().hasStaticShape() || !isThread(b.scope->dims.back())))
    b.unsupported("workgroup memory is dynamic, or is allocated in a loop");
  llvm::SaveAndRestore owner(b.scope, block ? block : b.scope);
  b.bind(op, newBuffer(b,
                       std::is_same_v<OpType, memref::AllocOp> ? Array::Heap
                                                               : Array::Stack,
                       op.getType(), sizes));
  b.view(op)->array->hasOwnAddress = true;
  alignArray(b.view(op)->array, op.getType(), op.getAlignment());
}

static Array *arrayOf(Builder &b, memref::GlobalOp global) {
  std::string name = "@" + global.getName().str();
  if (Array *known = b.namedArray(name))
    return known;
  llvm::SaveAndRestore outermost(b.scope, b.model.root());
  Terms sizes = b.sizesOf(global.getType());
  auto elements = dyn_cast_or_null<ElementsAttr>(global.getInitialValueAttr());
  // Earlier calls may have left anything in a global that can be written.
  Type element = getElementTypeOrSelf(global.getType().getElementType());
  Array *array =
      b.allocate(Array::Global, name,
                 global.getConstant() && elements && !b.model.isForFacts()
                     ? b.constant(elements)
                     : Shaped{b.input(name, element, sizes.size()), 0, sizes});
  alignArray(array, global.getType(), global.getAlignment());
  array->readOnly = global.getConstant();
  array->mayAlias = b.model.options.mayAlias && !array->readOnly;
  array->escapes = true;
  return b.namedArray(name) = array;
}

void declareGlobals(Builder &b, Operation *function) {
  if (Operation *table = function->getParentOp())
    for (memref::GlobalOp global :
         table->getRegion(0).getOps<memref::GlobalOp>())
      if (!global.getConstant())
        arrayOf(b, global);
}

static void translateGetGlobal(Builder &b, memref::GetGlobalOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      op, op.getNameAttr());
  if (!global)
    b.unsupported("the global is not defined");
  requireSeparateElements(b, op.getType());
  const Scope *block = workgroupScope(b, op.getType());
  if (!block)
    return b.bind(op, b.viewOf(arrayOf(b, global), op.getType()));
  Array *&array = b.namedArray(formatv("@{0} of block {1}", op.getName(),
                                       static_cast<const void *>(block)));
  llvm::SaveAndRestore owner(b.scope, block);
  if (!array)
    array = newBuffer(b, Array::Stack, op.getType(), b.sizesOf(op.getType()))
                ->array;
  b.bind(op, b.viewOf(array, op.getType()));
}

void copyElements(Builder &b, Value from, Value to) {
  ViewRef source = b.view(from), target = b.view(to);
  (void)b.sizesOf(from);
  (void)b.sizesOf(to);
  size_t first = b.model.accesses.size();
  Shaped value = b.contents(source);
  size_t middle = b.model.accesses.size();
  b.overwrite(target, value);
  if (b.model.isForFacts())
    return;
  // What a copy between views that overlap in part does is not specified.
  for (size_t r = first; r < middle; ++r) {
    for (size_t w = middle; w < b.model.accesses.size(); ++w) {
      const Access &read = b.model.accesses[r], &write = b.model.accesses[w];
      if (!b.model.isOriginal() && read.array != write.array &&
          read.array->mayAlias && write.array->mayAlias && write.exact)
        b.unsupported("the source and the target of a copy may overlap");
      if (write.kind != Access::Write || read.array != write.array ||
          read.array->isCell() || source == target)
        continue;
      isl::map same =
          poly::equalAt(read.elements.apply_range(write.elements.reverse()), 0,
                        b.scope->depth());
      unsigned depth = std::min(read.scope->depth(), write.scope->depth());
      if (b.model.mayHappen(
              same.subtract(poly::equalAt(same, 0, depth)).domain()))
        b.unsupported("the source and the target of a copy may overlap");
    }
  }
}

static void translateAllocaScope(Builder &b, memref::AllocaScopeOp op) {
  size_t firstArray = b.model.arrays.size();
  Bindings results = b.translate(op.getBodyRegion().front());
  requireOutlivesFrame(b, results, firstArray);
  b.bind(op.getResults(), results);
}

static void translateRealloc(Builder &b, memref::ReallocOp op) {
  ViewRef old = b.view(op.getSource());
  Terms sizes =
      newSizes(b, op.getType(),
               op.getDynamicResultSize() ? ValueRange(op.getDynamicResultSize())
                                         : ValueRange());
  if (sizes.size() != 1 || b.model.isForFacts())
    b.unsupported("the new buffer may be the old one");
  Shaped kept = b.generate(sizes, [&](ArrayRef<Term *> at) {
    return b.choose(
        b.less(at[0], old->sizes[0]), [&] { return b.load(old, at); },
        [&] { return b.undef(op.getType().getElementType()); });
  });
  b.free(old);
  b.bind(op, newBuffer(b, Array::Heap, op.getType(), kept));
  alignArray(b.view(op)->array, op.getType(), op.getAlignment());
}

// An atomic is a load and a store. In a parallel loop those race, so such a
// loop is proved only where it aligns.

static void translateAtomic(Builder &b, memref::AtomicRMWOp op) {
  ViewRef view = b.view(op.getMemref());
  Terms at = b.scalars(op.getIndices());
  Term *old = b.load(view, at), *value = b.scalar(op.getValue());
  if (op.getKind() != arith::AtomicRMWKind::assign)
    value = b.compute(combinerName(op.getKind()), old->type, {old, value});
  b.store(view, at, value);
  b.bind(op, old);
}

static void translateGenericAtomic(Builder &b, memref::GenericAtomicRMWOp op) {
  ViewRef view = b.view(op.getMemref());
  Terms at = b.scalars(op.getIndices());
  Term *old = b.load(view, at);
  b.store(view, at,
          std::get<Shaped>(
              b.translate(op.body().front(), Binding(b.asValue(old))).front())
              .element);
  b.bind(op, old);
}

void addMemRefSemantics(SemanticsTable &table) {
  table.add(translateAlloc<memref::AllocOp>);
  table.add(translateAlloc<memref::AllocaOp>);
  table.add(translateGetGlobal);
  table.add<memref::CopyOp>([](Builder &b, memref::CopyOp op) {
    copyElements(b, op.getSource(), op.getTarget());
  });
  table.add(translateRealloc);
  table.add(translateAtomic);
  table.add(translateGenericAtomic);

  table.reads<memref::ReallocOp>({"alignment"});
  table.reads<memref::AtomicRMWOp>({"kind"});
  table.add<memref::RankOp>([](Builder &b, memref::RankOp op) {
    if (isa<VectorType>(getElementTypeOrSelf(op.getMemref())))
      b.unsupported("the rank of a memref of vectors is not known");
    b.bind(op, b.index(static_cast<int64_t>(b.sizesOf(op.getMemref()).size())));
  });
  table.add(translateAllocaScope);
  table.ignore<memref::PrefetchOp>();
  table.hints<memref::PrefetchOp>({"isWrite", "localityHint", "isDataCache"});
  table.reads<memref::AllocOp, memref::AllocaOp, memref::LoadOp,
              memref::StoreOp>({"alignment"});
  table.hints<memref::LoadOp, memref::StoreOp>({"nontemporal"});
  table.reads<memref::GetGlobalOp>({"name"});
  table.add<memref::DeallocOp>(
      [](Builder &b, memref::DeallocOp op) { b.free(b.view(op.getMemref())); });
  table.add<memref::LoadOp>([](Builder &b, memref::LoadOp op) {
    if (isa<BaseMemRefType>(op.getType()))
      b.unsupported("a memref is stored in memory");
    Terms indices = b.scalars(op.getIndices());
    loadValue(b, op, op.getMemref(), indices);
    requireAligned(b, b.view(op.getMemref()), indices, op.getAlignment());
  });
  table.add<memref::StoreOp>([](Builder &b, memref::StoreOp op) {
    Terms indices = b.scalars(op.getIndices());
    storeValue(b, op.getValue(), op.getMemref(), indices);
    requireAligned(b, b.view(op.getMemref()), indices, op.getAlignment());
  });
  table.add<memref::DimOp>([](Builder &b, memref::DimOp op) {
    bindDimension(b, op, op.getSource(), op.getIndex());
  });
}

} // namespace nform::model
