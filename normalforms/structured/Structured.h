#ifndef NFORM_NORMALFORMS_STRUCTURED_STRUCTURED_H
#define NFORM_NORMALFORMS_STRUCTURED_STRUCTURED_H

#include "normalforms/Repair.h"
#include "normalforms/fold/Fold.h"
#include "normalforms/fold/Rules.h"
#include "normalforms/loops/Loop.h"
#include "rewrite/Registry.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

/// What the forms of tensor and buffer code share.
namespace nform {

void registerGeneric(Registry &registry);
void registerUnitDims(Registry &registry);
void registerFusion(Registry &registry);
void registerStaticTiles(Registry &registry);
void registerInRegisters(Registry &registry);
void registerCopies(Registry &registry);
void registerAllocations(Registry &registry);

/// Registers a measure that sums `weigh` over all ops.
void addCount(Registry &registry, StringRef name, StringRef summary,
              uint64_t (*weigh)(Operation *));

/// A change to an op in place. It may build ops for the op to use.
using InPlaceEdit = std::function<void(OpBuilder &)>;
/// Whether the op would be valid after the edit. Leaves it as it was.
bool isValidEdit(Operation *op, const InPlaceEdit &edit);

/// A generic op, at the builder's insertion point, with a copy of the body of
/// `model` and other operands and maps.
linalg::GenericOp createGenericLike(OpBuilder &builder, linalg::LinalgOp model,
                                    ValueRange inputs, ValueRange inits,
                                    ArrayRef<AffineMap> maps,
                                    ArrayRef<utils::IteratorType> iterators);

/// The ops of `loop` that compute `values`, each after those that feed it, if
/// all are pure and none depends on the iteration.
std::optional<SmallVector<Operation *>> invariantProducers(Loop loop,
                                                           ValueRange values);

/// Whether two memrefs or masks are one value, or are made by equal ops.
bool isSameView(Value a, Value b);

/// An allocation whose every use is in sight: it is not returned, yielded,
/// stored or passed to a call.
struct LocalBuffer {
  static std::optional<LocalBuffer> of(Value value);

  struct Use {
    Operation *op;
    bool reads, writes;
  };
  Operation *allocation;
  /// The `memref.dealloc` in the same block, or null if there is none at all.
  Operation *release = nullptr;
  /// The accesses of the buffer and of its views.
  SmallVector<Use> accesses;
};

/// A `gpu.barrier` in `scope`, past which other threads' writes show, or null.
Operation *barrierIn(Operation *scope);

} // namespace nform

#endif // NFORM_NORMALFORMS_STRUCTURED_STRUCTURED_H
