#include "verify/pipeline/OptTool.h"

#include "support/Files.h"
#include "verify/foreign/Reader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <sys/mman.h>
#include <unistd.h>

namespace nform {

OptTool::OptTool(std::string path)
    : isXdsl(llvm::sys::path::filename(path).contains("xdsl")),
      path(std::move(path)) {}

static std::string xdslPassOf(const PipelineStep &step) {
  return step.options.empty() ? step.name
                              : step.name + "{" + step.options + "}";
}

std::vector<std::string> OptTool::flagsFor(ArrayRef<PipelineStep> steps) const {
  std::vector<std::string> words{path};
  if (allowsUnregistered)
    words.emplace_back("--allow-unregistered-dialect");
  if (isXdsl)
    llvm::append_values(words, "--print-op-generic");
  else
    llvm::append_values(words, "--mlir-print-op-generic",
                        "--mlir-print-debuginfo");
  // With its verifier on, a tool that makes invalid IR would seem to refuse.
  if (!steps.empty() && isXdsl)
    llvm::append_values(words, "--passes=" + xdslPassOf(steps.back()),
                        "--disable-verify");
  else if (!steps.empty())
    llvm::append_values(words, "--pass-pipeline=" + pipelineOfLast(steps),
                        "--verify-each=false");
  return words;
}

ToolResult OptTool::run(StringRef text, ArrayRef<PipelineStep> steps,
                        const Budget &budget) {
  // It lives in memory, so a process that is killed leaves no file behind.
  int descriptor = memfd_create("ir", MFD_CLOEXEC);
  llvm::raw_fd_ostream owner(descriptor, /*shouldClose=*/true);
  std::string file = formatv("/proc/{0}/fd/{1}", getpid(), descriptor);
  std::vector<std::string> words = flagsFor(steps);
  llvm::append_values(words, "-o", file);
  ToolResult result = runTool(words, budget, text);
  StringRef complaint = result.printed;
  if (!isXdsl && result.exitCode() == 2 &&
      complaint.contains("unrecognized arguments")) {
    isXdsl = true;
    return run(text, steps, budget);
  }
  // As on the tool's own command line, a pass on functions is nested unasked.
  if (!isXdsl && result.exitCode() == 1 && !steps.empty() &&
      steps.back().anchors.empty()) {
    StringRef anchor =
        complaint.split("restricted to '").second.split('\'').first;
    if (!anchor.empty() || complaint.contains(" to schedule ")) {
      std::vector<PipelineStep> nested = steps;
      nested.back().anchors = {anchor.empty() ? "func.func" : anchor.str()};
      return run(text, nested, budget);
    }
  }
  // A script around a tool may not pass `-o` on.
  if (auto written = readFile(file); written->getBufferSize())
    result.output = written->getBuffer();
  return result;
}

std::string OptTool::reproducer(StringRef text,
                                ArrayRef<PipelineStep> steps) const {
  std::string quoted;
  llvm::raw_string_ostream os(quoted);
  llvm::printEscapedString(
      isXdsl ? xdslPassOf(steps.back()) : pipelineOfLast(steps), os);
  if (isXdsl)
    return formatv("// RUN: xdsl-opt %s -p \"{0}\"\n{1}\n", quoted,
                   text.rtrim());
  return formatv("{0}\n\n{{-#\n  external_resources: {{\n    mlir_reproducer: "
                 "{{\n      pipeline: \"{1}\",\n      disable_threading: "
                 "true,\n      verify_each: true\n    }\n  }\n#-}\n",
                 text.rtrim(), quoted);
}

StringRef complaintOf(const ToolResult &result) {
  StringRef printed = StringRef(result.printed).trim();
  if (printed.empty())
    return "it says nothing";
  if (!printed.contains("Traceback (most recent call last)"))
    return printed.split('\n').first;
  // Python names the exception after the last frame.
  auto lines = llvm::split(printed.rsplit("\n  File ").second, '\n');
  for (StringRef line : llvm::drop_begin(lines))
    if (!line.empty() && !line.starts_with(" "))
      return line;
  return printed.rsplit('\n').second;
}

OwningOpRef<ModuleOp> readToolOutput(StringRef text, StringRef source,
                                     MLIRContext &context,
                                     const Declarations *declarations) {
  OwningOpRef<ModuleOp> module =
      foreign::read(text, {"<output of the tool>", 1}, context, declarations);
  AttrTypeReplacer named;
  named.addReplacement([&](FileLineColLoc at) -> Attribute {
    return at.getFilename() != "<stdin>" || source.empty()
               ? at
               : FileLineColLoc::get(&context, source, at.getLine(),
                                     at.getColumn());
  });
  named.recursivelyReplaceElementsIn(*module, /*replaceAttrs=*/false,
                                     /*replaceLocs=*/true);
  return module;
}

} // namespace nform
