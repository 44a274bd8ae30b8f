// What a compaction, a set operation or a search is asked to do, in the form that all back ends take.
#pragma once

#include <cstdint>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

// In place of a predicate on each key: keeps the first of each run of keys for which `equal(earlier, later)` holds.
template <class Equal>
struct first_of_run {
  Equal equal;
};

template <class Test>
inline constexpr bool compares_neighbours = false;

template <class Equal>
inline constexpr bool compares_neighbours<first_of_run<Equal>> = true;

// Whether the items that a compaction keeps go to the front of the range that they came from.
enum class placement : std::uint8_t { elsewhere, in_place };

// Which keys of two sorted multisets go to the output. The i-th of some equal keys on the left is matched by the i-th
// on the right, if there is one, and the left one stands for both.
struct set_rule {
  bool left_only;
  bool matched;
  bool right_only;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t most_outputs(std::int64_t left, std::int64_t right) const {
    return left_only ? left + (right_only ? right : 0) : min(left, right);
  }
};

// What a search makes of the index of its first hit, which is `n` if there is none.
struct index_of_hit {
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index, std::int64_t /*n*/) const { return index; }
};

struct whether_hit {
  bool wanted;
  WEFT_HOST_DEVICE bool operator()(std::int64_t index, std::int64_t n) const { return (index < n) == wanted; }
};

}  // namespace weft::detail
