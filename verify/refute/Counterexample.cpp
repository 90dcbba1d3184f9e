#include "nform/Verdict.h"
#include "verify/refute/WitnessFile.h"

namespace nform {

static Attribute valueOfBits(Type type, int64_t bits) {
  return interp::toScalar(type, {bits}).toAttribute();
}

static Attribute elementsOf(const interp::Input::Contents &contents,
                            const interp::Layout &layout) {
  constexpr int64_t mostElements = 1 << 24;
  if (layout.count() > mostElements)
    return {};
  SmallVector<Attribute> elements;
  interp::forEachPoint(layout.sizes, [&](ArrayRef<int64_t> at) {
    elements.push_back(valueOfBits(
        contents.element,
        contents.bits[layout.offset + linearize(at, layout.strides)]));
  });
  return DenseElementsAttr::get(
      RankedTensorType::get(layout.sizes, contents.element), elements);
}

llvm::Expected<Counterexample> Counterexample::parse(StringRef file,
                                                     MLIRContext &context) {
  try {
    WitnessFile witness = WitnessFile::parse(file, "<witness>", context);
    Counterexample example{witness.function,
                           {},
                           witness.difference.output,
                           llvm::to_vector(witness.difference.indices),
                           file.str()};
    for (auto [type, argument] :
         llvm::zip(witness.types, witness.input.arguments))
      example.inputs.push_back(
          argument.buffer < 0 ? valueOfBits(type, argument.bits)
          : witness.slice ? Attribute()
                          : elementsOf(witness.input.buffers[argument.buffer],
                                       argument.layout));
    return example;
  } catch (const InputError &error) {
    return llvm::make_error<FindingError>(error.finding);
  }
}

} // namespace nform
