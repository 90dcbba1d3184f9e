#include "support/lit/RunLines.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace nform {
namespace {

/// Each run as its line and pipeline, with `!` after `not`, and `?` if it has a
/// problem.
std::string runsOf(StringRef text) {
  return llvm::join(
      llvm::map_range(lit::RunLines(text, "dir/a.mlir").runs,
                      [](const lit::RunLine &run) {
                        return formatv("{0}:{1}{2}{3}", run.line, run.pipeline,
                                       run.expectsFailure ? "!" : "",
                                       run.problem.empty() ? "" : "?")
                            .str();
                      }),
      " ");
}

using Cases = std::initializer_list<std::pair<const char *, const char *>>;

void expectCommands(Cases cases) {
  for (auto [command, runs] : cases)
    EXPECT_EQ(runsOf(std::string("// RUN: ") + command), runs) << command;
}

TEST(RunLines, FollowsTheFileThroughTheShell) {
  expectCommands({
      {"mlir-opt %s -a|mlir-opt --b -|FileCheck %s --c", "1:a,b"},
      {"mlir-opt %s -a;mlir-opt %s -b&&mlir-opt %s -c||true;", "1:a 1:b 1:c"},
      {"mlir-opt -a<%s 2>&1 | mlir-opt -b 2> %t", "1:a,b"},
      {"cat %s | mlir-opt -a >%t && mlir-opt -b < %t", "1:a,b"},
      {"mlir-opt %s -a | tee %t | mlir-opt -b; mlir-opt %t -c", "1:a,b 1:a,c"},
      {"cp %/s %t.x && mlir-opt %t.x -a -o=%t && mlir-opt %t -b", "1:a,b"},
      {"env -u A B=1 timeout 5 bin/my-opt %s -a", "1:a"},
      {"not --crash mlir-opt %s -a 2>&1 | not grep x", "1:a!"},
      {R"(mlir-opt %s -a='x=1;2 y="|"' -b=z\ w)", "1:a{x=1;2 y=\"|\"},b{z w}"},
      {"mlir-opt %s -a | mlir-runner -shared-libs=%runner_utils", "1:a"},
      {"rm -f %t; mlir-opt %s | FileCheck-22 %s", ""},
  });
}

TEST(RunLines, TellsPassesFromOtherFlags) {
  expectCommands({
      {"mlir-opt -verify-diagnostics -verify-x -emit-y -load-z -debug-w %s",
       "1:verify-x,emit-y,load-z,debug-w"},
      {"mlir-opt --mlir-print-ir-after a --debug-only b %s -c", "1:c"},
      {"mlir-opt %s -p ' builtin.module (a, f(b))' | mlir-opt -c",
       "1:a, f(b),c"},
      {"mlir-opt %s --pass-pipeline='builtin.module(builtin.module(a))'",
       "1:builtin.module(builtin.module(a))"},
      {"mlir-opt %s -a=paths=%p/b.mlir,%S,%s,%%s",
       "1:a{paths=dir/b.mlir,dir,dir/a.mlir,%s}"},
  });
}

TEST(RunLines, NamesWhatItCannotFollow) {
  expectCommands({
      {"mlir-opt %s -a %{more}", "1:a?"},
      {"mlir-opt %more %s -a", "1:a?"},
      {"mlir-opt %s -a $MORE", "1:a?"},
      {"mlir-opt %s -a @more.rsp", "1:a?"},
      {"cat %s | mlir-opt %more", "1:?"},
      {"mlir-opt %s -a -b=x=%y", "1:a?"},
      {"%mlir-opt %s -a", "1:?"},
      {"%if x %{ mlir-opt %s -a %}", "1:?"},
      {"sh -c 'mlir-opt %s -a'", "1:?"},
      {"echo \"$(mlir-opt %s -a)\"", "1:?"},
      {"mlir-opt %s -a | mlir-translate -b", "1:a?"},
      {"mlir-transform-opt %s", "1:?"},
      {"mlir-opt %S/other.mlir -a", "1:?"},
      {"mlir-opt %t -a", "1:?"},
      {"sed s/x/y/ %s | mlir-opt -a", "1:?"},
      {"cp %s %t; sed -i s/x/y/ %t; mlir-opt %t -a", "1:?"},
      {"mlir-opt %s -a >> %t; mlir-opt %t -b", "1:a?"},
      {"mlir-opt %s -a -o %t | mlir-opt -b", "1:a?"},
      {"mlir-opt %s -run-reproducer", "1:?"},
      {"mlir-opt %s -a -split-input-file='// ==='", "1:a?"},
      {"mlir-opt %s -a -mlir-debug-counter=x-skip=1", "1:a?"},
      {"mlir-opt %s -a='x", "1:?"},
      {"mlir-opt %s -a |", "1:?"},
      {"mlir-opt %s -a \\", "1:a?"},
  });
}

TEST(RunLines, ReadsDirectivesAsLitDoes) {
  for (auto [text, runs] : Cases{
           {"// RUN: mlir-opt %s -a\\ \r\n// x\n# RUN:b -c\r\n", "1:ab,c"},
           {"// RUN: mlir-opt %s -a -o %t\n// RUN: mlir-opt %t -b",
            "1:a 2:a,b"},
           {"// RUN: mlir-opt %s -a\n// END.\n// RUN: mlir-opt %s -b", "1:a"},
           {"// RUN: true\r// RUN: mlir-opt %s -a\r", "1:a"},
           {"// END. Or not\n// RUN: mlir-opt %s -a", "2:a"},
           {"// DEFINE: %{x} =\n"
            "// DEFINE: %{run} = mlir-opt %s\\\n"
            "// DEFINE:   -a %{x}\n"
            "// RUN: %{run}\n"
            "// REDEFINE: %{x}=-b=c=1\n"
            "// RUN: %{run} | grep %%{y}",
            "4:a 6:a,b{c=1}"},
           {"// DEFINE: %{x} = %{x} %{x}\n// RUN: true %{x}", "2:?"},
           {"// DEFINE: x -a\n// RUN: mlir-opt %s -b", "1:? 2:b"},
       })
    EXPECT_EQ(runsOf(text), runs) << text;
}

} // namespace
} // namespace nform
