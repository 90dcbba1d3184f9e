#include "normalforms/loops/Sample.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {
namespace {

/// An `index` argument, or a dynamic dimension of a memref argument.
using SizeName = std::pair<Value, int64_t>;

std::optional<SizeName> sizeNameOf(Value value) {
  if (isFunctionArgument(value) && value.getType().isIndex())
    return SizeName(value, 0);
  auto size = value.getDefiningOp<memref::DimOp>();
  auto type = dyn_cast_if_present<MemRefType>(size ? size.getSource().getType()
                                                   : Type());
  int64_t dim = type ? size.getConstantIndex().value_or(-1) : -1;
  if (dim < 0 || dim >= type.getRank() || !type.isDynamicDim(dim) ||
      !isFunctionArgument(size.getSource()))
    return std::nullopt;
  return SizeName(size.getSource(), dim);
}

/// Runs the first iterations of loops. Code whose bounds, conditions or
/// subscripts are not linear in sizes and variables is left out.
class Stepper {
public:
  static constexpr int64_t smallSize = 4;

  /// Whether the code at `op` may run with any sizes.
  static bool hasFreeSizes(Operation *op, const Options &options) {
    auto function = op->getParentOfType<FunctionOpInterface>();
    return options.assumptions.empty() && function &&
           function.getFunctionBody().getOps<cf::AssertOp>().empty();
  }

  std::optional<int64_t> evaluate(const IndexExpr &expr) {
    int64_t sum = expr.constantTerm();
    for (const auto &[atom, coefficient] : expr.terms()) {
      std::optional<int64_t> value =
          atom.value ? valueOf(atom.value) : std::nullopt;
      int64_t product;
      if (!value || llvm::MulOverflow(*value, coefficient, product) ||
          llvm::AddOverflow(sum, product, sum))
        return std::nullopt;
    }
    return sum;
  }

  /// The greatest lower bound and the least upper one.
  std::optional<std::pair<int64_t, int64_t>> boundsOf(const LoopRange &range) {
    std::pair<int64_t, int64_t> bounds{INT32_MIN, INT32_MAX};
    for (Side side : {Side::Lower, Side::Upper})
      for (const IndexExpr &expr :
           side == Side::Lower ? range.lower : range.upper) {
        std::optional<int64_t> value = evaluate(expr);
        if (!value || !llvm::isInt<32>(*value))
          return std::nullopt;
        if (side == Side::Lower)
          bounds.first = std::max(bounds.first, *value);
        else
          bounds.second = std::min(bounds.second, *value);
      }
    return bounds;
  }

  const LoopRange &rangeOf(Loop loop) {
    auto [entry, isNew] = ranges.try_emplace(loop.op());
    if (isNew)
      entry->second = loop.range().expand(nullptr);
    return entry->second;
  }

  /// Calls `visit` each time that `op` runs one of its blocks.
  void enter(Operation *op, function_ref<void(Block &)> visit) {
    if (Loop loop = Loop::of(op)) {
      if (!loop.isParallel() && loop.hasSignedRange())
        runIterations(loop, visit);
    } else if (std::optional<bool> taken =
                   isBranch(op) ? decide(op) : std::nullopt) {
      for (Block &block : op->getRegion(!*taken))
        visit(block);
    }
  }

  /// Calls `visit` each time that `op` is reached.
  void reach(Operation *op, function_ref<void()> visit) {
    Operation *parent = op->getParentOp();
    if (isa<FunctionOpInterface>(parent)) {
      if (op->getBlock()->isEntryBlock())
        visit();
      return;
    }
    reach(parent, [&] {
      enter(parent, [&](Block &block) {
        if (&block == op->getBlock())
          visit();
      });
    });
  }

  /// The one size that is 0.
  SizeName empty;
  /// The values of the variables, outermost first.
  SmallVector<std::pair<Value, int64_t>> iteration;
  unsigned iterationsLeft = 500;

private:
  std::optional<int64_t> valueOf(Value leaf) {
    // A size that is clamped to a constant, as in `min(n, 4)`.
    if (auto least = leaf.getDefiningOp<arith::MinSIOp>();
        least && leaf.getType().isIndex()) {
      auto limit = getConstantIntValue(least.getRhs());
      auto size = limit ? valueOf(least.getLhs()) : std::nullopt;
      return size ? std::optional(std::min(*size, *limit)) : std::nullopt;
    }
    for (auto [variable, value] : iteration)
      if (variable == leaf)
        return value;
    auto [entry, isNew] = sizes.try_emplace(leaf);
    if (isNew)
      entry->second = sizeNameOf(leaf);
    if (!entry->second)
      return std::nullopt;
    return entry->second == empty ? 0 : smallSize;
  }

  void runIterations(Loop loop, function_ref<void(Block &)> visit) {
    const LoopRange &range = rangeOf(loop);
    int64_t step = range.step.asConstant().value_or(0);
    auto bounds = boundsOf(range);
    if (!bounds || step < 1 || step > INT32_MAX)
      return;
    int64_t end = std::min(bounds->second, bounds->first + smallSize * step);
    for (int64_t value = bounds->first; value < end && iterationsLeft;
         value += step) {
      --iterationsLeft;
      iteration.emplace_back(loop.inductionVar(), value);
      visit(*loop.body());
      iteration.pop_back();
    }
  }

  std::optional<bool> decide(Operation *branch) {
    auto [entry, isNew] = conditions.try_emplace(branch);
    if (isNew)
      entry->second = conditionsOf(branch);
    if (isNew && entry->second)
      for (IndexExpr &condition : *entry->second)
        condition = condition.expand(nullptr);
    if (!entry->second)
      return std::nullopt;
    bool holds = true;
    for (const IndexExpr &condition : *entry->second) {
      std::optional<int64_t> value = evaluate(condition);
      if (!value)
        return std::nullopt;
      holds &= *value >= 0;
    }
    return holds;
  }

  DenseMap<Value, std::optional<SizeName>> sizes;
  std::map<Operation *, LoopRange> ranges;
  std::map<Operation *, std::optional<SmallVector<IndexExpr>>> conditions;
};

/// Notes, for each element, who wrote it last and who has read it since.
class DependenceWatch {
public:
  explicit DependenceWatch(Loop loop) : loop(loop) {}

  std::vector<SeenDependence> run() {
    stepper.reach(loop.op(), [&] {
      elements.clear();
      outside = stepper.iteration.size();
      step(loop.op());
    });
    return std::move(found);
  }

private:
  struct Event {
    Operation *op = nullptr;
    SmallVector<int32_t, 4> iteration;
  };
  struct History {
    Event write;
    SmallVector<Event, 2> reads;
  };

  void step(Operation *op) {
    if (ElementAccess access = ElementAccess::of(op))
      touch(access);
    else if (op->getNumRegions())
      stepper.enter(op, [&](Block &block) {
        for (Operation &inner : block)
          step(&inner);
      });
  }

  void touch(ElementAccess access) {
    auto [entry, isNew] = subscripts.try_emplace(access.op());
    if (isNew && !loop.defines(access.memref()))
      entry->second =
          llvm::map_to_vector(access.subscripts(), [](const IndexExpr &e) {
            return e.expand(nullptr);
          });
    constexpr unsigned bits = 10;
    if (!entry->second || entry->second->size() * bits >= 64 ||
        stepper.iteration.size() > 32)
      return;
    uint64_t element = 0;
    for (const IndexExpr &subscript : *entry->second) {
      int64_t value = stepper.evaluate(subscript).value_or(-1);
      if (!llvm::isUInt<bits>(value))
        return;
      element = element << bits | value;
    }

    Event now{access.op()};
    for (auto [variable, value] : llvm::drop_begin(stepper.iteration, outside))
      now.iteration.push_back(value);
    History &history = elements[{access.memref(), element}];
    if (history.write.op)
      note(history.write, now);
    if (!access.isStore()) {
      history.reads.push_back(std::move(now));
      return;
    }
    for (const Event &read : history.reads)
      note(read, now);
    history = {std::move(now)};
  }

  void note(const Event &source, const Event &sink) {
    uint32_t rises = 0, falls = 0, bit = 1;
    for (auto [from, to] : llvm::zip(source.iteration, sink.iteration)) {
      rises |= from < to ? bit : 0;
      falls |= from > to ? bit : 0;
      bit <<= 1;
    }
    if (seen.insert({source.op, sink.op, rises, falls}).second)
      found.push_back({source.op, sink.op, rises, falls});
  }

  Loop loop;
  Stepper stepper;
  size_t outside = 0;
  DenseMap<Operation *, std::optional<SmallVector<IndexExpr>>> subscripts;
  DenseMap<std::pair<Value, uint64_t>, History> elements;
  DenseSet<std::tuple<Operation *, Operation *, uint32_t, uint32_t>> seen;
  std::vector<SeenDependence> found;
};

} // namespace

std::vector<SeenDependence> sampleDependences(Loop loop,
                                              const Options &options) {
  if (!Stepper::hasFreeSizes(loop.op(), options))
    return {};
  return DependenceWatch(loop).run();
}

bool sampleSkippedFault(Operation *load, Loop loop, const Options &options) {
  ElementAccess access = ElementAccess::of(load);
  if (!access || !isFunctionArgument(access.memref()) || loop.isParallel() ||
      !loop.hasSignedRange() || !Stepper::hasFreeSizes(load, options))
    return false;
  // A dimension that no code asks for may be 0, whatever the other sizes are.
  auto type = cast<MemRefType>(access.memref().getType());
  SmallVector<SizeName> dims;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      dims.emplace_back(access.memref(), dim);
  bool hasFreeDim = llvm::any_of(dims, [&](SizeName dim) {
    return llvm::none_of(access.memref().getUsers(), [&](Operation *user) {
      return isa<memref::DimOp>(user) && sizeNameOf(user->getResult(0)) == dim;
    });
  });

  Stepper stepper;
  const LoopRange &range = stepper.rangeOf(loop);
  SmallVector<SizeName> candidates{SizeName()};
  range.anyLeaf([&](Value leaf) {
    if (std::optional<SizeName> name = sizeNameOf(leaf))
      candidates.push_back(*name);
    return false;
  });
  bool found = false;
  for (SizeName candidate : llvm::reverse(candidates)) {
    stepper.empty = candidate;
    if (!found && (hasFreeDim || llvm::is_contained(dims, candidate)))
      stepper.reach(loop.op(), [&] {
        auto bounds = stepper.boundsOf(range);
        found |= bounds && bounds->second <= bounds->first;
      });
  }
  return found;
}

} // namespace nform
