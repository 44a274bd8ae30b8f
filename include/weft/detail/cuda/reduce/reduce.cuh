// Reduction on the GPU. Each block reduces one contiguous range of the input, and a second kernel reduces the totals of
// the blocks in order, so the operator need not commute. The ranges depend only on the length, so every run adds in the
// same order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace device {

// Returns the view with any scale factors of its function read from memory, so that they are read once and not for each
// item. Other views are not copied, because a copy would move a `constant_table` out of constant memory.
template <class View>
__device__ decltype(auto) with_scales_loaded(const View& view) {
  if constexpr (requires { view.function.with_scales_loaded(); }) {
    View copy = view;
    copy.function = view.function.with_scales_loaded();
    return copy;
  } else {
    return view;
  }
}

// The arguments of both kernels. The input is a separate kernel parameter, because nvcc optimises a kernel less well if
// its view is a member of a large struct.
template <class In, class Init, class Op, class Out>
struct reduction {
  length n;
  Init init;
  Op op;
  Out* result;
  fault_reporter overflow;
  std::int64_t items_per_block;
  void* block_totals;

  // Returns the operator on the accumulator type. Only device code can name that type, because `In` may hold a lambda
  // whose return type the host cannot see.
  __device__ auto typed_op() const {
    return combiner<accumulator_t<Init, decltype(device::read(*static_cast<const In*>(nullptr), 0)), Out>, Op>{op};
  }

  // Combines `init` with the total of all items, which thread 0 holds, and stores the result.
  template <class T>
  __device__ void finish(const maybe<T>& total) const {
    if (thread_id() != 0) return;
    const auto store = [&](const T& value) {
      if (detail::fits_or_report<Out>(overflow, value)) device::write(result, 0, value);
    };
    if constexpr (std::is_same_v<Init, none>) {
      store(total.value);
    } else {
      store(device::append(maybe<T>{device::convert<T>(init), true}, total, typed_op()).value);
    }
  }
};

template <cuda_policy Policy, class Config, class In, class Reduction>
__global__ void __launch_bounds__(Config::threads) reduce_blocks(In in, Reduction job) {
  pdl_wait();
  pdl_launch_dependents();
  const auto op = job.typed_op();
  using T = typename decltype(op)::value_type;
  const std::int64_t begin = block_id() * job.items_per_block;
  const maybe<T> total = device::block_reduce_range<Config, T>(device::with_scales_loaded(in), begin,
                                                               min(begin + job.items_per_block, job.n.read()), op);
  if (gridDim.x == 1) {
    job.finish(total);
  } else if (thread_id() == 0) {
    static_cast<T*>(job.block_totals)[block_id()] = total.value;
  }
}

template <cuda_policy Policy, class Config, class Reduction>
__global__ void __launch_bounds__(Config::threads) reduce_block_totals(Reduction job) {
  pdl_launch_dependents();
  pdl_wait();
  const auto op = job.typed_op();
  using T = typename decltype(op)::value_type;
  const auto* totals = static_cast<const T*>(job.block_totals);
  job.finish(device::block_reduce_range<Config, T>(totals, 0, ceil_div(job.n.read(), job.items_per_block), op));
}

// Chooses the grid. This is not a template on the destination, because that may hold a lambda, which nvcc cannot spell
// in a kernel's name.
template <cuda_policy Policy, class In, class Init, class Op, class Stored>
struct reduce_plan {
  using tuning = typename tuning_for<Policy>::reduce;
  using total = accumulator_t<Init, value_t<In>, Stored>;
  using slot = std::conditional_t<number<total>, uint4, total>;  // holds any number that the kernel may accumulate in
  using items_config = reduce_config<Policy, access<In>::item_bytes, cheap_operator<combiner<total, Op>>>;
  using totals_config = reduce_config<Policy, sizeof(total)>;
  static constexpr std::int64_t block_step = std::int64_t{items_config::threads} / warp_size * warp_step<items_config>;
  static constexpr std::int64_t max_single_block_items = block_step * tuning::max_single_block_steps;
  static constexpr std::int64_t usual_max_blocks =
      has_commutative_form<combiner<total, Op>> ? tuning::commutative_form_max_blocks : tuning::max_blocks;
  static_assert(sizeof(total) <= max_accumulator_bytes, "weft: the GPU reduces elements of at most 1 KiB");

  std::int64_t items_per_block;
  std::int64_t blocks;

  __host__ __device__ explicit reduce_plan(std::int64_t n, std::int64_t max_blocks = usual_max_blocks)
      : items_per_block(n <= max_single_block_items ? max_single_block_items
                                                    : round_up(ceil_div(n, max_blocks), block_step)),
        blocks(max<std::int64_t>(1, ceil_div(n, items_per_block))) {}
};

}  // namespace device

template <cuda_policy Policy, class In, class Init, class Op, destination Result>
auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) {
  using Plan = device::reduce_plan<Policy, In, Init, Op, typename Result::value_type>;
  const Plan plan(n.bound);
  const auto compute = [&]<class Out>(Out* target) {
    using Reduction = device::reduction<In, Init, Op, Out>;
    const auto totals = detail::scratch<typename Plan::slot>(policy, plan.blocks > 1 ? plan.blocks : 0);
    const Reduction job{n, init, op, target, detail::overflow_reporter(result), plan.items_per_block, totals.data()};
    device::launch(policy, device::reduce_blocks<Policy, typename Plan::items_config, In, Reduction>,
                   {.blocks = plan.blocks, .threads = Plan::items_config::threads, .dependent_launch = true}, in, job);
    if (plan.blocks == 1) return;
    device::launch(policy, device::reduce_block_totals<Policy, typename Plan::totals_config, Reduction>,
                   {.blocks = 1, .threads = Plan::totals_config::threads, .dependent_launch = true}, job);
  };
  return device::deliver<typename Plan::total>(policy, result, compute, n);
}

}  // namespace weft::detail
