// Products of int8 and FP8, and linear layers with small batches, beside cuBLASLt. It has these only in the form TN.
#include <cmath>
#include <stdexcept>
#include <weft/matrix.hpp>

#include "support/product_error.cuh"

namespace weft_bench {
namespace {

using fp8 = __nv_fp8_e4m3;
using bfloat16 = __nv_bfloat16;

template <class T, class Out>
struct narrow_product {
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;
  static constexpr Sum one = 1;
  static constexpr Sum zero = 0;
  product_shape s;
  array<T> a = array<T>::random(s.size_of_a(), 1);
  array<T> b = array<T>::random(s.size_of_b(), 2);
  array<Out> c = array<Out>(s.size_of_c());
  lt_product described{s, std::is_integral_v<T> ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, cuda_type<Sum>, cuda_type<T>,
                       cuda_type<Out>};

  template <class... Options>
  void by_weft(const Options&... options) const {
    weft::blas::gemm(weft::gpu, col_major, weft_op('T'), weft_op('N'), s.m, s.n, s.k, 1, a.begin(), s.k, b.begin(), s.k,
                     0, c.begin(), s.m, options...);
  }

  [[nodiscard]] comparison beside_cublas(const action& ours) {
    const auto best = described.best(&one, a.begin(), b.begin(), &zero, c.begin());
    if (!best) throw std::runtime_error("cuBLASLt has no kernel for " + s.name());
    const auto agree = [ours, peer = *best, c = c, k = s.k] {
      const array<Out> expected(c.size());
      peer();
      weft::copy(weft::gpu, c, expected);
      require(cudaMemset(c.begin(), 0, c.bytes()));
      ours();
      return nearly_equal(c, expected, 0x1p-8 * std::sqrt(k), 0x1p-6);
    };
    return {ours, {*best}, agree};
  }
};

template <class T, class Out>
comparison plain_comparison(const product_shape& s) {
  narrow_product<T, Out> p{s};
  comparison calls = p.beside_cublas([p] { p.by_weft(); });
  if constexpr (!std::is_integral_v<T>) {
    const auto error_of = [&](const action& call) { return relative_error(call, s, p.a, p.b, p.c) * 0x1p24; };
    calls.counters = {{"error", error_of(calls.ours)}, {"peer_error", error_of(calls.peers[0])}};
  }
  return calls;
}

// A factor for each line, or with `in_blocks` for each 128 x 128 of the weights a and each 128 of a column of b.
comparison scaled_comparison(const product_shape& s, bool in_blocks) {
  narrow_product<fp8, bfloat16> p{s};
  const auto filled = [](std::int64_t rows, std::int64_t cols, float value) {
    auto factors = std::make_shared<weft::device_matrix<float>>(rows, cols);
    weft::fill(weft::gpu, *factors, value);
    return factors;
  };
  const auto of_a = filled(in_blocks ? s.m / 128 : s.m, in_blocks ? s.k / 128 : 1, 0.5F);
  const auto of_b = filled(in_blocks ? s.k / 128 : 1, s.n, 1.5F);
  p.described.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, of_a->data());
  p.described.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, of_b->data());
  p.described.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
                  in_blocks ? CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F : CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  p.described.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
                  in_blocks ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F : CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  return p.beside_cublas([=] { p.by_weft(weft::linalg::scales(*of_a, *of_b)); });
}

// With the approximation of GELU that cuBLASLt has.
struct bias_and_gelu {
  const bfloat16* bias;

  __device__ float operator()(std::int64_t row, std::int64_t /*col*/, float value) const {
    const float x = value + static_cast<float>(bias[row]);
    float tangent = x * (0.79788456F + 0.035677408F * x * x);
    asm("tanh.approx.f32 %0, %0;" : "+f"(tangent));  // clang lacks __tanhf
    return x / 2 * (1 + tangent);
  }
};

template <class T>
comparison layer_comparison(const product_shape& s) {
  narrow_product<T, bfloat16> p{s};
  const auto bias = array<bfloat16>::random(s.m, 3);
  p.described.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
  p.described.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.begin());
  return p.beside_cublas([=] { p.by_weft(weft::linalg::epilogue{bias_and_gelu{bias.begin()}}); });
}

// The sides that cuBLASLt needs to be multiples of 16 are.
drawn_case draw_narrow_product(draws& random) {
  const auto [m, n, k] = draw_sides<3>(random, [](const auto& sides) {
    const double rows = sides[0] + 15.0;
    const double depth = sides[2] + 15.0;
    return std::max({rows * sides[1], rows * depth, sides[1] * depth}) <= max_swept_elements &&
           rows * sides[1] * depth <= max_swept_products;
  });
  const product_shape s{(m + 15) / 16 * 16, n, (k + 15) / 16 * 16, "TN"};
  if (random.chance(0.5)) return {s.name() + " int8", [=] { return plain_comparison<std::int8_t, std::int32_t>(s); }};
  return {s.name() + " FP8", [=] { return plain_comparison<fp8, bfloat16>(s); }};
}

}  // namespace

void add_narrow_cases() {
  const auto add = [](const std::string& name, const std::function<comparison()>& prepare) {
    add_case({name, "cuBLASLt"}, prepare);
  };
  for (const int side : {4096, 8192}) {
    const product_shape s{side, side, side, "TN"};
    const std::string name = "narrow/" + std::to_string(side) + "³ ";
    add(name + "int8 to int32", [=] { return plain_comparison<std::int8_t, std::int32_t>(s); });
    add(name + "FP8 to bfloat16", [=] { return plain_comparison<fp8, bfloat16>(s); });
    add(name + "FP8, scaled by lines", [=] { return scaled_comparison(s, false); });
    add(name + "FP8, scaled by blocks", [=] { return scaled_comparison(s, true); });
  }
  for (const int batch : {1, 8, 16, 32, 64, 100, 128}) {
    const product_shape s{14336, batch, 4096, "TN"};
    add("linear-layers/bfloat16, " + std::to_string(batch), [=] { return layer_comparison<bfloat16>(s); });
    add("linear-layers/FP8, " + std::to_string(batch), [=] { return layer_comparison<fp8>(s); });
  }
  for (const int k : {4096, 8192}) {
    add("fp8-errors/To bfloat16, " + std::to_string(k),
        [=] { return plain_comparison<fp8, bfloat16>({k, k, k, "TN"}); });
    add("fp8-errors/To float, " + std::to_string(k), [=] { return plain_comparison<fp8, float>({k, k, k, "TN"}); });
  }
  add_to_sweep({"int8 and FP8 gemm", "single", 100, "cuBLASLt"}, draw_narrow_product);
}

}  // namespace weft_bench
