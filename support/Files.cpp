#include "support/Files.h"

#include "support/AffineSpelling.h"
#include "support/InputError.h"
#include "support/MlirText.h"
#include "support/Resources.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

#include <fcntl.h>
#include <unistd.h>

namespace nform {
namespace fs = llvm::sys::fs;

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    throw InputError(path.str(), "cannot read: " + buffer.getError().message());
  return std::move(*buffer);
}

/// MLIR's parser recurses on brackets, and would overflow the stack.
static void checkNesting(const llvm::MemoryBuffer &buffer) {
  constexpr int limit = 1000;
  StringRef text = buffer.getBuffer();
  Position at(buffer.getBufferIdentifier().str(), 1, 0);
  int depth = 0;
  bool inString = false, inComment = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    ++at.column;
    if (c == '\n') {
      ++at.line;
      at.column = 0;
      inString = inComment = false;
    } else if (inString) {
      i += c == '\\';
      inString = c != '"';
    } else if (inComment || text.substr(i).starts_with("//")) {
      inComment = true;
    } else if (c == '"') {
      inString = true;
    } else if (c == '(' || c == '[' || c == '{') {
      if (++depth > limit)
        throw InputError(at, formatv("brackets nest deeper than {0}", limit));
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    }
  }
}

/// The reader of bytecode wants it aligned as each of its resources is.
static std::unique_ptr<llvm::MemoryBuffer>
alignedCopy(const llvm::MemoryBuffer &buffer) {
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      buffer.getBufferSize(), buffer.getBufferIdentifier(),
      llvm::Align(1 << 16));
  if (!copy)
    throw std::bad_alloc();
  llvm::copy(buffer.getBuffer(), copy->getBufferStart());
  return copy;
}

static OwningOpRef<ModuleOp>
parseBuffer(std::unique_ptr<llvm::MemoryBuffer> buffer, MLIRContext &context,
            bool verifies) {
  std::string name = buffer->getBufferIdentifier().str();
  if (StringRef text = buffer->getBuffer(); text.consume_front("\xEF\xBB\xBF"))
    buffer = llvm::MemoryBuffer::getMemBufferCopy(text, name);
  if (isBytecode(*buffer))
    buffer = alignedCopy(*buffer);
  else
    checkNesting(*buffer);
  if (!isBytecode(*buffer) && context.allowsUnregisteredDialects())
    buffer = llvm::MemoryBuffer::getMemBufferCopy(
        inlineAliasesInUnknown(buffer->getBuffer(), context, name), name);

  std::optional<Finding> problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!problem && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      problem = Finding::fromDiagnostic(diagnostic);
    return success();
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  if (auto module = parseSharingResources(sources, context, verifies))
    return module;
  if (!problem)
    throw InputError(name, "not valid MLIR");
  if (problem->position.file.empty())
    problem->position.file = name;
  throw InputError(*problem);
}

OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                  MLIRContext &context) {
  OwningOpRef<ModuleOp> module =
      parseBuffer(std::move(buffer), context, /*verifies=*/true);
  spellAsPrinted(*module);
  return module;
}

OwningOpRef<ModuleOp>
parseUnverified(std::unique_ptr<llvm::MemoryBuffer> buffer,
                MLIRContext &context) {
  return parseBuffer(std::move(buffer), context, /*verifies=*/false);
}

OwningOpRef<ModuleOp> readModule(StringRef path, MLIRContext &context) {
  return parseModule(readFile(path), context);
}

static std::error_code writeAll(llvm::raw_fd_ostream &os, StringRef contents) {
  os << contents;
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

/// Writes a file that gets a name like `model` only once it is whole, so that
/// not even a killed process leaves part of one. Nothing if the file system
/// has no such files.
static std::optional<std::error_code>
writeUnnamed(StringRef model, StringRef contents, SmallVectorImpl<char> &name) {
  std::string folder = llvm::sys::path::parent_path(model).str();
  int descriptor = open(folder.empty() ? "." : folder.c_str(),
                        O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0)
    return std::nullopt;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  if (std::error_code error = writeAll(os, contents))
    return error;
  fs::createUniquePath(model, name, /*MakeAbsolute=*/false);
  std::string source = "/proc/self/fd/" + std::to_string(descriptor);
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, Twine(name).str().c_str(),
             AT_SYMLINK_FOLLOW) == 0)
    return std::error_code();
  name.clear();
  return std::nullopt;
}

static std::error_code writeNamed(StringRef model, StringRef contents,
                                  SmallVectorImpl<char> &name) {
  int descriptor = -1;
  if (std::error_code error = fs::createUniqueFile(model, descriptor, name)) {
    name.clear();
    return error;
  }
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  return writeAll(os, contents);
}

/// Writes beside the file, then renames. A link and the mode are kept.
static std::error_code replaceFile(StringRef path, StringRef contents) {
  SmallString<128> target, temporary;
  if (fs::real_path(path, target))
    target = path;
  SmallString<128> model = llvm::sys::path::parent_path(target);
  llvm::sys::path::append(model, ".nform-%%%%%%%%%%%%");
  std::optional<std::error_code> written =
      writeUnnamed(model, contents, temporary);
  std::error_code error =
      written ? *written : writeNamed(model, contents, temporary);
  if (llvm::ErrorOr<fs::perms> mode = fs::getPermissions(target);
      mode && !error)
    std::ignore = fs::setPermissions(temporary, *mode);
  if (!error)
    error = fs::rename(temporary, target);
  if (error && !temporary.empty())
    std::ignore = fs::remove(temporary);
  return error;
}

void writeFile(StringRef path, StringRef contents) {
  std::error_code error;
  if (path == "-") {
    error = writeAll(llvm::outs(), contents);
  } else if (fs::exists(path) && !fs::is_regular_file(path)) {
    // A device or a pipe must stay what it is.
    llvm::raw_fd_ostream os(path, error);
    if (!error)
      error = writeAll(os, contents);
  } else {
    error = replaceFile(path, contents);
  }
  if (error)
    throw InputError(path.str(), "cannot write: " + error.message());
}

void makeFolder(StringRef path) {
  std::error_code error = fs::create_directories(path, true, fs::all_all);
  if (error || !fs::is_directory(path))
    throw InputError(path.str(),
                     "cannot make this folder: " +
                         (error ? error.message() : "it is a file"));
}

std::string printOp(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os);
  if (!StringRef(text).ends_with("\n"))
    os << '\n';
  return text;
}

} // namespace nform
