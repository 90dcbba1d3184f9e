#include "schedule/lint/Baseline.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>

namespace nform {
namespace json = llvm::json;

static constexpr int baselineVersion = 1;
static constexpr std::array<llvm::StringLiteral, 4> baselineFields{
    "file", "code", "message", "source"};

LintBaseline::LintBaseline(StringRef path) : path(path) {}

void LintBaseline::read() {
  auto buffer = readFile(path);
  StringRef text = buffer->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<json::Value> parsed = json::parse(text);
  if (!parsed)
    throw InputError(path, "not a baseline: " + toString(parsed.takeError()));
  const json::Object *root = parsed->getAsObject();
  const json::Array *entries = root ? root->getArray("findings") : nullptr;
  if (root &&
      root->getInteger("version").value_or(baselineVersion) != baselineVersion)
    throw InputError(path, formatv("this nform reads version {0} of baselines",
                                   baselineVersion));
  if (!entries || !root->getInteger("version"))
    throw InputError(path, "not a baseline: expected 'version' and 'findings'");
  for (const json::Value &entry : *entries) {
    json::Path::Root where("finding");
    json::ObjectMapper object(entry, where);
    Key key;
    int count = 0;
    bool isValid = object && object.map("count", count);
    for (auto [name, field] : llvm::zip(baselineFields, key))
      isValid = isValid && object.map(name, field);
    if (!isValid)
      throw InputError(path, "not a baseline: " + toString(where.getError()));
    counts[key] += count;
  }
}

void LintBaseline::write() const {
  json::Array entries;
  for (const auto &[key, count] : counts) {
    json::Object entry{{"count", count}};
    for (auto [name, field] : llvm::zip(baselineFields, key))
      entry[name] = field;
    entries.push_back(std::move(entry));
  }
  writeFile(path,
            formatv("{0:2}\n",
                    json::Value(json::Object{{"version", baselineVersion},
                                             {"findings", std::move(entries)}}))
                .str());
}

LintBaseline::Key LintBaseline::keyOf(const Finding &finding) {
  namespace fs = std::filesystem;
  const Position &at = finding.position;
  auto [entry, isNew] = linesOfFile.try_emplace(at.file);
  std::vector<std::string> &lines = entry->second;
  std::error_code error;
  bool isFile = fs::is_regular_file(at.file, error);
  if (isFile && isNew)
    if (auto buffer = llvm::MemoryBuffer::getFile(at.file))
      for (StringRef line : llvm::split((*buffer)->getBuffer(), '\n'))
        lines.push_back(line.trim().str());
  std::string message = finding.message;
  llvm::erase_if(message, llvm::isDigit);
  Key key{isFile
              ? fs::proximate(at.file, fs::absolute(path).parent_path(), error)
                    .generic_string()
              : at.file,
          finding.code, message,
          at.line > 0 && at.line <= lines.size() ? lines[at.line - 1] : ""};
  for (std::string &field : key)
    field = jsonText(field).getAsString()->str();
  return key;
}

void LintBaseline::add(const Report &report) {
  for (const Finding &finding : report.findings)
    if (finding.severity != Severity::Note)
      ++counts[keyOf(finding)];
}

Outcome LintBaseline::filter(Report &report, Outcome outcome) {
  if (outcome == Outcome::BadInput)
    return outcome;
  bool hidesCause = false;
  auto isCause = [](const Finding &finding) {
    return finding.severity == Severity::Error || finding.code == "unknown" ||
           finding.code == "hang";
  };
  llvm::erase_if(report.findings, [&](const Finding &finding) {
    auto known = counts.find(keyOf(finding));
    if (known == counts.end() || known->second <= 0)
      return false;
    --known->second;
    ++hidden;
    hidesCause |= isCause(finding);
    return true;
  });
  if (!hidesCause)
    return outcome;
  Outcome left = Outcome::Passed;
  for (const Finding &finding :
       llvm::make_filter_range(report.findings, isCause))
    left =
        combine(left, finding.severity == Severity::Error ? Outcome::Refuted
                                                          : Outcome::Unknown);
  return left;
}

} // namespace nform
