// The results of `verify` as one HTML page.

#include "support/Html.h"
#include "tools/nform/verify/FileResult.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
using html::escaped;

static void printFigures(raw_ostream &os, const Totals &totals, size_t files) {
  os << "<div class=\"figures\">";
  auto figure = [&](size_t count, StringRef label, StringRef style) {
    os << formatv("<div><b class=\"{0}\">{1:N}</b>{2}</div>",
                  count ? style : "dim", count, label);
  };
  figure(totals.all.refuted, "refuted", "bad");
  figure(totals.all.unknown, "unknown", "");
  figure(totals.all.proved, "proved", "good");
  figure(totals.all.unchanged, "unchanged", "dim");
  figure(files - totals.skippedFiles, "files", "");
  os << "</div><p class=\"dim\">Each count but the last is of one function "
        "under one pass.</p>\n";
}

static void printFailure(raw_ostream &os, const FileResult &file,
                         const FunctionCheck &check) {
  bool isNewFault = check.status == ProofStep::Refuted && !check.isKnown;
  os << formatv("<details{0}><summary><b>{1}</b> {2} <code>{3}:{4}</code> "
                "<span class=\"dim\">{5}{6}</span></summary>",
                isNewFault ? " open" : "", escaped(check.pass),
                check.function.empty() ? "" : escaped("@" + check.function),
                escaped(file.path), check.position.line,
                escaped(reasonOf(check)), check.isKnown ? " (known)" : "")
     << "<h4>" << (check.finding->code == "miscompile" ? "Witness" : "Why")
     << "</h4><pre>";
  std::string text = textOf(*check.finding);
  for (StringRef line : llvm::split(StringRef(text).rtrim(), '\n'))
    os << "<span>" << escaped(line) << "</span>";
  os << "</pre>";
  if (!check.before.empty() || !check.after.empty()) {
    os << "<div class=\"sides\">";
    html::printSide(os, "BEFORE", check.before, check.after, "gone");
    html::printSide(os, "AFTER", check.after, check.before, "new");
    os << "</div>";
  }
  os << "</details>\n";
}

static void printFailures(raw_ostream &os, ArrayRef<FileResult> files,
                          ProofStep::Status status, StringRef title) {
  for (const FileResult &file : files)
    for (const FunctionCheck &check : file.checks) {
      if (check.status != status)
        continue;
      if (!title.empty())
        os << "<h2>" << std::exchange(title, "") << "</h2>\n";
      printFailure(os, file, check);
    }
}

static void printRanking(raw_ostream &os, StringRef title, StringRef column,
                         const Totals::Ranking &ranking) {
  if (ranking.empty())
    return;
  os << "<h2>" << title << "</h2><table><tr><th>" << column << "<th>Checks\n";
  for (const auto &[name, count] : ranking)
    os << "<tr><td>" << escaped(name) << "<td>" << count << '\n';
  os << "</table>\n";
}

static void printRows(raw_ostream &os, StringRef title, StringRef column,
                      const std::map<std::string, Totals::Row> &rows) {
  os << "<h2>" << title << "</h2><div class=\"scroll\"><table><tr><th>"
     << column << "<th>Refuted<th>Unknown<th>Proved<th>Unchanged\n";
  for (const auto &[name, row] : rows)
    os << formatv("<tr><td>{0}<td{1}>{2}<td>{3}<td>{4}<td class=\"dim\">{5}\n",
                  escaped(name), row.refuted ? " class=\"bad\"" : "",
                  row.refuted, row.unknown, row.proved, row.unchanged);
  os << "</table></div>\n";
}

std::string pageOf(ArrayRef<FileResult> files, Outcome outcome) {
  Totals totals(files);
  std::string page = html::head("nform verify");
  llvm::raw_string_ostream os(page);
  os << "<h1>nform verify: " << verdictName(outcome) << "</h1>";
  printFigures(os, totals, files.size());
  printFailures(os, files, ProofStep::Refuted, "Refuted");
  printRows(os, "By pass", "Pass", totals.byPass);
  printRanking(os, "By reason", "Reason", totals.byReason);
  printRanking(os, "Ops to declare next", "Op", totals.toDeclare);
  printFailures(os, files, ProofStep::Unknown, "Unknown");
  std::map<std::string, Totals::Row> byFile;
  for (const FileResult &file : files)
    if (file.outcome)
      byFile[file.path] = Totals(file).all;
  printRows(os, "By file", "File", byFile);
  os << "</body></html>\n";
  return page;
}

} // namespace nform::cli
