#include <algorithm>
#include <functional>
#include <weft/sort/select.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Select : public policy_test<Policy> {
 protected:
  // `best_first` is the order of the output.
  template <class Key, class Compare = std::less<>, class Reference = greater_with_nans_first>
  void check_top(const std::vector<Key>& keys, std::initializer_list<std::size_t> ks, Compare compare = {},
                 Reference best_first = {}) const {
    const auto order = stable_order(keys, best_first);
    const auto in = this->upload(keys, keys.size() % 2);
    for (const std::size_t k : ks) {
      SCOPED_TRACE(testing::Message() << "top " << k << " of " << keys.size());
      const std::vector best(order.begin(), order.begin() + std::min<std::ptrdiff_t>(k, std::ssize(keys)));
      auto out = this->template poisoned<Key>(best.size());
      auto indices = this->template poisoned<std::uint32_t>(best.size());
      weft::top_k(this->policy(), in, out, indices, compare);
      EXPECT_TRUE(same_bits(indices.to_host(), best));
      EXPECT_TRUE(same_bits(out.to_host(), gather(keys, best)));
      auto alone = this->template poisoned<Key>(best.size());
      weft::top_k(this->policy(), in, alone, compare);
      EXPECT_TRUE(same_bits(alone.to_host(), gather(keys, best)));
    }
  }

  void check_segments(const std::vector<float>& keys, const std::vector<std::int64_t>& offsets, std::int64_t k) const {
    check_segments(keys, offsets, this->upload(offsets), k);
  }

  template <class Offsets>
  void check_segments(const std::vector<float>& keys, const std::vector<std::int64_t>& offsets, const Offsets& given,
                      std::int64_t k) const {
    const auto order = stable_order(keys, greater_with_nans_first{}, offsets);
    const std::int64_t segments = std::ssize(offsets) - 1;
    auto out = this->template poisoned<float>(segments * k);
    auto indices = this->template poisoned<std::uint32_t>(segments * k);
    auto expected = out.to_host();
    auto expected_indices = indices.to_host();
    for (std::int64_t s = 0; s < segments; ++s) {
      for (std::int64_t rank = 0; rank < std::min(k, offsets[s + 1] - offsets[s]); ++rank) {
        expected[s * k + rank] = keys[order[offsets[s] + rank]];
        expected_indices[s * k + rank] = order[offsets[s] + rank] - offsets[s];
      }
    }
    weft::segmented_top_k(this->policy(), this->upload(keys), given, k, out, indices);
    EXPECT_TRUE(same_bits(indices.to_host(), expected_indices)) << "k = " << k;
    EXPECT_TRUE(same_bits(out.to_host(), expected)) << "k = " << k;
    auto alone = this->template poisoned<float>(segments * k);
    weft::segmented_top_k(this->policy(), this->upload(keys), given, k, alone);
    EXPECT_TRUE(same_bits(alone.to_host(), expected)) << "k = " << k;
  }
};

TYPED_TEST_SUITE(Select, policies, );

TYPED_TEST(Select, TopKForAnyLengthAndK) {
  for (const std::size_t n : awkward_lengths) {
    this->check_top(hostile_reals<float, std::uint32_t>(n), {0, 1, 7, 64, 400, 401, 70000});
  }
}

TYPED_TEST(Select, TopKOfEveryDistributionGivesTiesToTheLowestIndex) {
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    this->check_top(each.keys<float>(200003), {50, 400, 3000});
    this->check_top(each.keys<float>(20011), {3, 300, 20011}, std::greater<>{}, less_with_nans_last{});
  }
}

// With few distinct keys, the k-th ties with many. The long input is first narrowed to its best groups.
TYPED_TEST(Select, TopKWithALargeKOfEveryWidth) {
  this->check_top(random_values<std::int8_t>(100003), {129, 20000}, std::less<>{}, std::greater<>{});
  this->check_top(random_values<std::uint64_t>(100003), {129, 20000}, std::greater<>{}, std::less<>{});
  this->check_top(random_integers<std::uint64_t>(100003, 0, 40), {5000}, std::greater<>{}, std::less<>{});
  this->check_top(random_integers<float>(6100007, 0, 3000), {200, 9000});

  // All the keys near the k-th lie together, so one block lists more of them than it can stage.
  auto clustered = random_values<std::uint64_t>(300007);
  for (std::size_t i = 0; i < 6000; ++i) clustered[100000 + i] = (std::uint64_t{1} << 60) + i * 7919 % 2000;
  this->check_top(clustered, {21000}, std::greater<>{}, std::less<>{});
}

TYPED_TEST(Select, TopKOfALengthThatIsNotYetKnown) {
  const auto keys = random_values<float>(200003);
  for (const std::int64_t n : {0, 700, 150001}) {
    const auto count = weft::make_scalar<std::int64_t>(this->policy(), n);
    auto out = this->template poisoned<float>(1000);
    auto expected = out.to_host();
    std::partial_sort_copy(keys.begin(), keys.begin() + n, expected.begin(), expected.end(), std::greater<>{});
    const auto in = this->upload(keys);
    weft::top_k(this->policy(), weft::first(in, count), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected)) << n;
  }
}

// All the greatest keys fall to a few threads, so the threads' maxima give a poor threshold.
TYPED_TEST(Select, TopKOfKeysWithAPeriod) {
  std::vector<float> keys(16000);
  for (int i = 0; i < 16000; ++i) keys[i] = static_cast<float>(i % 1024 * 16000 + i);
  this->check_top(keys, {200, 400});
}

TYPED_TEST(Select, TopKByAnyComparator) {
  const auto best_first = [](const auto& a, const auto& b) { return by_scale{}(b, a); };
  this->check_top(random_affine_maps<3>(100003), {10, 2000}, by_scale{}, best_first);
  auto tied = random_affine_maps<3>(100003);
  for (std::size_t i = 50; i < tied.size(); ++i) tied[i].scale = tied[i % 50].scale;
  this->check_top(tied, {300}, by_scale{}, best_first);
  this->check_top(random_affine_maps<24>(10007), {10}, by_scale{}, best_first);
}

struct peak {
  std::int64_t middle;
  WEFT_HOST_DEVICE float operator()(std::int64_t i) const {
    return static_cast<float>(i < middle ? i - middle : middle - i);
  }
};

TYPED_TEST(Select, TopKOfALazyView) {
  auto out = this->template poisoned<float>(4);
  weft::top_k(this->policy(), weft::views::transform(weft::views::iota(std::int64_t{3000000}), peak{1234567}), out);
  EXPECT_EQ(out.to_host(), (std::vector{0.0F, -1.0F, -1.0F, -2.0F}));
}

TYPED_TEST(Select, SegmentedTopKLeavesUnfilledSlots) {
  const auto mixed = offsets_for({0, 1, 49, 50, 51, 0, 0, 700, 4099, 300007, 33, 0}, 5);
  const auto rows = offsets_for(std::vector<std::int64_t>(3001, 40));
  for (const std::int64_t k : {1, 50, 1024, 1025}) {
    this->check_segments(hostile_reals<float, std::uint32_t>(mixed.back() + 9), mixed, k);
    this->check_segments(random_values<float>(mixed.back()), mixed, k);
  }
  this->check_segments(random_integers<float>(rows.back(), 0, 20), rows, 4);
  const auto few = offsets_for({0, 1, 49, 50, 51, 0, 0, 700, 3000, 33, 0}, 5);
  for (const std::int64_t k : {1, 50, 1025})
    this->check_segments(hostile_reals<float, std::uint32_t>(few.back() + 9), few, k);
  this->check_segments({}, {0, 0, 0}, 2);
}

// On a GPU, subwarps take the short segments, and list any others for blocks.
TYPED_TEST(Select, SegmentedTopKOfShortSegments) {
  auto lengths = random_integers<std::int64_t>(20000, 0, 40);
  const auto all_short = offsets_for(lengths, 3);
  for (std::int64_t i = 0; i < 300; ++i) lengths[i * 61] = i == 7 ? 100003 : 200 + i;
  const auto mixed = offsets_for(lengths);
  for (const std::int64_t k : {1, 17, 200}) {
    this->check_segments(random_values<float>(all_short.back()), all_short, k);
    this->check_segments(random_values<float>(mixed.back()), mixed, k);
    this->check_segments(hostile_reals<float, std::uint32_t>(mixed.back()), mixed, k);
  }
}

// On a GPU, each of these short segments gets one thread.
TYPED_TEST(Select, SegmentedTopFewOfManyShortSegments) {
  auto lengths = random_integers<std::int64_t>(60000, 0, 11);
  for (std::int64_t i = 0; i < 9; ++i) lengths[i * 6001] = 252 + i;
  const auto offsets = offsets_for(lengths, 3);
  const auto rows = weft::views::even_offsets(60000, 3);
  for (const std::int64_t k : {1, 2, 4}) {
    this->check_segments(hostile_reals<float, std::uint32_t>(offsets.back()), offsets, k);
    this->check_segments(random_integers<float>(180000, 0, 2), offsets_for(std::vector<std::int64_t>(60000, 3)), rows,
                         k);
  }
}

TYPED_TEST(Select, SegmentedTopKOfShortRowsOfIntegers) {
  const auto check = [&]<class Key>(const std::vector<Key>& keys) {
    const auto order = stable_order(keys, std::less<>{}, offsets_for(std::vector<std::int64_t>(keys.size() / 9, 9)));
    auto out = this->template poisoned<Key>(keys.size());
    weft::segmented_top_k(this->policy(), this->upload(keys), weft::views::even_offsets(keys.size() / 9, 9), 9, out,
                          std::greater<>{});
    EXPECT_TRUE(same_bits(out.to_host(), gather(keys, order)));
  };
  check(random_values<std::int8_t>(9000));
  check(random_values<std::int64_t>(9000));
}

TYPED_TEST(Select, SegmentedTopKOfEvenRows) {
  for (const std::int64_t length : {1, 256, 300, 20481, 50021}) {
    const auto rows = weft::views::even_offsets(5, length);
    const auto offsets = offsets_for(std::vector<std::int64_t>(5, length));
    for (const std::int64_t k : {1, 3, 128, 129}) {
      this->check_segments(random_values<float>(5 * length), offsets, rows, k);
      this->check_segments(random_integers<float>(5 * length, 0, 300), offsets, rows, k);
    }
  }
}

TYPED_TEST(Select, NthElementPartitions) {
  for (const distribution& each : distributions) {
    const auto keys = each.keys<std::uint32_t>(100003);
    const auto expected = stably_sorted(keys, std::less<>{});
    for (const std::ptrdiff_t nth : {0, 50001, 100002}) {
      auto items = this->upload(keys);
      weft::nth_element(this->policy(), items.begin(), items.begin() + nth, items.end());
      auto result = items.to_host();
      std::sort(result.begin(), result.begin() + nth);
      std::sort(result.begin() + nth + 1, result.end());
      EXPECT_TRUE(same_bits(result, expected)) << each.name << ", nth = " << nth;
    }
  }
}

TYPED_TEST(Select, NthElementGivesTheSameOrderOnEveryRun) {
  const auto keys = random_values<std::uint32_t>(1000003);
  auto first = this->upload(keys);
  auto second = this->upload(keys);
  weft::nth_element(this->policy(), first, 1234);
  weft::nth_element(this->policy(), second, 1234);
  EXPECT_TRUE(same_bits(first.to_host(), second.to_host()));
}

TYPED_TEST(Select, RefusesMisuse) {
  auto keys = this->upload(std::vector{1.0F, 2.0F, 3.0F});
  auto out = this->template poisoned<float>(4);
  auto indices = this->template poisoned<std::uint32_t>(4);
  const auto offsets = this->upload(std::vector<std::int64_t>{0, 2, 1});
  const auto policy = this->policy();
  EXPECT_EQ(error_message_of([&] { weft::top_k(policy, keys, out, indices); }),
            "weft::top_k: `out_keys` has 4 elements, but `keys` has only 3");
  EXPECT_THAT(error_message_of([&] { weft::top_k(policy, keys, keys, indices); }),
              testing::HasSubstr("`out_keys` overlaps `keys`"));
  EXPECT_EQ(error_message_of([&] { weft::segmented_top_k(policy, keys, offsets, 3, out, indices); }),
            "weft::segmented_top_k: `out_keys` has 4 elements, but needs 6");
  EXPECT_EQ(error_message_of([&] { weft::nth_element(policy, indices, 5); }),
            "weft::nth_element: `nth` is 5, which is not from 0 to 4");
  EXPECT_THAT(fault_message_of(policy, [&] { weft::segmented_top_k(policy, keys, offsets, 2, out, indices); }),
              testing::HasSubstr("weft::segmented_top_k: `offsets` has "));
  EXPECT_TRUE(same_bits(out.to_host(), this->template poisoned<float>(4).to_host()));

  auto many = this->template poisoned<float>(4000);
  const std::string complaint =
      fault_message_of(policy, [&] { weft::segmented_top_k(policy, keys, offsets, 2000, many); });
  EXPECT_THAT(complaint, testing::StartsWith("weft::segmented_top_k: `offsets` has "));
  EXPECT_EQ(complaint.rfind("weft::"), 0U) << "it is said once";
}

}  // namespace
}  // namespace weft_test
