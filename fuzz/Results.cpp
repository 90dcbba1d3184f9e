#include "fuzz/Results.h"

#include "fuzz/check/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace nform {
namespace json = llvm::json;

static json::Value toJSON(const Finding &finding) {
  return json::Object{{"severity", static_cast<int>(finding.severity)},
                      {"file", jsonText(finding.position.file)},
                      {"line", finding.position.line},
                      {"column", finding.position.column},
                      {"message", jsonText(finding.message)},
                      {"code", jsonText(finding.code)},
                      {"notes", finding.notes}};
}

static bool fromJSON(const json::Value &value, Finding &finding,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  int severity = 0, line = 0, column = 0;
  if (!object || !object.map("severity", severity) ||
      !object.map("file", finding.position.file) || !object.map("line", line) ||
      !object.map("column", column) ||
      !object.map("message", finding.message) ||
      !object.map("code", finding.code) || !object.map("notes", finding.notes))
    return false;
  finding.severity = static_cast<Severity>(
      std::clamp(severity, 0, static_cast<int>(Severity::Note)));
  finding.position.line = line;
  finding.position.column = column;
  return true;
}

} // namespace nform

namespace nform::fuzz {

static constexpr std::pair<StringLiteral, uint64_t Tally::*> tallyFields[] = {
    {"programs", &Tally::programs}, {"changed", &Tally::changed},
    {"refused", &Tally::refused},   {"compared", &Tally::compared},
    {"proved", &Tally::proved},     {"compiled", &Tally::compiled},
    {"failed", &Tally::failed},     {"undecided", &Tally::undecided}};

void Tally::add(const Tally &other) {
  for (auto [name, field] : tallyFields)
    this->*field += other.*field;
  for (const auto &[rule, count] : other.fired)
    fired[rule] += count;
  for (const auto &[step, count] : other.changedBy)
    changedBy[step] += count;
  for (const auto &[step, count] : other.checkedOf)
    checkedOf[step] += count;
}

/// The steps that changed programs, of which none could be checked.
static std::vector<std::string> uncheckedSteps(const Tally &tally) {
  std::vector<std::string> steps;
  for (const auto &[step, count] : tally.changedBy)
    if (count && !tally.checkedOf.contains(step))
      steps.push_back(step);
  return steps;
}

std::string Discovery::id() const {
  constexpr size_t readable = 60;
  std::string key = property + " " + cause, name;
  for (char c : StringRef(key).take_front(readable))
    if (llvm::isAlnum(c))
      name += llvm::toLower(c);
    else if (!name.empty() && name.back() != '-')
      name += '-';
  return StringRef(name).rtrim('-').str() + "-" +
         llvm::utohexstr(llvm::xxh3_64bits(key) >> 24, true, 10);
}

/// One word for a shell. A line break would end a `RUN:` line.
static std::string shellWord(StringRef word) {
  if (!word.empty() && llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("-_./,=:+@").contains(c);
      }))
    return word.str();
  std::string quoted = "'";
  for (char c : word)
    if (c == '\'')
      quoted += "'\"'\"'";
    else
      quoted += c == '\n' || c == '\r' ? ' ' : c;
  return quoted + "'";
}

std::string Discovery::command(StringRef path) const {
  std::string text = "nform fuzz";
  for (const std::string &word : arguments)
    text += " " + shellWord(word);
  return text + " --replay " + path.str();
}

static void appendComment(std::string &text, const Twine &comment) {
  std::string lines = comment.str();
  llvm::replace(lines, '\r', ' ');
  for (StringRef line : llvm::split(StringRef(lines).rtrim(), '\n'))
    text += ("// " + line).str() + "\n";
}

static void appendFinding(std::string &text, const Finding &finding) {
  appendComment(text, finding.position.file == Discovery::programFile
                          ? formatv("line {0}: {1}", finding.position.line,
                                    finding.message)
                                .str()
                          : finding.message);
  for (const Finding &note : finding.notes)
    appendFinding(text, note);
}

std::string Discovery::reproducer() const {
  std::string text = "// RUN: ";
  for (char c : command(""))
    text.append(c == '%' ? 2 : 1, c);
  // lit reads no further than END., so no name below can be a directive.
  text += "%s\n// END.\n" + (inputsComment + inputs).str() + "\n" + before;
  static_assert(headerLines == 3);
  text += "\n";
  appendComment(text, property + ": " + cause);
  appendFinding(text, finding);
  if (!after.empty())
    appendComment(text, "\nThe step gives:\n" + after);
  return text;
}

void Results::add(Discovery discovery) {
  auto [entry, isNew] = discoveries.try_emplace(discovery.id(), discovery);
  if (isNew)
    return;
  auto rank = [](const Discovery &one) {
    return std::tuple(one.before.empty(), one.ops, one.before.size(), one.run);
  };
  uint64_t count = entry->second.count + discovery.count;
  if (rank(discovery) < rank(entry->second))
    entry->second = std::move(discovery);
  entry->second.count = count;
}

Tally Results::total() const {
  Tally sum;
  for (const Tally &tally : llvm::make_second_range(subjects))
    sum.add(tally);
  return sum;
}

size_t Results::fresh() const {
  return llvm::count_if(
      discoveries, [](const auto &entry) { return !entry.second.isKnown; });
}

Outcome Results::outcome() const {
  if (fresh())
    return Outcome::Refuted;
  Tally sum = total();
  bool showsNothing = sum.programs == sum.undecided ||
                      (sum.programs <= sum.refused + sum.undecided &&
                       sum.changed == 0 && sum.failed == 0);
  return (sum.programs && showsNothing) || !uncheckedSteps(sum).empty()
             ? Outcome::Unknown
             : Outcome::Passed;
}

static void placeIn(Finding &finding, const std::string &path) {
  if (finding.position.file == Discovery::programFile)
    finding.position.file = path;
  for (Finding &note : finding.notes)
    placeIn(note, path);
}

static Finding findingOf(const Discovery &discovery, const std::string &path) {
  Finding finding =
      Finding::error(discovery.finding.position.file == Discovery::programFile
                         ? discovery.finding.position
                         : Position(path),
                     formatv("{0} ({1}): {2}", discovery.property,
                             discovery.cause, discovery.finding.message));
  finding.code = discovery.property;
  finding.notes = discovery.finding.notes;
  if (!path.empty()) {
    placeIn(finding, path);
    finding.addNote(path,
                    "reproduce with: " + discovery.command(shellWord(path)));
  }
  return finding;
}

/// Names the first few of `names`.
static void warnOfGaps(Report &report, StringRef what, StringRef code,
                       ArrayRef<std::string> names) {
  constexpr size_t shown = 12;
  if (names.empty())
    return;
  std::string list = llvm::join(names.take_front(shown), ", ");
  if (names.size() > shown)
    list += formatv(" and {0} more", names.size() - shown);
  report.add({Severity::Warning, {}, what.str() + ": " + list, {}, code.str()});
}

/// The shards that a merge lacks.
static std::vector<std::string> missingShards(ArrayRef<Part> parts) {
  constexpr uint64_t most = 1 << 12;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      missing;
  for (Part part : parts)
    for (uint64_t number = 1; number <= std::min(part.shards, most); ++number) {
      part.shard = number % part.shards;
      if (!llvm::is_contained(parts, part))
        missing.insert(formatv("{0}/{1}", number, part.shards));
    }
  return missing.takeVector();
}

void Results::addTo(Report &report) const {
  json::Array found;
  for (const auto &[id, discovery] : discoveries) {
    std::string path =
        folder.empty() ? "" : folder + "/findings/" + id + ".mlir";
    if (!discovery.isKnown)
      report.add(findingOf(discovery, path));
    json::Value entry = toJSON(discovery);
    (*entry.getAsObject())["reproducer"] = jsonText(path);
    found.push_back(std::move(entry));
  }
  Tally sum = total();
  std::vector<std::string> silent, idle;
  for (const auto &[rule, count] : sum.fired)
    if (!count)
      silent.push_back(rule);
  for (const auto &[name, tally] : subjects) {
    if (tally.programs && !tally.changed && !tally.failed)
      idle.push_back(name);
    else
      for (const auto &[step, count] : tally.changedBy)
        if (!count)
          idle.push_back(step);
  }
  warnOfGaps(report, "no result could be proved or compared of", "unknown",
             uncheckedSteps(sum));
  warnOfGaps(report, "these rules never fired", "never-fired", silent);
  warnOfGaps(report, "no program was changed by", "never-changed", idle);
  warnOfGaps(report, "no programs can be generated for", "skipped", skipped);

  if (isMerged)
    warnOfGaps(report, "these shards are missing", "missing-shards",
               missingShards(parts));

  json::Value state = toJSON(*this), figures = toJSON(sum);
  for (json::Value *fields : {&state, &figures})
    for (auto &[name, value] : *fields->getAsObject())
      report.fields[name] = std::move(value);
  report.fields["findings"] = std::move(found);
  report.fields["never_fired"] = silent;
  report.fields["suppressed"] = discoveries.size() - fresh();
  if (!folder.empty())
    report.fields["folder"] = jsonText(folder);
}

json::Value toJSON(const Tally &tally) {
  json::Object object{{"fired", toObject(tally.fired)},
                      {"changed_by", toObject(tally.changedBy)},
                      {"checked_of", toObject(tally.checkedOf)}};
  for (auto [name, field] : tallyFields)
    object[name] = tally.*field;
  return object;
}

bool fromJSON(const json::Value &value, Tally &tally, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("fired", tally.fired) &&
         object.mapOptional("changed_by", tally.changedBy) &&
         object.mapOptional("checked_of", tally.checkedOf) &&
         llvm::all_of(tallyFields, [&](const auto &entry) {
           return object.map(entry.first, tally.*entry.second);
         });
}

json::Value toJSON(const Discovery &discovery) {
  return json::Object{{"id", discovery.id()},
                      {"property", discovery.property},
                      {"cause", jsonText(discovery.cause)},
                      {"subject", jsonText(discovery.subject)},
                      {"in_nform", discovery.isInNform},
                      {"finding", discovery.finding},
                      {"before", jsonText(discovery.before)},
                      {"after", jsonText(discovery.after)},
                      {"inputs", discovery.inputs},
                      {"arguments", json::Array(llvm::map_range(
                                        discovery.arguments, jsonText))},
                      {"ops", discovery.ops},
                      {"run", discovery.run},
                      {"count", discovery.count},
                      {"known", discovery.isKnown}};
}

bool fromJSON(const json::Value &value, Discovery &discovery, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("property", discovery.property) &&
         object.map("cause", discovery.cause) &&
         object.map("subject", discovery.subject) &&
         object.map("in_nform", discovery.isInNform) &&
         object.map("finding", discovery.finding) &&
         object.map("before", discovery.before) &&
         object.map("after", discovery.after) &&
         object.map("inputs", discovery.inputs) &&
         object.map("arguments", discovery.arguments) &&
         object.map("ops", discovery.ops) && object.map("run", discovery.run) &&
         object.map("count", discovery.count);
}

json::Value toJSON(const Part &part) {
  return json::Object{{"setup", part.setup},
                      {"seed", part.seed},
                      {"shard", part.shard},
                      {"shards", part.shards}};
}

bool fromJSON(const json::Value &value, Part &part, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("setup", part.setup) &&
         object.map("seed", part.seed) && object.map("shard", part.shard) &&
         object.map("shards", part.shards) && part.shard < part.shards;
}

json::Value toJSON(const Results &results) {
  return json::Object{
      {"parts", results.parts},
      {"subjects", toObject(results.subjects)},
      {"findings", json::Array(llvm::make_second_range(results.discoveries))},
      {"skipped", results.skipped},
      {"seconds", results.seconds},
      {"cpu_seconds", results.cpuSeconds},
      {"peak_bytes", results.peakBytes}};
}

bool fromJSON(const json::Value &value, Results &results, json::Path path) {
  json::ObjectMapper object(value, path);
  std::vector<Discovery> found;
  if (!object || !object.map("parts", results.parts) ||
      !object.map("subjects", results.subjects) ||
      !object.map("findings", found) ||
      !object.map("skipped", results.skipped) ||
      !object.map("seconds", results.seconds) ||
      !object.map("cpu_seconds", results.cpuSeconds) ||
      !object.map("peak_bytes", results.peakBytes))
    return false;
  for (Discovery &discovery : found)
    results.add(std::move(discovery));
  return true;
}

} // namespace nform::fuzz
