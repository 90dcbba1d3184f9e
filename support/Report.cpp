#include "support/Report.h"

#include "support/Version.h"

#include "llvm/ADT/StringExtras.h"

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

/// A name in the user's file may hold codes that a terminal would obey.
static void printHarmless(raw_ostream &os, StringRef text) {
  for (char c : text) {
    if (c == '\n' || c == '\t' || (static_cast<uint8_t>(c) >= ' ' && c != 0x7f))
      os << c;
    else
      os << '\\' << llvm::toHex(StringRef(&c, 1));
  }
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
    printHarmless(os, at.file.empty() ? "nform" : at.file);
    if (at.line)
      os << ':' << at.line << ':' << at.column;
    os << ": ";
    style(colors[static_cast<size_t>(finding.severity)]);
    os << severityName(finding.severity) << ": ";
    style("0");
    printHarmless(os, finding.message);
    if (!finding.code.empty())
      os << " [" << finding.code << ']';
    os << '\n';
  });
  for (const std::string &assumption : assumptions) {
    printHarmless(os, "assuming: " + assumption);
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

static json::Object sarifLocation(const Position &at) {
  json::Object location;
  if (at.file.empty())
    return location;
  json::Object physical{
      {"artifactLocation", json::Object{{"uri", fileUri(at.file)}}}};
  if (at.line)
    physical["region"] = json::Object{{"startLine", at.line},
                                      {"startColumn", std::max(at.column, 1U)}};
  location["physicalLocation"] = std::move(physical);
  return location;
}

void Report::printSarif(raw_ostream &os, Outcome outcome) const {
  auto message = [](const Finding &finding) {
    return json::Object{{"text", jsonText(withoutExcerpt(finding))}};
  };
  json::Array results;
  for (const Finding &finding : findings) {
    json::Array related;
    forEachFinding(finding.notes, [&](const Finding &note) {
      json::Object location = sarifLocation(note.position);
      location["id"] = related.size();
      location["message"] = message(note);
      related.push_back(std::move(location));
    });
    results.push_back(json::Object{
        {"ruleId", jsonText(finding.code.empty() ? "nform" : finding.code)},
        {"level", severityName(finding.severity)},
        {"message", message(finding)},
        {"locations", json::Array{sarifLocation(finding.position)}},
        {"relatedLocations", std::move(related)}});
  }
  json::Object driver{{"name", "nform"}, {"version", NFORM_VERSION}};
  json::Object run{
      {"tool", json::Object{{"driver", std::move(driver)}}},
      {"results", std::move(results)},
      {"properties", json::Object{{"verdict", verdictName(outcome)},
                                  {"assumptions", jsonTexts(assumptions)}}}};
  os << formatv("{0:2}\n", json::Value(json::Object{
                               {"version", "2.1.0"},
                               {"runs", json::Array{std::move(run)}}}));
}

} // namespace nform
