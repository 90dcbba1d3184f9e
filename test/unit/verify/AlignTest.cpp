#include "verify/local/Align.h"
#include "test/unit/verify/Fixture.h"

#include "llvm/Support/JSON.h"

#include "verify/driver/Pairing.h"
#include <filesystem>

namespace nform {
namespace {

class AlignTest : public WithModules {
protected:
  static bool isCongruent(ModuleOp before, ModuleOp after) {
    Pairing pairing(before, after);
    return pairing.gaps.empty() &&
           llvm::all_of(pairing.pairs, [](FunctionPair pair) {
             return local::align(pair.before, pair.after, {},
                                 local::Tactics::Identity)
                 .proved;
           });
  }

  /// The bodies go into a function that has these arguments and returns `%r`.
  bool holds(StringRef before, StringRef after) {
    auto wrap = [&](StringRef body) {
      return parse(("func.func @f(%a: i32, %b: i32, %p: i1, %n: index, "
                    "%m: memref<?xi32>, %t: tensor<?xi32>) -> i32 {\n"
                    "%c0 = arith.constant 0 : index\n"
                    "%c1 = arith.constant 1 : index\n" +
                    body + "\nreturn %r : i32 }")
                       .str());
    };
    return isCongruent(*wrap(before), *wrap(after));
  }

  static std::string loop(const std::string &body) {
    return " scf.for %i = %c0 to %n step %c1 { " + body + " } ";
  }

  /// Whether `ops`, which define `%v`, may leave a loop that stores `%v`.
  bool mayHoist(const std::string &ops) {
    std::string store = " memref.store %v, %m[%i] : memref<?xi32> ";
    return holds(loop(ops + store) + result, ops + loop(store) + result);
  }

  const std::string result = " %r = arith.addi %a, %b : i32 ";
  const std::string load = " = memref.load %m[%c0] : memref<?xi32> ";
  const std::string store = " memref.store %a, %m[%n] : memref<?xi32> ";
};

TEST_F(AlignTest, SharesValuesUpToCommutativity) {
  auto twice = [&](const std::string &op) {
    return holds("%x = " + op + " %a, %b : i32  %y = " + op +
                     " %b, %a : i32  %r = arith.xori %x, %y : i32",
                 "%x = " + op + " %a, %b : i32  %r = arith.xori %x, %x : i32");
  };
  EXPECT_TRUE(twice("arith.muli"));
  EXPECT_FALSE(twice("arith.subi"));
}

TEST_F(AlignTest, TellsFlagsApart) {
  EXPECT_FALSE(holds(result, "%r = arith.addi %a, %b overflow<nsw> : i32"));
}

TEST_F(AlignTest, HoistsOnlyWhatIsAlwaysDefined) {
  auto divisionBy = [](const std::string &divisor) {
    return "%k = arith.constant " + divisor +
           " : i32  %v = arith.divsi %a, %k : i32";
  };
  auto applying = [](const std::string &expr) {
    return "%k = affine.apply affine_map<()[s] -> (" + expr +
           ")>()[%n]  %v = arith.index_cast %k : index to i32";
  };
  EXPECT_TRUE(mayHoist("%v = arith.muli %a, %b : i32"));
  EXPECT_TRUE(mayHoist(divisionBy("3")));
  EXPECT_TRUE(mayHoist(applying("s mod 3")));
  EXPECT_FALSE(mayHoist(divisionBy("0")));
  EXPECT_FALSE(mayHoist(divisionBy("-1")));
  EXPECT_FALSE(mayHoist(applying("3 mod s")));
  EXPECT_FALSE(mayHoist("%v = arith.remui %a, %b : i32"));
  EXPECT_FALSE(mayHoist("%v = math.ipowi %a, %b : i32"));
  EXPECT_FALSE(mayHoist("%v = tensor.extract %t[%c0] : tensor<?xi32>"));
  EXPECT_FALSE(mayHoist("%v" + load));
}

TEST_F(AlignTest, DoesNotCountOnWhatABranchComputes) {
  std::string division = " %q = arith.divui %a, %b : i32 ";
  std::string branch = "scf.if %p {" + division + store + "}";
  EXPECT_TRUE(holds(branch + division + result, branch + result));
  EXPECT_FALSE(holds(branch + result, branch + division + result));
}

TEST_F(AlignTest, SharesLoadsOnlyWithNoWriteBetween) {
  auto across = [&](const std::string &between) {
    std::string first = "%x" + load + between;
    return holds(first + "%y" + load + "%r = arith.subi %x, %y : i32",
                 first + "%r = arith.subi %x, %x : i32");
  };
  EXPECT_TRUE(across(""));
  EXPECT_TRUE(across(loop("%z" + load)));
  EXPECT_FALSE(across(store));
  EXPECT_FALSE(across(loop(store)));
}

TEST_F(AlignTest, SeesTheWritesOfEarlierIterations) {
  std::string update = " %s = arith.addi %y, %a : i32 "
                       " memref.store %s, %m[%c0] : memref<?xi32> ";
  EXPECT_FALSE(holds("%x" + load + loop("%y" + load + update) + result,
                     "%y" + load + loop(update) + result));
}

TEST_F(AlignTest, DropsOnlyCodeWithNoEffect) {
  EXPECT_TRUE(holds(loop("%x" + load) + result, result));
  EXPECT_FALSE(holds(result, loop("%x" + load) + result));
  EXPECT_FALSE(holds(loop(store) + result, result));
  EXPECT_FALSE(holds(store + store + result, store + result));
  EXPECT_FALSE(holds("scf.while : () -> () { scf.condition(%p) } "
                     "do { scf.yield }" +
                         result,
                     result));
}

TEST_F(AlignTest, KeepsAllocationsApart) {
  auto readingFrom = [](const std::string &buffer) {
    return "%x = memref.alloc() : memref<i32>  "
           "%y = memref.alloc() : memref<i32>  "
           "memref.store %a, %x[] : memref<i32>  "
           "memref.store %b, %y[] : memref<i32>  %r = memref.load " +
           buffer + "[] : memref<i32>";
  };
  EXPECT_FALSE(holds(readingFrom("%x"), readingFrom("%y")));
}

TEST_F(AlignTest, KeepsAMaskedOpUnderItsMask) {
  std::string start = "%v = vector.broadcast %a : i32 to vector<4xi32>  "
                      "%k = vector.create_mask %n : vector<4xi1> ";
  std::string sum = " vector.reduction <add>, %v : vector<4xi32> into i32 ";
  std::string mask = " : vector<4xi1> -> i32";
  start += "%s =" + sum + "%r = vector.mask %k {";
  EXPECT_FALSE(holds(start + sum + "}" + mask,
                     start + "vector.yield %s : i32 }" + mask));
}

TEST_F(AlignTest, ComparesCallees) {
  auto calling = [&](const std::string &returned) {
    return parse("func.func private @g(%a: i32, %b: i32) -> i32 { return " +
                 returned +
                 " : i32 }\nfunc.func @f(%a: i32, %b: i32) -> i32 { "
                 "%r = call @g(%a, %b) : (i32, i32) -> i32  return %r : i32 }");
  };
  EXPECT_TRUE(isCongruent(*calling("%a"), *calling("%a")));
  EXPECT_FALSE(isCongruent(*calling("%a"), *calling("%b")));
}

TEST_F(AlignTest, HoldsForNoPairOfTheCorpusThatDiffers) {
  unsigned cases = 0;
  for (const auto &entry :
       std::filesystem::recursive_directory_iterator("test/corpus")) {
    if (entry.path().filename() != "case.json")
      continue;
    llvm::json::Value label = llvm::cantFail(
        llvm::json::parse(readFile(entry.path().string())->getBuffer()));
    if (label.getAsObject()->getString("expect") == "equivalent")
      continue;
    std::string folder = entry.path().parent_path();
    EXPECT_FALSE(isCongruent(*readModule(folder + "/before.mlir", context),
                             *readModule(folder + "/after.mlir", context)))
        << folder;
    ++cases;
  }
  EXPECT_GT(cases, 0U);
}

} // namespace
} // namespace nform
