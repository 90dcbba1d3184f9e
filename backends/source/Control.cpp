// Control flow.

#include "backends/source/CompilerFaults.h"
#include "backends/source/ModuleWriter.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::backend {

void ModuleWriter::writeJump(Block *to, ValueRange operands) {
  assign(to->getArguments(), operands);
  line("goto " + labels.at(to) + ";");
}

void ModuleWriter::writeRegion(Region &region, ValueRange targets) {
  // C wants a declaration before its uses, so dominators come first.
  SetVector<Block *> blocks = getBlocksSortedByDominance(region);
  llvm::SaveAndRestore jumps(hasJumps,
                             language == Language::Cuda && blocks.size() > 1);
  for (Block *later : blocks.getArrayRef().drop_front()) {
    labels[later] = freshName("block");
    declareAll(later->getArguments());
  }
  bool jumpsOut = blocks.size() > 1 && !isa<func::FuncOp>(region.getParentOp());
  if (jumpsOut)
    exits[&region] = freshName("done");
  for (Block *next : blocks) {
    if (!next->isEntryBlock())
      line(labels[next] + ":;");
    if (!next->isEntryBlock() && language == Language::C)
      line(scalarForClang);
    for (Operation &op : *next)
      writeOp(&op, targets);
  }
  if (jumpsOut)
    line(exits[&region] + ":;");
}

void ModuleWriter::writeFor(scf::ForOp loop) {
  for (auto [result, carried, init] : llvm::zip(
           loop.getResults(), loop.getRegionIterArgs(), loop.getInitArgs())) {
    define(carried, name(init));
    setName(result, name(carried));
  }
  Value counter = loop.getInductionVar();
  std::string start = declarator(counter);
  std::string test = scalarExpression(
      *this, loop.getUnsignedCmp() ? "cmpi ult" : "cmpi slt", counter.getType(),
      IntegerType::get(loop.getContext(), 1),
      {name(counter), name(loop.getUpperBound())});
  if (inKernel && loop->hasAttr(unrollMark))
    line("#pragma unroll");
  // The counter's own type is signed, and so an unsigned one must wrap in it.
  std::string next = " += " + name(loop.getStep());
  if (loop.getUnsignedCmp())
    next = " = " + scalarExpression(*this, "addi", counter.getType(),
                                    counter.getType(),
                                    {name(counter), name(loop.getStep())});
  block(formatv("for ({0} = {1}; {2}; {3}{4})", start,
                name(loop.getLowerBound()), test, name(counter), next),
        [&] { writeRegion(loop.getRegion(), loop.getResults()); });
}

void ModuleWriter::writeParallel(scf::ParallelOp loop) {
  // Without the test, some compilers take the product of two negative counts.
  Texts hasIterations, headers;
  for (auto [counter, lower, upper, step] :
       llvm::zip(loop.getInductionVars(), name(loop.getLowerBound()),
                 name(loop.getUpperBound()), name(loop.getStep()))) {
    hasIterations.push_back(formatv("{0} < {1}", lower, upper));
    std::string start = declarator(counter);
    headers.push_back(formatv("for ({0} = {1}; {2} < {3}; {2} += {4})", start,
                              lower, name(counter), upper, step));
  }
  block("if (" + llvm::join(hasIterations, " && ") + ")", [&] {
    line("#pragma omp parallel for collapse(" + Twine(headers.size()) + ")");
    for (const std::string &header : ArrayRef(headers).drop_back())
      line(header);
    block(headers.back(), [&] { writeRegion(loop.getRegion(), {}); });
  });
}

void ModuleWriter::writeWhile(scf::WhileOp loop) {
  for (auto [carried, init] :
       llvm::zip(loop.getBeforeArguments(), loop.getInits()))
    define(carried, name(init));
  for (auto [result, passed] :
       llvm::zip(loop.getResults(), loop.getAfterArguments()))
    setName(passed, declare(result));
  block("for (;;)", [&] {
    writeRegion(loop.getBefore(), loop.getResults());
    writeRegion(loop.getAfter(), loop.getBeforeArguments());
  });
}

void ModuleWriter::writeCall(func::CallOp call) {
  if (inKernel) {
    writeDeviceCall(call);
    return;
  }
  if (const Kernel *kernel = program ? program->kernelOf(call) : nullptr) {
    writeLaunch(*kernel, call.getOperands());
    return;
  }
  std::string expression = symbol(call.getCallee()) + "(" +
                           llvm::join(name(call.getOperands()), ", ") + ")";
  if (call.getNumResults() == 0)
    line(expression + ";");
  else if (call.getNumResults() == 1)
    define(call.getResult(0), expression);
  if (call.getNumResults() < 2)
    return;
  std::string all = freshName("results");
  line(resultType(call.getResultTypes()) + " " + all + ";");
  line(all + " = " + expression + ";");
  for (OpResult result : call.getResults())
    define(result, all + ".r" + Twine(result.getResultNumber()));
}

bool ModuleWriter::writeControlOp(Operation *op, ValueRange targets) {
  auto branch = [&](const Twine &header, Region &region) {
    if (!region.empty())
      block(header, [&] { writeRegion(region, op->getResults()); });
  };
  auto jumpIf = [&](const Twine &test, Block *to, ValueRange operands) {
    block("if (" + test + ")", [&] { writeJump(to, operands); });
  };
  if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
          memref::AllocaScopeOp>(op))
    declareAll(op->getResults());
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { writeFor(loop); })
      .Case([&](scf::ParallelOp loop) { writeParallel(loop); })
      .Case([&](scf::WhileOp loop) { writeWhile(loop); })
      .Case([&](scf::IfOp choice) {
        branch("if (" + name(choice.getCondition()) + ")",
               choice.getThenRegion());
        branch("else", choice.getElseRegion());
      })
      .Case([&](scf::IndexSwitchOp choice) {
        StringRef keyword = "if";
        for (auto [value, region] :
             llvm::zip(choice.getCases(), choice.getCaseRegions()))
          branch(formatv("{0} ({1} == {2})", std::exchange(keyword, "else if"),
                         name(choice.getArg()), Index(value)),
                 region);
        branch(choice.getCases().empty() ? "" : "else",
               choice.getDefaultRegion());
      })
      .Case<scf::ExecuteRegionOp, memref::AllocaScopeOp>(
          [&](Operation *) { branch("", op->getRegion(0)); })
      .Case<scf::YieldOp, scf::ReduceOp, memref::AllocaScopeReturnOp>(
          [&](Operation *) {
            assign(targets, op->getOperands());
            if (exits.contains(op->getParentRegion()))
              line("goto " + exits[op->getParentRegion()] + ";");
          })
      .Case([&](scf::ConditionOp condition) {
        assign(targets, condition.getArgs());
        line("if (!" + name(condition.getCondition()) + ") break;");
      })
      .Case([&](cf::BranchOp jump) {
        writeJump(jump.getDest(), jump.getDestOperands());
      })
      .Case([&](cf::CondBranchOp jump) {
        jumpIf(name(jump.getCondition()), jump.getTrueDest(),
               jump.getTrueOperands());
        writeJump(jump.getFalseDest(), jump.getFalseOperands());
      })
      .Case([&](cf::SwitchOp jump) {
        for (auto [i, to] : llvm::enumerate(jump.getCaseDestinations()))
          jumpIf(name(jump.getFlag()) + " == " +
                     literal(jump.getCaseValues()->getValues<IntegerAttr>()[i]),
                 to, jump.getCaseOperands(i));
        writeJump(jump.getDefaultDestination(), jump.getDefaultOperands());
      })
      .Case([&](cf::AssertOp check) {
        std::string message = quoted(check.getMsg().str() + "\n");
        block("if (!" + name(check.getArg()) + ")", [&] {
          line(inKernel ? "printf(\"%s\", " + message + ");"
                        : "fputs(" + message + ", stderr);");
          line(!inKernel                    ? "abort();"
               : language == Language::Cuda ? "__trap();"
                                            : "__builtin_trap();");
        });
      })
      .Case([&](func::CallOp call) { writeCall(call); })
      .Case([&](func::ReturnOp) {
        std::string values = llvm::join(name(op->getOperands()), ", ");
        if (op->getNumOperands() > 1)
          values =
              formatv(language == Language::C ? "({0}){{{1}}" : "{0}{{{1}}",
                      resultType(op->getOperandTypes()), values);
        line(values.empty() ? "return;" : "return " + values + ";");
      })
      .Default([&](Operation *) { known = false; });
  return known;
}

void ModuleWriter::writeOp(Operation *op, ValueRange targets) {
  current = op;
  if (language == Language::C && isa<scf::IfOp, scf::IndexSwitchOp>(op) &&
      blocksThatBranch.insert(op->getBlock()).second && mayMisplaceLoad(op))
    line(scalarForClang);
  if (language == Language::C && maySquareTotal(op))
    line(scalarForGcc);
  // An array ends with its block, which in MLIR need not be its scope.
  if (isa<memref::AllocaOp>(op) &&
      !op->getParentOp()->hasTrait<OpTrait::AutomaticAllocationScope>() &&
      llvm::any_of(op->getBlock()->back().getOperandTypes(),
                   llvm::IsaPred<MemRefType>))
    refuse("a stack buffer that may leave its block");
  if (!writeControlOp(op, targets) && !writeMemoryOp(*this, op) &&
      !writeElementwiseOp(*this, op) && !writeVectorOp(*this, op))
    refuse("'" + op->getName().getStringRef() + "'");
}

} // namespace nform::backend
