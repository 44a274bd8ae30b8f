#include <functional>
#include <numeric>
#include <ranges>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

namespace views = weft::views;

struct product_of_parts {
  template <class Pair>
  WEFT_HOST_DEVICE std::int64_t operator()(const Pair& pair) const {
    return std::int64_t{weft::get<0>(pair)} * weft::get<1>(pair);
  }
};

struct swap_parts {
  WEFT_HOST_DEVICE void operator()(weft::tuple<int&, int&> pair) const {
    const int first = weft::get<0>(pair);
    weft::get<0>(pair) = weft::get<1>(pair);
    weft::get<1>(pair) = first;
  }
};

WEFT_TYPED_SUITE(Views, policies);

TYPED_TEST(Views, IotaCounts) {
  for (const std::size_t n : awkward_lengths) {
    std::vector<int> expected(n);
    std::iota(expected.begin(), expected.end(), -5);
    auto out = this->template poisoned<int>(n);
    weft::copy(this->policy(), views::iota(-5, static_cast<int>(n) - 5), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  }
}

TYPED_TEST(Views, EvenOffsetsBorderEqualSegments) {
  EXPECT_THAT(weft::make_vector(this->policy(), views::even_offsets(3, 1LL << 32)).to_host(),
              testing::ElementsAre(0, 1LL << 32, 2LL << 32, 3LL << 32));
  EXPECT_EQ(views::even_offsets(0, 5).size(), 1);
  EXPECT_EQ(error_message_of([] { views::even_offsets(2, -1); }),
            "weft::views::even_offsets: `length` is -1, but must be at least 0");
  EXPECT_THAT(error_message_of([] { views::even_offsets(1LL << 32, 1LL << 32); }), testing::HasSubstr("too many"));
}

TYPED_TEST(Views, NestAndFuseIntoAnyAlgorithm) {
  const auto values = random_integers<int>(100003, -9, 9);
  const auto in = this->upload(values, 1);
  const auto weighted = views::transform(views::zip(in, views::iota(100003)), product_of_parts{});
  std::vector<std::int64_t> expected(values.size());
  for (std::int64_t i = 1; i < std::ssize(values); ++i) expected[i] = expected[i - 1] + values[i] * i;

  auto sums = this->template poisoned<std::int64_t>(values.size());
  weft::inclusive_scan(this->policy(), weighted, sums);
  EXPECT_TRUE(same_bits(sums.to_host(), expected));
  EXPECT_EQ(weft::reduce(this->policy(), weighted.begin() + 10, weighted.end()), expected.back() - expected[9]);
}

TYPED_TEST(Views, AZipCanBeWritten) {
  auto left = weft::make_vector(this->policy(), std::vector{1, 2, 3});
  auto right = weft::make_vector<int>(this->policy(), 3);
  weft::for_each(this->policy(), views::zip(left, right), swap_parts{});
  EXPECT_EQ(right.to_host(), (std::vector{1, 2, 3}));
  weft::copy(this->policy(), views::zip(views::iota(3), views::iota(7, 10)), views::zip(left, right));
  EXPECT_EQ(left.to_host(), (std::vector{0, 1, 2}));
  EXPECT_EQ(right.to_host(), (std::vector{7, 8, 9}));
}

TYPED_TEST(Views, ReorderingsCanBeReadAndWritten) {
  for (const std::size_t n : {0, 1, 4096, 8195, 100004}) {
    const auto values = random_values<int>(n);
    const auto indices = random_integers<int>(n, 0, static_cast<int>(n) - 1);
    const auto in = this->upload(values);
    const auto map = this->upload(indices);
    auto out = this->template poisoned<int>(n);
    std::vector<int> expected(n);
    for (std::size_t i = 0; i < n; ++i) expected[n - 1 - i] = values[n - 1 - indices[i]];
    weft::copy(this->policy(), views::gather(views::reverse(in), map), views::reverse(out));
    EXPECT_TRUE(same_bits(out.to_host(), expected));

    for (std::size_t i = 0; 3 * i < n; ++i) expected[2 * i] = values[n - 1 - 3 * i];
    weft::copy(this->policy(), views::stride(views::reverse(in), 3), views::stride(out, 2));
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  }
}

TYPED_TEST(Views, OutputsTransformOrDiscardWhatTheyAreGiven) {
  for (const int n : {5, 8195}) {
    auto out = this->template poisoned<int>(n);
    const auto negated = views::transform_output(out, std::negate<>{});
    std::vector<int> expected(n);
    for (int i = 0; i < n; ++i) expected[i] = -2 * (i + 1);
    weft::inclusive_scan(this->policy(), views::repeat(2, n), negated);
    EXPECT_TRUE(same_bits(out.to_host(), expected));

    for (int i = 0; i < n; ++i) expected[i] = -i;
    weft::copy(this->policy(), views::zip(views::repeat(1.0, n), views::iota(n)),
               views::zip(views::discard(n), negated));
    EXPECT_TRUE(same_bits(out.to_host(), expected));
    EXPECT_EQ(weft::reduce_by_key(this->policy(), views::repeat(0, n), views::repeat(1, n), views::discard(), negated),
              1);
    EXPECT_EQ(out.to_host().front(), -n);
  }
}

TYPED_TEST(Views, RefuseMisuse) {
  auto items = this->upload(std::vector{1, 2, 3});
  EXPECT_EQ(error_message_of([] { views::iota(3, 2); }),
            "weft::views::iota: `last` is 2, but must be at least `first`, which is 3");
  EXPECT_EQ(error_message_of([&] { views::zip(items, views::iota(2)); }),
            "weft::views::zip: `rest` has 2 elements, but `first` has 3");
  EXPECT_EQ(error_message_of([&] { views::stride(items, 0); }),
            "weft::views::stride: `step` is 0, but must be at least 1");
  EXPECT_THAT(error_message_of([&] { weft::copy(this->policy(), views::reverse(items), items); }),
              testing::HasSubstr("overlaps"));
  EXPECT_THAT(error_message_of([&] { weft::copy(this->policy(), views::gather(items, views::iota(3)), items); }),
              testing::HasSubstr("overlaps"));
  const auto negated = views::transform(items, std::negate<>{});
  EXPECT_THAT(
      error_message_of([&] { weft::copy(this->policy(), negated.begin(), negated.end() - 1, items.begin() + 1); }),
      testing::HasSubstr("overlaps"));
}

TYPED_TEST(Views, GathersMayShareTheirIndices) {
  const auto places = this->upload(std::vector{2, 0});
  const auto in = this->upload(std::vector{1, 2, 3});
  auto out = this->upload(std::vector{0, 0, 0});
  weft::copy(this->policy(), views::gather(in, places), views::gather(out, places));
  EXPECT_EQ(out.to_host(), (std::vector{1, 0, 3}));
  auto keys = this->upload(std::vector{5, 6, 7});
  auto changeable = this->upload(std::vector{2, 0});
  weft::swap_ranges(this->policy(), views::gather(keys, changeable), views::gather(out, changeable));
  EXPECT_EQ(out.to_host(), (std::vector{5, 0, 7}));
}

TYPED_TEST(Views, ReverseIteratorsWork) {
  auto items = weft::make_vector(this->policy(), std::vector{1, 2, 3});
  const std::ranges::subrange backwards(items.rbegin(), items.rend());
  weft::inclusive_scan(this->policy(), backwards, backwards);
  EXPECT_EQ(items.to_host(), (std::vector{6, 5, 3}));
}

TYPED_TEST(Views, TakeTheirLengthsAndBoundsAsMeant) {
  EXPECT_EQ(views::zip(views::discard(), views::iota(3), views::discard()).size(), 3);
  EXPECT_EQ(error_message_of([] { views::iota(0U, -1); }),
            "weft::views::iota: `last` is -1, which the unsigned type of the interval cannot hold");
}

}  // namespace
}  // namespace weft_test
