// The iterator of a lazy range. Algorithms take the view out of it; dereferencing it reads on the host.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <vector>
#include <weft/backend/host/read.hpp>
#include <weft/views/view.hpp>

namespace weft::detail {

// What `*iterator` is. The host cannot call a `__device__` function, so it is not asked what one returns.
template <class View>
struct lazy_reference : std::type_identity<value_t<View>> {};

template <class Iterator>
  requires random_access<Iterator>
struct lazy_reference<Iterator> : std::type_identity<std::iter_reference_t<Iterator>> {};

template <template <class...> class Tuple, class... Parts>
struct lazy_reference<zip_view<Tuple, Parts...>> : std::type_identity<Tuple<typename lazy_reference<Parts>::type...>> {
};

// Threads cannot write the bits of a std::vector<bool> either.
template <class View>
inline constexpr bool is_writable = false;

template <random_access Iterator>
inline constexpr bool is_writable<Iterator> =
    !read_only<Iterator> && !std::is_same_v<Iterator, std::vector<bool>::iterator>;

template <template <class...> class Tuple, class... Parts>
inline constexpr bool is_writable<zip_view<Tuple, Parts...>> = (is_writable<Parts> && ...);

template <class View, bool OnDevice>
class lazy_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using value_type = value_t<View>;
  using reference = typename lazy_reference<View>::type;
  using pointer = void;
  static constexpr bool reads_device_memory = OnDevice;
  static constexpr bool is_read_only = !is_writable<View>;

  explicit lazy_iterator(const View& view, difference_type index = 0) : view_(view), index_(index) {}

  [[nodiscard]] View lazy_view() const { return shifted(view_, index_); }

  reference operator[](difference_type n) const {
    static_assert(!OnDevice, "weft: the host cannot read a view of a device container; copy it to a container first");
    return host::at(view_, index_ + n);
  }

  reference operator*() const { return (*this)[0]; }

  lazy_iterator& operator+=(difference_type n) {
    index_ += n;
    return *this;
  }

  lazy_iterator& operator-=(difference_type n) { return *this += -n; }
  lazy_iterator& operator++() { return *this += 1; }
  lazy_iterator& operator--() { return *this -= 1; }
  lazy_iterator operator++(int) { return lazy_iterator(view_, index_++); }
  lazy_iterator operator--(int) { return lazy_iterator(view_, index_--); }
  lazy_iterator operator+(difference_type n) const { return lazy_iterator(view_, index_ + n); }
  lazy_iterator operator-(difference_type n) const { return *this + -n; }
  difference_type operator-(const lazy_iterator& other) const { return index_ - other.index_; }
  bool operator==(const lazy_iterator& other) const { return index_ == other.index_; }
  std::strong_ordering operator<=>(const lazy_iterator& other) const { return index_ <=> other.index_; }

 private:
  View view_;
  difference_type index_;
};

}  // namespace weft::detail
