#include "nform/MemoryFacts.h"

#include "library/Guard.h"
#include "verify/facts/Facts.h"

namespace nform {

MemoryFacts::MemoryFacts(Operation *, const Options &options)
    : own(std::make_shared<Workspace>(options.startingNow())),
      workspace(own.get()) {}

static Answer ask(Workspace &workspace, Operation *op,
                  function_ref<Answer(Facts &)> question) {
  Answer answer;
  if (std::optional<Failure> failure = guardCall(
          [&] { answer = question(workspace.get<FactsCache>().of(op)); }))
    return {Answer::Maybe,
            {Finding::note(op->getLoc(), failure->finding.message)}};
  return answer;
}

Answer MemoryFacts::carriesDependence(Operation *loop) {
  if (!isa<LoopLikeOpInterface>(loop))
    return {Answer::Maybe, {Finding::note(loop->getLoc(), "this is no loop")}};
  return ask(*workspace, loop, [&](Facts &facts) -> Answer {
    std::optional<Dependence> carried = facts.carriedBy(loop);
    if (!carried)
      return {Answer::No};
    return {carried->exact ? Answer::Yes : Answer::Maybe,
            facts.explain(*carried)};
  });
}

FailureOr<SmallVector<MemoryDependence>>
MemoryFacts::dependences(Operation *scope) {
  SmallVector<MemoryDependence> found;
  if (guardCall([&] {
        for (const Dependence &each :
             workspace->get<FactsCache>().of(scope).dependences(scope))
          found.push_back({each.source->op, each.sink->op, each.source->isWrite,
                           each.sink->isWrite, each.exact});
      }))
    return failure();
  return found;
}

Answer MemoryFacts::mayAlias(Value a, Value b) {
  auto functionOf = [](Value value) {
    Region *region = value.getParentRegion();
    return region ? region->getParentOfType<FunctionOpInterface>() : nullptr;
  };
  if (!isa<BaseMemRefType>(a.getType()) || !isa<BaseMemRefType>(b.getType()) ||
      !functionOf(a) || functionOf(a) != functionOf(b))
    return {Answer::Maybe,
            {Finding::note(a.getLoc(),
                           "these are not two memrefs of one function")}};
  return ask(*workspace, functionOf(a), [&](Facts &facts) -> Answer {
    if (std::optional<Finding> how = facts.mayOverlap(a, b))
      return {Answer::Maybe, {*how}};
    return {Answer::No};
  });
}

Answer MemoryFacts::mayOverrun(Operation *op) {
  return ask(*workspace, op, [&](Facts &facts) -> Answer {
    if (std::optional<Finding> overrun = facts.findOverrun(op))
      return {Answer::Yes, {*overrun}};
    if (facts.staysInBounds(op))
      return {Answer::No};
    return {
        Answer::Maybe,
        {facts.whyNotAffine(op).value_or(Finding::note(
            op->getLoc(), "its bounds rest on a value that is not affine"))}};
  });
}

} // namespace nform
