#include "support/Report.h"

#include "support/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace nform {
namespace json = llvm::json;

Outcome combine(Outcome a, Outcome b) {
  for (Outcome worst :
       {Outcome::Refuted, Outcome::BadInput, Outcome::Unknown, Outcome::Passed})
    if (a == worst || b == worst)
      return worst;
  return Outcome::Proved;
}

StringRef verdictName(Outcome outcome) {
  switch (outcome) {
  case Outcome::Proved:
    return "proved";
  case Outcome::Passed:
    return "passed";
  case Outcome::Refuted:
    return "refuted";
  case Outcome::Unknown:
  case Outcome::BadInput:
    break;
  }
  return "unknown";
}

json::Value jsonText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static StringRef severityName(Severity severity) {
  if (severity == Severity::Note)
    return "note";
  return severity == Severity::Error ? "error" : "warning";
}

/// Visits each finding, then its notes.
static void forEachFinding(ArrayRef<Finding> findings,
                           function_ref<void(const Finding &)> visit) {
  for (const Finding &finding : findings) {
    visit(finding);
    forEachFinding(finding.notes, visit);
  }
}

/// A message may end in a line of source and a caret, which are for a terminal.
static StringRef withoutExcerpt(const Finding &finding) {
  auto [rest, last] = StringRef(finding.message).rsplit('\n');
  return last.ltrim(' ') == "^" ? rest.rsplit('\n').first : finding.message;
}

static json::Array jsonTexts(ArrayRef<std::string> texts) {
  return json::Array(llvm::map_range(texts, jsonText));
}

void Report::assume(const std::string &assumption) {
  if (!llvm::is_contained(assumptions, assumption))
    assumptions.push_back(assumption);
}

std::string harmless(StringRef text) {
  std::string plain;
  for (char c : text) {
    if (c == '\n' || c == '\t' || (static_cast<uint8_t>(c) >= ' ' && c != 0x7f))
      plain += c;
    else
      plain += '\\' + llvm::toHex(StringRef(&c, 1));
  }
  return plain;
}

void Report::printText(raw_ostream &os) const {
  auto style = [&](StringRef code) {
    if (os.colors_enabled())
      os << "\x1b[" << code << 'm';
  };
  static constexpr StringRef colors[] = {"31", "35", "36"};
  forEachFinding(findings, [&](const Finding &finding) {
    const Position &at = finding.position;
    style("1");
    os << harmless(at.file.empty() ? "nform" : at.file);
    if (at.line)
      os << ':' << at.line << ':' << at.column;
    os << ": ";
    style(colors[static_cast<size_t>(finding.severity)]);
    os << severityName(finding.severity) << ": ";
    style("0");
    os << harmless(finding.message);
    if (!finding.code.empty())
      os << " [" << finding.code << ']';
    os << '\n';
  });
  for (const std::string &assumption : assumptions) {
    os << harmless("assuming: " + assumption);
    os << '\n';
  }
}

void Report::printJson(raw_ostream &os, Outcome outcome) const {
  json::Array diagnostics;
  forEachFinding(findings, [&](const Finding &finding) {
    const Position &at = finding.position;
    json::Object entry{{"severity", severityName(finding.severity)},
                       {"file", at.file.empty() ? nullptr : jsonText(at.file)},
                       {"line", at.line},
                       {"column", at.column},
                       {"message", jsonText(withoutExcerpt(finding))}};
    if (!finding.code.empty())
      entry["code"] = jsonText(finding.code);
    diagnostics.push_back(std::move(entry));
  });
  json::Object root = fields;
  root["verdict"] = verdictName(outcome);
  root["assumptions"] = jsonTexts(assumptions);
  root["diagnostics"] = std::move(diagnostics);
  os << formatv("{0:2}\n", json::Value(std::move(root)));
}

static std::string fileUri(StringRef path) {
  std::string uri = path.starts_with("/") ? "file://" : "";
  for (char c : path) {
    if (llvm::isAlnum(c) || StringRef("/-._~").contains(c))
      uri += c;
    else
      uri += "%" + llvm::toHex(StringRef(&c, 1));
  }
  return uri;
}

/// Whether a position is in a file, and not in `<pipeline>` or standard input.
static bool isInFile(const Position &at) {
  return !at.file.empty() && at.file != "-" && at.file.front() != '<';
}

static json::Object sarifLocation(const Position &at) {
  return json::Object{
      {"physicalLocation",
       json::Object{
           {"artifactLocation", json::Object{{"uri", fileUri(at.file)}}},
           {"region",
            json::Object{{"startLine", std::max(at.line, 1U)},
                         {"startColumn", std::max(at.column, 1U)}}}}}};
}

static json::Object sarifMessage(const Finding &finding) {
  return json::Object{{"text", jsonText(withoutExcerpt(finding))}};
}

static StringRef sarifRule(const Finding &finding) {
  return finding.code.empty() ? "nform" : StringRef(finding.code);
}

/// GitHub refuses a whole file for one location that names no file. So a
/// finding that has none takes that of a note, or else `fallback`.
static json::Object sarifResult(const Finding &finding,
                                const Position &fallback) {
  constexpr size_t mostLocations = 999;
  const Position *home = nullptr;
  forEachFinding(finding, [&](const Finding &part) {
    if (!home && isInFile(part.position))
      home = &part.position;
  });
  home = home ? home : &fallback;
  json::Array related;
  forEachFinding(finding.notes, [&](const Finding &note) {
    json::Object location =
        sarifLocation(isInFile(note.position) ? note.position : *home);
    location["id"] = related.size();
    location["message"] = sarifMessage(note);
    if (related.size() < mostLocations)
      related.push_back(std::move(location));
  });
  return json::Object{{"ruleId", jsonText(sarifRule(finding))},
                      {"level", severityName(finding.severity)},
                      {"message", sarifMessage(finding)},
                      {"locations", json::Array{sarifLocation(*home)}},
                      {"relatedLocations", std::move(related)}};
}

void Report::printSarif(raw_ostream &os, Outcome outcome,
                        ArrayRef<std::string> inputs) const {
  constexpr size_t mostResults = 25'000;
  const std::string *input = llvm::find_if(
      inputs, [](const std::string &path) { return isInFile(path); });
  Position fallback(input == inputs.end() ? "command-line" : *input);
  auto listed = llvm::to_vector(llvm::make_pointer_range(findings));
  if (listed.size() > mostResults) {
    std::ranges::stable_sort(listed, {}, &Finding::severity);
    listed.resize(mostResults);
  }
  json::Array results, rules;
  llvm::StringSet<> known;
  for (const Finding *finding : listed) {
    results.push_back(sarifResult(*finding, fallback));
    if (known.insert(sarifRule(*finding)).second)
      rules.push_back(json::Object{{"id", jsonText(sarifRule(*finding))}});
  }
  json::Object driver{{"name", "nform"},
                      {"version", NFORM_VERSION},
                      {"rules", std::move(rules)}};
  json::Object run{
      {"tool", json::Object{{"driver", std::move(driver)}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", std::move(results)},
      {"properties", json::Object{{"verdict", verdictName(outcome)},
                                  {"findings", findings.size()},
                                  {"assumptions", jsonTexts(assumptions)}}}};
  os << formatv(
      "{0:2}\n",
      json::Value(json::Object{
          {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", json::Array{std::move(run)}}}));
}

} // namespace nform
