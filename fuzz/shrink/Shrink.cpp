#include "fuzz/shrink/Shrink.h"

#include "support/InputError.h"

#include "mlir/IR/Iterators.h"
#include "llvm/Support/xxhash.h"

namespace nform::fuzz {
namespace {

class Shrinker {
public:
  Shrinker(const Program &start, function_ref<Answer(const Program &)> test)
      : best(start.clone()), test(test), size(sizeOf(start, start.text())) {}

  Program run() {
    for (Size last; last != size && !isOver;) {
      last = size;
      for (Edit edit : allEdits())
        sweep(edit);
    }
    return std::move(best);
  }

private:
  /// Ops, then values and their uses, then characters. Each step lowers it.
  using Size = std::array<size_t, 3>;
  static Size sizeOf(const Program &program, StringRef text);
  /// Each op of both modules after those that it holds, in source order.
  static std::vector<Operation *> opsOf(const Program &program);

  void sweep(Edit edit);
  bool adopt(const Program &candidate);

  Program best;
  function_ref<Answer(const Program &)> test;
  Size size;
  DenseSet<uint64_t> tried;
  bool isOver = false;
};

} // namespace

std::vector<Operation *> Shrinker::opsOf(const Program &program) {
  std::vector<Operation *> ops;
  for (ModuleOp module : {program.payload.get(), program.schedule.get()})
    if (module)
      module.getBody()->walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

Shrinker::Size Shrinker::sizeOf(const Program &program, StringRef text) {
  Size size{0, 0, text.size()};
  for (Operation *op : opsOf(program)) {
    // Any op is worth trading for a constant.
    size[0] += op->hasTrait<OpTrait::ConstantLike>() ? 2 : 3;
    size[1] += op->getNumOperands() + op->getNumResults();
    for (Region &region : op->getRegions())
      size[1] += region.getNumArguments();
  }
  return size;
}

bool Shrinker::adopt(const Program &candidate) {
  constexpr size_t maxTries = 4000;
  if (findInvalid(candidate.payload.get()) ||
      (candidate.schedule && findInvalid(candidate.schedule.get())))
    return false;
  std::string text = candidate.text();
  Size smaller = sizeOf(candidate, text);
  if (smaller >= size || !tried.insert(llvm::xxh3_64bits(text) >> 1).second)
    return false;
  try {
    // What is tested is what a reproducer would hold.
    Program reread = candidate.withText(text);
    Answer answer = test(reread);
    isOver = answer == Answer::GiveUp || tried.size() >= maxTries;
    if (answer != Answer::Fails)
      return false;
    best = std::move(reread);
  } catch (const InputError &) {
    return false;
  }
  size = smaller;
  return true;
}

/// Erases the ops that an edit has left without use. One that had none before
/// may be what the fault needs, and so gets an edit of its own.
static void eraseOrphans(ModuleOp module, const DenseSet<Operation *> &used) {
  module.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) {
        if (used.contains(op) && isOpTriviallyDead(op))
          op->erase();
      });
}

void Shrinker::sweep(Edit edit) {
  // From the end, and outer ops first: an edit moves only the later positions.
  for (size_t position = SIZE_MAX; !isOver;) {
    position = std::min(position, opsOf(best).size());
    if (position-- == 0)
      return;
    for (unsigned variant = 0; !isOver; ++variant) {
      Program candidate = best.clone();
      std::vector<Operation *> ops = opsOf(candidate);
      DenseSet<Operation *> used;
      for (Operation *op : ops)
        if (!op->use_empty())
          used.insert(op);
      if (!edit(ops[position], variant, candidate))
        break;
      if (findInvalid(*candidate.payload))
        continue;
      eraseOrphans(*candidate.payload, used);
      if (adopt(candidate))
        break;
    }
  }
}

Program shrink(const Program &program,
               function_ref<Answer(const Program &)> test) {
  return Shrinker(program, test).run();
}

} // namespace nform::fuzz
