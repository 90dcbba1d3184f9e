// Wherever the interpreter gives a function a value, the prover's model must
// give that value. If it called the function undefined there, a proof would
// accept anything.

#include "fuzz/check/Definedness.h"
#include "support/Report.h"
#include "test/unit/verify/Fixture.h"
#include "test/unit/verify/SampleOps.h"
#include "verify/semantics/Semantics.h"

#include <filesystem>

namespace nform::fuzz {
namespace {

/// The attributes that the op may have in place of its flags.
std::vector<NamedAttribute> flagsFor(Operation *op) {
  MLIRContext *context = op->getContext();
  std::vector<NamedAttribute> flags;
  using Fast = arith::FastMathFlags;
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    for (Fast flag : {Fast::nnan, Fast::ninf, Fast::nsz, Fast::fast})
      flags.emplace_back(flagged.getFastMathAttrName(),
                         arith::FastMathFlagsAttr::get(context, flag));
  using Wrap = arith::IntegerOverflowFlags;
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    for (Wrap flag : {Wrap::nsw, Wrap::nuw})
      flags.emplace_back(flagged.getIntegerOverflowAttrName(),
                         arith::IntegerOverflowFlagsAttr::get(context, flag));
  Builder builder(context);
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    for (bool inBounds : {false, true})
      flags.emplace_back("in_bounds",
                         builder.getBoolArrayAttr(SmallVector<bool>(
                             transfer.getTransferRank(), inBounds)));
  for (StringAttr name : op->getName().getAttributeNames())
    if (name == "isExact" || name == "unsignedCmp")
      flags.emplace_back(name, builder.getUnitAttr());
    else if (name == "alignment" && !isa<memref::AssumeAlignmentOp>(op))
      flags.emplace_back(name, builder.getI64IntegerAttr(16));
  return flags;
}

class DefinednessTest : public WithModules {
protected:
  DefinednessTest() { options.budget.steps = 1'000'000; }

  /// Returns on how many inputs the two were compared.
  unsigned check(func::FuncOp function, ArrayRef<Sizes> sizes, unsigned count) {
    Definedness result;
    runOnDeepStack(deepStack, [&] {
      result = checkDefinedness(function, sizes, ++functions, count, options);
    });
    ranOut += result.ranOut;
    if (result.fault) {
      std::string text;
      llvm::raw_string_ostream os(text);
      Report{{*result.fault}}.printText(os);
      ADD_FAILURE() << text << printOp(function);
    }
    if (result.compared)
      function.walk([&](Operation *op) {
        seen.insert(op->getName().getStringRef().str());
      });
    return result.compared;
  }

  /// Checks the function as it is, and then with each flag that its ops have
  /// not been seen with at their types.
  unsigned sweep(func::FuncOp function, ArrayRef<Sizes> sizes, unsigned count) {
    unsigned compared = check(function, sizes, count);
    if (!compared)
      return 0;
    function.walk([&](Operation *op) {
      DictionaryAttr original = op->getAttrDictionary();
      Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
      for (NamedAttribute flag : flagsFor(op)) {
        if (!flagged
                 .insert(formatv("{0} {1} {2} {3} {4}", op->getName(),
                                 op->getNumOperands(), op->getAttr("kind"),
                                 type ? getElementTypeOrSelf(type) : type,
                                 flag.getValue()))
                 .second)
          continue;
        Attribute old = original.get(flag.getName());
        op->setAttr(flag.getName(), flag.getValue());
        ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
        if (succeeded(verify(op)))
          check(function, sizes, count);
        if (old)
          op->setAttr(flag.getName(), old);
        else
          op->removeAttr(flag.getName());
      }
    });
    return compared;
  }

  unsigned sweep(ModuleOp module, unsigned count) {
    unsigned compared = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (function.isPublic() && !function.isExternal())
        compared += sweep(function, findSizes(function, options), count);
    return compared;
  }

  /// Makes the function return all that its ops compute.
  static func::FuncOp returningAll(ModuleOp module) {
    auto function = module.lookupSymbol<func::FuncOp>("f");
    SmallVector<Value> values;
    for (Operation &op : function.front())
      llvm::append_range(values, op.getResults());
    function.front().back().setOperands(values);
    function.setType(FunctionType::get(module.getContext(),
                                       function.getArgumentTypes(),
                                       ValueRange(values).getTypes()));
    return function;
  }

  void TearDown() override {
    llvm::outs() << ranOut << " of " << functions
                 << " functions ran out of steps\n";
    EXPECT_LE(ranOut, functions / 50);
  }

  Options options;
  unsigned functions = 0, ranOut = 0;
  std::set<std::string> seen, flagged;
};

TEST_F(DefinednessTest, HoldsForEachCoveredOp) {
  const std::vector<std::string> ops = sampleOps(), llvmOps = sampleLlvmOps();
  for (const std::string &line : llvm::concat<const std::string>(ops, llvmOps))
    sweep(returningAll(*parse(functionAround(line))), {}, 36);
  for (const auto &entry :
       std::filesystem::directory_iterator("test/unit/verify/Inputs/defined"))
    for (auto module = readModule(entry.path().string(), context);
         func::FuncOp function : module->getOps<func::FuncOp>())
      if (function.isPublic())
        EXPECT_GT(sweep(function, findSizes(function, options), 24), 0U)
            << function.getName().str();

  Generator programs = anyProgram();
  for (uint64_t seed = 0; seed < 1200; ++seed) {
    GeneratedSample sample = generate(programs, seed);
    auto module = parse(sample.payload);
    auto function = module->lookupSymbol<func::FuncOp>(sample.entry);
    bool hasNewOp =
        function
            .walk([&](Operation *op) {
              return seen.contains(op->getName().getStringRef().str())
                         ? WalkResult::advance()
                         : WalkResult::interrupt();
            })
            .wasInterrupted();
    if (hasNewOp || seed < 400)
      sweep(function, sample.sizes, 6);
  }

  context.loadAllAvailableDialects();
  // The named linalg ops are all read as the generic op that they stand for.
  // These have no values in the interpreter, and are total in the model.
  for (StringRef verb : llvm::split("abs cos div pow sin sqrt tan tanh", ' '))
    seen.insert("complex." + verb.str());
  for (const std::string &name : model::modelledOps(context))
    if (!OperationName(name, &context).hasInterface<linalg::LinalgOp>())
      EXPECT_TRUE(seen.contains(name)) << name << " is never compared";
}

TEST_F(DefinednessTest, HoldsForEachKindOfVectorReduction) {
  auto add = [&](StringRef type, StringRef kinds) {
    for (StringRef kind : llvm::split(kinds, ' '))
      for (StringRef start : {"", ", %a"})
        EXPECT_GT(sweep(*parse(formatv(R"(
          func.func @f(%v: vector<3x{0}>, %a: {0}, %m: vector<3xi1>) -> ({0}, {0}) {{
            %r = vector.reduction <{1}>, %v{2} : vector<3x{0}> into {0}
            %s = vector.mask %m {{
              vector.reduction <{1}>, %v{2} : vector<3x{0}> into {0}
            } : vector<3xi1> -> {0}
            return %r, %s : {0}, {0}
          })",
                                       type, kind, start)
                                   .str()),
                        12),
                  0U);
  };
  for (StringRef type : {"f16", "f32"})
    add(type, "add mul minnumf maxnumf minimumf maximumf");
  for (StringRef type : {"i1", "i8", "index"})
    add(type, "add mul minsi minui maxsi maxui and or xor");
}

/// Each integer op on an input, on the way to each place that takes a size.
TEST_F(DefinednessTest, HoldsForIntegersThatAreNoSizes) {
  const char *uses[] = {
      "%i = arith.shrui %v, %c60 : index\n"
      "%r = memref.load %m[%i] : memref<16xi32>",
      "%i = arith.andi %v, %c15 : index\n"
      "%r = memref.load %m[%i] : memref<16xi32>",
      "%n = arith.minsi %v, %c15 : index\n"
      "%r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %z) -> i32 {\n"
      "  %e = memref.load %m[%i] : memref<16xi32>\n"
      "  scf.yield %e : i32\n}",
      "%k = vector.create_mask %v : vector<4xi1>\n"
      "%w = arith.extui %k : vector<4xi1> to vector<4xi32>\n"
      "%r = vector.reduction <add>, %w : vector<4xi32> into i32",
      "%r = affine.if affine_set<()[s] : (s >= 0)>()[%v] -> i32 {\n"
      "  affine.yield %z : i32\n} else {\n"
      "  %e = affine.load %m[0] : memref<16xi32>\n  affine.yield %e : i32\n}",
      "%w:2 = scf.while (%t = %z, %k = %v) : (i32, index) -> (i32, index) {\n"
      "  %go = arith.cmpi slt, %t, %one : i32\n"
      "  scf.condition(%go) %t, %k : i32, index\n} do {\n"
      "^bb0(%t: i32, %k: index):\n  %u = arith.addi %t, %one : i32\n"
      "  scf.yield %u, %k : i32, index\n}\n"
      "%r = arith.index_cast %w#1 : index to i32"};
  for (StringRef op : llvm::split("addi subi muli shli shrsi shrui andi xori "
                                  "divsi remui minsi maxui",
                                  ' '))
    for (StringRef operand : {"3", "62", "2177342782468422677"})
      for (StringRef use : uses) {
        if (op.starts_with("sh") && operand.size() > 2)
          continue;
        auto module = parse(formatv(R"(
          func.func @f(%x: index, %m: memref<16xi32>) -> i32 {{
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %c15 = arith.constant 15 : index
            %c60 = arith.constant 60 : index
            %z = arith.constant 0 : i32
            %one = arith.constant 1 : i32
            %c = arith.constant {1} : index
            %v = arith.{0} %x, %c : index
            {2}
            return %r : i32
          })",
                                    op, operand, use)
                                .str());
        EXPECT_GT(check(module->lookupSymbol<func::FuncOp>("f"), {}, 24), 0U);
      }
}

} // namespace
} // namespace nform::fuzz
