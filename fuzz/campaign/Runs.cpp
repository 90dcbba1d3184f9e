// One run: a program is generated and tested, and shrunk if it fails.

#include "fuzz/campaign/Runs.h"

#include "fuzz/shrink/Shrink.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/times.h>
#include <unistd.h>

namespace nform::fuzz {

namespace {
/// What a test showed, in a form that can leave its process.
struct Tested {
  void serialize(auto &archive) { archive(tally, fault); }

  Tally tally;
  std::optional<Fault> fault;
};
} // namespace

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
  Worker child(
      [&] {
        Channel<Tested>().send(
            testHere(subject, program, options, oracle, rigor));
      },
      limits);
  while (child.attend([&](StringRef text) { tested = decode<Tested>(text); }))
    Process::await(&child.process);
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
  GeneratedSample sample = generate(subject.generator, seed, weights);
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
