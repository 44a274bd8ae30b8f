// The kernels that lose most if clang does not inline their parts. It is only compiled.
#include <cuda_bf16.h>

#include <weft/linalg.hpp>
#include <weft/matrix.hpp>
#include <weft/sort.hpp>

void multiply_and_sort(const weft::device_matrix<__nv_bfloat16>& a, weft::device_matrix<float>& c) {
  weft::linalg::matrix_product(weft::gpu, a, a, c);
  weft::sort(weft::gpu, c);
}
