// Times the emitted kernels beside cuBLAS without TF32, and beside a copy of as
// many bytes on the device. Each result is checked first.

#include "bench_kernels.cu"

#include "arrays.h"

#include <algorithm>
#include <cublas_v2.h>
#include <functional>
#include <random>

constexpr double target = 0.8;
static bool allRight = true;

static void checkCublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
    exit(2);
  }
}

static std::vector<Array>
randomArrays(std::vector<std::vector<int64_t>> shapes) {
  static std::mt19937 random;
  std::vector<Array> arrays;
  for (const std::vector<int64_t> &shape : shapes) {
    size_t count = 1;
    for (int64_t size : shape)
      count *= size;
    arrays.push_back({shape, std::vector<double>(count)});
    for (double &value : arrays.back().values)
      value = std::uniform_real_distribution<float>(-1, 1)(random);
  }
  return arrays;
}

/// The milliseconds of one call: the best mean of a few batches.
static double measure(const std::function<void()> &work) {
  constexpr int batches = 6, calls = 20;
  cudaEvent_t start, end;
  NFORM_CHECK(cudaEventCreate(&start));
  NFORM_CHECK(cudaEventCreate(&end));
  float best = INFINITY, taken = 0;
  for (int batch = 0; batch < batches; ++batch) {
    NFORM_CHECK(cudaEventRecord(start));
    for (int i = 0; i < calls; ++i)
      work();
    NFORM_CHECK(cudaEventRecord(end));
    NFORM_CHECK(cudaEventSynchronize(end));
    NFORM_CHECK(cudaEventElapsedTime(&taken, start, end));
    best = std::min(best, taken);
  }
  return best / calls;
}

/// `arrays` starts with the result. `peer` gets them on the device, and
/// `expected` gives the right result once it has run.
template <typename Function>
static void compare(const char *name, const char *peerName, Function function,
                    std::vector<Array> &arrays,
                    const std::function<void()> &peer,
                    const std::function<std::vector<double>()> &expected) {
  call(function, arrays, 1);
  arrays[0].fetch(arrays[0]);
  std::vector<double> found = arrays[0].values;
  double theirs = measure(peer), error = relativeError(found, expected());
  double ours = measure([&] {
    nform_free(arrays[0].data());
    call(function, arrays, 1);
  });
  bool isRight = error < 1e-4;
  allRight &= isRight;
  printf("| %s | %.4f ms | %s | %.4f ms | %.2f | %s |\n", name, ours, peerName,
         theirs, theirs / ours,
         !isRight                  ? "WRONG RESULT"
         : theirs / ours >= target ? "met"
                                   : "missed");
  for (Array &array : arrays)
    nform_free(array.data());
}

template <typename Function>
static void compareProduct(const char *name, Function function,
                           cublasHandle_t cublas, std::vector<int64_t> shape) {
  std::vector<Array> arrays = randomArrays({shape, shape, shape});
  int n = shape.back(), batch = shape.size() == 3 ? shape[0] : 1;
  auto data = [&](int i) { return static_cast<float *>(arrays[i].data()); };
  const float one = 1, zero = 0;
  // cuBLAS has columns where nform has rows, so it gets the factors swapped.
  auto multiply = [&] {
    checkCublas(
        batch == 1
            ? cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                          data(2), n, data(1), n, &zero, data(0), n)
            : cublasSgemmStridedBatched(
                  cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, data(2), n,
                  n * n, data(1), n, n * n, &zero, data(0), n, n * n, batch));
  };
  compare(name, "cuBLAS", function, arrays, multiply, [&] {
    arrays[0].fetch(arrays[0]);
    return arrays[0].values;
  });
}

/// `expectRow` makes one row of the result from that of the first argument.
template <typename Function>
static void compareRows(const char *name, Function function,
                        std::vector<std::vector<int64_t>> shapes,
                        void (*expectRow)(double *, const std::vector<Array> &,
                                          int64_t)) {
  std::vector<Array> arrays = randomArrays(shapes);
  auto copy = [&] {
    NFORM_CHECK(cudaMemcpyAsync(arrays[0].data(), arrays[1].data(),
                                sizeof(float) * arrays[1].values.size(),
                                cudaMemcpyDeviceToDevice));
  };
  compare(name, "copy", function, arrays, copy, [&] {
    std::vector<double> rows = arrays[1].values;
    for (int64_t i = 0; i < shapes[1][0]; ++i)
      expectRow(&rows[i * shapes[1][1]], arrays, i);
    return rows;
  });
}

constexpr int64_t rows = 8192, columns = 4096;

static void elementwiseRow(double *row, const std::vector<Array> &arrays,
                           int64_t i) {
  for (int64_t j = 0; j < columns; ++j)
    row[j] = (row[j] + arrays[2].values[j]) * arrays[3].values[i];
}

static void softmaxRow(double *row, const std::vector<Array> &, int64_t) {
  double sum = 0;
  for (int64_t j = 0; j < columns; ++j)
    sum += row[j] = exp(row[j]);
  for (int64_t j = 0; j < columns; ++j)
    row[j] /= sum;
}

int main() {
  cudaDeviceProp device;
  NFORM_CHECK(cudaGetDeviceProperties(&device, 0));
  // Results come from a pool, which is to keep what is freed.
  cudaMemPool_t pool;
  uint64_t keepAll = UINT64_MAX;
  NFORM_CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  NFORM_CHECK(
      cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepAll));
  cublasHandle_t cublas;
  checkCublas(cublasCreate(&cublas));
  checkCublas(cublasSetMathMode(cublas, CUBLAS_DEFAULT_MATH));

  printf(
      "%s\n\n| Work | nform | Peer | Its time | Speed ratio | Target %.1f |\n"
      "|---|---|---|---|---|---|\n",
      device.name, target);
  compareProduct("matmul 4096^3", _mlir_ciface_matmul, cublas, {4096, 4096});
  compareProduct("batch matmul 16 x 256^3", _mlir_ciface_batch_matmul, cublas,
                 {16, 256, 256});
  compareProduct("batch matmul 32 x 1024^3", _mlir_ciface_large_batch_matmul,
                 cublas, {32, 1024, 1024});
  compareRows(
      "add, broadcast, multiply 8192 x 4096", _mlir_ciface_add_broadcast_mul,
      {{rows, columns}, {rows, columns}, {columns}, {rows, 1}}, elementwiseRow);
  compareRows("softmax 8192 x 4096", _mlir_ciface_softmax,
              {{rows, columns}, {rows, columns}}, softmaxRow);
  return !allRight;
}
