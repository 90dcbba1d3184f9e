#include "schedule/gpu/Raise.h"

#include "normalforms/Builtin.h"
#include "normalforms/loops/Poison.h"
#include "rewrite/Engine.h"
#include "rewrite/Scope.h"
#include "schedule/gpu/KernelBuilder.h"
#include "schedule/nests/Contraction.h"
#include "support/SymbolUses.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::kernels {

/// Whether each subscript is an offset, plus an induction variable that the
/// others do not use.
static bool isBox(const ScopAccess &access, ArrayRef<Value> variables) {
  return llvm::all_of(variables, [&](Value variable) {
    auto users = llvm::filter_to_vector(
        access.subscripts, [&](auto &at) { return at->uses(variable); });
    return users.empty() ||
           (users.size() == 1 && llvm::none_of(variables, [&](Value other) {
              return (*users[0] - variable).uses(other);
            }));
  });
}

/// The two factors and the result, if the nest can be raised.
static SmallVector<const ScopAccess *> operandsOf(const Scop &scop,
                                                  const Contraction &match) {
  const ScopStatement &statement = scop.statements.front();
  SmallVector<const ScopAccess *> operands;
  for (const ScopAccess &each : statement.accesses)
    if (each.access.memref() != match.store->access.memref())
      operands.push_back(&each);
  operands.push_back(match.store);
  auto isData = [&](Value value) {
    return !scop.nest.defines(value) ||
           llvm::is_contained(statement.ops, value.getDefiningOp()) ||
           matchPattern(value, m_Constant());
  };
  bool fits =
      operands.size() == 3 && !match.diagonal &&
      llvm::all_of(operands,
                   [&](const ScopAccess *each) {
                     return isBox(*each, statement.counters) &&
                            cast<MemRefType>(each->access.memref().getType())
                                .isStrided();
                   }) &&
      llvm::all_of(statement.counters,
                   [&](Value variable) {
                     return llvm::any_of(operands, [&](auto *each) {
                       return each->uses(variable);
                     });
                   }) &&
      llvm::all_of(statement.ops, [&](Operation *op) {
        return ElementAccess::of(op) ||
               (isPure(op) && llvm::all_of(op->getOperands(), isData));
      });
  return fits ? operands : SmallVector<const ScopAccess *>();
}

static void buildGeneric(KernelBuilder &b, const Scop &scop,
                         ArrayRef<Axis> axes, ArrayRef<IndexExpr> extents,
                         size_t reductions,
                         ArrayRef<const ScopAccess *> operands) {
  auto mixed = [&](const IndexExpr &expr) {
    return getAsOpFoldResult(emitIndex(b, b.getLoc(), expr, LoopDialect::Scf));
  };
  SmallVector<Value> views;
  SmallVector<AffineMap> maps;
  for (const ScopAccess *operand : operands) {
    SmallVector<OpFoldResult> offsets, sizes;
    SmallVector<AffineExpr> results;
    for (IndexExpr at :
         llvm::map_range(operand->subscripts, [](auto &one) { return *one; })) {
      const Axis *axis = llvm::find_if(
          axes, [&](const Axis &one) { return at.uses(one.counter); });
      size_t loop = axis - axes.begin();
      bool moves = axis != axes.end();
      offsets.push_back(
          mixed(moves ? at - axis->counter + axis->lower[0] : at));
      sizes.push_back(mixed(moves ? extents[loop] : IndexExpr(1)));
      results.push_back(moves ? b.getAffineDimExpr(loop)
                              : b.getAffineConstantExpr(0));
    }
    views.push_back(b.createOrFold<memref::SubViewOp>(
        operand->access.memref(), offsets, sizes,
        SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1))));
    maps.push_back(AffineMap::get(axes.size(), 0, results, b.getContext()));
  }
  SmallVector<utils::IteratorType> kinds(axes.size() - reductions,
                                         utils::IteratorType::parallel);
  kinds.append(reductions, utils::IteratorType::reduction);
  const ScopStatement &statement = scop.statements.front();
  linalg::GenericOp::create(
      b, TypeRange(), ArrayRef(views).drop_back(), views.back(), maps, kinds,
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        IRMapping copies;
        for (const ScopAccess &each : statement.accesses)
          if (!each.access.isStore())
            copies.map(each.access.value(),
                       elements[&each == operands[0]   ? 0
                                : &each == operands[1] ? 1
                                                       : 2]);
        for (Operation *op : statement.ops) {
          if (ElementAccess::of(op))
            continue;
          for (Value used : op->getOperands())
            if (scop.nest.defines(used) && !copies.contains(used))
              body.clone(*used.getDefiningOp(), copies);
          body.clone(*op, copies);
        }
        linalg::YieldOp::create(body, loc,
                                copies.lookup(operands[2]->access.value()));
      });
}

/// Returns whether `nest` was such a product, and so is gone.
static bool raise(Operation *nest, const Options &options) {
  ScopSpace space(options);
  std::optional<Scop> scop;
  std::optional<Contraction> match;
  space.attempt([&] {
    scop = Scop::of(space, Loop::of(nest));
    if (scop)
      match = Contraction::match(*scop);
  });
  if (!match)
    return false;
  SmallVector<const ScopAccess *> operands = operandsOf(*scop, *match);
  auto axes = llvm::to_vector(llvm::concat<Axis>(match->batch, match->rows));
  axes.push_back(match->column);
  axes.append(match->reduction);
  if (operands.empty() ||
      llvm::any_of(axes, [](Axis &axis) { return axis.upper.size() != 1; }))
    return false;
  // A part is in bounds only if the statement runs at all.
  SmallVector<IndexExpr> extents, conditions = match->conditions;
  for (const Axis &axis : axes) {
    extents.push_back(axis.upper[0] - axis.lower[0]);
    conditions.push_back(extents.back() - 1);
  }
  IRRewriter rewriter(nest);
  for (const IndexExpr &row : *scop->statements.front().constraints)
    dropPoisonFlags(rewriter, row, nest);
  KernelBuilder b(nest);
  b.when(conditions, [&] {
    buildGeneric(b, *scop, axes, extents, match->reduction.size(), operands);
  });
  nest->erase();
  return true;
}

/// A sum that a loop carries goes to memory first.
static bool raisePerfected(Operation *nest, const Options &options) {
  Workspace workspace(options);
  NormalizeResult result =
      normalize(nest, builtinRegistry().forms.get("perfect-nest"), workspace,
                {.restoreOnFailure = false});
  return result.reached() && llvm::count_if(result.roots, [&](Operation *part) {
           return Loop::of(part) && raise(part, options);
         });
}

void raiseContractions(Operation *root, Workspace &workspace) {
  const Options &options = workspace.options;
  for (Operation *nest : hostOps(root, [&](Operation *op) {
         return op != root && Loop::of(op) && !Loop::around(op);
       })) {
    Operation *function = enclosingFunction(nest);
    bool carries = false, isDeep = false;
    nest->walk([&](Operation *op) {
      carries |= Loop::of(op) && op->getNumResults();
      isDeep |= ElementAccess::of(op) && loopDepth(op) >= 3;
    });
    if (!isDeep)
      continue;
    workspace.invalidate(function);
    if (!carries)
      raise(nest, options);
    else if (FunctionCopy trial(function);
             raisePerfected(trial.copies.lookup(nest), options))
      raisePerfected(nest, options);
  }
}

} // namespace nform::kernels
