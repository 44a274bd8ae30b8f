// Lazy sources whose pixels each depend on the same place of their inputs, and the functions that those apply.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/image/image_ref.hpp>
#include <weft/detail/core/operators.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A source with the same value everywhere.
template <class Pixel>
struct constant_source {
  using pixel_type = Pixel;
  static constexpr bool reads_runs = true;

  image_shape shape;
  Pixel value;

  void for_each_input(const auto& /*visit*/, bool /*in_place*/) const {}
  [[nodiscard]] WEFT_HOST_DEVICE Pixel at(auto /*accessor*/, image_place /*place*/) const { return value; }
};

// `function(accessor, left)`, or `function(accessor, left, right)`. A function that reads a table has `for_each_input`.
template <class Pixel, class Function, class Left, class Right = none>
struct mapped_source {
  using pixel_type = Pixel;
  static constexpr bool is_binary = !std::is_same_v<Right, none>;
  static constexpr bool reads_runs = Left::reads_runs && std::conditional_t<is_binary, Right, Left>::reads_runs;

  image_shape shape;
  Function function;
  Left left;
  Right right;

  template <class Visit>
  void for_each_input(const Visit& visit, bool in_place) const {
    left.for_each_input(visit, in_place);
    if constexpr (is_binary) right.for_each_input(visit, in_place);
    if constexpr (requires { function.table; }) function.table.for_each_input(visit, false);
  }

  WEFT_HOST_DEVICE void for_each_address(auto accessor, image_place place, const auto& visit) const {
    detail::visit_addresses(accessor, left, place, visit);
    detail::visit_addresses(accessor, right, place, visit);
  }

  [[nodiscard]] WEFT_HOST_DEVICE Pixel at(auto accessor, image_place place) const {
    if constexpr (is_binary) {
      return apply(accessor, left.at(accessor, place), right.at(accessor, place));
    } else {
      return apply(accessor, left.at(accessor, place));
    }
  }

  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, image_place corner) const {
    using Patch = pixel_patch<Pixel, Rows, Cols>;
    const auto first = detail::read_patch<Rows, Cols>(accessor, left, corner);
    if constexpr (is_binary) {
      const auto second = detail::read_patch<Rows, Cols>(accessor, right, corner);
      return Patch::from([&](int i, int j) { return apply(accessor, first.pixels[i][j], second.pixels[i][j]); });
    } else {
      return Patch::from([&](int i, int j) { return apply(accessor, first.pixels[i][j]); });
    }
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE Pixel apply(auto accessor, const auto&... pixels) const {
    const auto result = function(accessor, pixels...);
    static_assert(channel_count<decltype(result)> == channel_count<Pixel>,
                  "weft::image: the result and the output must have the same number of channels");
    return detail::as_pixel<Pixel>(result);
  }
};

template <class Pixel, class Function, class Left, class Right = none>
auto mapped(const Function& function, const Left& left, const Right& right = {}) {
  return mapped_source<Pixel, Function, Left, Right>{left.shape, function, left, right};
}

struct same_pixel {
  template <class Pixel>
  WEFT_HOST_DEVICE Pixel operator()(auto /*accessor*/, const Pixel& value) const {
    return value;
  }
};

// The source with channels of another type.
template <class T, class Source>
auto converted(const Source& source) {
  if constexpr (std::is_same_v<T, source_channel_t<Source>>) {
    return source;
  } else {
    return detail::mapped<pixel<T, source_channels<Source>>>(same_pixel{}, source);
  }
}

// What a user's function gets for a pixel. One channel is a plain number.
template <class Pixel>
using user_pixel_t = std::conditional_t<channel_count<Pixel> == 1, channel_t<Pixel>, Pixel>;

template <class Function>
struct user_pixel_function {
  mutable Function function;

  template <class... Pixels>
  WEFT_HOST_DEVICE auto operator()(auto accessor, const Pixels&... pixels) const {
    return accessor.call(function, detail::from_bytes<user_pixel_t<Pixels>>(&pixels)...);
  }
};

// Applies `operation` to each channel of some pixels, as floats.
template <class Operation>
struct for_each_channel {
  Operation operation;

  template <class T, int Channels>
  WEFT_HOST_DEVICE auto operator()(auto /*accessor*/, const pixel<T, Channels>& first, const auto&... more) const {
    return detail::make_pixel<pixel<float, Channels>>(
        [&](int c) { return operation(c, detail::to_float(first[c]), detail::to_float(more[c])...); });
  }
};

// first * a + second * b + offset.
struct weighted_pair {
  float first;
  float second;
  float offset;

  WEFT_HOST_DEVICE float operator()(int /*channel*/, float a, float b) const {
    return detail::fused(first, a, detail::fused(second, b, offset));
  }
};

struct scaled_product {
  float scale;

  WEFT_HOST_DEVICE float operator()(int /*channel*/, float a, float b) const {
    return detail::fused(detail::fused(a, b, 0.0F), scale, 0.0F);
  }
};

struct distance_between {
  WEFT_HOST_DEVICE float operator()(int /*channel*/, float a, float b) const { return detail::absolute(a - b); }
};

template <int Channels>
struct scale_and_offset {
  pixel<float, Channels> scales;
  pixel<float, Channels> offsets;

  WEFT_HOST_DEVICE float operator()(int c, float value) const { return detail::fused(value, scales[c], offsets[c]); }
};

// Each side of the level gets a constant, or keeps its value.
struct threshold_rule {
  float level;
  bool keeps_above;
  float above;
  bool keeps_others;
  float others;

  WEFT_HOST_DEVICE float operator()(int /*channel*/, float value) const {
    if (value > level) return keeps_above ? value : above;
    return keeps_others ? value : others;
  }
};

// A table is one row of pixels. It has one channel for all, one for each, or several for an input of one.
template <class Table>
struct look_up_channels {
  Table table;

  template <class T, int Channels>
  WEFT_HOST_DEVICE auto operator()(auto /*accessor*/, const pixel<T, Channels>& value) const {
    constexpr int columns = source_channels<Table>;
    return detail::make_pixel<pixel<source_channel_t<Table>, max(Channels, columns)>>(
        [&](int c) { return table.data[detail::rank_key(value[c % Channels]) * columns + c % columns]; });
  }
};

// The level of white.
template <sample T>
inline constexpr float full_scale = 1;

template <sample T>
  requires integer<T>
inline constexpr float full_scale<T> = max_value_of<T>;

WEFT_HOST_DEVICE inline float linear_mix(float first, float second, float fraction) {
  return detail::fused(fraction, second - first, first);
}

// Trilinear interpolation in a cube of RGB entries, in which red varies fastest. A fourth channel stays as it is.
template <class Table>
struct look_up_color {
  Table table;
  int side;

  template <class T, int Channels>
  WEFT_HOST_DEVICE auto operator()(auto /*accessor*/, const pixel<T, Channels>& value) const {
    int corner = 0;
    float fractions[3];
    for (int c = 2; c >= 0; --c) {
      const float scaled = detail::to_float(value[c]) * (1 / full_scale<T>);
      const float unit = detail::is_nan(scaled) ? 0 : clamp(scaled, 0.0F, 1.0F);
      const int cell = min(static_cast<int>(unit * static_cast<float>(side - 1)), side - 2);
      fractions[c] = detail::fused(unit, static_cast<float>(side - 1), static_cast<float>(-cell));
      corner = corner * side + cell;
    }
    return detail::make_pixel<pixel<float, Channels>>([&](int c) {
      if (c == 3) return detail::to_float(value[Channels - 1]);
      const auto along_red = [&](int first) {
        const float* const entry = table.data + std::int64_t{first} * 3 + c;
        return detail::linear_mix(entry[0], entry[3], fractions[0]);
      };
      const auto along_green = [&](int first) {
        return detail::linear_mix(along_red(first), along_red(first + side), fractions[1]);
      };
      return detail::fused(detail::linear_mix(along_green(corner), along_green(corner + side * side), fractions[2]),
                           full_scale<T>, 0.0F);
    });
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
