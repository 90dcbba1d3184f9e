#include "test/unit/normalforms/NestGenerator.h"

#include "support/Dialects.h"
#include "support/Files.h"
#include "verify/interp/Interpreter.h"

namespace nform {
namespace {

/// A constant, plus or minus some values. Variables stay within 0 to 6, so any
/// that this file makes is a valid subscript of 15 elements.
struct Sum {
  int constant = 0;
  std::vector<std::string> plus, minus;
};

class NestWriter {
public:
  explicit NestWriter(ArrayRef<uint8_t> choices) : choices(choices) {}

  std::string write() {
    style = static_cast<Style>(pick(3));
    text = R"(func.func @nest(%arg_n: index, %arg_m: index,
    %A: memref<16x16xf64>, %B: memref<16x16xf64>, %V: memref<?xf64>) -> f64 {
%c0 = arith.constant 0 : index
%c4 = arith.constant 4 : index
%half = arith.constant 0.5 : f64
%length = memref.dim %V, %c0 : memref<?xf64>
%n = arith.minsi %arg_n, %c4 : index
%m = arith.minsi %arg_m, %c4 : index
%d = arith.minsi %length, %c4 : index
%cell = memref.alloca() : memref<f64>
memref.store %half, %cell[] : memref<f64>
)";
    line("%S = memref.subview %A[1, 1] [15, 15] [1, 1] : {0} to {1}", matrix,
         view);
    scope.values = {"%half"};
    scope.cells = {"%cell"};
    loop();
    if (pick(4) == 3)
      loop();
    line("return {0} : f64", pick(4) == 3 ? load() : scope.values.back());
    return text + "}\n";
  }

private:
  enum class Style { Affine, Scf, Narrow };
  using Names = std::vector<std::string>;

  /// What the code at hand may use.
  struct Scope {
    Names variables, values, cells;
    /// The variables of the parallel loops around. They own their part of %B,
    /// and nothing else is written.
    Names parallel;
    /// Whether a loop around shows that %V is not empty.
    bool hasVector = false;
  };

  static constexpr const char *matrix = "memref<16x16xf64>";
  static constexpr const char *view =
      "memref<15x15xf64, strided<[16, 1], offset: 17>>";

  int pick(size_t count) {
    unsigned choice = choices.empty() ? 0 : choices.consume_front();
    return choice % count;
  }
  /// Any of them, but the last ones for the smallest choices.
  std::string pickFrom(const Names &names) {
    return names[names.size() - 1 - pick(names.size())];
  }
  bool isAffine() const { return style == Style::Affine; }
  std::string fresh() { return "%v" + std::to_string(names++); }

  template <typename... Args>
  void line(const char *format, Args &&...args) {
    text += formatv(format, std::forward<Args>(args)...).str() + "\n";
  }
  template <typename... Args>
  std::string define(const char *format, Args &&...args) {
    std::string name = fresh();
    text += name + " = ";
    line(format, std::forward<Args>(args)...);
    return name;
  }

  std::string compute(const Sum &sum) {
    if (!sum.constant && sum.plus.size() == 1 && sum.minus.empty())
      return sum.plus.front();
    std::string value = define("arith.constant {0} : index", sum.constant);
    for (const std::string &term : sum.plus)
      value = define("arith.addi {0}, {1} : index", value, term);
    for (const std::string &term : sum.minus)
      value = define("arith.subi {0}, {1} : index", value, term);
    return value;
  }

  /// The sum inside an affine subscript, or else with the names of `header()`.
  static std::string spell(const Sum &sum, bool isSubscript) {
    std::string spelled = std::to_string(sum.constant);
    for (const std::string &term : sum.plus)
      spelled += " + " + term.substr(!isSubscript);
    for (const std::string &term : sum.minus)
      spelled += " - " + term.substr(!isSubscript);
    return spelled;
  }

  /// An affine map or set over all that is in scope, with its operands.
  std::string applied(StringRef kind, const std::string &body) {
    std::string operands =
        "(" + llvm::join(scope.variables, ", ") + ")[%n, %m, %d]";
    std::string header = operands;
    llvm::erase(header, '%');
    return formatv("affine_{0}<{1} {2}>{3}", kind, header, body, operands);
  }

  std::string bound(ArrayRef<Sum> sums, StringRef extremum) {
    if (isAffine()) {
      auto spelled = llvm::map_range(
          sums, [](const Sum &sum) { return spell(sum, false); });
      return extremum.str() + " " +
             applied("map", "-> (" + llvm::join(spelled, ", ") + ")");
    }
    std::string value = compute(sums.front());
    for (const Sum &sum : sums.drop_front())
      value =
          define("arith.{0}si {1}, {2} : index", extremum, value, compute(sum));
    return value;
  }

  Sum subscript() {
    if (scope.variables.empty())
      return {pick(2)};
    std::string variable = pickFrom(scope.variables);
    switch (pick(8)) {
    case 4:
      return {1, {variable}};
    case 5:
      return {pick(2)};
    case 6:
      return {0, {variable, pickFrom(scope.variables)}};
    case 7:
      return {6, {}, {variable}};
    default:
      return {0, {variable}};
    }
  }

  /// A memref with its subscripts and type.
  std::string place(bool isWritten) {
    unsigned kind = pick(8);
    if (!scope.parallel.empty() && isWritten)
      kind = 0;
    if (kind == 5 || kind == 6)
      return pickFrom(scope.cells) + "[] : memref<f64>";
    if (kind == 4 && scope.hasVector)
      return "%V[%c0] : memref<?xf64>";
    bool isB = kind % 2 == 0;
    Names subscripts;
    for (size_t dim = 0; dim < 2; ++dim) {
      Sum sum = isB && dim < scope.parallel.size()
                    ? Sum{0, {scope.parallel[dim]}}
                    : subscript();
      subscripts.push_back(isAffine() ? spell(sum, true) : compute(sum));
    }
    return formatv("{0}[{1}] : {2}",
                   isB         ? "%B"
                   : kind == 7 ? "%S"
                               : "%A",
                   llvm::join(subscripts, ", "), kind == 7 ? view : matrix);
  }

  StringRef memoryDialect() const { return isAffine() ? "affine" : "memref"; }
  StringRef controlDialect() const { return isAffine() ? "affine" : "scf"; }
  std::string load() {
    return define("{0}.load {1}", memoryDialect(), place(false));
  }
  std::string operand() { return pick(2) ? pickFrom(scope.values) : load(); }
  std::string expression() {
    static constexpr const char *ops[] = {"subf", "addf", "mulf"};
    std::string lhs = operand();
    unsigned op = pick(4);
    return op ? define("arith.{0} {1}, {2} : f64", ops[op - 1], lhs, operand())
              : lhs;
  }

  void store() {
    std::string value = expression();
    line("{0}.store {1}, {2}", memoryDialect(), value, place(true));
  }

  /// Starts a scalar in memory afresh, in a new cell or in the last one.
  void resetCell() {
    std::string first = expression();
    if (pick(2) || !scope.parallel.empty())
      scope.cells.push_back(define("memref.alloca() : memref<f64>"));
    line("{0}.store {1}, {2}[] : memref<f64>", memoryDialect(), first,
         scope.cells.back());
  }

  void statement() {
    int kind = pick(10);
    if (kind >= 1 && kind <= 4 && depth < 4 && scope.variables.size() < 3)
      loop();
    else if (kind == 5 || kind == 6)
      scope.values.push_back(pick(6) == 5 ? choice() : expression());
    else if (kind == 7 && depth < 4)
      branch();
    else if (kind == 8)
      resetCell();
    else
      store();
  }

  /// Writes statements, yields `yields` values, and restores `outer`.
  void block(const Scope &outer, unsigned yields = 0) {
    ++depth;
    for (unsigned count = 1 + pick(3); count; --count)
      statement();
    Names results;
    while (results.size() < yields)
      results.push_back(expression());
    if (yields)
      line("{0}.yield {1} : {2}", controlDialect(), llvm::join(results, ", "),
           llvm::join(Names(yields, "f64"), ", "));
    --depth;
    scope = outer;
    text += "}\n";
  }

  std::string testOnData() {
    return define("arith.cmpf ogt, {0}, %half : f64", load());
  }

  /// A branch on data that only picks a value.
  std::string choice() {
    std::string value = operand();
    return define("scf.if {0} -> f64 {{ scf.yield {1} : f64 } else {{ "
                  "scf.yield %half : f64 }",
                  testOnData(), value);
  }

  void branch() {
    Sum test{-pick(3), {pickFrom(scope.variables)}};
    if (pick(2))
      test.minus = {pickFrom(scope.variables)};
    unsigned kind = pick(6), yields = kind == 4;
    std::string head;
    if (kind == 5)
      head = "scf.if " + testOnData();
    else if (isAffine())
      head =
          "affine.if " + applied("set", ": (" + spell(test, false) + " >= 0)");
    else
      head =
          "scf.if " + define("arith.cmpi sge, {0}, %c0 : index", compute(test));
    Scope outer = scope;
    std::string result;
    if (yields)
      result = define("{0} -> f64 {{", head);
    else
      line("{0} {{", head);
    block(outer, yields);
    if (yields || pick(3) == 2) {
      text += "else {\n";
      block(outer, yields);
    }
    if (yields)
      scope.values.push_back(result);
  }

  /// Bounds within 0 to 7, or below 0 for an upper one.
  std::pair<std::vector<Sum>, std::vector<Sum>> bounds() {
    std::vector<Sum> lowers{{0}, {0}, {1}},
        uppers{{0, {"%n"}}, {0, {"%m"}}, {0, {"%d"}}, {pick(4)}};
    if (!scope.variables.empty()) {
      std::string outer = pickFrom(scope.variables);
      lowers.push_back({pick(2), {outer}});
      uppers.push_back({pick(2), {outer}});
    }
    auto some = [&](const std::vector<Sum> &sums) {
      std::vector<Sum> chosen{sums[pick(sums.size())]};
      if (pick(6) == 5)
        chosen.push_back(sums[pick(sums.size())]);
      return chosen;
    };
    return {some(lowers), some(uppers)};
  }

  void loop() {
    auto [lowers, uppers] = bounds();
    int stride = pick(6) == 5 ? 2 : 1;
    unsigned kind = pick(8);
    bool isParallel = kind == 7 && scope.parallel.size() < 2;
    unsigned carried = kind == 5 ? 1 : kind == 6 ? 1 + pick(2) : 0;
    Scope outer = scope;
    std::string variable = fresh(), results = fresh();
    if (isParallel) {
      openParallel(variable, lowers, uppers, stride);
      scope.parallel.push_back(variable);
    } else {
      openSequential(variable, results, lowers, uppers, stride, carried);
    }
    scope.variables.push_back(variable);
    scope.hasVector |= uppers.front().plus == Names{"%d"};
    block(outer, carried);
    for (unsigned position = 0; position < carried; ++position) {
      scope.values.push_back(formatv("{0}#{1}", results, position));
      if (pick(2))
        line("{0}.store {1}, {2}", memoryDialect(), scope.values.back(),
             place(true));
    }
  }

  void openParallel(StringRef variable, ArrayRef<Sum> lowers,
                    ArrayRef<Sum> uppers, int stride) {
    if (isAffine()) {
      auto group = [&](ArrayRef<Sum> sums, StringRef extremum) {
        Names spelled;
        for (Sum sum : sums) {
          for (std::string &term : sum.plus)
            if (!llvm::is_contained(scope.variables, term))
              term = formatv("symbol({0})", term).str();
          spelled.push_back(spell(sum, true));
        }
        return extremum.str() + "(" + llvm::join(spelled, ", ") + ")";
      };
      line("affine.parallel ({0}) = ({1}) to ({2}) step ({3}) {{", variable,
           group(lowers, "max"), group(uppers, "min"), stride);
      return;
    }
    std::string lower = bound(lowers, "max"), upper = bound(uppers, "min");
    std::string step = compute({stride});
    line("scf.{0} ({1}) = ({2}) to ({3}) step ({4}) {{",
         pick(2) ? "forall" : "parallel", variable, lower, upper, step);
  }

  void openSequential(const std::string &variable, StringRef results,
                      ArrayRef<Sum> lowers, ArrayRef<Sum> uppers, int stride,
                      unsigned carried) {
    Names arguments, bindings;
    while (arguments.size() < carried) {
      arguments.push_back(fresh());
      bindings.push_back(arguments.back() + " = " + operand());
    }
    Names range{bound(lowers, "max"), bound(uppers, "min"),
                isAffine() ? std::to_string(stride) : compute({stride})};
    bool isNarrow = style == Style::Narrow;
    if (isNarrow)
      for (std::string &value : range)
        value = narrowed(value);
    if (carried)
      text += formatv("{0}:{1} = ", results, carried);
    text +=
        formatv("{0}.for {1}{2} = {3} to {4} step {5}", controlDialect(),
                variable, isNarrow ? "_i32" : "", range[0], range[1], range[2]);
    if (carried)
      text += formatv(" iter_args({0}) -> ({1})", llvm::join(bindings, ", "),
                      llvm::join(Names(carried, "f64"), ", "));
    text += isNarrow ? " : i32 {\n" : " {\n";
    if (isNarrow)
      line("{0} = arith.index_cast {0}_i32 : i32 to index", variable);
    llvm::append_range(scope.values, arguments);
  }

  /// Clamps first, so that a very negative size does not wrap.
  std::string narrowed(const std::string &value) {
    return define("arith.index_cast {0} : index to i32",
                  define("arith.maxsi {0}, {1} : index", value, compute({-2})));
  }

  ArrayRef<uint8_t> choices;
  Style style = Style::Affine;
  Scope scope;
  std::string text;
  unsigned names = 0, depth = 0;
};

} // namespace

std::string generateNest(ArrayRef<uint8_t> choices) {
  return NestWriter(choices).write();
}

rc::Gen<std::string> arbitraryNest() {
  // Bytes are drawn at full size, or small runs would make only first choices.
  auto byte = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint8_t>());
  auto choices = rc::gen::scale(
      2.0, rc::gen::container<std::vector<uint8_t>>(std::move(byte)));
  return rc::gen::map(
      std::move(choices),
      [](const std::vector<uint8_t> &bytes) { return generateNest(bytes); });
}

MLIRContext &nestContext() {
  static MLIRContext *context = [] {
    DialectRegistry registry;
    registerUpstream(registry);
    auto *made = new MLIRContext(registry, MLIRContext::Threading::DISABLED);
    made->loadDialect<affine::AffineDialect, scf::SCFDialect,
                      memref::MemRefDialect>();
    return made;
  }();
  return *context;
}

OwningOpRef<ModuleOp> parseNest(const std::string &text) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, "nest.mlir"),
                     nestContext());
}

std::vector<int64_t> observeNest(ModuleOp module, bool reversed) {
  Type f64 = Float64Type::get(module.getContext());
  interp::Interpreter interpreter(*module.getOps<func::FuncOp>().begin());
  std::vector<int64_t> seen;
  constexpr int64_t sizes[][3] = {{4, 3, 4},  {2, 4, 3},  {0, 2, 0},
                                  {3, -1, 1}, {-2, 0, 2}, {1, 1, 0}};
  for (auto [n, m, length] : sizes) {
    interp::Input input{{{n}, {m}}};
    input.reversed = reversed;
    for (const interp::Shape &shape :
         {interp::Shape{16, 16}, interp::Shape{16, 16},
          interp::Shape{length}}) {
      auto layout = interp::Layout::dense(shape);
      input.arguments.push_back(
          {0, static_cast<int>(input.buffers.size()), layout});
      std::vector<int64_t> &bits = input.buffers.emplace_back(f64).bits;
      for (int64_t cell = 0; cell < layout.count(); ++cell)
        bits.push_back(interp::fromDouble(
            f64, 0.001 * (interp::mix(input.buffers.size(), cell) % 1000)));
    }
    interp::Execution run = interpreter.run(input, {});
    if (run.stop)
      RC_FAIL(formatv("with n = {0}, m = {1} and {2} elements, line {3}: {4}",
                      n, m, length, Position(run.stop->op->getLoc()).line,
                      run.stop->message)
                  .str());
    auto see = [&](const interp::Cell &cell) {
      RC_ASSERT(!cell.poison);
      seen.push_back(std::isnan(interp::toDouble(f64, cell.bits)) ? -1
                                                                  : cell.bits);
    };
    see(run.results.front().cell);
    for (const auto &buffer : run.buffers)
      llvm::for_each(buffer->cells, see);
  }
  return seen;
}

std::string messagesOf(ArrayRef<Finding> findings) {
  std::string text;
  for (const Finding &finding : findings)
    text += formatv("{0}: {1}\n{2}", finding.position.line, finding.message,
                    messagesOf(finding.notes));
  return text;
}

} // namespace nform
