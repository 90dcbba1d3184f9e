#include "verify/local/Fragment.h"

#include "verify/driver/Coverage.h"
#include "verify/local/Surroundings.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::local {
namespace {

class Outliner {
public:
  Outliner(const Piece &piece, Setting &setting, Numbering &numbering,
           Frame &frame, bool hidesTiles)
      : piece(piece), setting(setting), numbering(numbering), frame(frame),
        hidesTiles(hidesTiles) {}

  std::optional<Fragment> run();
  /// How many sizes of tiles the fragment computes for itself.
  size_t countTiles() const {
    return llvm::count_if(context, [&](Operation *op) {
      return ceilingOf(op->getResult(0), setting).has_value();
    });
  }

private:
  bool collect();
  void need(Value value, Side side);
  void take(Operation *op, Side side);
  void share(Value value, unsigned reach);
  bool isInside(Operation *op, Side side) const;
  bool isLocalBuffer(Operation *allocation, Side side) const;
  bool keepsChoices() const;
  void shareExtents();
  void build(Side side);
  bool standsAlone(Side side) const;
  void copySymbols();

  const Piece &piece;
  Setting &setting;
  Numbering &numbering;
  Frame &frame;
  /// Whether the size of a tile is an input, of which only its ceiling is
  /// known.
  bool hidesTiles;
  Fragment fragment;
  bool fails = false;

  std::array<DenseSet<Operation *>, 2> ranges;
  /// The ops that go before the range, each after those that feed it.
  std::array<SmallVector<Operation *>, 2> feeders;
  /// The shared values that each side's ops use.
  std::array<SetVector<Value>, 2> uses;
  /// Ops of AFTER of which both functions get a copy.
  SetVector<Operation *> context;
  SetVector<Value> inputs;
  SmallVector<Operation *> enclosing;
  /// Dynamic sizes of inputs, each with a shared value that it equals.
  SmallVector<std::pair<Setting::Dimension, Value>> extents;
};

} // namespace

void Outliner::share(Value value, unsigned reach) {
  value = numbering.targetOf(value);
  Operation *op = value.getDefiningOp();
  if (inputs.contains(value) || context.contains(op))
    return;
  bool isCopied = numbering.isCopied(value);
  const Numbering::Entry *entry = numbering.entryOf(op);
  if (hidesTiles && !reach && ceilingOf(value, setting)) {
    inputs.insert(value);
    return;
  }
  if (!isCopied && (!reach || !entry || entry->kind != OpKind::Pure ||
                    !model::hasSemantics(op) || asksItsPlace(op) ||
                    hasChoice(op, setting.seesNaNBits()))) {
    inputs.insert(value);
    return;
  }
  forEachInput(op, [&](Value input) { share(input, reach - !isCopied); });
  context.insert(op);
}

void Outliner::take(Operation *op, Side side) {
  if (!fragment.ops[side].insert(op))
    return;
  const Numbering::Entry *entry = numbering.entryOf(op);
  // An op without semantics may mean something else in another place.
  fails |= !entry ||
           (entry->kind == OpKind::Read && entry->memory != frame.memory) ||
           (op->getBlock() != frame.blocks[side] && !model::hasSemantics(op));
  if (fails)
    return;
  forEachInput(op, [&](Value input) { need(input, side); });
  feeders[side].push_back(op);
}

void Outliner::need(Value value, Side side) {
  Operation *op = value.getDefiningOp();
  if (fails || ranges[side].contains(op))
    return;
  if (numbering.isShared(value, side, frame))
    uses[side].insert(value);
  else if (op)
    take(op, side);
  else
    fails = true;
}

bool Outliner::isInside(Operation *op, Side side) const {
  for (; op; op = op->getParentOp())
    if (fragment.ops[side].contains(op))
      return true;
  return false;
}

/// Whether the fragment has all the accesses to a scoped buffer, or none.
bool Outliner::isLocalBuffer(Operation *allocation, Side side) const {
  SmallVector<Operation *> users = accessorsOf(allocation->getResult(0));
  size_t inside =
      llvm::count_if(users, [&](Operation *op) { return isInside(op, side); });
  return !inside || (inside == users.size() &&
                     allocation->getBlock() == frame.blocks[side]);
}

/// Finds the ops of both sides. Scoped buffers that outlive them are paired, in
/// the order of their first uses.
bool Outliner::collect() {
  std::array<SmallVector<Value>, 2> lasting;
  for (Side side : {Source, Target}) {
    for (Operation *op : piece.ranges[side])
      if (kindOf(op) != OpKind::Lifetime ||
          (op->getNumResults() && !numbering.entryOf(op)))
        ranges[side].insert(op);
    for (Operation *op : piece.ranges[side])
      if (ranges[side].contains(op)) {
        fragment.ops[side].insert(op);
        forEachInput(op, [&](Value input) { need(input, side); });
      }
    for (Operation *op : piece.extras[side])
      take(op, side);
    for (Value output : piece.outputs[side])
      need(output, side);
    for (Operation *op : ranges[side])
      fails |= isScopedBuffer(op) && !isLocalBuffer(op, side);
    for (Operation *op : feeders[side])
      if (numbering.entryOf(op)->kind == OpKind::Lifetime &&
          !isLocalBuffer(op, side))
        lasting[side].push_back(op->getResult(0));
  }
  if (fails || lasting[Source].size() != lasting[Target].size())
    return false;
  if (lasting[Source].empty())
    return true;
  for (Value src : lasting[Source])
    if (llvm::none_of(lasting[Target], [&](Value tgt) {
          return numbering.pairBuffers(src, tgt, frame);
        }))
      return false;
  fragment.ops = {};
  feeders = {};
  uses = {};
  return collect();
}

/// A proof settles a choice of BEFORE for the uses that it sees, so it must see
/// them all.
bool Outliner::keepsChoices() const {
  auto chooses = [&](Operation *op) {
    return hasChoice(op, setting.seesNaNBits());
  };
  for (Operation *op : forwardSlice(feeders[Source], chooses)) {
    // All uses of an output of this block get AFTER's value.
    for (Value result : op->getResults())
      if ((!llvm::is_contained(piece.outputs[Source], result) ||
           op->getBlock() != frame.blocks[Source]) &&
          !llvm::all_of(result.getUsers(), [&](Operation *user) {
            return isInside(user, Source);
          }))
        return false;
  }
  return true;
}

void Outliner::shareExtents() {
  for (Value input : llvm::to_vector(inputs)) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    for (unsigned d = 0; type && d < type.getRank(); ++d)
      if (Value extent =
              type.isDynamicDim(d) ? extentOf({input, d}, setting) : nullptr;
          extent && numbering.has(extent) &&
          numbering.isShared(extent, Target, frame)) {
        share(extent, 0);
        extents.emplace_back(Setting::Dimension(input, d), extent);
      }
  }
}

void Outliner::build(Side side) {
  Location loc = setting.functions[side].getLoc();
  if (!fragment.ops[side].empty())
    loc = fragment.ops[side].front()->getLoc();
  fragment.modules[side] = ModuleOp::create(loc);
  OpBuilder builder =
      OpBuilder::atBlockBegin(fragment.modules[side]->getBody());
  auto function = func::FuncOp::create(
      builder, loc, Fragment::name,
      builder.getFunctionType(ValueRange(fragment.inputs).getTypes(),
                              ValueRange(piece.outputs[side]).getTypes()));
  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping shared, own;
  shared.map(fragment.inputs, function.getArguments());

  // Each fact comes as early as it can, so that the arithmetic after it has
  // fewer cases.
  auto link = [&](auto &self, IRMapping &copies, Value value) -> Value {
    Value target = numbering.targetOf(value);
    if (Operation *op = target.getDefiningOp(); !shared.contains(target)) {
      IRMapping operands;
      forEachInput(op, [&](Value input) { self(self, operands, input); });
      shared.map(op->getResults(), builder.clone(*op, operands)->getResults());
    }
    copies.map(value, shared.lookup(target));
    return shared.lookup(target);
  };
  auto state = [&](arith::CmpIPredicate relation, Value x, Value y) {
    Value holds = arith::CmpIOp::create(builder, loc, relation, x, y);
    fragment.cut.facts[cf::AssertOp::create(builder, loc, holds, "a size")] =
        true;
  };
  if (IRMapping copies; side == Source) {
    for (Value input : fragment.inputs)
      if (std::optional<int64_t> most = ceilingOf(input, setting))
        state(arith::CmpIPredicate::sle, shared.lookup(input),
              arith::ConstantIndexOp::create(builder, loc, *most));
    for (Operation *op : llvm::reverse(enclosing)) {
      for (Value value : conditionsOf(op))
        link(link, copies, value);
      stateConditions(builder, op, frame, copies, fragment.cut);
    }
    for (auto [size, extent] : extents) {
      Value given = link(link, copies, extent);
      state(arith::CmpIPredicate::eq,
            tensor::DimOp::create(builder, loc, shared.lookup(size.first),
                                  size.second),
            given);
    }
  }
  for (IRMapping copies; Operation *op : context)
    link(link, copies, op->getResult(0));
  for (Value value : uses[side])
    link(link, own, value);
  for (Operation *op : feeders[side])
    builder.clone(*op, own);
  for (Operation *op : piece.ranges[side])
    if (ranges[side].contains(op))
      builder.clone(*op, own);
  func::ReturnOp::create(builder, loc,
                         llvm::map_to_vector(piece.outputs[side], [&](Value v) {
                           return own.lookup(v);
                         }));
}

/// Both modules get each symbol that either function names, in its own version.
void Outliner::copySymbols() {
  SetVector<StringAttr> names;
  auto addNames = [&](Operation *root) {
    forEachSymbolUse(root, [&](Operation *, SymbolRefAttr name) {
      names.insert(name.getRootReference());
    });
  };
  for (Side side : {Source, Target})
    addNames(fragment.function(side));
  // NOLINTNEXTLINE(modernize-loop-convert): each symbol may add names.
  for (size_t next = 0; next < names.size(); ++next)
    for (Side side : {Source, Target})
      if (Operation *symbol = setting.symbols.lookupNearestSymbolFrom(
              setting.functions[side], names[next])) {
        fragment.modules[side]->push_back(symbol->clone());
        addNames(symbol);
      }
}

/// Whether its ops mean the same without the code around them.
bool Outliner::standsAlone(Side side) const {
  auto isTied = [&](Operation *op) {
    if (isa<linalg::IndexOp>(op))
      return !op->getParentOfType<linalg::LinalgOp>();
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
      return frame.concurrency != Frame::Alone;
    if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
      return fragment.cut.isConcurrent;
    // What these promise of a buffer holds for the rest of the function.
    return isa_and_present<bufferization::BufferizationDialect>(
               op->getDialect()) &&
           !isa<bufferization::AllocTensorOp>(op);
  };
  return !fragment.modules[side]
              .get()
              .walk([&](Operation *op) {
                return isTied(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
              })
              .wasInterrupted();
}

std::optional<Fragment> Outliner::run() {
  // A proof compares the elements of a memref, and not all of its strides.
  if (!llvm::equal(ValueRange(piece.outputs[Source]).getTypes(),
                   ValueRange(piece.outputs[Target]).getTypes()) ||
      llvm::any_of(ValueRange(piece.outputs[Source]).getTypes(),
                   llvm::IsaPred<BaseMemRefType>) ||
      !collect() || !keepsChoices() || numbering.isOutOfOrder)
    return std::nullopt;
  for (Side side : {Source, Target}) {
    for (Value value : uses[side])
      share(value, piece.reach);
    for (Operation *op : fragment.ops[side])
      fragment.size += countOps(op);
  }
  shareExtents();
  for (const Frame *at = &frame; at->outer; at = at->outer) {
    Operation *op = at->blocks[Target]->getParentOp();
    SmallVector<Value> conditions = conditionsOf(op);
    auto counters = llvm::make_filter_range(conditions, [&](Value value) {
      return isa<BlockArgument>(value) &&
             value.getParentBlock() == at->blocks[Target];
    });
    if (conditions.empty() ||
        (!counters.empty() && llvm::none_of(counters, [&](Value counter) {
          return inputs.contains(counter);
        })))
      continue;
    for (Value value : conditions)
      share(value, 0);
    enclosing.push_back(op);
  }
  fragment.isInTile = hidesTiles;
  completeInputs(inputs, setting, numbering, fragment.cut);
  fragment.inputs.assign(inputs.begin(), inputs.end());

  MLIRContext *mlir = frame.blocks[Source]->getParentOp()->getContext();
  mlir->loadDialect<func::FuncDialect, cf::ControlFlowDialect,
                    tensor::TensorDialect>();
  build(Source);
  build(Target);
  copySymbols();
  describeInputs(fragment, piece, setting, frame);
  if (!standsAlone(Source) || !standsAlone(Target))
    return std::nullopt;
  return std::move(fragment);
}

std::optional<Fragment> Fragment::outline(const Piece &piece, Setting &setting,
                                          Numbering &numbering, Frame &frame) {
  // Each size of a tile doubles the cases that isl must tell apart.
  constexpr size_t mostTiles = 2;
  Outliner exact(piece, setting, numbering, frame, /*hidesTiles=*/false);
  std::optional<Fragment> fragment = exact.run();
  if (!fragment || exact.countTiles() <= mostTiles)
    return fragment;
  return Outliner(piece, setting, numbering, frame, /*hidesTiles=*/true).run();
}

} // namespace nform::local
