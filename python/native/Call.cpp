#include "python/native/Call.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <memory_resource>

namespace nform::python {

/// Two pointers and an offset, then sizes and strides.
static size_t flatBytes(Element element, std::optional<size_t> rank) {
  return rank ? (3 + 2 * *rank) * sizeof(int64_t) : element.size;
}

/// The library whose OpenMP runtime the code calls. That is one which the
/// process has loaded for all to see, as PyTorch does, or else the code's own.
static void *openMpOf(void *code) {
  Dl_info shared{};
  void *start = dlvsym(RTLD_DEFAULT, "__kmpc_fork_call", "VERSION");
  if (!start || !dlsym(code, "__kmpc_fork_call") || !dladdr(start, &shared))
    return code;
  return dlopen(shared.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

Call::Call(const std::string &library, std::vector<Parameter> parameters,
           std::vector<Result> results, int threads, nb::object finish,
           nb::object onFault)
    : parameters(std::move(parameters)), results(std::move(results)),
      threads(threads), finish(std::move(finish)), onFault(std::move(onFault)) {
  prepareGuard();
  // LLVM's and Intel's runtimes abort if each finds the other in the process.
  // They cannot disturb each other, as no parallel region spans both.
  setenv("KMP_DUPLICATE_LIB_OK", "TRUE", /*replace=*/0);
  // It is never closed, as OpenMP's threads outlive a call.
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw nb::import_error(dlerror());
  auto find = [&]<typename T>(T *&address, void *where, const char *name) {
    address = reinterpret_cast<T *>(dlsym(where, name));
  };
  const uint64_t *sizes = nullptr;
  find(sizes, handle, "nform.entry.sizes");
  find(entry.function, handle, "nform.entry");
  void *openMp = openMpOf(handle);
  find(entry.parallelLevel, openMp, "omp_get_level");
  find(setThreads, openMp, "omp_set_num_threads");
  for (const Parameter &parameter : this->parameters)
    argumentBytes +=
        flatBytes(parameter.element,
                  parameter.shape ? std::optional(parameter.shape->size())
                                  : std::nullopt);
  for (const Result &result : this->results)
    resultBytes += flatBytes(result.element, result.rank);
  if (!entry.function || !sizes || sizes[0] != argumentBytes ||
      sizes[1] != resultBytes)
    throw nb::import_error("the schedule changed what the function takes or "
                           "returns");
}

/// The element type of a buffer; of kind 0 if it is none that nform has.
static Element elementOf(const Py_buffer &view) {
  std::string_view format = view.format ? view.format : "B";
  if (format.find_first_of("@=<") == 0)
    format.remove_prefix(1);
  char kind = format == "Zf" || format == "Zd" ? 'c' : '\0';
  for (auto [letters, itsKind] : {std::pair<std::string_view, char>("efd", 'f'),
                                  {"bhilqn", 'i'},
                                  {"BHILQN", 'u'},
                                  {"?", 'b'}})
    if (format.size() == 1 && letters.find(format[0]) != std::string::npos)
      kind = itsKind;
  return {kind, static_cast<size_t>(view.itemsize)};
}

/// The bytes from the first element of a buffer to the end of its last.
static std::pair<const char *, const char *> extentOf(const Py_buffer &view) {
  const char *begin = static_cast<char *>(view.buf), *end = begin;
  if (!view.len)
    return {begin, end};
  for (int dim = 0; dim < view.ndim; ++dim)
    (view.strides[dim] < 0 ? begin : end) +=
        (view.shape[dim] - 1) * view.strides[dim];
  return {begin, end + view.itemsize};
}

/// False if each stride steps over all that the smaller ones span.
static bool mayOverlapItself(const Py_buffer &view) {
  std::vector<std::pair<ssize_t, ssize_t>> dims;
  for (int dim = 0; dim < view.ndim && view.len; ++dim)
    if (view.shape[dim] > 1)
      dims.emplace_back(std::abs(view.strides[dim]), view.shape[dim]);
  std::ranges::sort(dims);
  ssize_t span = view.itemsize;
  for (auto [stride, size] : dims) {
    if (stride < span)
      return true;
    span += stride * (size - 1);
  }
  return false;
}

template <typename T>
static void put(char *&cursor, T value) {
  std::memcpy(std::exchange(cursor, cursor + sizeof value),
              static_cast<const void *>(&value), sizeof value);
}

template <typename T>
static T take(const char *&cursor) {
  T value;
  std::memcpy(static_cast<void *>(&value),
              std::exchange(cursor, cursor + sizeof value), sizeof value);
  return value;
}

/// The state of one call. It holds the arguments' buffers while it lives.
class Call::Frame {
public:
  explicit Frame(const Call &call)
      : call(call), views(call.parameters.size(), &arena),
        bytes(call.argumentBytes + call.resultBytes, &arena), owners(&arena),
        cursor(bytes.data()) {}
  Frame(const Frame &) = delete;
  ~Frame() {
    for (Py_buffer &view : views)
      PyBuffer_Release(&view);
  }

  /// False, perhaps with a Python error set, if it is not what the call is for.
  bool accept(size_t index, nb::handle argument);
  /// Checks what the proof and the code take for granted.
  void checkOverlap() const;
  nb::object run();

private:
  bool acceptScalar(const Parameter &parameter, nb::handle argument);
  void putDescriptor(const Parameter &parameter, const Py_buffer &view);
  nb::object takeArray(const Result &result, const char *&from);

  const Call &call;
  std::array<std::byte, 2048> storage;
  std::pmr::monotonic_buffer_resource arena{storage.data(), storage.size()};
  std::pmr::vector<Py_buffer> views;
  /// The arguments, then the results.
  std::pmr::vector<char> bytes;
  /// What frees each buffer that the call returned.
  std::pmr::vector<std::pair<void *, nb::object>> owners;
  char *cursor;
};

bool Call::Frame::acceptScalar(const Parameter &parameter,
                               nb::handle argument) {
  if (parameter.element.kind == 'f') {
    double value = PyFloat_AsDouble(argument.ptr());
    if (parameter.element.size == sizeof(float))
      put(cursor, static_cast<float>(value));
    else
      put(cursor, value);
    return !PyErr_Occurred();
  }
  int64_t value = parameter.element.kind == 'b'
                      ? PyObject_IsTrue(argument.ptr())
                      : PyLong_AsLongLong(argument.ptr());
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  std::memcpy(cursor, &value, parameter.element.size);
  cursor += parameter.element.size;
  return !PyErr_Occurred() && value >= parameter.range.first &&
         value <= parameter.range.second;
}

void Call::Frame::putDescriptor(const Parameter &parameter,
                                const Py_buffer &view) {
  auto refuse = [&](const std::string &why) {
    throw BadArgument(parameter.name + " " + why);
  };
  if (parameter.written && view.readonly)
    refuse("is read-only, and the function writes to it");
  size_t alignment = view.itemsize / (parameter.element.kind == 'c' ? 2 : 1);
  if (view.len && reinterpret_cast<uintptr_t>(view.buf) % alignment)
    refuse("is not aligned to its element type");
  char *base = static_cast<char *>(view.buf) - parameter.offset * view.itemsize;
  put(cursor, base);
  put(cursor, base);
  put(cursor, parameter.offset);
  for (int64_t size : *parameter.shape)
    put(cursor, size);

  int64_t dense = 1;
  for (int dim = view.ndim - 1; dim >= 0; --dim) {
    int64_t stride = view.strides[dim] / view.itemsize;
    int64_t wanted =
        parameter.strides ? (*parameter.strides)[dim].value_or(stride) : dense;
    if (view.len && view.shape[dim] > 1 &&
        wanted * view.itemsize != view.strides[dim])
      refuse("has a stride of " + std::to_string(view.strides[dim]) +
             " bytes in dimension " + std::to_string(dim) +
             ", where the function takes " +
             std::to_string(wanted * view.itemsize) +
             (parameter.strides ? "" : "; pass a C-contiguous array"));
    std::memcpy(cursor + dim * sizeof wanted, &wanted, sizeof wanted);
    dense *= view.shape[dim];
  }
  cursor += view.ndim * sizeof(int64_t);
  if (parameter.strides && parameter.written && parameter.exclusive &&
      mayOverlapItself(view))
    refuse("overlaps itself, and the function writes to it");
}

bool Call::Frame::accept(size_t index, nb::handle argument) {
  const Parameter &parameter = call.parameters[index];
  if (!argument.type().is(parameter.type))
    return false;
  if (!parameter.shape)
    return acceptScalar(parameter, argument);
  nb::object source = parameter.adapter.is_none()
                          ? nb::borrow(argument)
                          : nb::steal(PyObject_CallOneArg(
                                parameter.adapter.ptr(), argument.ptr()));
  Py_buffer &view = views[index];
  if (!source.is_valid() ||
      PyObject_GetBuffer(source.ptr(), &view, PyBUF_RECORDS_RO) != 0 ||
      elementOf(view) != parameter.element ||
      !std::equal(view.shape, view.shape + view.ndim, parameter.shape->begin(),
                  parameter.shape->end()))
    return false;
  putDescriptor(parameter, view);
  return true;
}

void Call::Frame::checkOverlap() const {
  for (size_t i = 0; i < views.size(); ++i) {
    const Parameter &first = call.parameters[i];
    for (size_t j = 0; first.written && j < views.size(); ++j) {
      const Parameter &second = call.parameters[j];
      if (i == j || !second.shape || (!first.exclusive && !second.exclusive))
        continue;
      auto [begin, end] = extentOf(views[i]);
      auto [otherBegin, otherEnd] = extentOf(views[j]);
      if (std::max(begin, otherBegin) >= std::min(end, otherEnd))
        continue;
      // Two strided views may interleave, and share no element.
      nb::module_ numpy = nb::module_::import_("numpy");
      auto array = [&](size_t k) {
        return numpy.attr("asarray")(nb::handle(views[k].obj));
      };
      if (nb::cast<bool>(numpy.attr("shares_memory")(array(i), array(j))))
        throw BadArgument(first.name + " is written, and overlaps " +
                          second.name);
    }
  }
}

static nb::dlpack::dtype dlpackTypeOf(Element element) {
  using Code = nb::dlpack::dtype_code;
  Code code = element.kind == 'f'   ? Code::Float
              : element.kind == 'i' ? Code::Int
              : element.kind == 'u' ? Code::UInt
              : element.kind == 'b' ? Code::Bool
                                    : Code::Complex;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * element.size),
          1};
}

nb::object Call::Frame::takeArray(const Result &result, const char *&from) {
  char *allocated = take<char *>(from), *data = take<char *>(from);
  data += take<int64_t>(from) * static_cast<int64_t>(result.element.size);
  std::pmr::vector<size_t> shape(*result.rank, &arena);
  std::pmr::vector<int64_t> strides(*result.rank, &arena);
  for (size_t &size : shape)
    size = take<int64_t>(from);
  for (int64_t &stride : strides)
    stride = take<int64_t>(from);

  // MLIR gives a global this address in place of an allocation.
  constexpr uintptr_t globalMark = 0xdeadbeef;
  bool copies = reinterpret_cast<uintptr_t>(allocated) == globalMark;
  nb::object owner;
  bool readOnly = false;
  for (size_t i = 0; i < views.size(); ++i) {
    const Parameter &parameter = call.parameters[i];
    if (!parameter.shape ||
        allocated != static_cast<char *>(views[i].buf) -
                         parameter.offset * views[i].itemsize)
      continue;
    copies = result.isValue;
    readOnly = views[i].readonly && !copies;
    owner = nb::steal(PyMemoryView_FromObject(views[i].obj));
  }
  for (const auto &[block, capsule] : owners)
    if (block == allocated)
      owner = capsule;
  if (!owner.is_valid() && !copies && allocated) {
    owner = nb::capsule(allocated, [](void *block) noexcept { free(block); });
    owners.emplace_back(allocated, owner);
  }
  nb::object array =
      nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner,
                             strides.data(), dlpackTypeOf(result.element))
          .cast(nb::rv_policy::reference);
  if (readOnly)
    array.attr("setflags")(false);
  return copies ? array.attr("copy")() : array;
}

static nb::object takeScalar(Element element, const char *&from) {
  if (element.kind == 'f')
    return nb::float_(element.size == sizeof(float) ? take<float>(from)
                                                    : take<double>(from));
  if (element.kind == 'b')
    return nb::bool_(take<uint8_t>(from) & 1);
  return nb::int_(element.size == 1   ? take<int8_t>(from)
                  : element.size == 2 ? take<int16_t>(from)
                  : element.size == 4 ? take<int32_t>(from)
                                      : take<int64_t>(from));
}

nb::object Call::Frame::run() {
  std::optional<KernelFault> fault;
  {
    nb::gil_scoped_release released;
    if (call.setThreads)
      call.setThreads(call.threads);
    fault = callGuarded(call.entry, bytes.data(), cursor);
  }
  if (fault)
    return call.onFault(fault->check, fault->value, fault->size);
  const char *from = cursor;
  auto next = [&](const Result &result) {
    return result.rank ? takeArray(result, from)
                       : takeScalar(result.element, from);
  };
  if (call.results.size() <= 1)
    return call.results.empty() ? nb::none() : next(call.results.front());
  nb::list all;
  for (const Result &result : call.results)
    all.append(next(result));
  return nb::tuple(all);
}

nb::object Call::operator()(const nb::args &arguments, bool insists) const {
  nb::object outcome;
  {
    Frame frame(*this);
    bool suits = arguments.size() == parameters.size();
    for (size_t i = 0; suits && i < parameters.size(); ++i)
      suits = frame.accept(i, arguments[i]);
    if (!suits && PyErr_Occurred() &&
        (insists || !PyErr_ExceptionMatches(PyExc_Exception)))
      throw nb::python_error();
    if (!suits && insists)
      throw BadArgument("the arguments changed during the call");
    if (!suits) {
      PyErr_Clear();
      return nb::borrow(Py_NotImplemented);
    }
    frame.checkOverlap();
    outcome = frame.run();
  }
  return finish.is_none() ? outcome : finish(outcome);
}

} // namespace nform::python
