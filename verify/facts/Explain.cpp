// Facts in words: concrete sizes, iterations and elements.

#include "verify/facts/FunctionFacts.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {
using namespace model;

static std::string decimal(const isl::val &value) {
  return llvm::toString(poly::toBits(value, 128), 10, /*Signed=*/true);
}

/// The parameters that constrain more than themselves are the ones to show.
static isl::set withoutIdleParameters(isl::set set) {
  for (int i = isl_set_dim(set.get(), isl_dim_param); i-- > 0;) {
    isl::set rest =
        isl::manage(isl_set_eliminate(set.copy(), isl_dim_param, i, 1));
    isl::set own = isl::manage(isl_set_fix_si(rest.copy(), isl_dim_param, i, 0))
                       .unite(isl::manage(isl_set_fix_si(
                           rest.copy(), isl_dim_param, i, 1000)));
    if (own.is_subset(set))
      set =
          isl::manage(isl_set_project_out(set.release(), isl_dim_param, i, 1));
  }
  return set;
}

poly::Sample FunctionFacts::example(const isl::set &set) {
  isl::set allowed = parameters.possiblePart(set);
  return poly::smallSample(
      withoutIdleParameters(allowed.is_empty() ? set : allowed));
}

std::string FunctionFacts::withSizes(const poly::Sample &sample) {
  if (sample.parameters.empty())
    return "";
  return "with " + Parameters::describe(sample) + ", ";
}

std::string FunctionFacts::elementName(const Array &array,
                                       ArrayRef<isl::val> element) {
  return array.name + "[" +
         llvm::join(
             llvm::map_range(element.drop_front(array.scope->depth()), decimal),
             ", ") +
         "]";
}

/// MLIR does not keep the names of values, so loops are i, j, k from outside
/// in.
std::string FunctionFacts::iteration(ArrayRef<isl::val> coordinates) {
  std::vector<std::string> parts;
  for (auto [d, value] : llvm::enumerate(coordinates))
    parts.push_back((d < 6 ? std::string(1, static_cast<char>('i' + d))
                           : "i" + std::to_string(d)) +
                    " = " + decimal(value));
  return "iteration (" + llvm::join(parts, ", ") + ")";
}

std::string FunctionFacts::describe(Operation *, const isl::set &instances) {
  poly::Sample sample = example(instances);
  std::string sizes = withSizes(sample);
  if (!sample.coordinates.empty())
    return sizes + iteration(sample.coordinates);
  return sizes.empty() ? "for any input" : StringRef(sizes).drop_back(2).str();
}

std::vector<Finding> FunctionFacts::explain(const Dependence &dependence) {
  const auto &source = static_cast<const Entry &>(*dependence.source);
  const auto &sink = static_cast<const Entry &>(*dependence.sink);
  unsigned first = depth(source.op), second = depth(sink.op);
  bool sameArray = source.access->array == sink.access->array;

  // The points are the two instances, then the element that they meet in.
  isl::set pairs = poly::toPoints(dependence.instances);
  if (dependence.exact) {
    isl::map toSink =
        poly::dropRange(poly::mapTo(pairs, first + second), 0, first);
    pairs = poly::toPoints(poly::mapTo(pairs, first)
                               .apply_range(source.elements)
                               .intersect(toSink.apply_range(sink.elements)));
  }
  poly::Sample sample = example(pairs);
  ArrayRef<isl::val> point = sample.coordinates;
  auto sentence = [&](const Entry &entry, ArrayRef<isl::val> instance) {
    const Array &array = *entry.access->array;
    std::string text = instance.empty() ? "this" : iteration(instance);
    if (!dependence.exact)
      return text + (entry.isWrite ? " may write " : " may read ") + array.name;
    return text + (entry.isWrite ? " writes " : " reads ") +
           elementName(array, point.drop_front(first + second));
  };
  std::string reason = dependence.exact ? ""
                       : sameArray ? ", and the element is not known exactly"
                                   : ", and the two may overlap";
  return {Finding::note(source.op->getLoc(),
                        withSizes(sample) +
                            sentence(source, point.take_front(first))),
          Finding::note(sink.op->getLoc(),
                        sentence(sink, point.slice(first, second)) + reason)};
}

} // namespace nform
