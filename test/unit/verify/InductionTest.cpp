#include "verify/prove/Induction.h"

#include <gtest/gtest.h>

namespace nform::prover {
namespace {

class InductionTest : public testing::Test {
protected:
  /// Whether the claim is accepted as a premise of its own proof.
  bool supportsItself(Descent descent) {
    Induction induction;
    auto unproved = [](Induction::Assume) { return false; };
    return induction.prove({}, pairs, {Precedence::Same, Precedence::Same},
                           [&](Induction::Assume assume) {
                             return assume(pairs, [&] {
                               return induction.prove({}, pairs, descent,
                                                      unproved);
                             });
                           });
  }

  poly::Context context{{}};
  isl::map pairs{context, "{ [i] -> [i] : i >= 0 }"};
};

TEST_F(InductionTest, AHypothesisHoldsOnlyAtEarlierInstances) {
  using enum Precedence;
  for (Precedence before : {Same, Earlier, Elsewhere}) {
    EXPECT_TRUE(supportsItself({before, Earlier}));
    EXPECT_EQ(supportsItself({before, Same}), before == Earlier);
    EXPECT_FALSE(supportsItself({before, Elsewhere}));
  }
}

TEST_F(InductionTest, AFailedHypothesisIsForgotten) {
  Induction induction;
  auto attempt = [&](bool succeeds) {
    return induction.prove({}, pairs, Descent::toOperands(),
                           [&](Induction::Assume assume) {
                             return assume(pairs, [&] { return succeeds; });
                           });
  };
  EXPECT_FALSE(attempt(false));
  EXPECT_FALSE(attempt(false));
  EXPECT_TRUE(attempt(true));
  // Now it is known, and needs no attempt.
  EXPECT_TRUE(attempt(false));
}

} // namespace
} // namespace nform::prover
