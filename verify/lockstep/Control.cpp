// Joins, branches and loops. A node goes on through each jump that is the only
// way to its place, so blocks and regions give the same graph.

#include "verify/lockstep/Translator.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {

Terms Translator::withState(Parts passed) const {
  Terms all(passed);
  all.append(variables);
  all.push_back(memory);
  return all;
}

Terms Translator::takeState(Terms all) {
  memory = all.pop_back_val();
  llvm::copy(Parts(all).take_back(variables.size()), variables.begin());
  all.pop_back_n(variables.size());
  return all;
}

/// A new node after `from`.
Node *Translator::follow(Node *from) {
  Node *next = &graph.nodes.emplace_back();
  next->op = op;
  from->successors.push_back(next);
  next->predecessors.push_back(from);
  return next;
}

void Translator::jump(Join &join, Parts passed) {
  if (!node)
    return;
  node->op = op;
  join.emplace_back(std::exchange(node, nullptr), withState(passed));
}

std::optional<Terms> Translator::enter(Join &join) {
  if (join.size() < 2) {
    node = join.empty() ? nullptr : join.front().first;
    return node ? std::optional(takeState(join.front().second)) : std::nullopt;
  }
  // A join that does nothing but jump here is part of this one.
  Join ways;
  for (auto &[from, passed] : join) {
    if (from->predecessors.size() < 2 || !from->steps.empty()) {
      ways.emplace_back(from, std::move(passed));
      continue;
    }
    for (Node *earlier : std::exchange(from->predecessors, {})) {
      DenseMap<const Term *, const Term *> replaced;
      for (auto [parameter, value] :
           llvm::zip_equal(from->parameters, earlier->passed))
        replaced[parameter] = value;
      unsigned oldest =
          from->parameters.empty() ? ~0U : from->parameters.front()->id;
      ways.emplace_back(earlier,
                        llvm::map_to_vector<4>(passed, [&](const Term *term) {
                          return terms.substitute(term, replaced, oldest);
                        }));
      earlier->successors.clear();
      earlier->passed.clear();
    }
  }
  node = &graph.nodes.emplace_back();
  node->op = op;
  Terms merged = ways.front().second;
  for (size_t i = 0; i < merged.size(); ++i) {
    if (llvm::all_of(
            ways, [&](const auto &way) { return way.second[i] == merged[i]; }))
      continue;
    node->parameters.push_back(merged[i] = terms.symbol(merged[i]->type));
    for (auto &[from, passed] : ways)
      from->passed.push_back(passed[i]);
  }
  for (Node *from : llvm::make_first_range(ways)) {
    from->successors.push_back(node);
    node->predecessors.push_back(from);
  }
  return takeState(merged);
}

void Translator::branch(const Term *condition, function_ref<void()> taken,
                        function_ref<void()> otherwise) {
  if (!node)
    return;
  if (condition->kind == Term::Constant)
    return condition->asInteger() == 0 ? otherwise() : taken();
  if (condition->is(Primitive::XOrI) &&
      condition->operands[1]->asInteger() == -1)
    return branch(condition->operands[0], otherwise, taken);
  Node *fork = node;
  fork->condition = condition;
  fork->op = op;
  Terms state = withState({});
  for (function_ref<void()> arm : {taken, otherwise}) {
    takeState(state);
    node = follow(fork);
    arm();
  }
}

void Translator::choose(const Term *key, ArrayRef<APInt> cases,
                        function_ref<void(size_t)> arm, size_t first) {
  if (cases.empty())
    require("defined", key);
  if (first == cases.size())
    return arm(first);
  branch(
      terms.compare(arith::CmpIPredicate::eq, key,
                    terms.constant(IntegerAttr::get(key->type, cases[first]))),
      [&] { arm(first); }, [&] { choose(key, cases, arm, first + 1); });
}

Node *Translator::enterLoop(Terms &passed) {
  node->passed = withState(passed);
  Parts first = node->passed;
  node = follow(node);
  for (const Term *value : first)
    node->parameters.push_back(terms.symbol(value->type));
  passed = takeState(node->parameters);
  return node;
}

void Translator::closeLoop(Node *head, Join &back) {
  if (std::optional<Terms> passed = enter(back)) {
    node->passed = withState(*passed);
    node->successors.push_back(head);
    head->predecessors.push_back(std::exchange(node, nullptr));
  }
}

void Translator::stop() {
  require("holds", terms.boolean(false));
  std::exchange(node, nullptr)->op = op;
}

/// Whether the annotation of a loop, if any, promises nothing. To ask for
/// vectors lets LLVM reorder sums, and accesses are parallel only in a named
/// group.
static bool onlyHints(Operation *branch) {
  Attribute given = branch->getAttr("loop_annotation");
  auto notes = dyn_cast_or_null<LLVM::LoopAnnotationAttr>(given);
  if (!notes)
    return !given;
  LLVM::LoopVectorizeAttr vectors = notes.getVectorize();
  return !notes.getMustProgress() &&
         (!vectors ||
          (vectors.getDisable() && vectors.getDisable().getValue()));
}

void Translator::translateTerminator(Operation *terminator,
                                     function_ref<Join &(Block *)> joinOf,
                                     Join *exit) {
  llvm::SaveAndRestore current(op, terminator);
  auto go = [&](size_t successor) {
    jump(joinOf(op->getSuccessor(successor)),
         get(cast<BranchOpInterface>(op)
                 .getSuccessorOperands(successor)
                 .getForwardedOperands()));
  };
  bool isPlain = !isLiteral && onlyHints(op);
  if (isPlain && isa<cf::BranchOp, LLVM::BrOp>(op))
    return go(0);
  if (isPlain && isa<cf::CondBranchOp, LLVM::CondBrOp>(op))
    return branch(scalar(op->getOperand(0)), [&] { go(0); }, [&] { go(1); });
  if (isPlain && isa<cf::SwitchOp, LLVM::SwitchOp>(op)) {
    SmallVector<APInt> cases;
    if (auto listed = op->getAttrOfType<DenseIntElementsAttr>("case_values"))
      llvm::append_range(cases, listed);
    return choose(scalar(op->getOperand(0)), cases,
                  [&](size_t i) { go(i == cases.size() ? 0 : i + 1); });
  }
  if (returnsOtherTypes(op))
    refuse("it returns other types than its function has");
  if (isa<LLVM::UnreachableOp, ub::UnreachableOp>(op))
    return stop();
  if (exit && isa<func::ReturnOp, LLVM::ReturnOp, gpu::ReturnOp,
                  gpu::TerminatorOp, scf::YieldOp, omp::YieldOp>(op))
    return jump(*exit, get(op->getOperands()));
  // One that ends the function under study may be anything.
  if (exit && (callStack.size() > 1 || op->getParentOp() != callStack.back()))
    refuse("'" + op->getName().getStringRef() + "' has no semantics");
  translateUnknown();
  std::exchange(node, nullptr)->op = op;
}

void Translator::translate(Region &region, Parts arguments, Join *exit) {
  llvm::ReversePostOrderTraversal<Block *> order(&region.front());
  // An op without semantics may run a block that no branch reaches.
  if (!exit &&
      static_cast<size_t>(llvm::size(order)) != region.getBlocks().size())
    refuse("'" + op->getName().getStringRef() +
           "' has a block that no branch reaches");
  struct Place {
    size_t order;
    Join in, back;
    Node *head = nullptr;
  };
  DenseMap<Block *, Place> places;
  for (Block *block : order)
    places.try_emplace(block, places.size());
  DominanceInfo dominance;
  jump(places[&region.front()].in, arguments);
  for (Block *block : order) {
    Place &here = places[block];
    std::optional<Terms> passed = enter(here.in);
    bool isHead = false;
    for (Block *from : block->getPredecessors())
      if (places.contains(from) && places[from].order >= here.order) {
        isHead = true;
        if (!dominance.dominates(block, from))
          throw OutOfStep{from->getTerminator(),
                          "a loop of branches has two ways in"};
      }
    if (!passed)
      continue;
    if (isHead)
      here.head = enterLoop(*passed);
    translate(*block, *passed);
    if (node && !block->empty() &&
        block->back().hasTrait<OpTrait::IsTerminator>())
      translateTerminator(
          &block->back(),
          [&](Block *next) -> Join & {
            Place &there = places[next];
            return there.order > here.order ? there.in : there.back;
          },
          exit);
    else if (node && exit)
      refuse("a block does not end with a known terminator");
  }
  for (Block *block : order)
    if (Place &loop = places[block]; loop.head)
      closeLoop(loop.head, loop.back);
}

} // namespace nform::lockstep
