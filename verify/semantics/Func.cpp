// Calls, and branches that form no cycle.

#include "verify/semantics/Memory.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {
namespace {

/// Follows both sides of each branch to the block where they meet again.
class BranchWalker {
public:
  explicit BranchWalker(Builder &b) : b(b) {}

  /// Runs from `block` to `end`, and gives the arguments of that. With no end,
  /// gives what the region returns.
  Bindings run(Block *block, Bindings arguments, Block *end) {
    if (block == end)
      return arguments;
    if (!path.insert(block).second)
      b.unsupported("its branches form a loop");
    Bindings operands = b.translate(*block, arguments);
    Operation *terminator = block->getTerminator();
    requireUnderstood(b, terminator);
    Bindings result;
    if (terminator->hasTrait<OpTrait::ReturnLike>() ||
        isa<gpu::ReturnOp, gpu::TerminatorOp>(terminator)) {
      result = operands;
    } else if (auto jump = dyn_cast<cf::BranchOp>(terminator)) {
      result = run(jump.getDest(), operands, end);
    } else if (isa<cf::CondBranchOp, cf::SwitchOp>(terminator)) {
      Block *join = terminator->getSuccessor(0);
      for (Block *successor : terminator->getSuccessors())
        join = join ? postDominance.findNearestCommonDominator(join, successor)
                    : nullptr;
      result = choose(terminator, 0, join);
      if (join)
        result = run(join, result, end);
    } else {
      b.unsupported("'" + terminator->getName().getStringRef() +
                    "' has no semantics");
    }
    path.erase(block);
    return result;
  }

private:
  /// Takes the first successor whose test holds, from test `next` on.
  Bindings choose(Operation *terminator, unsigned next, Block *join) {
    auto follow = [&](unsigned successor) {
      return run(terminator->getSuccessor(successor),
                 b.get(cast<BranchOpInterface>(terminator)
                           .getSuccessorOperands(successor)
                           .getForwardedOperands()),
                 join);
    };
    Term *flag = b.scalar(terminator->getOperand(0));
    auto cases = dyn_cast<cf::SwitchOp>(terminator);
    if (!cases)
      return b.branch(
          flag, [&] { return follow(0); }, [&] { return follow(1); });
    if (terminator->getNumSuccessors() == 1)
      b.requireDefined(flag);
    if (next + 1 == terminator->getNumSuccessors())
      return follow(0);
    Term *value = b.constant(IntegerAttr::get(
        flag->type, cases.getCaseValues()->getValues<APInt>()[next]));
    return b.branch(
        b.compare(arith::CmpIPredicate::eq, flag, value),
        [&] { return follow(next + 1); },
        [&] { return choose(terminator, next + 1, join); });
  }

  Builder &b;
  PostDominanceInfo postDominance;
  DenseSet<Block *> path;
};

} // namespace

Bindings translateRegion(Builder &b, Region &region,
                         ArrayRef<Binding> arguments) {
  if (b.model.isForFacts() && !region.hasOneBlock())
    b.unsupported("it has several blocks");
  return BranchWalker(b).run(&region.front(), Bindings(arguments), nullptr);
}

/// What a callee with a body promises of its arguments must hold at each call.
static void requirePromisesKept(Builder &b, func::CallOp op,
                                func::FuncOp callee) {
  for (auto [i, operand] : llvm::enumerate(op.getOperands())) {
    if (!isa<BaseMemRefType>(operand.getType()) || b.model.isOriginal() ||
        !callee.getArgAttr(i, "llvm.noalias"))
      continue;
    for (Array *array : b.view(operand)->arrays()) {
      // The callee can name a global itself.
      bool isShared =
          array->mayAlias || (array->kind == Array::Global && !array->readOnly);
      for (auto [j, other] : llvm::enumerate(op.getOperands()))
        isShared |= i != j && isa<BaseMemRefType>(other.getType()) &&
                    llvm::is_contained(b.view(other)->arrays(), array);
      if (isShared)
        b.unsupported("an argument marked 'llvm.noalias' may alias another");
    }
  }
}

static void translateCall(Builder &b, func::CallOp op) {
  if (b.model.isForFacts())
    b.unsupported("facts do not look into calls");
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, op.getCalleeAttr());
  if (!callee)
    b.unsupported("the callee is not declared");
  b.callees.insert(callee);
  if (callee.isExternal())
    return callExternal(b, op);
  if (llvm::is_contained(b.callStack, callee))
    b.unsupported("the call is recursive");
  // A half-converted callee may end in the return of another dialect.
  for (Block &block : callee.getBody())
    if (Operation *end = block.getTerminator();
        end->hasTrait<OpTrait::ReturnLike>() &&
        end->getOperandTypes() != op.getResultTypes())
      b.unsupported("the callee returns other types than it declares");
  requirePromisesKept(b, op, callee);
  size_t firstArray = b.model.arrays.size();
  b.callStack.push_back(callee);
  Bindings results =
      translateRegion(b, callee.getBody(), b.get(op.getOperands()));
  b.callStack.pop_back();
  requireOutlivesFrame(b, results, firstArray);
  b.bind(op.getResults(), results);
}

static void translateAssert(Builder &b, cf::AssertOp op) {
  Term *holds = b.scalar(op.getArg());
  if (const Cut *cut = b.model.parameters.cut; cut && cut->facts.contains(op)) {
    if (cut->facts.at(op))
      for (Term *side : holds->operands)
        b.useAsSize(side);
    if (std::optional<Truth> truth = b.model.integers.truth(holds, Use::Exact))
      b.model.parameters.restrictTo(truth->holds);
    return;
  }
  b.undefinedIf(b.negate(holds), "a failed assertion", holds);
  if (b.model.role != Model::Before)
    return;
  b.model.parameters.noteAssumption("the assertion \"" + op.getMsg().str() +
                                    "\"");
  if (b.scope == b.model.root() && !b.model.mayHaveEnded)
    if (std::optional<Truth> truth = b.model.integers.truth(holds, Use::Exact))
      b.model.parameters.restrictTo(truth->holds);
}

void addFuncSemantics(SemanticsTable &table) {
  table.add(translateCall);
  table.add(translateAssert);
  table.reads<func::CallOp>({"callee"});
  table.hints<func::CallOp>({"no_inline"});
  table.hints<cf::AssertOp>({"msg"});
  table.hints<cf::CondBranchOp>({"branch_weights"});
  table.reads<cf::SwitchOp>({"case_values", "case_operand_segments"});
}

} // namespace nform::model
