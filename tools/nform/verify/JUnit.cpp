// A suite for each file, and a case for each function and pass.

#include "support/Html.h"
#include "tools/nform/verify/FileResult.h"

namespace nform::cli {
using html::escaped;

/// The element within a case, if it has one.
static StringRef junitKindOf(const FunctionCheck &check) {
  return !check.hasFailed()                           ? ""
         : check.isKnown                              ? "skipped"
         : check.status == ProofStep::Refuted         ? "failure"
         : check.finding->severity == Severity::Error ? "error"
                                                      : "skipped";
}

static void printCase(raw_ostream &os, const FileResult &file,
                      const FunctionCheck &check) {
  std::string name = check.function.empty() ? "file" : "@" + check.function;
  if (!check.pass.empty())
    name += " " + check.pass;
  os << formatv(R"x(    <testcase classname="{0}" name="{1} (line {2})" )x"
                R"(file="{0}" line="{2}")",
                escaped(file.path), escaped(name), check.position.line);
  if (StringRef kind = junitKindOf(check); kind.empty())
    os << "/>\n";
  else
    os << formatv("><{0} message=\"{1}{2}\">{3}</{0}></testcase>\n", kind,
                  check.isKnown ? "known: " : "", escaped(reasonOf(check)),
                  escaped(textOf(*check.finding)));
}

std::string junitOf(ArrayRef<FileResult> files) {
  std::string xml;
  llvm::raw_string_ostream os(xml);
  os << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"nform verify\">\n";
  for (const FileResult &file : files) {
    if (!file.outcome)
      continue;
    auto count = [&](StringRef kind) {
      return llvm::count(llvm::map_range(file.checks, junitKindOf), kind);
    };
    os << formatv(R"(  <testsuite name="{0}" tests="{1}" failures="{2}" )"
                  R"(errors="{3}" skipped="{4}">)",
                  escaped(file.path), file.checks.size(), count("failure"),
                  count("error"), count("skipped"))
       << '\n';
    for (const FunctionCheck &check : file.checks)
      printCase(os, file, check);
    os << "  </testsuite>\n";
  }
  os << "</testsuites>\n";
  return xml;
}

} // namespace nform::cli
