#include "verify/refute/Slicer.h"

#include "verify/interp/Kernel.h"
#include "verify/model/Conflicts.h"
#include "verify/refute/Piecewise.h"
#include "verify/semantics/Semantics.h"

namespace nform::search {
namespace {

using model::Term;

/// The scalar ops of one slice, and the copies that it may look through.
constexpr size_t maxSliceSize = 150'000, maxSliceCopies = 4'000'000;

/// Runs `work`. False if the model, isl or a limit gave up.
bool survives(function_ref<void()> work) {
  try {
    work();
    return true;
  } catch (const model::Unsupported &) {
    return false;
  } catch (const isl::exception &) {
    return false;
  } catch (const std::overflow_error &) {
    return false;
  }
}

class ModelSlicer : public Slicer {
public:
  ModelSlicer(FunctionOpInterface function, ArrayRef<Input::Argument> arguments,
              ArrayRef<unsigned> pinned, const Options &options)
      : function(function), arguments(arguments), pinned(pinned),
        context(options.budget), parameters(context),
        // In this role no UB condition is taken for granted.
        model(model::Model::After, parameters, options),
        builder(model, model::translateOp, function) {}

  void translate();
  bool isDefined() override;
  std::optional<Stop> findUndefined() override;
  std::map<std::string, Shape> outputs() override { return shapes; }
  std::vector<Shape> corners() override;
  std::optional<Slice> cut(const std::string &output,
                           ArrayRef<int64_t> indices) override;
  void addReads(Footprint &footprint) override;
  func::FuncOp emit(ModuleOp module, StringRef name,
                    const Footprint &footprint) override;

private:
  using Instance = std::pair<Term *, Shape>;
  /// An instance that is no copy. Its operands come before it.
  struct Node {
    Term *term;
    SmallVector<unsigned, 3> operands;
    /// For an element of an argument, its position. Else, the value if known.
    int64_t position = -1;
    Cell value;
    uint64_t hash = 0;
  };

  template <typename Relation>
  Relation atSizes(const Relation &relation) const {
    return search::atSizes(relation, sizes);
  }
  Instance skipCopies(Instance instance);
  Node leaf(Term *term, const Shape &point);
  void grow(Instance root);

  FunctionOpInterface function;
  std::vector<Input::Argument> arguments;
  std::vector<unsigned> pinned;
  poly::Context context;
  model::Parameters parameters;
  model::Model model;
  model::Builder builder;
  /// The value of each parameter.
  isl::set sizes;
  std::map<std::string, Term *> elements;
  std::map<std::string, Shape> shapes;
  /// For a Copy one for each source, for an Affine term its value.
  DenseMap<Term *, std::vector<Piecewise>> functions;
  DenseMap<Term *, uint64_t> opHashes;
  std::vector<Node> nodes;
  size_t copiesLeft = 0;
  /// How many of the model's UB conditions are the function's.
  size_t ownConditions = 0;
};

} // namespace

std::unique_ptr<Slicer> Slicer::of(FunctionOpInterface function,
                                   ArrayRef<Input::Argument> arguments,
                                   ArrayRef<unsigned> pinned,
                                   const Options &options) {
  std::unique_ptr<ModelSlicer> slicer;
  if (!survives([&] {
        slicer =
            std::make_unique<ModelSlicer>(function, arguments, pinned, options);
        slicer->translate();
      }))
    return nullptr;
  return slicer;
}

void ModelSlicer::translate() {
  sizes = poly::universe(context, 0);
  auto fix = [&](const isl::pw_aff &parameter, int64_t value) {
    sizes = sizes.intersect(poly::zeros(parameter.add_constant(-value)));
  };
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (llvm::is_contained(pinned, i))
      fix(parameters.scalar(i, type), arguments[i].bits);
    for (auto [axis, size] : llvm::enumerate(arguments[i].layout.sizes))
      if (shaped.hasRank() && static_cast<int64_t>(axis) < shaped.getRank() &&
          shaped.isDynamicDim(axis))
        fix(parameters.size(i, axis), size);
  }
  sizes = sizes.params();

  model::Bindings inputs =
      model::bindArguments(builder, function.getArguments(), function, false);
  model::Bindings results =
      model::translateRegion(builder, function.getFunctionBody(), inputs);
  model::addConflictConditions(model);
  // What is read from here on is not the program's doing.
  ownConditions = model.ubConditions.size();
  auto addOutput = [&](const std::string &name, const model::Binding &binding) {
    const auto *view = std::get_if<model::ViewRef>(&binding);
    model::Shaped value =
        view ? builder.contents(*view) : std::get<model::Shaped>(binding);
    Shape shape;
    for (Term *size : value.sizes) {
      auto known = model.integers.signedValue(size, model::Use::Exact);
      if (!known)
        return;
      std::optional<Shape> number =
          Piecewise(atSizes(known->value.as_map())).at({});
      if (!number)
        return;
      shape.push_back(number->front());
    }
    elements[name] = value.element;
    shapes[name] = shape;
  };
  for (auto [i, result] : llvm::enumerate(results))
    addOutput("result " + std::to_string(i), result);
  for (auto [i, input] : llvm::enumerate(inputs))
    if (std::holds_alternative<model::ViewRef>(input))
      addOutput("arg" + std::to_string(i), input);
}

bool ModelSlicer::isDefined() {
  bool isSafe = true;
  bool finished = survives([&] {
    for (size_t i = 0; isSafe && i < ownConditions; ++i) {
      std::optional<isl::set> where = model.instancesOf(model.ubConditions[i]);
      isSafe = atSizes(where.value_or(model.ubConditions[i].scope->domain))
                   .is_empty();
    }
  });
  return finished && isSafe;
}

std::optional<Stop> ModelSlicer::findUndefined() {
  // Where the model takes the safe side, a conflict in it may not be real.
  bool conflictsAreReal =
      llvm::all_of(model.accesses, [](const model::Access &access) {
        return access.exact && !access.scope->guard &&
               (access.array->kind != model::Array::SharedCell ||
                access.kind == model::Access::Write ||
                access.scope == access.array->scope) &&
               !isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(access.op);
      });
  std::optional<Stop> stop;
  for (size_t i = 0; !stop && i < ownConditions; ++i) {
    const model::UBCondition &ub = model.ubConditions[i];
    bool isConflict = ub.kind == model::UBCondition::Race ||
                      ub.kind == model::UBCondition::UseAfterFree;
    bool isReal = ub.kind == model::UBCondition::OutOfBounds ||
                  ub.kind == model::UBCondition::SliceOutOfBounds ||
                  (isConflict && conflictsAreReal);
    if (!ub.certain || ub.scope->guard || !isReal)
      continue;
    survives([&] {
      std::optional<isl::set> where = model.instancesOf(ub);
      if (!where || atSizes(*where).is_empty())
        return;
      Shape iteration;
      for (const isl::val &value :
           poly::smallSample(atSizes(*where)).coordinates)
        iteration.push_back(toInt64(value));
      stop = {Stop::Undefined, ub.op,
              ub.what + (iteration.empty()
                             ? ""
                             : ", in trip " + formatIndices(iteration) +
                                   " of the loops and lanes around it")};
    });
  }
  return stop;
}

std::vector<Shape> ModelSlicer::corners() {
  constexpr size_t maxCorners = 256;
  std::set<Shape> found;
  auto addEnds = [&](const isl::set &points, unsigned skipped) {
    atSizes(points).foreach_basic_set([&](const isl::basic_set &part) {
      if (!isl_basic_set_is_bounded(part.get()) || part.is_empty() ||
          found.size() >= maxCorners)
        return;
      for (const isl::set &end : {part.lexmin(), part.lexmax()}) {
        isl::multi_val values = end.sample_point().multi_val();
        Shape corner;
        for (unsigned i = skipped; i < values.size(); ++i)
          corner.push_back(toInt64(values.at(static_cast<int>(i))));
        found.insert(corner);
      }
    });
  };
  for (auto &[name, element] : elements)
    if (element->kind == Term::Copy)
      survives([&] {
        for (const model::Source &source : model.sourcesOf(element))
          addEnds(source.instances.domain(), 0);
      });
  // What a statement writes in the last iteration of each loop, and what it
  // misses of the hull of its iterations.
  for (const model::Access &access : model.accesses)
    if (access.kind == model::Access::Write)
      survives([&] {
        isl::map touched = atSizes(access.elements);
        unsigned outer = access.array->scope->depth();
        addEnds(touched.range(), outer);
        touched.domain().foreach_basic_set([&](const isl::basic_set &part) {
          if (isl_basic_set_is_bounded(part.get()))
            addEnds(part.lexmin().unite(part.lexmax()).apply(touched), outer);
        });
      });
  return {found.begin(), found.end()};
}

ModelSlicer::Instance ModelSlicer::skipCopies(Instance instance) {
  auto &[term, point] = instance;
  while (true) {
    point.truncate(term->depth);
    if (copiesLeft-- == 0)
      throw std::overflow_error("too many copies");
    if (term->kind == Term::ReductionBoundary) {
      term = term->operands.front();
      continue;
    }
    // A select that counters decide needs only the side that they choose.
    if (term->kind == Term::Compute && !opHashes.contains(term) &&
        term->is("arith.select"))
      model.splitSelect(term);
    if (term->kind != Term::Copy)
      return instance;
    const std::vector<model::Source> &sources = model.sourcesOf(term);
    if (!functions.contains(term)) {
      std::vector<Piecewise> maps;
      maps.reserve(sources.size());
      for (const model::Source &source : sources)
        maps.emplace_back(atSizes(source.instances));
      functions[term] = std::move(maps);
    }
    std::optional<Shape> image;
    for (auto [source, map] : llvm::zip(sources, functions[term])) {
      image = map.at(point);
      term = source.term;
      if (image)
        break;
    }
    if (!image)
      throw model::Unsupported{{}, "an element has no source"};
    point = *image;
  }
}

ModelSlicer::Node ModelSlicer::leaf(Term *term, const Shape &point) {
  Node node{term};
  std::optional<Cell> value;
  if (term->kind == Term::Poison || term->kind == Term::Undef) {
    value = Cell::undefined();
  } else if (term->kind == Term::Constant) {
    value = toCell(term->constant);
  } else if (term->kind == Term::Affine) {
    if (!functions.contains(term))
      functions[term] = {Piecewise(atSizes(term->affine.as_map()))};
    if (std::optional<Shape> number = functions[term].front().at(point))
      value = Cell{wrapTo(term->type, number->front())};
  } else if (term->kind == Term::Input && term->table) {
    Layout layout = Layout::dense(term->table.getType().getShape());
    if (layout.rank() == point.size() && layout.holds(point))
      value = toCell(Scalar::fromAttribute(cast<TypedAttr>(
          term->table.getValues<Attribute>()[layout.cellOf(point)])));
  } else if (term->kind == Term::Input && term->argument) {
    const Input::Argument &argument = arguments[*term->argument];
    if (llvm::is_contained(pinned, *term->argument)) {
      value = Cell{argument.bits};
    } else if (argument.layout.holds(point)) {
      node.position = Layout::dense(argument.layout.sizes).cellOf(point);
      node.hash = mix(*term->argument + 2, node.position);
      return node;
    }
  }
  if (!value || !isScalarType(term->type))
    throw model::Unsupported{{}, "a value cannot be replayed"};
  node.value = *value;
  node.hash = mix(value->poison, value->bits);
  return node;
}

void ModelSlicer::grow(Instance root) {
  struct Frame {
    Instance instance;
    SmallVector<unsigned, 3> operands;
  };
  std::unordered_map<uint64_t, unsigned> made;
  auto keyOf = [](const Instance &instance) {
    return std::accumulate(instance.second.begin(), instance.second.end(),
                           mix(instance.first->id, 0), mix);
  };
  nodes.clear();
  copiesLeft = maxSliceCopies;
  // A sum is a chain as long as its loop, so this does not recurse.
  std::vector<Frame> stack = {{skipCopies(std::move(root))}};
  while (!stack.empty()) {
    auto &[instance, operands] = stack.back();
    Term *term = instance.first;
    if (nodes.size() + stack.size() > maxSliceSize)
      throw std::overflow_error("the slice is too large");
    if (term->kind != Term::Compute) {
      nodes.push_back(leaf(term, instance.second));
    } else if (term->unordered ||
               !term->op->name.hasTrait<OpTrait::OneResult>()) {
      throw model::Unsupported{{}, "an op cannot be replayed alone"};
    } else if (auto [known, isNew] = opHashes.try_emplace(term); isNew) {
      known->second = ScalarKernel(*term->op, {}).fingerprint;
      continue;
    } else if (operands.size() < term->operands.size()) {
      Instance next =
          skipCopies({term->operands[operands.size()], instance.second});
      if (auto old = made.find(keyOf(next)); old != made.end())
        operands.push_back(old->second);
      else
        stack.push_back({std::move(next)});
      continue;
    } else {
      uint64_t hash = known->second;
      for (unsigned operand : operands)
        hash = mix(hash, nodes[operand].hash);
      nodes.push_back({term, operands, -1, {}, hash});
    }
    made[keyOf(instance)] = nodes.size() - 1;
    stack.pop_back();
    if (!stack.empty())
      stack.back().operands.push_back(nodes.size() - 1);
  }
}

std::optional<Slicer::Slice> ModelSlicer::cut(const std::string &output,
                                              ArrayRef<int64_t> indices) {
  if (!elements.contains(output) ||
      !Layout::dense(shapes[output]).holds(indices) ||
      !survives([&] { grow({elements[output], Shape(indices)}); }))
    return std::nullopt;
  return Slice{nodes.back().hash, nodes.size()};
}

void ModelSlicer::addReads(Footprint &footprint) {
  footprint.resize(arguments.size());
  for (const Node &node : nodes)
    if (node.position >= 0)
      footprint[*node.term->argument].try_emplace(node.position);
  for (std::map<int64_t, int64_t> &places : footprint)
    for (auto [i, place] : llvm::enumerate(llvm::make_second_range(places)))
      place = static_cast<int64_t>(i);
}

func::FuncOp ModelSlicer::emit(ModuleOp module, StringRef name,
                               const Footprint &footprint) {
  module.getContext()
      ->loadDialect<func::FuncDialect, arith::ArithDialect, math::MathDialect,
                    memref::MemRefDialect, ub::UBDialect>();
  auto b = OpBuilder::atBlockEnd(module.getBody());
  SmallVector<Type> types;
  for (auto [type, places] : llvm::zip(function.getArgumentTypes(), footprint))
    types.push_back(MemRefType::get(static_cast<int64_t>(places.size()),
                                    scalarTypeOf(type)));
  auto slice =
      func::FuncOp::create(b, function.getLoc(), name,
                           b.getFunctionType(types, nodes.back().term->type));
  b.setInsertionPointToStart(slice.addEntryBlock());
  std::vector<Value> values;
  for (const Node &node : nodes) {
    const Term &term = *node.term;
    if (term.kind == Term::Compute) {
      auto operands = llvm::map_to_vector(
          node.operands, [&](unsigned i) { return values[i]; });
      values.push_back(b.create(term.loc, term.op->name.getIdentifier(),
                                operands, term.type,
                                term.op->attributes.getValue())
                           ->getResult(0));
    } else if (node.position >= 0) {
      Value place = arith::ConstantIndexOp::create(
          b, term.loc, footprint[*term.argument].at(node.position));
      values.push_back(memref::LoadOp::create(
          b, term.loc, slice.getArgument(*term.argument), place));
    } else if (term.kind == Term::Undef) {
      values.push_back(memref::LoadOp::create(
          b, term.loc,
          memref::AllocaOp::create(b, term.loc, MemRefType::get({}, term.type)),
          ValueRange()));
    } else if (node.value.poison) {
      values.push_back(ub::PoisonOp::create(b, term.loc, term.type));
    } else {
      values.push_back(arith::ConstantOp::create(
          b, term.loc, toScalar(term.type, node.value).toAttribute()));
    }
  }
  func::ReturnOp::create(b, function.getLoc(), values.back());
  return slice;
}

} // namespace nform::search
