// The ops of the sparse_tensor and LLVM dialects are named as text, to keep
// their heavy headers out of this file.

#include "backends/sparse/Sparse.h"

#include "backends/cpu/Codegen.h"
#include "backends/sparse/Folds.h"
#include "backends/sparse/Sparsifier.h"
#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "support/InputError.h"
#include "support/Isolate.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace nform::backend {
using steps::BuilderAt;

constexpr StringLiteral sparseDialect = "sparse_tensor";
constexpr StringLiteral convertOp = "sparse_tensor.convert";

static Type denseType(Type type) {
  return isSparse(type) ? cast<RankedTensorType>(type).dropEncoding() : type;
}

static Value createByName(BuilderAt &b, StringRef name, ValueRange operands,
                          Type result,
                          ArrayRef<NamedAttribute> attributes = {}) {
  return b
      .OpBuilder::create(b.getLoc(), b.getStringAttr(name), operands, result,
                         attributes)
      ->getResult(0);
}

Operation *findSparseTensor(ModuleOp module) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (llvm::any_of(op->getOperandTypes(), isSparse) ||
        llvm::any_of(op->getResultTypes(), isSparse) ||
        (function && llvm::any_of(function.getArgumentTypes(), isSparse)))
      found = op;
    return WalkResult(success(!found));
  });
  return found;
}

bool returnsSparseTensor(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return function.isPublic() &&
           llvm::any_of(function.getResultTypes(), isSparse);
  });
}

static void markSparseArguments(func::FuncOp function, TypeRange types) {
  for (auto [position, type] : llvm::enumerate(types))
    if (isSparse(type))
      function.setArgAttr(position, sparseArgumentMark,
                          UnitAttr::get(function.getContext()));
}

OwningOpRef<ModuleOp> denseTwin(ModuleOp module) {
  OwningOpRef<ModuleOp> twin = module.clone();
  module.getContext()->getOrLoadDialect<tensor::TensorDialect>();
  for (func::FuncOp function : twin->getOps<func::FuncOp>())
    markSparseArguments(function, function.getArgumentTypes());
  WalkResult walk = twin->walk([](Operation *op) {
    if (op->getName().getStringRef() == convertOp) {
      BuilderAt b(op);
      steps::replaceOp(op, tensor::CastOp::create(b, op->getResult(0).getType(),
                                                  op->getOperand(0))
                               .getResult());
      return WalkResult::advance();
    }
    if (op->getName().getDialectNamespace() == sparseDialect)
      return WalkResult::interrupt();
    // A new sparse tensor is all zeros, and a new dense one undefined.
    if (isa<tensor::EmptyOp, bufferization::AllocTensorOp>(op) &&
        isSparse(op->getResult(0).getType())) {
      BuilderAt b(op);
      b.setInsertionPointAfter(op);
      Value fresh = op->getResult(0);
      auto zeros = linalg::FillOp::create(
          b,
          Value(arith::ConstantOp::create(
              b, b.getZeroAttr(getElementTypeOrSelf(fresh)))),
          fresh);
      fresh.replaceAllUsesExcept(zeros.getResult(0), zeros);
    }
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return nullptr;
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](RankedTensorType type) { return denseType(type); });
  replacer.recursivelyReplaceElementsIn(*twin, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  return twin;
}

/// Makes `function` private, behind a public one of its name and type. Returns
/// the call that is all the new one does.
static func::CallOp wrapFunction(func::FuncOp function) {
  SymbolTable symbols(function->getParentOp());
  func::FuncOp wrapper = function.cloneWithoutRegions();
  (void)symbols.renameToUnique(function, {});
  function.setPrivate();
  symbols.insert(wrapper);
  auto b = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                            wrapper.addEntryBlock());
  auto call = func::CallOp::create(b, function, wrapper.getArguments());
  func::ReturnOp::create(b, call.getResults());
  return call;
}

/// Wraps each public function that takes or gives such a type. `edit` gets the
/// call, and the wrapper then gets the type that its body has.
static void
editInterfaces(ModuleOp module, function_ref<bool(Type)> needsEdit,
               function_ref<void(func::CallOp, func::ReturnOp)> edit) {
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!function.isPublic() || function.isExternal() ||
        (llvm::none_of(function.getArgumentTypes(), needsEdit) &&
         llvm::none_of(function.getResultTypes(), needsEdit)))
      continue;
    func::CallOp call = wrapFunction(function);
    Block *body = call->getBlock();
    auto wrapper = cast<func::FuncOp>(body->getParentOp());
    auto end = cast<func::ReturnOp>(body->back());
    wrapper.removeArgAttrsAttr();
    wrapper.removeResAttrsAttr();
    edit(call, end);
    wrapper.setType(FunctionType::get(
        module.getContext(), body->getArgumentTypes(), end.getOperandTypes()));
    markSparseArguments(wrapper, function.getArgumentTypes());
  }
}

void convertAtInterface(ModuleOp module) {
  module.getContext()->getOrLoadDialect<bufferization::BufferizationDialect>();
  editInterfaces(module, isSparse, [](func::CallOp call, func::ReturnOp end) {
    BuilderAt before(call), after(end);
    for (OpOperand &result : end->getOpOperands())
      if (Type type = result.get().getType(); isSparse(type))
        result.set(
            createByName(after, convertOp, result.get(), denseType(type)));
    // A sparse result may be an argument that the function updated.
    bool frees = llvm::none_of(call.getResultTypes(), isSparse);
    for (OpOperand &argument : call->getOpOperands())
      if (Type type = argument.get().getType(); isSparse(type)) {
        argument.get().setType(denseType(type));
        argument.set(createByName(before, convertOp, argument.get(), type));
        if (frees)
          bufferization::DeallocTensorOp::create(after, argument.get());
      }
  });
}

/// The sparsifier passes a struct after the arrays of a tensor: the sizes of
/// the levels, and the lengths of the arrays that are in use.
static bool isSpecifier(Type type) {
  return type.getDialect().getNamespace() == "llvm";
}

/// The two lengths in `!llvm.struct<(array<2 x i64>, array<3 x i64>)>`.
static std::array<int64_t, 2> countsIn(Type specifier) {
  std::string text = formatv("{0}", specifier);
  std::array<int64_t, 2> counts{};
  StringRef rest = text;
  for (int64_t &count : counts) {
    rest = rest.split("array<").second;
    rest.consumeInteger(10, count);
  }
  return counts;
}

static NamedAttribute fieldPosition(Builder &b, int64_t part, int64_t index) {
  return b.getNamedAttr("position", b.getDenseI64ArrayAttr({part, index}));
}

static void spreadSpecifiers(func::CallOp call, func::ReturnOp end) {
  BuilderAt before(call), after(end);
  Block *body = call->getBlock();
  for (OpOperand &operand : call->getOpOperands()) {
    auto old = cast<BlockArgument>(operand.get());
    if (!isSpecifier(old.getType()))
      continue;
    auto [levels, arrays] = countsIn(old.getType());
    Value specifier =
        createByName(before, "llvm.mlir.poison", {}, old.getType());
    auto set = [&](int64_t part, int64_t index, Value size) {
      size = arith::IndexCastOp::create(before, before.getI64Type(), size);
      specifier =
          createByName(before, "llvm.insertvalue", {specifier, size},
                       old.getType(), fieldPosition(before, part, index));
    };
    for (int64_t i : llvm::seq(arrays))
      set(1, i,
          before.sizeOf(
              call.getOperand(operand.getOperandNumber() - arrays + i), 0));
    for (int64_t i : llvm::seq(levels))
      set(0, i,
          body->insertArgument(old.getArgNumber(), before.getIndexType(),
                               old.getLoc()));
    operand.set(specifier);
    body->eraseArgument(old.getArgNumber());
  }
  SmallVector<Value> results;
  for (Value result : call.getResults()) {
    if (!isSpecifier(result.getType())) {
      results.push_back(result);
      continue;
    }
    auto get = [&](int64_t part, int64_t index) -> Value {
      return arith::IndexCastOp::create(
          after, after.getIndexType(),
          createByName(after, "llvm.extractvalue", result, after.getI64Type(),
                       fieldPosition(after, part, index)));
    };
    auto [levels, arrays] = countsIn(result.getType());
    for (auto [i, array] :
         llvm::enumerate(MutableArrayRef(results).take_back(arrays)))
      array = memref::ReinterpretCastOp::create(
          after, cast<MemRefType>(array.getType()), array,
          after.getIndexAttr(0), ArrayRef<OpFoldResult>{get(1, i)},
          ArrayRef<OpFoldResult>{after.getIndexAttr(1)});
    for (int64_t i : llvm::seq(levels))
      results.push_back(get(0, i));
  }
  end->setOperands(results);
}

/// Whether the sparsifier must see an op that upstream could fold.
static bool isForSparsifier(Operation *op) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  if (hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes()))
    return true;
  auto kernel = op->getParentOfType<linalg::LinalgOp>();
  return kernel && llvm::any_of(kernel->getOperandTypes(), isSparse);
}

void sparsify(ModuleOp module, const Options &options) {
  Finding problem = Finding::error(findSparseTensor(module)->getLoc(),
                                   "upstream's sparsifier cannot compile this");
  ScopedDiagnosticHandler handler(
      module.getContext(), [&](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
          problem.addNote(diagnostic.getLocation(), diagnostic.str());
        return success();
      });
  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    for (auto [position, type] : llvm::enumerate(function.getArgumentTypes()))
      if (isa<TensorType>(type) && !isSparse(type) && !function.isExternal() &&
          !function.getArgAttr(position, writable))
        function.setArgAttr(position, writable,
                            BoolAttr::get(module.getContext(), false));
  for (linalg::LinalgOp kernel : steps::collect<linalg::LinalgOp>(module))
    if (llvm::any_of(kernel->getOperandTypes(), isSparse))
      checkFolds(kernel, options);
  auto runPasses = [&] {
    return steps::runHiding(
        module,
        [](Operation *op) {
          return steps::isFoldableArithmetic(op) && !isForSparsifier(op);
        },
        [&] { return runSparsifier(module); });
  };
  // It crashes on some of what it does not support.
  if (auto trial =
          callIsolated(options.budget, [&] { return failed(runPasses()); });
      !trial.value)
    throw ToolFailure("upstream's sparsifier " + trial.describe());
  if (failed(runPasses()) || findSparseTensor(module))
    throw InputError(problem);
  editInterfaces(module, isSpecifier, spreadSpecifiers);
}

} // namespace nform::backend
