#include "fuzz/check/ModelRun.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::fuzz {
using namespace model;
using interp::Shape;
using search::atSizes;

/// A run that needs more instances than this is given up.
constexpr size_t maxInstances = 200'000;

ModelRun::ModelRun(Model &model, const interp::Input &input, int64_t filler,
                   uint64_t iterations)
    : model(model), input(input), filler(filler),
      sizes(poly::noParameters(model.ctx())) {
  auto fix = [&](const isl::pw_aff &parameter, const isl::val &value) {
    sizes = sizes.intersect(
        poly::zeros(parameter.add_constant(value.neg())).params());
  };
  // An operand of a parameter may be a quotient, and the other way round.
  auto fixQuotients = [&] {
    for (const auto &[ratio, parameter] : model.parameters.allQuotients())
      if (std::optional<isl::val> value = poly::valueAt(ratio, sizes))
        fix(parameter, *value);
  };
  for (const Parameters::Entry &entry : model.parameters.all()) {
    if (!entry.operands.empty())
      fixQuotients();
    if (std::optional<Scalar> value = valueOf(entry, iterations))
      fix(entry.value, poly::number(model.ctx(), value->bits));
  }
  fixQuotients();
}

std::optional<Scalar> ModelRun::element(unsigned argument, Type type,
                                        ArrayRef<int64_t> indices) const {
  const interp::Input::Argument &given = input.arguments[argument];
  if (given.buffer < 0)
    return interp::toScalar(type, {given.bits});
  if (!given.layout.holds(indices))
    return std::nullopt;
  return interp::toScalar(
      type, {input.buffers[given.buffer].bits[given.layout.cellOf(indices)]});
}

std::optional<Scalar> ModelRun::valueOf(const Parameters::Entry &parameter,
                                        uint64_t iterations) {
  using Entry = Parameters::Entry;
  if (parameter.kind == Entry::TripLimit)
    return Scalar{parameter.type, APInt(64, iterations)};
  if (parameter.kind == Entry::Argument) {
    auto [argument, dimension] = *parameter.quantity;
    if (!dimension)
      return element(argument, parameter.type, {});
    return Scalar{
        {}, APInt(64, input.arguments[argument].layout.sizes[*dimension])};
  }
  Shape numbers;
  for (const isl::pw_aff &operand : parameter.operands) {
    std::optional<isl::val> value = poly::valueAt(operand, sizes);
    if (!value)
      return std::nullopt;
    numbers.push_back(search::toInt64(*value));
  }
  if (parameter.kind == Entry::Element) {
    auto array = llvm::find_if(model.terms, [&](const Term &term) {
      return term.argument && term.name == parameter.function;
    });
    return array == model.terms.end()
               ? std::nullopt
               : element(*array->argument, parameter.type, numbers);
  }
  MLIRContext *context = parameter.type.getContext();
  Evaluated result =
      evaluate({OperationName(parameter.function, context),
                DictionaryAttr::get(context), parameter.type},
               llvm::map_to_vector(numbers, [&](int64_t number) {
                 return interp::toScalar(parameter.type, {number});
               }));
  return result.status == Evaluated::Exact ? std::optional(result.value)
                                           : std::nullopt;
}

bool ModelRun::isExcluded() {
  return !model.parameters.isRelevant(
      poly::universe(model.ctx(), 0).intersect_params(sizes));
}

const UBCondition *ModelRun::firingCondition() {
  for (const UBCondition &ub : model.ubConditions) {
    if (!ub.certain || !ub.fires || ub.kind == UBCondition::Claim ||
        (!ub.scope->guard && model.instancesOf(ub)))
      continue;
    std::vector<Shape> instances;
    atSizes(ub.scope->domain, sizes).foreach_point([&](const isl::point &at) {
      if (instances.size() > maxInstances)
        throw std::overflow_error("too many instances");
      isl::multi_val coordinates = at.multi_val();
      Shape &instance = instances.emplace_back();
      for (unsigned i = 0; i < coordinates.size(); ++i)
        instance.push_back(
            search::toInt64(coordinates.at(static_cast<int>(i))));
    });
    for (const Shape &instance : instances)
      if (std::optional<Scalar> fires = valueOf(ub.fires, instance);
          fires && (fires->poison || !fires->bits.isZero()))
        return &ub;
  }
  return nullptr;
}

std::optional<Shape> ModelRun::apply(Term *term, size_t position,
                                     const isl::map &function,
                                     ArrayRef<int64_t> point) {
  auto found = functions.find({term, position});
  if (found == functions.end())
    found =
        functions.emplace(std::pair(term, position), atSizes(function, sizes))
            .first;
  return found->second.at(point);
}

std::optional<Scalar> ModelRun::valueOf(Term *term, Shape instance) {
  instance.truncate(term->depth);
  // A value that a long loop carries would overflow the stack.
  constexpr unsigned maxDepth = 2000;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (values.size() > maxInstances || depth > maxDepth)
    throw std::overflow_error("too many instances");
  auto [entry, isNew] = values.try_emplace({term, instance});
  if (isNew)
    entry->second = workOut(term, instance);
  return entry->second;
}

std::optional<Scalar> ModelRun::computed(Term *term, const Shape &at) {
  if (term->is("arith.select")) {
    std::optional<Scalar> condition = valueOf(term->operands[0], at);
    if (!condition)
      return std::nullopt;
    return condition->poison
               ? Scalar::poisonOf(term->type)
               : valueOf(term->operands[condition->bits.isZero() ? 2 : 1], at);
  }
  SmallVector<Scalar, 3> operands;
  for (Term *operand : term->operands)
    if (std::optional<Scalar> value = valueOf(operand, at))
      operands.push_back(*value);
  if (operands.size() < term->operands.size())
    return llvm::any_of(operands, [](Scalar &value) { return value.poison; })
               ? std::optional(Scalar::poisonOf(term->type))
               : std::nullopt;
  Evaluated result = evaluate(*term->op, operands);
  return result.status == Evaluated::Unsupported ? std::nullopt
                                                 : std::optional(result.value);
}

/// The element of a snapshot at subscripts that are not affine.
std::optional<Scalar> ModelRun::gathered(Term *term, const Shape &at) {
  Term *array = term->operands.front();
  Shape instance(ArrayRef(at).take_front(array->depth));
  for (Term *subscript : llvm::drop_begin(term->operands)) {
    std::optional<Scalar> value = valueOf(subscript, at);
    if (!value || value->poison)
      return std::nullopt;
    instance.push_back(value->bits.getSExtValue());
  }
  return valueOf(array->operands.front(), instance);
}

std::optional<Scalar> ModelRun::workOut(Term *term, const Shape &at) {
  switch (term->kind) {
  case Term::Constant:
    return term->constant;
  case Term::Poison:
    return Scalar::poisonOf(term->type);
  case Term::Undef:
    return interp::toScalar(term->type, {interp::wrapTo(term->type, filler)});
  case Term::Input:
    if (term->table &&
        interp::Layout::dense(term->table.getType().getShape()).holds(at))
      return Scalar::fromAttribute(
          term->table.getValues<TypedAttr>()[SmallVector<uint64_t>(at.begin(),
                                                                   at.end())]);
    return term->argument ? element(*term->argument, term->type, at)
                          : std::nullopt;
  case Term::Affine:
    if (std::optional<Shape> number = apply(term, 0, term->affine.as_map(), at))
      return interp::toScalar(term->type,
                              {interp::wrapTo(term->type, number->front())});
    return std::nullopt;
  case Term::Compute:
    return computed(term, at);
  case Term::Opaque:
    return term->operands.size() > 1 &&
                   term->operands.front()->kind == Term::Snapshot
               ? gathered(term, at)
               : std::nullopt;
  case Term::ReductionBoundary:
    return valueOf(term->operands.front(), at);
  case Term::Copy:
    for (auto [position, source] : llvm::enumerate(model.sourcesOf(term)))
      if (std::optional<Shape> from =
              apply(term, position, source.instances, at))
        return valueOf(source.term, *from);
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

Scalar ModelRun::valueOf(const Integer &integer, Type type,
                         ArrayRef<int64_t> instance) {
  isl::set point =
      poly::universe(model.ctx(), instance.size()).intersect_params(sizes);
  for (auto [d, i] : llvm::enumerate(instance))
    point = point.intersect(poly::zeros(
        poly::dimension(model.ctx(), d, instance.size()).add_constant(-i)));
  if (!integer.poison.is_null() &&
      point.is_subset(poly::lift(integer.poison, instance.size())))
    return Scalar::poisonOf(type);
  std::optional<isl::val> value =
      poly::valueAt(poly::lift(integer.value, instance.size()), point);
  if (!value)
    throw Unsupported{{}, "the input does not decide a value"};
  return {type, poly::toBits(*value, bitWidthOf(type))};
}

} // namespace nform::fuzz
