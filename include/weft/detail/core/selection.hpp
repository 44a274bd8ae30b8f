// The parameters of compactions, set operations and searches, in the form that all back ends take.
#pragma once

#include <cstdint>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

// A test that replaces a predicate: it keeps the first key of each run in which `equal(earlier, later)` holds.
template <class Equal>
struct first_of_run {
  Equal equal;
};

template <class Test>
inline constexpr bool compares_neighbours = false;

template <class Equal>
inline constexpr bool compares_neighbours<first_of_run<Equal>> = true;

// Says whether a compaction writes the items that it keeps to another range, or to the front of their own.
enum class placement : std::uint8_t { elsewhere, in_place };

// Says which keys of two sorted multisets go to the output. In a run of equal keys, the i-th on the left is matched
// with the i-th on the right, if there is one. Of a matched pair, the left key is written.
struct set_rule {
  bool left_only;
  bool matched;
  bool right_only;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t max_outputs(std::int64_t left, std::int64_t right) const {
    return left_only ? left + (right_only ? right : 0) : min(left, right);
  }
};

// These turn the index of a search's first match, which is `n` if there is none, into the call's result.
struct index_of_hit {
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index, std::int64_t /*n*/) const { return index; }
};

struct whether_hit {
  bool wanted;
  WEFT_HOST_DEVICE bool operator()(std::int64_t index, std::int64_t n) const { return (index < n) == wanted; }
};

}  // namespace weft::detail
