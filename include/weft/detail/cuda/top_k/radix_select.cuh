// Radix select: finds the k keys whose ordered bits are least. Each pass counts one digit of the keys that share the
// threshold's digits so far. A scan then numbers the chosen keys in the order of the input, so ties go to the first.
// Once few keys share those digits, a pass lists them, and the later passes read only that list.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/scan/scan.cuh>

namespace weft::detail::device {

// The counts of a pass and of the scan have 31 bits.
inline constexpr std::int64_t max_radix_select_keys = (std::int64_t{1} << 31) - 1;

// Keys whose bits under the mask are below the prefix are all chosen, and so are the first `ties` that equal it.
template <class Bits>
struct select_threshold {
  Bits prefix;
  Bits mask;
  unsigned ties;
  bool is_final;      // all the keys that tie are wanted, so further digits do not matter
  unsigned matching;  // keys that equal the prefix
  unsigned listed;    // keys in the list, or 0 if there is none yet
};

template <cuda_policy Policy, class Key, class Order>
struct select_passes {
  using tuning = typename tuning_for<Policy>::radix_select;
  using bits = typename Order::ordered_bits;
  using tiles = grid_stride_tiles<Policy, const Key*, tuning::threads, tuning::max_packets_in_flight>;
  static constexpr int digits = 1 << tuning::digit_bits;
  static constexpr int count = ceil_div(width_of<Key>, tuning::digit_bits);

  const Key* keys;
  length n;
  std::int64_t k;
  Order order;
  int tile_items;
  unsigned* counts;                    // of each digit, in each pass
  select_threshold<bits>* thresholds;  // before each pass, and after the last
  Key* list;
  unsigned list_capacity;
  unsigned* list_length;

  // The last digit may overlap the one before it.
  __device__ static int shift_of(int pass) { return max(width_of<Key> - (pass + 1) * tuning::digit_bits, 0); }

  [[nodiscard]] __device__ bool makes_list(const select_threshold<bits>& threshold) const {
    return threshold.listed == 0 && threshold.matching <= list_capacity;
  }

  // Every block finds the digit that the pass before has decided.
  [[nodiscard]] __device__ select_threshold<bits> threshold_before(int pass) const {
    if (pass == 0) return {0, 0, static_cast<unsigned>(k), k >= n.read(), ~0U, 0};
    constexpr int per_thread = digits / tuning::threads;
    __shared__ warp_slots<unsigned> slots;
    __shared__ select_threshold<bits> found;
    const auto mine = packet<unsigned, per_thread>::load(counts + (pass - 1) * digits + thread_id() * per_thread);
    const select_threshold<bits> old = thresholds[pass - 1];
    if (old.is_final) return old;
    unsigned total = 0;
#pragma unroll
    for (int i = 0; i < per_thread; ++i) total += mine[i];
    unsigned below = device::block_exclusive_sum(total, slots);
#pragma unroll
    for (int i = 0; i < per_thread; below += mine[i++]) {
      if (below >= old.ties || below + mine[i] < old.ties) continue;
      found = {old.prefix | static_cast<bits>(thread_id() * per_thread + i) << shift_of(pass - 1),
               old.mask | bits{digits - 1} << shift_of(pass - 1),
               old.ties - below,
               below + mine[i] == old.ties,
               mine[i],
               makes_list(old) ? old.matching : old.listed};
    }
    __syncthreads();
    return found;
  }

  __device__ void run(int pass) const {
    __shared__ unsigned block_counts[digits];
    __shared__ packet<Key, tuning::staged_keys> staged;
    __shared__ unsigned staged_count;
    for (int digit = thread_id(); digit < digits; digit += tuning::threads) block_counts[digit] = 0;
    if (thread_id() == 0) staged_count = 0;
    const select_threshold<bits> threshold = threshold_before(pass);
    if (blockIdx.x == 0 && thread_id() == 0) {
      thresholds[pass] = threshold;
      if (pass == 0) *list_length = 0;
    }
    if (threshold.is_final || pass == count) return;
    __syncthreads();

    const bool lists = makes_list(threshold) && pass < count - 1;
    const Key* const source = threshold.listed > 0 ? list : keys;
    const std::int64_t all = threshold.listed > 0 ? threshold.listed : n.read();
    for (std::int64_t first = block_id() * tile_items; first < all; first += std::int64_t{gridDim.x} * tile_items) {
      tiles::visit_tile(source, first, min(all, first + tile_items), [&](const Key& key, int /*offset*/) {
        const bits ordered = order.of(key);
        if ((ordered & threshold.mask) != threshold.prefix) return;
        ::atomicAdd(&block_counts[ordered >> shift_of(pass) & (digits - 1)], 1U);
        if (!lists) return;
        if (const unsigned slot = ::atomicAdd(&staged_count, 1U); slot < tuning::staged_keys) {
          staged.set(slot, key);
        } else {
          list[::atomicAdd(list_length, 1U)] = key;
        }
      });
    }
    __syncthreads();
    for (int digit = thread_id(); digit < digits; digit += tuning::threads) {
      if (block_counts[digit] != 0) ::atomicAdd(counts + pass * digits + digit, block_counts[digit]);
    }
    if (lists) append_to_list(staged.items, min<unsigned>(staged_count, tuning::staged_keys));
  }

 private:
  // The whole block must call this.
  __device__ void append_to_list(const Key* staged, unsigned length) const {
    __shared__ unsigned first;
    if (thread_id() == 0 && length > 0) first = ::atomicAdd(list_length, length);
    __syncthreads();
    for (unsigned i = thread_id(); i < length; i += tuning::threads) list[first + i] = staged[i];
  }
};

template <cuda_policy Policy, class Passes>
__global__ void __launch_bounds__(Passes::tuning::threads, Passes::tuning::blocks_per_sm)
    radix_select_pass(Passes passes, int pass, zeroed_words words) {
  pdl_launch_dependents();
  pdl_wait();
  if (pass == 0) words.zero_stale();
  passes.run(pass);
}

// What the scan counts in each half of a word. A half's top bit says whether the last key of the range is counted
// there.
struct alignas(sizeof(std::uint64_t)) chosen_counts {
  static constexpr unsigned includes_last = 1U << 31;
  unsigned below;
  unsigned ties;
};

struct join_chosen_counts {
  static constexpr bool is_cheap = true;
  __device__ chosen_counts operator()(chosen_counts left, chosen_counts right) const {
    return {(left.below & ~chosen_counts::includes_last) + right.below,
            (left.ties & ~chosen_counts::includes_last) + right.ties};
  }
};

template <class Order>
struct count_chosen {
  using accessor_result = chosen_counts;
  Order order;
  const select_threshold<typename Order::ordered_bits>* threshold;

  __device__ chosen_counts operator()(accessor /*accessor*/, const auto& key) const {
    constexpr unsigned one = chosen_counts::includes_last + 1;
    const auto leading = order.of(key) & threshold->mask;
    return {leading < threshold->prefix ? one : 0, leading == threshold->prefix ? one : 0};
  }
};

struct list_chosen {
  const unsigned* wanted_ties;
  unsigned* chosen;

  __device__ void operator()(std::int64_t i, chosen_counts through) const {
    constexpr unsigned flag = chosen_counts::includes_last;
    if (((through.below | through.ties) & flag) == 0) return;
    const unsigned ties = through.ties & ~flag;
    if ((through.below & flag) != 0 || ties <= *wanted_ties)
      chosen[(through.below & ~flag) + min(ties, *wanted_ties) - 1] = static_cast<unsigned>(i);
  }
};

// Writes the indices of the k least keys, or of all if there are fewer, in ascending order.
template <cuda_policy Policy, class Key, class Order>
void radix_select(const Policy& policy, const Key* keys, length n, std::int64_t k, const Order& order,
                  unsigned* chosen) {
  using Passes = select_passes<Policy, Key, Order>;
  using Tuning = typename Passes::tuning;
  const std::int64_t blocks = min(ceil_div(n.bound, Tuning::min_keys_per_block),
                                  device::persistent_block_count(Tuning::blocks_per_sm, Tuning::threads));
  const auto thresholds = detail::scratch<select_threshold<typename Passes::bits>>(policy, Passes::count + 1);
  const std::int64_t list_capacity =
      min(n.bound / Tuning::min_keys_per_listed_key, blocks * Tuning::staged_keys * 3 / 4);
  const auto list = detail::scratch<Key>(policy, list_capacity);
  const auto list_length = detail::scratch<unsigned>(policy, 1);
  {  // the scan can borrow the stream's zeroed words only once these are back
    zeroed_storage counts(policy, Passes::count * Passes::digits / 2);
    const Passes passes{keys,
                        n,
                        k,
                        order,
                        Passes::tiles::tile_items_for(n.bound, blocks),
                        reinterpret_cast<unsigned*>(counts.data()),
                        thresholds.data(),
                        list.data(),
                        static_cast<unsigned>(list_capacity),
                        list_length.data()};
    for (int pass = 0; pass <= Passes::count; ++pass) {
      device::launch(
          policy, radix_select_pass<Policy, Passes>,
          {.blocks = pass < Passes::count ? blocks : 1, .threads = Tuning::threads, .dependent_launch = true}, passes,
          pass, counts.for_kernel());
    }
  }
  const auto* const threshold = thresholds.data() + Passes::count;
  detail::scan<scan_kind::inclusive>(policy, detail::transformed(count_chosen<Order>{order, threshold}, keys),
                                     callback_view<list_chosen>{{&threshold->ties, chosen}}, n, none{},
                                     join_chosen_counts{});
}

}  // namespace weft::detail::device
