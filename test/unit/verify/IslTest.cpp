#include "verify/isl/Isl.h"
#include "rewrite/SolverStop.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

TEST(Isl, ExtremesIgnoreAPartWithNoIntegerPoint) {
  poly::Context context({});
  isl::set none(
      context,
      "{ [x, y, z] : 2y = x and 2 <= 3z - 3y <= 2 + x and -1 <= x <= 0 }");
  isl::set some(context, "{ [x, y, z] : -5 <= x <= -2 }");
  for (const isl::set &both : {none.unite(some), some.unite(none)}) {
    EXPECT_EQ(poly::most(both, 0).num_si(), -2);
    EXPECT_EQ(poly::least(both, 0).num_si(), -5);
  }
  EXPECT_TRUE(poly::most(none, 0).is_nan());
}

/// isl 0.25 adds a point to each of these.
TEST(Isl, CoalescingKeepsThePoints) {
  poly::Context context({});
  for (int period = 4; period <= 32; period += 2) {
    int half = period / 2;
    isl::set joined =
        isl::set(context,
                 formatv("{{ [a] : 0 <= a <= {0} or (0 <= a <= {1} and "
                         "a mod {2} <= {3}) }",
                         half, 3 * half, period, half - 1))
            .coalesce();
    for (int a = -1; a <= 2 * period; ++a)
      EXPECT_EQ(isl::set(context, formatv("{{ [{0}] }", a)).is_subset(joined),
                a >= 0 && (a <= half || (a <= 3 * half && a % period < half)))
          << a << " with a period of " << period;
  }
}

/// What dataflow asks of isl, for a read of each of 12 elements after a strided
/// loop has written some. isl 0.27 loses elements that have no write.
TEST(Isl, EachElementHasItsLastWriteOrNone) {
  poly::Context context({});
  for (int period : {4, 6, 9})
    for (int stride = 1; stride <= 4; ++stride)
      for (int start = 0; start < period; ++start) {
        isl::map writers(
            context, formatv("{{ [e] -> [i, j] : 0 <= i <= 2 and 0 <= j <= 1 "
                             "and e = ({0}i + {1}) mod {2} }",
                             stride, start, period));
        isl_set *rest = nullptr;
        isl::map last = isl::manage(isl_map_partial_lexmax(
            writers.copy(),
            isl::set(context, "{ [e] : 0 <= e < 12 }").release(), &rest));
        isl::set unwritten = isl::manage(rest);
        for (int element = 0; element < 12; ++element) {
          int iteration = 2;
          while (iteration >= 0 &&
                 (stride * iteration + start) % period != element)
            --iteration;
          isl::set read(context, formatv("{{ [{0}] }", element));
          isl::set write(context,
                         iteration < 0
                             ? "{ [i, j] : false }"
                             : formatv("{{ [{0}, 1] }", iteration).str());
          EXPECT_EQ(read.is_subset(unwritten), iteration < 0) << writers;
          EXPECT_TRUE(read.apply(last).is_equal(write)) << writers;
        }
      }
}

TEST(Isl, ANullIsBlamedOnALimitOnlyIfOneWasReached) {
  auto limitBehindNull = [](uint64_t steps) -> std::optional<StringRef> {
    try {
      poly::Context context({.steps = steps});
      for (int step = 0; step < 100; ++step)
        isl_val_free(isl_val_zero(isl::ctx(context).get()));
      isl::set().is_empty();
    } catch (const isl::exception &error) {
      return limitBehind(error);
    }
    return "no exception";
  };
  EXPECT_EQ(limitBehindNull(10), "out of solver steps");
  EXPECT_EQ(limitBehindNull(100'000), std::nullopt);
}

} // namespace
} // namespace nform
