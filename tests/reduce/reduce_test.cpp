#include <cmath>
#include <functional>
#include <numeric>
#include <weft/reduce.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

struct wide_square {
  WEFT_HOST_DEVICE std::int64_t operator()(int x) const { return std::int64_t{x} * x; }
};

WEFT_TYPED_SUITE(Reduce, policies_and_seq);

TYPED_TEST(Reduce, SumsAtAnyLengthAndAlignment) {
  const auto check = [&]<class T>(const std::vector<T>& values) {
    using sum = std::conditional_t<(sizeof(T) < sizeof(int)), std::int64_t, T>;
    const sum expected = std::accumulate(values.begin(), values.end(), sum{0});
    for (const std::size_t shift : {0, 1, 3}) {
      EXPECT_EQ(weft::reduce(this->policy(), this->upload(values, shift)), expected) << "n = " << values.size();
    }
  };
  for (const std::size_t n : awkward_lengths) {
    check(random_values<std::uint8_t>(n));
    check(random_values<std::int8_t>(n));
    check(random_values<std::int16_t>(n));
    check(random_values<std::uint32_t>(n));
    check(random_integers<double>(n, -1000, 1000));
  }
}

TYPED_TEST(Reduce, KeepsOperandOrderAndSeesOnlyRealElements) {
  const auto check = [&]<int Words>(const std::vector<affine_map<Words>>& maps) {
    const affine_map<Words> init(5, 7);
    const auto expected = std::accumulate(maps.begin(), maps.end(), init, compose{});
    const auto actual = weft::reduce(this->policy(), this->upload(maps, maps.size() % 2), init, compose{});
    EXPECT_TRUE(same_bits(std::vector{actual}, std::vector{expected})) << "n = " << maps.size();
  };
  for (const std::size_t n : awkward_lengths) {
    check(random_affine_maps<2>(n));
    check(random_affine_maps<3>(n));
    if (n < 10000) check(random_affine_maps<96>(n));
  }
}

TYPED_TEST(Reduce, FloatSumsAreAccurateAndRepeatable) {
  auto values = random_values<float>(5000011);
  for (float& value : values) value = std::abs(value);
  const auto exact = static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
  const float first = weft::reduce(this->policy(), this->upload(values));
  EXPECT_NEAR(first, exact, exact * 2e-6);
  const auto shifted = this->upload(values, 1);
  for (int run = 0; run < 10; ++run) EXPECT_EQ(weft::reduce(this->policy(), shifted), first);
}

TYPED_TEST(Reduce, AccumulatesInTheCommonType) {
  const std::int64_t big = std::int64_t{1} << 40;
  EXPECT_EQ(weft::reduce(this->policy(), this->upload(std::vector{big, big}), 0), 2 * big);
  EXPECT_EQ(weft::reduce(this->policy(), this->upload(std::vector{0.25F, 0.5F}), 1), 1.75F);
  const auto bytes = this->upload(std::vector<std::uint8_t>(100000, 200));
  EXPECT_EQ(weft::reduce(this->policy(), bytes, 0), 20000000);

  auto total = weft::make_scalar<std::int64_t>(this->policy(), -1);
  weft::reduce(this->policy(), bytes, weft::into(total));
  EXPECT_EQ(total.value(), 20000000);
}

TYPED_TEST(Reduce, StoresIntoAPointer) {
  const auto values = this->upload(std::vector{2, 3, 4});
  auto out = this->template poisoned<int>(4);
  weft::reduce(this->policy(), values, weft::into(out.data()));
  weft::reduce(this->policy(), values, 10, weft::into(out.data() + 1));
  weft::reduce(this->policy(), values.begin(), values.end(), 1, std::multiplies<>{}, weft::into(out.data() + 2));
  weft::reduce(this->policy(), values.begin(), values.begin(), 7, weft::into(out.data() + 3));
  EXPECT_EQ(out.to_host(), (std::vector{9, 19, 24, 7}));
  EXPECT_EQ(error_message_of([&] { weft::reduce(this->policy(), values, weft::into(static_cast<int*>(nullptr))); }),
            "weft::reduce: `into` is a null pointer");
}

TYPED_TEST(Reduce, TransformsAsItReads) {
  for (const std::size_t n : awkward_lengths) {
    const auto values = random_integers<int>(n, -1000000, 1000000);
    const auto expected =
        std::transform_reduce(values.begin(), values.end(), std::int64_t{3}, std::plus<>{}, wide_square{});
    const auto in = this->upload(values, n % 2);
    EXPECT_EQ(weft::transform_reduce(this->policy(), in, wide_square{}, 3, std::plus<>{}), expected);
    EXPECT_EQ(weft::transform_reduce(this->policy(), in.begin(), in.end(), wide_square{}, 3, std::plus<>{}), expected);
  }
}

}  // namespace
}  // namespace weft_test
