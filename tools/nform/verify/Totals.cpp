#include "tools/nform/verify/FileResult.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
namespace json = llvm::json;

void FileResult::addOtherChecks() {
  // The report has the last word on these: it gives them their positions, and
  // drops an error that the test expects.
  llvm::StringMap<std::string> passes;
  llvm::erase_if(checks, [&](const FunctionCheck &check) {
    bool isOther =
        check.finding && check.function.empty() && check.position.file.empty();
    if (isOther)
      passes[check.finding->message] = check.pass;
    return isOther;
  });
  auto keyOf = [](const Finding &finding) {
    const Position &at = finding.position;
    return std::tuple(finding.message, at.file, at.line, at.column);
  };
  std::set<std::invoke_result_t<decltype(keyOf), Finding>> known;
  for (const FunctionCheck &check : checks)
    if (check.finding)
      known.insert(keyOf(*check.finding));
  for (const Finding &finding : report.findings)
    if ((finding.severity == Severity::Error || finding.code == "unknown" ||
         finding.code == "hang") &&
        !known.contains(keyOf(finding)))
      checks.push_back(failedCheck(passes.lookup(finding.message), finding));
}

std::string reasonOf(const FunctionCheck &check) {
  if (check.status == ProofStep::Refuted)
    return check.finding->code;
  // Under that of the step is the finding on the function, and then the cause.
  const Finding *cause = &*check.finding;
  while (!check.pass.empty() && !cause->notes.empty() &&
         StringRef(cause->message).ends_with(" is not proved")) {
    // That an output is in doubt says less than where the proof stopped.
    bool isOutput =
        cause->notes.size() > 2 &&
        StringRef(cause->notes[0].message).ends_with(" to be the same") &&
        !StringRef(cause->notes[1].message).starts_with("help:");
    cause = &cause->notes[isOutput];
  }
  StringRef text = StringRef(cause->message).split('\n').first;
  if (StringRef rest = text.split(" is not proved: ").second; !rest.empty())
    text = rest;
  SmallVector<std::string> words;
  for (StringRef word : llvm::split(text.split(", with ").first, ' ')) {
    StringRef stem = word.rtrim(",:;");
    bool isNumber =
        !stem.empty() &&
        llvm::all_of(stem.starts_with("arg") ? stem.drop_front(3) : stem,
                     llvm::isDigit);
    words.push_back(((stem.starts_with("@") ? "@f"
                      : isNumber ? stem.rtrim("0123456789").str() + "N"
                                 : stem.str()) +
                     word.drop_front(stem.size()))
                        .str());
  }
  return llvm::join(words, " ");
}

std::string textOf(const Finding &finding) {
  std::string text;
  llvm::raw_string_ostream os(text);
  Report{{finding}}.printText(os);
  return text;
}

static Totals::Ranking ranked(const std::map<std::string, size_t> &counts) {
  Totals::Ranking ranking(counts.begin(), counts.end());
  llvm::sort(ranking, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  return ranking;
}

Totals::Totals(ArrayRef<FileResult> files) {
  std::map<std::string, size_t> reasons, ops;
  for (const FileResult &file : files) {
    skippedFiles += !file.outcome;
    for (const FunctionCheck &check : file.checks) {
      auto column = check.status == ProofStep::Refuted   ? &Row::refuted
                    : check.status == ProofStep::Unknown ? &Row::unknown
                    : check.changed                      ? &Row::proved
                                                         : &Row::unchanged;
      ++(all.*column);
      ++(byPass[check.pass.empty() ? "(other)" : check.pass].*column);
      if (check.hasFailed())
        ++reasons[reasonOf(check)];
      for (const std::string &op : check.undeclaredOps)
        ++ops[op];
    }
  }
  byReason = ranked(reasons);
  toDeclare = ranked(ops);
}

static json::Object jsonOf(const Totals::Row &row) {
  return json::Object{{"unchanged", row.unchanged},
                      {"proved", row.proved},
                      {"refuted", row.refuted},
                      {"unknown", row.unknown}};
}

static json::Array jsonOf(const Totals::Ranking &ranking, StringRef key) {
  json::Array entries;
  for (const auto &[name, count] : ranking)
    entries.push_back(json::Object{{key, jsonText(name)}, {"count", count}});
  return entries;
}

json::Object Totals::toJson() const {
  json::Object passes, totals = jsonOf(all);
  for (const auto &[pass, row] : byPass)
    passes[jsonText(pass).getAsString()->str()] = jsonOf(row);
  totals["by_pass"] = std::move(passes);
  totals["by_reason"] = jsonOf(byReason, "reason");
  totals["to_declare"] = jsonOf(toDeclare, "op");
  return totals;
}

std::string Totals::toText() const {
  std::string text = "  proved  refuted  unknown  unchanged  pass\n";
  auto add = [&](StringRef name, const Row &row) {
    text += formatv("{0,8} {1,8} {2,8} {3,10}  {4}\n", row.proved, row.refuted,
                    row.unknown, row.unchanged, harmless(name));
  };
  for (const auto &[pass, row] : byPass)
    add(pass, row);
  add("(all)", all);
  constexpr size_t shown = 10;
  if (!byReason.empty())
    text += "\n   count  reason\n";
  for (const auto &[reason, count] : ArrayRef(byReason).take_front(shown))
    text += formatv("{0,8}  {1}\n", count, harmless(reason));
  if (skippedFiles)
    text += formatv("\nfiles that run no pass: {0}\n", skippedFiles);
  return text;
}

std::optional<Finding> Totals::advice() const {
  constexpr size_t shown = 5;
  SmallVector<std::string> ops;
  for (const auto &[op, count] : ArrayRef(toDeclare).take_front(shown))
    ops.push_back(formatv("{0} ({1})", op, count));
  if (ops.empty())
    return std::nullopt;
  Finding note = Finding::note(
      {}, "ops to declare next in a file for --load, each with the number of "
          "unknown checks that have it: " +
              llvm::join(ops, ", "));
  note.code = "declare";
  return note;
}

json::Object toJson(const FileResult &file) {
  json::Array checks;
  for (const FunctionCheck &check : file.checks) {
    json::Object entry{{"function", jsonText(check.function)},
                       {"pass", jsonText(check.pass)},
                       {"line", check.position.line},
                       {"changed", check.changed},
                       {"verdict", statusName(check.status)}};
    if (check.hasFailed())
      entry["reason"] = jsonText(reasonOf(check));
    if (check.isKnown)
      entry["known"] = true;
    checks.push_back(std::move(entry));
  }
  return json::Object{
      {"file", jsonText(file.path)},
      {"verdict", file.outcome ? verdictName(*file.outcome) : "skipped"},
      {"assumptions",
       json::Array(llvm::map_range(file.report.assumptions, jsonText))},
      {"functions", std::move(checks)}};
}

} // namespace nform::cli
