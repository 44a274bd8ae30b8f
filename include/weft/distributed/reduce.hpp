// Distributed reductions and scans. The ranks all-gather their local totals, and each combines those in rank order.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <optional>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/distributed/collective.hpp>
#include <weft/detail/reduce/running_total.hpp>

namespace weft {
namespace detail {

// Returns every rank's total, which is empty for a rank with no items. `checked_items()` returns this rank's view.
template <class T, execution_policy Policy, class Op>
auto gather_totals(collective<Policy>& call, const auto& checked_items, std::int64_t n, const Op& op) {
  return call.all_gather([&] {
    std::optional<T> total;
    detail::extend_total(call.policy(), total, checked_items(), n, op);
    return total;
  });
}

// Combines the totals of the first `ranks` ranks into `total`. The policy does it, since `op` may run only on a GPU.
template <class T, execution_policy Policy, class Op>
void extend_by_ranks(const Policy& policy, std::optional<T>& total, const host_vector<std::optional<T>>& totals,
                     int ranks, const Op& op) {
  host_vector<T> present;
  for (int rank = 0; rank < ranks; ++rank) {
    if (const std::optional<T>& part = totals[rank]) present.push_back(*part);
  }
  const auto items = weft::make_vector(policy, present);
  detail::extend_total(policy, total, items.data(), std::ssize(items), op);
}

template <execution_policy Policy, class Local, class Init, class... Function, class... Options>
auto distributed_reduce(collective<Policy> call, const distributed<Local>& in, const Init& init,
                        const optional_function<Function...>& items_of, const Options&... options) {
  const auto checked_items = [&] {
    call.require_same_result(options...);
    return items_of(call.input("in", call.shard("in", in)).view);
  };
  using T = reduced_t<decltype(checked_items()), Init, Options...>;
  [[maybe_unused]] const auto op = detail::reduction_op(options...);
  const std::int64_t n = std::ssize(in.local());
  if constexpr (summed_exactly<T, Options...>) {
    exact_sum<T> sum{};
    sum.add(detail::as_summand<T>(init), plain_add{});
    for (const auto& part :
         call.all_gather([&] { return detail::unrounded_sum<T>(call.policy(), checked_items(), n); }))
      sum.add(part);
    return call.deliver(sum.rounded(), detail::destination_in(options...));
  } else {
    const auto totals = detail::gather_totals<T>(call, checked_items, n, op);
    auto total = detail::total_starting_at<T>(init);
    call.step([&] { detail::extend_by_ranks(call.policy(), total, totals, call.ranks(), op); });
    return call.deliver(total.value_or(detail::convert<T>(init)), detail::destination_in(options...));
  }
}

template <scan_kind Kind, execution_policy Policy, class In, class Out, class Init, class Op>
void distributed_scan(collective<Policy> call, const distributed<In>& in, distributed<Out>& out, const Init& init,
                      const Op& op) {
  using T = accumulator_t<Init, typename In::value_type, typename Out::value_type>;
  const auto checked_items = [&] {
    const auto source = call.input("in", call.shard("in", in));
    call.output("out", call.shard("out", out, "in", in.shards()));
    return source.view;
  };
  const std::int64_t n = std::ssize(in.local());
  const bool is_last = call.rank() + 1 == call.ranks();
  const auto totals = detail::gather_totals<T>(call, checked_items, is_last ? 0 : n, op);
  call.step([&] {
    auto before = detail::total_starting_at<T>(init);
    detail::extend_by_ranks(call.policy(), before, totals, call.rank(), op);
    detail::continue_scan<Kind>(call.policy(), before, in.local().data(), out.local().data(), n, op);
  });
}

}  // namespace detail

/// `reduce(all, in, init[, op][, reproducible][, into])` combines `init` and the items of all ranks, in order, with the
/// associative `op`, which is + by default. Every rank gets the result. All ranks must give `into`, or none.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the
/// result.
template <execution_policy Policy, detail::any_shard In, detail::initial_value T, class... Options>
  requires detail::trailing_options<2, Options...>
auto reduce(const distributed_policy<Policy>& all, const distributed<In>& in, T init, Options... options) {
  return detail::distributed_reduce<Policy>({all, "reduce"}, in, detail::plain(init), detail::optional_function<>{},
                                            options...);
}

/// `reduce(all, in[, reproducible][, into])` gives every rank the sum of the items of all ranks. Integers narrower than
/// `int` add up to a `std::int64_t`. All ranks must give `into`, or none.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the
/// result.
template <execution_policy Policy, detail::any_shard In, class... Options>
  requires(!detail::initial_value<Options> && ...)
auto reduce(const distributed_policy<Policy>& all, const distributed<In>& in, Options... options) {
  return weft::reduce(all, in, detail::sum_t<typename In::value_type>(), options...);
}

/// `transform_reduce(all, in, function, init[, op][, reproducible][, into])` combines `init` and `function(item)` for
/// the items of all ranks, in order, with the associative `op`. Every rank gets the result. All ranks must give `into`,
/// or none. Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched
/// shards or ranks that disagree, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold
/// the result.
template <execution_policy Policy, detail::any_shard In, class Function, detail::initial_value T, class... Options>
  requires detail::trailing_options<2, Options...>
auto transform_reduce(const distributed_policy<Policy>& all, const distributed<In>& in, Function function, T init,
                      Options... options) {
  return detail::distributed_reduce<Policy>({all, "transform_reduce"}, in, detail::plain(init),
                                            detail::optional_function<Function>{function}, options...);
}

/// Sets `out[i]` to `init` and `in[0]` through `in[i]`, across all ranks, combined in order with the associative `op`.
/// `out` must have the shards of `in`, and may be `in` itself.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard In, detail::vector_shard Out, class T, class Op>
void inclusive_scan(const distributed_policy<Policy>& all, const distributed<In>& in, distributed<Out>& out, T init,
                    Op op) {
  detail::distributed_scan<detail::scan_kind::inclusive, Policy>({all, "inclusive_scan"}, in, out, detail::plain(init),
                                                                 op);
}

/// Sets `out[i]` to `in[0]` through `in[i]`, across all ranks, combined in order with the associative `op`. `out` must
/// have the shards of `in`, and may be `in` itself.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard In, detail::vector_shard Out, class Op = std::plus<>>
void inclusive_scan(const distributed_policy<Policy>& all, const distributed<In>& in, distributed<Out>& out,
                    Op op = {}) {
  weft::inclusive_scan(all, in, out, detail::none{}, op);
}

/// Sets `out[i]` to `init` and the items before `in[i]`, across all ranks, combined in order with the associative `op`.
/// `out` must have the shards of `in`, and may be `in` itself.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard In, detail::vector_shard Out, class T = typename In::value_type,
          class Op = std::plus<>>
void exclusive_scan(const distributed_policy<Policy>& all, const distributed<In>& in, distributed<Out>& out,
                    T init = T(), Op op = {}) {
  detail::distributed_scan<detail::scan_kind::exclusive, Policy>({all, "exclusive_scan"}, in, out, detail::plain(init),
                                                                 op);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
