// Joins and hash maps, beside a hash table with atomics. The peer's join writes only each left row's match.
#include <weft/hash_map.hpp>
#include <weft/join.hpp>
#include <weft/search.hpp>
#include <weft/views.hpp>

#include "group/hash_peer.cuh"

namespace weft_bench {
namespace {

__global__ void insert_rows(const std::uint64_t* keys, std::int64_t n, peer_table<int> table) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) table[keys[i]] = static_cast<int>(i);
}

__global__ void find_rows(const std::uint64_t* keys, std::int64_t n, peer_table<int> table, int* rows) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) rows[i] = table.value_or(keys[i], -1);
}

struct each_key {
  __device__ std::uint64_t operator()(std::int64_t row) const { return key_of_rank(row); }
};

// Each left key is on the right once.
struct two_sides {
  array<std::uint64_t> left;
  array<std::uint64_t> right;
  array<int> left_rows{left.size()};
  array<int> right_rows{left.size()};
  array<std::int64_t> count{1};
  array<peer_slot<int>> slots{2 * right.size()};

  two_sides(std::int64_t left_size, key_among among) : left(left_size), right(among.keys) {
    weft::tabulate(weft::gpu, left, among);
    weft::tabulate(weft::gpu, right, each_key{});
  }

  void operator()() const {
    const peer_table<int> table{slots.begin(), static_cast<unsigned>(slots.size())};
    require(cudaMemsetAsync(slots.begin(), 0, slots.bytes()));
    insert_rows<<<(right.size() + 255) / 256, 256>>>(right.begin(), right.size(), table);
    find_rows<<<(left.size() + 255) / 256, 256>>>(left.begin(), left.size(), table, right_rows.begin());
  }
};

comparison inner_join(const two_sides& sides) {
  const action ours = [=] {
    weft::join(weft::gpu, sides.left, sides.right, sides.left_rows, sides.right_rows, weft::into(sides.count.begin()));
  };
  const auto agree = [=] {
    return same_output(ours, sides, sides.right_rows)() &&
           weft::equal(weft::gpu, sides.left_rows, weft::views::iota(sides.left.size()));
  };
  return {.ours = ours,
          .peers = {sides},
          .agree = agree,
          .data_bytes = (sides.left.size() + sides.right.size()) * (sizeof(std::uint64_t) + sizeof(int))};
}

comparison fill_and_search_map(const two_sides& sides) {
  const auto map = std::make_shared<weft::hash_map<std::uint64_t, int>>(weft::gpu, sides.right.size());
  const action ours = [=] {
    map->clear(weft::gpu);
    map->insert(weft::gpu, sides.right, weft::views::iota(sides.right.size()), weft::into(sides.count.begin()));
    map->find(weft::gpu, sides.left, sides.right_rows, -1);
  };
  return {ours, {sides}, same_output(ours, sides, sides.right_rows)};
}

}  // namespace

void add_join_cases() {
  constexpr std::int64_t n = 100'000'000;
  for (const bool is_zipf : {false, true}) {
    for (const std::int64_t keys : {1'000'000, 10'000'000, 100'000'000}) {
      add_case({"joins/join with " + count_name(keys) + " keys" + (is_zipf ? ", sought by Zipf's law" : ""),
                "hash table", clock::device, 5},
               [=] { return inner_join({n, {keys, is_zipf}}); });
    }
  }
  for (const std::int64_t keys : {1'000'000, 100'000'000}) {
    add_case({"joins/hash_map of " + count_name(keys) + " keys", "hash table", clock::device, 5},
             [=] { return fill_and_search_map({n, {keys}}); });
  }
}

}  // namespace weft_bench
