// The proof for stores that only change their order, on its own: the walk would
// hide that it proves too little, and the witness search that it proves too
// much.

#include "test/unit/verify/Fixture.h"
#include "verify/prove/Obligations.h"

namespace nform::prover {
namespace {

class RescheduleTest : public WithModules {
protected:
  static std::string textOf(const std::string &name) {
    return readFile("test/unit/verify/Inputs/mutate/skewed-tiles/" + name)
        ->getBuffer()
        .str();
  }

  bool accepts(StringRef beforeText, StringRef afterText) {
    OwningOpRef<ModuleOp> before = parse(beforeText), after = parse(afterText);
    FunctionOpInterface original = *before->getOps<func::FuncOp>().begin();
    Options options;
    poly::Context isl(options.budget);
    Parameters parameters(isl);
    ModelledFunction src(Model::Before, original, original, parameters,
                         options);
    ModelledFunction tgt(Model::After, *after->getOps<func::FuncOp>().begin(),
                         original, parameters, options);
    std::vector<OutputClaim> outputs = collectOutputs(src, tgt);
    Walk walk(src.model, tgt.model);
    return isRescheduled(walk, outputs);
  }

  /// The skewed tiles, with one piece of their text changed.
  bool acceptsTiles(const std::string &from, const std::string &to) {
    std::string after = textOf("after.mlir");
    after.replace(after.find(from), from.size(), to);
    return accepts(textOf("before.mlir"), after);
  }

  static std::string withBody(const Twine &body) {
    return ("func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {\n" +
            body + "\nreturn\n}")
        .str();
  }
  bool acceptsBodies(const Twine &before, const Twine &after) {
    return accepts(withBody(before), withBody(after));
  }
};

TEST_F(RescheduleTest, AcceptsSkewedTiles) {
  EXPECT_TRUE(acceptsTiles("step 3", "step 3"));
  EXPECT_TRUE(accepts(textOf("after.mlir"), textOf("before.mlir")));
}

TEST_F(RescheduleTest, RefusesTooLittleSkew) {
  EXPECT_FALSE(acceptsTiles("s - t * 2", "s - t"));
}

TEST_F(RescheduleTest, RefusesMissingAndRepeatedInstances) {
  EXPECT_FALSE(acceptsTiles("tt * 2 + n + 2", "tt * 2 + n"));
  EXPECT_FALSE(acceptsTiles("(ss + 3)", "(ss + 4)"));
  EXPECT_FALSE(acceptsTiles("(tt + 2, steps)", "(tt + 2, steps + 1)"));
}

TEST_F(RescheduleTest, RefusesAnotherValue) {
  EXPECT_FALSE(acceptsTiles("subf %left, %right", "subf %right, %left"));
  EXPECT_FALSE(acceptsTiles("load %b[%i - 1]", "load %b[%i]"));
  EXPECT_FALSE(acceptsTiles("load %b[%i - 1]", "load %a[%i - 1]"));
}

TEST_F(RescheduleTest, KeepsTheOrderOfStores) {
  StringRef clear = "%0 = arith.constant 0 : i32\n"
                    "affine.store %0, %a[1] : memref<8xi32>\n";
  StringRef fill =
      "affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xi32> }\n";
  StringRef other = "affine.store %x, %b[1] : memref<8xi32>\n";
  EXPECT_TRUE(acceptsBodies(clear + other, other + clear));
  EXPECT_FALSE(acceptsBodies(clear + fill, fill + clear));
}

TEST_F(RescheduleTest, MovesALoadOnlyPastOtherElements) {
  auto hoists = [&](const std::string &element) {
    std::string load = "%v = affine.load %a[" + element + "] : memref<8xi32>\n";
    std::string loop = "affine.for %i = 0 to 7 {\n";
    std::string rest = "%w = arith.addi %v, %x : i32\n"
                       "affine.store %w, %a[%i] : memref<8xi32> }";
    return acceptsBodies(loop + load + rest, load + loop + rest);
  };
  EXPECT_TRUE(hoists("7"));
  EXPECT_FALSE(hoists("3"));
}

TEST_F(RescheduleTest, ComparesWhatAnUnwrittenElementHolds) {
  StringRef copy = "%v = affine.load %t[0] : memref<8xi32>\n"
                   "affine.store %v, %a[0] : memref<8xi32>";
  auto table = [&](int value) {
    return formatv("%c = arith.constant dense<{0}> : tensor<8xi32>\n"
                   "%t = bufferization.to_buffer %c read_only : tensor<8xi32> "
                   "to memref<8xi32>\n{1}",
                   value, copy)
        .str();
  };
  EXPECT_TRUE(acceptsBodies(table(1), table(1)));
  EXPECT_FALSE(acceptsBodies(table(1), table(2)));
}

} // namespace
} // namespace nform::prover
