// The mbarrier: a barrier in shared memory that also counts the bytes of TMA copies. These instructions need sm_90.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/cp_async.cuh>

namespace weft::detail::device {

// A phase completes when enough threads have arrived, and all the bytes that they said to expect have been copied.
class mbarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  // Makes `init` visible to TMA and to the cluster's other blocks. A block or cluster barrier must follow.
  __device__ static void fence_init() { asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory"); }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(shared_address(this)) : "memory");
  }

  __device__ void arrive_and_expect_tx(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  // Arrives at the mbarrier that has this address in the cluster's block of this rank.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{ .reg .b32 peer; mapa.shared::cluster.u32 peer, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [peer]; }"
        :
        : "r"(shared_address(this)), "r"(rank)
        : "memory");
  }

  // Waits until the phase of this parity has completed.
  __device__ void wait(int parity) {
    while (!try_wait(parity)) {
    }
  }

 private:
  __device__ bool try_wait(int parity) {
    int completed = 0;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(completed)
                 : "r"(shared_address(this)), "r"(parity)
                 : "memory");
    return completed != 0;
  }

  [[maybe_unused]] std::uint64_t state_;
};

}  // namespace weft::detail::device
