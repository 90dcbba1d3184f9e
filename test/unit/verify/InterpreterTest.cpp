#include "support/InputError.h"
#include "test/unit/verify/Fixture.h"
#include "verify/Semantics.h"
#include "verify/interp/Kernel.h"
#include "verify/refute/Outputs.h"
#include "verify/scalar/Spelling.h"

namespace nform {
namespace {

using namespace interp;

constexpr const char *interpreterInputs[] = {
    "complex", "control", "gpu", "llvm", "memory", "tensors", "vectors"};

/// The results, with `?` for poison, or the kind of stop and its message.
std::string runWithoutArguments(func::FuncOp function) {
  Execution run = Interpreter(function).run({}, {});
  const char *stops[] = {"undefined", "unsupported", "unclear", "limit"};
  if (run.stop)
    return stops[run.stop->kind] + (": " + run.stop->message);
  std::vector<std::string> results;
  for (const search::Output &output : search::outputsOf(function, {}, run)) {
    if (output.kind != search::Output::Result)
      continue;
    std::vector<std::string> cells;
    forEachPoint(output.sizes(), [&](ArrayRef<int64_t> at) {
      const Cell &cell = output.at(at);
      cells.push_back(cell.poison ? "?"
                                  : search::formatCell(output.type, cell));
    });
    results.push_back(output.datum.view ? formatShape(output.sizes()) + "[" +
                                              llvm::join(cells, " ") + "]"
                                        : cells.front());
  }
  return llvm::join(results, ", ");
}

using InterpreterTest = WithModules;

TEST_F(InterpreterTest, FunctionsDoWhatTheyExpect) {
  for (std::string name : interpreterInputs) {
    OwningOpRef<ModuleOp> module = read("interp/" + name + ".mlir");
    for (func::FuncOp function : module->getOps<func::FuncOp>()) {
      if (function.isPrivate())
        continue;
      SCOPED_TRACE(function.getName().str());
      StringRef expected = function->getAttrOfType<StringAttr>("expect");
      std::string actual = runWithoutArguments(function);
      auto [kind, part] = expected.split(": ");
      if (part.empty())
        EXPECT_EQ(actual, expected.str());
      else
        EXPECT_TRUE(StringRef(actual).starts_with(kind) &&
                    StringRef(actual).contains(part))
            << actual;
    }
  }
  EXPECT_EQ(Buffer::liveCells(), 0);
}

TEST_F(InterpreterTest, EachOpWithAHandlerOfItsOwnIsTested) {
  std::set<std::string> tested = {"llvm.mlir.poison"};
  for (std::string name : interpreterInputs)
    read("interp/" + name + ".mlir")->walk([&](Operation *op) {
      tested.emplace(op->getName().getStringRef());
    });
  for (const std::string &name : coveredOps(context)) {
    OperationName op(name, &context);
    EXPECT_TRUE(tested.contains(name) || isCoveredScalarOp(op) ||
                llvm::is_contained(llvmScalarOps(), name) ||
                op.hasInterface<linalg::LinalgOp>())
        << name;
  }
}

TEST_F(InterpreterTest, ShortCutsAgreeWithEvaluate) {
  std::vector<std::string> ops;
  auto add = [&](StringRef op, StringRef operands, StringRef type) {
    ops.push_back(formatv("func.func @f{0}(%a: {1}, %b: {1}, %c: {1}) {{\n"
                          "%r = {2} {3} : {1}\nreturn }",
                          ops.size(), type, op, operands));
  };
  for (StringRef type : {"i1", "i8", "i32", "i64", "index"}) {
    for (std::string op :
         {"addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi"})
      add("arith." + op, "%a, %b", type);
    for (unsigned i = 0; i <= arith::getMaxEnumValForCmpIPredicate(); ++i)
      add("arith.cmpi " + stringifyEnum(arith::CmpIPredicate(i)).str() + ",",
          "%a, %b", type);
  }
  for (StringRef type : {"f32", "f64"}) {
    for (std::string op :
         {"addf", "subf", "mulf", "divf", "minimumf", "maximumf"})
      add("arith." + op, "%a, %b", type);
    add("math.fma", "%a, %b, %c", type);
    for (unsigned i = 0; i <= arith::getMaxEnumValForCmpFPredicate(); ++i)
      add("arith.cmpf " + stringifyEnum(arith::CmpFPredicate(i)).str() + ",",
          "%a, %b", type);
  }
  ops.emplace_back(R"(func.func @casts(%a: i32, %c: i1) {
    %0 = arith.extsi %a : i32 to i64
    %1 = arith.trunci %a : i32 to i8
    %2 = arith.trunci %a overflow<nuw> : i32 to i8
    %3 = arith.index_cast %a : i32 to index
    %4 = arith.select %c, %a, %a : i32
    return })");

  OwningOpRef<ModuleOp> module = parse(llvm::join(ops, "\n"));
  module->walk([&](Operation *op) {
    if (op->getNumResults() == 0)
      return;
    ScalarKernel kernel(ScalarOp::of(op->getResult(0)),
                        llvm::to_vector(op->getOperandTypes()));
    auto pools = llvm::map_to_vector<3>(kernel.operandTypes, edgeValues);
    for (uint64_t trial = 0; trial < 2000; ++trial) {
      SmallVector<Scalar> scalars;
      SmallVector<Cell> cells;
      for (const std::vector<Scalar> &pool : pools) {
        scalars.push_back(pool[mix(trial, scalars.size()) % pool.size()]);
        cells.push_back(*toCell(scalars.back()));
      }
      Cell cell;
      kernel.apply(cells, cell);
      Scalar wanted = evaluate(kernel.op, scalars).value;
      Scalar got = toScalar(kernel.op.type, cell);
      ASSERT_TRUE(wanted.isRefinedBy(got) && got.isRefinedBy(wanted) &&
                  (cell.poison || toCell(got)->bits == cell.bits))
          << printOp(op);
    }
  });
}

/// Takes the scale of vectors to be 4, unless an attribute makes it misbehave.
struct FixedScale
    : SemanticsInterface::ExternalModel<FixedScale, vector::VectorScaleOp> {
  FailureOr<SmallVector<Value>> expand(Operation *op,
                                       OpBuilder &builder) const {
    if (op->hasAttr("refuses"))
      return failure();
    if (op->hasAttr("cycles"))
      return SmallVector<Value>(builder.clone(*op)->getResults());
    if (op->hasAttr("mistypes"))
      return SmallVector<Value>();
    return SmallVector<Value>{
        arith::ConstantIndexOp::create(builder, op->getLoc(), 4)};
  }
};

TEST_F(InterpreterTest, UsersGiveOpsSemantics) {
  context.loadDialect<vector::VectorDialect, arith::ArithDialect>();
  vector::VectorScaleOp::attachInterface<FixedScale>(context);
  auto expandAndRun = [&](StringRef attributes) {
    OwningOpRef<ModuleOp> module =
        parse(("func.func @f() -> index { %n = vector.vscale " + attributes +
               "\n return %n : index }")
                  .str());
    EXPECT_TRUE(needsExpansion(*module));
    expandSemantics(*module);
    return runWithoutArguments(module->lookupSymbol<func::FuncOp>("f"));
  };
  EXPECT_EQ(expandAndRun(""), "4");
  EXPECT_EQ(expandAndRun("{refuses}"), "1");
  EXPECT_THROW(expandAndRun("{cycles}"), InputError);
  EXPECT_THROW(expandAndRun("{mistypes}"), InputError);
}

} // namespace
} // namespace nform
