#include "schedule/loops/Microkernel.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Effects.h"
#include "schedule/ScheduleState.h"
#include "schedule/loops/Legality.h"
#include "support/InputError.h"
#include "verify/Verify.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/ScopeExit.h"

namespace nform {

static constexpr StringLiteral kernelAction = "replace this by the kernel";

/// The smallest box of `memref` that holds what the loops of `target` access,
/// as a subview. Null if that is not known.
static Value footprintOf(OpBuilder &builder, Operation *target, Value memref) {
  Box box;
  bool known = true;
  auto bound = [&](const IndexExpr &expr, Side side) {
    std::optional<IndexExpr> found = boundOver(expr.expand(nullptr), box, side);
    known &= found && !found->anyLeaf([&](Value leaf) {
      return target->isAncestor(leaf.getParentRegion()->getParentOp());
    });
    return found.value_or(0);
  };
  SmallVector<std::pair<IndexExpr, IndexExpr>, 2> spans;
  target->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (Loop loop = Loop::of(op))
      for (unsigned dim = 0; dim < loop.rank(); ++dim) {
        LoopRange range = loop.range(dim);
        std::pair span(bound(range.lower[0], Side::Lower),
                       bound(range.upper[0], Side::Upper) - 1);
        box[loop.inductionVar(dim)] = span;
      }
    if (!llvm::is_contained(op->getOperands(), memref))
      return;
    ElementAccess access = ElementAccess::of(op);
    known &= access && !access.isVector();
    if (!known)
      return;
    for (auto [dim, subscript] : llvm::enumerate(access.subscripts())) {
      IndexExpr low = bound(subscript, Side::Lower);
      IndexExpr high = bound(subscript, Side::Upper);
      if (dim == spans.size())
        spans.emplace_back(low, high);
      auto below = (spans[dim].first - low).asConstant();
      auto above = (high - spans[dim].second).asConstant();
      known &= below && above;
      spans[dim] = {below > 0 ? low : spans[dim].first,
                    above > 0 ? high : spans[dim].second};
    }
  });
  if (!known || spans.empty())
    return {};

  Location loc = target->getLoc();
  SmallVector<OpFoldResult> offsets, sizes;
  auto emit = [&](const IndexExpr &expr) -> OpFoldResult {
    if (std::optional<int64_t> constant = expr.asConstant())
      return builder.getIndexAttr(*constant);
    return emitIndex(builder, loc, expr, LoopDialect::Scf);
  };
  for (const auto &[low, high] : spans)
    if (low.asConstant().value_or(0) < 0 ||
        (high - low).asConstant().value_or(0) < 0)
      return {};
  for (const auto &[low, high] : spans) {
    offsets.push_back(emit(low));
    sizes.push_back(emit(high - low + 1));
  }
  return memref::SubViewOp::create(
      builder, loc, memref, offsets, sizes,
      SmallVector<OpFoldResult>(spans.size(), builder.getIndexAttr(1)));
}

/// `value` as a `type`, or null if no cast gives that.
static Value castForCall(OpBuilder &builder, Value value, Type type) {
  if (!value || value.getType() == type)
    return value;
  if (memref::CastOp::areCastCompatible(value.getType(), type))
    return memref::CastOp::create(builder, value.getLoc(), type, value);
  if (tensor::CastOp::areCastCompatible(value.getType(), type))
    return tensor::CastOp::create(builder, value.getLoc(), type, value);
  return {};
}

static bool writesTo(Facts &facts, Operation *scope, Value memref) {
  return llvm::any_of(facts.accesses(scope), [&](const MemoryAccess *access) {
    return access->isWrite && access->memref == memref;
  });
}

namespace {

/// The values that may be passed for each parameter, and the search among them.
class ArgumentSearch {
public:
  ArgumentSearch(LoopEdit &edit, Operation *target, func::FuncOp reference) {
    SetVector<Value> inputs(llvm::from_range, valuesUsedBy(target));
    DenseSet<Value> written;
    for (Value input : inputs)
      if (writesTo(factsOf(edit, target), target, input))
        written.insert(input);
    Facts &inReference = factsOf(edit, reference);
    OpBuilder builder(target);
    for (BlockArgument parameter : reference.getArguments()) {
      bool writes = writesTo(inReference, reference, parameter);
      SmallVector<Option> &list = options.emplace_back();
      for (Value input : inputs) {
        if (writes && !written.contains(input))
          continue;
        Value window = isa<MemRefType>(input.getType())
                           ? footprintOf(builder, target, input)
                           : Value();
        for (Value value : {window, input})
          if (Value cast = castForCall(builder, value, parameter.getType()))
            list.push_back({input, cast});
        if (window)
          scaffolding.push_back(window);
      }
      for (const Option &option : list)
        if (option.value != option.input)
          scaffolding.push_back(option.value);
    }
  }

  /// Calls `accept` on lists of arguments, until it takes one. Those that use
  /// no input twice come first.
  bool run(function_ref<bool(ArrayRef<Value>)> accept) {
    return extend(accept, false) || extend(accept, true);
  }

  void chargeFailedProof() { triesLeft -= triesPerFailedProof - 1; }

  std::optional<size_t> parameterWithoutOptions() const {
    for (auto [index, list] : llvm::enumerate(options))
      if (list.empty())
        return index;
    return std::nullopt;
  }

  /// The casts and subviews that were made to be tried.
  SmallVector<Value> scaffolding;

private:
  struct Option {
    Value input, value;
  };

  bool extend(function_ref<bool(ArrayRef<Value>)> accept, bool repeats) {
    if (--stepsLeft < 0 || triesLeft <= 0)
      return false;
    if (chosen.size() == options.size()) {
      if (repeats ==
          (DenseSet<Value>(llvm::from_range, used).size() == used.size()))
        return false;
      --triesLeft;
      return accept(chosen);
    }
    for (const Option &option : options[chosen.size()]) {
      if (!repeats && llvm::is_contained(used, option.input))
        continue;
      chosen.push_back(option.value);
      used.push_back(option.input);
      if (extend(accept, repeats))
        return true;
      chosen.pop_back();
      used.pop_back();
    }
    return false;
  }

  std::vector<SmallVector<Option>> options;
  SmallVector<Value> chosen, used;
  /// Most tries end in a quick witness. A proof that fails takes far longer.
  static constexpr int triesPerFailedProof = 16;
  int triesLeft = 48;
  int stepsLeft = 100'000;
};

} // namespace

/// Replaces `target` by a call.
static func::CallOp callInstead(RewriterBase &rewriter, Operation *target,
                                func::FuncOp callee, ValueRange arguments) {
  rewriter.setInsertionPoint(target);
  auto call =
      func::CallOp::create(rewriter, target->getLoc(), callee, arguments);
  SmallVector<Value> results;
  for (auto [result, type] :
       llvm::zip(call.getResults(), target->getResultTypes()))
    results.push_back(castForCall(rewriter, result, type));
  rewriter.replaceOp(target, results);
  return call;
}

Microkernel::~Microkernel() {
  for (func::FuncOp function : imported)
    function.erase();
}

func::FuncOp Microkernel::import(StringRef name, Operation *table) {
  if (Operation *own = SymbolTable::lookupSymbolIn(table, name))
    return dyn_cast<func::FuncOp>(own);
  auto shared = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      step, StringAttr::get(step->getContext(), name));
  if (!shared)
    return {};
  func::FuncOp copy = imported.emplace_back(shared.clone());
  copy.setPrivate();
  table->getRegion(0).front().push_back(copy);
  copy.walk([&](func::CallOp call) { import(call.getCallee(), table); });
  return copy;
}

Refusal Microkernel::findFunctions(Operation *target) {
  Operation *table = SymbolTable::getNearestSymbolTable(target);
  if (!table || !target->getParentOfType<FunctionOpInterface>())
    return cannot(target, kernelAction, "it is not in a function of a module");
  if (kernel && kernel->getParentOp() != table)
    return cannot(target, kernelAction, "the targets are in different modules");
  kernel = import(kernelName, table);
  reference = import(referenceName, table);
  if (!kernel || !reference)
    throw InputError(step->getLoc(), "there is no function @" +
                                         (kernel ? referenceName : kernelName) +
                                         " in the payload or the schedule");
  if (reference.isExternal())
    throw InputError(step->getLoc(),
                     "@" + referenceName +
                         " has no body; name a reference with 'like'");
  if (kernel.getFunctionType() != reference.getFunctionType())
    throw InputError(step->getLoc(),
                     "the kernel and its reference have different types");
  if (kernel->isAncestor(target) || reference->isAncestor(target))
    return cannot(target, kernelAction, "it is part of the kernel itself");
  auto castable = [](Type from, Type to) {
    return from == to || tensor::CastOp::areCastCompatible(from, to);
  };
  if (!std::ranges::equal(llvm::to_vector(kernel.getResultTypes()),
                          llvm::to_vector(target->getResultTypes()), castable))
    return cannot(target, kernelAction, "their results have different types");
  return std::nullopt;
}

Refusal Microkernel::replace(LoopEdit &edit, Operation *target) {
  if (target->hasTrait<OpTrait::IsTerminator>())
    return cannot(target, kernelAction, "it ends a block");
  if (Refusal refusal = findFunctions(target))
    return refusal;
  // The proof is of the whole function, so it covers bounds and aliasing too.
  auto function = target->getParentOfType<FunctionOpInterface>();
  auto copyFunction = [&](IRMapping &copies) {
    OpBuilder builder(function);
    builder.setInsertionPointAfter(function);
    return cast<FunctionOpInterface>(builder.clone(*function, copies));
  };
  IRMapping unused;
  FunctionOpInterface before = copyFunction(unused);
  llvm::scope_exit eraseBefore([&] { before.erase(); });

  ArgumentSearch search(edit, target, reference);
  if (std::optional<size_t> index = search.parameterWithoutOptions())
    return cannot(target, kernelAction,
                  formatv("nothing that it uses fits parameter {0}", *index))
        .addNote(reference.getLoc(),
                 formatv("the parameter is a {0}",
                         reference.getArgumentTypes()[*index]));
  const Options &options = edit.workspace.options;
  auto attempt = [&](ArrayRef<Value> arguments) {
    IRMapping copies;
    FunctionOpInterface after = copyFunction(copies);
    IRRewriter rewriter(step->getContext());
    auto copyOf = [&](Value value) { return copies.lookup(value); };
    callInstead(rewriter, copies.lookup(target), reference,
                llvm::map_to_vector(arguments, copyOf));
    eraseDeadProducers(rewriter,
                       llvm::map_to_vector(search.scaffolding, copyOf));
    Verdict verdict = verifyFunctionsQuickly(before, after, options);
    after.erase();
    return verdict;
  };
  std::optional<Verdict> likeliest;
  bool found = search.run([&](ArrayRef<Value> arguments) {
    if (Verdict verdict = attempt(arguments); !verdict.isProved()) {
      if (!likeliest)
        likeliest = verdict;
      if (!verdict.isRefuted())
        search.chargeFailedProof();
      return false;
    }
    edit.made.push_back(callInstead(edit.rewriter, target, kernel, arguments));
    return true;
  });
  if (found) {
    eraseDeadProducers(edit.rewriter, search.scaffolding);
    return std::nullopt;
  }
  if (options.budget.exhausted())
    throw std::runtime_error("out of time or memory");
  Finding why = cannot(target, kernelAction,
                       "it is not proved equal to @" + referenceName);
  if (likeliest)
    addReasons(why, likeliest->findings());
  return why;
}

void Microkernel::commit() {
  if (kernel && kernel.isExternal()) {
    IRMapping copies;
    reference.getBody().cloneInto(&kernel.getBody(), copies);
    kernel->setAttr("llvm.linkage",
                    parseAttribute("#llvm.linkage<weak>", step->getContext()));
    kernel.setNoInline(true);
  }
  llvm::erase_if(imported, [&](func::FuncOp function) {
    return function != reference || function == kernel;
  });
}

} // namespace nform
