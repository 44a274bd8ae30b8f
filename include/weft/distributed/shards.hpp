// How the items of a vector, or the rows of a matrix, are shared out among ranks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

namespace weft {

/// Each rank holds one stretch, and they follow in the order of the ranks. Any of them may be empty.
class shards {
 public:
  shards() = default;
  explicit shards(std::initializer_list<std::int64_t> sizes) : shards(std::vector(sizes)) {}

  explicit shards(const std::vector<std::int64_t>& sizes) {
    for (const std::int64_t size : sizes) {
      detail::require_at_least({"shards", "sizes"}, size, 0);
      if (size > std::numeric_limits<std::int64_t>::max() - total())
        detail::reject({"shards", "sizes"}, "add up to more than 2^63");
      ends_.push_back(total() + size);
    }
  }

  /// Sizes that differ by one at most.
  static shards even(std::int64_t count, int ranks) {
    detail::require_at_least({"shards::even", "count"}, count, 0);
    detail::require_at_least({"shards::even", "ranks"}, ranks, 1);
    std::vector<std::int64_t> sizes(ranks, count / ranks);
    std::fill_n(sizes.begin(), count % ranks, count / ranks + 1);
    return shards(sizes);
  }

  [[nodiscard]] int ranks() const { return static_cast<int>(ends_.size()); }
  [[nodiscard]] std::int64_t total() const { return offset(ranks()); }
  [[nodiscard]] std::int64_t offset(int rank) const { return rank == 0 ? 0 : ends_.at(rank - 1); }
  [[nodiscard]] std::int64_t size(int rank) const { return ends_.at(rank) - offset(rank); }

  bool operator==(const shards&) const = default;

 private:
  std::vector<std::int64_t> ends_;
};

namespace detail {

inline extent stretch_of(const shards& cut, int rank) { return {cut.offset(rank), cut.offset(rank + 1)}; }

// The shards with `size_of(rank)` items each.
shards shards_with(int ranks, const auto& size_of) {
  std::vector<std::int64_t> sizes(ranks);
  for (int rank = 0; rank < ranks; ++rank) sizes[rank] = size_of(rank);
  return shards(sizes);
}

}  // namespace detail
}  // namespace weft
