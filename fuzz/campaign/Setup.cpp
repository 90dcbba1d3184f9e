// From what the user asked for to the subjects of a campaign.

#include "fuzz/campaign/Runs.h"
#include "rewrite/Registry.h"
#include "schedule/contracts/Load.h"
#include "support/Files.h"
#include "verify/Assumption.h"
#include "verify/foreign/Declarations.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

namespace nform::fuzz {

ArrayRef<std::string> oracleNames() {
  static const std::string names[] = {"interpreter", "prover", "compiled"};
  return names;
}

/// Beside hundreds of contracts, a form with its many rules gets more turns.
static constexpr unsigned formWeight = 12;

void Runs::addContracts(StringRef name) {
  // With a contract, a schedule is the library that defines its sequence.
  std::string library;
  for (const SubjectName &other : setting.campaign.subjects)
    if (other.kind == SubjectName::Schedule && other.name != "random")
      library = other.name;
  std::vector<std::string> names;
  size_t known = subjects.size();
  for (const Contract *contract : setting.contracts.all()) {
    names.push_back(contract->name);
    if (name != "all" &&
        name.ltrim('@') != StringRef(contract->name).ltrim('@'))
      continue;
    subjects.push_back(contract->rules.empty()
                           ? contractSubject(*contract, library, setting)
                           : rulesSubject(*contract, setting));
  }
  if (subjects.size() == known)
    throw InputError({}, "unknown contract '" + name + "'" +
                             suggestName(name, names));
}

void Runs::addSubjects(const SubjectName &subject) {
  const auto &[kind, name] = subject;
  if (!setting.campaign.tool.empty() && kind != SubjectName::Pipeline &&
      kind != SubjectName::Schedule && kind != SubjectName::Target)
    throw InputError({}, "--tool is only for pipelines, schedules and targets");
  if (!setting.campaign.opt.empty() &&
      (kind != SubjectName::Pipeline || !setting.campaign.tool.empty()))
    throw InputError({}, "--opt is only for pipelines, and not with --tool");
  size_t known = subjects.size();
  switch (kind) {
  case SubjectName::Form:
    if (name != "all")
      subjects.push_back(
          formSubject(setting.registry.forms.get(name), setting));
    for (const Form &form : setting.registry.forms.all())
      if (name == "all" && !form.allPredicates().empty())
        subjects.push_back(formSubject(form, setting));
    break;
  case SubjectName::Contract:
    return addContracts(name);
  case SubjectName::Pipeline:
    subjects.push_back(pipelineSubject(name, setting));
    break;
  case SubjectName::Schedule:
    if (name != "random" &&
        llvm::any_of(setting.contracts.all(), [&](auto *one) {
          return one->kind == Contract::Kind::Sequence &&
                 llvm::any_of(setting.campaign.subjects, [&](auto &other) {
                   return other.kind == SubjectName::Contract &&
                          StringRef(other.name).ltrim('@') ==
                              StringRef(one->name).ltrim('@');
                 });
        }))
      return;
    subjects.push_back(scheduleSubject(name, setting));
    break;
  case SubjectName::Target:
    subjects.push_back(targetSubject(name, setting));
    break;
  case SubjectName::Self:
    subjects.push_back(selfSubject(setting));
    break;
  }
  if (llvm::any_of(setting.campaign.subjects, [](const SubjectName &other) {
        return other.kind == SubjectName::Contract && other.name == "all";
      }))
    for (auto &added : llvm::drop_begin(subjects, known))
      added->weight = formWeight;
}

void Runs::addCorpus() {
  std::vector<Generator> files;
  for (const std::string &path : setting.campaign.corpus) {
    std::unique_ptr<llvm::MemoryBuffer> file = readFile(path);
    setup += file->getBuffer();
    corpus.push_back(parseModule(std::move(file), setting.context));
    files.push_back(mutationsOf(*corpus.back(), setting.options));
  }
  for (auto &subject : subjects) {
    if (files.empty())
      break;
    if (!subject->takesAnyPayload)
      throw InputError({},
                       "the steps of " + subject->name +
                           " come with their payloads, so it takes no files");
    subject->generator = [files](Choices &choices) {
      return files[choices.below(files.size())](choices);
    };
  }
}

static std::string absolutePath(StringRef path) {
  SmallString<128> whole(path);
  std::ignore = llvm::sys::fs::make_absolute(whole);
  return std::string(whole);
}

/// The flags that give a replay the same options.
static std::vector<std::string> flagsOf(const Campaign &campaign) {
  const Options &options = campaign.options;
  const Campaign usual;
  std::vector<std::string> words;
  auto add = [&](StringRef flag, const Twine &value) {
    words.insert(words.end(), {flag.str(), value.str()});
  };
  if (options.mayFuse())
    words.emplace_back(options.usesReals()        ? "--reals"
                       : options.mayReassociate() ? "--reassociate"
                                                  : "--fma");
  if (options.mayAlias)
    words.emplace_back("--may-alias");
  for (const std::string &assumption : options.assumptions)
    add("--assume", assumption);
  for (const std::string &parameter : campaign.parameters)
    add("--param", parameter);
  if (campaign.oracle != usual.oracle)
    add("--oracle", oracleNames()[static_cast<size_t>(campaign.oracle)]);
  if (campaign.timeout != usual.timeout)
    add("--timeout", formatv("{0:F3}", campaign.timeout));
  if (options.budget.memory != usual.options.budget.memory)
    add("--memory", Twine(options.budget.memory >> 20));
  if (options.budget.steps)
    add("--budget", Twine(options.budget.steps));
  return words;
}

Runs::Runs(const Campaign &campaign, const Registry &registry,
           MLIRContext &context)
    : setting{campaign, registry, context, loadContracts(registry),
              campaign.options},
      flags(flagsOf(campaign)) {
  if (context.isMultithreadingEnabled())
    throw InputError({}, "a campaign needs a context without a thread pool");
  if (campaign.shard >= campaign.shards)
    throw InputError({}, "there is no such shard");
  for (const std::string &assumption : campaign.options.assumptions)
    Assumption::parse(assumption, &context);
  setting.options.jobs = 1;
  setting.options.declarations = Declarations::of(registry);
  setting.options.budget.deadline.reset();
  // Each worker would load them anew, and which are loaded changes what the
  // canonicalizer does.
  context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                      bufferization::BufferizationDialect, func::FuncDialect,
                      cf::ControlFlowDialect, index::IndexDialect,
                      linalg::LinalgDialect, math::MathDialect,
                      memref::MemRefDialect, scf::SCFDialect,
                      tensor::TensorDialect, transform::TransformDialect,
                      ub::UBDialect, vector::VectorDialect>();

  for (const SubjectName &name : campaign.subjects)
    addSubjects(name);
  addCorpus();
  setup += llvm::join(flags, "\n") + "\n" + campaign.tool;
  for (const std::string &path : campaign.loaded) {
    if (path != "-")
      setup += readFile(path)->getBuffer();
    flags.insert(flags.end(), {"--load", absolutePath(path)});
  }
  if (!campaign.opt.empty()) {
    setup += campaign.opt;
    flags.insert(flags.end(), {"--opt", absolutePath(campaign.opt)});
  }
  // A reproducer runs in another folder.
  if (!campaign.tool.empty()) {
    auto [program, rest] = llvm::getToken(campaign.tool);
    bool isPath = program.contains('/') && llvm::sys::fs::exists(program);
    std::string whole = isPath ? absolutePath(program) : "";
    bool isPlain = isPath && StringRef(whole).find_first_of(
                                 " '\"$&;|()<>`\\") == StringRef::npos;
    flags.insert(flags.end(),
                 {"--tool", isPlain ? whole + rest.str() : campaign.tool});
  }

  unsigned heaviest = 0;
  for (auto &subject : subjects) {
    subject->name = jsonText(subject->name).getAsString()->str();
    setup += subject->name + "\n" + subject->source;
    heaviest = std::max(heaviest, subject->weight);
    if (!subject->generator)
      skipped.push_back(subject->name);
  }
  for (unsigned round = 0; round < heaviest; ++round)
    for (auto &subject : subjects)
      if (subject->generator && round < subject->weight)
        turns.push_back(subject.get());
  setup = llvm::utohexstr(llvm::xxh3_64bits(setup), true, 16);
}

Results Runs::emptyResults() const {
  const Campaign &campaign = setting.campaign;
  if (turns.empty())
    throw InputError({}, skipped.empty() ? "there is no subject to test"
                                         : "no programs can be generated for " +
                                               skipped.front());
  Results results{{{setup, campaign.seed, campaign.shard, campaign.shards}}};
  results.skipped = skipped;
  for (const Subject *subject : turns) {
    Tally &tally = results.subjects[subject->name];
    for (const std::string &rule : subject->rules)
      tally.fired.try_emplace(rule, 0);
  }
  return results;
}

} // namespace nform::fuzz
