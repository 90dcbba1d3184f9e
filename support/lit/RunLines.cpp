#include "support/lit/RunLines.h"

#include "support/lit/OptCommand.h"
#include "support/lit/Script.h"
#include "support/lit/Shell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace nform::lit {
namespace {

/// What a file or a pipe holds: the test's IR after these passes. Nothing if it
/// holds something else.
using Contents = std::optional<std::vector<std::string>>;

/// Follows the test's IR through the commands of a script.
class IrTracker {
public:
  IrTracker(RunLines &result, StringRef path) : result(result), path(path) {}
  void follow(const ScriptLine &line);

private:
  /// Each returns what the command writes to standard output.
  Contents runCommand(ArrayRef<std::string> words, const Contents &input);
  Contents runOpt(StringRef tool, const OptCommand &opt, const Contents &input,
                  bool expectsFailure);
  Contents runUtility(StringRef program, ArrayRef<std::string> arguments,
                      const Contents &input);
  Contents contentsOf(StringRef file, const Contents &input) const {
    return file == "-" ? input : files.lookup(file);
  }
  void complain(const Twine &why) {
    if (current.problem.empty())
      current.problem = why.str();
  }

  RunLines &result;
  StringRef path;
  llvm::StringMap<Contents> files{{"%s", Contents(std::in_place)}};
  ScriptLine current;
  bool callsOpt = false;
};

} // namespace

/// The words of the command that `not`, `env` and the like start.
static ArrayRef<std::string> withoutWrappers(ArrayRef<std::string> words,
                                             bool &expectsFailure) {
  auto isSetting = [](StringRef word) {
    return word.contains('=') && llvm::isAlpha(word.front());
  };
  while (!words.empty()) {
    StringRef word = words.front();
    bool negates = word == "not" || word == "!";
    if (!negates && word != "env" && word != "time" && word != "timeout" &&
        !isSetting(word))
      break;
    expectsFailure ^= negates;
    words = words.drop_front();
    while (!words.empty() && StringRef(words.front()).starts_with("-"))
      words =
          words.drop_front(words.front() == "-u" && words.size() > 1 ? 2 : 1);
    if (word == "timeout" && !words.empty())
      words = words.drop_front();
  }
  return words;
}

static bool isOptProgram(StringRef program) {
  auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("-_.").contains(c);
  };
  // `mlir-transform-opt` runs a script that no flag names.
  return program.contains("-opt") && !program.contains("transform-opt") &&
         llvm::all_of(program, isPlain);
}

/// Whether the program is known to run no pass, and no other program.
static bool isUtility(StringRef program) {
  return llvm::is_contained({":",           "FileCheck", "[",
                             "cat",         "cd",        "cmp",
                             "count",       "cp",        "cut",
                             "diff",        "echo",      "export",
                             "false",       "filecheck", "grep",
                             "head",        "lli",       "ls",
                             "mkdir",       "mv",        "printf",
                             "rm",          "sed",       "sort",
                             "tail",        "tee",       "test",
                             "touch",       "tr",        "true",
                             "uniq",        "wc",        "mlir-cpu-runner",
                             "mlir-runner", "split-file"},
                            program);
}

/// False for a word that may stand for flags: a response file, a variable, or a
/// substitution of lit's configuration.
static bool isFileName(StringRef word) {
  return word.starts_with("%t") || word.starts_with("%S/") || word == "%s" ||
         word.find_first_of("%$`@") == StringRef::npos;
}

Contents IrTracker::runOpt(StringRef tool, const OptCommand &opt,
                           const Contents &input, bool expectsFailure) {
  callsOpt = true;
  complain(opt.problem);
  Contents ir = opt.operands.empty() ? input : std::nullopt;
  for (const std::string &operand : opt.operands) {
    if (Contents given = contentsOf(operand, input); given && !ir)
      ir = given;
    else if (opt.operands.size() > 1 || !isFileName(operand))
      complain("nform cannot tell what '" + operand + "' stands for");
  }
  if (!ir && !opt.passes.empty())
    complain("nform cannot trace the input of " + tool + " to this file");
  if (ir) {
    result.splitsFile |= opt.splitsFile;
    result.allowsUnregistered |= opt.allowsUnregistered;
  }
  if (ir && !opt.passes.empty()) {
    // A run that this one carries on needs no check of its own.
    std::vector<RunLine> &runs = result.runs;
    if (!runs.empty() && runs.back().line == current.line &&
        runs.back().pipeline == joinPasses(*ir))
      runs.pop_back();
    llvm::append_range(*ir, opt.passes);
    runs.push_back({current.line, joinPasses(*ir), expectsFailure});
    if (!llvm::is_contained(llvm::make_first_range(result.tools), tool))
      result.tools.emplace_back(tool, current.line);
  }
  if (opt.output == "-")
    return ir;
  files[opt.output] = ir;
  return std::nullopt;
}

Contents IrTracker::runUtility(StringRef program,
                               ArrayRef<std::string> arguments,
                               const Contents &input) {
  auto isFlag = [](StringRef word) {
    return word.starts_with("-") && word != "-";
  };
  SmallVector<StringRef> operands;
  for (StringRef word : arguments) {
    if (word.contains("$(") || word.contains('`'))
      complain("nform cannot expand '" + word + "'");
    if (!isFlag(word))
      operands.push_back(word);
  }
  bool isPlain = operands.size() == arguments.size();
  if (program == "cat" && isPlain && operands.size() <= 1)
    return contentsOf(operands.empty() ? "-" : operands.front(), input);
  if ((program == "cp" || program == "mv") && operands.size() == 2) {
    Contents copied = files.lookup(operands[0]);
    files[operands[1]] = copied;
  }
  bool editsInPlace =
      program == "sed" && llvm::any_of(arguments, [](StringRef word) {
        return word.starts_with("-i") || word.starts_with("--in-place");
      });
  if (program == "tee" || editsInPlace)
    for (StringRef file : operands)
      files[file] = isPlain ? input : std::nullopt;
  return program == "tee" ? input : std::nullopt;
}

Contents IrTracker::runCommand(ArrayRef<std::string> words,
                               const Contents &input) {
  bool expectsFailure = false;
  words = withoutWrappers(words, expectsFailure);
  if (words.empty())
    return std::nullopt;
  StringRef program = llvm::sys::path::filename(words.front());
  if (isOptProgram(program))
    return runOpt(program, OptCommand(words.drop_front(), path), input,
                  expectsFailure);
  if (isUtility(program.rtrim("0123456789").rtrim('-')))
    return runUtility(program, words.drop_front(), input);
  complain("nform does not know what '" + words.front() + "' does");
  return std::nullopt;
}

void IrTracker::follow(const ScriptLine &line) {
  current = line;
  callsOpt = false;
  std::optional<std::vector<ShellCommand>> commands = parseShell(line.command);
  if (!commands) {
    complain("it is no command of lit's shell");
    commands.emplace();
  }
  Contents pipe;
  for (const ShellCommand &command : *commands) {
    Contents output =
        runCommand(command.words,
                   command.input.empty() ? pipe : files.lookup(command.input));
    if (!command.output.empty())
      files[command.output] = command.appends ? std::nullopt : output;
    pipe = command.isPiped && command.output.empty() ? output : std::nullopt;
  }

  bool hasRun = !result.runs.empty() && result.runs.back().line == line.line;
  Position at(path.str(), line.line, 1);
  if (!current.problem.empty()) {
    if (!hasRun)
      result.runs.push_back({line.line});
    result.runs.back().problem = current.problem;
  } else if (line.isPastEnd) {
    result.notes.push_back(
        Finding::note(at, "lit does not run this line, which follows END."));
  } else if (callsOpt && !hasRun) {
    result.notes.push_back(Finding::note(at, "this line runs no pass"));
  }
}

RunLines::RunLines(StringRef text, StringRef path,
                   const ConfigSubstitutions &configured) {
  IrTracker tracker(*this, path);
  for (const ScriptLine &line : readScript(text, configured))
    tracker.follow(line);
}

} // namespace nform::lit
