#include "verify/refute/WitnessFile.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "mlir/AsmParser/AsmParser.h"

namespace nform {

using namespace search;
namespace json = llvm::json;

static constexpr StringLiteral witnessFormat = "nform-witness";
static constexpr int64_t witnessVersion = 1;
static constexpr StringLiteral aspectNames[] = {"undefined", "identity", "form",
                                                "value"};
/// At 8 bytes each.
static constexpr int64_t maxWitnessCells = static_cast<int64_t>(1) << 28;

/// Each element is a literal, and a run of equal ones is `N * literal`.
static void writeContents(json::OStream &out, const Input::Contents &contents) {
  ArrayRef<int64_t> rest = contents.bits;
  while (!rest.empty()) {
    size_t run =
        rest.take_while([&](int64_t b) { return b == rest[0]; }).size();
    out.value((run > 1 ? std::to_string(run) + " * " : "") +
              formatBits(contents.element, rest[0]));
    rest = rest.drop_front(run);
  }
}

std::string WitnessFile::serialize() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, 1);
  auto numbers = [&](StringRef key, ArrayRef<int64_t> values) {
    out.attributeBegin(key);
    out.rawValue(formatIndices(values));
    out.attributeEnd();
  };
  auto writeArgument = [&](Type type, const Input::Argument &argument) {
    if (argument.buffer < 0) {
      out.attribute("type", formatv("{0}", type).str());
      out.attribute("value", formatBits(type, argument.bits));
      return;
    }
    out.attribute("buffer", argument.buffer);
    out.attribute("origin", argument.layout.origin);
    out.attribute("offset", argument.layout.offset - argument.layout.origin);
    numbers("sizes", argument.layout.sizes);
    numbers("strides", argument.layout.strides);
  };
  out.object([&] {
    out.attribute("format", witnessFormat);
    out.attribute("version", witnessVersion);
    out.attribute("function", jsonText(function));
    out.attributeObject("difference", [&] {
      out.attribute("aspect", aspectNames[difference.aspect]);
      out.attribute("output", jsonText(difference.output));
      out.attribute("counterpart", jsonText(difference.counterpart));
      numbers("indices", difference.indices);
      out.attribute("before", jsonText(difference.before));
      out.attribute("after", jsonText(difference.after));
    });
    if (slice)
      out.attributeObject("slice", [&] {
        numbers("pinned", llvm::to_vector_of<int64_t>(slice->pinned));
        out.attributeArray("positions", [&] {
          for (const std::vector<int64_t> &positions : slice->positions)
            out.rawValue(formatIndices(positions));
        });
      });
    out.attribute("reversed", input.reversed);
    out.attribute("external_seed", std::to_string(input.seed));
    out.attribute("externals_write", input.externalsWrite);
    out.attributeArray("arguments", [&] {
      for (size_t i = 0; i < types.size(); ++i)
        out.object([&] { writeArgument(types[i], input.arguments[i]); });
    });
    out.attributeArray("buffers", [&] {
      for (const Input::Contents &contents : input.buffers)
        out.object([&] {
          out.attribute("type", formatv("{0}", contents.element).str());
          if (!contents.global.empty())
            out.attribute("global", jsonText(contents.global));
          out.attributeArray("elements", [&] { writeContents(out, contents); });
        });
    });
  });
  return text + "\n";
}

namespace {

/// A value in a witness file, and the way to it.
struct Field {
  [[noreturn]] void reject(const Twine &why) const {
    throw InputError(Position(file.str()),
                     "this is no witness file: " +
                         (path.empty() ? "its content" : path) + " " + why);
  }
  template <typename T>
  T require(T found, StringRef kind) const {
    if (!found)
      reject("is not " + kind);
    return found;
  }
  bool has(StringRef key) const {
    return require(value.getAsObject(), "an object")->get(key);
  }
  Field operator[](StringRef key) const {
    if (!has(key))
      reject("has no \"" + key + "\"");
    return {*value.getAsObject()->get(key),
            (path.empty() ? "" : path + ".") + key.str(), file};
  }
  void forEach(function_ref<void(const Field &)> visit) const {
    for (auto [i, item] :
         llvm::enumerate(*require(value.getAsArray(), "a list")))
      visit({item, path + "[" + std::to_string(i) + "]", file});
  }
  StringRef text() const { return *require(value.getAsString(), "a string"); }
  bool flag() const { return *require(value.getAsBoolean(), "true or false"); }
  int64_t number() const {
    int64_t found = *require(value.getAsInteger(), "an integer");
    if (!llvm::isInt<50>(found))
      reject("is out of range");
    return found;
  }
  Shape numbers() const {
    Shape all;
    forEach([&](const Field &item) { all.push_back(item.number()); });
    return all;
  }
  Type type(MLIRContext &context) const {
    ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
    Type parsed = llvm::all_of(text(), llvm::isAlnum) && !text().empty()
                      ? parseType(text(), &context)
                      : Type();
    require(parsed && isScalarType(parsed), "an integer, index or float type");
    return parsed;
  }
  int64_t bits(Type type, StringRef literal) const {
    return *require(parseBits(type, literal), "a value of its type");
  }

  const json::Value &value;
  std::string path;
  StringRef file;
};

} // namespace

static Input::Contents readContents(const Field &field, int64_t &cellsLeft,
                                    MLIRContext &context) {
  Input::Contents contents{field["type"].type(context)};
  if (field.has("global"))
    contents.global = field["global"].text();
  field["elements"].forEach([&](const Field &item) {
    auto [count, literal] = item.text().split(" * ");
    int64_t run = 1;
    if (literal.empty())
      literal = count;
    else if (count.getAsInteger(10, run) || run < 1)
      item.reject("has no count before its '*'");
    if (run > cellsLeft)
      item.reject("makes the input too large");
    cellsLeft -= run;
    contents.bits.insert(contents.bits.end(), run,
                         item.bits(contents.element, literal));
  });
  return contents;
}

static Difference readDifference(const Field &field) {
  const auto *aspect = llvm::find(aspectNames, field["aspect"].text());
  field["aspect"].require(aspect != std::end(aspectNames), "a known aspect");
  return {Difference::Aspect(aspect - aspectNames),
          field["output"].text().str(),
          field["counterpart"].text().str(),
          field["indices"].numbers(),
          field["before"].text().str(),
          field["after"].text().str()};
}

static WitnessFile::Slice readSlice(const Field &field,
                                    const WitnessFile &file) {
  const Input &input = file.input;
  WitnessFile::Slice slice;
  field["pinned"].forEach([&](const Field &item) {
    uint64_t i = item.number();
    item.require(i < input.arguments.size() && input.arguments[i].buffer < 0 &&
                     file.types[i].isIntOrIndex(),
                 "the position of an integer argument");
    slice.pinned.push_back(i);
  });
  field["positions"].forEach([&](const Field &item) {
    Shape positions = item.numbers();
    slice.positions.emplace_back(positions.begin(), positions.end());
  });
  field["positions"].require(
      llvm::equal(slice.positions, input.buffers,
                  [](const auto &positions, const Input::Contents &contents) {
                    return positions.size() == contents.bits.size();
                  }),
      "one position for each element");
  return slice;
}

/// LLVM's parser recurses once for each open bracket.
static bool nestsDeeply(StringRef text) {
  constexpr int maxDepth = 64;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= maxDepth; ++i)
    if (inString && text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      inString = !inString;
    else if (!inString)
      depth +=
          StringRef("[{").contains(text[i]) - StringRef("]}").contains(text[i]);
  return depth > maxDepth;
}

WitnessFile WitnessFile::parse(StringRef text, StringRef path,
                               MLIRContext &context) {
  text.consume_front("\xEF\xBB\xBF");
  if (nestsDeeply(text))
    Field{nullptr, "", path}.reject("nests too deeply");
  llvm::Expected<json::Value> parsed = json::parse(text);
  if (!parsed)
    Field{nullptr, "", path}.reject("is not JSON: " +
                                    llvm::toString(parsed.takeError()));
  Field root{*parsed, "", path};
  root["format"].require(root["format"].text() == witnessFormat,
                         "\"nform-witness\"");
  if (int64_t version = root["version"].number(); version != witnessVersion)
    throw InputError(Position(path.str()),
                     "this witness has version " + Twine(version) +
                         ", and this nform reads version " +
                         Twine(witnessVersion));

  WitnessFile file{root["function"].text().str()};
  file.difference = readDifference(root["difference"]);
  Input &input = file.input;
  input.reversed = root["reversed"].flag();
  input.externalsWrite = root["externals_write"].flag();
  root["external_seed"].require(
      !root["external_seed"].text().getAsInteger(10, input.seed), "a number");
  int64_t cellsLeft = maxWitnessCells;
  root["buffers"].forEach([&](const Field &field) {
    input.buffers.push_back(readContents(field, cellsLeft, context));
  });
  root["arguments"].forEach([&](const Field &field) {
    if (!field.has("buffer")) {
      Type type = file.types.emplace_back(field["type"].type(context));
      input.arguments.push_back(
          {field["value"].bits(type, field["value"].text())});
      return;
    }
    int64_t buffer = field["buffer"].number(),
            origin = field["origin"].number();
    field["buffer"].require(static_cast<uint64_t>(buffer) <
                                input.buffers.size(),
                            "the position of a buffer");
    file.types.push_back(input.buffers[buffer].element);
    input.arguments.push_back(
        {0,
         static_cast<int>(buffer),
         {origin, origin + field["offset"].number(), field["sizes"].numbers(),
          field["strides"].numbers()}});
  });
  if (root.has("slice"))
    file.slice = readSlice(root["slice"], file);
  return file;
}

WitnessFile WitnessFile::read(StringRef path, MLIRContext &context) {
  return parse(readFile(path)->getBuffer(), path, context);
}

} // namespace nform
