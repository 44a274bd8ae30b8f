// Elements that have a copy constructor of their own, or none.
#include <thrust/device_vector.h>
#include <thrust/iterator/zip_iterator.h>

#include <memory>
#include <numeric>
#include <weft/compact.hpp>
#include <weft/random.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/sets.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

__device__ int live_anchors;

// It points to itself, so a copy of its bytes shows. Those that kernels make are counted.
struct anchored {
  int value;
  const anchored* self = this;

  __host__ __device__ anchored(int given = 0) : value(given) { count(1); }
  __host__ __device__ anchored(const anchored& other) : value(other.value) { count(1); }
  __host__ __device__ ~anchored() { count(-1); }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): harmless
  __host__ __device__ anchored& operator=(const anchored& other) {
    value = other.value;
    return *this;
  }

  __host__ __device__ static void count([[maybe_unused]] int change) {
#ifdef __CUDA_ARCH__
    atomicAdd(&live_anchors, change);
#endif
  }

  __host__ __device__ bool operator==(const anchored& other) const { return value == other.value; }
  __host__ __device__ bool operator<(const anchored& other) const { return value < other.value; }
  __host__ __device__ anchored operator+(const anchored& other) const { return value + other.value; }
  __host__ __device__ anchored operator-(const anchored& other) const { return value - other.value; }
};

struct immovable {
  int value;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
  __host__ __device__ bool operator==(const immovable& other) const { return value == other.value; }
  __host__ __device__ bool operator<(const immovable& other) const { return value < other.value; }
};

struct value_if_intact {
  __host__ __device__ int operator()(const anchored& item) const { return item.self == &item ? item.value : -1; }
  __host__ __device__ int operator()(const immovable& item) const { return item.value; }
};

struct has_odd_value {
  __host__ __device__ bool operator()(const auto& item) const { return value_if_intact{}(item) % 2 == 1; }
};

struct doubled_anchor {
  __host__ __device__ anchored operator()(const anchored& item) const { return item + item; }
};

class Objects : public policy_test<weft::gpu_policy> {
 protected:
  static constexpr int n = 10007;

  // Storage without Thrust's own kernels, whose copies of arguments would disturb the count.
  struct anchors {
    weft::device_vector<std::int64_t> words = weft::device_vector<std::int64_t>(std::size_t{4} * n);
    [[nodiscard]] anchored* begin() const {
      return reinterpret_cast<anchored*>(const_cast<std::int64_t*>(words.data()));
    }
    [[nodiscard]] anchored* end() const { return begin() + n; }
    [[nodiscard]] static std::size_t size() { return n; }
  };

  void SetUp() override {
    policy_test::SetUp();
    if (IsSkipped() || HasFailure()) return;
    for (int i = 0; i < n; ++i) numbers.push_back(i * 7919 % 1000 / 3);
    plain = numbers;
    in = std::make_unique<anchors>();
    out = std::make_unique<anchors>();
    for (const anchors* range : {in.get(), out.get()})
      weft::uninitialized_fill_n(policy(), range->begin(), 2 * n, anchored{});
    reset();
  }

  void reset() { weft::copy(policy(), plain, *in); }

  [[nodiscard]] std::vector<int> values(const anchored* first, const anchored* last) const {
    weft::device_vector<int> found(last - first);
    weft::transform(policy(), first, last, found.begin(), value_if_intact{});
    return found.to_host();
  }

  // Calls `call(first, last, out)`, which returns the ends of its result, on the GPU and on the plain numbers.
  template <class Ours, class Theirs>
  void expect_same(const char* name, Ours ours, Theirs theirs) {
    reset();
    std::vector<int> items = numbers;
    std::vector<int> written(2 * n);
    const auto [first, last] = theirs(items.data(), items.data() + n, written.data());
    const int before = live();
    const auto [our_first, our_last] = ours(in->begin(), in->end(), out->begin());
    EXPECT_EQ(live(), before) << name;
    EXPECT_TRUE(same_bits(values(our_first, our_last), std::vector(first, last))) << name;
  }

  [[nodiscard]] int live() const {
    policy().synchronize();
    int count = 0;
    EXPECT_EQ(cudaMemcpyFromSymbol(&count, live_anchors, sizeof(count)), cudaSuccess);
    return count;
  }

  std::vector<int> numbers;
  weft::device_vector<int> plain;
  std::unique_ptr<anchors> in;
  std::unique_ptr<anchors> out;
};

constexpr auto odd_number = [](int x) { return x % 2 == 1; };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_EXPECT_SAME(start, ours, theirs)                                                                     \
  expect_same(                                                                                                    \
      #ours, [&](auto* f, [[maybe_unused]] auto* l, [[maybe_unused]] auto* o) { return std::pair(start, ours); }, \
      [&](int* f, [[maybe_unused]] int* l, [[maybe_unused]] int* o) { return std::pair(start, theirs); })
// NOLINTEND(bugprone-macro-parentheses)

TEST_F(Objects, AreCopiedAndRearrangedWithTheirOwnMembers) {
  const auto ex = policy();
  WEFT_EXPECT_SAME(o, weft::copy(ex, f, l, o), std::copy(f, l, o));
  WEFT_EXPECT_SAME(o, weft::reverse_copy(ex, f, l, o), std::reverse_copy(f, l, o));
  WEFT_EXPECT_SAME(f, weft::rotate(ex, f, f + 5, l), std::rotate(f, f + 5, l));
  WEFT_EXPECT_SAME(f, weft::fill_n(ex, f, n, anchored(4)), std::fill_n(f, n, 4));
  WEFT_EXPECT_SAME(o, weft::transform(ex, f, l, o, doubled_anchor{}), std::transform(f, l, f, o, std::plus<>{}));
  WEFT_EXPECT_SAME(f, weft::adjacent_difference(ex, f, l, f), std::adjacent_difference(f, l, f));
  WEFT_EXPECT_SAME(o, weft::replace_copy(ex, f, l, o, anchored(3), anchored(5)), std::replace_copy(f, l, o, 3, 5));
  WEFT_EXPECT_SAME(o, weft::copy_if(ex, f, l, o, has_odd_value{}), std::copy_if(f, l, o, odd_number));
  WEFT_EXPECT_SAME(f, weft::remove_if(ex, f, l, has_odd_value{}), std::remove_if(f, l, odd_number));
  WEFT_EXPECT_SAME(f, (weft::stable_partition(ex, f, l, has_odd_value{}), l),
                   (std::stable_partition(f, l, odd_number), l));
  WEFT_EXPECT_SAME(f, (weft::shuffle(ex, f, l, weft::seed{1}), weft::sort(ex, f, l), l), (std::sort(f, l), l));
  WEFT_EXPECT_SAME(f, (weft::sort(ex, f, l), weft::unique(ex, f, l)), (std::sort(f, l), std::unique(f, l)));
  WEFT_EXPECT_SAME(o, (weft::sort(ex, f, l), weft::merge(ex, f, l, f, l, o)),
                   (std::sort(f, l), std::merge(f, l, f, l, o)));
  WEFT_EXPECT_SAME(o, (weft::sort(ex, f, l), weft::set_difference(ex, f, l, f + 99, f + 999, o)),
                   (std::sort(f, l), std::set_difference(f, l, f + 99, f + 999, o)));
  WEFT_EXPECT_SAME(o, weft::gather(ex, plain.begin(), plain.end(), f, o),
                   std::transform(f, l, o, [&](int i) { return f[i]; }));
  weft::device_vector<int> keys = plain;
  WEFT_EXPECT_SAME(f, (weft::sort_by_key(ex, keys.begin(), keys.end(), f), l), (std::sort(f, l), l));
}

TEST_F(Objects, AreSummedWithTheirOwnMembers) {
  const auto ex = policy();
  EXPECT_EQ(weft::reduce(ex, *in, anchored(5)).value, std::accumulate(numbers.begin(), numbers.end(), 5));
  EXPECT_EQ(weft::reduce(ex, in->begin(), in->begin(), anchored(5)).value, 5);
  WEFT_EXPECT_SAME(f, weft::inclusive_scan(ex, f, l, f), std::inclusive_scan(f, l, f));
  WEFT_EXPECT_SAME(o, weft::exclusive_scan(ex, f, l, o, anchored(3)), std::exclusive_scan(f, l, o, 3));

  std::vector<int> keys(n);
  for (int i = 0; i < n; ++i) keys[i] = i < 5000 ? i / 3 : n;
  const weft::device_vector<int> runs = keys;
  weft::device_vector<int> unique_keys(n);
  WEFT_EXPECT_SAME(o, weft::exclusive_scan_by_key(ex, runs.begin(), runs.end(), f, o, anchored(2)),
                   weft::exclusive_scan_by_key(weft::seq, keys.begin(), keys.end(), f, o, 2));
  WEFT_EXPECT_SAME(
      o, weft::reduce_by_key(ex, runs.begin(), runs.end(), f, unique_keys.begin(), o).second,
      weft::reduce_by_key(weft::seq, keys.data(), keys.data() + n, f, std::vector<int>(n).data(), o).second);
}

template <class T>
void expect_searches(weft::gpu_policy ex, const T* first, const std::vector<int>& numbers) {
  const T* last = first + numbers.size();
  const auto index = [&](auto found) { return found - numbers.begin(); };
  EXPECT_EQ(weft::count_if(ex, first, last, has_odd_value{}), std::ranges::count_if(numbers, odd_number));
  EXPECT_EQ(weft::find_if(ex, first, last, has_odd_value{}) - first, index(std::ranges::find_if(numbers, odd_number)));
  EXPECT_EQ(weft::max_element(ex, first, last) - first, index(std::ranges::max_element(numbers)));
  EXPECT_EQ(weft::is_sorted_until(ex, first, last) - first, index(std::ranges::is_sorted_until(numbers)));
  EXPECT_EQ(weft::adjacent_find(ex, first, last) - first, index(std::ranges::adjacent_find(numbers)));
  EXPECT_EQ(weft::transform_reduce(ex, first, last, value_if_intact{}, 0), std::reduce(numbers.begin(), numbers.end()));
  EXPECT_TRUE(weft::equal(ex, first, last, first));
  EXPECT_FALSE(weft::is_partitioned(ex, first, last, has_odd_value{}));
  weft::device_vector<int> found(2);
  weft::lower_bound(ex, first, first + 2, first, first + 2, found.begin());
  EXPECT_EQ(found.to_host(), (std::vector{0, 1}));
  weft::transform_inclusive_scan(ex, first + 1, first + 3, found.begin(), value_if_intact{}, std::plus<>{});
  EXPECT_EQ(found.to_host(), (std::vector{numbers[1], numbers[1] + numbers[2]}));
}

TEST_F(Objects, AreReadByReference) {
  const int before = live();
  expect_searches<anchored>(policy(), in->begin(), numbers);
  expect_searches(policy(), reinterpret_cast<const immovable*>(plain.data()), numbers);
  EXPECT_EQ(weft::count(policy(), *in, anchored(7)), std::ranges::count(numbers, 7));
  EXPECT_EQ(live(), before);
}

TEST_F(Objects, LieInThrustsContainersAndZips) {
  thrust::device_vector<anchored> items(n);
  thrust::device_vector<int> positions(n);
  weft::copy(weft::gpu, plain, items);
  weft::sequence(weft::gpu, positions);
  const auto rows = thrust::make_zip_iterator(items.begin(), positions.begin());
  weft::sort(weft::gpu, rows, rows + n);
  EXPECT_EQ(weft::count_if(weft::gpu, items.rbegin(), items.rend(), has_odd_value{}),
            std::ranges::count_if(numbers, odd_number));
  EXPECT_EQ(positions[0], 0);
  std::ranges::sort(numbers);
  EXPECT_TRUE(same_bits(values(items.data().get(), items.data().get() + n), numbers));
}

}  // namespace
}  // namespace weft_test
