// The MLIR context of a command, and the files that are read into it.

#include "lowering/Register.h"
#include "schedule/Apply.h"
#include "support/Dialects.h"
#include "support/Files.h"
#include "tools/nform/Command.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include "verify/foreign/Reader.h"
#include "verify/foreign/Syntax.h"
#include "verify/pipeline/OptTool.h"
#include "llvm/Support/Program.h"

namespace nform::cli {

template <typename Plugin>
static Plugin loadPlugin(const std::string &path) {
  // Without a slash, the loader would search the system's folders.
  llvm::Expected<Plugin> plugin =
      Plugin::load(StringRef(path).contains('/') ? path : "./" + path);
  if (!plugin)
    throw InputError(path, llvm::toString(plugin.takeError()));
  return *plugin;
}

MLIRContext &Invocation::context() {
  if (mlirContext)
    return *mlirContext;
  DialectRegistry registry;
  registerUpstream(registry);
  registerScheduleOps(registry);
  registerLowering(registry);
  if (ownDialects)
    ownDialects->appendTo(registry);
  for (const std::string &path : values("--load-dialect-plugin"))
    loadPlugin<DialectPlugin>(path).registerDialectRegistryCallbacks(registry);
  for (const std::string &path : values("--load-pass-plugin"))
    loadPlugin<PassPlugin>(path).registerPassRegistryCallbacks();
  mlirContext =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  mlirContext->allowUnregisteredDialects(has("--allow-unregistered-dialect"));
  mlirContext->printOpOnDiagnostic(false);
  mlirContext->getDiagEngine().registerHandler([this](Diagnostic &found) {
    report.add(Finding::fromDiagnostic(found));
  });
  return *mlirContext;
}

Session Invocation::session() {
  Session session(context(), options);
  throwIfError(session.load(values("--load")));
  return session;
}

static OwningOpRef<ModuleOp>
parseText(StringRef text, const Invocation::Input &file, MLIRContext &context) {
  return parseModule(llvm::MemoryBuffer::getMemBuffer(
                         text, file.contents->getBufferIdentifier()),
                     context);
}

std::string Invocation::optTool() const {
  bool isGiven = has("--opt");
  std::string name = isGiven ? sole("--opt") : "mlir-opt-22";
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  if (path && llvm::sys::fs::can_execute(*path))
    return *path;
  if (isGiven)
    throw InputError({}, "--opt: cannot run '" + name + "'");
  return "";
}

/// The generic text that the `opt` tool makes of `text`, if it can.
OwningOpRef<ModuleOp> Invocation::parseThroughTool(StringRef text,
                                                   StringRef name) {
  std::string tool = optTool();
  if (tool.empty())
    return nullptr;
  OptTool reader(tool);
  reader.allowsUnregistered = context().allowsUnregisteredDialects();
  ToolResult generic = reader.run(text, {}, options.budget);
  if (generic.exitCode() != 0)
    return nullptr;
  wasReadThroughTool = true;
  return readToolOutput(generic.output, name, context(),
                        options.declarations.get());
}

OwningOpRef<ModuleOp> Invocation::parse(StringRef text, const Input &file) {
  StringRef name = file.contents->getBufferIdentifier();
  if (!readsForeignIr || isBytecode(*file.contents))
    return parseText(text, file, context());
  auto asForeign = [&] {
    return foreign::read(text, {name.str(), 1}, context(),
                         options.declarations.get());
  };
  if (foreign::isGeneric(text) && !text.contains("expected-error"))
    return asForeign();
  OwningOpRef<ModuleOp> module;
  try {
    module = parseText(text, file, context());
  } catch (const InputError &) {
    module = parseThroughTool(text, name);
    if (!module)
      throw;
    return module;
  }
  // MLIR's parser drops the properties that it does not know.
  if (text.contains("<{")) {
    bool allowsUnknown = context().allowsUnregisteredDialects();
    OwningOpRef<ModuleOp> other = asForeign();
    if (!foreign::differencesIn(*other).empty())
      return other;
    context().allowUnregisteredDialects(allowsUnknown);
  }
  return module;
}

/// A file with markers is split if someone says so, or if it makes no sense as
/// a whole, as when two parts define one name.
bool Invocation::mustSplit(const Input &file) {
  if (has("--split-input-file") || file.runLines.splitsFile)
    return true;
  try {
    (void)parse(file.contents->getBuffer(), file);
    return false;
  } catch (const InputError &) {
    return true;
  }
}

lit::RunLines Invocation::runLinesOf(StringRef text, StringRef path) const {
  lit::ConfigSubstitutions configured;
  for (StringRef given : values("--substitute")) {
    if (given.starts_with("=") || !given.contains('='))
      throw InputError({}, "--substitute takes NAME=TEXT");
    configured.emplace_back(given.split('='));
  }
  if (text.contains("RUN:"))
    llvm::append_range(configured, lit::substitutionsAround(path));
  return {text, path, configured};
}

const Invocation::Input &Invocation::input(StringRef path) {
  if (auto known = inputs.find(path); known != inputs.end())
    return known->second;
  Input file{readFile(path)};
  StringRef text = file.contents->getBuffer();
  if (!isBytecode(*file.contents)) {
    file.runLines = runLinesOf(text, file.contents->getBufferIdentifier());
    if (takesParts)
      file.parts = splitAtMarkers(text);
  }
  if (file.runLines.allowsUnregistered)
    context().allowUnregisteredDialects();
  if (file.parts.size() <= 1 || !mustSplit(file))
    file.parts = {{1, text}};
  return inputs.emplace(path, std::move(file)).first->second;
}

OwningOpRef<ModuleOp> Invocation::readModule(StringRef path) {
  const Input &file = input(path);
  if (file.parts.size() == 1) {
    lastText = isBytecode(*file.contents) ? "" : file.contents->getBuffer();
    OwningOpRef<ModuleOp> module = parse(file.contents->getBuffer(), file);
    // As when the program before it in a pipe has failed.
    if (module->getBody()->empty() && !isInParts())
      report.add(Finding::warning(file.contents->getBufferIdentifier().str(),
                                  "the file holds no ops"));
    return module;
  }
  if (isInParts() && file.parts.size() != partCount) {
    currentParts.clear();
    throw InputError(path.str(),
                     formatv("this has {0} parts, and the other file has {1}",
                             file.parts.size(), partCount));
  }
  partCount = file.parts.size();
  currentParts.emplace_back(file.contents->getBufferIdentifier(),
                            file.parts[part]);
  return parse(lastText = file.parts[part].inPlace(), file);
}

} // namespace nform::cli
