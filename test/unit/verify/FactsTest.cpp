#include "verify/facts/Facts.h"
#include "test/unit/verify/Fixture.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

class FactsTest : public WithModules {
protected:
  Facts &analyze(StringRef text, const Options &options = {}) {
    module = parse(text);
    cache.emplace(options);
    return cache->of(function());
  }
  func::FuncOp function() { return *module->getOps<func::FuncOp>().begin(); }
  /// The op that carries a unit attribute of this name.
  Operation *marked(StringRef name) {
    Operation *found = nullptr;
    module->walk(
        [&](Operation *op) { found = op->hasAttr(name) ? op : found; });
    return found;
  }

  OwningOpRef<ModuleOp> module;
  std::optional<FactsCache> cache;
};

constexpr StringLiteral shift = R"(
  func.func @f(%a: memref<?x?xf32>, %n: index) {
    affine.for %i = 1 to %n {
      affine.for %j = 0 to affine_map<()[n] -> (n - 1)>()[%n] {
        %v = affine.load %a[%i - 1, %j + 1] {load} : memref<?x?xf32>
        affine.store %v, %a[%i, %j] : memref<?x?xf32>
      } {inner}
    } {outer}
    return
  })";

TEST_F(FactsTest, ADependenceComesWithSizesAndIterations) {
  Facts &facts = analyze(shift);
  EXPECT_FALSE(facts.carriedBy(marked("inner")));
  std::optional<Dependence> carried = facts.carriedBy(marked("outer"));
  ASSERT_TRUE(carried);
  EXPECT_TRUE(carried->exact);
  std::vector<Finding> notes = facts.explain(*carried);
  EXPECT_EQ(notes[0].message,
            "with arg1 = 3, iteration (i = 1, j = 1) writes arg0[1, 1]");
  EXPECT_EQ(notes[1].message, "iteration (i = 2, j = 0) reads arg0[1, 1]");
  EXPECT_EQ(facts.dependences(marked("outer")).size(), 1U);
}

TEST_F(FactsTest, ZeroTripLoopsAndBounds) {
  Facts &facts = analyze(shift);
  EXPECT_TRUE(facts.maySkip(marked("load"), marked("outer")));
  EXPECT_TRUE(
      StringRef(facts.explainSkip(marked("load"), marked("outer")).message)
          .ends_with("this never runs"));
  EXPECT_FALSE(facts.maySkip(marked("load"), marked("inner")));
  EXPECT_TRUE(facts.findOverrun(marked("load")));

  Options options;
  options.assumptions = {"arg1 <= dim(arg0, 0) and arg1 <= dim(arg0, 1)"};
  Facts &assumed = analyze(shift, options);
  EXPECT_FALSE(assumed.findOverrun(marked("load")));
}

TEST_F(FactsTest, ALoadIsSafeToHoistOnlyIfInBoundsWithoutItsLoop) {
  Facts &facts = analyze(R"(
    func.func @f(%a: memref<?xf32>, %b: memref<4xf32>, %n: index) {
      affine.for %i = 0 to %n {
        %x = affine.load %a[0] {dynamic} : memref<?xf32>
        %y = affine.load %b[0] {fixed} : memref<4xf32>
      } {loop}
      return
    })");
  EXPECT_FALSE(facts.isInBoundsAt(marked("dynamic"), marked("loop")));
  EXPECT_TRUE(facts.isInBoundsAt(marked("fixed"), marked("loop")));
}

TEST_F(FactsTest, ViewsAreTrackedExactly) {
  Facts &facts = analyze(R"(
    func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
      %even = memref.subview %a[0] [4] [2] {even} : memref<8xf32> to memref<4xf32, strided<[2]>>
      %odd = memref.subview %a[1] [4] [2] {odd} : memref<8xf32> to memref<4xf32, strided<[2], offset: 1>>
      %top = memref.subview %a[4] [4] [1] {top} : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
      return
    })");
  auto view = [&](StringRef name) { return marked(name)->getResult(0); };
  EXPECT_FALSE(facts.mayOverlap(view("even"), view("odd")));
  EXPECT_FALSE(facts.mayOverlap(view("even"), function().getArgument(1)));
  EXPECT_EQ(facts.mayOverlap(view("odd"), view("top"))->message,
            "both hold arg0[5]");
}

TEST_F(FactsTest, ArgumentsAliasUnderTheFlagAndAtInternalCalls) {
  auto overlap = [&](StringRef visibility, StringRef more, bool flag) {
    Options options;
    options.mayAlias = flag;
    Facts &facts =
        analyze(("func.func " + visibility +
                 " @f(%a: memref<4xf32>, %b: memref<4xf32>) { return }" + more)
                    .str(),
                options);
    return facts
        .mayOverlap(function().getArgument(0), function().getArgument(1))
        .has_value();
  };
  EXPECT_FALSE(overlap("", "", false));
  EXPECT_TRUE(overlap("", "", true));
  EXPECT_TRUE(overlap("private", "", false));
  EXPECT_TRUE(overlap("", R"(func.func @g(%a: memref<4xf32>) {
    call @f(%a, %a) : (memref<4xf32>, memref<4xf32>) -> ()
    return })",
                      false));
}

TEST_F(FactsTest, CodeFromACFrontEndIsAffine) {
  Facts &facts = analyze(R"(
    func.func @f(%a: memref<?xf32>, %n: i32) {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %cell = memref.alloca() : memref<i32>
      %undef = llvm.mlir.undef : i32
      memref.store %undef, %cell[] : memref<i32>
      memref.store %n, %cell[] : memref<i32>
      %size = memref.load %cell[] : memref<i32>
      scf.for %i = %c0 to %size step %c1 : i32 {
        %k = arith.index_cast %i : i32 to index
        %v = memref.load %a[%k] {load} : memref<?xf32>
        memref.store %v, %a[%k] : memref<?xf32>
      } {loop}
      return
    })");
  EXPECT_FALSE(facts.whyNotAffine(marked("loop")));
  EXPECT_FALSE(facts.whyNotAffine(marked("load")));
  EXPECT_FALSE(facts.carriedBy(marked("loop")));
}

TEST_F(FactsTest, CodeThatIsNotAffineGetsASafeAnswer) {
  Facts &facts = analyze(R"(
    func.func @f(%a: memref<?xf32>, %at: memref<?xindex>, %n: index, %x: f32) {
      %own = memref.alloc(%n) : memref<?xf32>
      affine.for %i = 0 to %n {
        %k = affine.load %at[%i] : memref<?xindex>
        memref.store %x, %a[%k] {scatter} : memref<?xf32>
      } {indirect}
      affine.for %i = 0 to %n {
        affine.store %x, %own[%i] {local} : memref<?xf32>
        func.call @g() {call} : () -> ()
      } {calls}
      scf.while : () -> () {
        %v = affine.load %a[0] : memref<?xf32>
        %go = arith.cmpf olt, %v, %x : f32
        scf.condition(%go)
      } do {
        affine.store %x, %a[0] {body} : memref<?xf32>
        scf.yield
      } attributes {repeat}
      return
    }
    func.func private @g())");
  EXPECT_TRUE(facts.whyNotAffine(marked("scatter")));
  EXPECT_FALSE(facts.carriedBy(marked("indirect"))->exact);
  EXPECT_TRUE(facts.carriedBy(marked("calls")));
  EXPECT_TRUE(facts.conflicts(marked("local"), marked("call"), 0).empty());
  EXPECT_TRUE(facts.whyNotAffine(marked("repeat")));
  EXPECT_EQ(facts.depth(marked("body")), 1U);
  EXPECT_FALSE(facts.runsExactly(marked("body")));
  EXPECT_TRUE(facts.carriedBy(marked("repeat")));
}

} // namespace
} // namespace nform
