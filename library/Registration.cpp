// What a Session is told: records in C++, and files.

#include "library/SessionState.h"
#include "rewrite/language/Loader.h"
#include "verify/foreign/Declarations.h"

namespace nform {

/// Stands for the file of what is declared in C++, which is not built in.
static constexpr StringLiteral inProgram = "<C++>";

/// Adds what `complete` makes of the record. It throws if that lacks a part.
template <typename Record>
static llvm::Expected<const Record *>
addRecord(Registry &registry, Record record,
          function_ref<void(Record &)> complete) {
  const Record *added = nullptr;
  if (llvm::Error error = guardAsError([&] {
        if (record.name.empty())
          throw InputError({}, "this record has no name");
        complete(record);
        added = registry.add(std::move(record));
      }))
    return error;
  return added;
}

static void require(bool holds, StringRef name, StringRef part) {
  if (!holds)
    throw InputError({}, "'" + name + "' lacks " + part);
}

llvm::Expected<const Rule *> Session::add(Rule rule) {
  Registry &registry = state->editRegistry();
  return addRecord<Rule>(registry, std::move(rule), [&](Rule &own) {
    require(own.apply != nullptr, own.name, "a function to apply it");
    if (!own.isTrusted)
      own = registry.validated(std::move(own));
  });
}

llvm::Expected<const Predicate *> Session::add(Predicate predicate) {
  return addRecord<Predicate>(
      state->editRegistry(), std::move(predicate), [](Predicate &own) {
        require(own.check != nullptr, own.name, "a function to check it");
      });
}

llvm::Expected<const Measure *> Session::add(Measure measure) {
  return addRecord<Measure>(
      state->editRegistry(), std::move(measure), [](Measure &own) {
        require(own.evaluate != nullptr, own.name, "a function to evaluate it");
      });
}

/// Throws unless each of `parts` is in `table`, and has them point there. A
/// built-in one may have been found before the session had a registry of its
/// own.
template <typename Record>
static void resolve(MutableArrayRef<const Record *> parts,
                    const NameTable<Record> &table) {
  for (const Record *&part : parts) {
    if (!part)
      throw InputError({}, "a part of this form is null");
    part = &table.get(part->name);
  }
}

llvm::Expected<const Form *> Session::add(Form form) {
  Registry &registry = state->editRegistry();
  return addRecord<Form>(registry, std::move(form), [&](Form &own) {
    require(!own.predicates.empty() || !own.extends.empty(), own.name,
            "a predicate");
    require(own.rulesBeforeInherited <= own.rules.size(), own.name,
            "the rules that are to come first");
    for (auto *forms : {&own.extends, &own.weaker, &own.conflicts})
      resolve<Form>(*forms, registry.forms);
    resolve<Predicate>(own.predicates, registry.predicates);
    resolve<Rule>(own.rules, registry.rules);
    if (own.measure)
      resolve<Measure>(own.measure, registry.measures);
    if (own.position.file.empty())
      own.position = inProgram.str();
  });
}

llvm::Error Session::add(Contract contract) {
  return guardAsError([&] {
    require(!contract.name.empty(), "contract", "a name");
    if (contract.position.file.empty())
      contract.position = inProgram.str();
    const Registry &registry = state->registry();
    for (const FormClause &clause :
         llvm::concat<FormClause>(contract.required, contract.established))
      (void)registry.forms.get(clause.form, contract.position);
    for (const std::string &form :
         llvm::concat<std::string>(contract.preserved, contract.approached))
      (void)registry.forms.get(form, contract.position);
    for (const std::string &rule : contract.rules)
      (void)registry.rules.get(rule, contract.position);
    state->add(std::move(contract));
  });
}

/// Runs `load`, and takes back what it added if it fails.
static llvm::Error loadWhole(Registry &registry, Options &options,
                             function_ref<void()> load) {
  auto rollbacks = {registry.forms.checkpoint(), registry.rules.checkpoint(),
                    registry.predicates.checkpoint(),
                    registry.measures.checkpoint()};
  auto extensions = registry.extensions;
  llvm::Error error = guardAsError([&] {
    load();
    options.declarations = Declarations::of(registry);
  });
  if (!error)
    return error;
  for (const std::function<void()> &rollback : rollbacks)
    rollback();
  registry.extensions = std::move(extensions);
  return error;
}

llvm::Error Session::load(ArrayRef<std::string> paths) {
  if (paths.empty())
    return llvm::Error::success();
  Registry &registry = state->editRegistry();
  return loadWhole(registry, state->options,
                   [&] { loadFiles(paths, registry, context()); });
}

llvm::Error Session::loadText(StringRef text, StringRef name) {
  Registry &registry = state->editRegistry();
  return loadWhole(registry, state->options, [&] {
    loadTexts(SourceText{name, text}, registry, &context());
  });
}

const Form *Session::findForm(StringRef name) const {
  return state->registry().forms.find(name);
}

const Rule *Session::findRule(StringRef name) const {
  return state->registry().rules.find(name);
}

const Predicate *Session::findPredicate(StringRef name) const {
  return state->registry().predicates.find(name);
}

const Measure *Session::findMeasure(StringRef name) const {
  return state->registry().measures.find(name);
}

} // namespace nform
