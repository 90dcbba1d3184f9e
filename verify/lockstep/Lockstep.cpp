#include "verify/lockstep/Lockstep.h"

#include "support/IndexWidth.h"
#include "verify/ProofTrace.h"
#include "verify/lockstep/Calls.h"
#include "verify/lockstep/Match.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::lockstep {

/// A bare pointer that is returned is also the one to free.
static Terms asReturned(ProgramPair &pair, FunctionOpInterface before,
                        Parts parts, Side side) {
  Terms returned;
  for (Type type : before.getResultTypes()) {
    size_t count =
        isa<MemRefType>(type) && side == Target ? 1 : pair.partsOf(type).size();
    llvm::append_range(returned,
                       parts.take_front(isa<MemRefType>(type)
                                            ? std::min<size_t>(count, 2)
                                            : count));
    if (isa<MemRefType>(type) && side == Target)
      returned.push_back(parts.front());
    parts = parts.drop_front(count);
  }
  return returned;
}

static void proveFunction(ProgramPair &pair, FunctionPair functions,
                          bool isRoot, bool mayAlias) {
  auto [before, after] = functions;
  Convention convention = requireSameInterface(functions);
  TypeRange types = before.getFunctionBody().getArgumentTypes();
  if (indexWidthAt(before) != 64 || layoutAround(before) != layoutAround(after))
    throw OutOfStep{
        after, "the data layout has changed, or does not give 'index' 64 bits"};
  if (convention == Convention::Same &&
      types != TypeRange(after.getFunctionBody().getArgumentTypes()))
    throw OutOfStep{after, "the arguments of the two bodies differ"};
  checkCInterface(pair, functions);

  std::array<Graph, 2> graphs;
  Terms arguments;
  for (Side side : {Source, Target}) {
    Translator t(pair, side, functions, graphs[side]);
    arguments = side == Source
                    ? unknownFor(t, types, convention, /*areArguments=*/true)
                    : asPassed(pair, types, arguments, convention);
    if (isRoot)
      pair.defined.insert_range(arguments);
    Parts rest = arguments;
    for (auto [i, type] :
         llvm::enumerate(side == Source ? types : TypeRange())) {
      bool isBuffer = isa<MemRefType>(type) && ProgramPair::hasDescriptor(type);
      if (isBuffer && !mayAlias) {
        pair.buffers.insert(rest[1]);
        pair.arguments.insert(rest[1]);
      }
      if (auto bytes =
              isBuffer && i < before.getNumArguments()
                  ? before.getArgAttrOfType<IntegerAttr>(i, "llvm.align")
                  : nullptr)
        t.require("aligned", rest[1], bytes.getInt());
      rest = rest.drop_front(pair.partsOf(type).size());
    }
    if (std::optional<Terms> results =
            t.translateBody(side == Source ? before : after, arguments))
      t.node->passed = convention == Convention::BarePointers
                           ? asReturned(pair, before, *results, side)
                           : *results;
  }
  match(graphs[Source], graphs[Target], pair);
}

static std::vector<std::string> proveAll(FunctionPair root, Reading reading,
                                         const Options &options) {
  ProgramPair pair(root.before.getContext(), reading, options.budget);
  proveFunction(pair, root, /*isRoot=*/true,
                options.mayAlias || !root.before.isPublic());
  // A call of one that is being proved is right by induction on its depth.
  for (size_t next = 0; next < pair.functions.size(); ++next)
    if (auto [x, y] = *(pair.functions.begin() + next);
        !pair.changes.isUnchanged(x, y))
      proveFunction(
          pair, {cast<FunctionOpInterface>(x), cast<FunctionOpInterface>(y)},
          /*isRoot=*/false, /*mayAlias=*/true);
  if (pair.openCounters[Source] > pair.openCounters[Target]) {
    if (pair.hasNarrowCounter)
      throw OutOfStep{root.after, "the counter of a loop may overflow"};
    pair.assume("the counters of loops do not overflow");
  }
  if (pair.hasOpenSize)
    pair.assume("sizes, strides and offsets are at most 2^48");
  if (pair.hasOpenStride && pair.hasWrapFlags)
    pair.assume("dynamic strides are not negative");
  if (pair.hasOpenOffset && pair.hasWrapFlags)
    pair.assume("no 'memref.reinterpret_cast' starts a view before its buffer");
  if (isa<LLVM::LLVMFuncOp>(root.after) && !isa<LLVM::LLVMFuncOp>(root.before))
    pair.assume("the target has 64-bit pointers, aligns scalars and vectors to "
                "their size, and 'malloc' does not fail");
  return pair.assumptions.takeVector();
}

static size_t countIn(Operation *function,
                      function_ref<bool(Operation *)> isCounted) {
  size_t count = 0;
  function->walk([&](Operation *op) { count += isCounted(op); });
  return count;
}

ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options) {
  before.getContext()
      ->loadDialect<arith::ArithDialect, math::MathDialect,
                    LLVM::LLVMDialect>();
  auto isCall = [](Operation *op) { return isa<CallOpInterface>(op); };
  auto isOnStack = [](Operation *op) {
    return isa<memref::AllocaOp, LLVM::AllocaOp>(op);
  };
  SmallVector<Reading> readings{{}};
  if (countIn(before, isOnStack) > countIn(after, isOnStack))
    readings.push_back({.promotes = true});
  if (countIn(before, isCall) || countIn(after, isCall))
    readings.push_back({.inlines = true});

  ProofAttempt attempt;
  for (Reading reading : readings) {
    try {
      return {.proved = true,
              .assumptions = proveAll({before, after}, reading, options)};
    } catch (const OutOfStep &problem) {
      Finding finding = Finding::note(
          (problem.op ? problem.op : after)->getLoc(), problem.reason);
      ProofTrace::comment([&] {
        return formatv("line {0}: {1}", finding.position.line, finding.message);
      });
      if (attempt.findings.empty())
        attempt.findings.push_back(std::move(finding));
    }
  }
  return attempt;
}

} // namespace nform::lockstep
