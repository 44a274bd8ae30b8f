// Stream-ordered allocation on top of cudaMalloc: for graphs, and for GPUs that have no memory pools.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail {

// A caching allocator. A released block serves later requests from the same stream, which the caller identifies by any
// number.
class block_cache {
 public:
  block_cache() = default;
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;

  ~block_cache() {
    for (const block& each : blocks_) free(each);
  }

  // Returns the stream's smallest idle block that has from `bytes` to `max_bytes` bytes, or null.
  void* reuse(unsigned long long stream, std::size_t bytes, std::size_t max_bytes = ~std::size_t{0}) {
    block* best = nullptr;
    for (block& each : blocks_) {
      const bool fits = each.is_idle && each.stream == stream && each.bytes >= bytes && each.bytes <= max_bytes;
      if (fits && (best == nullptr || each.bytes < best->bytes)) best = &each;
    }
    if (best == nullptr) return nullptr;
    best->is_idle = false;
    return best->address;
  }

  // Allocates a new block, which starts in use.
  cudaError_t add(void** address, std::size_t bytes) {
    const relaxed_capture allows_allocation;
    blocks_.reserve(blocks_.size() + 1);
    const cudaError_t status = cudaMalloc(address, bytes);
    if (status == cudaSuccess) blocks_.push_back({*address, bytes, 0, false});
    return status;
  }

  // Marks a block as idle on `stream`. Returns false if the block is not from this cache.
  bool release(unsigned long long stream, const void* address) noexcept {
    for (block& each : blocks_) {
      if (each.address != address) continue;
      each.stream = stream;
      each.is_idle = true;
      return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t bytes(bool only_idle = false) const {
    std::size_t total = 0;
    for (const block& each : blocks_) total += each.is_idle || !only_idle ? each.bytes : 0;
    return total;
  }

  // Frees idle blocks while the cache holds more than `keep` bytes. cudaFree waits for the work that still uses them.
  [[gnu::cold, gnu::noinline]] void trim(std::size_t keep) {
    std::size_t held = bytes();
    auto kept_end = blocks_.begin();
    for (const block& each : blocks_) {
      if (each.is_idle && held > keep) {
        held -= each.bytes;
        free(each);
      } else {
        *kept_end++ = each;
      }
    }
    blocks_.erase(kept_end, blocks_.end());
  }

 private:
  struct block {
    void* address;
    std::size_t bytes;
    unsigned long long stream;
    bool is_idle;
  };

  static void free(const block& unused) noexcept {
    const relaxed_capture allows_freeing;
    clear_last_error(cudaFree(unused.address));
  }

  std::vector<block> blocks_;
};

}  // namespace weft::detail
