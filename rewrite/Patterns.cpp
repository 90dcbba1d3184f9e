#include "rewrite/Patterns.h"

#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace nform {
namespace {

/// Patterns belong to an MLIR context, which a rule does not.
class FrozenPatterns : public Memo {
public:
  struct Entry {
    explicit Entry(RewritePatternSet &&set)
        : patterns(std::move(set)), applicator(patterns) {
      applicator.applyDefaultCostModel();
    }
    FrozenRewritePatternSet patterns;
    PatternApplicator applicator;
  };

  explicit FrozenPatterns(const Options &) {}

  llvm::StringMap<std::unique_ptr<Entry>> byRule;
};

} // namespace

Rule makePatternRule(std::string name, std::string summary,
                     std::function<void(RewritePatternSet &)> populate) {
  auto apply = [name, populate = std::move(populate)](Operation *op,
                                                      RewriterBase &rewriter,
                                                      Workspace &workspace) {
    auto &entry = workspace.get<FrozenPatterns>().byRule[name];
    if (!entry) {
      RewritePatternSet set(op->getContext());
      populate(set);
      entry = std::make_unique<FrozenPatterns::Entry>(std::move(set));
    }
    // A pattern at a function could replace it, and so leave the scope.
    if (op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return RuleResult::noMatch();
    PatternRewriter patternRewriter(op->getContext());
    patternRewriter.setListener(rewriter.getListener());
    return succeeded(entry->applicator.matchAndRewrite(op, patternRewriter))
               ? RuleResult::applied()
               : RuleResult::noMatch();
  };
  return {std::move(name), std::move(summary), {}, apply};
}

} // namespace nform
