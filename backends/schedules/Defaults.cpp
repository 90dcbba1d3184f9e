#include "backends/schedules/Defaults.h"

#include "backends/cpu/Codegen.h"
#include "schedule/ScheduleState.h"
#include "support/Files.h"

#include "llvm/Support/Threading.h"

namespace nform::backend {

static constexpr std::pair<StringLiteral, StringLiteral> embeddedSchedules[] = {
#include "backends/Schedules.inc"
};

static std::string scheduleFileOf(const ScheduleTarget &target) {
  return "backends/schedules/" + target.device + ".mlir";
}

/// The knobs of `cpu.mlir` that follow the processor.
static std::map<std::string, int64_t> cpuKnobs(const ScheduleTarget &target) {
  Processor processor = describeProcessor(target.cpu);
  // Code for another machine should not depend on the one that compiles it.
  bool isHost = target.cpu.empty() || target.cpu == "native";
  int64_t threads =
      isHost ? llvm::hardware_concurrency().compute_thread_count() : 8;
  return {
      {"vector_bits", processor.vectorBits},
      // Two registers a row, and the rest for the operands.
      {"rows", processor.vectorRegisters >= 32 ? 12 : 6},
      {"depth", processor.level1 >= 48 << 10 ? 384 : 256},
      {"panel_kb", std::clamp<int64_t>(processor.level2 >> 16, 1, 32) * 32},
      // Whether there are threads does not depend on it: -j may ask for them.
      {"threads", target.threads ? std::clamp<int64_t>(threads, 2, 256) : 1}};
}

std::string defaultScheduleText(const ScheduleTarget &target) {
  std::string text;
  for (auto [file, contents] : embeddedSchedules)
    if (file == scheduleFileOf(target))
      text = contents;
  if (target.device != "cpu")
    return text;
  // Editing the text keeps its comments.
  for (const auto &[name, value] : cpuKnobs(target)) {
    std::string head = "knob<\"" + name + "\"> = ";
    size_t at = text.find(head);
    assert(at != std::string::npos && "cpu.mlir lacks a knob");
    at += head.size();
    text.replace(at, text.find(' ', at) - at, std::to_string(value));
  }
  return text;
}

OwningOpRef<ModuleOp> defaultSchedule(MLIRContext &context,
                                      const ScheduleTarget &target) {
  std::string text = defaultScheduleText(target);
  if (text.empty())
    return nullptr;
  return parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(text, scheduleFileOf(target)),
      context);
}

Finding explainFallback(const ApplyResult &failure) {
  Finding warning = Finding::warning(
      {}, "the default schedule does not apply, so the code is compiled as it "
          "is written, and may be slow");
  warning.code = "unscheduled";
  addReasons(warning, failure.findings);
  return warning;
}

} // namespace nform::backend
