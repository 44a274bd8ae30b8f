// What the kernels' launchers know about the current GPU. Every grid size and threshold is derived from this.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>

namespace weft::detail {

struct device_description {
  int capability;  // 90 for sm_90
  int sm_count;
  int threads_per_sm;
  int shared_per_sm;     // in bytes
  int shared_per_block;  // in bytes, for a kernel that opts in
  std::int64_t l2_bytes;
};

// Peak rates, which only the cost models need. Querying them takes the driver about a millisecond.
struct device_rates {
  double cycles_per_nanosecond;  // of an SM
  double bytes_per_nanosecond;   // of global memory
};

WEFT_DETAIL_PER_PROCESS [[gnu::noinline]] inline device_description& stored_description() {
  static auto& known = *new per_context<device_description>;
  return known.get([] {
    return device_description{.capability = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                                            device_attribute(cudaDevAttrComputeCapabilityMinor),
                              .sm_count = device_attribute(cudaDevAttrMultiProcessorCount),
                              .threads_per_sm = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
                              .shared_per_sm = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
                              .shared_per_block = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                              .l2_bytes = device_attribute(cudaDevAttrL2CacheSize)};
  });
}

WEFT_DETAIL_PER_PROCESS [[gnu::noinline]] inline device_rates& stored_rates() {
  static auto& known = *new per_context<device_rates>;
  return known.get([] {
    constexpr double gigahertz_per_kilohertz = 1e-6;
    const double bytes_per_cycle = 2 * device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8.0;  // double data rate
    return device_rates{.cycles_per_nanosecond = device_attribute(cudaDevAttrClockRate) * gigahertz_per_kilohertz,
                        .bytes_per_nanosecond =
                            bytes_per_cycle * device_attribute(cudaDevAttrMemoryClockRate) * gigahertz_per_kilohertz};
  });
}

inline const device_description& current_description() { return stored_description(); }
inline const device_rates& current_rates() { return stored_rates(); }

// Returns the peak bandwidth of global memory, for each cycle of an SM.
inline double current_bytes_per_cycle() {
  const device_rates& rates = current_rates();
  return rates.bytes_per_nanosecond / rates.cycles_per_nanosecond;
}

// For tests: until the context ends, treats the current GPU as another, which must have no more of anything. No call
// may be running on another thread.
inline void describe_current_device_as(const device_description& description, const device_rates& rates) {
  stored_description() = description;
  stored_rates() = rates;
}

}  // namespace weft::detail
