// Segmented reduction on the GPU. Warps reduce equal pieces of the work, and a second kernel joins the parts of the
// segments that cross from one piece into another. No block waits for another, and the order of operations is fixed.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/reduce/reduce.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/segments/piece_reducer.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Tuning, class T, class Job>
__global__ void __launch_bounds__(Tuning::warps* warp_size, Tuning::blocks_per_processor) reduce_pieces(Job job) {
  using scratch_type = chunk_scratch<T, Tuning>;
  __shared__ alignas(scratch_type) unsigned char shared_bytes[Tuning::warps * sizeof(scratch_type)];
  allow_next_kernel();
  await_previous_kernel();
  const int warp = uniform(warp_id());
  const int index = static_cast<int>(blockIdx.x) * Tuning::warps + warp;
  if (index >= job.pieces || job.list.is_rejected()) return;
  const piece_of_segments piece = device::pieces_of<Tuning::chunk>(job.list, job.pieces)[index];
  piece_reducer<T, Tuning, Job>(job, index, piece, reinterpret_cast<scratch_type*>(shared_bytes)[warp]).run();
}

// A block takes 32 pieces, one for each lane. The first warp joins a few parts, and the whole block joins many.
template <cuda_policy Policy, class Tuning, class T, class Job>
__global__ void __launch_bounds__(reduce_tuning<sizeof(T)>::threads) join_pieces(Job job) {
  constexpr int few = 8;
  await_previous_kernel();
  if (job.list.is_rejected()) return;
  const int piece = static_cast<int>(blockIdx.x) * warp_size + lane_id();
  const std::int64_t segment = piece < job.pieces ? job.ends.inherited[piece] : -1;
  const int first = segment < 0 ? piece : device::pieces_of<Tuning::chunk>(job.list, job.pieces).first_with(segment);

  T total = job.init;
  if (warp_id() == 0 && piece - first <= few) {
    for (int earlier = first; earlier < piece; ++earlier) total = job.op(total, job.ends.tails[earlier]);
  }
  for (unsigned many = ballot(piece - first > few); many != 0; many &= many - 1) {
    const int lane = __ffs(static_cast<int>(many)) - 1;
    const T* tails = job.ends.tails + shuffle(first, lane);
    const T folded = device::shuffle(
        device::block_fold<reduce_tuning<sizeof(T)>, T>(tails, 0, shuffle(piece - first, lane), job.op).value, 0);
    if (thread_id() == lane) total = job.op(total, folded);
    __syncthreads();
  }
  if (warp_id() == 0 && segment >= 0) device::write(job.out, segment, job.op(total, job.ends.heads[piece]));
}

}  // namespace device

template <cuda_policy Policy, class Items, class Offsets, class Out, class Init, class Op>
void segmented_reduce(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                      std::int64_t segments, const Out& out, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<Items>, value_t<Out>>;
  auto in = detail::typed_as<T>(items);
  using In = decltype(in);
  using Tuning = device::segmented_reduce_tuning<T, device::access<In>::item_bytes>;
  using Job = device::segmented_reduction<T, In, Offsets, Out, Op>;
  static_assert(sizeof(T) <= device::largest_accumulator, "weft: the GPU reduces elements of at most 1 KiB");
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);

  const int pieces = device::piece_count(n, segments);
  const auto lay_out = [&](device::scratch_layout& layout) {
    return device::piece_ends<T>{layout.take<std::int64_t>(pieces), layout.take<T>(pieces), layout.take<T>(pieces)};
  };
  device::scratch_layout sizes;
  lay_out(sizes);
  const auto storage = detail::scratch<std::byte>(policy, sizes.bytes());
  device::scratch_layout arrays(storage.data());

  const device::checked_segments checked(policy, call, offsets, segments, n);
  const Job job{in, checked.list, out, detail::convert<T>(init), {op}, pieces, lay_out(arrays)};
  device::launch(policy, device::reduce_pieces<Policy, Tuning, T, Job>,
                 {.blocks = ceil_div(pieces, Tuning::warps),
                  .threads = Tuning::warps * device::warp_size,
                  .dependent_launch = true},
                 job);
  if (pieces == 1) return;
  device::launch(policy, device::join_pieces<Policy, Tuning, T, Job>,
                 {.blocks = ceil_div(pieces, device::warp_size),
                  .threads = device::reduce_tuning<sizeof(T)>::threads,
                  .dependent_launch = true},
                 job);
}

}  // namespace weft::detail
