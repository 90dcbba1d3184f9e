// Runs each emitted test kernel, and compares with what the CPU computed.
//
// cases.txt has, for each kernel, its tolerance and its counts of results and
// of arrays. Each array is its rank, its sizes, its elements before the call
// and those after it.

#include "test_kernels.cu"

#include "arrays.h"

#include <fstream>
#include <string>

static std::ifstream cases("cases.txt");

static std::vector<double> readNumbers(size_t count) {
  std::vector<double> numbers;
  for (std::string word; numbers.size() < count && cases >> word;)
    numbers.push_back(strtod(word.c_str(), nullptr));
  if (numbers.size() < count) {
    fputs("cases.txt is missing or cut short\n", stderr);
    exit(2);
  }
  return numbers;
}

template <typename Function>
static bool passes(const char *name, Function function) {
  std::vector<double> header = readNumbers(3);
  std::vector<Array> arrays(header[2]);
  std::vector<std::vector<double>> expected;
  for (Array &array : arrays) {
    size_t count = 1;
    for (double size : readNumbers(readNumbers(1)[0]))
      count *= array.shape.emplace_back(size);
    array.values = readNumbers(count);
    expected.push_back(readNumbers(count));
  }
  call(function, arrays, header[1]);
  double error = 0;
  for (size_t i = 0; i < arrays.size(); ++i)
    if (arrays[i].fetch) {
      arrays[i].fetch(arrays[i]);
      error = fmax(error, relativeError(arrays[i].values, expected[i]));
      nform_free(arrays[i].data());
    }
  if (error > header[0])
    printf("FAILED %s: error %g, allowed %g\n", name, error, header[0]);
  return error <= header[0];
}

int main() {
  int count = 0, passed = 0;
#define TEST(name) ++count, passed += passes(#name, _mlir_ciface_##name);
#include "tests.inc"
  printf("%d of %d kernels agree with the CPU\n", passed, count);
  return passed != count;
}
