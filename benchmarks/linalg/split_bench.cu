// The speed and the error of `precision::split`, beside those of cuBLAS's plain product.
#include <cmath>
#include <limits>

#include "support/product_error.cuh"

namespace weft_bench {
namespace {

enum class input_kind : std::uint8_t { uniform, positive, scaled_lines, wide, cancelling };

// Each line of the operand is contiguous, and `k` long.
template <class T>
struct fill_operand {
  const T* first;
  std::int64_t k;
  input_kind kind;
  bool is_b;
  T unit;

  __device__ T uniform(std::int64_t index, std::uint64_t stream) const {
    const std::uint64_t bits = scramble((index + ((2 * stream + (is_b ? 1 : 0)) << 40)) * 0x9e3779b97f4a7c15);
    return static_cast<T>(static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63);
  }

  __device__ void operator()(T& element) const {
    const std::int64_t index = &element - first;
    element = uniform(index, 0);
    if (kind == input_kind::positive) element = fabs(element);
    if (kind == input_kind::scaled_lines) element *= exp2(20 * uniform(index / k, 1));
    if (kind == input_kind::wide) element *= exp2(20 * uniform(index, 1));
    if (kind == input_kind::cancelling && index % k >= k / 2)
      element = uniform(index - k / 2, 0) * (is_b ? -1 + element / 4096 : 1);
    element *= unit;
  }
};

template <class T>
comparison error_comparison(const product_shape& s, input_kind kind, std::array<T, 2> units) {
  const array<T> a(s.size_of_a());
  const array<T> b(s.size_of_b());
  const array<T> c(s.size_of_c());
  weft::for_each(weft::gpu, a, fill_operand<T>{a.begin(), s.k, kind, false, units[0]});
  weft::for_each(weft::gpu, b, fill_operand<T>{b.begin(), s.k, kind, true, units[1]});
  const product<T> operands(s, a.begin(), b.begin(), c.begin());
  const auto error_of = [&](const action& call) {
    return relative_error(call, s, a, b, c) / (std::numeric_limits<T>::epsilon() / 2);
  };
  const action ours = [=] {
    weft::blas::gemm(weft::gpu, col_major, weft_op('T'), weft_op('N'), s.m, s.n, s.k, 1, a.begin(), s.k, b.begin(), s.k,
                     0, c.begin(), s.m, weft::precision::split);
  };
  const action peer = [=] {
    scalars<T> given = scalars<T>::on_device();
    given.alpha = given.one;
    operands.by_cublas(given);
  };
  comparison calls{ours, {peer}, {}};
  calls.counters = {{"error", error_of(ours)}, {"peer_error", error_of(peer)}};
  calls.agree = [error = calls.counters["error"], k = s.k] { return error < std::sqrt(k); };
  return calls;
}

template <class T>
void add_errors(const std::string& group, const std::vector<product_shape>& shapes, std::array<T, 2> units = {1, 1}) {
  const std::pair<input_kind, std::string> kinds[] = {{input_kind::uniform, "Uniform"},
                                                      {input_kind::positive, "Positive"},
                                                      {input_kind::scaled_lines, "Scaled lines"},
                                                      {input_kind::wide, "Wide exponents"},
                                                      {input_kind::cancelling, "Cancelling"}};
  for (const auto& [kind, name] : kinds) {
    for (const product_shape& s : shapes) {
      add_case({std::string(group).append("/").append(name).append(", ").append(std::to_string(s.k)), "cuBLAS",
                clock::device, 1, 0},
               [=, kind = kind] { return error_comparison<T>(s, kind, units); });
    }
  }
}

template <class T>
void add_speed(const product_shape& s) {
  add_case({"split/gemm " + s.name() + " " + precision_name<T>(), "cuBLAS", clock::device, 5},
           [=] { return product_comparison<T>(s, weft::precision::split); });
}

}  // namespace

void add_split_cases() {
  for (const int side : {1024, 4096, 8192}) add_speed<float>({side, side, side});
  for (const int side : {2048, 4096, 8192}) add_speed<double>({side, side, side});
  add_speed<double>({8192, 8192, 1024});
  for (const int side : {1024, 2048, 8192}) add_speed<std::complex<float>>({side, side, side});
  for (const int side : {1024, 2048, 8192}) add_speed<std::complex<double>>({side, side, side});

  const auto square = [](int side, int k) { return product_shape{side, side, k, "TN"}; };
  add_errors<float>("split-errors", {square(8192, 16), square(8192, 128), square(8192, 1024), square(8192, 8192),
                                     square(2048, 1 << 16), square(512, 1 << 20)});
  const std::vector shapes{square(8192, 2048), square(8192, 8192), square(4096, 1 << 15)};
  add_errors<double>("double-errors", shapes);
  add_errors<double>("double-errors-in-units", shapes, {3e-140, 7e90});
}

}  // namespace weft_bench
