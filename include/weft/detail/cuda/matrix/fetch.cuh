// Copies single elements of a matrix from global to shared memory, with cp.async where it applies.
#pragma once

#include <cstddef>
#include <type_traits>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Starts the copy if `predicate` is true. cp.async bypasses the registers, so a thread may have any number of copies in
// flight. An element that needs a conversion, or has another alignment, takes an ordinary load and store.
template <class Staged, class T>
__device__ void start_async_load(Staged& target, const T* element, bool predicate) {
  if constexpr (std::is_same_v<Staged, T> && (alignof(T) == 4 || alignof(T) == 8)) {
#pragma unroll
    for (std::size_t byte = 0; byte < sizeof(T); byte += alignof(T)) {
      device::cp_async<alignof(T)>(reinterpret_cast<std::byte*>(&target) + byte,
                                   reinterpret_cast<const std::byte*>(element) + byte, predicate);
    }
  } else if (predicate) {
    target = static_cast<Staged>(*element);
  }
}

// Waits for this thread's copies. Other threads need a barrier before they read them.
__device__ inline void wait_for_async_loads() {
  cp_async_commit_group();
  cp_async_wait_group<0>();
}

}  // namespace weft::detail::device
