#include "rewrite/Scope.h"

namespace nform {

Operation *enclosingFunction(Operation *op) {
  while (op->getParentOp() &&
         !(op->getNumRegions() && op->hasTrait<OpTrait::IsIsolatedFromAbove>()))
    op = op->getParentOp();
  return op;
}

void swapContents(Operation *a, Operation *b) {
  for (auto [first, second] : llvm::zip(a->getRegions(), b->getRegions())) {
    Region held;
    held.takeBody(first);
    first.takeBody(second);
    second.takeBody(held);
  }
  DictionaryAttr attributes = a->getAttrDictionary();
  a->setAttrs(b->getAttrDictionary());
  b->setAttrs(attributes);
}

std::vector<Operation *> opsIn(Operation *root) {
  std::vector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

Operation *topLevelOp(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  return op;
}

RewriteScope::RewriteScope(Operation *root) : holder(enclosingFunction(root)) {
  holder->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root)
      return WalkResult::skip();
    outside.insert(op);
    return WalkResult::advance();
  });
}

std::vector<Operation *> RewriteScope::ops() const {
  std::vector<Operation *> ops = opsIn(holder);
  if (!outside.empty())
    llvm::erase_if(ops, [&](Operation *op) { return !contains(op); });
  return ops;
}

SmallVector<Operation *> RewriteScope::roots() const {
  SmallVector<Operation *> roots;
  holder->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!contains(op))
      return WalkResult::advance();
    roots.push_back(op);
    return WalkResult::skip();
  });
  return roots;
}

} // namespace nform
