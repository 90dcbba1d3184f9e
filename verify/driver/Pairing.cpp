#include "verify/driver/Pairing.h"

#include "support/Constants.h"
#include "verify/driver/Convention.h"
#include "verify/driver/Coverage.h"

namespace nform {

/// Whether `op` says how to transform a program, and is no part of it.
static bool isScriptOp(Operation *op) {
  return llvm::is_contained({"transform", "pdl", "pdl_interp"},
                            op->getName().getDialectNamespace());
}

using MemberVisitor = function_ref<void(const std::string &, Operation *)>;

/// Visits the program's ops in `table` and the symbol tables within, each with
/// its qualified name. A module without a name goes by its rank among such.
static void forEachMember(Operation *table, const std::string &prefix,
                          MemberVisitor visit) {
  unsigned unnamedTables = 0;
  for (Operation &op : table->getRegion(0).getOps()) {
    if (isScriptOp(&op))
      continue;
    auto name = op.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    std::string path = prefix + (name ? "@" + name.str() : "");
    if (!op.hasTrait<OpTrait::SymbolTable>() || op.getNumRegions() != 1) {
      visit(path, &op);
      continue;
    }
    if (!name)
      path += "module" + std::to_string(unnamedTables);
    bool holdsProgram = false;
    forEachMember(&op, path + "::", [&](const std::string &at, Operation *in) {
      holdsProgram = true;
      visit(at, in);
    });
    unnamedTables += !name && holdsProgram;
  }
}

std::vector<std::pair<std::string, FunctionOpInterface>>
entryPoints(ModuleOp module) {
  std::vector<std::pair<std::string, FunctionOpInterface>> found;
  forEachMember(module, "", [&](const std::string &name, Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (function && function.isPublic() && !function.isExternal())
      found.emplace_back(name, function);
  });
  auto isKernel = [](auto &entry) {
    return isa<gpu::GPUFuncOp>(entry.second.getOperation());
  };
  if (llvm::none_of(found, isKernel))
    return found;
  SymbolTableCollection symbols;
  DenseSet<Operation *> launched;
  for (const auto &entry : found)
    entry.second->walk([&](gpu::LaunchFuncOp launch) {
      launched.insert(
          symbols.lookupNearestSymbolFrom(launch, launch.getKernel()));
    });
  llvm::erase_if(
      found, [&](const auto &entry) { return launched.count(entry.second); });
  return found;
}

bool isSameOp(Operation *a, Operation *b) {
  // MLIR's shorter overload would also accept swapped operands.
  DenseMap<Value, Value> twins;
  return OperationEquivalence::isEquivalentTo(
      a, b, [&](Value x, Value y) { return success(twins.lookup(x) == y); },
      [&](Value x, Value y) { twins[x] = y; },
      OperationEquivalence::IgnoreLocations);
}

namespace {
/// The ops in the symbol tables of one side.
struct ModuleMembers {
  explicit ModuleMembers(ModuleOp module) {
    forEachMember(module, "", [&](const std::string &name, Operation *op) {
      all.push_back(op);
      if (isa<SymbolOpInterface>(op) &&
          op->hasAttr(SymbolTable::getSymbolAttrName()))
        symbols.emplace_back(name, op);
      else
        loose.push_back(op);
    });
  }

  SmallVector<Operation *> all, loose;
  std::vector<std::pair<std::string, Operation *>> symbols;
};

/// A symbol that both sides have, and that nothing outside can name.
struct HiddenTwins {
  std::string name;
  Operation *before, *after;
};
} // namespace

static FunctionOpInterface asDefinition(Operation *op) {
  auto function = dyn_cast_or_null<FunctionOpInterface>(op);
  return function && !function.isExternal() ? function : nullptr;
}

static void addGap(Pairing &pairing, Operation *op, const Twine &message) {
  pairing.gaps.push_back(Finding::warning(op->getLoc(), message));
}

/// Accounts for each of `hidden` that the pairs so far do not.
static void pairHidden(Pairing &pairing, ArrayRef<HiddenTwins> hidden,
                       Coverage before, Coverage after) {
  auto cover = [&](FunctionPair pair) {
    before.add(pair.before);
    after.add(pair.after);
  };
  auto isCovered = [&](const HiddenTwins &twins) {
    return before.covers(twins.before) && after.covers(twins.after);
  };
  llvm::for_each(pairing.pairs, cover);
  // Those without callers go first, since they may account for the others.
  for (bool hasCallers : {false, true})
    for (const HiddenTwins &twins : hidden) {
      FunctionPair pair{asDefinition(twins.before), asDefinition(twins.after)};
      if (!pair.before || isCovered(twins) ||
          before.hasOnlyKnownCallers(pair.before) != hasCallers)
        continue;
      if (!pair.after) {
        // An inliner takes the body of a function before it removes the rest.
        if (!hasCallers || after.escapes(twins.after) ||
            after.hasOnlyKnownCallers(twins.after))
          addGap(pairing, pair.before, twins.name + " has no body in AFTER");
        continue;
      }
      (hasCallers ? pairing.orphans : pairing.pairs).push_back(pair);
      cover(pair);
    }
  for (const HiddenTwins &twins : hidden)
    if (!asDefinition(twins.before) && !isCovered(twins))
      addGap(pairing, twins.before,
             twins.name + " is not the same in AFTER, and has a use that is "
                          "not checked, or none");
}

/// Whether `twin` is what a lowering makes of an external function. Each call
/// of it is then compared by what it passes.
static bool isConvertedDeclaration(FunctionOpInterface declaration,
                                   Operation *twin) {
  auto converted = dyn_cast<FunctionOpInterface>(twin);
  if (!converted || addedPromise(declaration, converted))
    return false;
  // The body of one with a C interface calls that, and is checked by its
  // callers.
  if (converted->getName() != declaration->getName())
    return conventionOf(declaration, converted) &&
           (converted.isExternal() ||
            declaration->hasAttr("llvm.emit_c_interface"));
  return converted.isExternal() &&
         declaration.getFunctionType() != converted.getFunctionType() &&
         llvm::equal(declaration.getArgumentTypes(),
                     converted.getArgumentTypes(), isBufferizedType) &&
         llvm::equal(declaration.getResultTypes(), converted.getResultTypes(),
                     isBufferizedType);
}

Pairing::Pairing(ModuleOp before, ModuleOp after) {
  ModuleMembers old(before), now(after);
  llvm::StringMap<Operation *> twins;
  twins.insert(now.symbols.begin(), now.symbols.end());
  DenseSet<Operation *> entries;
  for (auto &[name, function] : entryPoints(before)) {
    entries.insert(function);
    auto twin = dyn_cast_or_null<FunctionOpInterface>(twins.lookup(name));
    if (!twin)
      addGap(*this, function, "AFTER has no function " + name);
    else if (!twin.isPublic())
      addGap(*this, function, name + " is not public in AFTER");
    else if (twin.isExternal())
      addGap(*this, function, name + " has no body in AFTER");
    else
      pairs.push_back({function, twin});
  }

  std::vector<HiddenTwins> hidden;
  for (auto &[name, op] : old.symbols) {
    Operation *twin = twins.lookup(name);
    if (asDefinition(op)) {
      if (twin && !entries.contains(op))
        hidden.push_back({name, op, twin});
    } else if (twin && (isSameOp(op, twin) || isLoweredGlobal(op, twin))) {
      continue;
    } else if (isa<FunctionOpInterface>(op)) {
      if (twin && !isConvertedDeclaration(cast<FunctionOpInterface>(op), twin))
        addGap(*this, op,
               "the declaration of " + name + " is not the same in AFTER");
    } else if (cast<SymbolOpInterface>(op).isPublic()) {
      // A constant is no part of the final state, and reads compare by value.
      auto global = dyn_cast<memref::GlobalOp>(op);
      if (global && global.getConstant() && !twin)
        assumptions.push_back("nothing outside the module reads the constant " +
                              name + ", which AFTER lacks");
      else
        addGap(*this, op,
               "the public global " + name + " is not the same in AFTER");
    } else if (twin) {
      hidden.push_back({name, op, twin});
    }
  }
  if (!hidden.empty())
    pairHidden(*this, hidden, Coverage(old.all), Coverage(now.all));
  if (!llvm::equal(old.loose, now.loose, isSameOp))
    addGap(*this, (old.loose.empty() ? now.loose : old.loose).front(),
           "code outside functions cannot be compared");
  if (hasElidedConstant(before))
    assumptions.emplace_back(
        "constants whose data is elided are equal if their "
        "names and types are");
  if (pairs.empty() && orphans.empty() && gaps.empty())
    addGap(*this, before,
           "nothing to compare: the two sides have no function in common");
}

/// Whether one value can be passed as either type.
static bool canPassAsBoth(Type before, Type after) {
  if (before == after)
    return true;
  if (!isa<TensorType, BaseMemRefType>(before) ||
      !isa<TensorType, BaseMemRefType>(after))
    return false;
  return getElementTypeOrSelf(before) == getElementTypeOrSelf(after) &&
         succeeded(verifyCompatibleShape(before, after));
}

std::optional<std::string> signatureMismatch(FunctionPair pair) {
  if (conventionOf(pair.before, pair.after))
    return std::nullopt;
  ArrayRef<Type> before = pair.before.getArgumentTypes(),
                 after = pair.after.getArgumentTypes();
  for (auto [index, types] : llvm::enumerate(llvm::zip(before, after)))
    if (auto [old, now] = types; !canPassAsBoth(old, now))
      return formatv("argument {0} was {1}, and is {2}", index, old, now);

  // Bufferization may drop a shaped result, or turn it into an argument.
  auto isScalar = [](Type type) {
    return !isa<TensorType, BaseMemRefType>(type);
  };
  ArrayRef<Type> oldResults = pair.before.getResultTypes(),
                 newResults = pair.after.getResultTypes();
  if (after.size() < before.size() ||
      (after.size() > before.size() &&
       after.size() + newResults.size() > before.size() + oldResults.size()))
    return formatv("it took {0} arguments, and takes {1}", before.size(),
                   after.size());
  if (newResults.size() > oldResults.size() ||
      !llvm::equal(llvm::filter_to_vector(oldResults, isScalar),
                   llvm::filter_to_vector(newResults, isScalar)))
    return std::string("the types of its results differ");
  return std::nullopt;
}

SmallVector<NamedAttribute> layoutAround(Operation *op) {
  SmallVector<NamedAttribute> layout;
  while ((op = op->getParentOp()))
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (attribute.getName().strref().starts_with("dlti.") ||
          attribute.getName() == "llvm.data_layout")
        layout.push_back(attribute);
  return layout;
}

std::optional<SmallVector<ChangeDetector::OpPair>>
ChangeDetector::compare(OpPair ops) {
  if (!isSameOp(ops.first, ops.second) ||
      layoutAround(ops.first) != layoutAround(ops.second))
    return std::nullopt;
  auto namedBy = [&](Operation *root) {
    SmallVector<Operation *> named;
    forEachSymbolUse(root, [&](Operation *user, SymbolRefAttr name) {
      named.push_back(symbols.lookupNearestSymbolFrom(user, name));
    });
    return named;
  };
  SmallVector<OpPair> pairs;
  for (auto [a, b] : llvm::zip_equal(namedBy(ops.first), namedBy(ops.second))) {
    if (!a != !b)
      return std::nullopt;
    if (a != b)
      pairs.emplace_back(a, b);
  }
  return pairs;
}

bool ChangeDetector::isUnchanged(Operation *before, Operation *after) {
  SetVector<OpPair> reached;
  reached.insert({before, after});
  for (size_t i = 0; i < reached.size(); ++i) {
    if (unchanged.contains(reached[i]))
      continue;
    auto [entry, isNew] = compared.try_emplace(reached[i]);
    if (isNew)
      entry->second = compare(reached[i]);
    if (!entry->second)
      return false;
    reached.insert_range(*entry->second);
  }
  unchanged.insert_range(reached);
  return true;
}

} // namespace nform
