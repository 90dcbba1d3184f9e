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

/// Each field goes as a message, and then the exit code.
static int sendResult(const Result &result, const Channel &parent) {
  for (const std::string &field :
       {result.output, result.messages, result.json,
        std::to_string(static_cast<int>(result.verdict)),
        std::to_string(result.exitCode)})
    parent.send(field);
  return 0;
}

Result run(const Words &words, const DialectRegistry &dialects) {
  std::string output;
  llvm::raw_string_ostream out(output);
  cli::Invocation invocation(out, &dialects);
  // There a step may crash, or be stopped, and take nothing with it.
  ChildResult child = runIsolated({}, [&](const Channel &parent) {
    cli::runWords(invocation,
                  std::vector<StringRef>(words.begin(), words.end()),
                  [&](cli::Invocation &ended, Outcome outcome) {
                    return sendResult(finish(ended, outcome, output), parent);
                  });
  });
  std::vector<std::string> &fields = child.messages;
  if (fields.size() == 5)
    return {static_cast<Verdict>(std::stoi(fields[3])), std::stoi(fields[4]),
            std::move(fields[0]), child.printed + fields[1],
            std::move(fields[2])};
  invocation.report.add(Finding::error({}, "nform " + child.describe()));
  return finish(invocation, Outcome::Unknown, output);
}

int main(int argc, char **argv, const DialectRegistry &dialects) {
  return cli::runProgram(std::vector<StringRef>(argv + 1, argv + argc),
                         &dialects);
}

} // namespace nform::api
