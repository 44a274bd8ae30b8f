#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <weft/scan.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

struct right_unless_zero {
  WEFT_HOST_DEVICE int operator()(int left, int right) const { return right != 0 ? right : left; }
};

WEFT_TYPED_SUITE(Scan, policies_and_seq);

TYPED_TEST(Scan, SumsAtAnyLengthAndAlignment) {
  const auto check = [&]<class T>(const std::vector<T>& values, std::size_t from, std::size_t to) {
    const auto in = this->upload(values, from);
    std::vector<T> expected(values.size());
    auto out = this->template poisoned<T>(values.size(), to);
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    weft::inclusive_scan(this->policy(), in, out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), T{0});
    weft::exclusive_scan(this->policy(), in, out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  };
  for (const std::size_t n : awkward_lengths) {
    for (const auto& [from, to] : {std::pair{0, 0}, {1, 0}, {0, 3}}) {
      check(random_values<std::uint8_t>(n), from, to);
      check(random_values<std::uint32_t>(n), from, to);
    }
  }
  check(random_values<std::uint32_t>(many_tiles), 0, 0);
}

TYPED_TEST(Scan, KeepsOperandOrderAndSeesOnlyRealElements) {
  const auto check = [&]<int Words>(const std::vector<affine_map<Words>>& maps, std::size_t shift) {
    const affine_map<Words> init(5, 7);
    auto expected = maps;
    auto out = this->template poisoned<affine_map<Words>>(maps.size());
    std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), compose{});
    weft::inclusive_scan(this->policy(), this->upload(maps, shift), out, compose{});
    EXPECT_TRUE(same_bits(out.to_host(), expected));

    auto in_place = this->upload(maps, shift);
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), init, compose{});
    weft::exclusive_scan(this->policy(), in_place, in_place, init, compose{});
    EXPECT_TRUE(same_bits(in_place.to_host(), expected));
  };
  for (const std::size_t n : awkward_lengths) {
    check(random_affine_maps<2>(n), n % 2);
    check(random_affine_maps<3>(n), n % 2);
    if (n < 100000) check(random_affine_maps<96>(n), n % 2);
  }
  check(random_affine_maps<2>(many_tiles), 0);  // three levels
}

TYPED_TEST(Scan, CarriesAcrossLongRunsOfZeros) {
  std::vector<int> values(1000000);
  values[0] = 5;
  values[777777] = 7;
  std::vector<int> expected(values.size());
  std::inclusive_scan(values.begin(), values.end(), expected.begin(), right_unless_zero{});
  auto items = this->upload(values);
  weft::inclusive_scan(this->policy(), items, items, right_unless_zero{});
  EXPECT_TRUE(same_bits(items.to_host(), expected));
}

TYPED_TEST(Scan, FloatSumsAreAccurateAndRepeatable) {
  auto values = random_values<float>(many_tiles);
  for (float& value : values) value = std::abs(value);
  auto out = this->template poisoned<float>(values.size());
  const auto in = this->upload(values);
  weft::inclusive_scan(this->policy(), in, out);
  const auto first = out.to_host();

  long double exact = 0;
  long double worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    exact += values[i];
    const long double error = std::abs(first[i] - exact) / exact;
    if (!(error <= worst)) worst = error;
    ASSERT_LT(worst, 1e-5) << "at " << i;
  }
  for (int run = 0; run < 3; ++run) {
    weft::inclusive_scan(this->policy(), in, out);
    EXPECT_TRUE(same_bits(out.to_host(), first));
  }
  weft::inclusive_scan(this->policy(), this->upload(values, 1), out);
  EXPECT_TRUE(same_bits(out.to_host(), first));
}

TYPED_TEST(Scan, AccumulatesInTheCommonType) {
  const std::int64_t big = std::int64_t{1} << 40;
  auto wide = this->template poisoned<std::int64_t>(3);
  weft::exclusive_scan(this->policy(), this->upload(std::vector<std::int64_t>{big, big, 1}), wide, 0);
  EXPECT_EQ(wide.to_host(), (std::vector<std::int64_t>{0, big, 2 * big}));

  const auto bytes = random_values<std::uint8_t>(300007);
  std::vector<int> expected(bytes.size());
  std::inclusive_scan(bytes.begin(), bytes.end(), expected.begin(), std::plus<>{}, 0);
  auto ints = this->template poisoned<int>(bytes.size());
  weft::inclusive_scan(this->policy(), this->upload(bytes), ints);
  EXPECT_TRUE(same_bits(ints.to_host(), expected));

  auto truncated = this->template poisoned<int>(4);
  weft::inclusive_scan(this->policy(), this->upload(std::vector(4, 0.5F)), truncated);
  EXPECT_EQ(truncated.to_host(), (std::vector{0, 1, 1, 2}));
}

TYPED_TEST(Scan, IteratorFormsReturnTheEnd) {
  const auto in = weft::make_vector(this->policy(), std::vector{1, 2, 3});
  auto out = weft::make_vector<int>(this->policy(), 9);
  auto next = weft::inclusive_scan(this->policy(), in.begin(), in.end(), out.begin());
  next = weft::inclusive_scan(this->policy(), in.begin(), in.end(), next, 10, std::plus<>{});
  next = weft::exclusive_scan(this->policy(), in.begin(), in.end(), next, 5);
  EXPECT_EQ(next, out.end());
  EXPECT_EQ(out.to_host(), (std::vector{1, 3, 6, 11, 13, 16, 5, 6, 8}));
}

TYPED_TEST(Scan, RefusesMisuseBeforeWriting) {
  const std::vector values{1, 2, 3, 4};
  auto items = this->upload(values);
  const std::span front(items.data(), 3);
  EXPECT_EQ(error_message_of([&] { weft::exclusive_scan(this->policy(), items, front); }),
            "weft::exclusive_scan: `out` has 3 elements, but needs 4");
  EXPECT_THAT(error_message_of([&] { weft::inclusive_scan(this->policy(), front, std::span(items.data() + 1, 3)); }),
              testing::HasSubstr("weft::inclusive_scan: `out` overlaps `in`"));
  EXPECT_EQ(items.to_host(), values);
}

}  // namespace
}  // namespace weft_test
