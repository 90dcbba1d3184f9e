// The campaign as one HTML page, with no script and nothing to fetch.

#include "fuzz/Results.h"

#include "support/Html.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {

static std::string grouped(uint64_t number) { return formatv("{0:N}", number); }

static void printNotes(raw_ostream &os, const Finding &finding) {
  for (const Finding &note : finding.notes) {
    os << "<span>" << html::escaped(note.message) << "</span>";
    printNotes(os, note);
  }
}

static void printDiscovery(raw_ostream &os, const Discovery &discovery,
                           bool isOpen) {
  std::string id = discovery.id();
  os << "<details id=\"" << id << (isOpen ? "\" open>" : "\">")
     << "<summary><b class=\"" << (discovery.isKnown ? "dim" : "bad") << "\">"
     << html::escaped(discovery.property) << "</b> "
     << html::escaped(discovery.cause) << " <span class=\"dim\">&middot; "
     << grouped(discovery.count) << " &times; &middot; " << discovery.ops
     << " ops" << (discovery.isKnown ? " &middot; known" : "")
     << "</span></summary><p>" << html::escaped(discovery.finding.message)
     << "</p>";
  if (!discovery.finding.notes.empty()) {
    os << "<pre>";
    printNotes(os, discovery.finding);
    os << "</pre>";
  }
  // The schedule follows the payload, as a module of its own.
  auto [payload, rest] = StringRef(discovery.before).split("\n  module attr");
  std::string before = payload.str() + (rest.empty() ? "" : "\n}");
  // Invalid IR is printed in the generic syntax, in which each line differs.
  bool isComparable =
      !discovery.after.empty() && discovery.property != "invalid-ir";
  os << "<div class=\"sides\">";
  html::printSide(os, "Before", before.empty() ? "(none)" : before,
                  isComparable ? discovery.after : "", "gone");
  html::printSide(os, "After",
                  discovery.after.empty() ? "(none)" : discovery.after,
                  isComparable ? before : "", "new");
  os << "</div>";
  if (!rest.empty())
    html::printSide(os, "Schedule",
                    "  module attr" + rest.rtrim().drop_back().str(), "", "");
  os << "<p class=\"dim\">From run " << discovery.run << " of "
     << html::escaped(discovery.subject) << ". To reproduce: <code>"
     << html::escaped(discovery.command("findings/" + id + ".mlir"))
     << "</code></p></details>\n";
}

static void printCoverage(raw_ostream &os, const Results &results) {
  os << "<h2>Subjects</h2><div class=\"scroll\"><table><tr><th>Subject"
        "<th>Programs<th>Changed<th>Compared<th>Proved<th>Compiled<th>Refused"
        "<th>Undecided<th>Failed</tr>\n";
  for (const auto &[name, tally] : results.subjects) {
    os << "<tr><td>" << html::escaped(name);
    for (uint64_t count :
         {tally.programs, tally.changed, tally.compared, tally.proved,
          tally.compiled, tally.refused, tally.undecided})
      os << (count ? "<td>" : "<td class=\"dim\">") << grouped(count);
    os << "<td class=\"" << (tally.failed ? "bad" : "dim") << "\">"
       << grouped(tally.failed) << "</tr>\n";
  }
  os << "</table></div>";
  if (!results.skipped.empty())
    os << "<p>No programs can be generated for: "
       << html::escaped(llvm::join(results.skipped, ", ")) << "</p>";

  os << "<h2>Coverage</h2><p class=\"dim\">The programs in which each rule "
        "fired, or in which a kind of op was removed or made.</p>";
  for (const auto &[name, tally] : results.subjects) {
    if (tally.fired.empty())
      continue;
    std::vector<std::pair<uint64_t, StringRef>> rules;
    rules.reserve(tally.fired.size());
    for (const auto &[rule, count] : tally.fired)
      rules.emplace_back(count, rule);
    llvm::sort(rules);
    size_t silent = llvm::count(llvm::make_first_range(rules), 0);
    os << (results.subjects.size() <= 3 ? "<details open>" : "<details>")
       << "<summary>" << html::escaped(name) << " <span class=\""
       << (silent ? "bad" : "dim") << "\">&middot; " << rules.size() - silent
       << " fired" << (silent ? ", " + grouped(silent) + " never did" : "")
       << "</span></summary><ul class=\"rules\">";
    for (auto [count, rule] : rules)
      os << (count ? "<li>" : "<li class=\"bad\">") << "<code>"
         << html::escaped(rule) << "</code>"
         << (count ? grouped(count) : "never") << "</li>";
    os << "</ul></details>\n";
  }
}

std::string Results::page() const {
  constexpr size_t opened = 10;
  std::string page = html::head("nform campaign");
  llvm::raw_string_ostream os(page);
  Tally sum = total();
  os << "<h1>nform campaign: "
     << (subjects.size() == 1 ? html::escaped(subjects.begin()->first)
                              : grouped(subjects.size()) + " subjects")
     << R"(</h1><div class="figures"><div><b class=")"
     << (fresh() ? "bad" : "good") << "\">" << fresh()
     << "</b>new findings</div>";
  for (auto [count, what] :
       {std::pair(discoveries.size() - fresh(), "known findings"),
        {sum.programs, "programs"},
        {sum.changed, "changed"},
        {sum.proved, "proved"},
        {llvm::count(llvm::make_second_range(sum.fired), 0),
         "rules never fired"},
        {static_cast<uint64_t>(seconds), "seconds"}})
    os << "<div><b>" << grouped(count) << "</b>" << what << "</div>";
  os << "</div><p class=\"dim\">";
  llvm::interleave(
      parts, os,
      [&](const Part &part) {
        os << "Seed " << part.seed;
        if (part.shards > 1)
          os << ", shard " << (part.shard ? part.shard : part.shards) << "/"
             << part.shards;
      },
      "; ");
  os << "</p><h2>Findings</h2>" << (discoveries.empty() ? "<p>None.</p>" : "");
  size_t shown = 0;
  for (bool known : {false, true})
    for (const Discovery &discovery : llvm::make_second_range(discoveries))
      if (discovery.isKnown == known)
        printDiscovery(os, discovery, !known && shown++ < opened);
  printCoverage(os, *this);
  os << "</body></html>\n";
  return page;
}

} // namespace nform::fuzz
