// Device arrays, and calls of emitted functions on them. The emitted code comes
// first, for its support functions.
#ifndef NFORM_BENCH_GPU_ARRAYS_H
#define NFORM_BENCH_GPU_ARRAYS_H

#include <tuple>
#include <type_traits>
#include <vector>

/// A dense array on the device, or a scalar. The host sees doubles.
struct Array {
  std::vector<int64_t> shape;
  std::vector<double> values;
  /// Set by a call: its descriptor, and how to get `values` back.
  std::vector<int64_t> descriptor;
  void (*fetch)(Array &) = nullptr;

  void *data() const { return reinterpret_cast<void *>(descriptor.at(1)); }
};

template <typename Descriptor>
void fetchArray(Array &array) {
  auto &view = *reinterpret_cast<Descriptor *>(array.descriptor.data());
  std::vector<std::remove_pointer_t<decltype(view.aligned)>> host(
      array.values.size());
  nform_copy(host.data(), view.aligned + view.offset, host.size());
  NFORM_CHECK(cudaStreamSynchronize(NFORM_STREAM));
  array.values.assign(host.begin(), host.end());
}

/// What a function takes for `array`. It is copied to the device the first
/// time, unless it is a result.
template <typename Parameter>
Parameter pass(Array &array, bool isResult) {
  if constexpr (std::is_pointer_v<Parameter>) {
    using Descriptor = std::remove_pointer_t<Parameter>;
    bool isNew = array.descriptor.empty();
    array.descriptor.resize(sizeof(Descriptor) / sizeof(int64_t));
    array.fetch = fetchArray<Descriptor>;
    auto *view = reinterpret_cast<Descriptor *>(array.descriptor.data());
    if (isNew && !isResult) {
      std::vector<std::remove_pointer_t<decltype(view->aligned)>> host(
          array.values.begin(), array.values.end());
      view->allocated = view->aligned = nform_upload(host.data(), host.size());
      NFORM_CHECK(cudaStreamSynchronize(NFORM_STREAM));
      int64_t stride = 1;
      for (size_t i = array.shape.size(); i-- > 0; stride *= array.shape[i]) {
        view->sizes[i] = array.shape[i];
        view->strides[i] = stride;
      }
    }
    return view;
  } else {
    return array.values.at(0);
  }
}

/// Calls a function with one array for each parameter. The first `results` are
/// for it to make.
template <typename... Parameters>
void call(void (*function)(Parameters...), std::vector<Array> &arrays,
          size_t results) {
  size_t next = 0;
  // Braces make the order certain.
  std::tuple<Parameters...> arguments{
      (++next, pass<Parameters>(arrays.at(next - 1), next <= results))...};
  std::apply(function, arguments);
}

/// The largest difference, over the largest magnitude in `expected`. Infinite
/// if a NaN or an infinity is in only one of them.
inline double relativeError(const std::vector<double> &found,
                            const std::vector<double> &expected) {
  double error = 0, scale = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    double a = found.at(i), b = expected[i];
    if (isfinite(a) && isfinite(b)) {
      error = fmax(error, fabs(a - b));
      scale = fmax(scale, fabs(b));
    } else if (a != b && !(isnan(a) && isnan(b))) {
      return INFINITY;
    }
  }
  return error ? error / scale : 0;
}

#endif // NFORM_BENCH_GPU_ARRAYS_H
