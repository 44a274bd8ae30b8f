// Grouping, beside a hash table with atomics, and beside CUB's sort and ReduceByKey.
#include <array>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <span>
#include <weft/group.hpp>
#include <weft/views.hpp>

#include "group/hash_peer.cuh"

namespace weft_bench {
namespace {

constexpr int peer_threads = 1024;
constexpr int shared_slots = 2048;

__global__ void add_in_global(const std::uint64_t* keys, const double* values, std::int64_t n,
                              peer_table<double> table) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&table[keys[i]], values[i]);
}

// Shared memory adds only 32-bit integers natively, so each block sums in fixed point. The values must lie in [0, 1).
__global__ void __launch_bounds__(peer_threads, 2)
    add_in_shared(const ulonglong2* keys, const double2* values, std::int64_t pairs, peer_table<double> table) {
  constexpr double unit = 0x1p-40;
  __shared__ peer_slot<uint2> slots[shared_slots];
  for (unsigned i = threadIdx.x; i < shared_slots; i += peer_threads) slots[i] = {};
  __syncthreads();
  const auto add = [&](peer_key key, double value) {
    uint2& sum = peer_table<uint2>{slots, shared_slots}[key];
    const auto units = static_cast<std::uint64_t>(value / unit);
    const auto low = static_cast<unsigned>(units);
    atomicAdd(&sum.y, static_cast<unsigned>(units >> 32) + (atomicAdd(&sum.x, low) > ~low ? 1 : 0));
  };
  for (std::int64_t i = blockIdx.x * peer_threads + threadIdx.x; i < pairs;
       i += std::int64_t{gridDim.x} * peer_threads) {
    const ulonglong2 two_keys = keys[i];
    const double2 two_values = values[i];
    add(two_keys.x, two_values.x);
    add(two_keys.y, two_values.y);
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < shared_slots; i += peer_threads) {
    if (slots[i].key != 0) atomicAdd(&table[slots[i].key], (slots[i].payload.y * 0x1p32 + slots[i].payload.x) * unit);
  }
}

int sm_count() { return weft::detail::current_description().sm_count; }

struct grouped_rows {
  array<std::uint64_t> keys;
  array<double> values = array<double>::random(keys.size(), 1, 0, 0);
  array<std::uint64_t> out_keys;
  array<double> sums{out_keys.size()};
  array<std::int64_t> groups{1};

  template <class Keys>
  grouped_rows(std::int64_t n, std::int64_t max_groups, Keys key_at) : keys(n), out_keys(std::min(n, max_groups)) {
    weft::tabulate(weft::gpu, keys, key_at);
  }

  void operator()() const { weft::group_by(weft::gpu, keys, values, out_keys, sums, weft::into(groups.begin())); }
};

struct is_close_in {
  peer_table<double> table;
  __device__ std::int64_t operator()(const weft::tuple<std::uint64_t, double>& group) const {
    return fabs(table.value_or(weft::get<0>(group), -1) - weft::get<1>(group)) <= 1e-9 * (1 + weft::get<1>(group)) ? 1
                                                                                                                   : 0;
  }
};

struct is_used {
  __device__ bool operator()(const peer_slot<double>& slot) const { return slot.key != 0; }
};

comparison beside_hash_table(const grouped_rows& rows) {
  const std::int64_t n = rows.keys.size();
  const array<peer_slot<double>> slots(2 * rows.out_keys.size());
  const peer_table<double> table{slots.begin(), static_cast<unsigned>(slots.size())};
  const action peer = [=] {
    require(cudaMemsetAsync(slots.begin(), 0, slots.bytes()));
    if (slots.size() <= shared_slots) {
      add_in_shared<<<2 * sm_count(), peer_threads>>>(reinterpret_cast<const ulonglong2*>(rows.keys.begin()),
                                                      reinterpret_cast<const double2*>(rows.values.begin()), n / 2,
                                                      table);
    } else {
      add_in_global<<<(n + 255) / 256, 256>>>(rows.keys.begin(), rows.values.begin(), n, table);
    }
  };
  const auto agree = [=] {
    peer();
    const std::int64_t groups = weft::group_by(weft::gpu, rows.keys, rows.values, rows.out_keys, rows.sums);
    const auto found = weft::views::zip(std::span(rows.out_keys.begin(), groups), std::span(rows.sums.begin(), groups));
    return groups == weft::count_if(weft::gpu, slots, is_used{}) &&
           groups == weft::transform_reduce(weft::gpu, found, is_close_in{table}, std::int64_t{0});
  };
  return {.ours = rows, .peers = {peer}, .agree = agree, .data_bytes = rows.keys.bytes() + rows.values.bytes()};
}

comparison beside_cub(const grouped_rows& rows) {
  const std::int64_t n = rows.keys.size();
  const array<std::uint64_t> keys(n);
  const array<double> values(n);
  const auto sorts = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, rows.keys.begin(), keys.begin(), rows.values.begin(),
                                           values.begin(), count);
  });
  const action reduction = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.begin(), rows.out_keys.begin(), values.begin(),
                                          rows.sums.begin(), rows.groups.begin(), cuda::std::plus<>{},
                                          static_cast<int>(n));
  });
  std::vector<action> peers;
  peers.reserve(sorts.size());
  for (const action& sort : sorts) peers.emplace_back([=] { sort(), reduction(); });
  const auto agree = [=] {
    return same_output(rows, peers.front(), rows.out_keys)() && same_output(rows, peers.front(), rows.sums)();
  };
  return {.ours = rows, .peers = peers, .agree = agree, .data_bytes = rows.keys.bytes() + rows.values.bytes()};
}

constexpr int few_groups = 6;
constexpr int summed_columns = 5;
using columns = std::array<array<double>, summed_columns>;

struct column_pointers {
  const double* of[summed_columns];
};

// What one writes by hand for a few groups that are known: each thread has all the totals in registers.
__global__ void __launch_bounds__(256)
    add_in_registers(const std::uint64_t* keys, column_pointers values, std::int64_t n, double* totals) {
  double sums[few_groups][summed_columns + 1] = {};
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += std::int64_t{gridDim.x} * blockDim.x) {
    double row[summed_columns + 1] = {1};
    for (int c = 0; c < summed_columns; ++c) row[c + 1] = values.of[c][i];
    const std::uint64_t key = keys[i];
    for (unsigned group = 0; group < few_groups; ++group) {
      for (int c = 0; c <= summed_columns; ++c) sums[group][c] += key == group ? row[c] : 0;
    }
  }
  for (int group = 0; group < few_groups; ++group) {
    for (int c = 0; c <= summed_columns; ++c) {
      double sum = sums[group][c];
      for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
      if (threadIdx.x % 32 == 0) atomicAdd(totals + c * few_groups + group, sum);
    }
  }
}

struct rank_among : key_among {
  __device__ std::uint64_t operator()(std::int64_t row) const { return rank_at(row); }
};

comparison six_aggregates(std::int64_t n) {
  const array<std::uint64_t> keys(n);
  weft::tabulate(weft::gpu, keys, rank_among{{few_groups}});
  const auto column = [=](int seed) { return array<double>::random(n, seed, 0, 0); };
  const columns values{column(1), column(2), column(3), column(4), column(5)};
  const array<std::uint64_t> out_keys(few_groups);
  const array<double> totals(std::int64_t{few_groups} * (summed_columns + 1));
  const array<std::int64_t> groups(1);
  const action ours = [=] {
    const auto out = [&](int c) { return std::span(totals.begin() + std::int64_t{c} * few_groups, few_groups); };
    weft::group_by(weft::gpu, keys,
                   weft::views::zip(weft::views::repeat(std::int64_t{1}, n), values[0], values[1], values[2], values[3],
                                    values[4]),
                   out_keys, weft::views::zip(out(0), out(1), out(2), out(3), out(4), out(5)),
                   weft::into(groups.begin()));
  };
  const action peer = [=] {
    require(cudaMemsetAsync(totals.begin(), 0, totals.bytes()));
    add_in_registers<<<4 * sm_count(), 256>>>(
        keys.begin(), {{values[0].begin(), values[1].begin(), values[2].begin(), values[3].begin(), values[4].begin()}},
        n, totals.begin());
  };
  return {.ours = ours,
          .peers = {peer},
          .agree = same_output(ours, peer, totals),
          .data_bytes = keys.bytes() * (summed_columns + 2)};
}

__global__ void add_atomically(const float* values, const int* indices, std::int64_t n, float* cells) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(cells + indices[i], values[i]);
}

comparison scattered_sums(std::int64_t n, std::int64_t cell_count) {
  const auto values = array<float>::random(n, 1, 0, 0);
  const array<int> indices(n);
  const array<float> cells(cell_count);
  weft::tabulate(weft::gpu, indices, rank_among{{cell_count}});
  const action ours = [=] { weft::scatter_reduce(weft::gpu, values, indices, cells); };
  const action peer = [=] {
    add_atomically<<<(n + 255) / 256, 256>>>(values.begin(), indices.begin(), n, cells.begin());
  };
  return {.ours = ours,
          .peers = {peer},
          .agree = same_output(ours, peer, cells),
          .data_bytes = values.bytes() + indices.bytes()};
}

// Keys that are not spread evenly over their range.
struct shaped_keys {
  key_among among;
  int shape;
  std::int64_t n;

  __device__ std::uint64_t operator()(std::int64_t row) const {
    const std::uint64_t rank = among.rank_at(row);
    return shape == 0   ? rank
           : shape == 1 ? row * among.keys / n
           : shape == 2 ? rank / 1000 << 32 | rank % 1000
                        : rank << 32;
  }
};

constexpr std::array shape_names{"small integers", "sorted", "two packed columns", "multiples of 2^32"};

}  // namespace

void add_grouping_cases() {
  constexpr std::int64_t n = 100'000'000;
  for (const bool is_zipf : {false, true}) {
    for (const std::int64_t groups : {4, 100, 1000, 100'000, 1'000'000, 50'000'000}) {
      const std::string name = count_name(groups) + (is_zipf ? " Zipf keys" : " uniform keys");
      const auto rows = [=] { return grouped_rows(n, groups, key_among{groups, is_zipf}); };
      add_case({"grouping/" + name, "hash table", clock::device, 5}, [=] { return beside_hash_table(rows()); });
      add_case({"grouping-sorted/" + name, "CUB", clock::device, 5}, [=] { return beside_cub(rows()); });
    }
  }
  add_case({"grouping/60M rows in 6 groups, five sums and a count", "registers"},
           [] { return six_aggregates(60'000'000); });
  add_case({"grouping/scatter_reduce of 60M floats into 1M cells", "atomics"},
           [] { return scattered_sums(60'000'000, 1'000'000); });
  add_to_sweep({"Grouping", "group_by", 40}, [](draws& random) {
    const std::int64_t rows = random.vector().n;
    const key_among among{random.log_uniform<std::int64_t>(1, rows), random.chance(0.3)};
    const int shape = random.below(shape_names.size() + 2);
    const bool is_shaped = shape < std::ssize(shape_names);
    return drawn_case{std::to_string(rows) + " in " + std::to_string(among.keys) +
                          (among.is_zipf ? " Zipf, " : " uniform, ") + (is_shaped ? shape_names.at(shape) : "hashed"),
                      [=] {
                        return beside_cub(is_shaped ? grouped_rows(rows, among.keys, shaped_keys{among, shape, rows})
                                                    : grouped_rows(rows, among.keys, among));
                      }};
  });
}

}  // namespace weft_bench
