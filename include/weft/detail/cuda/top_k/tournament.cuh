// A tournament tree. The keys are level 0, and each higher level holds the group maxima of the level below.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/top_k/block_top_k.cuh>

namespace weft::detail::device {

template <class Tuning, class Key>
struct tournament_tree {
  int shift;  // a group has 2^shift entries
  int top;
  const Key* maxima[Tuning::max_levels + 1];

  // The entries of a level whose groups lie wholly inside the segment.
  [[nodiscard]] __device__ item_range within(item_range segment, int level) const {
    return {-(-segment.begin >> level * shift), segment.end >> level * shift};
  }
};

// The candidates on each level of one segment's descent. On the starting level, all entries are candidates. Below it,
// they are the entries of the chosen groups, followed by those before the first whole group and after the last.
template <class Tuning, class Key, class Keys>
class tree_descent {
  static constexpr int rows_at_once = Tuning::loads_per_thread;

 public:
  __device__ tree_descent(const tournament_tree<Tuning, Key>& levels, const Keys& keys, item_range segment, int k)
      : levels_(levels), keys_(keys), segment_(segment) {
    while (level_ < levels.top && levels.within(segment, level_ + 1).count() > 2 * k) ++level_;
    const item_range range = levels.within(segment, level_);
    begin_ = range.begin;
    count_ = before_groups_ = static_cast<int>(range.count());
  }

  [[nodiscard]] __device__ int level() const { return level_; }
  [[nodiscard]] __device__ int count() const { return count_; }

  // `chosen` lists entries of the current level, and must stay unchanged until the next step.
  __device__ void step_down(const std::int64_t* chosen, int groups) {
    const item_range above = levels_.within(segment_, level_);
    const item_range range = levels_.within(segment_, --level_);
    chosen_ = chosen;
    begin_ = range.begin;
    grouped_ = above.count() << levels_.shift;
    in_groups_ = groups << levels_.shift;
    before_groups_ = static_cast<int>((above.begin << levels_.shift) - range.begin);
    count_ = in_groups_ + static_cast<int>(range.count() - grouped_);
  }

  // Loads this thread's candidates among those from `next` on. Rows past the end repeat the last candidate.
  [[nodiscard]] __device__ packet<entry<Key>, rows_at_once> fetch(int next) const {
    packet<std::int64_t, rows_at_once> positions;
    packet<entry<Key>, rows_at_once> entries;
#pragma unroll
    for (int r = 0; r < rows_at_once; ++r) positions.set(r, position_of(min(candidate_at(next, r), count_ - 1)));
    const auto read_from = [&](const auto& view) {
#pragma unroll
      for (int r = 0; r < rows_at_once; ++r)
        entries.set(r, entry<Key>{device::convert<Key>(device::read(view, positions[r])), positions[r]});
    };
    level_ > 0 ? read_from(levels_.maxima[level_]) : read_from(keys_);
    return entries;
  }

 private:
  [[nodiscard]] __device__ std::int64_t position_of(int i) const {
    const int outside = i - in_groups_;
    if (outside < 0) return chosen_[i >> levels_.shift] << levels_.shift | (i & ((1 << levels_.shift) - 1));
    return begin_ + outside + (outside < before_groups_ ? 0 : grouped_);
  }

  const tournament_tree<Tuning, Key>& levels_;
  const Keys& keys_;
  item_range segment_;
  const std::int64_t* chosen_ = nullptr;
  std::int64_t begin_ = 0;
  std::int64_t grouped_ = 0;
  int level_ = 0;
  int count_ = 0;
  int in_groups_ = 0;
  int before_groups_ = 0;
};

}  // namespace weft::detail::device
