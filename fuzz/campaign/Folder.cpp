#include "fuzz/campaign/Folder.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <cstring>
#include <fcntl.h>
#include <numeric>
#include <unistd.h>

namespace nform::fuzz {
namespace json = llvm::json;
namespace fs = llvm::sys::fs;

static constexpr int folderVersion = 1, baselineVersion = 1;
static constexpr StringLiteral stateFile = "/campaign.json";

/// Reads the object in a file that has this `format` and `version`.
static json::Object readVersioned(const std::string &path, StringRef format,
                                  int version) {
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path);
  StringRef text = file->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  auto wrong = [&](const Twine &why) {
    return InputError(path, "not an " + format + ": " + why);
  };
  llvm::Expected<json::Value> value = json::parse(text);
  if (!value)
    throw wrong(llvm::toString(value.takeError()));
  json::Object *object = value->getAsObject();
  if (!object || object->getString("format") != format ||
      !object->getInteger("version"))
    throw wrong("it lacks the right 'format' and 'version'");
  if (object->getInteger("version") != version)
    throw InputError(path,
                     formatv("this {0} has version {1}, and this nform "
                             "reads version {2}",
                             format, *object->getInteger("version"), version));
  return std::move(*object);
}

static constexpr StringLiteral campaignFormat = "nform campaign",
                               baselineFormat = "nform fuzz baseline";

Folder::Folder(StringRef path) : path(path) {
  makeFolder(path);
  makeFolder((path + "/findings").str());
  // A lock of this kind is not inherited, so no worker keeps it after a kill.
  lock =
      open((path + "/.lock").str().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock < 0)
    throw InputError(path.str(), Twine("cannot write: ") + strerror(errno));
  if (lockf(lock, F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
    close(lock);
    throw InputError(path.str(), "another campaign is running in this folder");
  }
}

Folder::~Folder() { close(lock); }

std::optional<Folder::State> Folder::read(StringRef path) {
  std::string file = (path + stateFile).str();
  if (!fs::exists(file))
    return std::nullopt;
  json::Value value = readVersioned(file, campaignFormat, folderVersion);
  json::Path::Root root("campaign");
  State state;
  if (!fromJSON(value, state.results, root) ||
      !json::ObjectMapper(value, root).map("steering", state.steering))
    throw InputError(file, "this file is damaged: " +
                               llvm::toString(root.getError()));
  return state;
}

void Folder::save(const Results &results, const Steering *steering) {
  auto update = [&](const std::string &name, const std::string &text) {
    uint64_t hash = llvm::xxh3_64bits(text);
    if (written[name] != hash)
      writeFile(path + "/findings/" + name, text);
    written[name] = hash;
  };
  for (const auto &[id, discovery] : results.discoveries)
    update(id + ".mlir", discovery.reproducer());
  if (!results.discoveries.empty())
    update("lit.cfg.py", R"(import lit.formats

config.name = "nform-findings"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir"]
)");
  writeFile(path + "/report.html", results.page());
  std::string state;
  llvm::raw_string_ostream os(state);
  json::OStream out(os);
  out.object([&] {
    out.attribute("format", campaignFormat);
    json::Value fields = toJSON(results);
    for (const auto *field : json::sortedElements(*fields.getAsObject()))
      out.attribute(field->first, field->second);
    if (steering)
      out.attributeObject("steering", [&] { steering->write(out); });
    out.attribute("version", folderVersion);
  });
  os << '\n';
  writeFile(path + stateFile.str(), state);
}

FuzzBaseline::FuzzBaseline(StringRef path) {
  if (path.empty())
    return;
  json::Object file =
      readVersioned(path.str(), baselineFormat, baselineVersion);
  json::Array *known = file.getArray("known");
  if (!known || !llvm::all_of(*known, [](const json::Value &entry) {
        const json::Object *fields = entry.getAsObject();
        return fields && fields->getString("property") &&
               fields->getString("cause");
      }))
    throw InputError(path.str(), "'known' must be a list of objects, each with "
                                 "a 'property' and a 'cause'");
  entries = std::move(*known);
}

static bool matchesStars(StringRef pattern, StringRef text) {
  SmallVector<StringRef> pieces;
  pattern.split(pieces, '*');
  if (pieces.size() == 1)
    return pattern == text;
  if (!text.consume_front(pieces.front()) || !text.consume_back(pieces.back()))
    return false;
  for (StringRef piece : ArrayRef(pieces).drop_front().drop_back()) {
    size_t at = text.find(piece);
    if (at == StringRef::npos)
      return false;
    text = text.drop_front(at + piece.size());
  }
  return true;
}

bool FuzzBaseline::has(const Discovery &discovery) const {
  return llvm::any_of(entries, [&](const json::Value &entry) {
    const json::Object &fields = *entry.getAsObject();
    return matchesStars(*fields.getString("property"), discovery.property) &&
           matchesStars(*fields.getString("cause"), discovery.cause);
  });
}

bool FuzzBaseline::covers(const Fault &fault) const {
  return has({fault.property, fault.isPinned
                                  ? fault.culprit
                                  : fault.culprit + unshrunkMark.str()});
}

void FuzzBaseline::mark(Results &results) const {
  for (Discovery &discovery : llvm::make_second_range(results.discoveries))
    discovery.isKnown = has(discovery);
}

void writeBaseline(const Results &results, StringRef path) {
  FuzzBaseline known(fs::is_regular_file(path) ? path : "");
  for (const Discovery &discovery :
       llvm::make_second_range(results.discoveries))
    if (!known.has(discovery))
      known.entries.push_back(json::Object{{"property", discovery.property},
                                           {"cause", discovery.cause}});
  json::Value file = json::Object{{"format", baselineFormat},
                                  {"version", baselineVersion},
                                  {"known", std::move(known.entries)}};
  writeFile(path, formatv("{0:2}\n", file).str());
}

/// Whether two shards run some of the same programs.
static bool overlap(const Part &a, const Part &b) {
  uint64_t common = std::gcd(a.shards, b.shards);
  return a.setup == b.setup && a.seed == b.seed &&
         a.shard % common == b.shard % common;
}

Results mergeCampaigns(ArrayRef<std::string> folders, StringRef baseline) {
  FuzzBaseline known(baseline);
  Results all{.isMerged = true};
  std::set<std::string> skipped;
  for (const std::string &path : folders) {
    std::optional<Folder::State> state = Folder::read(path);
    if (!state)
      throw InputError(path, "there is no campaign in this folder");
    Results &one = state->results;
    for (const Part &part : one.parts)
      if (llvm::any_of(all.parts,
                       [&](auto &had) { return overlap(had, part); }))
        throw InputError(path, "an earlier folder has the same programs: its "
                               "subjects, seed and shard are the same");
    llvm::append_range(all.parts, one.parts);
    for (const auto &[name, tally] : one.subjects)
      all.subjects[name].add(tally);
    for (Discovery &discovery : llvm::make_second_range(one.discoveries))
      all.add(std::move(discovery));
    skipped.insert(one.skipped.begin(), one.skipped.end());
    all.seconds = std::max(all.seconds, one.seconds);
    all.cpuSeconds += one.cpuSeconds;
    all.peakBytes = std::max(all.peakBytes, one.peakBytes);
  }
  all.skipped.assign(skipped.begin(), skipped.end());
  known.mark(all);
  return all;
}

void saveResults(Results &results, StringRef path) {
  Folder folder(path);
  // An earlier merge may be brought up to date.
  if (std::optional<Folder::State> old = Folder::read(path))
    if (old->steering ||
        !llvm::all_of(old->results.parts, [&](const Part &part) {
          return llvm::is_contained(results.parts, part);
        }))
      throw InputError(path.str(), "this folder holds another campaign");
  results.folder = path;
  folder.save(results, nullptr);
}

} // namespace nform::fuzz
