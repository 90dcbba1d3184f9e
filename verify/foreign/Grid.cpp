#include "verify/foreign/Expand.h"
#include "verify/foreign/Sources.h"
#include "verify/foreign/Uniform.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace nform::foreign {
namespace {
/// The ops of a function that are about the grid.
struct GridOps {
  GridOps(FunctionOpInterface function, const Declarations &declarations) {
    SmallVector<std::pair<Operation *, const OpDeclaration *>> found;
    function->walk([&](Operation *op) {
      if (const OpDeclaration *declared = declarationOf(op, declarations))
        found.emplace_back(op, declared);
    });
    for (auto [op, declared] : found)
      if (declared->kind == OpDeclaration::Grid && !op->getNumResults())
        statements.emplace_back(op, *declared);
      else if ((declared->kind == OpDeclaration::GridIndex ||
                declared->kind == OpDeclaration::GridSize) &&
               op->getNumResults() == 1)
        questions.emplace_back(op, *declared);
  }

  const Instance *usedIndex() const {
    auto found = llvm::find_if(questions, [](const Instance &one) {
      return one.declaration.kind == OpDeclaration::GridIndex &&
             !one.op->use_empty();
    });
    return found == questions.end() ? nullptr : &*found;
  }

  std::vector<Instance> statements, questions;
};
} // namespace

static void wrapInGrid(FunctionOpInterface function, const GridOps &grid,
                       const Declarations &declarations, Caveats &caveats) {
  const Instance &statement = grid.statements.front();
  Block *body = &function.front();
  if (grid.statements.size() > 1 || statement.op->getBlock() != body ||
      !function.getFunctionBody().hasOneBlock() || function.getNumResults())
    statement.refuse("it must stand once, in the one block of a function "
                     "without results");
  auto stated = dyn_cast<DenseI64ArrayAttr>(
      statement.attribute(statement.declaration.keys[0]));
  SmallVector<Value> dynamic = statement.operands(statement.declaration.sizes);
  UniformValues uniform(declarations);
  if (!stated || stated.empty() ||
      llvm::count(stated.asArrayRef(), ShapedType::kDynamic) !=
          std::ssize(dynamic) ||
      !llvm::all_of(dynamic, [&](Value size) {
        return size.getType().isIndex() && uniform.numberOf(size);
      }))
    statement.refuse("its sizes are not known as the function begins");

  auto first = body->begin();
  OpBuilder builder(body, first);
  Location loc = statement.op->getLoc();
  IRMapping copies;
  for (Value &size : dynamic)
    size = recompute(size, builder, copies);
  SmallVector<OpFoldResult> sizes =
      getMixedValues(stated.asArrayRef(), dynamic, builder);
  auto loop =
      scf::ForallOp::create(builder, loc, sizes, ValueRange(), std::nullopt);
  loop.getBody()->getOperations().splice(loop.getBody()->begin(),
                                         body->getOperations(), first,
                                         std::prev(body->end()));
  for (const Instance &question : grid.questions) {
    auto axis =
        static_cast<size_t>(question.integer(question.declaration.keys[0]));
    bool isIndex = question.declaration.kind == OpDeclaration::GridIndex;
    builder.setInsertionPoint(question.op);
    OpFoldResult answer = axis >= sizes.size() ? builder.getIndexAttr(!isIndex)
                          : isIndex ? OpFoldResult(loop.getInductionVar(axis))
                                    : sizes[axis];
    Value value = getValueOrCreateConstantIndexOp(builder, loc, answer);
    if (Type type = question.op->getResult(0).getType(); !type.isIndex()) {
      if (!type.isSignlessInteger())
        question.refuse("it gives no integer");
      value = arith::IndexCastOp::create(builder, loc, type, value);
    }
    caveats.assume(question.declaration.assumption());
    question.op->getResult(0).replaceAllUsesWith(value);
    question.op->erase();
  }
}

void settleGrid(FunctionPair pair, const Declarations &declarations,
                Caveats &caveats) {
  GridOps before(pair.before, declarations), after(pair.after, declarations);
  bool isNew = !before.usedIndex() && before.statements.empty();
  if (const Instance *index = after.usedIndex();
      index && isNew && after.statements.empty())
    throw InputError(index->op->getLoc(),
                     "only AFTER is one run of many, and nothing in it states "
                     "how many there are");
  pair.before->getContext()
      ->loadDialect<scf::SCFDialect, arith::ArithDialect>();
  if (!after.statements.empty() && (isNew || !before.statements.empty())) {
    wrapInGrid(pair.after, after, declarations, caveats);
    if (!isNew)
      wrapInGrid(pair.before, before, declarations, caveats);
  }
  for (const GridOps *grid : {&before, &after})
    for (const Instance &statement : grid->statements) {
      caveats.assume(statement.declaration.assumption());
      statement.op->erase();
    }
}

} // namespace nform::foreign
