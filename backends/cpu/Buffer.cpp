#include "backends/cpu/Buffer.h"

#include "backends/cpu/Runtime.h"

#include <sys/mman.h>
#include <unistd.h>

namespace nform::backend {

Descriptor Descriptor::take(StringRef &bytes, ShapedType type) {
  SmallVector<char *> pointers = takeValues<char *>(bytes, 2);
  return {pointers[0], pointers[1], takeValues<int64_t>(bytes, 1)[0],
          takeValues<int64_t>(bytes, type.getRank()),
          takeValues<int64_t>(bytes, type.getRank())};
}

void Descriptor::appendTo(std::string &bytes) const {
  bytes += bytesOf<char *>({allocated, aligned});
  bytes += bytesOf<int64_t>(offset);
  bytes += bytesOf<int64_t>(sizes);
  bytes += bytesOf<int64_t>(strides);
}

/// Visits the runs of adjacent elements in row-major order.
static void forEachRun(char *start, ArrayRef<int64_t> sizes,
                       ArrayRef<int64_t> strides, int64_t elementSize,
                       function_ref<void(MutableArrayRef<char>)> visit) {
  if (sizes.empty())
    visit({start, static_cast<size_t>(elementSize)});
  else if (sizes.size() == 1 && strides.front() == 1)
    visit({start, static_cast<size_t>(sizes.front() * elementSize)});
  else
    for (int64_t i = 0; i < sizes.front(); ++i)
      forEachRun(start + i * strides.front() * elementSize, sizes.drop_front(),
                 strides.drop_front(), elementSize, visit);
}

HostValue Descriptor::read(Type element) const {
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    endRun(RunMessage::Misuse, "returned a buffer of negative size");
  HostValue datum(element, sizes);
  int64_t size = HostValue::sizeOf(element);
  char *next = datum.bytes.data();
  if (!datum.bytes.empty())
    forEachRun(
        aligned + offset * size, sizes, strides, size,
        [&](MutableArrayRef<char> run) { next = llvm::copy(run, next); });
  return datum;
}

void Descriptor::write(const HostValue &datum) const {
  int64_t size = HostValue::sizeOf(datum.element());
  const char *next = datum.bytes.data();
  if (!datum.bytes.empty())
    forEachRun(aligned + offset * size, sizes, strides, size,
               [&](MutableArrayRef<char> run) {
                 std::copy_n(next, run.size(), run.begin());
                 next += run.size();
               });
}

/// Fills in the dynamic strides, from the last dimension on, each just past all
/// that the others cover.
static void chooseLayout(Descriptor &descriptor, ShapedType type) {
  auto &[allocated, aligned, offset, sizes, strides] = descriptor;
  strides.assign(sizes.size(), ShapedType::kDynamic);
  if (auto buffer = dyn_cast<MemRefType>(type))
    std::tie(strides, offset) = buffer.getStridesAndOffset();
  if (ShapedType::isDynamic(offset))
    offset = 0;
  int64_t covered = 1;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    if (ShapedType::isStatic(stride) && size > 0)
      covered += (size - 1) * std::abs(stride);
  for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides)))
    if (ShapedType::isDynamic(stride)) {
      stride = covered;
      covered *= size;
    }
}

constexpr char paddingByte = 0x5A;

GuardedBuffer::GuardedBuffer(ShapedType type, const HostValue &contents) {
  descriptor.sizes.assign(contents.shape());
  chooseLayout(descriptor, type);
  int64_t lowest = descriptor.offset, highest = descriptor.offset;
  for (auto [size, stride] : llvm::zip(descriptor.sizes, descriptor.strides))
    (stride < 0 ? lowest : highest) += std::max<int64_t>(size - 1, 0) * stride;
  int64_t elementSize = HostValue::sizeOf(contents.element());
  constexpr size_t alignment = 64, guard = 64 << 20;
  size_t lead =
      llvm::alignTo(-std::min<int64_t>(lowest, 0) * elementSize, alignment);
  size_t used = contents.bytes.empty() ? 0 : lead + (highest + 1) * elementSize;
  size_t mapped = llvm::alignTo(used, sysconf(_SC_PAGESIZE));

  void *region = mmap(nullptr, mapped + 2 * guard, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  char *start = static_cast<char *>(region) + guard;
  if (region == MAP_FAILED || mprotect(start, mapped, PROT_READ | PROT_WRITE))
    endRun(RunMessage::Exhaustion, "has no room for its arguments");
  // As near to the upper guard as the alignment allows.
  before = {start, mapped - llvm::alignTo(used, alignment)};
  after = {before.end() + used, start + mapped};
  llvm::fill(before, paddingByte);
  llvm::fill(after, paddingByte);
  descriptor.allocated = descriptor.aligned = before.end() + lead;
  descriptor.write(contents);
}

bool GuardedBuffer::isPaddingIntact() const {
  return llvm::all_of(llvm::concat<char>(before, after),
                      [](char byte) { return byte == paddingByte; });
}

} // namespace nform::backend
