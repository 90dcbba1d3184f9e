#include "normalforms/Builtin.h"
#include "rewrite/language/Loader.h"
#include "schedule/contracts/Load.h"
#include "support/Dialects.h"
#include "support/InputError.h"

#include "mlir/Pass/PassRegistry.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

ContractTable loadContractText(StringRef text) {
  Registry registry = makeBuiltinRegistry();
  std::string file = "version 1\n" + text.str();
  loadTexts({{"user.nf", file}}, registry);
  return loadContracts(registry);
}

std::string contractError(StringRef text) {
  try {
    loadContractText(text);
  } catch (const InputError &error) {
    return formatv("{0}: {1}", error.finding.position.line,
                   StringRef(error.what()).split('\n').first);
  }
  return "accepted";
}

TEST(Contracts, BuiltinOnesNameOnlyWhatMlirHas) {
  DialectRegistry dialects;
  registerUpstream(dialects);
  MLIRContext context(dialects, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  auto exists = [&](StringRef op) {
    return op == "*" || op == "any" || op == "target" ||
           (op.consume_back(".*")
                ? context.getLoadedDialect(op) != nullptr
                : RegisteredOperationName::lookup(op, &context).has_value());
  };
  ContractTable table = loadContracts(builtinRegistry());
  EXPECT_GT(table.all().size(), 100U);
  for (const Contract *contract : table.all()) {
    StringRef name = contract->name;
    EXPECT_TRUE(isBuiltin(*contract)) << contract->name;
    if (name.starts_with("transform.nform."))
      continue;
    EXPECT_TRUE(contract->kind == Contract::Kind::Op
                    ? exists(name)
                    : PassInfo::lookup(name) || PassPipelineInfo::lookup(name))
        << contract->name;
    for (const std::string &op : llvm::concat<const std::string>(
             contract->removed, contract->kept, contract->introduced))
      EXPECT_TRUE(exists(op)) << contract->name << " names " << op;
    for (const ResultShape &result : contract->results)
      EXPECT_TRUE(exists(result.op)) << contract->name;
  }
}

TEST(Contracts, AUsersReplacesTheBuiltinOne) {
  ContractTable table = loadContractText(R"(
    contract pass cse, "my pass" {
      requires any of operand 1 in nest
      removes math.* except math.erf
      may introduce arith.addi
      condition "n >= 1" else "why"
    })");
  ASSERT_TRUE(table.find(Contract::Kind::Pass, "my pass"));
  const Contract &cse = *table.find(Contract::Kind::Pass, "cse");
  EXPECT_FALSE(isBuiltin(cse));
  EXPECT_FALSE(cse.isEnabler);
  EXPECT_EQ(cse.required.at(0), (FormClause{"any", 1, false, Extent::Nest}));
  EXPECT_TRUE(removesOp(cse, "math.exp"));
  EXPECT_FALSE(removesOp(cse, "math.erf"));
  EXPECT_FALSE(removesOp(cse, "mathx.exp"));
  EXPECT_EQ(cse.introductions.at(0).causes, cse.removed);
  EXPECT_EQ(cse.conditions.at(0).reason, "why");
}

TEST(Contracts, MistakesAreLocated) {
  EXPECT_EQ(contractError("contract pass p {\n requires anny }"),
            "3: unknown form 'anny'; did you mean 'any'?");
  EXPECT_EQ(contractError("contract pass p {}\ncontract pass p {}"),
            "3: 'p' has a contract already");
  for (StringRef text :
       {"contract op tile {}", "contract thing p {}",
        "contract pass p { consumes -1 }", "contract pass p { removes exp }",
        "contract pass p { requires any of result 0 }",
        "contract pass p { use no-such-rule }", "contract pass p { changes }",
        "contract pass p { skips math.* on floats }"})
    EXPECT_TRUE(StringRef(contractError(text)).starts_with("2: "))
        << text.str();
}

} // namespace
} // namespace nform
