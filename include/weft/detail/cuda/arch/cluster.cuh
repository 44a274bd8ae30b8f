// Thread block clusters, which need sm_90.
#pragma once

namespace weft::detail::device {

// Waits for every thread of every block in the cluster. It orders no writes, since a fence for that takes half a
// microsecond.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" : : : "memory");
}

}  // namespace weft::detail::device
