#ifndef NFORM_SUPPORT_ISOLATE_H
#define NFORM_SUPPORT_ISOLATE_H

#include "support/Codec.h"
#include "support/InputError.h"
#include "support/Process.h"

/// Runs work that may crash, hang or grow without bound in a `Process`, under a
/// budget.
namespace nform {

/// A child's line to its parent.
template <typename Message>
struct Channel {
  void send(const Message &message) const { Process::send(encode(message)); }
};

/// In a child: ends it as timed out if it is still running a little after the
/// deadline of `budget`. Each call replaces the one before.
void keepToDeadline(const Budget &budget);

template <typename Message>
struct Isolated : ProcessResult {
  std::vector<Message> messages;
};

/// Runs `work(i)` for each `i` below `count`, starting them in order, `jobs` at
/// a time. A child is ended if it is still running a little after the deadline,
/// or is the largest when all processes pass the memory limit.
std::vector<ProcessResult>
runProcesses(size_t count, unsigned jobs, const Budget &budget,
             function_ref<void(size_t)> work,
             function_ref<void(size_t, StringRef)> receive);

/// The same for work that sends typed messages.
template <typename Message>
std::vector<Isolated<Message>>
runIsolated(size_t count, unsigned jobs, const Budget &budget,
            function_ref<void(size_t, Channel<Message>)> work) {
  std::vector<Isolated<Message>> results(count);
  std::vector<ProcessResult> ends = runProcesses(
      count, jobs, budget, [&](size_t i) { work(i, {}); },
      [&](size_t i, StringRef bytes) {
        results[i].messages.push_back(decode<Message>(bytes));
      });
  for (auto [result, end] : llvm::zip(results, ends))
    static_cast<ProcessResult &>(result) = std::move(end);
  return results;
}

template <typename Message>
Isolated<Message> runIsolated(const Budget &budget,
                              function_ref<void(Channel<Message>)> work) {
  return std::move(runIsolated<Message>(
      1, 1, budget, [&](size_t, auto parent) { work(parent); })[0]);
}

template <typename Value>
struct IsolatedCall : ProcessResult {
  /// Nothing unless the call returned.
  std::optional<Value> value;
};

/// Calls `function` in a child. An InputError that it throws is thrown here.
template <typename Function, typename Value = std::invoke_result_t<Function>>
IsolatedCall<Value> callIsolated(const Budget &budget, Function function) {
  using Answer = std::tuple<std::optional<Value>, Finding>;
  Isolated<Answer> child = runIsolated<Answer>(budget, [&](auto parent) {
    try {
      parent.send({function(), {}});
    } catch (const InputError &error) {
      parent.send({std::nullopt, error.finding});
    }
  });
  if (child.messages.empty())
    return {std::move(child)};
  auto [value, mistake] = std::move(child.messages[0]);
  if (!value)
    throw InputError(mistake);
  return {std::move(child), std::move(value)};
}

struct ToolResult : ProcessResult {
  /// Its standard output, which `printed` then lacks.
  std::string output;
};

/// Runs the program at the path `words[0]` under the same limits. Nothing that
/// it starts outlives it, or this process.
ToolResult runTool(ArrayRef<std::string> words, const Budget &budget,
                   StringRef input = "");

} // namespace nform

#endif // NFORM_SUPPORT_ISOLATE_H
