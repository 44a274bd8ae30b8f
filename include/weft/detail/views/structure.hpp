// Traverses the views that a view is made of, to move its start or to find the arrays that it uses.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Returns the view that starts `n` elements later.
template <class View>
WEFT_HOST_DEVICE View shifted(const View& view, std::int64_t n) {
  if constexpr (random_access<View>) {
    return view + n;
  } else if constexpr (requires { view.function, view.source; }) {
    return {view.function, detail::shifted(view.source, n)};
  } else if constexpr (requires { view.function, view.target; }) {
    return {view.function, detail::shifted(view.target, n)};
  } else if constexpr (requires { view.function, view.left; }) {
    return {view.function, detail::shifted(view.left, n), detail::shifted(view.right, n)};
  } else if constexpr (requires { view.receive; }) {
    return {view.receive, view.first + n};
  } else if constexpr (requires { view.keys; }) {
    return {detail::shifted(view.keys, n), detail::shifted(view.values, n)};
  } else if constexpr (requires { view.rest; }) {
    return {detail::shifted(view.first, n), detail::shifted(view.rest, n)};
  } else if constexpr (requires { view.first; }) {
    return {static_cast<value_t<View>>(view.first + n)};
  } else if constexpr (requires { view.end; }) {
    return {detail::shifted(view.end, -n)};
  } else if constexpr (requires { view.step; }) {
    return {detail::shifted(view.source, n * view.step), view.step};
  } else if constexpr (requires { view.indices; }) {
    return {view.source, view.size, detail::shifted(view.indices, n), view.faults};
  } else {
    return view;  // the view has one value at every index
  }
}

// Returns a view of the first `n` elements in reverse order.
template <class View>
WEFT_HOST_DEVICE reverse_view<View> reversed(const View& view, std::int64_t n) {
  return {detail::shifted(view, n)};
}

struct mirrored_index {
  using accessor_result = std::int64_t;
  length n;
  WEFT_HOST_DEVICE std::int64_t operator()(auto /*accessor*/, std::int64_t i) const { return n.read() - 1 - i; }
};

// Returns a view of the first `n` elements in reverse order. A stored length is known only when the work runs, so the
// view is then a gather.
template <bool HasStoredLength, class View>
WEFT_HOST_DEVICE auto reversed(const View& view, length n) {
  if constexpr (HasStoredLength) {
    using indices = transform_view<mirrored_index, index_view>;
    return gather_view<View, indices>{view, n.bound, {{n}, {0}}, {{"reverse", "range"}}};
  } else {
    return detail::reversed(view, n.bound);
  }
}

// Returns the view of the elements that start at an iterator.
template <random_access Iterator>
WEFT_HOST_DEVICE auto view_at(const Iterator& first) {
  return detail::unwrap(first);
}

template <random_access Iterator>
WEFT_HOST_DEVICE auto view_at(const std::reverse_iterator<Iterator>& first) {
  return reverse_view<decltype(detail::unwrap(first.base()))>{detail::unwrap(first.base())};
}

// Calls `visit(part)` for a view, and for each that it is made of.
template <class View, class Visit>
WEFT_HOST_DEVICE void for_each_part(View& view, const Visit& visit) {
  visit(view);
  if constexpr (!random_access<std::remove_const_t<View>>) {
    if constexpr (requires { view.source; }) detail::for_each_part(view.source, visit);
    if constexpr (requires { view.target; }) detail::for_each_part(view.target, visit);
    if constexpr (requires { view.indices; }) detail::for_each_part(view.indices, visit);
    if constexpr (requires { view.end; }) detail::for_each_part(view.end, visit);
    if constexpr (requires { view.left; }) detail::for_each_part(view.left, visit);
    if constexpr (requires { view.right; }) detail::for_each_part(view.right, visit);
    if constexpr (requires { view.rest; }) {
      detail::for_each_part(view.first, visit);
      detail::for_each_part(view.rest, visit);
    }
  }
}

// The access pattern of a view on one array: strided, or gathered.
struct access_pattern {
  std::int64_t step = 1;      // the stride in elements, or 0 for a gather
  std::uint64_t indices = 0;  // a hash that identifies a gather's indices

  [[nodiscard]] WEFT_HOST_DEVICE bool is_gathered() const { return step == 0; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_contiguous() const { return step == 1 || step == -1; }

  WEFT_HOST_DEVICE void mix(std::uint64_t word) { indices = (indices ^ word) * 0x100000001b3; }

  [[nodiscard]] WEFT_HOST_DEVICE access_pattern strided(std::int64_t factor) const {
    access_pattern scaled{step * factor, indices};
    if (is_gathered()) scaled.mix(factor);
    return scaled;
  }

  // Returns the pattern of a gather through `view`. The hash covers the indices' arrays, the structure of their view,
  // and the bytes of their functions.
  template <class Indices>
  [[nodiscard]] WEFT_HOST_DEVICE access_pattern gathered_by(const Indices& view) const {
    access_pattern gathered{0, indices};
    gathered.mix(step);
    detail::for_each_part(view, [&]<class Part>(const Part& part) {
      if constexpr (std::is_pointer_v<Part>) {
        gathered.mix(reinterpret_cast<std::uintptr_t>(part));
      } else if constexpr (requires { part.function; }) {
        gathered.mix(hash_of_name<decltype(part.function)>());
        gathered.mix_bytes_of(part.function);
      } else if constexpr (!random_access<Part> && requires { part.step; }) {
        gathered.mix(part.step);
      } else if constexpr (reordering<Part>) {
        gathered.mix(~std::uint64_t{0});
      } else {
        gathered.mix_bytes_of(part);
      }
    });
    return gathered;
  }

 private:
  template <class T>
  static consteval std::uint64_t hash_of_name() {
    std::uint64_t hash = 0;
    for (const char letter : name_view(pretty_function_of<T>())) hash = hash * 131 + letter;
    return hash;
  }

  template <class T>
  WEFT_HOST_DEVICE void mix_bytes_of([[maybe_unused]] const T& value) {
    if constexpr (std::has_unique_object_representations_v<T>) {
      for (std::size_t i = 0; i < sizeof(T); ++i) mix(reinterpret_cast<const unsigned char*>(&value)[i]);
    }
  }
};

// Calls `visit(first, count, pattern)` for each contiguous array that the first `n` elements of a view use. For another
// library's iterator it calls `visit(iterator, count)`, if `visit` has that overload.
template <class View, class Visit>
WEFT_HOST_DEVICE void for_each_array(const View& view, std::int64_t n, const Visit& visit,
                                     access_pattern pattern = {}) {
  if constexpr (std::is_pointer_v<View>) {
    visit(view, n, pattern);
  } else if constexpr (random_access<View>) {
    if constexpr (requires { visit(view, n); }) visit(view, n);
  } else if constexpr (requires { view.function, view.source; }) {
    detail::for_each_array(view.source, n, visit, pattern);
  } else if constexpr (requires { view.function, view.target; }) {
    detail::for_each_array(view.target, n, visit, pattern);
  } else if constexpr (requires { view.function, view.left; }) {
    detail::for_each_array(view.left, n, visit, pattern);
    detail::for_each_array(view.right, n, visit, pattern);
  } else if constexpr (requires { view.keys; }) {
    detail::for_each_array(view.keys, n, visit, pattern);
    detail::for_each_array(view.values, n, visit, pattern);
  } else if constexpr (requires { view.rest; }) {
    detail::for_each_array(view.first, n, visit, pattern);
    detail::for_each_array(view.rest, n, visit, pattern);
  } else if constexpr (requires { view.end; }) {
    detail::for_each_array(detail::shifted(view.end, -n), n, visit, pattern.strided(-1));
  } else if constexpr (requires { view.step; }) {
    detail::for_each_array(view.source, n == 0 ? 0 : (n - 1) * view.step + 1, visit,
                           pattern.strided(n > 1 ? view.step : 1));
  } else if constexpr (requires { view.indices; }) {
    detail::for_each_array(view.source, n == 0 ? 0 : max<std::int64_t>(view.size, 0), visit,
                           pattern.gathered_by(view.indices));
    if constexpr (random_access<decltype(view.indices)> && !std::is_pointer_v<decltype(view.indices)>) {
      detail::for_each_array(view.indices, n, visit, pattern);
    } else {
      const auto visit_read_only = [&](const auto* first, std::int64_t count, access_pattern index_pattern) {
        visit(first, count, index_pattern);
      };
      detail::for_each_array(view.indices, n, visit_read_only, pattern);
    }
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
