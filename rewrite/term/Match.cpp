#include "rewrite/term/Match.h"

#include "rewrite/Driver.h"
#include "rewrite/term/Arithmetic.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"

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
        parseType(wanted.fixed) != (elementwise ? element : type))
      return false;
  }
  return llvm::all_of(casts, [&](const CastConstraint &cast) {
    return !types[cast.from] || !types[cast.to] ||
           cast.holds(types[cast.from], types[cast.to]);
  });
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

/// The types and attributes that rules spell, each parsed once.
class Spellings : public Memo {
public:
  explicit Spellings(const Options &) {}

  Type type(StringRef text, MLIRContext *context) {
    Type &known = types[text];
    return known ? known : known = parseType(text, context);
  }
  Attribute attribute(StringRef text, MLIRContext *context) {
    Attribute &known = attributes[text];
    return known ? known : known = parseAttribute(text, context);
  }

  /// The name of the op, and the attributes for its predicate and flags.
  std::pair<OperationName, DictionaryAttr> op(const RuleTerm &term,
                                              MLIRContext *context) {
    if (auto known = ops.find(&term); known != ops.end())
      return known->second;
    DictionaryAttr spelled =
        spellAttributes(context, term.name, term.predicate, term.flags);
    return ops.try_emplace(&term, OperationName(term.name, context), spelled)
        .first->second;
  }

private:
  DenseMap<const RuleTerm *, std::pair<OperationName, DictionaryAttr>> ops;
  llvm::StringMap<Type> types;
  llvm::StringMap<Attribute> attributes;
};

/// What a pattern binds at one op. It is also the domain of its arithmetic.
struct Match {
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
      ops.clear();
      attributes.clear();
      bool typed = root->getNumResults() == 1
                       ? bindType(variant, root->getResult(0).getType())
                       : !pureOnly && !variant.signature;
      if (typed && matchOp(variant, root) && typesFit() && guardHolds() &&
          accept())
        return true;
    }
    return false;
  }

  Type spelledType(StringRef text) {
    return workspace.get<Spellings>().type(text, root->getContext());
  }
  Attribute valueOf(const RuleTerm::Attribute &attribute) {
    if (attribute.isVariable())
      return attributes.lookup(attribute.value);
    return workspace.get<Spellings>().attribute(attribute.value,
                                                root->getContext());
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
  SmallVector<Value> values;
  SmallVector<Type> types;
  llvm::SmallDenseMap<StringRef, Attribute, 2> attributes;
  /// The ops that it matched, constants included.
  SmallVector<Operation *, 8> ops;

private:
  bool bindType(const RuleTerm &term, Type type) {
    Type &known = types[term.typeClass];
    if (!known)
      known = type;
    return known == type;
  }

  bool matchValue(const RuleTerm &term, Value value) {
    if (!bindType(term, value.getType()))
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
      ops.push_back(value.getDefiningOp());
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
    return constant && constant == scalarConstantOf(known);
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

  bool matchOp(const RuleTerm &term, Operation *op) {
    size_t listed = term.operands.size();
    if (op->getName().getStringRef() != term.name ||
        (term.isOpen ? op->getNumOperands() < listed
                     : op->getNumOperands() != listed) ||
        (!term.predicate.empty() && predicateOf(op) != term.predicate) ||
        (term.flags && (term.flags & ~flagsOf(op))) ||
        (pureOnly && !term.signature && !isMemoryEffectFree(op)))
      return false;
    // No rule can speak of a rounding mode, and each assumes the default one.
    if (term.signature && term.signature->shape == Signature::Narrow &&
        pureOnly && op->hasAttr("roundingmode"))
      return false;
    for (const RuleTerm::Attribute &attribute : term.attributes) {
      Attribute found = op->getAttr(attribute.name);
      if (found && attribute.isVariable())
        attributes.try_emplace(attribute.value, found);
      if (!found || found != valueOf(attribute))
        return false;
    }
    ops.push_back(op);
    for (auto [operand, value] : llvm::zip(term.operands, op->getOperands()))
      if (!matchValue(operand, value))
        return false;
    return true;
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
    Arithmetic arithmetic(*this);
    return !pattern.guard ||
           (arithmetic.test(*pattern.guard) && arithmetic.defined);
  }
};

/// One use of a term rule.
class Rewrite {
public:
  Rewrite(const TermRule &rule, const UseCheck &check, Operation *root,
          Workspace &workspace)
      : rule(rule), check(check),
        match(rule, root, workspace, /*pureOnly=*/true) {}

  bool applies() {
    return match.find([&] {
      constants.clear();
      if (!computeConstants(rule.result))
        return false;
      if (check)
        refusal =
            check({match.root, match.types, match.values}, match.workspace);
      return !refusal || refusal->isWrong;
    });
  }

  RuleResult apply(RewriterBase &rewriter) {
    if (!applies())
      return refusal ? RuleResult::blocked(refusal->why)
                     : RuleResult::noMatch();
    if (refusal)
      throw Stopped(StopReason::Rejected, refusal->why);
    // The new ops stay out of the IR until all of them are known to be valid.
    Block staging;
    OpBuilder builder(rewriter.getContext());
    builder.setInsertionPointToEnd(&staging);
    Value result = build(rule.result, builder);
    if (!result || result.getType() != match.root->getResult(0).getType())
      return RuleResult::blocked(
          Finding::error(match.root->getLoc(),
                         "its result is not valid here: " +
                             (result ? "it has another type" : problem)));
    // Only in a graph region can an op be its own operand.
    if (result.getDefiningOp() == match.root)
      return RuleResult::noMatch();
    for (Operation &op : llvm::make_early_inc_range(staging)) {
      op.remove();
      rewriter.insert(&op);
    }
    rewriter.replaceOp(match.root, result);
    eraseUnused(rewriter);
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
    if (auto shape = dyn_cast<ShapedType>(type)) {
      if (!shape.hasStaticShape() || isa<BaseMemRefType>(shape))
        return false;
      value = SplatElementsAttr::get(shape, Attribute(value));
    }
    constants[&term] = value;
    return arithmetic.defined;
  }

  /// Null if the op is not valid.
  Value build(const RuleTerm &term, OpBuilder &builder) {
    if (term.kind == RuleTerm::Variable)
      return match.values[term.slot];
    MLIRContext *context = builder.getContext();
    Location location = match.root->getLoc();
    if (term.kind == RuleTerm::Constant) {
      context->getOrLoadDialect<arith::ArithDialect>();
      return arith::ConstantOp::create(builder, location, constants[&term]);
    }
    auto [name, attributes] =
        match.workspace.get<Spellings>().op(term, context);
    OperationState state(location, name);
    if (!attributes.empty())
      state.propertiesAttr = attributes;
    for (const RuleTerm &operand : term.operands) {
      state.addOperands(build(operand, builder));
      if (!state.operands.back())
        return {};
    }
    Type type = match.types[term.typeClass];
    if (rule.elementwise) {
      state.addTypes(type);
      return builder.create(state)->getResult(0);
    }
    for (const RuleTerm::Attribute &attribute : term.attributes)
      state.attributes.set(attribute.name, match.valueOf(attribute));
    return buildChecked(state, type, builder);
  }

  /// Builds an op of any dialect. `type` is null if it is to be inferred.
  Value buildChecked(OperationState &state, Type type, OpBuilder &builder) {
    ScopedDiagnosticHandler handler(builder.getContext(), [&](Diagnostic &d) {
      problem = d.str();
      return success();
    });
    auto *linalg = dyn_cast<linalg::LinalgDialect>(state.name.getDialect());
    auto buildBody =
        linalg ? linalg->getRegionBuilder(state.name.getStringRef()) : nullptr;
    if (buildBody && !state.operands.empty()) {
      if (!addLinalgBody(state, buildBody))
        return {};
      type = state.operands.back().getType();
    }
    // A placeholder until the op can be asked.
    state.addTypes(type ? type : builder.getNoneType());
    Operation *op = builder.create(state);
    if (!type)
      inferType(op);
    bool isValid = succeeded(mlir::verify(op, /*verifyRecursively=*/false));
    return isValid ? op->getResult(0) : Value();
  }

  /// The last operand of a named linalg op is its destination.
  static bool addLinalgBody(OperationState &state,
                            linalg::LinalgDialect::RegionBuilderFunType build) {
    ImplicitLocOpBuilder builder(state.location, state.getContext());
    if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
      state.addAttribute(
          "operandSegmentSizes",
          builder.getDenseI32ArrayAttr(
              {static_cast<int32_t>(state.operands.size() - 1), 1}));
    Block *body = builder.createBlock(state.addRegion());
    for (Value operand : state.operands)
      body->addArgument(getElementTypeOrSelf(operand), state.location);
    bool complained = false;
    build(builder, *body, state.attributes.getAttrs(), [&] {
      complained = true;
      return emitError(state.location);
    });
    return !complained;
  }

  static void inferType(Operation *op) {
    SmallVector<Type> types;
    if (auto inferring = dyn_cast<InferTypeOpInterface>(op))
      (void)inferring.inferReturnTypes(
          op->getContext(), op->getLoc(), op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), types);
    else if (op->getNumOperands())
      types.push_back(op->getOperand(0).getType());
    if (types.size() == 1)
      op->getResult(0).setType(types.front());
  }

  void eraseUnused(RewriterBase &rewriter) {
    // An op that was matched twice is listed after each of its users.
    llvm::SmallPtrSet<Operation *, 8> erased = {match.root};
    for (Operation *op : match.ops)
      if (!erased.contains(op) && op->use_empty()) {
        erased.insert(op);
        rewriter.eraseOp(op);
      }
  }

  const TermRule &rule;
  const UseCheck &check;
  Match match;
  std::optional<RuleRefusal> refusal;
  llvm::SmallDenseMap<const RuleTerm *, TypedAttr> constants;
  std::string problem;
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
          .roots = {term->root.name},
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
