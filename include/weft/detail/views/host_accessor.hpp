// The host accessor, which calls operators and accesses the elements of views one at a time: on a CPU, or under
// `weft::seq` in a kernel.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/operators.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host_access {

using detail::convert;
WEFT_DETAIL_STANDARD_OPERATORS(WEFT_HOST_DEVICE, host_access)

// Call this just before a user's function, so that a host-only one fails an assertion in a kernel. nvcc treats such a
// call as unreachable and removes every path that leads to it, which here leaves only the failing branch. If the call
// is valid, ptxas removes this code. The loop must continue after the assertion, because nvcc does not prune a kernel
// in which all paths are unreachable.
#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE __forceinline__ void require_next_call_to_exist() {
  for (;;) {
    int exists = 0;
    int fails = 0;
    asm volatile("mov.b32 %0, 1; mov.b32 %1, 1;" : "=r"(exists), "=r"(fails));
    if (exists != 0) return;
    if (fails != 0) __assert_fail("an operator is for the host only; mark it WEFT_HOST_DEVICE", "weft", 0, "seq");
  }
}
#else
WEFT_HOST_DEVICE inline void require_next_call_to_exist() {}
#endif

// The accessor is a struct so that its overloads can call each other in any order of declaration.
struct accessor {
  template <class To, class From>
  WEFT_HOST_DEVICE static To convert(From&& value) {
    return detail::convert<To>(static_cast<From&&>(value));
  }

  template <class Function, class... Arguments>
  WEFT_HOST_DEVICE static auto call(Function& function, Arguments&&... arguments) {
    using Plain = std::remove_const_t<Function>;
    if constexpr (takes_accessor<Function>) {
      return function(accessor{}, arguments...);
    } else if constexpr (on_wrapped_numbers<Plain, std::remove_cvref_t<Arguments>...>) {
      return host_access::call_standard(function, arguments...);
    } else if constexpr (!requires { function(arguments...); }) {
      if constexpr (takes_narrowed<Function, accessor, std::remove_cvref_t<Arguments>...>) {
        host_access::require_next_call_to_exist();
        return function(narrowing<accessor, std::remove_cvref_t<Arguments>>{arguments}...);
      } else {
        return cannot_be_called<Plain>{};
      }
    } else if constexpr (compiling_for_device && standard_operator<Plain>) {
      if constexpr (!(built_in_number<std::remove_cvref_t<Arguments>> && ...))
        host_access::require_next_call_to_exist();
      return host_access::call_standard(function, arguments...);
    } else {
      host_access::require_next_call_to_exist();
      return function(arguments...);
    }
  }

  template <class T>
  WEFT_HOST_DEVICE static void exchange(T& a, T& b) {
    host_access::require_next_call_to_exist();
    swap(a, b);
  }

  template <random_access Iterator>
  WEFT_HOST_DEVICE static decltype(auto) read(const Iterator& view, std::int64_t i) {
    if constexpr (std::is_reference_v<decltype(view[i])>) {
      return view[i];
    } else {
      return static_cast<value_t<Iterator>>(view[i]);
    }
  }

  template <class T>
  WEFT_HOST_DEVICE static const T& read(const repeat_view<T>& view, std::int64_t /*i*/) {
    return view.value;
  }

  template <class T>
  WEFT_HOST_DEVICE static T read(const iota_view<T>& view, std::int64_t i) {
    return static_cast<T>(view.first + i);
  }

  template <template <class...> class Tuple, class... Parts, class... Earlier>
  WEFT_HOST_DEVICE static auto read(const zip_view<Tuple, Parts...>& view, std::int64_t i, const Earlier&... earlier) {
    if constexpr (sizeof...(Parts) == 0) {
      return Tuple<Earlier...>(earlier...);
    } else {
      return read(view.rest, i, earlier..., read(view.first, i));
    }
  }

  // Returns what a transform's function gets for element i of a source.
  template <class Function, class Source>
  WEFT_HOST_DEVICE static decltype(auto) argument(const Source& source, std::int64_t i) {
    if constexpr (needs_references<Function> && random_access<Source>) {
      return source[i];
    } else {
      return read(source, i);
    }
  }

  template <class Function, class Source>
  WEFT_HOST_DEVICE static auto read(const transform_view<Function, Source>& view, std::int64_t i) {
    return call(view.function, argument<Function>(view.source, i));
  }

  template <class Function, class Left, class Right>
  WEFT_HOST_DEVICE static auto read(const zip_transform_view<Function, Left, Right>& view, std::int64_t i) {
    return call(view.function, argument<Function>(view.left, i), argument<Function>(view.right, i));
  }

  template <reordering View>
  WEFT_HOST_DEVICE static decltype(auto) read(const View& view, std::int64_t i) {
    const auto found = detail::locate<accessor>(view, i);
    return read(found.source, found.index);
  }

  // Returns whether `at(view, i)` is an existing element. It always is on the host, where a bad index throws.
  WEFT_HOST_DEVICE static bool reaches(const auto& /*view*/, std::int64_t /*i*/) { return true; }

  // Returns a reference to the element if it is stored, so that it can be assigned or changed, and its value otherwise.
  template <class View>
  WEFT_HOST_DEVICE static decltype(auto) at(const View& view, std::int64_t i) {
    if constexpr (random_access<View>) {
      return view[i];
    } else if constexpr (reordering<View>) {
      const auto found = detail::locate<accessor>(view, i);
      return at(found.source, found.index);
    } else if constexpr (descending_view<View>) {
      using target = decltype(at(view.source, i));
      return descending_reference<value_t<decltype(view.source)>, target>(at(view.source, i));
    } else if constexpr (output_only<View>) {
      return output_slot<accessor, View>{view, i};
    } else {
      return read(view, i);
    }
  }

  template <template <class...> class Tuple, class... Parts, class... Earlier>
  WEFT_HOST_DEVICE static auto at(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
    if constexpr (sizeof...(Parts) == 0) {
      return Tuple<Earlier...>(std::forward<Earlier>(earlier)...);
    } else {
      return at(view.rest, i, std::forward<Earlier>(earlier)..., at(view.first, i));
    }
  }

  template <class View, class T>
  WEFT_HOST_DEVICE static void write(const View& view, std::int64_t i, T&& value) {
    if constexpr (descending_view<View>) {
      write(view.source, i, detail::without_direction(value));
    } else if constexpr (needs_conversion<value_t<View>, std::remove_cvref_t<T>> &&
                         (has_wrapped_number<value_t<View>>::value ||
                          has_wrapped_number<std::remove_cvref_t<T>>::value)) {
      write(view, i, detail::convert<value_t<View>>(value));
    } else if constexpr (!output_only<View>) {
      at(view, i) = std::forward<T>(value);
    } else if constexpr (requires { view.receive; }) {
      call(view.receive, view.first + i, value);
    } else {
      write(view.target, i, call(view.function, value));
    }
  }

  WEFT_HOST_DEVICE static void copy_bytes(void* to, const void* from, int count) { std::memcpy(to, from, count); }

  // Returns an rvalue reference to the element if it is stored, and its value otherwise.
  template <class View>
  WEFT_HOST_DEVICE static decltype(auto) take(const View& view, std::int64_t i) {
    if constexpr (std::is_lvalue_reference_v<decltype(read(view, i))>) {
      return std::move(read(view, i));
    } else {
      return read(view, i);
    }
  }

  template <template <class...> class Tuple, class... Parts, class... Earlier>
  WEFT_HOST_DEVICE static auto take(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
    if constexpr (sizeof...(Parts) == 0) {
      return Tuple<std::remove_cvref_t<Earlier>...>(std::forward<Earlier>(earlier)...);
    } else {
      return take(view.rest, i, std::forward<Earlier>(earlier)..., take(view.first, i));
    }
  }
};

}  // namespace weft::detail::host_access

namespace weft::detail {

using host_accessor = host_access::accessor;

namespace own_swap {

// This declaration makes the unconstrained `swap` of any library ambiguous, so that only a type's own is found.
template <class T>
void swap(T& a, T& b) = delete;

template <class Reference>
concept exists = requires(Reference a) { swap(a, a); };

}  // namespace own_swap

// Whether argument-dependent lookup finds a type's own `swap`. Those of std and CCCL are excluded: they do what moves
// would, and a kernel cannot call all of them.
template <class A, class B>
concept has_own_swap =
    std::is_lvalue_reference_v<A> && std::is_same_v<A, B> && !is_std_type<std::remove_cvref_t<A>>() &&
    !is_cccl_type<std::remove_cvref_t<A>>() && own_swap::exists<A>;

// Exchanges two elements through any accessor.
WEFT_DETAIL_DESTROYS_VALUES
template <class Accessor, class A, class B>
WEFT_HOST_DEVICE void swap_elements(const A& a, std::int64_t i, const B& b, std::int64_t j) {
  if constexpr (has_own_swap<decltype(Accessor::at(a, i)), decltype(Accessor::at(b, j))>) {
    if (Accessor::reaches(a, i) && Accessor::reaches(b, j)) Accessor::exchange(Accessor::at(a, i), Accessor::at(b, j));
  } else {
    auto from_a = Accessor::take(a, i);
    auto from_b = Accessor::take(b, j);
    Accessor::write(a, i, std::move(from_b));
    Accessor::write(b, j, std::move(from_a));
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
