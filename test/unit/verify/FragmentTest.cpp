// Each right pair has a wrong twin that differs just inside or just outside the
// fragment. An unknown op beside it keeps the function from being proved as
// one.

#include "test/unit/verify/Fixture.h"
#include "verify/Refinement.h"

namespace nform {
namespace {

class FragmentTest : public WithModules {
protected:
  FragmentTest() { context.allowUnregisteredDialects(); }

  /// `text` has both sides, with a `change` wherever they differ.
  bool proves(const std::string &text, const Options &options = {}) {
    std::array<std::string, 2> sides;
    for (StringRef rest = text; !rest.empty();) {
      auto [same, marked] = rest.split("<<");
      auto [choice, next] = marked.split(">>|");
      sides[0] += (same + choice.split('|').first).str();
      sides[1] += (same + choice.split('|').second).str();
      rest = next;
    }
    OwningOpRef<ModuleOp> before = parse(sides[0]), after = parse(sides[1]);
    attempt =
        attemptByFragments(before->lookupSymbol<func::FuncOp>("f"),
                           after->lookupSymbol<func::FuncOp>("f"), options);
    return attempt.proved;
  }

  static std::string change(const std::string &from, const std::string &to) {
    return " <<" + from + " | " + to + ">>| ";
  }
  static std::string function(const std::string &body) {
    return "func.func @f(%a: i32, %b: i32, %p: i1, %n: index, %x: f32, %y: f32,"
           " %m: memref<8xi32>, %k: memref<8xi32>) {\n"
           "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index\n"
           "%c8 = arith.constant 8 : index  %zero = arith.constant 0 : i32\n" +
           body + "\nreturn }\n";
  }
  static std::string use(const std::string &value,
                         const std::string &type = "i32") {
    return " \"u.use\"(" + value + ") : (" + type + ") -> () ";
  }
  static std::string store(const std::string &value, const std::string &buffer,
                           const std::string &at = "%c0") {
    return " memref.store " + value + ", " + buffer + "[" + at +
           "] : memref<8xi32> ";
  }
  static std::string swapped(const std::string &first,
                             const std::string &second) {
    return change(first + second, second + first);
  }

  const std::string source = " %v = \"u.source\"() : () -> i32 ";
  const std::string plusZero = change("%r = arith.addi %v, %zero : i32",
                                      "%r = arith.ori %v, %zero : i32");
  ProofAttempt attempt;
};

TEST_F(FragmentTest, AnInputMayBePoison) {
  std::string zero = "%r = arith.constant 0 : i32";
  auto difference = [](const std::string &v) {
    return "%r = arith.subi " + v + ", " + v + " : i32";
  };
  EXPECT_TRUE(
      proves(function(source + change(difference("%v"), zero) + use("%r"))));
  EXPECT_FALSE(
      proves(function(source + change(zero, difference("%v")) + use("%r"))));
  EXPECT_TRUE(proves(function(change(zero, difference("%a")) + use("%r"))));
}

TEST_F(FragmentTest, AnElementMayBePoison) {
  std::string load = " %l = memref.load %m[%c0] : memref<8xi32> ";
  EXPECT_FALSE(proves(function(
      source + store("%v", "%m") + use("%a") +
      change(store("%zero", "%k"),
             load + "%r = arith.subi %l, %l : i32" + store("%r", "%k")))));
}

TEST_F(FragmentTest, ABranchOnAnInputMayBeUndefined) {
  std::string flag = " %q = \"u.source\"() : () -> i1 ",
              put = store("%a", "%m");
  std::string both = "scf.if %q {" + put + "} else {" + put + "}";
  EXPECT_TRUE(proves(function(flag + change(both, put))));
  EXPECT_FALSE(proves(function(flag + change(put, both))));
}

TEST_F(FragmentTest, InputsMayAlias) {
  auto reordered = [&](const std::string &buffer) {
    return swapped(store("%a", "%m"), store("%b", buffer));
  };
  std::string foreign = " %w = \"u.buffer\"() : () -> memref<8xi32> ";
  std::string chosen = " %w = arith.select %p, %m, %k : memref<8xi32> ";
  std::string view = " %d = memref.cast %m : memref<8xi32> to memref<?xi32> "
                     " %w = memref.cast %d : memref<?xi32> to memref<8xi32> ";
  Options overlapping;
  overlapping.mayAlias = true;
  EXPECT_TRUE(proves(function(reordered("%k"))));
  EXPECT_FALSE(proves(function(reordered("%k")), overlapping));
  for (const std::string &origin : {foreign, chosen, view})
    EXPECT_FALSE(proves(function(origin + reordered("%w")))) << origin;
}

TEST_F(FragmentTest, AStoreKeepsItsPlaceAmongEvents) {
  std::string local = " %t = memref.alloc() : memref<8xi32> ",
              event = use("%b");
  std::string read = " %l = memref.load %t[%c0] : memref<8xi32> " + use("%l");
  EXPECT_FALSE(proves(function(swapped(store("%a", "%m"), event))));
  EXPECT_TRUE(
      proves(function(local + swapped(store("%a", "%t"), event) + read)));
  EXPECT_FALSE(proves(function(local + use("%t", "memref<8xi32>") +
                               swapped(store("%a", "%t"), event) + read)));
}

TEST_F(FragmentTest, UndefinedBehaviourDoesNotMoveAboveAnEvent) {
  std::string division = " %r = arith.divui %a, %b : i32 ", event = use("%b");
  EXPECT_TRUE(proves(function(swapped(division, event) + use("%r"))));
  EXPECT_FALSE(proves(function(swapped(event, division) + use("%r"))));
}

TEST_F(FragmentTest, AfterTouchesNoBufferThatMayBeGone) {
  auto rewritten = [&](const std::string &start) {
    return function(start + change(store("%a", "%k"),
                                   "%l = memref.load %m[%c0] : memref<8xi32>" +
                                       store("%l", "%m") + store("%a", "%k")));
  };
  EXPECT_TRUE(proves(rewritten("")));
  EXPECT_FALSE(proves(rewritten("memref.dealloc %m : memref<8xi32>")));
}

TEST_F(FragmentTest, ATemporaryIsComparedOnlyIfItIsReadLater) {
  auto leaving = [&](const std::string &end) {
    return function(
        " %t = memref.alloc() : memref<8xi32> " + store("%a", "%t") +
        use("%a") +
        change(store("%b", "%t") + store("%b", "%m"), store("%b", "%m")) +
        use("%b") + end);
  };
  EXPECT_TRUE(proves(leaving("")));
  EXPECT_FALSE(
      proves(leaving("%l = memref.load %t[%c0] : memref<8xi32>" + use("%l"))));
}

TEST_F(FragmentTest, KnowsTheBoundsAndConditionsAroundIt) {
  auto clamped = [&](const std::string &limit) {
    return " %limit = arith.constant " + limit + " : index " +
           change("%r = arith.minsi %i, %limit : index",
                  "%r = arith.addi %i, %c0 : index") +
           use("%r", "index");
  };
  auto inLoop = [&](const std::string &limit) {
    return function("scf.for %i = %c0 to %c8 step %c1 {" + clamped(limit) +
                    "}");
  };
  EXPECT_TRUE(proves(inLoop("7")));
  EXPECT_FALSE(proves(inLoop("6")));
  std::string test = "%i = \"u.source\"() : () -> index  %q = arith.cmpi slt, "
                     "%i, %c8 : index ";
  EXPECT_TRUE(proves(function(test + "scf.if %q {" + clamped("7") + "}")));
  EXPECT_FALSE(
      proves(function(test + "scf.if %q {} else {" + clamped("7") + "}")));
  EXPECT_FALSE(proves(
      function(test + "scf.if %q {" + clamped("7") + "}" + clamped("7"))));
}

TEST_F(FragmentTest, AComputedValueIsNoSize) {
  auto shifted = [&](const std::string &start) {
    return function(start +
                    "scf.for %i = %c0 to %h step %c1 { %next = arith.addi %h, "
                    "%c8 : index " +
                    change("%r = arith.cmpi sgt, %next, %h : index",
                           "%r = arith.constant true") +
                    use("%r", "i1") + "}");
  };
  EXPECT_FALSE(proves(shifted("%h = arith.xori %n, %c1 : index ")));
  EXPECT_TRUE(proves(shifted("%h = arith.addi %n, %c1 : index ")));
}

TEST_F(FragmentTest, AllUsesSeeOneChoice) {
  std::string most = "%r = arith.maxnumf %x, %y : f32 ",
              other = "%s = arith.maxnumf %y, %x : f32 ";
  auto uses = [&](const std::string &second) {
    return use("%r", "f32") + use(second, "f32");
  };
  EXPECT_TRUE(proves(
      function(change(most, "%r = arith.maxnumf %y, %x : f32") + uses("%r"))));
  EXPECT_FALSE(proves(function(most + change(uses("%r"), other + uses("%s")))));
}

TEST_F(FragmentTest, AllUsesSeeOneNaN) {
  auto seen = [&](const std::string &value, const std::string &name) {
    return name + " = arith.bitcast " + value + " : f32 to i32" + use(name);
  };
  EXPECT_FALSE(
      proves(function("%r = arith.addf %x, %y : f32 " + seen("%r", "%i") +
                      change(seen("%r", "%j"), "%s = arith.addf %y, %x : f32 " +
                                                   seen("%s", "%j")))));
}

TEST_F(FragmentTest, ALoweredLoopRunsInLockstep) {
  auto loweredTo = [&](const std::string &range) {
    std::string branch = "scf.if %p {" + use("%i", "index") + "}";
    return function(change("affine.for %i = 0 to %n", "scf.for %i = " + range) +
                    "{" + branch + branch + "}");
  };
  EXPECT_TRUE(proves(loweredTo("%c0 to %n step %c1")));
  for (const char *range :
       {"%c1 to %n step %c1", "%c0 to %c8 step %c1", "%c0 to %n step %c8"})
    EXPECT_FALSE(proves(loweredTo(range))) << range;
}

TEST_F(FragmentTest, GoesIntoUnknownRegionsAndLoopsOfBranches) {
  std::string wrong =
      change("%r = arith.addi %v, %zero : i32", "%r = arith.addi %v, %b : i32");
  auto inRegion = [&](const std::string &step) {
    return function("\"u.region\"() ({ ^bb0(%v: i32): " + step +
                    "\"u.yield\"(%r) : (i32) -> () }) : () -> ()");
  };
  auto inBranches = [&](const std::string &step) {
    return function("cf.br ^loop(%a : i32)  ^loop(%v: i32): " + step +
                    store("%r", "%m") +
                    "%q = arith.cmpi slt, %r, %b : i32  cf.cond_br %q, "
                    "^loop(%r : i32), ^end  ^end:");
  };
  EXPECT_TRUE(proves(inRegion(plusZero)));
  EXPECT_FALSE(proves(inRegion(wrong)));
  EXPECT_TRUE(proves(inBranches(plusZero)));
  EXPECT_FALSE(proves(inBranches(wrong)));
}

TEST_F(FragmentTest, AddsNoAccessWhereOthersMayRun) {
  std::string put = store("%a", "%m"), second = store("%b", "%k");
  std::string back = put + "%l = memref.load %m[%c1] : memref<8xi32>" +
                     store("%l", "%m", "%c1");
  auto inRegion = [&](const std::string &body) {
    return function("\"u.region\"() ({" + body +
                    "\"u.yield\"() : () -> () }) : () -> ()");
  };
  EXPECT_TRUE(proves(inRegion(swapped(put, second))));
  EXPECT_FALSE(proves(inRegion(change(put, back))));
  EXPECT_FALSE(
      proves(function("scf.parallel (%i) = (%c0) to (%c8) step (%c1) {" +
                      swapped(put, second) + "}")));
}

TEST_F(FragmentTest, APureUnknownOpStaysInItsRegion) {
  std::string id = " %r = gpu.lane_id ";
  auto around = [&](const std::string &body) {
    return " \"u.region\"() ({" + body + use("%r", "index") +
           "\"u.yield\"() : () -> () }) : () -> ()";
  };
  EXPECT_FALSE(proves(function(
      id + use("%r", "index") +
      change("\"u.region\"() ({ %s = gpu.lane_id " + use("%s", "index") +
                 "\"u.yield\"() : () -> () }) : () -> ()",
             around("")))));
}

TEST_F(FragmentTest, ACalleeIsProvedForTheBuffersThatItGets) {
  auto calling = [&](const std::string &second) {
    return "func.func private @g(%a: i32, %b: i32, %m: memref<8xi32>, %k: "
           "memref<8xi32>) {"
           "%c0 = arith.constant 0 : index" +
           swapped(store("%a", "%m"), store("%b", "%k")) + "return }\n" +
           function("call @g(%a, %b, %m, " + second +
                    ") : (i32, i32, memref<8xi32>, memref<8xi32>) -> ()");
  };
  EXPECT_TRUE(proves(calling("%k")));
  EXPECT_FALSE(proves(calling("%m")));
}

TEST_F(FragmentTest, SeesAGlobalThatOnlyAfterNames) {
  std::string global =
      "memref.global \"private\" @g : memref<8xi32> = uninitialized\n";
  std::string get = " %g = memref.get_global @g : memref<8xi32> ";
  EXPECT_FALSE(proves(
      global + function(change(store("%a", "%m"),
                               get + store("%a", "%g") + store("%a", "%m")))));
}

TEST_F(FragmentTest, SeesTheSymbolsThatAnUnknownOpNames) {
  auto naming = [&](const std::string &value) {
    return "memref.global \"private\" constant @g : memref<i32> = " +
           change("dense<1>", value) + "\n" +
           function("%v = \"u.read\"() {from = @g} : () -> i32" + plusZero +
                    use("%r"));
  };
  EXPECT_TRUE(proves(naming("dense<1>")));
  EXPECT_FALSE(proves(naming("dense<2>")));
}

TEST_F(FragmentTest, StatesLimitsOfTheFunctionAndCoversAnInput) {
  auto limited = [&](const std::string &expr) {
    return change("affine.store %a, %k[" + expr + "] : memref<8xi32>",
                  store("%b", "%m") + "affine.store %a, %k[" + expr +
                      "] : memref<8xi32>") +
           store("%a", "%m");
  };
  std::string apart = "%g = memref.alloc() : memref<8xi32>" +
                      store("%a", "%g") + store("%a", "%m", "%c1");
  EXPECT_TRUE(proves(function(limited("%n"))));
  EXPECT_TRUE(llvm::is_contained(attempt.assumptions,
                                 "@f is defined only where arg3 <= 7"))
      << llvm::join(attempt.assumptions, "\n");
  EXPECT_FALSE(proves(function(limited("%n") + apart + limited("%n - 8"))));
}

} // namespace
} // namespace nform
