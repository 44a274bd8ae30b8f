// Lazy sources that read their input at other places: shifts, flips, and interpolation at any positions.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <weft/detail/image/pointwise.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A crop or a padding. Its corner is at (`top`, `left`) of the input.
template <class Source>
struct shifted_source {
  using pixel_type = typename Source::pixel_type;
  static constexpr bool reads_runs = Source::reads_runs;

  image_shape shape;
  bordered<Source> in;
  int top;
  int left;

  void for_each_input(const auto& visit, bool /*in_place*/) const { in.source.for_each_input(visit, false); }

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    return in.at(accessor, place.image, place.row + top, place.col + left);
  }

  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, image_place corner) const {
    return in.template patch<Rows, Cols>(accessor, corner.image, corner.row + top, corner.col + left);
  }
};

template <class Source>
struct flipped_source {
  using pixel_type = typename Source::pixel_type;
  static constexpr bool reads_runs = Source::reads_runs;

  image_shape shape;
  Source in;
  bool reverses_rows;
  bool reverses_cols;

  void for_each_input(const auto& visit, bool /*in_place*/) const { in.for_each_input(visit, false); }

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    return in.at(accessor, corner_of(place, 1, 1));
  }

  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, image_place corner) const {
    auto read = detail::read_patch<Rows, Cols>(accessor, in, corner_of(corner, Rows, Cols));
    if (reverses_rows) read = read.from([&](int i, int j) { return read.pixels[Rows - 1 - i][j]; });
    if (reverses_cols) read = read.from([&](int i, int j) { return read.pixels[i][Cols - 1 - j]; });
    return read;
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE image_place corner_of(image_place place, int rows, int cols) const {
    return {place.image, reverses_rows ? shape.rows - rows - place.row : place.row,
            reverses_cols ? shape.cols - cols - place.col : place.col};
  }
};

// A position along one axis: the pixel at or before it, and how far it is towards the next.
template <class Index>
struct axis_position {
  Index whole;
  float fraction;
};

// Keys's cubic convolution, with OpenCV's parameter.
struct cubic_weights {
  float weights[4] = {};

  WEFT_HOST_DEVICE explicit cubic_weights(float fraction) {
    constexpr float a = -0.75F;
    const auto inner = [](float x) { return detail::fused(detail::fused(a + 2, x, -(a + 3)) * x, x, 1.0F); };
    const auto outer = [](float x) { return detail::fused(detail::fused(a, x, -2 * a), x, a) * x; };
    weights[0] = outer(fraction);
    weights[1] = inner(fraction);
    weights[2] = inner(1 - fraction);
    weights[3] = outer(1 - fraction);
  }

  template <class ValueAt>
  [[nodiscard]] WEFT_HOST_DEVICE float of(const ValueAt& value_at) const {
    float sum = 0;
    WEFT_DETAIL_UNROLL
    for (int i = 0; i < 4; ++i) sum = detail::fused(weights[i], value_at(i), sum);
    return sum;
  }
};

// The input at the positions that `Mapping` gives, interpolated from `Taps` x `Taps` pixels. With one tap, their whole
// part is the nearest pixel.
template <class T, int Taps, class Source, class Mapping>
struct resampled_source {
  using pixel_type = pixel<T, source_channels<Source>>;
  static constexpr bool reads_runs = false;
  static constexpr bool reads_columns = Taps > 1 && is_image_ref<Source>&& requires { Mapping::cols; };

  image_shape shape;
  bordered<Source> in;
  Mapping mapping;

  template <class Visit>
  void for_each_input(const Visit& visit, bool /*in_place*/) const {
    in.source.for_each_input(visit, false);
    if constexpr (requires { mapping.positions; }) mapping.positions.for_each_input(visit, false);
  }

  WEFT_HOST_DEVICE void for_each_address(auto accessor, image_place place, const auto& visit) const {
    const auto [y, x] = mapping.template at<Taps == 1>(accessor, place);
    constexpr int rows = min(Taps, 2);
    for (int row = 0; row < rows && in.source.shape.contains(y.whole, x.whole, rows); ++row)
      detail::visit_addresses(accessor, in.source,
                              {place.image, static_cast<int>(y.whole) + row, static_cast<int>(x.whole)}, visit);
  }

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    const auto position = mapping.template at<Taps == 1>(accessor, place);
    const auto y = position.y;
    const auto x = position.x;
    if constexpr (Taps == 1) {
      return detail::as_pixel<pixel_type>(in.at(accessor, place.image, y.whole, x.whole));
    } else {
      const auto read = in.template patch<Taps, Taps>(accessor, place.image, y.whole - before, x.whole - before);
      return weigh([&](int i, int j, int c) { return detail::to_float(read.pixels[i][j][c]); }, y.fraction, x.fraction);
    }
  }

  // Calls `use(i, pixel)` for `count` pixels down from `top`, if all that they read is well inside the picture. In a
  // resize, they all read the same columns.
  template <class Use>
  WEFT_HOST_DEVICE bool try_column(auto /*accessor*/, image_place top, int count, const Use& use) const {
    using In = source_channel_t<Source>;
    constexpr int bytes = Taps * sizeof(typename Source::pixel_type);
    const Source& source = in.source;
    const auto y_at = [&](int i) { return mapping.rows.template at<false>(top.row + i); };
    auto x = mapping.cols.template at<false>(top.col);
    // At an edge, the weights of two integers can select the outer one exactly.
    if (Taps == 2 && integer<In> && (x.whole < 0 || x.whole > source.shape.cols - 2))
      x = x.whole < 0 ? axis_position<int>{0, 0} : axis_position<int>{source.shape.cols - 2, 1};
    // A row above and a row below keep the loads within the picture's memory.
    if (!source.is_interleaved() || source.row_stride < 8 ||
        !source.shape.contains(y_at(0).whole - before - 1, x.whole - before, 1, Taps) ||
        y_at(count - 1).whole - before + Taps >= source.shape.rows)
      return false;
    const auto* const column = source.address({top.image, 0, x.whole - before});
    const auto pixel_at = [&](int i) {
      const auto y = y_at(i);
      const auto* const first =
          column + static_cast<unsigned>(y.whole - before) * static_cast<std::uint64_t>(source.row_stride);
      pixel_words<bytes> rows[Taps];
      WEFT_DETAIL_UNROLL
      for (int k = 0; k < Taps; ++k) rows[k] = Source::template load_around<bytes>(first + k * source.row_stride);
      return weigh([&](int k, int j, int c) { return rows[k].template float_at<In>(j * source_channels<Source> + c); },
                   y.fraction, x.fraction);
    };
    // Two pixels' loads are in flight, and the last may be repeated.
    WEFT_DETAIL_NO_UNROLL
    for (int i = 0; i < count; i += 2) {
      const int next = min(i + 1, count - 1);
      const pixel_type pair[] = {pixel_at(i), pixel_at(next)};
      use(i, pair[0]);
      use(next, pair[1]);
    }
    return true;
  }

 private:
  static constexpr int before = Taps / 2 - 1;

  template <class ValueAt>
  WEFT_HOST_DEVICE static pixel_type weigh(const ValueAt& value_at, float down, float across) {
    return detail::make_pixel<pixel_type>([&](int c) {
      const auto tap = [&](int i, int j) { return value_at(i, j, c); };
      if constexpr (Taps == 2) {
        return detail::linear_mix(detail::linear_mix(tap(0, 0), tap(0, 1), across),
                                  detail::linear_mix(tap(1, 0), tap(1, 1), across), down);
      } else {
        const cubic_weights weights(across);
        return cubic_weights(down).of([&](int i) { return weights.of([&](int j) { return tap(i, j); }); });
      }
    });
  }
};

template <class Index>
struct image_position {
  axis_position<Index> y;
  axis_position<Index> x;
};

// One axis of a resize. Pixels' centres are at halves, so the edges of the two pictures coincide.
class scaled_axis {
 public:
  scaled_axis(int from, int to)
      : ratio_(1 / (static_cast<double>(to) / from)),
        step_(((std::int64_t{from} << fraction_bits) + to / 2) / to),
        origin_((step_ - (std::int64_t{1} << fraction_bits)) / 2) {}

  // OpenCV's nearest pixel is the one under the output pixel's corner.
  template <bool IsNearest>
  [[nodiscard]] WEFT_HOST_DEVICE axis_position<int> at(int index) const {
    if constexpr (IsNearest) return {static_cast<int>(index * ratio_), 0};
    const std::int64_t position = origin_ + index * step_;
    return {static_cast<int>(position >> fraction_bits),
            static_cast<float>(static_cast<std::uint32_t>(position) >> 8) * 0x1p-24F};
  }

 private:
  static constexpr int fraction_bits = 32;

  double ratio_;
  std::int64_t step_;
  std::int64_t origin_;
};

struct scale_mapping {
  scaled_axis rows;
  scaled_axis cols;

  template <bool IsNearest>
  [[nodiscard]] WEFT_HOST_DEVICE image_position<int> at(auto /*accessor*/, image_place place) const {
    return {rows.at<IsNearest>(place.row), cols.at<IsNearest>(place.col)};
  }
};

// Warps round their positions to a 32nd of a pixel, as OpenCV 4.6 does.
inline constexpr int warp_fraction_bits = 5;

// Rounds to an integer that may be added to another. A NaN is far beyond the picture.
WEFT_HOST_DEVICE inline std::int64_t round_position(double position) {
  constexpr double limit = 0x1p50;
  return ::llrint(detail::is_nan(position) ? limit : clamp(position, -limit, limit));
}

template <bool IsNearest>
WEFT_HOST_DEVICE axis_position<std::int64_t> from_fixed_point(std::int64_t fixed) {
  constexpr int bits = IsNearest ? 0 : warp_fraction_bits;
  return {fixed >> bits, static_cast<float>(static_cast<int>(fixed) & ((1 << bits) - 1)) * (1.0F / (1 << bits))};
}

template <bool IsNearest>
WEFT_HOST_DEVICE axis_position<std::int64_t> rounded_position(double position) {
  return detail::from_fixed_point<IsNearest>(
      detail::round_position(position * (IsNearest ? 1 : 1 << warp_fraction_bits)));
}

// Takes the output's (x, y, 1) to the input's x and y.
struct affine_mapping {
  double matrix[2][3];

  // The terms of the row and of the column are each rounded to 10 bits, as in OpenCV.
  template <bool IsNearest>
  [[nodiscard]] WEFT_HOST_DEVICE image_position<std::int64_t> at(auto /*accessor*/, image_place place) const {
    constexpr int bits = 10;
    constexpr int dropped = bits - (IsNearest ? 0 : warp_fraction_bits);
    const auto position = [&](const double (&factors)[3]) {
      const std::int64_t of_col = detail::round_position(factors[0] * place.col * (1 << bits));
      const std::int64_t of_row =
          detail::round_position(detail::fused(factors[1], place.row, factors[2]) * (1 << bits));
      return detail::from_fixed_point<IsNearest>((of_row + of_col + (1 << (dropped - 1))) >> dropped);
    };
    return {position(matrix[1]), position(matrix[0])};
  }
};

// Takes the output's (x, y, 1) to the input's homogeneous coordinates.
struct perspective_mapping {
  double matrix[3][3];

  template <bool IsNearest>
  [[nodiscard]] WEFT_HOST_DEVICE image_position<std::int64_t> at(auto /*accessor*/, image_place place) const {
    const auto product = [&](const double (&factors)[3]) {
      return detail::fused(factors[1], place.row, detail::fused(factors[0], place.col, factors[2]));
    };
    const double inverse = detail::ieee_divide(1.0, product(matrix[2]));
    return {detail::rounded_position<IsNearest>(product(matrix[1]) * inverse),
            detail::rounded_position<IsNearest>(product(matrix[0]) * inverse)};
  }
};

// A source of (x, y) pixels. One picture serves a whole batch.
template <class Positions>
struct stored_mapping {
  Positions positions;

  template <bool IsNearest>
  [[nodiscard]] WEFT_HOST_DEVICE image_position<std::int64_t> at(auto accessor, image_place place) const {
    const auto xy = positions.at(accessor, {positions.shape.count == 1 ? 0 : place.image, place.row, place.col});
    return {detail::rounded_position<IsNearest>(detail::saturate<double>(xy[1])),
            detail::rounded_position<IsNearest>(detail::saturate<double>(xy[0]))};
  }
};

// Resizes one axis: each pixel is the mean of the input over its own extent.
template <class T, class Source, bool IsVertical>
struct averaged_source {
  using pixel_type = pixel<T, source_channels<Source>>;
  static constexpr bool reads_runs = false;

  image_shape shape;
  Source in;
  float inverse_length;  // of the input's axis

  void for_each_input(const auto& visit, bool /*in_place*/) const { in.for_each_input(visit, false); }

  // In these units, an input pixel is `to` long and an output pixel `from`.
  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    const int from = IsVertical ? in.shape.rows : in.shape.cols;
    const int to = IsVertical ? shape.rows : shape.cols;
    const std::int64_t begin = std::int64_t{IsVertical ? place.row : place.col} * from;
    auto index = static_cast<int>(begin / to);
    auto covered = static_cast<int>(to - begin % to);
    pixel<double, source_channels<Source>> total{};
    // Floats add up short stretches, and doubles those.
    for (int left = from; left > 0;) {
      pixel<float, source_channels<Source>> sums{};
      WEFT_DETAIL_NO_UNROLL
      for (int k = 0; k < 64 && left > 0; ++k, ++index, left -= covered, covered = to) {
        const auto value =
            in.at(accessor, {place.image, IsVertical ? index : place.row, IsVertical ? place.col : index});
        const float weight = static_cast<float>(min(covered, left)) * inverse_length;
        for (int c = 0; c < source_channels<Source>; ++c)
          sums[c] = detail::fused(weight, detail::to_float(value[c]), sums[c]);
      }
      for (int c = 0; c < source_channels<Source>; ++c) total[c] += sums[c];
    }
    return detail::make_pixel<pixel_type>([&](int c) { return static_cast<float>(total[c]); });
  }
};

template <class T, bool IsVertical, class Source>
averaged_source<T, Source, IsVertical> averaged(const Source& in, int length) {
  return {{in.shape.count, IsVertical ? length : in.shape.rows, IsVertical ? in.shape.cols : length},
          in,
          static_cast<float>(1.0 / max(IsVertical ? in.shape.rows : in.shape.cols, 1))};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
