#include "verify/Assumption.h"
#include "support/InputError.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

TEST(Assumption, EachSpellingHasItsMeaning) {
  MLIRContext context;
  struct {
    StringRef fact;
    int64_t meets, breaks;
  } cases[] = {
      {"arg0 mod 4 == 3", -1, 1},        {"arg0 % 4 == 3", -1, 1},
      {"4 divides arg0", -8, 2},         {"0 <= arg0 < 8", 7, 8},
      {"arg0 >= 1 and arg0 != 3", 2, 3}, {"arg0 >= 1 && arg0 != 3", 2, 0},
      {"arg0 floordiv 4 == -1", -1, 0},  {"arg0 ceildiv 4 == 1", 1, 5},
      {"2 * dim(arg1, 0) - 1 > 4", 3, 2}};
  for (auto [fact, meets, breaks] : cases) {
    Assumption assumption = Assumption::parse(fact, &context);
    EXPECT_TRUE(assumption.holds({meets})) << fact.str();
    EXPECT_FALSE(assumption.holds({breaks})) << fact.str();
  }
}

TEST(Assumption, WhatIsNotQuasiAffineIsBadInput) {
  MLIRContext context;
  for (StringRef fact : {"arg0 * arg1 > 0", "arg0 > 0 or arg1 > 0", "arg0",
                         "arg0 // 2 > 0", "arg0 mod 0 == 0", "n > 0"})
    EXPECT_THROW(Assumption::parse(fact, &context), InputError) << fact.str();
}

} // namespace
} // namespace nform
