// An input that shares memory with an output gives the right result, or is refused.
#include <span>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Aliasing, policies);

TYPED_TEST(Aliasing, AVectorTakesItsOwnElements) {
  auto x = weft::make_vector(this->policy(), std::vector{1, 2, 3, 4});
  x.assign(x.rbegin(), x.rend());
  EXPECT_EQ(x.to_host(), (std::vector{4, 3, 2, 1}));
  x.insert(x.begin() + 1, x.begin(), x.end());  // which reallocates
  EXPECT_EQ(x.to_host(), (std::vector{4, 4, 3, 2, 1, 3, 2, 1}));
  x.assign(x.begin() + 2, x.begin() + 5);
  x.insert(x.begin(), x.begin() + 1, x.end());  // which does not
  EXPECT_EQ(x.to_host(), (std::vector{2, 1, 3, 2, 1}));

  weft::host_vector<int> y{1, 2, 3, 4};
  y = weft::views::reverse(y);
  EXPECT_EQ(y.to_host(), (std::vector{4, 3, 2, 1}));
}

TYPED_TEST(Aliasing, StridedViewsAreRefusedExactlyIfTheyShareAnElement) {
  constexpr int n = 5;
  auto x = this->upload(std::vector(64, 0));
  for (int choice = 0; choice < 6 * 6 * 8 * 8; ++choice) {
    const int from_step = 1 + choice % 6;
    const int to_step = 1 + choice / 6 % 6;
    const int from = choice / 36 % 8;
    const int to = choice / 288;
    bool shares = false;
    for (int i = 0; i < n * n; ++i) shares |= from + i / n * from_step == to + i % n * to_step;
    const auto every = [&](int first, int step) {
      return weft::views::stride(std::span(x.data() + first, n * step), step);
    };
    const std::string refusal =
        error_message_of([&] { weft::copy(this->policy(), every(from, from_step), every(to, to_step)); });
    const bool in_place = from == to && from_step == to_step;
    ASSERT_EQ(refusal.find("overlaps `in`") != std::string::npos, shares && !in_place) << choice << ": " << refusal;
  }
}

TYPED_TEST(Aliasing, ACopyBetweenGathersOfOneArrayReadsBeforeItWrites) {
  const auto ex = this->policy();
  constexpr int n = 100000;
  auto x = weft::make_vector(ex, weft::views::iota(n + 1));
  const auto lower = weft::make_vector(ex, weft::views::iota(n));
  const auto upper = weft::make_vector(ex, weft::views::iota(1, n + 1));
  weft::copy(ex, weft::views::gather(x, lower), weft::views::gather(x, upper));
  EXPECT_TRUE(weft::equal(ex, x.begin() + 1, x.end(), lower.begin()));

  EXPECT_THAT(
      error_message_of([&] { weft::inclusive_scan(ex, weft::views::gather(x, lower), weft::views::gather(x, upper)); }),
      testing::HasSubstr("`out` may overlap `in`"));
  weft::fill(ex, x, 1);
  weft::inclusive_scan(ex, weft::views::gather(x, upper), weft::views::gather(x, upper));
  EXPECT_EQ(x.back(), n);
}

TYPED_TEST(Aliasing, AFillRefusesAValueThatLiesInItsOutput) {
  auto x = this->upload(std::vector(10, 1));
  EXPECT_THAT(error_message_of([&] { weft::fill(this->policy(), x, weft::lazy(x.data() + 3) + 1); }),
              testing::HasSubstr("`out` overlaps `value`"));
}

}  // namespace
}  // namespace weft_test
