#include "normalforms/FormGraph.h"

#include "normalforms/certify/Certifier.h"
#include "support/InputError.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>

namespace nform {

static bool hasOwnTermRules(const Form &form) {
  return llvm::any_of(form.rules,
                      [](const Rule *rule) { return rule->term != nullptr; });
}

FormGraph::FormGraph(const Registry &registry, MLIRContext &context) {
  llvm::append_range(forms, llvm::make_pointer_range(registry.forms.all()));
  for (const Form *form : forms) {
    BitVector &row = implied.emplace_back();
    for (const Form *other : forms)
      row.push_back(form->implies(*other));
    for (const Form *rival : form->conflicts)
      directConflicts.emplace_back(indexOf(form), indexOf(rival));
  }

  std::optional<certify::Certifier> certifier;
  auto loop = [&](size_t a, size_t b) {
    if (!certifier)
      certifier.emplace(registry, context, Options());
    return certifier->findLoop(*forms[a], *forms[b]).has_value();
  };
  for (size_t a = 0; a < forms.size(); ++a)
    for (size_t b = 0; b < a; ++b)
      if (hasOwnTermRules(*forms[a]) && hasOwnTermRules(*forms[b]) &&
          !conflict(a, b) && loop(a, b) && !loop(a, a) && !loop(b, b))
        directConflicts.emplace_back(a, b);
}

size_t FormGraph::indexOf(const Form *form) const {
  return llvm::find(forms, form) - forms.begin();
}

bool FormGraph::conflict(size_t a, size_t b) const {
  return llvm::any_of(directConflicts, [&](auto pair) {
    return (implies(a, pair.first) && implies(b, pair.second)) ||
           (implies(b, pair.first) && implies(a, pair.second));
  });
}

std::vector<const Form *> FormGraph::impliedBy(const Form &form) const {
  std::vector<const Form *> found;
  for (size_t other : implied[indexOf(&form)].set_bits())
    if (forms[other] != &form)
      found.push_back(forms[other]);
  return found;
}

std::vector<const Form *> FormGraph::conflictsOf(const Form &form) const {
  std::vector<const Form *> found;
  for (auto [index, other] : llvm::enumerate(forms))
    if (other != &form && conflict(indexOf(&form), index))
      found.push_back(other);
  return found;
}

std::optional<std::vector<const Form *>>
FormGraph::route(ArrayRef<const Form *> known,
                 ArrayRef<const Form *> needed) const {
  constexpr size_t maxNeeded = 12;
  if (needed.size() > maxNeeded)
    throw InputError({}, formatv("a route has at most {0} goals", maxNeeded));
  // A vertex is the set of the needed forms that hold.
  auto goalsWhere = [&](auto &&holds) {
    size_t set = 0;
    for (auto [bit, goal] : llvm::enumerate(needed))
      set |= static_cast<size_t>(holds(indexOf(goal))) << bit;
    return set;
  };
  size_t start = 0, all = (size_t{1} << needed.size()) - 1;
  DenseSet<const Rule *> idle;
  for (const Form *form : known) {
    start |=
        goalsWhere([&](size_t goal) { return implies(indexOf(form), goal); });
    idle.insert_range(form->allRules());
  }

  struct Move {
    const Form *form;
    size_t cost;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                        boost::no_property, Move>
      graph(all + 1);
  for (size_t step = 0; step < forms.size(); ++step) {
    size_t gained =
        goalsWhere([&](size_t goal) { return implies(step, goal); });
    size_t lost = goalsWhere([&](size_t goal) { return conflict(step, goal); });
    size_t cost = 1 + llvm::count_if(forms[step]->allRules(), [&](auto *rule) {
                    return !idle.contains(rule);
                  });
    for (size_t from = 0; from <= all; ++from)
      if (gained & ~from)
        boost::add_edge(from, (from & ~lost) | gained, {forms[step], cost},
                        graph);
  }

  std::vector<size_t> previous(all + 1), distance(all + 1);
  boost::dijkstra_shortest_paths_no_color_map(
      graph, start,
      boost::weight_map(boost::get(&Move::cost, graph))
          .predecessor_map(previous.data())
          .distance_map(distance.data()));
  std::vector<const Form *> steps;
  for (size_t at = all; at != start; at = previous[at]) {
    if (previous[at] == at)
      return std::nullopt;
    auto [first, last] = boost::out_edges(previous[at], graph);
    auto taken = std::find_if(first, last, [&](auto edge) {
      return boost::target(edge, graph) == at &&
             distance[previous[at]] + graph[edge].cost == distance[at];
    });
    steps.insert(steps.begin(), graph[*taken].form);
  }
  return steps;
}

void FormGraph::printDot(raw_ostream &os) const {
  auto edge = [&](size_t a, size_t b, StringRef style) {
    os << formatv("  \"{0}\" -> \"{1}\"{2};\n", forms[a]->name, forms[b]->name,
                  style);
  };
  auto isStronger = [&](size_t a, size_t b) {
    return implies(a, b) && !implies(b, a);
  };
  os << "digraph forms {\n  rankdir=BT;\n";
  for (size_t a = 0; a < forms.size(); ++a) {
    os << "  \"" << forms[a]->name << "\";\n";
    for (size_t b : implied[a].set_bits())
      if (a != b && llvm::none_of(implied[a].set_bits(), [&](size_t between) {
            return isStronger(a, between) && isStronger(between, b);
          }))
        edge(a, b, "");
  }
  std::set<std::pair<size_t, size_t>> drawn;
  for (auto [a, b] : directConflicts)
    if (drawn.insert(std::minmax(a, b)).second)
      edge(a, b, " [style=dashed, dir=both, constraint=false, label=conflict]");
  os << "}\n";
}

} // namespace nform
