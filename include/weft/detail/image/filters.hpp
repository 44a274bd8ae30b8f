// Runs a filter. A separable one runs in tiles if its window is small enough, and otherwise as two passes through
// scratch.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/image_call.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

inline constexpr int max_filter_radius = 1 << 12;

// The counts of a median's histogram have 16 bits.
inline constexpr int max_window_radius = 127;

// Up to this size, 32 bits hold the sum of a window.
inline constexpr int max_tiled_taps = 129;

inline window_size square_window(const char* call, int radius, int max_radius = max_filter_radius) {
  detail::require_from_to({call, "radius"}, radius, 0, max_radius);
  return {2 * radius + 1, 2 * radius + 1};
}

// One pass of a long filter, down the columns of a picture. `Ends` reads the input and writes the results.
//
// With weights, a place is one output. Without, it is as many as the filter has taps. The windows of those are suffixes
// of the first window followed by prefixes of the next, so each costs the same, however long it is.
template <class Filter, class Ends, int Channels>
struct long_pass {
  using Values = pixel<typename Filter::value_type, Channels>;

  Ends ends;
  int rows;
  int taps;
  const float* weights;
  image_ref<typename Filter::value_type, Channels> suffixes;

  WEFT_HOST_DEVICE void operator()(auto accessor, image_place place) const {
    place.row *= Filter::has_weights ? 1 : taps;
    const auto identity = detail::make_pixel<Values>([](int /*c*/) { return Filter::identity; });
    const auto add = [](Values sums, float weight, const Values& more) {
      for (int c = 0; c < Channels; ++c) sums[c] = detail::add_tap<Filter>(sums[c], weight, more[c]);
      return sums;
    };
    const auto tap = [&](int k) { return ends.load(accessor, place.moved(k - taps / 2, 0)); };
    Values total = identity;
    if constexpr (Filter::has_weights) {
      WEFT_DETAIL_NO_UNROLL
      for (int k = 0; k < taps; ++k) total = add(total, weights[k], tap(k));
      ends.store(place, total);
    } else {
      const int count = min(taps, rows - place.row);
      WEFT_DETAIL_NO_UNROLL
      for (int k = taps - 1; k >= 0; --k) {
        total = add(total, 0, tap(k));
        if (k < count) suffixes.set(place.moved(k, 0), total);
      }
      total = identity;
      WEFT_DETAIL_NO_UNROLL
      for (int k = 0; k < count; ++k) {
        ends.store(place.moved(k, 0), add(suffixes.at(accessor, place.moved(k, 0)), 0, total));
        total = add(total, 0, tap(taps + k));
      }
    }
  }
};

// The first pass has one more column than the picture, which is the result beside it under a constant border.
template <class Source, class Filter>
struct first_pass_ends {
  static constexpr int channels = source_channels<Source>;
  using Values = pixel<typename Filter::value_type, channels>;

  bordered<Source> in;
  image_ref<typename Filter::value_type, channels> transposed;

  [[nodiscard]] WEFT_HOST_DEVICE Values load(auto accessor, image_place place) const {
    const auto value = in.at(accessor, place.image, place.row, place.col);
    return detail::make_pixel<Values>([&](int c) { return Filter::start(value[c]); });
  }
  WEFT_HOST_DEVICE void store(image_place place, const Values& values) const {
    transposed.set({place.image, place.col, place.row}, values);
  }
};

template <class Out, int Channels, class Filter>
struct second_pass_ends {
  using Values = pixel<typename Filter::value_type, Channels>;

  image_ref<typename Filter::value_type, Channels> in;
  border mode;
  bool is_padded;
  image_ref<Out, Channels> transposed;
  Filter filter;

  [[nodiscard]] WEFT_HOST_DEVICE Values load(auto accessor, image_place place) const {
    const int rows = transposed.shape.rows;
    if (place.row < 0 || place.row >= rows)
      place.row = is_padded ? rows : static_cast<int>(detail::border_index(mode, place.row, rows));
    return in.at(accessor, place);
  }
  WEFT_HOST_DEVICE void store(image_place place, const Values& values) const {
    transposed.set(
        place, detail::make_pixel<pixel<Out, Channels>>([&](int c) { return filter.template finish<Out>(values[c]); }));
  }
};

template <class Filter>
struct store_weight {
  using accessor_result = void;
  Filter filter;
  window_size window;
  float* weights;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    weights[i] = filter.weight(accessor, window, static_cast<int>(i));
  }
};

// The filter for the two passes. They read stored weights, and a long sum of integers needs 64 bits.
template <class Filter>
auto for_long_passes(const Filter& filter) {
  if constexpr (Filter::has_weights) {
    return weighted_taps{};
  } else if constexpr (std::is_same_v<Filter, window_mean<int>>) {
    return window_mean<std::int64_t>{filter.inverse_area};
  } else {
    return filter;
  }
}

template <execution_policy Policy, class Source, class Out, class Given>
void filter_in_two_passes(const Policy& policy, const filter_job<Source, Out, Given>& job) {
  constexpr int channels = source_channels<Source>;
  const auto filter = detail::for_long_passes(job.filter);
  using Filter = std::remove_const_t<decltype(filter)>;
  using Value = typename Filter::value_type;
  using Partials = image_ref<Value, channels>;
  const window_size window = job.window;
  const image_shape wider{job.out.shape.count, job.out.shape.rows, job.out.shape.cols + 1};
  const std::int64_t size = wider.count * wider.area() * channels;
  const auto between = detail::scratch<Value>(policy, size);
  const auto suffixes = detail::scratch<Value>(policy, Filter::has_weights ? 0 : size);
  const auto weights = detail::scratch<float>(policy, window.rows + window.cols);
  if constexpr (Filter::has_weights)
    detail::for_each_index(policy, {window.rows + window.cols},
                           store_weight<Given>{job.filter, window, weights.data()});

  const auto run = [&]<class Ends>(const Ends& ends, image_shape shape, int taps, const float* first_weight) {
    detail::for_each_place(policy, detail::in_blocks(shape, Filter::has_weights ? 1 : taps, 1),
                           long_pass<Filter, Ends, channels>{ends, shape.rows, taps, first_weight,
                                                             Partials::dense(suffixes.data(), shape)});
  };
  const auto transposed = Partials::dense(between.data(), {wider.count, wider.cols, wider.rows});
  const auto out = job.out.transposed();
  run(first_pass_ends<Source, Filter>{job.in, transposed}, wider, window.rows, weights.data());
  run(second_pass_ends<Out, channels, Filter>{transposed, job.in.mode, job.in.is_padded, out, filter}, out.shape,
      window.cols, weights.data() + window.rows);
}

template <execution_policy Policy, picture In, output_picture Out, border_rule Border, class Filter>
auto filter_job_for(const image_call<Policy>& call, const In& in, Out& out, window_size window, const Filter& filter,
                    const Border& beyond) {
  const auto source = call.input("in", in);
  return filter_job<std::remove_const_t<decltype(source)>, picture_channel_t<Out>, Filter>{
      detail::with_border(source, beyond), call.output_like(out, source), window, filter};
}

template <execution_policy Policy, picture In, output_picture Out, border_rule Border, class Filter>
void filter_separably(const image_call<Policy>& call, const In& in, Out& out, window_size window, const Filter& filter,
                      const Border& beyond) {
  const auto job = detail::filter_job_for(call, in, out, window, filter, beyond);
  if (job.out.shape.empty()) return;
  if (max(window.rows, window.cols) > max_tiled_taps || !detail::try_separable_filter(call.policy(), job))
    detail::filter_in_two_passes(call.policy(), job);
}

template <execution_policy Policy, picture In, output_picture Out, border_rule Border, class Filter>
void filter_windows(const image_call<Policy>& call, const char* window_name, const In& in, Out& out, window_size window,
                    const Filter& filter, const Border& beyond) {
  const auto job = detail::filter_job_for(call, in, out, window, filter, beyond);
  if (!job.out.shape.empty()) detail::window_filter(call.policy(), {call.name(), window_name}, job);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
