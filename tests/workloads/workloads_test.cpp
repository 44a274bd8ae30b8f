// The examples' pipelines give the answers of serial code. On the GPU they do so without waiting, and as graphs.
#include "../../examples/workloads/conjugate_gradient.hpp"
#include "../../examples/workloads/group_by.hpp"
#include "../../examples/workloads/nearest_neighbours.hpp"
#include "../../examples/workloads/splat_binning.hpp"
#include "../../examples/workloads/token_sampling.hpp"
#include "../../examples/workloads/tpch_queries.hpp"
#include "support/fixture.hpp"

#ifdef __CUDACC__
#include "support/holding.cuh"
#endif

namespace weft_test {
namespace {

template <class Policy>
class Workloads : public policy_test<Policy> {
 protected:
  // Scales the sizes, which on the GPU must reach the paths that the benchmarks take.
  static constexpr int scale = weft::detail::host_policy<Policy> ? 1 : 30;

#ifdef __CUDACC__
  template <class IsRight>
  void check(const IsRight& is_right) const {
    const Policy ex = this->policy();
    EXPECT_TRUE(is_right(ex, [&](const auto& work) { weft::graph(ex, work).replay(ex); })) << "as a graph";
    EXPECT_TRUE(is_right(ex, [&](const auto& work) {
      work(ex);
      EXPECT_TRUE(returns_while_held(ex, [&] { work(ex); }));
    }));
  }
#else
  template <class IsRight>
  void check(const IsRight& is_right) const {
    EXPECT_TRUE(is_right(this->policy(), [&](const auto& work) { work(this->policy()); }));
  }
#endif
};

TYPED_TEST_SUITE(Workloads, policies, );

TYPED_TEST(Workloads, SplatBinning) {
  this->check([&](auto ex, auto launch) { return splat_binning::is_right(ex, 30011 * this->scale, launch); });
}

TYPED_TEST(Workloads, GroupBy) {
  for (const auto how : {group_by::spread::uniform, group_by::spread::zipf}) {
    for (const std::int64_t groups : {7, 100003}) {
      this->check(
          [&](auto ex, auto launch) { return group_by::is_right(ex, 170003 * this->scale, groups, how, launch); });
    }
  }
}

TYPED_TEST(Workloads, TpchQueries) {
  this->check([&](auto ex, auto launch) { return tpch_queries::is_right(ex, 2003 * this->scale, launch); });
}

// CUDA itself waits once about a thousand launches are queued, so this stays below that.
TYPED_TEST(Workloads, ConjugateGradient) {
  this->check([&](auto ex, auto launch) { return conjugate_gradient::is_right(ex, 18 + this->scale, 60, launch); });
}

TYPED_TEST(Workloads, NearestNeighbours) {
  for (const std::int64_t k : {10, 100}) {
    this->check([&](auto ex, auto launch) {
      return nearest_neighbours::is_right(ex, 2003 * this->scale, 20 * this->scale, k, launch);
    });
  }
}

TYPED_TEST(Workloads, TokenSampling) {
  this->check([&](auto ex, auto launch) { return token_sampling::is_right(ex, 4 + 2 * this->scale, launch); });
}

}  // namespace
}  // namespace weft_test
