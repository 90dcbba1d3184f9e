#include "support/Resources.h"

#include "support/InputError.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

namespace nform {

using Resource = DenseResourceElementsAttr;
using Handle = DenseResourceElementsHandle;

static SmallVector<Resource> resourcesIn(ModuleOp module) {
  SetVector<Resource> found;
  AttrTypeWalker walker;
  walker.addWalk([&](Resource resource) { found.insert(resource); });
  module->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  return llvm::to_vector(found);
}

/// The names that the file itself gives them.
static std::vector<std::string> namesInFile(const llvm::SourceMgr &sources,
                                            MLIRContext &context) {
  MLIRContext empty(context.getDialectRegistry(),
                    MLIRContext::Threading::DISABLED);
  empty.allowUnregisteredDialects(true);
  ScopedDiagnosticHandler quiet(&empty, [](Diagnostic &) { return success(); });
  std::vector<std::string> names;
  if (auto module = parseSourceFile<ModuleOp>(
          sources, ParserConfig(&empty, /*verifyAfterParse=*/false)))
    for (Resource resource : resourcesIn(*module))
      names.push_back(resource.getRawHandle().getKey().str());
  return names;
}

/// The resource of the context that has this name and the same data, or else
/// `own`.
static Handle earlierTwin(Handle own, StringRef name, MLIRContext &context) {
  auto &manager = Handle::getManagerInterface(&context);
  const AsmResourceBlob *data = own.getBlob();
  // One with no data is known by its name alone, so it never keeps a new one.
  for (std::string key = name.str();; key += "$elided") {
    auto *entry = manager.getBlobManager().lookup(key);
    if (!entry)
      return manager.insert(key);
    const AsmResourceBlob *other = entry->getBlob();
    if (data ? other && other->getData() == data->getData() : !other)
      return {entry, own.getDialect()};
    if (data)
      return own;
  }
}

OwningOpRef<ModuleOp> parseSharingResources(const llvm::SourceMgr &sources,
                                            MLIRContext &context,
                                            bool verifies) {
  bool mayRename = false;
  Handle::getManagerInterface(&context).getBlobManager().getBlobMap(
      [&](const auto &known) { mayRename = !known.empty(); });
  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(sources, ParserConfig(&context, verifies));
  if (!module || !mayRename)
    return module;
  SmallVector<Resource> resources = resourcesIn(*module);
  if (resources.empty())
    return module;
  std::vector<std::string> names = namesInFile(sources, context);
  if (names.size() != resources.size())
    throw InputError(module->getLoc(),
                     "cannot tell the names of the resources");
  DenseMap<Attribute, Attribute> twins;
  for (auto [resource, name] : llvm::zip(resources, names))
    twins[resource] =
        Resource::get(resource.getType(),
                      earlierTwin(resource.getRawHandle(), name, context));
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Resource resource) { return twins[resource]; });
  replacer.recursivelyReplaceElementsIn(*module);
  return module;
}

} // namespace nform
