// The jobs of the image primitives.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/image/line_filters.hpp>
#include <weft/detail/core/image/run_forest.hpp>
#include <weft/detail/core/image/window_filters.hpp>

namespace weft::detail {

// `Filter` is one of line_filters.hpp or of window_filters.hpp.
template <class Source, class Out, class Filter>
struct filter_job {
  using in_type = source_channel_t<Source>;
  static constexpr int channels = source_channels<Source>;

  bordered<Source> in;
  image_ref<Out, channels> out;
  window_size window;
  Filter filter;
};

// An integer sum is unsigned, so that it wraps.
template <class Out>
using integral_sum_t = std::conditional_t<integer<Out>, unsigned_t<sizeof(Out)>, double>;

}  // namespace weft::detail
