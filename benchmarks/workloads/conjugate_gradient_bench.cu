// Conjugate gradients, beside six calls for each iteration. Their scalars stay on the GPU too, and they are one graph.
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include <cub/device/device_reduce.cuh>

#include "../../examples/workloads/conjugate_gradient.hpp"
#include "recorded.cuh"
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

constexpr int cg_iterations = 500;

struct apply_laplacian {
  const double* u;
  unsigned side;
  __device__ double operator()(int i) const { return conjugate_gradient::laplacian(u, side, i); }
};

// y + sign * above / below * x
struct add_ratio_times {
  double sign;
  const double* above;
  const double* below;
  __device__ double operator()(double x, double y) const { return y + sign * *above / *below * x; }
};

struct product_at {
  const double* u;
  const double* v;
  __host__ __device__ double operator()(int i) const { return u[i] * v[i]; }
};

struct peer_solver {
  unsigned side;
  array<double> b;
  array<double> x{b.size()};
  array<double> r{b.size()};
  array<double> p{b.size()};
  array<double> q{b.size()};
  array<double> scalars{3};
  cub_scratch scratch{1 << 20};

  void run(cudaStream_t stream, bool dots_by_cublas) const {
    const auto on = thrust::cuda::par_nosync.on(stream);
    const auto n = static_cast<int>(b.size());
    const auto dot = [&](const array<double>& u, const array<double>& v, double* result) {
      if (dots_by_cublas) {
        require(cublasDdot(cublas(), n, u.begin(), 1, v.begin(), 1, result));
        return;
      }
      const auto products =
          thrust::make_transform_iterator(thrust::counting_iterator(0), product_at{u.begin(), v.begin()});
      scratch.run([&](void* storage, std::size_t& bytes) {
        return cub::DeviceReduce::Sum(storage, bytes, products, result, n, stream);
      });
    };
    set_stream_and_workspace(cublas(), stream);
    double* rr = scalars.begin();
    double* next_rr = rr + 1;
    double* pq = rr + 2;
    require(cudaMemsetAsync(x.begin(), 0, x.bytes(), stream));
    for (const auto& copy : {r, p})
      require(cudaMemcpyAsync(copy.begin(), b.begin(), b.bytes(), cudaMemcpyDefault, stream));
    dot(r, r, rr);
    for (int iteration = 0; iteration < cg_iterations; ++iteration) {
      thrust::tabulate(on, q.begin(), q.end(), apply_laplacian{p.begin(), side});
      dot(p, q, pq);
      thrust::transform(on, p.begin(), p.end(), x.begin(), x.begin(),
                        cuda::proclaim_copyable_arguments(add_ratio_times{1, rr, pq}));
      thrust::transform(on, q.begin(), q.end(), r.begin(), r.begin(),
                        cuda::proclaim_copyable_arguments(add_ratio_times{-1, rr, pq}));
      dot(r, r, next_rr);
      thrust::transform(on, p.begin(), p.end(), r.begin(), p.begin(),
                        cuda::proclaim_copyable_arguments(add_ratio_times{1, next_rr, rr}));
      std::swap(rr, next_rr);
    }
    set_stream_and_workspace(cublas(), nullptr);
  }
};

comparison conjugate_gradient_comparison(unsigned side) {
  const peer_solver peer{side, array<double>::random(std::int64_t{side} * side * side, 1)};
  const array<double> x(peer.b.size());
  cublas();  // which must not start while a graph is being recorded
  const auto peer_with = [&](bool dots_by_cublas) {
    return recorded([=](const weft::gpu_policy& ex) { peer.run(ex.stream(), dots_by_cublas); });
  };
  comparison calls{
      recorded([=](const weft::gpu_policy& ex) { conjugate_gradient::run(ex, side, peer.b, x, cg_iterations); }),
      {peer_with(true), peer_with(false)},
      {}};
  calls.agree = [=] {
    calls.ours();
    calls.peers.front()();
    return nearly_equal(x, peer.x, 1e-7);
  };
  return calls;
}

}  // namespace

void add_conjugate_gradient_cases() {
  for (const unsigned side : {48, 256}) {
    add_case({"workloads/conjugate gradient, " + std::to_string(side) + "³, 500 iterations", "Thrust, CUB, cuBLAS"},
             [=] { return conjugate_gradient_comparison(side); });
  }
}

}  // namespace weft_bench
