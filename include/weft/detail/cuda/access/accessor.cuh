// Writes views in a kernel, and defines the GPU's `accessor`, through which code that all back ends share reads and
// writes items.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/access/proxies.cuh>

namespace weft::detail::device {

// These functions are members of a struct so that they can call each other whatever their order of declaration.
struct accessor : operator_accessor {
  template <class T>
  __device__ static void exchange(T& a, T& b) {
    swap(a, b);
  }

  template <class Function, class... Arguments>
  __device__ static auto call(Function& function, Arguments&&... arguments) {
    return device::call(function, arguments...);
  }

  template <class View>
  __device__ static decltype(auto) read(const View& view, std::int64_t i) {
    if constexpr (holds_objects<View>) {
      return at(view, i);
    } else {
      return device::read(view, i);
    }
  }

  // Returns what a transform's function gets for element `i` of a source.
  template <class Function, class Source>
  __device__ static decltype(auto) argument(const Source& source, std::int64_t i) {
    if constexpr (gets_references<std::remove_const_t<Function>, Source>) {
      return at(source, i);
    } else {
      return device::read(source, i);
    }
  }

  // Calls a transform's function on element `i` of its sources.
  template <class Function, class... Sources>
  __device__ static auto apply(Function& function, std::int64_t i, const Sources&... sources) {
    return call(function, argument<Function>(sources, i)...);
  }

  template <class View>
  __device__ static auto take(const View& view, std::int64_t i) {
    return device::read(view, i);
  }

  // Whether every gather index that leads to element `i` is in bounds. One that is not is reported as a fault.
  template <class View>
  __device__ static bool reaches([[maybe_unused]] const View& view, [[maybe_unused]] std::int64_t i) {
    if constexpr (contains<gather_view, View> && reordering<View>) {
      const auto found = detail::locate<accessor>(view, i);
      return found.is_valid && reaches(found.source, found.index);
    } else if constexpr (descending_view<View>) {
      return reaches(view.source, i);
    } else if constexpr (contains<gather_view, View> && requires { view.rest; }) {
      return reaches(view.first, i) && reaches(view.rest, i);
    } else {
      return true;
    }
  }

  // Returns a reference to element `i` if the view has one, so that it can be assigned or changed, and otherwise a
  // value or a proxy. `reaches(view, i)` must be true.
  template <class View>
  __device__ static decltype(auto) at(const View& view, std::int64_t i) {
    if constexpr (random_access<View>) {
      return device::dereference(view, i);
    } else if constexpr (reordering<View>) {
      const auto found = detail::locate<accessor>(view, i);
      return at(found.source, holds_objects<View> && !found.is_valid ? 0 : found.index);
    } else if constexpr (descending_view<View>) {
      using target = decltype(at(view.source, i));
      return descending_reference<value_t<decltype(view.source)>, target>(at(view.source, i));
    } else if constexpr (output_only<View>) {
      return output_slot<accessor, View>{view, i};
    } else if constexpr (requires { view.source; }) {
      return apply(view.function, i, view.source);
    } else if constexpr (requires { view.left; }) {
      return apply(view.function, i, view.left, view.right);
    } else if constexpr (holds_objects<View>) {
      return (view.value);
    } else {
      return device::read(view, i);
    }
  }

  template <template <class...> class Tuple, class... Parts, class... Earlier>
  __device__ static auto at(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
    if constexpr (sizeof...(Parts) == 0) {
      return Tuple<Earlier...>(static_cast<Earlier&&>(earlier)...);
    } else {
      return at(view.rest, i, static_cast<Earlier&&>(earlier)..., at(view.first, i));
    }
  }

  // Objects are assigned, so that their own operators run.
  template <class View, class T>
    requires(!bytewise_copyable<std::decay_t<T>> || holds_objects<View>)
  __device__ static void write(const View& view, std::int64_t i, T&& value) {
    if constexpr (is_object_ref<std::decay_t<T>>) {
      write(view, i, *value.address);
    } else if constexpr (!output_only<View>) {
      if (reaches(view, i)) at(view, i) = static_cast<T&&>(value);
    } else if constexpr (requires { view.receive; }) {
      call(view.receive, view.first + i, value);
    } else {
      write(view.target, i, call(view.function, value));
    }
  }

  template <class View, class T>
    requires(bytewise_copyable<T> && !holds_objects<View>)
  __device__ static void write(const View& view, std::int64_t i, T value) {
    if constexpr (is_object_ref<T> && !std::is_same_v<value_t<View>, T>) {
      write(view, i, *value.address);
    } else if constexpr (std::is_pointer_v<View>) {
      // This constructs the element, because a kernel cannot call the assignment operator of a std::pair.
      ::new (static_cast<void*>(view + i)) value_t<View>(device::convert<value_t<View>>(value));
    } else if constexpr (reordering<View>) {
      const auto found = detail::locate<accessor>(view, i);
      if (found.is_valid) write(found.source, found.index, value);
    } else if constexpr (descending_view<View>) {
      write(view.source, i, detail::without_direction(value));
    } else if constexpr (needs_conversion<value_t<View>, T>) {
      write(view, i, device::convert<value_t<View>>(value));
    } else if constexpr (!output_only<View>) {
      if (reaches(view, i)) at(view, i) = value;
    } else if constexpr (requires { view.receive; }) {
      call(view.receive, view.first + i, value);
    } else {
      write(view.target, i, call(view.function, value));
    }
  }

  // Copies bytes that lie within one aligned 16-byte word of the target, with the widest loads that the source's
  // alignment allows.
  __device__ static void copy_bytes(std::byte* to, const std::byte* from, int count) {
    const auto copy_as = [&]<class Word>(const Word* words) {
      constexpr int width = max_vector_bytes / sizeof(Word);
      device::load<width, false>(words, 0).store(reinterpret_cast<Word*>(to));
    };
    const auto address = reinterpret_cast<std::uintptr_t>(from);
    if (count < static_cast<int>(max_vector_bytes)) {
      // All loads come before the first store. The compiler cannot move them there, since the two may alias.
      const auto copy_few = [&]<int Max>(std::integral_constant<int, Max> /*max*/) {
        std::byte bytes[Max];
#pragma unroll
        for (int i = 0; i < Max; ++i) bytes[i] = i < count ? from[i] : std::byte();
#pragma unroll
        for (int i = 0; i < Max; ++i) {
          if (i < count) to[i] = bytes[i];
        }
      };
      count <= 4 ? copy_few(std::integral_constant<int, 4>{})
                 : copy_few(std::integral_constant<int, max_vector_bytes - 1>{});
    } else if (address % sizeof(uint4) == 0) {
      copy_as(reinterpret_cast<const uint4*>(from));
    } else if (address % sizeof(std::uint32_t) == 0) {
      copy_as(reinterpret_cast<const std::uint32_t*>(from));
    } else {
      copy_as(reinterpret_cast<const std::uint8_t*>(from));
    }
  }
};

template <class View, class T>
__device__ void write(const View& view, std::int64_t i, const T& value) {
  accessor::write(view, i, value);
}

// Returns element `Part` of each tuple in a packet.
template <int Part, class T, int N>
__device__ auto tuple_elements(const packet<T, N>& tuples) {
  packet<std::remove_cvref_t<decltype(get<Part>(tuples[0]))>, N> parts;
#pragma unroll
  for (int k = 0; k < N; ++k) parts.set(k, get<Part>(tuples[k]));
  return parts;
}

template <class Out, class T>
inline constexpr bool is_zip_of = false;

template <template <class...> class Tuple, class... Parts, class... Items>
inline constexpr bool is_zip_of<zip_view<Tuple, Parts...>, Tuple<Items...>> = true;

// Writes a packet from index `i` on, with vectorised stores where the view allows them. `fits_packets<N>(out)` must be
// true. For a zip, `Part` is the number of its parts that are already stored.
template <int Part = 0, class Out, class T, int N>
__device__ void store(const Out& out, std::int64_t i, const packet<T, N>& items) {
  if constexpr (holds_objects<Out> || (is_object_ref<T> && !std::is_same_v<value_t<Out>, T>)) {
#pragma unroll
    for (int k = 0; k < N; ++k) device::write(out, i + k, items[k]);
  } else if constexpr (std::is_pointer_v<Out>) {
    packet<value_t<Out>, N> converted;
#pragma unroll
    for (int k = 0; k < N; ++k) converted.set(k, items[k]);
    converted.store(out + i);
  } else if constexpr (is_zip_of<Out, T>) {
    if constexpr (requires { out.rest; }) {
      device::store(out.first, i, device::tuple_elements<Part>(items));
      device::store<Part + 1>(out.rest, i, items);
    }
  } else if constexpr (reordering<Out> && requires { out.end; }) {
    device::store(out.end, -i - N, device::reverse_packet(items));
  } else if constexpr (descending_view<Out>) {
    device::store(out.source, i, items);
  } else if constexpr (output_only<Out> && requires { out.target; }) {
    device::store(out.target, i, device::call_each<N>(out.function, items));
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) device::write(out, i + k, items[k]);
  }
}

// Whether `cp.async` can copy the input to shared memory, `Bytes` at a time. The input must be in memory and need no
// conversion.
template <class In, class T, std::size_t Bytes = items_per_access(sizeof(T)) * sizeof(T)>
inline constexpr bool can_cp_async =
    std::is_pointer_v<In> && std::is_same_v<value_t<In>, T> && (Bytes == 4 || Bytes == 8 || Bytes == 16);

// Whether `cp.async` can copy any single item of the input, which needs an alignment equal to its size.
template <class In, class T>
inline constexpr bool can_cp_async_item = can_cp_async<In, T, sizeof(T)> && alignof(T) == sizeof(T);

}  // namespace weft::detail::device
