// Reads views in a kernel: one item at a time, or in packets where the memory beneath allows.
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

// Neighbouring random numbers come from the same bits. The compiler computes those once, if it sees that a packet's
// indices differ only in their last bits.
template <class Distribution>
  requires requires { typename Distribution::drawn_type; }
struct access<transform_view<Distribution, index_view>> {
  using value = typename Distribution::drawn_type;
  static constexpr std::size_t item_bytes = sizeof(value);

  template <int N>
  __device__ static bool fits(const transform_view<Distribution, index_view>& view) {
    return view.source.first % N == 0;
  }

  template <int N, bool Wide>
  __device__ static packet<value, N> load(const transform_view<Distribution, index_view>& view, std::int64_t i) {
    const std::int64_t first = view.source.first + i;
    packet<value, N> items;
#pragma unroll
    for (int k = 0; k < N; ++k) items.set(k, view.function(Wide ? (first & -N) | k : first + k));
    return items;
  }
};

template <class Function, class Left, class Right>
struct access<zip_transform_view<Function, Left, Right>> {
  // Indices that are only handed to the function should not narrow the packets of the items beside them.
  static constexpr std::size_t item_bytes =
      std::max(access<Left>::item_bytes, std::is_same_v<Right, index_view> ? sizeof(float) : access<Right>::item_bytes);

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
  static constexpr std::size_t item_bytes = max<std::size_t>(1, 1, access<Parts>::item_bytes...);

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

// Reversing keeps neighbours together, so it keeps wide loads.
template <class Source>
struct access<reverse_view<Source>> {
  static constexpr std::size_t item_bytes = access<Source>::item_bytes;

  template <int N>
  __device__ static bool fits(const reverse_view<Source>& view) {
    return access<Source>::template fits<N>(view.end);
  }

  template <int N, bool Wide>
  __device__ static auto load(const reverse_view<Source>& view, std::int64_t i) {
    return device::backwards(access<Source>::template load<N, Wide>(view.end, -i - N));
  }
};

// The elements of `source` at the indices that `index_of(k)` gives.
template <int N, class Source, class IndexOf>
__device__ auto load_each(const Source& source, IndexOf index_of) {
  decltype(access<Source>::template load<N, false>(source, 0)) items;
#pragma unroll
  for (int k = 0; k < N; ++k) items.set(k, access<Source>::template load<1, false>(source, index_of(k))[0]);
  return items;
}

// Neighbouring lanes must take neighbouring items to share any sectors, so this never fits.
template <class Source>
struct access<stride_view<Source>> {
  static constexpr std::size_t item_bytes = access<Source>::item_bytes;

  template <int N>
  __device__ static bool fits(const stride_view<Source>& /*view*/) {
    return false;
  }

  template <int N, bool Wide>
  __device__ static auto load(const stride_view<Source>& view, std::int64_t i) {
    return device::load_each<N>(view.source, [&](int k) { return (i + k) * view.step; });
  }
};

template <class Source, class Indices>
struct access<gather_view<Source, Indices>> {
  static constexpr std::size_t item_bytes = std::max(access<Source>::item_bytes, access<Indices>::item_bytes);

  template <int N>
  __device__ static bool fits(const gather_view<Source, Indices>& view) {
    return access<Indices>::template fits<N>(view.indices);
  }

  // All checks come first, since a branch between two loads would make the second wait for the first. In place of a bad
  // index, it reads the first element.
  template <int N, bool Wide>
  __device__ static auto load(const gather_view<Source, Indices>& view, std::int64_t i) {
    const auto indices = access<Indices>::template load<N, Wide>(view.indices, i);
    std::int64_t checked[N];
    bool are_valid = true;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      checked[k] = static_cast<std::int64_t>(indices[k]);
      are_valid &= view.is_index(indices[k]);
    }
    const auto load_checked = [&] { return device::load_each<N>(view.source, [&](int k) { return checked[k]; }); };
    if (!are_valid) [[unlikely]] {
      auto bad = indices[0];
#pragma unroll
      for (int k = N - 1; k >= 0; --k) {
        if (view.is_index(indices[k])) continue;
        bad = indices[k];
        checked[k] = 0;
      }
      view.report(bad);
      if (view.size == 0) return detail::zero_bytes<decltype(load_checked())>();
    }
    return load_checked();
  }
};

template <class Receive>
struct access<sink_view<Receive>> {
  static constexpr std::size_t item_bytes = 1;

  template <int N>
  __device__ static bool fits(const sink_view<Receive>& /*view*/) {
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

// Spares the copy of a large element.
template <class View>
__device__ decltype(auto) refer_to(const View& view, std::int64_t i) {
  if constexpr (std::is_pointer_v<View>) {
    return view[i];
  } else {
    return device::read(view, i);
  }
}

}  // namespace weft::detail::device
