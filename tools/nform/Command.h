#ifndef NFORM_TOOLS_NFORM_COMMAND_H
#define NFORM_TOOLS_NFORM_COMMAND_H

#include "support/Options.h"
#include "support/Report.h"

#include "mlir/IR/OwningOpRef.h"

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
};

/// A static object of this type adds a command to the program.
struct CommandRegistration {
  explicit CommandRegistration(Command command);
};

const std::map<StringRef, Command> &allCommands();
ArrayRef<Flag> sharedFlags();

/// One run of a command: its arguments, and what it has to say.
class Invocation {
public:
  /// Reads the words after the command's name.
  void parse(const Command &command, ArrayRef<StringRef> words);

  bool has(StringRef flag) const { return !values(flag).empty(); }
  /// Each value given to a flag, in order.
  ArrayRef<std::string> values(StringRef flag) const;
  /// The last value given to a flag.
  std::string value(StringRef flag, StringRef fallback = "") const;
  /// The same, for a flag that must be given.
  std::string required(StringRef flag) const;
  /// The same, for a flag that takes one of `choices`, by default the first.
  std::string choice(StringRef flag, ArrayRef<std::string> choices) const;
  /// The same, for a flag that takes a whole number.
  uint64_t number(StringRef flag, uint64_t fallback) const;

  /// The context for all IR. MLIR's diagnostics in it go to `report`.
  MLIRContext &context();
  OwningOpRef<ModuleOp> readModule(StringRef path);

  /// Delivers the command's product: to the file after `-o`, else to standard
  /// output. Where that holds JSON or SARIF, it is the field `output`.
  void emit(StringRef product);
  /// Prints a line for people on standard output, in the text format only.
  void say(const Twine &line) const;

  /// Prints the report, and returns the exit code.
  int finish(Outcome outcome);

  std::vector<std::string> operands;
  Options options;
  Report report;

private:
  void readSharedFlags();
  bool isText() const { return format == "text"; }

  std::map<std::string, std::vector<std::string>, std::less<>> given;
  std::string format = "text";
  bool unknownFails = true;
  std::unique_ptr<MLIRContext> mlirContext;
};

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_COMMAND_H
