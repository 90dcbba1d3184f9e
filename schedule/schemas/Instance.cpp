#include "schedule/schemas/Instance.h"

#include "rewrite/language/Affine.h"
#include "support/InputError.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IntegerSet.h"

namespace nform {
using Node = Schema::Node;

std::vector<SchemaInstance> SchemaInstance::allOf(const Schema &schema) {
  std::vector<SchemaInstance> all{{&schema}};
  for (const Schema::Factor &factor : schema.factors)
    for (SchemaInstance &instance : std::exchange(all, {}))
      for (int64_t value = factor.least; value <= factor.most; ++value)
        all.emplace_back(instance).values[factor.slot] = value;
  return all;
}

std::string SchemaInstance::describe() const {
  std::string text;
  for (auto [slot, value] : values)
    text += formatv("{0}{1} = {2}, ", text.empty() ? "with " : "",
                    schema->names[slot], value);
  return text;
}

static Location locationOf(const Schema &schema, MLIRContext &context) {
  return FileLineColLoc::get(&context, schema.position.file,
                             schema.position.line, schema.position.column);
}

OwningOpRef<ModuleOp> SchemaInstance::makeModule(MLIRContext &context) const {
  context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                      func::FuncDialect, memref::MemRefDialect>();
  ImplicitLocOpBuilder b(locationOf(*schema, context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b);
  SmallVector<Type> types;
  auto addBuffer = [&](size_t rank) {
    types.push_back(MemRefType::get(
        SmallVector<int64_t>(rank, ShapedType::kDynamic), b.getI8Type()));
  };
  for (size_t arguments : llvm::make_second_range(schema->statements))
    addBuffer(arguments);
  addBuffer(2 * schema->names.size());
  b.setInsertionPointToEnd(module->getBody());
  b.setInsertionPointToEnd(
      func::FuncOp::create(b, "schema", b.getFunctionType(types, {}))
          .addEntryBlock());
  func::ReturnOp::create(b);
  return module;
}

namespace {
class NestWriter {
public:
  NestWriter(const SchemaInstance &instance, func::FuncOp function)
      : instance(instance), function(function),
        b(function.getLoc(), function.front().getTerminator()),
        constants(instance.values) {}

  SmallVector<Operation *> write(const Schema::Nest &nest) {
    Value sizes = function.getArguments().back();
    for (int64_t slot = 0; slot < std::ssize(instance.schema->names); ++slot)
      symbols.push_back(affine::AffineApplyOp::create(
          b,
          AffineMap::get(0, 2,
                         b.getAffineSymbolExpr(0) - b.getAffineSymbolExpr(1)),
          ValueRange{memref::DimOp::create(b, sizes, 2 * slot),
                     memref::DimOp::create(b, sizes, 2 * slot + 1)}));
    stored = arith::ConstantIntOp::create(b, 0, 8);
    enterExtraLoop(instance.around);
    writeAll(nest);
    return stores;
  }

private:
  AffineExpr affineOf(const Expr &expr) {
    return toAffine(
        expr,
        [&](unsigned slot) {
          if (auto known = constants.find(slot); known != constants.end())
            return b.getAffineConstantExpr(known->second);
          size_t depth = llvm::find(slots, slot) - slots.begin();
          return depth < slots.size() ? b.getAffineDimExpr(depth)
                                      : b.getAffineSymbolExpr(slot);
        },
        b.getContext());
  }

  int64_t numberOf(const Expr &expr) {
    auto number = dyn_cast<AffineConstantExpr>(affineOf(expr));
    if (!number)
      throw InputError({}, "expected numbers and factors alone in a step, and "
                           "in the bounds of an unrolled loop");
    return number.getValue();
  }

  using Applied = std::pair<AffineMap, SmallVector<Value>>;
  Applied apply(ArrayRef<AffineExpr> results) {
    Applied applied{AffineMap::get(variables.size(), symbols.size(), results,
                                   b.getContext()),
                    variables};
    applied.second.append(symbols);
    affine::canonicalizeMapAndOperands(&applied.first, &applied.second);
    return applied;
  }

  /// `extreme` is the function that the bound may be of several others.
  Applied boundOf(const Expr &bound, Expr::Kind extreme) {
    SmallVector<AffineExpr> results;
    for (SmallVector<const Expr *> open{&bound}; !open.empty();)
      if (const Expr *next = open.pop_back_val(); next->kind == extreme)
        llvm::append_range(open, llvm::make_pointer_range(next->operands));
      else
        results.push_back(affineOf(*next));
    return apply(results);
  }

  Value enterLoop(bool isParallel, const Applied &lower, const Applied &upper,
                  int64_t step) {
    Block *body =
        isParallel
            ? affine::AffineParallelOp::create(
                  b, TypeRange(), ArrayRef<arith::AtomicRMWKind>(), lower.first,
                  lower.second, upper.first, upper.second, ArrayRef(step))
                  .getBody()
            : affine::AffineForOp::create(b, lower.second, lower.first,
                                          upper.second, upper.first, step)
                  .getBody();
    b.setInsertionPointToStart(body);
    return body->getArgument(0);
  }

  void enterExtraLoop(SchemaInstance::ExtraLoop kind) {
    if (kind != SchemaInstance::None)
      enterLoop(kind == SchemaInstance::Parallel,
                {b.getConstantAffineMap(0), {}},
                {b.getConstantAffineMap(2), {}}, 1);
  }

  void writeLoop(const Node &loop) {
    int64_t step = numberOf(loop.operands[2]);
    if (step < 1)
      throw InputError({}, "expected a step above 0");
    if (loop.kind == Node::Unrolled) {
      constexpr size_t maxCopies = 256;
      for (int64_t i = numberOf(loop.operands[0]);
           i < numberOf(loop.operands[1]); i += step) {
        if (stores.size() > maxCopies)
          throw InputError(
              {},
              formatv("expected at most {0} copies of statements", maxCopies));
        constants[loop.index] = i;
        writeAll(loop.body);
      }
      constants.erase(loop.index);
      return;
    }
    OpBuilder::InsertionGuard outside(b);
    variables.push_back(enterLoop(loop.kind == Node::Parallel,
                                  boundOf(loop.operands[0], Expr::Max),
                                  boundOf(loop.operands[1], Expr::Min), step));
    slots.push_back(loop.index);
    writeAll(loop.body);
    slots.pop_back();
    variables.pop_back();
  }

  void writeBranch(const Expr &test, const Schema::Nest &body) {
    OpBuilder::InsertionGuard outside(b);
    for (SmallVector<const Expr *> open{&test}; !open.empty();) {
      const Expr &next = *open.pop_back_val();
      if (next.kind == Expr::And) {
        llvm::append_range(open, llvm::make_pointer_range(next.operands));
        continue;
      }
      if (next.kind < Expr::Less || next.kind > Expr::Equal)
        throw InputError({}, "expected comparisons, joined by 'and'");
      auto [map, operands] =
          apply(affineOf(next.operands[1]) - affineOf(next.operands[0]) -
                (next.kind == Expr::Less));
      b.setInsertionPointToStart(
          affine::AffineIfOp::create(
              b,
              IntegerSet::get(map.getNumDims(), map.getNumSymbols(),
                              map.getResults(), next.kind == Expr::Equal),
              operands, /*withElseRegion=*/false)
              .getThenBlock());
    }
    writeAll(body);
  }

  void writeStatement(const Node &statement) {
    OpBuilder::InsertionGuard outside(b);
    enterExtraLoop(instance.within);
    auto [map, operands] = apply(
        llvm::map_to_vector(statement.operands, [&](const Expr &argument) {
          return affineOf(argument);
        }));
    stores.push_back(affine::AffineStoreOp::create(
        b, stored, function.getArgument(statement.index), map, operands));
  }

  void writeAll(const Schema::Nest &nest) {
    for (const Node &node : nest)
      if (node.kind == Node::Statement)
        writeStatement(node);
      else if (node.kind == Node::If)
        writeBranch(node.operands[0], node.body);
      else
        writeLoop(node);
  }

  const SchemaInstance &instance;
  func::FuncOp function;
  ImplicitLocOpBuilder b;
  std::map<unsigned, int64_t> constants;
  /// Of the loops around.
  SmallVector<unsigned> slots;
  SmallVector<Value> variables;
  SmallVector<Value> symbols;
  Value stored;
  SmallVector<Operation *> stores;
};
} // namespace

SmallVector<Operation *> SchemaInstance::append(const Schema::Nest &nest,
                                                ModuleOp module) const try {
  return NestWriter(*this, functionOf(module)).write(nest);
} catch (const InputError &error) {
  throw InputError(schema->position,
                   "in this schema: " + error.finding.message);
}

} // namespace nform
