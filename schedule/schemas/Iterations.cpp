// The instances of a schema's statements, and their order.

#include "schedule/schemas/Proofs.h"

#include "normalforms/loops/Loop.h"
#include "schedule/Apply.h"
#include "schedule/schemas/Instance.h"
#include "support/Alias.h"
#include "support/Files.h"
#include "verify/facts/Facts.h"
#include "verify/isl/Isl.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::certify {

namespace {
/// One copy of a statement.
struct Copy {
  Operation *op;
  unsigned statement;
  /// From the values of the loops' variables to the statement's arguments.
  isl::map arguments;
};

/// Two nests of one function.
class NestComparison {
public:
  NestComparison(const SchemaInstance &instance, ModuleOp module,
                 const Options &options)
      : instance(instance), workspace(options),
        facts(workspace.get<FactsCache>().of(functionOf(module))) {}

  /// Nothing if it is not known exactly when one runs.
  std::optional<std::vector<Copy>> copiesOf(ArrayRef<Operation *> stores) {
    std::vector<Copy> copies;
    for (Operation *store : stores)
      for (const MemoryAccess *access : facts.accesses(store)) {
        auto buffer = dyn_cast_or_null<BlockArgument>(
            access->memref ? baseOfViews(access->memref) : nullptr);
        if (!buffer || !access->exact)
          return std::nullopt;
        copies.push_back({store, buffer.getArgNumber(),
                          access->elements.intersect_domain(
                              facts.possiblePart(access->elements.domain()))});
      }
    return copies;
  }

  /// An instance that `first` runs, and `second` does not.
  std::optional<std::string> findMissing(ArrayRef<Copy> first,
                                         ArrayRef<Copy> second) const {
    for (const Copy &copy : first) {
      isl::set missing = copy.arguments.range();
      for (const Copy &other : second)
        if (other.statement == copy.statement)
          missing = missing.subtract(other.arguments.range());
      if (!missing.is_empty())
        return show(missing, copy);
    }
    return std::nullopt;
  }

  std::optional<std::string> findRepeated(ArrayRef<Copy> copies) const {
    for (auto [i, x] : llvm::enumerate(copies))
      for (const Copy &y : copies.drop_front(i)) {
        if (x.statement != y.statement)
          continue;
        isl::map same = x.arguments.apply_range(y.arguments.reverse());
        if (&x == &y)
          same = same.subtract(same.domain().identity());
        if (!same.is_empty())
          return show(same.domain().apply(x.arguments), x);
      }
    return std::nullopt;
  }

  /// Two instances that `first` runs in order, and `second` does not.
  std::optional<std::string> findReordered(ArrayRef<Copy> first,
                                           ArrayRef<Copy> second) const {
    std::map<std::pair<unsigned, unsigned>, isl::map> kept;
    for (const Copy &x : second)
      for (const Copy &y : second)
        if (auto [entry, isNew] =
                kept.try_emplace({x.statement, y.statement}, order(x, y));
            !isNew)
          entry->second = entry->second.unite(order(x, y)).coalesce();
    for (const Copy &x : first)
      for (const Copy &y : first) {
        isl::map lost = order(x, y);
        if (auto found = kept.find({x.statement, y.statement});
            found != kept.end())
          lost = lost.subtract(found->second);
        if (!lost.is_empty())
          return show(lost.wrap().flatten(), x, &y);
      }
    return std::nullopt;
  }

private:
  /// From the arguments of `x` to those of each `y` that runs later.
  static isl::map order(const Copy &x, const Copy &y) {
    SmallVector<bool> isParallel;
    Operation *at = x.op, *shared = x.op->getParentOp();
    for (; !shared->isAncestor(y.op); shared = shared->getParentOp())
      at = shared;
    for (Loop loop = Loop::around(at); loop; loop = Loop::around(loop.op()))
      isParallel.insert(isParallel.begin(), loop.rank(), loop.isParallel());
    isl::map pairs = isl::manage(isl_map_from_domain_and_range(
        x.arguments.domain().release(), y.arguments.domain().release()));
    Operation *other = at->getBlock()->findAncestorOpInBlock(*y.op);
    isl::map later = other && other != at && at->isBeforeInBlock(other)
                         ? poly::equalAt(pairs, 0, isParallel.size())
                         : isl::map::empty(pairs.space());
    for (auto [level, isFree] : llvm::enumerate(isParallel))
      if (!isFree)
        later = later.unite(poly::risesAt(pairs, level));
    return later.apply_domain(x.arguments).apply_range(y.arguments).coalesce();
  }

  std::string show(const isl::set &points, const Copy &first,
                   const Copy *second = nullptr) const {
    const Schema &schema = *instance.schema;
    poly::Sample sample = poly::smallSample(points);
    std::map<unsigned, int64_t> symbols;
    for (const auto &[name, value] : sample.parameters)
      if (unsigned axis = 0;
          name.starts_with("dim(") &&
          !StringRef(name).rsplit(' ').second.drop_back().getAsInteger(10,
                                                                       axis))
        symbols[axis / 2] += axis % 2 ? -value.num_si() : value.num_si();
    SchemaInstance fixed = instance;
    walk(schema.before, [&](const Schema::Node &node, auto) {
      for (const Expr &operand : node.operands)
        operand.has([&](const Expr &part) {
          if (part.kind == Expr::Constant &&
              !llvm::is_contained(schema.variables, part.slot))
            fixed.values.emplace(part.slot, symbols[part.slot]);
          return false;
        });
    });
    std::string text = fixed.describe();
    ArrayRef<isl::val> rest = sample.coordinates;
    for (const Copy *copy : {&first, second}) {
      if (!copy)
        break;
      const auto &[name, count] = schema.statements[copy->statement];
      text += formatv(
          "{0}{1}({2:$[, ]})",
          rest.size() < sample.coordinates.size() ? " and then " : "", name,
          llvm::map_range(rest.take_front(count), [](const isl::val &value) {
            return value.num_si();
          }));
      rest = rest.drop_front(count);
    }
    return text;
  }

  const SchemaInstance &instance;
  Workspace workspace;
  Facts &facts;
};
} // namespace

/// The difference between two nests of the module, in their instances and, with
/// `inOrder`, in the order of those. `names` are for the witness.
static Judgement compareNests(const SchemaInstance &instance, ModuleOp module,
                              std::array<ArrayRef<Operation *>, 2> stores,
                              std::array<StringRef, 2> names, bool inOrder,
                              const Options &options) try {
  Position position = instance.schema->position;
  NestComparison nests(instance, module, options);
  std::array copies{nests.copiesOf(stores[0]), nests.copiesOf(stores[1])};
  if (!copies[0] || !copies[1])
    return Judgement::undecided(
        position,
        instance.describe() + "a bound or a condition is not quasi-affine");
  for (size_t side : {0, 1}) {
    ArrayRef<Copy> own = *copies[side], other = *copies[1 - side];
    auto refute = [&](const std::string &what, const Twine &how) {
      return Judgement::refuted(Finding::error(position, what + ": " + how));
    };
    if (auto missing = nests.findMissing(own, other))
      return refute(*missing, "this runs in " + names[side] + ", but not in " +
                                  names[1 - side]);
    if (auto repeated = nests.findRepeated(own))
      return refute(*repeated, "this runs twice in " + names[side]);
    if (auto pair = inOrder ? nests.findReordered(own, other) : std::nullopt)
      return refute(*pair, "this is the order in " + names[side] +
                               ", but not in " + names[1 - side]);
  }
  return {Judgement::Proved};
} catch (const isl::exception &) {
  return Judgement::undecided(instance.schema->position, "the budget ran out");
}

static std::string rangesOf(const Schema &schema) {
  std::string text;
  for (const auto &[slot, least, most] : schema.factors)
    text += formatv("{0} {1} from {2} to {3}", text.empty() ? "" : ",",
                    schema.names[slot], least, most);
  return text.empty() ? "" : " and" + text;
}

Judgement proveSameIterations(const Schema &schema, const Options &options,
                              MLIRContext &context) {
  for (const SchemaInstance &instance : SchemaInstance::allOf(schema)) {
    OwningOpRef<ModuleOp> module = instance.makeModule(context);
    auto before = instance.append(schema.before, *module),
         after = instance.append(schema.after, *module);
    Judgement verdict = compareNests(instance, *module, {before, after},
                                     {"the first nest", "the second"},
                                     /*inOrder=*/false, options);
    if (verdict.status != Judgement::Proved)
      return verdict;
  }
  return {Judgement::Proved, "by isl, for all bounds" + rangesOf(schema)};
}

/// A schedule in which each loop of the first nest is named after its variable.
static OwningOpRef<ModuleOp> scheduleOf(const SchemaInstance &instance,
                                        ModuleOp library,
                                        MLIRContext &context) {
  const Schema &schema = *instance.schema;
  std::string steps, handles, sequences;
  for (StringRef rest = schema.steps; !rest.empty();) {
    auto [text, tail] = rest.split('$');
    StringRef name = tail.take_while(
        [](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
    auto value = instance.values.find(llvm::find(schema.names, name) -
                                      schema.names.begin());
    if (text != rest && value == instance.values.end())
      throw InputError(schema.position,
                       "'$" + name + "' is no factor of this schema");
    steps += text.str() + (text == rest ? "" : std::to_string(value->second));
    rest = tail.drop_front(name.size());
  }
  walk(schema.before, [&](const Schema::Node &node, auto) {
    if (node.kind <= Schema::Node::Parallel)
      handles += (handles.empty() ? "%" : ", %") + schema.names[node.index];
  });
  if (library)
    for (auto sequence : library.getOps<transform::NamedSequenceOp>())
      if (sequence.getName() !=
          transform::TransformDialect::kTransformEntryPointSymbolName)
        sequences += printOp(sequence) + " ";
  std::string text =
      formatv("module attributes {{transform.with_named_sequence} {{ {0}\n"
              "transform.named_sequence @__transform_main(%root: "
              "!transform.any_op) {{\n"
              "{1} = transform.nform.loops %root\n{2}\ntransform.yield }}",
              sequences, handles, steps);
  try {
    return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, "<schema>"),
                       context);
  } catch (const InputError &error) {
    throw InputError(schema.position,
                     "in the steps of this schema: " + error.finding.message);
  }
}

Judgement proveImplemented(const Schema &schema, ModuleOp library,
                           const LintSetup &setup, MLIRContext &context) {
  std::vector<SchemaInstance> all = SchemaInstance::allOf(schema);
  constexpr size_t samples = 6;
  size_t tried = std::min(samples, all.size());
  for (size_t i = 0; i < tried; ++i) {
    const SchemaInstance &instance =
        all[i * (all.size() - 1) / std::max<size_t>(tried - 1, 1)];
    OwningOpRef<ModuleOp> module = instance.makeModule(context);
    instance.append(schema.before, *module);
    ApplyResult result =
        applySchedule(*scheduleOf(instance, library, context), *module,
                      setup.forms, setup.contracts, setup.options);
    if (result.outcome != Outcome::Passed) {
      Finding failure = Finding::error(schema.position,
                                       instance.describe() +
                                           "the steps fail on the first nest");
      for (const Finding &why : result.findings)
        failure.addNote(schema.position, why.message);
      return Judgement::refuted(failure);
    }
    SmallVector<Operation *> made;
    module->walk([&](Operation *op) {
      if (!op->getNumRegions() && hasEffect<MemoryEffects::Write>(op))
        made.push_back(op);
    });
    Judgement verdict = compareNests(
        instance, *module, {instance.append(schema.after, *module), made},
        {"the schema", "what the steps make"}, /*inOrder=*/true, setup.options);
    if (verdict.status != Judgement::Proved)
      return verdict;
  }
  if (tried == all.size())
    return {Judgement::Proved, "run on the first nest, for all bounds"};
  return {Judgement::Tested, formatv("run on the first nest, for all bounds "
                                     "and {0} choices of the factors",
                                     tried)};
}

} // namespace nform::certify
