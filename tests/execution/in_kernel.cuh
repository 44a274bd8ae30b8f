// Kernels that call `weft::seq`. They are also compiled with nvcc's checks of what they call turned on.
#pragma once

#include <array>
#include <cuda/std/span>
#include <functional>
#include <weft/weft.hpp>

#include "support/thrust_calls.hpp"

namespace weft_test {

__device__ inline outcome make_call_in_kernel(int index, const arrays& in) {
  const weft::seq_policy& policy = weft::seq;
  WEFT_MAKE_ONE_OF(WEFT_CALLS_WITHOUT_SCRATCH);
}

template <class Outcome>
__global__ void run_call(int index, arrays in, Outcome* result) {
  *result = make_call_in_kernel(index, in);
}

inline constexpr int row_length = 40;

// Each thread sorts a row downwards in its own memory, and then describes it through ranges and views.
template <class Real>
__global__ void describe_rows(const Real* rows, Real* facts) {
  Real mine[row_length];
  weft::copy_n(weft::seq, rows + threadIdx.x * row_length, row_length, mine);
  weft::sort(weft::seq, mine, std::greater<>{});
  Real* out = facts + threadIdx.x * (row_length + 4);
  weft::copy_n(weft::seq, weft::views::reverse(mine).begin(), row_length, out);
  out += row_length;
  weft::reduce(weft::seq, mine, weft::reproducible, weft::into(out));
  weft::count_if(weft::seq, weft::views::stride(mine, 2), [](Real x) { return x > 0; }, weft::into(out + 1));
  const int offsets[] = {0, 10, row_length};
  Real sums[2];
  weft::segmented_reduce(weft::seq, weft::views::transform(mine, std::negate<>{}), offsets, sums);
  weft::copy_n(weft::seq, sums, 2, out + 2);
}

template <class T>
__global__ void use_arrays_and_spans(std::array<T, 4> items, T* out) {
  const cuda::std::span<T> all(out, 4);
  weft::sort(weft::seq, items, weft::bits{0, 4});
  weft::copy(weft::seq, items, all);
  weft::fill(weft::seq, weft::views::stride(all.subspan(1), 2), 0);
}

}  // namespace weft_test
