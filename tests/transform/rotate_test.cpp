// The standard library's algorithms that Thrust lacks.
#include <algorithm>
#include <numeric>
#include <weft/compact.hpp>
#include <weft/search.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Rotate, policies_and_seq);

std::vector<int> counting_up(int n) {
  std::vector<int> items(n);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

TYPED_TEST(Rotate, RotatesAndShiftsByAnyCount) {
  const auto policy = this->policy();
  for (const int n : {0, 1, 2, 7, 100003}) {
    for (const int count : {0, std::min(n, 1), n / 3, n / 2, std::max(n - 1, 0), n}) {
      SCOPED_TRACE(testing::Message() << count << " of " << n);
      const std::vector<int> items = counting_up(n);
      std::vector<int> expected = items;
      std::ranges::rotate(expected, expected.begin() + count);
      auto in = this->upload(items, 1);
      auto out = this->template poisoned<int>(n);
      EXPECT_EQ(weft::rotate_copy(policy, in.begin(), in.begin() + count, in.end(), out.begin()), out.end());
      EXPECT_TRUE(same_bits(out.to_host(), expected));
      EXPECT_EQ(weft::rotate(policy, in.begin(), in.begin() + count, in.end()), in.end() - count);
      EXPECT_TRUE(same_bits(in.to_host(), expected));

      auto left = this->upload(items);
      EXPECT_EQ(weft::shift_left(policy, left.begin(), left.end(), count), left.end() - count);
      EXPECT_TRUE(same_bits(front_of(left, n - count), std::vector(items.begin() + count, items.end())));
      auto right = this->upload(items);
      EXPECT_EQ(weft::shift_right(policy, right.begin(), right.end(), count), right.begin() + count);
      const std::vector<int> shifted = right.to_host();
      EXPECT_TRUE(std::equal(shifted.begin() + count, shifted.end(), items.begin()));
    }
  }
}

TYPED_TEST(Rotate, RefusesCountsOutOfRange) {
  auto items = this->upload(counting_up(3));
  EXPECT_EQ(error_message_of([&] { weft::rotate(this->policy(), items, 4); }),
            "weft::rotate: `middle` is 4, which is not from 0 to 3");
  EXPECT_THAT(error_message_of([&] { weft::shift_left(this->policy(), items, -1); }),
              testing::HasSubstr("`count` is -1"));
  weft::shift_right(this->policy(), items, 9);
  EXPECT_EQ(items.to_host(), counting_up(3));
}

TYPED_TEST(Rotate, FindsEqualNeighboursAndTheEndOfAHeap) {
  const auto policy = this->policy();
  for (const int n : {0, 1, 2, 100003}) {
    for (const int place : {0, 1, n / 2, n - 1}) {
      std::vector<int> items = counting_up(n);
      std::ranges::make_heap(items);
      if (place > 0 && place < n) items[place] = items[place - 1] += n;
      const auto in = this->upload(items);
      EXPECT_EQ(weft::adjacent_find(policy, in), std::ranges::adjacent_find(items) - items.begin());
      EXPECT_EQ(weft::adjacent_find(policy, in.begin(), in.end(), std::less<>{}) - in.begin(),
                std::ranges::adjacent_find(items, std::less<>{}) - items.begin());
      EXPECT_EQ(weft::is_heap_until(policy, in.begin(), in.end()) - in.begin(),
                std::ranges::is_heap_until(items) - items.begin());
      EXPECT_EQ(weft::is_heap(policy, in.begin(), in.end()), std::ranges::is_heap(items));
    }
  }
}

}  // namespace
}  // namespace weft_test
