#include "verify/foreign/Expand.h"

#include "verify/foreign/Instance.h"
#include "verify/foreign/Reader.h"
#include "verify/foreign/Syntax.h"
#include "verify/semantics/Semantics.h"

namespace nform::foreign {

/// The positions of the operands, as arrays of `i32`.
static constexpr StringLiteral readsAttribute = "nform.reads",
                               writesAttribute = "nform.writes";

namespace {
struct DeclaredEffects
    : MemoryEffectOpInterface::FallbackModel<DeclaredEffects> {
  static void
  getEffects(Operation *op,
             SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    auto add = [&](StringRef name, MemoryEffects::Effect *effect) {
      if (auto operands = op->getAttrOfType<DenseI32ArrayAttr>(name))
        for (int32_t i : operands.asArrayRef())
          effects.emplace_back(effect, &op->getOpOperand(i));
    };
    add(readsAttribute, MemoryEffects::Read::get());
    add(writesAttribute, MemoryEffects::Write::get());
  }
};

struct DeclaredDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeclaredDialect)

  explicit DeclaredDialect(MLIRContext *context)
      : Dialect(declaredDialect, context, TypeID::get<DeclaredDialect>()) {
    allowUnknownOperations();
  }
  static constexpr StringLiteral getDialectNamespace() {
    return declaredDialect;
  }
  void *getRegisteredInterfaceForOp(TypeID interface, OperationName) override {
    return interface == TypeID::get<MemoryEffectOpInterface>() ? &effects
                                                               : nullptr;
  }

  DeclaredEffects effects;
};
} // namespace

const OpDeclaration *declarationOf(Operation *op,
                                   const Declarations &declarations) {
  const OpDeclaration *found = declarations.ops.find(ownNameOf(op));
  return found && !model::hasSemantics(op) ? found : nullptr;
}

Caveats &caveatsAround(Operation *op, CaveatTable &caveats) {
  return caveats[isa<FunctionOpInterface>(op)
                     ? op
                     : op->getParentOfType<FunctionOpInterface>()];
}

static void declareEffects(const Instance &instance) {
  Operation *op = instance.op;
  Builder builder(op);
  auto positionsOf = [&](ArrayRef<std::string> groups) {
    SmallVector<int32_t> positions;
    for (const std::string &group : groups)
      for (Value value : instance.operands(group)) {
        if (!isa<BaseMemRefType>(value.getType()))
          instance.refuse("%" + group + " is no memref");
        positions.push_back(static_cast<int32_t>(
            llvm::find(op->getOperands(), value) - op->operand_begin()));
      }
    return builder.getDenseI32ArrayAttr(positions);
  };
  Attribute reads = positionsOf(instance.declaration.reads),
            writes = positionsOf(instance.declaration.writes);
  NamedAttrList properties(propertiesOf(op));
  properties.set(readsAttribute, reads);
  properties.set(writesAttribute, writes);
  op->getContext()->loadDialect<DeclaredDialect>();
  op = rename(op, OperationName((declaredDialect + "." + ownNameOf(op)).str(),
                                op->getContext()));
  *op->getPropertiesStorage().as<Attribute *>() =
      properties.getDictionary(op->getContext());
}

static void spellMeaning(const Instance &instance) {
  Operation *op = instance.op;
  const OpDeclaration &declaration = instance.declaration;
  if (op->getNumRegions() || op->getNumSuccessors())
    instance.refuse("it has regions or successors");
  // Nothing is inserted unless all of it can be.
  Block lines;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&lines);
  SmallVector<Value> results;
  if (!declaration.isForEach)
    results = instance.build(builder, *declaration.body);
  for (unsigned i = 0; declaration.isForEach && i < op->getNumResults(); ++i) {
    Instance one = instance;
    one.position = i;
    one.values[declaration.operands[0].name] = {op->getOperand(i)};
    one.results[declaration.results[0].name] = {op->getResult(i)};
    results.append(one.build(builder, *declaration.body));
  }
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         lines.getOperations());
  op->replaceAllUsesWith(results);
  op->erase();
}

/// Returns whether `op` is gone or changed.
static bool expandOp(Operation *op, const OpDeclaration &declaration) {
  switch (declaration.kind) {
  case OpDeclaration::Effects:
    declareEffects({op, declaration});
    return true;
  case OpDeclaration::Means:
    spellMeaning({op, declaration});
    return true;
  case OpDeclaration::Metadata:
    if (!op->use_empty() || !isa<ModuleOp>(op->getParentOp()))
      return false;
    op->erase();
    return true;
  default:
    return false;
  }
}

static void adaptAttributes(Operation *op, const OpDeclaration &declaration,
                            Caveats &caveats) {
  DictionaryAttr adapted = declaration.adapt(propertiesOf(op));
  if (op->isRegistered() || adapted == propertiesOf(op))
    return;
  *op->getPropertiesStorage().as<Attribute *>() =
      adapted.empty() ? Attribute() : adapted;
  caveats.assume(declaration.assumptionOnAttributes());
}

static void eraseSpaces(FunctionOpInterface function,
                        const Declarations &declarations, Caveats &caveats) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](MemRefType type) -> std::optional<Type> {
    StringRef space = foreignSpaceOf(type);
    if (space.empty())
      return std::nullopt;
    const auto *declared =
        declarations.spaces.find(space.drop_front().split('<').first);
    if (!declared) {
      caveats.assume(formatv("{0} is a memory space, and no layout", space));
      return std::nullopt;
    }
    caveats.assume(declaredAt("#" + declared->name + " is ordinary memory",
                              declared->position));
    return MemRefType(MemRefType::Builder(type).setMemorySpace(nullptr));
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

void expandDeclared(ModuleOp module, const Declarations &declarations,
                    CaveatTable &caveats) {
  module.walk([&](FunctionOpInterface function) {
    Caveats &own = caveats[function];
    eraseSpaces(function, declarations, own);
    if (auto ignored = function->removeDiscardableAttr(adaptedAttribute))
      for (NamedAttribute op : cast<DictionaryAttr>(ignored))
        if (const auto *declared = declarations.ops.find(op.getName()))
          own.assume(declared->assumptionOnAttributes());
  });
  // A meaning may use other declared ops, but a cycle must end.
  constexpr unsigned deepest = 8;
  DenseSet<Operation *> unfit;
  for (unsigned depth = 0, changed = 1; changed && depth < deepest; ++depth) {
    changed = 0;
    SmallVector<std::pair<Operation *, const OpDeclaration *>> found;
    module.walk([&](Operation *op) {
      if (const OpDeclaration *declaration = declarationOf(op, declarations);
          declaration && !unfit.contains(op))
        found.emplace_back(op, declaration);
    });
    for (auto [op, declaration] : found) {
      Caveats &own = caveatsAround(op, caveats);
      try {
        adaptAttributes(op, *declaration, own);
        if (expandOp(op, *declaration)) {
          own.assume(declaration->assumption());
          ++changed;
        }
      } catch (const InputError &error) {
        unfit.insert(op);
        own.obstacles.push_back(error.finding);
      }
    }
  }
}

} // namespace nform::foreign
