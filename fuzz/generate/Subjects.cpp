#include "fuzz/generate/Generate.h"

namespace nform::fuzz {

/// A chain of integer ops.
static Sample integerChain(Choices &choices) {
  choices.tag("family.scalar");
  std::string body;
  int64_t count = choices.between(3, 10);
  for (int64_t next = 2; next < count; ++next) {
    if (choices.wants("scalar.constant", 30)) {
      body += formatv("  %v{0} = arith.constant {1} : i8\n", next,
                      choices.among({0, 1, -1, 2, 127, -128}));
      continue;
    }
    StringRef op = choices.among({"addi", "subi", "muli", "andi", "xori"});
    unsigned left = choices.below(next), right = choices.below(next);
    body += formatv("  %v{0} = arith.{1} %v{2}, %v{3} : i8\n", next, op, left,
                    right);
  }
  Sample sample;
  sample.payload = "func.func @test(%v0: i8, %v1: i8) -> i8 {\n" + body +
                   formatv("  return %v{0} : i8\n}\n", count - 1).str();
  sample.sizes.emplace_back();
  return sample;
}

Generator anyProgram() { return integerChain; }
Generator programsToNormalize(const Form &, MLIRContext &) {
  return anyProgram();
}
Generator programsFor(const Rule &, MLIRContext &) { return anyProgram(); }
Generator programsIn(const Form &, MLIRContext &, const Options &) {
  return anyProgram();
}
Generator programsForPipeline(StringRef) { return anyProgram(); }
Generator programsForSchedule(ModuleOp) { return anyProgram(); }
Generator stepsOf(const Contract &) { return nullptr; }
Generator anySchedule() { return nullptr; }
Generator mutationsOf(ModuleOp, const Options &) { return anyProgram(); }

} // namespace nform::fuzz
