// The host's product of matrices beside OpenBLAS, on the same OpenMP threads. OpenBLAS picks its kernels as it runs
// and weft as it is built, so each case names both.
#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>
#include <weft/blas.hpp>
#include <weft/omp.hpp>
#include <weft/random.hpp>
#include <weft/transform.hpp>

#include "support/cases.hpp"

namespace weft_bench {
namespace {

template <class T, class Peer>
void add_host_gemm(const std::string& type, int n, Peer peer) {
  const std::string vectors = std::to_string(8 * weft::detail::host::compiled_vectors.bytes) + "-bit vectors";
  add_case({"host-gemm/" + std::to_string(n) + "³ " + type + ", " + vectors,
            std::string("OpenBLAS, ") + openblas_get_corename(), clock::wall},
           [=] {
             const auto random_matrix = [&](std::uint64_t seed) {
               auto elements = std::make_shared<std::vector<T>>(n * n);
               weft::copy(weft::par_omp, weft::views::uniform<T>(n * n, weft::seed{seed}), *elements);
               return elements;
             };
             const auto a = random_matrix(1);
             const auto b = random_matrix(2);
             const auto c = random_matrix(3);
             const action ours = [=] {
               using weft::blas::op;
               weft::blas::gemm(weft::par_omp, weft::layout::col_major, op::none, op::none, n, n, n, 1, a->data(), n,
                                b->data(), n, 0, c->data(), n);
             };
             const action theirs = [=] {
               peer(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a->data(), n, b->data(), n, 0, c->data(), n);
             };
             const auto agree = [=] {
               ours();
               const std::vector<T> actual = std::exchange(*c, std::vector<T>(c->size()));
               theirs();
               return std::ranges::equal(
                   actual, *c, [](T x, T y) { return std::abs(x - y) <= 32 * std::numeric_limits<T>::epsilon() * y; });
             };
             return comparison{ours, {theirs}, agree};
           });
}

}  // namespace

void add_host_gemm_cases() {
  for (const int n : {2048, 501}) {
    add_host_gemm<float>("float", n, cblas_sgemm);
    add_host_gemm<double>("double", n, cblas_dgemm);
  }
}

}  // namespace weft_bench
