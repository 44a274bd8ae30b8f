// Turns the likeliest mistakes into one short error each. Every call gets one more overload, which matches only those,
// and which any real overload beats.
#pragma once

#include <type_traits>
#include <weft/common/concepts.hpp>

namespace weft::detail {

// A streamed or a distributed policy. These have overloads of their own.
template <class Policy>
concept wrapping_policy = requires(const Policy& policy) { streaming_context_of(policy); } ||
                          requires(const Policy& policy) { communicator_state_of(policy); };

template <class T>
concept lacks_random_access = requires { requires !random_access<iterator_t<const T>>; } ||
                              (requires { typename std::iterator_traits<T>::iterator_category; } && !random_access<T>);

template <class First, class... Rest>
concept known_mistake = !(execution_policy<First> || wrapping_policy<First>) || (lacks_random_access<Rest> || ...);

template <class First>
anything explain_mistake() {
  if constexpr (cuda_policy<First> && !execution_policy<First>) {
    static_assert(never<First>, "weft: algorithms on weft::gpu need nvcc; move this call to a .cu file");
  } else if constexpr (!execution_policy<First> && !wrapping_policy<First>) {
    static_assert(never<First>,
                  "weft: the first argument must be a policy, such as weft::gpu, weft::gpu.on(stream) or weft::seq");
  } else {
    static_assert(never<First>, "weft: ranges and iterators must be random-access; copy the items to a vector first");
  }
  return {};
}

// An array may be the `first` of an iterator form.
template <class Range>
concept read_only_range =
    input_range<Range> && !output_range<Range> && !std::is_array_v<std::remove_reference_t<Range>>;

template <class Range>
anything explain_read_only() {
  static_assert(never<Range>, "weft: this call writes to its range, which is const or a read-only view; pass a copy");
  return {};
}

}  // namespace weft::detail

#define WEFT_DETAIL_EXPLAIN_MISTAKE(name)                      \
  template <class First, class... Rest>                        \
    requires ::weft::detail::known_mistake<First, Rest...>     \
  auto name(const First& /*first*/, const Rest&... /*rest*/) { \
    return ::weft::detail::explain_mistake<First>();           \
  }

#define WEFT_DETAIL_EXPLAIN_READ_ONLY(name)                                                        \
  template <::weft::execution_policy Policy, ::weft::detail::read_only_range Range, class... Rest> \
  auto name(const Policy& /*policy*/, Range&& /*range*/, const Rest&... /*rest*/) {                \
    return ::weft::detail::explain_read_only<Range>();                                             \
  }

// Applies `macro` to each of up to 20 names.
#define WEFT_DETAIL_FOR_EACH(macro, ...) \
  WEFT_DETAIL_RESCAN(                    \
      WEFT_DETAIL_RESCAN(WEFT_DETAIL_RESCAN(WEFT_DETAIL_RESCAN(WEFT_DETAIL_FOR_FIRST(macro, __VA_ARGS__)))))
#define WEFT_DETAIL_FOR_FIRST(macro, name, ...) \
  macro(name) __VA_OPT__(WEFT_DETAIL_FOR_LATER WEFT_DETAIL_NO_ARGUMENTS(macro, __VA_ARGS__))
#define WEFT_DETAIL_FOR_LATER() WEFT_DETAIL_FOR_FIRST
#define WEFT_DETAIL_NO_ARGUMENTS ()
#define WEFT_DETAIL_RESCAN(...) WEFT_DETAIL_SAME(WEFT_DETAIL_SAME(WEFT_DETAIL_SAME(WEFT_DETAIL_SAME(__VA_ARGS__))))
#define WEFT_DETAIL_SAME(...) __VA_ARGS__
