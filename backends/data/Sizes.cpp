#include "backends/data/Sizes.h"

#include "support/InputError.h"
#include "verify/facts/Facts.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform::backend {
namespace {

/// Groups the dimensions and integers of a function that are, or likely are,
/// the same size. An induction variable stands for its upper bound.
class SizeClasses {
public:
  using Member = std::pair<Value, int>;

  explicit SizeClasses(FunctionOpInterface function) : function(function) {}

  /// Joins what `op` requires to be equal.
  void joinRequired(Operation *op);
  /// Joins what `op` uses together.
  void joinRelated(Operation *op);
  /// The members of the class of `member` that have a size, with that size.
  SmallVector<std::pair<Member, int64_t>> knownWith(Member member,
                                                    const Sizes &sizes);

private:
  void join(Member a, Member b) { classes.unionSets(a, b); }
  void joinShapes(Value a, Value b);
  void joinSubscript(Value buffer, int dimension, Value subscript);
  void joinBound(Value counter, Value bound);

  FunctionOpInterface function;
  llvm::EquivalenceClasses<Member> classes;
};

} // namespace

static int rankOf(Value value) {
  auto shaped = dyn_cast<ShapedType>(value.getType());
  return shaped && shaped.hasRank() ? shaped.getRank() : 0;
}

void SizeClasses::joinShapes(Value a, Value b) {
  if (rankOf(a) == rankOf(b))
    for (int dimension : llvm::seq(rankOf(a)))
      join({a, dimension}, {b, dimension});
}

void SizeClasses::joinRequired(Operation *op) {
  if (auto dim = dyn_cast<ShapedDimOpInterface>(op)) {
    std::optional<int64_t> dimension = getConstantIntValue(dim.getDimension());
    if (dimension && *dimension >= 0 &&
        *dimension < rankOf(dim.getShapedValue()))
      join({op->getResult(0), wholeValue}, {dim.getShapedValue(), *dimension});
  } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    DenseMap<AffineExpr, Member> firstOfLoop;
    for (OpOperand &operand : op->getOpOperands())
      for (auto [dimension, subscript] : llvm::enumerate(
               structured.getMatchingIndexingMap(&operand).getResults()))
        if (Member member(operand.get(), dimension);
            isa<AffineDimExpr>(subscript))
          join(member,
               firstOfLoop.try_emplace(subscript, member).first->second);
    for (auto [result, init] :
         llvm::zip(op->getResults(), structured.getDpsInits()))
      joinShapes(result, init);
  } else if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op)) {
    Value made = op->getResult(0);
    for (int dimension = 0, next = 0; dimension < rankOf(made); ++dimension)
      if (cast<ShapedType>(made.getType()).isDynamicDim(dimension))
        join({made, dimension}, {op->getOperand(next++), wholeValue});
  } else if (isa<tensor::CastOp, memref::CastOp, memref::CopyOp,
                 linalg::SoftmaxOp>(op) ||
             op->hasTrait<OpTrait::Elementwise>()) {
    for (Value other : llvm::concat<Value>(op->getOperands(), op->getResults()))
      joinShapes(op->getOperand(0), other);
  }
}

/// The one value that `value` is a shift or a cast of.
static Value withoutOffset(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp>(op) ||
      (isa_and_nonnull<affine::AffineApplyOp>(op) &&
       op->getNumOperands() == 1) ||
      (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
       getConstantIntValue(op->getOperand(1))))
    return withoutOffset(op->getOperand(0));
  return value;
}

void SizeClasses::joinSubscript(Value buffer, int dimension, Value subscript) {
  auto counter = dyn_cast<BlockArgument>(withoutOffset(subscript));
  if (counter && isa<LoopLikeOpInterface>(counter.getOwner()->getParentOp()))
    join({buffer, dimension}, {counter, wholeValue});
}

void SizeClasses::joinBound(Value counter, Value bound) {
  if (!getConstantIntValue(bound))
    join({counter, wholeValue}, {withoutOffset(bound), wholeValue});
}

void SizeClasses::joinRelated(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](affine::AffineForOp loop) {
        if (loop.getUpperBoundOperands().size() == 1)
          joinBound(loop.getInductionVar(), loop.getUpperBoundOperands()[0]);
      })
      .Case<scf::ForOp, scf::ParallelOp, scf::ForallOp>(
          [&](LoopLikeOpInterface loop) {
            auto counters = *loop.getLoopInductionVars();
            auto bounds = *loop.getLoopUpperBounds();
            for (auto [counter, bound] : llvm::zip(counters, bounds))
              if (auto value = dyn_cast<Value>(bound))
                joinBound(counter, value);
          })
      .Case<memref::LoadOp, memref::StoreOp>([&](auto access) {
        for (auto [dimension, subscript] : llvm::enumerate(access.getIndices()))
          joinSubscript(access.getMemRef(), dimension, subscript);
      })
      .Case<affine::AffineLoadOp, affine::AffineStoreOp>([&](auto access) {
        AffineMap map = access.getAffineMap();
        for (auto [dimension, subscript] : llvm::enumerate(map.getResults())) {
          SmallVector<Value> used;
          for (unsigned i : llvm::seq(map.getNumDims()))
            if (subscript.isFunctionOfDim(i))
              used.push_back(access.getMapOperands()[i]);
          if (used.size() == 1)
            joinSubscript(access.getMemRef(), dimension, used.front());
        }
      });
}

SmallVector<std::pair<SizeClasses::Member, int64_t>>
SizeClasses::knownWith(Member member, const Sizes &sizes) {
  SmallVector<std::pair<Member, int64_t>> known;
  classes.insert(member);
  for (auto [value, dimension] : classes.members(member)) {
    auto argument = dyn_cast<BlockArgument>(value);
    auto shaped = dyn_cast<ShapedType>(value.getType());
    if (dimension != wholeValue && !shaped.isDynamicDim(dimension)) {
      known.push_back({{value, dimension}, shaped.getDimSize(dimension)});
    } else if (argument && argument.getOwner() == &function.front()) {
      auto found = sizes.find({argument.getArgNumber(), dimension});
      if (found != sizes.end())
        known.push_back({{value, dimension}, found->second});
    }
  }
  return known;
}

static std::string nameOfSize(unsigned argument, int dimension) {
  if (dimension == wholeValue)
    return formatv("arg{0}", argument);
  return formatv("dim(arg{0}, {1})", argument, dimension);
}

/// Goes through the ops that always run, to find the first that gets two sizes
/// where it needs one.
static std::optional<Finding> findDisagreement(FunctionOpInterface function,
                                               const Sizes &sizes) {
  SizeClasses classes(function);
  for (Operation &op : function.front()) {
    classes.joinRequired(&op);
    for (Value operand : op.getOperands())
      for (int dimension : llvm::seq(rankOf(operand))) {
        auto known = classes.knownWith({operand, dimension}, sizes);
        auto describe = [&](const auto &entry) -> std::string {
          auto [value, axis] = entry.first;
          if (auto argument = dyn_cast<BlockArgument>(value))
            return formatv("{0} = {1}",
                           nameOfSize(argument.getArgNumber(), axis),
                           entry.second);
          return formatv("the static size {0}", entry.second);
        };
        for (const auto &other : known)
          if (other.second != known.front().second)
            return Finding::error(op.getLoc(),
                                  formatv("'{0}' needs {1} and {2} to be equal",
                                          op.getName(), describe(known.front()),
                                          describe(other)));
      }
  }
  return std::nullopt;
}

static std::optional<Finding> findBrokenAssumption(FunctionOpInterface function,
                                                   const Sizes &sizes,
                                                   const Options &options) {
  for (const std::string &text : options.assumptions) {
    Assumption fact = Assumption::parse(text, function.getContext());
    if (!fact.appliesTo(function.getArgumentTypes()))
      continue;
    SmallVector<int64_t> values;
    for (auto [argument, dimension] : fact.quantities)
      values.push_back(sizes.at({argument, dimension.value_or(wholeValue)}));
    if (!fact.holds(values))
      return Finding::error({}, "the arguments break --assume '" + text + "'");
  }
  return std::nullopt;
}

/// The values that follow from the sizes and the loop counters alone; of a
/// shaped value, its shape. The model takes any other for a free parameter.
static DenseSet<Value> findFixedValues(FunctionOpInterface function) {
  DenseSet<Value> fixed;
  for (Value argument : function.getArguments())
    if (isa<MemRefType, TensorType>(argument.getType()) ||
        argument.getType().isIntOrIndex())
      fixed.insert(argument);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto loop = dyn_cast<LoopLikeOpInterface>(op);
    if (auto counters = loop ? loop.getLoopInductionVars() : std::nullopt)
      fixed.insert_range(*counters);
    bool readsNoElement =
        isa<memref::AllocOp, memref::AllocaOp>(op) ||
        (isMemoryEffectFree(op) && !op->getNumRegions() &&
         !isa<tensor::ExtractOp, vector::TransferReadOp, vector::GatherOp>(op));
    if (readsNoElement && llvm::all_of(op->getOperands(), [&](Value value) {
          return fixed.contains(value);
        }))
      fixed.insert_range(op->getResults());
  });
  return fixed;
}

/// Whether what `op` touches, and whether it runs at all, is fixed.
static bool hasFixedFootprint(Operation *op, const DenseSet<Value> &fixed) {
  OperandRange operands = op->getOperands().drop_front(
      isa<memref::StoreOp, affine::AffineStoreOp>(op));
  return isa<FunctionOpInterface>(op) ||
         (llvm::all_of(operands,
                       [&](Value value) {
                         return fixed.contains(value) ||
                                (isa<FloatType>(getElementTypeOrSelf(value)) &&
                                 !isa<MemRefType, TensorType>(value.getType()));
                       }) &&
          hasFixedFootprint(op->getParentOp(), fixed));
}

/// An access that is sure to be out of bounds. Checked code finds the others.
static std::optional<Finding> findOverrun(FunctionOpInterface function,
                                          const Sizes &sizes, Options options) {
  if (!function.isPublic() || !function.getFunctionBody().hasOneBlock() ||
      !SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
    return std::nullopt;
  DenseSet<Value> fixed = findFixedValues(function);
  options.assumptions.clear();
  for (auto [key, size] : sizes) {
    Value argument = function.getArgument(key.first);
    constexpr int64_t modelled = 1LL << 47;
    Type type = argument.getType();
    if (size < -modelled || size > modelled || type.isInteger(1) ||
        (type.isInteger() && type.getIntOrFloatBitWidth() > 64))
      return std::nullopt;
    if (!isa<VectorType>(type))
      options.assumptions.push_back(
          formatv("{0} == {1}", nameOfSize(key.first, key.second), size));
  }
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (op != function && hasFixedFootprint(op, fixed))
      ops.push_back(op);
  });
  try {
    FactsCache cache(options);
    Facts &facts = cache.of(function);
    for (Operation *op : ops)
      if (std::optional<Finding> note = facts.findOverrun(op))
        return Finding::error(note->position,
                              "the arguments do not fit: " + note->message);
  } catch (const isl::exception &) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// Large enough to time, and small enough for a nest twice as deep as the rank.
static int64_t sizeForRank(FunctionOpInterface function) {
  int64_t rank = 0;
  for (Type type : function.getArgumentTypes())
    if (auto shaped = dyn_cast<ShapedType>(type))
      rank = std::max<int64_t>(rank, shaped.getNumDynamicDims());
  return rank <= 2 ? 128 : rank == 3 ? 32 : 8;
}

namespace {
/// One way to choose what is not given.
struct SizeGuess {
  /// Whether to take the largest or the smallest of the related sizes.
  bool largest;
  /// For a size and for an integer that are related to nothing known.
  int64_t size, integer;
};
} // namespace

static Sizes guessSizes(FunctionOpInterface function, SizeClasses &classes,
                        const Sizes &given, SizeGuess guess) {
  Sizes sizes = given;
  auto choose = [&](BlockArgument argument, int dimension, int64_t otherwise) {
    auto known = classes.knownWith({argument, dimension}, given);
    if (!known.empty())
      otherwise =
          (guess.largest ? llvm::max_element(known, llvm::less_second())
                         : llvm::min_element(known, llvm::less_second()))
              ->second;
    sizes.try_emplace({argument.getArgNumber(), dimension}, otherwise);
  };
  for (BlockArgument argument : function.getArguments()) {
    if (Type type = argument.getType(); type.isIntOrIndex()) {
      int64_t limit =
          type.isInteger(1) ? 1
          : type.isIndex()
              ? INT64_MAX
              : llvm::maxIntN(std::min(type.getIntOrFloatBitWidth(), 64U));
      choose(argument, wholeValue, std::min(guess.integer, limit));
    }
    for (int dimension : llvm::seq(rankOf(argument))) {
      int64_t size = cast<ShapedType>(argument.getType()).getDimSize(dimension);
      if (ShapedType::isStatic(size))
        sizes[{argument.getArgNumber(), dimension}] = size;
      choose(argument, dimension, guess.size);
      int64_t &chosen = sizes[{argument.getArgNumber(), dimension}];
      chosen = std::max<int64_t>(chosen, 0);
    }
  }
  return sizes;
}

Sizes completeSizes(FunctionOpInterface function, const Sizes &given,
                    std::optional<int64_t> fallback, const Options &options) {
  SizeClasses classes(function);
  function.walk([&](Operation *op) {
    classes.joinRequired(op);
    classes.joinRelated(op);
  });
  int64_t size = fallback.value_or(sizeForRank(function));
  // An integer argument may be a size, an offset, a factor or a subscript.
  const SizeGuess guesses[] = {{true, size, size},
                               {false, size, size},
                               {true, size, size / 4},
                               {true, size, 1},
                               {true, size, 0}};
  std::optional<Finding> firstProblem;
  std::set<Sizes> tried;
  for (SizeGuess guess : guesses) {
    Sizes sizes = guessSizes(function, classes, given, guess);
    if (!tried.insert(sizes).second)
      continue;
    std::optional<Finding> problem = findDisagreement(function, sizes);
    if (!problem)
      problem = findBrokenAssumption(function, sizes, options);
    if (!problem)
      problem = findOverrun(function, sizes, options);
    if (!problem)
      return sizes;
    if (!firstProblem)
      firstProblem = problem;
  }
  throw InputError(firstProblem->addNote({}, "choose other sizes with --arg"));
}

} // namespace nform::backend
