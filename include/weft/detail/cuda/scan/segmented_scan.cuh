// Segmented scan on the GPU. The kernel that checks the offsets also sets a tail flag on the last item of each segment.
// The scan reads only those flags, so its load is balanced whatever the segments' lengths.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/scan/scan_by_key.cuh>
#include <weft/detail/cuda/scan/scan_by_length.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail {
namespace device {

// Supplies the tail flags of `run_scan_job` from a bit array.
template <class T, class Offsets>
struct flagged_segments {
  static constexpr std::size_t item_bytes = sizeof(T);
  static constexpr int word_bits = 64;

  segment_list<Offsets> list;
  std::uint64_t* tail_flags;

  // The array has one word more than the items need, because each lane reads two.
  static std::int64_t words_for(length n) { return ceil_div(n.bound, word_bits) + 1; }

  __device__ void prefetch(const warp_slice& /*slice*/) const {}
  __device__ void start_load(const warp_slice& /*slice*/) const {}

  [[nodiscard]] __device__ item_range items() const {
    return list.is_rejected() ? item_range{0, 0} : item_range{list.offset(0), list.offset(list.size())};
  }

  template <class Bits>
  [[nodiscard]] __device__ Bits wait_for_tail_flags(const warp_slice& slice) const {
    const int count = slice.lane_end() - slice.lane_begin();
    const auto first = static_cast<std::uint64_t>(slice.first + slice.lane_begin());
    const std::uint64_t low = count > 0 ? tail_flags[first / word_bits] : 0;
    const std::uint64_t high = count > 0 ? tail_flags[first / word_bits + 1] : 0;
    wait_for_slice();
    if (count <= 0) return 0;
    const auto skipped = static_cast<int>(first % word_bits);
    return static_cast<Bits>((low >> skipped | high << 1 << (word_bits - 1 - skipped)) &
                             ~std::uint64_t{0} >> (word_bits - count));
  }
};

// Checks a few consecutive segments and sets their tail flags, with one atomic for each word of flags.
template <class Offsets, int Count>
struct set_tail_flags {
  segment_list<Offsets> list;
  unsigned* tail_flags;

  __device__ void operator()(std::int64_t group) const {
    std::int64_t offsets[Count + 1];
#pragma unroll
    for (int i = 0; i <= Count; ++i) offsets[i] = list.offset(min(group * Count + i, list.size()));
    if (!list.check_consecutive(group * Count, offsets)) return;
    unsigned bits = 0;
#pragma unroll
    for (int i = 1; i <= Count; ++i) {
      const std::int64_t last = offsets[i] - 1;
      if (last >= offsets[i - 1]) bits |= 1U << (last & (warp_size - 1));
      if (bits == 0 || (i < Count && (offsets[min(i + 1, Count)] - 1) >> 5 == last >> 5)) continue;
      atomicOr(tail_flags + (last >> 5), bits);
      bits = 0;
    }
  }
};

}  // namespace device

template <scan_kind Kind, cuda_policy Policy, class Items, class Offsets, class Out, class Init, class Op>
void segmented_scan(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                    std::int64_t segments, const Out& out, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<Items>, value_t<Out>>;
  auto in = detail::typed_as<T>(items);
  using In = decltype(in);
  using Runs = device::flagged_segments<T, Offsets>;
  using Job = device::run_scan_job<Kind, T, Runs, In, Out, Op>;
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);
  if (device::try_scan_by_length<Kind>(policy, call, in, n, offsets, segments, out, device::initial_prefix<T>(init),
                                       op))
    return;

  device::single_pass<Policy, Job> pass(policy, n, 1 + Runs::words_for(n));
  const Runs runs{{policy, call, offsets, segments, n, pass.extra_words()}, pass.extra_words() + 1};
  constexpr int per_thread = device::tuning_for<Policy>::scan::flagged_segments_per_thread;
  detail::for_each_index(
      policy, {ceil_div(segments, per_thread)},
      device::set_tail_flags<Offsets, per_thread>{runs.list, reinterpret_cast<unsigned*>(runs.tail_flags)});
  pass.run({{{op}}, runs, in, out, device::initial_prefix<T>(init)});
}

}  // namespace weft::detail
