// The keys are level 0 of a tournament, and each further level holds the champions of the one below.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/top_k/block_top_k.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct tournament_tuning {
  static constexpr int most_levels = 8;
  static constexpr int most_at_top = 1 << 14;
  static constexpr int candidates = 4096;  // at each level, as far as the limits on a group allow
  static constexpr int least_group = 16;
  static constexpr int greatest_group = 128;
  static constexpr int most_alone = 400;  // with one segment, sorts are quicker for a larger k
};

template <class Key>
struct tournament {
  int shift;  // a group is 2^shift
  int top;
  const Key* champions[tournament_tuning::most_levels + 1];

  // The entries of a level that stand only for keys of the segment.
  [[nodiscard]] __device__ item_range within(item_range segment, int level) const {
    return {-(-segment.begin >> level * shift), segment.end >> level * shift};
  }
};

// One segment's way down. At the first level, all entries are candidates. Below that, they are the members of the
// chosen groups, and then the entries before the first group and after the last.
template <class Key, class Keys>
class descent {
 public:
  __device__ descent(const tournament<Key>& levels, const Keys& keys, item_range segment, int k)
      : levels_(levels), keys_(keys), segment_(segment) {
    while (level_ < levels.top && levels.within(segment, level_ + 1).count() > 2 * k) ++level_;
    const item_range range = levels.within(segment, level_);
    begin_ = range.begin;
    count_ = before_groups_ = static_cast<int>(range.count());
  }

  [[nodiscard]] __device__ int level() const { return level_; }
  [[nodiscard]] __device__ int count() const { return count_; }

  // `chosen` are entries of this level, which must stay until the next step.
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

  // This thread's candidates among those from `next` on. Past the end, they repeat the last.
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
    level_ > 0 ? read_from(levels_.champions[level_]) : read_from(keys_);
    return entries;
  }

 private:
  [[nodiscard]] __device__ std::int64_t position_of(int i) const {
    const int outside = i - in_groups_;
    if (outside < 0) return chosen_[i >> levels_.shift] << levels_.shift | (i & ((1 << levels_.shift) - 1));
    return begin_ + outside + (outside < before_groups_ ? 0 : grouped_);
  }

  const tournament<Key>& levels_;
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
