#ifndef NFORM_NORMALFORMS_CERTIFY_CERTIFIER_H
#define NFORM_NORMALFORMS_CERTIFY_CERTIFIER_H

#include "normalforms/certify/Examples.h"

namespace nform::certify {
class Algebra;

/// A transform that applies term rules until none is left, and its promises.
struct RuleTransform {
  std::string name;
  Position position;
  std::vector<const Rule *> rules;
  std::vector<const Form *> required, established, preserved;
  /// The names of the ops of which it leaves none.
  std::vector<std::string> removed;
};

/// Certifies forms and transforms. Its functions throw an InputError for an
/// example that is not valid, or a rule with too many typings.
class Certifier {
public:
  /// Term rules are proved at `types`. If that is empty: at i1, i8, i16, i32,
  /// i64, index, f16, f32 and f64.
  Certifier(const Registry &registry, MLIRContext &context, Options options,
            ArrayRef<Type> types = {});
  ~Certifier();

  /// Tests structural rules on this too, besides the declared examples.
  void addExample(Example example) { examples.push_back(std::move(example)); }

  /// Says whether the form is sound, terminating, confluent and covering. The
  /// verdicts speak for the rules and predicates that it declares, and for how
  /// they go with those it inherits; the latter have their own certificates.
  Certificate certify(const Form &form);
  /// Says whether the rules are sound and terminating, and keep each promise. A
  /// promise that it can neither prove nor refute is undecided.
  Certificate certify(const RuleTransform &transform);

  /// A term that the rules of the two forms together rewrite for ever.
  std::optional<Finding> findLoop(const Form &a, const Form &b);

private:
  class FormCheck;

  const Registry &registry;
  Options options;
  std::unique_ptr<Algebra> algebra;
  std::vector<Example> examples;
  bool hasDeclaredExamples = false;
};

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_CERTIFIER_H
