// Histogram equalisation.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/scan.hpp>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/image_call.hpp>
#include <weft/histogram.hpp>
#include <weft/image/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <sample T>
inline constexpr int level_count = 1 << width_of<T>;

// Each channel of each picture has a histogram, and then a table, of its own.
template <class T, int Channels>
WEFT_HOST_DEVICE std::int64_t level_index(std::int64_t image, int channel, T value) {
  return (image * Channels + channel) * level_count<T> + value;
}

template <class Source>
struct count_level {
  using accessor_result = bin_update<1>;
  Source in;

  WEFT_HOST_DEVICE accessor_result operator()(auto accessor, std::int64_t index) const {
    constexpr int channels = source_channels<Source>;
    const image_place place = detail::place_at(in.shape, index / channels);
    const auto channel = static_cast<int>(index % channels);
    const auto value = in.at(accessor, place);
    auto chosen = value[0];
    for (int c = 1; c < channels; ++c) chosen = c == channel ? value[c] : chosen;
    return count_one{}(
        static_cast<bin_index>(detail::level_index<decltype(chosen), channels>(place.image, channel, chosen)));
  }
};

// As in OpenCV, the darkest level that occurs becomes 0, and a flat picture stays as it is.
template <sample T>
struct equalized_level {
  using accessor_result = T;
  const std::uint64_t* running_counts;  // over all the histograms
  std::uint64_t pixels;

  WEFT_HOST_DEVICE T operator()(auto /*accessor*/, std::int64_t index) const {
    const std::int64_t first = index / level_count<T> * level_count<T>;
    const auto before = index / level_count<T> * pixels;
    const auto darkest =
        detail::bisect(first, first + level_count<T>, [&](std::int64_t i) { return running_counts[i] == before; });
    const std::uint64_t brighter = before + pixels - running_counts[darkest];
    if (brighter == 0 || index < darkest) return static_cast<T>(index - first);
    const auto scale = detail::ieee_divide(full_scale<T>, static_cast<float>(brighter));
    return detail::saturate<T>(static_cast<float>(running_counts[index] - running_counts[darkest]) * scale);
  }
};

// The index of each place's picture.
struct picture_index_source {
  using pixel_type = pixel<std::int64_t, 1>;
  static constexpr bool reads_runs = true;

  [[nodiscard]] WEFT_HOST_DEVICE static pixel_type at(auto /*accessor*/, image_place place) { return {place.image}; }
};

template <class T>
struct look_up_level {
  const T* tables;

  template <int Channels>
  WEFT_HOST_DEVICE auto operator()(auto /*accessor*/, const pixel<T, Channels>& value,
                                   const pixel<std::int64_t, 1>& image) const {
    return detail::make_pixel<pixel<T, Channels>>(
        [&](int c) { return tables[detail::level_index<T, Channels>(image[0], c, value[c])]; });
  }
};

template <execution_policy Policy, class Source>
void count_levels(const Policy& policy, const Source& in, std::uint64_t* counts, std::int64_t bins) {
  const length samples{in.shape.count * in.shape.area() * source_channels<Source>};
  const histogram_output<count_in<std::uint64_t>, std::uint64_t*> output{{}, counts, {bins}};
  if constexpr (std::is_same_v<Source, image_ref<const std::uint8_t, 1>>) {
    if (in.shape.count == 1 && in.is_interleaved() && in.row_stride == in.shape.cols) {
      return detail::byte_histogram(policy, detail::transformed(with_result<count_byte, bin_update<1>>{}, in.data),
                                    samples, index_view{0}, output);
    }
  }
  detail::histogram_cells<histogram_rule::sum, 2>(policy, detail::transformed(count_level<Source>{in}, index_view{0}),
                                                  samples, bins, none{}, output);
}

}  // namespace detail

namespace image {

/// Spreads the levels of each channel of each picture so that its histogram is about even. Channels are unsigned, of 8
/// or 16 bits, and `out` has the same pixels. It may be `in`. Does not wait for the GPU. Throws std::invalid_argument
/// for wrong shapes, any other overlap, unreachable memory, or a batch whose histograms have more than 2^30 levels in
/// all, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::output_picture Out>
  requires std::is_unsigned_v<detail::picture_channel_t<In>> &&
           std::is_same_v<detail::picture_channel_t<In>, detail::picture_channel_t<Out>>
void equalize(const Policy& policy, const In& in, Out&& out) {
  using T = detail::picture_channel_t<In>;
  const detail::image_call call(policy, "image::equalize");
  auto source = call.input("in", in);
  const auto target = call.output_like(out, source, true);
  if (source.shape.empty()) return;
  const std::int64_t bins = source.shape.count * detail::picture_channels<In> * detail::level_count<T>;
  if (bins > 1 << 30) detail::reject({call.name(), "in"}, "has histograms of ", bins, " levels in all, more than 2^30");
  const auto counts = detail::scratch<std::uint64_t>(policy, bins);
  const auto tables = detail::scratch<T>(policy, bins);

  detail::count_levels(policy, source, counts.data(), bins);
  detail::scan<detail::scan_kind::inclusive>(policy, counts.data(), counts.data(), {bins}, detail::none{},
                                             std::plus<>{});
  const detail::equalized_level<T> level{counts.data(), static_cast<std::uint64_t>(source.shape.area())};
  detail::map(policy, detail::transformed(level, detail::index_view{0}), tables.data(), {bins});
  detail::map_pixels(policy,
                     detail::mapped<typename decltype(source)::pixel_type>(detail::look_up_level<T>{tables.data()},
                                                                           source, detail::picture_index_source{}),
                     target);
}

}  // namespace image
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
