#include "tools/nform/Help.h"

namespace nform::cli {

/// test/lit/files/usage.test runs each of these, on files of these names.
static constexpr StringRef helpExamples[] = {
    "forms perfect-nest",
    "forms --graph > forms.dot",
    "check kernel.mlir --form affine",
    "normalize kernel.mlir --form perfect-nest --verify -o nest.mlir",
    "verify before.mlir after.mlir --witness witness.json",
    "verify kernel.mlir --pipeline 'affine-loop-invariant-code-motion,cse'",
    "verify lit-test.mlir",
    "certify rules.nf",
    "lint schedule.mlir",
    "lint schedule.mlir --payload nest.mlir --format sarif",
    "apply schedule.mlir kernel.mlir --explain --verify",
    "compile kernel.mlir --target shared -o kernel.so",
    "compile kernel.mlir --target cuda --verify -o kernel.cu",
    "run kernel.mlir --schedule schedule.mlir --size 64",
    "schedule -o my-schedule.mlir",
    "fuzz --form folded --runs 20 -o campaign",
    "completion bash",
};

static void printFlags(raw_ostream &os, StringRef title, ArrayRef<Flag> flags) {
  if (!flags.empty())
    os << '\n' << title << ":\n";
  for (const Flag &flag : flags)
    os << formatv("  {0,-29} {1}\n", (flag.name + " " + flag.value).str(),
                  flag.help);
}

void printOverview(raw_ostream &os) {
  os << "nform: normal forms and proofs for MLIR transforms\n\n";
  for (const auto &[name, command] : allCommands())
    if (!command.isPrivate())
      os << formatv("  {0,-11} {1}\n", name, command.summary);
  os << "\nExit codes: 0 proved or passed, 1 violated or refuted, 2 bad input, "
        "3 unknown.\n'nform COMMAND --help' has examples, and the flags.\n";
}

void printHelp(const Command &command, raw_ostream &os) {
  os << "usage: nform " << command.name << ' ' << command.usage << "\n\n"
     << command.summary << ".\n\nExamples:\n";
  for (StringRef example : helpExamples)
    if (example.split(' ').first == command.name)
      os << "  nform " << example << '\n';
  printFlags(os, "Flags", command.flags);
  printFlags(os, "Shared flags", sharedFlags());
  printFlags(os, "As in mlir-opt", mlirFlags());
}

} // namespace nform::cli
