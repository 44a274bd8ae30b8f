// Tells whether two views use the same memory.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/views/structure.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

enum class sharing : std::uint8_t { forbidden, in_place };

// In rising order of harm.
enum class overlap_kind : std::uint8_t {
  apart,
  in_step,  // element i of one is element i of the other
  unknown,  // it depends on indices
  overlapping,
};

// The elements of one array that a view uses. They lie within `count` elements from `first` on.
struct array_use {
  std::intptr_t first;
  std::int64_t count;
  std::int64_t element_bytes;
  walk way;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t pitch() const { return max(way.step, -way.step) * element_bytes; }

  [[nodiscard]] WEFT_HOST_DEVICE bool ends_before(const array_use& other) const {
    return first <= other.first && (other.first - first) / element_bytes >= count;
  }

  // For two that both have steps. It tries this one's elements until their places between the other's repeat.
  [[nodiscard]] WEFT_HOST_DEVICE bool meets(const array_use& other) const {
    const std::int64_t start = first - other.first;
    const std::int64_t end = min(start + count * element_bytes, other.count * other.element_bytes);
    const std::int64_t begin = start + round_up(max<std::int64_t>(1 - element_bytes - start, 0), pitch());
    for (std::int64_t place = begin; place < end; place += pitch()) {
      const std::int64_t within = place % other.pitch();
      if (within < other.element_bytes || within + element_bytes > other.pitch()) return true;
      if (place > begin && within == begin % other.pitch()) break;
    }
    return false;
  }

  [[nodiscard]] WEFT_HOST_DEVICE overlap_kind overlap_with(const array_use& other) const {
    if (count == 0 || other.count == 0 || ends_before(other) || other.ends_before(*this)) return overlap_kind::apart;
    if (first == other.first && element_bytes == other.element_bytes && way.step == other.way.step &&
        way.indices == other.way.indices && (way.step > 0 || count == other.count)) {
      return overlap_kind::in_step;
    }
    if (way.is_contiguous() && other.way.is_contiguous()) return overlap_kind::overlapping;
    if (way.is_gathered() || other.way.is_gathered())
      return way.is_contiguous() || other.way.is_contiguous() ? overlap_kind::overlapping : overlap_kind::unknown;
    const bool they_meet = pitch() >= other.pitch() ? meets(other) : other.meets(*this);
    return they_meet ? overlap_kind::overlapping : overlap_kind::apart;
  }
};

// Calls `visit(kind, array_use, other_use)` for each two arrays of the views, unless both are only read. Other
// libraries' iterators show no arrays.
template <class View, class Other, class Visit>
WEFT_HOST_DEVICE void for_each_overlap(const View& view, length n, const Other& other, length other_n,
                                       const Visit& visit) {
  detail::for_each_array(view, n.bound, [&]<class T>(T* first, std::int64_t count, walk way) {
    detail::for_each_array(other, other_n.bound,
                           [&]<class U>(U* other_first, std::int64_t other_count, walk other_way) {
                             if (std::is_const_v<T> && std::is_const_v<U>) return;
                             const array_use mine{reinterpret_cast<std::intptr_t>(first), count, sizeof(*first), way};
                             const array_use theirs{reinterpret_cast<std::intptr_t>(other_first), other_count,
                                                    sizeof(*other_first), other_way};
                             visit(mine.overlap_with(theirs), mine, theirs);
                           });
  });
}

// Refuses any overlap that is worse than `allowed`, and returns the worst that there is.
template <class View, class Other>
WEFT_HOST_DEVICE overlap_kind require_at_most(overlap_kind allowed, argument argument_name, const View& view, length n,
                                              const char* other_name, const Other& other, length other_n) {
  overlap_kind worst = overlap_kind::apart;
  detail::for_each_overlap(view, n, other, other_n, [&](overlap_kind kind, array_use mine, array_use theirs) {
    worst = detail::max(worst, kind);
    if (kind <= allowed) return;
    if (kind == overlap_kind::unknown)
      detail::reject(argument_name, "may overlap `", other_name,
                     "`, since indices choose from one array; copy one first");
    detail::reject(argument_name, "overlaps `", other_name, "`: their ", mine.count, " and ", theirs.count,
                   " elements start ", mine.first - theirs.first, " bytes apart");
  });
  return worst;
}

template <sharing Allowed = sharing::forbidden, class View, class Other>
WEFT_HOST_DEVICE void require_disjoint(argument argument_name, const View& view, length n, const char* other_name,
                                       const Other& other, length other_n) {
  detail::require_at_most(Allowed == sharing::in_place ? overlap_kind::in_step : overlap_kind::apart, argument_name,
                          view, n, other_name, other, other_n);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
