#ifndef NFORM_FUZZ_CAMPAIGN_FOLDER_H
#define NFORM_FUZZ_CAMPAIGN_FOLDER_H

#include "fuzz/campaign/Steering.h"

/// What campaigns keep on disk. Each function throws an InputError if a file
/// cannot be read or written, or is not what it should be.
namespace nform::fuzz {

/// A campaign's folder, which no other process may use while this lives. Each
/// file is replaced whole and the state last, so a campaign that is killed
/// loses only the runs since it was saved.
class Folder {
public:
  /// Makes it if it is not there.
  explicit Folder(StringRef path);
  ~Folder();
  Folder(const Folder &) = delete;
  Folder &operator=(const Folder &) = delete;

  struct State {
    Results results;
    /// Nothing if it was merged, and cannot go on.
    std::optional<Steering> steering;
  };
  /// Nothing if the folder at `path` holds no campaign.
  static std::optional<State> read(StringRef path);
  void save(const Results &results, const Steering *steering);

private:
  std::string path;
  int lock = -1;
  /// A hash of each reproducer as it was last written.
  std::map<std::string, uint64_t> written;
};

/// The findings that are known.
class FuzzBaseline {
public:
  /// With no path there are none.
  explicit FuzzBaseline(StringRef path);
  void mark(Results &results) const;
  bool has(const Discovery &discovery) const;
  /// Whether it has whatever cause shrinking would find for `fault`.
  bool covers(const Fault &fault) const;

  /// Objects with a `property` and a `cause`, in which `*` matches any text.
  llvm::json::Array entries;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CAMPAIGN_FOLDER_H
