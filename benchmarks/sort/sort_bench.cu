// Sorting, beside CUB's radix sort. CUB sorts out of place and weft in place, as each is meant to be used.
#include <array>
#include <cub/device/device_radix_sort.cuh>
#include <span>
#include <utility>
#include <weft/sort/sort.hpp>

#include "support/keys.cuh"

namespace weft_bench {
namespace {

constexpr std::int64_t large = 1 << 28;

// A value of 8 bytes that is aligned to only 4. CUB gets the same bytes as integers.
struct two_words {
  std::uint32_t first;
  std::uint32_t second;
};

struct sort_input {
  std::int64_t n;
  spread kind = spread::uniform;
  int shift = 0;  // of the keys from an aligned address
  std::uint64_t seed = 0;
};

template <class Key>
comparison keys_comparison(sort_input given) {
  const auto input = make_keys<Key>(given.n, given.kind, 0, given.seed);
  const array<Key> keys(given.n, given.shift);
  const array<Key> expected(given.n, given.shift);
  const action ours = [=] { weft::sort(weft::gpu, keys); };
  const auto peers = cub_settings(given.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.begin(), expected.begin(), count);
  });
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected);
  };
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }, keys.bytes()};
}

// Sorts by the lowest `Bits` bits.
template <class Key, class Value = std::uint32_t, int Bits = 8 * sizeof(Key)>
comparison pairs_comparison(sort_input given) {
  using word = weft::detail::unsigned_t<sizeof(Value)>;
  const std::int64_t n = given.n;
  const auto input_keys = make_keys<Key>(n, given.kind, 0, given.seed);
  const auto input_values = array<word>::random(n, 2);
  const array<Key> keys(n, given.shift);
  const array<Key> expected_keys(n, given.shift);
  const array<word> values(n);
  const array<word> expected_values(n);
  const action ours = [=] {
    const std::span carried(reinterpret_cast<Value*>(values.begin()), n);
    if constexpr (Bits < 8 * sizeof(Key)) {
      weft::sort_by_key(weft::gpu, keys, carried, weft::bits{0, Bits});
    } else {
      weft::sort_by_key(weft::gpu, keys, carried);
    }
  };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.begin(), expected_keys.begin(), values.begin(),
                                           expected_values.begin(), count, 0, Bits);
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

using comparison_for = comparison (*)(sort_input);

void add_sort_case(const std::string& name, comparison_for compare, sort_input input) {
  add_case({name, "CUB"}, [=] { return compare(input); });
}

void add_type_cases() {
  const auto add = [](const std::string& name, comparison_for compare, sort_input input) {
    add_sort_case("sort-types/" + size_name(input.n) + " " + name, compare, input);
  };
  add("uint32, unaligned", keys_comparison<std::uint32_t>, {large, spread::uniform, 1});
  add("uint64", keys_comparison<std::uint64_t>, {large});
  add("uint64, all below 2^20", keys_comparison<std::uint64_t>, {large, spread::below_2_20});
  add("uint16", keys_comparison<std::uint16_t>, {large});
  add("uint8", keys_comparison<std::uint8_t>, {large});
  add("float, normal", keys_comparison<float>, {large, spread::normal});
  add("uint32 with uint32 values", pairs_comparison<std::uint32_t>, {large});
  add("uint64 with uint32 values", pairs_comparison<std::uint64_t>, {large});
  add("float, normal, with uint32 values", pairs_comparison<float>, {large, spread::normal});
  add("uint32 with 8-byte structs", pairs_comparison<std::uint32_t, two_words>, {large / 4});
  add("uint16 with uint32 values", pairs_comparison<std::uint16_t>, {large / 4});
  add("uint8, 90% zeros, with uint32 values", pairs_comparison<std::uint8_t>, {large / 4, spread::mostly_zero});
  add("uint32 by one bit, with uint32 values", pairs_comparison<std::uint32_t, std::uint32_t, 1>, {large / 4});
  for (const std::int64_t n : {1 << 22, 1 << 24}) {
    add("uint64", keys_comparison<std::uint64_t>, {n});
    add("uint64 with uint32 values", pairs_comparison<std::uint64_t>, {n});
    add("float, normal, with uint32 values", pairs_comparison<float>, {n, spread::normal});
  }
}

void add_distribution_cases() {
  const auto add = [](spread kind, const std::string& more, comparison_for compare, std::int64_t n) {
    add_sort_case(std::string("sort-distributions/") + name_of(kind) + more, compare, {n, kind});
  };
  for (const spread kind : {spread::zipf, spread::hashed_zipf, spread::sixteen, spread::equal, spread::sorted,
                            spread::reversed, spread::clusters, spread::and_of_four})
    add(kind, "", keys_comparison<std::uint32_t>, large);
  for (const spread kind : {spread::hashed_zipf, spread::sixteen})
    add(kind, ", with uint32 values", pairs_comparison<std::uint32_t>, large);
  add(spread::neighbours, ", 2^22 uint64", keys_comparison<std::uint64_t>, 1 << 22);
  for (const spread kind : {spread::zipf, spread::hashed_zipf})
    add(kind, ", 2^22 with uint32 values", pairs_comparison<std::uint32_t>, 1 << 22);
}

// The report draws these, and needs names of the form "series, length".
void add_size_cases() {
  for (const std::int64_t n : {1, 101, 1001, 4001, 10007, 20011, 50021, 100003, 300007, 700001, 1000003, 2000003,
                               3000017, 4500007, 7000003, 10000019, 30000001, 100000007, 268435399}) {
    const std::string length = std::to_string(n);
    add_sort_case("sort-sizes/uint32, " + length, keys_comparison<std::uint32_t>, {n});
    add_sort_case("sort-sizes/normal float, " + length, keys_comparison<float>, {n, spread::normal});
    add_sort_case("sort-sizes/uint32 pairs, " + length, pairs_comparison<std::uint32_t>, {n});
  }
}

constexpr std::array<std::pair<const char*, comparison_for>, 10> swept_types{{
    {"uint16", keys_comparison<std::uint16_t>},
    {"uint32", keys_comparison<std::uint32_t>},
    {"float", keys_comparison<float>},
    {"uint64", keys_comparison<std::uint64_t>},
    {"uint8 with uint32 values", pairs_comparison<std::uint8_t>},
    {"uint16 with uint32 values", pairs_comparison<std::uint16_t>},
    {"uint32 with uint32 values", pairs_comparison<std::uint32_t>},
    {"float with uint32 values", pairs_comparison<float>},
    {"uint64 with uint32 values", pairs_comparison<std::uint64_t>},
    {"uint32 with 8-byte structs", pairs_comparison<std::uint32_t, two_words>},
}};

// The sorts' own sweep: each type meets each distribution twice. The report needs names of the form "type: shape".
void add_sort_sweep() {
  draws random("sort-sweep");
  for (const auto& [type, compare] : swept_types) {
    for (std::size_t i = 0; i < 2 * spread_names.size(); ++i) {
      const sort_input input{random.log_uniform<std::int64_t>(10'000, large), static_cast<spread>(i / 2),
                             random.below(2), static_cast<std::uint64_t>(random.below(1000))};
      add_case({std::string("sort-sweep/") + type + ": " + std::to_string(input.n) + ", " + name_of(input.kind), "CUB",
                clock::device, 3, 0},
               [compare = compare, input] { return compare(input); });
    }
  }
}

drawn_case draw_sort(draws& random) {
  const auto [type, compare] = swept_types.at(random.below(swept_types.size()));
  const extent items = random.vector();
  const sort_input input{items.n, draw_spread(random), items.shift};
  return {items.name() + " " + type + ", " + name_of(input.kind),
          [compare = compare, input] { return compare(input); }};
}

}  // namespace

void add_sort_cases() {
  add_sort_case("core/sort, 2^28 uint32", keys_comparison<std::uint32_t>, {large});
  add_type_cases();
  add_distribution_cases();
  add_size_cases();
  add_sort_sweep();
  add_to_sweep({"Sorts, merges, sets", "sort", 80}, draw_sort);
}

}  // namespace weft_bench
