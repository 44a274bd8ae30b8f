// The segments that the segmented benchmarks share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {

enum class lengths : std::uint8_t {
  even,       // both libraries are told the length
  equal,      // the same, but given as offsets
  uniform,    // from 0 to twice the length
  power_law,  // one exceeds x times the length with chance 1 / x^1.1, so most are short and a few are huge
};

struct segment_shape {
  std::int32_t n;  // at most
  std::int32_t length;
  lengths kind = lengths::equal;

  static segment_shape draw(draws& random, std::int64_t longest_input = 1 << 26) {
    const auto n = static_cast<std::int32_t>(random.vector(longest_input).n);
    const auto length = random.log_uniform(1, std::min(n / 2, 1 << 20));
    return {n, length, static_cast<lengths>(random.below(4))};
  }

  [[nodiscard]] std::string name() const {
    constexpr std::array kinds{"even lengths of ", "lengths of ", "lengths around ", "power-law lengths from "};
    return size_name(n) + " in " + kinds.at(static_cast<std::size_t>(kind)) + std::to_string(length);
  }
};

struct length_of_segment {
  segment_shape shape;

  __device__ std::int64_t operator()(std::int64_t i) const {
    const double fraction = static_cast<double>((scramble((i + 1) * 0x9e3779b97f4a7c15) >> 11) + 1) * 0x1p-53;
    const double factor = shape.kind == lengths::uniform     ? 2 * fraction
                          : shape.kind == lengths::power_law ? pow(fraction, -1 / 1.1)
                                                             : 1;
    return llround(fmin(shape.length * factor, static_cast<double>(shape.n)));
  }
};

// As many whole segments as fit, and at least one.
struct segments {
  explicit segments(const segment_shape& wanted) : shape(wanted), offsets(wanted.n / wanted.length + 1) {
    weft::device_vector<std::int64_t> sums(offsets.size());
    const auto sizes = weft::views::transform(weft::views::iota(offsets.size()), length_of_segment{shape});
    weft::exclusive_scan(weft::gpu, sizes, sums);
    offsets = offsets.first(weft::upper_bound(weft::gpu, sums, std::int64_t{shape.n}));
    weft::copy(weft::gpu, sums.begin(), sums.begin() + offsets.size(), offsets.begin());
    require(cudaMemcpy(&items, offsets.end() - 1, sizeof(items), cudaMemcpyDefault));
  }

  [[nodiscard]] std::int64_t count() const { return offsets.size() - 1; }
  [[nodiscard]] std::int32_t* begins() const { return offsets.begin(); }
  [[nodiscard]] std::int32_t* ends() const { return offsets.begin() + 1; }

  // Calls `use` with the offsets as a user would pass them to weft.
  template <class Use>
  void with_offsets(Use use) const {
    shape.kind == lengths::even ? use(weft::views::even_offsets(count(), shape.length)) : use(offsets);
  }

  segment_shape shape;
  array<std::int32_t> offsets;
  std::int32_t items = 0;
};

}  // namespace weft_bench
