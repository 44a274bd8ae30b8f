// Lets groups of warps take turns, in a ring. A warp passes its turn on to the warp at the same place in the next
// group.
//
// From sm_90 each warp has an mbarrier. Before that each group has a named barrier, which racecheck cannot follow.
#pragma once

#include <weft/detail/cuda/arch/mbarrier.cuh>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// Each `pass_on` must be met by a `wait`, and a block barrier must come between one object's end and the next.
template <int Warps>
class warp_turns {
 public:
  static constexpr int max_groups = 15;

  // The whole block calls this once, and a barrier must follow.
  __device__ static void set_up() {
#if __CUDA_ARCH__ >= 900
    if (thread_id() < Warps) state().parities[thread_id()] = 0;
    if (thread_id() != 0) return;
#pragma unroll
    for (mbarrier& barrier : state().barriers) barrier.init(warp_size);
#endif
  }

#if __CUDA_ARCH__ >= 900
  __device__ warp_turns(int warp, int group_warps)
      : own_(warp),
        next_(warp + group_warps - (warp + group_warps < Warps ? 0 : Warps)),
        parity_(state().parities[warp]) {}

  __device__ ~warp_turns() {
    __syncwarp();
    if (volatile_lane_id() == 0) state().parities[own_] = parity_;
  }

  __device__ void wait() {
    state().barriers[own_].wait(parity_);
    parity_ ^= 1;
    __syncwarp();
  }

  __device__ void pass_on() const { state().barriers[next_].arrive(); }

 private:
  struct shared_state {
    mbarrier barriers[Warps];
    int parities[Warps];
  };

  __device__ static shared_state& state() {
    __shared__ shared_state shared;
    return shared;
  }

  int own_;
  int next_;
  int parity_;
#else
  __device__ warp_turns(int warp, int group_warps)
      : own_(1 + warp / group_warps),
        next_(own_ * group_warps == Warps ? 1 : own_ + 1),
        threads_(2 * group_warps * warp_size) {}

  __device__ void wait() const { device::named_barrier_sync(own_, threads_); }
  __device__ void pass_on() const { device::named_barrier_arrive(next_, threads_); }

 private:
  int own_;
  int next_;
  int threads_;
#endif
};

}  // namespace weft::detail::device
