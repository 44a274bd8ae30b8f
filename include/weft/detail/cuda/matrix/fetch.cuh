// Brings one element of a matrix into shared memory.
#pragma once

#include <cstddef>
#include <type_traits>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Where it can, this passes through no register, so a thread may have any number under way.
template <class Staged, class T>
__device__ void start_fetching(Staged& target, const T* element, bool wanted) {
  if constexpr (std::is_same_v<Staged, T> && (alignof(T) == 4 || alignof(T) == 8)) {
#pragma unroll
    for (std::size_t byte = 0; byte < sizeof(T); byte += alignof(T)) {
      device::copy_async<alignof(T)>(reinterpret_cast<std::byte*>(&target) + byte,
                                     reinterpret_cast<const std::byte*>(element) + byte, wanted);
    }
  } else if (wanted) {
    target = static_cast<Staged>(*element);
  }
}

// Waits for this thread's elements. Other threads need a barrier to see them.
__device__ inline void finish_fetching() {
  commit_copies();
  await_copies<0>();
}

}  // namespace weft::detail::device
