// The offsets of segments, which only the GPU can check. It cannot throw, so it prints what is wrong with them, and the
// call then writes nothing.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string_view>
#include <weft/backend/cuda/map.cuh>
#include <weft/memory/buffer.hpp>
#include <weft/memory/device_memory.hpp>
#include <weft/views/even_offsets.hpp>

namespace weft::detail::device {

// A call with this name prints nothing, since its caller has checked the same offsets.
inline constexpr const char* inner_call = "";

template <class Offsets>
class segment_list {
 public:
  // `rejected` starts as zero, or is null for even offsets that need no check.
  segment_list(std::string_view call, const Offsets& offsets, std::int64_t segments, length items,
               std::uint64_t* rejected)
      : offsets_(offsets), segments_(segments), items_(items), rejected_(rejected) {
    call.copy(call_.text, sizeof(call_.text) - 1);
  }

  [[nodiscard]] __host__ __device__ std::int64_t size() const { return segments_; }
  [[nodiscard]] std::int64_t longest() const { return detail::longest_segment(offsets_, items_); }
  [[nodiscard]] __device__ std::int64_t offset(std::int64_t index) const {
    return static_cast<std::int64_t>(device::read(offsets_, index));
  }
  [[nodiscard]] __device__ item_range operator[](std::int64_t segment) const {
    return {offset(segment), offset(segment + 1)};
  }

  // For a kernel after the one that checked every segment.
  [[nodiscard]] __device__ bool is_rejected() const {
    return (!evenly_spaced<Offsets> || rejected_ != nullptr) && *rejected_ != 0;
  }

  // Whether a segment's range is valid.
  __device__ bool check(std::int64_t segment, item_range range) const {  // NOLINT(modernize-use-nodiscard)
    if (range.begin >= 0 && range.begin <= range.end && range.end <= items_.read()) return true;
    if (atomicExch(reinterpret_cast<unsigned*>(rejected_), 1U) == 0 && call_.text[0] != '\0') {
      const call_name call = call_;  // a pointer into this object would make every thread copy all of it to memory
      printf(
          "weft::%s: `offsets` has %lld and %lld from index %lld on, which do not rise within 0 to %lld; nothing is "
          "written\n",
          call.text, static_cast<long long>(range.begin), static_cast<long long>(range.end),
          static_cast<long long>(segment), static_cast<long long>(items_.read()));
    }
    return false;
  }

  // The first position of the segment that holds `position`, or that position itself if none does.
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
  struct alignas(std::uint64_t) call_name {
    char text[32] = {};
  };

  Offsets offsets_;
  std::int64_t segments_;
  length items_;
  std::uint64_t* rejected_;
  call_name call_;
};

template <class Segments>
struct check_segment {
  Segments segments;
  __device__ void operator()(std::int64_t segment) const { segments.check(segment, segments[segment]); }
};

// Queues the check of every segment. It must live until the kernels that use its list are queued too.
template <class Offsets>
struct checked_segments {
  template <cuda_policy Policy>
  checked_segments(const Policy& policy, const char* call, const Offsets& offsets, std::int64_t segments, length items)
      : rejected(detail::zeroed_scratch(policy, detail::are_known_to_fit(call, offsets, segments, items) ? 0 : 1)),
        list(call, offsets, segments, items, rejected.data()) {
    if (rejected.data() != nullptr)
      detail::for_each_index(policy, {segments}, check_segment<segment_list<Offsets>>{list});
  }

  buffer<std::uint64_t, device_memory> rejected;
  segment_list<Offsets> list;
};

}  // namespace weft::detail::device
