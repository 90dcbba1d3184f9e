#include "fuzz/generate/program/Structured.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz::synth {

namespace {
/// A named op in index notation, with a letter for each loop. In an input, `W`
/// stands for the window `w * stride + x * dilation`, and `H` and `D` for the
/// same with `y` and `z`.
struct Notation {
  /// It takes a zero point for each input.
  bool isQuantized() const {
    return name.contains("quantized") || name.ends_with("_q");
  }
  unsigned oddsFor(const Ty &type) const {
    if (output.size() != type.rank())
      return 0;
    if (isQuantized() || name.ends_with("unsigned"))
      return type.isFloat() || type.isBool() ? 0 : 1;
    return name == "linalg.matmul" ? 16 : 2;
  }

  StringRef name, loops, left, right, output;
};
} // namespace

static constexpr Notation contractions[] = {
    {"linalg.matmul", "mnk", "mk", "kn", "mn"},
    {"linalg.matvec", "mk", "mk", "k", "m"},
    {"linalg.vecmat", "nk", "k", "kn", "n"},
    {"linalg.dot", "k", "k", "k", ""},
    {"linalg.batch_matmul", "bmnk", "bmk", "bkn", "bmn"},
    {"linalg.batch_matvec", "bmk", "bmk", "bk", "bm"},
    {"linalg.batch_vecmat", "bnk", "bk", "bkn", "bn"},
    {"linalg.batch_reduce_matmul", "bmnk", "bmk", "bkn", "mn"},
    {"linalg.mmt4d", "mnkabc", "mkac", "nkbc", "mnab"},
    {"linalg.quantized_matmul", "mnk", "mk", "kn", "mn"},
    {"linalg.quantized_batch_matmul", "bmnk", "bmk", "bkn", "bmn"}};

static constexpr Notation convolutions[] = {
    {"linalg.conv_1d", "wx", "W", "x", "w"},
    {"linalg.conv_2d", "hwyx", "HW", "yx", "hw"},
    {"linalg.conv_3d", "dhwzyx", "DHW", "zyx", "dhw"},
    {"linalg.conv_1d_nwc_wcf", "nwfxc", "nWc", "xcf", "nwf"},
    {"linalg.conv_1d_ncw_fcw", "nfwcx", "ncW", "fcx", "nfw"},
    {"linalg.conv_2d_nhwc_hwcf", "nhwfyxc", "nHWc", "yxcf", "nhwf"},
    {"linalg.conv_2d_nhwc_fhwc", "nhwfyxc", "nHWc", "fyxc", "nhwf"},
    {"linalg.conv_2d_nchw_fchw", "nfhwcyx", "ncHW", "fcyx", "nfhw"},
    {"linalg.depthwise_conv_1d_nwc_wc", "nwcx", "nWc", "xc", "nwc"},
    {"linalg.depthwise_conv_2d_nhwc_hwc", "nhwcyx", "nHWc", "yxc", "nhwc"},
    {"linalg.depthwise_conv_1d_ncw_cw", "nwcx", "ncW", "cx", "ncw"},
    {"linalg.depthwise_conv_1d_nwc_wcm", "nwcmx", "nWc", "xcm", "nwcm"},
    {"linalg.depthwise_conv_2d_nchw_chw", "nhwcyx", "ncHW", "cyx", "nchw"},
    {"linalg.conv_2d_nhwc_hwcf_q", "nhwfyxc", "nHWc", "yxcf", "nhwf"},
    {"linalg.conv_2d_nhwc_fhwc_q", "nhwfyxc", "nHWc", "fyxc", "nhwf"},
    {"linalg.conv_2d_nchw_fchw_q", "nfhwcyx", "ncHW", "fcyx", "nfhw"},
    {"linalg.depthwise_conv_2d_nhwc_hwc_q", "nhwcyx", "nHWc", "yxc", "nhwc"},
    {"linalg.pooling_nwc_min", "nwcx", "nWc", "x", "nwc"},
    {"linalg.pooling_nwc_max_unsigned", "nwcx", "nWc", "x", "nwc"},
    {"linalg.pooling_nwc_min_unsigned", "nwcx", "nWc", "x", "nwc"},
    {"linalg.pooling_ncw_sum", "ncwx", "ncW", "x", "ncw"},
    {"linalg.pooling_nhwc_max", "nhwcyx", "nHWc", "yx", "nhwc"},
    {"linalg.pooling_nhwc_max_unsigned", "nhwcyx", "nHWc", "yx", "nhwc"},
    {"linalg.pooling_nhwc_min_unsigned", "nhwcyx", "nHWc", "yx", "nhwc"},
    {"linalg.pooling_nchw_sum", "nchwyx", "ncHW", "yx", "nchw"},
    {"linalg.pooling_nwc_sum", "nwcx", "nWc", "x", "nwc"},
    {"linalg.pooling_nwc_max", "nwcx", "nWc", "x", "nwc"},
    {"linalg.pooling_ncw_max", "ncwx", "ncW", "x", "ncw"},
    {"linalg.pooling_nhwc_sum", "nhwcyx", "nHWc", "yx", "nhwc"},
    {"linalg.pooling_nhwc_min", "nhwcyx", "nHWc", "yx", "nhwc"},
    {"linalg.pooling_nchw_max", "nchwyx", "ncHW", "yx", "nchw"}};

/// The generic op of a contraction, whose body may be slightly another one.
static Val spelledOut(Structured &op) {
  ProgramWriter &w = op.w;
  StringRef element = op.type.element;
  bool isFloat = op.type.isFloat();
  return op.writeGeneric([&](const Vals &elements) -> Vals {
    auto combine = [&](StringRef usual, const Val &a, const Val &b) {
      if (w.choices.wants("linalg.any-combiner", 15))
        return applyBinary(w, a, b);
      return w.op(a.type,
                  w.choices.chance(25) ? "$0 $2, $1 : $T" : "$0 $1, $2 : $T",
                  {usual, a, b});
    };
    Val left = convert(w, elements[0], element);
    Val product = combine(isFloat ? "arith.mulf" : "arith.muli", left,
                          convert(w, elements[1], element));
    return {
        combine(isFloat ? "arith.addf" : "arith.addi", elements[2], product)};
  });
}

static Made notatedOf(ProgramWriter &w, const Ty &type,
                      ArrayRef<Notation> table) {
  SmallVector<Choices::Option> options;
  for (const Notation &one : table)
    options.push_back({one.name, one.oddsFor(type)});
  bool isWindowed = table.data() == convolutions;
  if (type.isIndex() ||
      llvm::all_of(options, [](auto one) { return one.odds == 0; }) ||
      (isWindowed && llvm::any_of(type.shape, [](KnownInteger size) {
         return size.least() < 1;
       })))
    return {};
  const Notation &notation = table[w.choices.choose(options)];
  bool hasSteps = isWindowed && notation.loops.contains('n');

  Structured op(w, type);
  for (char letter : notation.loops) {
    size_t axis = notation.output.find(letter);
    if (axis != StringRef::npos)
      op.addLoop(type.shape[axis], 'p');
    else
      op.addLoop(isWindowed || StringRef(op.iterators).contains('r')
                     ? w.number(w.choices.among({2, 1, 3, 1}))
                     : reducedExtent(w, type),
                 'r');
  }
  Numbers strides, dilations;
  for (char letter : notation.left)
    if (llvm::isUpper(letter)) {
      strides.push_back(hasSteps && w.choices.wants("window.strided", 30) ? 2
                                                                          : 1);
      dilations.push_back(
          hasSteps && w.choices.wants("window.dilated", 25) ? 2 : 1);
    }

  // Three of the ops take maps, so their operands may be transposed.
  bool isQuantized = notation.isQuantized();
  bool takesMaps = notation.name.ends_with("matmul") && !isQuantized;
  enum { Named, Contract, Generic };
  unsigned spelling = w.choices.choose(
      {{"linalg.by-name", 70},
       {"linalg.contract", isWindowed || isQuantized ? 0U : 8U},
       {"linalg.generic.like-named",
        notation.name.contains("pooling") || isQuantized ? 0U : 20U}});
  bool hasMaps = spelling != Named;
  auto subscriptsOf = [&](std::string letters, Exprs &shape) {
    Words subscripts;
    size_t window = 0;
    for (char letter : letters) {
      size_t loop = notation.loops.find(llvm::toLower(letter));
      shape.push_back(op.iterations[loop]);
      subscripts.push_back("d" + std::to_string(loop));
      if (!llvm::isUpper(letter))
        continue;
      size_t tap = notation.loops.find(letter == 'W'   ? 'x'
                                       : letter == 'H' ? 'y'
                                                       : 'z');
      shape.back() = (shape.back() - 1) * strides[window] +
                     (op.iterations[tap] - 1) * dilations[window] + 1 +
                     w.choices.chance(15);
      subscripts.back() +=
          fill(" * $0 + d$1 * $2",
               {strides[window], static_cast<int64_t>(tap), dilations[window]});
      ++window;
    }
    return subscripts;
  };
  StringRef element = inputElement(w, type);
  if (element == "index" ||
      (element[0] != 'i' &&
       (!type.isFloat() ||
        element.ends_with("16") == type.element.ends_with("16"))))
    element = type.element;
  for (StringRef given : {notation.left, notation.right}) {
    std::string letters = given.str();
    if ((takesMaps || spelling != Named) && !isWindowed && letters.size() > 1 &&
        w.choices.wants("map.permuted", 20)) {
      std::swap(letters.back(), letters[letters.size() - 2]);
      hasMaps = true;
    }
    Exprs shape;
    Words subscripts = subscriptsOf(letters, shape);
    op.addInput(element, shape, subscripts);
  }
  for (int count = isQuantized ? 2 : 0; count > 0; --count)
    op.ins.push_back(produce(w, type.scalar()));
  Exprs ignored;
  op.addOutput(subscriptsOf(notation.output.str(), ignored), false);

  if (spelling == Generic)
    return spelledOut(op);
  std::string head =
      spelling == Contract ? "linalg.contract" : notation.name.str();
  if (hasMaps)
    head += " " + op.maps();
  if (hasSteps)
    head += fill(" {strides = dense<[$0]> : tensor<$2xi64>, dilations = "
                 "dense<[$1]> : tensor<$2xi64>}",
                 {strides, dilations, static_cast<int64_t>(strides.size())});
  if ((takesMaps || spelling == Contract) && element != type.element &&
      w.choices.wants("cast.unsigned", 40))
    head += " {cast = #linalg.type_fn<cast_unsigned>}";
  return op.write(head);
}

static Made pointwiseOf(ProgramWriter &w, const Ty &type) {
  if (type.isIndex() || type.isBool())
    return {};
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  bool isUnary = type.isFloat() && w.choices.chance(30);
  StringRef name =
      isUnary ? w.choices.among({"negf", "abs", "exp", "ceil", "floor",
                                 "square", "reciprocal", "round", "sqrt",
                                 "rsqrt", "log", "tanh", "erf"})
              : w.choices.among({"add", "sub", "mul", "max", "min",
                                 type.isFloat() ? "div" : "add",
                                 type.isFloat() ? "powf" : "sub"});
  bool byKind = w.choices.wants("linalg.elementwise", 30);
  for (int count = isUnary ? 1 : 2; count > 0; --count) {
    Numbers order = anyPermutation(
        w.choices, byKind && w.choices.chance(40) ? type.rank() : 0);
    Words subscripts = loops;
    if (!order.empty())
      applyPermutationToVector(subscripts, order);
    op.addInput(type.element,
                order.empty() ? type.shape : permuted(type.shape, order),
                subscripts);
  }
  op.addOutput(loops, true);
  if (type.kind == Ty::MemRef && !byKind &&
      w.choices.wants("linalg.in-place", 20))
    op.ins[0] = op.outs[0];
  if (!byKind)
    return op.write("linalg." + name.str());
  return op.write(
      fill("linalg.elementwise kind=#linalg.elementwise_kind<$0$1> $2",
           {name, name == "max" || name == "min" ? "_signed" : "", op.maps()}));
}

static Made chosenOf(ProgramWriter &w, const Ty &type) {
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  for (StringRef element : {StringRef("i1"), type.element, type.element})
    op.addInput(element, type.shape, loops);
  op.addOutput(loops, true);
  return op.write("linalg.select");
}

static Made copiedOf(ProgramWriter &w, const Ty &type) {
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  bool widens = !type.isIndex() && type.width() > 8 &&
                w.choices.wants("linalg.mixed-types", 12);
  op.addInput(widens ? "i8" : type.element, type.shape, loops);
  op.addOutput(loops, true);
  return op.write(widens && w.choices.chance(50)
                      ? "linalg.copy {cast = #linalg.type_fn<cast_unsigned>}"
                      : "linalg.copy");
}

static Made mappedOf(ProgramWriter &w, const Ty &type) {
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  op.addInput(type.element, type.shape, loops);
  op.addInput(type.element, type.shape, loops);
  op.addOutput(loops, true);
  return op.write(fill("linalg.map { $0 }", {anyReducer(w, type).op}), "",
                  false);
}

static Made permutedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() < 2)
    return {};
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  Numbers order = anyPermutation(w.choices, type.rank());
  if (isIdentityPermutation(order) && !w.choices.chance(20))
    std::swap(order[0], order[1]);
  op.addInput(type.element,
              permuted(type.shape, invertPermutationVector(order)), {});
  op.addOutput(loops, true);
  return op.write("linalg.transpose", fill("permutation = [$0]", {order}),
                  false);
}

static Made spreadOf(ProgramWriter &w, const Ty &type) {
  Numbers added;
  Exprs kept;
  for (auto [axis, size] : llvm::enumerate(type.shape)) {
    if (w.choices.chance(50))
      kept.push_back(size);
    else
      added.push_back(static_cast<int64_t>(axis));
  }
  if (added.empty())
    return {};
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  op.addInput(type.element, kept, {});
  op.addOutput(loops, true);
  return op.write("linalg.broadcast", fill("dimensions = [$0]", {added}),
                  false);
}

static Made reducedOf(ProgramWriter &w, const Ty &type) {
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  int64_t axis = w.choices.between(0, static_cast<int64_t>(type.rank()));
  op.iterations.insert(op.iterations.begin() + axis, reducedExtent(w, type));
  op.iterators.insert(axis, "r");
  op.addInput(type.element, op.iterations, {});
  op.addOutput(loops, false);
  std::string body = op.bodyText("($0) {$1", [&](const Vals &elements) -> Vals {
    if (w.choices.wants("linalg.any-combiner", 25))
      return {applyBinary(w, elements[1], elements[0])};
    return {applyReducer(w, elements[0], elements[1])};
  });
  return op.write("linalg.reduce", fill("dimensions = [$0] $1", {axis, body}),
                  false);
}

static Made softmaxOf(ProgramWriter &w, const Ty &type) {
  if (!type.isFloat() || type.rank() == 0)
    return {};
  return w.op(type,
              "linalg.softmax dimension($0) ins($1 : $T) outs($2 : $T) -> $T",
              {static_cast<int64_t>(w.choices.below(type.rank())),
               produce(w, type), destinationOf(w, type, true)});
}

ArrayRef<Producer> namedLinalgProducers() {
  constexpr unsigned both = tensors | buffers;
  static constexpr Producer table[] = {
      {"linalg.contraction", 35, both,
       [](ProgramWriter &w, const Ty &type) {
         return notatedOf(w, type, contractions);
       }},
      {"linalg.convolution", 15, both,
       [](ProgramWriter &w, const Ty &type) {
         return notatedOf(w, type, convolutions);
       }},
      {"linalg.pointwise", 25, both, pointwiseOf},
      {"linalg.copy", 10, both, copiedOf},
      {"linalg.select", 2, both, chosenOf},
      {"linalg.map", 5, both, mappedOf},
      {"linalg.transpose", 18, both, permutedOf},
      {"linalg.broadcast", 14, both, spreadOf},
      {"linalg.reduce", 14, both, reducedOf},
      {"linalg.softmax", 1, tensors, softmaxOf}};
  return table;
}

} // namespace nform::fuzz::synth
