// Pairwise summation, whose rounding error grows as log n (Higham, 1993).
#pragma once

#include <cstdint>
#include <new>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/host/carry.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

// The types whose operators may round: reals, and small structs such as complex numbers.
template <class T>
concept may_round = bytewise_copyable<T> && !integer<T> && sizeof(T) <= 32;

// The number of items that are combined serially, at each leaf of the pairwise tree.
template <class T>
inline constexpr std::int64_t serial_length = may_round<T> ? 32 : max_range_length;

// The total of a sequence of values, in order. For types that do not round, it is a plain running total.
template <class T>
class pairwise_total {
 public:
  WEFT_DETAIL_DESTROYS_VALUES
  template <class Op>
  WEFT_HOST_DEVICE void add(T value, Op& op) {
    total_.set(total_.combined_with(value, op));
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool present() const { return total_.present(); }
  [[nodiscard]] WEFT_HOST_DEVICE T& value() { return total_.value(); }
  WEFT_HOST_DEVICE void clear() { total_.clear(); }

 private:
  carry<T> total_;
};

// For types that may round, it keeps a stack with one subtotal for each set bit of the number of values.
template <may_round T>
class pairwise_total<T> {
 public:
  WEFT_HOST_DEVICE pairwise_total() {}  // NOLINT(modernize-use-equals-default): that could zero the levels

  template <class Op>
  WEFT_HOST_DEVICE void add(T value, Op& op) {
    for (std::uint64_t count = ++count_; (count % 2 == 0 && height_ > 0) || height_ == max_levels; count /= 2)
      ::new (static_cast<void*>(&value)) T(host::combine(levels_[--height_].value.subtotal, value, op));
    const T inclusive = height_ == 0 ? value : host::combine(this->value(), value, op);
    ::new (static_cast<void*>(&levels_[height_++].value)) level{value, inclusive};
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool present() const { return height_ > 0; }
  [[nodiscard]] WEFT_HOST_DEVICE T& value() { return levels_[height_ - 1].value.inclusive; }

  WEFT_HOST_DEVICE void clear() {
    count_ = 0;
    height_ = 0;
  }

 private:
  static constexpr int max_levels = compiling_for_device ? 12 : 40;  // in a kernel, each thread has its own stack

  struct level {
    T subtotal;
    T inclusive;  // the total of this level and those before it
  };

  uninitialized<level> levels_[max_levels];
  std::uint64_t count_ = 0;
  int height_ = 0;
};

WEFT_DETAIL_DESTROYS_VALUES
template <class T>
WEFT_HOST_DEVICE void copy_total(carry<T>& to, pairwise_total<T>& from) {
  from.present() ? to.set(from.value()) : to.clear();
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
