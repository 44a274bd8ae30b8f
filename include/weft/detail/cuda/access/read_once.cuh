// Streaming reads of a view, beside a table or a vector that the caches should keep instead.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/access/load.cuh>

namespace weft::detail::device {

template <class T>
concept word_sized_number = number<T> && sizeof(T) == alignof(T) && sizeof(T) <= sizeof(std::uint64_t);

// Reads an item that will not be needed again. An array of numbers, or a function of one, is read so that the caches
// evict it first.
template <class View>
__device__ auto read_once(const View& view, std::int64_t i) {
  using T = value_t<View>;
  if constexpr (std::is_pointer_v<View> && word_sized_number<T>) {
    const auto bits = device::load_streaming(reinterpret_cast<const unsigned_t<sizeof(T)>*>(view) + i);
    return detail::from_bytes<T>(&bits);
  } else if constexpr (function_sources<View> == 1) {
    const auto item = device::read_once(view.source, i);
    return device::call(view.function, item);
  } else {
    return device::read(view, i);
  }
}

}  // namespace weft::detail::device
