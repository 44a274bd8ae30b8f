// std::vector's interface over any kind of memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_memory.hpp>

namespace weft {

/// The type of `no_init`.
struct no_init_t {
  explicit no_init_t() = default;
};

/// Passed to a container in place of a value, leaves the new elements uninitialised.
inline constexpr no_init_t no_init{};

namespace detail {

template <class Iterator>
concept legacy_iterator = requires { typename std::iterator_traits<Iterator>::iterator_category; };

template <class Range, class T>
concept range_of =
    requires(const Range& range) {
      { *std::begin(range) } -> std::convertible_to<T>;
      std::begin(range) != std::end(range);
    } || (input_range<const Range> &&
          (std::convertible_to<range_value_t<const Range>, T> || needs_conversion<T, range_value_t<const Range>>));

namespace adl_barrier {

/// A vector with std::vector's interface: the class behind `device_vector`, `host_vector`, `pinned_vector` and
/// `managed_vector`. Elements must be copyable as bytes. Members that read or write elements run after the work that
/// weft has queued on them. They wait for it and throw its faults, except that a device vector made for a policy queues
/// them on its stream, and waits only to copy from the host or another stream, or to the host.
template <class T, class Memory>
class basic_vector {
  static_assert(bytewise_copyable<T>, "weft's containers copy elements as bytes; use std::vector for this type");
  using storage = buffer<T, Memory, true>;

  // Whether the memory is pinned or managed: the host reads it through raw pointers, while the GPU may have work queued
  // on it.
  static constexpr bool is_mapped =
      std::is_pointer_v<typename Memory::template iterator<T>> && !std::same_as<typename Memory::tracker, untracked>;

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = typename Memory::template iterator<T>;
  using const_iterator = typename Memory::template iterator<const T>;
  using reference = std::iter_reference_t<iterator>;
  using const_reference = std::iter_reference_t<const_iterator>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  /// Makes an empty vector, and allocates nothing.
  basic_vector() = default;

  /// For `make_vector`: makes an empty vector that uses a policy's stream and memory resource.
  explicit basic_vector(Memory memory) : storage_(memory, 0) {}

  /// Makes `count` value-initialised elements, and waits for that. Throws std::bad_alloc.
  explicit basic_vector(size_type count) { resize(count); }

  /// Makes `count` uninitialised elements. Throws std::bad_alloc.
  basic_vector(size_type count, no_init_t /*tag*/) { resize(count, no_init); }

  /// Makes `count` copies of `value`, and waits for that. Throws std::bad_alloc.
  basic_vector(size_type count, const T& value) { assign(count, value); }

  /// Copies `values`, and waits for the copy. Throws std::bad_alloc.
  basic_vector(std::initializer_list<T> values) { assign(values); }

  /// Copies the elements from `first` to `last`, converted to `T`, and waits for the copy. Throws std::bad_alloc.
  template <legacy_iterator Iterator>
  basic_vector(Iterator first, Iterator last) {
    assign(first, last);
  }

  /// Copies a host range or one of weft's containers, converted to `T`, and waits for the copy. Throws std::bad_alloc.
  template <range_of<T> Range>
  basic_vector(const Range& values) {
    assign_range(values);
  }

  /// Copies a vector. The copy uses the original's stream and memory resource. Waits, unless the original is a device
  /// vector made for a policy. Throws std::bad_alloc.
  basic_vector(const basic_vector& other) : basic_vector(other.memory()) { assign_range(other); }

  /// Takes over the elements, the stream and the memory resource of `other`, which becomes empty.
  basic_vector(basic_vector&& other) noexcept
      : storage_(std::move(other.storage_)), size_(std::exchange(other.size_, 0)) {}

  /// Frees the elements after the work that weft has queued on them.
  ~basic_vector() = default;

  /// Copies the elements of `other`, and keeps this vector's stream and memory resource. Waits, unless this is a device
  /// vector made for a policy and both use one stream. Throws std::bad_alloc.
  basic_vector& operator=(const basic_vector& other) {
    if (this != &other) assign_range(other);
    return *this;
  }

  /// Frees this vector's elements, and takes over the elements, the stream and the memory resource of `other`.
  basic_vector& operator=(basic_vector&& other) noexcept {
    storage_ = std::move(other.storage_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// Replaces the elements with `values`, and waits for the copy. Throws std::bad_alloc.
  basic_vector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  /// Replaces the elements with those of a host range or one of weft's containers, converted to `T`. Waits, unless the
  /// copy stays on the stream of a device vector made for a policy. Throws std::bad_alloc.
  template <range_of<T> Range>
  basic_vector& operator=(const Range& values) {
    assign_range(values);
    return *this;
  }

  /// Replaces the elements with `count` copies of `value`. Waits, unless this is a device vector made for a policy.
  /// Throws std::bad_alloc.
  void assign(size_type count, T value) { memory().fill(discard_and_resize(count), count, value); }

  /// Replaces the elements with `values`, and waits for the copy. Throws std::bad_alloc.
  void assign(std::initializer_list<T> values) { assign_range(values); }

  /// Replaces the elements with those of a host range or one of weft's containers, converted to `T`. Waits, unless the
  /// copy stays on the stream of a device vector made for a policy. Throws std::bad_alloc.
  template <range_of<T> Range>
  void assign_range(const Range& values) {
    assign(std::begin(values), std::end(values));
  }

  /// Replaces the elements with those from `first` to `last`, which may be this vector's own. Waits, unless the copy
  /// stays on the stream of a device vector made for a policy. Throws std::bad_alloc.
  template <class Iterator, class Sentinel>
    requires(!std::integral<Iterator>)
  void assign(Iterator first, Sentinel last) {
    with_counted_source(first, last, [&](auto from, size_type count) {
      T* to = discard_and_resize(count);
      memory().copy(to, from, count);
    });
  }

  /// Waits for the vector's queued work, and returns a copy of the elements. Throws any fault of that work.
  [[nodiscard]] std::vector<T> to_host() const {
    if constexpr (std::is_pointer_v<iterator>) {
      synchronize();
      return std::vector<T>(begin(), end());
    } else if constexpr (std::default_initializable<T> && !std::same_as<T, bool>) {
      std::vector<T> values(size_);
      begin().download(values.data(), size_);
      return values;
    } else {
      return basic_vector<T, host_memory>(*this).to_host();
    }
  }

  /// Waits for the work that weft has queued on the elements, on any stream. Throws any fault of that work. Call it
  /// before the host uses the `data()` or the iterators of a pinned or managed vector.
  void synchronize() const { memory().wait(storage_.work()); }

  /// Returns a raw pointer to the elements. Does not wait.
  [[nodiscard]] T* data() noexcept { return storage_.data(); }

  /// Returns a raw read-only pointer to the elements. Does not wait.
  [[nodiscard]] const T* data() const noexcept { return storage_.data(); }

  /// Returns a reference to element `i`, without checking bounds. On the host, an access waits for the vector's queued
  /// work, and for a device vector it is a copy.
  [[nodiscard]] reference operator[](size_type i) { return element(begin(), i); }

  /// Returns a read-only reference to element `i`, without checking bounds. On the host, a read waits for the vector's
  /// queued work, and for a device vector it is a copy.
  [[nodiscard]] const_reference operator[](size_type i) const { return element(begin(), i); }

  /// Returns a reference to element `i`, whose access waits for queued work. Throws std::out_of_range for a bad index.
  [[nodiscard]] reference at(size_type i) { return (*this)[checked(i)]; }

  /// Returns a read-only reference to element `i`, whose access waits. Throws std::out_of_range for a bad index.
  [[nodiscard]] const_reference at(size_type i) const { return (*this)[checked(i)]; }

  /// Returns a reference to the first element, which must exist. An access waits for queued work.
  [[nodiscard]] reference front() { return (*this)[0]; }

  /// Returns a read-only reference to the first element, which must exist. A read waits for queued work.
  [[nodiscard]] const_reference front() const { return (*this)[0]; }

  /// Returns a reference to the last element, which must exist. An access waits for queued work.
  [[nodiscard]] reference back() { return (*this)[size_ - 1]; }

  /// Returns a read-only reference to the last element, which must exist. A read waits for queued work.
  [[nodiscard]] const_reference back() const { return (*this)[size_ - 1]; }

  /// Returns an iterator to the first element. Does not wait.
  [[nodiscard]] iterator begin() noexcept { return memory().iterator_to(data()); }

  /// Returns a read-only iterator to the first element. Does not wait.
  [[nodiscard]] const_iterator begin() const noexcept { return memory().iterator_to(data()); }

  /// Returns an iterator past the last element. Does not wait.
  [[nodiscard]] iterator end() noexcept { return memory().iterator_to(data() + size_); }

  /// Returns a read-only iterator past the last element. Does not wait.
  [[nodiscard]] const_iterator end() const noexcept { return memory().iterator_to(data() + size_); }

  /// Returns a read-only iterator to the first element. Does not wait.
  [[nodiscard]] const_iterator cbegin() const noexcept { return begin(); }

  /// Returns a read-only iterator past the last element. Does not wait.
  [[nodiscard]] const_iterator cend() const noexcept { return end(); }

  /// Returns a reverse iterator to the last element. Does not wait.
  [[nodiscard]] reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }

  /// Returns a read-only reverse iterator to the last element. Does not wait.
  [[nodiscard]] const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }

  /// Returns the end of the reversed elements. Does not wait.
  [[nodiscard]] reverse_iterator rend() noexcept { return reverse_iterator(begin()); }

  /// Returns the read-only end of the reversed elements. Does not wait.
  [[nodiscard]] const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }

  /// Returns a read-only reverse iterator to the last element. Does not wait.
  [[nodiscard]] const_reverse_iterator crbegin() const noexcept { return rbegin(); }

  /// Returns the read-only end of the reversed elements. Does not wait.
  [[nodiscard]] const_reverse_iterator crend() const noexcept { return rend(); }

  /// Returns whether the vector has no elements.
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  /// Returns the number of elements.
  [[nodiscard]] size_type size() const noexcept { return size_; }

  /// Returns the largest number of elements that the address space allows.
  [[nodiscard]] size_type max_size() const noexcept { return max_count<T>; }

  /// Returns the number of elements that fit without reallocating.
  [[nodiscard]] size_type capacity() const noexcept { return storage_.size(); }

  /// Reallocates if the capacity is below `count`, which invalidates pointers and iterators. Throws std::bad_alloc.
  void reserve(size_type count) {
    if (count > capacity()) reallocate(count, size_, 0);
  }

  /// Reallocates if the capacity exceeds the size, which invalidates pointers and iterators. Throws std::bad_alloc.
  void shrink_to_fit() {
    if (size_ < capacity()) reallocate(size_, size_, 0);
  }

  /// Removes all elements, and keeps the capacity. Does not wait.
  void clear() noexcept { size_ = 0; }

  /// Sets the size, and value-initialises new elements. Growing waits, unless this is a device vector made for a
  /// policy. Throws std::bad_alloc.
  void resize(size_type count) { resize(count, T()); }

  /// Sets the size, and leaves new elements uninitialised. Growing waits, unless this is a device vector made for a
  /// policy. Throws std::bad_alloc.
  void resize(size_type count, no_init_t /*tag*/) {
    if (count > size_) open_gap(size_, count - size_);
    size_ = count;
  }

  /// Sets the size, and fills new elements with `value`. Growing waits, unless this is a device vector made for a
  /// policy. Throws std::bad_alloc.
  void resize(size_type count, const T& value) {
    if (count > size_) insert(end(), count - size_, value);
    size_ = count;
  }

  /// Appends `value`. Waits, unless this is a device vector made for a policy. Throws std::bad_alloc.
  void push_back(const T& value) { insert(end(), value); }

  /// Removes the last element, which must exist. Does not wait.
  void pop_back() { --size_; }

  /// Appends `T(arguments...)`, which is constructed on the host, and returns a reference to it. Waits, unless this is
  /// a device vector made for a policy. Throws std::bad_alloc.
  template <class... Arguments>
  reference emplace_back(Arguments&&... arguments) {
    return *emplace(end(), std::forward<Arguments>(arguments)...);
  }

  /// Inserts `T(arguments...)`, which is constructed on the host, before `position`, and returns an iterator to it.
  /// Waits, unless this is a device vector made for a policy. Throws std::bad_alloc.
  template <class... Arguments>
  iterator emplace(const_iterator position, Arguments&&... arguments) {
    return insert(position, T(std::forward<Arguments>(arguments)...));
  }

  /// Inserts `value` before `position`, and returns an iterator to it. Waits, unless this is a device vector made for a
  /// policy. Throws std::bad_alloc.
  iterator insert(const_iterator position, const T& value) { return insert(position, 1, value); }

  /// Inserts `count` copies of `value`, which may be one of the elements, before `position`, and returns an iterator to
  /// the first. Waits, unless this is a device vector made for a policy. Throws std::bad_alloc.
  iterator insert(const_iterator position, size_type count, T value) {
    T* gap = open_gap(index_of(position), count);
    memory().fill(gap, count, value);
    return memory().iterator_to(gap);
  }

  /// Inserts `values` before `position`, and returns an iterator to the first. Waits. Throws std::bad_alloc.
  iterator insert(const_iterator position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }

  /// Inserts the elements from `first` to `last`, which may be this vector's own, before `position`, and returns an
  /// iterator to the first. Waits, unless the copy stays on the stream of a device vector made for a policy. Throws
  /// std::bad_alloc.
  template <legacy_iterator Iterator>
  iterator insert(const_iterator position, Iterator first, Iterator last) {
    T* gap = nullptr;
    with_counted_source(first, last, [&](auto from, size_type count) {
      gap = open_gap(index_of(position), count);
      memory().copy(gap, from, count);
    });
    return memory().iterator_to(gap);
  }

  /// Removes one element, and returns an iterator to the next. Waits, unless this is a device vector made for a policy.
  /// A device vector moves the later elements through scratch, so it may throw std::bad_alloc.
  iterator erase(const_iterator position) { return erase(position, position + 1); }

  /// Removes the elements from `first` to `last`, and returns an iterator to the next. Waits, unless this is a device
  /// vector made for a policy. A device vector moves the later elements through scratch, so it may throw
  /// std::bad_alloc.
  iterator erase(const_iterator first, const_iterator last) {
    T* gap = data() + index_of(first);
    memory().order_after(storage_.work());
    memory().shift(gap, data() + index_of(last), size_ - index_of(last));
    size_ -= static_cast<size_type>(last - first);
    return memory().iterator_to(gap);
  }

  /// Exchanges the elements, streams and memory resources of two vectors. Does not wait.
  void swap(basic_vector& other) noexcept { std::swap(*this, other); }

  /// Compares two vectors for equality on the host. Waits for both and copies them, unless their sizes differ.
  friend bool operator==(const basic_vector& a, const basic_vector& b) {
    return a.size_ == b.size_ && a.to_host() == b.to_host();
  }

  /// Compares two vectors lexicographically on the host. Waits for both, and copies them.
  friend auto operator<=>(const basic_vector& a, const basic_vector& b)
    requires requires(const T& x) { x < x; }
  {
    return a.to_host() <=> b.to_host();
  }

 private:
  [[nodiscard]] const Memory& memory() const { return storage_.memory(); }
  [[nodiscard]] size_type index_of(const_iterator position) const { return static_cast<size_type>(position - begin()); }

  [[nodiscard]] size_type checked(size_type i) const {
    if (i >= size_) throw std::out_of_range(join("weft: index ", i, " is outside a vector of ", size_, " elements"));
    return i;
  }

  // A device iterator waits for queued work when it is read. A raw pointer cannot, so this function waits for it.
  template <class Iterator>
  [[nodiscard]] std::iter_reference_t<Iterator> element(Iterator first, size_type i) const {
    if constexpr (is_mapped) synchronize();
    return first[static_cast<difference_type>(i)];
  }

  // Returns whether an iterator may point into this vector's storage.
  template <class Iterator>
  [[nodiscard]] bool may_alias([[maybe_unused]] const Iterator& from) const {
    if constexpr (contiguous<Iterator>) {
      const auto distance =
          reinterpret_cast<std::uintptr_t>(detail::unwrap(from)) - reinterpret_cast<std::uintptr_t>(data());
      return distance < capacity() * sizeof(T);
    } else {
      return capacity() != 0;
    }
  }

  // Calls `use(iterator, count)`. A source that cannot tell its length, or that `use` may overwrite, is copied first.
  template <class Iterator, class Sentinel, class Use>
  void with_counted_source(Iterator first, Sentinel last, Use use) const {
    if constexpr (requires { last - first; }) {
      const auto count = static_cast<size_type>(last - first);
      if (!may_alias(first)) return use(first, count);
      const buffer<T, std::conditional_t<is_mapped, host_memory, Memory>> staged(memory(), count);
      memory().order_after(storage_.work());
      staged.memory().copy(staged.data(), first, count);
      use(staged.memory().iterator_to(staged.data()), count);
    } else {
      std::vector<T> gathered;
      for (; first != last; ++first) gathered.push_back(detail::convert<T>(*first));
      use(gathered.cbegin(), gathered.size());
    }
  }

  T* discard_and_resize(size_type count) {
    if (count > capacity()) storage_ = {memory(), count};
    memory().order_after(storage_.work());
    size_ = count;
    return data();
  }

  // Moves to new storage, leaving room for `gap` elements at `index`.
  void reallocate(size_type new_capacity, size_type index, size_type gap) {
    const size_type tail_size = size_ - index;
    storage grown(memory(), new_capacity);
    memory().order_after(storage_.work());
    grown.memory().copy(grown.data(), cbegin(), index);
    grown.memory().copy(grown.data() + index + gap, memory().iterator_to(data() + index), tail_size);
    storage_ = std::move(grown);
  }

  T* open_gap(size_type index, size_type count) {
    if (count > capacity() - size_) {
      static_cast<void>(detail::bytes_for<T>(count));  // refuses a count so large that the sum below would wrap
      reallocate(size_ + std::max(count, size_), index, count);
    } else {
      memory().order_after(storage_.work());
      memory().shift(data() + index + count, data() + index, size_ - index);
    }
    size_ += count;
    return data() + index;
  }

  storage storage_;
  size_type size_ = 0;
};

}  // namespace adl_barrier
}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
