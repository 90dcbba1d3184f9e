#include "verify/model/Carried.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

Carried::Carried(Builder &builder, Binding initial, Type type, bool isInvariant)
    : builder(builder), initial(std::move(initial)), type(type) {
  if (isInvariant)
    return;
  isUnknown = builder.model.isForFacts();
  if (isUnknown)
    builder.escape(this->initial);
  else if (const auto *value = std::get_if<Shaped>(&this->initial))
    cell = builder.allocate(Array::Cell, "a carried value", *value);
}

void Carried::carryContents() {
  const ViewRef &first = std::get<ViewRef>(initial);
  if (isUnknown)
    return;
  firstAccess = builder.model.accesses.size();
  {
    // The loop need not read it.
    llvm::SaveAndRestore lenient(builder.model.ubIsCertain, false);
    buffer = builder.allocate(Array::Heap, "a carried buffer",
                              builder.contents(first));
  }
  hasRun = builder.allocate(Array::Cell, "",
                            builder.asValue(builder.boolean(false)));
  builder.markImplied(firstAccess);
}

/// `next` must be all of a buffer that this iteration has made. Until the loop
/// ends, nothing but this may write the buffer that is carried.
void Carried::updateContents(const ViewRef &next) {
  SmallVector<Array *> first = std::get<ViewRef>(initial)->arrays();
  if (!next->array || next->array->kind != Array::Heap ||
      next->array->scope != builder.scope ||
      next->array->owner != Array::Host ||
      std::exchange(next->array->escapes, true) ||
      llvm::any_of(llvm::drop_begin(builder.model.accesses, firstAccess),
                   [&](const Access &access) {
                     return access.kind != Access::Read &&
                            (access.array == buffer ||
                             llvm::is_contained(first, access.array));
                   }))
    builder.unsupported(
        "the loop carries a memref that changes, and writes to it");
  for (auto [old, size] : llvm::zip(buffer->sizes(), next->sizes))
    if (!builder.areEqual(old, size))
      builder.unsupported("the loop carries a memref whose size changes");
  size_t firstRead = builder.model.accesses.size();
  Shaped contents = builder.contents(next);
  builder.markImplied(firstRead);
  builder.overwrite(builder.viewOf(buffer, nullptr), contents);
  builder.store(hasRun, {}, builder.boolean(true));
}

Binding Carried::current() {
  if (buffer)
    return builder.viewOf(buffer, nullptr);
  if (!cell)
    return isUnknown ? builder.unknown(type) : initial;
  Shaped value = builder.contents(cell);
  received = value.element;
  return value;
}

Binding Carried::result() {
  if (buffer)
    return builder.merge(builder.decide(builder.load(hasRun, {})),
                         builder.viewOf(buffer, nullptr), initial);
  if (!cell)
    return isUnknown ? builder.unknown(type) : initial;
  return builder.contents(cell);
}

/// The instances at which `next` may not be the very element that was received.
/// Storing only those keeps an element from being copied from iteration to
/// iteration.
isl::set Carried::changedPart(Term *next) {
  Model &model = builder.model;
  const isl::set &domain = builder.scope->domain;
  isl::set changed = isl::set::empty(domain.space());
  bool anyKept = false;
  SmallPtrSet<Term *, 8> path;
  auto follow = [&](auto &self, Term *term, const isl::map &reach) -> void {
    if (reach.is_empty())
      return;
    if (term == received) {
      anyKept = true;
      changed = changed.unite(
          reach.subtract(poly::mapTo(domain, received->depth)).domain());
    } else if (term->kind == Term::Copy && term->id > received->id &&
               model.canResolve(term) && path.insert(term).second) {
      for (const Source &source : model.sourcesOf(term))
        self(self, source.term, reach.apply_range(source.instances).coalesce());
      path.erase(term);
    } else {
      changed = changed.unite(reach.domain());
    }
  };
  follow(follow, next, poly::mapTo(domain, next->depth));
  return anyKept ? changed.coalesce() : domain;
}

void Carried::update(const Binding &next) {
  if (isUnknown)
    return builder.escape(next);
  if (buffer)
    return updateContents(std::get<ViewRef>(next));
  if (const auto *view = std::get_if<ViewRef>(&next)) {
    if (*view != std::get<ViewRef>(initial))
      builder.unsupported("the loop carries a memref that changes");
    return;
  }
  if (!cell)
    return;
  const auto &value = std::get<Shaped>(next);
  if (!llvm::equal(cell->sizes(), value.sizes, [&](Term *old, Term *size) {
        return builder.areEqual(old, size);
      }))
    builder.unsupported("the loop carries a tensor whose size changes");
  Builder::Nest nest(builder);
  Terms at = builder.enterLanes(cell->sizes());
  Term *element = builder.read(value, at);
  if (received && received->depth == builder.scope->depth())
    builder.enterSubset(changedPart(element));
  builder.store(cell, at, element);
}

std::optional<int64_t> constantOffset(Value next, Value start) {
  int64_t offset = 0;
  while (next != start) {
    Operation *op = next.getDefiningOp();
    if (isa_and_present<arith::MulIOp>(op) && isOneInteger(op->getOperand(1))) {
      next = op->getOperand(0);
      continue;
    }
    if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op) ||
        !next.getType().isIntOrIndex())
      return std::nullopt;
    bool isAdd = isa<arith::AddIOp>(op);
    unsigned side = isAdd && getConstantIntValue(op->getOperand(0)) ? 0 : 1;
    std::optional<int64_t> step = getConstantIntValue(op->getOperand(side));
    if (!step || !llvm::isInt<32>(*step))
      return std::nullopt;
    offset += isAdd ? *step : -*step;
    next = op->getOperand(1 - side);
  }
  return offset;
}

/// Whether a chain of additions from `start` to `next` can give poison.
static bool hasOverflowFlags(Value next, Value start) {
  auto op = next.getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>();
  return next != start && op &&
         (op.hasNoSignedWrap() || op.hasNoUnsignedWrap() ||
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return hasOverflowFlags(operand, start);
          }));
}

Bindings translateLoop(Builder &b, Builder::Range range, Block &body,
                       ValueRange inits) {
  ValueRange arguments = body.getArguments().drop_front();
  ValueRange yields = body.getTerminator()->getOperands();
  // An index that grows by a constant may be a subscript, so it needs a
  // formula.
  SmallVector<int64_t> growth;
  SmallVector<Carried> carried;
  Type index = b.index(0)->type;
  bool countable = range.lower->type.isIndex() && !range.isUnsigned &&
                   range.step->asInteger() > 0;
  for (auto [init, argument, next] :
       llvm::zip_equal(inits, arguments, yields)) {
    bool counts = countable && init.getType().isIndex() &&
                  !hasOverflowFlags(next, argument);
    std::optional<int64_t> offset =
        counts ? constantOffset(next, argument) : std::nullopt;
    growth.push_back(offset.value_or(0));
    carried.emplace_back(b, b.get(init), init.getType(),
                         next == argument || offset);
    while (auto cast = next.getDefiningOp<memref::CastOp>())
      next = cast.getSource();
    if (next.getDefiningOp<memref::AllocOp>() &&
        next.getParentBlock() == &body && isa<MemRefType>(init.getType()))
      carried.back().carryContents();
  }
  auto afterIterations = [&](unsigned i, Term *iterations) {
    return b.asValue(b.compute(
        "arith.addi", index,
        {b.scalar(inits[i]),
         b.compute("arith.muli", index, {iterations, b.index(growth[i])})}));
  };
  {
    Builder::Nest nest(b);
    Term *variable = b.enterLoop(range, Dim::Sequential, body.getArgument(0));
    Bindings values{b.asValue(variable)};
    for (auto [i, value] : llvm::enumerate(carried))
      values.push_back(
          growth[i]
              ? afterIterations(i, b.floorDiv(b.subtract(variable, range.lower),
                                              range.step))
              : value.current());
    Bindings next = b.translate(body, values);
    for (auto [value, binding] : llvm::zip(carried, next))
      value.update(binding);
  }
  Bindings results;
  for (auto [i, value] : llvm::enumerate(carried)) {
    if (!growth[i]) {
      results.push_back(value.result());
      continue;
    }
    Term *span = b.subtract(b.subtract(range.upper, range.lower), b.index(1));
    results.push_back(afterIterations(
        i,
        b.select(b.less(range.lower, range.upper),
                 b.add(b.floorDiv(span, range.step), b.index(1)), b.index(0))));
  }
  return results;
}

} // namespace nform::model
