#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

/// Over all valuations. It bounds the time of writing and of running.
constexpr int64_t maxPoints = 700;

static KnownInteger extremeOf(IntegerNode::Kind kind,
                              ArrayRef<KnownInteger> exprs) {
  KnownInteger extreme = exprs.front();
  for (KnownInteger other : exprs.drop_front())
    extreme = extreme.with(kind, other);
  return extreme;
}

static int64_t pointsOf(ProgramWriter &w, const Range &range) {
  KnownInteger iterations = (extremeOf(IntegerNode::Min, range.highs) -
                             extremeOf(IntegerNode::Max, range.lows))
                                .with(IntegerNode::CeilDiv, range.step);
  int64_t count = 0;
  for (int64_t own : w.space.valuesOf(iterations))
    count += std::max<int64_t>(own, 0);
  return count;
}

bool isAffordable(ProgramWriter &w, const Range &range) {
  return pointsOf(w, range) <= maxPoints;
}

Range rangeUpTo(ProgramWriter &w, KnownInteger high, int64_t step) {
  return {{w.number(0)}, {high}, w.number(step)};
}

static KnownInteger anyBound(ProgramWriter &w, bool isHigh) {
  unsigned nested = !w.counters.empty();
  switch (w.choices.choose({{"bound.constant", isHigh ? 35U : 20U},
                            {"bound.symbol", isHigh ? 35U : 6U},
                            {"bound.size", isHigh ? 12U : 0U},
                            {"bound.triangular", nested * 15},
                            {"bound.expression", 6}})) {
  case 0:
    return w.number(isHigh ? w.choices.among({4, 2, 3, 8, 5, 6, 1, 7, 10})
                           : w.choices.among({1, 2, 3, -2, 5}));
  case 1: {
    KnownInteger symbol = anySymbol(w);
    return symbol + w.choices.among({0, 0, 0, -1, 1});
  }
  case 2:
    return anyExtent(w);
  case 3: {
    KnownInteger outer = w.choices.among(w.counters);
    return outer + w.choices.among({0, 1, isHigh ? 3 : -1});
  }
  default:
    return anyIndex(w, w.choices.between(0, 2));
  }
}

Range anyRange(ProgramWriter &w) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    // Loops over one range are the ones that fuse.
    bool isRepeated =
        !w.ranges.empty() && w.choices.wants("loop.same-range", 45);
    Range range = isRepeated ? w.choices.among(w.ranges)
                             : rangeUpTo(w, anyBound(w, true));
    if (!isRepeated) {
      if (w.choices.wants("loop.offset", 30))
        range.lows[0] = anyBound(w, false);
      if (w.choices.wants("loop.min-bound", 7))
        range.highs.push_back(anyBound(w, true));
      if (w.choices.wants("loop.max-bound", 4))
        range.lows.push_back(anyBound(w, false));
      if (w.choices.wants("loop.strided", 22))
        range.step = !w.isAffine && w.choices.wants("loop.symbolic-step", 25)
                         ? positiveSymbol(w)
                         : w.number(w.choices.among({2, 3, 4}));
    }
    int64_t count = pointsOf(w, range);
    if (count > maxPoints || (count == 0 && !w.choices.wants("loop.dead", 10)))
      continue;
    // Only at the top are its parts sure to be in scope and defined later on.
    bool isPortable =
        llvm::all_of(llvm::concat<KnownInteger>(range.lows, range.highs),
                     [&](KnownInteger bound) {
                       return bound->level == 0 &&
                              bound->role == IntegerNode::Symbol &&
                              (w.space.level() == 0 ||
                               bound->kind <= IntegerNode::Variable ||
                               (bound->kind == IntegerNode::Add &&
                                bound->left->kind == IntegerNode::Variable &&
                                bound->right->kind == IntegerNode::Constant));
                     });
    if (!isRepeated && isPortable && range.step.isStatic())
      w.ranges.push_back(range);
    return range;
  }
  return rangeUpTo(w, w.number(2 * w.space.size() <= maxPoints ? 2 : 1));
}

KnownInteger enterLoop(ProgramWriter &w, const Range &range, std::string name,
                       IntegerNode::Role role) {
  KnownInteger low = extremeOf(IntegerNode::Max, range.lows),
               high = extremeOf(IntegerNode::Min, range.highs);
  std::vector<unsigned> parents;
  Values values;
  for (size_t point = 0; point < w.space.size(); ++point)
    for (int64_t at = w.space.at(low, point); at < w.space.at(high, point);
         at += w.space.at(range.step, point)) {
      parents.push_back(point);
      values.push_back(at);
    }
  w.space.enter(parents);
  return w.counters.emplace_back(
      w.space.variable(std::move(name), role, std::move(values)));
}

namespace {
/// What all spellings of a sequential loop share.
struct LoopText {
  /// Writes the body, which ends in `yield` of `first` and the carried values.
  void write(ProgramWriter &w, const Range &range, const Vals &inits,
             LoopBody body, IntegerNode::Role role, StringRef yield,
             function_ref<void(KnownInteger)> start = nullptr,
             function_ref<Val()> first = nullptr);

  std::string counter, body;
  Vals carried;
  /// `%carried = %init`, for each.
  Words bindings;
  SmallVector<Ty> types;
  std::string iterArguments() const {
    return carried.empty()
               ? ""
               : fill(" iter_args($0) -> (&1)", {bindings, carried});
  }
};
} // namespace

void LoopText::write(ProgramWriter &w, const Range &range, const Vals &inits,
                     LoopBody writeBody, IntegerNode::Role role,
                     StringRef yield, function_ref<void(KnownInteger)> start,
                     function_ref<Val()> first) {
  counter = w.freshName();
  body = w.region([&] {
    KnownInteger variable = enterLoop(w, range, counter, role);
    for (const Val &init : inits) {
      carried.push_back(w.parameter(init.type));
      bindings.push_back(carried.back().name + " = " + init.name);
      types.push_back(init.type);
    }
    if (start)
      start(variable);
    Vals next = writeBody(variable, carried);
    if (first)
      next.insert(next.begin(), first());
    w.end(next.empty() ? "" : "$0 $1 : &1", {yield, next});
    w.space.leave();
  });
}

static Vals writeWhile(ProgramWriter &w, const Range &range, const Vals &inits,
                       LoopBody body) {
  Ty index{Ty::Scalar, "index"};
  KnownInteger high = extremeOf(IntegerNode::Min, range.highs);
  bool isInclusive = w.choices.chance(20);
  std::string from = w.index(extremeOf(IntegerNode::Max, range.lows)),
              to = w.index(high - isInclusive), step = w.index(range.step);
  LoopText loop;
  loop.write(w, range, inits, body, IntegerNode::Opaque, "scf.yield", nullptr,
             [&] {
               return w.op(index, "arith.addi $0, $1$2 : index",
                           {loop.counter, step,
                            w.choices.among({"", " overflow<nsw>"})});
             });
  // The two regions may use the same names.
  Vals state = {{loop.counter, index}};
  llvm::append_range(state, loop.carried);
  loop.bindings.insert(loop.bindings.begin(), loop.counter + " = " + from);
  loop.types.insert(loop.types.begin(), index);
  std::string test = w.region([&] {
    w.end("scf.condition($0) $1 : &1",
          {w.op(index.of("i1"), "arith.cmpi $0, $1, $2 : index",
                {isInclusive ? "sle" : "slt", loop.counter, to}),
           state});
  });
  Words heads;
  for (const Val &value : state)
    heads.push_back(fill("$0: &0", {value}));
  Vals results =
      w.ops(loop.types, "scf.while ($0) : ($T) -> ($T) $1 do {\n^bb0($2):$3",
            {loop.bindings, test, heads, loop.body.substr(1)});
  results.erase(results.begin());
  return results;
}

Vals writeLoop(ProgramWriter &w, const Range &range, const Vals &inits,
               LoopBody body) {
  LoopText loop;
  bool fitsAffine =
      range.step.isStatic() &&
      llvm::none_of(
          llvm::concat<const KnownInteger>(range.lows, range.highs),
          [](KnownInteger e) { return e->role == IntegerNode::Opaque; });
  if (w.isAffine && fitsAffine) {
    w.choices.tag("affine.for");
    std::string low = w.mapOf(range.lows), high = w.mapOf(range.highs);
    loop.write(w, range, inits, body, IntegerNode::Dimension, "affine.yield");
    return w.ops(loop.types, "affine.for $0 = max $1 to min $2 step $3$4 $5",
                 {loop.counter, low, high, range.step.value(),
                  loop.iterArguments(), loop.body});
  }
  if (w.choices.wants("scf.while", 6))
    return writeWhile(w, range, inits, body);

  w.choices.tag("scf.for");
  Exprs limits = {extremeOf(IntegerNode::Max, range.lows),
                  extremeOf(IntegerNode::Min, range.highs), range.step};
  Words names = w.indices(limits);
  bool isUnsigned = limits[0].least() >= 0 && limits[1].least() >= 0 &&
                    w.choices.wants("loop.unsigned", 3);
  StringRef type = "index";
  if (w.choices.wants("loop.narrow", 8)) {
    bool isSmall = llvm::all_of(limits, [](KnownInteger limit) {
      return limit.least() > -60 && limit.most() < 60;
    });
    type = isSmall ? w.choices.among({"i32", "i8", "i64"}) : "i32";
    for (auto [limit, name] : llvm::zip(limits, names))
      name = limit.isStatic()
                 ? w.op({Ty::Scalar, type}, "arith.constant $0 : $T",
                        {limit.value()})
                       .name
                 : w.op({Ty::Scalar, type}, "arith.index_cast $0 : index to $T",
                        {name})
                       .name;
  }
  loop.write(w, range, inits, body, IntegerNode::Opaque, "scf.yield",
             [&](KnownInteger counter) {
               if (type == "index")
                 return;
               w.values.push_back({loop.counter, {Ty::Scalar, type}});
               counter->name = w.op({Ty::Scalar, "index"},
                                    "arith.index_cast $0 : $1 to index",
                                    {loop.counter, type})
                                   .name;
             });
  return w.ops(loop.types, "scf.for $0$1 = $2 to $3 step $4$5 : $6 $7",
               {isUnsigned ? "unsigned " : "", loop.counter, names[0], names[1],
                names[2], loop.iterArguments(), type, loop.body});
}

void writeBlock(ProgramWriter &w) {
  do
    writeStatement(w);
  while (w.fuel > 0 && w.choices.wants("block.longer", 35));
}

static bool nestStatement(ProgramWriter &w) {
  if (w.counters.size() > 3)
    return false;
  writeLoop(w, anyRange(w), {}, [&](KnownInteger, const Vals &) {
    if (w.counters.size() > 2 || !w.choices.wants("loop.perfect", 35))
      writeBlock(w);
    else
      nestStatement(w);
    return Vals();
  });
  return true;
}

/// A loop with a second counter, which it carries or keeps in memory.
static bool countingStatement(ProgramWriter &w) {
  if (w.counters.size() > 2)
    return false;
  Ty index{Ty::Scalar, "index"};
  Range range = anyRange(w);
  KnownInteger start = w.number(w.choices.below(3));
  int64_t stride = w.choices.among({1, 2, -1});
  Vals inits = {{w.index(start), index}};
  Made cell;
  if (w.choices.wants("index.stored", 50)) {
    cell = w.op(index.as(Ty::MemRef), "memref.alloca() : $T");
    w.ops({}, "memref.store $0, $1[] : &1", {inits.pop_back_val(), *cell});
  }
  writeLoop(w, range, inits, [&](KnownInteger counter, const Vals &carried) {
    Val now = cell ? w.op(index, "memref.load $0[] : &0", {*cell}) : carried[0];
    KnownInteger iteration = (counter - extremeOf(IntegerNode::Max, range.lows))
                                 .with(IntegerNode::FloorDiv, range.step);
    w.counters.push_back(
        w.space.variable(now.name, IntegerNode::Opaque,
                         w.space.valuesOf(start + iteration * stride)));
    writeBlock(w);
    Val next = w.op(index, "arith.addi $0, $1 : index",
                    {now, w.index(w.number(stride))});
    if (cell)
      w.ops({}, "memref.store $0, $1[] : &1", {next, *cell});
    return cell ? Vals() : Vals{next};
  });
  return true;
}

static Made carriedOf(ProgramWriter &w, const Ty &type) {
  if (w.counters.size() > 2)
    return {};
  Vals inits = {produce(w, type)};
  while (inits.size() < 3 && w.choices.wants("loop.more-carried", 30))
    inits.push_back(produce(w, type));
  return w.choices.among(
      writeLoop(w, anyRange(w), inits, [&](KnownInteger, const Vals &carried) {
        if (!w.isPure && w.choices.wants("loop.carries-and-stores", 15))
          writeStatement(w);
        Vals next;
        for (const Val &own : carried) {
          switch (w.choices.choose({{"carry.reduction", 40},
                                    {"carry.recurrence", 25},
                                    {"carry.fresh", 15},
                                    {"carry.another", 15}})) {
          case 0:
            next.push_back(applyReducer(w, own, produce(w, type)));
            break;
          case 1:
            next.push_back(applyBinary(w, produce(w, type), own));
            break;
          case 2:
            next.push_back(produce(w, type));
            break;
          default:
            next.push_back(w.choices.among(carried));
          }
        }
        return next;
      }));
}

/// An `if` with these results, whose branches `body` writes.
static Vals writeIf(ProgramWriter &w, ArrayRef<Ty> types,
                    function_ref<Vals()> body) {
  // By point, whether each branch may run.
  std::array<std::vector<unsigned>, 2> taken;
  std::string head;
  bool isOnData = w.choices.wants("if.on-data", w.isAffine ? 20 : 45);
  Exprs tests;
  SmallVector<StringRef> relations;
  if (isOnData)
    head = "scf.if " + produceExact(w, {Ty::Scalar, "i1"}).name;
  while (!isOnData && (tests.empty() || (w.isAffine && w.choices.chance(25)))) {
    KnownInteger test = anyIndex(w, w.choices.between(0, 2));
    // A test that some iterations pass and others fail.
    test = test - w.choices.between(test.least(), test.most());
    tests.push_back(w.choices.chance(40) ? test * -1 : test);
    relations.push_back(w.choices.chance(25) ? " == 0" : " >= 0");
  }
  bool isAffine =
      !isOnData && w.isAffine && llvm::none_of(tests, [](KnownInteger e) {
        return e->role == IntegerNode::Opaque;
      });
  if (isAffine) {
    head = "affine.if " + w.setOf(tests, relations);
  } else if (!isOnData) {
    tests.resize(1);
    head = "scf.if " + w.op({Ty::Scalar, "i1"}, "arith.cmpi $0, $1, $2 : index",
                            {relations[0] == " == 0" ? "eq" : "sge",
                             w.index(tests[0]), w.index(w.number(0))})
                           .name;
  }
  for (size_t point = 0; point < w.space.size(); ++point) {
    bool holds = true;
    for (auto [test, relation] : llvm::zip(tests, relations)) {
      int64_t value = w.space.at(test, point);
      holds &= relation == " == 0" ? value == 0 : value >= 0;
    }
    if (holds)
      taken[0].push_back(point);
    if (!holds || isOnData)
      taken[1].push_back(point);
  }
  auto branch = [&](ArrayRef<unsigned> points) {
    return w.region([&] {
      w.space.enter(points);
      Vals results = body();
      w.end(results.empty() ? "" : "$0.yield $1 : &1",
            {isAffine ? "affine" : "scf", results});
      w.space.leave();
    });
  };
  std::string text = branch(taken[0]);
  if (!types.empty() || w.choices.wants("if.else", 35))
    text += " else " + branch(taken[1]);
  return w.ops(types, types.empty() ? "$0 $1" : "$0 -> ($T) $1", {head, text});
}

static bool ifStatement(ProgramWriter &w) {
  writeIf(w, {}, [&] {
    writeBlock(w);
    return Vals();
  });
  return true;
}

static Made branchOf(ProgramWriter &w, const Ty &type) {
  SmallVector<Ty> types(w.choices.chance(25) ? 2 : 1, type);
  return w.choices.among(writeIf(w, types, [&] {
    return llvm::map_to_vector<2>(
        types, [&](const Ty &one) { return produce(w, one); });
  }));
}

static Made switchOf(ProgramWriter &w, const Ty &type) {
  std::string selector = w.index(anyIndex(w, 1)), cases;
  auto branch = [&] {
    return w.region([&] { w.end("scf.yield $0 : &0", {produce(w, type)}); });
  };
  for (int64_t label = w.choices.below(3); label < 6;
       label += w.choices.between(2, 5))
    cases += fill("case $0 $1\n", {label, branch()});
  return w.op(type, "scf.index_switch $0 -> $T\n$1default $2",
              {selector, cases, branch()});
}

static Made executedOf(ProgramWriter &w, const Ty &type) {
  return w.op(type, "scf.execute_region -> $T $0", {w.region([&] {
                w.end("scf.yield $0 : &0", {produce(w, type)});
              })});
}

/// A call of a new function without effects.
static Made calledOf(ProgramWriter &w, const Ty &type) {
  if (!type.isStatic() || !w.declarations.empty() || w.isPure)
    return {};
  ProgramWriter callee(w.choices);
  callee.fuel = 2;
  callee.isPure = true;
  callee.elements = w.elements;
  callee.extents = {callee.number(2), callee.number(3)};
  Ty own = type;
  for (KnownInteger &size : own.shape)
    size = callee.number(size.value());
  Vals results = {produce(callee, own)};
  if (w.choices.chance(30))
    results.push_back(produce(callee, own));
  w.declarations = callee.function("private @callee", results);

  if (w.choices.wants("call.unused", 5))
    return produce(w, type);
  Vals operands;
  for (const ProgramWriter::Argument &given : callee.arguments) {
    Ty needed = given.value.type;
    for (KnownInteger &size : needed.shape)
      size = size.isStatic() ? w.number(size.value())
                             : w.space.symbol(size->values);
    operands.push_back(given.pinned.empty() ? produceExact(w, needed)
                                            : w.argument(needed, given.pinned));
  }
  return w.ops(SmallVector<Ty>(results.size(), type),
               "func.call @callee($0) : (&0) -> ($T)", {operands})[0];
}

ArrayRef<Producer> controlProducers() {
  static constexpr Producer table[] = {
      {"control.carried", 14, anyValues, carriedOf},
      {"control.if", 10, anyValues, branchOf},
      {"control.switch", 1, anyValues, switchOf},
      {"control.region", 1, anyValues, executedOf},
      {"control.call", 2, anyValues, calledOf}};
  return table;
}

/// An assertion that holds wherever it is reached.
static bool assertStatement(ProgramWriter &w) {
  KnownInteger tested = anyIndex(w, 1);
  Val holds = w.op({Ty::Scalar, "i1"}, "arith.cmpi sge, $0, $1 : index",
                   {w.index(tested), w.index(w.number(tested.least()))});
  w.ops({}, "cf.assert $0, \"too small\"", {holds});
  writeStatement(w);
  return true;
}

ArrayRef<StatementKind> controlStatements() {
  static constexpr StatementKind table[] = {
      {"statement.loop", 45, nestStatement},
      {"statement.counting-loop", 2, countingStatement},
      {"statement.assert", 1, assertStatement},
      {"statement.if", 14, ifStatement}};
  return table;
}

} // namespace nform::fuzz::synth
