#include "normalforms/loops/Views.h"
#include "normalforms/loops/forms/Forms.h"

namespace nform {

static std::optional<Finding> findAccessToView(Operation *op, Workspace &) {
  Value accessed = accessedBy(op);
  if (!accessed || !viewedBy(accessed))
    return std::nullopt;
  return Finding::error(op->getLoc(), "this access goes through a view")
      .addNote(accessed.getLoc(), "the view is made here");
}

void registerViewFree(Registry &registry) {
  std::vector<std::string> accesses = {
      "affine.load",         "affine.store",         "affine.vector_load",
      "affine.vector_store", "memref.load",          "memref.store",
      "vector.load",         "vector.store",         "vector.maskedload",
      "vector.maskedstore",  "vector.transfer_read", "vector.transfer_write",
      "tensor.extract"};
  registry.add(Predicate{
      .name = "accesses-name-base",
      .summary =
          "Loads, stores and vector transfers name the base buffer or tensor",
      .roots = accesses,
      .check = findAccessToView,
      .sight = Predicate::OneOp});
  addLoopRule(
      registry,
      Rule{"fold-view",
           "Moves the arithmetic of a view into an access's subscripts",
           accesses,
           [](Operation *op, RewriterBase &rewriter, Workspace &workspace) {
             return findAccessToView(op, workspace) ? foldView(op, rewriter)
                                                    : RuleResult::noMatch();
           }});
  registry.add(Measure{"views-under-accesses",
                       "The views between each access and its base",
                       [](Operation *root, Workspace &) {
                         uint64_t count = 0;
                         root->walk([&](Operation *op) {
                           if (Value accessed = accessedBy(op))
                             count += countViews(accessed);
                         });
                         return SmallVector<uint64_t>{count};
                       }});
}

} // namespace nform
