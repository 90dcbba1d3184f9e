#include "verify/refute/Replay.h"

#include "verify/refute/Tolerance.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "verify/local/OpKinds.h"
#include "verify/refute/RealRun.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::search {

/// What it costs to start a run and to stop one early, in steps.
static constexpr uint64_t startCost = 300, stopCost = 1000;

Execution Replay::execute(bool isBefore, const Input &input,
                          Observer *observer) {
  Limits own = limits;
  own.steps *= isBefore ? 1 : 4;
  Execution run =
      (isBefore ? subject.before : subject.after).run(input, own, observer);
  work +=
      run.steps * (observer ? 4 : 1) + startCost + (run.stop ? stopCost : 0);
  for (const Input::Contents &contents : input.buffers)
    work += 2 * contents.bits.size();
  return run;
}

namespace {

/// Compares the outputs of two runs.
struct OutputComparison {
  std::optional<Difference> ofIdentity(const Output &old,
                                       const Output &now) const;
  std::optional<Difference> of(const Output &old, const Output &now) const;
  std::optional<Difference> ofMoved(const Output &old,
                                    ArrayRef<Output> candidates) const;

  const SearchPair &subject;
  Leeway leeway;
  /// The addresses of allocations may be in any 64-bit integer.
  bool hidesAddresses;
};

} // namespace

/// The op that gave an element its value.
static Operation *writerOf(const Interpreter &side, const Output &output,
                           const Cell &cell) {
  if (Operation *writer = side.opAt(cell.writer); writer && output.datum.view)
    return writer;
  StringRef number = output.name;
  unsigned position = 0;
  if (number.consume_front("result ") && !number.getAsInteger(10, position) &&
      position < output.op->getNumOperands())
    if (Operation *source = output.op->getOperand(position).getDefiningOp())
      return source;
  return output.op;
}

std::optional<Difference>
OutputComparison::ofIdentity(const Output &old, const Output &now) const {
  if (old.identity.empty() || now.identity.empty() ||
      old.identity == now.identity)
    return std::nullopt;
  // A constant, or a global that only one side has, is as good as a copy, and
  // so is an argument that was a tensor.
  auto isShared = [&](const Output &output) {
    const Buffer &buffer = *output.datum.view->buffer;
    if (buffer.global)
      return llvm::any_of(subject.parameters, [&](const auto &parameter) {
        return parameter.global == buffer.global.getValue();
      });
    return buffer.input >= 0;
  };
  if (old.kind == Output::Result &&
      (old.datum.view->count() == 0 || (!isShared(old) && !isShared(now))))
    return std::nullopt;
  return Difference{Difference::Identity, old.name,     now.name, {},
                    old.identity,         now.identity, old.op,   now.op};
}

std::optional<Difference> OutputComparison::of(const Output &old,
                                               const Output &now) const {
  if (old.isFreed() || old.type != now.type ||
      (old.datum.view && old.datum.view->buffer->isLent))
    return std::nullopt;
  if (now.isFreed() || old.sizes() != now.sizes())
    return Difference{Difference::Form,
                      old.name,
                      now.name,
                      {},
                      old.form(),
                      now.form(),
                      old.op,
                      now.isFreed() ? now.datum.view->buffer->freedBy : now.op};
  Type type = old.type;
  std::optional<Difference> found;
  bool mayBeAddress =
      hidesAddresses && type && (type.isIndex() || type.isInteger(64));
  if (type && !mayBeAddress)
    forEachPoint(old.sizes(), [&](ArrayRef<int64_t> at) {
      const Cell &a = old.at(at), &b = now.at(at);
      if (found || a.poison || (!b.poison && a.bits == b.bits) ||
          toScalar(type, a).isRefinedBy(toScalar(type, b)) ||
          (leeway && leeway(type, a, b)))
        return;
      found = {Difference::Value,
               old.name,
               now.name,
               Shape(at),
               formatCell(type, a),
               formatCell(type, b),
               writerOf(subject.before, old, a),
               writerOf(subject.after, now, b)};
      found->isPoison = b.poison;
    });
  return found ? found : ofIdentity(old, now);
}

/// Bufferization may have dropped a result that is an argument, or made it one.
/// Which is not recorded, so a result differs only if it is none of them.
std::optional<Difference>
OutputComparison::ofMoved(const Output &old,
                          ArrayRef<Output> candidates) const {
  std::optional<Difference> nearest;
  Output contents = old;
  contents.identity.clear();
  for (const Output &now : candidates) {
    if (now.type != old.type || !now.datum.view != !old.datum.view ||
        (now.kind != Output::Result && now.kind != Output::Argument))
      continue;
    std::optional<Difference> difference = of(contents, now);
    if (!difference)
      return std::nullopt;
    if (!nearest || difference->aspect > nearest->aspect ||
        (difference->aspect == nearest->aspect && difference->afterOp))
      nearest = difference;
  }
  return nearest;
}

/// Visits each output of BEFORE with AFTER's of the same name, or with null if
/// it is a result that may have moved. It stops when `visit` returns true.
static void
forEachOutput(const SearchPair &subject, ArrayRef<Output> before,
              ArrayRef<Output> after,
              function_ref<bool(const Output &, const Output *)> visit) {
  bool resultsMoved = subject.before.interface().getNumResults() !=
                      subject.after.interface().getNumResults();
  llvm::StringMap<const Output *> named;
  for (const Output &output : after)
    named[output.name] = &output;
  for (const Output &old : before) {
    bool hasMoved = resultsMoved && old.kind == Output::Result;
    const Output *now = hasMoved ? nullptr : named.lookup(old.name);
    if ((now || hasMoved) && visit(old, now))
      return;
  }
}

/// Whether AFTER leaves to a library what BEFORE spelled as an op.
static bool callsPureLibrary(const Execution &after, Operation *before) {
  return llvm::any_of(after.calls, [&](const ExternalCall &call) {
    Operation *callee =
        call.callee ? SymbolTable::lookupNearestSymbolFrom(call.op, call.callee)
                    : nullptr;
    return callee && callee->hasAttr("llvm.readnone") &&
           !SymbolTable::lookupNearestSymbolFrom(before, call.callee);
  });
}

/// Whether the runs have the same events. A pass may know more of such an op,
/// and be right to change it. Only a line that is printed is known to be
/// output.
static bool haveSameEvents(const Execution &before, const Execution &after) {
  auto eventsOf = [](const Execution &run) {
    SmallVector<Operation *> events;
    for (const ExternalCall &call : run.calls)
      if (!call.callee)
        events.push_back(call.op);
    return events;
  };
  auto printsLine = [](Operation *op) {
    auto print = dyn_cast<vector::PrintOp>(op);
    return print && print.getSource() &&
           print.getPunctuation() == vector::PrintPunctuation::NewLine;
  };
  SmallVector<Operation *> src = eventsOf(before), tgt = eventsOf(after);
  return llvm::equal(src, tgt, local::haveSameShape) ||
         (llvm::all_of(src, printsLine) && llvm::all_of(tgt, printsLine) &&
          before.calls.size() - src.size() == after.calls.size() - tgt.size());
}

std::optional<Difference> Replay::compare(const Input &input,
                                          const Execution &before,
                                          const Execution &after,
                                          Leeway leeway) const {
  if (before.stop || before.dependsOnOrder ||
      callsPureLibrary(after, subject.before.function()))
    return std::nullopt;
  if (const std::optional<Stop> &stop = after.stop) {
    // What an unknown op gives may have limits that keep AFTER defined.
    if (stop->kind != Stop::Undefined ||
        llvm::any_of(after.calls, [](const ExternalCall &call) {
          return !call.callee &&
                 llvm::any_of(call.op->getResultTypes(), [](Type type) {
                   auto shaped = dyn_cast<ShapedType>(type);
                   return !shaped || !shaped.hasStaticShape();
                 });
        }))
      return std::nullopt;
    return Difference::undefined(*stop);
  }
  if (!haveSameEvents(before, after)) {
    // A lowering prints the same in smaller pieces.
    std::array<Execution, 2> runs{before, after};
    for (Execution &run : runs)
      spellOutPrints(run.calls);
    return haveSameEvents(runs[0], runs[1])
               ? compare(input, runs[0], runs[1], leeway)
               : std::nullopt;
  }
  OutputComparison comparison{subject, leeway, before.tookAddress};
  std::vector<Output> outputs =
      outputsOf(subject.after.interface(), input, after);
  std::optional<Difference> found;
  forEachOutput(subject, outputsOf(subject.before.interface(), input, before),
                outputs, [&](const Output &old, const Output *now) {
                  found = now ? comparison.of(old, *now)
                              : comparison.ofMoved(old, outputs);
                  if (!found)
                    return false;
                  // It may compute the same from other operands.
                  if (old.kind == Output::Call && old.op &&
                      !old.op->isRegistered() && old.op->getNumResults())
                    found.reset();
                  return true;
                });
  return found;
}

static ReplayResult trialOf(const Execution &before) {
  ReplayResult trial{before.stop, before.checks};
  trial.isTooLong = before.stop && before.stop->kind == Stop::OverLimit;
  trial.isUnsupported = before.stop && before.stop->kind == Stop::Unsupported;
  return trial;
}

static ReplayResult rejected() {
  return {Stop{Stop::Unclear, nullptr, "the input is ruled out"}};
}

ReplayResult Replay::probe(const Input &input) {
  return subject.admits(input) ? trialOf(execute(true, input, nullptr))
                               : rejected();
}

/// A run takes uninitialized data for poison, but a mask can make it defined.
/// So a difference counts only if it stays for some value of that data.
bool Replay::isMasked(const Input &input, const Execution &before) {
  for (int64_t filler : fillers) {
    llvm::SaveAndRestore filled(limits.filler, std::optional(filler));
    if (compare(input, before, execute(false, input, nullptr), nullptr))
      return false;
  }
  return true;
}

ReplayResult Replay::run(const Input &input) {
  if (!subject.admits(input))
    return rejected();
  Execution before = execute(true, input, nullptr);
  ReplayResult trial = trialOf(before);
  if (before.stop)
    return trial;
  Execution after = execute(false, input, nullptr);
  trial.isComplete = !after.stop;
  trial.isTooLong = trialOf(after).isTooLong;
  trial.isUnsupported = trialOf(after).isUnsupported;
  trial.difference = compare(input, before, after, nullptr);
  if (trial.difference && (trial.difference->isPoison || after.stop) &&
      isMasked(input, before))
    trial.difference.reset();
  if (!trial.difference || !(subject.options.mayFuse() || before.approximate ||
                             after.approximate || before.hasFreeOrder))
    return trial;

  before = after = {};
  auto confirm = [&](auto &watcher) {
    watcher.watch(true);
    Execution first = execute(true, input, &watcher);
    watcher.watch(false);
    Execution second = execute(false, input, &watcher);
    // An op on ranges costs several on numbers.
    work += 8 * (first.steps + second.steps);
    return compare(input, first, second,
                   [&](Type type, const Cell &a, const Cell &b) {
                     return watcher.mayBeEqual(type, a, b);
                   });
  };
  if (subject.options.usesReals()) {
    RealRun reals;
    trial.difference = confirm(reals);
    return trial;
  }
  Tolerance tolerance(subject.options);
  trial.difference = confirm(tolerance);
  trial.restsOnLibrary = !trial.difference && tolerance.pinSharedCalls();
  if (trial.restsOnLibrary)
    trial.difference = confirm(tolerance);
  return trial;
}

Replay::Observation Replay::observe(const Input &input, Observer &observer,
                                    function_ref<void()> between) {
  Observation seen{execute(true, input, &observer)};
  if (seen.before.stop)
    return seen;
  between();
  seen.after = execute(false, input, &observer);
  if (seen.after.stop)
    return seen;
  forEachOutput(subject,
                outputsOf(subject.before.interface(), input, seen.before),
                outputsOf(subject.after.interface(), input, seen.after),
                [&](const Output &old, const Output *now) {
                  if (now && old.type && old.type == now->type &&
                      old.sizes() == now->sizes())
                    seen.outputs.emplace_back(old, *now);
                  return false;
                });
  return seen;
}

} // namespace nform::search
