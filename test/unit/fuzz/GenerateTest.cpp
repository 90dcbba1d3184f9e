#include "fuzz/generate/Generate.h"
#include "lowering/Register.h"
#include "normalforms/Builtin.h"
#include "rewrite/Engine.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "support/InputError.h"
#include "test/unit/verify/Fixture.h"
#include "verify/interp/Interpreter.h"
#include "verify/semantics/Semantics.h"

#include <rapidcheck.h>

namespace nform::fuzz {
namespace {

class Generate : public WithModules {
protected:
  Generate() {
    DialectRegistry registry;
    registerScheduleOps(registry);
    registerLowering(registry);
    context.appendDialectRegistry(registry);
  }

  /// Fails unless the program is valid, and runs to its end on all its sizes.
  OwningOpRef<ModuleOp> expectDefined(const GeneratedSample &sample,
                                      uint64_t seed) {
    auto module = parseSourceString<ModuleOp>(sample.payload, &context);
    EXPECT_TRUE(module) << sample.payload;
    EXPECT_FALSE(sample.sizes.empty());
    if (!module)
      return ModuleOp::create(UnknownLoc::get(&context));
    auto function = module->lookupSymbol<func::FuncOp>(sample.entry);
    interp::Interpreter interpreter(function);
    for (const Sizes &sizes : sample.sizes) {
      interp::Input input = makeInput(function, sizes, seed++);
      EXPECT_FALSE(input.misfit(function.getArgumentTypes()));
      if (auto stop = interpreter.run(input, {}).stop)
        ADD_FAILURE() << stop->message << "\n" << sample.payload;
    }
    return module;
  }

  /// Whether `rule` is used in normalizing one of the first programs for it.
  bool fires(const Form &form, const Rule &rule) {
    Generator programs = programsFor(rule, context);
    return llvm::any_of(llvm::seq(400), [&](int seed) {
      GeneratedSample sample = generate(programs, seed);
      OwningOpRef<ModuleOp> module = expectDefined(sample, seed);
      Options options;
      options.mayAlias = sample.mayAlias;
      Workspace workspace(options);
      bool isUsed = false;
      auto stopAtUse = [&](const RewriteStep &step, Operation *) {
        isUsed |= step.rule == &rule;
        return isUsed ? std::optional(Finding::error({}, "used"))
                      : std::nullopt;
      };
      std::ignore =
          normalize(*module, form, workspace,
                    {.validate = stopAtUse, .restoreOnFailure = false});
      return isUsed;
    });
  }
};

TEST_F(Generate, ProgramsAreDefinedAndVaried) {
  std::set<std::string> texts, ops;
  std::set<StringRef> features;
  constexpr unsigned count = 3000;
  for (unsigned seed = 0; seed < count; ++seed) {
    GeneratedSample sample = generate(anyProgram(), seed);
    expectDefined(sample, seed)->walk([&](Operation *op) {
      ops.insert(op->getName().getStringRef().str());
    });
    texts.insert(sample.payload);
    features.insert(sample.features.begin(), sample.features.end());
  }
  EXPECT_GT(texts.size(), count * 0.97);
  EXPECT_GT(ops.size(), 200U);
  for (StringRef feature :
       {"bound.triangular", "loop.strided", "loop.min-bound", "control.carried",
        "statement.if", "statement.view", "size.dynamic", "size.zero",
        "flags.overflow", "constant.edge", "map.partial-output",
        "transfer.overhang"})
    EXPECT_TRUE(features.contains(feature)) << feature.str();
}

/// A campaign says nothing about the semantics of an op that no program holds.
TEST_F(Generate, MakesTheOpsThatTheProverKnows) {
  context.loadAllAvailableDialects();
  std::set<std::string> missing;
  for (const std::string &name : model::modelledOps(context))
    if (!StringRef(name).starts_with("gpu.") &&
        !StringRef(name).starts_with("linalg.") &&
        !StringRef(name).starts_with("llvm.") &&
        !OperationName(name, &context).hasTrait<OpTrait::IsTerminator>())
      missing.insert(name);
  for (const auto &[programs, count] :
       {std::pair(anyProgram(), 20'000U),
        {programsForPipeline("convert-complex-to-standard"), 2'000U},
        {programsForPipeline("convert-vector-to-llvm"), 500U}})
    for (unsigned seed = 0; seed < count; ++seed)
      parse(generate(programs, seed).payload)->walk([&](Operation *op) {
        missing.erase(op->getName().getStringRef().str());
      });
  // docs/generators.md names these as limits.
  EXPECT_EQ(
      llvm::join(missing, " "),
      "arith.scaling_extf arith.scaling_truncf bufferization.dealloc "
      "bufferization.dealloc_tensor bufferization.to_buffer "
      "bufferization.to_tensor "
      "builtin.unrealized_conversion_cast complex.abs complex.angle "
      "complex.cos complex.div complex.exp complex.log complex.pow "
      "complex.sin complex.sqrt complex.tan complex.tanh "
      "memref.extract_aligned_pointer_as_index tensor.rank vector.type_cast");
}

TEST_F(Generate, TheSizesMatter) {
  unsigned undefined = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    GeneratedSample sample = generate(anyProgram(), seed);
    OwningOpRef<ModuleOp> module = parse(sample.payload);
    auto function = module->lookupSymbol<func::FuncOp>(sample.entry);
    for (ArgumentSize &size : sample.sizes[0])
      size.shape.assign(size.shape.size(), 1);
    undefined += interp::Interpreter(function)
                     .run(makeInput(function, sample.sizes[0], 0), {})
                     .stop.has_value();
  }
  EXPECT_GT(undefined, 20U);
}

TEST_F(Generate, ASeedOrARecordFixesTheProgram) {
  for (const Generator &generator : {anyProgram(), anySchedule()})
    for (unsigned seed = 0; seed < 100; ++seed) {
      GeneratedSample first = generate(generator, seed);
      for (const GeneratedSample &again :
           {generate(generator, seed), replay(generator, first.record)})
        EXPECT_EQ(again.payload + again.schedule,
                  first.payload + first.schedule);
    }
}

TEST_F(Generate, AnyRecordGivesADefinedProgram) {
  expectDefined(replay(anyProgram(), {}), 0);
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::vector<uint32_t> record = generate(anyProgram(), seed).record;
    record.erase(record.begin() +
                 static_cast<int>(interp::mix(seed, 0) % record.size()));
    record[interp::mix(seed, 1) % record.size()] = seed;
    expectDefined(replay(anyProgram(), record), seed);
  }
}

TEST_F(Generate, WeightsSteer) {
  auto countWith = [](double weight) {
    Weights weights = {{"statement.if", weight}};
    return llvm::count_if(llvm::seq(300), [&](int seed) {
      return llvm::is_contained(generate(anyProgram(), seed, weights).features,
                                "statement.if");
    });
  };
  EXPECT_EQ(countWith(0), 0);
  EXPECT_GT(countWith(1), 0);
  EXPECT_GT(countWith(30), 2 * countWith(1));
}

TEST_F(Generate, RapidCheckDrawsPrograms) {
  auto isDefined = [&] {
    GeneratedSample sample =
        *arbitrary(programsForPipeline("affine-loop-tile"));
    auto module = parseSourceString<ModuleOp>(sample.payload, &context);
    auto function = module->lookupSymbol<func::FuncOp>(sample.entry);
    interp::Input input = makeInput(function, sample.sizes[0], /*seed=*/1);
    RC_ASSERT(!interp::Interpreter(function).run(input, {}).stop);
  };
  EXPECT_TRUE(rc::check(isDefined));
}

TEST_F(Generate, RapidCheckShrinksPrograms) {
  auto hasLoop = [](const GeneratedSample &sample) {
    return StringRef(sample.payload).contains("affine.for");
  };
  rc::Gen<GeneratedSample> programs = arbitrary(anyProgram());
  uint64_t seed = 0;
  for (GeneratedSample large;
       !hasLoop(large) || StringRef(large.payload).count('\n') < 25;)
    large = programs(rc::Random(++seed), 100).value();
  GeneratedSample small =
      rc::shrinkable::findLocalMin(programs(rc::Random(seed), 100), hasLoop)
          .first;
  expectDefined(small, 0);
  EXPECT_LT(StringRef(small.payload).count('\n'), 12U) << small.payload;
}

TEST_F(Generate, EachBuiltinRuleFires) {
  std::set<const Rule *> seen;
  for (const Form &form : builtinRegistry().forms.all())
    for (const Rule *rule : form.rules)
      if (seen.insert(rule).second)
        EXPECT_TRUE(fires(form, *rule)) << rule->name;
}

TEST_F(Generate, ProgramsInAFormAreInIt) {
  for (StringRef name : {"folded", "perfect-nest", "generic", "bufferized"}) {
    const Form &form = builtinRegistry().forms.get(name);
    Generator programs = programsIn(form, context, {});
    for (unsigned seed = 0; seed < 8; ++seed) {
      Workspace workspace({});
      OwningOpRef<ModuleOp> module =
          expectDefined(generate(programs, seed), seed);
      EXPECT_EQ(check(*module, form, workspace).outcome, Outcome::Passed)
          << name.str();
    }
  }
}

TEST_F(Generate, EachContractHasValidSteps) {
  ContractTable contracts = loadContracts(builtinRegistry());
  for (const Contract *contract : contracts.all()) {
    Generator steps = stepsOf(*contract);
    ASSERT_TRUE(steps) << contract->name;
    for (unsigned seed = 0; seed < 3; ++seed) {
      GeneratedSample sample = generate(steps, seed);
      expectDefined(sample, seed);
      EXPECT_TRUE(StringRef(sample.schedule).contains(contract->name))
          << contract->name;
      EXPECT_TRUE(parseSourceString<ModuleOp>(sample.schedule, &context))
          << sample.schedule;
    }
  }
}

TEST_F(Generate, RandomSchedulesAreValid) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    GeneratedSample sample = generate(anySchedule(), seed);
    EXPECT_TRUE(parseSourceString<ModuleOp>(sample.schedule, &context))
        << sample.schedule;
  }
}

TEST_F(Generate, MutantsDifferAndAreDefined) {
  OwningOpRef<ModuleOp> gemm =
      readModule("examples/kernels/affine/gemm.mlir", context);
  Generator mutants = mutationsOf(*gemm, {});
  std::set<std::string> texts;
  for (unsigned seed = 0; seed < 40; ++seed) {
    GeneratedSample sample = generate(mutants, seed);
    expectDefined(sample, seed);
    texts.insert(sample.payload);
  }
  EXPECT_GT(texts.size(), 25U);
}

TEST_F(Generate, AFunctionThatIsNeverDefinedHasNoMutants) {
  OwningOpRef<ModuleOp> module = parse(R"(
    func.func @f(%x: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %y = arith.divui %x, %zero : i32
      return %y : i32
    })");
  EXPECT_THROW(mutationsOf(*module, {}), InputError);
}

} // namespace
} // namespace nform::fuzz
