// Lets the host wait for the GPU's work on pinned or managed memory, from code that knows nothing of CUDA.
#pragma once

#include <weft/detail/core/config.hpp>

namespace weft::detail {

using address_waiter = void (*)(const void* address);

// This is null until the program has pinned or managed memory. It is a function pointer and not a macro, so that files
// built with and without CUDA compile to the same code.
WEFT_DETAIL_PER_PROCESS inline address_waiter installed_waiter = nullptr;

inline void install_waiter(address_waiter waiter) { __atomic_store_n(&installed_waiter, waiter, __ATOMIC_RELAXED); }

// Waits for the work that weft has queued on the container that holds an address, if one does.
#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline void wait_for_host_access(const void* /*address*/) {}
#else
WEFT_HOST_DEVICE inline void wait_for_host_access(const void* address) {
  if (const address_waiter waiter = __atomic_load_n(&installed_waiter, __ATOMIC_RELAXED)) waiter(address);
}
#endif

}  // namespace weft::detail
