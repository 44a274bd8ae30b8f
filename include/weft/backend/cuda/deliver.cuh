// Brings a value that a kernel computes to where the caller wants it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <mutex>
#include <utility>
#include <weft/core/bytes.hpp>
#include <weft/core/cuda_error.hpp>
#include <weft/core/into.hpp>
#include <weft/core/length.hpp>

namespace weft::detail::device {

inline constexpr std::size_t page_bytes = 4096;

// A loan of pinned host memory that a kernel writes directly, which spares the copy after it. The pages are kept for
// good, since unpinning waits for the whole GPU.
template <std::size_t Bytes>
class mailbox {
 public:
  mailbox() {
    const std::scoped_lock lock(shelf().mutex);
    page_ = shelf().first != nullptr ? std::exchange(shelf().first, shelf().first->next) : new page;
  }

  mailbox(const mailbox&) = delete;
  mailbox& operator=(const mailbox&) = delete;

  ~mailbox() {
    const std::scoped_lock lock(shelf().mutex);
    page_->next = std::exchange(shelf().first, page_);
  }

  [[nodiscard]] const void* on_host() const { return page_->contents; }

  // Asks every time, because cudaDeviceReset unpins the page.
  [[nodiscard]] void* on_device() const {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, page_->contents), "inspecting a pointer");
    if (attributes.type == cudaMemoryTypeHost) return attributes.devicePointer;
    void* address = nullptr;
    check(cudaHostRegister(page_->contents, Bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
          "pinning memory");
    check(cudaHostGetDevicePointer(&address, page_->contents, 0), "pinning memory");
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

// `compute(target)` queues the work that writes the value.
template <class T, cuda_policy Policy, destination Result, class Compute>
auto deliver(const Policy& policy, const Result& result, Compute compute) {
  if constexpr (is_stored<Result>) {
    compute(result.target);
  } else {
    const mailbox<round_up(sizeof(T), page_bytes)> box;
    compute(static_cast<T*>(box.on_device()));
    policy.synchronize();
    return detail::hand_over(result, from_bytes<T>(box.on_host()));
  }
}

}  // namespace weft::detail::device
