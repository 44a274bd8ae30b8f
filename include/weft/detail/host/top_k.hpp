// Top-k on the host. Each chunk keeps the positions of its k best keys in a heap, and a sort of all heaps picks the
// result.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/host/merge_sort.hpp>
#include <weft/detail/host/segments.hpp>

namespace weft::detail {
namespace host {

// Selects the k best keys of a segment. They go to `out.keys`, and their indices go to `out.values` if it exists.
template <host_policy Policy, class Keys, class Out, class Compare>
class top_selector {
 public:
  top_selector(const Policy& policy, const Keys& keys, std::int64_t k, const Out& out, const Compare& compare)
      : policy_(policy), keys_(keys), k_(k), out_(out), compare_(compare) {}

  // A chunk is long enough that one comparison with the heap's top rejects most of its keys.
  [[nodiscard]] std::int64_t min_chunk_items() const { return std::max<std::int64_t>(1 << 16, 16 * k_); }

  void select_serially(std::int64_t segment, std::int64_t begin, std::int64_t end, std::int64_t* heap) {
    const std::int64_t count = collect(begin, end, heap);
    std::sort_heap(heap, heap + count, precedes());
    for (std::int64_t rank = 0; rank < count; ++rank) put(segment, begin, rank, heap[rank]);
  }

  void select_in_parallel(std::int64_t segment, std::int64_t begin, std::int64_t end) {
    // For a large k, heaps would reject too few keys to save time, so every key is a candidate.
    const bool filters = end - begin > 16 * k_;
    const chunks pieces(end - begin, filters ? min_chunk_items() : k_, filters ? 1024 : end - begin);
    const auto last = pieces[pieces.count() - 1];
    const length count{last.index * k_ + std::min(k_, last.end - last.begin)};
    const auto candidates = detail::scratch<std::int64_t>(policy_, count.bound);
    std::int64_t* first = candidates.data();
    if (filters) {
      host::run(policy_, pieces,
                [&](chunk piece) { collect(begin + piece.begin, begin + piece.end, first + piece.index * k_); });
    } else {
      detail::for_each_index(policy_, count, [&](std::int64_t i) { first[i] = begin + i; });
    }
    detail::merge_sort(policy_, columns{first}, count, precedes());
    detail::for_each_index(policy_, {std::min(k_, count.bound)},
                           [&](std::int64_t rank) { put(segment, begin, rank, first[rank]); });
  }

 private:
  // Returns the order of the output, on positions: the greater key comes first, and in a tie the lower position.
  auto precedes() {
    return [this](std::int64_t a, std::int64_t b) {
      auto&& earlier = host::read(keys_, std::min(a, b));
      auto&& later = host::read(keys_, std::max(a, b));
      return a != b && static_cast<bool>(accessor::call(compare_, earlier, later)) == (a > b);
    };
  }

  // Builds a heap of the best keys' positions, with the worst of them on top, and returns its size.
  std::int64_t collect(std::int64_t begin, std::int64_t end, std::int64_t* heap) {
    const std::int64_t count = std::min(k_, end - begin);
    for (std::int64_t i = 0; i < count; ++i) heap[i] = begin + i;
    std::make_heap(heap, heap + count, precedes());
    for (std::int64_t i = begin + count; i < end; ++i) {
      if (!precedes()(i, heap[0])) continue;
      std::pop_heap(heap, heap + count, precedes());
      heap[count - 1] = i;
      std::push_heap(heap, heap + count, precedes());
    }
    return count;
  }

  void put(std::int64_t segment, std::int64_t begin, std::int64_t rank, std::int64_t position) const {
    accessor::write(out_.keys, segment * k_ + rank, host::read(keys_, position));
    if constexpr (Out::has_values) {
      accessor::write(out_.values, segment * k_ + rank, position - begin);
    }
  }

  const Policy& policy_;
  Keys keys_;
  std::int64_t k_;
  Out out_;
  Compare compare_;
};

}  // namespace host

template <class Key, host_policy Policy, class Keys, class Out, class Compare>
void top_k(const Policy& policy, const Keys& keys, length n, std::int64_t k, const Out& out, const Compare& compare) {
  if (n.read() == 0) return;
  host::top_selector(policy, keys, k, out, detail::comparator_for<Key>(compare)).select_in_parallel(0, 0, n.read());
}

template <class Key, host_policy Policy, class Keys, class Offsets, class Out, class Compare>
void segmented_top_k(const Policy& policy, const Keys& keys, length n, const Offsets& offsets, std::int64_t segments,
                     std::int64_t k, const Out& out, const Compare& compare) {
  host::require_valid_offsets(policy, "segmented_top_k", offsets, segments, n);
  host::top_selector selector(policy, keys, k, out, detail::comparator_for<Key>(compare));

  // The heaps share one scratch array. It is indexed like the output or like the keys, whichever is shorter.
  const bool at_outputs = segments * k < n.bound;
  const auto heaps = detail::scratch<std::int64_t>(policy, std::min(segments * k, n.bound));
  host::for_each_segment(
      policy, offsets, segments, 1 << 18,
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) {
        selector.select_serially(s, begin, end, heaps.data() + (at_outputs ? s * k : begin));
      },
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) { selector.select_in_parallel(s, begin, end); });
}

}  // namespace weft::detail
