// Reading the words of a command line.

#include "support/lit/OptCommand.h"
#include "tools/nform/Command.h"
#include "verify/ProofTrace.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

#include <unistd.h>

namespace nform::cli {

ArrayRef<Flag> sharedFlags() {
  static const Flag flags[] = {
      {"--format", "text|json|sarif", "How to report"},
      {"--timeout", "SECONDS", "Answer unknown after this time"},
      {"--budget", "N", "Answer unknown after this many solver steps"},
      {"--memory", "MB", "Answer unknown past this size (default 4096)"},
      {"--unknown", "fail|warn", "Whether unknown exits with 3 or with 0"},
      {"--load", "FILE.nf", "Load forms, rules and contracts"},
      {"--assume", "FACT", "Take a fact as given, such as 'arg0 >= 1'"},
      {"--may-alias", "", "Memref arguments may overlap"},
      {"--fma", "", "A multiply and an add may be fused or split"},
      {"--reassociate", "", "Float sums and products may be reordered"},
      {"--reals", "", "Floats are real numbers, with no rounding"},
      {"--prove-until", "loops|bufferized", "End the proof of steps there"},
      {"--trace-proof", "FILE",
       "Write each proof's tactics and solver queries here"},
      {"-j", "N", "Threads or processes (default: one for each core)"},
      {"--color", "auto|always|never", "Whether messages have colour"},
  };
  return flags;
}

ArrayRef<Flag> mlirFlags() {
  static const Flag flags[] = {
      {"--split-input-file", "", "Take each part between '// -----' alone"},
      {"--allow-unregistered-dialect", "", "Accept ops of unknown dialects"},
      {"--load-dialect-plugin", "FILE", "Load dialects from this library"},
      {"--load-pass-plugin", "FILE", "Load passes from this library"},
      {"--emit-bytecode", "", "Write IR as bytecode"},
      {"--mlir-print-op-generic", "", "Write IR in the generic syntax"},
      {"--mlir-print-debuginfo", "", "Write IR with its locations"},
      {"--mlir-print-local-scope", "", "Write IR without aliases"},
      {"--mlir-disable-threading", "", "The same as -j 1"},
  };
  return flags;
}

std::vector<Flag> allFlagsOf(const Command &command) {
  std::vector<Flag> flags = command.flags;
  llvm::append_range(flags, sharedFlags());
  llvm::append_range(flags, mlirFlags());
  return flags;
}

/// The name and the value in a word. As in LLVM's tools, a long name may have
/// one dash.
static std::pair<std::string, std::optional<StringRef>>
splitFlag(StringRef word) {
  if (word.size() > 2 && word.starts_with("-j") && llvm::isDigit(word[2]))
    return {"-j", word.drop_front(2)};
  auto [typed, value] = word.split('=');
  std::string name = typed.str();
  if (name.size() > 2 && name[1] != '-')
    name.insert(0, "-");
  if (name == "--pass-pipeline")
    name = "--pipeline";
  return {name, typed == word ? std::nullopt : std::optional(value)};
}

void Invocation::parse(const Command &command, ArrayRef<StringRef> words) {
  std::vector<Flag> flags = allFlagsOf(command);
  std::vector<std::string> names;
  names.reserve(flags.size());
  for (const Flag &flag : flags)
    names.push_back(flag.name.str());

  // Reading goes on past a mistake, to report it in the format asked for.
  std::vector<std::string> mistakes;
  SmallVector<StringRef> strangers;
  bool flagsEnded = false;
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (flagsEnded || word == "-" || !word.starts_with("-")) {
      operands.push_back(word.str());
      continue;
    }
    if (word == "--") {
      flagsEnded = true;
      continue;
    }
    auto [name, attached] = splitFlag(word);
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      strangers.push_back(word);
    else if (flags[index].value.empty() && attached)
      mistakes.push_back(name + " takes no value");
    else if (flags[index].value.empty() || attached)
      given[name].push_back(attached.value_or("").str());
    else if (words.empty())
      mistakes.push_back(name + " needs a value");
    else
      given[name].push_back(words.consume_front().str());
  }
  readSharedFlags();
  readPassFlags(strangers, names);
  if (!mistakes.empty())
    throw InputError({}, mistakes.front());
  if (operands.size() < command.minOperands ||
      operands.size() > command.maxOperands)
    throw InputError({}, "usage: nform " + command.name + " " + command.usage);
  if (llvm::count(operands, "-") > 1)
    throw InputError({}, "only one file can be read from standard input");
  if (has("--split-input-file") && !command.takesParts)
    throw InputError({}, "'" + command.name + "' cannot take a file in parts");
  if (has("--prove-until") && llvm::is_contained(names, "--verify") &&
      !has("--verify") && !command.isPrivate())
    report.add(Finding::warning({}, "nothing is proved without --verify"));
  takesParts = command.takesParts;
}

void Invocation::readPassFlags(ArrayRef<StringRef> words,
                               ArrayRef<std::string> names) {
  std::vector<std::string> passes;
  for (StringRef word : words) {
    // Passes are registered with the dialects.
    (void)context();
    StringRef typed = word.split('=').first, name = typed.ltrim('-');
    if (!llvm::is_contained(names, "--pipeline") ||
        !(PassInfo::lookup(name) || PassPipelineInfo::lookup(name)))
      throw InputError({}, "unknown flag '" + typed + "'" +
                               suggestName(typed, names));
    if (has("--pipeline"))
      throw InputError({}, typed + " cannot be used with --pipeline");
    passes.push_back(lit::passOfFlag(word));
  }
  if (!passes.empty())
    given["--pipeline"].push_back(llvm::join(passes, ","));
}

void Invocation::readSharedFlags() {
  format = choice("--format", {"text", "json", "sarif"});
  unknownFails = choice("--unknown", {"fail", "warn"}) == "fail";
  options.floats =
      floatModeOf(has("--fma"), has("--reassociate"), has("--reals"));
  options.mayAlias = has("--may-alias");
  options.assumptions = values("--assume");
  if (has("--prove-until"))
    options.proveUntil =
        choice("--prove-until", {"loops", "bufferized"}) == "loops"
            ? ProofEnd::Loops
            : ProofEnd::Bufferized;
  options.jobs = std::clamp<uint64_t>(
      number("-j", llvm::hardware_concurrency().compute_thread_count()), 1,
      1024);
  if (has("--mlir-disable-threading"))
    options.jobs = 1;
  color = choice("--color", {"auto", "always", "never"});
  options.budget.steps = number("--budget", 0);
  options.budget.memory = std::min<uint64_t>(number("--memory", 4096), 1 << 30)
                          << 20;
  if (has("--trace-proof"))
    ProofTrace::create(options.proofTrace = value("--trace-proof"));
  options.budget.countsHost = endsProcess;
  if (has("--timeout"))
    options.timeout.emplace(seconds("--timeout"));
  options = options.startingNow();
}

ArrayRef<std::string> Invocation::values(StringRef flag) const {
  auto found = given.find(flag);
  if (found == given.end())
    return {};
  return found->second;
}

std::string Invocation::value(StringRef flag, StringRef fallback) const {
  return has(flag) ? values(flag).back() : fallback.str();
}

std::string Invocation::sole(StringRef flag) const {
  if (!llvm::all_equal(values(flag)))
    throw InputError({}, flag + " can be given only once");
  return value(flag);
}

std::string Invocation::required(StringRef flag) const {
  if (!has(flag))
    throw InputError({}, flag + " is required");
  return sole(flag);
}

std::string Invocation::choice(StringRef flag,
                               ArrayRef<std::string> choices) const {
  std::string chosen = value(flag, choices.front());
  if (!llvm::is_contained(choices, chosen))
    throw InputError({}, flag + " takes " + llvm::join(choices, "|") +
                             ", not '" + chosen + "'");
  return chosen;
}

double Invocation::seconds(StringRef flag) const {
  double time = 0;
  if (!llvm::to_float(value(flag), time) || !(time > 0))
    throw InputError({}, flag + " takes a number of seconds above 0");
  return time;
}

uint64_t Invocation::number(StringRef flag, uint64_t fallback) const {
  if (has(flag) && !llvm::to_integer(value(flag), fallback, 10))
    throw InputError({},
                     flag + " takes a whole number, not '" + value(flag) + "'");
  return fallback;
}

} // namespace nform::cli
