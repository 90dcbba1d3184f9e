#include "verify/model/Parameters.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

constexpr StringLiteral quotientPrefix = "quotient ";

Parameters::Parameters(isl::ctx ctx)
    : ctx(ctx), knownFacts(poly::noParameters(ctx)), ranges(knownFacts) {}

void Parameters::bound(const isl::pw_aff &value, const isl::val &low,
                       const isl::val &high) {
  possible.reset();
  ranges = ranges.intersect(
      poly::nonNegative(value.add_constant(low.neg()))
          .intersect(poly::nonNegative(value.neg().add_constant(high)))
          .params());
}

Parameters::Entry &Parameters::declare(const std::string &name, Type type) {
  auto [found, isNew] = byName.try_emplace(name);
  if (!isNew)
    return *found->second;
  Entry &entry = *(found->second = &entries.emplace_back());
  entry.value = poly::parameter(ctx, name, 0);
  entry.type = type;
  constexpr size_t fewParameters = 24;
  if (!type && entries.size() > fewParameters) {
    lateRanges[name] =
        poly::nonNegative(entry.value)
            .intersect(poly::nonNegative(entry.value.neg().add_constant(
                poly::powerOfTwo(ctx, sizeBits))))
            .params();
    return entry;
  }
  if (!type) {
    bound(entry.value, isl::val(ctx, 0), poly::powerOfTwo(ctx, sizeBits));
    restrictTo(poly::nonNegative(entry.value));
    return entry;
  }
  isl::val half = poly::powerOfTwo(ctx, bitWidthOf(type) - 1);
  bound(entry.value, half.neg(), half.sub(1));
  return entry;
}

isl::pw_aff Parameters::size(unsigned argument, unsigned dimension) {
  if (cut && cut->sameSizes.contains({argument, dimension}))
    std::tie(argument, dimension) = cut->sameSizes.at({argument, dimension});
  Entry &entry = declare(formatv("dim(arg{0}, {1})", argument, dimension), {});
  entry.quantity = {argument, dimension};
  return entry.value;
}

isl::pw_aff Parameters::scalar(unsigned argument, Type type) {
  Entry &entry = declare(formatv("arg{0}", argument), type);
  entry.quantity = {argument, std::nullopt};
  return entry.value;
}

isl::set Parameters::wherePoison(unsigned argument, MLIRContext *context) {
  size_t known = entries.size();
  Entry &flag = declare(formatv("poison(arg{0})", argument),
                        IntegerType::get(context, 1));
  flag.kind = Entry::Computed;
  if (entries.size() > known)
    poisonFlags.push_back(flag.value);
  return poly::nonNegative(flag.value.neg().add_constant(-1));
}

isl::pw_aff Parameters::apply(Entry::Kind kind, const std::string &function,
                              const std::string &name,
                              ArrayRef<isl::pw_aff> operands, Type type) {
  bool isProduct = function == "arith.muli";
  for (const Entry &entry : entries) {
    if (entry.kind != kind || entry.function != function || entry.type != type)
      continue;
    if (llvm::equal(entry.operands, operands, poly::equal) ||
        (isProduct &&
         llvm::equal(llvm::reverse(entry.operands), operands, poly::equal)))
      return entry.value;
  }
  std::string unique = name;
  for (unsigned suffix = 2; byName.contains(unique); ++suffix)
    unique = formatv("{0} #{1}", name, suffix);
  Entry &entry = declare(unique, type);
  entry.kind = kind;
  entry.function = function;
  entry.operands.assign(operands.begin(), operands.end());
  return entry.value;
}

static std::string textOf(ArrayRef<isl::pw_aff> values) {
  return llvm::join(llvm::map_range(values, poly::describeValue), ", ");
}

isl::pw_aff Parameters::opaque(const std::string &function,
                               ArrayRef<isl::pw_aff> operands, Type type) {
  StringRef name = function;
  return apply(Entry::Computed, function,
               name.consume_front("arith.")
                   ? formatv("{0}({1})", name, textOf(operands))
                   : function,
               operands, type);
}

isl::pw_aff Parameters::element(const std::string &array,
                                ArrayRef<isl::pw_aff> indices, Type type) {
  return apply(Entry::Element, array,
               formatv("{0}[{1}]", array, textOf(indices)), indices, type);
}

isl::pw_aff Parameters::tripLimit(Type type) {
  isl::pw_aff limit =
      apply(Entry::TripLimit, "", "the most trips of a loop", {}, type);
  restrictTo(poly::nonNegative(limit.add_constant(-1)));
  return limit;
}

isl::pw_aff Parameters::quotient(const isl::pw_aff &dividend,
                                 const isl::val &divisor) {
  isl::pw_aff ratio = dividend.div(poly::constant(divisor, 0)).floor();
  for (const auto &[known, value] : quotients)
    if (poly::equal(known, ratio))
      return value;
  isl::pw_aff value = poly::parameter(
      ctx, formatv("{0}{1}", quotientPrefix, quotients.size()), 0);
  isl::pw_aff rest = dividend.sub(value.scale(divisor));
  isl::set definition = poly::nonNegative(rest).intersect(
      poly::nonNegative(rest.neg().add_constant(divisor.sub(1))));
  restrictTo(definition.unite(dividend.domain().complement()));
  return quotients.emplace_back(ratio, value.intersect_domain(definition))
      .second;
}

bool Parameters::assumeSmall(const isl::pw_aff &value, bool orComputed) {
  for (Entry &entry : entries) {
    if (entry.small || !entry.type || bitWidthOf(entry.type) != 64 ||
        entry.kind == Entry::TripLimit ||
        (entry.kind == Entry::Computed && !orComputed) ||
        !poly::involves(value, entry.value) || !poly::equal(entry.value, value))
      continue;
    if (cut && entry.quantity &&
        !cut->inputs[entry.quantity->argument].mayBeSize)
      return false;
    isl::val limit = poly::powerOfTwo(ctx, sizeBits);
    bound(entry.value, limit.neg(), limit);
    return entry.small = true;
  }
  return false;
}

bool Parameters::isSmall(unsigned argument) const {
  auto found = byName.find(formatv("arg{0}", argument));
  return found != byName.end() && found->second->small;
}

std::vector<std::string> Parameters::smallValues() const {
  std::vector<std::string> names;
  for (const auto &[name, entry] : byName)
    if (entry->small)
      names.push_back(name);
  return names;
}

bool Parameters::hasSizes() const {
  return llvm::any_of(entries, [](const Entry &entry) { return !entry.type; });
}

static isl::pw_aff toPwAff(AffineExpr expr, ArrayRef<isl::pw_aff> symbols,
                           isl::ctx ctx) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return poly::constant(isl::val(ctx, constant.getValue()), 0);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  isl::pw_aff x = toPwAff(binary.getLHS(), symbols, ctx),
              y = toPwAff(binary.getRHS(), symbols, ctx);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return x.add(y);
  case AffineExprKind::Mul:
    return x.mul(y);
  case AffineExprKind::Mod:
    return x.sub(x.div(y).floor().mul(y));
  case AffineExprKind::FloorDiv:
    return x.div(y).floor();
  default:
    return x.div(y).ceil();
  }
}

void Parameters::assume(const Assumption &fact, TypeRange arguments) {
  SmallVector<isl::pw_aff> symbols;
  for (auto [argument, dimension] : fact.quantities) {
    Type type = arguments[argument];
    if (!dimension)
      symbols.push_back(scalar(argument, type));
    else if (auto shaped = cast<ShapedType>(type);
             shaped.isDynamicDim(*dimension))
      symbols.push_back(size(argument, *dimension));
    else
      symbols.push_back(
          poly::constant(isl::val(ctx, shaped.getDimSize(*dimension)), 0));
  }
  for (auto [expression, relation] : fact.constraints) {
    isl::pw_aff value = toPwAff(expression, symbols, ctx);
    if (relation == Assumption::Constraint::NonNegative)
      restrictTo(poly::nonNegative(value));
    else if (relation == Assumption::Constraint::Zero)
      restrictTo(poly::zeros(value));
    else
      restrictTo(poly::zeros(value).complement());
  }
  noteAssumption(fact.text);
}

void Parameters::restrictTo(const isl::set &values) {
  possible.reset();
  knownFacts = knownFacts.intersect(values.params()).coalesce();
}

void Parameters::exclude(std::function<isl::set()> instances) {
  pending.push_back(std::move(instances));
}

static SmallVector<const char *> parametersOf(const isl::set &set) {
  SmallVector<const char *> names;
  for (int i = 0; i < isl_set_dim(set.get(), isl_dim_param); ++i)
    names.push_back(isl_set_get_dim_name(set.get(), isl_dim_param, i));
  return names;
}

/// How many parameters of `set` are none of `other`.
static size_t foreignParameters(const isl::set &set, const isl::set &other) {
  return llvm::count_if(parametersOf(set), [&](const char *name) {
    return isl_set_find_dim_by_name(other.get(), isl_dim_param, name) < 0;
  });
}

isl::set Parameters::withLateRanges(isl::set set, const isl::set &of) const {
  if (!lateRanges.empty())
    for (const char *name : parametersOf(of))
      if (auto range = lateRanges.find(name); range != lateRanges.end())
        set = set.intersect_params(range->second);
  return set;
}

isl::set Parameters::possiblePart(const isl::set &instances) const {
  if (!possible)
    possible = knownFacts.intersect(ranges);
  isl::set part = instances.intersect_params(*possible);
  return withLateRanges(part, part);
}

static bool isPlainlyAmong(const isl::set &values,
                           const std::deque<isl::set> &sets) {
  return llvm::any_of(sets, [&](const isl::set &known) {
    return (sets.size() < 32 || !foreignParameters(known, values)) &&
           isl_set_plain_is_equal(known.get(), values.get()) == isl_bool_true;
  });
}

void Parameters::evaluateExclusions() {
  // An exclusion may rest on earlier ones, but never on itself.
  if (evaluating)
    return;
  llvm::SaveAndRestore busy(evaluating, true);
  while (!pending.empty()) {
    std::function<isl::set()> next = std::move(pending.front());
    pending.pop_front();
    isl::set instances = next();
    if (instances.is_null() || instances.is_empty())
      continue;
    isl::set values = instances.params().coalesce();
    if (!isPlainlyAmong(values, excluded))
      excluded.push_back(values);
  }
}

/// The exclusion that holds `point` and has most to do with `query`.
const isl::set *Parameters::exclusionOf(const isl::set &point,
                                        const isl::set &query) {
  SmallVector<std::pair<size_t, size_t>> order;
  for (auto [i, values] : llvm::enumerate(excluded))
    order.emplace_back(foreignParameters(values, query), i);
  llvm::sort(order);
  const isl::set *best = nullptr;
  size_t fewest = 0;
  for (auto [foreign, i] : order) {
    if (best && foreign > fewest)
      break;
    // A size that the point leaves open may as well be the largest.
    isl::set full = point;
    for (const char *name : parametersOf(excluded[i]))
      if (lateRanges.contains(name) &&
          isl_set_find_dim_by_name(point.get(), isl_dim_param, name) < 0)
        full = full.intersect_params(
            poly::zeros(
                poly::parameter(ctx, name, 0)
                    .add_constant(poly::powerOfTwo(ctx, sizeBits).neg()))
                .params());
    if (excluded[i].is_disjoint(full))
      continue;
    if (query.is_subset(excluded[i]))
      return &excluded[i];
    if (!best)
      std::tie(best, fewest) = std::pair(&excluded[i], foreign);
  }
  return best;
}

isl::set Parameters::relevantPart(const isl::set &instances) {
  if (instances.is_empty())
    return instances;
  // Subtracting every exclusion could take exponential time, so only those
  // that hold a sample are subtracted.
  isl::set query = instances.params();
  if (isPlainlyAmong(query, excluded))
    return isl::set::empty(instances.space());
  isl::set rest = possiblePart(query);
  if (rest.is_empty())
    return isl::set::empty(instances.space());
  if (!pending.empty()) {
    // This can narrow what is possible.
    evaluateExclusions();
    rest = possiblePart(query);
  }
  while (!rest.is_empty()) {
    const isl::set *exclusion =
        exclusionOf(isl::set(rest.sample_point()), query);
    if (!exclusion)
      break;
    rest = withLateRanges(rest, *exclusion).subtract(*exclusion).coalesce();
  }
  return instances.intersect_params(rest);
}

std::vector<std::string> Parameters::describeLimits() {
  evaluateExclusions();
  // What needs no saying: the range of each type, and the quotients.
  isl::set context = cut ? ranges.intersect(knownFacts) : ranges;
  for (const auto &[ratio, value] : quotients)
    context = context.intersect(value.domain().params());
  std::vector<isl::set> limits;
  for (isl::set values : excluded) {
    for (const isl::pw_aff &flag : poisonFlags)
      if (poly::involves(values, flag))
        values = poly::withoutParameter(
            values.intersect(poly::zeros(flag).params()), flag);
    if (values.is_disjoint(withLateRanges(context, values)))
      continue;
    for (const auto &[ratio, value] : llvm::reverse(quotients))
      if (poly::involves(values, value))
        values = poly::withoutParameter(
            values.intersect(value.domain().params()), value);
    auto covers = [](const isl::set &large, const isl::set &small) {
      return !foreignParameters(large, small) && small.is_subset(large);
    };
    values = isl::manage(isl_set_drop_unused_params(values.release()));
    if (llvm::any_of(limits, [&](auto &old) { return covers(old, values); }))
      continue;
    llvm::erase_if(limits, [&](auto &old) { return covers(values, old); });
    limits.push_back(values);
  }
  std::vector<std::string> texts;
  for (const isl::set &values : limits)
    llvm::append_range(texts, poly::describeComplement(
                                  values, withLateRanges(ranges, values)));
  return texts;
}

unsigned Parameters::coveredSizes() {
  unsigned covered = 0;
  for (auto [bit, size] : llvm::enumerate(ArrayRef{0, 1, 2, 4, 16, 64, 1024})) {
    isl::set point = poly::universe(ctx, 0);
    for (const Entry &entry : entries)
      if (entry.quantity &&
          (!entry.type || (entry.type.isIndex() &&
                           cut->inputs[entry.quantity->argument].mayBeSize)))
        point = point.intersect(poly::zeros(entry.value.add_constant(-size)));
    covered |= unsigned{isRelevant(point)} << bit;
  }
  return covered;
}

Hint Parameters::toHint(const poly::Sample &sample) const {
  Hint hint;
  for (const auto &[name, value] : sample.parameters) {
    auto found = byName.find(name);
    if (found == byName.end() || !found->second->quantity)
      continue;
    const Entry &entry = *found->second;
    auto [argument, dimension] = *entry.quantity;
    if (dimension)
      hint.sizes[{argument, *dimension}] =
          poly::toBits(value, 64).getSExtValue();
    else
      hint.scalars[argument] = {entry.type,
                                poly::toBits(value, bitWidthOf(entry.type))};
  }
  return hint;
}

std::string Parameters::describe(const poly::Sample &sample) {
  std::vector<std::string> parts;
  for (const auto &[name, value] : sample.parameters)
    if (!StringRef(name).starts_with(quotientPrefix) &&
        !(StringRef(name).starts_with("poison(") && value.is_zero()))
      parts.push_back(name + " = " +
                      llvm::toString(poly::toBits(value, 128), 10, true));
  llvm::sort(parts);
  return llvm::join(parts, ", ");
}

void Parameters::noteAssumption(const std::string &text) {
  if (!llvm::is_contained(assumptions, text))
    assumptions.push_back(text);
}

} // namespace nform::model
