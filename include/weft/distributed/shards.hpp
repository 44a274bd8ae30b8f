// How the items of a vector, or the rows of a matrix, are split among ranks.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

namespace weft {

/// A block distribution: each rank holds one contiguous range of items or rows, in the order of the ranks. The sizes
/// may differ, and any may be 0.
class shards {
 public:
  /// A distribution over no ranks.
  shards() = default;

  /// Gives rank r the r-th size. Throws std::invalid_argument for a negative size, or a total of 2^63 or more.
  explicit shards(std::initializer_list<std::int64_t> sizes) : shards(std::vector(sizes)) {}

  /// Gives rank r `sizes[r]` items. Throws std::invalid_argument for a negative size, or a total of 2^63 or more.
  explicit shards(const std::vector<std::int64_t>& sizes) {
    for (const std::int64_t size : sizes) {
      detail::require_at_least({"shards", "sizes"}, size, 0);
      if (size > std::numeric_limits<std::int64_t>::max() - total())
        detail::reject({"shards", "sizes"}, "add up to more than 2^63");
      ends_.push_back(total() + size);
    }
  }

  /// Splits `count` items among `ranks` ranks, in sizes that differ by at most one, the larger first. Throws
  /// std::invalid_argument for a negative count, or fewer than one rank.
  static shards even(std::int64_t count, int ranks) {
    detail::require_at_least({"shards::even", "count"}, count, 0);
    detail::require_at_least({"shards::even", "ranks"}, ranks, 1);
    std::vector<std::int64_t> sizes(ranks, count / ranks);
    std::fill_n(sizes.begin(), count % ranks, count / ranks + 1);
    return shards(sizes);
  }

  /// The number of ranks.
  [[nodiscard]] int ranks() const { return static_cast<int>(ends_.size()); }

  /// The number of items on all ranks.
  [[nodiscard]] std::int64_t total() const { return offset(ranks()); }

  /// The global index of a rank's first item; `offset(ranks())` is the total. A bad rank throws std::out_of_range.
  [[nodiscard]] std::int64_t offset(int rank) const { return rank == 0 ? 0 : ends_.at(rank - 1); }

  /// The number of items on a rank. A bad rank throws std::out_of_range.
  [[nodiscard]] std::int64_t size(int rank) const { return ends_.at(rank) - offset(rank); }

  /// Whether both have the same number of ranks, and the same size on each.
  bool operator==(const shards&) const = default;

 private:
  std::vector<std::int64_t> ends_;
};

namespace detail {

inline extent extent_of_shard(const shards& sharding, int rank) {
  return {sharding.offset(rank), sharding.offset(rank + 1)};
}

// Returns the shards in which each rank has `size_of(rank)` items.
shards shards_with(int ranks, const auto& size_of) {
  std::vector<std::int64_t> sizes(ranks);
  for (int rank = 0; rank < ranks; ++rank) sizes[rank] = size_of(rank);
  return shards(sizes);
}

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
