// The model rules out races at all sizes, or names sizes at which there may be
// one. The interpreter, which sees races, then looks for a witness.

#include "backends/data/Arguments.h"
#include "backends/gpu/Gpu.h"
#include "lowering/steps/Building.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"
#include "verify/Assumption.h"
#include "verify/model/Conflicts.h"
#include "verify/prove/Obligations.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::backend {

std::vector<std::string> findParallelFunctions(ModuleOp module) {
  std::vector<std::string> names;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function.isPublic() &&
        !steps::collect<gpu::LaunchOp, gpu::LaunchFuncOp, scf::ForallOp,
                        scf::ParallelOp, affine::AffineParallelOp>(
             *FunctionCopy(function).module)
             .empty())
      names.push_back(function.getName().str());
  return names;
}

/// Whether each use of a buffer, and of its views, is a read or is outside all
/// regions.
static bool isOnlyReadInLoops(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return isOnlyReadInLoops(user->getResult(0));
    return !user->getNumRegions() && isa<MemoryEffectOpInterface>(user) &&
           llvm::none_of(user->getResultTypes(),
                         llvm::IsaPred<BaseMemRefType>) &&
           !user->hasTrait<OpTrait::IsTerminator>() &&
           (!hasEffect<MemoryEffects::Write>(user) ||
            isa<FunctionOpInterface>(user->getParentOp()));
  });
}

/// Replaces ops that the model lacks by others with the same races. Returns the
/// stores that stand for atomic updates.
static DenseSet<Operation *> abstractForRaces(FunctionOpInterface function,
                                              const Options &options) {
  DenseSet<Operation *> atomic;
  for (auto update : steps::collect<memref::AtomicRMWOp>(function))
    if (steps::BuilderAt b(update); update->use_empty()) {
      atomic.insert(memref::StoreOp::create(
          b, update.getValue(), update.getMemref(), update.getIndices()));
      update.erase();
    }
  for (auto view : steps::collect<memref::ViewOp>(function)) {
    auto bytes = dyn_cast<BlockArgument>(view.getSource());
    // Threads that each take another part must not seem to read the same.
    if (!options.mayAlias && bytes &&
        bytes.getOwner()->getParentOp() == function &&
        matchPattern(view.getByteShift(), m_Constant()) &&
        view.getType().hasStaticShape() && isOnlyReadInLoops(bytes) &&
        succeeded(function.insertArgument(function.getNumArguments(),
                                          view.getType(), {}, view.getLoc())))
      steps::replaceOp(view, function.getArguments().back());
  }
  return atomic;
}

namespace {
/// Why there may be a race.
struct RaceDoubt {
  void serialize(auto &archive) { archive(why, size); }

  std::string why;
  /// The largest of the sizes at which, if the model gave any.
  std::optional<int64_t> size;
};
} // namespace

static std::optional<RaceDoubt> searchModel(FunctionOpInterface function,
                                            const Options &options) {
  poly::Context isl(options.budget);
  model::Parameters parameters(isl);
  auto doubt = [&](const Position &where, const Twine &why,
                   std::optional<int64_t> size = std::nullopt) {
    return RaceDoubt{("line " + Twine(where.line) + ": " + why).str(), size};
  };
  try {
    for (const std::string &text : options.assumptions)
      if (Assumption fact = Assumption::parse(text, function.getContext());
          fact.appliesTo(function.getArgumentTypes()))
        parameters.assume(fact, function.getArgumentTypes());
    // The function is a child process's copy.
    DenseSet<Operation *> atomic = abstractForRaces(function, options);
    // As the original, it rules out the inputs on which it has other faults.
    prover::ModelledFunction original(model::Model::Before, function, function,
                                      parameters, options);
    prover::ModelledFunction program(model::Model::After, function, function,
                                     parameters, options);
    size_t others = program.model.ubConditions.size();
    model::addConflictConditions(program.model, atomic);
    for (const model::UBCondition &ub :
         llvm::drop_begin(program.model.ubConditions, others)) {
      isl::set open = parameters.relevantPart(ub.where);
      if (open.is_empty())
        continue;
      Hint hint = parameters.toHint(poly::smallSample(open));
      int64_t largest = 1;
      for (int64_t size : llvm::make_second_range(hint.sizes))
        largest = std::max(largest, size);
      for (const Scalar &scalar : llvm::make_second_range(hint.scalars))
        largest = std::max(largest, scalar.bits.trySExtValue().value_or(0));
      return doubt(ub.op->getLoc(), ub.what, largest);
    }
    return std::nullopt;
  } catch (const model::Unsupported &problem) {
    return doubt(problem.position, problem.reason);
  } catch (const isl::exception &error) {
    return doubt(function.getLoc(), isl.explain(error));
  }
}

/// Runs the function with all its free sizes equal to `size`.
static std::optional<Finding> replayRace(FunctionOpInterface function,
                                         int64_t size, const Options &options) {
  std::vector<HostValue> arguments;
  try {
    checkRunnable(cast<FunctionType>(function.getFunctionType()), {});
    arguments = makeArguments(function, {.size = size}, options);
  } catch (const InputError &) {
    return std::nullopt;
  }
  constexpr uint64_t mostSteps = 30'000'000;
  constexpr int64_t mostCells = 1 << 26;
  interp::Interpreter interpreter(function);
  std::optional<interp::Stop> stop =
      interpreter
          .run(toInput(function.getArgumentTypes(), arguments),
               {mostSteps, mostCells, options.budget})
          .stop;
  if (!stop || stop->kind != interp::Stop::Undefined ||
      !(isa<gpu::BarrierOp>(stop->op) || stop->isRace))
    return std::nullopt;
  Finding race = Finding::error(stop->op->getLoc(), stop->message);
  race.code = "race";
  if (stop->other)
    race.addNote(stop->other->getLoc(),
                 "no barrier orders it with this access");
  SmallVector<std::string> shapes =
      llvm::map_to_vector(arguments, [](const HostValue &datum) {
        return datum.shape().empty() ? datum.format(0) : datum.describeType();
      });
  return race.addNote(function.getLoc(), "in @" + function.getName() + "(" +
                                             llvm::join(shapes, ", ") + ")");
}

std::optional<Finding> checkRaces(FunctionOpInterface function,
                                  Options options) {
  Budget given = std::exchange(options.budget, options.budget.orDefault());
  auto child = callIsolated(options.budget,
                            [&] { return searchModel(function, options); });
  std::optional<RaceDoubt> found =
      child.value.value_or(RaceDoubt{"the check " + child.describe()});
  if (!found)
    return std::nullopt;

  SmallVector<int64_t> sizes = {2, 5, 33, 130};
  if (found->size)
    sizes.insert(sizes.begin(), *found->size);
  options.budget = given.orDefault();
  for (int64_t size : sizes)
    if (std::optional<Finding> race = replayRace(function, size, options))
      return race;
  Finding doubt =
      Finding::error(function.getLoc(),
                     "cannot rule out a race, or a barrier that threads miss");
  doubt.code = "possible-race";
  return doubt.addNote({}, found->why);
}

} // namespace nform::backend
