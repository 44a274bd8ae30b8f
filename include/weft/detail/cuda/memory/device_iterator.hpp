// Iterators and references to GPU memory. On the host, each access is a copy on the container's stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <new>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/memory/tracked_block.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>
#include <weft/detail/cuda/runtime/fault_channel.hpp>

namespace weft::detail {

// Queues a copy. The source and the target may each be on the host or on a GPU.
inline void start_copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (bytes != 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying memory");
}

// Copies to or from a container whose own stream is `stream`, after all work queued on the source and the target, and
// waits for the copy.
[[gnu::noinline]] inline void copy_and_wait(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  const tracked_block target = tracked_block::at(to);
  const tracked_block source = tracked_block::at(from);
  const device_scope scope(target.device() >= 0 ? target.device() : source.device());
  source.wait();
  target.wait();
  start_copy(to, from, bytes, stream);
  wait_for(stream);
}

#ifdef __CUDA_ARCH__
template <class T>
WEFT_HOST_DEVICE void copy_element(T* to, const T* from, cudaStream_t /*stream*/) {
  ::new (static_cast<void*>(to)) T(*from);
}
#else
template <class T>
WEFT_HOST_DEVICE void copy_element(T* to, const T* from, cudaStream_t stream) {
  detail::copy_and_wait(to, from, sizeof(T), stream);
}
#endif

/// A proxy reference to an element of a device container. In a kernel it accesses the element directly. On the host,
/// each read or write is a copy that waits for the container's queued work, and throws any fault of that work.
template <class T>
class device_reference {
 public:
  using value_type = std::remove_const_t<T>;

  /// Refers to `*element`, which the host copies on `stream`.
  WEFT_HOST_DEVICE device_reference(T* element, cudaStream_t stream) : element_(element), stream_(stream) {}

  /// Refers to the element that another reference does.
  device_reference(const device_reference&) = default;

  /// Returns the element's address in GPU memory.
  [[nodiscard]] WEFT_HOST_DEVICE T* address() const { return element_; }

  /// Reads the element. On the host, waits for the container's queued work.
  WEFT_HOST_DEVICE operator value_type() const {
    auto value = zero_bytes<value_type>();
    detail::copy_element(&value, element_, stream_);
    return value;
  }

  // Assignment changes the element and not the proxy, so these are const, as std::indirectly_writable requires.
  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  /// Writes the element. On the host, waits for the container's queued work and for the copy.
  WEFT_HOST_DEVICE const device_reference& operator=(const value_type& value) const
    requires(!std::is_const_v<T>)
  {
    detail::copy_element(element_, &value, stream_);
    return *this;
  }

  /// Writes the value of another element to this one. On the host, waits for both containers.
  WEFT_HOST_DEVICE const device_reference& operator=(const device_reference& other) const {
    return *this = other.value();
  }

  /// Adds `x` to the element, not atomically. On the host, waits for a read and a write.
  WEFT_HOST_DEVICE const device_reference& operator+=(const value_type& x) const { return *this = value() + x; }

  /// Subtracts `x` from the element, not atomically. On the host, waits for a read and a write.
  WEFT_HOST_DEVICE const device_reference& operator-=(const value_type& x) const { return *this = value() - x; }

  /// Multiplies the element by `x`, not atomically. On the host, waits for a read and a write.
  WEFT_HOST_DEVICE const device_reference& operator*=(const value_type& x) const { return *this = value() * x; }

  /// Divides the element by `x`, not atomically. On the host, waits for a read and a write.
  WEFT_HOST_DEVICE const device_reference& operator/=(const value_type& x) const { return *this = value() / x; }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  /// Exchanges the values of two elements. On the host, waits for both containers.
  WEFT_HOST_DEVICE friend void swap(device_reference a, device_reference b) {
    const value_type held = a;
    a = b;
    b = held;
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE value_type value() const { return *this; }

  T* element_;
  cudaStream_t stream_;
};

/// The random-access iterator of a device container. Algorithms use it as a raw pointer. Dereferencing it gives a
/// `device_reference`, through which each access from the host is a copy that waits.
template <class T>
class device_iterator {
 public:
  static constexpr memory_space space = memory_space::device;

  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = device_reference<T>;

  /// Makes a null iterator.
  device_iterator() = default;

  /// Points at `element`, which the host copies on `stream`.
  WEFT_HOST_DEVICE device_iterator(T* element, cudaStream_t stream) : element_(element), stream_(stream) {}

  /// Converts an iterator to a read-only one.
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  WEFT_HOST_DEVICE device_iterator(device_iterator<Mutable> other) : element_(other.get()), stream_(other.stream()) {}

  /// Returns the raw device pointer.
  [[nodiscard]] WEFT_HOST_DEVICE T* get() const { return element_; }

  /// Returns the container's stream, on which the host's accesses are copied.
  [[nodiscard]] WEFT_HOST_DEVICE cudaStream_t stream() const { return stream_; }

  /// Copies `count` elements to host memory at `to`. Waits for the container's queued work, and throws its faults.
  void download(value_type* to, std::size_t count) const {
    detail::copy_and_wait(to, element_, count * sizeof(T), stream_);
  }

  /// Returns a proxy reference to the element. Nothing is copied until that is read or written.
  WEFT_HOST_DEVICE reference operator*() const { return {element_, stream_}; }

  /// Returns a proxy reference to the element `n` positions later. Nothing is copied until that is read or written.
  WEFT_HOST_DEVICE reference operator[](difference_type n) const { return {element_ + n, stream_}; }

  /// Advances by `n` elements.
  WEFT_HOST_DEVICE device_iterator& operator+=(difference_type n) { return *this = *this + n; }

  /// Moves back by `n` elements.
  WEFT_HOST_DEVICE device_iterator& operator-=(difference_type n) { return *this += -n; }

  /// Advances by one element.
  WEFT_HOST_DEVICE device_iterator& operator++() { return *this += 1; }

  /// Moves back by one element.
  WEFT_HOST_DEVICE device_iterator& operator--() { return *this -= 1; }

  /// Advances by one element, and returns the previous position.
  WEFT_HOST_DEVICE device_iterator operator++(int) { return {element_++, stream_}; }

  /// Moves back by one element, and returns the previous position.
  WEFT_HOST_DEVICE device_iterator operator--(int) { return {element_--, stream_}; }

  /// Returns the iterator `n` elements after `it`.
  WEFT_HOST_DEVICE friend device_iterator operator+(device_iterator it, difference_type n) {
    return {it.element_ + n, it.stream_};
  }

  /// Returns the iterator `n` elements after `it`.
  WEFT_HOST_DEVICE friend device_iterator operator+(difference_type n, device_iterator it) { return it + n; }

  /// Returns the iterator `n` elements before `it`.
  WEFT_HOST_DEVICE friend device_iterator operator-(device_iterator it, difference_type n) { return it + -n; }

  /// Returns the number of elements from `b` to `a`.
  WEFT_HOST_DEVICE friend difference_type operator-(device_iterator a, device_iterator b) {
    return a.element_ - b.element_;
  }

  // The comparisons are written out, because a kernel cannot use the standard library's result of <=>.

  /// Returns whether both point at one element.
  WEFT_HOST_DEVICE friend bool operator==(device_iterator a, device_iterator b) { return a.element_ == b.element_; }

  /// Returns whether `a` is before `b`.
  WEFT_HOST_DEVICE friend bool operator<(device_iterator a, device_iterator b) { return a.element_ < b.element_; }

  /// Returns whether `a` is after `b`.
  WEFT_HOST_DEVICE friend bool operator>(device_iterator a, device_iterator b) { return b < a; }

  /// Returns whether `a` is not after `b`.
  WEFT_HOST_DEVICE friend bool operator<=(device_iterator a, device_iterator b) { return !(b < a); }

  /// Returns whether `a` is not before `b`.
  WEFT_HOST_DEVICE friend bool operator>=(device_iterator a, device_iterator b) { return !(a < b); }

 private:
  T* element_ = nullptr;
  cudaStream_t stream_ = nullptr;  // never null if there is an element
};

}  // namespace weft::detail
