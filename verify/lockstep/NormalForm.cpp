// The normal form of addresses and of the arithmetic in them.

#include "verify/lockstep/Terms.h"

namespace nform::lockstep {

/// A larger polynomial is data, and is left as it is written.
constexpr size_t mostProducts = 48, mostFactors = 12;

TermTable::Polynomial TermTable::polynomialOf(const Term *normalTerm) {
  if (auto found = polynomials.find(normalTerm); found != polynomials.end())
    return found->second;
  if (std::optional<int64_t> value = normalTerm->asInteger())
    return *value ? Polynomial{{{}, static_cast<uint64_t>(*value)}}
                  : Polynomial();
  return {{{normalTerm->id}, 1}};
}

const Term *TermTable::termOf(const Polynomial &polynomial) {
  const Term *sum = integer(0);
  for (const auto &[factors, coefficient] : polynomial) {
    const Term *product = integer(static_cast<int64_t>(coefficient));
    for (unsigned factor : factors)
      product = multiply(product, &terms[factor]);
    sum = add(sum, product);
  }
  if (sum->kind == Term::Compute)
    polynomials.try_emplace(sum, polynomial);
  return sum;
}

const Term *TermTable::normalize(const Term *term) {
  Terms operands;
  for (const Term *operand : term->operands)
    operands.push_back(normal(operand));
  if (term->kind == Term::Offset) {
    if (operands[0]->kind != Term::Offset)
      return offset(operands[0], operands[1]);
    return offset(operands[0]->operands[0],
                  normal(add(operands[0]->operands[1], operands[1])));
  }
  if (term->kind != Term::Compute)
    return rebuild(term, operands);

  std::optional<int64_t> shift =
      term->is(Primitive::ShL) ? operands[1]->asInteger() : std::nullopt;
  bool isShift = shift && *shift >= 0 && *shift < 64;
  bool isSum = term->is(Primitive::AddI) || term->is(Primitive::SubI);
  if (term->type == i64 && (isSum || isShift || term->is(Primitive::MulI))) {
    Polynomial x = polynomialOf(operands[0]), result;
    Polynomial y = isShift ? Polynomial{{{}, uint64_t{1} << *shift}}
                           : polynomialOf(operands[1]);
    bool isSmall = true;
    if (isSum)
      result = x;
    for (const auto &[factors, coefficient] : y) {
      if (isSum) {
        result[factors] +=
            term->is(Primitive::AddI) ? coefficient : -coefficient;
        continue;
      }
      for (const auto &[others, scale] : x) {
        SmallVector<unsigned, 2> product;
        std::ranges::merge(factors, others, std::back_inserter(product));
        isSmall &= product.size() <= mostFactors;
        result[product] += coefficient * scale;
      }
    }
    std::erase_if(result, [](const auto &product) { return !product.second; });
    if (isSmall && result.size() <= mostProducts)
      return termOf(result);
  }
  if (term->function->primitive.isCommutative() &&
      operands[0]->type.isInteger() && operands[0]->id > operands[1]->id)
    std::swap(operands[0], operands[1]);
  return compute(term->function->wrapping, operands);
}

const Term *TermTable::normal(const Term *term) {
  if (term->operands.empty())
    return term;
  if (term->id < normals.size() && normals[term->id])
    return normals[term->id];
  const Term *result = normalize(term);
  normals.resize(terms.size());
  return normals[term->id] = normals[result->id] = result;
}

const Term *TermTable::baseOf(const Term *pointer) {
  while (pointer->kind == Term::Offset)
    pointer = pointer->operands[0];
  return pointer;
}

bool TermTable::growsWithSymbols(const Term *term) {
  return llvm::all_of(polynomialOf(normal(term)), [&](const auto &product) {
    return static_cast<int64_t>(product.second) > 0 &&
           llvm::all_of(product.first, [&](unsigned factor) {
             return terms[factor].kind == Term::Symbol ||
                    terms[factor].kind == Term::Load;
           });
  });
}

} // namespace nform::lockstep
