#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

KnownInteger anySymbol(ProgramWriter &w) {
  if (!w.symbols.empty() && (w.symbols.size() > 2 || !w.choices.chance(30)))
    return w.choices.among(w.symbols);
  // The first valuation is an ordinary one, and the last is the oddest.
  return w.symbols.emplace_back(w.space.symbol(
      {w.choices.among({5, 4, 6, 7}), w.choices.among({3, 2, 8, 9}),
       w.choices.among({1, 2, 0, 4}), w.choices.among({0, -1, -3, 1})}));
}

KnownInteger positiveSymbol(ProgramWriter &w) {
  KnownInteger known = anySymbol(w);
  if (known.least() >= 1)
    return known;
  return w.symbols.emplace_back(
      w.space.symbol({w.choices.among({2, 3}), w.choices.among({3, 4, 1}), 1,
                      w.choices.among({2, 5, 8})}));
}

/// `value`, by way of memory or of an op whose result is no affine expression.
static KnownInteger disguised(ProgramWriter &w, KnownInteger value) {
  Ty index{Ty::Scalar, "index"}, cell{Ty::MemRef, "index"};
  std::string name;
  switch (w.choices.choose(
      {{"index.through-cast", 2},
       {"index.stored", w.isPure ? 0U : 3U},
       {"index.loaded", w.isPure || value->level ? 0U : 6U}})) {
  case 0:
    name = w.op(index, "arith.index_cast $0 : i32 to index",
                {w.op(index.of("i32"), "arith.index_cast $0 : index to i32",
                      {w.index(value)})})
               .name;
    break;
  case 1: {
    Val local = w.op(cell, "memref.alloca() : $T");
    w.ops({}, "memref.store $0, $1[] : &1", {w.index(value), local});
    name = w.op(index, "memref.load $0[] : &0", {local}).name;
    break;
  }
  default:
    name =
        w.op(index, "memref.load $0[] : &0", {w.argument(cell, value->values)})
            .name;
  }
  return w.derived.emplace_back(
      w.space.variable(name, IntegerNode::Opaque, w.space.valuesOf(value)));
}

KnownInteger anyIndex(ProgramWriter &w, unsigned height) {
  if (height == 0 || w.choices.chance(20)) {
    KnownInteger leaf;
    if (!w.derived.empty() && w.choices.chance(50))
      return w.choices.among(w.derived);
    if (!w.counters.empty() && w.choices.chance(70))
      leaf = w.choices.among(w.counters);
    else
      leaf = anySymbol(w);
    return w.choices.wants("index.disguised", 2) ? disguised(w, leaf) : leaf;
  }
  KnownInteger left = anyIndex(w, height - 1);
  auto divisor = [&] {
    return w.choices.wants("index.symbolic-divisor", 12)
               ? positiveSymbol(w)
               : w.number(w.choices.among({2, 4, 3, 8, 6}));
  };
  switch (w.choices.choose({{"index.offset", 25},
                            {"index.sum", 20},
                            {"index.difference", 10},
                            {"index.scaled", 18},
                            {"index.product", 3},
                            {"index.floordiv", 9},
                            {"index.ceildiv", 5},
                            {"index.mod", 9},
                            {"index.extreme", 4}})) {
  case 0:
    return left + w.choices.among({1, -1, 2, -2, 3, 4, -4});
  case 1:
    return left + anyIndex(w, height - 1);
  case 2:
    return left - anyIndex(w, height - 1);
  case 3:
    return left * w.choices.among({2, -1, 3, 4, -2});
  case 4:
    return left * anyIndex(w, 0);
  case 5:
    return left.with(IntegerNode::FloorDiv, divisor());
  case 6:
    return left.with(IntegerNode::CeilDiv, divisor());
  case 7:
    return left.with(IntegerNode::Mod, divisor());
  default:
    IntegerNode::Kind kind =
        w.choices.among({IntegerNode::Min, IntegerNode::Max});
    return w.choices.chance(50) ? left.with(kind, w.choices.below(5))
                                : left.with(kind, anyIndex(w, height - 1));
  }
}

KnownInteger indexUpTo(ProgramWriter &w, KnownInteger limit) {
  int64_t room = limit.least();
  switch (
      w.choices.choose({{"offset.constant", 60},
                        {"offset.hidden", 8},
                        {"offset.last", 8},
                        {"offset.variable", w.counters.empty() ? 15U : 50U}})) {
  case 0:
    return w.number(w.choices.between(0, room));
  case 1:
    return w.number(w.choices.between(0, room)).hidden();
  case 2:
    return limit;
  default:
    if (w.counters.empty()) {
      Values values;
      for (int64_t most : limit->values)
        values.push_back(w.choices.between(
            0, limit->level == 0 ? std::max<int64_t>(most, 0) : room));
      values.resize(valuationCount);
      return w.space.symbol(values);
    }
    KnownInteger counter = w.choices.among(w.counters);
    bool fits = counter.least() >= 0 && (limit - counter).least() >= 0;
    return fits ? counter : counter.with(IntegerNode::Mod, room + 1);
  }
}

/// A window of the scope that passes `test`, lies inside its whole, and is to
/// be used again.
static std::optional<Window>
earlierWindow(ProgramWriter &w, bool isDense,
              function_ref<bool(const Window &)> test) {
  for (const Window &window : llvm::reverse(w.windows)) {
    bool fits = test(window);
    for (size_t axis = 0; fits && axis < window.whole.size(); ++axis)
      fits = (!isDense || window.strides[axis].is(1)) &&
             (window.whole[axis] - window.offsets[axis] - window.sizes[axis])
                     .least() >= 0;
    if (fits && w.choices.wants("window.repeated", 55))
      return window;
  }
  return {};
}

static KnownInteger anyStride(ProgramWriter &w, bool isDense) {
  if (isDense || !w.choices.wants("window.strided", 15))
    return w.number(1);
  KnownInteger stride = w.number(w.choices.among({2, 3, 1}));
  return w.choices.chance(15) ? stride.hidden() : stride;
}

Window windowIn(ProgramWriter &w, const Exprs &whole, bool isDense) {
  if (auto known = earlierWindow(w, isDense, [&](const Window &window) {
        return sameShapes(window.whole, whole);
      }))
    return *known;
  Window window{whole};
  for (KnownInteger extent : whole) {
    KnownInteger offset = w.number(0), size = extent, stride = w.number(1);
    if (int64_t room = extent.least(); room > 0 && w.choices.chance(70)) {
      stride = anyStride(w, isDense);
      int64_t count = w.choices.between(1, (room - 1) / stride.most() + 1);
      size = w.number(count);
      offset = indexUpTo(w, extent - ((count - 1) * stride.most() + 1));
      if (stride.is(1) && w.choices.wants("window.to-end", 15))
        size = extent - offset;
      else if (w.choices.wants("size.hidden", 8))
        size = size.hidden();
    }
    window.offsets.push_back(offset);
    window.sizes.push_back(size);
    window.strides.push_back(stride);
  }
  return w.windows.emplace_back(window);
}

Window windowAround(ProgramWriter &w, const Exprs &sizes, bool isDense) {
  if (auto known = earlierWindow(w, isDense, [&](const Window &window) {
        return sameShapes(window.sizes, sizes);
      }))
    return *known;
  Window window{{}, {}, sizes};
  if (w.choices.wants("window.drops-rank", 25))
    window.sizes.insert(window.sizes.begin() +
                            (isDense ? 0 : w.choices.below(sizes.size() + 1)),
                        w.number(1));
  for (KnownInteger size : window.sizes) {
    KnownInteger stride = anyStride(w, isDense);
    int64_t room = w.choices.among({0, 1, 2, 0, 3});
    KnownInteger span = size.least() > 0 ? (size - 1) * stride.most() + 1
                                         : size * stride.most() + 1;
    KnownInteger whole = span + room;
    if (span->level > 0 || w.choices.chance(25))
      whole = w.number(std::max(whole.most(), room + 1));
    else if (w.choices.wants("size.hidden", 8))
      whole = whole.hidden();
    window.whole.push_back(whole);
    window.offsets.push_back(indexUpTo(w, w.number(room)));
    window.strides.push_back(stride);
  }
  return w.windows.emplace_back(window);
}

std::string spellWindow(ProgramWriter &w, const Window &window) {
  return fill("[$0] [$1] [$2]", {w.mixed(window.offsets), w.mixed(window.sizes),
                                 w.mixed(window.strides)});
}

Exprs sliceShape(ProgramWriter &w, const Window &window) {
  Exprs shape;
  for (KnownInteger size : window.sizes)
    if (!size.is(1) || !w.choices.wants("window.drops-rank", 40))
      shape.push_back(size);
  return shape;
}

static Made indexAsData(ProgramWriter &w, const Ty &type) {
  KnownInteger index = anyIndex(w, w.choices.between(0, 3));
  return convert(w, {w.index(index), type.of("index")}, type.element);
}

static Exprs anyBasis(ProgramWriter &w) {
  Exprs basis;
  for (int64_t count = w.choices.between(2, 3); count > 0; --count)
    basis.push_back(w.choices.chance(20)
                        ? positiveSymbol(w)
                        : w.number(w.choices.among({2, 4, 3, 1, 8})));
  return basis;
}

static KnownInteger productOf(ArrayRef<KnownInteger> factors,
                              KnownInteger first) {
  for (KnownInteger factor : factors)
    first = first * factor;
  return first;
}

/// The digits of an index. They can be used as indices later.
static Made delinearizedOf(ProgramWriter &w, const Ty &type) {
  Exprs basis = anyBasis(w);
  KnownInteger linear = anyIndex(w, 1);
  KnownInteger total = productOf(basis, w.number(1));
  bool hasOuterBound = linear.least() >= 0 && (total - linear).least() > 0 &&
                       w.choices.chance(70);
  Vals digits = w.ops(
      SmallVector<Ty>(basis.size(), type.of("index")),
      "affine.delinearize_index $0 into ($1) : $T",
      {w.index(linear), w.mixed(ArrayRef(basis).drop_front(!hasOuterBound))});
  for (auto [position, digit] : llvm::enumerate(digits)) {
    KnownInteger value = linear.with(
        IntegerNode::FloorDiv,
        productOf(ArrayRef(basis).drop_front(position + 1), w.number(1)));
    if (position > 0)
      value = value.with(IntegerNode::Mod, basis[position]);
    w.derived.push_back(w.space.variable(digit.name, IntegerNode::Opaque,
                                         w.space.valuesOf(value)));
  }
  return convert(w, w.choices.among(digits), type.element);
}

static Made linearizedOf(ProgramWriter &w, const Ty &type) {
  if (w.choices.chance(40))
    (void)delinearizedOf(w, type.of("index"));
  Exprs basis = anyBasis(w), digits;
  KnownInteger linear = w.number(0);
  bool areDigits = true;
  for (KnownInteger base : basis) {
    KnownInteger digit =
        w.choices.chance(50) ? indexUpTo(w, base - 1) : anyIndex(w, 0);
    areDigits &= digit.least() >= 0 && (base - digit).least() > 0;
    digits.push_back(digit);
    linear = linear * base + digit;
  }
  Val result = w.op(
      type.of("index"), "affine.linearize_index $0[$1] by ($2) : index",
      {areDigits && w.choices.chance(60) ? "disjoint " : "", w.indices(digits),
       w.mixed(ArrayRef(basis).drop_front(w.choices.below(2)))});
  w.derived.push_back(w.space.variable(result.name, IntegerNode::Opaque,
                                       w.space.valuesOf(linear)));
  return w.choices.chance(35) ? delinearizedOf(w, type)
                              : convert(w, result, type.element);
}

ArrayRef<Producer> indexProducers() {
  static constexpr Producer table[] = {
      {"index.as-data", 20, scalars, indexAsData},
      {"affine.delinearize_index", 2, scalars, delinearizedOf},
      {"affine.linearize_index", 2, scalars, linearizedOf}};
  return table;
}

} // namespace nform::fuzz::synth
