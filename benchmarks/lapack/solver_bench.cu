// Cholesky, LU and QR beside cuSOLVER, and batches of LU beside cuBLAS, which has them instead.
#include <cusolverDn.h>

#include <stdexcept>
#include <vector>
#include <weft/lapack.hpp>

#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace lapack = weft::lapack;

void require_solved(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("cuSOLVER's status is " + std::to_string(status));
}

cusolverDnHandle_t cusolver() {
  static cusolverDnHandle_t handle = [] {
    cusolverDnHandle_t made = nullptr;
    require_solved(cusolverDnCreate(&made));
    return made;
  }();
  return handle;
}

template <class T>
constexpr cudaDataType data_type = sizeof(T) == sizeof(float) ? CUDA_R_32F : CUDA_R_64F;

enum class method : std::uint8_t { cholesky, lu, qr };

struct batch_shape {
  int m;
  int n;
  int count = 1;

  [[nodiscard]] __host__ __device__ std::int64_t stride() const { return std::int64_t{m} * n; }
  [[nodiscard]] std::int64_t size() const { return stride() * count; }
};

// Random matrices with one heavy element in each column. Those are on the diagonal, or else in scattered rows, so that
// LU swaps at nearly every step, and rounding never changes a pivot.
template <class T>
array<T> heavy_matrices(batch_shape shape, bool on_diagonal) {
  const auto a = array<T>::random(shape.size(), 1);
  weft::for_each(weft::gpu, weft::views::iota(shape.count * shape.n), [=, first = a.begin()] __device__(int line) {
    constexpr std::int64_t prime = 1'000'003;
    const int col = line % shape.n;
    const std::int64_t row = on_diagonal ? col : (col * prime + line / shape.n + 1) % shape.m;
    first[std::int64_t{line} * shape.m + row] = 3 * sqrt(static_cast<T>(shape.n)) + 3;
  });
  return a;
}

// A peer may use the other triangle as scratch.
template <class T>
void clear_upper_triangles(const array<T>& a, batch_shape shape) {
  weft::for_each(weft::gpu, weft::views::iota(shape.size()), [=, first = a.begin()] __device__(std::int64_t i) {
    if (i % shape.m < i / shape.m % shape.n) first[i] = 0;
  });
}

// Both work in place on `a`, and must leave nearly the same factors.
template <class T>
comparison factor_comparison(const array<T>& a, batch_shape shape, method kind, const action& ours,
                             const std::vector<action>& peers) {
  const bool is_cholesky = kind == method::cholesky;
  const array<T> original = heavy_matrices<T>(shape, is_cholesky);
  const action reset = [=] { weft::copy(weft::gpu, original, a); };
  const auto agree = [=] {
    const array<T> expected(a.size());
    for (const action& call : {peers.front(), ours}) {
      weft::copy(weft::gpu, a, expected);
      reset();
      call();
      if (is_cholesky) clear_upper_triangles(a, shape);
    }
    // A column's norm grows as the root of its length. In QR, every element of R takes errors of that size.
    const double tolerance = (kind == method::qr ? 1024 : 64) * std::numeric_limits<T>::epsilon() * std::sqrt(shape.m);
    return nearly_equal(a, expected, tolerance, tolerance);
  };
  return {ours, peers, agree, reset};
}

// One of cuSOLVER's 64-bit routines, with its workspace allocated beforehand.
template <class Sizes, class Call>
action with_workspace(Sizes find_sizes, Call call) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require_solved(find_sizes(&device_bytes, &host_bytes));
  return [=, on_device = array<char>(static_cast<std::int64_t>(device_bytes)), on_host = std::vector<char>(host_bytes),
          info = array<int>(1)]() mutable {
    require_solved(call(on_device.begin(), device_bytes, on_host.data(), host_bytes, info.begin()));
  };
}

template <class T, class... Precision>
comparison cholesky_comparison(int n, Precision... wanted) {
  const array<T> a(std::int64_t{n} * n);
  const auto call = [=](auto routine) {
    return [=](auto... rest) {
      return routine(cusolver(), nullptr, CUBLAS_FILL_MODE_LOWER, n, data_type<T>, a.begin(), n, data_type<T>, rest...);
    };
  };
  const auto ours = [=, info = array<int>(1)] {
    lapack::potrf(weft::gpu, col_major, lapack::uplo::lower, n, a.begin(), n, wanted..., weft::into(info.begin()));
  };
  return factor_comparison(a, {n, n}, method::cholesky, ours,
                           {with_workspace(call(cusolverDnXpotrf_bufferSize), call(cusolverDnXpotrf))});
}

template <class T, class... Precision>
comparison lu_comparison(int n, Precision... wanted) {
  const array<T> a(std::int64_t{n} * n);
  const auto sizes = [=](auto... rest) {
    return cusolverDnXgetrf_bufferSize(cusolver(), nullptr, n, n, data_type<T>, a.begin(), n, data_type<T>, rest...);
  };
  const auto peer = [=, pivots = array<std::int64_t>(n)](auto... rest) {
    return cusolverDnXgetrf(cusolver(), nullptr, n, n, data_type<T>, a.begin(), n, pivots.begin(), data_type<T>,
                            rest...);
  };
  const auto ours = [=, pivots = array<int>(n), info = array<int>(1)] {
    lapack::getrf(weft::gpu, col_major, n, n, a.begin(), n, pivots.begin(), wanted..., weft::into(info.begin()));
  };
  return factor_comparison(a, {n, n}, method::lu, ours, {with_workspace(sizes, peer)});
}

comparison qr_comparison(int m, int n) {
  const array<double> a(std::int64_t{m} * n);
  const array<double> tau(n);
  const auto call = [=](auto routine) {
    return [=](auto... rest) {
      return routine(cusolver(), nullptr, m, n, CUDA_R_64F, a.begin(), m, CUDA_R_64F, tau.begin(), CUDA_R_64F, rest...);
    };
  };
  const auto ours = [=] { lapack::geqrf(weft::gpu, col_major, m, n, a.begin(), m, tau.begin()); };
  return factor_comparison(a, {m, n}, method::qr, ours,
                           {with_workspace(call(cusolverDnXgeqrf_bufferSize), call(cusolverDnXgeqrf))});
}

comparison batch_comparison(bool is_cholesky, int n) {
  const batch_shape shape{n, n, (1 << 26) / (n * n)};
  const array<double> a(shape.size());
  const array<double*> members(shape.count);
  const array<int> pivots(std::int64_t{n} * shape.count);
  const array<int> info(shape.count);
  weft::transform(weft::gpu, weft::views::iota(shape.count), members,
                  [=, first = a.begin()] __device__(int member) -> double* { return first + member * shape.stride(); });
  if (is_cholesky) {
    const auto ours = [=] {
      lapack::potrf_strided_batched(weft::gpu, col_major, lapack::uplo::lower, n, a.begin(), n, shape.stride(),
                                    info.begin(), shape.count);
    };
    const auto peer = [=] {
      require_solved(cusolverDnDpotrfBatched(cusolver(), CUBLAS_FILL_MODE_LOWER, n, members.begin(), n, info.begin(),
                                             shape.count));
    };
    return factor_comparison(a, shape, method::cholesky, ours, {peer});
  }
  const auto ours = [=] {
    lapack::getrf_strided_batched(weft::gpu, col_major, n, n, a.begin(), n, shape.stride(), pivots.begin(), n,
                                  info.begin(), shape.count);
  };
  const auto peer = [=] {
    require(cublasDgetrfBatched(cublas(), n, members.begin(), n, pivots.begin(), info.begin(), shape.count));
  };
  return factor_comparison(a, shape, method::lu, ours, {peer});
}

}  // namespace

void add_solver_cases() {
  const auto add = [](const std::string& name, const std::function<comparison()>& prepare) {
    add_case({.name = "solvers/" + name, .peer = "cuSOLVER", .min_samples = 5}, prepare);
  };
  constexpr auto split = weft::precision::split;
  for (const int n : {100, 512, 2048, 3001, 8192, 16384})
    add("Cholesky " + shape_name(n, n) + " double", [=] { return cholesky_comparison<double>(n); });
  add("Cholesky 16384 × 16384 float, split", [=] { return cholesky_comparison<float>(16384, split); });
  for (const int n : {100, 512, 2048, 3001, 8192, 16384})
    add("LU " + shape_name(n, n) + " double", [=] { return lu_comparison<double>(n); });
  add("LU 16384 × 16384 float, split", [=] { return lu_comparison<float>(16384, split); });
  for (const auto& [m, n] : {std::pair{512, 512}, {2048, 2048}, {8192, 8192}, {50'000, 300}, {1 << 20, 64}})
    add("QR " + shape_name(m, n) + " double", [m, n] { return qr_comparison(m, n); });

  for (const bool is_cholesky : {true, false}) {
    for (const int n : {3, 8, 16, 24, 32, 64, 100, 128}) {
      add_case({.name = std::string("solver-batches/") + (is_cholesky ? "Cholesky " : "LU ") + shape_name(n, n),
                .peer = is_cholesky ? "cuSOLVER" : "cuBLAS",
                .min_seconds = 0},
               [=] { return batch_comparison(is_cholesky, n); });
    }
  }
}

}  // namespace weft_bench
