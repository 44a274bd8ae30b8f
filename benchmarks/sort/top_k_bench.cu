// Top-k, beside CUB's quickest way to the same keys in order: its top-k and then a sort of those, or a sort of all.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <weft/sort/select.hpp>

#include "support/keys.cuh"
#include "support/segmented_sort_peer.cuh"
#include "support/top_k_peer.cuh"

#if CUB_VERSION >= 300500
#include <cub/device/device_batched_topk.cuh>
#endif

namespace weft_bench {
namespace {

template <class Key>
std::vector<action> descending_sorts(const array<Key>& keys, const array<Key>& sorted) {
  return cub_settings(keys.size(), [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortKeysDescending(scratch, bytes, keys.begin(), sorted.begin(), count);
  });
}

[[maybe_unused]] void add_in_sequence(std::vector<action>& peers, const action& select,
                                      const std::vector<action>& sorts) {
  for (const action& sort : sorts) {
    peers.emplace_back([=] {
      select();
      sort();
    });
  }
}

template <class Key>
comparison top_k_comparison(extent items, std::int64_t k, spread kind) {
  const auto keys = make_keys<Key>(items.n, kind, items.shift);
  const array<Key> best(k);
  const array<Key> expected(items.n);
  const action ours = [=] { weft::top_k(weft::gpu, keys, best); };
  auto peers = descending_sorts(keys, expected);
#ifdef WEFT_PEER_HAS_TOP_K
  const array<Key> unordered(k);
  const action select = with_scratch([=](void* scratch, std::size_t& bytes) {
    namespace execution = cuda::execution;
    return cub::DeviceTopK::MaxKeys(
        scratch, bytes, keys.begin(), unordered.begin(), static_cast<int>(items.n), static_cast<int>(k),
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted));
  });
  add_in_sequence(peers, select, k == 1 ? std::vector<action>{[] {}} : descending_sorts(unordered, expected));
#endif
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(best, expected);
  };
  return {ours, peers, agree};
}

#if CUB_VERSION >= 300500
struct row_at {
  float* first;
  std::int32_t length;
  __host__ __device__ float* operator()(std::int64_t row) const { return first + row * length; }
};

// CUB's batched top-k wants a bound on the length at compile time, and gets the tightest power of four.
template <int Bound = 64>
void add_batched_top_k(std::vector<action>& peers, const array<float>& keys, const segments& rows, std::int32_t k) {
  constexpr int longest = 4096;
  const std::int32_t length = rows.shape.length;
  if (length > Bound) {
    if constexpr (Bound < longest) add_batched_top_k<4 * Bound>(peers, keys, rows, k);
    return;
  }
  const segments outputs({static_cast<std::int32_t>(rows.count() * k), k});
  const array<float> unordered(outputs.items);
  const action select = with_scratch([=](void* scratch, std::size_t& bytes) {
    namespace execution = cuda::execution;
    const auto rows_of = [](row_at row) { return thrust::make_transform_iterator(thrust::counting_iterator(0), row); };
    return cub::DeviceBatchedTopK::MaxKeys(
        scratch, bytes, rows_of({keys.begin(), length}), rows_of({unordered.begin(), k}),
        cuda::args::immediate{length, cuda::args::bounds<1, Bound>()},
        cuda::args::immediate{k, cuda::args::bounds<1, Bound>()}, rows.count(),
        cuda::std::execution::env{execution::require(execution::determinism::not_guaranteed,
                                                     execution::tie_break::unspecified,
                                                     execution::output_ordering::unsorted)});
  });
  add_in_sequence(peers, select,
                  k == 1 ? std::vector<action>{[] {}}
                         : cub_descending_sorts(unordered, array<float>(outputs.items), outputs.offsets));
}
#endif

// Slots that a short segment cannot fill stay zero.
struct leading_key {
  const float* sorted;
  const std::int32_t* offsets;
  std::int32_t k;

  __device__ float operator()(std::int64_t i) const {
    const std::int64_t position = offsets[i / k] + i % k;
    return position < offsets[i / k + 1] ? sorted[position] : 0;
  }
};

comparison rows_comparison(const segments& rows, std::int32_t k, spread kind = spread::normal) {
  const auto keys = make_keys<float>(rows.items, kind);
  const array<float> best(rows.count() * k);
  const array<float> sorted(rows.items);
  const action ours = [=] {
    rows.with_offsets([&](const auto& offsets) { weft::segmented_top_k(weft::gpu, keys, offsets, k, best); });
  };
  auto peers = cub_descending_sorts(keys, sorted, rows.offsets);
#if CUB_VERSION >= 300500
  if (rows.shape.kind <= lengths::equal) add_batched_top_k(peers, keys, rows, k);
#endif
  const action cut_sorted = [=] {
    peers.front()();
    weft::tabulate(weft::gpu, best, leading_key{sorted.begin(), rows.begins(), k});
  };
  return {ours, peers, same_output(ours, cut_sorted, best)};
}

void sweep_top_k() {
  const std::string family = "Top-k";
  add_to_sweep({family, "top_k", 60}, [](draws& random) {
    return random.with_one_of<float, std::uint64_t>([&]<class Key>(Key /*zero*/) {
      const extent items = random.vector();
      const auto k = random.log_uniform<std::int64_t>(1, items.n);
      const spread kind = draw_spread(random);
      return drawn_case{std::to_string(k) + " of " + name_of<Key>(items) + ", " + name_of(kind),
                        [=] { return top_k_comparison<Key>(items, k, kind); }};
    });
  });
  add_to_sweep({family, "segmented_top_k", 60}, [](draws& random) {
    const auto shape = segment_shape::draw(random);
    const std::int32_t k = random.log_uniform(1, shape.length);
    const spread kind = draw_spread(random);
    return drawn_case{"k = " + std::to_string(k) + ", " + shape.name() + ", " + name_of(kind),
                      [=] { return rows_comparison(segments(shape), k, kind); }};
  });
}

}  // namespace

void add_top_k_cases() {
  const auto add = [](std::int64_t k, std::int64_t n, spread kind) {
    add_case({"top-k/top " + std::to_string(k) + " of " + size_name(n) + " float, " + name_of(kind), "CUB"},
             [=] { return top_k_comparison<float>({n}, k, kind); });
  };
  for (const std::int64_t k : {64, 1001, 1000003}) add(k, large_length, spread::uniform);
  add(64, large_length, spread::sorted);
  add(400, 1 << 20, spread::sawtooth);
  for (const auto& [k, length] : {std::pair{8, 16}, {64, 100}, {8, 256}, {1024, 2048}, {50, 1 << 17}}) {
    const segment_shape shape{1 << 24, length};
    add_case({"top-k/top " + std::to_string(k) + " of each, " + shape.name(), "CUB"},
             [shape, k = k] { return rows_comparison(segments(shape), k); });
  }
  sweep_top_k();
}

}  // namespace weft_bench
