// Compiled once for each of several architectures, with WEFT_PART naming the function.
#include <cuda_fp16.h>

#include <weft/blas.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>

#include "linking/mixed_parts.hpp"

void weft_test::WEFT_PART(mixed_data& data) {
  using weft::blas::op;
  constexpr int n = mixed_data::side;
  weft::sort_by_key(weft::gpu, data.keys, data.values);
  weft::inclusive_scan(weft::gpu, data.values, data.values);
  const weft::device_vector<__half> ones(n * n, 1.0F);
  weft::blas::gemm(weft::gpu, weft::layout::row_major, op::none, op::none, n, n, n, 1, ones.data(), n, ones.data(), n,
                   0, data.product.data(), n);
}
