// The campaign as one HTML page, with no script and nothing to fetch.

#include "fuzz/Results.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {

static constexpr StringLiteral pageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>nform campaign</title>
<style>
:root { color-scheme: light dark; --line: #8884; --bad: #d1242f; --good: #1a7f37; --dim: #777 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 90rem; margin: 0 auto; padding: 1rem 1.5rem }
h1, h2, h3, p, td, summary { overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--line) }
h4 { margin: .6rem 0 .2rem }
code, pre { font: 13px/1.4 ui-monospace, monospace }
pre { margin: 0; padding: .5rem; background: #8881; white-space: pre-wrap; overflow-wrap: anywhere }
pre span { display: block; padding-left: 4ch; text-indent: -4ch; min-height: 1.4em }
.gone { background: #f8514930 } .new { background: #2ea04330 }
.bad { color: var(--bad) } .good { color: var(--good) } .dim { color: var(--dim) }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem }
.figures b { display: block; font-size: 1.5rem }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: .75rem }
@media (max-width: 50rem) { .sides { grid-template-columns: 1fr } }
details { border: 1px solid var(--line); border-radius: 6px; padding: .5rem .75rem; margin: .5rem 0 }
summary { cursor: pointer }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 14rem }
ul.rules { columns: 24rem; list-style: none; padding: 0 }
ul.rules li { display: flex; justify-content: space-between; gap: 1rem; padding-right: 2rem }
</style></head><body>
)";

static std::string escaped(StringRef text) {
  std::string html;
  llvm::raw_string_ostream os(html);
  llvm::printHTMLEscaped(*jsonText(text).getAsString(), os);
  return html;
}

static std::string grouped(uint64_t number) { return formatv("{0:N}", number); }

/// A line without the numbers of its values, which any edit above it changes.
static std::string shapeOf(StringRef line) {
  std::string shape;
  for (StringRef piece : llvm::split(line.trim(), '%'))
    shape += shape.empty() ? piece.str() + "%"
                           : piece.drop_while([](char c) {
                                    return llvm::isAlnum(c) || c == '_';
                                  }).str() +
                                 "%";
  return shape;
}

/// Marks the lines that `other` does not have.
static void printSide(raw_ostream &os, StringRef title, StringRef text,
                      StringRef other, StringRef mark) {
  std::multiset<std::string> theirs;
  for (StringRef line : llvm::split(other, '\n'))
    theirs.insert(shapeOf(line));
  os << "<div><h4>" << title << "</h4><pre>";
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    bool isShared = other.empty() || !theirs.extract(shapeOf(line)).empty();
    os << (isShared ? "<span>" : "<span class=\"" + mark.str() + "\">")
       << escaped(line) << "</span>";
  }
  os << "</pre></div>";
}

static void printNotes(raw_ostream &os, const Finding &finding) {
  for (const Finding &note : finding.notes) {
    os << "<span>" << escaped(note.message) << "</span>";
    printNotes(os, note);
  }
}

static void printDiscovery(raw_ostream &os, const Discovery &discovery,
                           bool isOpen) {
  std::string id = discovery.id();
  os << "<details id=\"" << id << (isOpen ? "\" open>" : "\">")
     << "<summary><b class=\"" << (discovery.isKnown ? "dim" : "bad") << "\">"
     << escaped(discovery.property) << "</b> " << escaped(discovery.cause)
     << " <span class=\"dim\">&middot; " << grouped(discovery.count)
     << " &times; &middot; " << discovery.ops << " ops"
     << (discovery.isKnown ? " &middot; known" : "") << "</span></summary><p>"
     << escaped(discovery.finding.message) << "</p>";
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
  printSide(os, "Before", before.empty() ? "(none)" : before,
            isComparable ? discovery.after : "", "gone");
  printSide(os, "After", discovery.after.empty() ? "(none)" : discovery.after,
            isComparable ? before : "", "new");
  os << "</div>";
  if (!rest.empty())
    printSide(os, "Schedule", "  module attr" + rest.rtrim().drop_back().str(),
              "", "");
  os << "<p class=\"dim\">From run " << discovery.run << " of "
     << escaped(discovery.subject) << ". To reproduce: <code>"
     << escaped(discovery.command("findings/" + id + ".mlir"))
     << "</code></p></details>\n";
}

static void printCoverage(raw_ostream &os, const Results &results) {
  os << "<h2>Subjects</h2><div class=\"scroll\"><table><tr><th>Subject"
        "<th>Programs<th>Changed<th>Compared<th>Proved<th>Compiled<th>Refused"
        "<th>Undecided<th>Failed</tr>\n";
  for (const auto &[name, tally] : results.subjects) {
    os << "<tr><td>" << escaped(name);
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
       << escaped(llvm::join(results.skipped, ", ")) << "</p>";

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
       << "<summary>" << escaped(name) << " <span class=\""
       << (silent ? "bad" : "dim") << "\">&middot; " << rules.size() - silent
       << " fired" << (silent ? ", " + grouped(silent) + " never did" : "")
       << "</span></summary><ul class=\"rules\">";
    for (auto [count, rule] : rules)
      os << (count ? "<li>" : "<li class=\"bad\">") << "<code>" << escaped(rule)
         << "</code>" << (count ? grouped(count) : "never") << "</li>";
    os << "</ul></details>\n";
  }
}

std::string Results::page() const {
  constexpr size_t opened = 10;
  std::string html(pageHead);
  llvm::raw_string_ostream os(html);
  Tally sum = total();
  os << "<h1>nform campaign: "
     << (subjects.size() == 1 ? escaped(subjects.begin()->first)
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
  return html;
}

} // namespace nform::fuzz
