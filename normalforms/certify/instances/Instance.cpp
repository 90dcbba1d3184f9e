#include "normalforms/certify/instances/Writer.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"

namespace nform::certify {

unsigned Decisions::operator()(unsigned count) {
  if (position == taken.size())
    taken.emplace_back(draw ? draw(count) : 0, count);
  return taken[position++].first % count;
}

bool Decisions::advance() {
  taken.truncate(std::exchange(position, 0));
  while (!taken.empty() && ++taken.back().first >= taken.back().second)
    taken.pop_back();
  return !taken.empty();
}

static ProgramInstance writeInstance(const TermPattern &pattern,
                                     const TermRule *rule,
                                     const InstanceRecipe &recipe,
                                     MLIRContext &context) {
  context
      .loadDialect<func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                   scf::SCFDialect, vector::VectorDialect>();
  OpBuilder builder(&context);
  ProgramInstance made{ModuleOp::create(builder.getUnknownLoc())};
  builder.setInsertionPointToEnd(made.module->getBody());
  made.function = func::FuncOp::create(builder, builder.getUnknownLoc(), "test",
                                       builder.getFunctionType({}, {}));
  Block *body = made.function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  terms::Bindings bound;
  terms::Spellings spellings({});
  InstanceWriter writer(pattern, recipe, made, bound, spellings, builder);
  writer.noteCombiners(pattern.root);
  if (rule)
    writer.noteCombiners(rule->result);
  writer.writePattern();
  if (made && rule && !recipe.valuation)
    writer.writeChoice(*rule);
  if (bound.symbols.metUnknown)
    made.gap = "it takes an axis from a list of sizes";
  if (!made)
    return made;

  builder.setInsertionPointToEnd(body);
  ValueRange results = (made.choice ? made.choice : made.root)->getResults();
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  if (recipe.valuation) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
      if (&op != made.root && isOpTriviallyDead(&op))
        op.erase();
    body->eraseArguments([](BlockArgument value) { return value.use_empty(); });
  }
  made.function.setFunctionType(
      builder.getFunctionType(body->getArgumentTypes(), results.getTypes()));
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  if (failed(mlir::verify(*made.module)))
    return {.gap = "one of its instances is not valid"};
  return made;
}

ProgramInstance instantiate(const TermPattern &pattern,
                            const InstanceRecipe &recipe,
                            MLIRContext &context) {
  return writeInstance(pattern, nullptr, recipe, context);
}

ProgramInstance instantiateRule(const TermRule &rule,
                                const InstanceRecipe &recipe,
                                MLIRContext &context) {
  return writeInstance(rule, &rule, recipe, context);
}

} // namespace nform::certify
