#include "tools/nform/RunReport.h"

#include "backends/data/Compare.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace nform::cli {
using backend::HostValue;

std::vector<RunOutput> listOutputs(FunctionType type,
                                   ArrayRef<HostValue> arguments,
                                   const backend::NativeRun &execution) {
  std::vector<RunOutput> outputs;
  for (auto [i, result] : llvm::enumerate(execution.results))
    outputs.push_back({formatv("result{0}", i), &result, true});
  for (auto [i, argument] : llvm::enumerate(execution.arguments))
    if (isa<MemRefType>(type.getInput(i)))
      outputs.push_back(
          {formatv("arg{0}", i), &argument, argument != arguments[i]});
  return outputs;
}

/// JSON has no NaN or infinity, and its readers round wide integers.
static llvm::json::Value elementAsJson(const HostValue &datum, size_t i) {
  std::string text = datum.format(i);
  int64_t whole = 0;
  double real = 0;
  if (!isa<FloatType>(datum.element()))
    return llvm::to_integer(text, whole, 10) ? llvm::json::Value(whole) : text;
  if (llvm::to_float(text, real) && std::isfinite(real))
    return datum.toDouble(i);
  return text;
}

static llvm::json::Object datumAsJson(const HostValue &datum, bool withValues) {
  llvm::json::Object entry{{"element", formatv("{0}", datum.element()).str()},
                           {"shape", llvm::json::Array(datum.shape())}};
  if (withValues || datum.shape().empty()) {
    llvm::json::Array values;
    for (size_t i : llvm::seq(datum.count()))
      values.push_back(elementAsJson(datum, i));
    entry["values"] = std::move(values);
  }
  return entry;
}

void reportCall(Invocation &invocation, StringRef function,
                ArrayRef<HostValue> arguments) {
  SmallVector<std::string> shown;
  llvm::json::Array entries;
  for (const HostValue &argument : arguments) {
    shown.push_back(argument.shape().empty() ? argument.format(0)
                                             : argument.describeType());
    entries.push_back(datumAsJson(argument, invocation.has("--print")));
  }
  invocation.say("@" + function + "(" + llvm::join(shown, ", ") + ")");
  invocation.report.fields["function"] = jsonText(function);
  invocation.report.fields["arguments"] = std::move(entries);
}

/// Nested lists, as `--arg` reads them.
static void appendElements(std::string &text, const HostValue &datum,
                           ArrayRef<int64_t> shape, size_t &next) {
  if (shape.empty()) {
    text += datum.format(next++);
    return;
  }
  text += '[';
  for (int64_t i : llvm::seq(shape.front())) {
    text += i ? ", " : "";
    appendElements(text, datum, shape.drop_front(), next);
  }
  text += ']';
}

static std::string showElements(const HostValue &datum, bool all) {
  constexpr size_t sample = 4;
  std::string text;
  size_t next = 0;
  if (all || (datum.count() > 0 && datum.count() <= 2 * sample))
    appendElements(text, datum, datum.shape(), next);
  else if (datum.count() == 0)
    text = "[]";
  else
    for (; next <= sample; ++next)
      text += next < sample ? datum.format(next) + ", " : "...";
  return text;
}

void reportOutputs(Invocation &invocation, ArrayRef<RunOutput> outputs) {
  bool all = invocation.has("--print");
  llvm::json::Object entries;
  for (const RunOutput &output : outputs) {
    if (!output.changed)
      continue;
    invocation.say(output.name + ": " + output.datum->describeType() + " = " +
                   showElements(*output.datum, all));
    entries[output.name] = datumAsJson(*output.datum, all);
  }
  invocation.report.fields["outputs"] = std::move(entries);
  if (!invocation.has("--save"))
    return;
  std::string folder = invocation.value("--save");
  makeFolder(folder);
  for (const RunOutput &output : outputs)
    writeFile(folder + "/" + output.name + ".npy", toNpy(*output.datum));
}

bool reportAgreement(Invocation &invocation, const Position &position,
                     ArrayRef<RunOutput> original,
                     ArrayRef<RunOutput> scheduled,
                     function_ref<double(Type)> tolerance) {
  bool agree = true;
  auto differ = [&](const Twine &how) {
    agree = false;
    invocation.report.add(Finding::error(position, how));
    invocation.report.findings.back().code = "results-differ";
  };
  size_t elements = 0, nans = 0;
  double largestError = 0;
  for (auto [before, after] : llvm::zip_equal(original, scheduled)) {
    const HostValue &expected = *before.datum, &found = *after.datum;
    if (expected.describeType() != found.describeType()) {
      differ(formatv("{0} is {1}, but {2} with the schedule", before.name,
                     expected.describeType(), found.describeType()));
      continue;
    }
    if (!before.changed && !after.changed)
      continue;
    backend::Comparison comparison =
        compare(expected, found, tolerance(expected.element()));
    if (size_t first = comparison.firstMismatch; comparison.mismatches)
      differ(formatv("{0}{1} is {2}, but {3} with the schedule; {4} of its {5} "
                     "elements differ",
                     before.name, expected.formatPosition(first),
                     expected.format(first), found.format(first),
                     comparison.mismatches, expected.count()));
    elements += expected.count();
    nans += comparison.nans;
    largestError = std::max(largestError, comparison.largestError);
  }
  invocation.report.fields["agree"] = agree;
  invocation.report.fields["largest_error"] = largestError;
  if (!agree) {
    invocation.say("results differ");
    return false;
  }
  invocation.say(
      largestError == 0
          ? formatv("results agree: {0} elements, all equal", elements).str()
          : formatv("results agree: {0} elements, equal up to a rounding error "
                    "of {1:e1}",
                    elements, largestError)
                .str());
  if (elements == 0 || nans * 2 > elements)
    invocation.report.add(Finding::warning(
        position,
        Twine(elements ? "most results are NaN" : "nothing is computed") +
            ", so their agreement shows little; choose other data "
            "with --arg"));
  return true;
}

static std::string showSeconds(double seconds) {
  if (seconds >= 1)
    return formatv("{0:F2} s", seconds);
  if (seconds >= 1e-3)
    return formatv("{0:F2} ms", seconds * 1e3);
  return formatv("{0:F2} us", seconds * 1e6);
}

void reportTimes(Invocation &invocation, ArrayRef<double> original,
                 ArrayRef<double> scheduled) {
  llvm::json::Object times;
  auto show = [&](StringRef version, ArrayRef<double> seconds,
                  const Twine &remark) {
    double median =
        (seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2;
    invocation.say(formatv("{0}: {1} (best of {2}, median {3}){4}",
                           scheduled.empty() ? "time" : version,
                           showSeconds(seconds.front()), seconds.size(),
                           showSeconds(median), remark));
    times[version] = llvm::json::Object{{"best", seconds.front()},
                                        {"median", median},
                                        {"runs", seconds.size()}};
  };
  if (original.empty())
    return;
  show("original", original, "");
  if (!scheduled.empty()) {
    constexpr double tick = 1e-9;
    double speedup =
        std::max(original.front(), tick) / std::max(scheduled.front(), tick);
    show("scheduled", scheduled, formatv(", {0:F2} times as fast", speedup));
    invocation.report.fields["speedup"] = speedup;
  }
  invocation.report.fields["seconds"] = std::move(times);
}

} // namespace nform::cli
