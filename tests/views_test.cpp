#include <functional>
#include <numeric>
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

WEFT_SUITE_ON_EVERY_POLICY(Views);

TYPED_TEST(Views, IotaCounts) {
  for (const std::size_t n : awkward_lengths) {
    std::vector<int> expected(n);
    std::iota(expected.begin(), expected.end(), -5);
    auto out = this->template poisoned<int>(n);
    weft::copy(this->policy(), views::iota(-5, static_cast<int>(n) - 5), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  }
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

TYPED_TEST(Views, RefuseMisuse) {
  auto items = this->upload(std::vector{1, 2, 3});
  EXPECT_EQ(refusal_of([] { views::iota(3, 2); }),
            "weft::views::iota: `last` is 2, but must be at least `first`, which is 3");
  EXPECT_EQ(refusal_of([&] { views::zip(items, views::iota(2)); }),
            "weft::views::zip: `rest` has 2 elements, but `first` has 3");
  const auto negated = views::transform(items, std::negate<>{});
  EXPECT_THAT(refusal_of([&] { weft::copy(this->policy(), negated.begin(), negated.end() - 1, items.begin() + 1); }),
              testing::HasSubstr("overlaps"));
}

}  // namespace
}  // namespace weft_test
