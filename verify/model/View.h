#ifndef NFORM_VERIFY_MODEL_VIEW_H
#define NFORM_VERIFY_MODEL_VIEW_H

#include "verify/model/Term.h"

#include <variant>

namespace nform::model {

struct View;
using ViewRef = std::shared_ptr<const View>;

/// A memref: a whole array, a window on another view, or a choice of two. The
/// lanes of a vector element count as further dimensions.
struct View {
  using Mapping = std::function<Terms(ArrayRef<Term *>)>;

  /// The type it was made with. A cast does not forget the layout.
  BaseMemRefType type;
  Terms sizes;
  const Scope *scope = nullptr;

  Array *array = nullptr;

  ViewRef parent;
  /// The parent's indices for these. Null, in a model for facts, if unknown.
  Mapping toParent;

  /// Whether freeing it frees the parent.
  bool isWholeBuffer = false;

  /// Whether `toParent` may take two indices to one.
  bool mayRepeat = false;

  /// Whether it regroups dimensions. `toParent` then does not show the stride
  /// of a dimension with one element.
  bool isReshape = false;

  /// If set, the view is `parent` where this holds, and `otherwise` elsewhere.
  Term *condition = nullptr;
  ViewRef otherwise;

  /// The result of `memref.distinct_objects` that this is, if any.
  OpResult distinct;

  /// The arrays that it may be a part of.
  SmallVector<Array *> arrays() const {
    if (array)
      return {array};
    SmallVector<Array *> found = parent->arrays();
    if (otherwise)
      found.append(otherwise->arrays());
    return found;
  }
};

/// What an SSA value stands for.
using Binding = std::variant<Shaped, ViewRef>;
using Bindings = SmallVector<Binding, 2>;

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_VIEW_H
