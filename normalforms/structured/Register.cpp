#include "normalforms/Builtin.h"
#include "normalforms/structured/Structured.h"
#include "rewrite/Backup.h"

namespace nform {

void registerStructuredForms(Registry &registry) {
  registerGeneric(registry);
  registerUnitDims(registry);
  registerFusion(registry);
  registerStaticTiles(registry);
  registerInRegisters(registry);
  registerCopies(registry);
  registerAllocations(registry);
}

void addCount(Registry &registry, StringRef name, StringRef summary,
              uint64_t (*weigh)(Operation *)) {
  registry.add(
      Measure{name.str(), summary.str(), [weigh](Operation *root, Workspace &) {
                uint64_t total = 0;
                root->walk([&](Operation *op) { total += weigh(op); });
                return SmallVector<uint64_t>{total};
              }});
}

bool isValidEdit(Operation *op, const InPlaceEdit &edit) {
  OpBackup snapshot(op);
  SmallVector<Type> types(op->getResultTypes());
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToStart(&scratch);
  edit(builder);
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
  bool isValid = succeeded(op->getName().verifyInvariants(op)) &&
                 succeeded(op->getName().verifyRegionInvariants(op));
  snapshot.restore();
  for (auto [result, type] : llvm::zip(op->getResults(), types))
    result.setType(type);
  return isValid;
}

linalg::GenericOp createGenericLike(OpBuilder &builder, linalg::LinalgOp model,
                                    ValueRange inputs, ValueRange inits,
                                    ArrayRef<AffineMap> maps,
                                    ArrayRef<utils::IteratorType> iterators) {
  SmallVector<Type> results;
  llvm::copy_if(inits.getTypes(), std::back_inserter(results),
                llvm::IsaPred<TensorType>);
  auto generic = linalg::GenericOp::create(builder, model.getLoc(), results,
                                           inputs, inits, maps, iterators);
  for (NamedAttribute attribute : model->getDiscardableAttrs())
    if (attribute.getName() !=
        linalg::LinalgDialect::kMemoizedIndexingMapsAttrName)
      generic->setDiscardableAttr(attribute.getName(), attribute.getValue());
  builder.cloneRegionBefore(model->getRegion(0), generic.getRegion(),
                            generic.getRegion().end());
  // The hidden body of a named op has no locations of its own.
  generic.getBody()->walk([&](Operation *op) {
    if (isa<UnknownLoc>(op->getLoc()))
      op->setLoc(model.getLoc());
  });
  return generic;
}

std::optional<SmallVector<Operation *>> invariantProducers(Loop loop,
                                                           ValueRange values) {
  llvm::SmallSetVector<Operation *, 8> producers;
  auto add = [&](auto &self, Value value) -> bool {
    Operation *op = value.getDefiningOp();
    if (!loop.defines(value) || producers.contains(op))
      return true;
    if (!op || op->getNumRegions() > 0 || !isMemoryEffectFree(op) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return self(self, operand); }))
      return false;
    producers.insert(op);
    return true;
  };
  if (!llvm::all_of(values, [&](Value value) { return add(add, value); }))
    return std::nullopt;
  return SmallVector<Operation *>(producers.getArrayRef());
}

bool isSameView(Value a, Value b) {
  if (a == b)
    return true;
  if (a.getType().isIndex() && b.getType().isIndex())
    return IndexExpr(a).expand(nullptr) == IndexExpr(b).expand(nullptr);
  Operation *left = a.getDefiningOp(), *right = b.getDefiningOp();
  return isa_and_present<memref::SubViewOp, memref::CastOp,
                         memref::CollapseShapeOp, memref::ExpandShapeOp,
                         memref::GetGlobalOp, vector::CreateMaskOp,
                         vector::ConstantMaskOp>(left) &&
         right &&
         OperationEquivalence::isEquivalentTo(
             left, right,
             [](Value x, Value y) { return success(isSameView(x, y)); },
             nullptr, OperationEquivalence::IgnoreLocations);
}

Operation *barrierIn(Operation *scope) {
  Operation *found = nullptr;
  scope->walk([&](gpu::BarrierOp barrier) { found = barrier; });
  return found;
}

} // namespace nform
