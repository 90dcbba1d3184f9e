#ifndef NFORM_TOOLS_NFORM_COMMAND_H
#define NFORM_TOOLS_NFORM_COMMAND_H

#include "nform/Session.h"
#include "support/Report.h"
#include "support/lit/FileParts.h"
#include "support/lit/RunLines.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace nform::cli {

struct Flag {
  /// With its dashes: `--form`, `-o`.
  StringRef name;
  /// What the help calls its value, or empty for a switch.
  StringRef value;
  StringRef help;
};

class Invocation;

struct Command {
  StringRef name;
  /// What follows the name in the usage line.
  StringRef usage;
  StringRef summary;
  unsigned minOperands, maxOperands;
  /// Its flags, besides sharedFlags().
  std::vector<Flag> flags;
  /// Does the work. Throws an InputError on bad input.
  Outcome (*run)(Invocation &);
  /// Whether it can work on each part of a file with `// -----` lines.
  bool takesParts = false;
  /// Whether `--timeout` and `--memory` are for each step, and not the whole.
  bool limitsAreForSteps = false;

  /// Such a command serves the Python package, and is not offered to users.
  bool isPrivate() const { return name.starts_with("py-"); }
};

/// A static object of this type adds a command to the program.
struct CommandRegistration {
  explicit CommandRegistration(Command command);
};

const std::map<StringRef, Command> &allCommands();
ArrayRef<Flag> sharedFlags();
/// Those that `mlir-opt` has too.
ArrayRef<Flag> mlirFlags();
std::vector<Flag> allFlagsOf(const Command &command);

/// One run of a command: its arguments, and what it has to say.
class Invocation {
public:
  /// `out` stands for standard output. `ownDialects` are a user's.
  explicit Invocation(raw_ostream &out = llvm::outs(),
                      const DialectRegistry *ownDialects = nullptr)
      : out(out), ownDialects(ownDialects) {}

  /// An invocation that has nothing to say yet, and would say it in the same
  /// way.
  Invocation withSameOutput() const;

  /// Reads the words after the command's name.
  void parse(const Command &command, ArrayRef<StringRef> words);

  /// Runs the command: once, or for each part of the files that it reads.
  Outcome execute(function_ref<Outcome()> command);

  bool has(StringRef flag) const { return !values(flag).empty(); }
  /// Each value given to a flag, in order.
  ArrayRef<std::string> values(StringRef flag) const;
  /// The last value given to a flag.
  std::string value(StringRef flag, StringRef fallback = "") const;
  /// The same, for a flag that says what to check. A second value is bad usage,
  /// as the first would go unchecked.
  std::string sole(StringRef flag) const;
  /// The same, for such a flag that must be given.
  std::string required(StringRef flag) const;
  /// The last value of a flag that takes one of `choices`, by default the
  /// first.
  std::string choice(StringRef flag, ArrayRef<std::string> choices) const;
  /// The same, for a flag that takes a whole number.
  uint64_t number(StringRef flag, uint64_t fallback) const;
  /// The same, for a flag that is given and takes a time.
  double seconds(StringRef flag) const;

  /// The context for all IR. MLIR's diagnostics in it go to `report`.
  MLIRContext &context();
  /// A session for that context, with the options and the files after `--load`.
  Session session();
  /// The file, or the part of it that the command is being run for.
  OwningOpRef<ModuleOp> readModule(StringRef path);
  /// The path of the program after `--opt`, or of `mlir-opt-22`, or nothing.
  std::string optTool() const;
  /// Whether files may be of another version of MLIR, or in a syntax that only
  /// that program knows; and whether one was read through it.
  bool readsForeignIr = false, wasReadThroughTool = false;
  /// The text of the module that was read last, unless it was bytecode.
  std::string lastText;

  /// A file of MLIR, which is read once.
  struct Input {
    std::unique_ptr<llvm::MemoryBuffer> contents;
    lit::RunLines runLines;
    /// One, unless the file is to be split.
    std::vector<FilePart> parts;
  };
  const Input &input(StringRef path);
  lit::RunLines runLinesOf(StringRef text, StringRef path) const;
  /// Whether a file that was read is split, and the command runs for each part.
  bool isInParts() const { return partCount > 1; }

  /// Delivers the command's product: to the file after `-o`, else to standard
  /// output. Where that holds JSON or SARIF, it is the field `output`.
  void emit(StringRef product);
  /// The same for IR, in the syntax that the flags ask for.
  void emit(ModuleOp module);
  bool isText() const { return format == "text"; }
  /// Prints a line for people on standard output, in the text format only.
  void say(const Twine &line) const;

  /// Prints the report, and returns the exit code. Messages go to `messages`.
  int finish(Outcome outcome, raw_ostream &messages = llvm::errs());
  int exitCode(Outcome outcome) const;
  /// Overrules `--unknown warn`, for a fault of nform's own.
  void failOnUnknown() { unknownFails = true; }

  std::vector<std::string> operands;
  Options options;
  Report report;
  /// False where nform runs as a library.
  bool endsProcess = false;
  /// Whether `say` prints nothing, for a run within a command.
  bool isQuiet = false;
  /// The files of evidence that are written. A later part leaves them alone.
  llvm::StringSet<> savedEvidence;

private:
  void readSharedFlags();
  void readPassFlags(ArrayRef<StringRef> words, ArrayRef<std::string> names);

  OwningOpRef<ModuleOp> parse(StringRef text, const Input &file);
  OwningOpRef<ModuleOp> parseThroughTool(StringRef text, StringRef name);
  bool mustSplit(const Input &file);
  Outcome executePart(function_ref<Outcome()> command);
  /// Nothing for a part that is not meant to be run.
  std::optional<Outcome> settlePart(Outcome outcome);
  void deliver(StringRef product);

  raw_ostream &out;
  const DialectRegistry *ownDialects;
  std::map<std::string, std::vector<std::string>, std::less<>> given;
  std::string format = "text", color = "auto";
  bool unknownFails = true, takesParts = false;
  std::unique_ptr<MLIRContext> mlirContext;
  std::map<std::string, Input, std::less<>> inputs;
  size_t part = 0, partCount = 1;
  /// The parts of this number, in each file that is split.
  std::vector<std::pair<std::string, FilePart>> currentParts;
  /// What the parts have emitted. All of it is written, or none.
  std::vector<std::string> products;
};

/// Adds the findings and assumptions of one of several runs to `whole`, and its
/// fields and verdict to the list `key`.
void addRun(Report &whole, StringRef key, Report run, Outcome outcome);

/// What becomes of a run that ended in bad input, on `parts` that go together.
/// If they expect errors, it is unknown where it met others or left a step
/// open, and else nothing: the part is not meant to be run.
std::optional<Outcome> settleExpectedErrors(ArrayRef<FilePart> parts,
                                            Report &run);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_COMMAND_H
