// Merging, set operations, and sorting by a comparator.
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

#include <concepts>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <initializer_list>
#include <span>
#include <weft/sets.hpp>
#include <weft/sort/merge.hpp>
#include <weft/sort/sort.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

template <int Words>
struct wide_key {
  std::uint64_t words[Words];
};

// An order that only a merge sort can use. Wide keys are in lexicographic order.
struct word_by_word {
  __device__ bool operator()(std::integral auto a, std::integral auto b) const { return a < b; }

  template <int Words>
  __device__ bool operator()(const wide_key<Words>& a, const wide_key<Words>& b) const {
    for (int w = 0; w < Words - 1; ++w) {
      if (a.words[w] != b.words[w]) return a.words[w] < b.words[w];
    }
    return a.words[Words - 1] < b.words[Words - 1];
  }
};

// Keys of any type are made, copied and checked as 32-bit words.
using key_words = array<std::uint32_t>;

template <class Key>
constexpr std::int64_t words_in = sizeof(Key) / 4;

template <class Key>
std::span<Key> as_keys(const key_words& words) {
  return {reinterpret_cast<Key*>(words.begin()), words.bytes() / sizeof(Key)};
}

template <class Key, bool WithValues>
comparison merge_sort_comparison(std::int64_t n, bool is_sorted) {
  const auto input = key_words::random(n * words_in<Key>, 1);
  if (is_sorted) weft::sort(weft::gpu, as_keys<Key>(input), word_by_word{});
  const key_words keys(input.size());
  const auto input_values = array<std::uint32_t>::random(WithValues ? n : 1, 2);
  const array<std::uint32_t> values(input_values.size());
  const action reset = [=] {
    weft::copy(weft::gpu, input, keys);
    if (WithValues) weft::copy(weft::gpu, input_values, values);
  };
  const action ours = [=] {
    if constexpr (WithValues) {
      weft::stable_sort_by_key(weft::gpu, as_keys<Key>(keys), values, word_by_word{});
    } else {
      weft::stable_sort(weft::gpu, as_keys<Key>(keys), word_by_word{});
    }
  };
  const auto peers = cub_settings(n, [keys, values](void* scratch, std::size_t& bytes, auto count) {
    Key* first = as_keys<Key>(keys).data();
    if constexpr (WithValues) {
      return cub::DeviceMergeSort::StableSortPairs(scratch, bytes, first, values.begin(), count, word_by_word{});
    } else {
      return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, first, count, word_by_word{});
    }
  });
  const auto agree = [=] {
    const key_words& result = WithValues ? values : keys;
    const key_words expected(result.size());
    peers.front()();
    weft::copy(weft::gpu, result, expected);
    reset();
    ours();
    return nearly_equal(result, expected);
  };
  return {ours, peers, agree, reset, keys.bytes() + (WithValues ? values.bytes() : 0)};
}

template <class Key, bool WithValues = false>
void add_merge_sorts(const std::string& what, std::initializer_list<std::int64_t> sizes, bool is_sorted = false) {
  for (const std::int64_t n : sizes) {
    add_case({"merging/sort by a comparator, " + size_name(n) + " " + what, "CUB"},
             [=] { return merge_sort_comparison<Key, WithValues>(n, is_sorted); });
  }
}

array<std::uint32_t> sorted_run(std::int64_t n, std::uint64_t seed) {
  const auto keys = array<std::uint32_t>::random(n, seed);
  weft::sort(weft::gpu, as_keys<std::uint32_t>(keys), word_by_word{});
  return keys;
}

comparison merge_comparison(std::int64_t half) {
  const auto left = sorted_run(half, 1);
  const auto right = sorted_run(half, 2);
  const array<std::uint32_t> out(2 * half);
  const action ours = [=] { weft::merge(weft::gpu, left, right, out); };
  const auto peers = cub_settings(half, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceMerge::MergeKeys(scratch, bytes, left.begin(), count, right.begin(), count, out.begin());
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

comparison merge_pairs_comparison(std::int64_t left_n, std::int64_t right_n) {
  const auto left = sorted_run(left_n, 1);
  const auto right = sorted_run(right_n, 2);
  const auto left_values = array<std::uint32_t>::random(left_n, 3);
  const auto right_values = array<std::uint32_t>::random(right_n, 4);
  const array<std::uint32_t> keys(left_n + right_n);
  const array<std::uint32_t> values(keys.size());
  const action ours = [=] { weft::merge_by_key(weft::gpu, left, right, left_values, right_values, keys, values); };
  const auto peers = cub_settings(left_n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceMerge::MergePairs(scratch, bytes, left.begin(), left_values.begin(), count, right.begin(),
                                        right_values.begin(), static_cast<decltype(count)>(right_n), keys.begin(),
                                        values.begin());
  });
  return {ours, peers, same_output(ours, peers.front(), values)};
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
  const auto left = sorted_run(half, 1);
  const auto right = sorted_run(half, 2);
  const array<std::uint32_t> out(2 * half);
  const action ours = [=] { weft::set_union(weft::gpu, left, right, out); };
  const action peer = [=, scratch = ready_scratch{}]() mutable {
    thrust::set_union(thrust::cuda::par(scratch), left.begin(), left.end(), right.begin(), right.end(), out.begin());
  };
  return {ours, {peer}, same_output(ours, peer, out)};
}

void sweep_merges() {
  const std::string family = "Sorts, merges, sets";
  add_to_sweep({family, "sort by a comparator", 30}, [](draws& random) {
    return random.with_one_of<std::uint32_t, std::uint64_t, wide_key<2>>([&]<class Key>(Key /*zero*/) {
      const std::int64_t n = random.vector().n;
      const bool has_values = sizeof(Key) <= 8 && random.chance(0.5);
      return drawn_case{
          std::to_string(n) + " keys of " + std::to_string(sizeof(Key)) + " bytes" + (has_values ? " with values" : ""),
          [=] {
            return has_values ? merge_sort_comparison<Key, sizeof(Key) <= 8>(n, false)
                              : merge_sort_comparison<Key, false>(n, false);
          }};
    });
  });
  add_to_sweep({family, "merge_by_key", 20}, [](draws& random) {
    const std::int64_t left = random.vector(1 << 25).n;
    const auto right = random.log_uniform<std::int64_t>(1, left);
    return drawn_case{std::to_string(left) + " and " + std::to_string(right),
                      [=] { return merge_pairs_comparison(left, right); }};
  });
  for (const auto& [info, compare] : {std::pair{sweep_info{family, "merge", 15}, &merge_comparison},
                                      {sweep_info{family, "set_union", 10, "Thrust"}, &union_comparison}}) {
    add_to_sweep(info, [compare = compare](draws& random) {
      const std::int64_t half = random.vector(1 << 25).n;
      return drawn_case{"twice " + std::to_string(half), [=] { return compare(half); }};
    });
  }
}

}  // namespace

void add_merge_cases() {
  add_merge_sorts<std::uint32_t>("uint32", {1 << 28, 1000003, 10007});
  add_merge_sorts<std::uint32_t>("uint32, sorted", {1 << 28}, true);
  add_merge_sorts<wide_key<4>>("32-byte structs", {1 << 24, 10007});
  for (const std::int64_t n : {1 << 27, 1000003}) {
    add_case({"merging/merge, twice " + size_name(n) + " uint32", "CUB"}, [=] { return merge_comparison(n); });
    add_case({"merging/set_union, twice " + size_name(n) + " uint32", "Thrust"}, [=] { return union_comparison(n); });
  }
  sweep_merges();
}

}  // namespace weft_bench
