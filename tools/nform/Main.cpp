#include "support/Version.h"
#include "tools/nform/Command.h"

#include "llvm/Support/thread.h"

namespace nform::cli {

static void printFlags(ArrayRef<Flag> flags) {
  for (const Flag &flag : flags)
    llvm::outs() << formatv("  {0,-28} {1}\n",
                            (flag.name + " " + flag.value).str(), flag.help);
}

static void printOverview(raw_ostream &os) {
  os << "nform: normal forms and proofs for MLIR transforms\n\n";
  for (const auto &[name, command] : allCommands())
    os << formatv("  {0,-10} {1}\n", name, command.summary);
  os << "\nExit codes: 0 proved or passed, 1 violated or refuted, 2 bad input, "
        "3 unknown.\n'nform COMMAND --help' lists a command's flags.\n";
}

static void printHelp(const Command &command) {
  llvm::outs() << "usage: nform " << command.name << ' ' << command.usage
               << "\n\n"
               << command.summary << ".\n\n";
  printFlags(command.flags);
  llvm::outs() << "\nShared flags:\n";
  printFlags(sharedFlags());
}

static const Command &findCommand(StringRef name) {
  if (auto found = allCommands().find(name); found != allCommands().end())
    return found->second;
  std::vector<std::string> names;
  for (StringRef known : llvm::make_first_range(allCommands()))
    names.push_back(known.str());
  throw InputError({},
                   "unknown command '" + name + "'" + suggestName(name, names));
}

static int runProgram(ArrayRef<StringRef> words) {
  auto asksForHelp = [](StringRef word) {
    return word == "--help" || word == "-h";
  };
  if (words.empty() || asksForHelp(words.front())) {
    printOverview(words.empty() ? llvm::errs() : llvm::outs());
    return words.empty() ? 2 : 0;
  }
  if (words.front() == "--version") {
    llvm::outs() << "nform " NFORM_VERSION "\n";
    return 0;
  }
  Invocation invocation;
  try {
    const Command &command = findCommand(words.consume_front());
    if (llvm::any_of(words, asksForHelp)) {
      printHelp(command);
      return 0;
    }
    invocation.parse(command, words);
    return invocation.finish(command.run(invocation));
  } catch (const InputError &error) {
    invocation.report.add(error.finding);
    return invocation.finish(Outcome::BadInput);
  } catch (const std::exception &error) {
    invocation.report.add(
        Finding::error({}, Twine("internal error: ") + error.what()));
    (void)invocation.finish(Outcome::Unknown);
    return 3;
  }
}

} // namespace nform::cli

int main(int argc, char **argv) {
  // Parsers and proofs recurse as deep as their input is nested.
  constexpr unsigned stackSize = 1U << 30;
  std::vector<llvm::StringRef> words(argv + 1, argv + argc);
  int code = 0;
  llvm::thread(std::optional(stackSize), [&] {
    code = nform::cli::runProgram(words);
  }).join();
  return code;
}
