#include "support/lit/OptCommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace nform::lit {

std::string passOfFlag(StringRef flag) {
  auto [name, options] = flag.ltrim('-').split('=');
  return options.empty() ? name.str() : (name + "{" + options + "}").str();
}

/// Takes `builtin.module(` off the front of a pipeline, if it is there.
static bool consumeModuleAnchor(StringRef &pipeline) {
  auto [anchor, rest] = pipeline.split('(');
  if (anchor.trim() != "builtin.module" && anchor.trim() != "any")
    return false;
  pipeline = rest;
  return true;
}

std::string joinPasses(ArrayRef<std::string> passes) {
  std::string joined = llvm::join(passes, ",");
  // A nested module in front would be taken for the top one.
  StringRef front = joined;
  return consumeModuleAnchor(front) ? "builtin.module(" + joined + ")" : joined;
}

/// The flags of `mlir-opt` whose value may be the next word.
static bool takesOptValue(StringRef name) {
  return name.starts_with("remarks-") || name.ends_with("-if-larger") ||
         llvm::is_contained({"o",
                             "p",
                             "pass-pipeline",
                             "passes",
                             "t",
                             "target",
                             "debug-only",
                             "emit-bytecode-version",
                             "irdl-file",
                             "load-dialect-plugin",
                             "load-pass-plugin",
                             "log-actions-to",
                             "log-mlir-actions-filter",
                             "mlir-diagnostic-verbosity-level",
                             "mlir-generate-reproducer",
                             "mlir-output-format",
                             "mlir-pass-pipeline-crash-reproducer",
                             "mlir-pass-statistics-display",
                             "mlir-print-ir-after",
                             "mlir-print-ir-before",
                             "mlir-print-ir-tree-dir",
                             "mlir-timing-display",
                             "output-split-marker",
                             "remark-format",
                             "remark-policy"},
                            name);
}

/// Its other flags that name no pass, and leave alone what the passes do.
static bool isNeutralOptSwitch(StringRef name) {
  return name.starts_with("mlir-print-") || name.starts_with("mlir-disable-") ||
         llvm::is_contained(
             {"", "debug", "dump-pass-pipeline",
              "elide-resource-data-from-bytecode", "emit-bytecode",
              "mlir-pass-pipeline-local-reproducer", "mlir-pass-statistics",
              "mlir-pretty-debuginfo", "mlir-timing",
              "mlir-use-nameloc-as-prefix", "no-implicit-module",
              "verify-diagnostics", "verify-each", "verify-roundtrip",
              // xDSL's.
              "disable-verify", "parsing-diagnostics", "print-between-passes",
              "print-debuginfo", "print-no-properties", "print-op-generic",
              "time-passes"},
             name);
}

void OptCommand::addPass(StringRef pass, StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  std::string text;
  for (StringRef rest = pass.trim(); !rest.empty();) {
    StringRef name = rest.take_front(
        1 + rest.drop_front()
                .take_while([](char c) { return llvm::isAlnum(c) || c == '_'; })
                .size());
    if (rest.consume_front("%%")) {
      text += '%';
      continue;
    }
    if (name == "%s") {
      text += path;
    } else if (name == "%S" || name == "%p") {
      text += folder.empty() ? "." : folder;
    } else if (StringRef("%$`").contains(name.front())) {
      problem = ("nform cannot expand '" + pass + "'").str();
      return;
    } else {
      text += name;
    }
    rest = rest.drop_front(name.size());
  }
  if (!text.empty())
    passes.push_back(std::move(text));
}

OptCommand::OptCommand(ArrayRef<std::string> arguments, StringRef path) {
  while (!arguments.empty()) {
    StringRef word = arguments.consume_front();
    if (word == "-" || !word.starts_with("-")) {
      operands.push_back(word.str());
      continue;
    }
    auto [name, value] = word.ltrim('-').split('=');
    if (takesOptValue(name) && !word.contains('=') && !arguments.empty())
      value = arguments.consume_front();
    if (name == "o") {
      output = value;
    } else if (name == "pass-pipeline" || name == "p" || name == "passes") {
      StringRef inside = value.rtrim();
      addPass(consumeModuleAnchor(inside) && inside.consume_back(")") ? inside
                                                                      : value,
              path);
    } else if (name == "allow-unregistered-dialect") {
      allowsUnregistered = true;
    } else if (name == "split-input-file" &&
               (value.empty() || value == "// -----")) {
      splitsFile = true;
    } else if ((name == "t" || name == "target") && value != "mlir") {
      problem =
          ("nform does not check the output for the target " + value).str();
    } else if (takesOptValue(name) || isNeutralOptSwitch(name)) {
      continue;
    } else if (name.starts_with("mlir-") || name == "split-input-file" ||
               name == "run-reproducer") {
      problem = ("nform does not follow the flag '" + word + "'").str();
    } else {
      addPass(passOfFlag(word), path);
    }
  }
}

} // namespace nform::lit
