#include "verify/interp/Machine.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::interp {

Machine::Machine(CompiledProgram &program, const Input &input,
                 const Limits &limits, Observer *observer)
    : program(program), input(input), observer(observer), limits(limits) {}

Data Machine::take(MutableArrayRef<OpOperand> operands) {
  Data data;
  for (OpOperand &operand : operands)
    data.push_back(take(operand));
  return data;
}

BufferView Machine::own(OpOperand &operand) {
  Datum datum = take(operand);
  bool isShared =
      datum.view->UseCount() > 1 || datum.view->buffer->UseCount() > 1;
  if (isShared && !isa<BaseMemRefType>(operand.get().getType()))
    return snapshot(*datum.view);
  return *datum.view;
}

void Machine::define(ValueRange values, Data data) {
  for (auto [value, datum] : llvm::zip(values, data))
    (*this)[value] = std::move(datum);
}

void Machine::decide(const Cell &cell) {
  if (cell.tag && observer)
    observer->decides(cell);
  if (cell.poison)
    undefined("a poison or uninitialized value decides a branch, bound or "
              "subscript");
}

void Machine::overflowed() {
  stop(Stop::Unclear, "index arithmetic overflows");
}

Shape Machine::indices(ValueRange values) {
  Shape all;
  for (Value value : values)
    all.push_back(index(value));
  return all;
}

Shape Machine::mixed(ArrayRef<int64_t> fixed, ValueRange dynamic) {
  Shape all(fixed);
  size_t next = 0;
  for (int64_t &entry : all)
    if (ShapedType::isDynamic(entry))
      entry = index(dynamic[next++]);
  return all;
}

void Machine::run(const Code &code) {
  charge(code.steps.size() + 1);
  if (++thread.depth > thread.maxDepth)
    stop(Stop::OverLimit, "regions and calls nest too deeply");
  const Step::Action *outer = thread.current;
  for (const Step &step : code.steps) {
    thread.current = step.action.get();
    thread.current->run(*this);
  }
  thread.current = outer;
  --thread.depth;
}

Data Machine::run(const Code &code, Data arguments) {
  for (size_t i = 0; i < arguments.size(); ++i)
    (*this)[code.arguments[i]] = std::move(arguments[i]);
  run(code);
  Data yielded;
  for (OperandUse use : code.yields)
    yielded.push_back(take(use));
  return yielded;
}

/// The successor that a branch takes, given its first operand.
static unsigned successorOf(Operation *branch, const Data &operands,
                            Machine &m) {
  if (isa<cf::BranchOp, LLVM::BrOp>(branch))
    return 0;
  int64_t flag = m.index(operands.front().cell);
  if (!isa<cf::SwitchOp, LLVM::SwitchOp>(branch))
    return flag ? 0 : 1;
  if (auto cases = branch->getAttrOfType<DenseIntElementsAttr>("case_values"))
    for (auto [i, value] : llvm::enumerate(cases.getValues<APInt>()))
      if (value.trySExtValue() == flag)
        return i + 1;
  return 0;
}

Data Machine::run(Region &region, Data arguments) {
  for (Block *block = &region.front();;) {
    const Code &code = program.code(*block);
    Data passed = run(code, std::move(arguments));
    Operation *last = code.terminator;
    if (isa_and_nonnull<ub::UnreachableOp, LLVM::UnreachableOp>(last))
      throw Stop{Stop::Undefined, last,
                 formatv("'{0}' is reached", last->getName())};
    if (!last || last->getNumSuccessors() == 0) {
      execution.exit = last;
      return passed;
    }
    unsigned taken = successorOf(last, passed, *this);
    OperandRange forwarded = cast<BranchOpInterface>(last)
                                 .getSuccessorOperands(taken)
                                 .getForwardedOperands();
    arguments = {};
    for (size_t i = 0; i < forwarded.size(); ++i)
      arguments.push_back(
          std::move(passed[forwarded.getBeginOperandIndex() + i]));
    block = last->getSuccessor(taken);
  }
}

Data Machine::runScope(Region &region, Data arguments) {
  std::vector<Ref<Buffer>> allocas;
  auto *outer = std::exchange(thread.allocas, &allocas);
  Data results = run(region, std::move(arguments));
  thread.allocas = outer;
  for (Ref<Buffer> &buffer : allocas)
    buffer->release(execution.exit);
  return results;
}

void Machine::runParallel(ArrayRef<int64_t> counts,
                          function_ref<void(ArrayRef<int64_t>)> iteration) {
  uint32_t outer = iterationStart;
  parallelLoops.push_back({++now, now});
  Shape mirrored(counts.size());
  forEachPoint(counts, [&](ArrayRef<int64_t> point) {
    charge(1);
    if (now >= UINT32_MAX - thread.maxDepth)
      stop(Stop::OverLimit, "too many parallel trips");
    iterationStart = parallelLoops.back().iterationStart = ++now;
    if (!input.reversed) {
      iteration(point);
      return;
    }
    for (size_t i = 0; i < counts.size(); ++i)
      mirrored[i] = counts[i] - 1 - point[i];
    iteration(mirrored);
  });
  parallelLoops.pop_back();
  iterationStart = outer;
}

bool Machine::isConcurrent(Stamp stamp) const {
  for (const ParallelLoop &loop : parallelLoops)
    if (loop.start <= stamp.time && stamp.time < loop.iterationStart)
      return true;
  return false;
}

void Machine::checkAccess(Buffer &buffer, int64_t cell, Access kind) {
  if (buffer.freedBy)
    stop(Stop::Undefined, "a buffer is used after its lifetime has ended", {},
         buffer.freedBy);
  if (static_cast<uint64_t>(cell) >= buffer.cells.size())
    stop(Stop::Undefined, "a view reaches outside its buffer",
         Stop::Mismatch{static_cast<int64_t>(buffer.cells.size()),
                        multiplyAdd(cell, 1, 1), buffer.input, 0});
  if (kind != Access::Read && buffer.readOnly)
    undefined("a constant buffer is written");
  if (kind != Access::Read && buffer.isCloned)
    unsupported("a write to the source or the result of a "
                "'bufferization.clone', which may be one buffer");
  if (buffer.born >= iterationStart || buffer.kind == Buffer::Immutable)
    return;

  if (buffer.history.empty())
    buffer.history.resize(buffer.cells.size());
  History &history = buffer.history[cell];
  auto exclude = [&](Stamp earlier, StringRef verb) {
    if (isConcurrent(earlier))
      throw Stop{.kind = Stop::Undefined,
                 .op = thread.current->op,
                 .message = (Twine("a race: this ") +
                             (kind == Access::Read ? "reads" : "writes") +
                             " an element that another parallel trip " + verb)
                                .str(),
                 .other = program.ops[earlier.op],
                 .isRace = true};
  };
  exclude(history.write, "writes");
  if (kind != Access::Read)
    exclude(history.read, "reads");
  if (kind != Access::Atomic)
    exclude(history.atomic, "updates");
  // Iterations run depth first, so whatever is concurrent with this access is
  // also concurrent with an earlier one that is: one stamp of each kind is
  // enough.
  Stamp &mine = kind == Access::Read    ? history.read
                : kind == Access::Write ? history.write
                                        : history.atomic;
  if (!isConcurrent(mine))
    mine = {now, thread.current->id};
}

void Machine::checkLimits() {
  if (execution.steps > limits.steps)
    stop(Stop::OverLimit,
         "the run takes more than " + Twine(limits.steps) + " steps");
  if (limits.budget.pastDeadline())
    stop(Stop::OverLimit, "the time ran out");
  nextCheck = std::min(limits.steps, execution.steps + (1 << 16));
}

Cell Machine::apply(const ScalarKernel &kernel, ArrayRef<Cell> operands) {
  Cell result;
  execution.steps += 2;
  Evaluated::Status status = kernel.apply(operands, result);
  if (status == Evaluated::Unsupported)
    unsupported(formatv("'{0}' on these operands", kernel.op.name));
  execution.approximate |= status == Evaluated::Approximate;
  if (observer)
    observer->computed(kernel, operands, result, status, unordered);
  if (status == Evaluated::Undefined)
    undefined(operands.back().poison || operands.back().bits == 0
                  ? "a division by zero or by poison"
                  : "a division overflows");
  return result;
}

BufferView Machine::allocate(Buffer::Kind kind, Type element, Layout layout) {
  for (int64_t size : layout.sizes)
    if (size < 0)
      stop(Stop::Undefined, "a size is " + Twine(size),
           Stop::Mismatch{size, 0});
  int64_t size = layout.extent();
  constexpr int64_t large = 1 << 20;
  // An empty array may be long in its other dimensions, which no proof covers.
  if (llvm::any_of(layout.sizes, [](int64_t side) { return side >> 48; }) ||
      size > limits.cells - Buffer::liveCells() ||
      (size > large && limits.budget.pastMemory()))
    stop(Stop::OverLimit, "the run needs too much memory");
  charge(size / 2 + 24);
  Ref<Buffer> buffer(new Buffer(kind, element, size));
  buffer->born = now;
  if (kind == Buffer::Stack && thread.allocas) {
    // A loop may allocate on each iteration: forget what nothing can reach.
    if (thread.allocas->size() == thread.allocas->capacity())
      std::erase_if(*thread.allocas,
                    [](Ref<Buffer> &old) { return old->UseCount() == 1; });
    thread.allocas->push_back(buffer);
  }
  BufferView view(std::move(buffer), std::move(layout));
  return kind == Buffer::Immutable ? view : uninitialized(std::move(view));
}

BufferView Machine::uninitialized(BufferView view) const {
  if (limits.filler)
    llvm::fill(view.cells(), uninitialized(view.buffer->element));
  return view;
}

void Machine::stop(Stop::Kind kind, const Twine &message,
                   std::optional<Stop::Mismatch> mismatch, Operation *other) {
  throw Stop{kind, thread.current->op, message.str(), other, mismatch};
}

} // namespace nform::interp
