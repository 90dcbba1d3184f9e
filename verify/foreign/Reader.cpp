#include "verify/foreign/Reader.h"

#include "support/AffineSpelling.h"
#include "support/InputError.h"
#include "support/Validity.h"
#include "verify/foreign/Declarations.h"
#include "verify/foreign/Syntax.h"

namespace nform::foreign {

DictionaryAttr propertiesOf(Operation *op) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties ? properties : DictionaryAttr::get(op->getContext());
}

StringRef ownNameOf(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front(prefix);
  return name;
}

Operation *rename(Operation *op, OperationName name) {
  OperationState state(
      op->getLoc(), name, op->getOperands(), op->getResultTypes(),
      op->getRawDictionaryAttrs().getValue(), op->getSuccessors());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *other = OpBuilder(op).create(state);
  op->replaceAllUsesWith(other);
  op->erase();
  return other;
}

static void markDifferent(Operation *op, const Twine &why) {
  // Further lines would print the op.
  op->setAttr(differsAttribute,
              StringAttr::get(op->getContext(),
                              StringRef(why.str()).split('\n').first));
}

/// Makes an op without semantics of `op`.
static void demote(Operation *op, const Twine &why) {
  DictionaryAttr properties = propertiesOf(op);
  op = rename(op,
              OperationName((prefix + ownNameOf(op)).str(), op->getContext()));
  if (!properties.empty())
    *op->getPropertiesStorage().as<Attribute *>() = properties;
  markDifferent(op, why);
}

static void noteAdapted(Operation *op) {
  Operation *function = op->getParentOp();
  while (function && !function->hasAttr("function_type"))
    function = function->getParentOp();
  if (!function)
    return;
  auto known = function->getAttrOfType<DictionaryAttr>(adaptedAttribute);
  NamedAttrList names(known);
  names.set(ownNameOf(op), UnitAttr::get(op->getContext()));
  function->setAttr(adaptedAttribute, names.getDictionary(op->getContext()));
}

/// Makes MLIR 22's op of `foreign.NAME`, if that has all of its attributes.
static void promote(Operation *op, const Declarations *declarations) {
  MLIRContext *context = op->getContext();
  auto name = RegisteredOperationName::lookup(ownNameOf(op), context);
  if (!name)
    return markDifferent(op, "MLIR 22 has no such op");
  const OpDeclaration *declared =
      declarations ? declarations->ops.find(ownNameOf(op)) : nullptr;
  DictionaryAttr original = propertiesOf(op),
                 given = declared ? declared->adapt(original) : original;
  OperationState state(op->getLoc(), *name);
  OwningOpRef<Operation *> probe = Operation::create(state);
  auto setOn = [&](Operation *target) {
    return given.empty() || !target->getPropertiesStorageSize()
               ? success()
               : target->setPropertiesFromAttribute(
                     given, [&] { return emitError(state.location); });
  };
  if (auto error = errorOf(context, [&] { return setOn(*probe); }))
    return markDifferent(op, error->message);
  DictionaryAttr kept = propertiesOf(*probe);
  NamedAttrList unread;

  for (NamedAttribute attribute : given) {
    StringAttr key = attribute.getName();
    if (!kept.contains(key) && key != "operand_segment_sizes" &&
        !llvm::is_contained(name->getAttributeNames(), key))
      unread.push_back(attribute);
  }
  if (!unread.empty() && !name->hasInterface<FunctionOpInterface>())
    return markDifferent(op, formatv("MLIR 22 lacks its attribute {0} = {1}",
                                     unread.begin()->getName().getValue(),
                                     unread.begin()->getValue()));
  op = rename(op, *name);
  (void)setOn(op);
  if (!unread.empty())
    op->setAttr(unreadAttribute, unread.getDictionary(context));
  if (given != original)
    noteAdapted(op);
}

/// In generic syntax a named op of linalg shows its body. If that is not the
/// one that the name stands for, the op is a `linalg.generic`.
static bool generalize(Operation *op) {
  auto named = dyn_cast<linalg::LinalgOp>(op);
  if (!named ||
      !isa<linalg::ContractionOpInterface, linalg::ConvolutionOpInterface>(
          op) ||
      !op->getRegion(0).hasOneBlock())
    return false;
  OpBuilder builder(op);
  auto generic = linalg::GenericOp::create(
      builder, op->getLoc(), op->getResultTypes(), named.getDpsInputs(),
      named.getDpsInits(), named.getIndexingMapsArray(),
      named.getIteratorTypesArray());
  generic.getRegion().takeBody(op->getRegion(0));
  op->replaceAllUsesWith(generic);
  op->erase();
  return true;
}

/// Demotes the ops that MLIR 22's verifier rejects, from the outside in as it
/// does. Returns whether there were any.
static bool demoteInvalid(Operation *op, SymbolTableCollection *symbols) {
  std::optional<RegisteredOperationName> name = op->getRegisteredInfo();
  auto isDemoted = [&](bool isBody, function_ref<LogicalResult()> check) {
    std::optional<Finding> error = name && !isa<ModuleOp>(op)
                                       ? errorOf(op->getContext(), check)
                                       : std::nullopt;
    if (error && (!isBody || !generalize(op)))
      demote(op, error->message);
    return error.has_value();
  };
  if (isDemoted(/*isBody=*/false, [&] { return name->verifyInvariants(op); }))
    return true;
  bool found = false;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Operation &inner : llvm::make_early_inc_range(block))
        found |= demoteInvalid(&inner, symbols);
  return found || isDemoted(/*isBody=*/true, [&] {
           auto user = dyn_cast<SymbolUserOpInterface>(op);
           return failure(
               failed(name->verifyRegionInvariants(op)) ||
               (symbols && user && failed(user.verifySymbolUses(*symbols))));
         });
}

void settle(ModuleOp module) {
  auto verifyAll = [&] {
    return errorOf(module.getContext(), [&] { return verify(module); });
  };
  if (!verifyAll())
    return;
  for (bool goesOn = true; goesOn;) {
    SymbolTableCollection symbols;
    goesOn = demoteInvalid(module, &symbols);
  }
  if (std::optional<Finding> error = verifyAll())
    throw InputError(*error);
}

OwningOpRef<ModuleOp> readPart(StringRef text, const Position &start,
                               MLIRContext &context,
                               const Declarations *declarations) {
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module = parseLeniently(text, start, context);
  module->walk([&](Operation *op) {
    if (op->getName().getStringRef().starts_with(prefix))
      promote(op, declarations);
  });
  while (demoteInvalid(*module, nullptr)) {
  }
  spellAsPrinted(*module);
  return module;
}

OwningOpRef<ModuleOp> read(StringRef text, const Position &start,
                           MLIRContext &context,
                           const Declarations *declarations) {
  OwningOpRef<ModuleOp> module = readPart(text, start, context, declarations);
  settle(*module);
  return module;
}

std::string print(Operation *op, bool withLocations) {
  OwningOpRef<Operation *> copy = op->clone();
  copy->walk([](Operation *inner) {
    inner->removeDiscardableAttr(differsAttribute);
    inner->removeDiscardableAttr(adaptedAttribute);
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  copy->print(
      os,
      OpPrintingFlags().printGenericOpForm().assumeVerified().enableDebugInfo(
          withLocations));
  return restoreNames(StringRef(text).rtrim()) + "\n";
}

std::vector<Finding> differencesIn(Operation *root) {
  std::vector<Finding> found;
  DenseSet<OperationName> seen;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto why = op->getAttrOfType<StringAttr>(differsAttribute);
    if (why && seen.insert(op->getName()).second)
      found.push_back(Finding::note(op->getLoc(),
                                    "'" + ownNameOf(op) +
                                        "' is not as in MLIR 22, and so has no "
                                        "semantics: " +
                                        why.getValue()));
  });
  return found;
}

} // namespace nform::foreign
