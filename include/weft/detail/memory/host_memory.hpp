// Pageable host memory, as containers and host policies use it.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_access.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail::adl_barrier {

class host_memory {
 public:
  static constexpr std::size_t alignment = 64;  // a cache line

  template <class T>
  using iterator = T*;

  using tracker = untracked;

  constexpr host_memory() = default;
  explicit host_memory(resource_ref resource) : resource_(resource) {}

  static untracked track(const void* /*block*/, std::size_t /*bytes*/) { return {}; }
  static void untrack(untracked /*work*/) {}

  // Both wait for a container's queued work: `order_after` before its elements change, and `wait` before they are read.
  static void order_after(const auto& work) { work.wait(); }
  static void wait(const auto& work) { work.wait(); }

  [[nodiscard]] void* allocate(block_request request) const {
    return resource_ ? resource_.allocate(request) : operator new(request.bytes, std::align_val_t{request.alignment});
  }

  void deallocate(void* block, block_request request) const noexcept {
    if (resource_) {
      resource_.deallocate(block, request);
    } else {
      operator delete(block, std::align_val_t{request.alignment});
    }
  }

  template <class T>
  T* iterator_to(T* element) const {
    return element;
  }

  template <class T>
  void fill(T* to, std::size_t count, const T& value) const {
    std::uninitialized_fill_n(to, count, value);
  }

  // Copies like memmove: the source and the target may overlap.
  template <class T>
  void shift(T* to, const T* from, std::size_t count) const {
    if (count != 0) std::memmove(static_cast<void*>(to), from, count * sizeof(T));
  }

  template <class T, class Iterator>
  void copy(T* to, Iterator from, std::size_t count) const {
    if constexpr (!own_device_iterator<Iterator>) {
      if constexpr (contiguous<Iterator>) detail::wait_for_host_access(detail::unwrap(from));
      copy_converted(to, from, count);
    } else if constexpr (std::is_same_v<typename Iterator::value_type, T>) {
      from.download(to, count);
    } else {
      const buffer<typename Iterator::value_type, host_memory> staged({}, count);
      from.download(staged.data(), count);
      copy_converted(to, staged.data(), count);
    }
  }

 private:
  template <class T, class Iterator>
  static void copy_converted(T* to, Iterator from, std::size_t count) {
    using Given = std::iter_value_t<Iterator>;
    if constexpr (needs_conversion<T, Given>) {
      for (; count != 0; --count, ++from) ::new (static_cast<void*>(to++)) T(detail::convert<T>(Given(*from)));
    } else {
      std::uninitialized_copy_n(from, count, to);
    }
  }

  resource_ref resource_;
};

}  // namespace weft::detail::adl_barrier
