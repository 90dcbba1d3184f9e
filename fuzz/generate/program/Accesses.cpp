#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

/// Never negative. By default the last axes follow the innermost loops.
static KnownInteger subscriptFor(ProgramWriter &w, size_t axis, size_t rank) {
  size_t fromEnd = rank - axis, depth = w.counters.size();
  unsigned inLoop = depth > 0;
  KnownInteger subscript;
  switch (w.choices.choose({{"subscript.natural", fromEnd <= depth ? 60U : 0U},
                            {"subscript.constant", 8},
                            {"subscript.counter", inLoop * 18},
                            {"subscript.shifted", inLoop * 22},
                            {"subscript.reversed", inLoop * 3},
                            {"subscript.expression", 10}})) {
  case 0:
    subscript = w.counters[depth - fromEnd];
    break;
  case 1:
    return w.number(w.choices.below(3));
  case 2:
    subscript = w.choices.among(w.counters);
    break;
  case 3:
    subscript = w.counters[depth - std::min(fromEnd, depth)] +
                w.choices.among({1, -1, 2});
    break;
  case 4:
    subscript = w.choices.among(w.counters) * -1;
    break;
  default:
    subscript = anyIndex(w, w.choices.between(0, 2));
  }
  subscript = subscript - std::min<int64_t>(subscript.least(), 0);
  return subscript.most() > 40 ? subscript.with(IntegerNode::Mod, 7)
                               : subscript;
}

/// Whether `lanes` elements from `subscript` on lie within `size`, which is
/// made larger if it may be.
static bool makeRoom(ProgramWriter &w, KnownInteger size,
                     KnownInteger subscript, int64_t lanes) {
  if (!size->grows)
    return (size - subscript).least() >= lanes;
  for (size_t point = 0; point < w.space.size(); ++point) {
    int64_t &have = size->values[w.space.ancestor(0, point)];
    have = std::max(have, w.space.at(subscript, point) + lanes);
  }
  return true;
}

static std::optional<BufferElement> placeIn(ProgramWriter &w, const Val &buffer,
                                            int64_t lanes) {
  const Ty &type = buffer.type;
  BufferElement place{buffer};
  for (auto [axis, size] : llvm::enumerate(type.shape)) {
    int64_t span = axis + 1 == type.rank() ? lanes : 1;
    KnownInteger subscript = subscriptFor(w, axis, type.rank());
    if (!makeRoom(w, size, subscript, span)) {
      if (size.least() < span || !w.choices.wants("subscript.wrapped", 25))
        return {};
      subscript = subscript.with(IntegerNode::Mod, size.least() - span + 1);
    }
    place.subscripts.push_back(subscript);
  }
  return place;
}

/// A place in a new argument. Each iteration of a parallel loop writes its own.
static BufferElement freshPlace(ProgramWriter &w, StringRef element,
                                int64_t lanes, bool writes) {
  Exprs subscripts;
  if (writes)
    for (const Region &region : w.parallel)
      for (KnownInteger variable : region.variables)
        subscripts.push_back(variable - std::min<int64_t>(variable.least(), 0));
  if (subscripts.empty()) {
    size_t rank = w.choices.among({1, 2, 1, 2, 1, 2, lanes > 1 ? 1 : 0});
    if (w.counters.size() > 2 && w.choices.chance(25))
      rank = 3;
    for (size_t axis = 0; axis < rank; ++axis)
      subscripts.push_back(subscriptFor(w, axis, rank));
  } else if (lanes > 1) {
    subscripts.push_back(w.number(0));
  }
  Ty type{Ty::MemRef, element};
  bool isDynamic = w.choices.wants("size.dynamic", 40);
  for (auto [axis, subscript] : llvm::enumerate(subscripts)) {
    int64_t span = axis + 1 == subscripts.size() ? lanes : 1;
    int64_t needed = subscript.most() + span;
    KnownInteger size = w.number(std::max(
        needed, w.choices.among<int64_t>({10, 12, needed + 2, needed})));
    if (isDynamic) {
      size = w.space.symbol(Values(valuationCount, 0));
      size->grows = true;
      makeRoom(w, size, subscript, span);
    }
    type.shape.push_back(size);
  }
  return {w.argument(type), subscripts};
}

/// In bounds and free of races. With `lanes` above 0 it is for a vector.
static BufferElement findPlace(ProgramWriter &w, StringRef element,
                               int64_t lanes, bool writes) {
  auto suits = [&](const Val &buffer) {
    const Ty &type = buffer.type;
    return type.kind == Ty::MemRef && type.element == element &&
           (lanes == 0 ||
            (type.rank() > 0 && type.stridesAndOffset()[type.rank() - 1] == 1));
  };
  int64_t span = std::max<int64_t>(lanes, 1);
  Vals known = inScope(w, suits);
  for (int attempt = 0; attempt < 4 && !known.empty(); ++attempt) {
    if (known.size() < 3 && w.choices.wants("access.new-buffer", 20))
      break;
    std::optional<BufferElement> place;
    if (!w.places.empty() && w.choices.wants("access.repeated", 20)) {
      place = w.choices.among(w.places);
      if (!suits(place->buffer) ||
          (lanes > 1 && !makeRoom(w, place->buffer.type.shape.back(),
                                  place->subscripts.back(), lanes)))
        continue;
    } else {
      place = placeIn(w, w.choices.among(known), span);
    }
    if (place && claim(w, *place, span, writes))
      return w.places.emplace_back(*place);
  }
  BufferElement place = freshPlace(
      w, element, lanes > 0 ? std::max<int64_t>(lanes, 2) : 1, writes);
  (void)claim(w, place, span, writes);
  return w.places.emplace_back(place);
}

namespace {
/// A place as the ops of one dialect spell it.
struct Address {
  Address(ProgramWriter &w, const BufferElement &place, bool isVector)
      : buffer(place.buffer) {
    bool isAffine = w.isAffine && !w.choices.wants("access.plain", 4) &&
                    llvm::none_of(place.subscripts, [](KnownInteger subscript) {
                      return subscript->role == IntegerNode::Opaque;
                    });
    prefix = isAffine   ? isVector ? "affine.vector_" : "affine."
             : isVector ? "vector."
                        : "memref.";
    subscripts =
        isAffine ? w.inlined(place.subscripts) : w.indices(place.subscripts);
  }
  Val load(ProgramWriter &w, const Ty &type) const {
    return w.op(type,
                type.kind == Ty::Scalar ? "$0load $1[$2] : &1"
                                        : "$0load $1[$2] : &1, $T",
                {prefix, buffer, subscripts});
  }
  void store(ProgramWriter &w, const Val &value) const {
    w.ops({},
          value.type.kind == Ty::Scalar ? "$0store $3, $1[$2] : &1"
                                        : "$0store $3, $1[$2] : &1, &3",
          {prefix, buffer, subscripts, value});
  }

  Val buffer;
  StringRef prefix;
  Words subscripts;
};
} // namespace

Val loadFrom(ProgramWriter &w, const BufferElement &place) {
  return Address(w, place, false).load(w, place.buffer.type.scalar());
}

void storeTo(ProgramWriter &w, const BufferElement &place, const Val &value) {
  Address(w, place, false).store(w, value);
}

static Address addressFor(ProgramWriter &w, const Ty &type, bool writes) {
  bool isVector = type.kind == Ty::Vector;
  return {w, findPlace(w, type.element, isVector ? type.volume() : 0, writes),
          isVector};
}

static Made loadOf(ProgramWriter &w, const Ty &type) {
  if (w.isPure ||
      (type.kind == Ty::Vector && (type.rank() != 1 || type.isBool())))
    return {};
  return addressFor(w, type, false).load(w, type);
}

/// A load whose subscript is data.
static Made indirectLoadOf(ProgramWriter &w, const Ty &type) {
  if (!w.mayTouchAll())
    return {};
  Ty index{Ty::Scalar, "index"};
  KnownInteger size = w.number(w.choices.among({4, 10}));
  Val table = bufferOf(w, {Ty::MemRef, type.element, {size}});
  Val raw = w.op(index, "arith.index_castui $0 : i8 to index",
                 {produceExact(w, index.of("i8"))});
  return w.op(
      type, "memref.load $0[$1] : &0",
      {table, w.op(index, "arith.remui $0, $1 : index", {raw, w.index(size)})});
}

/// A load from a clone of an argument. Nothing else sees the two, as neither
/// may be written afterwards.
static Made clonedLoadOf(ProgramWriter &w, const Ty &type) {
  if (!w.mayTouchAll())
    return {};
  KnownInteger size = w.number(w.choices.among({4, 1}));
  Val source = w.argument({Ty::MemRef, type.element, {size}});
  w.arguments.back().isShared = false;
  Val clone = w.op(source.type, "bufferization.clone $0 : $T to $T", {source});
  w.owned.push_back(clone);
  return loadFrom(w, {clone, {indexUpTo(w, size - 1)}});
}

static bool storeStatement(ProgramWriter &w) {
  Val value = produce(w, anyType(w, Ty::Scalar));
  addressFor(w, value.type, true).store(w, value);
  return true;
}

static bool writeUpdate(ProgramWriter &w, const Ty &type) {
  Address address = addressFor(w, type, true);
  Val old = address.load(w, type);
  address.store(w, applyBinary(w, old, produce(w, type)));
  return true;
}

/// An update that gives the old value. It claims its place as a store does, as
/// that value would otherwise depend on the order of a parallel loop's
/// iterations.
static Made atomicOf(ProgramWriter &w, const Ty &type) {
  if (w.isPure || type.isIndex())
    return {};
  Val value = produce(w, type);
  BufferElement place = findPlace(w, type.element, 0, true);
  Words subscripts = w.indices(place.subscripts);
  if (w.choices.chance(70)) {
    StringRef kind = anyReducer(w, type).op.drop_front(strlen("arith."));
    if (kind.ends_with("si") || kind.ends_with("ui"))
      kind = kind.drop_back();
    return w.op(type, "memref.atomic_rmw $0 $1, $2[$3] : ($T, &2) -> $T",
                {w.choices.chance(10) ? "assign" : kind, value, place.buffer,
                 subscripts});
  }
  Val old;
  std::string body = w.region([&] {
    old = w.parameter(type);
    w.end("memref.atomic_yield $0 : &0", {applyBinary(w, old, value)});
  });
  return w.op(type, "memref.generic_atomic_rmw $0[$1] : &0 {\n^bb0($2: $T):$3",
              {place.buffer, subscripts, old, body.substr(1)});
}

static bool prefetchStatement(ProgramWriter &w) {
  Address address = addressFor(w, anyType(w, Ty::Scalar), false);
  w.ops({}, "$0prefetch $1[$2], $3, locality<3>, data : &1",
        {address.prefix, address.buffer, address.subscripts,
         w.choices.among({"read", "write"})});
  writeStatement(w);
  return true;
}

static bool vectorStatement(ProgramWriter &w) {
  Ty type{Ty::Vector, anyElement(w), {anyLanes(w)}};
  if (type.isBool())
    return false;
  if (w.choices.chance(40))
    return writeUpdate(w, type);
  Val value = produce(w, type);
  addressFor(w, type, true).store(w, value);
  return true;
}

ArrayRef<Producer> accessProducers() {
  static constexpr Producer table[] = {
      {"access.load", 130, scalars, loadOf},
      {"access.indirect", 2, scalars, indirectLoadOf},
      {"access.atomic", 1, scalars, atomicOf},
      {"access.cloned", 1, scalars, clonedLoadOf},
      {"access.vector-load", 20, vectors, loadOf}};
  return table;
}

ArrayRef<StatementKind> accessStatements() {
  static constexpr StatementKind table[] = {
      {"statement.store", 60, storeStatement},
      {"statement.update", 35,
       [](ProgramWriter &w) { return writeUpdate(w, anyType(w, Ty::Scalar)); }},
      {"statement.prefetch", 1, prefetchStatement},
      {"statement.vector-store", 3, vectorStatement}};
  return table;
}

} // namespace nform::fuzz::synth
