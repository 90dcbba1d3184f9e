#include "tools/nform/Command.h"

#include "lowering/Register.h"
#include "schedule/Apply.h"
#include "support/Dialects.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

namespace nform::cli {

static std::map<StringRef, Command> &commandTable() {
  static std::map<StringRef, Command> table;
  return table;
}

CommandRegistration::CommandRegistration(Command command) {
  commandTable().emplace(command.name, command);
}

const std::map<StringRef, Command> &allCommands() { return commandTable(); }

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
      {"-j", "N", "Threads to use (default: one for each core)"},
  };
  return flags;
}

void Invocation::parse(const Command &command, ArrayRef<StringRef> words) {
  std::vector<Flag> flags = command.flags;
  llvm::append_range(flags, sharedFlags());
  std::vector<std::string> names;
  names.reserve(flags.size());
  for (const Flag &flag : flags)
    names.push_back(flag.name.str());

  // Reading goes on past a mistake, to report it in the format asked for.
  std::vector<std::string> mistakes;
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
    auto [name, attached] = word.split('=');
    if (word.size() > 2 && word.starts_with("-j") && llvm::isDigit(word[2]))
      std::tie(name, attached) = std::pair("-j", word.drop_front(2));
    bool hasAttached = name != word;
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      mistakes.push_back("unknown flag '" + name.str() + "'" +
                         suggestName(name, names));
    else if (flags[index].value.empty() && hasAttached)
      mistakes.push_back(name.str() + " takes no value");
    else if (flags[index].value.empty() || hasAttached)
      given[name.str()].push_back(attached.str());
    else if (words.empty())
      mistakes.push_back(name.str() + " needs a value");
    else
      given[name.str()].push_back(words.consume_front().str());
  }
  readSharedFlags();
  if (!mistakes.empty())
    throw InputError({}, mistakes.front());
  if (operands.size() < command.minOperands ||
      operands.size() > command.maxOperands)
    throw InputError({}, "usage: nform " + command.name + " " + command.usage);
  if (llvm::count(operands, "-") > 1)
    throw InputError({}, "only one file can be read from standard input");
}

void Invocation::readSharedFlags() {
  format = choice("--format", {"text", "json", "sarif"});
  unknownFails = choice("--unknown", {"fail", "warn"}) == "fail";
  options.reassociate = has("--reassociate");
  options.fma = options.reassociate || has("--fma");
  options.mayAlias = has("--may-alias");
  options.assumptions = values("--assume");
  options.jobs = std::clamp<uint64_t>(
      number("-j", llvm::hardware_concurrency().compute_thread_count()), 1,
      1024);
  options.budget.steps = number("--budget", 0);
  options.budget.memory = std::min<uint64_t>(number("--memory", 4096), 1 << 30)
                          << 20;
  if (has("--timeout")) {
    double seconds = 0;
    if (!llvm::to_float(value("--timeout"), seconds) || !(seconds > 0))
      throw InputError({}, "--timeout takes a number of seconds above 0");
    constexpr double year = 365 * 24 * 3600;
    options.budget.deadline =
        Budget::Clock::now() +
        std::chrono::duration_cast<Budget::Clock::duration>(
            std::chrono::duration<double>(std::min(seconds, year)));
  }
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

std::string Invocation::required(StringRef flag) const {
  if (!has(flag))
    throw InputError({}, flag + " is required");
  return value(flag);
}

std::string Invocation::choice(StringRef flag,
                               ArrayRef<std::string> choices) const {
  std::string chosen = value(flag, choices.front());
  if (!llvm::is_contained(choices, chosen))
    throw InputError({}, flag + " takes " + llvm::join(choices, "|") +
                             ", not '" + chosen + "'");
  return chosen;
}

uint64_t Invocation::number(StringRef flag, uint64_t fallback) const {
  if (has(flag) && !llvm::to_integer(value(flag), fallback, 10))
    throw InputError({},
                     flag + " takes a whole number, not '" + value(flag) + "'");
  return fallback;
}

MLIRContext &Invocation::context() {
  if (!mlirContext) {
    DialectRegistry registry;
    registerUpstream(registry);
    registerScheduleOps(registry);
    registerLowering(registry);
    mlirContext = std::make_unique<MLIRContext>(
        registry, MLIRContext::Threading::DISABLED);
    mlirContext->printOpOnDiagnostic(false);
    mlirContext->getDiagEngine().registerHandler([this](Diagnostic &found) {
      report.add(Finding::fromDiagnostic(found));
    });
  }
  return *mlirContext;
}

OwningOpRef<ModuleOp> Invocation::readModule(StringRef path) {
  return nform::readModule(path, context());
}

void Invocation::emit(StringRef product) {
  std::string path = value("-o", "-");
  if (path == "-" && !isText())
    report.fields["output"] = jsonText(product);
  else
    writeFile(path, product);
}

void Invocation::say(const Twine &line) const {
  if (isText())
    llvm::outs() << line << '\n';
}

int Invocation::finish(Outcome outcome) {
  if (format == "json")
    report.printJson(llvm::outs(), outcome);
  else if (format == "sarif")
    report.printSarif(llvm::outs(), outcome);
  llvm::outs().flush();
  if (isText())
    report.printText(llvm::errs());
  if (llvm::outs().has_error()) {
    llvm::errs() << "nform: error: cannot write to standard output\n";
    llvm::outs().clear_error();
    return 2;
  }
  if (outcome == Outcome::Unknown)
    return unknownFails ? 3 : 0;
  if (outcome == Outcome::BadInput)
    return 2;
  return outcome == Outcome::Refuted ? 1 : 0;
}

} // namespace nform::cli
