// The offsets of segments, and their check. They may be in device memory, so a kernel checks them. Bad offsets are a
// fault, and the call then writes nothing.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/views/even_offsets.hpp>

namespace weft::detail::device {

// Passed in place of a call's name when one primitive calls another on offsets that it has already checked. The inner
// call then reports no faults.
inline constexpr const char* inner_call = nullptr;

template <class Offsets>
class segment_list {
 public:
  // `rejected` points at a zero, which `check` sets if it finds a bad offset. It is null for offsets that are known
  // to be valid.
  template <cuda_policy Policy>
  segment_list(const Policy& policy, const char* call, const Offsets& offsets, std::int64_t segments, length items,
               std::uint64_t* rejected)
      : offsets_(offsets),
        segments_(segments),
        items_(items),
        rejected_(rejected),
        faults_{{call, "offsets"}, call != inner_call && rejected != nullptr ? fault_slot_of(policy) : nullptr} {}

  [[nodiscard]] __host__ __device__ std::int64_t size() const { return segments_; }
  [[nodiscard]] std::int64_t longest() const { return detail::max_segment_length(offsets_, items_); }
  [[nodiscard]] __device__ std::int64_t offset(std::int64_t index) const {
    return static_cast<std::int64_t>(device::read(offsets_, index));
  }
  [[nodiscard]] __device__ item_range operator[](std::int64_t segment) const {
    return {offset(segment), offset(segment + 1)};
  }

  // Whether any offset was bad. Only a kernel that runs after the one that checks the segments may ask.
  [[nodiscard]] __device__ bool is_rejected() const { return rejected_ != nullptr && *rejected_ != 0; }

  // Whether the range is safe to read, which it may be even if it is not valid.
  [[nodiscard]] __device__ bool is_within_bound(item_range range) const { return is_within(range, items_.bound); }

  // Returns whether a segment's range is valid. If it is not, this rejects the list and records a fault.
  __device__ bool check(std::int64_t segment, item_range range) const {  // NOLINT(modernize-use-nodiscard)
    const std::int64_t n = items_.read();
    if (is_within(range, n)) return true;
    *static_cast<volatile std::uint64_t*>(rejected_) = 1;

    // A bad start is reported by the segment that ends there, so that the fault names the first bad offset, as on the
    // host.
    const bool begin_is_valid = range.begin >= 0 && range.begin <= n;
    if (faults_.slot != nullptr && (begin_is_valid || segment == 0)) {
      const std::int64_t index = begin_is_valid ? segment + 1 : segment;
      faults_.record(fault_kind::offset, device::read(offsets_, index), index, begin_is_valid ? range.begin : 0, n);
    }
    return false;
  }

  // The same for the segments from `first` on, whose offsets the caller has read. Past the end it repeats the last.
  template <int Count>
  __device__ bool check_consecutive(std::int64_t first,
                                    const std::int64_t (&offsets)[Count]) const {  // NOLINT(modernize-use-nodiscard)
    bool are_valid = offsets[0] >= 0 && offsets[Count - 1] <= items_.read();
#pragma unroll
    for (int i = 1; i < Count; ++i) are_valid &= offsets[i - 1] <= offsets[i];
#pragma unroll 1
    for (std::int64_t segment = first; !are_valid && segment < min(first + Count - 1, segments_); ++segment)
      check(segment, (*this)[segment]);
    return are_valid;
  }

  // A whole block reads every segment. Returns the length of the longest that this thread read, or `bad_length`.
  template <int Threads>
  [[nodiscard]] __device__ std::int64_t longest_in_share() const {
    constexpr int batch = 4;
    const auto count = static_cast<int>(segments_);
    const std::int64_t n = items_.read();
    std::int64_t longest = 0;
#pragma unroll 1
    for (int first = thread_id(); first < count; first += batch * Threads) {
      item_range ranges[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) ranges[k] = (*this)[min(first + k * Threads, count - 1)];
#pragma unroll
      for (const item_range& range : ranges) longest = is_within(range, n) ? max(longest, range.count()) : bad_length;
    }
    return longest;
  }

  // Returns to a whole block whether all segments are valid, given `longest_in_share`. Block 0 reports any fault.
  template <int Threads>
  [[nodiscard]] __device__ bool check_in_block(std::int64_t longest) const {
    if (device::block_all(longest != bad_length)) return true;
#pragma unroll 1
    for (int segment = thread_id(); segment < segments_ && blockIdx.x == 0; segment += Threads)
      check(segment, (*this)[segment]);
    return false;
  }

  // Returns the first position of the segment that contains `position`, or `position` itself if no segment does.
  [[nodiscard]] __device__ std::int64_t start_of_segment_at(std::int64_t position) const {
    if (position < offset(0) || position >= offset(segments_)) return position;
    std::int64_t low = 0;
    for (std::int64_t high = segments_; high - low > 1;) {
      const std::int64_t middle = (low + high) / 2;
      (offset(middle) <= position ? low : high) = middle;
    }
    return offset(low);
  }

 private:
  static constexpr std::int64_t bad_length = INT64_MAX;

  __device__ static bool is_within(item_range range, std::int64_t n) {
    return range.begin >= 0 && range.begin <= range.end && range.end <= n;
  }

  Offsets offsets_;
  std::int64_t segments_;
  length items_;
  std::uint64_t* rejected_;
  fault_reporter faults_;
};

template <class Segments>
struct check_segment {
  Segments segments;
  zeroed_words words;

  __device__ void operator()(std::int64_t segment) const {
    words.zero_stale();
    if (segment > 0 && segment >= segments.size()) return;
    segments.check(segment, {segments.offset(segment), segments.offset(min(segment + 1, segments.size()))});
  }
};

// Queues the check of every segment. The object owns scratch, so it must live until the kernels that use `list` are
// queued. If there is a check, `more_words` zeros follow `rejected`'s first word, for those kernels.
template <class Offsets>
struct checked_segments {
  template <cuda_policy Policy>
  checked_segments(const Policy& policy, const char* call, const Offsets& offsets, std::int64_t segments, length items,
                   int more_words = 0)
      : rejected(policy, detail::are_known_valid(call, offsets, segments, items) ? 0 : 1 + more_words),
        list(policy, call, offsets, segments, items, rejected.data()) {
    if (rejected.data() != nullptr)
      detail::for_each_index(policy, {max<std::int64_t>(segments, for_each_index_threads<Policy>)},
                             check_segment<segment_list<Offsets>>{list, rejected.for_kernel()});
  }

  zeroed_storage rejected;
  segment_list<Offsets> list;
};

// Checks the offsets of a call that has no other work, because it has no segments or no items.
template <cuda_policy Policy, class Offsets>
void only_check(const Policy& policy, const char* call, const Offsets& offsets, std::int64_t segments, length items) {
  const checked_segments checked(policy, call, offsets, segments, items);
}

}  // namespace weft::detail::device
