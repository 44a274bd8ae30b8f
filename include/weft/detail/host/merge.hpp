// A stable merge on the host. The output is divided into chunks, and a merge path search finds each chunk's inputs.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/merge_path.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

inline constexpr std::int64_t min_merge_chunk_items = 1 << 12;
inline constexpr std::int64_t max_merge_chunks = 256;

// A sorted run: items `begin` to `end - 1` of the keys and their values.
template <class Items>
struct run_of {
  const Items& items;
  std::int64_t begin;
  std::int64_t end;
};

template <class Left, class Right, class Compare>
WEFT_HOST_DEVICE bool right_comes_first(const Left& left, std::int64_t i, const Right& right, std::int64_t j,
                                        Compare& compare) {
  return static_cast<bool>(accessor::call(compare, accessor::read(right.keys, j), accessor::read(left.keys, i)));
}

// Returns how many of the merge's first `outputs` come from the left run.
template <class Left, class Right, class Compare>
std::int64_t taken_from_left(run_of<Left> left, run_of<Right> right, std::int64_t outputs, Compare& compare) {
  merge_path_search<std::int64_t> search(outputs, left.end - left.begin, right.end - right.begin);
  while (!search.done()) {
    search.step(host::right_comes_first(left.items, left.begin + search.left(), right.items,
                                        right.begin + search.right(), compare));
  }
  return search.left();
}

// Returns the split point nearest to `found` that a chunk starting at `first` can reach. That differs from `found` only
// if the runs are not sorted, or the comparator is not a strict weak order. Every item then still goes to exactly one
// chunk.
inline std::int64_t clamp_split(std::int64_t first, std::int64_t found, chunk piece) {
  return clamp(found, first, first + piece.end - piece.begin);
}

// Calls `put(items, index)` for each item, in merged order.
template <class Left, class Right, class Compare, class Put>
WEFT_HOST_DEVICE void merge_serially(run_of<Left> left, run_of<Right> right, Compare& compare, Put put) {
  while (left.begin < left.end && right.begin < right.end) {
    const bool takes_right = host::right_comes_first(left.items, left.begin, right.items, right.begin, compare);
    if constexpr (std::is_same_v<Left, Right>) {  // selects an index, with no branch to mispredict
      put(takes_right ? right.items : left.items, takes_right ? right.begin : left.begin);
    } else if (takes_right) {
      put(right.items, right.begin);
    } else {
      put(left.items, left.begin);
    }
    right.begin += takes_right ? 1 : 0;
    left.begin += takes_right ? 0 : 1;
  }
  for (; left.begin < left.end; ++left.begin) put(left.items, left.begin);
  for (; right.begin < right.end; ++right.begin) put(right.items, right.begin);
}

template <class Left, class Right, class Out, class Compare>
WEFT_HOST_DEVICE void merge_to(const Out& out, std::int64_t next, run_of<Left> left, run_of<Right> right,
                               Compare& compare) {
  host::merge_serially(left, right, compare,
                       [&](const auto& from, std::int64_t i) { host::copy_item(from, i, out, next++); });
}

}  // namespace host

template <sequential_policy Policy, class Left, class Right, class Out, class Compare>
WEFT_HOST_DEVICE void merge(const Policy& /*policy*/, const Left& left, length left_n, const Right& right,
                            length right_n, const Out& out, Compare compare) {
  host::merge_to(out, 0, host::run_of<Left>{left, 0, left_n.read()}, host::run_of<Right>{right, 0, right_n.read()},
                 compare);
}

template <host_policy Policy, class Left, class Right, class Out, class Compare>
void merge(const Policy& policy, const Left& left, length left_n, const Right& right, length right_n, const Out& out,
           Compare compare) {
  const host::run_of<Left> all_left{left, 0, left_n.read()};
  const host::run_of<Right> all_right{right, 0, right_n.read()};
  const host::chunks pieces(all_left.end + all_right.end, host::min_merge_chunk_items, host::max_merge_chunks);

  // All searches finish before any merge starts, because the iterators may move from the elements that they read.
  std::array<std::int64_t, host::max_merge_chunks + 1> splits{};
  host::run(policy, pieces, [&](host::chunk piece) {
    splits[piece.index + 1] = host::taken_from_left(all_left, all_right, piece.end, compare);
  });
  for (std::int64_t c = 0; c < pieces.count(); ++c)
    splits[c + 1] = host::clamp_split(splits[c], splits[c + 1], pieces[c]);
  host::run(policy, pieces, [&](host::chunk piece) {
    const std::int64_t first = splits[piece.index];
    const std::int64_t last = splits[piece.index + 1];
    host::merge_to(out, piece.begin, host::run_of<Left>{left, first, last},
                   host::run_of<Right>{right, piece.begin - first, piece.end - last}, compare);
  });
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
