#include "verify/driver/Pairing.h"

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

static void
forEachSymbolUse(Operation *root,
                 function_ref<void(Operation *, SymbolRefAttr)> use) {
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
      use(op, name);
      return WalkResult::skip();
    });
  });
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

static bool isSameGlobal(memref::GlobalOp before, Operation *candidate) {
  // A constant is no part of the final state, and its reads compare by value.
  if (!candidate && before.getConstant())
    return true;
  auto after = dyn_cast_or_null<memref::GlobalOp>(candidate);
  return after && after.isPublic() && after.getType() == before.getType() &&
         after.getInitialValueAttr() == before.getInitialValueAttr();
}

Pairing::Pairing(ModuleOp before, ModuleOp after) {
  auto addGap = [&](Operation *op, const Twine &message) {
    gaps.push_back(Finding::warning(op->getLoc(), message));
  };
  llvm::StringMap<Operation *> members;
  SmallVector<Operation *> looseBefore, looseAfter;
  forEachMember(after, "", [&](const std::string &name, Operation *op) {
    if (isa<SymbolOpInterface>(op))
      members[name] = op;
    else
      looseAfter.push_back(op);
  });
  for (auto &[name, function] : entryPoints(before)) {
    auto twin = dyn_cast_or_null<FunctionOpInterface>(members.lookup(name));
    if (!twin)
      addGap(function, "AFTER has no function " + name);
    else if (!twin.isPublic())
      addGap(function, name + " is not public in AFTER");
    else if (twin.isExternal())
      addGap(function, name + " has no body in AFTER");
    else
      pairs.push_back({function, twin});
  }
  if (pairs.empty() && gaps.empty())
    addGap(before, "nothing to compare: BEFORE has no public function");

  forEachMember(before, "", [&](const std::string &name, Operation *op) {
    auto global = dyn_cast<memref::GlobalOp>(op);
    if (global && global.isPublic() &&
        !isSameGlobal(global, members.lookup(name)))
      addGap(op, "the public global " + name + " is not the same in AFTER");
    if (!isa<SymbolOpInterface>(op))
      looseBefore.push_back(op);
  });
  if (!llvm::equal(looseBefore, looseAfter, isSameOp))
    addGap((looseBefore.empty() ? looseAfter : looseBefore).front(),
           "code outside functions cannot be compared");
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

/// The attributes around `op` that can change what it means: data layouts.
static SmallVector<NamedAttribute> layoutAround(Operation *op) {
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

bool ChangeDetector::isUnchanged(FunctionPair pair) {
  SetVector<OpPair> reached;
  reached.insert({pair.before, pair.after});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [entry, isNew] = compared.try_emplace(reached[i]);
    if (isNew)
      entry->second = compare(reached[i]);
    if (!entry->second)
      return false;
    reached.insert_range(*entry->second);
  }
  return true;
}

} // namespace nform
