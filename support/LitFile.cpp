#include "support/LitFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

namespace nform {

bool FilePart::isBlank() const {
  return llvm::all_of(llvm::split(text, '\n'), [](StringRef content) {
    content.consume_front("\xEF\xBB\xBF");
    return content.trim().empty() || content.ltrim().starts_with("//");
  });
}

std::vector<FilePart> splitAtMarkers(StringRef text) {
  std::vector<FilePart> parts{{1, text}};
  unsigned line = 0;
  for (StringRef content : llvm::split(text, '\n')) {
    if (++line == 1 || content.trim() != "// -----")
      continue;
    StringRef &last = parts.back().text;
    StringRef rest = last.drop_front(content.data() - last.data());
    last = last.drop_back(rest.size());
    parts.push_back({line, rest});
  }
  return parts;
}

std::string passOfFlag(StringRef flag) {
  auto [name, options] = flag.ltrim('-').split('=');
  return options.empty() ? name.str() : (name + "{" + options + "}").str();
}

/// Whether a flag of `mlir-opt` is one of its own, and so names no pass.
static bool isDriverFlag(StringRef name) {
  return name.starts_with("mlir-") || name.starts_with("debug") ||
         name.starts_with("verify-") || name.starts_with("load-") ||
         name.starts_with("emit-") || name.starts_with("log-") ||
         name.starts_with("remark") ||
         llvm::is_contained({"", "o", "split-input-file", "output-split-marker",
                             "allow-unregistered-dialect", "no-implicit-module",
                             "dump-pass-pipeline", "irdl-file",
                             "run-reproducer"},
                            name);
}

/// What is inside `builtin.module(...)`, so that pipelines can be joined.
static StringRef withoutModuleAnchor(StringRef pipeline) {
  StringRef inside = pipeline.trim();
  return (inside.consume_front("builtin.module(") ||
          inside.consume_front("any(")) &&
                 inside.consume_back(")")
             ? inside
             : pipeline;
}

static std::optional<RunLine> readCommand(StringRef command, unsigned line) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  SmallVector<const char *> tokens;
  llvm::cl::TokenizeGNUCommandLine(command, saver, tokens);
  SmallVector<StringRef> words(tokens.begin(), tokens.end());

  RunLine run{line};
  std::vector<std::string> passes;
  bool readsFile = false;
  for (ArrayRef<StringRef> rest = words; !rest.empty();) {
    ArrayRef<StringRef> stage = rest.take_until([](StringRef word) {
      return llvm::is_contained({"|", "&&", "||", ";"}, word);
    });
    if (stage.empty() || !stage.front().contains("-opt") ||
        !(readsFile || llvm::is_contained(stage, "%s")))
      break;
    readsFile = true;
    rest = rest.drop_front(stage.size());
    while (!stage.empty()) {
      StringRef word = stage.consume_front();
      auto [name, value] = word.ltrim('-').split('=');
      if (!word.starts_with("-"))
        continue;
      run.splitsFile |= name == "split-input-file";
      run.allowsUnregistered |= name == "allow-unregistered-dialect";
      if (name == "pass-pipeline" || name == "p") {
        if (value.empty() && !stage.empty())
          value = stage.consume_front();
        passes.push_back(withoutModuleAnchor(value).str());
      } else if (!isDriverFlag(name)) {
        passes.push_back(passOfFlag(word));
      }
    }
    if (rest.empty() || rest.consume_front() != "|")
      break;
  }
  llvm::erase(passes, "");
  run.pipeline = llvm::join(passes, ",");
  return readsFile ? std::optional(run) : std::nullopt;
}

std::vector<RunLine> readRunLines(StringRef text) {
  std::vector<RunLine> runs;
  if (!text.contains("RUN:"))
    return runs;
  std::string command;
  unsigned line = 0, start = 0;
  for (StringRef content : llvm::split(text, '\n')) {
    ++line;
    content.consume_front("\xEF\xBB\xBF");
    content = content.trim();
    if (!content.consume_front("//"))
      continue;
    content = content.ltrim("/ \t");
    if (!content.consume_front("RUN:"))
      continue;
    if (command.empty())
      start = line;
    bool goesOn = content.consume_back("\\");
    command += (content + " ").str();
    if (goesOn)
      continue;
    if (std::optional<RunLine> run = readCommand(command, start))
      runs.push_back(*run);
    command.clear();
  }
  return runs;
}

} // namespace nform
