// The variables, elementwise ops and tensor operators of an instance.

#include "normalforms/certify/instances/Writer.h"
#include "rewrite/term/Arithmetic.h"
#include "rewrite/term/Lists.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::certify {
using terms::rankOf;

InstanceWriter::Wanted InstanceWriter::Wanted::like(Value value) {
  Wanted wanted{Scalar, getElementTypeOrSelf(value)};
  if (auto shaped = dyn_cast<ShapedType>(value.getType())) {
    wanted.container = isa<VectorType>(shaped) ? Vector : Tensor;
    wanted.rank = rankOf(value);
    if (wanted.container == Vector)
      wanted.shape = shaped.getShape();
  }
  return wanted;
}

InstanceWriter::InstanceWriter(const TermPattern &pattern,
                               const InstanceRecipe &recipe,
                               ProgramInstance &made, terms::Bindings &bound,
                               terms::Spellings &spellings, OpBuilder &builder)
    : TermBuilder(pattern, bound, spellings, builder, builder.getUnknownLoc()),
      recipe(recipe), made(made), elements(pattern.classes.size()),
      examples(pattern.classes.size()), scalars(pattern.variables.size()) {
  adaptsShapes = true;
  bound.values.resize(pattern.variables.size());
  bound.types.resize(pattern.classes.size());
}

void InstanceWriter::noteCombiners(const RuleTerm &side) {
  side.walk([&](const RuleTerm &term) { combiners.insert(term.combiner); });
}

unsigned InstanceWriter::vary(size_t count) {
  return !isGeneral() && recipe.valuation->vary ? recipe.valuation->vary(count)
                                                : 0;
}

Type InstanceWriter::spelled(StringRef text) {
  return text.empty() ? Type() : spellings.type(text, builder.getContext());
}

Type InstanceWriter::fixedType(const RuleTerm &term) {
  return pattern.isTree ? spelled(pattern.classes[term.typeClass].fixed)
                        : Type();
}

Type InstanceWriter::chooseElement(const RuleTerm &term, Type hint) {
  const TypeClass &wanted = pattern.classes[term.typeClass];
  Type &element = elements[term.typeClass];
  if (element)
    return element;
  if (recipe.like && recipe.like->types[term.typeClass])
    return element = recipe.like->types[term.typeClass];
  if (Type only = spelled(wanted.onlyType()))
    return element = getElementTypeOrSelf(only);
  if (hint && (kindOf(hint) & wanted.kinds))
    return element = hint;
  auto admitted = llvm::filter_to_vector(recipe.elementTypes, [&](Type type) {
    return kindOf(type) & wanted.kinds;
  });
  return element =
             admitted.empty() ? Type() : admitted[choose(admitted.size())];
}

Type InstanceWriter::chooseType(const RuleTerm &term, const Wanted &wanted) {
  Type element = chooseElement(term, wanted.element);
  if (Type known = pattern.isTree ? bound.types[term.typeClass] : Type())
    return known;
  if (Type fixed = fixedType(term); fixed || !element)
    return fixed;
  if (wanted.container == Wanted::Scalar)
    return element;
  if (wanted.container == Wanted::Vector) {
    static constexpr int64_t lengths[] = {1, 2, 3, 4, 5, 8};
    made.gap = "its vectors may have any shape";
    terms::Numbers shape(wanted.shape);
    if (shape.empty())
      for (int64_t rank = wanted.rank.value_or(1 + choose(recipe.maxRank));
           rank--;)
        shape.push_back(
            lengths[choose(shape.empty() ? std::size(lengths) : 3)]);
    return VectorType::get(shape, element);
  }
  int64_t rank = wanted.rank ? *wanted.rank : choose(recipe.maxRank + 1);
  terms::Numbers shape(rank, ShapedType::kDynamic);
  if (!isGeneral() && recipe.valuation->size)
    for (auto [d, size] : llvm::enumerate(shape))
      size = recipe.valuation->size(made.function.front().getNumArguments(), d);
  return RankedTensorType::get(shape, element);
}

terms::Numbers InstanceWriter::chooseAxes(char letter, size_t rank, bool adds) {
  terms::Numbers axes;
  size_t total = rank;
  if (adds && rank < recipe.maxRank)
    total += choose(recipe.maxRank - rank + 1);
  if (letter == 'a')
    return {choose(rank)};
  if (letter == 'p') {
    auto left = llvm::to_vector(llvm::seq<int64_t>(rank));
    while (!left.empty()) {
      int64_t *next = left.begin() + choose(left.size());
      axes.push_back(*next);
      left.erase(next);
    }
    return axes;
  }
  // The axes that are added or reduced, or those that join the one before.
  size_t first = letter == 'g', left = total - rank;
  for (size_t d = first; d < total; ++d)
    if (adds ? left && (left == total - d || choose(2)) : choose(2)) {
      axes.push_back(static_cast<int64_t>(d));
      --left;
    }
  if (letter == 'd')
    return axes;
  terms::Numbers groups;
  for (int64_t d : llvm::seq<int64_t>(total))
    groups.push_back(d ? groups.back() + !llvm::is_contained(axes, d) : 0);
  return groups;
}

Value InstanceWriter::argument(Type type, bool isControl) {
  Value value = made.function.front().addArgument(type, location);
  if (isControl)
    made.controls.insert(value);
  return value;
}

Value InstanceWriter::parameter(Type type) {
  Value value = argument(type, type.isIndex() || type.isInteger(1));
  if (isGeneral())
    return value;
  return arith::ConstantOp::create(
      builder, location,
      recipe.valuation->constant(cast<BlockArgument>(value).getArgNumber(),
                                 type));
}

Value InstanceWriter::index(int64_t number) {
  return arith::ConstantIndexOp::create(builder, location, number);
}

Value InstanceWriter::generalize(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !isGeneral())
    return value;
  return terms::castTo(
      builder, location, value,
      type.clone(terms::Numbers(type.getRank(), ShapedType::kDynamic)));
}

Value InstanceWriter::write(const RuleTerm &term, Wanted wanted) {
  if (recipe.like) {
    Type actual = recipe.like->terms.at(term.number).getType();
    auto tensor = dyn_cast<RankedTensorType>(actual);
    if (term.isForeign() ||
        (tensor ? !!tensor.getEncoding() : isa<ShapedType>(actual)))
      return {};
    bool isControl = wanted.isControl;
    wanted = Wanted::like(recipe.like->terms.at(term.number));
    wanted.isControl = isControl;
  }
  Type fixed = fixedType(term);
  if (auto shaped = dyn_cast_or_null<ShapedType>(fixed)) {
    if (!isa<RankedTensorType, VectorType>(shaped))
      return {};
    wanted = {isa<VectorType>(shaped) ? Wanted::Vector : Wanted::Tensor,
              shaped.getElementType(), shaped.getRank(), shaped.getShape()};
  } else if (fixed) {
    wanted.container = Wanted::Scalar;
  }
  wanted.element = chooseElement(term, wanted.element);
  if (!wanted.element)
    return {};
  Value value = term.kind != RuleTerm::Op ? writeLeaf(term, wanted)
                : term.tensorOperator     ? writeOperator(term, wanted)
                : term.isForeign()        ? writeForeign(term, wanted)
                                          : writeElementwise(term, wanted);
  if (!value || getElementTypeOrSelf(value) != wanted.element)
    return {};
  if (fixed && isGeneral())
    value = terms::castTo(builder, location, value, fixed);
  if (value)
    value = generalize(value);
  if (!value)
    return {};
  Type type = pattern.isTree ? value.getType() : wanted.element;
  Type &known = bound.types[term.typeClass];
  if (known && known != type)
    return {};
  known = type;
  if (!examples[term.typeClass])
    examples[term.typeClass] = value;
  if (term.alias)
    bound.values[*term.alias] = value;
  if (isa<TensorType>(value.getType()) || !made.gap.empty())
    made.rank = std::max<unsigned>(made.rank, rankOf(value));
  return value;
}

Value InstanceWriter::writeLeaf(const RuleTerm &term, const Wanted &wanted) {
  if (!term.value && bound.values[term.slot])
    return bound.values[term.slot];
  Wanted settled = wanted;
  if (wanted.container == Wanted::Any)
    settled.container = choose(2) ? Wanted::Tensor : Wanted::Scalar;
  Type type = chooseType(term, settled), element = wanted.element;
  if (term.kind == RuleTerm::Variable)
    return bound.values[term.slot] = argument(type, wanted.isControl);
  // The sizes of a splat are those of an argument that has no other use.
  Value like = isa<ShapedType>(type) ? argument(type) : Value(), scalar;
  if (!term.value) {
    scalar = scalars[term.slot] = parameter(element);
  } else if (element.isFloat()) {
    scalar = arith::ConstantOp::create(
        builder, location,
        FloatAttr::get(element, realValue(*term.value, element)));
  } else {
    const APInt &literal = term.value->integer;
    if (!literal.isSignedIntN(bitWidth(element) + literal.isNonNegative()))
      return {};
    scalar = arith::ConstantOp::create(
        builder, location,
        IntegerAttr::get(element, literal.sextOrTrunc(bitWidth(element))));
  }
  Value value = like ? splat(scalar, like) : scalar;
  if (!term.value)
    bound.values[term.slot] = value;
  return value;
}

bool InstanceWriter::writeOperands(const RuleTerm &term, StringRef letters,
                                   const Wanted &result, Values &operands) {
  bool repeats = letters.consume_back("*");
  Wanted same = result;
  same.isControl = false;
  auto wantedFor = [&](char letter) -> Wanted {
    if (letter == 'i' || letter == 'b')
      return {Wanted::Scalar,
              letter == 'i' ? Type(builder.getIndexType())
                            : builder.getI1Type(),
              {},
              {},
              true};
    if (letter == 's' || (letter == 'a' && !choose(2)))
      return {Wanted::Scalar, same.element};
    if (letter == 'V' || letter == 'a')
      return {Wanted::Vector, same.element};
    if (letter == 'v')
      return {Wanted::Vector, same.element, same.rank, same.shape};
    if (llvm::isDigit(letter))
      return {Wanted::Tensor, same.element, letter - '0'};
    return {Wanted::Tensor, same.element,
            letter == 't' ? same.rank : std::nullopt};
  };
  auto nextLetter = [&] {
    return operands.size() < letters.size() || repeats
               ? letters[std::min(operands.size(), letters.size() - 1)]
               : '\0';
  };
  auto add = [&](const RuleTerm &operand, bool isFresh) {
    char letter = nextLetter();
    if (!letter)
      return false;
    Wanted wanted = wantedFor(letter);
    // A named linalg op converts its inputs.
    if (term.isForeign() && term.name.starts_with("linalg.") && vary(4) == 3)
      wanted.element = recipe.elementTypes[vary(recipe.elementTypes.size())];
    Value value;
    if (!isFresh) {
      value = write(operand, wanted);
    } else {
      elements[operand.typeClass] = wanted.element;
      value = argument(chooseType(operand, wanted), wanted.isControl);
    }
    if (!value || Wanted::like(value).container != wanted.container)
      return false;
    if (letter == 't' || letter == 'v') {
      same.rank = rankOf(value);
      same.shape = Wanted::like(value).shape;
    }
    operands.push_back(value);
    return true;
  };
  for (const RuleTerm &operand : term.operands) {
    if (operand.kind != RuleTerm::Rest) {
      if (!add(operand, false))
        return false;
    } else if (bound.rests.contains(operand.slot)) {
      llvm::append_range(operands, bound.rests[operand.slot]);
    } else {
      size_t start = operands.size(),
             count = recipe.like ? recipe.like->rests.at(operand.slot).size()
                                 : choose(recipe.maxRank + 1);
      made.rank = std::max<unsigned>(made.rank, count);
      while (operands.size() < start + count)
        if (!add(operand, true))
          return false;
      bound.rests[operand.slot].assign(operands.begin() + start,
                                       operands.end());
    }
  }
  if (term.isOpen)
    made.gap = "it leaves operands out";
  return operands.size() + repeats >= letters.size();
}

bool InstanceWriter::bindOp(StringRef name, size_t arity, Type element) {
  if (recipe.like) {
    bound.ops.try_emplace(name, recipe.like->ops.at(name));
    return true;
  }
  static constexpr StringRef names[2][3][2] = {
      {{"math.ctpop", "math.ctlz"},
       {"arith.subi", "arith.ori"},
       {"arith.addi", "arith.maxsi"}},
      {{"arith.negf", "math.floor"},
       {"arith.subf", "arith.divf"},
       {"arith.addf", "arith.maximumf"}}};
  if (bound.ops.contains(name))
    return true;
  size_t row = combiners.contains(name) ? 2 : arity - 1;
  NamedAttrList attributes;
  if (isGeneral())
    attributes.set(anyOpMarker, builder.getStringAttr(name));
  StringRef chosen =
      names[element.isFloat()][row][(bound.ops.size() + vary(2)) % 2];
  bound.ops.try_emplace(name, OperationName(chosen, builder.getContext()),
                        attributes.getDictionary(builder.getContext()),
                        element);
  return element.isIntOrIndexOrFloat();
}

Value InstanceWriter::writeElementwise(const RuleTerm &term, Wanted wanted) {
  if (term.isOpVariable() &&
      !bindOp(term.name, term.operands.size(), wanted.element))
    return {};
  if (wanted.container == Wanted::Any) {
    bool hasVectors = pattern.root.has([&](const RuleTerm &part) {
      return part.name.starts_with("vector.") ||
             isa_and_present<VectorType>(fixedType(part));
    });
    wanted.container =
        static_cast<Wanted::Container>(Wanted::Scalar + choose(2 + hasVectors));
  }
  bool selects = term.signature && term.signature->shape == Signature::Select;
  if (term.signature &&
      (term.signature->resultKinds || term.signature->shape == Signature::Test))
    wanted.element = {};
  wanted.isControl &= !selects;
  Values operands;
  for (const RuleTerm &operand : term.operands) {
    // One condition may choose between whole tensors.
    bool isScalar = selects && operands.empty() && !recipe.like &&
                    wanted.container != Wanted::Scalar && choose(2);
    operands.push_back(
        write(operand, isScalar ? Wanted{Wanted::Scalar} : wanted));
    if (!operands.back())
      return {};
    if (isa<ShapedType>(operands.back().getType())) {
      Wanted found = Wanted::like(operands.back());
      wanted.rank = found.rank;
      wanted.shape = found.shape;
    }
  }
  return createElementwise(term, operands, elements[term.typeClass]);
}

Value InstanceWriter::writeOperator(const RuleTerm &term,
                                    const Wanted &wanted) {
  const terms::Operator &known = *term.tensorOperator;
  terms::Application applied;
  if ((wanted.container != Wanted::Any && wanted.container != Wanted::Tensor) ||
      !writeOperands(term, known.operands, wanted, applied.operands) ||
      applied.operands.empty() ||
      (term.combiner.starts_with('$') &&
       !bindOp(term.combiner, 2, wanted.element)))
    return {};
  applied.combiner = combinerOf(term, wanted.element);
  for (auto [letter, list] : llvm::zip(known.lists, term.lists)) {
    size_t length = known.lengthOfNextList(applied);
    bool isNew = list.kind == Expr::List && !bound.lists.contains(list.name);
    if (known.kind == terms::Operator::Fill &&
        (isNew || terms::evaluateList(list, bound, 0) !=
                      terms::evaluateList(list, bound, 1)))
      length = wanted.rank ? *wanted.rank : choose(recipe.maxRank + 1);
    if (isNew && letter == 'i') {
      terms::Sizes &entries = bound.lists[list.name];
      Type type = builder.getIndexType();
      while (entries.size() < length)
        entries.push_back(bound.symbols.of(
            isGeneral() || recipe.valuation->fixesLists ? parameter(type)
                                                        : argument(type)));
    } else if (isNew && recipe.like) {
      bound.lists[list.name] = recipe.like->lists.at(list.name);
    } else if (isNew) {
      terms::Numbers axes =
          chooseAxes(letter, rankOf(applied.operands[0]),
                     known.kind == terms::Operator::Broadcast ||
                         known.kind == terms::Operator::Expand);
      bound.lists[list.name].assign(axes.begin(), axes.end());
    }
    std::optional<terms::Sizes> entries =
        terms::evaluateList(list, bound, length);
    if (!entries)
      return {};
    applied.lists.push_back(*entries);
    // A broadcast keeps the sizes of its operand.
    if (isNew && letter == 'i' && known.kind == terms::Operator::Broadcast)
      bound.lists[list.name] =
          known.shapeOf(applied, bound.symbols).value_or(*entries);
  }
  Value value = createOperator(known, applied);
  return value == applied.operands[0] ? Value() : value;
}

void InstanceWriter::writePattern() {
  if (!pattern.root.regions.empty()) {
    made.root = writeRegionOp(pattern.root);
    return;
  }
  Value value = write(pattern.root, {});
  // A cast after the root says what its annotation does.
  made.root = value ? value.getDefiningOp() : nullptr;
}

} // namespace nform::certify
