// Sorting, beside CUB's radix sort. CUB sorts out of place and weft in place, as each is meant to be used.
#include <cub/device/device_radix_sort.cuh>
#include <utility>
#include <weft/sort/sort.hpp>

#include "support/keys.cuh"

namespace weft_bench {
namespace {

constexpr std::int64_t large = 1 << 28;

template <class Key>
comparison keys_comparison(std::int64_t n, spread kind = spread::uniform, int shift = 0) {
  const auto input = make_keys<Key>(n, kind, shift);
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
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }, keys.bytes()};
}

template <class Key>
comparison pairs_comparison(std::int64_t n, spread kind = spread::uniform) {
  const auto input_keys = make_keys<Key>(n, kind);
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
  return {ours, peers, agree, reset, keys.bytes() + values.bytes()};
}

void add_type_cases() {
  const auto add = [](const std::string& name, const std::function<comparison()>& prepare) {
    add_case({"sort-types/" + name, "CUB"}, prepare);
  };
  add("2^28 uint32, unaligned", [] { return keys_comparison<std::uint32_t>(large, spread::uniform, 1); });
  add("2^28 uint64", [] { return keys_comparison<std::uint64_t>(large); });
  add("2^28 uint64, all below 2^20", [] { return keys_comparison<std::uint64_t>(large, spread::below_2_20); });
  add("2^28 uint16", [] { return keys_comparison<std::uint16_t>(large); });
  add("2^28 uint8", [] { return keys_comparison<std::uint8_t>(large); });
  add("2^28 float, normal", [] { return keys_comparison<float>(large, spread::normal); });
  add("2^28 uint32 with uint32 values", [] { return pairs_comparison<std::uint32_t>(large); });
  add("2^28 uint64 with uint32 values", [] { return pairs_comparison<std::uint64_t>(large); });
  add("2^28 float, normal, with uint32 values", [] { return pairs_comparison<float>(large, spread::normal); });
  for (const std::int64_t n : {1 << 24, 1 << 20, 1 << 16})
    add(size_name(n) + " uint32", [=] { return keys_comparison<std::uint32_t>(n); });
}

void add_distribution_cases() {
  for (const auto& [name, kind] : {std::pair{"Zipf", spread::zipf},
                                   {"Zipf, hashed", spread::hashed_zipf},
                                   {"16 distinct keys", spread::sixteen},
                                   {"all equal", spread::equal},
                                   {"sorted", spread::sorted},
                                   {"reversed", spread::reversed},
                                   {"tight clusters", spread::clusters},
                                   {"AND of four words", spread::and_of_four}}) {
    add_case({std::string("sort-distributions/") + name, "CUB"},
             [kind = kind] { return keys_comparison<std::uint32_t>(large, kind); });
  }
  for (const auto& [name, kind] :
       {std::pair{"Zipf, hashed", spread::hashed_zipf}, {"16 distinct keys", spread::sixteen}}) {
    add_case({std::string("sort-distributions/") + name + ", with uint32 values", "CUB"},
             [kind = kind] { return pairs_comparison<std::uint32_t>(large, kind); });
  }
}

// The report draws these, and needs names of the form "series, length".
void add_size_cases() {
  for (const std::int64_t n : {1, 101, 1001, 4001, 10007, 20011, 50021, 100003, 300007, 700001, 1000003, 2000003,
                               3000017, 4500007, 7000003, 10000019, 30000001, 100000007, 268435399}) {
    const std::string length = std::to_string(n);
    add_case({"sort-sizes/uint32, " + length, "CUB"}, [=] { return keys_comparison<std::uint32_t>(n); });
    add_case({"sort-sizes/normal float, " + length, "CUB"}, [=] { return keys_comparison<float>(n, spread::normal); });
    add_case({"sort-sizes/uint32 pairs, " + length, "CUB"}, [=] { return pairs_comparison<std::uint32_t>(n); });
  }
}

}  // namespace

void add_sort_cases() {
  add_case({"core/sort, 2^28 uint32", "CUB"}, [] { return keys_comparison<std::uint32_t>(large); });
  add_type_cases();
  add_distribution_cases();
  add_size_cases();
}

}  // namespace weft_bench
