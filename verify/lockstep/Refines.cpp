#include "verify/lockstep/Refines.h"

#include "verify/scalar/ClaimSolver.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {

/// Whether the two are the same function, and `tgt` promises no more.
static bool isWeakerForm(const Term *src, const Term *tgt) {
  if (src->kind != tgt->kind || src->type != tgt->type ||
      src->attribute != tgt->attribute || src->number != tgt->number ||
      (tgt->flags & ~src->flags) ||
      src->operands.size() != tgt->operands.size())
    return false;
  if (src->kind != Term::Compute)
    return true;
  const Primitive &a = src->function->primitive, &b = tgt->function->primitive;
  return src->function->plain == tgt->function->plain &&
         a.noSignedWrap >= b.noSignedWrap &&
         a.noUnsignedWrap >= b.noUnsignedWrap && a.exact >= b.exact &&
         bitEnumContainsAll(a.fastMath, b.fastMath);
}

bool Refinement::holdsByParts(const Term *src, const Term *tgt) {
  auto refines = [&](const Term *x, const Term *y) { return holds(x, y); };
  if (!isWeakerForm(src, tgt) &&
      (src->kind != Term::Compute || !ranges.cannotWrap(tgt) ||
       src->function->plain != tgt->function->plain))
    return false;
  bool commutes = src->kind == Term::Compute &&
                  src->function->primitive.isCommutative() &&
                  (src->operands[0]->type.isInteger() ||
                   (!terms.seesNaNBits && !src->is(Primitive::MaxNumF) &&
                    !src->is(Primitive::MinNumF)));
  bool isSwapped = commutes &&
                   !terms.areEqual(src->operands[0], tgt->operands[0]) &&
                   (terms.areEqual(src->operands[0], tgt->operands[1]) ||
                    terms.areEqual(src->operands[1], tgt->operands[0]));
  return isSwapped
             ? llvm::equal(llvm::reverse(src->operands), tgt->operands, refines)
             : llvm::equal(src->operands, tgt->operands, refines);
}

/// Whether it is poison where an operand is, and else only by its flags.
static bool isLinear(const Term *term) {
  return term->kind == Term::Offset || term->is(Primitive::AddI) ||
         term->is(Primitive::SubI) || term->is(Primitive::MulI) ||
         (term->is(Primitive::ShL) &&
          static_cast<uint64_t>(term->operands[1]->asInteger().value_or(-1)) <
              bitWidthOf(term->type));
}

static void collectLinear(const Term *term, SetVector<const Term *> &parts) {
  if (parts.insert(term) && isLinear(term))
    for (const Term *operand : term->operands)
      collectLinear(operand, parts);
}

/// For two terms with one normal form.
bool Refinement::addsNoPoison(const Term *src, const Term *tgt) {
  if (!isLinear(src) && !isLinear(tgt))
    return false;
  SetVector<const Term *> old, added;
  collectLinear(src, old);
  collectLinear(tgt, added);
  auto areEqual = [&](const Term *x, const Term *y) {
    return terms.areEqual(x, y);
  };
  return llvm::all_of(added, [&](const Term *part) {
    if (old.contains(part) || part->kind == Term::Constant ||
        defined.contains(part))
      return true;
    if (!isLinear(part))
      return llvm::any_of(old, [&](const Term *own) {
        return !isLinear(own) && areEqual(own, part) && holds(own, part);
      });
    if (part->function
            ? part->function == part->function->plain || ranges.cannotWrap(part)
            : !part->flags)
      return true;
    return llvm::any_of(old, [&](const Term *own) {
      return isWeakerForm(own, part) &&
             (llvm::equal(own->operands, part->operands, areEqual) ||
              ((own->is(Primitive::AddI) || own->is(Primitive::MulI)) &&
               llvm::equal(llvm::reverse(own->operands), part->operands,
                           areEqual)));
    });
  });
}

/// The first few ops under `root`.
static SetVector<const Term *> coneOf(const Term *root) {
  constexpr size_t mostTerms = 96;
  SetVector<const Term *> cone;
  cone.insert(root);
  for (size_t next = 0; next < cone.size() && cone.size() < mostTerms; ++next)
    if (cone[next]->kind == Term::Compute)
      cone.insert_range(cone[next]->operands);
  return cone;
}

/// What both have is a variable, and so is what lies too deep.
bool Refinement::holdsBySolver(const Term *src, const Term *tgt) try {
  std::array cones{coneOf(src), coneOf(tgt)};
  ClaimSolver &solver = ClaimSolver::get();
  Encoder encoder(solver.context);
  DenseMap<const Term *, Symbolic> encoded;
  bool isEncodable = true;
  z3::expr inRange = solver.context.bool_val(true);
  auto encode = [&](auto &self, const Term *term, bool isAfter) -> Symbolic {
    if (auto found = encoded.find(term); found != encoded.end())
      return found->second;
    auto variable = [&] {
      isEncodable &= Encoder::supports(term->type);
      Symbolic input =
          encoder.variable(isEncodable ? term->type : terms.i1, "x");
      // Named by its place, so that like code gives the very same claim.
      std::string name = std::to_string(encoded.size());
      input.value =
          solver.context.constant(("x" + name).c_str(), input.value.get_sort());
      if (isEncodable && term->type.isInteger())
        if (llvm::ConstantRange range = ranges.of(term); !range.isFullSet()) {
          auto number = [&](const APInt &bits) {
            return encoder.constant({term->type, bits}).value;
          };
          inRange = inRange &&
                    z3::sge(input.value, number(range.getSignedMin())) &&
                    z3::sle(input.value, number(range.getSignedMax()));
        }
      if (!defined.contains(term))
        input.poison = solver.context.bool_const(("poison" + name).c_str());
      return encoded.try_emplace(term, input).first->second;
    };
    if (term->kind <= Term::Poison && Encoder::supports(term->type))
      return encoder.constant(
          term->kind == Term::Poison
              ? Scalar::poisonOf(term->type)
              : Scalar::fromAttribute(cast<TypedAttr>(term->attribute)));
    // Each use of `undef` may see another value.
    isEncodable &= !term->is("undef");
    if (term->kind != Term::Compute || cones[!isAfter].contains(term) ||
        !llvm::all_of(term->operands, [&](const Term *x) {
          return cones[isAfter].contains(x);
        }))
      return variable();
    SmallVector<Symbolic, 3> operands;
    for (const Term *operand : term->operands)
      operands.push_back(self(self, operand, isAfter));
    // Other uses have seen how BEFORE's op chooses, and the encoder ignores the
    // flags that allow other results.
    isEncodable &=
        isAfter
            ? term->function->primitive.fastMath == arith::FastMathFlags::none
            : !term->is(Primitive::MaxNumF) && !term->is(Primitive::MinNumF);
    std::optional<Encoded> result =
        isEncodable ? encoder.encode(term->function->op, operands)
                    : std::nullopt;
    isEncodable &= result.has_value();
    return result ? encoded.try_emplace(term, result->result).first->second
                  : variable();
  };
  Symbolic before = encode(encode, src, false),
           after = encode(encode, tgt, true);
  if (!isEncodable)
    return false;
  constexpr uint64_t mostSteps = 4'000'000;
  Budget own = budget.share(0.25);
  own.steps = own.steps ? std::min(own.steps, mostSteps) : mostSteps;
  return solver.isValid(z3::implies(inRange, encoder.refines(before, after)),
                        own);
} catch (const z3::exception &) {
  return false;
}

/// Whether a comparison of defined terms holds on all their values.
bool Refinement::isDecidedByRanges(const Term *comparison) {
  const Term *x = comparison->operands[0], *y = comparison->operands[1];
  using From = arith::CmpIPredicate;
  From predicate = comparison->function->primitive.integerPredicate;
  auto isDefined = [&](const Term *term) {
    return term->kind == Term::Constant || defined.contains(term);
  };
  return (predicate == From::sge || predicate == From::sgt) && isDefined(x) &&
         isDefined(y) &&
         ranges.of(x).icmp(predicate == From::sge ? llvm::CmpInst::ICMP_SGE
                                                  : llvm::CmpInst::ICMP_SGT,
                           ranges.of(y));
}

bool Refinement::decide(const Term *src, const Term *tgt) {
  if (src->kind == Term::Poison ||
      (src->is("undef") && tgt->kind == Term::Constant))
    return true;
  if (src->asInteger() == -1 && tgt->is(Primitive::CmpI) &&
      isDecidedByRanges(tgt))
    return true;
  if (terms.areEqual(src, tgt) && addsNoPoison(src, tgt))
    return true;
  if (holdsByParts(src, tgt))
    return true;
  if (!maySolve || failures <= 0 ||
      (src->kind != Term::Compute && tgt->kind != Term::Compute))
    return false;
  bool isProved = holdsBySolver(src, tgt);
  failures -= !isProved;
  return isProved;
}

bool Refinement::holds(const Term *src, const Term *tgt) {
  if (src == tgt || src->type != tgt->type)
    return src == tgt;
  std::tuple key(src, tgt, unsigned{maySolve});
  if (auto found = known.find(key); found != known.end())
    return found->second;
  bool isProved = decide(src, tgt);
  return known[key] = isProved;
}

bool Refinement::holdsPlainly(const Term *src, const Term *tgt) {
  llvm::SaveAndRestore plain(maySolve, false);
  return holds(src, tgt);
}

} // namespace nform::lockstep
