// Measures and trims the memory pool from which GPU calls allocate their scratch.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstddef>
#include <weft/detail/cuda/memory/pool.hpp>

namespace weft {

/// Returns the bytes that the current device's scratch pool holds, in use or not. Does not wait. Throws `cuda_error`
/// if CUDA fails.
inline std::size_t scratch_pool_size() { return detail::scratch_pool::current().size(); }

/// Returns the idle memory of the current device's scratch pool to the system, until the pool holds `keep` bytes.
/// Scratch is idle once the stream that used it has been synchronised. Waits for the GPU only if that has no memory
/// pools. Throws `cuda_error` if CUDA fails.
inline void trim_scratch_pool(std::size_t keep = 0) { detail::scratch_pool::current().trim(keep); }

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
