#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

Val frozen(Val buffer) {
  for (KnownInteger size : buffer.type.shape)
    size->grows = false;
  return buffer;
}

/// Writes an op that gives a view of `source`, and puts that in scope.
static Val writeView(ProgramWriter &w, const Val &source, const Ty &type,
                     StringRef format, Pieces pieces) {
  Val view = w.op(type, format, pieces);
  view.roots = source.roots;
  view.level = source.level;
  return w.values.emplace_back(view);
}

/// Whether the verifier takes `kept` for what a subview leaves of `all`. It
/// drops the first unit dimensions whose strides are to spare, whatever the
/// shape.
static bool verifierKeeps(ArrayRef<KnownInteger> sizes, Numbers all,
                          ArrayRef<int64_t> kept) {
  if (llvm::count_if(sizes, [](KnownInteger size) { return size.is(1); }) ==
      std::ssize(all) - std::ssize(kept))
    return true;
  int64_t *stride = all.begin();
  for (KnownInteger size : sizes)
    stride =
        size.is(1) && llvm::count(all, *stride) > llvm::count(kept, *stride)
            ? all.erase(stride)
            : stride + 1;
  return ArrayRef(all) == kept;
}

Val subviewOf(ProgramWriter &w, const Val &buffer, const Window &window,
              const Exprs &shape) {
  Numbers outer = buffer.type.stridesAndOffset();
  Ty type = buffer.type.shaped(shape);
  int64_t offset = outer.back();
  Numbers strides;
  bool isLastKept = false;
  for (auto [axis, size] : llvm::enumerate(window.sizes)) {
    int64_t skipped = staticProduct(window.offsets[axis].shown(), outer[axis]);
    offset = ShapedType::isDynamic(offset) || ShapedType::isDynamic(skipped)
                 ? ShapedType::kDynamic
                 : offset + skipped;
    strides.push_back(staticProduct(window.strides[axis].shown(), outer[axis]));
    isLastKept = type.layout.size() < shape.size() &&
                 shape[type.layout.size()].shown() == size.shown();
    if (isLastKept)
      type.layout.push_back(strides.back());
  }
  Ty vague = buffer.type;
  vague.layout.assign(outer.size(), ShapedType::kDynamic);
  if (isLastKept)
    vague.layout[vague.rank() - 1] = outer[vague.rank() - 1];
  // With dynamic strides, any choice of dimensions gives the same type.
  if (vague.layout != outer &&
      !verifierKeeps(window.sizes, strides, type.layout))
    return subviewOf(
        w, writeView(w, buffer, vague, "memref.cast $0 : &0 to $T", {buffer}),
        window, shape);
  type.layout.push_back(offset);
  Val source = buffer;
  for (KnownInteger part : llvm::concat<const KnownInteger>(
           window.offsets, window.sizes, window.strides))
    source.level = std::max(source.level, part->level);
  return writeView(w, source, type, "memref.subview $0$1 : &0 to $T",
                   {buffer, spellWindow(w, window)});
}

/// Stores to each element, in loops if the program has no linalg ops.
static void initialize(ProgramWriter &w, const Val &buffer,
                       Exprs subscripts = {}) {
  const Ty &type = buffer.type;
  llvm::SaveAndRestore spent(w.fuel, 0);
  if (subscripts.size() < type.rank() && type.isStatic() &&
      type.volume() <= 4 && w.choices.wants("buffer.listed", 15)) {
    subscripts.emplace_back();
    for (int64_t at = 0; at < type.shape[subscripts.size() - 1].value(); ++at) {
      subscripts.back() = w.number(at);
      initialize(w, buffer, subscripts);
    }
  } else if (subscripts.empty() && w.choices.wants("linalg.fill", 70)) {
    w.ops({}, "linalg.fill ins($0 : &0) outs($1 : &1)",
          {produce(w, type.scalar()), buffer});
  } else if (subscripts.size() < type.rank()) {
    writeLoop(w, rangeUpTo(w, type.shape[subscripts.size()]), {},
              [&](KnownInteger counter, const Vals &) {
                subscripts.push_back(counter);
                initialize(w, buffer, subscripts);
                return Vals();
              });
  } else {
    bool isAffine =
        w.isAffine && llvm::none_of(subscripts, [](KnownInteger subscript) {
          return subscript->role == IntegerNode::Opaque;
        });
    w.ops({}, "$0.store $1, $2[$3] : &2",
          {isAffine ? "affine" : "memref", produce(w, type.scalar()), buffer,
           w.indices(subscripts)});
  }
}

static Val allocationOf(ProgramWriter &w, const Ty &type, bool isOverwritten) {
  bool isOnStack = w.choices.wants("memref.alloca", 35);
  bool isInBytes = !type.isBool() && w.choices.wants("memref.view", 3);
  int64_t shift = isInBytes ? 8 * w.choices.below(2) : 0;
  Ty own = type;
  if (isInBytes)
    own = {Ty::MemRef, "i8", {w.number(shift + 8 * type.volume())}};
  Val storage = w.op(
      own, isOnStack ? "memref.alloca($0) $1: $T" : "memref.alloc($0) $1: $T",
      {w.dynamic(own.shape), isInBytes ? "{alignment = 8} " : ""});
  Val buffer = storage;
  if (isInBytes)
    buffer = w.op(type, "memref.view $0[$1][$2] : &0 to $T",
                  {storage, w.index(w.number(shift)), w.dynamic(type.shape)});
  buffer.roots = w.newRoot();
  // The last bit may stand for a shared buffer too.
  for (Region &region : w.parallel)
    region.shared &= ~(buffer.roots << 1 >> 1);
  if (!isOnStack && w.choices.wants("memref.dealloc", 70))
    w.owned.push_back(storage);
  if (isOverwritten)
    return buffer;
  if (w.mayTouchAll() && w.choices.wants("memref.copy", 35))
    w.ops({}, "memref.copy $0, $1 : &0 to &1", {bufferOf(w, type), buffer});
  else if (!w.mayPoison() || w.choices.chance(80))
    initialize(w, buffer);
  return w.values.emplace_back(buffer);
}

static Made globalOf(ProgramWriter &w, const Ty &type) {
  if (!type.isStatic() || type.volume() == 0)
    return {};
  std::string name = "@global" + w.freshName().substr(1);
  w.declarations += fill("memref.global $0 : $1 = dense<$2>\n",
                         {name, type, literalOf(w.choices, type)});
  // A second name for it is one more way to alias.
  Val source{"", type, w.newRoot()};
  if (w.choices.chance(50))
    writeView(w, source, type, "memref.get_global $0 : $T", {name});
  return writeView(w, source, type, "memref.get_global $0 : $T", {name});
}

static Made reshapedOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  needs.isIdentity = true;
  bool expands = w.choices.chance(50);
  Regrouping plan =
      expands ? mergeDimensions(w, type.shape) : splitDimensions(w, type.shape);
  if (plan.fewer.size() == plan.more.size())
    return {};
  Val source =
      bufferOf(w, type.shaped(expands ? plan.fewer : plan.more), needs);
  if (expands)
    return writeView(
        w, source, type,
        "memref.expand_shape $0 [$1] output_shape [$2] : &0 into $T",
        {source, plan.groups, w.mixed(type.shape)});
  return writeView(w, source, type,
                   "memref.collapse_shape $0 [$1] : &0 into $T",
                   {source, plan.groups});
}

static Made transposedOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  Numbers order = anyPermutation(w.choices, type.rank());
  Val source = bufferOf(
      w, type.shaped(permuted(type.shape, invertPermutationVector(order))),
      needs);
  Numbers strides = source.type.stridesAndOffset();
  Ty result = type;
  Words from, to;
  for (auto [axis, taken] : llvm::enumerate(order)) {
    result.layout.push_back(strides[taken]);
    from.push_back("d" + std::to_string(axis));
    to.push_back("d" + std::to_string(taken));
  }
  result.layout.push_back(strides.back());
  return writeView(w, source, result,
                   "memref.transpose $0 ($1) -> ($2) : &0 to $T",
                   {source, from, to});
}

static Made castOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  Exprs shape = type.shape;
  for (KnownInteger &size : shape)
    if (size.least() == size.most() && size.least() > 0 && w.choices.chance(70))
      size = size.isStatic() ? size.hidden() : w.number(size.least());
  Ty result = type;
  if (!needs.isIdentity && w.choices.chance(40)) {
    result.layout.assign(type.rank() + 1, ShapedType::kDynamic);
    if (needs.hasUnitStride && type.rank() > 0)
      result.layout[type.rank() - 1] = 1;
  }
  needs.isIdentity |= result.layout.empty();
  Val source = bufferOf(w, type.shaped(shape), needs);
  return writeView(w, source, result, "memref.cast $0 : &0 to $T", {source});
}

static Made reinterpretedOf(ProgramWriter &w, const Ty &type,
                            BufferNeeds needs) {
  if (!type.isStatic() || type.volume() == 0)
    return {};
  Ty result = type;
  int64_t offset = w.choices.below(3), extent = 1;
  result.layout.assign(type.rank() + 1, offset);
  for (size_t axis = type.rank(); axis-- > 0;) {
    result.layout[axis] = extent;
    extent = extent * type.shape[axis].value() + w.choices.below(2);
  }
  // It counts from the start of the allocation, which only an argument shows.
  Val flat = w.argument(type.shaped({w.number(offset + extent)}));
  return writeView(w, flat, result,
                   "memref.reinterpret_cast $0 to offset: [$1], sizes: [$2], "
                   "strides: [$3] : &0 to $T",
                   {flat, offset, w.mixed(type.shape),
                    Numbers(ArrayRef(result.layout).drop_back())});
}

static Made selectedOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  needs.isIdentity = true;
  Val a = bufferOf(w, type, needs), b = bufferOf(w, type, needs);
  return writeView(w, {"", type, a.roots | b.roots, false, w.space.level()},
                   type,
                   w.choices.chance(60) ? "arith.select $0, $1, $2 : $T"
                                        : "scf.if $0 -> $T {\nscf.yield $1 : "
                                          "$T\n} else {\nscf.yield $2 : $T\n}",
                   {produceExact(w, {Ty::Scalar, "i1"}), a, b});
}

/// Another name for all of a buffer.
static Val renamedOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  Val source = bufferOf(w, type, needs);
  const Ty &own = source.type;
  switch (w.choices.below(4)) {
  case 0:
    return writeView(w, source, own, "memref.assume_alignment $0, 1 : $T",
                     {source});
  case 1:
    return writeView(w, source, own, "memref.distinct_objects $0 : $T",
                     {source});
  case 2: {
    std::string elsewhere = own.str();
    elsewhere.insert(elsewhere.size() - 1, ", 1");
    Val moved = w.op(own, "memref.memory_space_cast $0 : $T to $1",
                     {source, elsewhere});
    return writeView(w, source, own, "memref.memory_space_cast $0 : $1 to $T",
                     {moved, elsewhere});
  }
  default:
    break;
  }
  SmallVector<Ty> types(2 + 2 * own.rank(), Ty{Ty::Scalar, "index"});
  types[0] = own.shaped({});
  Vals parts =
      w.ops(types, "memref.extract_strided_metadata $0 : &0 -> $T", {source});
  // The offset and the strides are no data: a caller may choose them.
  w.values.resize(w.values.size() - (types.size() - 1));
  Numbers layout = own.stridesAndOffset();
  auto spell = [&](int64_t shown, size_t part) {
    return ShapedType::isStatic(shown) ? std::to_string(shown)
                                       : parts[part].name;
  };
  Words sizes, strides;
  for (auto [axis, size] : llvm::enumerate(own.shape)) {
    sizes.push_back(spell(size.shown(), 2 + axis));
    strides.push_back(spell(layout[axis], 2 + own.rank() + axis));
  }
  return writeView(w, source, own,
                   "memref.reinterpret_cast $0 to offset: [$1], sizes: [$2], "
                   "strides: [$3] : &0 to $T",
                   {parts[0], spell(layout.back(), 1), sizes, strides});
}

static Val partOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  Window window = windowAround(w, type.shape, needs.hasUnitStride);
  return subviewOf(w, bufferOf(w, type.shaped(window.whole), needs), window,
                   type.shape);
}

Val bufferOf(ProgramWriter &w, const Ty &wanted, BufferNeeds needs) {
  Ty type = wanted.as(Ty::MemRef);
  Vals known = inScope(w, [&](const Val &buffer) {
    const Ty &own = buffer.type;
    return own.matches(type) && !(buffer.roots & needs.avoid) &&
           (own.layout.empty() ||
            (!needs.isIdentity && (!needs.hasUnitStride || !own.rank() ||
                                   own.layout[own.rank() - 1] == 1)));
  });
  if (!known.empty() && w.choices.wants("buffer.reused", 55))
    return frozen(w.choices.among(known));

  bool isFixed = llvm::all_of(
      type.shape, [](KnownInteger size) { return size->level == 0; });
  bool isOverwritten = std::exchange(needs.isOverwritten, false);
  unsigned views = w.depth < 4 && type.volume() < 200 && type.rank() < 5;
  unsigned strided = views && !needs.isIdentity;
  llvm::SaveAndRestore deeper(w.depth, w.depth + 1);
  Made made;
  switch (w.choices.choose(
      {{"buffer.argument", 60},
       {"memref.alloc", type.volume() * w.space.size() < 3000 ? 18U : 0U},
       {"memref.subview", strided * 25},
       {"memref.reshape", views * 8},
       {"memref.transpose",
        strided && !needs.hasUnitStride && type.rank() > 1 ? 4U : 0U},
       {"memref.cast", views * 5},
       {"memref.reinterpret_cast", strided * 3},
       {"memref.select", views * 2},
       {"memref.global", 2},
       {"memref.renamed", views * 3}})) {
  case 1:
    return allocationOf(w, type, isOverwritten);
  case 2:
    return partOf(w, type, needs);
  case 3:
    made = reshapedOf(w, type, needs);
    break;
  case 4:
    return *transposedOf(w, type, needs);
  case 5:
    return *castOf(w, type, needs);
  case 6:
    made = reinterpretedOf(w, type, needs);
    break;
  case 7:
    return *selectedOf(w, type, needs);
  case 8:
    made = globalOf(w, type);
    break;
  case 9:
    return renamedOf(w, type, needs);
  default:
    break;
  }
  if (made)
    return *made;
  if (isFixed && !needs.isIdentity && type.rank() > 0 &&
      w.choices.wants("buffer.strided", 5)) {
    // Rows with a gap between them, of a length that the type may not show.
    type.layout.assign(type.rank() + 1, ShapedType::kDynamic);
    type.layout[type.rank() - 1] = 1;
    if (type.isStatic() && w.choices.chance(60)) {
      for (size_t axis = type.rank() - 1; axis > 0; --axis)
        type.layout[axis - 1] =
            type.layout[axis] * type.shape[axis].value() + 1;
      type.layout.back() = w.choices.below(3);
    }
  }
  if (isFixed)
    return w.argument(type);
  return needs.isIdentity || w.depth > 5 ? allocationOf(w, type, false)
                                         : partOf(w, type, needs);
}

Val operandOf(ProgramWriter &w, const Ty &type, BufferNeeds needs) {
  return type.kind == Ty::MemRef ? bufferOf(w, type, needs) : produce(w, type);
}

/// One in scope, so that it meets other accesses, or else a new one.
static Val anyBuffer(ProgramWriter &w) {
  Vals known = inScope(w, [](const Val &value) {
    return value.type.kind == Ty::MemRef && value.type.volume() <= 200;
  });
  if (!known.empty() && w.choices.chance(55))
    return frozen(w.choices.among(known));
  return bufferOf(w, anyType(w, Ty::MemRef));
}

static bool viewStatement(ProgramWriter &w) {
  Val buffer = anyBuffer(w);
  if (buffer.type.layout.empty() && buffer.type.rank() > 1 &&
      w.choices.chance(25)) {
    Regrouping plan = mergeDimensions(w, buffer.type.shape);
    if (plan.fewer.size() < plan.more.size())
      writeView(w, buffer, buffer.type.shaped(plan.fewer),
                "memref.collapse_shape $0 [$1] : &0 into $T",
                {buffer, plan.groups});
  } else if (buffer.type.rank() > 0) {
    Window window = windowIn(w, buffer.type.shape);
    subviewOf(w, buffer, window, sliceShape(w, window));
  }
  writeStatement(w);
  return true;
}

static bool scratchStatement(ProgramWriter &w) {
  Ty type = anyType(w, Ty::MemRef);
  if (w.choices.chance(30))
    type.shape.clear();
  if (type.volume() * static_cast<int64_t>(w.space.size()) > 1500)
    return false;
  auto use = [&] {
    allocationOf(w, type, false);
    writeBlock(w);
  };
  if (w.choices.wants("memref.alloca_scope", 10))
    w.ops({}, "memref.alloca_scope $0", {w.region(use)});
  else
    use();
  return true;
}

static bool copyStatement(ProgramWriter &w) {
  if (!w.mayTouchAll())
    return false;
  Val source = anyBuffer(w);
  Val target =
      bufferOf(w, source.type, {.avoid = source.roots, .isOverwritten = true});
  w.ops({}, "memref.copy $0, $1 : &0 to &1", {source, target});
  w.values.push_back(target);
  return true;
}

/// Puts a buffer in scope that was longer at first.
static bool reallocStatement(ProgramWriter &w) {
  if (!w.mayTouchAll())
    return false;
  Ty type{Ty::MemRef, anyElement(w), {anyExtent(w)}};
  Val first = w.op(type, "memref.alloc($0) : $T", {w.dynamic(type.shape)});
  initialize(w, first);
  KnownInteger kept = indexUpTo(w, type.shape[0]);
  if (kept.is(0))
    kept = type.shape[0];
  Val buffer = w.op(type.shaped({kept}),
                    kept.isStatic() ? "memref.realloc $0 : &0 to $T"
                                    : "memref.realloc $0($1) : &0 to $T",
                    {first, w.dynamic(kept)});
  buffer.roots = w.newRoot();
  if (w.choices.wants("memref.dealloc", 70))
    w.owned.push_back(buffer);
  w.values.push_back(buffer);
  writeBlock(w);
  return true;
}

static bool linalgStatement(ProgramWriter &w) {
  if (!w.mayTouchAll())
    return false;
  writeLinalg(w, anyBuffer(w));
  return true;
}

/// Passes a buffer to a function that changes it.
static bool callStatement(ProgramWriter &w) {
  if (!w.mayTouchAll())
    return false;
  Val buffer = anyBuffer(w);
  std::string name = "@change" + w.freshName().substr(1);
  if (!w.allowsPoison && w.choices.wants("call.external", 30))
    w.declarations += fill("func.func private $0(&1)\n", {name, buffer});
  else if (buffer.type.volume() > 0 &&
           llvm::all_of(buffer.type.shape,
                        [](KnownInteger size) { return size.least() > 0; }))
    w.declarations +=
        fill("func.func private $0(%m: &1) {\n%c0 = arith.constant 0 : index\n"
             "%x = memref.load %m[$2] : &1\n%y = arith.add$3 %x, %x : $4\n"
             "memref.store %y, %m[$2] : &1\nreturn\n}\n",
             {name, buffer, Words(buffer.type.rank(), "%c0"),
              buffer.type.isFloat() ? "f" : "i", buffer.type.element});
  else
    return true;
  w.ops({}, "func.call $0($1) : (&1) -> ()", {name, buffer});
  return true;
}

ArrayRef<StatementKind> bufferStatements() {
  static constexpr StatementKind table[] = {
      {"statement.view", 5, viewStatement},
      {"statement.scratch", 5, scratchStatement},
      {"statement.copy", 2, copyStatement},
      {"statement.realloc", 1, reallocStatement},
      {"statement.call", 1, callStatement},
      {"statement.linalg", 5, linalgStatement}};
  return table;
}

} // namespace nform::fuzz::synth
