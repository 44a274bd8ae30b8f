// Built several times, with WEFT_PART naming the function.
#include <span>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/transform.hpp>

#include "linking/parts.hpp"

namespace weft_test {
namespace {

__global__ void set_slowly(int* items, int n, int value) {
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
  for (int i = static_cast<int>(threadIdx.x); i < n; i += static_cast<int>(blockDim.x)) items[i] = value;
}

std::int64_t sum_of_scan(int* items, int n) {
  set_slowly<<<1, 1024>>>(items, n, 1);
  weft::inclusive_scan(weft::gpu, items, items + n, items);
  return weft::reduce(weft::gpu, items, items + n, std::int64_t{0});
}

void gather_late(cudaStream_t stream, int* items, int index) {
  set_slowly<<<1, 1, 0, stream>>>(items + 1, 1, index);
  weft::gather(weft::gpu.on(stream), std::span(items + 1, 1), std::span(items + 2, 2), std::span(items, 1));
}

}  // namespace

part WEFT_PART() { return {sum_of_scan, gather_late}; }

}  // namespace weft_test
