// What the two kernels of CSR products share: how they read a tile's entries, and their launch bounds.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/access/read_once.cuh>
#include <weft/detail/cuda/arch/architecture.cuh>

namespace weft::detail::device {

// The view from index `i` on. A pointer is kept in registers, so an index costs one instruction.
template <class View>
__device__ View view_from(const View& view, std::int64_t i) {
  if constexpr (std::is_pointer_v<View>) {
    return device::opaque_address(view + i);
  } else {
    return detail::shifted(view, i);
  }
}

// Some of a thread's entries. One that has no entry repeats another, so that no load waits for a branch.
template <int Count, class Job>
struct csr_entries {
  // Entry k is the one at `origin + place_of(k)`.
  template <class PlaceOf>
  __device__ void load(const Job& job, std::int64_t origin, const PlaceOf& place_of) {
    const auto all_columns = device::view_from(job.a.columns, origin);
    const auto all_values = device::view_from(job.a.values, origin);
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      const auto place = static_cast<unsigned>(place_of(k));
      columns.set(k, device::read_once(all_columns, place));
      values.set(k, job.product.entry_of(device::read_once(all_values, place)));
    }
  }

  // If a column is bad, reports it, and replaces all by the first.
  __device__ void check(const Job& job) {
    auto least = columns[0];
    auto greatest = least;
#pragma unroll
    for (int k = 1; k < Count; ++k) {
      least = min(least, columns[k]);
      greatest = max(greatest, columns[k]);
    }
    const bool are_valid =
        detail::is_index_or_report(least < 1 && least != 0 ? least : greatest, job.a.cols, job.a.column_faults);
#pragma unroll
    for (int k = 0; k < Count; ++k) columns.set(k, are_valid ? columns[k] : 0);
  }

  packet<value_t<decltype(Job::a.columns)>, Count> columns;
  packet<typename Job::sum_type, Count> values;
};

// Only narrow sums fit in the registers of many blocks.
template <class Tuning, class Job>
inline constexpr int csr_blocks_per_sm =
    device::blocks_within_sm(sizeof(typename Job::sum_type) == sizeof(typename Job::product_type::element_type) &&
                                     sizeof(typename Job::sum_type) <= sizeof(float)
                                 ? Tuning::blocks_per_sm
                                 : Tuning::wide_blocks_per_sm,
                             Tuning::threads);

}  // namespace weft::detail::device
