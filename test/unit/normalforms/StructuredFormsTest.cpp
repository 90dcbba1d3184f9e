#include "normalforms/Builtin.h"
#include "rewrite/Engine.h"
#include "support/Files.h"
#include "test/unit/normalforms/NestGenerator.h"
#include "verify/refute/Refute.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace nform {
namespace {

/// Writes a random function, a line at a time. Shrinking makes it shorter.
class ProgramText {
public:
  int below(size_t limit) {
    return *rc::gen::resize(100, rc::gen::inRange(0, static_cast<int>(limit)));
  }
  std::string oneOf(const std::vector<std::string> &choices) {
    return choices[below(choices.size())];
  }
  /// Recent values are the likeliest to make a pattern.
  std::string recent(const std::vector<std::string> &values) {
    return values[values.size() - 1 -
                  below(std::min<size_t>(values.size(), 4))];
  }

  template <typename... Arguments>
  void line(const char *format, Arguments &&...arguments) {
    text += formatv(false, format, arguments...).str() + "\n";
  }
  template <typename... Arguments>
  std::string define(const char *format, Arguments &&...arguments) {
    std::string name = fresh();
    text += name + " = ";
    line(format, arguments...);
    return name;
  }
  std::string fresh() { return "%v" + std::to_string(count++); }

  std::string text;

private:
  unsigned count = 0;
};

std::string scalarProgram() {
  ProgramText p;
  p.line("func.func @f(%a: i8, %b: i8, %x: f16) -> (i8, f16) {{");
  std::vector<std::string> integers{"%a", "%b"}, floats{"%x"};
  for (int n = 2 + p.below(12); n > 0; --n) {
    std::string a = p.recent(integers), b = p.recent(integers),
                x = p.recent(floats), y = p.recent(floats);
    switch (p.below(7)) {
    case 0:
      integers.push_back(
          p.define("arith.constant {0} : i8",
                   p.oneOf({"0", "1", "-1", "-128", "127", "8"})));
      break;
    case 1:
      floats.push_back(p.define(
          "arith.constant {0} : f16",
          p.oneOf({"0.0", "-0.0", "1.0", "0x7C00", "0xFC00", "0x7E00"})));
      break;
    case 2:
      floats.push_back(p.define(
          "arith.{0}f {1}, {2} : f16",
          p.oneOf({"add", "sub", "mul", "div", "minnum", "maxnum", "maximum"}),
          x, y));
      break;
    case 3:
      integers.push_back(
          p.define("arith.select {0}, {1}, {2} : i8",
                   p.define("arith.cmpi {0}, {1}, {2} : i8",
                            p.oneOf({"eq", "ne", "slt", "uge"}), a, b),
                   p.recent(integers), b));
      break;
    default:
      integers.push_back(p.define(
          "arith.{0}i {1}, {2} : i8",
          p.oneOf({"add", "sub", "mul", "and", "or", "xor", "shl", "shrs",
                   "maxs", "minu", "divs", "remu", "ceildivs", "floordivs"}),
          a, b));
    }
  }
  p.line("return {0}, {1} : i8, f16 }", integers.back(), floats.back());
  return p.text;
}

/// Generics with permuting, broadcasting and reducing maps, some sizes being 1.
std::string linalgProgram() {
  ProgramText p;
  std::string size = p.oneOf({"3", "1", "?"}),
              square = formatv("tensor<{0}x{0}xi32>", size);
  p.line("func.func @f(%a: {0}, %b: {0}) -> {0} {{", square);
  std::vector<std::string> values{"%a", "%b"};
  for (int n = 1 + p.below(4); n > 0; --n) {
    std::string a = p.recent(values), b = p.recent(values),
                out = p.oneOf({"%a", "%b", "%b", values.back()});
    int kind = p.below(5);
    if (kind == 0) {
      values.push_back(p.define("linalg.transpose ins({1} : {0}) outs({2} : "
                                "{0}) permutation = [1, 0]",
                                square, a, out));
    } else if (kind == 1) {
      values.push_back(
          p.define("linalg.{4} ins({1}, {2} : {0}, {0}) outs({3} : {0}) -> {0}",
                   square, a, b, out, p.oneOf({"matmul", "sub"})));
    } else {
      std::string written = p.oneOf({"i, j", "j, i", "i, j", "i, 0", "i, i"});
      values.push_back(p.define(
          "linalg.generic {{indexing_maps = [affine_map<(i, j) -> ({4})>, "
          "affine_map<(i, j) -> ({5})>, affine_map<(i, j) -> ({6})>], "
          "iterator_types = [\"parallel\", \"{7}\"]} ins({1}, {2} : {0}, {0}) "
          "outs({3} : {0}) {{\n"
          "^bb0(%x: i32, %y: i32, %z: i32):\n%j = linalg.index 1 : index\n%k = "
          "arith.index_cast %j : index to i32\n"
          "%r = arith.subi %x, {8} : i32\nlinalg.yield %r : i32\n} -> {0}",
          square, a, b, out, p.oneOf({"i, j", "j, i"}),
          p.oneOf({"i, j", "j, i", "0, j", "i, i"}), written,
          written.find('j') == std::string::npos ? "reduction" : "parallel",
          p.oneOf({"%y", "%z", "%k"})));
    }
  }
  p.line("return {0} : {1} }", values.back(), square);
  return p.text;
}

void bufferStatements(ProgramText &p, std::vector<std::string> buffers,
                      std::vector<std::string> indices) {
  for (int n = 1 + p.below(4); n > 0; --n) {
    std::string from = p.recent(buffers), to = p.recent(buffers),
                at = p.oneOf(indices);
    switch (p.below(indices.size() < 4 ? 8 : 6)) {
    case 0:
      buffers.push_back(p.define("memref.alloca() : memref<4xi32>"));
      p.line("{0} ins({1} : memref<4xi32>) outs({2} : memref<4xi32>)",
             p.oneOf({"linalg.copy", "linalg.map {math.ctpop}"}), from,
             buffers.back());
      break;
    case 1:
      p.line("memref.copy {0}, {1} : memref<4xi32> to memref<4xi32>", from, to);
      break;
    case 2: {
      std::string old = p.define(
          "vector.transfer_read {0}[{1}], %x : memref<4xi32>, vector<4xi32>",
          to, at);
      std::string next = p.define(
          "vector.shuffle {0}, {0} [3, 0, 1, 2] : vector<4xi32>, vector<4xi32>",
          old);
      p.line(
          "vector.transfer_write {2}, {0}[{1}] : vector<4xi32>, memref<4xi32>",
          to, at, next);
      break;
    }
    case 3:
    case 4:
    case 5: {
      std::string old =
          p.define("memref.load {0}[{1}] : memref<4xi32>", to, at);
      std::string other = p.below(2)
                              ? "%x"
                              : p.define("memref.load {0}[{1}] : memref<4xi32>",
                                         from, p.oneOf(indices));
      p.line("memref.store {2}, {0}[{1}] : memref<4xi32>", to, at,
             p.define("arith.subi {0}, {1} : i32", other, old));
      break;
    }
    default: {
      std::vector<std::string> inner = indices;
      inner.push_back(p.fresh());
      p.line("scf.for {0} = %c0 to {1} step %c1 {{", inner.back(),
             p.oneOf({"%c3", "%n", at}));
      bufferStatements(p, buffers, inner);
      p.line("}");
    }
    }
  }
}

std::string bufferProgram() {
  ProgramText p;
  p.line("func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %n: index, %x: "
         "i32) {{");
  for (int i : {0, 1, 3})
    p.line("%c{0} = arith.constant {0} : index", i);
  bufferStatements(p, {"%a", "%b"}, {"%c0", "%c1"});
  p.line("return }");
  return p.text;
}

/// A loop that updates slices of a carried tensor, some of sizes that only
/// seem to vary.
std::string tileProgram() {
  ProgramText p;
  p.line("func.func @f(%t: tensor<8xi32>, %n: index, %x: i32) -> tensor<8xi32> "
         "{{");
  for (int i : {0, 1, 2, 3})
    p.line("%c{0} = arith.constant {0} : index", i);
  p.line("%r = scf.for %i = %c0 to {0} step %c1 iter_args(%a = %t) -> "
         "tensor<8xi32> {{",
         p.oneOf({"%c3", "%n"}));
  p.line("%m = affine.min affine_map<(i) -> (2, {0} - i)>(%i)", 3 + p.below(2));
  std::vector<std::string> versions{"%a"};
  for (int n = 1 + p.below(3); n > 0; --n) {
    std::string place =
        formatv("[{0}] [{1}] [{2}]", p.oneOf({"%c0", "%c2", "%c3", "%i"}),
                p.oneOf({"%c2", "%c2", "%m"}), p.oneOf({"1", "1", "2"}));
    std::string tile =
        p.define("tensor.extract_slice {0}{1} : tensor<8xi32> to tensor<?xi32>",
                 p.recent(versions), place);
    std::string next =
        p.define("linalg.{1} ins({0}, {0} : tensor<?xi32>, tensor<?xi32>) "
                 "outs({0} : tensor<?xi32>) -> tensor<?xi32>",
                 tile, p.oneOf({"add", "mul"}));
    versions.push_back(p.define("tensor.insert_slice {0} into {1}{2} : "
                                "tensor<?xi32> into tensor<8xi32>",
                                next, versions.back(), place));
  }
  p.line("scf.yield {0} : tensor<8xi32> }\nreturn %r : tensor<8xi32> }",
         versions.back());
  return p.text;
}

struct FormOnPrograms {
  const char *name, *form;
  std::string (*generate)();
};

class StructuredForm : public testing::TestWithParam<FormOnPrograms> {};

TEST_P(StructuredForm, KeepsTheMeaningOfGeneratedPrograms) {
  const Form &form = builtinRegistry().forms.get(GetParam().form);
  auto functionIn = [](ModuleOp module) {
    return cast<FunctionOpInterface>(module.getBody()->front());
  };
  unsigned rewritten = 0;
  EXPECT_TRUE(rc::check(GetParam().name, [&] {
    std::string text = GetParam().generate();
    RC_LOG() << text;
    OwningOpRef<ModuleOp> original = parseNest(text),
                          module = original->clone();
    Options options{.mayAlias = ProgramText().below(4) == 3};
    Workspace workspace(options), fresh(options);
    NormalizeResult result =
        normalize(*module, form, workspace, {.checkMeasures = true});
    RC_LOG() << messagesOf(result.findings) << printOp(*module);
    RC_ASSERT(result.reached() || (result.stop == StopReason::Obstructed &&
                                   form.name == "in-registers"));
    if (!result.reached() || result.steps == 0)
      return;
    ++rewritten;
    OwningOpRef<ModuleOp> reread = parseNest(printOp(*module));
    RC_ASSERT(check(*reread, form, fresh).outcome == Outcome::Passed);
    std::optional<Witness> witness = refute(
        functionIn(*original), functionIn(*reread), options, {}, Effort::Quick);
    if (witness)
      RC_FAIL(messagesOf(witness->finding()));
  }));
  EXPECT_GT(rewritten, 2U);
}

INSTANTIATE_TEST_SUITE_P(
    , StructuredForm,
    testing::Values(
        FormOnPrograms{"FoldedScalars", "folded", scalarProgram},
        FormOnPrograms{"FoldedTiles", "folded", tileProgram},
        FormOnPrograms{"FoldedBuffers", "folded", bufferProgram},
        FormOnPrograms{"Generic", "generic", linalgProgram},
        FormOnPrograms{"UnitDimFree", "unit-dim-free", linalgProgram},
        FormOnPrograms{"Fused", "fused", linalgProgram},
        FormOnPrograms{"StaticTiles", "static-tiles", tileProgram},
        FormOnPrograms{"TilesInRegisters", "in-registers", tileProgram},
        FormOnPrograms{"BuffersInRegisters", "in-registers", bufferProgram},
        FormOnPrograms{"CopyFree", "copy-free", bufferProgram},
        FormOnPrograms{"AllocsHoisted", "allocs-hoisted", bufferProgram}),
    [](const auto &info) { return info.param.name; });

} // namespace
} // namespace nform
