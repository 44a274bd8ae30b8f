// Sizes and results that their types cannot hold.
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <utility>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Limits, policies);

TYPED_TEST(Limits, ARangeHasAtMost2To60Items) {
  using testing::HasSubstr;
  constexpr std::int64_t most = std::int64_t{1} << 60;
  EXPECT_EQ(weft::find(this->policy(), weft::views::iota(most), 7), 7);
  EXPECT_THAT(error_message_of([] { weft::views::iota(most + 1); }), HasSubstr("the limit is 2^60"));
  EXPECT_THAT(error_message_of([] { weft::views::iota(~std::uint64_t{0}); }), HasSubstr("the limit is 2^60"));
  const auto endless = weft::views::repeat(1, std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(error_message_of([&] { weft::reduce(this->policy(), endless); }),
            "weft::reduce: `in` gives a length of 9223372036854775807, but the limit is 2^60");
}

TYPED_TEST(Limits, TheBlasRefusesSpansThatOverflow) {
  using namespace weft::blas;
  constexpr auto order = weft::layout::row_major;
  constexpr std::int64_t wide = std::int64_t{1} << 32;
  constexpr std::int64_t vast = std::int64_t{1} << 62;
  const auto ex = this->policy();
  auto storage = this->upload(std::vector(3, 1.0F));
  float* a = storage.data();
  const auto pointers = this->upload(std::vector{a});
  const auto names = [](const char* name) {
    return testing::EndsWith(name + std::string(" makes the call span over 2^60 bytes"));
  };
  EXPECT_THAT(error_message_of([&] { scal(ex, 5, 2, a, vast); }), names("`x`"));
  EXPECT_THAT(
      error_message_of([&] { geam(ex, order, op::none, op::none, wide, wide, 2, a, wide, 0, a, wide, a, wide); }),
      names(""));
  EXPECT_THAT(error_message_of([&] { gemm(ex, order, op::none, op::none, 5, 1, 1, 1, a, 1, a, 1, 0, a, vast); }),
              names("`c`"));
  EXPECT_THAT(error_message_of([&] { gbmv(ex, order, op::none, 1, 1, INT64_MAX, 0, 1, a, 1, a + 1, 1, 0, a + 2, 1); }),
              names("`kl`"));
  EXPECT_THAT(error_message_of([&] { spr(ex, order, uplo::upper, wide, 1, a, 1, a); }), names("`ap`"));
  EXPECT_THAT(error_message_of([&] {
                gemm_batched(ex, order, op::none, op::none, 1 << 20, 1 << 20, 1, 1, pointers.data(), 1, pointers.data(),
                             1 << 20, 0, pointers.data(), 1 << 20, wide);
              }),
              names("`count`"));
  const auto batch = [&](std::int64_t count) {
    gemm_strided_batched(ex, order, op::none, op::none, 1, 1, 1, 7, a, 1, vast, a + 1, 1, 0, 0, a + 2, 1, 1, count);
  };
  EXPECT_THAT(error_message_of([&] { batch(2); }), names("`stride_a`"));
  batch(1);
  EXPECT_EQ(storage.to_host(), (std::vector{1.0F, 1.0F, 7.0F}));
}

TYPED_TEST(Limits, AnInnerProductMultipliesInTheTypeOfItsTarget) {
  const auto items = this->upload(std::vector{100000, 100000});
  auto total = weft::make_scalar<std::int64_t>(this->policy());
  weft::inner_product(this->policy(), items, items, 0, weft::into(total));
  EXPECT_EQ(total.value(), 20000000000);
}

TYPED_TEST(Limits, NoTargetTakesANumberThatItCannotHold) {
  const auto ex = this->policy();
  auto offsets = this->template poisoned<std::int64_t>(3);
  auto total = weft::make_scalar<std::int32_t>(ex);
  const auto sizes = this->upload(std::vector<std::int64_t>{std::int64_t{1} << 32, 5});
  EXPECT_THAT(
      fault_message_of<std::overflow_error>(ex, [&] { weft::sizes_to_offsets(ex, sizes, offsets, weft::into(total)); }),
      testing::HasSubstr("`into` holds signed integers of 32 bits, but the result is 4294967301"));

  auto pair = this->template poisoned<std::pair<std::int8_t, std::int8_t>>(1);
  const auto keys = weft::views::iota(300);
  EXPECT_THAT(error_message_of([&] { weft::equal_range(ex, keys, 200, weft::into(pair.data())); }),
              testing::HasSubstr("`into` holds numbers up to 127"));
  EXPECT_THAT(error_message_of([&] { weft::minmax_element(ex, keys, weft::into(pair.data())); }),
              testing::HasSubstr("`into` holds numbers up to 127"));
}

}  // namespace
}  // namespace weft_test
