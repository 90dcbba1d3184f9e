#ifndef NFORM_REWRITE_REGISTRY_H
#define NFORM_REWRITE_REGISTRY_H

#include "nform/Form.h"
#include "rewrite/language/Lexer.h"
#include "support/InputError.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace nform {

/// Records of one kind, by name. A record keeps its address for as long as the
/// table lives, also when the table is moved.
template <typename T>
class NameTable {
public:
  explicit NameTable(StringRef kind) : kind(kind) {}
  NameTable(NameTable &&) noexcept = default;
  NameTable &operator=(NameTable &&) noexcept = default;

  /// Throws an InputError at `where` if the name is taken.
  T &add(T record, const Position &where = {}) {
    std::string name = record.name;
    auto [entry, isNew] = records.try_emplace(name, std::move(record));
    if (!isNew)
      throw InputError(where, taken(name));
    return entry->second;
  }

  /// Null if there is none.
  const T *find(StringRef name) const {
    auto entry = records.find(name);
    return entry == records.end() ? nullptr : &entry->second;
  }

  /// Throws an InputError at `where` if there is none.
  const T &get(StringRef name, const Position &where = {}) const {
    if (const T *record = find(name))
      return *record;
    throw InputError(where, unknown(name));
  }

  /// The same, for a higher layer to add to.
  T &edit(StringRef name) { return const_cast<T &>(get(name)); }

  /// A function that removes the records that are added after this call.
  std::function<void()> checkpoint() {
    llvm::StringSet<> names;
    names.insert_range(llvm::make_first_range(records));
    return [this, names] {
      std::erase_if(records, [&](const auto &entry) {
        return !names.contains(entry.first);
      });
    };
  }

  /// The records, ordered by name.
  auto all() const { return llvm::make_second_range(records); }

  /// The message for a name that is not here. It suggests the nearest one.
  std::string unknown(StringRef name) const {
    auto names = llvm::to_vector(llvm::map_range(
        records, [](const auto &entry) { return entry.first; }));
    return ("unknown " + kind + " '" + name + "'" + suggestName(name, names))
        .str();
  }
  /// The message for a name that is here already.
  std::string taken(StringRef name) const {
    return ("there is already a " + kind + " named '" + name + "'").str();
  }

private:
  StringRef kind;
  std::map<std::string, T, std::less<>> records;
};

/// A family of rules that take a text, as in `use pass "cse"`.
struct RuleFamily {
  std::string name;
  /// Makes the rule for `argument`, with the given name. Throws an InputError
  /// if there is none. The context may be null.
  std::function<Rule(const std::string &name, StringRef argument,
                     MLIRContext *)>
      make;
};

/// Everything that a `.nf` file can name, and all that such files declared.
struct Registry {
  const Predicate *add(Predicate record) {
    return &predicates.add(std::move(record));
  }
  const Rule *add(Rule record) { return &rules.add(std::move(record)); }
  const Measure *add(Measure record) {
    return &measures.add(std::move(record));
  }
  const Form *add(Form record) { return &forms.add(std::move(record)); }

  NameTable<Predicate> predicates{"predicate"};
  NameTable<Rule> rules{"rule"};
  NameTable<Measure> measures{"measure"};
  NameTable<Form> forms{"form"};
  NameTable<RuleFamily> families{"kind of rule"};

  /// Makes a rule prove each of its uses. The loader passes it each rule that
  /// is not trusted.
  std::function<Rule(Rule)> validated;

  /// Declarations that a higher layer reads, by keyword. Once a keyword has an
  /// entry, each `KEYWORD ... { ... }` in a loaded file adds a lexer to it that
  /// stands just after the keyword.
  std::map<std::string, std::vector<Lexer>, std::less<>> extensions;
};

} // namespace nform

#endif // NFORM_REWRITE_REGISTRY_H
