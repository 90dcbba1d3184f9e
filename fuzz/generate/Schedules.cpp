#include "fuzz/generate/Focus.h"
#include "fuzz/generate/Recipes.h"
#include "fuzz/generate/program/Parts.h"
#include "fuzz/generate/program/Program.h"
#include "schedule/ContractTable.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {
using namespace synth;

namespace {
/// The text of a schedule for one program.
class Script {
public:
  Script(Choices &choices, const GeneratedProgram &program)
      : choices(choices), program(program) {}

  /// False if the program has nothing to aim it at.
  bool add(const Recipe &recipe);
  void addPatterns(StringRef name);
  void addPass(StringRef name);
  std::string finish() const;
  /// Whether the last step left an op for the next one.
  bool canContinue() const { return !next.empty(); }

private:
  std::string handleOf(const TargetOp &wanted, StringRef type, bool isAlone);
  std::string expand(StringRef rest, StringRef name);
  std::string list(StringRef word);
  Numbers tileSizes(StringRef kinds, bool isSingle);

  Choices &choices;
  const GeneratedProgram &program;
  std::string text, target, next;
  /// The handle to the module, which a pass on it consumes.
  std::string root = "%root";
  TargetOp site;
  Numbers tiles;
  int64_t stepCount = 0;
};
} // namespace

static bool isTarget(const TargetOp &site, StringRef targets) {
  bool isNamed = false;
  for (StringRef word : llvm::split(targets, ' ')) {
    if ((word == "+tensors" && !site.onTensors) ||
        (word == "+buffers" && site.onTensors) ||
        (word == "+reduces" && !StringRef(site.iterators).contains('r')) ||
        (word == "+outermost" && site.depth > 0) ||
        (word == "+nest" && !site.isNest) ||
        (word == "+in-loop" && site.depth == 0))
      return false;
    isNamed |= word == "linalg" ? !site.iterators.empty()
               : word.starts_with("linalg.") && word.contains('_')
                   ? StringRef(site.name).starts_with(word)
                   : site.name == word;
  }
  return isNamed;
}

/// Sizes for the loops of those kinds, of which one at least is not 0.
Numbers Script::tileSizes(StringRef kinds, bool isSingle) {
  Numbers sizes(site.iterators.size(), 0), allowed;
  for (auto [loop, kind] : llvm::enumerate(site.iterators))
    if (kinds.contains(kind))
      allowed.push_back(static_cast<int64_t>(loop));
  if (allowed.empty())
    return sizes;
  if (!isSingle)
    for (int64_t loop : allowed)
      sizes[loop] = choices.among({0, 2, 3, 0, 1, 4});
  sizes[choices.among(allowed)] = choices.among({2, 3, 4, 1});
  return sizes;
}

std::string Script::list(StringRef word) {
  Numbers numbers, parallel;
  for (auto [loop, kind] : llvm::enumerate(site.iterators))
    if (kind == 'p')
      parallel.push_back(static_cast<int64_t>(loop));
  int64_t count = llvm::count_if(tiles, [](int64_t size) { return size > 0; });
  if (word == "handles")
    return Piece(Words(count, "!transform.any_op")).text;
  if (word == "form")
    return choices.among({"folded", "algebraic", "hoisted", "zero-based",
                          "view-free", "fissioned", "stride-ordered",
                          "perfect-nest", "generic", "unit-dim-free", "fused",
                          "static-tiles", "in-registers", "copy-free",
                          "allocs-hoisted"});
  if (word == "zeros")
    return Piece(llvm::map_to_vector(
                     site.elements,
                     [](StringRef element) {
                       return fill(element[0] == 'i' ? "0 : $0" : "0.0 : $0",
                                   {element});
                     }))
        .text;

  if (word == "tiles") {
    numbers = tiles;
  } else if (word == "count") {
    numbers = {count};
  } else if (word == "size") {
    numbers = {choices.between(2, 4)};
  } else if (word == "divisor") {
    int64_t iterations = site.iterations[site.iterators.find('r')];
    numbers = {iterations % 2 == 0   ? 2
               : iterations % 3 == 0 ? 3
                                     : std::max<int64_t>(iterations, 2)};
  } else if (word == "loop") {
    numbers = {choices.below(site.iterators.size())};
  } else if (word == "parallel_loops") {
    numbers = parallel;
  } else if (word == "multiples") {
    while (numbers.size() < parallel.size())
      numbers.push_back(choices.between(1, 4));
  } else if (word == "vectors") {
    for (int64_t iterations : site.iterations)
      numbers.push_back(std::max<int64_t>(iterations, 1) +
                        choices.among({0, 1, 0, 2}));
  } else if (word == "parallel_order") {
    // Any order, in which the reductions keep theirs.
    numbers = anyPermutation(choices, site.iterators.size());
    size_t reduction = 0;
    for (int64_t &loop : numbers)
      if (site.iterators[loop] == 'r')
        loop = static_cast<int64_t>(
            (reduction = site.iterators.find('r', reduction) + 1) - 1);
  } else {
    numbers = tileSizes(word == "one_reduction" ? "r" : "p",
                        word.starts_with("one_"));
  }
  return Piece(numbers).text;
}

std::string Script::expand(StringRef rest, StringRef name) {
  std::string out;
  auto takeWord = [&] {
    StringRef word =
        rest.take_while([](char c) { return llvm::isAlpha(c) || c == '_'; });
    rest = rest.drop_front(word.size());
    return word;
  };
  while (!rest.empty()) {
    if (rest.consume_front("<<")) {
      auto [inside, after] = rest.split(">>");
      out += expand(choices.among(llvm::to_vector(llvm::split(inside, '|'))),
                    name);
      rest = after;
    } else if (rest.consume_front("$")) {
      out += list(takeWord());
    } else if (rest.consume_front("%")) {
      // The names of each step are its own.
      StringRef word = takeWord();
      out += word == "root" ? root
             : word == "t"  ? target
                            : fill("%$0$1", {word, stepCount});
    } else if (rest.consume_front("@")) {
      out += rest.consume_front("@") ? "@" : "transform." + name.str();
    } else if (rest.consume_front("H")) {
      unsigned count = 1;
      if (rest.consume_front("*"))
        (void)rest.consumeInteger(10, count);
      out += Piece(Words(count, "!transform.any_op")).text;
    } else {
      out += rest.front();
      rest = rest.drop_front();
    }
  }
  return out;
}

/// Sites are in the order in which `structured.match` finds ops.
std::string Script::handleOf(const TargetOp &wanted, StringRef type,
                             bool isAlone) {
  int64_t position = 0, count = 0;
  for (const TargetOp &other : program.sites) {
    if (&other == &wanted)
      position = count;
    count += other.name == wanted.name;
  }
  std::string all = fill("%all$0", {stepCount});
  text += fill("$0 = transform.structured.match ops{[\"$1\"]} in $3 : "
               "(!transform.any_op) -> $2\n",
               {all, wanted.name, type, root});
  if (count <= 1 && isAlone)
    return all;
  // An overflow result would crash where there are fewer ops than results. The
  // spare ones are for the ops of other functions, and of earlier steps.
  count = isAlone ? count : 2 * count + 4;
  text += fill("%part$0:$1 = transform.split_handle $2 "
               "{fail_on_payload_too_small = false} : ($3) -> ($4)\n",
               {stepCount, count, all, type, Words(count, type.str())});
  return fill("%part$0#$1", {stepCount, position});
}

bool Script::add(const Recipe &recipe) {
  ++stepCount;
  if (recipe.targets == "module") {
    target = root;
  } else if (recipe.targets == "func") {
    target = fill("%all$0", {stepCount});
    text += fill("$0 = transform.structured.match ops{[\"func.func\"]} "
                 "attributes {sym_name = \"$1\"} "
                 "in $2 : (!transform.any_op) -> !transform.any_op\n",
                 {target, program.sample.entry, root});
  } else if (canContinue()) {
    if (!isTarget(site, recipe.targets))
      return false;
    target = next;
  } else {
    SmallVector<const TargetOp *> found;
    for (const TargetOp &one : llvm::reverse(program.sites))
      if (isTarget(one, recipe.targets))
        found.push_back(&one);
    if (found.empty())
      return false;
    const TargetOp *chosen = choices.among(found);
    site = *chosen;
    std::string named = "!transform.op<\"" + site.name + "\">";
    target = handleOf(
        *chosen,
        recipe.text.contains("(" + named + ")") ? named : "!transform.any_op",
        stepCount == 1 && !recipe.text.contains("@kernel") &&
            !StringRef(program.sample.payload).contains("private"));
  }
  if (recipe.text.contains("$one_parallel") &&
      !StringRef(site.iterators).contains('p'))
    return false;
  tiles = tileSizes("pr", false);
  choices.tag(recipe.name);
  text += expand(recipe.text, recipe.name) + "\n";
  next = recipe.text.starts_with("%next") ? fill("%next$0", {stepCount}) : "";
  // Padding makes the loops longer.
  if (recipe.name == "structured.pad")
    for (int64_t &iterations : site.iterations)
      iterations += 3;
  return true;
}

void Script::addPatterns(StringRef name) {
  std::string step = fill("transform.apply_patterns to %t {\n$0 $1\n} : H",
                          {name, optionsOf(name)});
  add({"apply_patterns", "func", step});
}

void Script::addPass(StringRef name) {
  // Each word is an option, with or without a value.
  std::string given = expand(optionsOf(name), "");
  Words options;
  for (StringRef word : llvm::split(given, ' '))
    if (auto [key, value] = word.split('='); !key.empty())
      options.push_back(
          fill(R"("$0" = "$1")", {key, value.empty() ? "true" : value}));
  std::string step = fill(
      name == "convert-gpu-to-nvvm"
          ? "%k = transform.structured.match ops{[\"gpu.module\"]} in %t : (H) "
            "-> H\n%r = @ \"$0\" $1 to %k : (H) -> H"
          : "%r = @ \"$0\" $1 to %t : (H) -> H",
      {name, options.empty() ? "" : fill("with options = {$0}", {options})});
  // These run only on functions.
  bool isLocal = name.starts_with("affine-") || name.ends_with("-hoisting") ||
                 llvm::is_contained(
                     {"promote-buffers-to-stack",
                      "optimize-allocation-liveness", "lower-vector-mask",
                      "lower-vector-multi-reduction", "gpu-map-parallel-loops",
                      "convert-affine-for-to-gpu", "llvm-request-c-wrappers"},
                     name);
  add({"apply_registered_pass", isLocal ? "func" : "module", step});
  if (step.starts_with("%r") && !isLocal)
    root = fill("%r$0", {stepCount});
}

std::string Script::finish() const {
  return "module attributes {transform.with_named_sequence} {\n"
         "transform.named_sequence @__transform_main(%root: !transform.any_op) "
         "{\n" +
         text + "transform.yield\n}\n}\n";
}

/// Favours the programs that have a target for `recipe`.
static std::string focusOf(const Recipe &recipe, Choices &choices) {
  auto words =
      llvm::filter_to_vector(llvm::to_vector(llvm::split(recipe.targets, ' ')),
                             [](StringRef word) { return word[0] != '+'; });
  StringRef op = choices.among(words);
  std::string focus = focusFor(recipe.name);
  if (op != "func" && op != "module") {
    // The op decides the family, and the name adds what else it likes.
    focus = focus.substr(0, focus.find(" family.")) + " " +
            focusOnOp(op == "linalg" ? "linalg.any" : op);
  }
  if (recipe.targets.contains("+tensors"))
    focus += " family.buffer=0";
  if (recipe.targets.contains("+buffers"))
    focus += " family.tensor=0";
  return focus + " " + recipe.focus.str();
}

/// A copy of the entry function, for `nform.microkernel` to call.
static void addKernel(GeneratedSample &sample) {
  StringRef rest =
      StringRef(sample.payload).drop_until([](char c) { return c == '('; });
  size_t end = rest.find("\n}\n", rest.find("\nreturn"));
  sample.payload +=
      ("func.func private @kernel" + rest.take_front(end) + "\n}\n").str();
}

/// `write` gives false if the program does not suit it.
static GeneratedSample writeScheduled(Choices &choices,
                                      function_ref<std::string()> focus,
                                      function_ref<bool(Script &)> write) {
  GeneratedSample sample;
  choices.retry(100, [&] {
    GeneratedProgram program = writeProgram(choices, focus());
    Script script(choices, program);
    bool suits = write(script);
    std::string schedule = script.finish();
    sample = std::move(program.sample);
    sample.schedule = std::move(schedule);
    return suits;
  });
  if (StringRef(sample.schedule).contains("@kernel"))
    addKernel(sample);
  return sample;
}

Generator stepsOf(const Contract &contract) {
  std::string name = contract.name;
  bool isPass = contract.kind == Contract::Kind::Pass;
  if (isPass || name.starts_with("transform.apply_patterns."))
    return [=, focus = focusFor(passesBefore(name).empty()
                                    ? name
                                    : passesBefore(name).split(' ').first)](
               Choices &choices) {
      return writeScheduled(
          choices, [&] { return focus; },
          [&](Script &script) {
            for (StringRef earlier : llvm::split(passesBefore(name), ' '))
              if (!earlier.empty())
                script.addPass(earlier);
            if (isPass)
              script.addPass(name);
            else
              script.addPatterns(name);
            return true;
          });
    };

  std::vector<const Recipe *> recipes;
  for (const Recipe &recipe : allRecipes())
    if (contract.kind == Contract::Kind::Op &&
        "transform." + recipe.name.str() == name)
      recipes.push_back(&recipe);
  if (recipes.empty())
    return nullptr;
  return [recipes](Choices &choices) {
    const Recipe &recipe =
        *recipes[choices.chance(70) ? 0 : choices.below(recipes.size())];
    return writeScheduled(
        choices, [&] { return focusOf(recipe, choices); },
        [&](Script &script) { return script.add(recipe); });
  };
}

/// Steps that suit any function, after those that are aimed at an op.
static void addCleanups(Choices &choices, Script &script) {
  for (int count = 0; count < 3 && choices.wants("schedule.cleanup", 45);
       ++count) {
    StringRef name = choices.among(
        {"canonicalize", "cse", "loop-invariant-code-motion", "lower-affine",
         "loop-invariant-subset-hoisting", "fold-memref-alias-ops",
         "fold-tensor-subset-ops", "linalg-fuse-elementwise-ops",
         "linalg-fold-unit-extent-dims",
         "transform.apply_patterns.linalg.tiling_canonicalization",
         "transform.apply_patterns.vector.lower_masked_transfers",
         "transform.apply_patterns.vector.lower_multi_reduction",
         "transform.apply_patterns.vector.transfer_permutation_patterns",
         "transform.apply_patterns.vector.cast_away_vector_leading_one_dim"});
    if (name.starts_with("transform."))
      script.addPatterns(name);
    else
      script.addPass(name);
  }
}

Generator anySchedule() {
  // The steps that are meant to be sound with no help from their user.
  std::vector<const Recipe *> firsts;
  for (const Recipe &recipe : allRecipes())
    if (recipe.name.starts_with("nform.")
            ? recipe.name != "nform.check" && !recipe.name.contains("gpu") &&
                  recipe.name != "nform.microkernel"
            : recipe.targets.starts_with("linalg") &&
                  !recipe.name.contains("winograd"))
      firsts.push_back(&recipe);
  return [firsts](Choices &choices) {
    const Recipe &first = *choices.among(firsts);
    return writeScheduled(
        choices, [&] { return focusOf(first, choices); },
        [&](Script &script) {
          if (!script.add(first))
            return false;
          // nform's ops on loops find their handles anew.
          bool onLoops = first.targets.starts_with("scf.for");
          for (int tries = 0; tries < 6 && (onLoops || script.canContinue()) &&
                              choices.wants("schedule.longer", 80);
               ++tries)
            if (const Recipe &more = *choices.among(firsts);
                more.targets.starts_with(onLoops ? "scf.for" : "linalg"))
              script.add(more);
          addCleanups(choices, script);
          return true;
        });
  };
}

} // namespace nform::fuzz
