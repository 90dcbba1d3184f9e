#include <stdio.h>

#define VIEW(array) {array, array, 0, {sizeof array / sizeof *array}, {1}}

int main(void) {
  int64_t positions[] = {0, 1, 3}, columns[] = {1, 0, 2};
  float values[] = {2, 3, 4}, x[] = {1, 10, 100}, y[] = {0.5, 0};
  nform_memref_index_1d p = VIEW(positions), c = VIEW(columns);
  nform_memref_f32_1d v = VIEW(values), xs = VIEW(x), ys = VIEW(y), result;
  _mlir_ciface_spmv(&result, &p, &c, &v, 2, 3, &xs, &ys);
  printf("%g %g\n", result.aligned[0], result.aligned[1]);
}
