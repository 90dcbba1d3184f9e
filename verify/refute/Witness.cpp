// What the user is told of a witness, when it is found and when it is replayed.

#include "verify/refute/Replay.h"
#include "verify/refute/WitnessFile.h"

namespace nform {

using namespace search;

/// The elements of an array: all of a short one, else those that stand out.
static std::string describeElements(const Input::Contents &contents,
                                    const Layout &layout) {
  constexpr size_t shown = 8;
  auto text = [&](int64_t bits) {
    return formatCell(contents.element, {bits});
  };
  // Boyer and Moore's vote finds the value that most elements have, if any.
  int64_t usual = 0, lead = 0;
  forEachPoint(layout.sizes, [&](ArrayRef<int64_t> at) {
    int64_t bits = contents.bits[layout.cellOf(at)];
    usual = lead == 0 ? bits : usual;
    lead += bits == usual ? 1 : -1;
  });
  std::vector<std::string> first, unusual;
  forEachPoint(layout.sizes, [&](ArrayRef<int64_t> at) {
    int64_t bits = contents.bits[layout.cellOf(at)];
    if (first.size() < shown)
      first.push_back(text(bits));
    if (bits != usual && unusual.size() <= shown)
      unusual.push_back(formatIndices(at) + " = " + text(bits));
  });
  bool isShort = size_t(layout.count()) <= shown;
  if (unusual.empty())
    return first.empty() ? "" : ", all " + text(usual);
  if (!isShort && unusual.size() <= shown)
    return ", all " + text(usual) + " but " + llvm::join(unusual, ", ");
  return ": " + llvm::join(first, ", ") + (isShort ? "" : ", ...");
}

static std::string describeArray(const Input &input, size_t position) {
  const Input::Argument &argument = input.arguments[position];
  const Input::Contents &contents = input.buffers[argument.buffer];
  const Layout &layout = argument.layout;
  std::string text = " of shape " + formatShape(layout.sizes);
  if (layout.offset != layout.origin || !layout.isContiguous())
    text += formatv(" (strides {0}, offset {1})", formatIndices(layout.strides),
                    layout.offset - layout.origin);
  auto owner =
      llvm::find_if(input.arguments, [&](const Input::Argument &other) {
        return other.buffer == argument.buffer;
      });
  if (!contents.global.empty())
    text +=
        formatv(" (at element {0} of @{1})", layout.offset, contents.global);
  else if (&*owner != &argument)
    text += formatv(" (at element {0} of arg{1})",
                    layout.offset - owner->layout.offset,
                    owner - input.arguments.begin());
  return text + describeElements(contents, layout);
}

static void addInputNotes(Finding &finding, const WitnessFile &file,
                          FunctionOpInterface function) {
  const Input &input = file.input;
  for (auto [i, argument] : llvm::enumerate(input.arguments))
    finding.addNote(
        i < function.getNumArguments() ? function.getArgument(i).getLoc()
                                       : function.getLoc(),
        "with arg" + Twine(i) +
            (argument.buffer < 0
                 ? " = " + formatCell(file.types[i], {argument.bits})
                 : describeArray(input, i)));
  for (const Input::Contents &contents : input.buffers)
    if (!contents.global.empty())
      finding.addNote(
          function.getLoc(),
          "with @" + contents.global +
              describeElements(contents, Layout::dense(contents.bits.size())));
  if (input.reversed)
    finding.addNote(function.getLoc(), "with parallel loops run backwards");
  if (input.externalsWrite)
    finding.addNote(function.getLoc(),
                    "with external functions that write what they can reach");
}

static std::string placeName(const Difference &difference) {
  if (difference.indices.empty())
    return difference.output;
  return (StringRef(difference.output).contains(' ')
              ? "element " + formatIndices(difference.indices) + " of " +
                    difference.output
              : difference.output + formatIndices(difference.indices));
}

static Finding undefinedFinding(const Twine &who, Operation *op,
                                StringRef message, Operation *other) {
  Finding finding = Finding::error(op->getLoc(), who + ": " + message);
  if (other)
    finding.addNote(other->getLoc(), message.starts_with("a race")
                                         ? "the other access is here"
                                         : "its lifetime ends here");
  finding.code = "undefined-behaviour";
  return finding;
}

static Finding differenceFinding(const Difference &difference,
                                 FunctionOpInterface before,
                                 FunctionOpInterface after) {
  std::string name = "@" + before.getName().str();
  if (difference.aspect == Difference::Undefined)
    return undefinedFinding(name + " is undefined in AFTER but not in BEFORE",
                            difference.afterOp, difference.after,
                            difference.otherOp);
  Finding finding = Finding::error(
      difference.afterOp ? difference.afterOp->getLoc() : after.getLoc(),
      name + " differs: " + placeName(difference) + " is " + difference.before +
          " in BEFORE, but " + difference.after + " in AFTER");
  finding.code = "different-result";
  auto blame = [&](StringRef side, Operation *op, Operation *function) {
    if (difference.aspect != Difference::Value) {
      if (op)
        finding.addNote(op->getLoc(), "in " + side + " it comes from here");
    } else if (op) {
      finding.addNote(op->getLoc(), side + " writes it here");
    } else {
      finding.addNote(function->getLoc(), side + " never writes it");
    }
  };
  blame("BEFORE", difference.beforeOp, before);
  blame("AFTER", difference.afterOp, after);
  if (difference.counterpart != difference.output)
    finding.addNote(after.getLoc(),
                    "AFTER has it in no result or argument; the "
                    "nearest is " +
                        difference.counterpart);
  return finding;
}

Witness Replay::witness(const Input &input,
                        const Difference &difference) const {
  FunctionOpInterface before = subject.before.function();
  WitnessFile file{before.getName().str(), input, {}, difference};
  for (size_t i = 0; i < subject.argumentCount; ++i)
    file.types.push_back(scalarTypeOf(subject.parameters[i].type));
  Finding finding =
      differenceFinding(difference, before, subject.after.function());
  addInputNotes(finding, file, before);
  return {std::move(finding), file.serialize()};
}

/// What `outputs` have where the witness shows its difference.
static std::optional<std::string> observedAt(const Difference &difference,
                                             ArrayRef<Output> outputs) {
  for (const std::string &name : {difference.output, difference.counterpart})
    for (const Output &output : outputs) {
      if (output.name != name)
        continue;
      if (difference.aspect == Difference::Identity)
        return output.identity;
      if (difference.aspect == Difference::Form || output.isFreed() ||
          !output.type ||
          !llvm::equal(difference.indices, output.sizes(),
                       [](uint64_t at, uint64_t end) { return at < end; }))
        return output.form();
      return formatCell(output.type, output.at(difference.indices));
    }
  return std::nullopt;
}

Outcome WitnessFile::replay(ModuleOp module, const Budget &budget,
                            Report &report) const {
  FunctionOpInterface target;
  module.walk([&](FunctionOpInterface candidate) {
    if (!target && candidate.getName() == function && !candidate.isExternal())
      target = candidate;
  });
  if (!target)
    throw InputError(module.getLoc(), "the witness is for @" + function +
                                          ", which is not defined here");
  std::optional<std::string> why = input.misfit(target.getArgumentTypes());
  for (auto [type, given] : llvm::zip(target.getArgumentTypes(), types))
    if (!why && scalarTypeOf(type) != given)
      why = formatv("it gives {0} for {1}", given, type);
  if (why)
    throw InputError(target.getLoc(),
                     "the witness does not fit @" + function + ": " + *why);

  Interpreter interpreter(target);
  constexpr uint64_t maxSteps = uint64_t(1) << 34;
  Execution run = interpreter.run(input, {maxSteps, int64_t(1) << 28, budget});
  Outcome outcome = Outcome::Passed;
  Finding finding = Finding::note(target.getLoc(),
                                  "@" + function + " is defined on this input");
  if (run.stop && run.stop->kind == Stop::Undefined) {
    outcome = Outcome::Refuted;
    finding = undefinedFinding("@" + function + " is undefined", run.stop->op,
                               run.stop->message, run.stop->other);
  } else if (run.stop) {
    outcome = Outcome::Unknown;
    finding = Finding::warning(run.stop->op->getLoc(),
                               "the replay stops: " + run.stop->message);
  } else if (difference.aspect != Difference::Undefined) {
    std::string seen = observedAt(difference, outputsOf(target, input, run))
                           .value_or("missing");
    finding.message = placeName(difference) + " is " + seen;
    if (seen == difference.before) {
      finding.message += ", as in BEFORE; AFTER had " + difference.after;
    } else if (seen == difference.after) {
      outcome = Outcome::Refuted;
      finding.severity = Severity::Error;
      finding.message += ", as in AFTER; BEFORE had " + difference.before;
    } else {
      outcome = Outcome::Unknown;
      finding.severity = Severity::Warning;
      finding.message += "; BEFORE had " + difference.before + " and AFTER " +
                         difference.after;
    }
  }
  addInputNotes(finding, *this, target);
  report.add(std::move(finding));
  return outcome;
}

} // namespace nform
