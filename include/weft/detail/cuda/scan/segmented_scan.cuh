// Segmented scan on the GPU. The kernel that checks the offsets also sets a bit for the last item of each segment, and
// after that the lengths of the segments no longer matter.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/scan/scan_by_key.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail {
namespace device {

template <class T, class Offsets>
struct marked_segments {
  static constexpr std::size_t item_bytes = sizeof(T);
  static constexpr int word_bits = 64;

  segment_list<Offsets> list;
  std::uint64_t* marks;

  // One more than the items need, since a lane reads two.
  static std::int64_t words_for(length n) { return ceil_div(n.bound, word_bits) + 1; }

  __device__ void hint(const warp_slice& /*slice*/) const {}
  __device__ void start(const warp_slice& /*slice*/) const {}

  [[nodiscard]] __device__ item_range items() const {
    return list.is_rejected() ? item_range{0, 0} : item_range{list.offset(0), list.offset(list.size())};
  }

  template <class Bits>
  [[nodiscard]] __device__ Bits await_ends(const warp_slice& slice) const {
    const int count = slice.lane_end() - slice.lane_begin();
    const auto first = static_cast<std::uint64_t>(slice.first + slice.lane_begin());
    const std::uint64_t low = count > 0 ? marks[first / word_bits] : 0;
    const std::uint64_t high = count > 0 ? marks[first / word_bits + 1] : 0;
    await_slice();
    if (count <= 0) return 0;
    const auto skipped = static_cast<int>(first % word_bits);
    return static_cast<Bits>((low >> skipped | high << 1 << (word_bits - 1 - skipped)) &
                             ~std::uint64_t{0} >> (word_bits - count));
  }
};

// For each segment, up to a multiple of 32. Lanes that mark the same word join their bits first.
template <class Offsets>
struct mark_segment_end {
  segment_list<Offsets> list;
  unsigned* marks;

  __device__ void operator()(std::int64_t segment) const {
    const item_range range = list[min(segment, list.size() - 1)];
    const bool is_valid = list.check(min(segment, list.size() - 1), range) && range.end > 0;
    const std::int64_t word = is_valid ? (range.end - 1) / warp_size : -1;
    const unsigned bit = is_valid && range.count() > 0 ? 1U << ((range.end - 1) % warp_size) : 0;
    const bool is_last_in_word = shuffle_down(word, 1) != word || lane_id() == warp_size - 1;
    const unsigned bits =
        device::warp_scan_runs(bit, false, is_last_in_word, [](unsigned a, unsigned b) { return a | b; });
    if (is_last_in_word && bits != 0) atomicOr(marks + word, bits);
  }
};

// A small job of short segments is done before the kernels above could all start. Measured on an H100 80GB HBM3.
struct short_scan_tuning {
  static constexpr std::int64_t longest = 128;
  static constexpr std::int64_t most_segments = 8192;
};

// For 32 threads to each segment.
template <scan_kind Kind, class T, class Offsets, class In, class Out, class Op>
struct scan_short_segment {
  Offsets offsets;
  In in;
  Out out;
  maybe<T> start_value;
  combiner<T, Op> op;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t end = device::read(offsets, thread / warp_size + 1);
    maybe<T> before = start_value;
#pragma unroll 1
    for (std::int64_t first = device::read(offsets, thread / warp_size); first < end; first += warp_size) {
      const auto count = static_cast<int>(min<std::int64_t>(end - first, warp_size));
      const bool is_real = lane_id() < count;
      T through = is_real ? device::convert<T>(device::read(in, first + lane_id())) : zero_bytes<T>();
      through = device::warp_inclusive_scan(through, op, count);
      if (is_real) through = device::append(before, through, op);
      const T result = Kind == scan_kind::inclusive ? through : device::shuffle_up(through, 1);
      if (is_real)
        device::write(out, first + lane_id(), Kind == scan_kind::inclusive || lane_id() > 0 ? result : before.value);
      before = {device::shuffle(through, count - 1), true};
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
  using Runs = device::marked_segments<T, Offsets>;
  using Job = device::run_scan_job<Kind, T, Runs, In, Out, Op>;
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);
  if constexpr (evenly_spaced<Offsets>) {
    using Short = device::short_scan_tuning;
    if (detail::are_known_to_fit(call, offsets, segments, n) && segments <= Short::most_segments &&
        detail::longest_segment(offsets, n) <= Short::longest) {
      return detail::for_each_index(policy, {segments * device::warp_size},
                                    device::scan_short_segment<Kind, T, Offsets, In, Out, Op>{
                                        offsets, in, out, device::starting_with<T>(init), {op}});
    }
  }

  const device::single_pass<Policy, Job> pass(policy, n, 1 + Runs::words_for(n));
  const Runs runs{{policy, call, offsets, segments, n, pass.extra_words()}, pass.extra_words() + 1};
  detail::for_each_index(policy, {round_up(segments, device::warp_size)},
                         device::mark_segment_end<Offsets>{runs.list, reinterpret_cast<unsigned*>(runs.marks)});
  pass.run({{{op}}, runs, in, out, device::starting_with<T>(init)});
}

}  // namespace weft::detail
