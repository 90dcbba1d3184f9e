// The model rules out most races at once. Where it cannot, the launches are
// compared with the same code run thread after thread: that is defined
// whatever the threads share, so a witness against it shows a fault of theirs.

#include "backends/gpu/Gpu.h"
#include "backends/gpu/Kernels.h"
#include "lowering/steps/Building.h"
#include "schedule/Session.h"
#include "verify/Verify.h"
#include "verify/driver/Isolate.h"
#include "verify/model/Conflicts.h"
#include "verify/prove/Obligations.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace nform::backend {

bool declaresParallelism(ModuleOp module) {
  return !steps::collect<gpu::LaunchOp, scf::ForallOp, scf::ParallelOp,
                         affine::AffineParallelOp>(module)
              .empty();
}

/// Throws if the function has no model.
static bool hasNoConflict(FunctionOpInterface function,
                          const Options &options) {
  poly::Context isl(options.budget);
  model::Parameters parameters(isl);
  prover::Program program(model::Model::After, function, function, parameters,
                          options);
  size_t others = program.model.hazards.size();
  model::addConflictHazards(program.model);
  // Pointers that may alias are separate arrays, whose races this would miss.
  return !options.mayAlias &&
         llvm::none_of(llvm::drop_begin(program.model.hazards, others),
                       [&](const model::Hazard &hazard) {
                         return parameters.isRelevant(hazard.where);
                       });
}

static bool isSeenToBeRaceFree(ModuleOp module, const Options &options) {
  ChildResult child = runIsolated(options.budget, [&](const Channel &parent) {
    try {
      for (func::FuncOp function : module.getOps<func::FuncOp>())
        if (function.isPublic() && !function.isExternal() &&
            !hasNoConflict(function, options))
          return;
    } catch (const model::Unsupported &) {
      return;
    }
    parent.send("free");
  });
  return !child.messages.empty();
}

std::vector<Finding> checkRaces(ModuleOp module, const Options &given) {
  using namespace std::chrono_literals;
  Options options = given;
  auto allowTime = [&] {
    if (!given.budget.deadline)
      options.budget.deadline = Budget::Clock::now() + 20s;
  };
  allowTime();
  if (isSeenToBeRaceFree(module, options))
    return {};
  OwningOpRef<ModuleOp> serial = module.clone();
  Finding doubt = Finding::warning(
      module.getLoc(), "cannot rule out a race or a barrier that threads miss");
  doubt.code = "possible-race";
  if (std::optional<Finding> problem =
          lower(*serial,
                {.options = options, .threads = false, .keepsStructure = true}))
    return {doubt.addNote(problem->position, problem->message)};
  allowTime();
  Verdict verdict = verifyModules(*serial, module, options);
  if (verdict.isProved())
    return {};
  if (verdict.isRefuted()) {
    doubt = Finding::error(verdict.findings().front().position,
                           "threads race, or miss a barrier");
    doubt.code = "race";
    doubt.addNote({}, "BEFORE runs the threads one after another, and AFTER "
                      "is the code for the GPU");
  }
  addReasons(doubt, verdict.findings());
  return {doubt};
}

} // namespace nform::backend
