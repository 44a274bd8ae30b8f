// JPEG's building blocks: the 8 x 8 discrete cosine transform and its inverse, with quantisation.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <cstdint>
#include <type_traits>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/image_call.hpp>
#include <weft/image/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace image {

/// The step of each of a block's 64 coefficients, row by row, and not in zigzag order.
using quantization_table = std::array<std::uint16_t, 64>;

}  // namespace image

namespace detail {

inline constexpr int dct_side = 8;

// The orthonormal basis function of a frequency, at a sample.
WEFT_HOST_DEVICE constexpr float dct_basis(int frequency, int sample) {
  constexpr float half_cosines[] = {
      0.5F, 0.49039264F, 0.46193977F, 0.41573481F, 0.35355339F, 0.27778512F, 0.19134172F, 0.09754516F, 0};
  const int turn = frequency == 0 ? 4 : (2 * sample + 1) * frequency % 32;  // in 16ths of pi
  const int angle = min(turn, 32 - turn);
  return angle <= 8 ? half_cosines[angle] : -half_cosines[16 - angle];
}

// Transforms `line(0)` to `line(7)` in place. Even frequencies are symmetric and odd ones antisymmetric, which halves
// the work.
template <bool IsInverse, class Line>
WEFT_HOST_DEVICE void transform_line(const Line& line) {
  constexpr int half = dct_side / 2;
  float in[2][half];
  float out[2][half] = {};
  WEFT_DETAIL_UNROLL
  for (int i = 0; i < half; ++i) {
    in[0][i] = IsInverse ? line(2 * i) : line(i) + line(dct_side - 1 - i);
    in[1][i] = IsInverse ? line(2 * i + 1) : line(i) - line(dct_side - 1 - i);
  }
  WEFT_DETAIL_UNROLL
  for (int k = 0; k < 2 * half * half; ++k) {
    const int parity = k / (half * half);
    const int i = k / half % half;
    const int j = k % half;
    const float basis = IsInverse ? detail::dct_basis(2 * j + parity, i) : detail::dct_basis(2 * i + parity, j);
    out[parity][i] = detail::fused(basis, in[parity][j], out[parity][i]);
  }
  WEFT_DETAIL_UNROLL
  for (int i = 0; i < half; ++i) {
    line(IsInverse ? i : 2 * i) = IsInverse ? out[0][i] + out[1][i] : out[0][i];
    line(IsInverse ? dct_side - 1 - i : 2 * i + 1) = IsInverse ? out[0][i] - out[1][i] : out[1][i];
  }
}

// One thread transforms a block, in its registers.
template <bool IsInverse, class Source, class Out>
struct transform_block {
  static constexpr float level_shift = 128;

  bordered<Source> in;
  image_ref<Out, 1> out;
  float factors[dct_side][dct_side];  // the steps, or their inverses

  WEFT_HOST_DEVICE void operator()(auto accessor, image_place block) const {
    const image_place corner{block.image, block.row * dct_side, block.col * dct_side};
    float values[dct_side][dct_side];
    WEFT_DETAIL_UNROLL
    for (int row = 0; row < dct_side; ++row) {
      const auto read = in.template patch<1, dct_side>(accessor, corner.image, corner.row + row, corner.col);
      WEFT_DETAIL_UNROLL
      for (int col = 0; col < dct_side; ++col) {
        const float value = detail::to_float(read.pixels[0][col][0]);
        values[row][col] = IsInverse ? value * factors[row][col] : value - level_shift;
      }
    }
    WEFT_DETAIL_UNROLL
    for (int i = 0; i < dct_side; ++i) detail::transform_line<IsInverse>([&](int k) -> float& { return values[i][k]; });
    WEFT_DETAIL_UNROLL
    for (int i = 0; i < dct_side; ++i) detail::transform_line<IsInverse>([&](int k) -> float& { return values[k][i]; });
    WEFT_DETAIL_UNROLL
    for (int row = 0; row < dct_side; ++row) {
      const auto run = pixel_patch<pixel<Out, 1>, 1, dct_side>::from([&](int /*row*/, int col) {
        return pixel<Out, 1>{
            detail::saturate<Out>(IsInverse ? values[row][col] + level_shift : values[row][col] * factors[row][col])};
      });
      if (corner.row + row < out.shape.rows) out.set_run(corner.moved(row, 0), run.pixels[0]);
    }
  }
};

inline image_shape in_whole_blocks(image_shape shape) {
  const image_shape blocks = detail::in_blocks(shape, dct_side, dct_side);
  return {shape.count, blocks.rows * dct_side, blocks.cols * dct_side};
}

template <bool IsInverse, execution_policy Policy, class Source, class Out>
void transform_blocks(const image_call<Policy>& call, const Source& in, const image_ref<Out, 1>& out,
                      const image::quantization_table& steps) {
  transform_block<IsInverse, Source, Out> job{{in}, out, {}};
  for (int i = 0; i < dct_side * dct_side; ++i) {
    if (steps[i] == 0) detail::reject({call.name(), "steps"}, "has 0 at index ", i);
    job.factors[i / dct_side][i % dct_side] = static_cast<float>(IsInverse ? steps[i] : 1.0 / steps[i]);
  }
  detail::for_each_place(call.policy(), detail::in_blocks(in.shape, dct_side, dct_side), job);
}

// Scales a table as libjpeg does.
inline image::quantization_table at_quality(const char* call, image::quantization_table steps, int quality) {
  detail::require_from_to({call, "quality"}, quality, 1, 100);
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  for (std::uint16_t& step : steps) step = static_cast<std::uint16_t>(clamp((step * percent + 50) / 100, 1, 255));
  return steps;
}

template <class X, class T>
concept plane_of = picture<X> && std::is_same_v<typename pixels_t<X>::pixel_type, pixel<T, 1>>;

}  // namespace detail

namespace image {

/// Returns the luminance table of the JPEG standard's Annex K, scaled to a quality as libjpeg does. At 100 every step
/// is 1. Throws std::invalid_argument unless the quality is from 1 to 100.
inline quantization_table jpeg_luma_steps(int quality) {
  return detail::at_quality(
      "image::jpeg_luma_steps",
      {16, 11,  10,  16, 24, 40, 51, 61, 12,  12,  14,  19,  26, 58, 60, 55,  14,  13,  16,  24, 40, 57,
       69, 56,  14,  17, 22, 29, 51, 87, 80,  62,  18,  22,  37, 56, 68, 109, 103, 77,  24,  35, 55, 64,
       81, 104, 113, 92, 49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98,  112, 100, 103, 99},
      quality);
}

/// Returns the chrominance table of the JPEG standard's Annex K, scaled to a quality as libjpeg does.
/// Throws std::invalid_argument unless the quality is from 1 to 100.
inline quantization_table jpeg_chroma_steps(int quality) {
  constexpr std::uint16_t corner[4][4] = {{17, 18, 24, 47}, {18, 21, 26, 66}, {24, 26, 56, 99}, {47, 66, 99, 99}};
  quantization_table steps;
  for (int i = 0; i < 64; ++i) steps[i] = i / 8 < 4 && i % 8 < 4 ? corner[i / 8][i % 8] : 99;
  return detail::at_quality("image::jpeg_chroma_steps", steps, quality);
}

/// Transforms each 8 x 8 block of a plane of bytes, less 128, and divides its coefficients by `steps`, to the nearest
/// integer. They take the block's place in `out`, a plane of `int16_t` whose sides are rounded up to multiples of 8. A
/// block at the edge repeats its last row and column. Does not wait for the GPU. Throws std::invalid_argument for wrong
/// shapes, a step of 0, overlap or unreachable memory.
template <execution_policy Policy, detail::plane_of<std::uint8_t> In, detail::output_picture Out>
  requires detail::plane_of<Out, std::int16_t>
void dct(const Policy& policy, const In& in, Out&& out, const quantization_table& steps) {
  const detail::image_call call(policy, "image::dct");
  const auto source = call.input("in", in);
  detail::transform_blocks<false>(call, source, call.output("out", out, detail::in_whole_blocks(source.shape), source),
                                  steps);
}

/// Multiplies the coefficients that `dct` makes by `steps`, transforms each block back, and adds 128. `out` is a plane
/// of bytes, whose sides round up to those of `in`. Does not wait for the GPU. Throws std::invalid_argument for wrong
/// shapes, a step of 0, overlap or unreachable memory.
template <execution_policy Policy, detail::plane_of<std::int16_t> In, detail::output_picture Out>
  requires detail::plane_of<Out, std::uint8_t>
void inverse_dct(const Policy& policy, const In& in, Out&& out, const quantization_table& steps) {
  const detail::image_call call(policy, "image::inverse_dct");
  const auto source = call.input("in", in);
  const auto target = call.output("out", out);
  detail::require_shape({call.name(), "in"}, source.shape, detail::in_whole_blocks(target.shape));
  call.require_disjoint("out", target, source);
  detail::transform_blocks<true>(call, source, target, steps);
}

}  // namespace image
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
