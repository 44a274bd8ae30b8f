// The requirements that weft's calls put on their arguments.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

enum class memory_space : std::uint8_t { host, device, nested };

template <class Policy>
concept host_policy = Policy::space == memory_space::host;

// No other host policy can run in a kernel, so the pass that compiles kernels skips their paths.
template <class Policy>
concept sequential_policy = host_policy<Policy> && (Policy::scheduler::is_sequential || compiling_for_device);

template <class Policy>
concept cuda_policy = Policy::space == memory_space::device;

// Called in a kernel, and launches more.
template <class Policy>
concept nested_policy = Policy::space == memory_space::nested;

// It has memory and a stream even where it can run no algorithm.
template <class Policy>
concept policy_with_memory = host_policy<Policy> || cuda_policy<Policy>;

// Looser than std::random_access_iterator, which Thrust's proxy iterators do not all satisfy.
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

}  // namespace detail

/// `seq`, `par_omp`, `par_tbb`, `gpu`, `nested`, or a policy made from one of them. `gpu` is one only under nvcc.
template <class Policy>
concept execution_policy = detail::host_policy<Policy> || detail::nested_policy<Policy> ||
                           (detail::cuda_policy<Policy> && Policy::has_kernels);

/// A sized random-access range.
template <class Range>
concept input_range = requires(Range& range) {
  { std::begin(range) } -> detail::random_access;
  std::size(range);
};

/// A sized random-access range whose elements can be written.
template <class Range>
concept output_range = input_range<Range> && !detail::read_only<detail::iterator_t<Range>>;

namespace detail {

// A kernel cannot call the standard library's functions, and nvcc would drop such a call in silence.
template <class Range>
inline constexpr bool has_host_members = kernels_lack_constexpr && is_std_type<std::remove_cv_t<Range>>();

template <class Range>
concept standard_array_in_kernel = has_host_members<Range> && template_name<std::remove_cv_t<Range>>() == "std::array";

template <input_range Range>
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

template <input_range Range>
WEFT_HOST_DEVICE std::int64_t size_of(Range& range) {
  if constexpr (std::is_array_v<Range>) {
    return std::extent_v<Range>;
  } else if constexpr (standard_array_in_kernel<Range>) {
    return std::tuple_size_v<Range>;
  } else if constexpr (has_host_members<Range>) {
    detail::begin_of(range);  // which fails
    return 0;
  } else {
    return static_cast<std::int64_t>(range.size());
  }
}

}  // namespace detail
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
