// The distributed histogram. The local counts are summed by a reduce-scatter of the bins, and then an all-gather.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/distributed/collective.hpp>
#include <weft/histogram.hpp>

namespace weft {
namespace detail {

struct sum_over_ranks {
  const std::uint64_t* counts;  // `bins` counts from each rank, in the order of the ranks
  std::int64_t bins;
  int ranks;

  WEFT_HOST_DEVICE std::uint64_t operator()(std::int64_t bin) const {
    std::uint64_t sum = 0;
    for (int rank = 0; rank < ranks; ++rank) sum += counts[rank * bins + bin];
    return sum;
  }
};

// A hash of one edge and its index. The sum of these shows whether two ranks have the same edges.
struct hash_edge {
  using accessor_result = std::uint64_t;

  WEFT_HOST_DEVICE static std::uint64_t mix(std::uint64_t bits) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * golden_ratio;
    return (bits ^ bits >> 32) * golden_ratio;
  }

  template <number T>
  WEFT_HOST_DEVICE std::uint64_t operator()(auto /*accessor*/, const T& edge, std::int64_t index) const {
    const auto real = detail::convert<double>(edge);
    auto bits = detail::from_bytes<std::uint64_t>(&real);
    if ((bits << 1) == 0) bits = 0;                                                 // the two zeros are one edge
    if constexpr (integer<T>) bits = mix(bits) + static_cast<std::uint64_t>(edge);  // a double may round it
    return mix(bits ^ mix(static_cast<std::uint64_t>(index) + 1));
  }
};

template <execution_policy Policy, number Low, number High>
std::uint64_t hash_bins(const collective<Policy>& /*call*/, const Low& low, const High& high) {
  return hash_edge{}(none{}, low, 0) + hash_edge{}(none{}, high, 1);
}

template <execution_policy Policy, input_range Edges>
std::uint64_t hash_bins(const collective<Policy>& call, const Edges& edges) {
  const auto in = call.input("edges", edges);
  return detail::reduce(call.policy(), detail::transformed(hash_edge{}, in.view, index_view{0}), in.n, std::uint64_t{0},
                        std::plus<>{}, returned{});
}

template <execution_policy Policy, class Values, class Counts, class... Bins>
void distributed_histogram(collective<Policy> call, const distributed<Values>& values, Counts& counts,
                           const Bins&... bins) {
  const Policy& local = call.policy();
  shards sharding;
  scratch_t<std::uint64_t, Policy> cells;
  scratch_t<std::uint64_t, Policy> parts;
  scratch_t<std::uint64_t, Policy> sums;
  call.exchange([&](exchange_plan& plan) {
    const auto in = call.input("values", call.shard("values", values));
    call.output("counts", counts).require_disjoint_from(in);
    sharding = shards::even(detail::size_of(counts), call.ranks());
    call.require_same_on_all_ranks(sharding.total());
    cells = detail::scratch<std::uint64_t>(local, sharding.total());
    weft::histogram(local, values.local(), detail::range_over(cells), bins...);
    call.require_same_on_all_ranks(static_cast<std::int64_t>(detail::hash_bins(call, bins...)));
    sums = detail::scratch<std::uint64_t>(local, sharding.size(call.rank()));
    parts = detail::scratch<std::uint64_t>(local, call.ranks() * std::ssize(sums));
    plan.all_to_all(cells.data(), sharding, parts.data(), shards::even(std::ssize(parts), call.ranks()));
  });
  call.exchange([&](exchange_plan& plan) {
    const sum_over_ranks sum{parts.data(), std::ssize(sums), call.ranks()};
    detail::map(local, detail::transformed(sum, index_view{0}), sums.data(), {std::ssize(sums)});
    plan.all_gather(sums.data(), sharding, cells.data());
  });
  call.step([&] {
    const require_fit<range_value_t<Counts>> checked{call.faults("counts")};
    detail::map(local, detail::transformed(checked, cells.data()), call.output("counts", counts).view,
                {sharding.total()});
  });
}

}  // namespace detail

/// Counts the values of all ranks in `counts.size()` even bins from `low` up to `high`; a bin includes only its lower
/// edge. Every rank gets all counts in `counts`, a local range. All ranks must pass the same bins. Every rank must call
/// it, and it waits. If any rank fails, all throw: std::invalid_argument for bad bins, forbidden overlap, unreachable
/// memory or ranks that disagree, std::bad_alloc for scratch, and std::overflow_error for a count that its type cannot
/// hold.
template <execution_policy Policy, detail::any_shard Values, output_range Counts, detail::number Low,
          detail::number High>
void histogram(const distributed_policy<Policy>& all, const distributed<Values>& values, Counts&& counts, Low low,
               High high) {
  detail::distributed_histogram<Policy>({all, "histogram"}, values, counts, low, high);
}

/// Counts the values of all ranks in the bins [edges[b], edges[b + 1]). Every rank gets all counts in `counts`, a local
/// range. `edges` is local too: it has one more element, must not decrease, and must be the same on every rank. Every
/// rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for bad bins, forbidden
/// overlap, unreachable memory or ranks that disagree, std::bad_alloc for scratch, and std::overflow_error for a count
/// that its type cannot hold.
template <execution_policy Policy, detail::any_shard Values, output_range Counts, input_range Edges>
void histogram(const distributed_policy<Policy>& all, const distributed<Values>& values, Counts&& counts,
               const Edges& edges) {
  detail::distributed_histogram<Policy>({all, "histogram"}, values, counts, edges);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
