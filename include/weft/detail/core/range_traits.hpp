// Traits of iterators and ranges, and access to a range that also works in a kernel.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// This is looser than std::random_access_iterator, which some of Thrust's proxy iterators do not satisfy.
template <class Iterator>
concept random_access = requires(Iterator it, std::ptrdiff_t n) {
  typename std::iterator_traits<Iterator>::value_type;
  it[n];
  it + n;
  { it - it } -> std::convertible_to<std::int64_t>;
};

template <class Range>
using iterator_t = decltype(std::begin(std::declval<Range&>()));

template <class Range>
using range_value_t = std::remove_cv_t<typename std::iterator_traits<iterator_t<Range>>::value_type>;

template <class Reference>
concept const_reference = std::is_reference_v<Reference> && std::is_const_v<std::remove_reference_t<Reference>>;

template <class Iterator>
concept read_only = const_reference<decltype(*std::declval<Iterator&>())> || Iterator::is_read_only;

// Whether the range's members are host-only here. A kernel cannot call the standard library's functions, and nvcc would
// drop such a call without an error.
template <class Range>
inline constexpr bool has_host_members = kernels_lack_constexpr && is_std_type<std::remove_cv_t<Range>>();

template <class Range>
concept standard_array_in_kernel = has_host_members<Range> && template_name<std::remove_cv_t<Range>>() == "std::array";

// `std::begin` that also works in a kernel.
template <class Range>
WEFT_HOST_DEVICE iterator_t<Range> begin_of(Range& range) {
  if constexpr (std::is_array_v<Range>) {
    return range;
  } else if constexpr (standard_array_in_kernel<Range>) {
    return reinterpret_cast<iterator_t<Range>>(&range);
  } else if constexpr (has_host_members<Range>) {
    reject({"seq", "a range of the standard library in a kernel; use cuda::std::span"});
  } else if constexpr (requires { range.begin(); }) {
    return range.begin();
  } else {
    return std::begin(range);
  }
}

// `std::size` that also works in a kernel.
template <class Range>
WEFT_HOST_DEVICE std::int64_t size_of(Range& range) {
  if constexpr (std::is_array_v<Range>) {
    return std::extent_v<Range>;
  } else if constexpr (standard_array_in_kernel<Range>) {
    return std::tuple_size_v<Range>;
  } else if constexpr (has_host_members<Range>) {
    detail::begin_of(range);  // reports the error
    return 0;
  } else {
    return static_cast<std::int64_t>(range.size());
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
