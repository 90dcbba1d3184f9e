// One run: a program is generated and tested, and shrunk if it fails.

#include "fuzz/campaign/Runs.h"

#include "fuzz/shrink/Shrink.h"
#include "support/InputError.h"
#include "verify/driver/Wire.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/times.h>
#include <unistd.h>

namespace nform::fuzz {
namespace json = llvm::json;

// A record is sent for each program, and JSON would take as long as the test.
static constexpr StringLiteral fieldEnd = "\x1e", itemEnd = "\x1f";
static constexpr uint64_t Tally::*recordedCounts[] = {
    &Tally::programs, &Tally::changed,  &Tally::refused, &Tally::compared,
    &Tally::proved,   &Tally::compiled, &Tally::failed,  &Tally::undecided};

static std::string jsonLine(const json::Value &value) {
  return formatv("{0}", value);
}

std::string Record::encode() const {
  std::string text = std::to_string(index) + fieldEnd.str();
  for (auto count : recordedCounts)
    text += tally.*count ? '1' : '0';
  text += (fieldEnd + llvm::join(features, itemEnd) + fieldEnd +
           llvm::join(llvm::make_first_range(tally.fired), itemEnd) + fieldEnd)
              .str();
  for (const auto &[step, changed] : tally.changedBy)
    text += formatv("{0}{1}{2}", changed + tally.checkedOf.count(step), step,
                    itemEnd);
  text += fieldEnd;
  if (!fault.empty())
    text += jsonLine(json::Array{jsonText(fault), isPinned, discovery});
  return text;
}

Record Record::decode(StringRef text) {
  Record record;
  SmallVector<StringRef> fields, items;
  text.split(fields, fieldEnd, 5);
  fields.resize(6);
  fields[0].getAsInteger(10, record.index);
  for (auto [count, digit] : llvm::zip(recordedCounts, fields[1]))
    record.tally.*count = digit == '1';
  fields[2].split(items, itemEnd, -1, /*KeepEmpty=*/false);
  record.features.assign(items.begin(), items.end());
  items.clear();
  fields[3].split(items, itemEnd, -1, /*KeepEmpty=*/false);
  for (StringRef rule : items)
    record.tally.fired[rule.str()] = 1;
  items.clear();
  fields[4].split(items, itemEnd, -1, /*KeepEmpty=*/false);
  for (StringRef item : items) {
    record.tally.changedBy[item.drop_front().str()] = item.front() != '0';
    if (item.front() == '2')
      record.tally.checkedOf[item.drop_front().str()] = 1;
  }
  if (fields[5].empty())
    return record;
  json::Value value = llvm::cantFail(json::parse(fields[5]));
  const json::Array &parts = *value.getAsArray();
  json::Path::Root root;
  fromJSON(parts[0], record.fault, root);
  fromJSON(parts[1], record.isPinned, root);
  fromJSON(parts[2], record.discovery, root);
  return record;
}

namespace {
/// What a test showed, in a form that can leave its process.
struct Tested {
  Tally tally;
  std::optional<Fault> fault;
};
} // namespace

static std::string encodeTested(const Tested &tested) {
  json::Object object{{"tally", tested.tally}};
  if (const std::optional<Fault> &fault = tested.fault)
    object.insert({"fault", json::Object{{"property", fault->property},
                                         {"culprit", jsonText(fault->culprit)},
                                         {"finding", fault->finding},
                                         {"ours", fault->isInNform},
                                         {"pinned", fault->isPinned},
                                         {"subtle", fault->isSubtle},
                                         {"after", jsonText(fault->after)},
                                         {"removed", fault->removed}}});
  return jsonLine(std::move(object));
}

static Tested decodeTested(StringRef text) {
  Tested tested;
  json::Value value = llvm::cantFail(json::parse(text));
  json::Path::Root root;
  json::ObjectMapper(value, root).map("tally", tested.tally);
  if (const json::Value *fields = value.getAsObject()->get("fault")) {
    Fault &fault = tested.fault.emplace();
    json::ObjectMapper object(*fields, root);
    object.map("property", fault.property);
    object.map("culprit", fault.culprit);
    object.map("finding", fault.finding);
    object.map("ours", fault.isInNform);
    object.map("pinned", fault.isPinned);
    object.map("subtle", fault.isSubtle);
    object.map("after", fault.after);
    object.map("removed", fault.removed);
  }
  return tested;
}

static Tested testHere(Subject &subject, const Program &program,
                       const Options &options, Oracle oracle, Rigor rigor) {
  // Whatever was printed before is not about this program.
  std::ignore = ftruncate(STDERR_FILENO, 0);
  ScopedDiagnosticHandler quiet(program.payload.get().getContext(),
                                [](Diagnostic &) {});
  Trial trial(program, options, oracle, rigor);
  subject.test(trial);
  announce({"a worker"});
  bool isFine = trial.changed && !trial.fault;
  Tested tested{{1, trial.changed, trial.refused,
                 trial.changed && trial.compared,
                 isFine && trial.proofs && !trial.gaps, trial.compiled,
                 trial.fault.has_value(), trial.undecided && !trial.fault},
                std::move(trial.fault)};
  for (const std::string &rule : trial.fired)
    tested.tally.fired[rule] = 1;
  for (const auto &[step, seen] : trial.givenSteps) {
    tested.tally.changedBy[step] = seen.changed;
    if (seen.changed && (seen.checked || trial.compiled))
      tested.tally.checkedOf[step] = 1;
  }
  return tested;
}

static Tested testedToDeath(std::optional<Fault> fault) {
  Tally tally{.programs = 1, .failed = fault.has_value(), .undecided = !fault};
  return {tally, std::move(fault)};
}

static Tested testApart(Subject &subject, const Program &program,
                        const Options &options, Oracle oracle, Rigor rigor,
                        Limits limits) {
  ownWindow().isWatching = true;
  std::optional<Tested> tested;
  Child child(
      [&](const Channel &parent) {
        parent.send(
            encodeTested(testHere(subject, program, options, oracle, rigor)));
      },
      limits);
  while (child.attend([&](StringRef text) { tested = decodeTested(text); }))
    Child::await(&child);
  announce({"the shrinker"});
  ownWindow().isWatching = false;
  return tested ? *tested : testedToDeath(child.fault);
}

/// The kinds of ops that it takes to show a fault. Arithmetic counts only where
/// the step rewrote it or there is nothing else, as any would do for the rest.
static std::string signatureOf(const Program &program, const Fault &fault) {
  std::set<StringRef> notable, others;
  program.payload.get().getBody()->walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        op->hasTrait<OpTrait::IsTerminator>() || isa<FunctionOpInterface>(op))
      return;
    bool isArithmetic = llvm::is_contained({"arith", "math", "index"},
                                           op->getName().getDialectNamespace());
    (isArithmetic && !llvm::is_contained(fault.removed, name) ? others
                                                              : notable)
        .insert(name);
  });
  return llvm::join(notable.empty() ? others : notable, ", ");
}

Discovery Runs::describe(const Subject &subject, const Fault &fault,
                         const Program *program) const {
  Discovery discovery{fault.property, fault.culprit, subject.name,
                      fault.isInNform, fault.finding};
  discovery.after = fault.after;
  discovery.arguments = subject.arguments;
  llvm::append_range(discovery.arguments, flags);
  if (program) {
    discovery.before = program->text();
    discovery.inputs = program->inputs();
    discovery.ops = program->countOps();
    if (std::string ops = signatureOf(*program, fault);
        !fault.isPinned && !ops.empty())
      discovery.cause += ": " + ops;
  }
  discovery.cause = jsonText(discovery.cause).getAsString()->str();
  return discovery;
}

Record Runs::lost(uint64_t index, const std::optional<Fault> &fault) const {
  Record record{index, testedToDeath(fault).tally};
  if (fault) {
    record.fault = fault->key();
    record.isPinned = true;
    record.discovery = describe(subjectOf(index), *fault, nullptr);
    record.discovery->run = numberOf(index);
  }
  return record;
}

/// To wait for the whole limit with each smaller program would take too long.
static Limits limitsToShrink(Limits limits, const Fault &fault) {
  constexpr uint64_t headroom = 128 << 20;
  Budget now{.memory = headroom};
  while (now.pastMemory())
    now.memory += headroom;
  if (fault.property == "memory")
    limits.bytes = std::min(limits.bytes, now.memory + headroom);
  if (fault.property == "hang")
    limits.seconds =
        std::min(limits.seconds, std::max(limits.seconds / 40, 0.2));
  else
    limits.seconds =
        std::min(limits.seconds, std::max(limits.seconds / 5, 1.0));
  return limits;
}

static double cpuSecondsWithChildren() {
  tms used{};
  times(&used);
  return static_cast<double>(used.tms_utime + used.tms_stime + used.tms_cutime +
                             used.tms_cstime) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

Record Runs::run(uint64_t index, const Weights &weights,
                 function_ref<Interest(const Fault &)> interestIn,
                 const std::optional<Death> &death) const {
  Subject &subject = subjectOf(index);
  const Options &options = setting.options;
  const Oracle oracle = setting.campaign.oracle;
  announce({"the generator"});
  uint64_t seed = interp::mix(setting.campaign.seed, numberOf(index));
  Sample sample = generate(subject.generator, seed, weights);
  // Tools that read JSON numbers as doubles keep a seed of 48 bits.
  Program program;
  try {
    program = Program::of(sample, seed >> 16, setting.context);
  } catch (const InputError &error) {
    Record record = lost(index, Fault{"invalid-ir",
                                      "the generator: " + gistOf(error.what()),
                                      error.finding});
    record.discovery->after = sample.payload + sample.schedule;
    return record;
  }
  subject.complete(program);

  ownWindow().stage = Testing;
  Tested first =
      !death ? testHere(subject, program, options, oracle, Rigor::Routine)
      : death->stage == Testing ? testedToDeath(death->fault)
                                : testApart(subject, program, options, oracle,
                                            Rigor::Routine, limits());
  Record record{
      index, first.tally, {sample.features.begin(), sample.features.end()}};
  if (!first.fault)
    return record;
  const Fault &fault = *first.fault;
  record.fault = jsonText(fault.key()).getAsString()->str();
  record.isPinned = fault.isPinned;
  Interest interest = interestIn(fault);
  if (interest == Interest::Known) {
    Fault known = fault;
    if (!fault.isPinned)
      known.culprit += unshrunkMark;
    record.isPinned = known.isPinned = true;
    record.discovery = describe(subject, known, &program);
    record.discovery->run = numberOf(index);
  }
  if (interest != Interest::Shrink)
    return record;

  ownWindow().stage = Shrinking;
  announce({"the shrinker"});
  auto isSame = [&](const Tested &other) {
    return other.fault && other.fault->key() == fault.key();
  };
  Oracle needed =
      fault.isSubtle || subject.name == "self" ? oracle : Oracle::Interpreter;
  Limits brief = limitsToShrink(limits(), fault);
  // Later runs are counted after this one, so it must not take for ever.
  constexpr double timeoutsToShrink = 3, leastSecondsToShrink = 30;
  double end =
      cpuSecondsWithChildren() +
      std::max(timeoutsToShrink * limits().seconds, leastSecondsToShrink);
  Program small = shrink(program, [&](const Program &candidate) {
    if ((deadline && Budget::Clock::now() > *deadline) ||
        cpuSecondsWithChildren() > end)
      return Answer::GiveUp;
    return isSame(death ? testApart(subject, candidate, options, needed,
                                    Rigor::Shrinking, brief)
                        : testHere(subject, candidate, options, needed,
                                   Rigor::Shrinking))
               ? Answer::Fails
               : Answer::Passes;
  });

  // A reproducer must do alone, from its text, what it is said to do.
  for (const Program *shown : {&small, &program}) {
    Program reread = shown->withText(shown->text());
    Tested last =
        testApart(subject, reread, options, needed, Rigor::Final, limits());
    if (last.fault) {
      record.discovery = describe(subject, *last.fault, &reread);
      break;
    }
  }
  if (!record.discovery && fault.property == "hang") {
    // It is only slow, and so near the limit that a second run stays below.
    record = {index, testedToDeath(std::nullopt).tally, record.features};
    return record;
  }
  if (!record.discovery) {
    Fault once = fault;
    once.culprit += ", but not when the program is tested alone";
    // Code from elsewhere may have damaged the worker's memory in an earlier
    // run.
    once.isInNform &=
        fault.property != "crash" ||
        llvm::all_of(setting.campaign.subjects, [](const SubjectName &one) {
          return one.kind == SubjectName::Form || one.kind == SubjectName::Self;
        });
    once.isPinned = true;
    record.discovery = describe(subject, once, &program);
  }
  record.discovery->run = numberOf(index);
  return record;
}

Results Runs::replay(const Program &given) const {
  Results results;
  for (const auto &subject : subjects) {
    Program program = given.clone();
    subject->complete(program);
    if (!subject->takesAnyPayload && !program.schedule)
      throw InputError(program.payload->getLoc(),
                       "to replay " + subject->name +
                           ", the file must hold a schedule");
    Tested tested = testApart(*subject, program, setting.options,
                              setting.campaign.oracle, Rigor::Final, limits());
    results.subjects[subject->name].add(tested.tally);
    if (tested.fault)
      results.add(describe(*subject, *tested.fault, &program));
  }
  return results;
}

} // namespace nform::fuzz
