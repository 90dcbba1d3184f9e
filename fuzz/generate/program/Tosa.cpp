// Programs of TOSA, on small tensors of static shapes.

#include "fuzz/generate/program/Parts.h"
#include "fuzz/generate/program/Program.h"

namespace nform::fuzz::synth {

static Val tosaValue(ProgramWriter &w, const Ty &type);

static Ty tensorOf(ProgramWriter &w, StringRef element,
                   ArrayRef<int64_t> sizes) {
  return {Ty::Tensor, element, llvm::map_to_vector<4>(sizes, [&](int64_t size) {
            return w.number(size);
          })};
}

static Numbers sizesOf(const Ty &type) {
  return llvm::map_to_vector<4>(type.shape,
                                [](KnownInteger size) { return size.value(); });
}

static int64_t anySize(ProgramWriter &w) {
  return w.choices.among({2, 1, 3, 4});
}

static Val filled(ProgramWriter &w, const Ty &type,
                  const std::string &literal) {
  return w.op(type, "\"tosa.const\"() <{values = dense<$0> : $T}> : () -> $T",
              {literal});
}

/// Only that of `i8` may be other than 0.
static Val zeroPointOf(ProgramWriter &w, const Ty &type) {
  return filled(w, tensorOf(w, type.element, 1),
                type.element == "i8" ? literalOf(w.choices, type)
                : type.isFloat()     ? "0.0"
                                     : "0");
}

/// Gives the name and the type of a `!tosa.shape`.
static std::pair<std::string, std::string> shapeOf(ProgramWriter &w,
                                                   const Numbers &values) {
  std::string type =
      fill("!tosa.shape<$0>", {static_cast<int64_t>(values.size())});
  Val made = w.op(tensorOf(w, "index", static_cast<int64_t>(values.size())),
                  "tosa.const_shape {values = dense<[$0]> : $T} : () -> $1",
                  {values, type});
  w.values.pop_back();
  return {made.name, type};
}

/// An operand that may be repeated along some dimensions.
static Val broadcastable(ProgramWriter &w, Ty type) {
  if (w.choices.wants("tosa.broadcast", 30))
    type.shape[w.choices.below(type.rank())] = w.number(1);
  return tosaValue(w, type);
}

static StringRef nanMode(ProgramWriter &w) {
  return w.choices.wants("tosa.ignore-nan", 25) ? "IGNORE" : "PROPAGATE";
}

static Val binary(ProgramWriter &w, const Ty &type, StringRef op,
                  const Ty &operands, StringRef attributes = "") {
  Vals both{tosaValue(w, operands), broadcastable(w, operands)};
  if (w.choices.chance(50))
    std::swap(both[0], both[1]);
  return w.op(type, "tosa.$0 $1 $2 : (&1) -> $T", {op, both, attributes});
}

static Made arithmeticOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool())
    return binary(w, type,
                  w.choices.among({"logical_and", "logical_or", "logical_xor"}),
                  type);
  if (w.choices.wants("tosa.extreme", 25) &&
      (type.isFloat() || type.width() == 32))
    return binary(w, type, w.choices.among({"maximum", "minimum"}), type,
                  fill("{nan_mode = $0}", {nanMode(w)}));
  if (type.isFloat() || (type.width() == 32 && w.choices.chance(60)))
    return binary(w, type,
                  w.choices.among<StringRef>(
                      {"add", "sub", type.isFloat() ? "pow" : "add"}),
                  type);
  return binary(w, type,
                w.choices.among({"bitwise_and", "bitwise_or", "bitwise_xor"}),
                type);
}

static Made productOf(ProgramWriter &w, const Ty &type) {
  if (!type.isFloat() && type.width() != 32)
    return {};
  Ty factors = type.isFloat() || w.choices.chance(70)
                   ? type
                   : type.of(w.choices.among({"i8", "i16"}));
  int64_t shift =
      factors.element == "i32" && w.choices.wants("tosa.mul.shifted", 50)
          ? w.choices.among({1, 2, 7, 31})
          : 0;
  return w.op(type, "tosa.mul $0 : (&0) -> $T",
              {Vals{tosaValue(w, factors), broadcastable(w, factors),
                    filled(w, tensorOf(w, "i8", 1), std::to_string(shift))}});
}

/// The second operand is a constant on which the op is defined.
static Made divisionOf(ProgramWriter &w, const Ty &type) {
  if (type.isFloat() || type.isBool())
    return {};
  StringRef op =
      w.choices.among({"arithmetic_right_shift", "logical_left_shift",
                       "logical_right_shift", "intdiv"});
  if (op == "intdiv" && type.width() != 32)
    return {};
  int64_t by = op == "intdiv"
                   ? w.choices.among({1, 2, -3, 7})
                   : w.choices.among<int64_t>({0, 1, 3, type.width() - 1});
  return w.op(type, "tosa.$0 $1 $2 : (&1) -> $T",
              {op,
               Vals{tosaValue(w, type), filled(w, type, std::to_string(by))},
               op.starts_with("arith")
                   ? w.choices.among({"{round = false}", "{round = true}"})
                   : ""});
}

static Made tosaUnaryOf(ProgramWriter &w, const Ty &type) {
  if (!type.isBool() && w.choices.wants("tosa.negate", 25)) {
    return w.op(
        type, "tosa.negate $0 : (&0) -> $T",
        {Vals{tosaValue(w, type), zeroPointOf(w, type), zeroPointOf(w, type)}});
  }
  StringRef op =
      type.isBool() ? "logical_not"
      : type.isFloat()
          ? w.choices.among({"abs", "ceil", "floor", "exp", "log", "reciprocal",
                             "rsqrt", "sigmoid", "tanh"})
      : type.width() == 32 ? w.choices.among({"abs", "clz", "bitwise_not"})
                           : "bitwise_not";
  return w.op(type, "tosa.$0 $1 : (&1) -> $T", {op, tosaValue(w, type)});
}

static Made clampOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool() || (!type.isFloat() && type.width() == 32))
    return {};
  auto [low, high] =
      type.isFloat()
          ? w.choices.among<std::pair<StringRef, StringRef>>(
                {{"0.0", "6.0"},
                 {"-1.0", "1.0"},
                 {"2.0", "3.0"},
                 {"-65504.0", "65504.0"},
                 {type.width() == 32 ? "-3.40282347E+38" : "-8.0",
                  type.width() == 32 ? "3.40282347E+38" : "-4.0"}})
          : w.choices.among<std::pair<StringRef, StringRef>>(
                {{"0", "6"}, {"-128", "127"}, {"-3", "-1"}, {"5", "100"}});
  return w.op(type,
              "tosa.clamp $0 {min_val = $1 : $3, max_val = $2 : $3, nan_mode = "
              "$4} : (&0) -> $T",
              {tosaValue(w, type), low, high, type.element, nanMode(w)});
}

static StringRef anyNumber(ProgramWriter &w) {
  return w.choices.among({"f32", "i32", "i8", "f16", "i16"});
}

static Made castOf(ProgramWriter &w, const Ty &type) {
  Ty from =
      type.of(!type.isFloat() && w.choices.chance(15) ? "i1" : anyNumber(w));
  if (type.isBool() && from.isFloat())
    return {};
  return w.op(type, "tosa.cast $0 : (&0) -> $T", {tosaValue(w, from)});
}

static Made choiceOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool())
    return binary(w, type,
                  w.choices.among({"equal", "greater", "greater_equal"}),
                  type.of(w.choices.among({"f32", "i32"})));
  return w.op(type, "tosa.select $0 : (&0) -> $T",
              {Vals{broadcastable(w, type.of("i1")), tosaValue(w, type),
                    broadcastable(w, type)}});
}

static Made reductionOf(ProgramWriter &w, const Ty &type) {
  Numbers sizes = sizesOf(type);
  int64_t axis = llvm::find(sizes, 1) - sizes.begin();
  if (type.element == "i32" && w.choices.wants("tosa.argmax", 40)) {
    axis = w.choices.below(sizes.size() + 1);
    sizes.insert(sizes.begin() + axis, anySize(w));
    return w.op(
        type, "tosa.argmax $0 {axis = $1 : i32, nan_mode = $2} : (&0) -> $T",
        {tosaValue(w, tensorOf(w, w.choices.among({"f32", "i8"}), sizes)), axis,
         nanMode(w)});
  }
  if (axis == static_cast<int64_t>(sizes.size()))
    return {};
  sizes[axis] = anySize(w);
  StringRef kind = type.isBool() ? w.choices.among({"all", "any"})
                   : type.isFloat()
                       ? w.choices.among({"sum", "max", "min", "product"})
                   : type.width() == 32 ? w.choices.among({"sum", "max", "min"})
                                        : w.choices.among({"max", "min"});
  return w.op(
      type, "tosa.reduce_$0 $1 {axis = $2 : i32$3} : (&1) -> $T",
      {kind, tosaValue(w, tensorOf(w, type.element, sizes)), axis,
       kind.starts_with("m") ? fill(", nan_mode = $0", {nanMode(w)}) : ""});
}

static Made transposeOf(ProgramWriter &w, const Ty &type) {
  Numbers order = anyPermutation(w.choices, type.rank());
  return w.op(type, "tosa.transpose $0 {perms = array<i32: $1>} : (&0) -> $T",
              {tosaValue(w, type.shaped(permuted(
                                type.shape, invertPermutationVector(order)))),
               order});
}

static Made reshapeOf(ProgramWriter &w, const Ty &type) {
  Numbers from = sizesOf(type);
  std::ranges::reverse(from);
  if (from.size() > 1 && w.choices.chance(50)) {
    int64_t last = from.pop_back_val();
    from.back() *= last;
  } else if (from.size() < 4) {
    from.insert(from.begin() + w.choices.below(from.size() + 1), 1);
  }
  Val source = tosaValue(w, tensorOf(w, type.element, from));
  auto [shape, its] = shapeOf(w, sizesOf(type));
  return w.op(type, "tosa.reshape $0, $1 : (&0, $2) -> $T",
              {source, shape, its});
}

static Made partOf(ProgramWriter &w, const Ty &type) {
  Numbers whole = sizesOf(type), start;
  for (int64_t &size : whole) {
    size += start.emplace_back(w.choices.among({0, 0, 1, 2}));
    size += w.choices.below(2);
  }
  Val source = tosaValue(w, tensorOf(w, type.element, whole));
  auto [first, its] = shapeOf(w, start);
  return w.op(type, "tosa.slice $0, $1, $2 : (&0, $3, $3) -> $T",
              {source, first, shapeOf(w, sizesOf(type)).first, its});
}

static Made padOf(ProgramWriter &w, const Ty &type) {
  Numbers inner = sizesOf(type), padding;
  for (int64_t &size : inner)
    for (int side = 0; side < 2; ++side)
      size -= padding.emplace_back(w.choices.below(std::min<int64_t>(size, 3)));
  Val source = tosaValue(w, tensorOf(w, type.element, inner));
  Val value =
      filled(w, tensorOf(w, type.element, 1), literalOf(w.choices, type));
  auto [counts, its] = shapeOf(w, padding);
  return w.op(type, "tosa.pad $0, $1, $2 : (&0, $3, &2) -> $T",
              {source, counts, value, its});
}

static Made repetitionOf(ProgramWriter &w, const Ty &type) {
  Numbers sizes = sizesOf(type), multiples(sizes.size(), 1);
  int64_t axis = w.choices.below(sizes.size()), length = sizes[axis];
  if (length == 1 || w.choices.wants("tosa.reverse", 25))
    return w.op(type, "tosa.reverse $0 {axis = $1 : i32} : (&0) -> $T",
                {tosaValue(w, type), axis});
  if (w.choices.wants("tosa.tile", 30)) {
    sizes[axis] /= multiples[axis] = length % 2 ? length : 2;
    Val source = tosaValue(w, tensorOf(w, type.element, sizes));
    auto [counts, its] = shapeOf(w, multiples);
    return w.op(type, "tosa.tile $0, $1 : (&0, $2) -> $T",
                {source, counts, its});
  }
  Vals parts;
  for (; length; length -= sizes[axis]) {
    sizes[axis] = w.choices.between(1, parts.empty() ? length - 1 : length);
    parts.push_back(tosaValue(w, tensorOf(w, type.element, sizes)));
  }
  return w.op(type, "tosa.concat $0 {axis = $1 : i32} : (&0) -> $T",
              {parts, axis});
}

static Made matmulOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 3 || (type.element != "f32" && type.element != "i32"))
    return {};
  Numbers sizes = sizesOf(type);
  int64_t depth = anySize(w);
  Ty a =
      tensorOf(w, type.isFloat() ? "f32" : "i8", {sizes[0], sizes[1], depth});
  return w.op(
      type, "tosa.matmul $0 : (&0) -> $T",
      {Vals{tosaValue(w, a),
            tosaValue(w, tensorOf(w, a.element, {sizes[0], depth, sizes[2]})),
            zeroPointOf(w, a), zeroPointOf(w, a)}});
}

/// A pool or a convolution.
static Made windowOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 4 || type.isBool())
    return {};
  Numbers in = sizesOf(type), kernel, stride, pad;
  for (size_t d = 1; d < 3; ++d) {
    int64_t extent = kernel.emplace_back(w.choices.between(1, 3));
    in[d] = (in[d] - 1) * stride.emplace_back(w.choices.between(1, 2)) + extent;
    for (int side = 0; side < 2; ++side)
      in[d] -= pad.emplace_back(w.choices.below(std::min(extent, in[d])));
  }
  std::string place =
      fill("stride = array<i64: $0>, pad = array<i64: $1>", {stride, pad});
  if (type.element != "i32" && w.choices.wants("tosa.pool", 50)) {
    Val source = tosaValue(w, tensorOf(w, type.element, in));
    if (w.choices.chance(60))
      return w.op(type,
                  "tosa.max_pool2d $0 {kernel = array<i64: $1>, $2, nan_mode = "
                  "$3} : (&0) -> $T",
                  {source, kernel, place, nanMode(w)});
    return w.op(
        type,
        "tosa.avg_pool2d $0 {kernel = array<i64: $1>, $2, acc_type = $3} : "
        "(&0) -> $T",
        {Vals{source, zeroPointOf(w, type), zeroPointOf(w, type)}, kernel,
         place, type.isFloat() ? "f32" : "i32"});
  }
  if (type.width() != 32)
    return {};
  int64_t channels = in[3];
  bool isDepthwise = w.choices.wants("tosa.depthwise", 40);
  in[3] = !isDepthwise   ? w.choices.between(1, 2)
          : channels % 2 ? channels
                         : channels / w.choices.between(1, 2);
  Ty input = tensorOf(w, type.isFloat() ? "f32" : "i8", in);
  Ty weights = tensorOf(
      w, input.element,
      isDepthwise ? Numbers{kernel[0], kernel[1], in[3], channels / in[3]}
                  : Numbers{channels, kernel[0], kernel[1], in[3]});
  return w.op(type,
              "tosa.$0conv2d $1 {$2, dilation = array<i64: 1, 1>, acc_type = "
              "$3} : (&1) -> $T",
              {isDepthwise ? "depthwise_" : "",
               Vals{tosaValue(w, input), tosaValue(w, weights),
                    tosaValue(w, tensorOf(w, type.element, channels)),
                    zeroPointOf(w, input), zeroPointOf(w, input)},
               place, type.element});
}

static Made transposedConvolutionOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 4 || type.width() != 32)
    return {};
  Numbers in = sizesOf(type), kernel, stride, pad;
  for (size_t d = 1; d < 3; ++d) {
    int64_t rest = in[d] - kernel.emplace_back(w.choices.between(1, in[d]));
    rest -= pad.emplace_back(w.choices.between(0, rest));
    in[d] = rest / stride.emplace_back(w.choices.between(1, 2)) + 1;
    pad.push_back(rest % stride.back());
  }
  int64_t channels = std::exchange(in[3], w.choices.between(1, 2));
  Ty input = tensorOf(w, type.isFloat() ? "f32" : "i8", in);
  return w.op(
      type,
      "tosa.transpose_conv2d $0 {stride = array<i64: $1>, out_pad = array<i64: "
      "$2>, acc_type = $3} : (&0) -> $T",
      {Vals{tosaValue(w, input),
            tosaValue(w, tensorOf(w, input.element,
                                  {channels, kernel[0], kernel[1], in[3]})),
            tosaValue(w, tensorOf(w, type.element, channels)),
            zeroPointOf(w, input), zeroPointOf(w, input)},
       stride, pad, type.element});
}

static Made resizedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 4 || type.isBool())
    return {};
  Numbers in = sizesOf(type), scale, offset, border;
  for (size_t d = 1; d < 3; ++d) {
    int64_t up = w.choices.between(1, 4), down = w.choices.between(1, 3);
    int64_t last = (in[d] - 1) * down +
                   offset.emplace_back(w.choices.between(-up, up - 1));
    scale.append({up, down});
    in[d] = std::max<int64_t>(last, 0) / up + w.choices.between(1, 2);
    border.push_back(last - (in[d] - 1) * up);
  }
  bool isBilinear = type.element == "i32";
  Val source = tosaValue(w, tensorOf(w, isBilinear ? "i8" : type.element, in));
  auto [scales, four] = shapeOf(w, scale);
  auto [offsets, two] = shapeOf(w, offset);
  return w.op(type,
              "tosa.resize $0, $1, $2, $3 {mode = $4} : (&0, $5, $6, $6) -> $T",
              {source, scales, offsets, shapeOf(w, border).first,
               isBilinear ? "BILINEAR" : "NEAREST_NEIGHBOR", four, two});
}

/// A gather or a scatter, whose rows all differ.
static Made indexedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() != 3 || type.isBool())
    return {};
  Numbers sizes = sizesOf(type);
  bool scatters = w.choices.wants("tosa.scatter", 50);
  int64_t rows = scatters ? sizes[1] : sizes[1] + w.choices.below(3),
          picked = scatters ? w.choices.between(1, rows) : sizes[1];
  Words lists;
  for (int64_t batch = 0; batch < sizes[0]; ++batch) {
    Numbers order = anyPermutation(w.choices, rows);
    order.resize(picked);
    lists.push_back(fill("[$0]", {order}));
  }
  auto withRows = [&](int64_t count) {
    return tosaValue(w, tensorOf(w, type.element, {sizes[0], count, sizes[2]}));
  };
  Vals operands{
      withRows(rows),
      filled(w, tensorOf(w, "i32", {sizes[0], picked}), fill("[$0]", {lists}))};
  if (scatters)
    operands.push_back(withRows(picked));
  return w.op(type, "tosa.$0 $1 : (&1) -> $T",
              {scatters ? "scatter" : "gather", operands});
}

static Val tosaLeafOf(ProgramWriter &w, const Ty &type) {
  Vals known =
      inScope(w, [&](const Val &value) { return value.type.matches(type); });
  if (!known.empty() && w.choices.wants("value.reused", 35))
    return w.choices.among(known);
  if (!w.choices.wants("value.constant", 40))
    return w.argument(type);
  return filled(w, type,
                w.choices.wants("constant.dense", 30) && type.volume() <= 24
                    ? denseLiteral(w.choices, type, type.shape)
                    : literalOf(w.choices, type));
}

static Val tosaValue(ProgramWriter &w, const Ty &type) {
  static constexpr Choices::Option options[] = {
      {"tosa.arithmetic", 20},    {"tosa.mul", 8},     {"tosa.division", 6},
      {"tosa.unary", 14},         {"tosa.clamp", 8},   {"tosa.cast", 12},
      {"tosa.choice", 8},         {"tosa.reduce", 14}, {"tosa.transpose", 7},
      {"tosa.reshape", 5},        {"tosa.slice", 8},   {"tosa.pad", 7},
      {"tosa.repeat", 8},         {"tosa.matmul", 8},  {"tosa.window", 25},
      {"tosa.transpose_conv", 8}, {"tosa.resize", 10}, {"tosa.indexed", 8}};
  static constexpr Made (*makers[])(ProgramWriter &, const Ty &) = {
      arithmeticOf, productOf, divisionOf, tosaUnaryOf,
      clampOf,      castOf,    choiceOf,   reductionOf,
      transposeOf,  reshapeOf, partOf,     padOf,
      repetitionOf, matmulOf,  windowOf,   transposedConvolutionOf,
      resizedOf,    indexedOf};
  constexpr int attempts = 4;
  if (w.fuel > 0 && type.volume() <= 200 && type.rank() <= 4) {
    --w.fuel;
    for (int i = 0; i < attempts; ++i) {
      unsigned chosen = w.choices.propose(options);
      if (Made made = makers[chosen](w, type)) {
        w.choices.tag(options[chosen].feature);
        return *made;
      }
    }
  }
  return tosaLeafOf(w, type);
}

GeneratedSample writeTosaProgram(Choices &choices) {
  ProgramWriter w(choices);
  w.fuel = static_cast<int>(choices.between(1, 4));
  Numbers sizes(choices.between(1, 4));
  for (int64_t &size : sizes)
    size = anySize(w);
  return w.finish({tosaValue(
      w, tensorOf(w, choices.chance(8) ? "i1" : anyNumber(w), sizes))});
}

} // namespace nform::fuzz::synth
