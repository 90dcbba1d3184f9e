#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

KnownInteger anyLanes(ProgramWriter &w) {
  return w.number(w.choices.wants("size.unit", 20)
                      ? 1
                      : w.choices.among({2, 4, 3, 4, 2, 8}));
}

static Numbers lanesOf(ArrayRef<KnownInteger> shape) {
  return llvm::map_to_vector<4>(shape,
                                [](KnownInteger size) { return size.value(); });
}

/// A scalar in place of a vector of no dimensions.
static Ty lanesOrScalar(const Ty &type, const Exprs &shape) {
  return shape.empty() ? type.scalar() : Ty{Ty::Vector, type.element, shape};
}

static Made createdMaskOf(ProgramWriter &w, const Ty &type) {
  if (!type.isBool() || type.rank() == 0)
    return {};
  if (w.choices.wants("vector.constant_mask", 35)) {
    Numbers ends;
    for (KnownInteger size : type.shape)
      ends.push_back(size.value() - w.choices.below(size.value()));
    if (w.choices.chance(8))
      ends.assign(ends.size(), 0);
    return w.op(type, "vector.constant_mask [$0] : $T", {ends});
  }
  Exprs ends;
  for (KnownInteger size : type.shape)
    ends.push_back(w.choices.chance(50)
                       ? anyIndex(w, 0)
                       : size + w.choices.among({0, -1, 1, -2, -4}));
  return w.op(type, "vector.create_mask $0 : $T", {w.indices(ends)});
}

Val maskOf(ProgramWriter &w, const Exprs &shape) {
  Ty type{Ty::Vector, "i1", shape};
  if (!shape.empty() && !w.choices.wants("mask.from-data", 35))
    return *createdMaskOf(w, type);
  return produceExact(w, type);
}

static Made broadcastOf(ProgramWriter &w, const Ty &type) {
  Exprs shape(type.shape.begin() + w.choices.below(type.rank() + 1),
              type.shape.end());
  for (KnownInteger &size : shape)
    if (w.choices.chance(30))
      size = w.number(1);
  return w.op(type, "vector.broadcast $0 : &0 to $T",
              {produce(w, w.choices.chance(25) ? type.scalar()
                                               : lanesOrScalar(type, shape))});
}

static Made shapeCastOf(ProgramWriter &w, const Ty &type) {
  Exprs shape = type.shape;
  if (w.choices.chance(60))
    shape = mergeDimensions(w, shape).fewer;
  if (shape.size() == type.rank() || w.choices.chance(40))
    shape = splitDimensions(w, shape).more;
  return w.op(type, "vector.shape_cast $0 : &0 to $T",
              {produce(w, type.shaped(shape))});
}

static Made swappedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() < 2)
    return {};
  Numbers order = anyPermutation(w.choices, type.rank());
  if (isIdentityPermutation(order))
    std::swap(order[0], order[1]);
  return w.op(type, "vector.transpose $0, [$1] : &0 to $T",
              {produce(w, type.shaped(permuted(
                              type.shape, invertPermutationVector(order)))),
               order});
}

static Words anyPosition(ProgramWriter &w, ArrayRef<KnownInteger> shape) {
  Exprs position;
  for (KnownInteger size : shape)
    position.push_back(indexUpTo(w, size - 1));
  return w.mixed(position);
}

static Made pickedOf(ProgramWriter &w, const Ty &type) {
  if ((type.kind == Ty::Vector && type.rank() == 0) || type.rank() > 2)
    return {};
  Exprs outer = {anyLanes(w)};
  if (type.rank() < 2 && w.choices.chance(35))
    outer.push_back(anyLanes(w));
  Ty whole{Ty::Vector, type.element, outer};
  llvm::append_range(whole.shape, type.shape);
  if (whole.rank() == 1 && w.choices.wants("vector.to_elements", 12))
    return w.choices.among(w.ops(SmallVector<Ty>(whole.volume(), type),
                                 "vector.to_elements $0 : &0",
                                 {produce(w, whole)}));
  return w.op(type, "vector.extract $0[$1] : $T from &0",
              {produce(w, whole), anyPosition(w, outer)});
}

static Made placedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  size_t depth = w.choices.between(1, static_cast<int64_t>(type.rank()));
  Exprs part(type.shape.begin() + depth, type.shape.end());
  return w.op(type, "vector.insert $0, $1[$2] : &0 into $T",
              {produce(w, lanesOrScalar(type, part)), produce(w, type),
               anyPosition(w, ArrayRef(type.shape).take_front(depth))});
}

static Made stridedSliceOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  size_t depth = w.choices.between(1, static_cast<int64_t>(type.rank()));
  Ty whole = type;
  Numbers offsets;
  for (size_t axis = 0; axis < depth; ++axis) {
    int64_t room = w.choices.below(4);
    whole.shape[axis] = whole.shape[axis] + room;
    offsets.push_back(w.choices.between(0, room));
  }
  return w.op(type,
              "vector.extract_strided_slice $0 {offsets = [$1], sizes = [$2], "
              "strides = [$3]} : &0 to $T",
              {produce(w, whole), offsets,
               lanesOf(ArrayRef(type.shape).take_front(depth)),
               Numbers(depth, 1)});
}

static Made stridedInsertOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  size_t skipped = w.choices.below(type.rank());
  Exprs part;
  Numbers offsets;
  for (auto [axis, size] : llvm::enumerate(type.shape)) {
    int64_t count =
        axis < skipped ? 1 : size.value() - w.choices.below(size.value());
    if (axis >= skipped)
      part.push_back(w.number(count));
    offsets.push_back(w.choices.between(0, size.value() - count));
  }
  return w.op(type,
              "vector.insert_strided_slice $0, $1 {offsets = [$2], strides = "
              "[$3]} : &0 into $T",
              {produce(w, type.shaped(part)), produce(w, type), offsets,
               Numbers(part.size(), 1)});
}

static Made shuffledOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  Ty a = type, b = type;
  if (w.choices.chance(50))
    a.shape[0] = b.shape[0] = anyLanes(w);
  if (w.choices.chance(30))
    b.shape[0] = anyLanes(w);
  Numbers picks;
  for (int64_t lane = 0; lane < type.shape[0].value(); ++lane)
    picks.push_back(
        w.mayPoison() && w.choices.chance(10)
            ? -1
            : w.choices.between(0, (a.shape[0] + b.shape[0]).value() - 1));
  return w.op(type, "vector.shuffle $0, $1 [$2] : &0, &1",
              {produce(w, a), produce(w, b), picks});
}

static Made interleavedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0)
    return {};
  Ty other = type;
  KnownInteger &last = other.shape.back();
  if (last.value() % 2 == 0 && w.choices.chance(50)) {
    last = last.with(IntegerNode::FloorDiv, 2);
    return w.op(type, "vector.interleave $0, $1 : &0 -> $T",
                {produce(w, other), produce(w, other)});
  }
  last = last * 2;
  return w.choices.among(w.ops({type, type},
                               "vector.deinterleave $0 : &0 -> $1",
                               {produce(w, other), type}));
}

/// Never from floats: the bits of a NaN are not fixed.
static Made bitcastOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0 || type.isIndex() || type.isBool())
    return {};
  Ty source = type.of(w.choices.among({"i8", "i16", "i32", "i64"}));
  int64_t bits = type.shape.back().value() * type.width();
  if (bits % source.width() != 0 || bits / source.width() > 16)
    return {};
  source.shape.back() = w.number(bits / source.width());
  return w.op(type, "vector.bitcast $0 : &0 to $T", {produce(w, source)});
}

static Made gatheredLanesOf(ProgramWriter &w, const Ty &type) {
  if (type.volume() > 6 || type.rank() == 0)
    return {};
  Vals lanes;
  if (w.choices.chance(50)) {
    // Lanes of one vector, most often in their order.
    Ty whole = type.shaped({w.number(type.volume() + w.choices.below(3))});
    Val source = produce(w, whole);
    for (int64_t lane = w.choices.below(2); std::ssize(lanes) < type.volume();
         lane += w.choices.among({1, 1, 1, 2}))
      lanes.push_back(w.op(type.scalar(), "vector.extract $0[$1] : $T from &0",
                           {source, lane % whole.volume()}));
  }
  while (std::ssize(lanes) < type.volume())
    lanes.push_back(produce(w, type.scalar()));
  return w.op(type, "vector.from_elements $0 : $T", {lanes});
}

static Made stepOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 1)
    return {};
  Ty steps = type.of("index");
  Val lanes = w.op(steps, "vector.step : $T");
  if (!type.isBool())
    return convert(w, lanes, type.element);
  return w.op(type,
              w.choices.chance(30) ? "arith.cmpi $0, $2, $1 : &1"
                                   : "arith.cmpi $0, $1, $2 : &1",
              {w.choices.among({"ult", "ule", "ugt", "uge", "slt", "eq"}),
               lanes, constantOf(w, steps)});
}

static Made fusedOf(ProgramWriter &w, const Ty &type) {
  if (!type.isFloat() || type.rank() == 0)
    return {};
  return w.op(type, "vector.fma $0, $1, $2 : $T",
              {produce(w, type), produce(w, type), produce(w, type)});
}

/// Writes the op, at times inside a `vector.mask` of that shape.
static Val perhapsMasked(ProgramWriter &w, const Ty &type, const Exprs &shape,
                         StringRef format, Pieces pieces) {
  if (!w.choices.wants("vector.mask", 15))
    return w.op(type, format, pieces);
  return w.op(type, "vector.mask $0 { $1 } : &0 -> $T",
              {maskOf(w, shape), fill(format, pieces, type.str())});
}

static Made outerProductOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 1 && type.rank() != 2)
    return {};
  Val left = produce(w, type.shaped({type.shape[0]}));
  Val right = produce(w, type.rank() == 1 ? type.scalar()
                                          : type.shaped({type.shape[1]}));
  if (w.choices.chance(30))
    return w.op(type, "vector.outerproduct $0, $1 : &0, &1", {left, right});
  return perhapsMasked(
      w, type, type.shape,
      "vector.outerproduct $0, $1, $2 {kind = #vector.kind<$3>} : &0, &1",
      {left, right, produce(w, type), anyReducer(w, type).kind});
}

static bool isReduced(const Ty &type) {
  return !type.isIndex() && type.rank() < 4 &&
         (type.kind == Ty::Scalar || type.rank() > 0);
}

static Made contractedOf(ProgramWriter &w, const Ty &type) {
  if (!isReduced(type))
    return {};
  Exprs iterations = type.shape;
  do
    iterations.push_back(anyLanes(w));
  while (iterations.size() < 3 && w.choices.chance(20));
  Words loops, kinds;
  std::array<Numbers, 2> sides;
  for (int64_t loop = 0; loop < std::ssize(iterations); ++loop) {
    bool isKept = loop < std::ssize(type.shape);
    loops.push_back("d" + std::to_string(loop));
    kinds.push_back(isKept ? "\"parallel\"" : "\"reduction\"");
    bool isShared = !isKept || w.choices.chance(15);
    size_t side = (loop + w.choices.chance(20)) % 2;
    sides[side].push_back(loop);
    if (isShared)
      sides[1 - side].push_back(loop);
  }
  auto mapOf = [&](ArrayRef<int64_t> order) {
    return fill("affine_map<($0) -> ($1)>",
                {loops, llvm::map_to_vector(
                            order, [&](int64_t at) { return loops[at]; })});
  };
  Vals operands;
  for (Numbers &side : sides) {
    applyPermutationToVector(side, anyPermutation(w.choices, side.size()));
    operands.push_back(
        produce(w, {Ty::Vector, type.element, permuted(iterations, side)}));
  }
  return perhapsMasked(
      w, type, iterations,
      "vector.contract {indexing_maps = [$0, $1, $2], iterator_types = [$3], "
      "kind = #vector.kind<$4>} $5, $6 : &5 into $T",
      {mapOf(sides[0]), mapOf(sides[1]),
       mapOf(llvm::to_vector(llvm::seq<int64_t>(std::ssize(type.shape)))),
       kinds, anyReducer(w, type).kind, operands, produce(w, type)});
}

static Made multiReducedOf(ProgramWriter &w, const Ty &type) {
  if (!isReduced(type))
    return {};
  Ty whole{Ty::Vector, type.element};
  Numbers axes;
  for (size_t kept = 0; kept < type.rank() || axes.empty() ||
                        (axes.size() < 2 && w.choices.chance(25));) {
    if (kept < type.rank() && (axes.size() > 1 || !w.choices.chance(35))) {
      whole.shape.push_back(type.shape[kept++]);
    } else {
      axes.push_back(static_cast<int64_t>(whole.rank()));
      whole.shape.push_back(anyLanes(w));
    }
  }
  return perhapsMasked(
      w, type, whole.shape,
      "vector.multi_reduction <$0>, $1, $2 [$3] : &1 to $T",
      {anyReducer(w, type).kind, produce(w, whole), produce(w, type), axes});
}

static Made summedOf(ProgramWriter &w, const Ty &type) {
  Ty whole{Ty::Vector, type.element, {anyLanes(w)}};
  return perhapsMasked(
      w, type, whole.shape, "vector.reduction <$0>, $1$2$3 : &1 into $T",
      {anyReducer(w, type).kind, produce(w, whole),
       w.choices.chance(50) ? ", " + produce(w, type).name : "",
       type.isFloat() ? floatFlags(w) : ""});
}

static Made scannedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0 || type.isIndex())
    return {};
  int64_t axis = w.choices.below(type.rank());
  Ty rest = type;
  rest.shape.erase(rest.shape.begin() + axis);
  return w.ops({type, rest},
               "vector.scan <$0>, $1, $2 {inclusive = $3, reduction_dim = $4 : "
               "i64} : $T",
               {anyReducer(w, type).kind, produce(w, type), produce(w, rest),
                w.choices.among({"true", "false"}), axis})[0];
}

ArrayRef<Producer> vectorProducers() {
  static constexpr Producer table[] = {
      {"vector.broadcast", 45, vectors, broadcastOf},
      {"vector.shape_cast", 35, vectors, shapeCastOf},
      {"vector.transpose", 40, vectors, swappedOf},
      {"vector.extract", 35, scalars | vectors, pickedOf},
      {"vector.insert", 30, vectors, placedOf},
      {"vector.extract_strided_slice", 25, vectors, stridedSliceOf},
      {"vector.insert_strided_slice", 20, vectors, stridedInsertOf},
      {"vector.shuffle", 15, vectors, shuffledOf},
      {"vector.interleave", 8, vectors, interleavedOf},
      {"vector.bitcast", 10, vectors, bitcastOf},
      {"vector.from_elements", 14, vectors, gatheredLanesOf},
      {"vector.step", 5, vectors, stepOf},
      {"vector.create_mask", 200, vectors, createdMaskOf},
      {"vector.fma", 5, vectors, fusedOf},
      {"vector.outerproduct", 12, vectors, outerProductOf},
      {"vector.contract", 22, scalars | vectors, contractedOf},
      {"vector.multi_reduction", 22, scalars | vectors, multiReducedOf},
      {"vector.reduction", 25, scalars, summedOf},
      {"vector.scan", 3, vectors, scannedOf}};
  return table;
}

} // namespace nform::fuzz::synth
