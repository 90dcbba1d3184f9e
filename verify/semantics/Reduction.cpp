#include "verify/semantics/Reduction.h"

#include "verify/model/Algebra.h"

namespace nform::model {

ScalarOp combinerOf(Builder &b, arith::AtomicRMWKind kind, Type type) {
  using Kind = arith::AtomicRMWKind;
  std::string name = "arith." + arith::stringifyAtomicRMWKind(kind).str();
  if (llvm::is_contained({Kind::maxs, Kind::maxu, Kind::mins, Kind::minu},
                         kind))
    name += 'i';
  if (!neutralElement(name, type))
    b.unsupported("the kind of reduction has no semantics for its type");
  MLIRContext *context = type.getContext();
  return {OperationName(name, context), DictionaryAttr::get(context), type};
}

ParallelReduction::ParallelReduction(Builder &b, const ScalarOp &combiner,
                                     Term *initial)
    : b(b), combiner(combiner) {
  StringRef name = combiner.name.getStringRef();
  orderMatters =
      isFloatSumOrProduct(name)
          ? !b.model.options.mayReassociate()
          : !isExactlyAssociative(name) ||
                overflowFlagsOf(combiner) != arith::IntegerOverflowFlags::none;
  total = b.allocate(Array::Cell, "a reduction", b.asValue(fenced(initial)));
}

Term *ParallelReduction::fenced(Term *value) {
  return orderMatters ? b.make(Term::ReductionBoundary, value->type, value)
                      : value;
}

void ParallelReduction::add(Term *value) {
  // With one iteration there is one order.
  if (orderMatters && poly::toPairs(b.scope->domain, total->scope->depth())
                          .is_single_valued()) {
    orderMatters = false;
    total->initial.element = total->initial.element->operands.front();
  }
  Term *next = b.compute(combiner, {b.load(total, {}), value});
  next->unordered = orderMatters;
  b.store(total, {}, next);
}

Term *ParallelReduction::result() { return fenced(b.load(total, {})); }

} // namespace nform::model
