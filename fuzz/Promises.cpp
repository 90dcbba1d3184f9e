#include "fuzz/Promises.h"

#include "fuzz/generate/Generate.h"
#include "normalforms/certify/Certifier.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "schedule/schemas/Proofs.h"
#include "support/Files.h"

namespace nform::certify {

static RuleTransform promisesOf(const Contract &contract,
                                const Registry &registry) {
  RuleTransform transform{contract.name, contract.position};
  for (const std::string &rule : contract.rules)
    transform.rules.push_back(&registry.rules.get(rule));
  for (const FormClause &clause : contract.required)
    if (!clause.preferred && clause.onlyWith.empty() && clause.handle == 0)
      transform.required.push_back(&registry.forms.get(clause.form));
  for (const FormClause &clause : contract.established)
    transform.established.push_back(&registry.forms.get(clause.form));
  for (const Form &form : registry.forms.all())
    if (contract.preserves(form.name))
      transform.preserved.push_back(&form);
  for (const std::string &op : contract.removed)
    if (removesOp(contract, op))
      transform.removed.push_back(op);
  return transform;
}

/// What the schemas show. Each other promise is undecided.
static Certificate certifySchemas(const Contract &contract,
                                  const RuleTransform &promises,
                                  ModuleOp library, const LintSetup &setup,
                                  MLIRContext &context) {
  Certificate certificate{contract.name};
  auto add = [&](const Twine &property, Judgement verdict) {
    certificate.verdicts.emplace_back(property.str(), std::move(verdict));
  };
  for (auto [i, schema] : llvm::enumerate(contract.schemas)) {
    add(formatv("schema {0} keeps the iterations", i + 1),
        proveSameIterations(*schema, setup.options, context));
    if (!schema->steps.empty())
      add(formatv("schema {0} is implemented", i + 1),
          proveImplemented(*schema, library, setup, context));
  }
  for (const Form *form : promises.established)
    add("establishes " + form->name, Judgement::Undecided);
  for (const Form *form : promises.preserved) {
    Judgement verdict(contract.schemas.empty() ? Judgement::Undecided
                                               : Judgement::Proved);
    for (const auto &schema : contract.schemas)
      if (verdict.status != Judgement::Refuted)
        verdict.conjoin(provePreserved(*schema, *form, setup.options, context));
    add("preserves " + form->name, verdict);
  }
  for (const std::string &op : promises.removed)
    add("removes " + op, Judgement::Undecided);
  return certificate;
}

/// The first finding that breaks a promise such as "preserves folded".
static const fuzz::Discovery *findBreach(const fuzz::Results &results,
                                         const Contract &contract,
                                         StringRef promise) {
  auto [verb, what] = promise.split(' ');
  for (const fuzz::Discovery &found :
       llvm::make_second_range(results.discoveries)) {
    auto [actor, broken] = StringRef(found.cause).split(" does not ");
    auto [deed, object] = broken.split(' ');
    if (found.property == "post-condition" && actor.ends_with(contract.name) &&
        verb.starts_with(deed) && namesOp(what.str(), object.trim('\'')))
      return &found;
  }
  return nullptr;
}

static bool isPromise(StringRef property) {
  return llvm::is_contained<ArrayRef<StringRef>>(
      {"establishes", "preserves", "removes"}, property.split(' ').first);
}

static void testPromises(Certificate &certificate, const Contract &contract,
                         const fuzz::Results &results) {
  fuzz::Tally sum = results.total();
  uint64_t ran = sum.programs - sum.refused;
  for (auto &[property, verdict] : certificate.verdicts) {
    if (!isPromise(property) || verdict.status == Judgement::Refuted)
      continue;
    if (const fuzz::Discovery *breach =
            findBreach(results, contract, property)) {
      Finding finding = Finding::error(contract.position, breach->cause);
      for (const Finding &note : breach->finding.notes)
        finding.addNote(contract.position, note.message);
      verdict = Judgement::refuted(finding.addNote(
          contract.position, "on " + StringRef(breach->before).rtrim()));
    } else if (verdict.status == Judgement::Undecided && ran) {
      verdict = {Judgement::Tested,
                 formatv("on {0}, of which it changed {1}",
                         counted(ran, "program"), sum.changed)};
    } else if (verdict.status == Judgement::Undecided &&
               verdict.findings.empty()) {
      verdict = Judgement::undecided(
          contract.position,
          "'" + property + "' cannot be tested: " +
              (contract.kind == Contract::Kind::Sequence && !sum.programs
                   ? "give the file that defines the sequence to --schedule"
                   : "no program was made on which the step runs"));
    }
  }
}

Certificate certifyContract(const Contract &contract, fuzz::Campaign campaign,
                            Certifier &certifier, const Registry &registry,
                            const ContractTable &contracts,
                            MLIRContext &context) {
  OwningOpRef<ModuleOp> library;
  for (const fuzz::SubjectName &file : campaign.subjects)
    library = takeSchedule(*readModule(file.name, context));
  RuleTransform promises = promisesOf(contract, registry);
  Certificate certificate =
      contract.rules.empty()
          ? certifySchemas(contract, promises, *library,
                           {registry, contracts, campaign.options}, context)
          : certifier.certify(promises);
  // A schema speaks only for the applications that fit it.
  if (llvm::any_of(certificate.verdicts, [&](const auto &entry) {
        return isPromise(entry.first) &&
               (contract.rules.empty() ||
                entry.second.status == Judgement::Undecided);
      })) {
    constexpr uint64_t shortCampaign = 200;
    campaign.subjects.push_back({fuzz::SubjectName::Contract, contract.name});
    campaign.oracle = fuzz::Oracle::Interpreter;
    campaign.runs = campaign.runs.value_or(shortCampaign);
    bool hasPrograms = !contract.rules.empty() || library ||
                       contract.kind == Contract::Kind::Pass ||
                       fuzz::stepsOf(contract);
    testPromises(certificate, contract,
                 hasPrograms ? fuzz::runCampaign(campaign, registry, context)
                             : fuzz::Results());
  }
  if (certificate.verdicts.empty())
    certificate.verdicts.emplace_back("promises", Judgement::NotClaimed);
  return certificate;
}

} // namespace nform::certify
