// Makes a payload of a user's MLIR or of what JAX lowered, and describes how to
// call it.

#include "normalforms/Verified.h"
#include "python/engine/Engine.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"
#include "verify/Verify.h"

#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SHA256.h"

#include <set>

namespace nform::cli {

/// Whether a buffer, and each view of it, is sure to be only read.
static bool isOnlyRead(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface, memref::CastOp>(user))
      return llvm::all_of(user->getResults(), isOnlyRead);
    if (isa<memref::DimOp, func::ReturnOp>(user))
      return true;
    return isa<MemoryEffectOpInterface>(user) &&
           hasEffect<MemoryEffects::Read>(user, buffer) &&
           !hasEffect<MemoryEffects::Write>(user, buffer) &&
           !hasEffect<MemoryEffects::Free>(user, buffer) &&
           llvm::none_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
  });
}

/// The op that frees a buffer or a view of it, if there is one.
static Operation *findFree(Value buffer) {
  for (Operation *user : buffer.getUsers()) {
    if (isa<MemoryEffectOpInterface>(user) &&
        hasEffect<MemoryEffects::Free>(user, buffer))
      return user;
    if (isa<ViewLikeOpInterface, memref::CastOp>(user))
      for (Value view : user->getResults())
        if (Operation *found = findFree(view))
          return found;
  }
  return nullptr;
}

static llvm::json::Object describeType(Type type, Location where) {
  llvm::json::Object entry{
      {"element", formatv("{0}", getElementTypeOrSelf(type)).str()},
      {"kind", "scalar"}};
  if (!isa<ShapedType>(type))
    return entry;
  auto buffer = dyn_cast<MemRefType>(type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (buffer ? !buffer.isStrided() : !tensor || tensor.getEncoding())
    throw InputError(where, formatv("Python cannot pass or get {0}", type));
  entry["kind"] = buffer ? "memref" : "tensor";
  entry["shape"] = jsonSizes(cast<ShapedType>(type).getShape());
  if (buffer && !buffer.getLayout().isIdentity()) {
    auto [strides, offset] = buffer.getStridesAndOffset();
    entry["strides"] = jsonSizes(strides);
    entry["offset"] = ShapedType::isDynamic(offset) ? 0 : offset;
  }
  return entry;
}

static void describeSignature(func::FuncOp function, Report &report) {
  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  llvm::json::Array arguments, results;
  for (auto [i, argument] : llvm::enumerate(function.getArguments())) {
    llvm::json::Object entry =
        describeType(argument.getType(), function.getLoc());
    if (Operation *op = findFree(argument))
      throw InputError(
          op->getLoc(),
          formatv("this frees argument {0}, which Python owns", i));
    auto granted = function.getArgAttrOfType<BoolAttr>(i, writable);
    entry["written"] = isa<MemRefType>(argument.getType())
                           ? !isOnlyRead(argument)
                           : granted && granted.getValue();
    entry["noalias"] = function.getArgAttr(i, "llvm.noalias") != nullptr;
    arguments.push_back(std::move(entry));
  }
  for (Type type : function.getResultTypes())
    results.push_back(describeType(type, function.getLoc()));
  report.fields["function"] = jsonText(function.getName());
  report.fields["arguments"] = std::move(arguments);
  report.fields["results"] = std::move(results);
}

/// Says of each tensor argument whether it may be overwritten. Upstream's
/// bufferization, which a schedule can call, takes silence for consent.
static void markDonations(Invocation &invocation, func::FuncOp function) {
  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  std::vector<std::string> donated = invocation.values("--donate");
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<TensorType>(type))
      continue;
    bool isDonated = llvm::is_contained(donated, std::to_string(i));
    llvm::erase(donated, std::to_string(i));
    function.setArgAttr(i, writable,
                        BoolAttr::get(type.getContext(), isDonated));
  }
  if (!donated.empty())
    throw InputError(function.getLoc(), "cannot donate argument " +
                                            donated.front() +
                                            ": it is no tensor argument");
}

/// Makes each constant operand of rank 0 a scalar in the op's body.
static void inlineScalarConstants(linalg::GenericOp op) {
  for (unsigned i : llvm::reverse(llvm::seq<unsigned>(op.getNumDpsInputs()))) {
    DenseElementsAttr constant;
    if (!matchPattern(op.getInputs()[i], m_Constant(&constant)) ||
        constant.getType().getRank() ||
        !constant.getElementType().isIntOrFloat())
      continue;
    OpBuilder builder(op);
    op.getBody()->getArgument(i).replaceAllUsesWith(arith::ConstantOp::create(
        builder, op.getLoc(), constant.getSplatValue<TypedAttr>()));
    op.getBody()->eraseArgument(i);
    op.getInputsMutable().erase(i);
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.erase(maps.begin() + i);
    op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  }
}

/// StableHLO has no scalars, and a tensor for each counter and condition would
/// make loops slow and their subscripts opaque. The same goes for the sizes of
/// a function with symbolic shapes.
static void computeOnScalars(linalg::LinalgOp op) {
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  if (op.getNumLoops() || !op.hasPureTensorSemantics() ||
      (function &&
       llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<IndexType>)))
    return;
  OpBuilder builder(op);
  IRMapping scalars;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value value = operand->get();
    if (!op.payloadUsesValueFromOperand(operand))
      continue;
    if (isa<TensorType>(value.getType())) {
      if (cast<TensorType>(value.getType()).getRank())
        return;
      value = builder.createOrFold<tensor::ExtractOp>(op.getLoc(), value,
                                                      ValueRange());
    }
    scalars.map(op.getMatchingBlockArgument(operand), value);
  }
  for (Operation &inner : op.getBlock()->without_terminator())
    builder.clone(inner, scalars);
  for (auto [result, yielded] : llvm::zip_equal(
           op->getResults(), op.getBlock()->getTerminator()->getOperands()))
    result.replaceAllUsesWith(
        tensor::FromElementsOp::create(builder, op.getLoc(), result.getType(),
                                       scalars.lookupOrDefault(yielded)));
  op->erase();
}

/// StableHLO's conversion leaves unsigned types on functions and loops.
static void flattenJaxModule(ModuleOp module) {
  MLIRContext *context = module.getContext();
  module->setAttrs(DictionaryAttr::get(context));
  module.removeSymNameAttr();
  AttrTypeReplacer signless;
  signless.addReplacement([&](IntegerType type) -> Type {
    return IntegerType::get(context, type.getWidth());
  });
  signless.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk([](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    } else if (isa<UnrealizedConversionCastOp>(op) &&
               llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  module.walk(computeOnScalars);
  module.walk(inlineScalarConstants);
}

/// JAX spells out each broadcast, transpose and scalar as an op of its own.
static Outcome tidyJaxModule(Invocation &invocation, ModuleOp module) {
  Registry registry = loadRegistry(invocation);
  Outcome outcome =
      invocation.has("--verify") ? Outcome::Proved : Outcome::Passed;
  for (StringRef name : {"folded", "fused", "folded"}) {
    const Form &form = registry.forms.get(name);
    OwningOpRef<ModuleOp> before = module.clone();
    Workspace workspace(invocation.options);
    NormalizeResult result = normalize(module, form, workspace);
    if (result.reached() && result.steps && invocation.has("--verify"))
      outcome = combine(outcome, verifyNormalization(*before, module, form,
                                                     invocation.options,
                                                     invocation.report));
  }
  return outcome;
}

/// The names of `jax.named_scope` around an op. JAX puts them in a location
/// such as "jit(f)/jvp(layer)/while/body/mlp/dot_general", among its own.
static std::set<std::string> scopesOf(Operation *op) {
  static const llvm::Regex wrapped(R"(^([a-z_]+\()*([^(),]+)\)*$)"),
      own(R"(^(while|body|cond|closed_call|checkpoint|branch_.*)$|jit\(|->)");
  std::set<std::string> scopes;
  op->getLoc()->walk([&](Location loc) {
    SmallVector<StringRef> parts, groups;
    if (auto named = dyn_cast<NameLoc>(loc))
      named.getName().strref().split(parts, '/');
    for (StringRef part : ArrayRef(parts).drop_back(!parts.empty()))
      if (!own.match(part) && wrapped.match(part, &groups))
        scopes.insert(groups[2].str());
    return WalkResult::advance();
  });
  return scopes;
}

/// A schedule selects ops by these attributes.
static void markScopes(linalg::LinalgOp op) {
  for (const std::string &scope :
       isa<linalg::FillOp>(op) ? std::set<std::string>() : scopesOf(op))
    op->setAttr("nform.scope." + scope, UnitAttr::get(op->getContext()));
}

static std::string printWith(ModuleOp module, const OpPrintingFlags &flags) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, flags);
  return text;
}

static Outcome runImport(Invocation &invocation) {
  OwningOpRef<ModuleOp> module = invocation.readModule(invocation.operands[0]);
  if (invocation.has("--jax"))
    flattenJaxModule(*module);
  func::FuncOp function = entryFunction(invocation, *module);
  function.setPublic();
  for (auto other : llvm::make_early_inc_range(module->getOps<func::FuncOp>()))
    if (invocation.has("--function") && other != function && other.isPublic() &&
        SymbolTable::symbolKnownUseEmpty(other, *module))
      other.erase();
  markDonations(invocation, function);
  checkAssumptions(*module, invocation.options);
  describeSignature(function, invocation.report);
  std::string identity = printWith(*module, OpPrintingFlags());
  Outcome outcome = invocation.has("--jax") && !invocation.has("--untidied")
                        ? tidyJaxModule(invocation, *module)
                        : Outcome::Passed;
  if (invocation.has("--jax"))
    module->walk(markScopes);
  std::string text = printWith(*module, OpPrintingFlags());
  invocation.report.fields["fingerprint"] = llvm::toHex(
      llvm::SHA256::hash(llvm::arrayRefFromStringRef(identity + text)));
  invocation.report.fields["text"] = jsonText(text);
  invocation.emit(printWith(*module, OpPrintingFlags().enableDebugInfo()));
  return outcome;
}

static const CommandRegistration importCommand(
    {"py-import",
     "FILE",
     "For Python: prepare a function to be called",
     1,
     1,
     {{"--function", "NAME", "The function, if there are several"},
      {"--jax", "", "The file is StableHLO that was legalized to linalg"},
      {"--untidied", "", "Leave out the clean-up of --jax"},
      {"--donate", "I", "This tensor argument may be overwritten"},
      {"--verify", "", "Prove the clean-up of --jax"}},
     runImport});

} // namespace nform::cli
