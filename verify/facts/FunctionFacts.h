#ifndef NFORM_VERIFY_FACTS_FUNCTIONFACTS_H
#define NFORM_VERIFY_FACTS_FUNCTIONFACTS_H

#include "verify/facts/Facts.h"
#include "verify/facts/NestSlice.h"
#include "verify/model/Builder.h"

namespace nform {

/// Facts, read off the model of one function, or of a slice of it.
class FunctionFacts : public Facts {
public:
  FunctionFacts(isl::ctx ctx, Operation *function, const Options &options,
                bool argumentsMayAlias, const NestSlice *slice);
  /// Whether some code may touch any memory that has escaped.
  bool hasUnknownMemory() const;

  std::optional<Finding> whyNotAffine(Operation *op) override;
  unsigned depth(Operation *op) override { return scopeOf(op)->depth(); }
  isl::set instances(Operation *op) override;
  isl::set possiblePart(const isl::set &set) override {
    return parameters.possiblePart(set);
  }
  bool runsExactly(Operation *op) override { return scopeOf(op)->exact; }
  std::optional<isl::pw_aff> valueAt(Value value, Operation *at) override;
  std::vector<const MemoryAccess *> accesses(Operation *scope) override;
  std::vector<Dependence> conflicts(Operation *from, Operation *to,
                                    unsigned shared) override;
  std::vector<Dependence> dependences(Operation *from, Operation *to,
                                      unsigned shared) override;
  std::optional<Dependence> carriedBy(Operation *loop) override;
  std::vector<Finding> explain(const Dependence &dependence) override;
  std::string describe(Operation *op, const isl::set &instances) override;
  bool maySkip(Operation *op, Operation *before) override;
  Finding explainSkip(Operation *op, Operation *before) override;
  std::optional<Finding> findOverrun(Operation *op) override;
  bool staysInBounds(Operation *op) override;
  bool isInBoundsAt(Operation *load, Operation *before) override;
  std::optional<Finding> mayOverlap(Value a, Value b) override;

private:
  struct Entry : MemoryAccess {
    const model::Access *access;
  };
  void requireCovered(Operation *op) const;
  const model::Scope *scopeOf(Operation *op);
  bool mayAlias(const model::Access &a, const model::Access &b) const;
  std::optional<Dependence> conflict(const Entry &a, const Entry &b,
                                     unsigned shared);
  /// The part of a set on which the assumptions hold, in few parameters.
  isl::set possible(const isl::set &set);
  /// The instances of `before` in which `op` does not run, if isl can tell.
  std::optional<isl::set> skipping(Operation *op, Operation *before);
  poly::Sample example(const isl::set &set);
  static std::string iteration(ArrayRef<isl::val> coordinates);
  static std::string withSizes(const poly::Sample &sample);
  static std::string elementName(const model::Array &array,
                                 ArrayRef<isl::val> element);
  SmallVector<model::Access> footprint(Value memref);

  model::Parameters parameters;
  model::Model model;
  model::Builder builder;
  bool argumentsMayAlias;
  /// Null for all of the function.
  std::array<Operation *, 2> nests = {};
  /// The buffers that ops outside the nests make.
  DenseMap<const model::Array *, Operation *> allocations;
  std::deque<Entry> entries;
  /// The elements that two accesses share, before any order is put on them.
  DenseMap<std::pair<const Entry *, const Entry *>, poly::MaybeMap> meetings;
};

} // namespace nform

#endif // NFORM_VERIFY_FACTS_FUNCTIONFACTS_H
