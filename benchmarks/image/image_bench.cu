// Image primitives on noise, beside the fastest single call of NPP that does the same, with its buffers allocated
// beforehand.
#include <nppi.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>
#include <weft/image.hpp>

#include "../../examples/video_frame.hpp"
#include "support/harness.cuh"

namespace weft_bench {
namespace {

namespace image = weft::image;
using byte = std::uint8_t;

constexpr int picture_side = 8192;
constexpr NppiSize whole_picture{picture_side, picture_side};
constexpr auto replicate = NPP_BORDER_REPLICATE;

void require_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP's status is " + std::to_string(status));
}

NppStreamContext npp() {
  static const NppStreamContext context = [] {
    cudaDeviceProp gpu{};
    require(cudaGetDeviceProperties(&gpu, 0));
    return NppStreamContext{nullptr,
                            0,
                            gpu.multiProcessorCount,
                            gpu.maxThreadsPerMultiProcessor,
                            gpu.maxThreadsPerBlock,
                            gpu.sharedMemPerBlock,
                            gpu.major,
                            gpu.minor,
                            0,
                            0};
  }();
  return context;
}

// A picture with no gaps between its rows.
template <class T, int Channels = 1>
struct dense_picture {
  explicit dense_picture(NppiSize size = whole_picture, std::uint64_t seed = 1)
      : size(size), numbers(array<T>::random(std::int64_t{size.width} * size.height * Channels, seed, 0, 0)) {}

  [[nodiscard]] T* data() const { return numbers.begin(); }
  [[nodiscard]] int pitch() const { return size.width * Channels * static_cast<int>(sizeof(T)); }
  [[nodiscard]] NppiRect all() const { return {0, 0, size.width, size.height}; }
  [[nodiscard]] auto view(T* first) const {
    return image::pitched(reinterpret_cast<image::pixel<T, Channels>*>(first), size.height, size.width, pitch());
  }
  [[nodiscard]] auto view() const { return view(data()); }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> copy(numbers.size());
    require(cudaMemcpy(copy.data(), data(), numbers.bytes(), cudaMemcpyDefault));
    return copy;
  }

  NppiSize size;
  array<T> numbers;
};

// The last peer gives the answer. Where it rounds in another way, the two may be `tolerance` apart.
template <class T, int Channels>
comparison beside_npp(const action& ours, const std::vector<action>& peers, const dense_picture<T, Channels>& out,
                      double tolerance = 0) {
  const auto agree = [=] {
    const auto result_of = [&](const action& call) {
      array<double> result(out.numbers.size());
      require(cudaMemset(out.data(), 0, out.numbers.bytes()));
      call();
      weft::copy(weft::gpu, out.numbers, result);
      return result;
    };
    return nearly_equal(result_of(ours), result_of(peers.back()), tolerance);
  };
  return {ours, peers, agree};
}

// Where NPP's answer is not the same, as in its resizes, whose pixels' centres lie elsewhere, weft's is compared with
// that of its host code. The tests compare that with OpenCV.
template <class T, int Channels, class Call, class... Inputs>
comparison checked_on_host(const Call& call, const action& peer, const dense_picture<T, Channels>& out,
                           const Inputs&... inputs) {
  const action ours = [=] { call(weft::gpu, out.view(), inputs.view()...); };
  const auto agree = [=] {
    ours();
    std::vector<T> expected(out.numbers.size());
    call(weft::seq, out.view(expected.data()), inputs.view(inputs.to_host().data())...);
    return out.to_host() == expected;
  };
  return {ours, {peer}, agree};
}

// Calls one of NPP's filters that have a border, with its own arguments after the usual ones.
template <class Filter, class In, class Out, class... Arguments>
action bordered_call(Filter filter, const In& in, const Out& out, Arguments... arguments) {
  const auto plain = [](const auto& argument) {
    if constexpr (requires { argument.begin(); }) {
      return argument.begin();
    } else {
      return argument;
    }
  };
  return [=] {
    require_npp(
        filter(in.data(), in.pitch(), in.size, {0, 0}, out.data(), out.pitch(), out.size, plain(arguments)..., npp()));
  };
}

array<float> on_gpu(const std::vector<float>& values) {
  const array<float> copy(std::ssize(values));
  require(cudaMemcpy(copy.begin(), values.data(), copy.bytes(), cudaMemcpyDefault));
  return copy;
}

template <int Channels, class Fixed, class Advanced>
comparison gaussian_comparison(NppiSize size, int radius, NppiMaskSize mask, Fixed fixed, Advanced advanced) {
  const dense_picture<byte, Channels> in(size);
  const dense_picture<byte, Channels> out(size);
  const double sigma = radius / 2.5;
  std::vector<float> weights;
  double total = 0;
  for (int i = -radius; i <= radius; ++i) total += weights.emplace_back(std::exp(-i * i / (2 * sigma * sigma)));
  for (float& weight : weights) weight = static_cast<float>(weight / total);
  return beside_npp([=] { image::gaussian(weft::gpu, in.view(), out.view(), radius, sigma); },
                    {bordered_call(fixed, in, out, mask, replicate),
                     bordered_call(advanced, in, out, 2 * radius + 1, on_gpu(weights), replicate)},
                    out, 2);
}

// For 5 x 5 grey pixels, NPP 13.0's call that takes weights gets about a quarter of them wrong.
comparison small_gray_gaussian(NppiSize size, bool takes_weights) {
  const dense_picture<byte> in(size);
  const dense_picture<byte> out(size);
  const action peer = takes_weights
                          ? bordered_call(nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, in, out, 5,
                                          on_gpu({0.0625, 0.25, 0.375, 0.25, 0.0625}), replicate)
                          : bordered_call(nppiFilterGaussBorder_8u_C1R_Ctx, in, out, NPP_MASK_SIZE_5_X_5, replicate);
  return checked_on_host([](const auto& ex, auto to, auto from) { image::gaussian(ex, from, to, 2); }, peer, out, in);
}

comparison rgb_gaussian(NppiSize size) {
  return gaussian_comparison<3>(size, 2, NPP_MASK_SIZE_5_X_5, nppiFilterGaussBorder_8u_C3R_Ctx,
                                nppiFilterGaussAdvancedBorder_8u_C3R_Ctx);
}

NppiSize mask_of(int radius) { return {2 * radius + 1, 2 * radius + 1}; }

comparison box_comparison(int radius) {
  const dense_picture<byte> in;
  const dense_picture<byte> out;
  int bytes = 0;
  require_npp(nppiFilterBoxBorderAdvancedGetDeviceBufferSize(in.size, 1, &bytes));
  const NppiPoint anchor{radius, radius};
  return beside_npp([=] { image::box(weft::gpu, in.view(), out.view(), radius); },
                    {bordered_call(nppiFilterBoxBorderAdvanced_8u_C1R_Ctx, in, out, mask_of(radius), anchor, replicate,
                                   array<byte>(bytes)),
                     bordered_call(nppiFilterBoxBorder_8u_C1R_Ctx, in, out, mask_of(radius), anchor, replicate)},
                    out, 1);
}

comparison dilate_comparison(int radius) {
  const dense_picture<byte> in;
  const dense_picture<byte> out;
  const array<byte> ones(std::int64_t{2 * radius + 1} * (2 * radius + 1));
  weft::fill(weft::gpu, ones, 1);
  const NppiPoint anchor{radius, radius};
  return beside_npp([=] { image::dilate(weft::gpu, in.view(), out.view(), radius); },
                    {bordered_call(nppiFilterMaxBorder_8u_C1R_Ctx, in, out, mask_of(radius), anchor, replicate),
                     bordered_call(nppiDilateBorder_8u_C1R_Ctx, in, out, ones, mask_of(radius), anchor, replicate)},
                    out);
}

// NPP's call without a border reads a padded picture, which is not timed.
comparison median_comparison(int radius) {
  const dense_picture<byte> in;
  const dense_picture<byte> out;
  const dense_picture<byte> padded({picture_side + 512, picture_side + 2 * radius});
  image::pad(weft::gpu, in.view(), padded.view(), {radius, radius, 256, 256});
  const NppiPoint anchor{radius, radius};
  Npp32u bytes = 0;
  Npp32u border_bytes = 0;
  require_npp(nppiFilterMedianGetBufferSize_8u_C1R_Ctx(in.size, mask_of(radius), &bytes, npp()));
  require_npp(
      nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx(in.size, mask_of(radius), &border_bytes, replicate, npp()));
  const array<byte> buffer(std::max(bytes, border_bytes));
  const action without_border = [=] {
    require_npp(nppiFilterMedian_8u_C1R_Ctx(padded.data() + std::int64_t{radius} * padded.pitch() + 256, padded.pitch(),
                                            out.data(), out.pitch(), out.size, mask_of(radius), anchor, buffer.begin(),
                                            npp()));
  };
  std::vector<action> peers{without_border};
  // The call with a border reads out of bounds with a large window on a picture of this size.
  if (radius <= 2)
    peers.insert(peers.begin(),
                 bordered_call(nppiFilterMedianBorder_8u_C1R_Ctx, in, out, mask_of(radius), anchor, buffer, replicate));
  return beside_npp([=] { image::median(weft::gpu, in.view(), out.view(), radius); }, peers, out);
}

comparison sobel_comparison() {
  const dense_picture<byte> in;
  const dense_picture<std::int16_t> out;
  return beside_npp([=] { image::sobel(weft::gpu, in.view(), out.view(), 0, 1); },
                    {bordered_call(nppiFilterSobelHorizBorder_8u16s_C1R_Ctx, in, out, NPP_MASK_SIZE_3_X_3, replicate)},
                    out);
}

// NPP flips the weights, so these are symmetric.
comparison filter_comparison() {
  const dense_picture<float> in;
  const dense_picture<float> out;
  std::vector<float> values(25);
  for (int i = 0; i < 25; ++i) values[i] = static_cast<float>(std::abs(i - 12) % 5) / 50;
  const array<float> weights = on_gpu(values);
  return beside_npp(
      [=] {
        image::filter(weft::gpu, in.view(), out.view(), image::pitched(weights.begin(), 5, 5, 5 * sizeof(float)));
      },
      {bordered_call(nppiFilterBorder_32f_C1R_Ctx, in, out, weights, mask_of(2), NppiPoint{2, 2}, replicate)}, out,
      1e-5);
}

comparison integral_comparison() {
  const dense_picture<byte> in;
  const dense_picture<std::uint32_t> out({picture_side + 1, picture_side + 1});
  const action peer = [=] {
    require_npp(nppiIntegral_8u32s_C1R_Ctx(in.data(), in.pitch(), reinterpret_cast<Npp32s*>(out.data()), out.pitch(),
                                           in.size, 0, npp()));
  };
  return beside_npp([=] { image::integral(weft::gpu, in.view(), out.view()); }, {peer}, out);
}

void resize_by_npp(const dense_picture<byte, 3>& in, const dense_picture<byte, 3>& out) {
  require_npp(nppiResize_8u_C3R_Ctx(in.data(), in.pitch(), in.size, in.all(), out.data(), out.pitch(), out.size,
                                    out.all(), NPPI_INTER_LINEAR, npp()));
}

comparison resize_comparison() {
  const dense_picture<byte, 3> in;
  const dense_picture<byte, 3> out({5000, 5000});
  return checked_on_host([](const auto& ex, auto to, auto from) { image::resize(ex, from, to); },
                         [=] { resize_by_npp(in, out); }, out, in);
}

struct nv12_frame {
  explicit nv12_frame(NppiSize size) : luma(size), chroma({size.width / 2, size.height / 2}, 2) {
    image::threshold(weft::gpu, luma.view(), luma.view(), 235, 0, image::threshold_kind::truncate);
    image::transform(weft::gpu, luma.view(), luma.view(), at_least_black{});
  }

  struct at_least_black {
    __device__ byte operator()(byte level) const { return level < 16 ? 16 : level; }
  };

  // The usual call has other constants than BT.709, but it is the same work, and faster.
  void convert_by_npp(const dense_picture<byte, 3>& out,
                      decltype(nppiNV12ToRGB_8u_P2C3R_Ctx)* call = nppiNV12ToRGB_8u_P2C3R_Ctx) const {
    const byte* const planes[] = {luma.data(), chroma.data()};
    require_npp(call(planes, luma.pitch(), out.data(), out.pitch(), out.size, npp()));
  }

  dense_picture<byte> luma;
  dense_picture<byte, 2> chroma;
};

comparison nv12_comparison() {
  const nv12_frame frame(whole_picture);
  const dense_picture<byte, 3> out;
  const action ours = [=] {
    image::convert_color(weft::gpu, image::views::nv12(frame.luma.view(), frame.chroma.view()), out.view(),
                         image::color::bt709, image::color::rgb);
  };
  return beside_npp(
      ours, {[=] { frame.convert_by_npp(out); }, [=] { frame.convert_by_npp(out, nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx); }},
      out, 2);
}

comparison gray_comparison() {
  const dense_picture<byte, 3> in;
  const dense_picture<byte> out;
  const action peer = [=] {
    require_npp(nppiRGBToGray_8u_C3C1R_Ctx(in.data(), in.pitch(), out.data(), out.pitch(), in.size, npp()));
  };
  return beside_npp(
      [=] { image::convert_color(weft::gpu, in.view(), out.view(), image::color::rgb, image::color::gray); }, {peer},
      out, 1);
}

comparison frame_comparison(NppiSize size) {
  const nv12_frame frame({3840, 2160});
  const dense_picture<byte, 3> rgb(frame.luma.size);
  const dense_picture<byte, 3> resized(size);
  const dense_picture<float, 3> floats(size);
  const dense_picture<float> planes({size.width, 3 * size.height});
  const action peer = [=] {
    const std::int64_t area = std::int64_t{size.width} * size.height;
    float twist[3][4] = {};
    for (int c = 0; c < 3; ++c) {
      twist[c][c] = video::factors[c];
      twist[c][3] = video::offsets[c];
    }
    float* const targets[] = {planes.data(), planes.data() + area, planes.data() + 2 * area};
    frame.convert_by_npp(rgb);
    resize_by_npp(rgb, resized);
    require_npp(nppiConvert_8u32f_C3R_Ctx(resized.data(), resized.pitch(), floats.data(), floats.pitch(), size, npp()));
    require_npp(nppiColorTwist_32f_C3IR_Ctx(floats.data(), floats.pitch(), size, twist, npp()));
    require_npp(nppiCopy_32f_C3P3R_Ctx(floats.data(), floats.pitch(), targets, planes.pitch(), size, npp()));
  };
  const auto call = [](const auto& ex, auto to, auto luma, auto chroma) {
    video::preprocess(ex, luma, chroma, image::batch(to, 3));
  };
  return checked_on_host(call, peer, planes, frame.luma, frame.chroma);
}

// NPP's labels are not consecutive. The call that makes them so is not timed.
comparison label_comparison(int blur_radius) {
  const dense_picture<byte> noise;
  const dense_picture<byte> in;
  const dense_picture<std::uint32_t> out;
  image::box(weft::gpu, noise.view(), in.view(), blur_radius);
  image::threshold(weft::gpu, in.view(), in.view(), 127, 255);
  int bytes = 0;
  require_npp(nppiLabelMarkersUFGetBufferSize_32u_C1R(in.size, &bytes));
  const action peer = [=, buffer = array<byte>(bytes)] {
    require_npp(nppiLabelMarkersUF_8u32u_C1R_Ctx(in.data(), in.pitch(), out.data(), out.pitch(), in.size, nppiNormInf,
                                                 buffer.begin(), npp()));
  };
  const auto call = [count = array<int>(1)]<class Policy>(const Policy& ex, auto to, auto from) {
    int on_host = 0;
    image::label(ex, from, to, weft::into(std::is_same_v<Policy, weft::seq_policy> ? &on_host : count.begin()));
  };
  return checked_on_host(call, peer, out, in);
}

}  // namespace

void add_image_cases() {
  const auto add = [](const std::string& name, const std::function<comparison()>& prepare) {
    add_case({.name = "images/" + name, .peer = "NPP", .min_samples = 5}, prepare);
  };
  add("Gaussian 5 × 5", [] { return small_gray_gaussian(whole_picture, false); });
  add("Gaussian 5 × 5, beside NPP's wrong call", [] { return small_gray_gaussian(whole_picture, true); });
  add("Gaussian 15 × 15", [] {
    return gaussian_comparison<1>(whole_picture, 7, NPP_MASK_SIZE_15_X_15, nppiFilterGaussBorder_8u_C1R_Ctx,
                                  nppiFilterGaussAdvancedBorder_8u_C1R_Ctx);
  });
  add("Gaussian 5 × 5, RGB", [] { return rgb_gaussian(whole_picture); });
  add("Gaussian 5 × 5, RGB, 4001 × 3001", [] { return rgb_gaussian({4001, 3001}); });
  add("Gaussian 5 × 5, 1920 × 1080", [] { return small_gray_gaussian({1920, 1080}, false); });
  add("Sobel 3 × 3, to 16 bits", sobel_comparison);
  add("filter 5 × 5, float", filter_comparison);
  add("box 31 × 31", [] { return box_comparison(15); });
  add("dilate 3 × 3", [] { return dilate_comparison(1); });
  add("dilate 15 × 15", [] { return dilate_comparison(7); });
  add("median 3 × 3", [] { return median_comparison(1); });
  add("median 5 × 5", [] { return median_comparison(2); });
  add("median 15 × 15", [] { return median_comparison(7); });
  add("integral image", integral_comparison);
  add("bilinear, RGB, to 5000 × 5000", resize_comparison);
  add("NV12 to RGB", nv12_comparison);
  add("RGB to grey", gray_comparison);
  add("components of noise", [] { return label_comparison(0); });
  add("components of blobs", [] { return label_comparison(8); });
  add("4K NV12 to normalised planes of 640 × 640", [] { return frame_comparison({640, 640}); });
  add("4K NV12 to normalised planes of 1920 × 1080", [] { return frame_comparison({1920, 1080}); });
}

}  // namespace weft_bench
