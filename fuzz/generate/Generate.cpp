#include "fuzz/generate/Generate.h"

#include <rapidcheck.h>

namespace nform::fuzz {

static GeneratedSample sampleOf(const Generator &generator, Choices choices) {
  GeneratedSample sample = generator(choices);
  sample.features = choices.features().vec();
  sample.record = choices.record().vec();
  return sample;
}

GeneratedSample generate(const Generator &generator, uint64_t seed,
                         const Weights &weights) {
  return sampleOf(generator, Choices(rc::Random(seed), &weights));
}

GeneratedSample replay(const Generator &generator,
                       std::vector<uint32_t> record) {
  return sampleOf(generator, Choices(std::move(record)));
}

/// Records with a run of entries left out, and then with one entry lowered.
static rc::Seq<std::vector<uint32_t>>
shrinkRecord(const std::vector<uint32_t> &record) {
  return rc::seq::concat(rc::shrink::removeChunks(record),
                         rc::shrink::eachElement(record, [](uint32_t entry) {
                           return rc::shrink::towards<uint32_t>(entry, 0);
                         }));
}

rc::Gen<GeneratedSample> arbitrary(Generator generator) {
  return [generator = std::move(generator)](const rc::Random &random, int) {
    return rc::shrinkable::map(
        rc::shrinkable::shrinkRecur(sampleOf(generator, Choices(random)).record,
                                    shrinkRecord),
        [generator](std::vector<uint32_t> &&record) {
          return replay(generator, std::move(record));
        });
  };
}

} // namespace nform::fuzz
