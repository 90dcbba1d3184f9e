#include "backends/cpu/Optimize.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace nform::backend {

static bool carriesMinOrMaxNum(const llvm::Loop &loop) {
  auto isMinOrMax = [](const llvm::User *user) {
    const auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    return call && (call->getIntrinsicID() == llvm::Intrinsic::minnum ||
                    call->getIntrinsicID() == llvm::Intrinsic::maxnum);
  };
  return llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode &phi) {
    return llvm::any_of(phi.users(), isMinOrMax);
  });
}

namespace {

/// LLVM 22 vectorizes a loop of under 16 trips with a mask for the last lanes.
/// If it reduces by `minnum` or `maxnum`, those last trips are lost.
struct KeepShortExtremaScalar : llvm::PassInfoMixin<KeepShortExtremaScalar> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses) {
    auto &evolution =
        analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
    for (llvm::Loop *loop : analyses.getResult<llvm::LoopAnalysis>(function)
                                .getLoopsInPreorder()) {
      // A loop that is not rotated yet counts one more.
      unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
      if (trips && trips <= 16 && carriesMinOrMaxNum(*loop))
        llvm::addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
    }
    return llvm::PreservedAnalyses::all();
  }
};

} // namespace

void optimize(llvm::Module &module, llvm::TargetMachine &machine, bool quick) {
  llvm::LoopAnalysisManager ofLoops;
  llvm::FunctionAnalysisManager ofFunctions;
  llvm::CGSCCAnalysisManager ofCalls;
  llvm::ModuleAnalysisManager ofModules;
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = true;
  tuning.LoopVectorization = tuning.SLPVectorization = true;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(ofModules);
  builder.registerCGSCCAnalyses(ofCalls);
  builder.registerFunctionAnalyses(ofFunctions);
  builder.registerLoopAnalyses(ofLoops);
  builder.crossRegisterProxies(ofLoops, ofFunctions, ofCalls, ofModules);
  builder.registerVectorizerStartEPCallback(
      [](llvm::FunctionPassManager &passes, llvm::OptimizationLevel) {
        passes.addPass(KeepShortExtremaScalar());
      });
  builder
      .buildPerModuleDefaultPipeline(quick ? llvm::OptimizationLevel::O1
                                           : llvm::OptimizationLevel::O3)
      .run(module, ofModules);
}

} // namespace nform::backend
