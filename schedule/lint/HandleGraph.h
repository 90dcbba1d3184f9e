#ifndef NFORM_SCHEDULE_LINT_HANDLEGRAPH_H
#define NFORM_SCHEDULE_LINT_HANDLEGRAPH_H

#include "nform/LLVM.h"

#include <deque>

namespace nform {

/// What is known, with no payload, of the ops that a handle holds. Handles that
/// are sure to hold the same ops share one.
struct HandleContents {
  /// Each op has one of these names. Empty if they are not known.
  SmallVector<OperationName, 1> names;
  /// Each op is, or is inside, an op of each of these.
  SmallVector<HandleContents *, 2> parents;
  SmallVector<HandleContents *, 2> children;
  /// The sets that hold all of these ops, and maybe more.
  SmallVector<HandleContents *, 1> supersets;
  /// The functions that hold the ops: itself for functions, null for modules
  /// and where that is not known.
  HandleContents *function = nullptr;
  /// The ops right around these, if a handle is known to hold them.
  HandleContents *enclosing = nullptr;
  /// The first of the sets that steps turned into one another to give this one.
  const HandleContents *identity = this;

  /// If not null, it holds every op in this scope that has one of the names and
  /// passes `filter`.
  const HandleContents *matchedIn = nullptr;
  /// What a match asked for besides names, or null.
  DictionaryAttr filter;

  /// The number of steps before it was made, and of edits that could have made
  /// more ops of its kind.
  size_t birth = 0, epoch = 0;
  /// Its place in the graph.
  size_t index = 0;

  bool isFunctions() const { return function == this; }
  bool isInsideFunction() const { return function && function != this; }
};

/// Why a handle may no longer be used.
struct Staleness {
  /// The operand that was consumed.
  OpOperand *consumed = nullptr;
  /// Whether all its ops went, and with them all that is inside them.
  bool whole = false;
};

/// The handles of a script, and which of them go stale together.
class HandleGraph {
public:
  /// Adds a set, with a function of its own if `names` are those of functions.
  HandleContents &add(ArrayRef<OperationName> names, size_t step);
  /// Adds a set that takes the place of `old`, which was consumed.
  HandleContents &addSuccessor(const HandleContents &old, size_t step);
  /// Adds a set of some of the ops of `whole`, or of some ops inside `scope`.
  HandleContents &addSubset(HandleContents &whole, size_t step);
  HandleContents &addInside(HandleContents &scope,
                            ArrayRef<OperationName> names, size_t step);

  static void nest(HandleContents &inner, HandleContents &outer);
  static void include(HandleContents &part, HandleContents &whole);
  /// Forgets what `set` holds and is held by, within its function.
  static void forgetNesting(HandleContents &set);

  /// Records a step that edits the payload.
  void noteEdit(bool mayAddFunctions) {
    ++edits;
    functionEdits += mayAddFunctions;
  }
  size_t editCount() const { return edits; }

  /// Marks a set as stale, with each set that has an op in or inside it.
  void consume(HandleContents &consumed, OpOperand &by);
  const Staleness &staleness(const HandleContents &set) const {
    return stale[set.index];
  }
  /// Lets each branch of a choice start from the same state.
  std::vector<Staleness> saveStaleness() const { return stale; }
  void restoreStaleness(std::vector<Staleness> saved);

private:
  void markPart(const HandleContents &set, OpOperand &by);
  HandleContents &addFunctionsOf(HandleContents &inner, HandleContents &scope,
                                 size_t step);

  std::deque<HandleContents> sets;
  std::vector<Staleness> stale;
  size_t edits = 0, functionEdits = 0;
};

/// Whether each op of `inner` is sure to be, or to be inside, an op of `outer`
/// or of a set that steps turned into `outer` or made of it.
bool holdsAll(const HandleContents &outer, const HandleContents &inner);

/// Whether `match` takes each op in its scope that is called `name`.
bool takesEvery(const HandleContents &match, OperationName name);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_HANDLEGRAPH_H
