#ifndef NFORM_VERIFY_REFUTE_SIZES_H
#define NFORM_VERIFY_REFUTE_SIZES_H

#include "verify/refute/Recipe.h"
#include "verify/refute/Replay.h"

#include <set>

namespace nform::search {

/// Finds sizes on which BEFORE is defined. A function does not declare which of
/// its sizes must agree, so this learns it from where its runs stop.
class SizeSpace {
public:
  SizeSpace(Replay &replay, InputMaker &maker) : replay(replay), maker(maker) {}

  /// Finds a small valid point, and how the variables grow together from there.
  /// False if it finds none.
  bool learn();

  /// A valid point near `point` that keeps the `frozen` variables.
  std::optional<Point> repair(Point point, const std::set<size_t> &frozen = {},
                              int probes = 16);

  /// Variables that grow together. One of them leads.
  struct Direction {
    size_t leader;
    Point step;
    /// Another direction moves all that this one does: it only adds slack.
    bool isSlack = false;
  };
  /// The point at which each direction's leader has its target, if it has one.
  /// Without one it stays at `base`, and a slack direction adds nothing.
  std::optional<Point> reach(ArrayRef<std::optional<int64_t>> targets);

  /// Remembers that runs are too long at `point`, and so at larger ones.
  void exclude(const Point &point) {
    if (!isExcluded(point))
      tooLong.push_back(point);
  }
  bool isExcluded(const Point &point) const;

  /// It gives up when `replay.work` passes this.
  uint64_t workLimit = 0;
  Point base;
  std::vector<Direction> directions;

private:
  ReplayResult probe(const Point &point);
  bool meetAssumptions(Point &point, std::set<size_t> &frozen) const;
  std::vector<Point> remedies(const Point &point, const Stop &stop,
                              const std::set<size_t> &frozen) const;
  std::optional<Point> descend(const Point &point, const ReplayResult &trial,
                               const std::set<size_t> &frozen, int &probesLeft);

  Replay &replay;
  InputMaker &maker;
  std::map<Point, ReplayResult> probed;
  std::vector<Point> tooLong;
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SIZES_H
