// Sizes that do not fit 32 bits. These need about 40 GB of GPU memory.
#include <cuda/std/mdspan>
#include <limits>
#include <weft/blas.hpp>
#include <weft/compact.hpp>
#include <weft/histogram.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/segments.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

using Huge = policy_test<weft::gpu_policy>;

TEST_F(Huge, FillScanReduceAndSortPast32Bits) {
  constexpr std::int64_t cycles = (std::int64_t{1} << 24) + 1;
  constexpr std::size_t n = cycles * 256;
  auto bytes = weft::make_vector<std::uint8_t>(policy(), n, weft::no_init);
  weft::fill(policy(), bytes, 1);
  weft::exclusive_scan(policy(), bytes, bytes);  // 0 to 255, over and over
  EXPECT_EQ(bytes[n - 2], 254);
  EXPECT_EQ(weft::reduce(policy(), bytes, std::int64_t{0}), cycles * 255 * 128);

  weft::sort(policy(), bytes);
  for (std::int64_t key = 0; key < 256; ++key) {
    const auto run = bytes.cbegin() + key * cycles;
    EXPECT_EQ(weft::reduce(policy(), run, run + cycles, std::int64_t{0}), key * cycles);
  }
}

TEST_F(Huge, CountsAndIndicesPast32Bits) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 300;
  auto bytes = weft::make_vector<std::uint8_t>(policy(), n, 1);
  weft::fill(policy(), bytes.begin() + 7, bytes.begin() + 9, 0);
  weft::fill(policy(), bytes.end() - 3, bytes.end() - 1, 2);
  EXPECT_EQ(weft::max_element(policy(), bytes), n - 3);
  EXPECT_EQ(weft::find(policy(), bytes, 2), n - 3);

  auto totals = weft::make_vector<std::int64_t>(policy(), 3);
  weft::histogram(policy(), bytes, totals, 0, 3);
  EXPECT_EQ(totals.to_host(), (std::vector<std::int64_t>{2, n - 4, 2}));
  weft::segmented_reduce(policy(), bytes, upload(std::vector<std::int64_t>{0, 10, n - 10, n}), totals);
  EXPECT_EQ(totals.to_host(), (std::vector<std::int64_t>{8, n - 20, 12}));

  auto out = weft::make_vector<std::uint8_t>(policy(), n, 9);
  EXPECT_EQ(weft::copy_if(policy(), bytes, out, std::identity{}), n - 2);
  EXPECT_EQ(weft::find(policy(), out, 2), n - 5);
  weft::transform(policy(), bytes, out, out, std::plus<>{});
  EXPECT_EQ(weft::reduce(policy(), out, std::int64_t{0}), 2 * n + 18);
  EXPECT_EQ(out[n - 2], 11);
  EXPECT_EQ(weft::max_element(policy(), weft::views::iota(0x7fffffff)), 0x7ffffffe);

  EXPECT_EQ(weft::remove(policy(), bytes, 0), n - 2);
  EXPECT_EQ(weft::find(policy(), bytes, 2), n - 5);
}

struct increment_byte {
  __device__ void operator()(std::uint8_t& byte) const { ++byte; }
};

TEST_F(Huge, LinesPast32Bits) {
  constexpr std::int64_t rows = (std::int64_t{1} << 24) + 1;
  constexpr std::int64_t cols = 257;
  auto bytes = weft::make_vector<std::uint8_t>(policy(), rows * cols, 0);
  weft::for_each(policy(), bytes, increment_byte{});
  const cuda::std::mdspan matrix(bytes.data(), rows, cols);
  auto totals = weft::make_vector<std::int64_t>(policy(), rows);
  weft::reduce(policy(), matrix, totals, weft::axis{1});
  EXPECT_EQ(weft::count(policy(), totals, cols), rows);

  weft::exclusive_scan(policy(), matrix, matrix, weft::axis{0});  // each column is 0 to 255, over and over
  totals.resize(cols);
  weft::reduce(policy(), matrix, totals, weft::axis{0});
  EXPECT_EQ(weft::count(policy(), totals, rows / 256 * 255 * 128), cols);

  bytes[rows * cols - 2] = 1;  // the last row is otherwise zeros
  const cuda::std::mdspan one_line(bytes.data(), 1, rows * cols);
  weft::fill(policy(), bytes.begin(), bytes.end() - cols, 0);
  totals.resize(1);
  weft::max_element(policy(), one_line, totals, weft::axis{1});
  EXPECT_EQ(totals[0], rows * cols - 2);
}

// A triangle of ones, with more than 2^32 elements in full storage and 2^31 when packed.
TEST_F(Huge, MatricesPast32Bits) {
  using namespace weft::blas;
  constexpr std::int64_t n = (1 << 16) + 3;
  constexpr auto order = weft::layout::row_major;
  auto a = weft::make_vector<float>(policy(), n * n, 0.0F);
  const auto ones = weft::make_vector<float>(policy(), n, 1.0F);
  const auto counting = weft::views::iota(std::int64_t{1}, n + 1);
  auto x = poisoned<float>(n);
  syr(policy(), order, uplo::lower, n, 1, ones.data(), 1, a.data(), n);
  gemv(policy(), order, op::none, n, n, 1, a.data(), n, ones.data(), 1, 0, x.data(), 1);
  EXPECT_TRUE(weft::equal(policy(), x, counting));
  gemv(policy(), order, op::trans, n, n, 1, a.data(), n, ones.data(), 1, 0, x.data(), -1);
  EXPECT_TRUE(weft::equal(policy(), x, counting));
  trsv(policy(), order, uplo::lower, op::none, diag::non_unit, n, a.data(), n, x.data(), 1);
  EXPECT_EQ(weft::count(policy(), x, 1.0F), n);
  symv(policy(), order, uplo::lower, n, 1, a.data(), n, ones.data(), 1, 0, x.data(), 1);
  EXPECT_EQ(weft::count(policy(), x, float{n}), n);

  constexpr std::int64_t cols = 3;
  const auto all_ones = weft::make_vector<float>(policy(), n * cols, 1.0F);
  auto sums = poisoned<float>(n * cols);
  gemm(policy(), order, op::none, op::none, n, cols, n, 1, a.data(), n, all_ones.data(), cols, 0, sums.data(), cols);
  EXPECT_TRUE(weft::equal(policy(), weft::views::stride(sums, cols), counting));
  trsm(policy(), order, side::left, uplo::lower, op::none, diag::unit, n, cols, 1, a.data(), n, sums.data(), cols);
  EXPECT_EQ(weft::count(policy(), sums, 1.0F), n * cols);
  gemm(policy(), order, op::none, op::none, n, n, 2, 1, all_ones.data(), 2, all_ones.data(), n, 0, a.data(), n);
  EXPECT_EQ(weft::count(policy(), a, 2.0F), n * n);

  weft::fill(policy(), a.end() - 2, a.end(), 3.0F);
  EXPECT_EQ(iamax(policy(), n * n, a.data(), 1), n * n - 2);

  weft::fill(policy(), a, 0.0F);
  weft::fill(policy(), x, 1.0F);
  spr(policy(), order, uplo::lower, n, 1, ones.data(), 1, a.data());
  EXPECT_EQ(weft::find(policy(), a, 0.0F), n * (n + 1) / 2);
  tpmv(policy(), order, uplo::lower, op::none, diag::non_unit, n, a.data(), x.data(), 1);
  EXPECT_TRUE(weft::equal(policy(), x, counting));
}

// One item in seven has a last bit that a sum of too many of the others would lose. The others cancel in the end.
template <class T>
struct small_among_large {
  static constexpr std::int64_t smalls = std::int64_t{1} << 33;
  static constexpr T small = 2 + 2 * std::numeric_limits<T>::epsilon();
  static constexpr T large = 0x1p17 * (1 - std::numeric_limits<T>::epsilon() / 2);

  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    return i % 7 == 0 ? small : i < smalls / 2 * 7 ? large : -large;
  }
};

TEST_F(Huge, LongReproducibleSumsLoseNoBit) {
  const auto check = [&]<class Items>(Items items) {
    const auto view = weft::views::transform(weft::views::iota(7 * Items::smalls), items);
    EXPECT_EQ(weft::reduce(policy(), view, weft::reproducible), Items::small * Items::smalls);
  };
  check(small_among_large<float>{});
  check(small_among_large<double>{});
}

struct scrambled {
  WEFT_HOST_DEVICE std::uint32_t operator()(std::int64_t i) const {
    return static_cast<std::uint32_t>(i) * 2654435761U;
  }
};

TEST_F(Huge, PartitionPast32Bits) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 5;
  auto keys = weft::make_vector<std::uint32_t>(policy(), n, weft::no_init);
  const auto every_key_and_five = weft::views::transform(weft::views::iota(n), scrambled{});
  weft::copy(policy(), every_key_and_five, keys);
  const auto sum = weft::reduce(policy(), keys, std::uint64_t{0});
  EXPECT_FALSE(weft::is_sorted(policy(), keys));
  weft::sort(policy(), keys);
  EXPECT_EQ(weft::is_sorted_until(policy(), keys), n);
  EXPECT_EQ(weft::reduce(policy(), keys, std::uint64_t{0}), sum);
  EXPECT_EQ(keys[n - 1], 0xffffffff);

  // One segment of 2^30, across the 32-bit border.
  constexpr std::int64_t begin = n - (1 << 30);
  const std::uint32_t least = keys[begin];
  weft::segmented_sort(policy(), keys, upload(std::vector{begin, begin, n}), std::greater<>{});
  EXPECT_TRUE(weft::is_sorted(policy(), keys.begin() + begin, keys.end(), std::greater<>{}));
  EXPECT_EQ(keys[n - 1], least);
  EXPECT_EQ(weft::reduce(policy(), keys, std::uint64_t{0}), sum);
  weft::trim_scratch_pool();
}

// Each distribution leads the sort to choose another classifier, or gives a histogram that determines the result.
enum class key_shape : std::uint8_t { uniform, smooth, clumped, few };

template <class Key>
struct shaped_key {
  key_shape shape;

  WEFT_HOST_DEVICE Key operator()(std::int64_t i) const {
    const std::uint64_t random = spread(spread(i));
    const auto another = static_cast<Key>(spread(random));
    if (shape == key_shape::smooth) return static_cast<Key>(random) / 2 + another / 2;
    if (shape == key_shape::clumped) return static_cast<Key>(spread(zipf_rank(random)));
    return shape == key_shape::few ? another % 400 : another;
  }
};

template <class Key>
struct follows_stably {
  const Key* keys;
  const std::uint32_t* origins;

  WEFT_HOST_DEVICE bool operator()(std::int64_t i) const {
    return keys[i - 1] < keys[i] || (keys[i - 1] == keys[i] && origins[i - 1] < origins[i]);
  }
};

TEST_F(Huge, MoreKeysThanTwoRoundsOf256WaysCanSplit) {
  constexpr std::int64_t n = 1'200'000'001;
  const auto check = [&]<class Key>(shaped_key<Key> key_at) {
    const auto input = weft::views::transform(weft::views::iota(n), key_at);
    auto keys = weft::make_vector<Key>(policy(), n, weft::no_init);
    auto origins = weft::make_vector<std::uint32_t>(policy(), n, weft::no_init);
    weft::copy(policy(), input, keys);
    weft::copy(policy(), weft::views::iota(std::uint32_t{n}), origins);
    weft::sort_by_key(policy(), keys, origins);
    EXPECT_EQ(weft::reduce(policy(), origins, std::int64_t{0}), n * (n - 1) / 2);
    EXPECT_TRUE(weft::all_of(policy(), weft::views::iota(std::int64_t{1}, n),
                             follows_stably<Key>{keys.data(), origins.data()}));
    const auto expected = weft::views::transform(origins, key_at);
    EXPECT_TRUE(weft::equal(policy(), keys, expected));

    weft::copy(policy(), input, keys);
    weft::sort(policy(), keys);
    EXPECT_TRUE(weft::equal(policy(), keys, expected));
  };
  for (const key_shape shape : {key_shape::uniform, key_shape::smooth, key_shape::clumped, key_shape::few}) {
    SCOPED_TRACE(static_cast<int>(shape));
    check(shaped_key<std::uint64_t>{shape});
    check(shaped_key<std::uint32_t>{shape});
  }
  weft::trim_scratch_pool();
}

}  // namespace
}  // namespace weft_test
