// Reads views in a kernel: one item at a time, or with vectorised loads where the underlying memory allows them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/operators.cuh>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/views/structure.hpp>

namespace weft::detail::device {

struct item_range {
  std::int64_t begin;
  std::int64_t end;
  [[nodiscard]] __device__ std::int64_t count() const { return end - begin; }
};

// Says how to read a view. Each kind of view specialises it, and this primary template covers pointers and iterators.
//   item_bytes                     the size of the largest element that the view keeps in memory
//   fits<N>(view)                  whether vectorised accesses can move N items at every index that is a multiple of N
//   load<N, Vectorised>(view, i)   returns the N items from index i on; if `Vectorised`, `fits` must be true
template <class Iterator>
struct access {
  using value = value_t<Iterator>;
  static constexpr std::size_t item_bytes = sizeof(value);

  template <int N>
  __device__ static bool fits(const Iterator& view) {
    if constexpr (std::is_pointer_v<Iterator> && !holds_objects<Iterator>) {
      return packet<value, N>::fits(view);
    } else {
      return false;
    }
  }

  template <int N, bool Vectorised>
  __device__ static packet<value, N> load(const Iterator& view, std::int64_t i) {
    if constexpr (Vectorised && std::is_pointer_v<Iterator>) {
      return packet<value, N>::load(view + i);
    } else {
      packet<value, N> items;
#pragma unroll
      for (int k = 0; k < N; ++k) items.set(k, view[i + k]);
      return items;
    }
  }
};

template <class T>
struct access<repeat_view<T>> {
  static constexpr std::size_t item_bytes = 1;

  template <int N>
  __device__ static bool fits(const repeat_view<T>& /*view*/) {
    return true;
  }

  template <int N, bool Vectorised>
  __device__ static packet<T, N> load(const repeat_view<T>& view, std::int64_t /*i*/) {
    packet<T, N> items;
#pragma unroll
    for (int k = 0; k < N; ++k) items.set(k, view.value);
    return items;
  }
};

template <class T>
struct access<iota_view<T>> {
  static constexpr std::size_t item_bytes = sizeof(T);

  template <int N>
  __device__ static bool fits(const iota_view<T>& /*view*/) {
    return true;
  }

  template <int N, bool Vectorised>
  __device__ static packet<T, N> load(const iota_view<T>& view, std::int64_t i) {
    packet<T, N> items;
#pragma unroll
    for (int k = 0; k < N; ++k) items.set(k, view.first + i + k);
    return items;
  }
};

// Calls `function` on the items at each position of the packets, and returns the results as a packet.
template <int N, class Function, class... Packets>
__device__ auto call_each(Function& function, Packets... arguments) {
  packet<decltype(device::call(function, arguments[0]...)), N> results;
#pragma unroll
  for (int k = 0; k < N; ++k) results.set(k, device::call(function, arguments[k]...));
  return results;
}

// Returns the view from index `i` on. Knowing a pointer's alignment lets the compiler vectorise the loads through it.
template <int N, bool Vectorised, class View>
__device__ View aligned_from(const View& view, std::int64_t i) {
  if constexpr (Vectorised && std::is_pointer_v<View> && !holds_objects<View>) {
    return static_cast<View>(__builtin_assume_aligned(view + i, packet<value_t<View>, N>::word_bytes));
  } else {
    return detail::shifted(view, i);
  }
}

// Calls `function` on references to the first `N` elements of the sources, and returns the results as a packet.
template <int N, class Accessor = accessor, class Function, class... Sources>
__device__ auto call_each_by_reference(Function& function, const Sources&... sources) {
  packet<decltype(Accessor::apply(function, 0, sources...)), N> results;
#pragma unroll
  for (int k = 0; k < N; ++k) results.set(k, Accessor::apply(function, k, sources...));
  return results;
}

template <class Function, class Source>
struct access<transform_view<Function, Source>> {
  static constexpr std::size_t item_bytes = [] {
    if constexpr (requires { Function::weft_item_bytes; }) {  // the function reads memory itself
      return max(Function::weft_item_bytes, access<Source>::item_bytes);
    } else {
      return access<Source>::item_bytes;
    }
  }();

  template <int N>
  __device__ static bool fits(const transform_view<Function, Source>& view) {
    return access<Source>::template fits<N>(view.source);
  }

  template <int N, bool Vectorised>
  __device__ static auto load(const transform_view<Function, Source>& view, std::int64_t i) {
    if constexpr (gets_references<Function, Source>) {
      return device::call_each_by_reference<N>(view.function, device::aligned_from<N, Vectorised>(view.source, i));
    } else {
      return device::call_each<N>(view.function, access<Source>::template load<N, Vectorised>(view.source, i));
    }
  }
};

template <class View>
concept random_numbers = requires { typename decltype(View::function)::drawn_type; };

// A view of random numbers. Consecutive numbers come from one output of the generator. The compiler computes that
// output once for a packet, if it can see that the packet's indices differ only in their low bits.
template <class Distribution>
  requires requires { typename Distribution::drawn_type; }
struct access<transform_view<Distribution, index_view>> {
  using value = typename Distribution::drawn_type;
  static constexpr std::size_t item_bytes = sizeof(value);

  template <int N>
  __device__ static bool fits(const transform_view<Distribution, index_view>& view) {
    return view.source.first % N == 0;
  }

  template <int N, bool Vectorised>
  __device__ static packet<value, N> load(const transform_view<Distribution, index_view>& view, std::int64_t i) {
    const std::int64_t first = view.source.first + i;
    packet<value, N> items;
#pragma unroll
    for (int k = 0; k < N; ++k) items.set(k, view.function(Vectorised ? (first & -N) | k : first + k));
    return items;
  }
};

template <class Function, class Left, class Right>
struct access<zip_transform_view<Function, Left, Right>> {
  // An index view reads no memory, so its 64-bit indices should not shorten the packets of the other source.
  static constexpr std::size_t item_bytes =
      std::max(access<Left>::item_bytes, std::is_same_v<Right, index_view> ? sizeof(float) : access<Right>::item_bytes);

  template <int N>
  __device__ static bool fits(const zip_transform_view<Function, Left, Right>& view) {
    return access<Left>::template fits<N>(view.left) && access<Right>::template fits<N>(view.right);
  }

  template <int N, bool Vectorised>
  __device__ static auto load(const zip_transform_view<Function, Left, Right>& view, std::int64_t i) {
    if constexpr (gets_references<Function, Left> || gets_references<Function, Right>) {
      return device::call_each_by_reference<N>(view.function, device::aligned_from<N, Vectorised>(view.left, i),
                                               device::aligned_from<N, Vectorised>(view.right, i));
    } else {
      return device::call_each<N>(view.function, access<Left>::template load<N, Vectorised>(view.left, i),
                                  access<Right>::template load<N, Vectorised>(view.right, i));
    }
  }
};

template <template <class...> class Tuple, class... Parts>
struct access<zip_view<Tuple, Parts...>> {
  static constexpr std::size_t item_bytes = max<std::size_t>(1, 1, access<Parts>::item_bytes...);

  template <int N, class... Left>
  __device__ static bool fits(const zip_view<Tuple, Left...>& view) {
    if constexpr (sizeof...(Left) == 0) {
      return true;
    } else {
      return access<decltype(view.first)>::template fits<N>(view.first) && fits<N>(view.rest);
    }
  }

  template <int N, bool Vectorised, class... Left, class... Loaded>
  __device__ static auto load(const zip_view<Tuple, Left...>& view, std::int64_t i, const Loaded&... loaded) {
    if constexpr (sizeof...(Left) == 0) {
      auto join = [](const auto&... items) { return Tuple<std::remove_cvref_t<decltype(items)>...>(items...); };
      return device::call_each<N>(join, loaded...);
    } else {
      return load<N, Vectorised>(view.rest, i, loaded...,
                                 access<decltype(view.first)>::template load<N, Vectorised>(view.first, i));
    }
  }
};

// A reversed packet is still contiguous in memory, so it can be loaded with a vectorised access.
template <class Source>
struct access<reverse_view<Source>> {
  static constexpr std::size_t item_bytes = access<Source>::item_bytes;

  template <int N>
  __device__ static bool fits(const reverse_view<Source>& view) {
    return access<Source>::template fits<N>(view.end);
  }

  template <int N, bool Vectorised>
  __device__ static auto load(const reverse_view<Source>& view, std::int64_t i) {
    return device::reverse_packet(access<Source>::template load<N, Vectorised>(view.end, -i - N));
  }
};

// Returns the packet whose item k is the element of `source` at `index_of(k)`.
template <int N, class Source, class IndexOf>
__device__ auto gather_packet(const Source& source, IndexOf index_of) {
  decltype(access<Source>::template load<N, false>(source, 0)) items;
#pragma unroll
  for (int k = 0; k < N; ++k) items.set(k, access<Source>::template load<1, false>(source, index_of(k))[0]);
  return items;
}

// Strided loads coalesce only if consecutive lanes read consecutive items, so this view is never read in packets.
template <class Source>
struct access<stride_view<Source>> {
  static constexpr std::size_t item_bytes = access<Source>::item_bytes;

  template <int N>
  __device__ static bool fits(const stride_view<Source>& /*view*/) {
    return false;
  }

  template <int N, bool Vectorised>
  __device__ static auto load(const stride_view<Source>& view, std::int64_t i) {
    return device::gather_packet<N>(view.source, [&](int k) { return (i + k) * view.step; });
  }
};

template <class Source, class Indices>
struct access<gather_view<Source, Indices>> {
  static constexpr std::size_t item_bytes = std::max(access<Source>::item_bytes, access<Indices>::item_bytes);

  template <int N>
  __device__ static bool fits(const gather_view<Source, Indices>& view) {
    return access<Indices>::template fits<N>(view.indices);
  }

  // All indices are checked before the first load, because a branch between two loads would serialise them. A bad index
  // is reported, and the first element is read in its place.
  template <int N, bool Vectorised>
  __device__ static auto load(const gather_view<Source, Indices>& view, std::int64_t i) {
    auto indices = access<Indices>::template load<N, Vectorised>(view.indices, i);
    auto least = indices[0];
    auto greatest = least;
#pragma unroll
    for (int k = 1; k < N; ++k) {
      least = min(least, indices[k]);
      greatest = max(greatest, indices[k]);
    }
    const auto load_checked = [&] {
      return device::gather_packet<N>(view.source, [&](int k) { return static_cast<std::int64_t>(indices[k]); });
    };
    if (!view.is_index(least) || !view.is_index(greatest)) [[unlikely]] {
      auto bad = least;
#pragma unroll
      for (int k = N - 1; k >= 0; --k) {
        if (view.is_index(indices[k])) continue;
        bad = indices[k];
        indices[k] = 0;
      }
      view.report(bad);
      if (view.size == 0) return detail::zero_bytes<decltype(load_checked())>();
    }
    return load_checked();
  }
};

template <class Receive>
struct access<callback_view<Receive>> {
  static constexpr std::size_t item_bytes = 1;

  template <int N>
  __device__ static bool fits(const callback_view<Receive>& /*view*/) {
    return true;
  }
};

template <class Function, class Target>
struct access<transform_output_view<Function, Target>> {
  static constexpr std::size_t item_bytes = access<Target>::item_bytes;

  template <int N>
  __device__ static bool fits(const transform_output_view<Function, Target>& view) {
    return access<Target>::template fits<N>(view.target);
  }
};

// Whether the view is aligned for vectorised accesses of `N` items.
template <int N, class View>
__device__ bool fits_packets(const View& view) {
  return access<View>::template fits<N>(view);
}

template <int N, bool Vectorised = true, class View>
__device__ auto load(const View& view, std::int64_t i) {
  return access<View>::template load<N, Vectorised>(view, i);
}

template <class Accessor = accessor, class View>
__device__ auto read(const View& view, std::int64_t i) {
  if constexpr (holds_objects<View>) {
    return value_t<View>(Accessor::at(view, i));
  } else {
    return device::load<1, false>(view, i)[0];
  }
}

// The number of views that a transform view loads its function's arguments from. It is 0 for any other view.
template <class View>
inline constexpr int function_sources = 0;

template <class Function, class Source>
inline constexpr int function_sources<transform_view<Function, Source>> =
    std::is_same_v<Source, index_view> || gets_references<Function, Source> ? 0 : 1;

template <class Function, class Left, class Right>
inline constexpr int function_sources<zip_transform_view<Function, Left, Right>> =
    gets_references<Function, Left> || gets_references<Function, Right> ? 0 : 2;

// Returns the view that a chain of transforms loads from.
template <class View>
__device__ const auto& innermost_source(const View& view) {
  if constexpr (function_sources<View> == 1) {
    return device::innermost_source(view.source);
  } else {
    return view;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the call
  }
}

// Turns a packet of `innermost_source(view)` into one of the view.
template <class View, class T, int N>
__device__ auto apply_functions([[maybe_unused]] const View& view, const packet<T, N>& loaded) {
  if constexpr (function_sources<View> == 1) {
    return device::call_each<N>(view.function, device::apply_functions(view.source, loaded));
  } else {
    return loaded;
  }
}

// Reads up to `N` items that are `stride` apart, as far as they are within `count` of the first. A transform's function
// is called only after all the loads, because its branches would keep them from overlapping.
template <int N, class View>
__device__ auto read_strided(const View& view, std::int64_t first, int stride, int count) {
  // In a loop, items that started undefined would keep their registers from one iteration to the next.
  auto items = zero_bytes<packet<decltype(device::read(view, 0)), N>>();
  const auto fill = [&](auto item_at) {
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k * stride < count) items.set(k, item_at(k));
    }
  };
  if constexpr (function_sources<View> == 2) {
    auto left = device::read_strided<N>(view.left, first, stride, count);
    auto right = device::read_strided<N>(view.right, first, stride, count);
    fill([&](int k) { return device::call(view.function, left[k], right[k]); });
  } else if constexpr (function_sources<View> == 1) {
    auto source = device::read_strided<N>(view.source, first, stride, count);
    fill([&](int k) { return device::call(view.function, source[k]); });
  } else {
    fill([&](int k) { return device::read(view, first + k * stride); });
  }
  return items;
}

// Prefetches into L2 some items of each array that the view reads consecutively.
template <class View>
__device__ void prefetch_arrays(const View& view, std::int64_t first, int count) {
  detail::for_each_array(view, count, [&](const auto* array, std::int64_t /*count*/, access_pattern way) {
    if (way.step == 1) device::prefetch_items(array + first, count);
  });
}

// Like `read`, but returns a reference if the view is a pointer or holds objects, which avoids a copy.
template <class Accessor = accessor, class View>
__device__ decltype(auto) refer_to(const View& view, std::int64_t i) {
  if constexpr (std::is_pointer_v<View> || holds_objects<View>) {
    return Accessor::at(view, i);
  } else {
    return device::read(view, i);
  }
}

}  // namespace weft::detail::device
