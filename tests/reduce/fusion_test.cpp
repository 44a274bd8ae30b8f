// What lets a pipeline do more in each pass: lazy scalars, tables, and a reduction that also writes.
#include <cmath>
#include <complex>
#include <numeric>
#include <span>
#include <weft/blas.hpp>
#include <weft/linalg.hpp>
#include <weft/reduce.hpp>
#include <weft/search.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(LazyScalars, policies);
WEFT_TYPED_SUITE(ConstantTables, policies);
WEFT_TYPED_SUITE(TransformAndReduce, policies);

template <class Scalar>
struct times_scalar {
  Scalar factor;
  WEFT_HOST_DEVICE float operator()(float x) const { return *factor * x; }
};

TYPED_TEST(LazyScalars, AreComputedWhenTheyAreUsed) {
  const auto ex = this->policy();
  auto a = weft::make_scalar(ex, 1.0F);
  const auto b = weft::make_scalar(ex, 4.0F);
  const auto nine = weft::make_scalar(ex, 9);
  const auto formula = -(2 * a + b) / sqrt(b) - weft::lazy(b.data()) * 3;
  a = 8;
  EXPECT_EQ(weft::evaluate(ex, formula), -22);
  EXPECT_EQ(weft::evaluate(ex, nine / 2), 4);
  EXPECT_EQ(weft::evaluate(ex, sqrt(nine) / 2), 1.5);
  weft::evaluate(ex, a / b, weft::into(a));
  EXPECT_EQ(a.value(), 2);

  auto x = this->template poisoned<float>(1001);
  weft::fill(ex, x, b);
  weft::transform(ex, x, x, times_scalar<decltype(formula)>{formula});
  EXPECT_EQ(x.to_host(), std::vector(1001, -64.0F));
  weft::fill(ex, x, a - b);
  EXPECT_EQ(x.to_host(), std::vector(1001, -2.0F));
}

TYPED_TEST(LazyScalars, ScaleInBothInterfaces) {
  using namespace weft::linalg;
  const auto ex = this->policy();
  const auto six = weft::make_scalar(ex, 6.0F);
  const auto two = weft::make_scalar(ex, 2.0F);
  const auto x = this->upload(std::vector{1.0F, 2.0F});
  auto y = this->upload(std::vector{10.0F, 20.0F});
  weft::blas::axpy(ex, 2, -six / two, x.data(), 1, y.data(), 1);
  EXPECT_EQ(y.to_host(), (std::vector{7.0F, 14.0F}));
  add(ex, scaled(2, scaled(six - two, x)), scaled(1 / two, y), y);
  EXPECT_EQ(y.to_host(), (std::vector{11.5F, 23.0F}));

  const auto a = weft::make_matrix<float>(ex, 2, 2, std::vector{1.0F, 2.0F, 3.0F, 4.0F});
  matrix_vector_product(ex, transposed(scaled(six * two, a)), x, y);
  EXPECT_EQ(y.to_host(), (std::vector{84.0F, 120.0F}));

  auto z = this->upload(std::vector{std::complex(1.0F, 2.0F)});
  copy(ex, conjugated(scaled(six + two, z)), z);
  EXPECT_EQ(z.to_host().front(), std::complex(8.0F, -16.0F));
  EXPECT_THAT(error_message_of([&] { scaled(six + two, scaled(two, x)); }), testing::HasSubstr("can hold only one"));
}

struct cubic {
  weft::constant_table<int, 4> coefficients;
  WEFT_HOST_DEVICE int operator()(int x) const {
    int sum = 0;
    for (int i = 0; i < 4; ++i) sum = sum * x + coefficients[i];
    return sum;
  }
};

TYPED_TEST(ConstantTables, ServeAsRangesAndInFunctions) {
  const auto ex = this->policy();
  const auto in = this->upload(std::vector{3, 0, 2});
  auto out = this->template poisoned<int>(3);
  const weft::constant_table table({1, 2, 3, 4});
  weft::transform(ex, in, out, cubic{table});
  EXPECT_EQ(out.to_host(), (std::vector{58, 4, 26}));
  weft::gather(ex, in, table, out);
  EXPECT_EQ(out.to_host(), (std::vector{4, 1, 3}));
  weft::upper_bound(ex, table, in, out);
  EXPECT_EQ(out.to_host(), (std::vector{3, 0, 2}));

  std::array<int, 1024> largest{};
  std::iota(largest.begin(), largest.end(), 0);
  EXPECT_EQ(weft::reduce(ex, weft::constant_table(largest)), 1023 * 512);
}

// An item that was visited twice would be swapped back.
struct swap_and_multiply {
  WEFT_HOST_DEVICE auto operator()(const weft::tuple<float, float>& item) const {
    const auto [a, b] = item;
    return weft::tuple<weft::tuple<float, float>, float>{{b, a}, a * b};
  }
};

TYPED_TEST(TransformAndReduce, VisitsEachItemOnce) {
  for (const std::size_t n : awkward_lengths) {
    const auto a = random_integers<float>(n, -3, 3, 1);
    const auto b = random_integers<float>(n, -3, 3, 2);
    for (const std::size_t shift : {0, 1}) {
      auto x = this->upload(a);
      auto y = this->upload(b, shift);
      const auto both = weft::views::zip(x, y);
      EXPECT_EQ(weft::transform_and_reduce(this->policy(), both, both, swap_and_multiply{}, 0.5),
                std::inner_product(a.begin(), a.end(), b.begin(), 0.5));
      EXPECT_TRUE(same_bits(x.to_host(), b));
      EXPECT_TRUE(same_bits(y.to_host(), a));
    }
  }
}

struct offset_and_map {
  struct both {
    std::uint32_t output;
    affine_map<2> term;
  };
  WEFT_HOST_DEVICE both operator()(const affine_map<2>& map) const { return {map.offsets[0], map}; }
};

TYPED_TEST(TransformAndReduce, KeepsOperandOrder) {
  for (const std::size_t n : awkward_lengths) {
    const auto maps = random_affine_maps<2>(n);
    const affine_map<2> init(5, 3);
    std::vector<std::uint32_t> offsets(n);
    std::ranges::transform(maps, offsets.begin(), [](const auto& map) { return map.offsets[0]; });
    auto out = this->template poisoned<std::uint32_t>(n, n % 2);
    const auto total =
        weft::transform_and_reduce(this->policy(), this->upload(maps), out, offset_and_map{}, init, compose{});
    EXPECT_TRUE(same_bits(std::vector{total}, {std::accumulate(maps.begin(), maps.end(), init, compose{})}));
    EXPECT_TRUE(same_bits(out.to_host(), offsets));
  }
}

TYPED_TEST(TransformAndReduce, RefusesAShortOrOverlappingOutput) {
  const auto ex = this->policy();
  auto x = this->template poisoned<float>(4);
  const auto both = weft::views::zip(weft::first(x, 3), weft::first(x, 3));
  const auto later = weft::views::zip(std::span(x).last(3), weft::views::discard());
  EXPECT_THAT(error_message_of([&] { weft::transform_and_reduce(ex, both, later, swap_and_multiply{}, 0); }),
              testing::HasSubstr("weft::transform_and_reduce: `out` overlaps `in`"));
  EXPECT_THAT(
      error_message_of([&] { weft::transform_and_reduce(ex, both, weft::first(both, 2), swap_and_multiply{}, 0); }),
      testing::HasSubstr("`out` has 2 elements, but needs 3"));
}

}  // namespace
}  // namespace weft_test
