#include "backends/cpu/Optimize.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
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

/// LLVM 22 vectorizes a loop of under 16 iterations with a mask for the last
/// lanes. If it reduces by `minnum` or `maxnum`, those last iterations are
/// lost. Workaround(llvm-short-extrema)
struct KeepShortExtremaScalar : llvm::PassInfoMixin<KeepShortExtremaScalar> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses) {
    auto &evolution =
        analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
    for (llvm::Loop *loop : analyses.getResult<llvm::LoopAnalysis>(function)
                                .getLoopsInPreorder()) {
      // A loop that is not rotated yet counts one more.
      unsigned iterations = evolution.getSmallConstantMaxTripCount(loop);
      if (iterations && iterations <= 16 && carriesMinOrMaxNum(*loop))
        llvm::addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
    }
    return llvm::PreservedAnalyses::all();
  }
};

} // namespace

/// Gives `load` another use, which makes no code.
static void pin(llvm::Instruction *load) {
  if (!load->use_empty())
    llvm::IRBuilder<>(load->getNextNode())
        .CreateIntrinsic(llvm::Intrinsic::fake_use, load);
}

/// LLVM 22's InstCombine folds a select into the masked load that only it uses,
/// and loads where the select stood, even past a store (LLVM issue 215453). The
/// vectorizer makes such pairs too, so each run of it sees a second use.
/// Workaround(llvm-masked-load)
static void pinMaskedLoads(llvm::PassInstrumentationCallbacks &callbacks) {
  auto callsOf = [](llvm::Intrinsic::ID id, llvm::StringRef pass,
                    const llvm::Any &unit) {
    llvm::SmallVector<llvm::IntrinsicInst *> calls;
    if (pass != llvm::InstCombinePass::name())
      return calls;
    for (llvm::Instruction &one :
         llvm::instructions(const_cast<llvm::Function *>(
             llvm::any_cast<const llvm::Function *>(unit))))
      if (auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&one);
          call && call->getIntrinsicID() == id)
        calls.push_back(call);
    return calls;
  };
  callbacks.registerBeforeNonSkippedPassCallback(
      [=](llvm::StringRef pass, const llvm::Any &unit) {
        llvm::for_each(callsOf(llvm::Intrinsic::masked_load, pass, unit), pin);
      });
  callbacks.registerAfterPassCallback([=](llvm::StringRef pass,
                                          const llvm::Any &unit,
                                          const llvm::PreservedAnalyses &) {
    for (auto *use : callsOf(llvm::Intrinsic::fake_use, pass, unit))
      use->eraseFromParent();
  });
}

/// For x86, LLVM widens a dividend with zeros if flags say that it is not
/// negative. If it is poison instead, the quotient can overflow, which traps.
/// Workaround(llvm-poison-dividend)
static void freezeDividends(llvm::Function &function) {
  for (llvm::Instruction &one : llvm::instructions(function))
    if ((one.getOpcode() == llvm::Instruction::SDiv ||
         one.getOpcode() == llvm::Instruction::SRem) &&
        !llvm::isa<llvm::ConstantInt>(one.getOperand(1)) &&
        !llvm::isGuaranteedNotToBePoison(one.getOperand(0)))
      one.setOperand(0,
                     llvm::IRBuilder<>(&one).CreateFreeze(one.getOperand(0)));
}

void optimize(llvm::Module &module, llvm::TargetMachine &machine, bool quick) {
  llvm::PassInstrumentationCallbacks callbacks;
  pinMaskedLoads(callbacks);
  llvm::LoopAnalysisManager ofLoops;
  llvm::FunctionAnalysisManager ofFunctions;
  llvm::CGSCCAnalysisManager ofCalls;
  llvm::ModuleAnalysisManager ofModules;
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = true;
  tuning.LoopVectorization = tuning.SLPVectorization = true;
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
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
  if (llvm::Function *unused = llvm::Intrinsic::getDeclarationIfExists(
          &module, llvm::Intrinsic::fake_use))
    unused->eraseFromParent();
  if (machine.getTargetTriple().isX86())
    llvm::for_each(module, freezeDividends);
}

void shieldFromOptimizer(llvm::Module &module) {
  for (llvm::Function &function : module) {
    if (function.getIntrinsicID() == llvm::Intrinsic::masked_load)
      for (llvm::User *load : function.users())
        pin(llvm::cast<llvm::Instruction>(load));
    if (function.isDeclaration())
      continue;
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    for (llvm::Loop *loop : loops.getLoopsInPreorder())
      llvm::addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
  }
}

} // namespace nform::backend
