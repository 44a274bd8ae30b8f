// Conversions between colour spaces, which all pass through RGBA. A space has `channels`, `to_rgba` and `from_rgba`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/image/pointwise.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class T>
concept color_sample = sample<T> && (std::is_unsigned_v<T> || !integer<T>);

template <class T>
WEFT_HOST_DEVICE pixel<T, 4> opaque(float red, float green, float blue) {
  return {detail::saturate<T>(red), detail::saturate<T>(green), detail::saturate<T>(blue),
          static_cast<T>(full_scale<T>)};
}

template <class T>
WEFT_HOST_DEVICE pixel<T, 3> three_channels(float first, float second, float third) {
  return {detail::saturate<T>(first), detail::saturate<T>(second), detail::saturate<T>(third)};
}

template <int Channels, bool IsBlueFirst>
struct rgb_space {
  static constexpr int channels = Channels;

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 4> to_rgba(const pixel<T, Channels>& value) {
    return {value[IsBlueFirst ? 2 : 0], value[1], value[IsBlueFirst ? 0 : 2],
            Channels == 4 ? value[Channels - 1] : static_cast<T>(full_scale<T>)};
  }

  template <class T>
  WEFT_HOST_DEVICE static auto from_rgba(const pixel<T, 4>& rgba) {
    return detail::make_pixel<pixel<T, Channels>>([&](int c) { return rgba[IsBlueFirst && c < 3 ? 2 - c : c]; });
  }
};

// The shares of red and blue in luma.
struct luma_weights {
  double red;
  double blue;

  [[nodiscard]] WEFT_HOST_DEVICE constexpr double green() const { return 1 - red - blue; }
};

inline constexpr luma_weights bt601_weights{0.299, 0.114};
inline constexpr luma_weights bt709_weights{0.2126, 0.0722};

template <class T>
WEFT_HOST_DEVICE float weigh_rgb(const pixel<T, 4>& rgba, double red, double green, double blue, double offset) {
  const auto add = [&](int c, double weight, float sum) {
    return detail::fused(static_cast<float>(weight), detail::to_float(rgba[c]), sum);
  };
  return add(0, red, add(1, green, add(2, blue, static_cast<float>(offset))));
}

struct gray_space {
  static constexpr int channels = 1;

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 4> to_rgba(const pixel<T, 1>& value) {
    return {value[0], value[0], value[0], static_cast<T>(full_scale<T>)};
  }

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 1> from_rgba(const pixel<T, 4>& rgba) {
    constexpr luma_weights weights = bt601_weights;
    return {detail::saturate<T>(detail::weigh_rgb(rgba, weights.red, weights.green(), weights.blue, 0))};
  }
};

// Y, Cb and Cr. In video range, 8-bit luma runs from 16 to 235 and chroma from 16 to 240.
template <bool IsBt709, bool IsVideoRange>
struct yuv_space {
  static constexpr int channels = 3;

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 4> to_rgba(const pixel<T, 3>& value) {
    constexpr levels<T> at;
    constexpr auto black = static_cast<float>(at.black);
    constexpr auto neutral = static_cast<float>(at.neutral);
    const float y = detail::to_float(value[0]) - black;
    const float u = detail::to_float(value[1]) - neutral;
    const float v = detail::to_float(value[2]) - neutral;
    // Like OpenCV, this takes luma below video black as black.
    const auto with_luma = [&](float chroma) {
      return detail::fused(IsVideoRange ? ::fmaxf(y, 0) : y, static_cast<float>(1 / at.luma), chroma);
    };
    const auto times = [](double factor, float chroma) { return static_cast<float>(factor) * chroma; };
    return detail::opaque<T>(
        with_luma(times(1 / at.red, v)),
        with_luma(detail::fused(static_cast<float>(-at.weights.blue / at.weights.green() / at.blue), u,
                                times(-at.weights.red / at.weights.green() / at.red, v))),
        with_luma(times(1 / at.blue, u)));
  }

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 3> from_rgba(const pixel<T, 4>& rgba) {
    constexpr levels<T> at;
    constexpr double r = at.weights.red;
    constexpr double g = at.weights.green();
    constexpr double b = at.weights.blue;
    return detail::three_channels<T>(detail::weigh_rgb(rgba, r * at.luma, g * at.luma, b * at.luma, at.black),
                                     detail::weigh_rgb(rgba, -r * at.blue, -g * at.blue, (1 - b) * at.blue, at.neutral),
                                     detail::weigh_rgb(rgba, (1 - r) * at.red, -g * at.red, -b * at.red, at.neutral));
  }

 private:
  template <class T>
  struct levels {
    luma_weights weights = IsBt709 ? bt709_weights : bt601_weights;
    double step = integer<T> ? (full_scale<T> + 1) / 256.0 : 1 / 255.0;  // one level of 8 bits
    double black = IsVideoRange ? 16 * step : 0;
    double neutral = integer<T> || IsVideoRange ? 128 * step : 0.5;
    // The gains of luma, and of the differences of blue and red from it.
    double luma = IsVideoRange ? 219 * step / full_scale<T> : 1;
    double blue = (IsVideoRange ? 224 * step / full_scale<T> : 1) / (2 - 2 * weights.blue);
    double red = (IsVideoRange ? 224 * step / full_scale<T> : 1) / (2 - 2 * weights.red);
  };
};

struct hsv_space {
  static constexpr int channels = 3;

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 4> to_rgba(const pixel<T, 3>& hsv) {
    constexpr float per_hue = 6 / full_turn<T>;
    const float turns = ::floorf(detail::to_float(hsv[0]) * (1 / full_turn<T>));
    const float sector = detail::fused(detail::to_float(hsv[0]), per_hue, -6 * turns);
    const float value = detail::to_float(hsv[2]);
    const float chroma = value * (detail::to_float(hsv[1]) * (1 / full_scale<T>));
    // A primary is full within one sector of its own hue, and absent from two sectors on.
    const auto primary = [&](float own_sector) {
      const float distance = detail::absolute(sector - own_sector);
      return detail::fused(-chroma, clamp(min(distance, 6 - distance) - 1, 0.0F, 1.0F), value);
    };
    return detail::opaque<T>(primary(0), primary(2), primary(4));
  }

  template <class T>
  WEFT_HOST_DEVICE static pixel<T, 3> from_rgba(const pixel<T, 4>& rgba) {
    const float r = detail::to_float(rgba[0]);
    const float g = detail::to_float(rgba[1]);
    const float b = detail::to_float(rgba[2]);
    const float value = max(r, g, b);
    const float chroma = value - min(r, g, b);
    if (chroma == 0) return detail::three_channels<T>(0, 0, value);
    const float offset = detail::ieee_divide(value == r ? g - b : value == g ? b - r : r - g, chroma);
    const float own_sector = value == r ? (offset < 0 ? 6.0F : 0.0F) : value == g ? 2.0F : 4.0F;
    const float saturation = value == 0 ? 0 : detail::ieee_divide(chroma, detail::absolute(value));
    auto hsv = detail::three_channels<T>((own_sector + offset) * (full_turn<T> / 6), saturation * full_scale<T>, value);
    if (hsv[0] == static_cast<T>(full_turn<T>)) hsv[0] = 0;
    return hsv;
  }

 private:
  template <class T>
  static constexpr float full_turn = sizeof(T) == 1   ? 180
                                     : sizeof(T) == 2 ? 36000
                                                      : 360;
};

template <class From, class To>
struct change_color_space {
  WEFT_HOST_DEVICE auto operator()(auto /*accessor*/, const auto& value) const {
    return To::from_rgba(From::to_rgba(value));
  }
};

// Each pixel of `in` covers 2 x 2 of this source.
template <class Source>
struct doubled_source {
  using pixel_type = typename Source::pixel_type;
  static constexpr bool reads_runs = Source::reads_runs;

  image_shape shape;
  Source in;

  void for_each_input(const auto& visit, bool /*in_place*/) const { in.for_each_input(visit, false); }

  WEFT_HOST_DEVICE void for_each_address(auto accessor, image_place place, const auto& visit) const {
    detail::visit_addresses(accessor, in, {place.image, place.row >> 1, place.col >> 1}, visit);
  }

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    return in.at(accessor, {place.image, place.row >> 1, place.col >> 1});
  }

  template <int Rows, int Cols>
    requires(Rows == 1 && Cols % 2 == 0)
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, image_place corner) const {
    const auto read = detail::read_patch<1, Cols / 2>(accessor, in, {corner.image, corner.row >> 1, corner.col >> 1});
    auto run = pixel_patch<pixel_type, 1, Cols>::from([&](int /*row*/, int col) { return read.pixels[0][col / 2]; });
    if (corner.col % 2 == 0) return run;
    const pixel_type last = at(accessor, corner.moved(0, Cols - 1));
    return run.from([&](int /*row*/, int col) { return col + 1 < Cols ? run.pixels[0][(col + 1) % Cols] : last; });
  }
};

struct join_luma_and_chroma {
  template <class T>
  WEFT_HOST_DEVICE pixel<T, 3> operator()(auto /*accessor*/, const pixel<T, 1>& luma, const pixel<T, 2>& chroma) const {
    return {luma[0], chroma[0], chroma[1]};
  }
};

struct take_luma {
  template <class T>
  WEFT_HOST_DEVICE T operator()(auto /*accessor*/, const pixel<T, 3>& yuv) const {
    return yuv[0];
  }
};

// The mean chroma of each 2 x 2 pixels.
template <class Source>
struct halved_chroma_source {
  using pixel_type = pixel<source_channel_t<Source>, 2>;
  static constexpr bool reads_runs = false;

  image_shape shape;
  bordered<Source> in;

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    const auto read = in.template patch<2, 2>(accessor, place.image, 2 * place.row, 2 * place.col);
    return detail::make_pixel<pixel_type>([&](int c) {
      const auto row_mean = [&](int row) {
        return detail::linear_mix(detail::to_float(read.pixels[row][0][c + 1]),
                                  detail::to_float(read.pixels[row][1][c + 1]), 0.5F);
      };
      return detail::linear_mix(row_mean(0), row_mean(1), 0.5F);
    });
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
