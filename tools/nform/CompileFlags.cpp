#include "tools/nform/CompileFlags.h"

#include "backends/cpu/Codegen.h"
#include "schedule/Apply.h"
#include "tools/nform/Load.h"

namespace nform::cli {

std::vector<Flag> programFlags(ArrayRef<Flag> own) {
  std::vector<Flag> flags = {
      {"--schedule", "FILE", "A schedule in place of the default one, or none"},
      {"--param", "NAME=VALUE", "Set a parameter of the schedule"},
      {"--stop-at", "FORM", "Print the IR in bufferized, loops or llvm"},
      {"--explain", "", "Show the inserted enablers and the lowering's plan"},
      {"--verify", "", "Prove the schedule, and the lowering down to loops"},
      {"--assume-no-races", "",
       "Take GPU code whose races cannot be ruled out"},
      {"-o", "FILE", "Write the code to this file"}};
  llvm::append_range(flags, own);
  return flags;
}

backend::ScheduleTarget scheduleTargetOf(const Invocation &invocation) {
  auto isGpu = [&](StringRef flag) {
    return llvm::is_contained({"gpu", "ptx", "cuda", "opencl"},
                              invocation.value(flag));
  };
  return {.device = isGpu("--target") || isGpu("--device") ? "gpu" : "cpu",
          .cpu = invocation.value("--cpu"),
          .threads = !invocation.has("--serial")};
}

backend::CompileJob readCompileJob(Invocation &invocation,
                                   OwningOpRef<ModuleOp> &payload) {
  using Scheduling = backend::CompileJob::Scheduling;
  const std::string &path = invocation.operands.front();
  std::string schedulePath = invocation.sole("--schedule");
  backend::CompileJob job{
      .source = path,
      .options = invocation.options,
      .forms = loadRegistry(invocation),
      .target = scheduleTargetOf(invocation),
      .scheduling = !invocation.has("--schedule") ? Scheduling::Automatic
                    : schedulePath == "default"   ? Scheduling::Default
                    : schedulePath == "none"      ? Scheduling::None
                                                  : Scheduling::Given,
      .parameters = splitParameters(invocation.values("--param")),
      .explain = invocation.has("--explain"),
      .verify = invocation.has("--verify"),
      .assumeNoRaces = invocation.has("--assume-no-races")};
  if (invocation.has("--stop-at"))
    job.stopAt = findStage(invocation.choice("--stop-at", stageNames()));
  payload = invocation.readModule(path);
  OwningOpRef<ModuleOp> own = takeSchedule(*payload);
  if (own && job.scheduling == Scheduling::Automatic)
    invocation.report.add(Finding::warning(
        path, "the file's own schedule is not applied; name the file after "
              "--schedule too"));
  if (job.scheduling != Scheduling::Given)
    return job;
  job.schedule = schedulePath == path ? std::move(own)
                                      : invocation.readModule(schedulePath);
  if (!job.schedule)
    throw InputError(path, "the file holds no schedule");
  return job;
}

backend::Compilation startCompilation(Invocation &invocation,
                                      bool denseInterface) {
  OwningOpRef<ModuleOp> payload;
  backend::CompileJob job = readCompileJob(invocation, payload);
  job.denseInterface = denseInterface;
  return {std::move(payload), std::move(job), invocation.report};
}

Outcome withoutCode(Invocation &invocation, Outcome outcome) {
  invocation.failOnUnknown();
  return outcome;
}

Outcome catchToolFailure(Invocation &invocation,
                         Outcome (*command)(Invocation &)) {
  try {
    return command(invocation);
  } catch (const backend::ToolFailure &failure) {
    invocation.report.add(
        Finding::error(invocation.operands.front(), failure.what()));
    return withoutCode(invocation, Outcome::Unknown);
  }
}

} // namespace nform::cli
