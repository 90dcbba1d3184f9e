#include "schedule/nests/Guards.h"

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Legalize.h"

namespace nform {

/// Expands the difference of the two sides of a comparison. Each side is looked
/// at alone, since what cancels in the difference can still make one wrap. To
/// clamp a large side does not change how it compares with a small one.
static std::optional<IndexExpr> expandComparison(const IndexExpr &difference,
                                                 Intervals &intervals) {
  IndexExpr small = difference.constantTerm();
  std::optional<IndexExpr::Term> large;
  for (const IndexExpr::Term &term : difference.terms()) {
    IndexExpr side = IndexExpr(term.atom).expand(nullptr);
    if (isSmall(intervals.of(side)))
      small = small + side * term.coefficient;
    else if (std::exchange(large, term))
      return std::nullopt;
  }
  if (!large)
    return small;
  std::optional<int64_t> limit = limitBeyond(intervals.of(small).magnitude());
  if (!limit)
    return std::nullopt;
  return small + IndexExpr(large->atom).expand(nullptr).clamp(*limit) *
                     large->coefficient;
}

std::optional<SmallVector<IndexExpr>> exactConditionsOf(Operation *branch,
                                                        Intervals &intervals) {
  std::optional<SmallVector<IndexExpr>> rows = conditionsOf(branch);
  if (!rows)
    return std::nullopt;
  for (IndexExpr &row : *rows) {
    std::optional<IndexExpr> exact = isa<scf::IfOp>(branch)
                                         ? expandComparison(row, intervals)
                                         : row.expand(nullptr);
    if (!exact || !isSmall(intervals.of(*exact)))
      return std::nullopt;
    row = *exact;
  }
  return rows;
}

} // namespace nform
