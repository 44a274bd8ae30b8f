// Baxter's balanced path: splits two sorted multisets so that no key is separated from its match.
#pragma once

#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class Index>
struct path_point {
  Index left;
  Index right;
};

// Takes a point on the merge path. If it lies among equal keys, it moves to where it would be if the two inputs
// alternated through those keys, and past a matched pair that it would separate. `sizes` are the inputs' lengths.
//
// `left_is_less(i, j)` and `right_is_less(i, j)` compare left key i with right key j. Two keys of one input are never
// compared, because the inputs' types may be unrelated.
template <class Index, class LeftIsLess, class RightIsLess>
WEFT_HOST_DEVICE path_point<Index> balanced_path(path_point<Index> at, path_point<Index> sizes,
                                                 const LeftIsLess& left_is_less, const RightIsLess& right_is_less) {
  if (at.right == sizes.right) return at;

  // A galloping search, which takes one step if the key has no duplicates.
  const auto start_of_run = [](Index end, const auto& is_less) {
    Index reach = 1;
    while (reach <= end && !is_less(end - reach)) reach *= 2;
    return static_cast<Index>(detail::bisect(detail::max<Index>(end - reach + 1, 0), end - reach / 2, is_less));
  };
  path_point<Index> start = at;
  start.left = start_of_run(at.left, [&](auto i) { return left_is_less(static_cast<Index>(i), at.right); });
  if (start.left == at.left) return at;
  start.right = start_of_run(at.right, [&](auto j) { return right_is_less(start.left, static_cast<Index>(j)); });
  const Index passed = (at.left - start.left) + (at.right - start.right);

  const auto run_length = [&](Index begin, Index size, const auto& is_equal) {
    return static_cast<Index>(detail::bisect(begin, detail::min(begin + passed, size), is_equal)) - begin;
  };
  const path_point<Index> run{
      run_length(start.left, sizes.left, [&](auto i) { return !right_is_less(static_cast<Index>(i), at.right); }),
      run_length(start.right, sizes.right, [&](auto j) { return !left_is_less(start.left, static_cast<Index>(j)); })};
  const Index half = (passed + 1) / 2;
  return {start.left + detail::min(run.left, detail::max(half, passed - run.right)),
          start.right + detail::min(run.right, detail::max(half, passed - run.left))};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
