#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <weft/transform.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using testing::HasSubstr;

struct triple_plus_one {
  WEFT_HOST_DEVICE double operator()(int x) const { return 3.0 * x + 1; }
};

struct bump {
  WEFT_HOST_DEVICE void operator()(auto& x) { ++x; }  // not const, as Thrust allows
};

WEFT_TYPED_SUITE(Transform, policies_and_seq);

TYPED_TEST(Transform, ConvertsBetweenTypesAtAnyAlignment) {
  for (const std::size_t n : awkward_lengths) {
    const auto values = random_values<std::int16_t>(n);
    std::vector<double> expected(n);
    std::ranges::transform(values, expected.begin(), triple_plus_one{});
    for (const auto& [from, to] : {std::pair{0, 0}, {1, 0}, {0, 1}, {3, 1}}) {
      auto out = this->template poisoned<double>(n, to);
      weft::transform(this->policy(), this->upload(values, from), out, triple_plus_one{});
      EXPECT_TRUE(same_bits(out.to_host(), expected));
    }
  }
}

TYPED_TEST(Transform, CombinesTwoInputsInPlace) {
  for (const std::size_t n : awkward_lengths) {
    const auto left = random_values<float>(n, 1);
    const auto right = random_values<float>(n, 2);
    std::vector<float> expected(n);
    std::ranges::transform(left, right, expected.begin(), std::minus<>{});
    auto out = this->upload(right);
    weft::transform(this->policy(), this->upload(left, n % 2), out, out, std::minus<>{});
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  }
}

TYPED_TEST(Transform, TakesEveryStandardOperator) {
  const auto left = random_integers<int>(100, -3, 3);
  const auto right = random_integers<int>(100, 1, 3);
  auto out = this->template poisoned<int>(left.size());
  const auto check = [&](auto op) {
    std::vector<int> expected(left.size());
    if constexpr (std::is_invocable_v<decltype(op), int>) {
      std::ranges::transform(left, expected.begin(), op);
      weft::transform(this->policy(), this->upload(left), out, op);
    } else {
      std::ranges::transform(left, right, expected.begin(), op);
      weft::transform(this->policy(), this->upload(left), this->upload(right), out, op);
    }
    EXPECT_EQ(out.to_host(), expected) << typeid(op).name();
  };
  std::apply([&](auto... ops) { (check(ops), ...); },
             std::tuple{std::negate<>{},           std::logical_not<>{}, std::bit_not<>{},       std::identity{},
                        std::plus<std::uint8_t>{}, std::minus<>{},       std::multiplies<int>{}, std::divides<>{},
                        std::modulus<>{},          std::equal_to<>{},    std::not_equal_to<>{},  std::less<unsigned>{},
                        std::greater<>{},          std::less_equal<>{},  std::greater_equal<>{}, std::logical_and<>{},
                        std::logical_or<>{},       std::bit_and<>{},     std::bit_or<>{},        std::bit_xor<>{}});
}

TYPED_TEST(Transform, ForEachVisitsEveryItemOnce) {
  const auto check = [&](auto expected) {
    auto items = this->upload(expected, 1);
    std::ranges::for_each(expected, bump{});
    weft::for_each(this->policy(), items, bump{});
    EXPECT_TRUE(same_bits(items.to_host(), expected));
  };
  for (const std::size_t n : awkward_lengths) check(random_integers<int>(n, -100, 100));
  check(random_integers<int>(many_tiles, -100, 100));
  check(random_values<std::uint8_t>(many_tiles));
}

TYPED_TEST(Transform, FillsAndCopiesElementsOfAnySize) {
  const auto check = [&]<class T>(const std::vector<T>& values, std::size_t shift) {
    auto out = this->template poisoned<T>(values.size(), shift);
    weft::copy(this->policy(), this->upload(values), out);
    EXPECT_TRUE(same_bits(out.to_host(), values));
    weft::fill(this->policy(), out, values.back());
    EXPECT_TRUE(same_bits(out.to_host(), std::vector<T>(values.size(), values.back())));
  };
  std::vector<std::array<std::uint8_t, 3>> colours;
  for (const std::uint8_t red : random_values<std::uint8_t>(20011)) colours.push_back({red, 1, 2});
  for (const std::size_t shift : {0, 1}) {
    check(random_values<std::uint8_t>(20011), shift);
    check(colours, shift);
    check(random_affine_maps<3>(20011), shift);
    check(random_affine_maps<96>(1001), shift);
  }
}

TYPED_TEST(Transform, CopiesToAndFromOrdinaryHostMemory) {
  const auto values = random_values<int>(5000);
  auto there = this->template poisoned<int>(values.size());
  std::vector<int> back(values.size());
  weft::copy(this->policy(), values, there);
  weft::copy(this->policy(), there, back);
  EXPECT_EQ(back, values);
}

TYPED_TEST(Transform, LeavesTheRestOfALongerOutput) {
  auto out = this->template upload<int>({9, 9, 9});
  weft::transform(this->policy(), this->template upload<int>({1, 2}), out, std::negate<>{});
  EXPECT_EQ(out.to_host(), (std::vector{-1, -2, 9}));
}

TYPED_TEST(Transform, IteratorFormsReturnTheEnd) {
  auto a = weft::make_vector(this->policy(), std::vector{1, 2, 3});
  auto b = weft::make_vector<int>(this->policy(), 3);
  weft::fill(this->policy(), b.begin(), b.end(), 10);
  EXPECT_EQ(weft::for_each(this->policy(), a.begin(), a.end(), bump{}), a.end());
  EXPECT_EQ(weft::transform(this->policy(), a.begin(), a.end(), b.data(), b.data(), std::plus<>{}), b.data() + 3);
  EXPECT_EQ(weft::transform(this->policy(), b.data(), b.data() + 2, a.begin(), std::negate<>{}), a.begin() + 2);
  EXPECT_EQ(weft::copy(this->policy(), a.cbegin() + 1, a.cend(), b.begin()), b.begin() + 2);
  EXPECT_EQ(b.to_host(), (std::vector{-13, 4, 14}));
}

TYPED_TEST(Transform, CountedFormsReturnTheEnd) {
  const auto in = this->upload(std::vector{1, 0, 3});
  auto out = this->upload(std::vector(5, 9));
  int* next = weft::transform_n(this->policy(), in.data(), 2, in.data() + 1, out.data(), std::plus<>{});
  EXPECT_EQ(weft::transform_if_n(this->policy(), in.data(), 3, next, std::negate<>{}, std::identity{}), out.end());
  EXPECT_EQ(out.to_host(), (std::vector{1, 3, -1, 9, -3}));
}

TYPED_TEST(Transform, RefusesMisuseBeforeWriting) {
  const auto policy = this->policy();
  const std::vector values{1, 2, 3, 4};
  auto items = this->upload(values);
  const std::span front(items.data(), 3);
  const std::span back(items.data() + 1, 3);
  EXPECT_EQ(error_message_of([&] { weft::transform(policy, items, front, std::negate<>{}); }),
            "weft::transform: `out` has 3 elements, but needs 4");
  EXPECT_EQ(error_message_of([&] { weft::transform(policy, items, front, items, std::plus<>{}); }),
            "weft::transform: `right` has 3 elements, but `left` has 4");
  EXPECT_THAT(error_message_of([&] { weft::copy(policy, front, back); }), HasSubstr("weft::copy: `out` overlaps `in`"));
  EXPECT_THAT(error_message_of([&] { weft::copy(policy, back, front); }), HasSubstr("overlaps"));
  EXPECT_EQ(error_message_of([&] { weft::fill(policy, items.end(), items.begin(), 0); }),
            "weft::fill: `last` lies 4 elements before `first`");
  EXPECT_EQ(error_message_of([&] { weft::copy(policy, items.begin(), items.end(), static_cast<int*>(nullptr)); }),
            "weft::copy: `out` is a null pointer");
  EXPECT_EQ(items.to_host(), values);

  weft::copy(policy, front.first(2), std::span(items.data() + 2, 2));  // neighbours do not overlap
  EXPECT_EQ(items.to_host(), (std::vector{1, 2, 1, 2}));
}

TYPED_TEST(Transform, GathersAndScattersOfIteratorsRefuseOverlap) {
  auto items = this->upload(std::vector{10, 20, 30});
  const auto map = this->upload(std::vector{2, 1, 0});
  EXPECT_THAT(
      error_message_of([&] { weft::gather(this->policy(), map.begin(), map.end(), items.begin(), items.begin()); }),
      testing::HasSubstr("`out` overlaps `source`"));
  EXPECT_THAT(
      error_message_of([&] { weft::scatter(this->policy(), items.begin(), items.end(), map.begin(), items.begin()); }),
      testing::HasSubstr("`out` overlaps `in`"));
}

TYPED_TEST(Transform, AValueMayBeAnElementThatTheCallOverwrites) {
  auto items = weft::make_vector<int>(this->policy(), 3000000, 4);
  weft::replace(this->policy(), items, items[0], 9);
  EXPECT_EQ(items.to_host(), std::vector(3000000, 9));
  weft::sequence(this->policy(), items, items[0], items[1]);
  EXPECT_EQ(items.to_host().back(), 27000000);
}

}  // namespace
}  // namespace weft_test
