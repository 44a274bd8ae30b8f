// Reads and writes views in a kernel: one item at a time, or in packets where the memory beneath allows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/backend/cuda/operators.cuh>
#include <weft/backend/cuda/packet.cuh>
#include <weft/core/concepts.hpp>
#include <weft/views/view.hpp>

namespace weft::detail::device {

// For each kind of view:
//   item_bytes               the size of the largest element that it keeps in memory
//   fits<N>(view)            whether wide accesses can move N items at every index that is a multiple of N
//   load<N, Wide>(view, i)   the N items from i on; `Wide` needs `fits`
template <class Iterator>
struct access {
  using value = value_t<Iterator>;
  static constexpr std::size_t item_bytes = sizeof(value);

  template <int N>
  __device__ static bool fits(const Iterator& view) {
    if constexpr (std::is_pointer_v<Iterator>) {
      return packet<value, N>::fits(view);
    } else {
      return false;
    }
  }

  template <int N, bool Wide>
  __device__ static packet<value, N> load(const Iterator& view, std::int64_t i) {
    if constexpr (Wide && std::is_pointer_v<Iterator>) {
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

  template <int N, bool Wide>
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

  template <int N, bool Wide>
  __device__ static packet<T, N> load(const iota_view<T>& view, std::int64_t i) {
    packet<T, N> items;
#pragma unroll
    for (int k = 0; k < N; ++k) items.set(k, view.first + i + k);
    return items;
  }
};

template <int N, class Function, class... Packets>
__device__ auto call_each(Function& function, Packets... arguments) {
  packet<decltype(device::call(function, arguments[0]...)), N> results;
#pragma unroll
  for (int k = 0; k < N; ++k) results.set(k, device::call(function, arguments[k]...));
  return results;
}

template <class Function, class Source>
struct access<transform_view<Function, Source>> {
  static constexpr std::size_t item_bytes = access<Source>::item_bytes;

  template <int N>
  __device__ static bool fits(const transform_view<Function, Source>& view) {
    return access<Source>::template fits<N>(view.source);
  }

  template <int N, bool Wide>
  __device__ static auto load(const transform_view<Function, Source>& view, std::int64_t i) {
    return device::call_each<N>(view.function, access<Source>::template load<N, Wide>(view.source, i));
  }
};

template <class Function, class Left, class Right>
struct access<zip_transform_view<Function, Left, Right>> {
  static constexpr std::size_t item_bytes = std::max(access<Left>::item_bytes, access<Right>::item_bytes);

  template <int N>
  __device__ static bool fits(const zip_transform_view<Function, Left, Right>& view) {
    return access<Left>::template fits<N>(view.left) && access<Right>::template fits<N>(view.right);
  }

  template <int N, bool Wide>
  __device__ static auto load(const zip_transform_view<Function, Left, Right>& view, std::int64_t i) {
    return device::call_each<N>(view.function, access<Left>::template load<N, Wide>(view.left, i),
                                access<Right>::template load<N, Wide>(view.right, i));
  }
};

template <template <class...> class Tuple, class... Parts>
struct access<zip_view<Tuple, Parts...>> {
  static constexpr std::size_t item_bytes = std::max({std::size_t{1}, access<Parts>::item_bytes...});

  template <int N, class... Left>
  __device__ static bool fits(const zip_view<Tuple, Left...>& view) {
    if constexpr (sizeof...(Left) == 0) {
      return true;
    } else {
      return access<decltype(view.first)>::template fits<N>(view.first) && fits<N>(view.rest);
    }
  }

  template <int N, bool Wide, class... Left, class... Loaded>
  __device__ static auto load(const zip_view<Tuple, Left...>& view, std::int64_t i, const Loaded&... loaded) {
    if constexpr (sizeof...(Left) == 0) {
      auto join = [](const auto&... items) { return Tuple<std::remove_cvref_t<decltype(items)>...>(items...); };
      return device::call_each<N>(join, loaded...);
    } else {
      return load<N, Wide>(view.rest, i, loaded...,
                           access<decltype(view.first)>::template load<N, Wide>(view.first, i));
    }
  }
};

template <int N, class View>
__device__ bool fits_packets(const View& view) {
  return access<View>::template fits<N>(view);
}

template <int N, bool Wide = true, class View>
__device__ auto load(const View& view, std::int64_t i) {
  return access<View>::template load<N, Wide>(view, i);
}

template <class View>
__device__ auto read(const View& view, std::int64_t i) {
  return device::load<1, false>(view, i)[0];
}

// The element itself where there is one, so that it can be assigned or changed.
template <class View>
__device__ decltype(auto) at(const View& view, std::int64_t i) {
  if constexpr (random_access<View>) {
    return view[i];
  } else {
    return read(view, i);
  }
}

template <template <class...> class Tuple, class... Parts, class... Earlier>
__device__ auto at(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
  if constexpr (sizeof...(Parts) == 0) {
    return Tuple<Earlier...>(static_cast<Earlier&&>(earlier)...);
  } else {
    return at(view.rest, i, static_cast<Earlier&&>(earlier)..., at(view.first, i));
  }
}

template <class Out, class T>
__device__ void write(const Out& out, std::int64_t i, const T& value) {
  if constexpr (std::is_pointer_v<Out>) {
    out[i] = static_cast<value_t<Out>>(value);
  } else {
    at(out, i) = value;
  }
}

// Needs `fits_packets<N>(out)`.
template <class Out, class T, int N>
__device__ void store(const Out& out, std::int64_t i, const packet<T, N>& items) {
  if constexpr (std::is_pointer_v<Out>) {
    packet<value_t<Out>, N> converted;
#pragma unroll
    for (int k = 0; k < N; ++k) converted.set(k, items[k]);
    converted.store(out + i);
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) at(out, i + k) = items[k];
  }
}

}  // namespace weft::detail::device
