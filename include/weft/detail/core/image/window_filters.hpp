// Filters that need a whole window at once: general weighted sums, and medians.
//
// Each filters one *column*: some rows of one channel of a staged tile. `column.at(row, tap)` is the input in that row
// and tap of the windows, where both count from the top left of the first window, and `column.store(row, value)` takes
// a result. The number of rows is a multiple of `window_row_step`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/image/line_filters.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

inline constexpr int window_row_step = 8;

template <class T, class Out, int Channels>
struct window_column {
  pitched_rows<const T> in;
  pitched_rows<Out> out;
  int rows;
  window_size window;
  const float* weights;
  std::uint16_t* counters;  // `Filter::counters` of them, in pairs that are `counter_pitch` apart
  int counter_pitch;

  [[nodiscard]] WEFT_HOST_DEVICE T at(int row, int tap) const { return in[row][tap * Channels]; }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t key_at(int row, int tap) const { return detail::rank_key(at(row, tap)); }
  [[nodiscard]] WEFT_HOST_DEVICE int median_rank() const { return window.rows * window.cols / 2; }

  WEFT_HOST_DEVICE void store(int row, auto value) const { *out[row] = detail::saturate<Out>(value); }
  WEFT_HOST_DEVICE void store_key(int row, std::uint32_t key) const { store(row, detail::from_rank_key<T>(key)); }
};

// `Weights` is a source with one channel.
template <class Weights>
struct window_weights {
  static constexpr bool has_weights = true;
  static constexpr int counters = 0;

  Weights weights;

  // The weights are staged column by column.
  [[nodiscard]] WEFT_HOST_DEVICE float weight(auto accessor, window_size window, int i) const {
    return detail::saturate<float>(weights.at(accessor, {0, i % window.rows, i / window.rows})[0]);
  }

  WEFT_HOST_DEVICE static void run(const auto& column) {
    using value = line_values<float, 1>;
    WEFT_DETAIL_NO_UNROLL
    for (int first = 0; first < column.rows; first += window_row_step) {
      value sums[window_row_step] = {};
      WEFT_DETAIL_NO_UNROLL
      for (int tap = 0; tap < column.window.cols; ++tap) {
        detail::add_taps<weighted_taps>(sums, column.weights + tap * column.window.rows, column.window.rows,
                                        [&](int row) { return value{detail::to_float(column.at(first + row, tap))}; });
      }
      WEFT_DETAIL_UNROLL
      for (int row = 0; row < window_row_step; ++row) column.store(first + row, sums[row].lines[0]);
    }
  }
};

// `N` keys in order. If `IsPacked`, each word holds two 16-bit keys, of separate lists.
template <int N, bool IsPacked>
struct sorted_keys {
  std::uint32_t keys[N];

  WEFT_HOST_DEVICE static std::uint32_t least(std::uint32_t a, std::uint32_t b) {
    return IsPacked ? detail::min_of_halves(a, b) : min(a, b);
  }
  WEFT_HOST_DEVICE static std::uint32_t greatest(std::uint32_t a, std::uint32_t b) {
    return IsPacked ? detail::max_of_halves(a, b) : max(a, b);
  }

  // Sorts `key_at(First)` and the next ones.
  template <int First = 0, class KeyAt>
  WEFT_HOST_DEVICE static sorted_keys from(const KeyAt& key_at) {
    if constexpr (N == 1) {
      return {{key_at(First)}};
    } else {
      return sorted_keys<N / 2, IsPacked>::template from<First>(key_at).merged(
          sorted_keys<N - N / 2, IsPacked>::template from<First + N / 2>(key_at));
    }
  }

  template <int First>
  [[nodiscard]] WEFT_HOST_DEVICE auto every_second() const {
    sorted_keys<(N + 1 - First) / 2, IsPacked> some;
    for (int i = First; i < N; i += 2) some.keys[i / 2] = keys[i];
    return some;
  }

  // Batcher's odd-even merge. The compiler drops the comparisons of ranks that nobody reads.
  template <int M>
  [[nodiscard]] WEFT_HOST_DEVICE sorted_keys<N + M, IsPacked> merged(const sorted_keys<M, IsPacked>& other) const {
    if constexpr (N > M) {
      return other.merged(*this);
    } else if constexpr (M == 1) {
      return {{least(keys[0], other.keys[0]), greatest(keys[0], other.keys[0])}};
    } else if constexpr (N == 1) {
      return every_second<0>().merged(other.template every_second<0>()).interleaved(other.template every_second<1>());
    } else {
      return every_second<0>()
          .merged(other.template every_second<0>())
          .interleaved(every_second<1>().merged(other.template every_second<1>()));
    }
  }

  // The last step of a merge, where this list is that of the even places.
  template <int M>
  [[nodiscard]] WEFT_HOST_DEVICE sorted_keys<N + M, IsPacked> interleaved(const sorted_keys<M, IsPacked>& odd) const {
    sorted_keys<N + M, IsPacked> all;
    all.keys[0] = keys[0];
    all.keys[N + M - 1] = N == M ? odd.keys[M - 1] : keys[N - 1];
    for (int i = 0; i < M && i + 1 < N; ++i) {
      all.keys[2 * i + 1] = least(odd.keys[i], keys[i + 1]);
      all.keys[2 * i + 2] = greatest(odd.keys[i], keys[i + 1]);
    }
    return all;
  }

  // The median of this list and a shorter one. Each way to take that many keys from their fronts bounds it from above.
  template <int M>
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t median_with(const sorted_keys<M, IsPacked>& other) const {
    constexpr int rank = (N + M) / 2;
    std::uint32_t median = keys[rank];
    for (int i = 0; i < M; ++i) median = least(median, greatest(other.keys[i], keys[rank - 1 - i]));
    return median;
  }
};

// The median of a 3 x 3 or 5 x 5 window by sorting networks. Two windows, one above the other, share the merge of the
// rows that they have in common. Narrow keys are packed, so that both halves of the column are filtered at once.
template <sample T, int Radius>
struct network_median {
  static_assert(Radius == 1 || Radius == 2);
  static constexpr bool has_weights = false;
  static constexpr int counters = 0;

  WEFT_HOST_DEVICE static void run(const auto& column) {
    constexpr bool is_packed = sizeof(T) <= 2;
    const int rows = is_packed ? column.rows / 2 : column.rows;
    const auto sorted_row = [&](int row) {
      return sorted_keys<2 * Radius + 1, is_packed>::from([&](int tap) {
        return is_packed ? column.key_at(row + rows, tap) * 0x10000 + column.key_at(row, tap) : column.key_at(row, tap);
      });
    };
    const auto store = [&](int row, std::uint32_t median) {
      column.store_key(row, median);
      if (is_packed) column.store_key(row + rows, median >> 16);
    };
    auto top = sorted_row(0);
    auto second = sorted_row(1);
    if constexpr (Radius == 1) {
      for (int row = 0; row < rows; row += 2) {
        const auto third = sorted_row(row + 2);
        const auto common = second.merged(third);
        second = sorted_row(row + 3);
        store(row, common.median_with(top));
        store(row + 1, common.median_with(second));
        top = third;
      }
    } else {
      auto third = sorted_row(2);
      auto upper_pair = second.merged(third);
      auto fourth = sorted_row(3);
      for (int row = 0; row < rows; row += 2) {
        const auto fifth = sorted_row(row + 4);
        const auto lower_pair = fourth.merged(fifth);
        const auto common = upper_pair.merged(lower_pair);
        fourth = sorted_row(row + 5);
        store(row, common.median_with(top));
        store(row + 1, common.median_with(fourth));
        top = third;
        third = fifth;
        upper_pair = lower_pair;
      }
    }
  }
};

// The median of bytes from a histogram that slides down the column, as Huang, Yang and Tang (1979) describe.
struct histogram_median {
  static constexpr bool has_weights = false;
  static constexpr int counters = 256;

  WEFT_HOST_DEVICE static void run(const auto& column) {
    const auto count_of = [&](std::uint32_t key) -> std::uint16_t& {
      return column.counters[key / 2 * column.counter_pitch + key % 2];
    };
    for (std::uint32_t key = 0; key < counters; ++key) count_of(key) = 0;
    std::uint32_t median = column.key_at(column.window.above(), column.window.left());
    int below = 0;
    const auto count_row = [&](int row, int change) {
      for (int tap = 0; tap < column.window.cols; ++tap) {
        const std::uint32_t key = column.key_at(row, tap);
        count_of(key) = static_cast<std::uint16_t>(count_of(key) + change);
        below += key < median ? change : 0;
      }
    };
    WEFT_DETAIL_NO_UNROLL
    for (int row = 1 - column.window.rows; row < column.rows; ++row) {
      count_row(row + column.window.rows - 1, 1);
      if (row < 0) continue;
      while (below > column.median_rank()) below -= count_of(--median);
      while (below + count_of(median) <= column.median_rank()) below += count_of(median++);
      column.store_key(row, median);
      count_row(row, -1);
    }
  }
};

// The median of any keys by bisection. Each pass over the window also narrows the range to keys that occur.
struct bisection_median {
  static constexpr bool has_weights = false;
  static constexpr int counters = 0;

  WEFT_HOST_DEVICE static void run(const auto& column) {
    std::uint32_t pivot = column.key_at(column.window.above(), column.window.left());
    for (int row = 0; row < column.rows; ++row) {
      std::uint32_t low = 0;
      std::uint32_t high = ~0U;
      // The first pivot is the median of the window above.
      for (int pass = 0; low < high; pivot = low + (high - low) / 2, ++pass) {
        const split found = split_at(column, row, pivot);
        if (pass == 0) {
          low = found.least;
          high = found.greatest;
        }
        if (found.count > column.median_rank()) high = found.last_before;
        if (found.count <= column.median_rank() + 1)
          low = found.count > column.median_rank() ? found.last_before : found.first_after;
        if (found.count == column.median_rank()) high = low;
      }
      column.store_key(row, pivot);
    }
  }

 private:
  // `count` keys are at most the pivot.
  struct split {
    int count = 0;
    std::uint32_t least = ~0U;
    std::uint32_t last_before = 0;
    std::uint32_t first_after = ~0U;
    std::uint32_t greatest = 0;
  };

  WEFT_HOST_DEVICE static split split_at(const auto& column, int top, std::uint32_t pivot) {
    split found;
    for (int row = top; row < top + column.window.rows; ++row) {
      for (int tap = 0; tap < column.window.cols; ++tap) {
        const std::uint32_t key = column.key_at(row, tap);
        found.least = min(found.least, key);
        found.greatest = max(found.greatest, key);
        if (key <= pivot) {
          ++found.count;
          found.last_before = max(found.last_before, key);
        } else {
          found.first_after = min(found.first_after, key);
        }
      }
    }
    return found;
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
