// Calls compiled code through MLIR's C interface.
#include "scale.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  float data[] = {1, 2, 3};
  nform_memref_f32_1d row = {data, data, 0, {3}, {1}}, result;
  _mlir_ciface_scale(&result, &row, 1.5f);
  for (int i = 0; i < result.sizes[0]; ++i)
    printf("%g -> %g\n", data[i], result.aligned[result.offset + i]);
  free(result.allocated);
  return 0;
}
