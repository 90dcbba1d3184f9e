// Keeps the workers going, and counts what they report in the order of the
// runs.

#include "fuzz/campaign/Folder.h"
#include "support/Files.h"
#include "support/InputError.h"

#include <ctime>
#include <list>

namespace nform::fuzz {
using namespace std::chrono_literals;
using Clock = Budget::Clock;
using Seconds = std::chrono::duration<double>;

namespace {

/// What the workers take their runs from.
struct Queue {
  std::atomic<uint64_t> next, end;
  /// A worker that was started under another number is out of date.
  std::atomic<uint64_t> generation;
};

class Supervisor {
public:
  Supervisor(const Campaign &campaign, const Registry &registry,
             MLIRContext &context)
      : campaign(campaign), runs(campaign, registry, context),
        known(campaign.baseline), results(runs.emptyResults()) {}

  Results run();

private:
  void resume();
  /// A worker that first takes up a run in which another died, if there is one.
  void startWorker(uint64_t index = 0,
                   const std::optional<Runs::Death> &death = std::nullopt);
  void work(uint64_t generation, uint64_t index,
            std::optional<Runs::Death> death) const;
  void attendWorkers();
  void count(Record record);
  /// Returns false if the sitting is to end at once.
  bool keepBooks();
  void save();

  const Campaign &campaign;
  Runs runs;
  FuzzBaseline known;
  Results results;
  Steering steering;
  std::optional<Folder> folder;

  Shared<Queue> queue;
  std::list<Worker> workers;
  /// The runs before this one are in `results`, and some later ones wait.
  uint64_t counted = 0;
  std::map<uint64_t, Record> waiting;
  /// The runs that a second worker has taken up.
  std::set<uint64_t> retaken;
  unsigned idleDeaths = 0;
  bool hasEnough = false;

  Clock::time_point started = Clock::now(), nextSave = started,
                    nextProgress = started;
  double earlierSeconds = 0, cpuBesidesOwn = 0;
};

} // namespace

static double ownCpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void Supervisor::resume() {
  folder.emplace(campaign.folder);
  if (std::optional<Folder::State> state = Folder::read(campaign.folder)) {
    if (!state->steering || state->results.parts != results.parts)
      throw InputError(campaign.folder,
                       "this folder holds another campaign: to resume it, give "
                       "the same subjects, files, options, seed and shard");
    results = std::move(state->results);
    steering = std::move(*state->steering);
    counted = results.total().programs;
    earlierSeconds = results.seconds;
    cpuBesidesOwn += results.cpuSeconds;
    known.mark(results);
    if (counted >= steering.horizon())
      throw InputError(campaign.folder, "this campaign's state is damaged");
  }
  results.folder = campaign.folder;
}

void Supervisor::work(uint64_t generation, uint64_t index,
                      std::optional<Runs::Death> death) const {
  // An MLIR context never frees a type or an attribute, so a worker's life is
  // short. That also keeps what one program has damaged from many others.
  constexpr unsigned lifetime = 2000;
  WorkerStatus &window = ownWindow();
  for (unsigned done = 0; done < lifetime; ++done, death.reset()) {
    for (index = death ? index : queue->next.load(); !death;) {
      if (index >= std::min<uint64_t>(queue->end, steering.horizon()) ||
          queue->generation != generation)
        return;
      if (queue->next.compare_exchange_weak(index, index + 1))
        break;
    }
    window.task = index;
    window.stage = Runs::Generating;
    auto interestIn = [&](const Fault &fault) {
      if (known.covers(fault))
        return Runs::Interest::Known;
      return steering.wants(fault.key(), fault.isPinned, index)
                 ? Runs::Interest::Shrink
                 : Runs::Interest::None;
    };
    const Weights &weights =
        steering.weightsFor(index, runs.subjectOf(index).name);
    Channel<Record>().send(runs.run(index, weights, interestIn, death));
    window.stage = Runs::Idle;
  }
}

void Supervisor::startWorker(uint64_t index,
                             const std::optional<Runs::Death> &death) {
  uint64_t generation = queue->generation;
  workers.emplace_back([&] { work(generation, index, death); }, runs.limits());
  if (death)
    retaken.insert(index);
}

void Supervisor::attendWorkers() {
  Process::await(
      llvm::map_to_vector(workers, [](Worker &one) { return &one.process; }));
  std::vector<std::pair<uint64_t, Runs::Death>> deaths;
  workers.remove_if([&](Worker &worker) {
    // A few long proofs would take as much time as all other programs. Once the
    // time is up, none is waited for.
    constexpr double proofShare = 0.1, leastForProof = 0.5;
    worker.limits = runs.limits();
    if (worker.window->kind == Actor::Solver &&
        worker.window->stage == Runs::Testing)
      worker.limits.seconds =
          queue->end == 0
              ? leastForProof
              : std::max(worker.limits.seconds * proofShare, leastForProof);
    if (worker.attend([&](StringRef text) {
          Record record = decode<Record>(text);
          waiting.emplace(record.index, std::move(record));
        }))
      return false;
    const ProcessResult &end = worker.process.result;
    bool hasDied = end.ending != ProcessResult::Returned;
    cpuBesidesOwn += end.cpuSeconds;
    if (!hasDied)
      results.peakBytes = std::max(results.peakBytes, end.peakBytes);
    auto stage = static_cast<Runs::Stage>(worker.window->stage.load());
    // A subject that ends the process with success has not done its work.
    if (stage != Runs::Idle && !hasDied)
      worker.fault =
          crashOf({worker.window->name.data(), worker.window->kind}, 0, "", "");
    if (stage != Runs::Idle)
      deaths.push_back({worker.window->task, {stage, worker.fault}});
    else if (hasDied && ++idleDeaths > campaign.options.jobs + 10)
      throw InputError(
          {}, "the workers die before they test anything" +
                  (worker.fault ? ": " + worker.fault->finding.message : ""));
    return true;
  });
  for (auto &[index, death] : deaths) {
    if (index < counted || waiting.contains(index))
      continue;
    if (death.stage == Runs::Generating || retaken.contains(index))
      waiting.emplace(index, runs.lost(index, death.fault));
    else
      startWorker(index, death);
  }
}

void Supervisor::count(Record record) {
  const std::string &subject = runs.subjectOf(record.index).name;
  Tally &tally = results.subjects[subject];
  tally.add(record.tally);
  steering.hear(subject, record, tally);
  if (record.discovery &&
      steering.wants(record.fault, record.isPinned, record.index)) {
    Discovery &discovery = *record.discovery;
    discovery.isKnown = known.has(discovery);
    if (steering.countShrunk(record.fault, record.isPinned, discovery))
      ++queue->generation;
    results.add(std::move(discovery));
    hasEnough = campaign.findings && results.fresh() >= *campaign.findings;
  } else if (auto entry =
                 results.discoveries.find(steering.discoveryOf(record.fault));
             entry != results.discoveries.end()) {
    ++entry->second.count;
  }
  retaken.erase(counted);
  idleDeaths = 0;
  steering.advance(++counted, results);
}

void Supervisor::save() {
  if (!folder)
    return;
  double before = ownCpuSeconds();
  folder->save(results, &steering);
  // However large the state is, to save it takes at most 2% of a core.
  nextSave = Budget::after(std::max(0.5, 50 * (ownCpuSeconds() - before)));
}

bool Supervisor::keepBooks() {
  Clock::time_point now = Clock::now();
  results.seconds = earlierSeconds + Seconds(now - started).count();
  if (campaign.seconds && results.seconds >= *campaign.seconds)
    queue->end = 0;
  if (now < nextProgress)
    return true;
  nextProgress = now + 200ms;
  results.cpuSeconds = cpuBesidesOwn + ownCpuSeconds();
  if (now >= nextSave)
    save();
  return !campaign.progress || campaign.progress(results);
}

Results Supervisor::run() {
  constexpr uint64_t usualRuns = 1000;
  constexpr double graceToShrink = 15;
  cpuBesidesOwn = -ownCpuSeconds();
  if (!campaign.folder.empty())
    resume();
  uint64_t all =
      campaign.runs.value_or(campaign.seconds ? UINT64_MAX : usualRuns);
  queue->next = counted;
  queue->end = all / campaign.shards + (campaign.shard < all % campaign.shards);
  if (campaign.seconds)
    runs.deadline =
        Budget::after(*campaign.seconds - earlierSeconds + graceToShrink);
  hasEnough = campaign.findings && results.fresh() >= *campaign.findings;

  // Each has three descriptors, of which a process usually may have 1,024.
  size_t jobs = std::clamp(campaign.options.jobs, 1U, 300U);
  while (!hasEnough && keepBooks()) {
    uint64_t open = std::min<uint64_t>(queue->end, steering.horizon());
    while (workers.size() < jobs && queue->next + workers.size() < open)
      startWorker();
    if (workers.empty())
      break;
    attendWorkers();
    while (!hasEnough && !waiting.empty() && waiting.begin()->first == counted)
      count(std::move(waiting.extract(waiting.begin()).mapped()));
  }
  for (Worker &worker : workers) {
    worker.process.kill();
    cpuBesidesOwn += worker.process.result.cpuSeconds;
  }
  results.seconds = earlierSeconds + Seconds(Clock::now() - started).count();
  results.cpuSeconds = cpuBesidesOwn + ownCpuSeconds();
  save();
  return std::move(results);
}

Results runCampaign(const Campaign &campaign, const Registry &registry,
                    MLIRContext &context) {
  return Supervisor(campaign, registry, context).run();
}

Results replayProgram(StringRef path, const Campaign &campaign,
                      const Registry &registry, MLIRContext &context) {
  Program program = Program::parse(readFile(path)->getBuffer(), path, context);
  Campaign own = campaign;
  if (program.schedule && own.subjects.empty())
    own.subjects = {{SubjectName::Schedule, "random"}};
  if (own.subjects.empty() && !own.tool.empty())
    own.subjects = {{SubjectName::Pipeline, ""}};
  if (own.subjects.empty())
    throw InputError(path.str(),
                     "there is no schedule here, so name a subject");
  FuzzBaseline known(own.baseline);
  Results results = Runs(own, registry, context).replay(program);
  known.mark(results);
  return results;
}

} // namespace nform::fuzz
