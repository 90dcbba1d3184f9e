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

[[noreturn]] void neverReturn(Channel<std::string>) {
  while (true)
    pause();
}

TEST(Isolate, ResultsKeepTheOrderOfTheWork) {
  std::string large(1 << 20, '\0');
  auto results = runIsolated<std::string>(
      5, 3, {}, [&](size_t i, Channel<std::string> parent) {
        parent.send(std::to_string(i));
        parent.send("");
        parent.send(large);
      });
  ASSERT_EQ(results.size(), 5U);
  for (auto [i, result] : llvm::enumerate(results)) {
    EXPECT_EQ(result.ending, ProcessResult::Returned);
    EXPECT_TRUE(result.messages ==
                std::vector<std::string>({std::to_string(i), "", large}));
  }
}

TEST(Isolate, ACrashKeepsItsMessagesAndLastWords) {
  Isolated<std::string> result =
      runIsolated<std::string>({}, [](Channel<std::string> parent) {
        parent.send("so far");
        llvm::errs() << "first\nlast words\n";
        raise(SIGSEGV);
      });
  EXPECT_EQ(result.ending, ProcessResult::Crashed);
  EXPECT_EQ(result.messages, std::vector<std::string>{"so far"});
  EXPECT_EQ(result.describe(), "crashed (Segmentation fault: last words)");
}

TEST(Isolate, AnExceptionStaysInTheChild) {
  Isolated<std::string> result = runIsolated<std::string>(
      {}, [](Channel<std::string>) { throw std::runtime_error("thrown"); });
  EXPECT_EQ(result.describe(), "crashed (internal error: exception: thrown)");
}

TEST(Isolate, ACallGivesItsValueOrItsInputError) {
  Finding sent = Finding::error({"a.mlir", 2, 3}, "\xff").addNote({}, "note");
  Finding got = *callIsolated({}, [&] { return sent; }).value;
  EXPECT_EQ(got.position, sent.position);
  EXPECT_EQ(got.message + got.notes.at(0).message, "\xffnote");
  EXPECT_THROW(callIsolated({}, [&]() -> int { throw InputError(sent); }),
               InputError);
  EXPECT_FALSE(callIsolated({}, []() -> int { _exit(0); }).value);
}

TEST(Isolate, AHangEndsAtEitherDeadline) {
  EXPECT_EQ(runIsolated<std::string>(budgetOf(10ms), neverReturn).ending,
            ProcessResult::TimedOut);
  auto keepsItsOwn = [](Channel<std::string> parent) {
    keepToDeadline(budgetOf(10ms));
    neverReturn(parent);
  };
  EXPECT_EQ(runIsolated<std::string>({}, keepsItsOwn).ending,
            ProcessResult::TimedOut);
}

TEST(Isolate, AChildPastTheMemoryLimitIsEnded) {
  EXPECT_EQ(runIsolated<std::string>({.memory = 1}, neverReturn).ending,
            ProcessResult::OutOfMemory);
}

TEST(Isolate, AChildOfADeepStackKeepsWhatItBorrowsFromAThread) {
  std::thread([] {
    std::array<char, 4096> borrowed;
    borrowed.fill('a');
    auto work = [&](Channel<std::string> parent) {
      // It would get the stack of a thread that the fork left behind.
      std::thread([] {
        std::array<volatile char, 1 << 16> own;
        for (volatile char &byte : own)
          byte = 'b';
      }).join();
      parent.send(std::string(borrowed.data(), borrowed.size()));
    };
    Isolated<std::string> result;
    runOnDeepStack(1 << 28,
                   [&] { result = runIsolated<std::string>({}, work); });
    EXPECT_EQ(result.messages, std::vector{std::string(borrowed.size(), 'a')});
  }).join();
}

TEST(DeepStack, PassesOnAnException) {
  EXPECT_THROW(runOnDeepStack(1 << 20, [] { throw std::range_error("deep"); }),
               std::range_error);
}

} // namespace
} // namespace nform
