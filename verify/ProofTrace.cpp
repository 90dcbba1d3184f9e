#include "verify/ProofTrace.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform {

static constexpr StringLiteral traceHeading = "; nform proof trace\n";
static thread_local ProofTrace *activeTrace;

ProofTrace::ProofTrace(const std::string &path) {
  std::error_code error;
  if (!path.empty())
    file.emplace(path, error, llvm::sys::fs::OF_Append);
  if (error)
    throw InputError(path, "cannot write the trace: " + error.message());
  outer = std::exchange(activeTrace, file ? this : nullptr);
}

ProofTrace::~ProofTrace() {
  activeTrace = outer;
  // A full disk costs the rest of the trace, and not the verdict.
  if (file)
    file->clear_error();
}

void ProofTrace::create(const std::string &path) {
  if (path == "-")
    throw InputError({}, "a trace needs a file");
  if (llvm::sys::fs::is_regular_file(path))
    if (auto old = readFile(path);
        old->getBufferSize() && !old->getBuffer().starts_with(traceHeading))
      throw InputError(path, "this is no proof trace, and is not overwritten");
  writeFile(path, traceHeading);
}

void ProofTrace::comment(function_ref<std::string()> text) {
  if (!activeTrace)
    return;
  constexpr unsigned deepest = 40;
  llvm::raw_ostream &os = *activeTrace->file;
  std::string lines = text();
  llvm::replace(lines, '\r', '\n');
  for (StringRef line : llvm::split(lines, '\n'))
    os << "; " << llvm::indent(2 * std::min(activeTrace->depth, deepest))
       << line << '\n';
  os.flush();
}

void ProofTrace::query(function_ref<std::string()> smtLib) {
  if (!activeTrace)
    return;
  *activeTrace->file << "(reset)\n" << smtLib();
  activeTrace->file->flush();
}

bool ProofTrace::step(function_ref<std::string()> heading,
                      function_ref<bool()> attempt) {
  if (!activeTrace)
    return attempt();
  comment(heading);
  llvm::SaveAndRestore nested(activeTrace->depth, activeTrace->depth + 1);
  bool succeeded = attempt();
  comment([&] { return succeeded ? "=> yes" : "=> no"; });
  return succeeded;
}

} // namespace nform
