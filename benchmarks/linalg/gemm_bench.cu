// The product of two matrices, beside cuBLAS.
#include <cmath>
#include <random>
#include <weft/views.hpp>

#include "support/gemm_harness.cuh"

namespace weft_bench {
namespace {

using weft::precision;

template <class T>
std::string element_name() {
  if constexpr (sizeof(T) == 2) {
    return std::is_same_v<T, __half> ? "half" : "bfloat16";
  } else {
    return precision_name<T>();
  }
}

template <class T, class... Precision>
comparison product_comparison(const product_shape& s, Precision... wanted) {
  const numbers<T> a(s.size_of_a() * s.count, 1);
  const numbers<T> b(s.size_of_b() * s.count, 2);
  const numbers<T> c(s.size_of_c() * s.count, 3);
  const bool in_tf32 = ((wanted == precision::tf32) || ...);
  const action ours = [=] { weft_product(s, a.data(), b.data(), c.data(), wanted...); };
  const auto agree = [=] {
    // Sums grow with the root of their length. Their roundings grow no faster than the length.
    const double rounding = std::numeric_limits<real_of<sum_of<T>>>::epsilon();
    const double tolerance = 8 * rounding * s.k + (sizeof(T) == 2 ? 0x1p-5 : in_tf32 ? 0x1p-8 : 0) * std::sqrt(s.k);
    const numbers<T> expected(s.size_of_c() * s.count, 4);
    cublas_product(s, a.data(), b.data(), expected.data(), in_tf32);
    ours();
    return nearly_equal(c.parts, expected.parts, tolerance);
  };
  return {ours, {[=] { cublas_product(s, a.data(), b.data(), c.data(), in_tf32); }}, agree};
}

template <class T>
void add_gemm(const product_shape& s, const std::string& group = "gemm") {
  const std::string batch = s.count == 1 ? "" : size_name(s.count) + " of ";
  add_case({group + "/" + batch + "gemm " + s.name() + " " + element_name<T>(), "cuBLAS"},
           [=] { return product_comparison<T>(s); });
}

void add_gemm_in(precision wanted, const product_shape& s) {
  const bool splits = wanted == precision::split;
  add_case({"gemm/gemm " + s.name() + (splits ? " float, split" : " float, tf32"), splits ? "SGEMM" : "cuBLAS"},
           [=] { return product_comparison<float>(s, wanted); });
}

// Each of m, n and k is log-uniform from 16 to 8192, and in every other shape, a multiple of 8.
template <class T>
void add_random_shapes() {
  std::mt19937_64 bits(2026);
  for (int index = 0; index < 200; ++index) {
    const auto side = [&] {
      const auto size = static_cast<int>(std::exp2(4 + 9 * static_cast<double>(bits() >> 11) * 0x1p-53));
      return index % 2 == 0 ? size : (size + 7) / 8 * 8;
    };
    const product_shape s{side(), side(), side(), {"NT"[bits() % 2], "NT"[bits() % 2]}};
    add_case({"random-shapes/" + element_name<T>() + ": " + s.name(), "cuBLAS"},
             [=] { return product_comparison<T>(s); });
  }
}

enum class input_kind : std::uint8_t { uniform, positive, scaled_lines, wide, cancelling };

// Each line of the operand is contiguous, and `k` long.
struct fill_operand {
  const float* first;
  std::int64_t k;
  input_kind kind;
  bool is_b;

  __device__ float uniform(std::int64_t index, std::uint64_t stream) const {
    return static_cast<float>(
        static_cast<double>(scramble((index + ((2 * stream + (is_b ? 1 : 0)) << 40)) * 0x9e3779b97f4a7c15) >> 11) *
            0x1p-52 -
        1);
  }

  __device__ void operator()(float& element) const {
    const std::int64_t index = &element - first;
    element = uniform(index, 0);
    if (kind == input_kind::positive) element = fabsf(element);
    if (kind == input_kind::scaled_lines) element *= exp2f(20 * uniform(index / k, 1));
    if (kind == input_kind::wide) element *= exp2f(20 * uniform(index, 1));
    if (kind == input_kind::cancelling && index % k >= k / 2)
      element = uniform(index - k / 2, 0) * (is_b ? -1 + 0x1p-12F * element : 1);
  }
};

struct magnitude_in_double {
  __host__ __device__ double operator()(float x) const { return fabsf(x); }
};

struct squared_error {
  const float* actual;
  const double* exact;
  const double* magnitudes;

  __host__ __device__ double operator()(std::int64_t i) const {
    return pow((actual[i] - exact[i]) / magnitudes[i] * 0x1p24, 2);
  }
};

comparison error_comparison(const product_shape& s, input_kind kind) {
  const array<float> a(s.size_of_a());
  const array<float> b(s.size_of_b());
  const array<float> c(s.size_of_c());
  weft::for_each(weft::gpu, a, fill_operand{a.begin(), s.k, kind, false});
  weft::for_each(weft::gpu, b, fill_operand{b.begin(), s.k, kind, true});
  const auto in_double = [&](const auto& left, const auto& right) {
    const array<double> wide_a(a.size());
    const array<double> wide_b(b.size());
    array<double> product(c.size());
    weft::copy(weft::gpu, left, wide_a);
    weft::copy(weft::gpu, right, wide_b);
    cublas_product<double>(s, wide_a.begin(), wide_b.begin(), product.begin());
    return product;
  };
  const array<double> exact = in_double(a, b);
  const array<double> magnitudes =
      in_double(weft::views::transform(a, magnitude_in_double{}), weft::views::transform(b, magnitude_in_double{}));
  const auto error_of = [&](const action& call) {
    call();
    const auto squares = weft::views::transform(weft::views::iota(c.size()),
                                                squared_error{c.begin(), exact.begin(), magnitudes.begin()});
    return std::sqrt(weft::reduce(weft::gpu, squares, 0.0) / static_cast<double>(c.size()));
  };
  comparison calls{[=] { weft_product<float>(s, a.begin(), b.begin(), c.begin(), precision::split); },
                   {[=] { cublas_product<float>(s, a.begin(), b.begin(), c.begin()); }},
                   {}};
  calls.counters = {{"error", error_of(calls.ours)}, {"peer_error", error_of(calls.peers[0])}};
  calls.agree = [error = calls.counters["error"], k = s.k] { return error < std::sqrt(k); };
  return calls;
}

void add_split_errors() {
  const std::pair<input_kind, std::string> kinds[] = {{input_kind::uniform, "Uniform"},
                                                      {input_kind::positive, "Positive"},
                                                      {input_kind::scaled_lines, "Scaled lines"},
                                                      {input_kind::wide, "Wide exponents"},
                                                      {input_kind::cancelling, "Cancelling"}};
  for (const auto& [kind, name] : kinds) {
    for (const int k : {16, 128, 1024, 8192, 1 << 16, 1 << 20}) {
      const int side = k <= 8192 ? 8192 : k < (1 << 20) ? 2048 : 512;
      add_case({"split-errors/" + name + ", " + std::to_string(k), "SGEMM"},
               [=, kind = kind] { return error_comparison({side, side, k, "TN"}, kind); });
    }
  }
}

}  // namespace

void add_gemm_cases() {
  constexpr int n = 4096;
  add_gemm<float>({n, n, n}, "core");

  for (const int side : {512, 1024, n, 4097, 8192}) add_gemm<__nv_bfloat16>({side, side, side});
  for (const char* ops : {"NT", "TN"}) add_gemm<__nv_bfloat16>({n, n, n, ops});
  add_gemm<__nv_bfloat16>({8192, 8192, 512});
  for (const int side : {n, 8192}) add_gemm<__half>({side, side, side});
  for (const char* ops : {"NN", "TN"}) add_gemm_in(precision::tf32, {n, n, n, ops});
  for (const int side : {1024, 2048, n, 8192}) add_gemm_in(precision::split, {side, side, side});

  for (const int side : {127, 512, 1024, 1501, n}) add_gemm<double>({side, side, side});
  add_gemm<std::complex<float>>({n, n, n});
  add_gemm<std::complex<double>>({n, n, n});
  for (const char* ops : {"NT", "TN"}) add_gemm<float>({n, n, n, ops});
  for (const int side : {127, 256, 512, 1024, 1501, 4097, 8192}) add_gemm<float>({side, side, side});
  add_gemm<float>({8192, 8192, 64});
  add_gemm<float>({8192, 16, 8192});
  add_gemm<float>({32, 32, 1 << 20});
  for (const int side : {7, 8, 16, 24, 32, 128}) add_gemm<float>({side, side, side, "NN", (1 << 26) / (side * side)});
  for (const int side : {16, 64}) add_gemm<__nv_bfloat16>({side, side, side, "NN", (1 << 26) / (side * side)});

  add_random_shapes<float>();
  add_random_shapes<double>();
  add_random_shapes<__nv_bfloat16>();
  add_split_errors();
}

}  // namespace weft_bench
