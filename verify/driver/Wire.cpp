#include "verify/driver/Wire.h"

#include "support/Files.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace nform {
namespace json = llvm::json;

json::Value toJSON(const Finding &finding) {
  return json::Object{{"severity", static_cast<int>(finding.severity)},
                      {"file", jsonText(finding.position.file)},
                      {"line", finding.position.line},
                      {"column", finding.position.column},
                      {"message", jsonText(finding.message)},
                      {"code", jsonText(finding.code)},
                      {"notes", finding.notes}};
}

bool fromJSON(const json::Value &value, Finding &finding, json::Path path) {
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

std::string encodeReport(const Report &report, Outcome outcome) {
  json::Array assumptions(llvm::map_range(report.assumptions, jsonText));
  return formatv("{0}", json::Value(json::Object{
                            {"outcome", static_cast<int>(outcome)},
                            {"findings", report.findings},
                            {"assumptions", std::move(assumptions)},
                            {"fields", json::Object(report.fields)}}));
}

std::optional<Outcome> decodeReport(StringRef text, Report &report) {
  std::optional<json::Value> value =
      llvm::expectedToOptional(json::parse(text));
  if (!value)
    return std::nullopt;
  json::Path::Root root;
  json::ObjectMapper object(*value, root);
  int outcome = -1;
  Report decoded;
  if (!object || !object.map("outcome", outcome) || outcome < 0 ||
      outcome > static_cast<int>(Outcome::BadInput) ||
      !object.map("findings", decoded.findings) ||
      !object.map("assumptions", decoded.assumptions))
    return std::nullopt;
  llvm::append_range(report.findings, decoded.findings);
  for (const std::string &assumption : decoded.assumptions)
    report.assume(assumption);
  if (json::Object *fields = value->getAsObject()->getObject("fields"))
    for (auto &[key, field] : *fields)
      report.fields[key] = std::move(field);
  return static_cast<Outcome>(outcome);
}

std::string encodeModule(ModuleOp module) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (failed(writeBytecodeToFile(module, os)))
    bytes.clear();
  return bytes;
}

OwningOpRef<ModuleOp> decodeModule(StringRef bytes, MLIRContext &context) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(bytes, "<bytecode>"),
                     context);
}

std::string VerdictAccess::encode(const Verdict &verdict) {
  Report report;
  verdict.addTo(report);
  report.fields["witness"] = jsonText(verdict.witnessFile);
  return encodeReport(report, verdict.state);
}

std::optional<Verdict> VerdictAccess::decode(StringRef text) {
  Report report;
  std::optional<Outcome> outcome = decodeReport(text, report);
  if (!outcome || *outcome == Outcome::Passed || *outcome == Outcome::BadInput)
    return std::nullopt;
  Verdict verdict(*outcome);
  verdict.details = std::move(report.findings);
  verdict.assumed = std::move(report.assumptions);
  verdict.witnessFile = report.fields.getString("witness").value_or("");
  return verdict;
}

} // namespace nform
