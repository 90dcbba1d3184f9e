#include "verify/refute/Symbolic.h"

#include "verify/interp/Kernel.h"
#include "verify/scalar/Encoder.h"

namespace nform::search {
namespace {

/// Records how each value follows from the data. Equal terms have one tag.
class TermRecorder : public Observer {
public:
  struct Term {
    Type type;
    /// Null for a constant or a symbol.
    const ScalarKernel *kernel = nullptr;
    SmallVector<uint32_t, 3> operands;
    /// The value in the run.
    Cell value;
    /// For a symbol, the arguments of `given`.
    std::optional<std::pair<int, int64_t>> source;
  };

  explicit TermRecorder(const SearchPair &subject) : subject(subject) {}

  void given(int buffer, int64_t position, Type type, Cell &cell) override {
    if (buffer >= 0 || !subject.parameters[position].isStructural)
      cell.tag = intern(mix(mix(1, buffer), position),
                        {type, nullptr, {}, cell, {{buffer, position}}});
  }
  void computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                Cell &result, Evaluated::Status, bool) override {
    if (llvm::none_of(operands, [](const Cell &cell) { return cell.tag; }))
      return;
    Term term{kernel.op.type, &kernel, {}, result};
    for (auto [type, operand] : llvm::zip(kernel.operandTypes, operands))
      term.operands.push_back(tagOf(type, operand));
    if (kernel.commutes)
      std::sort(term.operands.begin(), term.operands.end());
    uint64_t key = mix(kernel.fingerprint, typeKey(term.type));
    for (uint32_t operand : term.operands)
      key = mix(key, operand);
    result.tag = intern(key, std::move(term));
    if (kernel.primitive->isDivision())
      divisions[isAfter].insert(result.tag);
  }
  void decides(const Cell &cell) override { decisions.insert(cell.tag); }

  uint32_t tagOf(Type type, const Cell &cell) {
    if (cell.tag)
      return cell.tag;
    return intern(mix(mix(2 + cell.poison, typeKey(type)), cell.bits),
                  {type, nullptr, {}, cell});
  }

  bool isAfter = false;
  std::vector<Term> terms = {Term()};
  /// The terms that chose the path, in order, and each side's divisions.
  SetVector<uint32_t> decisions, divisions[2];

private:
  static uint64_t typeKey(Type type) {
    return reinterpret_cast<uintptr_t>(type.getAsOpaquePointer());
  }
  uint32_t intern(uint64_t key, Term term) {
    auto [at, isNew] = tags.try_emplace(key, terms.size());
    if (isNew)
      terms.push_back(std::move(term));
    return at->second;
  }

  const SearchPair &subject;
  std::unordered_map<uint64_t, uint32_t> tags;
};

/// One question to Z3 about recorded terms.
class Question {
public:
  Question(const TermRecorder &recorder, z3::context &context)
      : recorder(recorder), encoder(context), premises(context) {}

  struct Unencodable {};
  const Encoded &encode(uint32_t tag);
  /// That the term has the value that it had in the run.
  z3::expr isAsInRun(uint32_t tag) {
    const TermRecorder::Term &term = recorder.terms[tag];
    return encoder.refines(encoder.constant(toScalar(term.type, term.value)),
                           encode(tag).result);
  }
  /// Data for which the premises hold and `claim` does not.
  std::optional<Hint> refute(const z3::expr &claim, const SearchPair &subject,
                             const Input &input, const Budget &budget);

  const TermRecorder &recorder;
  Encoder encoder;
  z3::expr_vector premises;

private:
  /// Z3 does not get through more float ops than this anyway.
  static constexpr size_t maxTerms = 600;
  std::map<uint32_t, Encoded> encoded;
  size_t visited = 0;
};

} // namespace

const Encoded &Question::encode(uint32_t tag) {
  if (auto known = encoded.find(tag); known != encoded.end())
    return known->second;
  const TermRecorder::Term &term = recorder.terms[tag];
  if (++visited > maxTerms || !Encoder::supports(term.type))
    throw Unencodable();
  std::optional<Encoded> result;
  if (term.kernel) {
    SmallVector<Symbolic, 3> operands;
    for (uint32_t operand : term.operands)
      operands.push_back(encode(operand).result);
    result = encoder.encode(term.kernel->op, operands);
  } else {
    result = {term.source ? encoder.variable(term.type, "x" + Twine(tag))
                          : encoder.constant(toScalar(term.type, term.value)),
              encoder.context.bool_val(false)};
  }
  if (!result)
    throw Unencodable();
  return encoded.emplace(tag, *result).first->second;
}

std::optional<Hint> Question::refute(const z3::expr &claim,
                                     const SearchPair &subject,
                                     const Input &input, const Budget &budget) {
  Decision decision = decide(z3::implies(z3::mk_and(premises), claim), budget);
  if (decision.answer != Decision::Invalid)
    return std::nullopt;
  std::map<std::pair<int, int64_t>, Scalar> values;
  for (auto &[tag, symbol] : encoded)
    if (auto source = recorder.terms[tag].source)
      values[*source] =
          encoder.valueIn(*decision.counterexample, symbol.result);
  Hint hint;
  for (unsigned i = 0; i < subject.parameters.size(); ++i) {
    if (values.contains({-1, i}))
      hint.scalars[i] = values[{-1, i}];
    std::optional<Input::Argument> place = placeOf(subject, input, i);
    if (place && place->buffer >= 0)
      forEachPoint(place->layout.sizes, [&](ArrayRef<int64_t> at) {
        auto value = values.find({place->buffer, place->layout.cellOf(at)});
        if (value != values.end())
          hint.elements.push_back({i, SmallVector<int64_t>(at), value->second});
      });
  }
  return hint;
}

void solveForData(Replay &replay, const Input &input, const Budget &budget,
                  function_ref<bool(const Hint &, bool isNewPath)> propose) {
  constexpr size_t questionsOfEachKind = 4;
  TermRecorder recorder(replay.subject);
  Replay::Observation seen =
      replay.observe(input, recorder, [&] { recorder.isAfter = true; });
  if (seen.before.stop)
    return;

  std::optional<z3::context> context;
  bool isDone = false;
  // Keeps the first `decided` decisions, and BEFORE defined.
  auto ask = [&](size_t decided, function_ref<z3::expr(Question &)> claim) {
    if (isDone || budget.exhausted())
      return;
    if (!context)
      context.emplace();
    std::optional<Hint> hint;
    try {
      Question question(recorder, *context);
      for (uint32_t tag : recorder.decisions.getArrayRef().take_front(decided))
        question.premises.push_back(question.isAsInRun(tag));
      for (uint32_t tag : recorder.divisions[0])
        question.premises.push_back(!question.encode(tag).undefined);
      hint = question.refute(claim(question), replay.subject, input,
                             budget.share(0.6));
    } catch (const Question::Unencodable &) {
      return;
    } catch (const z3::exception &) {
      return;
    }
    isDone = hint && propose(*hint, decided < recorder.decisions.size());
  };

  size_t all = recorder.decisions.size(), asked = 0;
  for (uint32_t tag : recorder.divisions[1])
    if (!recorder.divisions[0].contains(tag) && asked++ < questionsOfEachKind)
      ask(all, [&](Question &q) { return !q.encode(tag).undefined; });

  for (auto &[old, now] : seen.outputs) {
    SetVector<std::pair<uint32_t, uint32_t>> unlike;
    forEachPoint(old.sizes(), [&](ArrayRef<int64_t> at) {
      uint32_t a = recorder.tagOf(old.type, old.at(at));
      uint32_t b = recorder.tagOf(now.type, now.at(at));
      if (a != b)
        unlike.insert({a, b});
    });
    // Neighbours are mostly alike: the first and the last stand for the rest.
    for (auto [i, tags] : llvm::enumerate(unlike))
      if (i == 0 || i + 1 == unlike.size())
        ask(all, [&](Question &q) {
          return q.encoder.refines(q.encode(tags.first).result,
                                   q.encode(tags.second).result);
        });
  }

  // AFTER's decisions come last, and are the likelier to be wrong.
  for (size_t i = 0; i < std::min(all, 2 * questionsOfEachKind); ++i) {
    size_t flipped = i % 2 ? i / 2 : all - 1 - i / 2;
    ask(flipped,
        [&](Question &q) { return q.isAsInRun(recorder.decisions[flipped]); });
  }
}

} // namespace nform::search
