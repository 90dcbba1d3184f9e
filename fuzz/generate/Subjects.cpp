#include "fuzz/generate/Focus.h"
#include "fuzz/generate/Generate.h"
#include "fuzz/generate/Terms.h"
#include "fuzz/generate/program/Program.h"
#include "rewrite/Engine.h"
#include "rewrite/term/Term.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"

namespace nform::fuzz {
using namespace synth;

/// Each program has one of `focuses`.
static Generator focusedOn(std::vector<std::string> focuses) {
  llvm::erase(focuses, "");
  if (focuses.empty())
    focuses.emplace_back();
  return [focuses = std::move(focuses)](Choices &choices) {
    return writeProgram(choices, focuses[choices.below(focuses.size())]).sample;
  };
}

Generator anyProgram() { return focusedOn({}); }

Generator programsFor(const Rule &rule, MLIRContext &context) {
  if (rule.term)
    return programsWithTerm(rule.term, context);
  std::vector<std::string> focuses = {focusFor(rule.name)};
  if (focuses[0].empty())
    for (const std::string &root : rule.roots)
      focuses.push_back(focusOnOp(root));
  Generator programs = focusedOn(std::move(focuses));
  if (rule.name != "version-on-overlap")
    return programs;
  return [programs](Choices &choices) {
    GeneratedSample sample = programs(choices);
    sample.mayAlias = true;
    return sample;
  };
}

/// Samples outlive their generators, and so must the names of their features.
static StringRef lastingName(const Twine &name) {
  static std::mutex mutex;
  static llvm::BumpPtrAllocator allocator;
  static llvm::UniqueStringSaver names(allocator);
  std::scoped_lock lock(mutex);
  return names.save(name);
}

Generator programsToNormalize(const Form &form, MLIRContext &context) {
  std::vector<const Rule *> rules = form.allRules();
  std::vector<Choices::Option> options = {
      {"rule.any", static_cast<unsigned>(rules.size() + 1)}};
  std::vector<Generator> generators = {anyProgram()};
  for (const Rule *rule : rules) {
    options.push_back({lastingName("rule." + rule->name), 4});
    generators.push_back(programsFor(*rule, context));
  }
  return [options = std::move(options),
          generators = std::move(generators)](Choices &choices) {
    return generators[choices.choose(options)](choices);
  };
}

Generator programsIn(const Form &form, MLIRContext &context,
                     const Options &options) {
  return [&form, &context, options,
          programs = programsToNormalize(form, context)](Choices &choices) {
    GeneratedSample sample;
    auto reach = [&] {
      auto module = parseSourceString<ModuleOp>(sample.payload, &context);
      Workspace workspace(options);
      if (!module ||
          !normalize(*module, form, workspace, {.restoreOnFailure = false})
               .reached())
        return false;
      sample.payload = printOp(*module);
      return true;
    };
    if (!choices.retry(20, [&] {
          sample = programs(choices);
          sample.mayAlias = options.mayAlias;
          return reach();
        })) {
      sample = {.payload = "func.func @test() {\nreturn\n}\n", .sizes = {{}}};
      reach();
    }
    return sample;
  };
}

Generator programsForPipeline(StringRef pipeline) {
  if (pipeline.contains("tosa-"))
    return writeTosaProgram;
  if (pipeline.contains("complex-"))
    return writeComplexProgram;
  std::vector<std::string> focuses;
  int depth = 0;
  std::string name;
  // A name before `(` is that of an op, and braces hold options.
  for (char letter : (pipeline + ",").str()) {
    depth += (letter == '{') - (letter == '}');
    if (depth == 0 && (letter == ',' || letter == ')'))
      focuses.push_back(focusFor(name));
    if (depth == 0 && StringRef("(,)").contains(letter))
      name.clear();
    else if (depth == 0)
      name += letter;
  }
  Generator usual = focusedOn(std::move(focuses));
  if (!pipeline.contains("convert-vector-to-"))
    return usual;
  return [usual](Choices &choices) {
    return choices.wants("family.scalable", 8) ? writeScalableProgram(choices)
                                               : usual(choices);
  };
}

Generator programsForSchedule(ModuleOp schedule) {
  std::string matched;
  std::vector<std::string> focuses;
  schedule->walk([&](Operation *step) {
    StringRef name = step->getName().getStringRef();
    for (StringRef key : {"ops", "op_names"})
      if (auto names = step->getAttrOfType<ArrayAttr>(key))
        for (auto op :
             llvm::make_filter_range(names, llvm::IsaPred<StringAttr>))
          matched += focusOnOp(cast<StringAttr>(op)) + " ";
    if (auto pass = step->getAttrOfType<StringAttr>("pass_name"))
      name = pass;
    focuses.push_back(focusFor(name));
  });
  // A schedule runs only on programs that have all that it matches.
  if (!StringRef(matched).trim().empty())
    focuses = {matched};
  return focusedOn(std::move(focuses));
}

} // namespace nform::fuzz
