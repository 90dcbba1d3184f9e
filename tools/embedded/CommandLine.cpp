#include "nform/CommandLine.h"

#include "support/Isolate.h"
#include "tools/nform/Driver.h"

namespace nform::api {

/// Ends a command that has printed `output`.
static Result finish(cli::Invocation &ended, Outcome outcome,
                     const std::string &output) {
  Result result;
  llvm::raw_string_ostream messages(result.messages), json(result.json);
  ended.report.printJson(json, outcome);
  result.exitCode = ended.finish(outcome, messages);
  result.output = output;
  result.verdict = outcome == Outcome::Proved    ? Verdict::Proved
                   : outcome == Outcome::Passed  ? Verdict::Passed
                   : outcome == Outcome::Refuted ? Verdict::Refuted
                                                 : Verdict::Unknown;
  return result;
}

static void serialize(auto &archive, Result &result) {
  archive(result.verdict, result.exitCode, result.output, result.messages,
          result.json);
}

Result run(const Words &words, const DialectRegistry &dialects) {
  std::string output;
  llvm::raw_string_ostream out(output);
  cli::Invocation invocation(out, &dialects);
  // There a step may crash, or be stopped, and take nothing with it.
  auto child = runIsolated<Result>({}, [&](auto parent) {
    cli::runWords(invocation,
                  std::vector<StringRef>(words.begin(), words.end()),
                  [&](cli::Invocation &ended, Outcome outcome) {
                    parent.send(finish(ended, outcome, output));
                    return 0;
                  });
  });
  if (!child.messages.empty()) {
    child.messages[0].messages.insert(0, child.printed);
    return child.messages[0];
  }
  invocation.report.add(Finding::error({}, "nform " + child.describe()));
  return finish(invocation, Outcome::Unknown, output);
}

int main(int argc, char **argv, const DialectRegistry &dialects) {
  return cli::runProgram(std::vector<StringRef>(argv + 1, argv + argc),
                         &dialects);
}

} // namespace nform::api
