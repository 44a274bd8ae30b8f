// What programs that come from Thrust commonly do with its iterators.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>
#include <thrust/zip_function.h>

#include <numeric>
#include <weft/compact.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/operators.hpp"

namespace weft_test {
namespace {

using Idioms = policy_test<weft::gpu_policy>;
using testing::ElementsAre;

template <class T>
std::vector<T> contents(const thrust::device_vector<T>& items) {
  const thrust::host_vector<T> copy = items;
  return {copy.begin(), copy.end()};
}

struct add_to_last {
  __host__ __device__ void operator()(const int& a, int b, int& sum) const { sum += a + b; }
};

struct increment_members {
  template <class Tuple>
  __host__ __device__ void operator()(Tuple row) const {
    increment{}(thrust::get<0>(row));
    increment{}(thrust::get<1>(thrust::get<1>(row)));
  }
};

TEST_F(Idioms, ForEachGetsPlainReferencesThroughAdaptors) {
  thrust::device_vector<int> x{1, 2, 3};
  thrust::device_vector<int> y{0, 0, 0};
  const thrust::device_vector<int> places{2, 0};
  weft::for_each(weft::gpu, x.rbegin(), x.rbegin() + 2, increment{});
  EXPECT_THAT(contents(x), ElementsAre(1, 3, 4));
  weft::for_each_n(weft::gpu, thrust::make_permutation_iterator(x.begin(), places.begin()), 2, increment{});
  EXPECT_THAT(contents(x), ElementsAre(2, 3, 5));
  const thrust::counting_iterator<int> tens(10);
  weft::for_each_n(weft::gpu, thrust::make_zip_iterator(x.cbegin(), tens, y.begin()), 3,
                   thrust::make_zip_function(add_to_last{}));
  EXPECT_THAT(contents(y), ElementsAre(12, 14, 17));

  weft::device_vector<int> ours(3, 0);
  weft::for_each_n(weft::gpu, thrust::make_zip_iterator(x.begin(), thrust::make_zip_iterator(tens, ours.begin())), 2,
                   increment_members{});
  EXPECT_THAT(contents(x), ElementsAre(3, 4, 5));
  EXPECT_THAT(ours.to_host(), ElementsAre(1, 1, 0));
}

struct halved {
  __host__ __device__ double operator()(double x) const { return x / 2; }
};

TEST_F(Idioms, CopiesBetweenHostAndGpuWithAnyIterators) {
  std::vector<int> numbers{1, 2, 3};
  thrust::device_vector<double> x(3);
  weft::copy(policy(), numbers.begin(), numbers.end(), x.begin());
  EXPECT_THAT(contents(x), ElementsAre(1, 2, 3));
  weft::copy(policy(), thrust::make_reverse_iterator(numbers.end()), thrust::make_reverse_iterator(numbers.begin()),
             x.begin());
  EXPECT_THAT(contents(x), ElementsAre(3, 2, 1));
  weft::copy_n(policy(), thrust::make_transform_iterator(numbers.begin(), halved{}), 3, x.rbegin());
  EXPECT_THAT(contents(x), ElementsAre(1.5, 1, 0.5));

  thrust::host_vector<float> floats(3);
  weft::copy(policy(), x.begin(), x.end(), floats.begin());
  EXPECT_THAT(floats, ElementsAre(1.5, 1, 0.5));
  weft::copy_n(policy(), thrust::make_transform_iterator(x.begin(), halved{}), 3, floats.data());
  EXPECT_THAT(floats, ElementsAre(0.75, 0.5, 0.25));
  weft::copy_n(policy(), thrust::counting_iterator<int>(7), 3, thrust::make_reverse_iterator(numbers.end()));
  EXPECT_THAT(numbers, ElementsAre(9, 8, 7));
  weft::copy(policy(), numbers, floats);
  EXPECT_THAT(floats, ElementsAre(9, 8, 7));

  thrust::device_vector<int> y(3);
  const auto on_host = thrust::make_zip_iterator(numbers.begin(), floats.begin());
  const auto on_gpu = thrust::make_zip_iterator(x.begin(), y.begin());
  weft::copy_n(policy(), on_host, 3, on_gpu);
  weft::copy_n(policy(), thrust::make_reverse_iterator(on_gpu + 3), 3, on_host);
  EXPECT_THAT(numbers, ElementsAre(7, 8, 9));
  EXPECT_THAT(floats, ElementsAre(7, 8, 9));
  weft::copy(policy(), weft::views::iota(3), numbers);
  EXPECT_THAT(numbers, ElementsAre(0, 1, 2));
}

struct read_if_valid {
  template <class Tuple>
  __host__ __device__ int operator()(const Tuple& row) const {
    return thrust::get<1>(row) == 0 ? thrust::get<0>(row) : -1;
  }
};

TEST_F(Idioms, TransformLeavesUnusedMembersOfAZipUnread) {
  const thrust::device_vector<int> x{5};
  const thrust::device_vector<std::int64_t> places{-(1LL << 40), 0, 1LL << 40};
  thrust::device_vector<int> out(3);
  const auto rows =
      thrust::make_zip_iterator(thrust::make_permutation_iterator(x.begin(), places.begin()), places.begin());
  weft::transform(weft::gpu, rows, rows + 3, out.begin(), read_if_valid{});
  EXPECT_THAT(contents(out), ElementsAre(-1, 5, -1));
}

struct index_from_address {
  const int* first;
  __host__ __device__ int operator()(const int& item) const { return static_cast<int>(&item - first); }
  __host__ __device__ int operator()(const int& a, const int& b) const { return (*this)(a) + (*this)(b); }
};

struct lies_at {
  const int* place;
  __host__ __device__ bool operator()(const int& item) const { return &item == place; }
};

TEST_F(Idioms, FunctionsGetTheElementsAddresses) {
  constexpr int n = 300000;
  const thrust::device_vector<int> x(n);
  thrust::device_vector<int> out(n);
  const index_from_address index{x.data().get()};
  std::vector<int> expected(n);
  std::iota(expected.begin(), expected.end(), 0);
  weft::transform(weft::gpu, x.begin(), x.end(), out.begin(), index);
  EXPECT_TRUE(same_bits(contents(out), expected));
  weft::transform(weft::gpu, x.begin(), x.end(), x.rbegin(), out.begin(), index);
  EXPECT_TRUE(same_bits(contents(out), std::vector(n, n - 1)));
  weft::transform_inclusive_scan(weft::gpu, x.begin(), x.end(), out.begin(), index, cuda::maximum<>{});
  EXPECT_TRUE(same_bits(contents(out), expected));
  EXPECT_EQ(weft::transform_reduce(weft::gpu, x.begin(), x.end(), index, std::int64_t{0}, std::plus<>{}),
            std::int64_t{n} * (n - 1) / 2);
  EXPECT_EQ(weft::find_if(weft::gpu, x.begin(), x.end(), lies_at{index.first + 1234}) - x.begin(), 1234);
  EXPECT_EQ(weft::count_if(weft::gpu, x.begin(), x.end(), lies_at{index.first + 1234}), 1);
}

TEST_F(Idioms, ReducesIntoATransformingIterator) {
  const thrust::device_vector<int> x{1, 2, 4};
  thrust::device_vector<double> out(1);
  weft::reduce_into(weft::gpu, x.begin(), x.end(), thrust::make_transform_output_iterator(out.begin(), halved{}), 10);
  EXPECT_THAT(contents(out), ElementsAre(8.5));
}

TEST_F(Idioms, ReturnedPairsSuitThrustAndTheStandardLibrary) {
  thrust::device_vector<int> x{3, 1, 4};
  using iterator = thrust::device_vector<int>::iterator;
  iterator low;
  iterator high;
  thrust::tie(low, high) = weft::minmax_element(weft::gpu, x.begin(), x.end());
  EXPECT_EQ(std::pair(low - x.begin(), high - x.begin()), std::pair(1L, 2L));
  std::tie(high, low) = weft::minmax_element(weft::gpu, x.begin(), x.end());
  EXPECT_EQ(std::pair(low - x.begin(), high - x.begin()), std::pair(2L, 1L));
  thrust::pair<iterator, iterator> ends = weft::mismatch(weft::gpu, x.begin(), x.end(), x.begin());
  EXPECT_TRUE(ends.first == x.end());
  ends = weft::equal_range(weft::gpu, x.begin() + 1, x.end(), 1);
  const auto [first, last] = weft::equal_range(weft::gpu, x.begin() + 1, x.end(), 1);
  EXPECT_TRUE(first == ends.first && last == x.begin() + 2);
}

}  // namespace
}  // namespace weft_test
