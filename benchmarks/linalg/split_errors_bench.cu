// The error of `precision::split`, beside SGEMM's.
#include <cmath>

#include "support/gemm_harness.cuh"

namespace weft_bench {
namespace {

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
    array<double> wide_c(c.size());
    weft::copy(weft::gpu, left, wide_a);
    weft::copy(weft::gpu, right, wide_b);
    product<double>(s, wide_a.begin(), wide_b.begin(), wide_c.begin()).by_cublas();
    return wide_c;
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
  const product<float> operands(s, a.begin(), b.begin(), c.begin());
  comparison calls{
      [operands, a, b, c] { operands.by_weft(weft::precision::split); }, {[=] { operands.by_cublas(); }}, {}};
  calls.counters = {{"error", error_of(calls.ours)}, {"peer_error", error_of(calls.peers[0])}};
  calls.agree = [error = calls.counters["error"], k = s.k] { return error < std::sqrt(k); };
  return calls;
}

}  // namespace

void add_split_error_cases() {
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

}  // namespace weft_bench
