// Brings a value that a kernel computes to where the caller wants it.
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

// A loan of pinned host memory that a kernel writes directly, which spares the copy after it. The pages are kept for
// good, since unpinning waits for the whole GPU.
template <std::size_t Bytes>
class mailbox {
 public:
  mailbox() {
    const std::lock_guard lock(shelf().mutex);
    page_ = shelf().first != nullptr ? std::exchange(shelf().first, shelf().first->next) : new page;
  }

  mailbox(const mailbox&) = delete;
  mailbox& operator=(const mailbox&) = delete;

  ~mailbox() {
    const std::lock_guard lock(shelf().mutex);
    page_->next = std::exchange(shelf().first, page_);
  }

  [[nodiscard]] const void* on_host() const { return page_->contents; }

  // Asks every time, because cudaDeviceReset unpins the page. The pointer's attributes lack its address on the GPU if
  // this is the thread's first use of CUDA.
  [[nodiscard]] void* on_device() const {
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

  struct idle_pages {
    std::mutex mutex;
    page* first = nullptr;
  };

  static idle_pages& shelf() {
    static auto& pages = *new idle_pages;  // never destroyed: global objects may use it at exit
    return pages;
  }

  page* page_;
};

// `compute(target)` queues the work that writes the value. The target may be the stored count of one of the `lengths`,
// which some block may read after another has the result.
template <class T, cuda_policy Policy, destination Result, class Compute, std::same_as<length>... Lengths>
auto deliver(const Policy& policy, const Result& result, Compute compute, [[maybe_unused]] Lengths... lengths) {
  if constexpr (is_stored<Result>) {
    const bool is_read = ((lengths.stored == result.target) || ...);
    const auto aside = detail::scratch<typename Result::value_type>(policy, is_read ? 1 : 0);
    compute(is_read ? aside.data() : result.target);
    detail::start_copy(result.target, aside.data(), aside.size() * sizeof(*result.target), policy.stream());
  } else {
    const mailbox<round_up(sizeof(T), page_bytes)> box;
    compute(static_cast<T*>(box.on_device()));
    policy.synchronize();
    return detail::hand_over(result, detail::from_bytes<T>(box.on_host()));
  }
}

}  // namespace weft::detail::device
