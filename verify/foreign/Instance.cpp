#include "verify/foreign/Instance.h"

#include "support/Files.h"
#include "support/Validity.h"
#include "verify/foreign/Reader.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::foreign {

using Groups = llvm::MapVector<StringRef, SmallVector<Value>>;

/// Nothing unless the counts fit.
static std::optional<Groups> splitValues(ValueRange all,
                                         ArrayRef<ValueGroup> groups,
                                         DenseI32ArrayAttr segments) {
  size_t variadic =
      llvm::count_if(groups, std::mem_fn(&ValueGroup::isVariadic));
  bool isSegmented = segments && segments.size() == std::ssize(groups);
  if (!isSegmented && (variadic > 1 || all.size() + variadic < groups.size()))
    return std::nullopt;
  size_t spare = all.size() + variadic - groups.size();
  Groups named;
  for (auto [i, group] : llvm::enumerate(groups)) {
    size_t count = isSegmented ? segments[i] : group.isVariadic ? spare : 1;
    if (count > all.size() || (count != 1 && !group.isVariadic))
      return std::nullopt;
    named[group.name] = llvm::to_vector(all.take_front(count));
    all = all.drop_front(count);
  }
  return all.empty() || groups.empty() ? std::optional(named) : std::nullopt;
}

Instance::Instance(Operation *op, const OpDeclaration &declaration)
    : op(op), declaration(declaration) {
  if (declaration.isForEach) {
    if (op->getNumOperands() != op->getNumResults())
      refuse("it has not as many results as operands");
    return;
  }
  auto given =
      splitValues(op->getOperands(), declaration.operands,
                  op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes"));
  auto made = splitValues(op->getResults(), declaration.results, nullptr);
  if (!given || !made)
    refuse(formatv("it has {0} operands and {1} results", op->getNumOperands(),
                   op->getNumResults()));
  values = *given;
  results = *made;
}

void Instance::refuse(const Twine &why) const {
  throw InputError(
      Finding::warning(op->getLoc(),
                       "'" + ownNameOf(op) +
                           "' does not fit its declaration: " + why)
          .addNote(declaration.position, "it is declared here"));
}

Attribute Instance::attribute(StringRef name) const {
  Attribute found = op->getAttr(name);
  if (!found)
    refuse("it has no attribute '" + name + "'");
  auto list = dyn_cast<ArrayAttr>(found);
  return position && list && list.size() == op->getNumResults()
             ? list[*position]
             : found;
}

int64_t Instance::integer(StringRef name) const {
  auto number = dyn_cast<IntegerAttr>(attribute(name));
  if (!number || !number.getValue().isSignedIntN(64))
    refuse("its attribute '" + name + "' is no integer");
  return number.getValue().getSExtValue();
}

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

static StringRef consumeName(StringRef &text) {
  StringRef name = text.take_while(isNameCharacter);
  text = text.drop_front(name.size());
  return name;
}

/// `name`; `name.field = default` for what follows `field =` in its text; or
/// `name ? a, b, c` for the choice that it numbers.
static std::string attributeText(const Instance &instance, StringRef wanted) {
  if (auto [key, list] = wanted.split('?'); !list.empty()) {
    auto choices = llvm::to_vector(llvm::split(list, ','));
    auto chosen = static_cast<size_t>(instance.integer(key.trim()));
    if (chosen >= choices.size())
      instance.refuse("there is no choice for its '" + key.trim() + "'");
    return choices[chosen].trim().str();
  }
  auto [path, fallback] = wanted.split('=');
  auto [name, field] = path.trim().split('.');
  if (wanted.contains('=') && !instance.op->hasAttr(name))
    return fallback.trim().str();
  Attribute attribute = instance.attribute(name);
  if (field.empty()) {
    auto number = dyn_cast<IntegerAttr>(attribute);
    return number ? llvm::toString(number.getValue(), 10,
                                   number.getValue().getBitWidth() > 1)
                  : formatv("{0}", attribute).str();
  }
  if (auto list = dyn_cast<ArrayAttr>(attribute); list && list.size() > 1)
    instance.refuse("its attribute '" + name + "' has several elements");
  std::string text = formatv("{0}", attribute);
  for (StringRef rest = text; !rest.empty();) {
    StringRef word = consumeName(rest);
    if (word == field && rest.consume_front(" = "))
      return rest.take_front(rest.find_first_of(",>]}")).str();
    rest = rest.drop_front(word.empty());
  }
  if (!wanted.contains('='))
    instance.refuse("its attribute '" + name + "' has no '" + field + "'");
  return fallback.trim().str();
}

namespace {
/// The names and types that a group stands for in the lines.
struct Spelling {
  SmallVector<std::string> names, types;
};
} // namespace

static Spelling spell(StringRef name, ArrayRef<Value> group, Type type) {
  Spelling spelling;
  for (auto [i, value] : llvm::enumerate(group)) {
    spelling.names.push_back(
        formatv(group.size() == 1 ? "%{0}" : "%{0}.{1}", name, i));
    spelling.types.push_back(formatv("{0}", type ? type : value.getType()));
  }
  return spelling;
}

static std::string fillIn(StringRef text, const Instance &instance,
                          const llvm::StringMap<Spelling> &groups) {
  std::string lines;
  while (!text.empty()) {
    StringRef rest = text;
    bool wantsType = rest.consume_front("type(%");
    if (wantsType || rest.consume_front("%")) {
      auto group = groups.find(consumeName(rest));
      if (group != groups.end() && (!wantsType || rest.consume_front(")"))) {
        const Spelling &spelling = group->second;
        lines += llvm::join(wantsType ? spelling.types : spelling.names, ", ");
        // An op that has no results assigns to nothing.
        text = spelling.names.empty() && rest.ltrim(' ').starts_with("=")
                   ? rest.split('=').second
                   : rest;
        continue;
      }
    } else if (rest.consume_front("${")) {
      lines += attributeText(instance, rest.split('}').first);
      text = rest.split('}').second;
      continue;
    } else if (rest.consume_front("$")) {
      lines += attributeText(instance, consumeName(rest));
      text = rest;
      continue;
    }
    size_t length = text.starts_with("//") ? text.find('\n') : 1;
    lines += text.take_front(length);
    text = text.substr(length);
  }
  return lines;
}

SmallVector<Value> Instance::build(OpBuilder &builder, const OpTemplate &body,
                                   Type resultType) const {
  llvm::StringMap<Spelling> groups;
  SmallVector<std::string> arguments;
  SmallVector<Value> given;
  for (const auto &[name, group] : values) {
    const Spelling &spelling = groups[name] = spell(name, group, nullptr);
    for (auto [value, type] : llvm::zip(spelling.names, spelling.types))
      arguments.push_back(formatv("{0}: {1}", value, type));
    given.append(group);
  }
  Spelling returned;
  for (const auto &[name, group] : results) {
    Spelling spelling = spell(name, group, resultType);
    returned.names.append(spelling.names);
    returned.types.append(spelling.types);
    groups.try_emplace(name, spelling);
  }
  if (returned.names.size() != (position ? 1 : op->getNumResults()))
    refuse("its results have no names");
  std::string text = formatv(
      "{0}func.func @lines({1}) -> ({2}) {{{3}\n\"func.return\"({4}) : ({2}) "
      "-> ()}",
      std::string(body.position.line - 1, '\n'), llvm::join(arguments, ", "),
      llvm::join(returned.types, ", "), fillIn(body.text, *this, groups),
      llvm::join(returned.names, ", "));

  OwningOpRef<ModuleOp> module;
  std::optional<Finding> mistake;
  try {
    module = parseUnverified(
        llvm::MemoryBuffer::getMemBufferCopy(text, body.position.file),
        *op->getContext());
    mistake = errorOf(op->getContext(),
                      [&] { return verify(&module->getBody()->front()); });
  } catch (const InputError &error) {
    mistake = error.finding;
  }
  if (mistake)
    refuse(formatv("line {0} of it gives: {1}", mistake->position.line,
                   mistake->message));
  Region &region = module->getBody()->front().getRegion(0);
  if (!region.hasOneBlock())
    refuse("its lines must be one block");
  region.walk([&](Operation *inner) { inner->setLoc(op->getLoc()); });
  IRMapping copies;
  copies.map(region.getArguments(), given);
  for (Operation &line : region.front().without_terminator())
    builder.clone(line, copies);
  return llvm::map_to_vector(region.front().back().getOperands(),
                             [&](Value value) { return copies.lookup(value); });
}

} // namespace nform::foreign
