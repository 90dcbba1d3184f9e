#include "normalforms/FormGraph.h"
#include "rewrite/term/Term.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
namespace json = llvm::json;

/// Prints a titled list of records, and returns it as JSON.
template <typename Records>
static json::Array listRecords(Invocation &invocation, StringRef title,
                               const Records &records) {
  size_t width = 0;
  for (const auto *record : records)
    width = std::max(width, record->name.size());
  if (width && !title.empty())
    invocation.say("\n" + title + ":");
  json::Array list;
  for (const auto *record : records) {
    invocation.say(Twine(title.empty() ? "" : "  ") + record->name +
                   std::string(width + 2 - record->name.size(), ' ') +
                   record->summary);
    list.push_back(json::Object{{"name", jsonText(record->name)},
                                {"summary", jsonText(record->summary)}});
  }
  return list;
}

static void showForm(Invocation &invocation, const FormGraph &graph,
                     const Form &form) {
  json::Object &fields = invocation.report.fields;
  invocation.say(form.name + (form.summary.empty() ? "" : ": ") + form.summary);
  fields["name"] = form.name;
  fields["summary"] = jsonText(form.summary);
  fields["predicates"] =
      listRecords(invocation, "Predicates", form.allPredicates());
  fields["rules"] = listRecords(invocation, "Rules", form.allRules());
  fields["measures"] = listRecords(
      invocation, "Measure", ArrayRef(&form.measure, form.measure ? 1 : 0));
  fields["implies"] = listRecords(invocation, "Implies", graph.impliedBy(form));
  fields["conflicts"] =
      listRecords(invocation, "Conflicts with", graph.conflictsOf(form));
  json::Array obstructions;
  for (const Form *part : form.lineage())
    for (const auto &[reason, pattern] : part->obstructions) {
      if (obstructions.empty())
        invocation.say("\nObstructions:");
      std::string text = reason + (pattern ? ": " + pattern->text : "");
      invocation.say("  " + text);
      obstructions.push_back(jsonText(text));
    }
  fields["obstructions"] = std::move(obstructions);
}

static Outcome showRoute(Invocation &invocation, const Registry &registry,
                         const FormGraph &graph) {
  auto formsAfter = [&](StringRef flag) {
    std::vector<const Form *> forms;
    for (StringRef list : invocation.values(flag))
      for (StringRef name : llvm::split(list, ','))
        forms.push_back(&registry.forms.get(name.trim()));
    return forms;
  };
  std::vector<const Form *> needed = formsAfter("--route");
  if (auto steps = graph.route(formsAfter("--known"), needed)) {
    invocation.report.fields["route"] = listRecords(invocation, "", *steps);
    return Outcome::Passed;
  }
  Finding finding =
      Finding::error({}, "no order of steps reaches all of these forms");
  for (const Form *form : needed)
    for (const Form *rival : graph.conflictsOf(*form))
      if (form->name < rival->name && llvm::is_contained(needed, rival))
        finding.addNote(form->position, "'" + form->name +
                                            "' conflicts with '" + rival->name +
                                            "'");
  invocation.report.add(finding);
  return Outcome::Refuted;
}

static Outcome runForms(Invocation &invocation) {
  bool hasName = !invocation.operands.empty();
  int questions =
      hasName + invocation.has("--graph") + invocation.has("--route");
  if (questions > 1)
    throw InputError({}, "give only one of NAME, --graph and --route");
  if (invocation.has("--known") && !invocation.has("--route"))
    throw InputError({}, "--known goes with --route");
  Registry registry = loadRegistry(invocation);
  if (!questions) {
    invocation.report.fields["forms"] = listRecords(
        invocation, "",
        llvm::to_vector(llvm::make_pointer_range(registry.forms.all())));
    return Outcome::Passed;
  }
  FormGraph graph(registry, invocation.context());
  if (invocation.has("--route"))
    return showRoute(invocation, registry, graph);
  if (hasName) {
    showForm(invocation, graph, registry.forms.get(invocation.operands[0]));
    return Outcome::Passed;
  }
  std::string dot;
  llvm::raw_string_ostream os(dot);
  graph.printDot(os);
  invocation.emit(dot);
  return Outcome::Passed;
}

static const CommandRegistration formsCommand({
    "forms",
    "[NAME | --graph | --route FORMS]",
    "List the forms, or show one: predicates, rules, what it implies",
    0,
    1,
    {{"--graph", "", "Draw implications and conflicts, for Graphviz"},
     {"--route", "FORM,...", "Show the cheapest steps that reach all of these"},
     {"--known", "FORM,...", "The forms that hold where the route starts"}},
    runForms,
});

} // namespace nform::cli
