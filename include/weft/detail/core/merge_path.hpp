// Where a stable merge of two sorted runs stands after a number of outputs.
#pragma once

#include <concepts>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

// A binary search along one diagonal of Green, McColl and Bader's merge path. The caller makes the comparisons, so that
// host and device code can share this.
template <std::integral Index>
class merge_search {
 public:
  WEFT_HOST_DEVICE merge_search(Index outputs, Index left_count, Index right_count)
      : outputs_(outputs), low_(outputs - min(outputs, right_count)), high_(min(outputs, left_count)) {}

  [[nodiscard]] WEFT_HOST_DEVICE bool done() const { return low_ == high_; }

  // The two items to compare next. At the end, `left` is how many of the outputs come from the left run.
  [[nodiscard]] WEFT_HOST_DEVICE Index left() const { return (low_ + high_) / 2; }
  [[nodiscard]] WEFT_HOST_DEVICE Index right() const { return outputs_ - 1 - left(); }

  WEFT_HOST_DEVICE void narrow(bool right_comes_first) {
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
