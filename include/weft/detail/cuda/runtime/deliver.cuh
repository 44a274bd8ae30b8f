// Delivers a value that a kernel computes to its destination: the caller, or the target of `into`.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <utility>
#include <weft/common/into.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail::device {

inline constexpr std::size_t page_bytes = 4096;

// Borrows a page of mapped pinned memory. A kernel writes its result there directly, which saves a copy to the host.
// The pages are never freed, since unpinning waits for the whole GPU.
template <std::size_t Bytes>
class pinned_result_page {
 public:
  pinned_result_page() {
    const std::lock_guard lock(free_list().mutex);
    page_ = free_list().first != nullptr ? std::exchange(free_list().first, free_list().first->next) : new page;
  }

  pinned_result_page(const pinned_result_page&) = delete;
  pinned_result_page& operator=(const pinned_result_page&) = delete;

  ~pinned_result_page() {
    const std::lock_guard lock(free_list().mutex);
    page_->next = std::exchange(free_list().first, page_);
  }

  [[nodiscard]] const void* on_host() const { return page_->contents; }

  // Returns the page's address for kernels. It checks each time that the page is pinned, because cudaDeviceReset unpins
  // it. cudaPointerGetAttributes gives no device address if this is the thread's first use of CUDA, so the address has
  // a query of its own.
  [[gnu::noinline]] [[nodiscard]] void* on_device() const {
    if (detail::kind_of_memory(page_->contents) != cudaMemoryTypeHost) {
      detail::check(::cudaHostRegister(page_->contents, Bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
                    "pinning memory");
    }
    void* address = nullptr;
    detail::check(::cudaHostGetDevicePointer(&address, page_->contents, 0), "pinning memory");
    return address;
  }

 private:
  struct alignas(page_bytes) page {
    std::byte contents[Bytes];
    page* next;
  };

  struct page_list {
    std::mutex mutex;
    page* first = nullptr;
  };

  static page_list& free_list() {
    static auto& pages = *new page_list;  // never destroyed: global objects may use it at exit
    return pages;
  }

  page* page_;
};

// Calls `compute(target)`, which queues the work that writes the value, and then returns the value or leaves it stored.
// The target of `into` may be the stored count of one of the `lengths`, which one block may still read after another
// has written the result. The value then goes through scratch.
template <class T, cuda_policy Policy, destination Result, class Compute, std::same_as<length>... Lengths>
auto deliver(const Policy& policy, const Result& result, Compute compute, [[maybe_unused]] Lengths... lengths) {
  if constexpr (is_stored<Result>) {
    const bool aliases_length = ((lengths.stored == result.target) || ...);
    const auto staging = detail::scratch<typename Result::value_type>(policy, aliases_length ? 1 : 0);
    compute(aliases_length ? staging.data() : result.target);
    detail::start_copy(result.target, staging.data(), staging.size() * sizeof(*result.target), policy.stream());
  } else {
    const pinned_result_page<round_up(sizeof(T), page_bytes)> page;
    compute(static_cast<T*>(page.on_device()));
    policy.synchronize();
    if constexpr (bytewise_copyable<T>) {
      return detail::deliver_value(result, detail::from_bytes<T>(page.on_host()));
    } else {
      return detail::deliver_value(result, T(*static_cast<const T*>(page.on_host())));
    }
  }
}

}  // namespace weft::detail::device
