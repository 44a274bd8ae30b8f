// The streamed calls that pass once over their data: transforms, reductions and scans.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <weft/detail/cuda/tuning/transfers.hpp>
#include <weft/detail/reduce/running_total.hpp>
#include <weft/detail/transform/map.hpp>
#include <weft/streamed/policy.hpp>

namespace weft {
namespace detail {

// A host array, and two buffers for its chunks in the policy's memory. `T` is const for an input.
template <class T, execution_policy Policy>
class double_buffered_array {
 public:
  double_buffered_array(const Policy& policy, T* host, std::int64_t chunk_items)
      : host_(host), buffers_(policy, 2, chunk_items) {}

  T* operator[](std::int64_t chunk) const { return buffers_[chunk]; }

  void queue_transfer(bool uploads, std::int64_t chunk, extent items, transfer_queue& step) const {
    if (uploads == std::is_const_v<T>) step.add(host_ + items.begin, buffers_[chunk], items.size());
  }

 private:
  T* host_;
  chunk_ring<std::remove_const_t<T>, Policy> buffers_;
};

// Calls `work(count, chunks...)` for the chunks of equally long arrays, in order. `Total` is the type that `work`
// accumulates in, which sets the scratch that it needs.
template <class Total = none, execution_policy Policy, class Work, class... T>
void for_each_chunk(streaming_context<Policy>& context, const Work& work, const checked_range<T*>&... arrays) {
  using tuning = transfer_tuning;
  constexpr std::int64_t aligned_items = tuning::chunk_multiple_items;
  constexpr std::int64_t item_bytes = (sizeof(T) + ...);
  constexpr std::int64_t items_per_total = 8;  // the kernels' scratch has at most one `Total` for this many items

  (context.require_on_host(arrays.argument_name, arrays.view), ...);
  const std::int64_t n = std::min({arrays.n.bound...});
  const std::int64_t max_items =
      context.available_bytes() * items_per_total / (2 * item_bytes * items_per_total + sizeof(Total));
  if (max_items == 0)
    reject({std::array{arrays.argument_name.call...}[0], "budget"}, "has no room for items of ", item_bytes, " bytes");
  const std::int64_t wanted =
      min(max_items, max(ceil_div(n, tuning::target_chunks), tuning::min_chunk_bytes / item_bytes + 1));
  const std::int64_t length = min(n, wanted > aligned_items ? wanted / aligned_items * aligned_items : wanted);
  const auto items = [&](std::int64_t chunk) { return extent{chunk * length, min((chunk + 1) * length, n)}; };

  const auto run = [&](const double_buffered_array<T, Policy>&... parts) {
    context.pipeline(
        n == 0 ? 0 : ceil_div(n, length),
        [&](std::int64_t chunk, transfer_queue& step) { (parts.queue_transfer(true, chunk, items(chunk), step), ...); },
        [&](std::int64_t chunk) { work(items(chunk).size(), parts[chunk]...); },
        [&](std::int64_t chunk, transfer_queue& step) {
          (parts.queue_transfer(false, chunk, items(chunk), step), ...);
        });
  };
  context.run_call([&] { run(double_buffered_array<T, Policy>(context.local(), arrays.view, length)...); });
}

template <execution_policy Policy, class Out, class Function, class... In>
void streamed_transform(streaming_context<Policy>& context, const Function& function, const checked_range<Out*>& out,
                        const checked_range<const In*>&... in) {
  out.require_same_as_or_disjoint_from(in...);
  const auto work = [&](std::int64_t count, Out* to, const In*... from) {
    detail::map(context.local(), detail::transformed(function, from...), to, {count});
  };
  detail::for_each_chunk(context, work, out, in...);
}

// Reduces the items, or `function(item)` if a function is given.
template <execution_policy Policy, class In, class Init, class... Function, class... Options>
auto streamed_reduce(streaming_context<Policy>& context, const char* call, const In& in, const Init& init,
                     const optional_function<Function...>& items_of, const Options&... options) {
  const checks check(seq, call);
  const auto source = detail::array_input(check, "in", in);
  using T = reduced_t<decltype(items_of(source.view)), Init, Options...>;
  const auto result = check.template result_for<T>(options...);
  const auto op = detail::reduction_op(options...);
  if constexpr (summed_exactly<T, Options...>) {
    exact_sum<T> sum{};
    sum.add(detail::as_summand<T>(init), plain_add{});
    const auto work = [&](std::int64_t count, auto* chunk) {
      sum.add(detail::unrounded_sum<T>(context.local(), items_of(chunk), count));
    };
    detail::for_each_chunk(context, work, source);
    return detail::deliver_value(result, sum.rounded());
  } else {
    auto total = detail::total_starting_at<T>(init);
    const auto work = [&](std::int64_t count, auto* chunk) {
      detail::extend_total(context.local(), total, items_of(chunk), count, op);
    };
    detail::for_each_chunk<T>(context, work, source);
    return detail::deliver_value(result, total.value_or(detail::convert<T>(init)));
  }
}

template <scan_kind Kind, execution_policy Policy, class In, class Out, class Init, class Op>
void streamed_scan(streaming_context<Policy>& context, const char* call, const In& in, Out& out, const Init& init,
                   const Op& op) {
  const checks check(seq, call);
  const auto source = detail::array_input(check, "in", in);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_disjoint_from(source);
  using T = accumulator_t<Init, range_value_t<const In>, range_value_t<Out>>;
  auto before = detail::total_starting_at<T>(init);
  const auto work = [&](std::int64_t count, auto* from, auto* to) {
    detail::continue_scan<Kind>(context.local(), before, from, to, count, op);
    detail::extend_total(context.local(), before, from, count, op);
  };
  detail::for_each_chunk<T>(context, work, source, target);
}

}  // namespace detail

/// Sets `out[i] = function(in[i])`, for arrays in host memory, chunk by chunk. `out` must be at least as long as `in`,
/// and must be `in` itself or not overlap it.
/// Waits. Throws std::invalid_argument for a wrong length, forbidden overlap, data in GPU memory or a budget that is
/// too small.
template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class Function>
void transform(const streamed_policy<Policy>& policy, const In& in, Out&& out, Function function) {
  const detail::checks check(seq, "transform");
  const auto source = detail::array_input(check, "in", in);
  detail::streamed_transform(streaming_context_of(policy), function, check.output("out", out, source.n), source);
}

/// Sets `out[i] = function(left[i], right[i])`, for arrays in host memory, chunk by chunk. The inputs must be equally
/// long, and `out` at least as long. `out` may be either input, but must not overlap one otherwise.
/// Waits. Throws std::invalid_argument for a wrong length, forbidden overlap, data in GPU memory or a budget that is
/// too small.
template <execution_policy Policy, detail::streamable Left, detail::streamable Right, detail::streamable_output Out,
          class Function>
void transform(const streamed_policy<Policy>& policy, const Left& left, const Right& right, Out&& out,
               Function function) {
  const detail::checks check(seq, "transform");
  const auto a = detail::array_input(check, "left", left);
  const auto b = detail::array_input(check, "right", right, a);
  detail::streamed_transform(streaming_context_of(policy), function, check.output("out", out, a.n), a, b);
}

/// `reduce(policy, in, init[, op][, reproducible][, into])` combines `init` and the items of an array in host memory,
/// in order, with the associative `op`, which is + by default. `into` must name host memory.
/// Waits. Throws std::invalid_argument for data in GPU memory or a budget that is too small, and std::overflow_error if
/// an integer target cannot hold the result.
template <execution_policy Policy, detail::streamable In, detail::initial_value T, class... Options>
  requires detail::trailing_options<2, Options...>
auto reduce(const streamed_policy<Policy>& policy, const In& in, T init, Options... options) {
  return detail::streamed_reduce(streaming_context_of(policy), "reduce", in, detail::plain(init),
                                 detail::optional_function<>{}, options...);
}

/// `reduce(policy, in[, reproducible][, into])` returns the sum of an array in host memory. Integers narrower than
/// `int` add up to a `std::int64_t`. `into` must name host memory.
/// Waits. Throws std::invalid_argument for data in GPU memory or a budget that is too small, and std::overflow_error if
/// an integer target cannot hold the result.
template <execution_policy Policy, detail::streamable In, class... Options>
  requires(!detail::initial_value<Options> && ...)
auto reduce(const streamed_policy<Policy>& policy, const In& in, Options... options) {
  return weft::reduce(policy, in, detail::sum_t<detail::range_value_t<const In>>(), options...);
}

/// `transform_reduce(policy, in, function, init[, op][, reproducible][, into])` combines `init` and `function(item)`
/// for each item of an array in host memory, in order, with the associative `op`. `into` must name host memory.
/// Waits. Throws std::invalid_argument for data in GPU memory or a budget that is too small, and std::overflow_error if
/// an integer target cannot hold the result.
template <execution_policy Policy, detail::streamable In, class Function, detail::initial_value T, class... Options>
  requires detail::trailing_options<2, Options...>
auto transform_reduce(const streamed_policy<Policy>& policy, const In& in, Function function, T init,
                      Options... options) {
  return detail::streamed_reduce(streaming_context_of(policy), "transform_reduce", in, detail::plain(init),
                                 detail::optional_function<Function>{function}, options...);
}

/// Sets `out[i]` to `init` and `in[0]` through `in[i]`, combined in order with the associative `op`, for arrays in host
/// memory. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Waits. Throws std::invalid_argument for a wrong length, forbidden overlap, data in GPU memory or a budget that is
/// too small.
template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class T, class Op>
void inclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, T init, Op op) {
  detail::streamed_scan<detail::scan_kind::inclusive>(streaming_context_of(policy), "inclusive_scan", in, out,
                                                      detail::plain(init), op);
}

/// Sets `out[i]` to `in[0]` through `in[i]`, combined in order with the associative `op`, for arrays in host memory.
/// `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Waits. Throws std::invalid_argument for a wrong length, forbidden overlap, data in GPU memory or a budget that is
/// too small.
template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class Op = std::plus<>>
void inclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, Op op = {}) {
  weft::inclusive_scan(policy, in, out, detail::none{}, op);
}

/// Sets `out[i]` to `init` and the items before `in[i]`, combined in order with the associative `op`, for arrays in
/// host memory. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Waits. Throws std::invalid_argument for a wrong length, forbidden overlap, data in GPU memory or a budget that is
/// too small.
template <execution_policy Policy, detail::streamable In, detail::streamable_output Out,
          class T = detail::scanned_t<In, Out>, class Op = std::plus<>>
void exclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  detail::streamed_scan<detail::scan_kind::exclusive>(streaming_context_of(policy), "exclusive_scan", in, out,
                                                      detail::plain(init), op);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
