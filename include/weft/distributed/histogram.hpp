// The distributed histogram. Each rank adds up a share of the bins, and then sends those to all.
#pragma once

#include <cstdint>
#include <weft/detail/distributed/collective.hpp>
#include <weft/histogram.hpp>

namespace weft {
namespace detail {

struct sum_over_ranks {
  const std::uint64_t* counts;  // of each rank in turn
  std::int64_t bins;
  int ranks;

  WEFT_HOST_DEVICE std::uint64_t operator()(std::int64_t bin) const {
    std::uint64_t sum = 0;
    for (int rank = 0; rank < ranks; ++rank) sum += counts[rank * bins + bin];
    return sum;
  }
};

template <execution_policy Policy, class Values, class Counts, class... Bins>
void distributed_histogram(collective<Policy> call, const distributed<Values>& values, Counts& counts,
                           const Bins&... bins) {
  const Policy& local = call.policy();
  shards cut;
  scratch_t<std::uint64_t, Policy> cells;
  scratch_t<std::uint64_t, Policy> parts;
  scratch_t<std::uint64_t, Policy> sums;
  call.exchange([&](messages& mail) {
    const auto in = call.input("values", call.shard("values", values));
    call.output("counts", counts).require_apart_from(in);
    cut = shards::even(detail::size_of(counts), call.ranks());
    call.require_same_everywhere(cut.total());
    cells = detail::scratch<std::uint64_t>(local, cut.total());
    weft::histogram(local, values.local(), detail::range_over(cells), bins...);
    sums = detail::scratch<std::uint64_t>(local, cut.size(call.rank()));
    parts = detail::scratch<std::uint64_t>(local, call.ranks() * std::ssize(sums));
    mail.trade(cells.data(), cut, parts.data(), shards::even(std::ssize(parts), call.ranks()));
  });
  call.exchange([&](messages& mail) {
    const sum_over_ranks sum{parts.data(), std::ssize(sums), call.ranks()};
    detail::map(local, detail::transformed(sum, index_view{0}), sums.data(), {std::ssize(sums)});
    mail.share(sums.data(), cut, cells.data());
  });
  call.together([&] {
    const require_fit<range_value_t<Counts>> checked{call.faults("counts")};
    detail::map(local, detail::transformed(checked, cells.data()), call.output("counts", counts).view, {cut.total()});
  });
}

}  // namespace detail

/// Every rank gets the counts of all the values, in a range of its own.
template <execution_policy Policy, detail::any_shard Values, output_range Counts, detail::number Low,
          detail::number High>
void histogram(const distributed_policy<Policy>& all, const distributed<Values>& values, Counts&& counts, Low low,
               High high) {
  detail::distributed_histogram<Policy>({all, "histogram"}, values, counts, low, high);
}

template <execution_policy Policy, detail::any_shard Values, output_range Counts, input_range Edges>
void histogram(const distributed_policy<Policy>& all, const distributed<Values>& values, Counts&& counts,
               const Edges& edges) {
  detail::distributed_histogram<Policy>({all, "histogram"}, values, counts, edges);
}

}  // namespace weft
