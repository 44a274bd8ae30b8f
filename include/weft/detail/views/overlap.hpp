// Detects whether two views use the same memory.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/views/structure.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

enum class aliasing : std::uint8_t { forbidden, in_place };

// The kinds are ordered from the least harmful to the most.
enum class overlap_kind : std::uint8_t {
  disjoint,
  exact_alias,  // element i of one view is element i of the other
  unknown,      // the overlap depends on a gather's indices
  overlapping,
};

// The elements of one array that a view uses. They lie within `count` elements from `first` on.
struct array_use {
  std::intptr_t first;
  std::int64_t count;
  std::int64_t element_bytes;
  access_pattern pattern;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t pitch() const { return max(pattern.step, -pattern.step) * element_bytes; }

  [[nodiscard]] WEFT_HOST_DEVICE bool ends_before(const array_use& other) const {
    return first <= other.first && (other.first - first) / element_bytes >= count;
  }

  // Returns whether two strided uses share a byte. It tests this one's elements in turn, until their offsets within the
  // other's pitch repeat.
  [[nodiscard]] WEFT_HOST_DEVICE bool intersects(const array_use& other) const {
    const std::int64_t start = first - other.first;
    const std::int64_t end = min(start + count * element_bytes, other.count * other.element_bytes);
    const std::int64_t begin = start + round_up(max<std::int64_t>(1 - element_bytes - start, 0), pitch());
    for (std::int64_t offset = begin; offset < end; offset += pitch()) {
      const std::int64_t within = offset % other.pitch();
      if (within < other.element_bytes || within + element_bytes > other.pitch()) return true;
      if (offset > begin && within == begin % other.pitch()) break;
    }
    return false;
  }

  [[nodiscard]] WEFT_HOST_DEVICE overlap_kind overlap_with(const array_use& other) const {
    if (count == 0 || other.count == 0 || ends_before(other) || other.ends_before(*this)) return overlap_kind::disjoint;
    if (first == other.first && element_bytes == other.element_bytes && pattern.step == other.pattern.step &&
        pattern.indices == other.pattern.indices && (pattern.step > 0 || count == other.count)) {
      return overlap_kind::exact_alias;
    }
    if (pattern.is_contiguous() && other.pattern.is_contiguous()) return overlap_kind::overlapping;
    if (pattern.is_gathered() || other.pattern.is_gathered())
      return pattern.is_contiguous() || other.pattern.is_contiguous() ? overlap_kind::overlapping
                                                                      : overlap_kind::unknown;
    const bool intersect = pitch() >= other.pitch() ? intersects(other) : other.intersects(*this);
    return intersect ? overlap_kind::overlapping : overlap_kind::disjoint;
  }
};

// Calls `visit(kind, use, other_use)` for each pair of an array of `view` and one of `other`, unless both are only
// read. The arrays behind other libraries' iterators are not visited.
template <class View, class Other, class Visit>
WEFT_HOST_DEVICE void for_each_overlap(const View& view, length n, const Other& other, length other_n,
                                       const Visit& visit) {
  detail::for_each_array(view, n.bound, [&]<class T>(T* first, std::int64_t count, access_pattern pattern) {
    detail::for_each_array(
        other, other_n.bound, [&]<class U>(U* other_first, std::int64_t other_count, access_pattern other_pattern) {
          if (std::is_const_v<T> && std::is_const_v<U>) return;
          const array_use use{reinterpret_cast<std::intptr_t>(first), count, sizeof(*first), pattern};
          const array_use other_use{reinterpret_cast<std::intptr_t>(other_first), other_count, sizeof(*other_first),
                                    other_pattern};
          visit(use.overlap_with(other_use), use, other_use);
        });
  });
}

// Rejects any overlap that is worse than `allowed`, and returns the worst that was found.
template <class View, class Other>
WEFT_HOST_DEVICE overlap_kind require_overlap_at_most(overlap_kind allowed, argument argument_name, const View& view,
                                                      length n, const char* other_name, const Other& other,
                                                      length other_n) {
  overlap_kind worst = overlap_kind::disjoint;
  detail::for_each_overlap(view, n, other, other_n, [&](overlap_kind kind, array_use use, array_use other_use) {
    worst = detail::max(worst, kind);
    if (kind <= allowed) return;
    if (kind == overlap_kind::unknown)
      detail::reject(argument_name, "may overlap `", other_name,
                     "`, since indices choose from one array; copy one first");
    detail::reject(argument_name, "overlaps `", other_name, "`: their ", use.count, " and ", other_use.count,
                   " elements start ", use.first - other_use.first, " bytes apart");
  });
  return worst;
}

template <aliasing Allowed = aliasing::forbidden, class View, class Other>
WEFT_HOST_DEVICE void require_disjoint(argument argument_name, const View& view, length n, const char* other_name,
                                       const Other& other, length other_n) {
  detail::require_overlap_at_most(Allowed == aliasing::in_place ? overlap_kind::exact_alias : overlap_kind::disjoint,
                                  argument_name, view, n, other_name, other, other_n);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
