#include "fuzz/generate/program/Structured.h"

namespace nform::fuzz::synth {

static std::string loopName(size_t position) {
  return "d" + std::to_string(position);
}

std::string Structured::addLoop(KnownInteger extent, char kind) {
  iterations.push_back(extent);
  iterators += kind;
  return loopName(iterations.size() - 1);
}

Words Structured::addOutputLoops() {
  return llvm::map_to_vector<4>(
      type.shape, [&](KnownInteger size) { return addLoop(size, 'p'); });
}

void Structured::addInput(StringRef element, const Exprs &shape,
                          const Words &subscripts) {
  Ty own{type.kind, element, shape};
  ins.push_back(operandOf(w, own, {.avoid = w.destination.roots}));
  allSubscripts.push_back(subscripts);
}

void Structured::addOutput(const Words &subscripts, bool isOverwritten) {
  if (type.kind == Ty::Tensor)
    outs.push_back(destinationOf(w, type, isOverwritten));
  else if (outs.empty())
    outs.push_back(w.destination);
  else
    outs.push_back(bufferOf(w, type, {.avoid = w.allRoots}));
  allSubscripts.push_back(subscripts);
}

std::string Structured::maps() const {
  Words loops, all;
  for (size_t loop = 0; loop < iterations.size(); ++loop)
    loops.push_back(loopName(loop));
  for (const Words &subscripts : allSubscripts)
    all.push_back(fill("affine_map<($0) -> ($1)>", {loops, subscripts}));
  return fill("indexing_maps = [$0]", {all});
}

Val Structured::write(StringRef head, StringRef tail, bool hasArrow) {
  SmallVector<Ty> types(type.kind == Ty::Tensor ? outs.size() : 0, type);
  Vals results =
      w.ops(types,
            hasArrow && !types.empty() ? "$0 $1 outs($2 : &2) $3 -> ($T)"
                                       : "$0 $1 outs($2 : &2) $3",
            {head, ins.empty() ? "" : fill("ins($0 : &0)", {ins}), outs, tail});
  TargetOp &site = w.sites.back();
  site.iterators = iterators;
  site.onTensors = !types.empty();
  for (KnownInteger extent : iterations)
    site.iterations.push_back(extent.most());
  for (const Val &operand : llvm::concat<Val>(ins, outs))
    site.elements.push_back(operand.type.element);
  return w.choices.among(results.empty() ? outs : results);
}

std::string Structured::bodyText(StringRef format,
                                 function_ref<Vals(const Vals &)> body) {
  llvm::SaveAndRestore pure(w.isPure, true);
  llvm::SaveAndRestore spent(w.fuel, 0);
  Words heads;
  std::string text = w.region([&] {
    Vals elements;
    for (const Val &operand : llvm::concat<Val>(ins, outs)) {
      elements.push_back({w.freshName(), operand.type.scalar()});
      heads.push_back(fill("$0: &0", {elements.back()}));
    }
    w.end("linalg.yield $0 : &0", {body(elements)});
  });
  return fill(format, {heads, text.substr(1)});
}

Val Structured::writeGeneric(function_ref<Vals(const Vals &)> body) {
  Words kinds;
  for (char kind : iterators)
    kinds.push_back(kind == 'p' ? "\"parallel\"" : "\"reduction\"");
  return write(
      fill("linalg.generic {$0, iterator_types = [$1]}", {maps(), kinds}),
      bodyText("{\n^bb0($0):$1", body));
}

StringRef inputElement(ProgramWriter &w, const Ty &output) {
  if (!w.choices.wants("linalg.mixed-types", 15))
    return output.element;
  return w.choices.chance(50) ? anyElement(w)
         : output.isFloat()   ? w.choices.among({"f16", "i8", "f32"})
                              : "i8";
}

KnownInteger reducedExtent(ProgramWriter &w, const Ty &output) {
  KnownInteger extent = anyExtent(w);
  return extent.most() * output.volume() > 400 ? w.number(2) : extent;
}

/// An input with any map. The loops in `needed` are subscripts of their own.
static void addAnyInput(Structured &op, Numbers needed) {
  ProgramWriter &w = op.w;
  size_t count = op.iterations.size();
  bool isWhole = !w.choices.wants("map.broadcast", 30);
  Numbers loops;
  for (size_t loop = 0; loop < count; ++loop)
    if (isWhole || llvm::is_contained(needed, loop) || w.choices.chance(50))
      loops.push_back(static_cast<int64_t>(loop));
  if (w.choices.wants("map.permuted", 30))
    applyPermutationToVector(loops, anyPermutation(w.choices, loops.size()));
  if (!loops.empty() && loops.size() < 4 && w.choices.wants("map.diagonal", 4))
    loops.push_back(w.choices.among(loops));

  Exprs shape;
  Words subscripts;
  for (int64_t loop : loops) {
    KnownInteger size = op.iterations[loop];
    std::string text = loopName(loop);
    size_t other = w.choices.below(count);
    bool isFree = !llvm::is_contained(needed, loop) && size.least() > 0;
    if (isFree && w.choices.wants("map.expression", 10)) {
      switch (w.choices.below(6)) {
      case 0:
        text = w.choices.among({"0", "1"});
        size = w.number(text == "0" ? w.choices.between(1, 2) : 2);
        break;
      case 1:
        text += " + " + loopName(other);
        size = size + op.iterations[other] - (op.iterations[other].least() > 0);
        break;
      case 2:
        text += w.choices.among({" * 2", " + 1"});
        size = text.back() == '2' ? size * 2 - 1 : size + 1;
        break;
      case 3:
        text += " floordiv 2";
        size = size.with(IntegerNode::CeilDiv, 2);
        break;
      case 4:
        text += " mod 2";
        size = w.number(2);
        break;
      default:
        text = fill("$0 - $1", {size.most() - 1, text});
        size = w.number(size.most());
      }
    }
    shape.push_back(size);
    subscripts.push_back(text);
  }
  op.addInput(inputElement(w, op.type), shape, subscripts);
}

/// An element that depends on the position: the index itself, or a gather.
static Val positionalOf(Structured &op) {
  ProgramWriter &w = op.w;
  auto position = [&](int64_t &most) {
    size_t loop = w.choices.below(op.iterations.size());
    most = std::max<int64_t>(op.iterations[loop].most() - 1, 0);
    return w.op({Ty::Scalar, "index"}, "linalg.index $0 : index",
                {static_cast<int64_t>(loop)});
  };
  int64_t most = 0;
  if (op.type.kind != Ty::Tensor || !w.choices.wants("linalg.gather", 45))
    return convert(w, position(most), op.type.element);
  Ty table = op.type.shaped({});
  Vals subscripts;
  for (int64_t rank = w.choices.between(1, 2); rank > 0; --rank) {
    Val at = position(most);
    Val number{"", at.type};
    int64_t more = w.choices.between(1, 2);
    auto combine = [&](StringRef name, const Val &a, const Val &b) {
      at = w.op(at.type, "arith.$0 $1, $2 : index", {name, a, b});
    };
    switch (w.choices.below(6)) {
    case 1:
      combine("addi", at, {w.index(w.number(more))});
      most += more;
      break;
    case 2:
      combine("muli", at, {w.index(w.number(more))});
      most *= more;
      break;
    case 3:
      number = position(more);
      combine("addi", at, number);
      most += more;
      break;
    case 4:
      combine("subi", {w.index(w.number(most))}, at);
      break;
    case 5:
      at.name = w.index(w.number(most));
      break;
    default:
      break;
    }
    subscripts.push_back(at);
    table.shape.push_back(w.number(most + 1));
  }
  return w.op(op.type.scalar(), "tensor.extract $0[$1] : &0",
              {w.argument(table), subscripts});
}

/// The subscripts of an output that is written only in part, if it is to be.
static bool addPartialLoops(Structured &op, Words &subscripts) {
  ProgramWriter &w = op.w;
  const Exprs &shape = op.type.shape;
  if (shape.empty() || !w.choices.wants("map.partial-output", 7))
    return false;
  size_t odd = w.choices.below(shape.size());
  if (shape[odd].least() < 1)
    return false;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (axis != odd)
      subscripts.push_back(op.addLoop(size, 'p'));
    else if (axis > 0 && sameShapes(size, shape[axis - 1]))
      subscripts.push_back(std::string(subscripts.back()));
    else if (w.choices.chance(50))
      subscripts.push_back(std::to_string(w.choices.below(size.least())));
    else
      subscripts.push_back(op.addLoop(size.with(IntegerNode::CeilDiv, 2), 'p') +
                           " * 2");
  }
  return true;
}

static Made genericOf(ProgramWriter &w, const Ty &type, bool reduces) {
  Structured op(w, type);
  bool reducesFirst = reduces && w.choices.chance(25);
  if (reducesFirst)
    op.addLoop(reducedExtent(w, type), 'r');
  Words written;
  bool isPartial = addPartialLoops(op, written);
  if (!isPartial && w.choices.wants("map.permuted", 15)) {
    written.resize(type.rank());
    for (int64_t axis : anyPermutation(w.choices, type.rank()))
      written[axis] = op.addLoop(type.shape[axis], 'p');
  } else if (!isPartial) {
    written = op.addOutputLoops();
  }
  if (reduces && (!reducesFirst || w.choices.chance(30)))
    op.addLoop(reducesFirst ? w.number(2) : reducedExtent(w, type), 'r');

  // Each loop takes its length from some operand.
  Numbers needed;
  for (size_t loop = 0; loop < op.iterations.size(); ++loop)
    if (!llvm::is_contained(written, loopName(loop)))
      needed.push_back(static_cast<int64_t>(loop));
  for (int count = w.choices.among({1, 2, 2, 1, 3, needed.empty() ? 0 : 1});
       count > 0; --count)
    addAnyInput(op, std::exchange(needed, {}));
  bool readsOutput = reduces || w.choices.wants("linalg.reads-output", 15);
  do
    op.addOutput(written, !readsOutput && !isPartial);
  while (op.outs.size() < 2 && w.choices.wants("linalg.two-outputs", 8));

  return op.writeGeneric([&](const Vals &elements) {
    Vals results;
    for (const Val &old : ArrayRef(elements).drop_front(op.ins.size())) {
      Made term;
      auto join = [&](const Val &next) {
        term = !term                  ? next
               : w.choices.chance(25) ? applyBinary(w, next, *term)
                                      : applyBinary(w, *term, next);
      };
      for (const Val &element : ArrayRef(elements).take_front(op.ins.size()))
        if (!w.choices.wants("linalg.unused-input", 7))
          join(convert(w, element, type.element));
      if (!op.iterations.empty() && w.choices.wants("linalg.index", 18))
        join(positionalOf(op));
      if (!term || w.choices.wants("linalg.captures", 12))
        join(produce(w, type.scalar()));
      if (w.choices.chance(20))
        term = applyUnary(w, *term);
      if (reduces && !w.choices.wants("linalg.any-combiner", 25))
        term = w.choices.chance(50) ? applyReducer(w, old, *term)
                                    : applyReducer(w, *term, old);
      else if (readsOutput)
        join(old);
      results.push_back(*term);
    }
    return results;
  });
}

static Made filledOf(ProgramWriter &w, const Ty &type) {
  Structured op(w, type);
  Words loops = op.addOutputLoops();
  op.ins.push_back(produce(w, type.scalar()));
  op.addOutput(loops, true);
  return op.write("linalg.fill");
}

ArrayRef<Producer> linalgProducers() {
  static constexpr Producer table[] = {
      {"linalg.fill", 12, tensors | buffers, filledOf},
      {"linalg.generic.parallel", 70, tensors | buffers,
       [](ProgramWriter &w, const Ty &type) {
         return genericOf(w, type, false);
       }},
      {"linalg.generic.reduction", 35, tensors | buffers,
       [](ProgramWriter &w, const Ty &type) {
         return genericOf(w, type, true);
       }}};
  return table;
}

} // namespace nform::fuzz::synth
