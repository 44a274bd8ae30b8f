// std::vector's interface over any kind of memory.
#pragma once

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

struct no_init_t {
  explicit no_init_t() = default;
};

/// In place of a value, leaves new elements uninitialised.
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

namespace basics {

template <class T, class Memory>
class basic_vector {
  static_assert(bytewise_copyable<T>, "weft's containers copy elements as bytes; use std::vector for this type");
  using storage = buffer<T, Memory, true>;

  // The host reaches it through raw pointers, and the GPU may have work queued on it.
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

  basic_vector() = default;
  explicit basic_vector(Memory memory) : storage_(memory, 0) {}
  explicit basic_vector(size_type count) { resize(count); }
  basic_vector(size_type count, no_init_t /*tag*/) { resize(count, no_init); }
  basic_vector(size_type count, const T& value) { assign(count, value); }
  basic_vector(std::initializer_list<T> values) { assign(values); }

  template <legacy_iterator Iterator>
  basic_vector(Iterator first, Iterator last) {
    assign(first, last);
  }

  template <range_of<T> Range>
  basic_vector(const Range& values) {
    assign_range(values);
  }

  // A copy is ordered as its original is. Assigning a copy keeps the target's stream; a move brings its own.
  basic_vector(const basic_vector& other) : basic_vector(other.memory()) { assign_range(other); }
  basic_vector(basic_vector&& other) noexcept
      : storage_(std::move(other.storage_)), size_(std::exchange(other.size_, 0)) {}
  ~basic_vector() = default;

  basic_vector& operator=(const basic_vector& other) {
    if (this != &other) assign_range(other);
    return *this;
  }

  basic_vector& operator=(basic_vector&& other) noexcept {
    storage_ = std::move(other.storage_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  basic_vector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  template <range_of<T> Range>
  basic_vector& operator=(const Range& values) {
    assign_range(values);
    return *this;
  }

  void assign(size_type count, T value) { memory().fill(discard_and_resize(count), count, value); }
  void assign(std::initializer_list<T> values) { assign_range(values); }

  template <range_of<T> Range>
  void assign_range(const Range& values) {
    assign(std::begin(values), std::end(values));
  }

  template <class Iterator, class Sentinel>
    requires(!std::integral<Iterator>)
  void assign(Iterator first, Sentinel last) {
    with_counted(first, last, [&](auto from, size_type count) {
      T* to = discard_and_resize(count);
      memory().copy(to, from, count);
    });
  }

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

  /// Waits for the work that weft has queued on the elements, on any stream.
  void synchronize() const { memory().wait(storage_.work()); }

  [[nodiscard]] T* data() noexcept { return storage_.data(); }
  [[nodiscard]] const T* data() const noexcept { return storage_.data(); }
  [[nodiscard]] reference operator[](size_type i) { return element(begin(), i); }
  [[nodiscard]] const_reference operator[](size_type i) const { return element(begin(), i); }
  [[nodiscard]] reference at(size_type i) { return (*this)[checked(i)]; }
  [[nodiscard]] const_reference at(size_type i) const { return (*this)[checked(i)]; }
  [[nodiscard]] reference front() { return (*this)[0]; }
  [[nodiscard]] const_reference front() const { return (*this)[0]; }
  [[nodiscard]] reference back() { return (*this)[size_ - 1]; }
  [[nodiscard]] const_reference back() const { return (*this)[size_ - 1]; }

  [[nodiscard]] iterator begin() noexcept { return memory().iterator_to(data()); }
  [[nodiscard]] const_iterator begin() const noexcept { return memory().iterator_to(data()); }
  [[nodiscard]] iterator end() noexcept { return memory().iterator_to(data() + size_); }
  [[nodiscard]] const_iterator end() const noexcept { return memory().iterator_to(data() + size_); }
  [[nodiscard]] const_iterator cbegin() const noexcept { return begin(); }
  [[nodiscard]] const_iterator cend() const noexcept { return end(); }
  [[nodiscard]] reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }
  [[nodiscard]] const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
  [[nodiscard]] reverse_iterator rend() noexcept { return reverse_iterator(begin()); }
  [[nodiscard]] const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
  [[nodiscard]] const_reverse_iterator crbegin() const noexcept { return rbegin(); }
  [[nodiscard]] const_reverse_iterator crend() const noexcept { return rend(); }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] size_type size() const noexcept { return size_; }
  [[nodiscard]] size_type max_size() const noexcept { return max_count<T>; }
  [[nodiscard]] size_type capacity() const noexcept { return storage_.size(); }

  void reserve(size_type count) {
    if (count > capacity()) reallocate(count, size_, 0);
  }

  void shrink_to_fit() {
    if (size_ < capacity()) reallocate(size_, size_, 0);
  }

  void clear() noexcept { size_ = 0; }
  void resize(size_type count) { resize(count, T()); }

  void resize(size_type count, no_init_t /*tag*/) {
    if (count > size_) open_gap(size_, count - size_);
    size_ = count;
  }

  void resize(size_type count, const T& value) {
    if (count > size_) insert(end(), count - size_, value);
    size_ = count;
  }

  void push_back(const T& value) { insert(end(), value); }
  void pop_back() { --size_; }

  template <class... Arguments>
  reference emplace_back(Arguments&&... arguments) {
    return *emplace(end(), std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  iterator emplace(const_iterator position, Arguments&&... arguments) {
    return insert(position, T(std::forward<Arguments>(arguments)...));
  }

  iterator insert(const_iterator position, const T& value) { return insert(position, 1, value); }

  // `value` is a copy, because the caller's may be an element that is about to move.
  iterator insert(const_iterator position, size_type count, T value) {
    T* gap = open_gap(index_of(position), count);
    memory().fill(gap, count, value);
    return memory().iterator_to(gap);
  }

  iterator insert(const_iterator position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }

  template <legacy_iterator Iterator>
  iterator insert(const_iterator position, Iterator first, Iterator last) {
    T* gap = nullptr;
    with_counted(first, last, [&](auto from, size_type count) {
      gap = open_gap(index_of(position), count);
      memory().copy(gap, from, count);
    });
    return memory().iterator_to(gap);
  }

  iterator erase(const_iterator position) { return erase(position, position + 1); }

  iterator erase(const_iterator first, const_iterator last) {
    T* gap = data() + index_of(first);
    memory().follow(storage_.work());
    memory().shift(gap, data() + index_of(last), size_ - index_of(last));
    size_ -= static_cast<size_type>(last - first);
    return memory().iterator_to(gap);
  }

  void swap(basic_vector& other) noexcept { std::swap(*this, other); }

  friend bool operator==(const basic_vector& a, const basic_vector& b) {
    return a.size_ == b.size_ && a.to_host() == b.to_host();
  }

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

  // A device iterator waits when it is read. A pointer cannot.
  template <class Iterator>
  [[nodiscard]] std::iter_reference_t<Iterator> element(Iterator first, size_type i) const {
    if constexpr (is_mapped) synchronize();
    return first[static_cast<difference_type>(i)];
  }

  // Whether an iterator may read these very elements.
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
  void with_counted(Iterator first, Sentinel last, Use use) const {
    if constexpr (requires { last - first; }) {
      const auto count = static_cast<size_type>(last - first);
      if (!may_alias(first)) return use(first, count);
      const buffer<T, std::conditional_t<is_mapped, host_memory, Memory>> staged(memory(), count);
      memory().follow(storage_.work());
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
    memory().follow(storage_.work());
    size_ = count;
    return data();
  }

  // Moves to new storage, leaving room for `gap` elements at `index`.
  void reallocate(size_type new_capacity, size_type index, size_type gap) {
    const size_type behind = size_ - index;
    storage grown(memory(), new_capacity);
    memory().follow(storage_.work());
    grown.memory().copy(grown.data(), cbegin(), index);
    grown.memory().copy(grown.data() + index + gap, memory().iterator_to(data() + index), behind);
    storage_ = std::move(grown);
  }

  T* open_gap(size_type index, size_type count) {
    if (count > capacity() - size_) {
      static_cast<void>(detail::bytes_for<T>(count));  // refuses a count so large that the sum below would wrap
      reallocate(size_ + std::max(count, size_), index, count);
    } else {
      memory().follow(storage_.work());
      memory().shift(data() + index + count, data() + index, size_ - index);
    }
    size_ += count;
    return data() + index;
  }

  storage storage_;
  size_type size_ = 0;
};

}  // namespace basics
}  // namespace detail
}  // namespace weft
