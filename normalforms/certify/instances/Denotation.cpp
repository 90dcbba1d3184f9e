// The scalars, elementwise ops and control flow of a general instance.

#include "normalforms/certify/instances/Denotation.h"

#include "rewrite/term/Build.h"
#include "verify/scalar/Terms.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::certify {

constexpr int64_t largestSize = int64_t{1} << 48;

static z3::expr integerTerm(z3::context &context, const APInt &value) {
  return context.int_val(llvm::toString(value, 10, true).c_str());
}

Denotation::Denotation(const ProgramInstance &instance, z3::context &context)
    : instance(instance), context(context),
      elementSort(context.uninterpreted_sort("element")),
      effects(fresh(elementSort)), path(context.bool_val(true)) {
  func::FuncOp function = instance.function;
  function.walk([&](Operation *op) {
    hasReshapes |= isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
  });
  for (Value argument : function.getArguments()) {
    Type type = argument.getType();
    if (auto tensor = dyn_cast<RankedTensorType>(type)) {
      Exprs shape;
      for (int64_t size : tensor.getShape()) {
        shape.push_back(ShapedType::isDynamic(size) ? fresh(context.int_sort())
                                                    : number(size));
        facts.push_back(shape.back() >= 0);
      }
      defineUnknown(argument, shape);
    } else if (isa<ShapedType>(type)) {
      throw Declined();
    } else {
      bool isControl = instance.controls.contains(argument);
      define(argument).scalar =
          fresh(isControl && type.isIndex()      ? context.int_sort()
                : isControl && type.isInteger(1) ? context.bool_sort()
                                                 : elementSort);
      if (const z3::expr &value = *meaningOf(argument).scalar; value.is_int())
        facts.push_back(value >= number(INT64_MIN) &&
                        value <= number(INT64_MAX));
    }
  }
  scf::IfOp choice = instance.choice;
  for (Operation &op : function.front().without_terminator())
    if (&op != choice)
      run(&op);
  if (z3::expr guard = *meaningOf(choice.getCondition()).scalar;
      guard.is_bool())
    facts.push_back(guard);
  z3::expr start = effects;
  run(*choice.elseBlock());
  z3::expr old = std::exchange(effects, start);
  isNew = true;
  run(*choice.thenBlock());
  goals.push_back(old == effects);
  for (auto [before, after] : llvm::zip(choice.elseYield().getOperands(),
                                        choice.thenYield().getOperands()))
    requireSame(meaningOf(before).shape, meaningOf(after).shape);
}

Denotation::Exprs Denotation::compareElements() {
  scf::IfOp choice = instance.choice;
  Exprs ways(1 + hasReshapes, context.bool_val(true));
  for (auto [before, after] : llvm::zip(choice.elseYield().getOperands(),
                                        choice.thenYield().getOperands())) {
    const Meaning &a = meaningOf(before), &b = meaningOf(after);
    if (a.scalar) {
      ways.front() = ways.back() =
          ways.front() && element(before) == element(after);
      continue;
    }
    // There is one result, so it is no loss that these are facts from now on.
    Exprs position;
    for (size_t d = 0; d < a.shape.size(); ++d)
      position.push_back(fresh(context.int_sort()));
    facts.push_back(within(position, a.shape));
    ways.back() = a.at(position) == b.at(position);
    if (hasReshapes) {
      z3::expr offset = fresh(context.int_sort());
      ways.front() = a.flat(offset) == b.flat(offset);
    }
  }
  relateFolds();
  return ways;
}

z3::expr Denotation::fresh(const z3::sort &sort) {
  return context.constant(context.int_symbol(static_cast<int>(names++)), sort);
}

z3::expr Denotation::apply(const Twine &name, const Exprs &operands,
                           const z3::sort &sort) {
  return scalar::opaque(name.str(), operands, sort);
}

z3::expr Denotation::wrap(const z3::expr &exact, unsigned width) {
  // A variable is an argument or a size, and is known to fit.
  if (scalar::isVariable(exact) && width >= 64)
    return exact;
  auto fits = [&](const z3::expr &value) {
    return value >= integerTerm(context, APInt::getSignedMinValue(width)) &&
           value <= integerTerm(context, APInt::getSignedMaxValue(width));
  };
  z3::expr plain = exact.simplify();
  if (fits(plain).simplify().is_true())
    return plain;
  z3::expr other = apply("wrap" + Twine(width), {plain}, context.int_sort());
  facts.push_back(fits(other));
  return z3::ite(fits(plain), plain, other);
}

z3::expr Denotation::integer(OpFoldResult given) {
  auto value = dyn_cast<Value>(given);
  if (!value)
    return number(*getConstantIntValue(given));
  const std::optional<z3::expr> &known = meaningOf(value).scalar;
  if (!known || (!known->is_int() && !known->is_bool()))
    throw Declined();
  return known->is_bool() ? z3::ite(*known, number(-1), number(0))
                          : wrap(*known, bitWidth(value.getType()));
}

Denotation::Exprs Denotation::integers(ArrayRef<OpFoldResult> values) {
  Exprs all;
  for (OpFoldResult value : values)
    all.push_back(integer(value));
  return all;
}

z3::expr Denotation::element(Value value) {
  const std::optional<z3::expr> &known = meaningOf(value).scalar;
  if (!known)
    throw Declined();
  if (!known->is_int() && !known->is_bool())
    return *known;
  return apply(formatv("{0}", value.getType()), {integer(value)}, elementSort);
}

z3::expr Denotation::within(const Exprs &position, const Exprs &shape) {
  z3::expr all = context.bool_val(true);
  for (auto [i, size] : llvm::zip_equal(position, shape))
    all = all && 0 <= i && i < size;
  return all;
}

void Denotation::require(const z3::expr &condition) {
  (isNew ? goals : facts).push_back(z3::implies(path, condition));
}

void Denotation::requireSame(const Exprs &a, const Exprs &b) {
  if (a.size() != b.size())
    throw Declined();
  for (auto [x, y] : llvm::zip(a, b))
    require(x == y);
}

Denotation::Meaning &Denotation::define(Value value) {
  return *(meanings[value] = &storage.emplace_back());
}

void Denotation::defineTensor(Value value, Exprs shape,
                              std::function<z3::expr(const Exprs &)> at,
                              std::function<z3::expr(const z3::expr &)> flat) {
  for (auto [size, stated] :
       llvm::zip_equal(shape, cast<ShapedType>(value.getType()).getShape())) {
    require(size >= 0);
    if (ShapedType::isStatic(stated))
      require(size == number(stated));
    if (!isNew)
      facts.push_back(size <= number(largestSize));
  }
  // Two tensors agree in this only if they are one.
  if (!flat)
    flat = [this, name = names++](const z3::expr &offset) {
      return apply("flat" + Twine(name), {offset}, elementSort);
    };
  define(value) = {std::nullopt, std::move(shape), at, flat};
}

void Denotation::defineUnknown(Value value, Exprs shape) {
  std::string name = "tensor" + std::to_string(names++);
  defineTensor(
      value, shape,
      [this, name, shape](const Exprs &position) {
        return apply(name,
                     hasReshapes ? Exprs{linearize(position, shape)} : position,
                     elementSort);
      },
      [this, name](const z3::expr &offset) {
        return apply(name, {offset}, elementSort);
      });
}

void Denotation::run(Block &block) {
  for (Operation &op : block.without_terminator())
    run(&op);
}

void Denotation::run(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    TypedAttr value = constant.getValue();
    auto splat = dyn_cast<SplatElementsAttr>(value);
    if (splat)
      value = splat.getSplatValue<TypedAttr>();
    auto bits = dyn_cast<IntegerAttr>(value);
    z3::expr scalar =
        bits ? integerTerm(context, bits.getValue())
             : context.constant(formatv("{0}", value).str().c_str(),
                                elementSort);
    if (!splat) {
      define(constant).scalar =
          value.getType().isInteger(1) ? (scalar != 0).simplify() : scalar;
      return;
    }
    if (!isa<RankedTensorType>(splat.getType()))
      throw Declined();
    if (bits)
      scalar = apply(formatv("{0}", value.getType()), {scalar}, elementSort);
    Exprs shape;
    for (int64_t size : splat.getType().getShape())
      shape.push_back(number(size));
    auto each = [scalar](const auto &) { return scalar; };
    defineTensor(constant, shape, each, each);
  } else if (signatureOf(op->getName().getStringRef())) {
    runElementwise(op);
  } else if (!runTensorOp(op)) {
    runControl(op);
  }
}

/// Nothing unless its operands are numbers or truth values, and it is one of
/// the ops that guards and lists are made of.
std::optional<z3::expr> Denotation::onIntegers(Operation *op) {
  Exprs exact;
  for (Value operand : op->getOperands()) {
    const std::optional<z3::expr> &known = meaningOf(operand).scalar;
    if (!known || (!known->is_int() && !known->is_bool()))
      return std::nullopt;
    exact.push_back(*known);
  }
  if (flagsOf(op) || op->hasAttr(anyOpMarker))
    return std::nullopt;
  bool isTest = op->getResult(0).getType().isInteger(1);
  auto value = [&](unsigned i) { return integer(op->getOperand(i)); };
  if (isa<arith::SelectOp>(op))
    return z3::ite(exact[0], exact[1], exact[2]);
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate kind = compare.getPredicate();
    if (kind == eq || kind == ne)
      return kind == eq ? value(0) == value(1) : value(0) != value(1);
    return kind == slt ? std::optional(value(0) < value(1)) : std::nullopt;
  }
  if (isTest && isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return isa<arith::AndIOp>(op)  ? exact[0] && exact[1]
           : isa<arith::OrIOp>(op) ? exact[0] || exact[1]
                                   : exact[0] != exact[1];
  if (isTest)
    return std::nullopt;
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return isa<arith::AddIOp>(op)   ? exact[0] + exact[1]
           : isa<arith::SubIOp>(op) ? exact[0] - exact[1]
                                    : exact[0] * exact[1];
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return isa<arith::MinSIOp>(op) ? z3::min(value(0), value(1))
                                   : z3::max(value(0), value(1));
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op))
    return value(0);
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) && exact[0].is_bool())
    return -value(0);
  return std::nullopt;
}

z3::expr Denotation::onElements(Operation *op, const Exprs &operands) {
  const Signature *signature = signatureOf(op->getName().getStringRef());
  if (!signature)
    throw Declined();
  std::string name =
      formatv("{0} {1} {2} {3}", op->getName(), op->getAttrDictionary(),
              getElementTypeOrSelf(op->getOperand(0)),
              getElementTypeOrSelf(op->getResult(0)));
  z3::expr result = apply(name, operands, elementSort);
  // A variable stands for a commutative op only if a reduction applies it.
  if (signature->commutative &&
      (!op->hasAttr(anyOpMarker) || !isa<arith::OrIOp>(op)))
    facts.push_back(result ==
                    apply(name, {operands[1], operands[0]}, elementSort));
  return result;
}

void Denotation::runElementwise(Operation *op) {
  Value result = op->getResult(0);
  if (std::optional<z3::expr> known = onIntegers(op)) {
    define(result).scalar = known;
    return;
  }
  if (isNew && mayTrap(op->getName().getStringRef()))
    throw Declined();
  auto each = [this, op](auto read) {
    Exprs operands;
    for (Value operand : op->getOperands())
      operands.push_back(meaningOf(operand).scalar ? element(operand)
                                                   : read(meaningOf(operand)));
    return onElements(op, operands);
  };
  auto at = [each](const Exprs &position) {
    return each([&](const Meaning &tensor) { return tensor.at(position); });
  };
  if (!isa<ShapedType>(result.getType())) {
    define(result).scalar = at({});
    return;
  }
  Exprs shape = meaningOf(op->getOperands().back()).shape;
  for (Value operand : op->getOperands())
    if (!meaningOf(operand).scalar)
      requireSame(meaningOf(operand).shape, shape);
  defineTensor(result, shape, at, [each](const z3::expr &offset) {
    return each([&](const Meaning &tensor) { return tensor.flat(offset); });
  });
}

void Denotation::runControl(Operation *op) {
  auto elements = [&](ValueRange values) {
    Exprs all;
    for (Value value : values)
      all.push_back(element(value));
    return all;
  };
  // The values that a region yields, and last its effects.
  auto enter = [&](Region &region, const z3::expr &condition) {
    llvm::SaveAndRestore inside(path, path && condition), before(effects);
    run(region.front());
    Exprs all = elements(terms::yieldsOf(region));
    all.push_back(effects);
    return all;
  };
  Exprs results;
  if (auto call = dyn_cast<func::CallOp>(op)) {
    Exprs given = elements(call.getOperands());
    given.push_back(effects);
    for (unsigned i = 0; i <= op->getNumResults(); ++i)
      results.push_back(
          apply(call.getCallee() + "." + Twine(i), given, elementSort));
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    z3::expr taken = integer(branch.getCondition()) != 0;
    results = enter(branch.getThenRegion(), taken);
    Exprs others = enter(branch.getElseRegion(), !taken);
    for (auto [result, other] : llvm::zip(results, others))
      result = z3::ite(taken, result, other);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // Only no trip and one trip are told apart from the rest.
    z3::expr lower = integer(loop.getLowerBound()),
             upper = integer(loop.getUpperBound()),
             step = integer(loop.getStep());
    require(step >= 1);
    meanings[loop.getInductionVar()] = meanings.lookup(loop.getLowerBound());
    for (auto [inner, outer] :
         llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
      meanings[inner] = meanings.lookup(outer);
    results = elements(loop.getInitArgs());
    results.push_back(effects);
    Exprs once = enter(loop.getRegion(), lower < upper);
    if (!llvm::hasSingleElement(*loop.getBody()) || loop.getNumResults())
      for (auto [result, after] : llvm::zip(results, once))
        result =
            z3::ite(upper <= lower, result,
                    z3::ite(upper <= lower + step, after, fresh(elementSort)));
  } else {
    throw Declined();
  }
  effects = results.back();
  for (auto [value, result] : llvm::zip(op->getResults(), results))
    define(value).scalar = result;
}

} // namespace nform::certify
