// Merge path: how many items each of two sorted runs gives to the first outputs of their stable merge.
#pragma once

#include <concepts>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

// A binary search along one diagonal of Green, McColl and Bader's merge path. The caller makes the comparisons, so that
// host and device code can share this.
template <std::integral Index>
class merge_path_search {
 public:
  WEFT_HOST_DEVICE merge_path_search(Index outputs, Index left_count, Index right_count)
      : outputs_(outputs), low_(outputs - min(outputs, right_count)), high_(min(outputs, left_count)) {}

  [[nodiscard]] WEFT_HOST_DEVICE bool done() const { return low_ == high_; }

  // The indices of the two items to compare next. Once the search is done, `left` is how many outputs come from the
  // left run.
  [[nodiscard]] WEFT_HOST_DEVICE Index left() const { return (low_ + high_) / 2; }
  [[nodiscard]] WEFT_HOST_DEVICE Index right() const { return outputs_ - 1 - left(); }

  WEFT_HOST_DEVICE void step(bool right_comes_first) {
    const Index middle = left();
    high_ = right_comes_first ? middle : high_;
    low_ = right_comes_first ? low_ : middle + 1;
  }

 private:
  Index outputs_;
  Index low_;
  Index high_;
};

}  // namespace weft::detail
