#ifndef NFORM_SUPPORT_CODEC_H
#define NFORM_SUPPORT_CODEC_H

#include "support/Report.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

/// Values as bytes, to cross from a child process or to lie in a cache. A
/// struct lists its fields in a function `serialize`.
namespace nform {

void serialize(auto &archive, Position &at) {
  archive(at.file, at.line, at.column);
}
void serialize(auto &archive, Finding &finding) {
  archive(finding.severity, finding.position, finding.message, finding.notes,
          finding.code);
}

void save(auto &archive, const Report &report) {
  llvm::json::Value fields = llvm::json::Object(report.fields);
  archive(report.findings, report.assumptions, formatv("{0}", fields).str());
}
void load(auto &archive, Report &report) {
  std::string fields;
  archive(report.findings, report.assumptions, fields);
  report.fields = *llvm::cantFail(llvm::json::parse(fields)).getAsObject();
}

/// For an op that is older than the fork, and so has one address on both sides.
inline auto byAddress(Operation *&op) {
  return cereal::binary_data(static_cast<void *>(&op), sizeof(void *));
}

std::string encode(const auto &value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

/// `bytes` must be what this build encoded of a `T`.
template <typename T>
T decode(StringRef bytes) {
  std::istringstream stream(bytes.str());
  T value{};
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

} // namespace nform

#endif // NFORM_SUPPORT_CODEC_H
