#include "verify/refute/Sliced.h"

#include "verify/refute/Search.h"
#include "verify/refute/Slicer.h"

namespace nform::search {

/// The scalar ops in all the slices that are cut, and how many pairs of slices
/// that are not plainly the same get a search.
static constexpr int64_t maxSlicedOps = 4'000'000, maxSearchedOps = 1'000'000;
static constexpr int maxSearches = 48;

/// Elements at which a tiled program is likely to go wrong, the likeliest
/// first.
static SetVector<Shape, std::vector<Shape>, std::set<Shape>>
suspectsIn(const Shape &sizes, ArrayRef<Shape> corners,
           ArrayRef<int64_t> boundaries) {
  SetVector<Shape, std::vector<Shape>, std::set<Shape>> suspects;
  Layout box = Layout::dense(sizes);
  auto offer = [&](const Shape &at) {
    if (box.holds(at))
      suspects.insert(at);
  };
  Shape last = sizes;
  for (int64_t &index : last)
    --index;
  offer(Shape(sizes.size()));
  offer(last);
  llvm::for_each(corners, offer);
  // The one after a statement's last element is the one that it may have
  // missed.
  for (Shape next : corners)
    if (!next.empty()) {
      ++next.back();
      offer(next);
    }
  for (uint64_t draw = 0; draw < 512; ++draw) {
    Shape at;
    for (int64_t size : sizes) {
      uint64_t random = mix(draw, at.size());
      int64_t mark = boundaries.empty()
                         ? 1
                         : boundaries[(random >> 8) % boundaries.size()];
      const int64_t choices[] = {
          0,
          size - 1,
          mark - 1,
          mark,
          size - mark,
          static_cast<int64_t>((random >> 24) % std::max<int64_t>(size, 1))};
      at.push_back(choices[random % std::size(choices)]);
    }
    offer(at);
  }
  return suspects;
}

namespace {

/// The two functions at one point.
struct SlicedPair {
  /// Searches the last slices of both sides.
  std::optional<Witness> search(const std::string &output, const Shape &at,
                                bool isDeep);
  std::optional<Witness> searchOutputs();

  Replay &replay;
  WitnessFile file;
  std::unique_ptr<Slicer> before, after;
};

} // namespace

std::optional<Witness> SlicedPair::search(const std::string &output,
                                          const Shape &at, bool isDeep) {
  Footprint footprint;
  before->addReads(footprint);
  after->addReads(footprint);
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(replay.subject.before.function().getLoc());
  Options options = replay.subject.options;
  options.assumptions.clear();
  options.mayAlias = false;
  SearchPair slices(before->emit(*module, "before", footprint),
                    after->emit(*module, "after", footprint), options);
  std::optional<FailingInput> failure = searchSlices(slices, isDeep);
  if (!failure || failure->difference.aspect != Difference::Value)
    return std::nullopt;

  file.difference = failure->difference;
  file.difference.output = file.difference.counterpart = output;
  file.difference.indices = at;
  for (auto [argument, places, contents] :
       llvm::zip(file.input.arguments, footprint, failure->input.buffers))
    for (auto [position, place] : places) {
      int64_t bits = contents.bits[place];
      if (argument.buffer < 0) {
        argument.bits = bits;
      } else if (bits) {
        file.input.buffers[argument.buffer].bits.push_back(bits);
        file.slice->positions[argument.buffer].push_back(position);
      }
    }
  return replay.witness(file);
}

std::optional<Witness> SlicedPair::searchOutputs() {
  std::vector<Shape> corners = after->corners();
  llvm::append_range(corners, before->corners());
  std::map<std::string, Shape> others = after->outputs();
  int searches = 0;
  int64_t searched = 0;
  for (auto &[name, sizes] : before->outputs()) {
    if (!others.contains(name) || others[name] != sizes)
      continue;
    int64_t cut = 0;
    for (const Shape &at :
         suspectsIn(sizes, corners, replay.subject.constants().boundaries)) {
      if (cut > maxSlicedOps || replay.limits.budget.pastDeadline())
        break;
      std::optional<Slicer::Slice> old = before->cut(name, at);
      std::optional<Slicer::Slice> now = old ? after->cut(name, at) : old;
      int64_t size =
          now ? static_cast<int64_t>(old->size + now->size) : maxSlicedOps / 2;
      cut += size + 100;
      if (!now || old->hash == now->hash)
        continue;
      searched += size;
      if (++searches > maxSearches || searched > maxSearchedOps)
        return std::nullopt;
      if (std::optional<Witness> witness = search(name, at, searches <= 2))
        return witness;
    }
  }
  return std::nullopt;
}

std::optional<Witness> refuteBySlices(Replay &replay, const Point &point) {
  const SearchPair &subject = replay.subject;
  FunctionOpInterface before = subject.before.function();
  FunctionOpInterface after = subject.after.function();
  if (before.getNumArguments() != after.getNumArguments() ||
      before.getNumResults() != after.getNumResults())
    return std::nullopt;

  SlicedPair pair{replay, {before.getName().str()}};
  Input &input = pair.file.input;
  WitnessFile::Slice &slice = pair.file.slice.emplace();
  InputMaker maker(subject);
  for (unsigned i = 0; i < subject.argumentCount; ++i) {
    const SearchPair::Parameter &parameter = subject.parameters[i];
    Type scalar = pair.file.types.emplace_back(parameter.scalar);
    Input::Argument &argument = input.arguments.emplace_back();
    if (auto shaped = dyn_cast<ShapedType>(parameter.type)) {
      argument.buffer = static_cast<int>(input.buffers.size());
      argument.layout = Layout::of(shaped, maker.sizesOf(point, i));
      input.buffers.push_back({scalar});
      slice.positions.emplace_back();
      if (!argument.layout.isInjective() ||
          !llvm::isInt<50>(argument.layout.extent()))
        return std::nullopt;
    } else if (parameter.isStructural) {
      argument.bits = maker.element({point}, i, {});
      slice.pinned.push_back(i);
    }
  }
  if (!subject.meetsAssumptions(input))
    return std::nullopt;

  pair.before =
      Slicer::of(before, input.arguments, slice.pinned, subject.options);
  if (!pair.before || !pair.before->isDefined())
    return std::nullopt;
  pair.after =
      Slicer::of(after, input.arguments, slice.pinned, subject.options);
  if (!pair.after)
    return std::nullopt;
  if (std::optional<Stop> stop = pair.after->findUndefined()) {
    pair.file.difference = Difference::undefined(*stop);
    return replay.witness(pair.file);
  }
  return pair.searchOutputs();
}

std::variant<Stop, std::string> replaySlice(const WitnessFile &file,
                                            FunctionOpInterface function,
                                            const Budget &budget) {
  Options options;
  options.budget = budget;
  // A slice takes a parallel sum in index order, as a plain replay does.
  options.floats = FloatMode::Reassociate;
  Stop unclear{Stop::Unclear, function,
               "isl cannot follow the function at these sizes"};
  std::unique_ptr<Slicer> slicer =
      Slicer::of(function, file.input.arguments, file.slice->pinned, options);
  if (!slicer)
    return unclear;
  if (std::optional<Stop> stop = slicer->findUndefined())
    return *stop;
  if (file.difference.aspect == Difference::Undefined) {
    if (slicer->isDefined())
      return "";
    return unclear;
  }
  if (!slicer->cut(file.difference.output, file.difference.indices))
    return unclear;

  Footprint footprint;
  slicer->addReads(footprint);
  Input input;
  for (auto [argument, type, places] :
       llvm::zip(file.input.arguments, file.types, footprint)) {
    input.arguments.push_back(
        {0, static_cast<int>(input.buffers.size()),
         Layout::dense(static_cast<int64_t>(places.size()))});
    std::vector<int64_t> &bits =
        input.buffers.emplace_back(Input::Contents{type}).bits;
    bits.resize(places.size(), argument.bits);
    if (argument.buffer >= 0)
      for (auto [position, value] :
           llvm::zip(file.slice->positions[argument.buffer],
                     file.input.buffers[argument.buffer].bits))
        if (auto place = places.find(position); place != places.end())
          bits[place->second] = value;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  func::FuncOp slice = slicer->emit(*module, "slice", footprint);
  Execution run =
      Interpreter(slice).run(input, {.steps = UINT32_MAX, .budget = budget});
  if (run.stop)
    return Stop{run.stop->kind, function, run.stop->message};
  return formatCell(slice.getResultTypes().front(), run.results.front().cell);
}

} // namespace nform::search
