// The minimum, maximum, mean and deviation of each channel.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/lines.hpp>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/image_call.hpp>
#include <weft/image/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace image {

/// The statistics of one channel. NaNs rank above all numbers, and make the sum, the mean and the deviation NaN.
struct channel_statistics {
  double minimum;    ///< The least value
  double maximum;    ///< The greatest value
  double sum;        ///< Of all values
  double mean;       ///< The sum over the number of pixels
  double deviation;  ///< The standard deviation of the population
};

/// The statistics of each channel of a picture.
template <int Channels>
struct summary {
  /// The channels' statistics.
  channel_statistics channels[Channels];

  /// Returns the statistics of channel `c`, without checking bounds.
  WEFT_HOST_DEVICE constexpr const channel_statistics& operator[](int c) const { return channels[c]; }
};

}  // namespace image

namespace detail {

// Sums of the differences from a picture's first pixel, so that a small deviation does not cancel. Those of integers
// are exact.
template <sample T, int Channels>
struct moments {
  using Sum = std::conditional_t<integer<T>, std::int64_t, double>;
  using Squares = std::conditional_t<integer<T>, std::uint64_t, double>;

  struct of_channel {
    std::uint32_t least = ~0U;
    std::uint32_t greatest = 0;
    Sum sum = 0;
    Squares squares = 0;
  } channels[Channels];

  WEFT_HOST_DEVICE static T origin_of(T first) {
    return integer<T> || float_fields<float>(detail::to_float(first)).is_finite() ? first : T();
  }

  WEFT_HOST_DEVICE void add(const pixel<T, Channels>& value, const pixel<T, Channels>& first) {
    using Difference = std::conditional_t<integer<T>, int, double>;
    for (int c = 0; c < Channels; ++c) {
      const Difference difference = static_cast<Difference>(value[c]) - origin_of(first[c]);
      const std::uint32_t key = detail::rank_key(value[c]);
      merge(channels[c], {key, key, difference, static_cast<Squares>(Sum{difference} * difference)});
    }
  }

  WEFT_HOST_DEVICE moments operator+(const moments& other) const {
    moments both = *this;
    for (int c = 0; c < Channels; ++c) merge(both.channels[c], other.channels[c]);
    return both;
  }

 private:
  WEFT_HOST_DEVICE static void merge(of_channel& into, const of_channel& more) {
    into = {min(into.least, more.least), max(into.greatest, more.greatest), into.sum + more.sum,
            into.squares + more.squares};
  }
};

// A *set* is the pixels that one summary describes: one picture, or the whole batch.
template <class Source>
struct pixel_sets {
  using Moments = moments<source_channel_t<Source>, source_channels<Source>>;
  static constexpr int block_rows = 32;
  static constexpr int block_cols = 8;

  Source in;
  bool is_one_set;
  image_shape blocks;
  Moments* partials;

  [[nodiscard]] WEFT_HOST_DEVICE auto first_pixel(auto accessor, std::int64_t image) const {
    return in.at(accessor, {is_one_set ? 0 : image, 0, 0});
  }

  // Adds up one block.
  WEFT_HOST_DEVICE void operator()(auto accessor, image_place block) const {
    const image_place corner{block.image, block.row * block_rows, block.col * block_cols};
    const int cols = min(block_cols, in.shape.cols - corner.col);
    const auto first = first_pixel(accessor, block.image);
    Moments totals;
    WEFT_DETAIL_NO_UNROLL
    for (int row = 0; row < min(block_rows, in.shape.rows - corner.row); ++row) {
      if (Source::reads_runs && cols == block_cols) {
        const auto run = detail::read_patch<1, block_cols>(accessor, in, corner.moved(row, 0));
        WEFT_DETAIL_UNROLL
        for (const auto& value : run.pixels[0]) totals.add(value, first);
        continue;
      }
      WEFT_DETAIL_NO_UNROLL
      for (int col = 0; col < cols; ++col) totals.add(in.at(accessor, corner.moved(row, col)), first);
    }
    partials[(block.image * blocks.rows + block.row) * blocks.cols + block.col] = totals;
  }
};

template <class Source>
struct summary_of_set {
  using accessor_result = image::summary<source_channels<Source>>;
  using Moments = typename pixel_sets<Source>::Moments;

  pixel_sets<Source> sets;
  const Moments* totals;
  double pixels;

  WEFT_HOST_DEVICE accessor_result operator()(auto accessor, std::int64_t set) const {
    using T = source_channel_t<Source>;
    const auto first = sets.first_pixel(accessor, set);
    accessor_result made;
    for (int c = 0; c < source_channels<Source>; ++c) {
      const auto& total = totals[set].channels[c];
      const double shift = static_cast<double>(total.sum) / pixels;
      const double variance = detail::fused(-shift, shift, static_cast<double>(total.squares) / pixels);
      const double sum =
          detail::fused(static_cast<double>(Moments::origin_of(first[c])), pixels, static_cast<double>(total.sum));
      made.channels[c] = {static_cast<double>(detail::from_rank_key<T>(total.least)),
                          static_cast<double>(detail::from_rank_key<T>(total.greatest)), sum, sum / pixels,
                          ::sqrt(variance < 0 ? 0 : variance)};
    }
    return made;
  }
};

// Returns `deliver(summaries, add_up)`, where `summaries` is a view that may be read after `add_up()`.
template <execution_policy Policy, class Source, class Deliver>
auto summarize(const image_call<Policy>& call, const Source& source, bool is_one_set, const Deliver& deliver) {
  using Sets = pixel_sets<Source>;
  using Moments = typename Sets::Moments;
  const std::int64_t sets = is_one_set ? 1 : source.shape.count;
  if (source.shape.empty()) detail::reject({call.name(), "in"}, "has no pixels");
  const std::int64_t pixels = source.shape.count / sets * source.shape.area();
  if (sizeof(source_channel_t<Source>) == 2 && pixels > std::int64_t{1} << 32)
    detail::reject({call.name(), "in"}, "has ", pixels, " pixels of 16 bits in one summary, more than 2^32");
  const image_shape blocks = detail::in_blocks(source.shape, Sets::block_rows, Sets::block_cols);
  const auto storage = detail::scratch<Moments>(call.policy(), blocks.count * blocks.area() + sets);
  const Sets job{source, is_one_set, blocks, storage.data() + sets};
  const auto partials = tensor_shape{2, {sets, blocks.count / sets * blocks.area()}}.row_major();
  return deliver(
      detail::transformed(summary_of_set<Source>{job, storage.data(), static_cast<double>(pixels)}, index_view{0}),
      [&] {
        detail::for_each_place(call.policy(), blocks, job);
        detail::reduce_lines<Moments>(call.policy(),
                                      detail::lines_of(partials, partials.with_extent(1, 1).row_major(), 1),
                                      job.partials, storage.data(), item_as<Moments>{}, none{}, std::plus<>{});
      });
}

}  // namespace detail

namespace image {

/// Returns the `image::summary` of all pixels of `in`, which may be a batch. Waits for it unless given `into`.
/// Throws std::invalid_argument for unreachable memory, no pixels, or more than 2^32 pixels of 16 bits, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::destination Result = detail::returned>
auto statistics(const Policy& policy, const In& in, Result result = {}) {
  const detail::image_call call(policy, "image::statistics");
  const auto target = call.check().result(result);
  return detail::summarize(call, call.input("in", in), true, [&](const auto& summaries, const auto& add_up) {
    return detail::front(policy, summaries, target, add_up);
  });
}

/// Writes the `image::summary` of each picture of a batch to `out`. Does not wait for the GPU.
/// Throws std::invalid_argument for a short output, overlap, unreachable memory, empty pictures, or more than 2^32
/// pixels of 16 bits in one, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, output_range Out>
void statistics(const Policy& policy, const In& in, Out&& out) {
  const detail::image_call call(policy, "image::statistics");
  const auto source = call.input("in", in);
  const auto target = call.check().output("out", out, {source.shape.count});
  call.require_disjoint_from_range("out", source, target);
  if (source.shape.count == 0) return;
  detail::summarize(call, source, false, [&](const auto& summaries, const auto& add_up) {
    add_up();
    detail::map(policy, summaries, target.view, target.n);
  });
}

}  // namespace image
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
