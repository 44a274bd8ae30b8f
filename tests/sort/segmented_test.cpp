#include <functional>
#include <weft/sort/segmented.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

// On both sides of every change of method, with empty segments first, last and in runs.
const std::vector<std::int64_t>& mixed_lengths() {
  static const std::vector<std::int64_t> lengths{0,    0,    1,     2,     24,    31,    32,  33,     0,   0,    0,
                                                 8,    9,    128,   129,   256,   257,   511, 512,    513, 2048, 2049,
                                                 4480, 4481, 10240, 10241, 20480, 20481, 3,   140001, 64,  0};
  return lengths;
}

template <class Policy>
class SegmentedSort : public policy_test<Policy> {
 protected:
  template <class Key, class Order = std::less<>, class Reference = less_with_nans_last>
  void check_keys(const std::vector<Key>& keys, const std::vector<std::int64_t>& offsets, Order order = {},
                  Reference reference = {}) const {
    auto sorted = this->upload(keys, 1);
    weft::segmented_sort(this->policy(), sorted, this->upload(offsets), order);
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, stable_order(keys, reference, offsets))));
  }

  template <class Key, class Value, class Order = std::less<>, class Reference = less_with_nans_last>
  void check_pairs(const std::vector<Key>& keys, const std::vector<Value>& values,
                   const std::vector<std::int64_t>& offsets, Order order = {}, Reference reference = {}) const {
    const auto expected = stable_order(keys, reference, offsets);
    auto sorted_keys = this->upload(keys);
    auto sorted_values = this->upload(values, 1);
    weft::segmented_sort_by_key(this->policy(), sorted_keys, sorted_values, this->upload(offsets), order);
    EXPECT_TRUE(same_bits(sorted_keys.to_host(), gather(keys, expected)));
    EXPECT_TRUE(same_bits(sorted_values.to_host(), gather(values, expected)));
  }
};

TYPED_TEST_SUITE(SegmentedSort, policies, );

TYPED_TEST(SegmentedSort, AnyMixOfLengthsAndDistributions) {
  const auto offsets = offsets_for(mixed_lengths(), 7);
  const std::size_t n = offsets.back() + 50;
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    this->check_keys(each.keys<std::uint32_t>(n), offsets);
    this->check_pairs(each.keys<std::int64_t>(n), positions(n), offsets, std::greater<>{}, std::greater<>{});
  }
}

TYPED_TEST(SegmentedSort, ManyShortSegments) {
  for (const int longest : {1, 9, 130, 700}) {
    const auto offsets = offsets_for(random_integers<std::int64_t>(200000 / longest, 0, longest));
    const std::size_t n = offsets.back();
    this->check_keys(random_values<std::uint32_t>(n), offsets, std::greater<>{}, std::greater<>{});
    this->check_pairs(random_integers<std::int64_t>(n, -9, 9), positions(n), offsets);
  }
}

// On a GPU so few segments all get the largest blocks, which have a thread for each key of the shorter ones.
TYPED_TEST(SegmentedSort, AFewSegmentsOfHundredsOfKeys) {
  const auto offsets = offsets_for({257, 300, 511, 512, 513, 895, 896, 897, 1023, 1024, 1025, 12000}, 1);
  const std::size_t n = offsets.back();
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    this->check_keys(each.keys<std::uint64_t>(n), offsets);
    this->check_pairs(each.keys<std::int32_t>(n), positions(n), offsets);
  }
}

// On a GPU these take one kernel. Some segments cross the borders of the chunks that it holds in shared memory,
// and those of up to 256 keys belong to the block in which they start.
TYPED_TEST(SegmentedSort, ShortInputs) {
  for (const auto& offsets :
       {offsets_for({0, 1, 2, 0, 7, 100, 0}, 3), offsets_for(random_integers<std::int64_t>(900, 0, 9)),
        offsets_for({255, 256, 0, 1, 256, 256, 31, 0, 256}, 254), offsets_for({255, 257, 9, 256}, 1),
        offsets_for({3, 4088, 2, 0, 4101, 1, 5, 300, 0, 17, 3001, 1}, 2)}) {
    const std::size_t n = offsets.back() + 5;
    this->check_keys(random_values<std::uint32_t>(n), offsets);
    this->check_pairs(random_integers<std::int64_t>(n, -9, 9), positions(n), offsets, std::greater<>{},
                      std::greater<>{});
  }
  for (const int n : {100, 3000}) {
    const auto keys = random_values<std::uint32_t>(n);
    auto unsorted = this->upload(keys);
    const auto bad = this->upload(std::vector<std::int64_t>{0, 9, 90, 50, n});
    EXPECT_THAT(fault_message_of(this->policy(), [&] { weft::segmented_sort(this->policy(), unsorted, bad); }),
                testing::HasSubstr("weft::segmented_sort: `offsets` has 50"));
    EXPECT_TRUE(same_bits(unsorted.to_host(), keys));
  }
}

TYPED_TEST(SegmentedSort, OneSegmentOrNone) {
  for (const std::size_t n : {0, 1, 24, 257, 3000, 20011}) {
    this->check_keys(random_values<std::uint32_t>(n), {0, static_cast<std::int64_t>(n)});
    this->check_keys(random_values<std::uint32_t>(n), {0});
  }
}

TYPED_TEST(SegmentedSort, ByAnyComparatorWithValuesOfAnySize) {
  const auto offsets = offsets_for({0, 5, 0, 100, 9000, 1, 20000}, 3);
  const std::size_t n = offsets.back() + 3;
  this->check_pairs(random_values<std::uint32_t>(n), random_affine_maps<3>(n), offsets, by_remainder{}, by_remainder{});
  this->check_pairs(random_values<std::int64_t>(n), random_affine_maps<96>(n), offsets);
}

struct times {
  int factor;
  WEFT_HOST_DEVICE int operator()(int i) const { return i * factor; }
};

TYPED_TEST(SegmentedSort, RowsGivenByLazyOffsets) {
  const auto keys = random_values<std::uint32_t>(std::size_t{501} * 300);
  auto sorted = this->upload(keys);
  weft::segmented_sort(this->policy(), sorted, weft::views::transform(weft::views::iota(502), times{300}));
  EXPECT_TRUE(
      same_bits(sorted.to_host(),
                gather(keys, stable_order(keys, std::less<>{}, offsets_for(std::vector<std::int64_t>(501, 300))))));
}

TYPED_TEST(SegmentedSort, NamesBadOffsetsAndWritesNothing) {
  const auto keys = random_values<std::uint32_t>(60000);
  auto unsorted = this->upload(keys);
  for (const std::vector<std::int64_t>& offsets :
       {std::vector<std::int64_t>{0, 9, 900, 50000, 30000, 60000}, {-1, 9}, {0, 9, 60001}}) {
    const auto bad = this->upload(offsets);
    EXPECT_THAT(fault_message_of(this->policy(), [&] { weft::segmented_sort(this->policy(), unsorted, bad); }),
                testing::HasSubstr("weft::segmented_sort: `offsets` has "));
    EXPECT_TRUE(same_bits(unsorted.to_host(), keys));
  }
  EXPECT_EQ(error_message_of(
                [&] { weft::segmented_sort(this->policy(), unsorted, this->upload(std::vector<std::int64_t>{})); }),
            "weft::segmented_sort: `offsets` is empty, but needs one more element than there are segments");
}

}  // namespace
}  // namespace weft_test
