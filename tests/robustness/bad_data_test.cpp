// Bad data, which only the work can see. Every policy throws the same, touches nothing out of bounds, and then goes on.
#include <stdexcept>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/operators.hpp"

namespace weft_test {
namespace {

template <class Policy>
class BadData : public policy_test<Policy> {
 protected:
  template <class Error = std::invalid_argument>
  void expect_fault(const std::string& message, const auto& call) {
    EXPECT_EQ(fault_message_of<Error>(this->policy(), call), "weft::" + message);
    EXPECT_EQ(weft::reduce(this->policy(), weft::views::iota(5)), 10) << "the next call must work";
  }
};

TYPED_TEST_SUITE(BadData, policies, );

TYPED_TEST(BadData, Offsets) {
  const auto ex = this->policy();
  const std::vector ones(10, 1);
  auto items = this->upload(ones);
  auto out = this->upload(std::vector{-1, -1});
  const auto reduce_by = [&](const std::vector<int>& offsets) {
    return [&, offsets] { weft::segmented_reduce(ex, items, this->upload(offsets), out); };
  };
  this->expect_fault("segmented_reduce: `offsets` has 11 at index 2, which is not from 4 to 10", reduce_by({0, 4, 11}));
  this->expect_fault("segmented_reduce: `offsets` has 11 at index 1, which is not from 0 to 10", reduce_by({0, 11, 8}));
  this->expect_fault("segmented_reduce: `offsets` has 3 at index 2, which is not from 4 to 10", reduce_by({0, 4, 3}));
  this->expect_fault("segmented_reduce: `offsets` has -1 at index 0, which is not from 0 to 10", reduce_by({-1, 4, 8}));
  this->expect_fault("segmented_reduce: `offsets` has 12 at index 0, which is not from 0 to 10", reduce_by({12}));
  const auto offsets = this->upload(std::vector{0, 4, 11});
  this->expect_fault("expand: `offsets` has 11 at index 2, which is not from 4 to 10",
                     [&] { weft::expand(ex, weft::views::iota(2), offsets, items); });
  this->expect_fault("segmented_sort: `offsets` has 4 at index 1, which is not from 0 to 0",
                     [&] { weft::segmented_sort(ex, weft::first(items, 0), offsets); });
  EXPECT_EQ(out.to_host(), (std::vector{-1, -1}));
  EXPECT_EQ(items.to_host(), ones);
}

TYPED_TEST(BadData, Indices) {
  const auto ex = this->policy();
  const std::vector ones(10, 1);
  auto items = this->upload(ones);
  const auto ten = this->upload(std::vector{10});
  const std::string not_an_index = ": `indices` has 10, which is not an index of 10 elements";
  for (const std::size_t n : {1, 100000}) {
    std::vector<int> indices(n, 3);
    indices[n / 2] = 10;
    auto out = this->template poisoned<int>(n);
    this->expect_fault("gather" + not_an_index, [&] { weft::gather(ex, this->upload(indices), items, out); });
    this->expect_fault("gather: `indices` has -7, which is not an index of 0 elements",
                       [&] { weft::gather(ex, this->upload(std::vector(n, -7)), std::span<int>(), out); });
    EXPECT_EQ(out.to_host().size(), n);  // which checks the canaries
  }
  this->expect_fault("scatter" + not_an_index, [&] { weft::scatter(ex, ten, ten, items); });
  const auto beyond = weft::views::gather(items, ten);
  this->expect_fault("views::gather" + not_an_index, [&] { weft::reduce(ex, beyond); });
  this->expect_fault("views::gather" + not_an_index, [&] { weft::for_each(ex, beyond, increment{}); });
  auto other = this->upload(std::vector{1});
  this->expect_fault("views::gather" + not_an_index,
                     [&] { weft::fill(ex, weft::views::zip(other, beyond), weft::tuple(5, 5)); });
  EXPECT_EQ(items.to_host(), ones);
}

TYPED_TEST(BadData, Counts) {
  const auto ex = this->policy();
  auto items = this->upload(std::vector{3, 2, 1});
  const auto count = weft::make_scalar<int>(ex, -3);
  const auto none = weft::make_scalar<unsigned>(ex, 0);
  const std::string negative = ": `count` is -3, but must be at least 0";
  this->expect_fault("reduce" + negative, [&] { weft::reduce(ex, weft::first(items, count)); });
  this->expect_fault("sort" + negative, [&] { weft::sort(ex, weft::first(items, count)); });
  this->expect_fault("fill" + negative, [&] { weft::fill(ex, weft::first(items, none - 3), 0); });
  this->expect_fault("inclusive_scan" + negative, [&] { weft::inclusive_scan(ex, weft::first(items, count), items); });
  this->expect_fault("first" + negative, [&] { weft::first(items, -3); });
  EXPECT_EQ(weft::reduce(ex, weft::first(items, count + 5)), 5);
  EXPECT_EQ(weft::reduce(ex, weft::first(items, count + 50)), 6);
}

TYPED_TEST(BadData, Sizes) {
  const auto ex = this->policy();
  auto offsets = this->upload(std::vector(3, 9));
  auto total = weft::make_scalar<std::int16_t>(ex, 9);
  const auto offsets_of = [&](const std::vector<int>& sizes) {
    return [&, sizes] { weft::sizes_to_offsets(ex, this->upload(sizes), offsets, weft::into(total)); };
  };
  this->expect_fault("sizes_to_offsets: `sizes` has a negative element, -4", offsets_of({5, -4}));
  this->template expect_fault<std::overflow_error>(
      "sizes_to_offsets: `offsets` holds numbers up to 2147483647, but the sizes add up to 2147483648",
      offsets_of({INT32_MAX, 1}));
  this->template expect_fault<std::overflow_error>(
      "sizes_to_offsets: `into` holds signed integers of 16 bits, but the result is 40000", offsets_of({39999, 1}));
  EXPECT_EQ(offsets.to_host(), std::vector(3, 9));
  EXPECT_EQ(total.value(), 9);
}

TYPED_TEST(BadData, SizesOfCopies) {
  const auto from = this->upload(std::vector{1, 2, 3});
  auto to = this->upload(std::vector(3, 9));
  const auto sources = this->upload(std::vector{from.data()});
  const auto targets = this->upload(std::vector{to.data()});
  this->expect_fault("batched_copy: `sizes` has a negative element, -2",
                     [&] { weft::batched_copy(this->policy(), sources, targets, this->upload(std::vector{-2})); });
  EXPECT_EQ(to.to_host(), std::vector(3, 9));
}

TYPED_TEST(BadData, ResultsThatTheirTargetCannotHold) {
  const auto ex = this->policy();
  const auto expect_overflow = [&](const std::string& message, const auto& call) {
    this->template expect_fault<std::overflow_error>(message, call);
  };
  auto narrow = weft::make_scalar<int>(ex, 9);
  auto positive = weft::make_scalar<std::uint64_t>(ex, 9);
  const auto billions = this->upload(std::vector<std::int64_t>(3, 1'000'000'000));
  const std::string too_large = ": `into` holds signed integers of 32 bits, but the result is ";
  expect_overflow("reduce" + too_large + "3000000000", [&] { weft::reduce(ex, billions, weft::into(narrow)); });
  expect_overflow("reduce" + too_large + "3e+09",
                  [&] { weft::reduce(ex, billions, 0.0, weft::reproducible, weft::into(narrow)); });
  expect_overflow("evaluate" + too_large + "3000000000",
                  [&] { weft::evaluate(ex, weft::lazy(billions.data()) * 3, weft::into(narrow)); });
  expect_overflow("linalg::vector_abs_sum" + too_large + "3000000000",
                  [&] { weft::linalg::vector_abs_sum(ex, billions, weft::into(narrow)); });
  expect_overflow("reduce: `into` holds unsigned integers of 64 bits, but the result is -3",
                  [&] { weft::reduce(ex, weft::views::repeat(-1, 3), weft::into(positive)); });
  EXPECT_EQ(narrow.value(), 9);
  weft::reduce(ex, weft::first(billions, 2), weft::into(narrow));
  EXPECT_EQ(narrow.value(), 2'000'000'000);

  auto counts = this->template poisoned<std::uint8_t>(1);
  auto sums = this->template poisoned<std::int64_t>(1);
  const auto zeros = this->upload(std::vector(300, 0));
  expect_overflow("histogram: `counts` holds unsigned integers of 8 bits, but the result is 300",
                  [&] { weft::histogram(ex, zeros, counts, 0, 1); });
  expect_overflow("histogram: `counts` holds signed integers of 64 bits, but the result is 9223372036854775808", [&] {
    weft::histogram(ex, weft::first(zeros, 2), this->upload(std::vector<std::int64_t>{INT64_MAX, 1}), sums, 0, 1);
  });
  weft::histogram(ex, weft::first(zeros, 3), this->upload(std::vector<std::int64_t>{INT64_MAX, 1, -9}), sums, 0, 1);
  EXPECT_EQ(sums.to_host().front(), INT64_MAX - 8);
}

TYPED_TEST(BadData, EdgesThatFall) {
  auto counts = this->template poisoned<int>(3);
  const auto edges = this->upload(std::vector{0.0F, 2.0F, 1.5F, 4.0F});
  this->expect_fault("histogram: `edges` has 1.5 at index 2, which is less than the one before it",
                     [&] { weft::histogram(this->policy(), edges, counts, edges); });
}

}  // namespace
}  // namespace weft_test
