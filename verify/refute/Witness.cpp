// What the user is told of a witness, when it is found and when it is replayed.

#include "verify/refute/Sliced.h"

#include "support/InputError.h"

namespace nform {

using namespace search;

static constexpr size_t shown = 8;

/// The elements of an array: all of a short one, else those that stand out.
static std::string describeElements(const Input::Contents &contents,
                                    const Layout &layout) {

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
  bool isShort = static_cast<size_t>(layout.count()) <= shown;
  if (unusual.empty())
    return first.empty() ? "" : ", all " + text(usual);
  if (!isShort && unusual.size() <= shown)
    return ", all " + text(usual) + " but " + llvm::join(unusual, ", ");
  return ": " + llvm::join(first, ", ") + (isShort ? "" : ", ...");
}

/// The elements that a sliced witness lists.
static std::string describeListed(const Input::Contents &contents,
                                  ArrayRef<int64_t> positions,
                                  const Layout &layout) {
  std::string text = ", all " + formatCell(contents.element, {});
  if (layout.count() == 0)
    return "";
  for (auto [i, position] : llvm::enumerate(positions.take_front(shown))) {
    Shape at(layout.rank());
    int64_t rest = position;
    for (size_t axis = at.size(); axis-- > 0; rest /= layout.sizes[axis])
      at[axis] = rest % layout.sizes[axis];
    text += (i ? ", " : " but ") + formatIndices(at) + " = " +
            formatCell(contents.element, {contents.bits[i]});
  }
  if (positions.size() > shown)
    text += formatv(" and {0} more", positions.size() - shown);
  return text;
}

static std::string describeArray(const WitnessFile &file, size_t position) {
  const Input &input = file.input;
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
  return text +
         (file.slice
              ? describeListed(contents, file.slice->positions[argument.buffer],
                               layout)
              : describeElements(contents, layout));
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
                 : describeArray(file, i)));
  for (const Input::Contents &contents : input.buffers)
    if (!contents.global.empty())
      finding.addNote(
          function.getLoc(),
          "with @" + contents.global +
              describeElements(contents, Layout::dense(contents.bits.size())));
  if (file.slice)
    finding.addNote(
        function.getLoc(),
        file.difference.aspect == Difference::Undefined
            ? "a full run is too long, so isl has checked the accesses"
            : "a full run is too long, so only what this element depends on is "
              "replayed");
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
                                StringRef message, Operation *other,
                                bool isRace) {
  Finding finding = Finding::error(op->getLoc(), who + ": " + message);
  if (other)
    finding.addNote(other->getLoc(), isRace ? "the other access is here"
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
                            difference.otherOp, difference.isRace);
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
  return witness(file);
}

Witness Replay::witness(const WitnessFile &file) const {
  FunctionOpInterface before = subject.before.function();
  Finding finding =
      differenceFinding(file.difference, before, subject.after.function());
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
          !Layout::dense(output.sizes()).holds(difference.indices))
        return output.form();
      return formatCell(output.type, output.at(difference.indices));
    }
  return std::nullopt;
}

static std::variant<Stop, std::string> replayWhole(const WitnessFile &file,
                                                   FunctionOpInterface function,
                                                   const Budget &budget) {
  Execution run = Interpreter(function).run(
      file.input,
      {static_cast<uint64_t>(1) << 34, static_cast<int64_t>(1) << 26, budget});
  if (run.stop)
    return *run.stop;
  return observedAt(file.difference, outputsOf(function, file.input, run))
      .value_or("missing");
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
  std::optional<std::string> why =
      input.misfit(target.getArgumentTypes(), slice.has_value());
  for (auto [type, given] : llvm::zip(target.getArgumentTypes(), types))
    if (!why && scalarTypeOf(type) != given)
      why = formatv("it gives {0} for {1}", given, type);
  if (why)
    throw InputError(target.getLoc(),
                     "the witness does not fit @" + function + ": " + *why);

  std::variant<Stop, std::string> observed =
      slice ? replaySlice(*this, target, budget)
            : replayWhole(*this, target, budget);
  const Stop *stop = std::get_if<Stop>(&observed);
  Outcome outcome = Outcome::Passed;
  Finding finding = Finding::note(target.getLoc(),
                                  "@" + function + " is defined on this input");
  if (stop && stop->kind == Stop::Undefined) {
    outcome = Outcome::Refuted;
    finding = undefinedFinding("@" + function + " is undefined", stop->op,
                               stop->message, stop->other, stop->isRace);
  } else if (stop) {
    outcome = Outcome::Unknown;
    finding = Finding::warning(stop->op->getLoc(),
                               "the replay stops: " + stop->message);
  } else if (difference.aspect != Difference::Undefined) {
    const std::string &seen = std::get<std::string>(observed);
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
