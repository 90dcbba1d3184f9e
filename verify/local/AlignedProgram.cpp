#include "verify/local/AlignedProgram.h"

#include "support/IndexWidth.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "verify/local/Focus.h"

namespace nform::local {

SetVector<Operation *> withCallees(Operation *function,
                                   SymbolTableCollection &symbols) {
  SetVector<Operation *> functions;
  functions.insert(function);
  for (size_t next = 0; next < functions.size(); ++next)
    functions[next]->walk([&](func::CallOp call) {
      if (Operation *callee =
              symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr()))
        functions.insert(callee);
    });
  return functions;
}

static bool isPlainlyModelled(Operation *op) {
  return (model::hasSemantics(op) || isa<FunctionOpInterface>(op)) &&
         !op->getNumSuccessors();
}

bool isModelled(Operation *root) {
  return !root->walk([](Operation *op) {
                return isPlainlyModelled(op) ? WalkResult::advance()
                                             : WalkResult::interrupt();
              })
              .wasInterrupted();
}

bool isSmallNest(Operation *op) {
  constexpr size_t mostOps = 64;
  size_t ops = 0;
  DenseSet<Block *> holders;
  return !op->walk([&](Operation *inner) {
              bool isBeside = inner != op && inner->getNumRegions() &&
                              !holders.insert(inner->getBlock()).second;
              return ++ops > mostOps || isBeside ? WalkResult::interrupt()
                                                 : WalkResult::advance();
            }).wasInterrupted();
}

bool haveSameInterface(FunctionOpInterface before, FunctionOpInterface after) {
  auto attributesOf = [](FunctionOpInterface function) {
    NamedAttrList attributes(function->getAttrDictionary());
    attributes.erase(SymbolTable::getVisibilityAttrName());
    attributes.erase(SymbolTable::getSymbolAttrName());
    return attributes;
  };
  return !before.isExternal() && !after.isExternal() &&
         before->getName() == after->getName() &&
         before->getNumRegions() == 1 &&
         attributesOf(before) == attributesOf(after) &&
         indexWidthAt(before) == 64 &&
         layoutAround(before) == layoutAround(after);
}

const AlignedProgram::Survey &AlignedProgram::survey() {
  if (surveyed)
    return *surveyed;
  Survey &found = surveyed.emplace();
  for (FunctionOpInterface root : roots)
    for (Operation *function : withCallees(root, symbols)) {
      found.mayRetireArgument |= function->getRegion(0).empty();
      function->walk([&](Operation *op) {
        ++found.ops;
        found.seesNaNBits |= isa<arith::BitcastOp, math::CopySignOp,
                                 vector::BitCastOp, memref::ViewOp>(op);
        found.isModelled &= isPlainlyModelled(op);
        found.mayRetireArgument |=
            isa_and_present<bufferization::BufferizationDialect>(
                op->getDialect()) ||
            isa<memref::ReallocOp>(op) ||
            (isa<memref::DeallocOp>(op) &&
             !op->getOperand(0).getDefiningOp<memref::AllocOp>());
      });
    }
  return found;
}

Setting AlignedProgram::rootSetting() {
  // Nothing is known of the callers of a private function.
  bool isPublic = SymbolTable::getSymbolVisibility(roots[Source]) ==
                  SymbolTable::Visibility::Public;
  Setting setting{.functions = roots,
                  .mayAlias = options.mayAlias || !isPublic,
                  .seesNaNBits = [this] { return seesNaNBits(); },
                  .symbols = symbols};
  setting.ownsArguments = [this] {
    return isModelled() && !survey().mayRetireArgument;
  };
  if (isPublic)
    for (const std::string &text : options.assumptions)
      if (Assumption fact = Assumption::parse(text, roots[Source].getContext());
          fact.appliesTo(roots[Source].getArgumentTypes()))
        setting.assumptions.push_back(std::move(fact));
  return setting;
}

bool AlignedProgram::namesTheSame(Operation *src, Operation *tgt) {
  bool same = true;
  src->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
    Operation *x = symbols.lookupNearestSymbolFrom(src, name),
              *y = symbols.lookupNearestSymbolFrom(tgt, name);
    same &= x == y || (x && y && changes.isUnchanged(x, y));
    return WalkResult::skip();
  });
  return same;
}

bool AlignedProgram::provesCallee(func::CallOp src, func::CallOp tgt,
                                  bool mayAlias, Frame::Concurrency concurrency,
                                  function_ref<bool(Setting)> align) {
  auto calleeOf = [&](func::CallOp call) {
    return symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
        call, call.getCalleeAttr());
  };
  FunctionOpInterface before = calleeOf(src), after = calleeOf(tgt);
  if (!before || !after)
    return false;
  std::tuple key(before.getOperation(), mayAlias, concurrency);
  if (auto [entry, isNew] = callees.try_emplace(key, false); !isNew)
    return entry->second;
  bool isProved = align({.functions = {before, after},
                         .isCallee = true,
                         .mayAlias = mayAlias,
                         .ownsArguments = [] { return false; },
                         .seesNaNBits = [this] { return seesNaNBits(); },
                         .symbols = symbols});
  // A call can pass the function's own arguments on.
  if (isProved && !mayAlias && !options.mayAlias &&
      llvm::any_of(before.getArgumentTypes(), llvm::IsaPred<BaseMemRefType>) &&
      tactics != Tactics::Identity)
    prover.assume(argumentsDoNotOverlap.str());
  return callees[key] = isProved;
}

void AlignedProgram::noteMismatch(Operation *src, Operation *tgt) {
  for (Operation *op : {src, tgt})
    if (!mismatch && !model::hasSemantics(op) && !haveSameShape(src, tgt))
      mismatch =
          Finding::note(op->getLoc(), model::changedWithoutSemantics(op));
}

ProofAttempt AlignedProgram::finish(bool isAligned) {
  ProofAttempt attempt = std::move(prover.summary);
  attempt.proved = isAligned && prover.coversAnInput();
  if (attempt.proved)
    return {.proved = true, .assumptions = std::move(attempt.assumptions)};
  attempt.assumptions.clear();
  // A small function is searched as a whole just as quickly.
  constexpr size_t fewOps = 100;
  if (suspect && survey().ops > fewOps)
    if (std::optional<Hint> hint = focusOn(*suspect, roots[Target], options))
      attempt.hints.insert(attempt.hints.begin(), std::move(*hint));
  if (attempt.findings.empty() && mismatch)
    attempt.findings.push_back(*mismatch);
  return attempt;
}

} // namespace nform::local
