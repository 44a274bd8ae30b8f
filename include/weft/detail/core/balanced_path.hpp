// Cuts two sorted multisets so that no key is parted from its match (Baxter's balanced path).
#pragma once

#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class Index>
struct cut {
  Index left;
  Index right;
};

// Takes a cut of the stable merge. If that lies among equal keys, it moves to where it would be if the two sides took
// turns with them, and past a pair that it would split. `sizes` are the sides' lengths.
//
// `left_is_less(i, j)` and `right_is_less(i, j)` compare left key i with right key j. Keys of one side are never
// compared, since the sides' types may be unrelated.
template <class Index, class LeftIsLess, class RightIsLess>
WEFT_HOST_DEVICE cut<Index> balanced(cut<Index> at, cut<Index> sizes, const LeftIsLess& left_is_less,
                                     const RightIsLess& right_is_less) {
  if (at.right == sizes.right) return at;

  // This search gallops, so it takes one step if the key is alone.
  const auto start_of_run = [](Index end, const auto& is_less) {
    Index reach = 1;
    while (reach <= end && !is_less(end - reach)) reach *= 2;
    return static_cast<Index>(detail::bisect(detail::max<Index>(end - reach + 1, 0), end - reach / 2, is_less));
  };
  cut<Index> start = at;
  start.left = start_of_run(at.left, [&](auto i) { return left_is_less(static_cast<Index>(i), at.right); });
  if (start.left == at.left) return at;
  start.right = start_of_run(at.right, [&](auto j) { return right_is_less(start.left, static_cast<Index>(j)); });
  const Index passed = (at.left - start.left) + (at.right - start.right);

  const auto run_length = [&](Index begin, Index size, const auto& is_equal) {
    return static_cast<Index>(detail::bisect(begin, detail::min(begin + passed, size), is_equal)) - begin;
  };
  const cut<Index> run{
      run_length(start.left, sizes.left, [&](auto i) { return !right_is_less(static_cast<Index>(i), at.right); }),
      run_length(start.right, sizes.right, [&](auto j) { return !left_is_less(start.left, static_cast<Index>(j)); })};
  const Index half = (passed + 1) / 2;
  return {start.left + detail::min(run.left, detail::max(half, passed - run.right)),
          start.right + detail::min(run.right, detail::max(half, passed - run.left))};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
