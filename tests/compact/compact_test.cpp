#include <algorithm>
#include <iterator>
#include <span>
#include <weft/compact.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

template <class T>
struct is_below {
  T limit;
  WEFT_HOST_DEVICE bool operator()(T x) const { return x < limit; }
};

struct has_even_offset {
  template <int Words>
  WEFT_HOST_DEVICE bool operator()(const affine_map<Words>& map) const {
    stop_unless(map.scale % 4 == 1);
    return map.offsets[0] % 2 == 0;
  }
};

WEFT_TYPED_SUITE(Compact, policies_and_seq);

TYPED_TEST(Compact, SplitsAtAnyLengthAlignmentAndDensity) {
  const auto check = [&]<class T>(const std::vector<T>& values, auto keep, std::size_t shift) {
    auto chosen = this->template poisoned<T>(values.size(), shift);
    auto others = this->template poisoned<T>(values.size());
    auto expected_chosen = chosen.to_host();
    auto expected_others = others.to_host();
    const auto end = std::ranges::partition_copy(values, expected_chosen.begin(), expected_others.begin(), keep).out1;
    EXPECT_EQ(weft::partition_copy(this->policy(), this->upload(values, shift), chosen, others, keep),
              end - expected_chosen.begin());
    EXPECT_TRUE(same_bits(chosen.to_host(), expected_chosen));
    EXPECT_TRUE(same_bits(others.to_host(), expected_others));
  };
  for (const std::size_t n : awkward_lengths) {
    for (const int limit : {0, 1, 50, 100}) check(random_integers<int>(n, 0, 99), is_below<int>{limit}, limit % 2);
    check(random_values<std::uint8_t>(n), is_below<std::uint8_t>{100}, n % 4);
    if (n < 100000) check(random_affine_maps<96>(n), has_even_offset{}, 0);
  }
  check(random_values<int>(many_tiles), is_below<int>{0}, 0);
}

TYPED_TEST(Compact, RemovesAndPartitionsInPlace) {
  for (const std::size_t n : {std::size_t{0}, std::size_t{5000}, std::size_t{1000003}, many_tiles}) {
    for (const int limit : {1, 50}) {
      const is_below<int> test{limit * 10000};
      const auto values = random_integers<int>(n, 0, 999999);
      auto expected = values;
      const auto chosen = std::ranges::stable_partition(expected, test).begin() - expected.begin();
      auto items = this->upload(values);
      EXPECT_EQ(weft::stable_partition(this->policy(), items, test), chosen);
      EXPECT_TRUE(same_bits(items.to_host(), expected));

      items = this->upload(values);
      const std::int64_t left = weft::remove_if(this->policy(), items, test);
      EXPECT_TRUE(same_bits(front_of(items, left), std::vector(expected.begin() + chosen, expected.end())));
    }
  }
}

TYPED_TEST(Compact, UniqueKeepsTheFirstOfEachRunInPlace) {
  for (const std::size_t n : {std::size_t{0}, std::size_t{1}, std::size_t{4096}, std::size_t{4097}, many_tiles}) {
    for (const int longest : {1, 3, 30000}) {
      const auto keys = random_runs(n, longest);
      const auto values = random_values<double>(n);
      std::vector<int> expected_keys;
      std::vector<double> expected_values;
      for (std::size_t i = 0; i < n; ++i) {
        if (i > 0 && keys[i] == keys[i - 1]) continue;
        expected_keys.push_back(keys[i]);
        expected_values.push_back(values[i]);
      }
      auto actual_keys = this->upload(keys);
      auto actual_values = this->upload(values);
      EXPECT_EQ(weft::unique_count(this->policy(), actual_keys), std::ssize(expected_keys));
      const std::int64_t count = weft::unique_by_key(this->policy(), actual_keys, actual_values);
      EXPECT_TRUE(same_bits(front_of(actual_keys, count), expected_keys));
      EXPECT_TRUE(same_bits(front_of(actual_values, count), expected_values));
    }
  }
}

TYPED_TEST(Compact, SelectsIndicesByFlagsWithoutWaiting) {
  const auto flags = random_integers<std::uint8_t>(100003, 0, 2);
  std::vector<int> expected;
  for (int i = 0; i < 100003; ++i) {
    if (flags[i] != 0) expected.push_back(i);
  }
  auto out = this->template poisoned<int>(flags.size());
  auto count = weft::make_scalar<int>(this->policy());
  weft::copy_if(this->policy(), weft::views::iota(100003), this->upload(flags), out, weft::into(count));
  EXPECT_TRUE(same_bits(front_of(out, count.value()), expected));
  weft::copy_if(this->policy(), weft::views::iota(0), this->upload(std::vector<std::uint8_t>{}), out,
                weft::into(count));
  EXPECT_EQ(count.value(), 0);
}

TYPED_TEST(Compact, IteratorFormsNeedRoomOnlyForWhatTheyKeep) {
  auto items = this->upload(std::vector{9, 9, 1, 7, 2, 8});
  int* const first = items.data();
  EXPECT_EQ(weft::copy_if(this->policy(), first + 2, first + 6, first, is_below<int>{5}), first + 2);
  EXPECT_EQ(weft::copy_if(this->policy(), first, first + 6, static_cast<int*>(nullptr), is_below<int>{0}), nullptr);
  weft::copy_if(this->policy(), first + 3, first + 5, first, is_below<int>{5}, weft::into(first + 5));
  EXPECT_EQ(items.to_host(), (std::vector{2, 2, 1, 7, 2, 1}));
}

TYPED_TEST(Compact, RefusesMisuseBeforeWriting) {
  const std::vector values{1, 2, 3, 4};
  auto items = this->upload(values);
  auto out = this->upload(values);
  const is_below<int> test{3};
  EXPECT_THAT(error_message_of([&] { weft::copy_if(this->policy(), items, items, test); }),
              testing::HasSubstr("weft::copy_if: `out` overlaps `in`"));
  EXPECT_THAT(error_message_of([&] { weft::partition_copy(this->policy(), items, out, out, test); }),
              testing::HasSubstr("weft::partition_copy: `others` overlaps `chosen`"));
  EXPECT_EQ(out.to_host(), values);
}

TYPED_TEST(Compact, EitherPartCanBeDiscarded) {
  const auto in = this->upload(std::vector{1, 7, 2, 9, 8});
  auto out = this->template poisoned<int>(5);
  EXPECT_EQ(weft::partition_copy(this->policy(), in, weft::views::discard(), out, is_below<int>{5}), 2);
  EXPECT_EQ(front_of(out, 3), (std::vector{7, 9, 8}));
  EXPECT_EQ(weft::partition_copy(this->policy(), in, out, weft::views::discard(), is_below<int>{5}), 2);
  EXPECT_EQ(front_of(out, 2), (std::vector{1, 2}));
}

TYPED_TEST(Compact, AnOutputIteratorMayBeTheInputs) {
  auto expected = random_values<int>(1000003);
  auto items = this->upload(expected);
  const int* end = weft::copy_if(this->policy(), items.begin(), items.end(), items.begin(), is_below<int>{0});
  std::erase_if(expected, [](int item) { return item >= 0; });
  EXPECT_TRUE(same_bits(front_of(items, end - items.begin()), expected));
}

}  // namespace
}  // namespace weft_test
