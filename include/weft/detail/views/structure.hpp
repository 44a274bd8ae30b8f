// Walks through the views that a view is made of: to move its start, and to find the memory beneath it.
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

// The view that starts `n` elements later.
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
    return view;  // the same at every index
  }
}

// The first `n` elements, last first.
template <class View>
WEFT_HOST_DEVICE reverse_view<View> reversed(const View& view, std::int64_t n) {
  return {detail::shifted(view, n)};
}

struct mirrored_index {
  using composite_result = std::int64_t;
  length n;
  WEFT_HOST_DEVICE std::int64_t operator()(auto /*accessor*/, std::int64_t i) const { return n.read() - 1 - i; }
};

// The same. With `Leading`, only the work knows where the elements end.
template <bool Leading, class View>
WEFT_HOST_DEVICE auto reversed(const View& view, length n) {
  if constexpr (Leading) {
    using indices = transform_view<mirrored_index, index_view>;
    return gather_view<View, indices>{view, n.bound, {{n}, {0}}, {{"reverse", "range"}}};
  } else {
    return detail::reversed(view, n.bound);
  }
}

// The view of the elements from an iterator on.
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

// How a view's indices move through an array.
struct walk {
  std::int64_t step = 1;      // from one element to the next, or 0 if other indices choose them
  std::uint64_t indices = 0;  // a hash of those

  [[nodiscard]] WEFT_HOST_DEVICE bool is_gathered() const { return step == 0; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_contiguous() const { return step == 1 || step == -1; }

  WEFT_HOST_DEVICE void mix(std::uint64_t word) { indices = (indices ^ word) * 0x100000001b3; }

  [[nodiscard]] WEFT_HOST_DEVICE walk times(std::int64_t factor) const {
    walk scaled{step * factor, indices};
    if (is_gathered()) scaled.mix(factor);
    return scaled;
  }

  // Indices are told apart by their arrays, their shape, and the bytes of their functions.
  template <class Indices>
  [[nodiscard]] WEFT_HOST_DEVICE walk through(const Indices& view) const {
    walk gathered{0, indices};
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
    for (const char letter : signature_naming<T>()) hash = hash * 131 + letter;
    return hash;
  }

  template <class T>
  WEFT_HOST_DEVICE void mix_bytes_of([[maybe_unused]] const T& value) {
    if constexpr (std::has_unique_object_representations_v<T>) {
      for (std::size_t i = 0; i < sizeof(T); ++i) mix(reinterpret_cast<const unsigned char*>(&value)[i]);
    }
  }
};

// Calls `visit(first, count, walk)` for each contiguous array that the first `n` elements of a view use. For another
// library's iterator it calls `visit(iterator, count)`, if it can.
template <class View, class Visit>
WEFT_HOST_DEVICE void for_each_array(const View& view, std::int64_t n, const Visit& visit, walk way = {}) {
  if constexpr (std::is_pointer_v<View>) {
    visit(view, n, way);
  } else if constexpr (random_access<View>) {
    if constexpr (requires { visit(view, n); }) visit(view, n);
  } else if constexpr (requires { view.function, view.source; }) {
    detail::for_each_array(view.source, n, visit, way);
  } else if constexpr (requires { view.function, view.target; }) {
    detail::for_each_array(view.target, n, visit, way);
  } else if constexpr (requires { view.function, view.left; }) {
    detail::for_each_array(view.left, n, visit, way);
    detail::for_each_array(view.right, n, visit, way);
  } else if constexpr (requires { view.keys; }) {
    detail::for_each_array(view.keys, n, visit, way);
    detail::for_each_array(view.values, n, visit, way);
  } else if constexpr (requires { view.rest; }) {
    detail::for_each_array(view.first, n, visit, way);
    detail::for_each_array(view.rest, n, visit, way);
  } else if constexpr (requires { view.end; }) {
    detail::for_each_array(detail::shifted(view.end, -n), n, visit, way.times(-1));
  } else if constexpr (requires { view.step; }) {
    detail::for_each_array(view.source, n == 0 ? 0 : (n - 1) * view.step + 1, visit, way.times(n > 1 ? view.step : 1));
  } else if constexpr (requires { view.indices; }) {
    detail::for_each_array(view.source, n == 0 ? 0 : max<std::int64_t>(view.size, 0), visit, way.through(view.indices));
    if constexpr (random_access<decltype(view.indices)> && !std::is_pointer_v<decltype(view.indices)>) {
      detail::for_each_array(view.indices, n, visit, way);
    } else {
      const auto only_read = [&](const auto* first, std::int64_t count, walk how) { visit(first, count, how); };
      detail::for_each_array(view.indices, n, only_read, way);
    }
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
