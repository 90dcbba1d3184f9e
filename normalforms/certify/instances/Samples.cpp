#include "normalforms/certify/instances/Samples.h"

#include "rewrite/term/Match.h"
#include "support/Files.h"

#include <random>

namespace nform::certify {

ProgramInstance drawInstance(const TermPattern &pattern,
                             function_ref<unsigned(unsigned count)> draw,
                             ArrayRef<Type> elementTypes,
                             MLIRContext &context) {
  // Most ops need sizes that agree, so these come from a small pool.
  int64_t usual = 1 + draw(4);
  bool isCubic = draw(2);
  Valuation valuation{.constant = [&](unsigned, Type type) -> TypedAttr {
                        int64_t value = draw(3) ? draw(3) : usual;
                        if (type.isFloat())
                          return FloatAttr::get(type,
                                                static_cast<double>(value));
                        return IntegerAttr::get(
                            type, APInt(64, value).zextOrTrunc(bitWidth(type)));
                      },
                      .fixesLists = draw(4) != 0,
                      .vary = draw};
  if (draw(4))
    valuation.size = [&](unsigned, unsigned) -> int64_t {
      return isCubic || draw(2) ? usual : draw(5);
    };
  return instantiate(
      pattern, {draw, 1 + draw(4), elementTypes, nullptr, &valuation}, context);
}

void forSomeMatches(const TermPattern &pattern, ArrayRef<Type> elementTypes,
                    MLIRContext &context,
                    function_ref<bool(ProgramInstance &)> visit) {
  constexpr unsigned maxDraws = 4000, maxMatches = 24;
  std::minstd_rand random(std::hash<std::string>()(pattern.text));
  auto draw = [&](unsigned count) -> unsigned {
    return (random() >> 8) % count;
  };
  Workspace workspace({});
  llvm::StringSet<> seen;
  for (unsigned i = 0; i < maxDraws && seen.size() < maxMatches; ++i)
    if (ProgramInstance made =
            drawInstance(pattern, draw, elementTypes, context);
        made && matches(pattern, made.root, workspace) &&
        seen.insert(printOp(made.function)).second && !visit(made))
      return;
}

} // namespace nform::certify
