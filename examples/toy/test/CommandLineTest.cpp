// Whole commands, such as fuzzing, from a test suite.

#include "Fixture.h"

#include "nform/CommandLine.h"

#include <fstream>

namespace toy {
namespace {
using nform::api::Result;
using nform::api::Verdict;

TEST_F(Toy, FormsAreCertified) {
  Result result = nform::api::run({"certify", rules}, dialects);
  EXPECT_EQ(result.exitCode, 0) << result.output << result.messages;
}

TEST_F(Toy, AStepThatCrashesLeavesTheProcessAlive) {
  std::string schedule = testing::TempDir() + "toy-crash.mlir";
  std::ofstream(schedule) << R"(
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op) {
        %0 = transform.apply_registered_pass "toy-crash" to %root
            : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    })";
  Result result = nform::api::run({"apply", schedule, programs}, dialects);
  EXPECT_EQ(result.verdict, Verdict::Refuted);
  EXPECT_NE(result.messages.find("apply_registered_pass crashed"),
            std::string::npos)
      << result.messages;
}

TEST_F(Toy, LoweringKeepsItsContract) {
  Result result = nform::api::run({"fuzz", "--contract", "toy-lower", programs,
                                   "--load", rules, "--runs", "30"},
                                  dialects);
  EXPECT_EQ(result.verdict, Verdict::Passed) << result.messages;
}

TEST_F(Toy, FuzzingFindsTheHastyLowering) {
  Result result = nform::api::run(
      {"fuzz", "--pipeline", "toy-lower{hasty}", programs, "--findings", "1"},
      dialects);
  EXPECT_EQ(result.verdict, Verdict::Refuted) << result.messages;
}

} // namespace
} // namespace toy
