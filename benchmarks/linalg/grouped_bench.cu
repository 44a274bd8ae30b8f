// Grouped products, beside cuBLAS's grouped call and its batch of even groups.
#include <cmath>

#include "support/gemm_harness.cuh"

namespace weft_bench {
namespace {

using T = __nv_bfloat16;
constexpr int groups = 64;

// Row-major rows times transposed weights, which cuBLAS sees as TN.
struct expert_product {
  expert_product(int mean_rows, int n, int k) : rows(groups * mean_rows), n(n), k(k) {
    // Each group has from none to twice the mean, and a few have nearly none.
    std::vector<double> sums{0};
    for (int group = 0; group < groups; ++group) sums.push_back(sums.back() + group * 37 % groups);
    for (const double sum : sums) starts.push_back(static_cast<int>(std::lround(sum / sums.back() * rows)));
    require(cudaMemcpy(offsets.begin(), starts.data(), offsets.bytes(), cudaMemcpyDefault));
  }

  void by_weft() const {
    weft::blas::gemm_grouped(weft::gpu, weft::layout::row_major, weft_op('N'), weft_op('T'), rows, n, k, 1,
                             inputs.begin(), k, weights.begin(), k, std::int64_t{n} * k, 0, outputs.begin(), n,
                             offsets.begin(), groups);
  }

  // cuBLAS needs the sizes on the host, which is not timed.
  [[nodiscard]] action by_cublas() const {
    std::vector<int> sizes;
    std::array<std::vector<T*>, 3> addresses;
    for (int group = 0; group < groups; ++group) {
      const std::int64_t first = starts[group];
      if (starts[group + 1] == first) continue;
      sizes.push_back(starts[group + 1] - starts[group]);
      addresses[0].push_back(weights.begin() + std::int64_t{group} * n * k);
      addresses[1].push_back(inputs.begin() + first * k);
      addresses[2].push_back(outputs.begin() + first * n);
    }
    const auto count = static_cast<int>(sizes.size());
    const std::array pointers{array<void*>(count), array<void*>(count), array<void*>(count)};
    for (std::size_t i = 0; i < pointers.size(); ++i)
      require(cudaMemcpy(static_cast<void*>(pointers.at(i).begin()), static_cast<const void*>(addresses.at(i).data()),
                         pointers.at(i).bytes(), cudaMemcpyDefault));
    const auto each = [=](auto value) { return std::vector(count, value); };
    return [=, trans = each(CUBLAS_OP_T), plain = each(CUBLAS_OP_N), ns = each(n), ks = each(k), alphas = each(1.0F),
            betas = each(0.0F), ones = each(1)] {
      require(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
      require(cublasGemmGroupedBatchedEx(
          cublas(), trans.data(), plain.data(), ns.data(), sizes.data(), ks.data(), alphas.data(), pointers[0].begin(),
          cuda_type<T>, ks.data(), pointers[1].begin(), cuda_type<T>, ks.data(), betas.data(), pointers[2].begin(),
          cuda_type<T>, ns.data(), count, ones.data(), CUBLAS_COMPUTE_32F));
      require(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_DEVICE));
    };
  }

  int rows;
  int n;
  int k;
  std::vector<int> starts;
  array<int> offsets{groups + 1};
  array<T> inputs = array<T>::random(std::int64_t{rows} * k, 1);
  array<T> weights = array<T>::random(std::int64_t{groups} * n * k, 2);
  array<T> outputs{std::int64_t{rows} * n};
};

comparison grouped_comparison(const expert_product& p, bool beside_even_batch) {
  const action ours = [p] { p.by_weft(); };
  const action grouped = p.by_cublas();
  const auto agree = [=] {
    const array<T> expected(p.outputs.size());
    grouped();
    weft::copy(weft::gpu, p.outputs, expected);
    require(cudaMemset(p.outputs.begin(), 0, p.outputs.bytes()));
    ours();
    return nearly_equal(p.outputs, expected, 0x1p-10 * std::sqrt(p.k), 0x1p-6);
  };
  if (!beside_even_batch) return {ours, {grouped}, agree};
  const product<T> even({p.n, p.rows / groups, p.k, "TN", groups}, p.weights.begin(), p.inputs.begin(),
                        p.outputs.begin());
  return {ours, even.peers(), agree};
}

}  // namespace

void add_grouped_gemm_cases() {
  for (const auto& [mean_rows, n, k] :
       {std::array{16, 2816, 2048}, {128, 2816, 2048}, {512, 2816, 2048}, {512, 2048, 1408}, {2048, 2816, 2048}}) {
    const std::string name =
        std::to_string(mean_rows) + " rows each on average, n = " + std::to_string(n) + ", k = " + std::to_string(k);
    const auto make = [rows = mean_rows, n = n, k = k] { return expert_product(rows, n, k); };
    add_case({"grouped/" + name, "cuBLAS, grouped"}, [=] { return grouped_comparison(make(), false); });
    add_case({"grouped/" + name + ", beside even groups", "cuBLAS, batched"},
             [=] { return grouped_comparison(make(), true); });
  }
}

}  // namespace weft_bench
