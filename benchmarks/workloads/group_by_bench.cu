// Group-by, beside a filter, a sort and a reduction on CUB, which need two counts on the host.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include <thrust/tuple.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <weft/search.hpp>

#include "../../examples/workloads/group_by.hpp"
#include "recorded.cuh"
#include "support/top_k_peer.cuh"

namespace weft_bench {
namespace {

using group_by::totals;

// The two lie together, so that following the sorted order takes one access for each row.
struct alignas(16) sale {
  double price;
  double discount;
};

struct totals_of_one {
  __host__ __device__ totals operator()(const sale& s) const { return {s.price, 1, s.discount}; }
};

struct combine {
  __host__ __device__ totals operator()(const totals& a, const totals& b) const {
    return {a.sum + b.sum, a.count + b.count, fmax(a.max, b.max)};
  }
};

struct sale_at {
  const double* prices;
  const double* discounts;
  __host__ __device__ sale operator()(int row) const { return {prices[row], discounts[row]}; }
};

struct is_kept_sale {
  __host__ __device__ bool operator()(const thrust::tuple<std::int64_t, sale>& row) const {
    return thrust::get<1>(row).discount < group_by::discount_cutoff;
  }
};

struct sum_of_group {
  __host__ __device__ double operator()(const totals& group) const { return group.sum; }
};

struct peer_query {
  std::int64_t n;
  array<std::int64_t> keys{n};
  array<double> prices{n};
  array<double> discounts{n};
  array<std::int64_t> kept_keys{2 * n};
  array<std::uint32_t> order{2 * n};
  array<sale> sales{n};
  array<totals> group_totals{n};
  array<double> sums{2 * n};
  array<std::int64_t> top_keys{group_by::limit};
  array<totals> top_totals{group_by::limit};
  cub_scratch scratch{8 * n};
  std::shared_ptr<weft::pinned_scalar<int>> count = std::make_shared<weft::pinned_scalar<int>>();

  [[nodiscard]] int await_count() const {
    weft::gpu.synchronize();
    return count->value();
  }

  // Sorts the groups, or only the best of them, and returns their numbers.
  [[nodiscard]] const std::uint32_t* sorted_by_sum(cub::DoubleBuffer<double> by,
                                                   cub::DoubleBuffer<std::uint32_t> numbers, int groups) const {
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairsDescending(storage, bytes, by, numbers, groups);
    });
    return numbers.Current();
  }

#ifdef WEFT_PEER_HAS_TOP_K
  [[nodiscard]] const std::uint32_t* best_of(int groups) const {
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub_top_pairs(storage, bytes, thrust::make_transform_iterator(group_totals.begin(), sum_of_group{}),
                           sums.begin(), thrust::counting_iterator<std::uint32_t>(0), order.begin(), groups,
                           group_by::limit, nullptr);
    });
    return sorted_by_sum({sums.begin(), sums.begin() + n}, {order.begin(), order.begin() + n}, group_by::limit);
  }
#else
  [[nodiscard]] const std::uint32_t* best_of(int groups) const {
    thrust::transform(thrust::cuda::par_nosync, group_totals.begin(), group_totals.begin() + groups, sums.begin(),
                      sum_of_group{});
    thrust::sequence(thrust::cuda::par_nosync, order.begin(), order.begin() + groups);
    return sorted_by_sum({sums.begin(), sums.begin() + n}, {order.begin(), order.begin() + n}, groups);
  }
#endif

  template <class Length>
  void run() const {
    const auto rows = thrust::make_zip_iterator(
        keys.begin(),
        thrust::make_transform_iterator(thrust::counting_iterator(0), sale_at{prices.begin(), discounts.begin()}));
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceSelect::If(storage, bytes, rows, thrust::make_zip_iterator(kept_keys.begin(), sales.begin()),
                                   count->data(), n, is_kept_sale{});
    });
    const int kept = await_count();

    cub::DoubleBuffer sorted_keys(kept_keys.begin(), kept_keys.begin() + n);
    cub::DoubleBuffer places(order.begin(), order.begin() + n);
    thrust::sequence(thrust::cuda::par_nosync, order.begin(), order.begin() + kept);
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(storage, bytes, sorted_keys, places, static_cast<Length>(kept));
    });

    const auto in_order = thrust::make_transform_iterator(
        thrust::make_permutation_iterator(sales.begin(), places.Current()), totals_of_one{});
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(storage, bytes, sorted_keys.Current(), sorted_keys.Alternate(), in_order,
                                            group_totals.begin(), count->data(), combine{}, kept);
    });
    const std::uint32_t* best = best_of(await_count());
    thrust::gather(thrust::cuda::par_nosync, best, best + group_by::limit,
                   thrust::make_zip_iterator(sorted_keys.Alternate(), group_totals.begin()),
                   thrust::make_zip_iterator(top_keys.begin(), top_totals.begin()));
  }
};

comparison group_by_comparison(std::int64_t groups, group_by::spread how) {
  const peer_query peer{100'000'000};
  const array<std::int64_t> top_keys(group_by::limit);
  const array<totals> top_totals(group_by::limit);
  group_by::fill_table(weft::gpu, groups, how, peer.keys, peer.prices, peer.discounts);
  const action ours = recorded([=](const weft::gpu_policy& ex) {
    group_by::run(ex, peer.keys, peer.prices, peer.discounts, top_keys, top_totals);
  });
  const auto agree = [=] {  // CUB's top-k may break ties otherwise
    ours();
    peer.run<std::int32_t>();
    return weft::equal(weft::gpu, weft::views::transform(top_totals, sum_of_group{}),
                       weft::views::transform(peer.top_totals, sum_of_group{}));
  };
  return {ours, {[=] { peer.run<std::int32_t>(); }, [=] { peer.run<std::int64_t>(); }}, agree};
}

}  // namespace

void add_group_by_cases() {
  for (const auto how : {group_by::spread::uniform, group_by::spread::zipf}) {
    for (const auto& [groups, name] : {std::pair{100, "100"}, {1'000'000, "1M"}, {50'000'000, "50M"}}) {
      add_case({std::string("workloads/group-by, 100M rows, ") + name +
                    (how == group_by::spread::zipf ? " Zipf" : " uniform") + " keys",
                "CUB"},
               [=, groups = groups] { return group_by_comparison(groups, how); });
    }
  }
}

}  // namespace weft_bench
