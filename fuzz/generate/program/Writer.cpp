#include "fuzz/generate/program/Writer.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz::synth {

Vals ProgramWriter::ops(ArrayRef<Ty> types, StringRef format, Pieces pieces) {
  Vals results;
  for (const Ty &type : types)
    results.push_back(parameter(type));
  Piece heads(results);
  if (!results.empty())
    text.append(heads.text).append(" = ");
  std::string line = fill(format, pieces, heads.types);
  sites.push_back({line.substr(0, line.find_first_of(" (")), counters.size()});
  sites.back().isNest = StringRef(line).count(".for ") > 1;
  text.append(line).push_back('\n');
  return results;
}

Val ProgramWriter::op(const Ty &type, StringRef format, Pieces pieces) {
  return ops(type, format, pieces).front();
}

void ProgramWriter::end(StringRef format, Pieces pieces) {
  for (const Val &buffer : std::exchange(owned, {}))
    ops({}, "memref.dealloc $0 : &0", {buffer});
  text.append(fill(format, pieces)).push_back('\n');
}

std::string ProgramWriter::region(function_ref<void()> body) {
  size_t valueCount = values.size(), placeCount = places.size(),
         windowCount = windows.size(), spelledCount = spelled.size();
  llvm::SaveAndRestore outerCounters(counters), outerDerived(derived);
  llvm::SaveAndRestore outerOwned(owned, {});
  std::string outer = std::exchange(text, "{\n");
  body();
  if (!owned.empty())
    end("");
  values.resize(valueCount);
  places.resize(placeCount);
  windows.resize(windowCount);
  spelled.resize(spelledCount);
  return std::exchange(text, std::move(outer)) + '}';
}

Val ProgramWriter::parameter(const Ty &type) {
  Val value{freshName(), type};
  // A memref is offered by whoever knows its roots.
  if (type.kind != Ty::MemRef)
    values.push_back(value);
  return value;
}

uint64_t ProgramWriter::newRoot() {
  // The last bit stands for all further allocations.
  uint64_t root = std::max(allRoots + 1, allRoots & ~(allRoots >> 1));
  allRoots |= root;
  return root;
}

Val ProgramWriter::argument(Ty type, Values pinned) {
  // An expression may be negative, or divide by 0, where it is not reached.
  for (KnownInteger &size : type.shape) {
    assert(size->level == 0 && "the size depends on a loop");
    if (size->kind > IntegerNode::Variable ||
        *llvm::min_element(size->values) < 0)
      size = space.symbol(llvm::map_to_vector<valuationCount>(
          size->values, [](int64_t at) { return std::max<int64_t>(at, 0); }));
  }
  Val value{"%arg" + std::to_string(arguments.size()), type,
            type.kind == Ty::MemRef ? newRoot() : 0, true};
  bool isShared = pinned.empty();
  arguments.push_back({value, std::move(pinned), isShared});
  return value;
}

std::string ProgramWriter::sizeName(KnownInteger size) {
  size->grows = false;
  for (const Argument &given : arguments)
    for (auto [axis, own] : llvm::enumerate(given.value.type.shape)) {
      if (own.get() != size.get())
        continue;
      std::string name = freshName();
      prologue +=
          fill("$0 = $1.dim $2, $3 : &2\n",
               {name, given.value.type.kind == Ty::Tensor ? "tensor" : "memref",
                given.value, index(number(axis))});
      return name;
    }
  return argument({Ty::Scalar, "index"}, size->values).name;
}

/// Gathers the operands of an affine map or set while it spells expressions.
class ProgramWriter::MapText {
public:
  MapText(ProgramWriter &writer, bool isInline)
      : writer(writer), isInline(isInline) {}

  static bool canSpell(KnownInteger expr) {
    if (expr->kind == IntegerNode::Multiply &&
        expr->left->role == IntegerNode::Symbol)
      return true;
    return expr->kind == IntegerNode::Add ||
           (expr->kind > IntegerNode::Add && expr->kind < IntegerNode::Min &&
            expr->right->role == IntegerNode::Symbol);
  }

  std::string spell(KnownInteger expr) {
    if (expr.isStatic())
      return std::to_string(expr.value());
    if (!canSpell(expr))
      return operand(expr);
    static constexpr StringRef signs[] = {"+", "*", "floordiv", "ceildiv",
                                          "mod"};
    return fill("($0 $1 $2)",
                {spell(expr->left), signs[expr->kind - IntegerNode::Add],
                 spell(expr->right)});
  }

  std::string apply(StringRef kind, StringRef colon, const Words &results) {
    auto heads = [](char letter, size_t count) {
      Words names;
      for (size_t i = 0; i < count; ++i)
        names.push_back(letter + std::to_string(i));
      return names;
    };
    return fill("affine_$0<($1)[$2] $3 ($4)>($5)[$6]",
                {kind, heads('d', dims.size()), heads('s', symbols.size()),
                 colon, results, dims, symbols});
  }

private:
  std::string operand(KnownInteger expr) {
    std::string name = writer.index(expr);
    bool isSymbol = expr->role == IntegerNode::Symbol;
    if (isInline)
      return isSymbol ? "symbol(" + name + ")" : name;
    Words &known = isSymbol ? symbols : dims;
    size_t position = llvm::find(known, name) - known.begin();
    if (position == known.size())
      known.push_back(name);
    return (isSymbol ? "s" : "d") + std::to_string(position);
  }

  ProgramWriter &writer;
  bool isInline;
  Words dims, symbols;
};

std::string ProgramWriter::mapOf(ArrayRef<KnownInteger> results) {
  MapText map(*this, false);
  Words words;
  for (KnownInteger result : results)
    words.push_back(map.spell(result));
  return map.apply("map", "->", words);
}

std::string ProgramWriter::setOf(ArrayRef<KnownInteger> constraints,
                                 ArrayRef<StringRef> tests) {
  MapText set(*this, false);
  Words words;
  for (auto [constraint, test] : llvm::zip(constraints, tests))
    words.push_back(set.spell(constraint) + test.str());
  return set.apply("set", ":", words);
}

Words ProgramWriter::inlined(ArrayRef<KnownInteger> exprs) {
  MapText map(*this, true);
  return llvm::map_to_vector<4>(
      exprs, [&](KnownInteger expr) { return map.spell(expr); });
}

std::string ProgramWriter::computeIndex(KnownInteger expr) {
  // Keep it out of the pool of reusable values: the generator does not track
  // its value there.
  auto write = [&](StringRef format, Pieces pieces) {
    std::string name = op({Ty::Scalar, "index"}, format, pieces).name;
    values.pop_back();
    return name;
  };
  KnownInteger left = expr->left, right = expr->right;
  bool isExtreme = expr->kind >= IntegerNode::Min;
  bool isNatural = left.least() >= 0 && right.least() >= 0;
  bool isMap = isAffine || choices.wants("index.as-map", 40);
  if (isExtreme && isMap)
    return write(expr->kind == IntegerNode::Min ? "affine.min $0"
                                                : "affine.max $0",
                 {mapOf({left, right})});
  if (MapText::canSpell(expr) && isMap)
    return write("affine.apply $0", {mapOf(expr)});

  StringRef name;
  switch (expr->kind) {
  case IntegerNode::Add:
    name = "addi";
    if (right->kind == IntegerNode::Multiply &&
        KnownInteger(right->right).is(-1)) {
      name = "subi";
      right = right->left;
    }
    break;
  case IntegerNode::Multiply:
    name = "muli";
    break;
  case IntegerNode::FloorDiv:
    name = isNatural ? choices.among({"divsi", "divui"}) : "floordivsi";
    break;
  case IntegerNode::CeilDiv:
    name = "ceildivsi";
    break;
  case IntegerNode::Mod:
    if (!isNatural)
      return index(left - left.with(IntegerNode::FloorDiv, right) * right);
    name = choices.among({"remsi", "remui"});
    break;
  default:
    name = expr->kind == IntegerNode::Min ? "minsi" : "maxsi";
  }
  return write("arith.$0 $1, $2 : index", {name, index(left), index(right)});
}

std::string ProgramWriter::index(KnownInteger expr) {
  if (expr->kind == IntegerNode::Variable) {
    if (expr->name.empty())
      expr->name = sizeName(expr);
    return expr->name;
  }
  if (expr->kind <= IntegerNode::Hidden) {
    int64_t value = expr.value();
    std::string name =
        (value < 0 ? "%m" : "%c") + std::to_string(std::abs(value));
    if (!llvm::is_contained(constants, value)) {
      constants.push_back(value);
      prologue += fill("$0 = arith.constant $1 : index\n", {name, value});
    }
    return name;
  }
  for (const auto &[node, name] : spelled)
    if (node == expr.get())
      return name;
  std::string name = computeIndex(expr);
  spelled.emplace_back(expr.get(), name);
  return name;
}

Words ProgramWriter::indices(ArrayRef<KnownInteger> exprs) {
  return llvm::map_to_vector<4>(exprs,
                                [&](KnownInteger expr) { return index(expr); });
}

Words ProgramWriter::mixed(ArrayRef<KnownInteger> exprs) {
  return llvm::map_to_vector<4>(exprs, [&](KnownInteger expr) {
    return expr.isStatic() ? std::to_string(expr.value()) : index(expr);
  });
}

Words ProgramWriter::dynamic(ArrayRef<KnownInteger> exprs) {
  return indices(llvm::filter_to_vector(
      exprs, [](KnownInteger expr) { return !expr.isStatic(); }));
}

std::string ProgramWriter::function(StringRef head, const Vals &results) {
  end(results.empty() ? "return" : "return $0 : &0", {results});
  Words heads;
  for (const Argument &given : arguments)
    heads.push_back(fill("$0: &0", {given.value}));
  return fill("func.func $0($1) -> (&2) {\n$3$4}\n$5",
              {head, heads, results, prologue, text, declarations});
}

GeneratedSample ProgramWriter::finish(const Vals &results) {
  GeneratedSample sample;
  sample.payload = function("@" + sample.entry, results);
  bool varies = false;
  for (unsigned valuation = 0; valuation < valuationCount; ++valuation) {
    Sizes &sizes = sample.sizes.emplace_back();
    for (const Argument &given : arguments) {
      ArgumentSize &size = sizes.emplace_back();
      if (!given.pinned.empty())
        size.value = given.pinned[valuation];
      if (!given.value.type.isStatic())
        for (KnownInteger extent : given.value.type.shape)
          size.shape.push_back(extent->values[valuation]);
      varies |= size.value || !size.shape.empty();
    }
    if (!varies)
      break;
  }
  return sample;
}

} // namespace nform::fuzz::synth
