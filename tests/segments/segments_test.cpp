#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <weft/segments.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

std::vector<int> offsets_of(int start, const std::vector<int>& sizes) {
  std::vector<int> offsets(sizes.size() + 1, start);
  std::inclusive_scan(sizes.begin(), sizes.end(), offsets.begin() + 1, std::plus<>{}, start);
  return offsets;
}

// Even, ragged, nearly all empty, huge among tiny, and on and beside the borders of chunks.
std::vector<std::vector<int>> awkward_offsets() {
  std::vector<int> power_law;
  for (const double u : random_values<double>(20000))
    power_law.push_back(static_cast<int>(1 / (std::abs(u) + 1e-5)) - 1);
  std::vector<int> desert(300000);
  desert[0] = desert[150000] = desert[150001] = 3000;
  return {{0},
          {0, 0},
          {7, 7, 7},
          {0, 1},
          {3, 1500000},
          offsets_of(1, {0, 1, 255, 256, 257, 3000, 0, 9}),
          offsets_of(0, std::vector(3000, 1)),
          offsets_of(0, std::vector(5000, 8)),
          offsets_of(0, std::vector(100, 1024)),
          offsets_of(1, std::vector(100, 1023)),
          offsets_of(5, random_integers<int>(20000, 0, 3)),
          offsets_of(0, random_integers<int>(300, 0, 3000)),
          offsets_of(2, {0, 1, 70000, 0, 0, 65536, 65537, 1, 200000, 0}),
          offsets_of(3, {5, 1025, 8192, 8193, 0, 30000, 9000, 1, 1024, 100000, 7, 7, 7, 7, 7, 7, 7, 7, 2000, 7, 7, 7}),
          offsets_of(0, power_law),
          offsets_of(0, {power_law.begin(), power_law.begin() + 2500}),
          offsets_of(0, desert)};
}

struct value_and_rank {
  WEFT_HOST_DEVICE std::int64_t operator()(int value, std::int64_t rank) const { return rank << 32 | value; }
};

template <class Policy>
class Segments : public policy_test<Policy> {
 protected:
  template <class T, class Op>
  void check(const std::vector<T>& values, const std::vector<int>& offsets, const T& init, Op op,
             std::size_t shift) const {
    SCOPED_TRACE(testing::Message() << offsets.size() << " offsets up to " << offsets.back());
    std::vector<T> totals;
    std::vector<T> scanned = values;
    for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
      const auto begin = values.begin() + offsets[s];
      totals.push_back(std::accumulate(begin, values.begin() + offsets[s + 1], init, op));
      std::exclusive_scan(begin, values.begin() + offsets[s + 1], scanned.begin() + offsets[s], init, op);
    }
    auto items = this->upload(values, shift);
    const auto borders = this->upload(offsets);
    auto out = this->template poisoned<T>(totals.size());
    weft::segmented_reduce(this->policy(), items, borders, out, init, op);
    EXPECT_TRUE(same_bits(out.to_host(), totals));
    weft::segmented_exclusive_scan(this->policy(), items, borders, items, init, op);
    EXPECT_TRUE(same_bits(items.to_host(), scanned));
  }
};

TYPED_TEST_SUITE(Segments, policies_and_seq, );

TYPED_TEST(Segments, ReduceAndScanKeepOperandOrderWhateverTheLengths) {
  for (const std::vector<int>& offsets : awkward_offsets()) {
    const std::size_t n = offsets.back() + offsets.size() % 3;
    this->check(random_affine_maps<2>(n), offsets, affine_map<2>(5, 7), compose{}, n % 2);
    this->check(random_values<unsigned>(n), offsets, 7U, std::plus<>{}, 0);
    if (n + offsets.size() < 110000)
      this->check(random_affine_maps<96>(n), offsets, affine_map<96>(5, 7), compose{}, 0);
  }
  const auto offsets = offsets_of(0, random_integers<int>(40, 0, 2000000));
  this->check(random_values<unsigned>(offsets.back()), offsets, 7U, std::plus<>{}, 0);
}

TYPED_TEST(Segments, EvenOffsetsGiveWhatStoredOnesDo) {
  const auto ex = this->policy();
  for (const int length : {0, 1, 31, 32, 33, 128, 129, 5000}) {
    const auto even = weft::views::even_offsets(70, length);
    const auto stored = this->upload(offsets_of(0, std::vector(70, length)));
    const auto maps = random_affine_maps<2>(70 * length + 1);
    const auto results_with = [&](const auto& offsets) {
      auto inclusive = this->upload(maps);
      auto exclusive = this->upload(maps);
      auto totals = this->template poisoned<affine_map<2>>(70);
      weft::segmented_reduce(ex, inclusive, offsets, totals, affine_map<2>(5, 7), compose{});
      weft::segmented_inclusive_scan(ex, inclusive, offsets, inclusive, compose{});
      weft::segmented_exclusive_scan(ex, exclusive, offsets, exclusive, affine_map<2>(5, 7), compose{});
      return std::vector{inclusive.to_host(), exclusive.to_host(), totals.to_host()};
    };
    const auto results = results_with(even);
    const auto expected = results_with(stored);
    for (std::size_t i = 0; i < results.size(); ++i) EXPECT_TRUE(same_bits(results[i], expected[i])) << length;
  }
  auto few = this->upload(std::vector(5, 1));
  EXPECT_THAT(error_message_of([&] { weft::segmented_inclusive_scan(ex, few, weft::views::even_offsets(2, 3), few); }),
              testing::ContainsRegex("`offsets` (has|ends at) 6"));
}

// On a GPU, these get part of a warp, a warp, a block or several blocks each, or go to the tiles. Long ones in whole
// packets have a kernel of their own.
TYPED_TEST(Segments, EvenOffsetsOfAnyCountAndLength) {
  for (const auto& [count, length] : {std::pair{1, 1000003},
                                      {3, 40001},
                                      {300, 9001},
                                      {300, 9000},
                                      {70, 40004},
                                      {3, 1000004},
                                      {700, 1026},
                                      {5000, 300},
                                      {40000, 8},
                                      {300000, 8},
                                      {100000, 3},
                                      {500000, 3}}) {
    const auto maps = random_affine_maps<2>(count * length);
    std::vector<affine_map<2>> expected;
    for (auto first = maps.begin(); first != maps.end(); first += length)
      expected.push_back(std::accumulate(first, first + length, affine_map<2>(5, 7), compose{}));
    const auto numbers = random_values<unsigned>(count * length);
    std::vector<unsigned> expected_sums;
    for (auto first = numbers.begin(); first != numbers.end(); first += length)
      expected_sums.push_back(std::accumulate(first, first + length, 7U));
    auto sums = this->template poisoned<unsigned>(count);
    weft::segmented_reduce(this->policy(), this->upload(numbers, count % 2), weft::views::even_offsets(count, length),
                           sums, 7U);
    EXPECT_TRUE(same_bits(sums.to_host(), expected_sums)) << count << " sums of " << length;

    auto totals = this->template poisoned<affine_map<2>>(count);
    weft::segmented_reduce(this->policy(), this->upload(maps, count % 2), weft::views::even_offsets(count, length),
                           totals, affine_map<2>(5, 7), compose{});
    EXPECT_TRUE(same_bits(totals.to_host(), expected)) << count << " of " << length;
  }
}

TYPED_TEST(Segments, SumsByDefaultInTheCommonType) {
  const auto bytes = this->upload(std::vector<std::uint8_t>{200, 100, 1, 2, 3});
  const auto offsets = this->upload(std::vector{0, 2, 2, 5});
  auto out = this->upload(std::vector(5, -1));
  weft::segmented_reduce(this->policy(), bytes, offsets, out);
  EXPECT_EQ(out.to_host(), (std::vector{300, 0, 6, -1, -1}));
  weft::segmented_inclusive_scan(this->policy(), bytes, offsets, out);
  EXPECT_EQ(out.to_host(), (std::vector{200, 300, 1, 3, 6}));
}

TYPED_TEST(Segments, ExpandFillsEachSegment) {
  for (const std::vector<int>& offsets : awkward_offsets()) {
    const auto values = random_integers<int>(offsets.size() - 1, 0, 99999);
    std::vector<std::int64_t> expected(offsets.back() + 3, -1);
    for (std::size_t s = 0; s < values.size(); ++s) {
      for (int i = offsets[s]; i < offsets[s + 1]; ++i) expected[i] = value_and_rank{}(values[s], i - offsets[s]);
    }
    auto out = this->template poisoned<std::int64_t>(expected.size());
    weft::expand(this->policy(), this->upload(values), this->upload(offsets), out, value_and_rank{});
    EXPECT_TRUE(same_bits(out.to_host(), expected)) << offsets.size() << " offsets up to " << offsets.back();
  }
  auto out = this->template poisoned<int>(3);
  weft::expand(this->policy(), weft::views::iota(3), this->upload(std::vector{0, 2, 2, 3}), out);
  EXPECT_EQ(out.to_host(), (std::vector{0, 0, 2}));
}

TYPED_TEST(Segments, SizesBecomeOffsetsWithTheirTotal) {
  for (const std::size_t n : {0, 1, 100003}) {
    const auto sizes = random_integers<int>(n, 0, 9);
    const auto expected = offsets_of(0, sizes);
    auto offsets = this->template poisoned<int>(n + 1);
    EXPECT_EQ(weft::sizes_to_offsets(this->policy(), this->upload(sizes), offsets), expected.back());
    EXPECT_TRUE(same_bits(offsets.to_host(), expected));
  }
  auto in_place = this->upload(std::vector{3, 0, 4, -1});
  auto total = weft::make_scalar<std::int64_t>(this->policy());
  weft::sizes_to_offsets(this->policy(), std::span<const int>(in_place).first(3), in_place, weft::into(total));
  EXPECT_EQ(in_place.to_host(), (std::vector{0, 3, 3, 7}));
  EXPECT_EQ(total.value(), 7);
}

TYPED_TEST(Segments, SizesThatOverflowOrAreNegativeAreReported) {
  constexpr int most = std::numeric_limits<int>::max();
  auto offsets = this->template poisoned<int>(4);
  const auto too_large = this->upload(std::vector{most, most, 2});  // wraps round to 0
  const auto negative = this->upload(std::vector{5, -1, 2});
  EXPECT_THAT(
      [&] { weft::sizes_to_offsets(this->policy(), too_large, offsets); },
      testing::ThrowsMessage<std::overflow_error>(
          "weft::sizes_to_offsets: `offsets` holds numbers up to 2147483647, but the sizes add up to 4294967296"));
  EXPECT_EQ(error_message_of([&] { weft::sizes_to_offsets(this->policy(), negative, offsets); }),
            "weft::sizes_to_offsets: `sizes` has a negative element, -1");
  EXPECT_EQ(offsets.to_host(), std::vector(4, -1));
  EXPECT_EQ(weft::sizes_to_offsets(this->policy(), this->upload(std::vector{most - 1, 0, 1}), offsets), most);
}

TYPED_TEST(Segments, BatchedCopyTakesAnySizesAndAlignments) {
  const auto check = [&]<class From, class To>(const std::vector<From>& values, To blank) {
    auto sizes = random_integers<int>(std::same_as<From, To> ? 100000 : 2000, 0, 70);
    sizes[7] = 300001;
    const auto starts = random_integers<int>(sizes.size(), 0, 99999);
    const auto in = this->upload(values);
    std::vector<To> expected(std::reduce(sizes.begin(), sizes.end()) + sizes.size(), blank);
    auto out = this->upload(expected);
    std::vector<const From*> sources;
    std::vector<To*> targets;
    for (std::size_t i = 0, next = 0; i < sizes.size(); next += sizes[i++] + 1) {
      sources.push_back(in.data() + starts[i]);
      targets.push_back(out.data() + next);
      std::copy_n(values.begin() + starts[i], sizes[i], expected.begin() + next);
    }
    weft::batched_copy(this->policy(), this->upload(sources), this->upload(targets), this->upload(sizes));
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  };
  check(random_values<char>(500000), 'x');
  check(random_values<float>(500000), 9.0F);
  check(random_values<float>(500000), 9.0);
}

TYPED_TEST(Segments, ASumOfNegativeZerosKeepsItsSign) {
  auto totals = this->template poisoned<float>(3);
  weft::segmented_reduce(this->policy(), this->upload(std::vector(2000, -0.0F)),
                         this->upload(std::vector{0, 1, 1, 2000}), totals, -0.0F);
  EXPECT_TRUE(same_bits(totals.to_host(), std::vector(3, -0.0F)));
}

TYPED_TEST(Segments, ABadOffsetAmongManyIsNamed) {
  for (const int count : {2000, 100000}) {
    auto offsets = offsets_of(0, std::vector(count, 3));
    offsets[1003] = 1;
    const auto values = random_values<unsigned>(3 * count);
    auto items = this->upload(values);
    const auto& ex = this->policy();
    EXPECT_THAT(
        fault_message_of(ex, [&] { weft::segmented_exclusive_scan(ex, items, this->upload(offsets), items, 7U); }),
        testing::ContainsRegex("`offsets` has 1 .*1003"));
    EXPECT_TRUE(same_bits(items.to_host(), values));
  }
}

// On a GPU, a kernel of its own checks so many segments.
TYPED_TEST(Segments, ThousandsOfMediumSegmentsWithALongOrABadOne) {
  for (const int longest : {3000, 900000}) {
    for (const int usual : {300, 2500}) {
      auto sizes = random_integers<int>(usual > 1000 ? 1700 : 7000, usual / 2, 3 * usual / 2);
      sizes[777] = longest;
      auto offsets = offsets_of(1, sizes);
      const auto values = random_values<unsigned>(offsets.back());
      this->check(values, offsets, 7U, std::plus<>{}, 0);

      offsets[1699] = 1;
      auto items = this->upload(values);
      auto out = this->upload(std::vector(sizes.size(), 9U));
      const auto& ex = this->policy();
      const auto bad = this->upload(offsets);
      const auto is_named = testing::ContainsRegex("`offsets` has 1 .*1699");
      EXPECT_THAT(fault_message_of(ex, [&] { weft::segmented_reduce(ex, items, bad, out, 0U); }), is_named);
      EXPECT_THAT(fault_message_of(ex, [&] { weft::segmented_exclusive_scan(ex, items, bad, items, 7U); }), is_named);
      EXPECT_EQ(out.to_host(), std::vector(sizes.size(), 9U));
      EXPECT_TRUE(same_bits(items.to_host(), values));
    }
  }
}

TYPED_TEST(Segments, BadOffsetsAreNamedAndNothingIsWritten) {
  const std::vector values{1U, 2U, 3U, 4U};
  auto items = this->upload(values);
  auto out = this->template poisoned<unsigned>(2);
  for (const std::vector<int>& bad : {std::vector{0, 3, 2}, {-1, 2, 4}, {0, 2, 5}}) {
    const auto offsets = this->upload(bad);
    const auto& ex = this->policy();
    EXPECT_THAT(fault_message_of(ex, [&] { weft::segmented_reduce(ex, items, offsets, out, 7U); }),
                testing::HasSubstr("weft::segmented_reduce: `offsets` has"));
    EXPECT_THAT(fault_message_of(ex, [&] { weft::segmented_exclusive_scan(ex, items, offsets, items, 7U); }),
                testing::HasSubstr("weft::segmented_exclusive_scan: `offsets` has"));
    EXPECT_THAT(fault_message_of(ex, [&] { weft::expand(ex, weft::views::iota(2), offsets, items); }),
                testing::HasSubstr("weft::expand: `offsets` has"));
  }
  EXPECT_EQ(items.to_host(), values);
  EXPECT_EQ(out.to_host(), std::vector(2, ~0U));
}

}  // namespace
}  // namespace weft_test
