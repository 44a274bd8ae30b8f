// Merging, set operations, and sorting by a comparator.
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <weft/sets.hpp>
#include <weft/sort/merge.hpp>
#include <weft/sort/sort.hpp>

#include "support/keys.cuh"

namespace weft_bench {
namespace {

comparison merge_sort_comparison(std::int64_t n) {
  const auto input = make_keys<std::uint32_t>(n);
  const array<std::uint32_t> keys(n);
  const array<std::uint32_t> expected(n);
  const action ours = [=] { weft::sort(weft::gpu, keys, opaque_less{}); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, keys.begin(), expected.begin(), count, opaque_less{});
  });
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected);
  };
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }, keys.bytes()};
}

comparison merge_comparison(std::int64_t half) {
  const auto left = array<std::uint32_t>::random(half, 1);
  const auto right = array<std::uint32_t>::random(half, 2);
  weft::sort(weft::gpu, left, opaque_less{});
  weft::sort(weft::gpu, right, opaque_less{});
  const array<std::uint32_t> merged(2 * half);
  const array<std::uint32_t> expected(2 * half);
  const action ours = [=] { weft::merge(weft::gpu, left, right, merged); };
  const auto peers = cub_settings(half, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceMerge::MergeKeys(scratch, bytes, left.begin(), count, right.begin(), count, expected.begin());
  });
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(merged, expected);
  };
  return {ours, peers, agree};
}

// Gives Thrust scratch that was allocated beforehand.
struct ready_scratch {
  using value_type = char;
  array<char> bytes{std::int64_t{1} << 26};

  [[nodiscard]] char* allocate(std::int64_t wanted) const {
    if (wanted > bytes.size()) throw std::bad_alloc();
    return bytes.begin();
  }
  static void deallocate(char* /*scratch*/, std::size_t /*size*/) {}
};

comparison union_comparison(std::int64_t half) {
  const auto left = array<std::uint32_t>::random(half, 1);
  const auto right = array<std::uint32_t>::random(half, 2);
  weft::sort(weft::gpu, left, opaque_less{});
  weft::sort(weft::gpu, right, opaque_less{});
  const array<std::uint32_t> out(2 * half);
  const action ours = [=] { weft::set_union(weft::gpu, left, right, out); };
  const action peer = [=, scratch = ready_scratch{}]() mutable {
    thrust::set_union(thrust::cuda::par(scratch), left.begin(), left.end(), right.begin(), right.end(), out.begin());
  };
  return {ours, {peer}, same_output(ours, peer, out)};
}

}  // namespace

void add_merge_cases() {
  for (const std::int64_t n : {1 << 28, 1000003, 10007}) {
    add_case({"merging/sort by a comparator, " + size_name(n) + " uint32", "CUB"},
             [=] { return merge_sort_comparison(n); });
  }
  for (const std::int64_t n : {1 << 27, 1000003}) {
    add_case({"merging/merge, twice " + size_name(n) + " uint32", "CUB"}, [=] { return merge_comparison(n); });
    add_case({"merging/set_union, twice " + size_name(n) + " uint32", "Thrust"}, [=] { return union_comparison(n); });
  }
}

}  // namespace weft_bench
