#include "rewrite/term/Match.h"

#include "rewrite/Driver.h"
#include "rewrite/term/Arithmetic.h"
#include "rewrite/term/Build.h"
#include "rewrite/term/Facts.h"
#include "rewrite/term/Lists.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace nform {

bool CastConstraint::holds(Type source, Type result) const {
  source = getElementTypeOrSelf(source);
  result = getElementTypeOrSelf(result);
  if (shape == Signature::IndexCast)
    return source.isIndex() != result.isIndex();
  if (shape == Signature::BitCast)
    return bitWidth(source) == bitWidth(result);
  if (shape == Signature::Widen)
    return bitWidth(source) < bitWidth(result);
  return shape != Signature::Narrow || bitWidth(source) > bitWidth(result);
}

bool TermPattern::admits(ArrayRef<Type> types,
                         function_ref<Type(StringRef)> parseType) const {
  for (auto [type, wanted] : llvm::zip(types, classes)) {
    if (!type)
      continue;
    Type element = getElementTypeOrSelf(type);
    if (!(kindOf(element) & wanted.kinds))
      return false;
    if (!wanted.fixed.empty() &&
        parseType(wanted.fixed) != (elementwise || !isTree ? element : type))
      return false;
  }
  return llvm::all_of(casts, [&](const CastConstraint &cast) {
    return !types[cast.from] || !types[cast.to] ||
           cast.holds(types[cast.from], types[cast.to]);
  });
}

std::vector<std::string> TermPattern::roots() const {
  if (!root.isOpVariable())
    return {root.name};
  std::vector<std::string> names = opsWithSignatures();
  llvm::erase_if(names, [&](StringRef name) {
    return !terms::ElementOp::isMovable(name, root.operands.size());
  });
  return names;
}

TypedAttr scalarConstantOf(Value value) {
  Attribute constant;
  if (auto op = value.getDefiningOp<arith::ConstantOp>())
    constant = op.getValue();
  else if (!matchPattern(value, m_Constant(&constant)))
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();
  if (!isa<IntegerAttr, FloatAttr>(constant))
    return {};
  auto typed = cast<TypedAttr>(constant);
  Type element = getElementTypeOrSelf(value);
  return typed.getType() == element && kindOf(element) != OtherKind ? typed
                                                                    : nullptr;
}

namespace {

/// What a pattern binds at one op. It is also the domain of its arithmetic.
struct Match : terms::Bindings {
  using Int = APInt;
  using Real = APFloat;
  using Bool = bool;

  Match(const TermPattern &pattern, Operation *root, Workspace &workspace,
        bool pureOnly)
      : pattern(pattern), root(root), workspace(workspace), pureOnly(pureOnly) {
  }

  /// Tries each variant, until one matches and `accept` agrees.
  bool find(function_ref<bool()> accept) {
    for (const RuleTerm &variant : pattern.variants) {
      values.assign(pattern.variables.size(), Value());
      types.assign(pattern.classes.size(), Type());
      matched.clear();
      attributes.clear();
      if (!pattern.isTree) {
        lists.clear();
        ops.clear();
        rests.clear();
        computed.clear();
      }
      bool typed =
          !variant.regions.empty() ||
          (root->getNumResults() == 1 ? bind(variant, root->getResult(0))
                                      : !pureOnly && variant.isForeign());
      if (typed && matchOp(variant, root) && typesFit() && guardHolds() &&
          accept())
        return true;
    }
    return false;
  }

  terms::Spellings &spellings() { return workspace.get<terms::Spellings>(); }
  Type spelledType(StringRef text) {
    return spellings().type(text, root->getContext());
  }

  Type typeOf(unsigned slot) { return getElementTypeOrSelf(values[slot]); }
  Int integerOf(unsigned slot) {
    return cast<IntegerAttr>(scalarConstantOf(values[slot])).getValue();
  }
  Real realOf(unsigned slot) {
    return cast<FloatAttr>(scalarConstantOf(values[slot])).getValue();
  }
  static bool truth(bool value) { return value; }
  static Int integer(const Int &value) { return value; }
  static Real real(const Real &value, Type) { return value; }
  static unsigned width(const Int &a) { return a.getBitWidth(); }
  static Int resize(const Int &a, unsigned bits) { return a.sextOrTrunc(bits); }
  static Int withZeroOnTop(const Int &a) { return a.zext(width(a) + 1); }
  static bool less(const Int &a, const Int &b) { return a.slt(b); }
  static Int select(bool first, const Int &a, const Int &b) {
    return first ? a : b;
  }
  static Int shift(Expr::Kind kind, const Int &a, const Int &by) {
    return kind == Expr::ShiftLeft ? a.shl(by) : a.ashr(by);
  }
  static Int divide(Expr::Kind kind, const Int &a, const Int &b) {
    if (b.isZero())
      return b;
    return kind == Expr::Divide ? a.sdiv(b) : a.srem(b);
  }
  static bool compare(Expr::Kind kind, const Real &a, const Real &b) {
    return (kind != Expr::Equal && a < b) || (kind != Expr::Less && a == b);
  }

  const TermPattern &pattern;
  Operation *root;
  Workspace &workspace;
  bool pureOnly;
  /// The ops that it matched, constants included.
  SmallVector<Operation *, 8> matched;

private:
  bool bind(const RuleTerm &term, Value value) {
    Type type = value.getType();
    if (!pattern.isTree) {
      type = getElementTypeOrSelf(type);
      terms[term.number] = value;
      if (term.alias)
        values[*term.alias] = value;
    }
    Type &known = types[term.typeClass];
    if (!known)
      known = type;
    return known == type;
  }

  /// Binds the variable `name`, or else compares it with `value`.
  template <typename Map>
  static bool agrees(Map &map, const Map::key_type &name,
                     const Map::mapped_type &value) {
    return map.try_emplace(name, value).first->second == value;
  }

  bool matchValue(const RuleTerm &term, Value value) {
    if (!bind(term, value))
      return false;
    if (term.kind == RuleTerm::Op) {
      Operation *op = value.getDefiningOp();
      return op && op->getNumResults() == 1 && matchOp(term, op);
    }
    TypedAttr constant;
    if (term.kind == RuleTerm::Constant) {
      constant = scalarConstantOf(value);
      if (!constant)
        return false;
      matched.push_back(value.getDefiningOp());
      if (term.value)
        return isLiteral(constant, *term.value);
    }
    Value &known = values[term.slot];
    if (!known)
      known = value;
    if (known == value)
      return true;
    // Equal constants are one value, whether or not they were merged yet.
    constant = scalarConstantOf(value);
    return constant && constant == scalarConstantOf(known) &&
           value.getType() == known.getType();
  }

  bool isLiteral(TypedAttr constant, const Expr &literal) {
    if (auto number = dyn_cast<FloatAttr>(constant))
      return literal.kind == Expr::Real &&
             number.getValue().bitwiseIsEqual(
                 realValue(literal, number.getType()));
    return literal.kind == Expr::Integer &&
           Arithmetic(*this).isLiteral(cast<IntegerAttr>(constant).getValue(),
                                       literal.integer);
  }

  bool matchOperands(const RuleTerm &term, ValueRange operands) {
    ArrayRef<RuleTerm> listed = term.operands;
    const RuleTerm *rest = nullptr;
    if (!listed.empty() && listed.back().kind == RuleTerm::Rest)
      rest = &listed.consume_back();
    if (term.isOpen || rest ? operands.size() < listed.size()
                            : operands.size() != listed.size())
      return false;
    for (auto [operand, value] : llvm::zip(listed, operands))
      if (!matchValue(operand, value))
        return false;
    return !rest || agrees(rests, rest->slot,
                           llvm::to_vector(operands.drop_front(listed.size())));
  }

  bool matchOperator(const RuleTerm &term, Operation *op) {
    std::optional<terms::Application> applied =
        term.tensorOperator->match(op, symbols);
    if (!applied ||
        (term.combiner.starts_with('$')
             ? !agrees(ops, term.combiner, *applied->combiner)
             : !term.combiner.empty() &&
                   applied->combiner->name.getStringRef() != term.combiner))
      return false;
    for (auto [list, found] : llvm::zip(term.lists, applied->lists))
      if (list.kind != Expr::List)
        computed.emplace_back(&list, found);
      else if (!agrees(lists, list.name, found))
        return false;
    matched.push_back(op);
    return matchOperands(term, applied->operands);
  }

  bool matchRegions(const RuleTerm &term, Operation *op) {
    if (op->getNumRegions() != term.regions.size())
      return false;
    for (auto [name, region] : llvm::zip(term.regions, op->getRegions())) {
      if (!region.empty() &&
          (!region.hasOneBlock() ||
           (name.empty() && (!llvm::hasSingleElement(region.front()) ||
                             !terms::yieldsOf(region).empty()))))
        return false;
      regions[name] = &region;
    }
    return true;
  }

  bool matchOp(const RuleTerm &term, Operation *op) {
    if (term.tensorOperator)
      return matchOperator(term, op);
    StringRef name = op->getName().getStringRef();
    if (term.isOpVariable()
            ? !terms::ElementOp::isMovable(name, term.operands.size()) ||
                  !agrees(ops, term.name, terms::ElementOp::of(op))
            : name != term.name)
      return false;
    if ((!term.predicate.empty() && predicateOf(op) != term.predicate) ||
        (term.flags && (term.flags & ~flagsOf(op))) ||
        (term.regions.empty()
             ? pureOnly && term.isForeign() && !isMemoryEffectFree(op)
             : !matchRegions(term, op)))
      return false;
    // No rule can speak of a rounding mode, and each assumes the default one.
    if (term.signature && term.signature->shape == Signature::Narrow &&
        pureOnly && op->hasAttr("roundingmode"))
      return false;
    for (const RuleTerm::Attribute &attribute : term.attributes) {
      Attribute found = op->getAttr(attribute.name);
      if (found && attribute.isVariable())
        attributes.try_emplace(attribute.value, found);
      if (!found ||
          found != spellings().attribute(attribute, *this, op->getContext()))
        return false;
    }
    matched.push_back(op);
    return matchOperands(term, op->getOperands());
  }

  /// The type that has the shape of the root and these elements.
  Type shaped(Type element) {
    auto shape = dyn_cast<ShapedType>(root->getResult(0).getType());
    return shape ? shape.clone(element) : element;
  }

  bool typesFit() {
    for (auto [type, wanted] : llvm::zip(types, pattern.classes)) {
      if (pattern.elementwise && pureOnly) {
        // Only the result has this class, so the parser saw that it is fixed.
        if (!type)
          type = shaped(spelledType(wanted.onlyType()));
        if (isa<BaseMemRefType>(type) ||
            type != shaped(getElementTypeOrSelf(type)))
          return false;
      } else if (!type && !wanted.onlyType().empty()) {
        type = spelledType(wanted.onlyType());
      }
    }
    return pattern.admits(types,
                          [&](StringRef text) { return spelledType(text); });
  }

  bool guardHolds() {
    for (const auto &[list, found] : computed)
      if (terms::evaluateList(*list, *this, found.size()) != found)
        return false;
    for (const auto &[fact, slots, isNegated] : pattern.facts)
      if (fact->holds(root,
                      llvm::map_to_vector(
                          slots, [&](unsigned slot) { return values[slot]; }),
                      workspace.options) == isNegated)
        return false;
    if (!pattern.conditions.empty() &&
        terms::evaluateConditions(pattern.conditions, *this) != 1)
      return false;
    Arithmetic arithmetic(*this);
    return !pattern.guard ||
           (arithmetic.test(*pattern.guard) && arithmetic.defined);
  }

  /// The lists that the pattern gives by an expression, and what the ops have.
  std::vector<std::pair<const Expr *, terms::Sizes>> computed;
};

/// One use of a term rule.
class Rewrite {
public:
  Rewrite(const TermRule &rule, const UseCheck &check, Operation *root,
          Workspace &workspace)
      : rule(rule), check(check),
        match(rule, root, workspace, /*pureOnly=*/true),
        builder(root->getContext()) {}

  bool applies() {
    return match.find([&] {
      made.emplace(rule, match, match.spellings(), builder,
                   match.root->getLoc());
      // The types show whether an elementwise result is valid.
      if (!computeConstants(rule.result) || (!rule.elementwise && !stage()))
        return false;
      if (check)
        refusal = check({match.root, match}, match.workspace);
      return !refusal || refusal->isWrong;
    });
  }

  RuleResult apply(RewriterBase &rewriter) {
    if (!applies() || (!refusal && rule.elementwise && !stage()))
      return refusal ? RuleResult::blocked(refusal->why)
                     : RuleResult::noMatch();
    if (refusal)
      throw Stopped(StopReason::Rejected, refusal->why);
    // Only in a graph region can an op be its own operand.
    if (llvm::any_of(results, [&](Value result) {
          return result.getDefiningOp() == match.root;
        }))
      return RuleResult::noMatch();
    insertStaged(rewriter);
    if (rule.result.kind == RuleTerm::Inline)
      inlineRegion(*match.regions.at(rule.result.name), rewriter);
    replaceRoot(rewriter);
    return RuleResult::applied();
  }

private:
  bool computeConstants(const RuleTerm &term) {
    if (term.kind != RuleTerm::Constant)
      return llvm::all_of(term.operands, [&](const RuleTerm &operand) {
        return computeConstants(operand);
      });
    Type type = match.types[term.typeClass];
    Type element = getElementTypeOrSelf(type);
    Arithmetic arithmetic(match);
    TypedAttr value;
    if (element.isFloat())
      value = FloatAttr::get(element, arithmetic.real(*term.value, element));
    else
      value = IntegerAttr::get(
          element, arithmetic.wrapped(*term.value, bitWidth(element)));
    if (auto shape = dyn_cast<ShapedType>(type);
        shape && (!shape.hasStaticShape() || isa<BaseMemRefType>(shape)))
      return false;
    made->constants[&term] = value;
    return arithmetic.defined;
  }

  /// The new ops stay out of the IR until all of them are known to be valid.
  bool stage() {
    staging.clear();
    results.clear();
    refusal.reset();
    builder.setInsertionPointToEnd(&staging);
    if (!made->buildResult(rule.result, match.root, results))
      refusal = {
          Finding::error(match.root->getLoc(),
                         "its result is not valid here: " + made->problem)};
    return !refusal;
  }

  void insertStaged(RewriterBase &rewriter) {
    if (!rule.isTree)
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(staging)))
        if (op.use_empty() && !llvm::is_contained(results, op.getResult(0)))
          op.erase();
    LoopLikeOpInterface loop;
    if (terms::demandsInvariance(rule, /*isNegated=*/false))
      loop = terms::loopAround(match.root);
    for (Operation &op : llvm::make_early_inc_range(staging)) {
      OpBuilder::InsertionGuard guard(rewriter);
      if (loop && isPure(&op) && !mayTrap(op.getName().getStringRef()) &&
          !op.getNumRegions() &&
          llvm::all_of(op.getOperands(), [&](Value operand) {
            return operand.getType().isIntOrIndexOrFloat() &&
                   loop.isDefinedOutsideOfLoop(operand);
          }))
        rewriter.setInsertionPoint(loop);
      op.remove();
      rewriter.insert(&op);
    }
  }

  /// Turns `results` from the arguments of the region to what it yields.
  void inlineRegion(Region &region, RewriterBase &rewriter) {
    if (region.empty())
      return;
    Operation *terminator = &region.front().back();
    rewriter.inlineBlockBefore(&region.front(), match.root, results);
    results = terminator->getOperands();
    rewriter.eraseOp(terminator);
  }

  void replaceRoot(RewriterBase &rewriter) {
    SmallVector<Operation *, 8> &suspects = match.matched;
    // The destinations and sizes of tensor operators are in no pattern.
    auto suspectOperands = [&](Operation *op) {
      if (rule.isTree)
        return;
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp();
            producer && isMemoryEffectFree(producer))
          suspects.push_back(producer);
    };
    suspectOperands(match.root);
    rewriter.replaceOp(match.root, results);
    // An op that was matched twice is listed after each of its users.
    llvm::SmallPtrSet<Operation *, 8> erased = {match.root};
    for (size_t next = 0; next < suspects.size();)
      if (Operation *op = suspects[next++];
          !erased.contains(op) && op->use_empty()) {
        erased.insert(op);
        suspectOperands(op);
        rewriter.eraseOp(op);
      }
  }

  const TermRule &rule;
  const UseCheck &check;
  Match match;
  OpBuilder builder;
  std::optional<terms::TermBuilder> made;
  Block staging;
  SmallVector<Value> results;
  std::optional<RuleRefusal> refusal;
};

} // namespace

bool matches(const TermPattern &pattern, Operation *op, Workspace &workspace) {
  return Match(pattern, op, workspace, /*pureOnly=*/false).find([] {
    return true;
  });
}

Rule makeTermRule(std::string name, std::shared_ptr<const TermRule> term,
                  UseCheck check) {
  return {.name = std::move(name),
          .summary = term->text,
          .roots = term->roots(),
          .apply =
              [term, check](Operation *op, RewriterBase &rewriter,
                            Workspace &workspace) {
                return Rewrite(*term, check, op, workspace).apply(rewriter);
              },
          .term = term,
          .wouldApply =
              [term, check](Operation *op, Workspace &workspace) {
                return Rewrite(*term, check, op, workspace).applies();
              },
          .position = term->position};
}

} // namespace nform
