// Measures calls of a Session on one function of straight-line integer code.
// Usage: ninja -C build bench-api && build/bin/bench-api

#include "nform/Api.h"

using namespace nform;

/// With `swapped`, the operands of the last op change places.
static std::string functionOf(int ops, bool swapped) {
  static constexpr StringRef names[] = {"addi", "muli", "xori", "andi"};
  std::string text = "func.func @f(%v0: i32, %v1: i32) -> i32 {\n";
  for (int i = 2; i <= ops; ++i) {
    int swap = swapped && i == ops;
    text += formatv("%v{0} = arith.{1} %v{2}, %v{3} : i32\n", i, names[i % 4],
                    i - 2 + swap, i - 1 - swap);
  }
  return text + formatv("return %v{0} : i32 }", ops).str();
}

/// Prints the time of the first call, and the median of those after it.
static void measure(const Twine &what, function_ref<Outcome()> call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  Outcome outcome = Outcome::Unknown;
  for (auto end = Clock::now() + std::chrono::milliseconds(300);
       times.size() < 4 || Clock::now() < end;) {
    auto start = Clock::now();
    outcome = call();
    times.push_back(
        std::chrono::duration<double, std::micro>(Clock::now() - start)
            .count());
  }
  double first = times.front();
  std::sort(times.begin() + 1, times.end());
  llvm::outs() << formatv(
      "{0,-44} {1,-8} first {2,9:f0} us, then {3,9:f1} us\n", what.str(),
      verdictName(outcome), first, times[times.size() / 2]);
}

int main() {
  DialectRegistry registry;
  api::registerAll(registry);
  for (int ops : {10, 1000}) {
    MLIRContext context(registry);
    auto parse = [&](bool swapped) {
      return parseSourceString<ModuleOp>(functionOf(ops, swapped), &context);
    };
    OwningOpRef<ModuleOp> module = parse(false), same = parse(false),
                          changed = parse(true);
    Session session(context), inProcess(context, {.isolate = false});
    std::string size = formatv("{0} ops: ", ops);
    for (StringRef form : {"algebraic", "folded", "perfect-nest"})
      measure(size + "check " + form,
              [&] { return session.check(*module, form).outcome; });
    measure(size + "verify unchanged",
            [&] { return session.verify(*module, *same).outcome(); });
    measure(size + "verify one edit",
            [&] { return session.verify(*module, *changed).outcome(); });
    measure(size + "verify one edit, not isolated",
            [&] { return inProcess.verify(*module, *changed).outcome(); });
  }
}
