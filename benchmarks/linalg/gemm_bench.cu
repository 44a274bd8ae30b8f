// The product of two matrices, beside cuBLAS.
#include "support/gemm_harness.cuh"

namespace weft_bench {
namespace {

template <class T>
std::string element_name() {
  if constexpr (sizeof(T) == 2) {
    return std::is_same_v<T, __half> ? "half" : "bfloat16";
  } else {
    return precision_name<T>();
  }
}

template <class T>
void add_gemm(const product_shape& s, const std::string& group = "gemm") {
  add_case({group + "/gemm " + s.name() + " " + element_name<T>(), "cuBLAS"}, [=] { return product_comparison<T>(s); });
}

product_shape draw_product(draws& random, bool is_batch) {
  const auto [m, n, k, count] = draw_sides<4>(random, [=](const auto& sides) {
    const auto [rows, cols, depth, batch] = sides;
    const double members = is_batch ? batch : 1;
    const double elements = std::max({1.0 * rows * cols, 1.0 * rows * depth, 1.0 * cols * depth});
    return batch > 1 && members * elements <= max_swept_elements && members * rows * cols * depth <= max_swept_products;
  });
  return {m,
          n,
          k,
          {random.letter("NT"), random.letter("NT")},
          is_batch ? count : 1,
          is_batch && random.chance(0.4),
          is_batch && random.chance(0.2),
          random.chance(0.25)};
}

void sweep_products(const sweep_info& info, bool is_batch) {
  add_to_sweep(info, [=](draws& random) {
    return random.with_one_of<__half, __nv_bfloat16, float, double, std::complex<float>, std::complex<double>>(
        [&]<class T>(T /*zero*/) {
          const product_shape s = draw_product(random, is_batch);
          return drawn_case{s.name() + " " + element_name<T>(), [=] { return product_comparison<T>(s); }};
        });
  });
}

void add_thin_cases() {
  const std::string group = "thin-products";
  add_gemm<float>({1, 1, 4096, "TN", 4096}, group);
  add_gemm<float>({16, 1 << 22, 16}, group);
  add_gemm<float>({32, 32, 1 << 20}, group);
  add_gemm<float>({8, 8, 8, "NN", 1 << 20}, group);
  add_gemm<__half>({2048, 16, 2048, "NN", 256, true, true}, group);
  add_gemm<__half>({512, 512, 512, "NN", 64, true}, group);
  add_gemm<__half>({3, 3, 1 << 22, "NT"}, group);
  add_gemm<__half>({8, 8192, 8192, "NT"}, group);
  add_gemm<__half>({32, 32, 2048, "TN", 4096}, group);
  add_gemm<std::complex<float>>({2048, 1, 2048, "TN", 256, false, true}, group);
}

}  // namespace

void add_gemm_cases() {
  constexpr int n = 4096;
  add_gemm<float>({n, n, n}, "core");
  for (const int side : {1024, n, 4097, 8192}) add_gemm<__nv_bfloat16>({side, side, side});
  add_gemm<__nv_bfloat16>({8192, 8192, 512});
  add_gemm<__half>({n, n, n, "TN"});
  const product_shape square{n, n, n, "TN"};
  add_case({"gemm/gemm " + square.name() + " float, tf32", "cuBLAS"},
           [=] { return product_comparison<float>(square, weft::precision::tf32); });
  for (const int side : {1024, 8192}) add_gemm<float>({side, side, side});
  for (const int side : {1024, n}) add_gemm<double>({side, side, side});
  add_gemm<std::complex<float>>({n, n, n});
  add_gemm<std::complex<double>>({n, n, n});
  add_thin_cases();
  sweep_products({"gemm", "single", 280, "cuBLAS"}, false);
  sweep_products({"Batched gemm", "batch", 180, "cuBLAS"}, true);
}

}  // namespace weft_bench
