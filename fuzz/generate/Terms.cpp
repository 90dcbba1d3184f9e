#include "fuzz/generate/Terms.h"

#include "fuzz/generate/Focus.h"
#include "fuzz/generate/program/Parts.h"
#include "fuzz/generate/program/Program.h"
#include "normalforms/certify/Uses.h"
#include "normalforms/certify/instances/Samples.h"
#include "rewrite/term/Match.h"
#include "support/Files.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"

namespace nform::fuzz::synth {

static bool dividesIn(const RuleTerm &root) {
  return root.has([](const RuleTerm &term) { return mayTrap(term.name); });
}

namespace {
/// Writes one instance of an elementwise pattern.
class TermWriter {
public:
  TermWriter(Choices &choices, const TermPattern &pattern, MLIRContext &context)
      : w(choices), pattern(pattern), context(context),
        divides(dividesIn(pattern.root)), bound(pattern.variables.size()) {}

  /// False if the types that it drew do not suit the casts.
  bool chooseTypes();
  GeneratedSample write();

private:
  Val write(const RuleTerm &term);
  Val constant(const RuleTerm &term, const Ty &type);
  Val variable(const Ty &type);

  ProgramWriter w;
  const TermPattern &pattern;
  MLIRContext &context;
  bool divides;
  std::vector<Made> bound;
  SmallVector<Ty> types;
};
} // namespace

bool TermWriter::chooseTypes() {
  static constexpr std::pair<StringRef, unsigned> candidates[] = {
      {"i32", WideKind},  {"i8", WideKind},   {"i64", WideKind},
      {"i16", WideKind},  {"i1", BoolKind},   {"index", IndexKind},
      {"f32", FloatKind}, {"f64", FloatKind}, {"f16", FloatKind}};
  bool hasIndexOps = false;
  pattern.root.walk([&](const RuleTerm &term) {
    hasIndexOps |= term.name.starts_with("index.");
  });
  Ty shape;
  if (!hasIndexOps && !divides && w.choices.wants("term.on-vectors", 12))
    shape = {Ty::Vector, "", {anyLanes(w)}};
  SmallVector<Type> parsed;
  auto parse = [&](StringRef text) { return parseType(text, &context); };
  for (const TypeClass &typeClass : pattern.classes) {
    SmallVector<StringRef> allowed;
    for (auto [name, kind] : candidates)
      if (typeClass.kinds & kind)
        allowed.push_back(name);
    if (!typeClass.fixed.empty())
      allowed = {typeClass.fixed};
    if (allowed.empty())
      return false;
    types.push_back(shape.of(w.choices.among(allowed)));
    parsed.push_back(parse(types.back().element));
    if (!parsed.back() || !interp::isScalarType(parsed.back()) ||
        types.back().width() > 64)
      return false;
  }
  return pattern.admits(parsed, parse);
}

Val TermWriter::constant(const RuleTerm &term, const Ty &type) {
  std::string literal;
  if (!term.value)
    literal = literalOf(w.choices, type);
  else if (term.value->kind == nform::Expr::Real)
    literal = term.value->real;
  else if (type.isBool())
    literal = term.value->integer.isZero() ? "false" : "true";
  else
    literal = std::to_string(
        term.value->integer.sextOrTrunc(type.width()).getSExtValue());
  return w.op(type,
              type.kind == Ty::Vector ? "arith.constant dense<$0> : $T"
              : type.isBool()         ? "arith.constant $0"
                                      : "arith.constant $0 : $T",
              {literal});
}

Val TermWriter::variable(const Ty &type) {
  // Any of them may reach a divisor, so a run has to tell if it is defined.
  if (divides && !type.isFloat()) {
    Values pinned;
    while (pinned.size() < valuationCount)
      pinned.push_back(w.choices.among({3, 1, -7, 100, -1, 64, -128}));
    return w.argument(type, pinned);
  }
  if (divides || !w.choices.wants("term.computed-operand", 30))
    return w.argument(type);
  w.fuel = 2;
  return produce(w, type);
}

Val TermWriter::write(const RuleTerm &term) {
  const Ty &type = types[term.typeClass];
  if (term.kind == RuleTerm::Constant && term.value)
    return constant(term, type);
  if (term.kind != RuleTerm::Op) {
    Made &value = bound[term.slot];
    if (!value)
      value = term.kind == RuleTerm::Constant ? constant(term, type)
                                              : variable(type);
    return *value;
  }
  Vals operands;
  for (const RuleTerm &operand : term.operands)
    operands.push_back(write(operand));
  unsigned flags = term.flags;
  if (term.signature->flags && w.choices.wants("term.more-flags", 25))
    flags |= term.signature->flags & w.choices.below(2UL * ExactFlag);
  std::string attributes;
  llvm::raw_string_ostream(attributes)
      << spellAttributes(&context, term.name, term.predicate, flags);
  return w.op(type, "\"$0\"($1) $2 : (&1) -> $T",
              {term.name, operands, attributes});
}

GeneratedSample TermWriter::write() {
  Choices::Bias plain(w.choices, "tensor.=0 vector.=0 access.=0 control.=0");
  w.allowsPoison = w.isPure = true;
  w.extents = {w.number(2)};
  w.elements = {types[pattern.root.typeClass].element};
  Vals results = {
      write(pattern.variants[w.choices.below(pattern.variants.size())])};
  // A part that has another user must stay.
  if (w.choices.wants("term.shared-part", 20))
    results.push_back(w.choices.among(w.values));
  w.fuel = 2;
  if (w.choices.wants("term.used", 30))
    results[0] = applyBinary(w, results[0], produce(w, results[0].type));
  return w.finish(results);
}

/// Whether the guard holds somewhere, and every run is defined.
static bool holdsInstance(const GeneratedSample &sample,
                          const TermPattern &pattern, MLIRContext &context) {
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  auto module = parseSourceString<ModuleOp>(sample.payload, &context);
  if (!module)
    return false;
  Workspace workspace({});
  auto function = module->lookupSymbol<func::FuncOp>(sample.entry);
  if (llvm::none_of(function.getOps(), [&](Operation &op) {
        return matches(pattern, &op, workspace);
      }))
    return false;
  interp::Interpreter interpreter(function);
  return llvm::none_of(sample.sizes, [&](const Sizes &sizes) {
    return interpreter.run(makeInput(function, sizes, 0), {}).stop.has_value();
  });
}

/// An instance of any other pattern, with sizes on which it is defined.
static bool drawSample(Choices &choices, const TermPattern &pattern,
                       MLIRContext &context, GeneratedSample &sample) {
  certify::ProgramInstance made = certify::drawInstance(
      pattern, [&](unsigned count) { return choices.below(count); },
      certify::standardTypes(&context), context);
  Workspace workspace({});
  if (!made || !matches(pattern, made.root, workspace))
    return false;
  sample.payload = printOp(*made.module);
  sample.sizes = findSizes(made.function, {});
  return !sample.sizes.empty();
}

Generator programsWithTerm(std::shared_ptr<const TermPattern> pattern,
                           MLIRContext &context) {
  context.loadDialect<arith::ArithDialect, index::IndexDialect>();
  std::string focus = focusOnOp(pattern->roots().front());
  pattern->root.walk([&](const RuleTerm &term) {
    if (term.kind == RuleTerm::Op && !term.isOpVariable())
      focus += " " + term.name + "=3";
  });
  bool needsCheck = pattern->guard || dividesIn(pattern->root);
  return [=, &context](Choices &choices) {
    GeneratedSample sample;
    bool isWritten =
        (pattern->elementwise || choices.chance(70)) && choices.retry(60, [&] {
          if (!pattern->elementwise)
            return drawSample(choices, *pattern, context, sample);
          TermWriter instance(choices, *pattern, context);
          if (!instance.chooseTypes())
            return false;
          sample = instance.write();
          return !needsCheck || holdsInstance(sample, *pattern, context);
        });
    return isWritten ? sample : writeProgram(choices, focus).sample;
  };
}

} // namespace nform::fuzz::synth
