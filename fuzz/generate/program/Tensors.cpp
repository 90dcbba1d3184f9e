#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

/// It is not put in scope: reading it would give poison.
Val emptyOf(ProgramWriter &w, const Ty &type) {
  Val empty = w.op(type,
                   w.choices.wants("bufferization.alloc_tensor", 4)
                       ? "bufferization.alloc_tensor($0) : $T"
                       : "tensor.empty($0) : $T",
                   {w.dynamic(type.shape)});
  w.values.pop_back();
  return empty;
}

Val destinationOf(ProgramWriter &w, const Ty &type, bool isOverwritten) {
  if (isOverwritten && w.choices.wants("tensor.empty", 60)) {
    if (type.rank() == 0 || !w.choices.wants("tensor.slice-of-empty", 6))
      return emptyOf(w, type);
    Window window = windowAround(w, type.shape);
    Val slice =
        sliceOf(w, emptyOf(w, type.shaped(window.whole)), window, type.shape);
    w.values.pop_back();
    return slice;
  }
  if (isOverwritten || !w.choices.wants("linalg.fill", 30))
    return produce(w, type);
  return w.op(type, "linalg.fill ins($0 : &0) outs($1 : &1) -> $T",
              {constantOf(w, type.scalar()), emptyOf(w, type)});
}

Val sliceOf(ProgramWriter &w, const Val &whole, const Window &window,
            const Exprs &shape) {
  return w.op(whole.type.shaped(shape), "tensor.extract_slice $0$1 : &0 to $T",
              {whole, spellWindow(w, window)});
}

Regrouping mergeDimensions(ProgramWriter &w, const Exprs &more) {
  Regrouping plan{{}, more};
  for (size_t axis = 0; axis < more.size();) {
    Numbers group;
    KnownInteger size = w.number(1);
    do {
      size = size * more[axis];
      group.push_back(static_cast<int64_t>(axis++));
    } while (axis < more.size() && !w.choices.chance(40));
    plan.fewer.push_back(size);
    plan.groups.push_back(fill("[$0]", {group}));
  }
  return plan;
}

Regrouping splitDimensions(ProgramWriter &w, const Exprs &fewer) {
  Regrouping plan{fewer};
  if (fewer.empty())
    plan.more.assign(w.choices.between(1, 2), w.number(1));
  for (KnownInteger size : fewer) {
    Numbers group = {static_cast<int64_t>(plan.more.size())};
    plan.more.push_back(size);
    if (plan.more.size() < 4 && !w.choices.chance(35)) {
      Numbers factors;
      for (int64_t factor : {2, 3, 4, 1})
        if (size.with(IntegerNode::Mod, factor).most() == 0)
          factors.push_back(factor);
      int64_t factor = w.choices.among(factors);
      if (factor > 1)
        plan.more.back() = size.with(IntegerNode::FloorDiv, factor);
      plan.more.insert(plan.more.end() - w.choices.below(2), w.number(factor));
      group.push_back(group[0] + 1);
    }
    plan.groups.push_back(fill("[$0]", {group}));
  }
  return plan;
}

static Made extractedSliceOf(ProgramWriter &w, const Ty &type) {
  Window window = windowAround(w, type.shape);
  if (window.whole.empty())
    return {};
  return sliceOf(w, produce(w, type.shaped(window.whole)), window, type.shape);
}

static Made insertedSliceOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  Window window = windowIn(w, type.shape);
  Val whole = destinationOf(w, type, sameShapes(window.sizes, type.shape));
  Ty part = type.shaped(sliceShape(w, window));
  if (w.choices.wants("tensor.slice-round-trip", 25))
    sliceOf(w,
            w.choices.chance(80) && !sameShapes(window.sizes, type.shape)
                ? whole
                : produce(w, type),
            window, part.shape);
  return w.op(type, "tensor.insert_slice $0 into $1$2 : &0 into $T",
              {produce(w, part), whole, spellWindow(w, window)});
}

/// The body of a `tensor.pad` or `generate`, which may use its indices.
static std::string elementRegion(ProgramWriter &w, const Ty &type,
                                 bool isUniform) {
  llvm::SaveAndRestore pure(w.isPure, true);
  llvm::SaveAndRestore spent(w.fuel, 0);
  Made uniform = isUniform ? Made(produce(w, type.scalar())) : Made();
  Words heads;
  std::string body = w.region([&] {
    Val element = uniform ? *uniform : produce(w, type.scalar());
    for (size_t axis = 0; axis < type.rank(); ++axis) {
      Val index = w.parameter({Ty::Scalar, "index"});
      heads.push_back(fill("$0: &0", {index}));
      if (!isUniform && w.choices.chance(70))
        element = applyBinary(w, element, convert(w, index, type.element));
    }
    w.end("tensor.yield $0 : &0", {element});
  });
  return fill("{\n^bb0($0):$1", {heads, body.substr(1)});
}

static Made paddedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  Exprs lows, highs, shape;
  for (KnownInteger size : type.shape) {
    int64_t room =
        std::clamp<int64_t>(size.least() - !w.choices.chance(5), 0, 3);
    int64_t low = w.choices.chance(40) ? w.choices.between(0, room) : 0;
    lows.push_back(w.number(low));
    highs.push_back(w.choices.chance(20)
                        ? indexUpTo(w, w.number(room - low))
                        : w.number(w.choices.between(0, room - low)));
    if (w.choices.wants("size.hidden", 5))
      lows.back() = lows.back().hidden();
    // The verifier refuses each slice of a tensor with a static size of 0.
    KnownInteger rest = size - lows.back() - highs.back();
    shape.push_back(rest.is(0) ? rest.hidden() : rest);
  }
  return w.op(
      type, "tensor.pad $0 $1low[$2] high[$3] $4 : &0 to $T",
      {produce(w, type.shaped(shape)), w.choices.chance(12) ? "nofold " : "",
       w.mixed(lows), w.mixed(highs),
       elementRegion(w, type, !w.choices.wants("tensor.pad.varying", 12))});
}

static Made generatedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  return w.op(
      type, "tensor.generate $0 $1 : $T",
      {w.dynamic(type.shape), elementRegion(w, type, w.choices.chance(20))});
}

static Made expandedOf(ProgramWriter &w, const Ty &type) {
  Regrouping plan = mergeDimensions(w, type.shape);
  if (plan.fewer.size() == plan.more.size())
    return {};
  return w.op(
      type, "tensor.expand_shape $0 [$1] output_shape [$2] : &0 into $T",
      {produce(w, type.shaped(plan.fewer)), plan.groups, w.mixed(type.shape)});
}

static Made collapsedOf(ProgramWriter &w, const Ty &type) {
  Regrouping plan = splitDimensions(w, type.shape);
  if (plan.fewer.size() == plan.more.size())
    return {};
  return w.op(type, "tensor.collapse_shape $0 [$1] : &0 into $T",
              {produce(w, type.shaped(plan.more)), plan.groups});
}

static Made rearrangedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  Ty sizes{Ty::Tensor, "index", {w.number(static_cast<int64_t>(type.rank()))}};
  Exprs source = permuted(type.shape, anyPermutation(w.choices, type.rank()));
  return w.op(
      type, "tensor.reshape $0($1) : (&0, &1) -> $T",
      {produce(w, type.shaped(source)),
       w.op(sizes, "tensor.from_elements $0 : $T", {w.indices(type.shape)})});
}

static Made recastOf(ProgramWriter &w, const Ty &type) {
  Exprs shape = type.shape;
  for (KnownInteger &size : shape)
    if (size.least() == size.most() && size.least() > 0 && w.choices.chance(70))
      size = size.isStatic() ? size.hidden() : w.number(size.least());
  return w.op(type, "tensor.cast $0 : &0 to $T",
              {produce(w, type.shaped(shape))});
}

static Made concatenatedOf(ProgramWriter &w, const Ty &type) {
  size_t axis = w.choices.below(std::max<size_t>(type.rank(), 1));
  if (type.rank() == 0 || type.shape[axis].least() < 2)
    return {};
  Vals parts;
  Ty part = type;
  KnownInteger rest = type.shape[axis];
  do {
    part.shape[axis] = w.number(w.choices.between(1, rest.least() - 1));
    rest = rest - part.shape[axis];
    parts.push_back(produce(w, part));
  } while (rest.least() > 1 && w.choices.chance(25));
  part.shape[axis] = rest;
  parts.insert(parts.begin() + w.choices.below(parts.size() + 1),
               produce(w, part));
  return w.op(type, "tensor.concat dim($0) $1 : (&1) -> $T",
              {static_cast<int64_t>(axis), parts});
}

static Made splattedOf(ProgramWriter &w, const Ty &type) {
  return w.op(type, "tensor.splat $0[$1] : $T",
              {produce(w, type.scalar()), w.dynamic(type.shape)});
}

static Made listedOf(ProgramWriter &w, const Ty &type) {
  if (!type.isStatic() || type.volume() == 0 || type.volume() > 8)
    return {};
  Vals all;
  for (int64_t i = 0; i < type.volume(); ++i)
    all.push_back(produce(w, type.scalar()));
  return w.op(type, "tensor.from_elements $0 : $T", {all});
}

static bool hasElements(const Ty &type) {
  return llvm::all_of(type.shape,
                      [](KnownInteger size) { return size.least() > 0; });
}

static Words anySubscripts(ProgramWriter &w, const Ty &type) {
  Exprs subscripts;
  for (KnownInteger size : type.shape)
    subscripts.push_back(w.choices.chance(50) ? indexUpTo(w, size - 1)
                                              : w.number(0));
  return w.indices(subscripts);
}

static Made insertedOf(ProgramWriter &w, const Ty &type) {
  if (!hasElements(type))
    return {};
  return w.op(
      type, "tensor.insert $0 into $1[$2] : $T",
      {produce(w, type.scalar()), produce(w, type), anySubscripts(w, type)});
}

static Made extractedOf(ProgramWriter &w, const Ty &type) {
  Ty whole = anyType(w, Ty::Tensor).of(type.element);
  if (!hasElements(whole))
    return {};
  return w.op(type, "tensor.extract $0[$1] : &0",
              {produce(w, whole), anySubscripts(w, whole)});
}

static Made extentOf(ProgramWriter &w, const Ty &type) {
  Ty whole = anyType(w, Ty::Tensor);
  if (whole.isStatic())
    return {};
  Val size = w.op(
      type.of("index"), "tensor.dim $0, $1 : &0",
      {produce(w, whole), w.index(w.number(w.choices.below(whole.rank())))});
  return convert(w, size, type.element);
}

static Made materializedOf(ProgramWriter &w, const Ty &type) {
  return w.op(
      type,
      "bufferization.materialize_in_destination $0 in $1 : ($T, $T) -> $T",
      {produce(w, type), destinationOf(w, type, true)});
}

/// A gather or a scatter of rows, which all differ.
static Made rowsOf(ProgramWriter &w, const Ty &type) {
  if (!type.rank() || !type.shape[0].isStatic() || !type.shape[0].value() ||
      !hasElements(type))
    return {};
  bool scatters = w.choices.wants("tensor.scatter", 50);
  int64_t rows = type.shape[0].value(), picked = rows;
  if (scatters)
    picked = w.choices.between(1, rows);
  else
    rows += w.choices.below(3);
  Words table;
  Numbers order = anyPermutation(w.choices, rows);
  for (int64_t row : ArrayRef(order).take_front(picked))
    table.push_back(fill("[$0]", {row}));
  Ty other = type;
  other.shape[0] = w.number(scatters ? picked : rows);
  Val indices = w.op({Ty::Tensor, "index", {w.number(picked), w.number(1)}},
                     "arith.constant dense<[$0]> : $T", {table});
  if (scatters)
    return w.op(type,
                "tensor.scatter $0 into $1[$2] scatter_dims([0]) unique : (&0, "
                "$T, &2) -> $T",
                {produce(w, other), produce(w, type), indices});
  return w.op(type, "tensor.gather $0[$1] gather_dims([0]) : (&0, &1) -> $T",
              {produce(w, other), indices});
}

ArrayRef<Producer> tensorProducers() {
  static constexpr Producer table[] = {
      {"tensor.extract_slice", 30, tensors, extractedSliceOf},
      {"tensor.insert_slice", 30, tensors, insertedSliceOf},
      {"tensor.pad", 20, tensors, paddedOf},
      {"tensor.expand_shape", 20, tensors, expandedOf},
      {"tensor.collapse_shape", 15, tensors, collapsedOf},
      {"tensor.reshape", 2, tensors, rearrangedOf},
      {"tensor.cast", 10, tensors, recastOf},
      {"tensor.concat", 8, tensors, concatenatedOf},
      {"tensor.generate", 4, tensors, generatedOf},
      {"tensor.splat", 3, tensors, splattedOf},
      {"tensor.from_elements", 4, tensors, listedOf},
      {"tensor.insert", 7, tensors, insertedOf},
      {"tensor.gather", 1, tensors, rowsOf},
      {"tensor.materialize", 2, tensors, materializedOf},
      {"tensor.extract", 40, scalars, extractedOf},
      {"tensor.dim", 10, scalars, extentOf}};
  return table;
}

} // namespace nform::fuzz::synth
