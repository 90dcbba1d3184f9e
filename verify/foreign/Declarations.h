#ifndef NFORM_VERIFY_FOREIGN_DECLARATIONS_H
#define NFORM_VERIFY_FOREIGN_DECLARATIONS_H

#include "rewrite/Registry.h"

/// What users say of another compiler's ops, memory spaces and passes, in a
/// `.nf` file. All of it is trusted, and listed in the proofs that use it.
namespace nform {

/// A name for some of an op's operands or results.
struct ValueGroup {
  /// Without the `%`.
  std::string name;
  bool isVariadic = false;
};

/// Lines of MLIR, in which the op's types and attributes are filled in.
struct OpTemplate {
  std::string text;
  Position position;
};

struct OpDeclaration {
  enum Kind {
    /// It only has attributes to adapt.
    Plain,
    /// It touches no memory but `reads` and `writes`.
    Effects,
    /// It is equal to `body`.
    Means,
    /// It gives an input of the function, which `keys` tell from the others.
    Source,
    /// It gives the place of this run in a grid of parallel runs, or the size
    /// of the grid, along the axis in the attribute `keys[0]`.
    GridIndex,
    GridSize,
    /// It states the sizes of that grid: those in the attribute `keys[0]`,
    /// with `sizes` for the dynamic ones.
    Grid,
    /// It stands beside the functions, and is no part of the program.
    Metadata,
  };

  /// The attributes without those to ignore, and with integers retyped.
  DictionaryAttr adapt(DictionaryAttr attributes) const;
  /// What a proof lists if it has used this.
  std::string assumption() const;
  std::string assumptionOnAttributes() const;

  std::string name;
  Position position;
  Kind kind = Plain;
  std::vector<ValueGroup> operands, results;
  /// Whether the op is read as one op for each operand and its result.
  bool isForEach = false;
  /// Groups of operands.
  std::vector<std::string> reads, writes;
  std::string sizes, offset;
  /// Attributes.
  std::vector<std::string> keys;
  std::string alignment;
  /// Each says nothing if it is printed so. `...` at the end is any text.
  std::map<std::string, std::string, std::less<>> ignored;
  /// Each is an integer, which has this many bits in MLIR 22.
  std::map<std::string, unsigned, std::less<>> widths;
  std::optional<OpTemplate> body;
  /// How a function of `Declarations::abi` computes a source.
  std::optional<OpTemplate> lowered;
};

/// The one signature that a compiler gives its functions in the LLVM dialect.
struct AbiDeclaration {
  std::string name;
  Position position;
  std::vector<ValueGroup> arguments;
  /// What such a function returns, if anything.
  std::optional<int64_t> status;
};

struct Declarations {
  /// Has `registry` collect them as it loads files.
  static void reserveKeywords(Registry &registry);
  /// Null if it has none. Throws an InputError at the first mistake.
  static std::shared_ptr<const Declarations> of(const Registry &registry);

  struct Named {
    std::string name;
    Position position;
  };

  NameTable<OpDeclaration> ops{"declaration of an op"};
  /// Attributes that are memory spaces like the default one.
  NameTable<Named> spaces{"declaration of a memory space"};
  /// Passes that replace functions by approximations.
  NameTable<Named> approximations{"declaration of a pass"};
  std::optional<AbiDeclaration> abi;
  /// Each declaration with its place, for the key of a cache.
  std::vector<std::string> texts;
};

/// "`what` (file:line)", for a list of assumptions.
std::string declaredAt(const Twine &what, const Position &position);

} // namespace nform

#endif // NFORM_VERIFY_FOREIGN_DECLARATIONS_H
