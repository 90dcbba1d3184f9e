#include "tools/nform/Command.h"

#include "support/Files.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::cli {

static std::map<StringRef, Command> &commandTable() {
  static std::map<StringRef, Command> table;
  return table;
}

CommandRegistration::CommandRegistration(Command command) {
  commandTable().emplace(command.name, command);
}

const std::map<StringRef, Command> &allCommands() { return commandTable(); }

void addRun(Report &whole, StringRef key, Report run, Outcome outcome) {
  llvm::append_range(whole.findings, run.findings);
  for (const std::string &assumption : run.assumptions)
    whole.assume(assumption);
  run.fields["verdict"] = verdictName(outcome);
  whole.fields.try_emplace(key.str(), llvm::json::Array())
      .first->second.getAsArray()
      ->push_back(std::move(run.fields));
}

std::optional<Outcome> settleExpectedErrors(ArrayRef<FilePart> parts,
                                            Report &run) {
  if (llvm::none_of(parts, std::mem_fn(&FilePart::expectsError)))
    return Outcome::BadInput;
  llvm::erase_if(run.findings, [&](const Finding &finding) {
    return finding.severity == Severity::Error &&
           llvm::any_of(parts, [&](const FilePart &part) {
             return part.expects(finding);
           });
  });
  bool isOpen = false;
  for (Finding &finding : run.findings) {
    if (finding.severity == Severity::Error) {
      finding.severity = Severity::Warning;
      finding.code = "unknown";
      finding.addNote(finding.position, "this is not the error that the part "
                                        "expects, so the part is not checked");
    }
    isOpen |= finding.code == "unknown" || finding.code == "hang";
  }
  return isOpen ? std::optional(Outcome::Unknown) : std::nullopt;
}

Invocation Invocation::withSameOutput() const {
  Invocation other(out);
  other.operands = operands;
  other.format = format;
  other.color = color;
  other.unknownFails = unknownFails;
  return other;
}

Outcome Invocation::executePart(function_ref<Outcome()> command) {
  currentParts.clear();
  try {
    return command();
  } catch (const InputError &error) {
    report.add(error.finding);
    return Outcome::BadInput;
  }
}

std::optional<Outcome> Invocation::settlePart(Outcome outcome) {
  auto pieces = llvm::make_second_range(currentParts);
  if (currentParts.empty())
    return outcome;
  if (llvm::all_of(pieces, std::mem_fn(&FilePart::isBlank)))
    return std::nullopt;
  const auto &[name, first] = currentParts.front();
  report.fields["line"] = first.line;
  for (Finding &finding : report.findings)
    if (finding.position.file.empty())
      finding.position = {name, first.line, 1};
  return outcome == Outcome::BadInput
             ? settleExpectedErrors(llvm::to_vector(pieces), report)
             : outcome;
}

Outcome Invocation::execute(function_ref<Outcome()> command) {
  Outcome latest = executePart(command);
  if (!isInParts())
    return latest;

  Report whole;
  std::optional<Outcome> outcome;
  Finding skipped = Finding::note({}, "");
  llvm::StringSet<> said;
  bool isComplete = true;
  Budget budget = options.budget;
  for (size_t emitted = 0;;
       emitted = products.size(), latest = executePart(command)) {
    std::optional<Outcome> settled = settlePart(latest);
    Report own = std::exchange(report, {});
    if (settled) {
      // What is said of a RUN: line holds for each part.
      llvm::erase_if(own.findings, [&](const Finding &finding) {
        const Position &at = finding.position;
        return finding.notes.empty() && finding.severity != Severity::Error &&
               !said.insert(formatv("{0}:{1}:{2}: {3}", at.file, at.line,
                                    at.column, finding.message)
                                .str())
                    .second;
      });
      addRun(whole, "parts", std::move(own), *settled);
      outcome = combine(outcome.value_or(*settled), *settled);
      isComplete &= products.size() > emitted;
    }
    if (!settled && latest == Outcome::BadInput &&
        !currentParts.front().second.isBlank())
      skipped.addNote(
          {currentParts.front().first, currentParts.front().second.line, 1},
          "this part fails as it expects");
    // A mistake that is in no part would be the same for each.
    if (++part == partCount || currentParts.empty())
      break;
    // Most parts are quick, so each may take three times its even share.
    options.budget =
        budget.share(3.0 / static_cast<double>(partCount - part + 2));
  }
  partCount = 1;
  report = std::move(whole);
  skipped.message =
      formatv("parts that are left out, as they expect an error: {0}",
              skipped.notes.size());
  if (!skipped.notes.empty())
    report.add(std::move(skipped));
  if (!outcome) {
    report.add(Finding::warning({}, "no part of the file is left to check"));
    outcome = Outcome::Unknown;
  }
  if (products.empty() && *outcome != Outcome::BadInput)
    say(verdictName(*outcome));
  else if (!products.empty() && isComplete)
    deliver(llvm::join(products, "// -----\n"));
  return *outcome;
}

void Invocation::deliver(StringRef product) {
  std::string path = value("-o", "-");
  if (path != "-")
    writeFile(path, product);
  else if (isText())
    out << product;
  else
    report.fields["output"] = jsonText(product);
}

void Invocation::emit(StringRef product) {
  if (isInParts())
    products.push_back(product.str());
  else
    deliver(product);
}

void Invocation::emit(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (has("--emit-bytecode")) {
    if (isInParts())
      throw InputError({}, "bytecode cannot be written in parts");
    if (value("-o", "-") == "-" && (!isText() || out.is_displayed()))
      throw InputError({}, "--emit-bytecode needs -o FILE");
    if (failed(writeBytecodeToFile(module, os)))
      throw InputError(module.getLoc(), "this cannot be written as bytecode");
    return emit(text);
  }
  module->print(os, OpPrintingFlags()
                        .assumeVerified()
                        .printGenericOpForm(has("--mlir-print-op-generic"))
                        .enableDebugInfo(has("--mlir-print-debuginfo"))
                        .useLocalScope(has("--mlir-print-local-scope")));
  emit(StringRef(text).ends_with("\n") ? text : text + '\n');
}

void Invocation::say(const Twine &line) const {
  if (isText() && !isInParts() && !isQuiet)
    out << line << '\n';
}

int Invocation::exitCode(Outcome outcome) const {
  if (outcome == Outcome::Unknown)
    return unknownFails ? 3 : 0;
  if (outcome == Outcome::BadInput)
    return 2;
  return outcome == Outcome::Refuted ? 1 : 0;
}

int Invocation::finish(Outcome outcome, raw_ostream &messages) {
  if (format == "json")
    report.printJson(out, outcome);
  else if (format == "sarif")
    report.printSarif(out, outcome, operands);
  out.flush();
  // See no-color.org.
  const char *noColor = std::getenv("NO_COLOR");
  messages.enable_colors(
      color == "always" ||
      (color == "auto" && messages.has_colors() && !(noColor && *noColor)));
  if (isText())
    report.printText(messages);
  if (&out == &llvm::outs() && llvm::outs().has_error()) {
    messages << "nform: error: cannot write to standard output\n";
    llvm::outs().clear_error();
    return 2;
  }
  return exitCode(outcome);
}

} // namespace nform::cli
