#include "fuzz/generate/program/Parts.h"

#include <numeric>

namespace nform::fuzz::synth {

StringRef anyElement(ProgramWriter &w) {
  return w.choices.chance(25) ? w.choices.among(w.elements) : w.elements[0];
}

KnownInteger anyExtent(ProgramWriter &w) {
  return w.choices.wants("size.unit", 12) ? w.number(1)
                                          : w.choices.among(w.extents);
}

Ty anyType(ProgramWriter &w, Ty::Kind kind) {
  Ty type{kind, anyElement(w)};
  if (kind == Ty::Scalar)
    return type;
  unsigned rank = w.choices.choose({{"rank.1", 25},
                                    {"rank.2", 50},
                                    {"rank.3", 15},
                                    {"rank.4", kind == Ty::Vector ? 1U : 6U},
                                    {"rank.0", 2}});
  for (unsigned axis = 0; axis < (rank + 1) % 5; ++axis) {
    KnownInteger size = kind == Ty::Vector ? anyLanes(w) : anyExtent(w);
    type.shape.push_back(type.volume() * size.most() > 100 ? w.number(2)
                                                           : size);
  }
  return type;
}

Numbers anyPermutation(Choices &choices, size_t count) {
  Numbers order(count);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i + 1 < count; ++i)
    std::swap(order[i], order[i + choices.below(count - i)]);
  return order;
}

Exprs permuted(ArrayRef<KnownInteger> exprs, ArrayRef<int64_t> order) {
  return llvm::map_to_vector<4>(order, [&](int64_t at) { return exprs[at]; });
}

static std::string floatLiteral(Choices &choices, const Ty &type) {
  if (!choices.wants("constant.edge", 30))
    return choices.among({"0.0", "1.0", "2.0", "-1.0", "0.5", "3.0", "-0.0",
                          "-2.5", "0.1", "-0.5", "7.0", "1.0e4"});
  const llvm::fltSemantics &format =
      type.element == "f64"   ? APFloat::IEEEdouble()
      : type.element == "f32" ? APFloat::IEEEsingle()
      : type.element == "f16" ? APFloat::IEEEhalf()
                              : APFloat::BFloat();
  APFloat edge = choices.among(
      {APFloat::getZero(format), APFloat::getInf(format),
       APFloat::getQNaN(format), APFloat::getLargest(format),
       APFloat::getSmallest(format), APFloat::getSmallestNormalized(format)});
  if (choices.chance(50))
    edge.changeSign();
  return "0x" + llvm::utohexstr(edge.bitcastToAPInt().getZExtValue());
}

std::string literalOf(Choices &choices, const Ty &type) {
  if (type.isFloat())
    return floatLiteral(choices, type);
  if (type.isBool())
    return choices.among({"false", "true"});
  int64_t width = type.width(), most = llvm::maxIntN(width), least = -most - 1;
  int64_t value =
      choices.wants("constant.edge", 30)
          ? choices.among<int64_t>({least, most, least + 1, most - 1,
                                    most / 2 + 1, least / 2, width - 1, width,
                                    llvm::maxIntN(width / 2 + 1),
                                    llvm::maxIntN(width / 2) + 1, most / 3})
          : choices.among({0, 1, -1, 2, 3, 4, -2, 7, 8, -5});
  return std::to_string(llvm::SignExtend64(value, width));
}

std::string denseLiteral(Choices &choices, const Ty &type,
                         ArrayRef<KnownInteger> shape) {
  if (shape.empty())
    return literalOf(choices, type);
  Words rows;
  for (int64_t row = 0; row < shape[0].value(); ++row)
    rows.push_back(denseLiteral(choices, type, shape.drop_front()));
  return fill("[$0]", {rows});
}

Val constantOf(ProgramWriter &w, const Ty &type) {
  if (!type.isStatic())
    return w.op(type, "tensor.splat $0[$1] : $T",
                {constantOf(w, type.scalar()), w.dynamic(type.shape)});
  bool isVaried = type.rank() > 0 && type.volume() > 0 && type.volume() <= 24 &&
                  w.choices.wants("constant.dense", 50);
  std::string literal =
      denseLiteral(w.choices, type, isVaried ? type.shape : Exprs());
  StringRef format = type.kind != Ty::Scalar ? "arith.constant dense<$0> : $T"
                     : type.isBool()         ? "arith.constant $0"
                                             : "arith.constant $0 : $T";
  if (type.kind == Ty::Scalar && (type.isBool() || type.isIndex()) &&
      w.choices.wants("constant.as-index-dialect", 8))
    format = type.isBool()          ? "index.bool.constant $0"
             : w.choices.chance(15) ? "index.sizeof"
                                    : "index.constant $0";
  w.op(type, format, {literal});
  w.values.back().isGiven = true;
  return w.values.back();
}

Vals inScope(ProgramWriter &w, function_ref<bool(const Val &)> test) {
  Vals found;
  for (const Val &value : llvm::reverse(w.values))
    if (test(value))
      found.push_back(value);
  for (const ProgramWriter::Argument &given : w.arguments)
    if (given.isShared && test(given.value))
      found.push_back(given.value);
  return found;
}

static Made leafOf(ProgramWriter &w, const Ty &type) {
  bool isGuarded = w.needsExact && w.allowsPoison;
  Vals known = inScope(w, [&](const Val &value) {
    return (value.isGiven || !isGuarded) && value.type.matches(type);
  });
  if (w.choices.wants("value.constant", type.kind == Ty::Scalar ? 30 : 15))
    return constantOf(w, type);
  if (!known.empty() && !w.choices.wants("value.argument", 40))
    return Val{w.choices.among(known).name, type};

  if (llvm::all_of(type.shape,
                   [](KnownInteger size) { return size->level == 0; }))
    return Val{w.argument(type).name, type};
  // The sizes change with the iteration, so it is a corner of an argument.
  Window corner{{},
                Exprs(type.rank(), w.number(0)),
                type.shape,
                Exprs(type.rank(), w.number(1))};
  for (KnownInteger size : type.shape)
    corner.whole.push_back(w.number(std::max<int64_t>(size.most(), 1)));
  return sliceOf(w, w.argument(type.shaped(corner.whole)), corner, type.shape);
}

/// Proposes entries of `table` until `attempt` accepts one.
template <typename Entry>
static void tryEntries(ProgramWriter &w, ArrayRef<Entry> table,
                       function_ref<bool(const Entry &)> attempt) {
  SmallVector<Choices::Option, 96> options;
  for (const Entry &entry : table)
    options.push_back({entry.feature, entry.odds});
  llvm::SaveAndRestore deeper(w.depth, w.depth + 1);
  --w.fuel;
  for (;;) {
    unsigned position = w.choices.propose(options);
    if (attempt(table[position]))
      return w.choices.tag(options[position].feature);
    options[position].odds = 0;
  }
}

/// Those for `kind`. The first cannot fail.
static std::vector<Producer> producersOf(Ty::Kind kind,
                                         ArrayRef<ArrayRef<Producer>> tables) {
  std::vector<Producer> all;
  if (kind != Ty::MemRef)
    all.push_back({"value.leaf", 1, anyValues, leafOf});
  for (ArrayRef<Producer> table : tables)
    llvm::copy_if(table, std::back_inserter(all),
                  [&](const Producer &one) { return one.kinds >> kind & 1; });
  return all;
}

Val produce(ProgramWriter &w, const Ty &type) {
  static const auto tables = [] {
    std::array<std::array<std::vector<Producer>, 2>, Ty::MemRef> byKind;
    for (Ty::Kind kind : {Ty::Scalar, Ty::Vector, Ty::Tensor})
      byKind[kind] = {
          producersOf(
              kind, {elementwiseProducers(), mathProducers(), indexProducers(),
                     controlProducers(), parallelProducers(), accessProducers(),
                     tensorProducers(), tileProducers(), linalgProducers(),
                     namedLinalgProducers(), packProducers(), vectorProducers(),
                     transferProducers(), remadeProducers()}),
          producersOf(kind, {elementwiseProducers(), mathProducers()})};
    return byKind;
  }();
  bool isLeaf = w.fuel <= 0 || w.depth > 6 || type.volume() > 400 ||
                type.rank() > 5 ||
                (w.depth > 0 && !w.choices.chance(w.depth < 3 ? 75 : 55));
  if (isLeaf)
    return *leafOf(w, type);
  Made made;
  tryEntries<Producer>(w, tables[type.kind][w.needsExact && w.allowsPoison],
                       [&](const Producer &producer) {
                         return (made = producer.make(w, type)).has_value();
                       });
  return *made;
}

Val produceExact(ProgramWriter &w, const Ty &type) {
  llvm::SaveAndRestore exact(w.needsExact, true);
  return produce(w, type);
}

void writeLinalg(ProgramWriter &w, const Val &buffer) {
  static const std::vector<Producer> table =
      producersOf(Ty::MemRef, {linalgProducers(), namedLinalgProducers()});
  llvm::SaveAndRestore target(w.destination, frozen(buffer));
  Ty type = buffer.type.as(Ty::MemRef);
  tryEntries<Producer>(w, table, [&](const Producer &producer) {
    return producer.make(w, type).has_value();
  });
}

void writeStatement(ProgramWriter &w) {
  // The first is a store, which cannot fail.
  static const std::vector<StatementKind> table = [] {
    std::vector<StatementKind> all;
    for (ArrayRef<StatementKind> part :
         {accessStatements(), controlStatements(), parallelStatements(),
          bufferStatements(), tileStatements(), transferStatements(),
          kernelStatements()})
      llvm::append_range(all, part);
    return all;
  }();
  // The operands of a statement start afresh, however deep it stands.
  llvm::SaveAndRestore shallow(w.depth, 0U);
  tryEntries<StatementKind>(
      w, ArrayRef(table).take_front(w.fuel > 0 ? table.size() : 2),
      [&](const StatementKind &one) { return one.write(w); });
}

} // namespace nform::fuzz::synth
