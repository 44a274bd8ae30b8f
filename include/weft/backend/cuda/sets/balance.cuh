// Cuts two sorted multisets so that no key is parted from its match (Baxter's balanced path).
#pragma once

#include <weft/backend/cuda/merge/splits.cuh>
#include <weft/core/bisect.hpp>

namespace weft::detail::device {

template <class Index>
struct cut {
  Index left;
  Index right;
};

// Takes a cut of the stable merge. If that lies among equal keys, it moves to where it would be if the two sides took
// turns with them, and past a pair that it would split. `keys(side, i)` reads, and `sizes` are the sides' lengths.
template <class Index, class Keys, class Before>
__device__ cut<Index> balanced(cut<Index> at, cut<Index> sizes, const Keys& keys, const Before& before) {
  if (at.right == sizes.right) return at;
  const auto key = keys(1, at.right);

  // This search gallops, so it takes one step if the key is alone.
  const auto start_of_run = [&](int side, Index end) {
    const auto is_less = [&](auto i) { return before(keys(side, static_cast<Index>(i)), key); };
    Index reach = 1;
    while (reach <= end && !is_less(end - reach)) reach *= 2;
    return static_cast<Index>(detail::bisect(greater<Index>(end - reach + 1, 0), end - reach / 2, is_less));
  };
  const cut<Index> start{start_of_run(0, at.left), start_of_run(1, at.right)};
  const Index passed = (at.left - start.left) + (at.right - start.right);
  if (passed == 0) return at;

  const auto run_length = [&](int side, Index begin, Index size) {
    const auto is_equal = [&](auto i) { return !before(key, keys(side, static_cast<Index>(i))); };
    return static_cast<Index>(detail::bisect(begin, lesser(begin + passed, size), is_equal)) - begin;
  };
  const cut<Index> run{run_length(0, start.left, sizes.left), run_length(1, start.right, sizes.right)};
  const Index half = (passed + 1) / 2;
  return {start.left + lesser(run.left, greater(half, passed - run.right)),
          start.right + lesser(run.right, greater(half, passed - run.left))};
}

}  // namespace weft::detail::device
