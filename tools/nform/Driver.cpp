#include "tools/nform/Driver.h"

#include "library/Guard.h"
#include "support/Crash.h"
#include "support/InputError.h"
#include "support/Solvers.h"
#include "support/Version.h"
#include "support/Watchdog.h"
#include "tools/nform/Help.h"

namespace nform::cli {

static const Command &findCommand(StringRef name) {
  if (auto found = allCommands().find(name); found != allCommands().end())
    return found->second;
  std::vector<std::string> names;
  for (StringRef known : llvm::make_first_range(allCommands()))
    names.push_back(known.str());
  throw InputError({},
                   "unknown command '" + name + "'" + suggestName(name, names));
}

static Outcome runGuarded(Invocation &invocation,
                          function_ref<Outcome()> work) {
  Outcome outcome = Outcome::BadInput;
  std::optional<Failure> failure = guardCall([&] { outcome = work(); });
  if (!failure)
    return outcome;
  invocation.report.add(failure->finding);
  invocation.failOnUnknown();
  return failure->outcome;
}

int runWords(Invocation &invocation, ArrayRef<StringRef> words,
             function_ref<int(Invocation &, Outcome)> finish) {
  CrashReporter reporter([&](Finding crash) {
    invocation.report.add(std::move(crash));
    return finish(invocation, Outcome::Refuted);
  });
  return finish(invocation, runGuarded(invocation, [&] {
                  const Command &command =
                      findCommand(words.empty() ? "" : words.front());
                  invocation.parse(command, words.drop_front());
                  auto run = [&] { return command.run(invocation); };
                  if (command.limitsAreForSteps)
                    return invocation.execute(run);
                  // The work goes on meanwhile, so its report is not to be
                  // touched.
                  Invocation spare = invocation.withSameOutput();
                  Watchdog watchdog(invocation.options.budget,
                                    [&](Finding overrun) {
                                      spare.report.add(std::move(overrun));
                                      return finish(spare, Outcome::Unknown);
                                    });
                  return invocation.execute(run);
                }));
}

int runProgram(ArrayRef<StringRef> words, const DialectRegistry *ownDialects) {
  auto asksForHelp = [](StringRef word) {
    return word == "--help" || word == "-h";
  };
  if (words.empty() || asksForHelp(words.front())) {
    printOverview(words.empty() ? llvm::errs() : llvm::outs());
    return words.empty() ? 2 : 0;
  }
  if (words.front() == "--version") {
    llvm::outs() << "nform " NFORM_VERSION "\nMLIR " LLVM_VERSION_STRING "\n"
                 << solverVersions();
    return 0;
  }
  if (auto command = allCommands().find(words.front());
      command != allCommands().end() && llvm::any_of(words, asksForHelp)) {
    printHelp(command->second, llvm::outs());
    return 0;
  }
  Invocation invocation(llvm::outs(), ownDialects);
  invocation.endsProcess = true;
  return runWords(invocation, words, [](Invocation &ended, Outcome outcome) {
    return ended.finish(outcome);
  });
}

} // namespace nform::cli
