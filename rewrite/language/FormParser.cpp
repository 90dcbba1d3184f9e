#include "rewrite/language/FormParser.h"

#include "rewrite/language/TermParser.h"
#include "rewrite/term/Match.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

template <typename T>
static std::string parseNewName(Lexer &lexer, const NameTable<T> &table) {
  Lexer at = lexer;
  StringRef name = lexer.parseName("a name");
  if (table.find(name))
    at.fail(table.taken(name));
  return name.str();
}

const Rule *FormParser::declare(Rule rule) {
  if (!rule.isTrusted && registry.validated)
    rule = registry.validated(std::move(rule));
  Position position = rule.position;
  return declared.rules.emplace_back(
      &registry.rules.add(std::move(rule), position));
}

const Rule *FormParser::parseRule(Lexer &lexer) {
  bool isTrusted = lexer.consume("trusted");
  if (!isTrusted && !lexer.at("rule"))
    return nullptr;
  lexer.expect("rule");
  Position position = lexer.position();
  std::string name = parseNewName(lexer, registry.rules);
  lexer.expect(":");
  Rule rule = makeTermRule(name, parseEquation(lexer, context));
  rule.position = position;
  rule.isTrusted = isTrusted;
  return declare(std::move(rule));
}

template <typename T>
void FormParser::parseReference(Lexer &lexer, Draft &draft,
                                const NameTable<T> &table,
                                std::function<void(const T *)> use) {
  Lexer at = lexer;
  StringRef name = lexer.parseName("a name");
  draft.references.emplace_back([at, name, &table, use] {
    if (!table.find(name))
      at.fail(table.unknown(name));
    use(table.find(name));
  });
}

void FormParser::parseForms(Lexer &lexer, Draft &draft,
                            std::vector<const Form *> &into) {
  lexer.parseList([&] {
    parseReference<Form>(lexer, draft, registry.forms,
                         [&into](const Form *form) { into.push_back(form); });
  });
}

bool FormParser::parseForm(Lexer &lexer) {
  if (!lexer.consume("form"))
    return false;
  Lexer name = lexer;
  Form &form = registry.forms.add({parseNewName(lexer, registry.forms)});
  form.position = name.position();
  declared.forms.push_back(&form);
  Draft &draft = drafts.emplace_back(form, name);
  unfinished[&form] = &draft;
  if (lexer.consume("extends"))
    parseForms(lexer, draft, form.extends);
  lexer.expect("{");
  while (!lexer.consume("}"))
    parseClause(lexer, draft);
  return true;
}

void FormParser::parseClause(Lexer &lexer, Draft &draft) {
  Form &form = draft.form;
  if (const Rule *rule = parseRule(lexer)) {
    draft.references.emplace_back(
        [&form, rule] { form.rules.push_back(rule); });
  } else if (lexer.consume("use")) {
    lexer.parseList([&] { parseUse(lexer, draft); });
  } else if (lexer.consume("require")) {
    lexer.parseList([&] { parseRequire(lexer, draft); });
  } else if (lexer.consume("forbid")) {
    parseForbid(lexer, draft);
  } else if (lexer.consume("allow")) {
    lexer.parseList([&] { draft.allowed.parseMember(lexer, context); });
  } else if (lexer.consume("summary")) {
    form.summary = lexer.parseString("a summary");
  } else if (lexer.consume("implies")) {
    parseForms(lexer, draft, form.weaker);
  } else if (lexer.consume("conflicts")) {
    parseForms(lexer, draft, form.conflicts);
  } else if (lexer.consume("measure")) {
    parseReference<Measure>(lexer, draft, registry.measures,
                            [&form](const Measure *m) { form.measure = m; });
  } else if (lexer.consume("obstruction")) {
    form.obstructions.push_back({lexer.parseString("a reason")});
    if (lexer.consume("at"))
      form.obstructions.back().pattern = parsePattern(lexer, context);
  } else if (lexer.consume("confluent")) {
    form.confluent = true;
  } else {
    lexer.expectedOneOf("a clause or '}'",
                        {"rule", "use", "require", "forbid", "allow", "summary",
                         "implies", "conflicts", "measure", "obstruction",
                         "confluent", "trusted"});
  }
}

const Rule *FormParser::parseFamilyMember(Lexer &lexer,
                                          const RuleFamily &family) {
  Lexer at = lexer;
  std::string argument = lexer.parseString("a name");
  std::string name = family.name + " " + argument;
  if (const Rule *known = registry.rules.find(name))
    return known;
  Rule rule;
  try {
    rule = family.make(name, argument, context);
  } catch (const InputError &error) {
    at.fail(error.finding.message);
  }
  rule.position = at.position();
  return declare(std::move(rule));
}

void FormParser::parseUse(Lexer &lexer, Draft &draft) {
  if (lexer.consume("inherited")) {
    draft.references.emplace_back([&form = draft.form] {
      form.rulesBeforeInherited = form.rules.size();
    });
    return;
  }
  auto add = [&form = draft.form](const Rule *rule) {
    form.rules.push_back(rule);
  };
  Lexer at = lexer, ahead = lexer;
  StringRef word = ahead.parseName("the name of a rule");
  if (ahead.peek() != '"') {
    parseReference<Rule>(lexer, draft, registry.rules, add);
    return;
  }
  lexer = ahead;
  std::vector<const Rule *> rules;
  if (word == "pdl")
    rules = readPatterns(lexer);
  else if (const RuleFamily *family = registry.families.find(word))
    rules = {parseFamilyMember(lexer, *family)};
  else
    at.fail(registry.families.unknown(word));
  draft.references.emplace_back([=] { llvm::for_each(rules, add); });
}

void FormParser::parseForbid(Lexer &lexer, Draft &draft) {
  Form &form = draft.form;
  std::vector<Site> sites;
  lexer.parseList([&] { sites.push_back(Site::parse(lexer, context)); });
  std::string name =
      lexer.consume("as") ? parseNewName(lexer, registry.predicates) : "";
  std::string message =
      lexer.consume("else") ? lexer.parseString("a message") : "";
  if (name.empty()) {
    draft.predicates.emplace_back([this, &form, sites, message] {
      for (const Site &site : sites)
        addPredicate(form, Site::forbid(site, message));
    });
    return;
  }
  Predicate predicate = Site::forbid(sites, message);
  predicate.name = name;
  draft.predicates.emplace_back(
      [&form, named = registry.add(std::move(predicate))] {
        form.predicates.push_back(named);
      });
}

void FormParser::parseRequire(Lexer &lexer, Draft &draft) {
  Form &form = draft.form;
  Lexer at = lexer;
  if (lexer.consume("irreducible")) {
    draft.predicates.emplace_back(
        [this, &form, at] { requireIrreducible(form, at); });
    return;
  }
  StringRef name = lexer.parseName("the name of a predicate");
  std::optional<Site> site;
  if (lexer.consume("at"))
    site = Site::parse(lexer, context);
  draft.predicates.emplace_back([this, &form, at, name, site] {
    for (const Predicate *predicate : predicatesNamed(name, at)) {
      if (site)
        addPredicate(form, site->narrow(*predicate));
      else
        form.predicates.push_back(predicate);
    }
  });
}

std::vector<const Predicate *> FormParser::predicatesNamed(StringRef name,
                                                           const Lexer &at) {
  if (const Predicate *predicate = registry.predicates.find(name))
    return {predicate};
  const Form *form = registry.forms.find(name);
  if (!form)
    at.fail(registry.predicates.unknown(name));
  for (const Form *part : form->lineage())
    if (unfinished.contains(part))
      at.fail("declare '" + part->name + "' before a form that requires it");
  return form->allPredicates();
}

void FormParser::addPredicate(Form &form, Predicate predicate,
                              StringRef suffix) {
  predicate.name = form.name + "/" +
                   (suffix.empty() ? llvm::utostr(form.predicates.size() + 1)
                                   : suffix.str());
  if (!registry.predicates.find(predicate.name))
    form.predicates.push_back(registry.add(std::move(predicate)));
}

void FormParser::requireIrreducible(Form &form, const Lexer &at) {
  for (const Rule *rule : form.rules)
    if (!rule->wouldApply)
      at.fail("rule '" + rule->name + "' cannot say where it applies, so '" +
              form.name + "' needs other predicates than 'irreducible'");
  addPredicate(form, noRuleApplies(form.rules), "irreducible");
}

unsigned FormParser::heightOf(const Form &form,
                              SmallVectorImpl<const Form *> &path) {
  if (auto known = heights.find(&form); known != heights.end())
    return known->second;
  bool isCycle = llvm::is_contained(path, &form);
  path.push_back(&form);
  const Lexer &start = unfinished[path.front()]->name;
  if (isCycle)
    start.fail(
        "forms extend each other in a cycle: " +
        llvm::join(
            llvm::map_range(path, [](const Form *step) { return step->name; }),
            " -> "));
  unsigned height = 1;
  if (path.size() <= Lexer::maxNesting)
    for (const Form *base : form.extends)
      height = std::max(height, heightOf(*base, path) + 1);
  if (std::max<size_t>(height, path.size()) > Lexer::maxNesting)
    start.fail(
        formatv("forms extend each other deeper than {0}", Lexer::maxNesting));
  path.pop_back();
  return heights[&form] = height;
}

Declared FormParser::finish() {
  for (Draft &draft : drafts)
    for (auto &resolve : draft.references)
      resolve();
  for (Draft &draft : drafts) {
    SmallVector<const Form *> path;
    heightOf(draft.form, path);
  }
  for (Draft &draft : drafts) {
    Form &form = draft.form;
    for (auto &add : draft.predicates)
      add();
    if (!draft.allowed.text().empty())
      addPredicate(form, Site::forbid(Site::allBut(draft.allowed)), "allowed");
    // Rules run only where a predicate fails, so they would be idle otherwise.
    if (form.predicates.empty() && !form.rules.empty() &&
        llvm::all_of(form.rules, [](const Rule *rule) {
          return rule->wouldApply != nullptr;
        }))
      requireIrreducible(form, draft.name);
    unfinished.erase(&form);
  }
  return declared;
}

} // namespace nform
