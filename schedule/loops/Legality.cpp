#include "schedule/loops/Legality.h"

#include "normalforms/loops/Access.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform {

bool mayRunInAnyOrder(Operation *op, const Options &options, bool dropsFlags) {
  StringRef name = op->getName().getStringRef();
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (!dropsFlags && flags &&
      (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap()))
    return false;
  return model::isFloatSumOrProduct(name) ? options.mayReassociate()
                                          : model::isExactlyAssociative(name);
}

Operation *unseenUpdate(Value total, Value updated) {
  Operation *op = updated.getDefiningOp();
  bool isUnseen = op && total.hasOneUse() && updated.hasOneUse() &&
                  *total.user_begin() == op &&
                  op->getBlock() == total.getParentBlock();
  return isUnseen ? op : nullptr;
}

static bool isReorderableUpdate(Value total, Value updated,
                                const Options &options) {
  Operation *op = unseenUpdate(total, updated);
  return op && mayRunInAnyOrder(op, options);
}

bool carriesOnlyReductions(Loop loop, const Options &options) {
  return llvm::all_of(llvm::zip(loop.carried(), loop.yielded()),
                      [&](auto pair) {
                        return isReorderableUpdate(std::get<0>(pair),
                                                   std::get<1>(pair), options);
                      });
}

/// The store of the reorderable update in memory that `op` is the load or the
/// store of, or null.
static Operation *storeOfUpdate(Operation *op, const Options &options) {
  ElementAccess store = ElementAccess::of(op);
  if (store && !store.isStore()) {
    Value loaded = store.value();
    if (!loaded.hasOneUse() || !loaded.user_begin()->hasOneUse())
      return nullptr;
    store = ElementAccess::of(*loaded.user_begin()->user_begin());
  }
  if (!store || !store.isStore() || !store.value().getDefiningOp())
    return nullptr;
  for (Value operand : store.value().getDefiningOp()->getOperands()) {
    ElementAccess load = ElementAccess::of(operand.getDefiningOp());
    if (!load || (op != load.op() && op != store.op()) ||
        load->getBlock() != store->getBlock() || !load.isSamePlace(store) ||
        !isReorderableUpdate(operand, store.value(), options))
      continue;
    // Jamming would come between a load and a store that a loop sets apart.
    if (std::none_of(load->getIterator(), store->getIterator(),
                     [](Operation &between) { return hasLoop(&between); }))
      return store.op();
  }
  return nullptr;
}

/// From the instances in `space` to their times.
static isl::map timesOf(const isl::space &space, const TimeMaps &times) {
  isl::multi_aff identity = isl::multi_aff::identity_on_domain(space);
  isl::aff_list list(space.ctx(), static_cast<int>(times.size()));
  for (const TimePart &part : times)
    list = list.add(identity.at(static_cast<int>(part.depth))
                        .scale(part.scale)
                        .add_constant(part.offset)
                        .scale_down(part.block)
                        .floor());
  return isl::multi_aff(space.add_unnamed_tuple(times.size()), list).as_map();
}

isl::map laterThanSink(const isl::map &pairs, const TimeMaps &source,
                       const TimeMaps &sink) {
  isl::map from = timesOf(pairs.space().domain(), source);
  isl::map to = timesOf(pairs.space().range(), sink);
  isl_map *later = isl_map_lex_gt_map(from.release(), to.release());
  if (!later)
    isl::exception::throw_last_error(pairs.ctx());
  return pairs.intersect(isl::manage(later));
}

isl::map sameTimeAsSink(const isl::map &pairs, const TimeMaps &times) {
  return pairs.intersect(
      timesOf(pairs.space().domain(), times)
          .apply_range(timesOf(pairs.space().range(), times).reverse()));
}

static StringRef describeHazard(const Dependence &dependence,
                                Violation violation) {
  if (!dependence.source->memref || !dependence.sink->memref)
    return "an op with unknown effects would run in another order";
  if (violation == Violation::Race)
    return dependence.exact ? "two iterations would race"
                            : "two iterations might race";
  if (!dependence.exact)
    return "two accesses that may touch one element would change places";
  if (!dependence.sink->isWrite)
    return "a read would run before the write it needs";
  return dependence.source->isWrite
             ? "two writes of one element would change places"
             : "a write would run before a read of the old value";
}

Refusal refuseIfBroken(LoopEdit &edit, Operation *where, const Twine &action,
                       std::vector<Dependence> dependences, Violation violation,
                       function_ref<isl::map(const Dependence &)> broken) {
  const Options &options = edit.workspace.options;
  std::multimap<std::pair<bool, bool>, Dependence *> ranked;
  for (Dependence &one : dependences)
    ranked.emplace(std::pair(!one.exact, one.sink->isWrite), &one);
  for (Dependence &dependence :
       llvm::make_pointee_range(llvm::make_second_range(ranked))) {
    auto isReduction = [&](const Options &granted) {
      Operation *store = storeOfUpdate(dependence.source->op, granted);
      return violation == Violation::Reversal && store &&
             store == storeOfUpdate(dependence.sink->op, granted);
    };
    if (isReduction(options))
      continue;
    dependence.instances = broken(dependence);
    if (dependence.instances.is_empty())
      continue;
    Finding why = cannot(where, action, describeHazard(dependence, violation));
    why.notes = dependence.facts->explain(dependence);
    if (!why.notes.empty())
      why.notes.back().message += violation == Violation::Race
                                      ? ", and could now run at the same time"
                                      : ", and would now run first";
    if (isReduction({.floats = FloatMode::Reassociate}))
      why.addNote(dependence.sink->op->getLoc(),
                  "--reassociate allows this reduction in any order");
    return why;
  }
  return std::nullopt;
}

Refusal refuseIfUnsafe(LoopEdit &edit, Loop loop, const Twine &action,
                       const TimeMaps &times, Violation violation) {
  return refuseIfBroken(
      edit, loop.op(), action, factsOf(edit, loop.op()).dependences(loop.op()),
      violation, [&](const Dependence &dependence) {
        const isl::map &pairs = dependence.instances;
        return violation == Violation::Race
                   ? pairs.subtract(sameTimeAsSink(pairs, times))
                   : laterThanSink(pairs, times, times);
      });
}

} // namespace nform
