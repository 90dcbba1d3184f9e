#include "support/Dialects.h"
#include "test/unit/verify/SampleOps.h"
#include "verify/scalar/Encoder.h"
#include "verify/scalar/Tactics.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

class ScalarSemantics : public testing::Test {
protected:
  ScalarSemantics() {
    DialectRegistry registry;
    registerUpstream(registry);
    mlir.appendDialectRegistry(registry);
  }

  Block &parse(const std::string &body) {
    module = parseSourceString<ModuleOp>(functionAround(body), &mlir);
    if (!module)
      throw std::runtime_error("cannot parse " + body);
    return cast<func::FuncOp>(module->getBody()->front()).front();
  }

  /// Whether the last value of `body` may stand for the one before it.
  Decision::Answer lastRefines(const std::string &body, Budget budget = {}) {
    Block &block = parse(body);
    std::map<void *, Symbolic> values;
    for (Value argument : block.getArguments())
      values.emplace(argument.getAsOpaquePointer(),
                     encoder.variable(argument.getType(), "x"));
    std::vector<Symbolic> results;
    z3::expr undefined = z3.bool_val(false);
    for (Operation &op : block.without_terminator()) {
      std::vector<Symbolic> operands;
      for (Value operand : op.getOperands())
        operands.push_back(values.at(operand.getAsOpaquePointer()));
      Encoded encoded =
          *encoder.encode(ScalarOp::of(op.getResult(0)), operands);
      undefined = undefined || encoded.undefined;
      values.emplace(op.getResult(0).getAsOpaquePointer(), encoded.result);
      results.push_back(encoded.result);
    }
    return decide(undefined ||
                      encoder.refines(results.end()[-2], results.back()),
                  budget)
        .answer;
  }

  Scalar sample(Type type) {
    if (random() % 24 == 0)
      return Scalar::poisonOf(type);
    if (random() % 4 == 0 && !type.isF80())
      return {type, APInt(64, random()).sextOrTrunc(bitWidthOf(type))};
    std::vector<Scalar> edges = edgeValues(type);
    return edges[random() % (random() % 2 ? edges.size()
                                          : std::min<size_t>(edges.size(), 8))];
  }

  void crossCheck(OpResult result, unsigned trials);

  MLIRContext mlir{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  z3::context z3;
  Encoder encoder{z3};
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 random{1};
};

/// Z3 has two implementations of floats, one for numerals and one that builds
/// circuits, and `decide` uses both. Floats enter as bits so that the circuit
/// can be evaluated without solving.
void ScalarSemantics::crossCheck(OpResult result, unsigned trials) {
  ScalarOp op = ScalarOp::of(result);
  std::vector<Symbolic> operands;
  z3::expr_vector inputs(z3);
  auto input = [&](Type type) {
    Symbolic value = encoder.variable(type, "x");
    if (value.value.is_fpa()) {
      z3::sort sort = value.value.get_sort();
      inputs.push_back(
          encoder
              .variable(
                  IntegerType::get(&mlir, sort.fpa_ebits() + sort.fpa_sbits()),
                  "x")
              .value);
      value.value = scalar::make(Z3_mk_fpa_to_fp_bv, inputs.back(), sort);
    } else {
      inputs.push_back(value.value);
    }
    inputs.push_back(encoder.variable(IntegerType::get(&mlir, 1), "p").value ==
                     1);
    value.poison = inputs.back();
    return value;
  };
  for (Type type : result.getOwner()->getOperandTypes())
    operands.push_back(input(type));
  std::optional<Encoded> encoded = encoder.encode(op, operands);
  ASSERT_TRUE(encoded);
  Symbolic expected = input(op.type);
  z3::expr agrees = z3::ite(expected.poison, encoded->result.poison,
                            !encoded->result.poison &&
                                encoded->result.value == expected.value);
  z3::goal goal(z3);
  goal.add(agrees);
  // The circuit of an opaque function has inputs of its own.
  bool isOpaque =
      llvm::any_of(scalar::subterms(agrees), [](const z3::expr &part) {
        return scalar::isKind(part, Z3_OP_UNINTERPRETED) && part.num_args() > 0;
      });
  z3::expr circuit =
      isOpaque ? agrees : z3::tactic(z3, "fpa2bv")(goal)[0].as_expr();

  for (unsigned trial = 0; trial < trials; ++trial) {
    std::vector<Scalar> values;
    values.reserve(operands.size());
    for (const Symbolic &operand : operands)
      values.push_back(sample(operand.type));
    Evaluated evaluated = evaluate(op, values);
    ASSERT_NE(evaluated.status, Evaluated::Unsupported);
    values.push_back(evaluated.value);
    z3::model model(z3);
    std::string shown;
    for (auto [i, value] : llvm::enumerate(values)) {
      z3::expr bits = encoder.constant(value).value,
               poison = z3.bv_val(value.poison, 1);
      if (bits.is_fpa())
        bits = scalar::bitsOfFloat(bits).simplify();
      z3::func_decl bitsInput = inputs[2 * i].decl(),
                    poisonInput = inputs[2 * i + 1].arg(0).decl();
      model.add_const_interp(bitsInput, bits);
      model.add_const_interp(poisonInput, poison);
      shown +=
          value.poison ? " poison" : formatv(" {0}", value.toAttribute()).str();
    }
    ASSERT_EQ(model.eval(encoded->undefined, true).is_true(),
              evaluated.status == Evaluated::Undefined)
        << shown;
    if (evaluated.status == Evaluated::Undefined)
      ASSERT_TRUE(canBeUndefined(op));
    // The general remainder is exact, but opaque to Z3.
    if (evaluated.status != Evaluated::Exact ||
        (op.is("arith.remf") && !evaluated.value.isNaN() &&
         !(abs(values[0].toFloat()) < abs(values[1].toFloat()))))
      continue;
    EXPECT_TRUE(model.eval(agrees, true).is_true()) << "numerals:" << shown;
    ASSERT_TRUE(model.eval(circuit, true).is_true()) << "circuit:" << shown;
  }
}

TEST_F(ScalarSemantics, EncodingAgreesWithEvaluation) {
  const char *more = std::getenv("NFORM_SCALAR_TRIALS");
  std::vector<std::string> lines = sampleOps();
  std::set<StringRef> seen = {"arith.scaling_extf", "arith.scaling_truncf"};
  for (auto [line, op] : llvm::zip(lines, parse(llvm::join(lines, "\n")))) {
    SCOPED_TRACE(line);
    seen.insert(op.getName().getStringRef());
    for (OpResult result : op.getResults())
      try {
        crossCheck(result, more ? std::stoi(more) : 25);
      } catch (const z3::exception &error) {
        ADD_FAILURE() << error.msg();
      }
  }
  EXPECT_EQ(std::vector(seen.begin(), seen.end()), coveredScalarOps());
}

TEST_F(ScalarSemantics, EveryOpOfTheDialectsIsCovered) {
  parse("index.sizeof");
  mlir.loadDialect<arith::ArithDialect, math::MathDialect>();
  for (const char *dialect : {"arith", "math", "index"})
    for (RegisteredOperationName name :
         mlir.getRegisteredOperationsByDialect(dialect))
      EXPECT_TRUE(isCoveredScalarOp(name)) << name.getStringRef().str();
}

TEST_F(ScalarSemantics, DecidesClaims) {
  auto file =
      llvm::MemoryBuffer::getFile("test/unit/verify/Inputs/scalar-claims.txt");
  ASSERT_TRUE(file);
  for (StringRef claim : llvm::split((*file)->getBuffer(), "\n\n")) {
    EXPECT_EQ(lastRefines(claim.str()), claim.starts_with("// valid")
                                            ? Decision::Valid
                                            : Decision::Invalid)
        << claim.str();
  }
}

TEST_F(ScalarSemantics, ABudgetEndsInUnknown) {
  std::string hard = "%w = arith.sitofp %i32a : i32 to f64\n"
                     "arith.truncf %w : f64 to f32\n"
                     "arith.sitofp %i32a : i32 to f32";
  EXPECT_EQ(lastRefines(hard), Decision::Valid);
  EXPECT_EQ(lastRefines(hard, {.steps = 1000}), Decision::Unknown);
  EXPECT_EQ(lastRefines(hard, {.deadline = Budget::Clock::now()}),
            Decision::Unknown);
}

} // namespace
} // namespace nform
