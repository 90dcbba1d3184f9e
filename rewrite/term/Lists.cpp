#include "rewrite/term/Lists.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace nform::terms {

ArrayRef<ListFunction> listFunctions() {
  static constexpr ListFunction all[] = {
      {"shape", 0},   {"rank", 0}, {"axes", 0},    {"zeros", 0},
      {"inverse", 1}, {"sort", 1}, {"compose", 2}, {"without", 2},
      {"find", 2},    {"has", 2},  {"with", 3}};
  return all;
}

namespace {

struct List {
  static List of(const Size &number) { return {{number}, true}; }

  Sizes entries;
  bool isNumber = false;
};

class ListEvaluator {
public:
  explicit ListEvaluator(Bindings &bound)
      : bound(bound), symbols(bound.symbols) {}

  std::optional<List> evaluate(const Expr &e) {
    if (e.kind == Expr::Integer)
      return List::of(e.integer.getSExtValue());
    if (e.kind == Expr::List)
      return List{bound.lists.at(e.name)};
    if (e.kind == Expr::Constant) {
      Value index = bound.values[e.slot];
      if (!index.getType().isIndex())
        return std::nullopt;
      return List::of(symbols.of(index));
    }
    if (e.kind == Expr::Call && e.operands.empty() && e.name != joinFunction)
      return measure(e.name, bound.values[e.slot]);
    SmallVector<List, 3> operands;
    for (const Expr &operand : e.operands) {
      std::optional<List> value = evaluate(operand);
      if (!value)
        return std::nullopt;
      operands.push_back(std::move(*value));
    }
    if (e.kind == Expr::Call)
      return call(e.name, operands);
    if (e.kind == Expr::Not)
      return List::of(symbols.negate(all(operands[0])));
    if (e.kind == Expr::And)
      return List::of(symbols.both(all(operands[0]), all(operands[1])));
    if (e.kind == Expr::Or)
      return List::of(either(all(operands[0]), all(operands[1])));
    if (e.kind == Expr::Negate)
      return combine(Expr::Subtract, List::of(0), operands[0]);
    std::optional<List> each = combine(e.kind, operands[0], operands[1]);
    if (e.kind < Expr::Less)
      return each;
    return List::of(each ? all(*each) : 0);
  }

  Size all(const List &tests) {
    Size result = 1;
    for (const Size &test : tests.entries)
      result = symbols.both(result, test);
    return result;
  }

private:
  Size either(const Size &a, const Size &b) {
    return symbols.negate(symbols.both(symbols.negate(a), symbols.negate(b)));
  }

  Size apply(Expr::Kind kind, const Size &a, const Size &b) {
    switch (kind) {
    case Expr::Add:
      return a + b;
    case Expr::Subtract:
      return a - b;
    case Expr::Multiply:
      return a * b;
    case Expr::Min:
      return symbols.min(a, b);
    case Expr::Max:
      return symbols.max(a, b);
    case Expr::Less:
      return symbols.less(a, b);
    case Expr::LessEqual:
      return symbols.negate(symbols.less(b, a));
    default:
      return symbols.equal(a, b);
    }
  }

  static bool stretch(List &list, size_t length) {
    if (list.isNumber)
      list.entries.assign(length, Size(list.entries.front()));
    return list.entries.size() == length;
  }

  std::optional<List> combine(Expr::Kind kind, List a, List b) {
    size_t length = (a.isNumber ? b : a).entries.size();
    if (!stretch(a, length) || !stretch(b, length))
      return std::nullopt;
    for (auto [x, y] : llvm::zip(a.entries, b.entries))
      x = apply(kind, x, y);
    a.isNumber &= b.isNumber;
    return a;
  }

  std::optional<List> measure(StringRef name, Value tensor) {
    if (!isa<RankedTensorType>(tensor.getType()))
      return std::nullopt;
    if (name == "shape")
      return List{symbols.shapeOf(tensor)};
    if (name == "rank")
      return List::of(rankOf(tensor));
    List list;
    for (int64_t d = 0; d < rankOf(tensor); ++d)
      list.entries.emplace_back(name == "axes" ? d : 0);
    return list;
  }

  std::optional<List> call(StringRef name, MutableArrayRef<List> operands) {
    List result;
    if (name == joinFunction) {
      for (const List &part : operands)
        llvm::append_range(result.entries, part.entries);
      return result;
    }
    const Sizes &first = operands[0].entries;
    if (name == "has") {
      Size found = 0;
      if (operands[1].entries.size() != 1)
        return std::nullopt;
      for (const Size &entry : first)
        found = either(found, symbols.equal(entry, operands[1].entries[0]));
      return List::of(found);
    }
    if (name == "compose" || name == "without" || name == "with")
      return select(name, operands);

    std::optional<Numbers> numbers = symbols.numbersOf(first);
    if (!numbers || (name == "inverse" && !isPermutationVector(*numbers)))
      return std::nullopt;
    if (name == "inverse")
      numbers = invertPermutationVector(*numbers);
    if (name == "sort")
      llvm::sort(*numbers);
    if (name != "find")
      return List{Sizes(numbers->begin(), numbers->end())};
    result.isNumber = operands[1].isNumber;
    if (!symbols.numbersOf(operands[1].entries))
      return std::nullopt;
    for (const Size &wanted : operands[1].entries) {
      if (!llvm::is_contained(first, wanted))
        return std::nullopt;
      result.entries.emplace_back(llvm::find(first, wanted) - first.begin());
    }
    return result;
  }

  /// The functions of a list and positions in it.
  std::optional<List> select(StringRef name, MutableArrayRef<List> operands) {
    Sizes &from = operands[0].entries;
    std::optional<Numbers> places = symbols.numbersOf(operands[1].entries);
    if (!places ||
        llvm::any_of(*places, [&](uint64_t i) { return i >= from.size(); }))
      return std::nullopt;
    List result;
    if (name == "compose") {
      result.isNumber = operands[1].isNumber;
      for (int64_t i : *places)
        result.entries.push_back(from[i]);
    } else if (name == "without") {
      for (auto [i, entry] : llvm::enumerate(from))
        if (!llvm::is_contained(*places, static_cast<int64_t>(i)))
          result.entries.push_back(entry);
    } else {
      if (!stretch(operands[2], places->size()))
        return std::nullopt;
      for (auto [i, entry] : llvm::zip(*places, operands[2].entries))
        from[i] = entry;
      result.entries = from;
    }
    return result;
  }

  Bindings &bound;
  Symbols &symbols;
};

} // namespace

std::optional<Sizes> evaluateList(const Expr &list, Bindings &bound,
                                  size_t length) {
  std::optional<List> value = ListEvaluator(bound).evaluate(list);
  if (!value)
    return std::nullopt;
  return value->isNumber ? Sizes(length, value->entries[0]) : value->entries;
}

Size evaluateConditions(ArrayRef<Expr> conditions, Bindings &bound) {
  ListEvaluator evaluator(bound);
  Size holds = 1;
  for (const Expr &condition : conditions) {
    std::optional<List> value = evaluator.evaluate(condition);
    holds = bound.symbols.both(holds, value ? evaluator.all(*value) : 0);
  }
  return holds;
}

} // namespace nform::terms
