// A stable merge sort on the host, of a whole range or of its segments.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/host/merge.hpp>
#include <weft/detail/host/segments.hpp>
#include <weft/detail/host/spare.hpp>

namespace weft::detail {
namespace host {

template <host_policy Policy, class Items, class Compare>
class merge_sorter {
 public:
  // One thread sorts this many items at a time, within its cache.
  static constexpr std::int64_t block = 1 << 14;

  merge_sorter(const Policy& policy, const Items& items, std::int64_t n, const Compare& compare)
      : policy_(policy),
        items_(items),
        compare_(compare),
        spare_(policy, items, n),
        splits_(detail::scratch<std::int64_t>(policy, n > block ? ceil_div(n, block) : 0)) {}

  void sort_serially(std::int64_t begin, std::int64_t end) {
    constexpr std::int64_t first_run = 8;
    for (std::int64_t first = begin; first < end; first += first_run)
      insertion_sort(first, std::min(first + first_run, end));
    const bool in_spare =
        double_runs(first_run, end - begin, [&](const auto& from, const auto& to, std::int64_t width) {
          for (std::int64_t first = begin; first < end; first += 2 * width) {
            const std::int64_t middle = std::min(first + width, end);
            merge_into(to, first, run_in(from, first, middle), run_in(from, middle, std::min(middle + width, end)));
          }
        });
    for (std::int64_t i = begin; in_spare && i < end; ++i) host::move_item(spare_.view(), i, items_, i);
  }

  void sort_in_parallel(std::int64_t begin, std::int64_t end) {
    const chunks blocks(end - begin, block, ceil_div(end - begin, block));
    host::run(policy_, blocks, [&](chunk piece) { sort_serially(begin + piece.begin, begin + piece.end); });
    const bool in_spare = double_runs(block, end - begin, [&](const auto& from, const auto& to, std::int64_t width) {
      merge_pass(from, to, begin, blocks, width);
    });
    if (!in_spare) return;
    detail::for_each_index(policy_, {end - begin},
                           [&](std::int64_t i) { host::move_item(spare_.view(), begin + i, items_, begin + i); });
  }

 private:
  template <class From>
  static run_of<From> run_in(const From& from, std::int64_t begin, std::int64_t end) {
    return {from, begin, end};
  }

  // Calls `pass(from, to, width)` until runs are `count` long. Returns whether they end in the temporary buffer.
  template <class Pass>
  bool double_runs(std::int64_t width, std::int64_t count, Pass pass) {
    bool in_spare = false;
    for (; width < count; width *= 2, in_spare = !in_spare) {
      in_spare ? pass(spare_.view(), items_, width) : pass(items_, spare_.view(), width);
    }
    return in_spare;
  }

  void insertion_sort(std::int64_t begin, std::int64_t end) {
    const auto spare = spare_.view();
    for (std::int64_t next = begin + 1; next < end; ++next) {
      std::int64_t place = next;
      while (place > begin && host::right_comes_first(items_, place - 1, items_, next, compare_)) --place;
      if (place == next) continue;
      host::move_item(items_, next, spare, next);
      for (std::int64_t i = next; i > place; --i) host::move_item(items_, i - 1, items_, i);
      host::move_item(spare, next, items_, place);
    }
  }

  template <class To, class From>
  void merge_into(const To& to, std::int64_t next, run_of<From> left, run_of<From> right) {
    host::merge_serially(left, right, compare_,
                         [&](const From& from, std::int64_t i) { host::move_item(from, i, to, next++); });
  }

  // All searches finish before any merge starts, so that none reads an element that was moved from.
  template <class From, class To>
  void merge_pass(const From& from, const To& to, std::int64_t begin, const chunks& blocks, std::int64_t width) {
    const std::int64_t end = begin + blocks[blocks.count() - 1].end;
    const auto runs_around = [&](chunk piece) {
      const std::int64_t first = begin + piece.begin / (2 * width) * (2 * width);
      const std::int64_t middle = std::min(first + width, end);
      return std::pair(run_in(from, first, middle), run_in(from, middle, std::min(middle + width, end)));
    };
    std::int64_t* splits = splits_.data();
    host::run(policy_, blocks, [&](chunk piece) {
      const auto [left, right] = runs_around(piece);
      splits[piece.index] = left.begin + host::taken_from_left(left, right, begin + piece.begin - left.begin, compare_);
    });
    for (std::int64_t k = 1; k < blocks.count(); ++k) {
      if (blocks[k].begin % (2 * width) != 0) splits[k] = host::clamp_split(splits[k - 1], splits[k], blocks[k - 1]);
    }
    host::run(policy_, blocks, [&](chunk piece) {
      const auto [left, right] = runs_around(piece);
      const std::int64_t first = splits[piece.index];
      const std::int64_t last = begin + piece.end == right.end ? left.end : splits[piece.index + 1];
      merge_into(to, begin + piece.begin, run_in(from, first, last),
                 run_in(from, right.begin + begin + piece.begin - first, right.begin + begin + piece.end - last));
    });
  }

  const Policy& policy_;
  Items items_;
  Compare compare_;
  spare_items<Items> spare_;
  buffer<std::int64_t, host_memory> splits_;
};

}  // namespace host

// Returns a comparator of positions, which compares the keys at those positions.
template <host_policy Policy, class Keys, class Compare>
auto by_key_at(const Policy& /*policy*/, const Keys& keys, const Compare& compare) {
  return [keys, compare = compare](std::int64_t a, std::int64_t b) mutable {
    return host::right_comes_first(columns{keys}, b, columns{keys}, a, compare);
  };
}

template <host_policy Policy, class Items, class Compare>
void merge_sort(const Policy& policy, const Items& items, length n, const Compare& compare) {
  const std::int64_t count = n.read();
  if (count > 1) host::merge_sorter(policy, items, count, compare).sort_in_parallel(0, count);
}

template <host_policy Policy, class Items, class Offsets, class Compare>
void segmented_merge_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, const Compare& compare) {
  host::require_valid_offsets(policy, call, offsets, segments, n);
  host::merge_sorter sorter(policy, items, n.read(), compare);
  host::for_each_segment(
      policy, offsets, segments, 8 * sorter.block,
      [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) { sorter.sort_serially(begin, end); },
      [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) { sorter.sort_in_parallel(begin, end); });
}

}  // namespace weft::detail
