#include "schedule/nests/Contraction.h"

#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Inequalities.h"
#include "schedule/nests/ProductAxes.h"

namespace nform {

std::optional<int64_t> Axis::extent() const {
  if (lower.size() != 1 || upper.size() != 1)
    return std::nullopt;
  return (upper[0] - lower[0]).asConstant();
}

namespace {

class ContractionMatcher {
public:
  ContractionMatcher(const Scop &scop, Contraction &result)
      : nest(scop.nest), statement(scop.statements.front()), result(result) {}

  bool sortCounters();
  bool findBounds();
  bool sortValue(Value value);

private:
  bool dependsOn(Value value, function_ref<bool(Value)> isSource) const;
  bool dependsOn(Value value, Value counter) const {
    return dependsOn(value, [&](Value other) { return other == counter; });
  }
  Axis &dimensionOf(Value counter);
  bool addBound(const IndexExpr &constraint);

  Loop nest;
  const ScopStatement &statement;
  Contraction &result;
};

} // namespace

bool ContractionMatcher::dependsOn(Value value,
                                   function_ref<bool(Value)> isSource) const {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (isSource(reached[next]))
      return true;
    Operation *op = reached[next].getDefiningOp();
    if (!op || !nest->isAncestor(op))
      continue;
    // The affine map of a subscript need not use all its operands.
    if (!ElementAccess::of(op)) {
      reached.insert_range(op->getOperands());
      continue;
    }
    for (const IndexExpr &at : ElementAccess::of(op).subscripts())
      for (Value counter : statement.counters)
        if (at.expand(nullptr).uses(counter))
          reached.insert(counter);
  }
  return false;
}

bool ContractionMatcher::sortCounters() {
  const ScopAccess &store = *result.store;
  SmallVector<Value> outputs;
  for (const std::optional<IndexExpr> &at : store.subscripts) {
    auto used = llvm::filter_to_vector(
        statement.counters, [&](Value counter) { return at->uses(counter); });
    if (used.empty())
      continue;
    if (used.size() > 1 || (*at - used[0]).uses(used[0]) ||
        llvm::is_contained(outputs, used[0]))
      return false;
    outputs.push_back(used[0]);
  }
  if (outputs.empty() || !store.subscripts.back()->uses(outputs.back()))
    return false;
  SmallVector<const ScopAccess *> inputs;
  for (const ScopAccess &each : statement.accesses) {
    if (each.access.memref() != store.access.memref())
      inputs.push_back(&each);
    else if (each.subscripts != store.subscripts)
      return false;
    else if (&each != &store)
      result.accumulators.insert(each.access.value());
  }
  ArrayRef<Value> counters = statement.counters;
  std::optional<ProductAxes> axes = ProductAxes::of(
      counters.size(),
      llvm::map_to_vector(outputs,
                          [&](Value counter) -> unsigned {
                            return llvm::find(counters, counter) -
                                   counters.begin();
                          }),
      inputs.size(), [&](unsigned input, unsigned loop) {
        return inputs[input]->uses(counters[loop]);
      });
  if (!axes)
    return false;
  auto toAxis = [&](unsigned loop) { return Axis{counters[loop]}; };
  result.column = toAxis(axes->column);
  result.batch = llvm::map_to_vector(axes->batch, toAxis);
  result.rows = llvm::map_to_vector(axes->rows, toAxis);
  result.reduction = llvm::map_to_vector(axes->reduction, toAxis);
  return !result.accumulators.empty();
}

Axis &ContractionMatcher::dimensionOf(Value counter) {
  for (Axis &each :
       llvm::concat<Axis>(result.batch, result.rows, result.reduction))
    if (each.counter == counter)
      return each;
  return result.column;
}

/// Takes a constraint on one counter or none, or on the row and the column.
bool ContractionMatcher::addBound(const IndexExpr &constraint) {
  auto used = llvm::filter_to_vector(statement.counters, [&](Value counter) {
    return constraint.uses(counter);
  });
  IndexExpr rest = constraint;
  for (Value counter : used) {
    int64_t sign = constraint.coefficientOf(counter);
    rest = rest - IndexExpr(counter) * sign;
    if (std::abs(sign) != 1 || rest.uses(counter))
      return false;
  }
  if (used.size() == 2 && !result.diagonal &&
      llvm::is_contained(used, result.rows.back().counter) &&
      llvm::is_contained(used, result.column.counter)) {
    result.diagonal = constraint;
    return true;
  }
  if (used.empty())
    result.conditions.push_back(constraint);
  if (used.size() != 1)
    return used.empty();
  Axis &dimension = dimensionOf(used[0]);
  bool isLower = constraint.coefficientOf(used[0]) > 0;
  Bound &bound = isLower ? dimension.lower : dimension.upper;
  IndexExpr limit = isLower ? rest * -1 : rest + 1;
  auto isTighter = [&](const IndexExpr &a, const IndexExpr &b) {
    return impliesNonNegative({}, isLower ? a - b : b - a);
  };
  if (llvm::any_of(bound,
                   [&](IndexExpr &old) { return isTighter(old, limit); }))
    return true;
  llvm::erase_if(bound, [&](IndexExpr &old) { return isTighter(limit, old); });
  bound.push_back(limit);
  return true;
}

/// Every row and every column within the bounds must meet the triangle, as the
/// panels are read for all of them.
bool ContractionMatcher::findBounds() {
  for (const IndexExpr &constraint : *statement.constraints)
    if (!addBound(constraint))
      return false;
  if (result.diagonal) {
    IndexExpr diagonal = *result.diagonal;
    for (const Axis &other : std::array{result.rows.back(), result.column}) {
      int64_t sign = diagonal.coefficientOf(other.counter);
      for (const IndexExpr &limit : sign > 0 ? other.upper : other.lower)
        addBound(diagonal +
                 (limit - (sign > 0 ? 1 : 0) - other.counter) * sign);
    }
  }
  return llvm::all_of(statement.counters, [&](Value counter) {
    return dimensionOf(counter).lower.size() == 1 &&
           !dimensionOf(counter).upper.empty();
  });
}

/// Whether a vector of these is laid out as an array is.
static bool fitsInLanes(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
}

/// Finds the largest parts of `value` that can be computed into a panel.
bool ContractionMatcher::sortValue(Value value) {
  if (result.accumulators.contains(value))
    return fitsInLanes(value.getType());
  if (!nest.defines(value)) {
    result.constants.insert(value);
    return value.getType().isIntOrFloat();
  }
  if (fitsInLanes(value.getType()) && !dependsOn(value, [&](Value other) {
        return result.accumulators.contains(other);
      })) {
    if (!dependsOn(value, result.column.counter)) {
      result.rowValues.insert(value);
      return true;
    }
    if (llvm::none_of(result.rows, [&](const Axis &row) {
          return dependsOn(value, row.counter);
        })) {
      result.columnValues.insert(value);
      return true;
    }
  }
  Operation *op = value.getDefiningOp();
  if (result.body.contains(op))
    return true;
  // The lanes past an edge compute too, on zeros.
  if (!op || !OpTrait::hasElementwiseMappableTraits(op) ||
      op->getNumResults() != 1 || !value.getType().isIntOrFloat() ||
      !isSafeToSpeculate(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return sortValue(operand); }))
    return false;
  result.body.insert(op);
  return true;
}

std::optional<Contraction> Contraction::match(const Scop &scop) {
  const ScopStatement &statement = scop.statements.front();
  Contraction result{.store = statement.onlyStore()};
  if (scop.statements.size() != 1 || !result.store || !statement.constraints ||
      !llvm::all_of(statement.accesses, std::mem_fn(&ScopAccess::isAffine)))
    return std::nullopt;
  ContractionMatcher matcher(scop, result);
  if (!matcher.sortCounters() || !matcher.findBounds() ||
      !matcher.sortValue(result.store->access.value()) ||
      result.rowValues.empty() || result.columnValues.empty())
    return std::nullopt;
  return result;
}

} // namespace nform
