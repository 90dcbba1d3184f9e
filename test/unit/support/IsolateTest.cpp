#include "support/Isolate.h"

#include "support/DeepStack.h"

#include <gtest/gtest.h>

#include <csignal>
#include <unistd.h>

namespace nform {
namespace {
using namespace std::chrono_literals;

Budget budgetOf(std::chrono::milliseconds time) {
  return {.deadline = Budget::Clock::now() + time};
}

[[noreturn]] void neverReturn(const Channel &) {
  while (true)
    pause();
}

TEST(Isolate, ResultsKeepTheOrderOfTheWork) {
  std::string large(1 << 20, '\0');
  auto results = runIsolated(5, 3, {}, [&](size_t i, const Channel &parent) {
    parent.send(std::to_string(i));
    parent.send("");
    parent.send(large);
  });
  ASSERT_EQ(results.size(), 5U);
  for (auto [i, result] : llvm::enumerate(results)) {
    EXPECT_EQ(result.ending, ChildResult::Returned);
    EXPECT_TRUE(result.messages ==
                std::vector<std::string>({std::to_string(i), "", large}));
  }
}

TEST(Isolate, ACrashKeepsItsMessagesAndLastWords) {
  ChildResult result = runIsolated({}, [](const Channel &parent) {
    parent.send("so far");
    llvm::errs() << "first\nlast words\n";
    raise(SIGSEGV);
  });
  EXPECT_EQ(result.ending, ChildResult::Crashed);
  EXPECT_EQ(result.messages, std::vector<std::string>{"so far"});
  EXPECT_EQ(result.describe(), "crashed (Segmentation fault: last words)");
}

TEST(Isolate, AnExceptionStaysInTheChild) {
  ChildResult result = runIsolated(
      {}, [](const Channel &) { throw std::runtime_error("thrown"); });
  EXPECT_EQ(result.describe(), "crashed (internal error: thrown)");
}

TEST(Isolate, AHangEndsAtEitherDeadline) {
  EXPECT_EQ(runIsolated(budgetOf(10ms), neverReturn).ending,
            ChildResult::TimedOut);
  auto keepsItsOwn = [](const Channel &parent) {
    Channel::keepTo(budgetOf(10ms));
    neverReturn(parent);
  };
  EXPECT_EQ(runIsolated({}, keepsItsOwn).ending, ChildResult::TimedOut);
}

TEST(Isolate, AChildPastTheMemoryLimitIsEnded) {
  EXPECT_EQ(runIsolated({.memory = 1}, neverReturn).ending,
            ChildResult::OutOfMemory);
}

TEST(Isolate, AChildOfADeepStackKeepsWhatItBorrowsFromAThread) {
  std::thread([] {
    std::array<char, 4096> borrowed;
    borrowed.fill('a');
    auto work = [&](const Channel &parent) {
      // It would get the stack of a thread that the fork left behind.
      std::thread([] {
        std::array<volatile char, 1 << 16> own;
        for (volatile char &byte : own)
          byte = 'b';
      }).join();
      parent.send(StringRef(borrowed.data(), borrowed.size()));
    };
    ChildResult result;
    runOnDeepStack(1 << 28, [&] { result = runIsolated({}, work); });
    EXPECT_EQ(result.messages, std::vector{std::string(borrowed.size(), 'a')});
  }).join();
}

TEST(DeepStack, PassesOnAnException) {
  EXPECT_THROW(runOnDeepStack(1 << 20, [] { throw std::range_error("deep"); }),
               std::range_error);
}

} // namespace
} // namespace nform
