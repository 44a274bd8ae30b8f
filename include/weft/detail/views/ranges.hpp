// The ranges that weft makes itself: from the iterators of an iterator form, and for `weft::first`.
#pragma once

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <random_access Iterator>
class counted_range {
 public:
  WEFT_HOST_DEVICE counted_range(Iterator first, std::int64_t count) : first_(first), count_(count) {}
  [[nodiscard]] WEFT_HOST_DEVICE Iterator begin() const { return first_; }
  [[nodiscard]] WEFT_HOST_DEVICE Iterator end() const { return first_ + count_; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return count_; }

  // Returns a range of this length that starts at `first`.
  template <random_access Other>
  [[nodiscard]] WEFT_HOST_DEVICE counted_range<Other> with_begin(Other first) const {
    return {first, count_};
  }

 private:
  Iterator first_;
  std::int64_t count_;
};

template <integer Unsigned>
WEFT_HOST_DEVICE void require_length_in_limit(argument argument_name, Unsigned size) {
  if (size > static_cast<std::uint64_t>(max_range_length))
    reject(argument_name, "gives a length of ", size, ", but the limit is 2^60");
}

// Returns the range from `first` to `last`. Iterator forms declare `last` as a reference, so that an array does not
// decay to match it, and a call on several arrays finds only the range form.
template <random_access Iterator>
WEFT_HOST_DEVICE counted_range<Iterator> between(const char* call, Iterator first, Iterator last) {
  const auto count = static_cast<std::int64_t>(last - first);
  if (count < 0) reject({call, "last"}, "lies ", -count, " elements before `first`");
  return {first, count};
}

// `reduce(policy, array, array + n)` is an iterator form, although a range form would take it.
template <class In, class Next>
concept not_first_and_last = !std::is_array_v<In> || !random_access<Next>;

// As in the standard library, a negative count means no elements.
template <random_access Iterator>
WEFT_HOST_DEVICE counted_range<Iterator> first_n(Iterator first, std::int64_t count) {
  return {first, max<std::int64_t>(count, 0)};
}

// A range whose length only the caller knows, such as the output of the iterator form of `copy_if`. It passes every
// length check. `size()` is the length that it must have at least, which the overlap checks use.
template <random_access Iterator>
class unsized_range {
 public:
  static constexpr bool unsized = true;

  WEFT_HOST_DEVICE explicit unsized_range(Iterator first, bool is_used = false) : first_(first), is_used_(is_used) {}
  [[nodiscard]] WEFT_HOST_DEVICE Iterator begin() const { return first_; }
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const { return is_used_ ? 1 : 0; }

 private:
  Iterator first_;
  bool is_used_;
};

template <class Range>
concept is_unsized = Range::unsized;

// The range that `weft::first` returns, whose length is stored in the policy's memory. Code that used its size or its
// end would process the whole range, so both are compile errors.
template <random_access Iterator, bool CountOnDevice>
class stored_length_range {
 public:
  static constexpr bool count_on_device = CountOnDevice;

  WEFT_HOST_DEVICE stored_length_range(Iterator first, length n) : first_(first), n_(n) {}
  [[nodiscard]] WEFT_HOST_DEVICE Iterator begin() const { return first_; }
  [[nodiscard]] WEFT_HOST_DEVICE Iterator end() const { return first_ + size(); }
  [[nodiscard]] WEFT_HOST_DEVICE length stored_length() const { return n_; }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t size() const {
    static_assert(!random_access<Iterator>,
                  "weft: this needs a length that the host knows, so it cannot take weft::first");
    return n_.bound;
  }

 private:
  Iterator first_;
  length n_;
};

template <class Range>
concept has_stored_length = requires(const Range& range) { range.stored_length(); };

template <input_range Range>
WEFT_HOST_DEVICE length length_of(const Range& range) {
  if constexpr (has_stored_length<Range>) {
    return range.stored_length();
  } else {
    return {detail::size_of(range)};
  }
}

// Returns a range that starts at `first` and is as long as `model`.
template <input_range Model, random_access Iterator>
WEFT_HOST_DEVICE auto with_length_of(const Model& model, Iterator first) {
  if constexpr (has_stored_length<Model>) {
    return stored_length_range<Iterator, Model::count_on_device>(first, model.stored_length());
  } else {
    return counted_range(first, detail::size_of(model));
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
