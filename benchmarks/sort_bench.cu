// Sorting, beside CUB's radix sort. CUB sorts out of place and weft in place, as each is meant to be used.
#include <cub/device/device_radix_sort.cuh>
#include <weft/sort.hpp>

#include "harness.cuh"

namespace weft_bench {
namespace {

template <class Key>
contest keys_contest(std::int64_t n, int shift = 0) {
  const auto input = array<Key>::random(n, 1, shift);
  const array<Key> keys(n, shift);
  const array<Key> expected(n, shift);
  const action ours = [=] { weft::sort(weft::gpu, keys); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.begin(), expected.begin(), count);
  });
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected);
  };
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }};
}

template <class Key>
contest pairs_contest(std::int64_t n) {
  const auto input_keys = array<Key>::random(n, 1);
  const auto input_values = array<std::uint32_t>::random(n, 2);
  const array<Key> keys(n);
  const array<Key> expected_keys(n);
  const array<std::uint32_t> values(n);
  const array<std::uint32_t> expected_values(n);
  const action ours = [=] { weft::sort_by_key(weft::gpu, keys, values); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.begin(), expected_keys.begin(), values.begin(),
                                           expected_values.begin(), count);
  });
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected_keys) && nearly_equal(values, expected_values);
  };
  const auto reset = [=] {
    weft::copy(weft::gpu, input_keys, keys);
    weft::copy(weft::gpu, input_values, values);
  };
  return {ours, peers, agree, reset};
}

}  // namespace

void add_sort_cases() {
  constexpr std::int64_t large = 1 << 28;
  add_case({"core/sort, 2^28 uint32", "CUB"}, [] { return keys_contest<std::uint32_t>(large); });
  for (const std::int64_t n : swept_sizes) {
    add_case({"sizes/sort, " + size_name(n) + " uint32", "CUB"}, [=] { return keys_contest<std::uint32_t>(n); });
  }
  add_case({"types/sort, 2^28 uint32, unaligned", "CUB"}, [] { return keys_contest<std::uint32_t>(large, 1); });
  add_case({"types/sort, 2^28 float", "CUB"}, [] { return keys_contest<float>(large); });
  add_case({"types/sort, 2^28 uint64", "CUB"}, [] { return keys_contest<std::uint64_t>(large); });
  add_case({"types/sort, 2^28 uint32 with uint32 values", "CUB"}, [] { return pairs_contest<std::uint32_t>(large); });
  add_case({"types/sort, 2^28 uint64 with uint32 values", "CUB"}, [] { return pairs_contest<std::uint64_t>(large); });
}

}  // namespace weft_bench
