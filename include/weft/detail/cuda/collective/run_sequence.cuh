// Runs of rows that lie apart in an array, read as one sequence.
#pragma once

#include <cstdint>

namespace weft::detail::device {

// Row `index` of the sequence, if it is in run r, lies at `shifts[r] + index`. Runs may be empty.
template <class Index>
struct run_sequence {
  Index* rows_before;  // each run, and then the total
  std::int64_t* shifts;
  int runs;

  [[nodiscard]] __device__ Index rows() const { return rows_before[runs]; }

  [[nodiscard]] __device__ int run_of(Index index) const {
    int run = 0;
#pragma unroll 1
    for (int step = 1 << (31 - __clz(runs)); step > 0; step /= 2) {
      if (run + step < runs && rows_before[run + step] <= index) run += step;
    }
    return run;
  }

  // Moves `run` forward to the one that has this row, and returns the row's position.
  __device__ std::int64_t position_of(Index index, int& run) const {  // NOLINT(modernize-use-nodiscard)
#pragma unroll 1
    while (rows_before[run + 1] <= index) ++run;
    return shifts[run] + index;
  }
};

}  // namespace weft::detail::device
