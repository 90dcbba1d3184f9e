#include "fuzz/Promises.h"
#include "normalforms/certify/Certifier.h"
#include "schedule/contracts/Load.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"
#include "verify/scalar/Encoder.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
using certify::Certificate;
using certify::Certifier;
using certify::Judgement;

static SmallVector<Type> typesToProveAt(Invocation &invocation) {
  SmallVector<Type> types;
  ScopedDiagnosticHandler quiet(&invocation.context(),
                                [](Diagnostic &) { return success(); });
  for (StringRef list : invocation.values("--types"))
    for (StringRef name : llvm::split(list, ',')) {
      Type type = parseType(name, &invocation.context());
      if (!type || !type.isSignlessIntOrIndexOrFloat() ||
          !Encoder::supports(type))
        throw InputError({},
                         "--types takes scalar types, as in i7,bf16, not '" +
                             name + "'");
      types.push_back(type);
    }
  return types;
}

/// A user's contract comes before a built-in one of the same name.
static std::vector<const Contract *> contractsNamed(const ContractTable &table,
                                                    StringRef name) {
  SmallVector<std::string> names;
  std::vector<const Contract *> found;
  for (const Contract *known : table.all()) {
    names.push_back(known->name);
    if (name == "all")
      found.push_back(known);
    else if (known->name == name.ltrim('@') &&
             (found.empty() || isBuiltin(*found[0])))
      found = {known};
  }
  if (found.empty())
    throw InputError({}, "unknown contract '" + name + "'" +
                             suggestName(name, names));
  return found;
}

static std::vector<Certificate> certifyContracts(Invocation &invocation,
                                                 Certifier &certifier,
                                                 const Registry &registry) {
  fuzz::Campaign campaign{.options = invocation.options,
                          .seed = invocation.number("--seed", 1)};
  if (invocation.has("--runs"))
    campaign.runs = std::max<uint64_t>(invocation.number("--runs", 1), 1);
  if (invocation.has("--schedule"))
    campaign.subjects = {
        {fuzz::SubjectName::Schedule, invocation.sole("--schedule")}};
  std::vector<Certificate> certificates;
  for (const std::string &name : invocation.values("--contract")) {
    ContractTable table = loadContracts(registry);
    for (const Contract *contract : contractsNamed(table, name))
      certificates.push_back(
          certify::certifyContract(*contract, campaign, certifier, registry,
                                   table, invocation.context()));
  }
  return certificates;
}

/// The forms that a file declares, and one more for its rules that are in none.
static std::vector<Form> formsDeclaredBy(Declared declared, StringRef path) {
  std::vector<Form> forms;
  Form loose{.name = "rules in no form",
             .rules = declared.rules,
             .position = path.str()};
  for (const Form *form : declared.forms) {
    forms.push_back(*form);
    llvm::erase_if(loose.rules, [&](const Rule *rule) {
      return llvm::is_contained(form->rules, rule);
    });
  }
  if (!loose.rules.empty())
    forms.push_back(loose);
  if (forms.empty())
    throw InputError(path.str(), "this file declares no form and no rule");
  return forms;
}

static void printTable(Invocation &invocation, ArrayRef<Certificate> all) {
  invocation.say("| Form | Sound | Terminating | Confluent | Covering |\n"
                 "|---|---|---|---|---|");
  for (const Certificate &certificate : all) {
    std::string row = "| `" + certificate.subject + "` |";
    for (const auto &[property, verdict] : certificate.verdicts)
      row += (" " + verdict.statusName() + " |").str();
    invocation.say(row);
  }
}

static Outcome reportCertificates(Invocation &invocation,
                                  ArrayRef<Certificate> all) {
  bool asTable = invocation.has("--table") && !invocation.has("--contract");
  if (asTable)
    printTable(invocation, all);
  Outcome outcome = Outcome::Proved;
  llvm::json::Array entries;
  for (const Certificate &certificate : all) {
    outcome = combine(outcome, certificate.outcome());
    std::string text = certificate.subject;
    llvm::json::Array properties;
    for (const auto &[property, verdict] : certificate.verdicts) {
      std::string detail = llvm::join(verdict.details, "; ");
      text += formatv("\n  {0,-12} {1}{2}{3}", property, verdict.statusName(),
                      detail.empty() ? "" : ": ", detail);
      properties.push_back(llvm::json::Object{{"property", property},
                                              {"verdict", verdict.statusName()},
                                              {"detail", jsonText(detail)}});
      llvm::append_range(invocation.report.findings, verdict.findings);
    }
    if (!asTable)
      invocation.say(text);
    entries.push_back(
        llvm::json::Object{{"name", jsonText(certificate.subject)},
                           {"properties", std::move(properties)}});
  }
  invocation.report.fields["certificates"] = std::move(entries);
  return outcome;
}

static Outcome runCertify(Invocation &invocation) {
  bool hasFile = !invocation.operands.empty();
  int subjects = invocation.has("--form") + invocation.has("--contract") +
                 invocation.has("--builtin");
  if (subjects > 1 || (!subjects && !hasFile))
    throw InputError(
        {}, "give RULES.nf, or one of --form, --contract and --builtin");

  Registry registry = makeBuiltinRegistry();
  std::vector<std::string> files = invocation.values("--load");
  std::vector<Form> forms;
  // The source of a built-in form cannot be loaded a second time.
  StringRef embedded =
      hasFile && invocation.operands[0] != "-"
          ? builtinFileWithText(readFile(invocation.operands[0])->getBuffer())
          : "";
  if (hasFile && embedded.empty())
    files.push_back(invocation.operands[0]);
  Declared declared = loadFiles(files, registry, invocation.context());
  for (const std::string &name : invocation.values("--form"))
    forms.push_back(registry.forms.get(name));
  for (const Form &form : registry.forms.all())
    if (invocation.has("--builtin")
            ? isBuiltin(form)
            : !subjects && form.position.file == embedded)
      forms.push_back(form);
  if (!subjects && forms.empty())
    forms = formsDeclaredBy(declared, invocation.operands[0]);

  Certifier certifier(registry, invocation.context(), invocation.options,
                      typesToProveAt(invocation));
  for (const std::string &path : invocation.values("--example"))
    certifier.addExample({invocation.readModule(path)});
  std::vector<Certificate> certificates =
      certifyContracts(invocation, certifier, registry);
  for (const Form &form : forms)
    certificates.push_back(certifier.certify(form));
  return reportCertificates(invocation, certificates);
}

static const CommandRegistration certifyCommand({
    "certify",
    "(RULES.nf | --form NAME | --contract NAME | --builtin)",
    "Show that rules are sound, terminating, confluent and covering",
    0,
    1,
    {{"--form", "NAME", "Certify this form"},
     {"--contract", "NAME|all", "Certify the promises of this transform"},
     {"--schedule", "FILE", "The file that defines the contract's sequence"},
     {"--runs", "N", "Test a contract on this many programs (default 200)"},
     {"--seed", "N", "Picks those programs (default 1)"},
     {"--builtin", "", "Certify every built-in form"},
     {"--example", "FILE", "Test structural rules on this IR too"},
     {"--types", "T,...",
      "Prove term rules at these types, not the usual nine"},
     {"--table", "", "Print the verdicts of forms as a Markdown table"}},
    runCertify,
});

} // namespace nform::cli
