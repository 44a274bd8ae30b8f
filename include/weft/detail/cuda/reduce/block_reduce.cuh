// Reduces a contiguous range of a view with one block. Operands stay in order, so the operator need not commute.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/keep_term.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// An operator whose `in_any_order()` returns a commutative version of it. Each lane then keeps its own running total,
// and the warp combines those once, at the end.
template <class Combiner>
concept has_commutative_form = requires(Combiner combiner) { combiner.op.in_any_order(); };

// An operator that is known to be a few instructions. Loops are unrolled only around these, because many copies of a
// user's operator can be slow to compile.
template <class Combiner>
concept cheap_operator = standard_operator<decltype(Combiner::op)> || decltype(Combiner::op)::is_cheap;

template <cuda_policy Policy, std::size_t ItemBytes, bool CheapOperator = false>
struct reduce_config {
  using tuning = typename tuning_for<Policy>::reduce;
  static constexpr int threads =
      ItemBytes <= tuning::max_small_item_bytes ? tuning::threads : tuning::large_item_threads;
  static constexpr int items_per_packet = items_per_access(ItemBytes);
  static constexpr int max_items_in_flight =
      CheapOperator ? tuning::cheap_operator_max_items_in_flight : tuning::max_items_in_flight;
  static constexpr int packets_in_flight =
      ItemBytes <= max_vector_bytes ? clamp(max_items_in_flight / items_per_packet, 1, tuning::max_packets_in_flight)
                                    : 1;
};

// The items that a warp loads in one step of its loop. A step is `packets_in_flight` rows, and a row is one packet per
// lane, which makes one coalesced load.
template <class Config>
inline constexpr int warp_step = warp_size * Config::items_per_packet * Config::packets_in_flight;

// Appends `next` to the total. Only lane 0 has a valid value after a warp's reduction, so only it may call the
// operator.
template <class T, class Op>
__device__ void append_in_lane_0(maybe<T>& total, const T& next, const Op& op) {
  if (lane_id() == 0) total = {device::append(total, next, op), true};
}

// Whether reading the view also writes an output, as in a transform that is fused with a reduction.
template <class View>
inline constexpr bool writes_outputs = false;

template <class Out, class Both, class Source>
inline constexpr bool writes_outputs<zip_transform_view<keep_term<Out, Both>, Source, index_view>> = true;

template <int N, class View>
__device__ bool can_vectorise_rows(const View& view) {
  if constexpr (writes_outputs<View>) {
    return device::fits_packets<N>(view) && device::fits_packets<N>(view.function.out);
  } else {
    return device::fits_packets<N>(view);
  }
}

// Loads this lane's packet of each row. A transform's function is called only after all the loads, because its branches
// would keep them from overlapping.
template <int Rows, int N, class View>
__device__ auto load_rows(const View& view, std::int64_t first, bool vectorised) {
  packet<decltype(device::load<N>(view, 0)), Rows> rows;
  const auto fill = [&](auto row_at) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) rows.set(r, row_at(r));
  };
  if constexpr (writes_outputs<View>) {
    if (vectorised) {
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
    const auto left = device::load_rows<Rows, N>(view.left, first, vectorised);
    const auto right = device::load_rows<Rows, N>(view.right, first, vectorised);
    fill([&](int r) { return device::call_each<N>(view.function, left[r], right[r]); });
  } else if constexpr (function_sources<View> == 1) {
    const auto source = device::load_rows<Rows, N>(view.source, first, vectorised);
    fill([&](int r) { return device::call_each<N>(view.function, source[r]); });
  } else if (vectorised || std::is_same_v<View, index_view>) {
    fill([&](int r) { return device::load<N, true>(view, first + r * warp_size * N); });
  } else {
    fill([&](int r) { return device::load<N, false>(view, first + r * warp_size * N); });
  }
  return rows;
}

// Returns in lane 0 the total of several rows, each of which has one value per lane. At each level, a pair of lanes
// combines its values and splits the rows between its two lanes, as in a reduce-scatter. One reduction tree then serves
// all rows.
template <int Distance = 1, class T, int Rows, class Op>
__device__ T warp_reduce_rows(const packet<T, Rows>& rows, const Op& op) {
  if constexpr (Rows > 1) {
    const bool is_upper = (lane_id() & Distance) != 0;
    packet<T, Rows / 2> kept;
#pragma unroll
    for (int r = 0; r < Rows / 2; ++r) {
      const auto pick = [&](T if_upper, T otherwise) -> T { return is_upper ? if_upper : otherwise; };
      const T theirs = device::shuffle_xor(pick(rows[2 * r], rows[2 * r + 1]), Distance);
      kept.set(r, op(pick(theirs, rows[2 * r]), pick(rows[2 * r + 1], theirs)));
    }
    return device::warp_reduce_rows<2 * Distance>(kept, op);
  } else {
    constexpr int parts = warp_size / Distance;  // the partial totals left in each row
    // The shuffle puts the partial totals in the order of the input.
    const T part = Distance == 1 ? rows[0] : device::shuffle(rows[0], lane_id() % parts * Distance + lane_id() / parts);
    return device::warp_reduce<cheap_operator<Op>>(part, op);
  }
}

// Sums narrow integers in an int, which is faster than a wider total. `dp4a` adds four bytes at a time.
template <narrow_integer Item, int N>
__device__ int sum_narrow_integers(const packet<Item, N>& items) {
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
__device__ T reduce_packet(const packet<Item, N>& items, const Op& op) {
  if constexpr (narrow_integer<Item> && integer<T> && sizeof(T) >= sizeof(int) &&
                std::is_same_v<decltype(op.op), std::plus<>>) {
    return device::convert<T>(device::sum_narrow_integers(items));
  } else {
    T total = device::convert<T>(items[0]);
#pragma unroll
    for (int k = 1; k < N; ++k) total = op(total, device::convert<T>(items[k]));
    return total;
  }
}

// Appends one full step to the total. `vectorised` changes only the loads, and never the order of operations.
template <class Config, class T, class In, class Op>
__device__ void reduce_step(maybe<T>& total, const In& in, std::int64_t first, bool vectorised, const Op& op) {
  constexpr int width = Config::items_per_packet;
  constexpr int row_count = Config::packets_in_flight;
  const auto rows = device::load_rows<row_count, width>(in, first + lane_id() * width, vectorised);
  packet<T, row_count> mine;
#pragma unroll
  for (int r = 0; r < row_count; ++r) {
    mine.set(r, device::reduce_packet<T>(rows[r], op));
    if constexpr (has_commutative_form<Op>) total = {device::append(total, mine[r], op), true};
  }
  if constexpr (!has_commutative_form<Op>) device::append_in_lane_0(total, device::warp_reduce_rows(mine, op), op);
}

// Returns in lane 0 the total of fewer items than a step. Each lane takes consecutive items (a blocked arrangement), so
// that all loads overlap.
template <class Config, class T, class In, class Op>
__device__ T reduce_remainder(const In& in, std::int64_t first, int count, const Op& op) {
  const int per_lane = static_cast<int>(ceil_div(count, warp_size));
  const int begin = lane_id() * per_lane;
  const int end = min(begin + per_lane, count);
  constexpr int in_flight =
      cheap_operator<Op> ? min(Config::tuning::remainder_in_flight, warp_step<Config> / warp_size) : 1;
  T mine = zero_bytes<T>();
#pragma unroll 1
  for (int next = begin; next < end; next += in_flight) {
    auto items = zero_bytes<packet<T, in_flight>>();
    const auto fill = [&](auto item_at) {
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (next + i < end) items.set(i, device::convert<T>(item_at(i)));
      }
    };
    if constexpr (function_sources<In> > 0 && access<In>::item_bytes >= sizeof(float)) {
      const auto loaded = device::read_strided<in_flight>(in, first + next, 1, end - next);
      fill([&](int i) { return loaded[i]; });
    } else {
      fill([&](int i) { return device::read(in, first + next + i); });
    }
    mine = next == begin ? items[0] : op(mine, items[0]);
#pragma unroll
    for (int i = 1; i < in_flight; ++i) {
      if (next + i < end) mine = op(mine, items[i]);
    }
  }
  return device::warp_reduce<cheap_operator<Op>>(mine, op, (count + per_lane - 1) / per_lane);
}

// Returns in thread 0 the total of the items in [begin, end). Each warp reduces one contiguous part of them.
template <class Config, class T, class In, class Op>
__device__ maybe<T> block_reduce_range(const In& in, std::int64_t begin, std::int64_t end, const Op& op) {
  constexpr int warps = Config::threads / warp_size;
  constexpr int step = warp_step<Config>;
  if (begin >= end) return {};
  const std::int64_t part = round_up(ceil_div(end - begin, warps), step);
  std::int64_t next = begin + warp_id() * part;
  const std::int64_t last = min(next + part, end);

  maybe<T> total;
  const bool vectorised = device::can_vectorise_rows<Config::items_per_packet>(in);
#pragma unroll 1
  for (; next + step <= last; next += step) {
    if (cheap_operator<Op> && vectorised) {
      device::reduce_step<Config>(total, in, next, true, op);  // compiled separately, with no branch between its loads
    } else {
      device::reduce_step<Config>(total, in, next, vectorised, op);
    }
  }
  if constexpr (has_commutative_form<Op>) {
    const combiner<T, decltype(op.op.in_any_order())> in_any_order{op.op.in_any_order()};
    if (total.present) total.value = device::warp_reduce<cheap_operator<Op>>(total.value, in_any_order);
  }
  if (next < last)
    device::append_in_lane_0(total, device::reduce_remainder<Config, T>(in, next, static_cast<int>(last - next), op),
                             op);

  __shared__ alignas(T) unsigned char shared_bytes[warps * sizeof(T)];
  auto* warp_totals = reinterpret_cast<T*>(shared_bytes);
  if (lane_id() == 0) warp_totals[warp_id()] = total.value;
  __syncthreads();
  if (thread_id() == 0) {
    constexpr int unroll = cheap_operator<Op> ? warps : 1;
#pragma unroll unroll
    for (int w = 1; w < warps && begin + w * part < end; ++w) total.value = op(total.value, warp_totals[w]);
  }
  return total;
}

}  // namespace weft::detail::device
