#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

bool claim(ProgramWriter &w, const BufferElement &place, int64_t lanes,
           bool writes) {
  const Val &buffer = place.buffer;
  // Nothing counts as touched until all loops agree.
  SmallVector<std::pair<Region *, DenseMap<uint64_t, Region::Touch>>> updates;
  for (Region &region : w.parallel) {
    if (!(buffer.roots & region.shared))
      continue;
    // Cells are told apart only within one view, which stays in its place.
    if (writes && buffer.level > region.outer)
      return false;
    for (const auto &[other, written] : region.buffers)
      if ((other.roots & buffer.roots) && other.name != buffer.name &&
          (written || writes))
        return false;
    auto &cells = updates.emplace_back(&region, region.cells).second;
    for (size_t point = 0; point < w.space.size(); ++point) {
      uint64_t cell =
          interp::mix(w.space.ancestor(region.outer, point), buffer.roots);
      for (KnownInteger subscript : place.subscripts)
        cell = interp::mix(cell, 0) + w.space.at(subscript, point);
      int iteration = static_cast<int>(w.space.ancestor(region.inner, point));
      for (int64_t lane = 0; lane < lanes; ++lane) {
        Region::Touch &touch =
            cells
                .try_emplace(interp::mix(cell + lane, 0) >> 1,
                             Region::Touch{iteration, false})
                .first->second;
        touch = {touch.iteration == iteration ? iteration : -1,
                 touch.written || writes};
        if (touch.iteration < 0 && touch.written)
          return false;
      }
    }
  }
  for (auto &[region, cells] : updates) {
    region->cells = std::move(cells);
    region->buffers.emplace_back(buffer, writes);
  }
  return true;
}

std::string parallelRegion(ProgramWriter &w, ArrayRef<Range> ranges,
                           const Words &names, IntegerNode::Role role,
                           function_ref<void(const Exprs &)> body) {
  return w.region([&] {
    Region region{w.space.level()};
    for (auto [range, name] : llvm::zip(ranges, names))
      region.variables.push_back(enterLoop(w, range, name, role));
    region.inner = w.space.level();
    // An argument that is added later on is shared too.
    region.shared = ~static_cast<uint64_t>(0);
    Exprs variables = region.variables;
    w.parallel.push_back(std::move(region));
    body(variables);
    w.parallel.pop_back();
    for (size_t i = 0; i < ranges.size(); ++i)
      w.space.leave();
  });
}

/// A parallel loop over one or two ranges, which reduces to `type` if given.
static Vals writeParallel(ProgramWriter &w, const Ty *type) {
  SmallVector<Range, 2> ranges = {anyRange(w)};
  if (w.space.size() < 20 && w.choices.wants("parallel.two-dimensions", 35))
    ranges.push_back(anyRange(w));
  Exprs lows, highs, steps;
  Words names;
  bool isAffine = w.isAffine;
  for (Range &range : ranges) {
    if (!names.empty() && (range.highs[0] - range.lows[0]).most() > 10)
      range = rangeUpTo(w, w.number(3));
    for (KnownInteger bound : ArrayRef(range.lows).drop_front())
      range.lows = {range.lows[0].with(IntegerNode::Max, bound)};
    for (KnownInteger bound : ArrayRef(range.highs).drop_front())
      range.highs = {range.highs[0].with(IntegerNode::Min, bound)};
    lows.push_back(range.lows[0]);
    highs.push_back(range.highs[0]);
    steps.push_back(range.step);
    names.push_back(w.freshName());
    isAffine &= range.step.isStatic() &&
                lows.back()->role != IntegerNode::Opaque &&
                highs.back()->role != IntegerNode::Opaque;
  }
  // The verifier of a forall refuses a static count of iterations below 0.
  bool isForall =
      !isAffine && !type && w.choices.wants("scf.forall", 40) &&
      llvm::all_of(llvm::zip(lows, highs), [](auto bounds) {
        return (std::get<1>(bounds) - std::get<0>(bounds)).least() >= 0;
      });
  auto spell = [&](const Exprs &exprs) {
    return isAffine   ? w.inlined(exprs)
           : isForall ? w.mixed(exprs)
                      : w.indices(exprs);
  };
  std::string head = fill("($0) = ($1) to ($2) step ($3)",
                          {names, spell(lows), spell(highs), spell(steps)});
  Reducer reducer = type ? anyReducer(w, *type) : Reducer();
  if (type && isAffine) {
    StringRef kind = reducer.op.drop_front(strlen("arith."));
    bool isExtreme =
        !type->isFloat() && (kind.size() == strlen("maxsi") || kind == "xori");
    // Only signed and unsigned types may take the integer extremes.
    head +=
        fill(" reduce (\"$0\") -> $1", {isExtreme || kind.contains("num")
                                            ? type->isFloat() ? "addf" : "addi"
                                            : kind,
                                        *type});
  } else if (type) {
    head += fill(" init ($0) -> &0", {produce(w, *type)});
  }
  std::string body = parallelRegion(
      w, ranges, names, isAffine ? IntegerNode::Dimension : IntegerNode::Opaque,
      [&](const Exprs &) {
        if (!type)
          return writeBlock(w);
        Val term = produce(w, *type);
        if (isAffine)
          return w.end("affine.yield $0 : &0", {term});
        w.end("scf.reduce($0 : &0) {\n^bb0(%a: &0, %b: &0):\n"
              "%r = $1 %a, %b : &0\nscf.reduce.return %r : &0\n}",
              {term, reducer.op});
      });
  return w.ops(type ? ArrayRef(*type) : ArrayRef<Ty>(), "$0 $1 $2",
               {isAffine   ? "affine.parallel"
                : isForall ? "scf.forall"
                           : "scf.parallel",
                head, body});
}

static Made parallelReductionOf(ProgramWriter &w, const Ty &type) {
  if (w.counters.size() > 1 || type.isIndex())
    return {};
  return writeParallel(w, &type)[0];
}

static bool parallelStatement(ProgramWriter &w) {
  if (w.counters.size() > 2)
    return false;
  writeParallel(w, nullptr);
  return true;
}

ArrayRef<Producer> parallelProducers() {
  static constexpr Producer table[] = {
      {"control.parallel", 2, scalars, parallelReductionOf}};
  return table;
}

ArrayRef<StatementKind> parallelStatements() {
  static constexpr StatementKind table[] = {
      {"statement.parallel", 8, parallelStatement}};
  return table;
}

} // namespace nform::fuzz::synth
