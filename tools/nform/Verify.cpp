#include "verify/Verify.h"

#include "support/Files.h"
#include "tools/nform/Command.h"
#include "verify/pipeline/Pipeline.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace nform::cli {

/// Saves a by-product of the verdict, and says where. Failing to is reported,
/// and does not hide the verdict.
static void saveEvidence(Invocation &invocation, StringRef kind,
                         const std::string &path, StringRef contents) {
  if (path.empty() || contents.empty() ||
      !invocation.savedEvidence.insert(path).second)
    return;
  try {
    writeFile(path, contents);
    invocation.report.fields[kind] = jsonText(path);
    invocation.report.add(Finding::note(path, kind + " written"));
  } catch (const InputError &error) {
    invocation.report.add(error.finding);
  }
}

/// A name for the reproducer that no file has yet.
static std::string freshReproducerPath() {
  std::string path = "nform-reproducer.mlir";
  for (int n = 2; llvm::sys::fs::exists(path); ++n)
    path = formatv("nform-reproducer-{0}.mlir", n);
  return path;
}

static void checkEvidencePaths(const Invocation &invocation) {
  for (StringRef flag : {"--witness", "--reproducer"}) {
    std::string path = invocation.value(flag);
    if (path == "-" && invocation.value("--format", "text") != "text")
      throw InputError({},
                       flag + " cannot share standard output with --format");
    for (const std::string &input : invocation.operands)
      if (llvm::sys::fs::equivalent(path, input))
        throw InputError(path, flag + " would overwrite an input");
    StringRef folder = llvm::sys::path::parent_path(path);
    if (!folder.empty() && !llvm::sys::fs::is_directory(folder))
      throw InputError(path, "cannot write: no such directory");
  }
}

/// The program for the passes that libMLIR lacks, as it does upstream's `test-`
/// ones. Empty if there is none.
static std::string findPassTool(const Invocation &invocation) {
  std::string name = invocation.value("--opt", "mlir-opt-22");
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  if (path && llvm::sys::fs::can_execute(*path))
    return *path;
  if (invocation.has("--opt"))
    throw InputError({}, "--opt: cannot run '" + name + "'");
  return "";
}

static Outcome verifyPasses(Invocation &invocation, ModuleOp module,
                            StringRef pipeline) {
  PipelineResult result =
      verifyPipeline(module, splitPipeline(pipeline, findPassTool(invocation)),
                     invocation.options, invocation.report);
  saveEvidence(invocation, "witness", invocation.value("--witness"),
               result.witness);
  // A mistyped pass should not leave a file that nobody asked for.
  if (result.outcome != Outcome::BadInput || invocation.has("--reproducer"))
    saveEvidence(invocation, "reproducer",
                 invocation.value("--reproducer", freshReproducerPath()),
                 result.reproducer);
  return result.outcome;
}

/// Verifies the passes of each `RUN:` line in the file.
static Outcome verifyRunLines(Invocation &invocation, ModuleOp module) {
  const std::string &path = invocation.operands.front();
  Report whole = std::exchange(invocation.report, {});
  std::optional<Outcome> outcome;
  llvm::StringSet<> seen{""};
  for (const RunLine &run : invocation.input(path).runLines) {
    if (!seen.insert(run.pipeline).second)
      continue;
    Position at(path == "-" ? "<stdin>" : path, run.line, 1);
    Outcome one = Outcome::BadInput;
    try {
      one = verifyPasses(invocation, module, run.pipeline);
    } catch (const InputError &error) {
      invocation.report.add(Finding::error(at, error.what()));
    }
    Report own = std::exchange(invocation.report, {});
    for (Finding &finding : own.findings)
      if (finding.severity != Severity::Note && finding.position != at)
        finding.addNote(at, "with the passes of this line");
    own.fields["line"] = run.line;
    own.fields["pipeline"] = jsonText(run.pipeline);
    addRun(whole, "runs", std::move(own), one);
    outcome = combine(outcome.value_or(one), one);
  }
  invocation.report = std::move(whole);
  return *outcome;
}

static Outcome verifyPair(Invocation &invocation, ModuleOp before) {
  OwningOpRef<ModuleOp> after = invocation.readModule(invocation.operands[1]);
  Verdict verdict = verifyModules(before, *after, invocation.options);
  verdict.addTo(invocation.report);
  saveEvidence(invocation, "witness", invocation.value("--witness"),
               verdict.witness());
  return verdict.outcome();
}

static Outcome runVerify(Invocation &invocation) {
  bool isPair = invocation.operands.size() == 2,
       hasPipeline = invocation.has("--pipeline");
  auto namesPasses = [](const RunLine &run) { return !run.pipeline.empty(); };
  if (isPair
          ? hasPipeline
          : !hasPipeline &&
                llvm::none_of(invocation.input(invocation.operands[0]).runLines,
                              namesPasses))
    throw InputError({}, "usage: nform verify BEFORE AFTER, or nform verify "
                         "FILE --pipeline P, or a FILE with passes in a RUN: "
                         "line");
  for (StringRef flag : {"--reproducer", "--opt"})
    if (invocation.has(flag) && isPair)
      throw InputError({}, flag + " needs --pipeline");
  checkEvidencePaths(invocation);
  OwningOpRef<ModuleOp> before = invocation.readModule(invocation.operands[0]);
  checkAssumptions(*before, invocation.options);
  Outcome outcome = isPair        ? verifyPair(invocation, *before)
                    : hasPipeline ? verifyPasses(invocation, *before,
                                                 invocation.value("--pipeline"))
                                  : verifyRunLines(invocation, *before);
  if (outcome != Outcome::BadInput)
    invocation.say(verdictName(outcome));
  return outcome;
}

static const CommandRegistration verifyCommand(
    {"verify",
     "(BEFORE AFTER | FILE [--pipeline P])",
     "Prove that AFTER computes what BEFORE does, or give a witness",
     1,
     2,
     {{"--pipeline", "P", "Run this pass pipeline and verify each pass"},
      {"--opt", "PROGRAM",
       "Runs the passes that nform lacks (default mlir-opt-22)"},
      {"--witness", "FILE", "Save the witness, for 'nform run' to replay"},
      {"--reproducer", "FILE",
       "Save the input of a wrong pass here (default nform-reproducer.mlir)"}},
     runVerify,
     /*takesParts=*/true});

} // namespace nform::cli
