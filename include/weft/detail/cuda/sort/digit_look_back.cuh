// Merrill and Garland's decoupled look-back, run once for each digit. It tells each chunk of a segment how many keys
// with that digit precede it.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>

namespace weft::detail::device {

template <class Job, int Ways = Job::ways>
class digit_look_back {
 public:
  // All passes share the status `words`, which are zeroed once. A word from an earlier pass has a lower tag.
  __device__ digit_look_back(std::uint64_t* words, int pass, int digit)
      : words_(words + digit), aggregate_tag_((2 * pass + 1) * tag_unit) {}

  // Publishes a chunk's count, and returns its inclusive prefix. `earlier` chunks of its segment precede it.
  [[nodiscard]] __device__ std::int64_t add(int chunk, int earlier, unsigned count) const {
    std::uint64_t total = count;
    if (earlier > 0) {
      device::store_relaxed(word(chunk), aggregate_tag_ + count);
      total += look_back(chunk - 1, chunk - earlier);
    }
    device::store_relaxed(word(chunk), prefix_tag() + total);
    return static_cast<std::int64_t>(total);
  }

  // Reads a chunk's inclusive prefix, once the upsweep is over.
  [[nodiscard]] __device__ std::int64_t inclusive_prefix(int chunk) const {
    return static_cast<std::int64_t>(*word(chunk) % tag_unit);
  }

 private:
  static constexpr std::uint64_t tag_unit = std::uint64_t{1} << 48;
  static constexpr int window = Job::tuning::look_back_window;

  [[nodiscard]] __device__ std::uint64_t prefix_tag() const { return aggregate_tag_ + tag_unit; }
  [[nodiscard]] __device__ std::uint64_t* word(int chunk) const { return words_ + std::int64_t{chunk} * Ways; }

  [[nodiscard]] __device__ std::uint64_t look_back(int nearest, int first) const {
    std::uint64_t total = 0;
    for (;;) {
      std::uint64_t seen[window];
#pragma unroll
      for (int k = 0; k < window; ++k) seen[k] = device::load_relaxed(word(::max(nearest - k, first)));
#pragma unroll
      for (int k = 0; k < window; ++k, --nearest) {
        if (seen[k] < aggregate_tag_) break;  // not published yet, so poll again from here
        total += seen[k] % tag_unit;
        if (seen[k] >= prefix_tag()) return total;
      }
    }
  }

  std::uint64_t* words_;
  std::uint64_t aggregate_tag_;
};

}  // namespace weft::detail::device
