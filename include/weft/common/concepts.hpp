// The requirements that weft's calls put on their arguments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/policy_traits.hpp>
#include <weft/detail/core/range_traits.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// A policy that algorithms accept: `seq`, `par_omp`, `par_tbb`, `gpu`, `nested`, or a policy made from one of them.
/// `gpu` satisfies this only in a file that is compiled as CUDA.
template <class Policy>
concept execution_policy = detail::host_policy<Policy> || detail::nested_policy<Policy> ||
                           (detail::cuda_policy<Policy> && Policy::has_kernels);

/// A sized random-access range, such as a container, a span, an array or a view.
template <class Range>
concept input_range = requires(Range& range) {
  { std::begin(range) } -> detail::random_access;
  std::size(range);
};

/// A sized random-access range whose elements can be written.
template <class Range>
concept output_range = input_range<Range> && !detail::read_only<detail::iterator_t<Range>>;

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
