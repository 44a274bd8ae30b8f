// weft knows CCCL's types by their names, which a new version may change.
#include <thrust/device_vector.h>
#include <thrust/functional.h>

#include <cuda/std/array>
#include <cuda/std/functional>
#include <weft/weft.hpp>

#if __has_include(<cuda/buffer>)
#include <cuda/buffer>

static_assert(weft::detail::contiguous_range<cuda::device_buffer<int>>);

int sum_of(cuda::device_buffer<int>& x) {
  weft::sequence(weft::gpu, x);
  return weft::reduce(weft::gpu, x.cbegin(), x.cend());
}
#endif

#ifdef THRUST_CUB_WRAPPED_NAMESPACE
namespace thrust = THRUST_CUB_WRAPPED_NAMESPACE::thrust;
#endif

static_assert(weft::detail::radix_order<thrust::greater<int>, int>);
static_assert(weft::detail::radix_order<cuda::std::less<>, float>);
static_assert(weft::detail::device_iterator_type<thrust::device_vector<int>::iterator>);
static_assert(weft::detail::contiguous<thrust::device_vector<int>::iterator>);

template <class Policy, class Range>
bool can_sum(const Policy& ex, Range&& x) {
  weft::copy(ex, weft::views::zip(weft::views::iota(4)), weft::views::zip(x));
  return weft::reduce(ex, x, 0, cuda::std::plus<>{}) == 6;
}

int main() try {
  const bool has_gpu = weft::device_count() > 0;
  return (has_gpu ? can_sum(weft::gpu, thrust::device_vector<int>(4)) : can_sum(weft::seq, cuda::std::array<int, 4>{}))
             ? 0
             : 1;
} catch (...) {
  return 1;
}
