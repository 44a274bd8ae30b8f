// Reduction on the GPU. Each warp folds one contiguous part of the input, and the parts are combined in order, so
// the operator need not commute. The parts depend only on the length, so every run adds in the same order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/keep_term.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace device {

// Such an operator has a form whose operands may come in either order. Each lane then keeps a total of its own.
template <class Combiner>
concept reorderable = requires(Combiner combiner) { combiner.op.in_any_order(); };

// Loops are unrolled only around such an operator. A user's may be long, and slow to build in many copies.
template <class Combiner>
concept brief = standard_operator<decltype(Combiner::op)> || decltype(Combiner::op)::is_brief;

// Measured on an H100 80GB HBM3.
template <std::size_t ItemBytes, bool BriefOperator = false>
struct reduce_tuning {
  static constexpr int threads = ItemBytes <= 64 ? 256 : 64;
  static constexpr int items_per_packet = items_per_access(ItemBytes);
  static constexpr int most_items_in_flight = BriefOperator ? 64 : 16;
  static constexpr int packets_in_flight =
      ItemBytes <= widest_access ? min(4, most_items_in_flight / items_per_packet) : 1;
  static constexpr int most_blocks = 16384;
  static constexpr int most_steps_alone = 2;  // up to here, one block is done before a second kernel could start
};

template <class Tuning>
inline constexpr int warp_step = warp_size * Tuning::items_per_packet * Tuning::packets_in_flight;

// A function may have scales in memory, which are better read once than with each item. Other views are not copied,
// which would move a table out of constant memory.
template <class View>
__device__ decltype(auto) with_scales_read(const View& view) {
  if constexpr (requires { view.function.with_scales_read(); }) {
    View copy = view;
    copy.function = view.function.with_scales_read();
    return copy;
  } else {
    return view;
  }
}

// Only lane 0 holds a real total after a warp's reduction, so only it may call the operator.
template <class T, class Op>
__device__ void extend(maybe<T>& total, const T& next, const Op& op) {
  if (lane_id() == 0) total = {device::append(total, next, op), true};
}

template <class View>
inline constexpr int function_sources = 0;

template <class Function, class Source>
inline constexpr int function_sources<transform_view<Function, Source>> = std::is_same_v<Source, index_view> ? 0 : 1;

template <class Function, class Left, class Right>
inline constexpr int function_sources<zip_transform_view<Function, Left, Right>> = 2;

template <class View>
inline constexpr bool writes_outputs = false;

template <class Out, class Both, class Source>
inline constexpr bool writes_outputs<zip_transform_view<keep_term<Out, Both>, Source, index_view>> = true;

template <int N, class View>
__device__ bool fits_rows(const View& view) {
  if constexpr (writes_outputs<View>) {
    return device::fits_packets<N>(view) && device::fits_packets<N>(view.function.out);
  } else {
    return device::fits_packets<N>(view);
  }
}

// A packet from each of a warp's rows. A view's function runs after all the loads, which its branches would keep apart.
template <int Rows, int N, class View>
__device__ auto load_rows(const View& view, std::int64_t first, bool wide) {
  packet<decltype(device::load<N>(view, 0)), Rows> rows;
  const auto fill = [&](auto row_at) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) rows.set(r, row_at(r));
  };
  if constexpr (writes_outputs<View>) {
    if (wide) {
      const auto both = device::load_rows<Rows, N>(view.left, first, true);
      const auto output = [](const auto& item) { return detail::part_of<0>(item); };
      const auto term = [](const auto& item) { return detail::part_of<1>(item); };
      fill([&](int r) {
        device::store(view.function.out, first + r * warp_size * N, device::call_each<N>(output, both[r]));
        return device::call_each<N>(term, both[r]);
      });
      return rows;
    }
  }
  if constexpr (function_sources<View> == 2) {
    const auto left = device::load_rows<Rows, N>(view.left, first, wide);
    const auto right = device::load_rows<Rows, N>(view.right, first, wide);
    fill([&](int r) { return device::call_each<N>(view.function, left[r], right[r]); });
  } else if constexpr (function_sources<View> == 1) {
    const auto source = device::load_rows<Rows, N>(view.source, first, wide);
    fill([&](int r) { return device::call_each<N>(view.function, source[r]); });
  } else if (wide || std::is_same_v<View, index_view>) {
    fill([&](int r) { return device::load<N, true>(view, first + r * warp_size * N); });
  } else {
    fill([&](int r) { return device::load<N, false>(view, first + r * warp_size * N); });
  }
  return rows;
}

// Lane 0 gets the total of rows that have a value in each lane. Neighbouring lanes first share out the rows, half as
// many to each at every level, so that one tree then serves them all.
template <int Distance = 1, class T, int Rows, class Op>
__device__ T warp_reduce_rows(const packet<T, Rows>& rows, const Op& op) {
  if constexpr (Rows > 1) {
    const bool is_later = (lane_id() & Distance) != 0;
    packet<T, Rows / 2> kept;
#pragma unroll
    for (int r = 0; r < Rows / 2; ++r) {
      const auto pick = [&](T if_later, T otherwise) -> T { return is_later ? if_later : otherwise; };
      const T theirs = device::shuffle_xor(pick(rows[2 * r], rows[2 * r + 1]), Distance);
      kept.set(r, op(pick(theirs, rows[2 * r]), pick(rows[2 * r + 1], theirs)));
    }
    return device::warp_reduce_rows<2 * Distance>(kept, op);
  } else {
    constexpr int parts = warp_size / Distance;  // of each row, which now move together
    const T part = Distance == 1 ? rows[0] : device::shuffle(rows[0], lane_id() % parts * Distance + lane_id() / parts);
    return device::warp_reduce<brief<Op>>(part, op);
  }
}

// Narrow integers add up in an int, which is quicker than a wider total. Bytes do so four at a time.
template <narrow_integer Item, int N>
__device__ int narrow_sum(const packet<Item, N>& items) {
  int total = 0;
  if constexpr (sizeof(Item) == 1 && N % 4 == 0) {
    using word = std::conditional_t<is_signed<Item>, int, unsigned>;
#pragma unroll
    for (int k = 0; k < N; k += 4)
      total =
          static_cast<int>(::__dp4a(detail::from_bytes<word>(&items[k]), word{0x01010101}, static_cast<word>(total)));
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) total += items[k];
  }
  return total;
}

template <class T, class Item, int N, class Op>
__device__ T fold_packet(const packet<Item, N>& items, const Op& op) {
  if constexpr (narrow_integer<Item> && integer<T> && sizeof(T) >= sizeof(int) &&
                std::is_same_v<decltype(op.op), std::plus<>>) {
    return device::convert<T>(device::narrow_sum(items));
  } else {
    T total = device::convert<T>(items[0]);
#pragma unroll
    for (int k = 1; k < N; ++k) total = op(total, device::convert<T>(items[k]));
    return total;
  }
}

// Extends the total by one whole step. `wide` changes only the loads, never the order of operations.
template <class Tuning, class T, class In, class Op>
__device__ void fold_step(maybe<T>& total, const In& in, std::int64_t first, bool wide, const Op& op) {
  constexpr int width = Tuning::items_per_packet;
  constexpr int height = Tuning::packets_in_flight;
  const auto rows = device::load_rows<height, width>(in, first + lane_id() * width, wide);
  packet<T, height> mine;
#pragma unroll
  for (int r = 0; r < height; ++r) {
    mine.set(r, device::fold_packet<T>(rows[r], op));
    if constexpr (reorderable<Op>) total = {device::append(total, mine[r], op), true};
  }
  if constexpr (!reorderable<Op>) device::extend(total, device::warp_reduce_rows(mine, op), op);
}

// Lane 0 gets the total of less than a step. Each lane takes a run of its own, so that all loads overlap.
template <class T, class In, class Op>
__device__ T fold_remainder(const In& in, std::int64_t first, int count, const Op& op) {
  const int per_lane = static_cast<int>(ceil_div(count, warp_size));
  const int begin = lane_id() * per_lane;
  const int end = min(begin + per_lane, count);
  T mine = begin < end ? device::convert<T>(device::read(in, first + begin)) : zero_bytes<T>();
  constexpr int copies = brief<Op> ? 16 : 1;
#pragma unroll copies
  for (int i = begin + 1; i < end; ++i) mine = op(mine, device::convert<T>(device::read(in, first + i)));
  return device::warp_reduce<brief<Op>>(mine, op, (count + per_lane - 1) / per_lane);
}

// Thread 0 gets the total of [begin, end).
template <class Tuning, class T, class In, class Op>
__device__ maybe<T> block_fold(const In& in, std::int64_t begin, std::int64_t end, const Op& op) {
  constexpr int warps = Tuning::threads / warp_size;
  constexpr int step = warp_step<Tuning>;
  if (begin >= end) return {};
  const std::int64_t part = round_up(ceil_div(end - begin, warps), step);
  std::int64_t next = begin + warp_id() * part;
  const std::int64_t last = min(next + part, end);

  maybe<T> total;
  const bool wide = device::fits_rows<Tuning::items_per_packet>(in);
#pragma unroll 1
  for (; next + step <= last; next += step) {
    if (brief<Op> && wide) {
      device::fold_step<Tuning>(total, in, next, true, op);  // a copy with no branch among its loads
    } else {
      device::fold_step<Tuning>(total, in, next, wide, op);
    }
  }
  if constexpr (reorderable<Op>) {
    const combiner<T, decltype(op.op.in_any_order())> in_any_order{op.op.in_any_order()};
    if (total.present) total.value = device::warp_reduce<brief<Op>>(total.value, in_any_order);
  }
  if (next < last) device::extend(total, device::fold_remainder<T>(in, next, static_cast<int>(last - next), op), op);

  __shared__ alignas(T) unsigned char shared_bytes[warps * sizeof(T)];
  auto* warp_totals = reinterpret_cast<T*>(shared_bytes);
  if (lane_id() == 0) warp_totals[warp_id()] = total.value;
  __syncthreads();
  if (thread_id() == 0) {
    constexpr int copies = brief<Op> ? warps : 1;
#pragma unroll copies
    for (int w = 1; w < warps && begin + w * part < end; ++w) total.value = op(total.value, warp_totals[w]);
  }
  return total;
}

// The input is a parameter of its own: nvcc optimises a kernel less well if a view lies in a large struct.
template <class In, class Init, class Op, class Out>
struct reduction {
  length n;
  Init init;
  Op op;
  Out* result;
  fault_sink overflow;
  std::int64_t items_per_block;
  void* block_totals;

  // Only device code can name this type, since `In` may hold a lambda whose return type the host cannot see.
  __device__ auto typed_op() const {
    return combiner<accumulator_t<Init, decltype(device::read(*static_cast<const In*>(nullptr), 0)), Out>, Op>{op};
  }

  template <class T>
  __device__ void finish(const maybe<T>& total) const {
    if (thread_id() != 0) return;
    const auto store = [&](const T& value) {
      if (detail::accepts<Out>(overflow, value)) device::write(result, 0, value);
    };
    if constexpr (std::is_same_v<Init, none>) {
      store(total.value);
    } else {
      store(device::append(maybe<T>{device::convert<T>(init), true}, total, typed_op()).value);
    }
  }
};

template <cuda_policy Policy, class Tuning, class In, class Reduction>
__global__ void __launch_bounds__(Tuning::threads) reduce_parts(In in, Reduction job) {
  await_previous_kernel();
  allow_next_kernel();
  const auto op = job.typed_op();
  using T = typename decltype(op)::value_type;
  const std::int64_t begin = block_id() * job.items_per_block;
  const maybe<T> total = device::block_fold<Tuning, T>(device::with_scales_read(in), begin,
                                                       min(begin + job.items_per_block, job.n.read()), op);
  if (gridDim.x == 1) {
    job.finish(total);
  } else if (thread_id() == 0) {
    static_cast<T*>(job.block_totals)[block_id()] = total.value;
  }
}

template <cuda_policy Policy, class Tuning, class Reduction>
__global__ void __launch_bounds__(Tuning::threads) reduce_totals(Reduction job) {
  allow_next_kernel();
  await_previous_kernel();
  const auto op = job.typed_op();
  using T = typename decltype(op)::value_type;
  const auto* totals = static_cast<const T*>(job.block_totals);
  job.finish(device::block_fold<Tuning, T>(totals, 0, ceil_div(job.n.read(), job.items_per_block), op));
}

// Not a template on the destination: that may hold a lambda, which nvcc cannot spell in a kernel's name.
template <class In, class Init, class Op, class Stored>
struct reduce_plan {
  using total = accumulator_t<Init, value_t<In>, Stored>;
  using slot = std::conditional_t<number<total>, uint4, total>;  // holds any number that the kernel may accumulate in
  using of_items = reduce_tuning<access<In>::item_bytes, brief<combiner<total, Op>>>;
  using of_totals = reduce_tuning<sizeof(total)>;
  static constexpr std::int64_t block_step = std::int64_t{of_items::threads} / warp_size * warp_step<of_items>;
  static constexpr std::int64_t most_alone = block_step * of_items::most_steps_alone;
  static_assert(sizeof(total) <= largest_accumulator, "weft: the GPU reduces elements of at most 1 KiB");

  std::int64_t items_per_block;
  std::int64_t blocks;

  __host__ __device__ explicit reduce_plan(std::int64_t n, std::int64_t most_blocks = of_items::most_blocks)
      : items_per_block(n <= most_alone ? most_alone : round_up(ceil_div(n, most_blocks), block_step)),
        blocks(max<std::int64_t>(1, ceil_div(n, items_per_block))) {}
};

}  // namespace device

// Reads each item once. If `init` is `none` and there are no items, the result is all zero bytes.
template <cuda_policy Policy, class In, class Init, class Op, destination Result>
auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) {
  using Plan = device::reduce_plan<In, Init, Op, typename Result::value_type>;
  const Plan plan(n.bound);
  const auto compute = [&]<class Out>(Out* target) {
    using Reduction = device::reduction<In, Init, Op, Out>;
    const auto totals = detail::scratch<typename Plan::slot>(policy, plan.blocks > 1 ? plan.blocks : 0);
    const Reduction job{n, init, op, target, detail::overflow_sink(result), plan.items_per_block, totals.data()};
    device::launch(policy, device::reduce_parts<Policy, typename Plan::of_items, In, Reduction>,
                   {.blocks = plan.blocks, .threads = Plan::of_items::threads, .dependent_launch = true}, in, job);
    if (plan.blocks == 1) return;
    device::launch(policy, device::reduce_totals<Policy, typename Plan::of_totals, Reduction>,
                   {.blocks = 1, .threads = Plan::of_totals::threads, .dependent_launch = true}, job);
  };
  return device::deliver<typename Plan::total>(policy, result, compute, n);
}

}  // namespace weft::detail
