#include "verify/lockstep/Descriptor.h"

namespace nform::lockstep {

std::optional<Descriptor> Descriptor::of(Translator &t, Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type || !ProgramPair::hasDescriptor(type))
    return std::nullopt;
  return Descriptor(t.terms, type, t.get(value));
}

Descriptor::Descriptor(TermTable &terms, MemRefType type, Parts fields)
    : terms(terms), type(type), allocated(fields[0]), aligned(fields[1]),
      offset(fields[2]), sizes(fields.drop_front(3).take_front(type.getRank())),
      strides(fields.drop_front(3 + sizes.size())) {
  std::tie(statedStrides, statedOffset) = type.getStridesAndOffset();
}

Terms Descriptor::parts() const {
  Terms fields{allocated, aligned, offset};
  fields.append(sizes);
  fields.append(strides);
  return fields;
}

const Term *Descriptor::address(Parts indices, uint8_t flags) const {
  const Term *width = terms.integer(static_cast<int64_t>(element().size));
  const Term *position = terms.integer(0);
  for (auto [d, i] : llvm::enumerate(indices))
    position = terms.add(position, terms.multiply(i, stride(d), flags), flags);
  return terms.offset(terms.offset(aligned, terms.multiply(start(), width)),
                      terms.multiply(position, width, flags), flags);
}

const Term *Descriptor::makeDense() {
  const Term *count = terms.integer(1);
  strides.resize(rank());
  for (size_t d = rank(); d--;) {
    strides[d] = count;
    count = terms.multiply(count, size(d));
  }
  return count;
}

void Descriptor::requireStated(Translator &t) const {
  Descriptor claimed = *this;
  claimed.makeDense();
  t.requireEqual(offset, start());
  for (size_t d = 0; d < rank(); ++d) {
    t.requireEqual(sizes[d], size(d));
    t.requireEqual(strides[d], type.getLayout().isIdentity()
                                   ? claimed.strides[d]
                                   : stride(d));
  }
}

Terms asStatedBy(TermTable &terms, Type type, Parts parts) {
  if (!isa<MemRefType>(type) || !ProgramPair::hasDescriptor(type))
    return Terms(parts);
  Descriptor view(terms, cast<MemRefType>(type), parts);
  view.offset = view.start();
  for (size_t d = 0; d < view.rank(); ++d) {
    view.sizes[d] = view.size(d);
    view.strides[d] = view.stride(d);
  }
  if (view.type.getLayout().isIdentity())
    view.makeDense();
  return view.parts();
}

void copyBytes(Translator &t, const Term *from, const Term *to,
               const Term *bytes) {
  t.effect(Step::Store,
           t.terms.apply("copy of bytes", t.terms.none, {to, from, bytes}));
}

static bool isDense(const Descriptor &view) {
  Descriptor dense = view;
  dense.makeDense();
  return view.type.getLayout().isIdentity() ||
         llvm::all_of(llvm::seq(view.rank()), [&](size_t d) {
           return view.size(d)->asInteger() == 1 ||
                  view.terms.areEqual(view.stride(d), dense.strides[d]);
         });
}

void copyElements(Translator &t, const Descriptor &from, const Descriptor &to,
                  const Term *elementSize) {
  TermTable &terms = t.terms;
  auto first = [&](const Descriptor &view) {
    return terms.offset(view.aligned, terms.multiply(view.offset, elementSize));
  };
  for (auto [x, y] : llvm::zip(from.sizes, to.sizes))
    t.requireEqual(x, y);
  if (isDense(from) && isDense(to)) {
    const Term *bytes = elementSize;
    for (const Term *size : from.sizes)
      bytes = terms.multiply(bytes, size);
    return copyBytes(t, first(from), first(to), bytes);
  }
  Terms operands{first(to), first(from), elementSize};
  for (Parts fields :
       {Parts(from.sizes), Parts(from.strides), Parts(to.strides)})
    llvm::append_range(operands, fields);
  t.effect(Step::Store, terms.apply("copy of elements", terms.none, operands));
}

const Term *addressOf(TermTable &terms, const Term *pointer) {
  if (pointer->kind == Term::Offset && !pointer->flags)
    return terms.add(addressOf(terms, pointer->operands[0]),
                     pointer->operands[1]);
  return pointer->is("null") ? terms.integer(0)
                             : terms.apply("address", terms.i64, pointer);
}

const Term *addressOfGlobal(Translator &t, SymbolRefAttr name, Type pointer) {
  auto [x, y] = t.resolve(name);
  if (x && y && !isLoweredGlobal(x, y) && !t.pair.changes.isUnchanged(x, y))
    t.refuse(formatv("{0} is not the same in AFTER", name));
  const Term *address =
      t.terms.apply("@" + name.getLeafReference().str(), pointer, {});
  t.pair.defined.insert(address);
  return address;
}

} // namespace nform::lockstep
