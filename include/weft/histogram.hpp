// Histograms, with even bins or given edges, of counts or of weights.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/histogram.hpp>
#include <weft/detail/core/mistakes.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/histogram/bins.hpp>
#include <weft/detail/histogram/cells.hpp>
#include <weft/detail/views/arguments.hpp>

namespace weft {
namespace detail {

// Declares the result type of a function, since the host may be unable to see the types of its arguments.
template <class Function, class Result>
struct with_result {
  using accessor_result = Result;
  Function function;
  WEFT_HOST_DEVICE Result operator()(auto /*accessor*/, auto&... arguments) const { return function(arguments...); }
};

// Accumulates `update(bin, ...)` into cells. On the GPU, even bins are first estimated without branches, and the exact
// view decides only the values that the estimate leaves undecided.
template <histogram_rule Rule, int CellWords, int Words, execution_policy Policy, class Output, class Function,
          class First, class... Rest>
auto histogram_of(const Policy& policy, length n, length bins, const Output& output, Function update,
                  const First& first, const Rest&... rest) {
  const with_result<Function, bin_update<Words>> typed{update};
  const auto updates = detail::transformed(typed, first, rest...);
  if constexpr (cuda_policy<Policy> && !std::same_as<decltype(detail::estimated(first)), First>) {
    return detail::histogram_cells<Rule, CellWords>(
        policy, detail::transformed(typed, detail::estimated(first), rest...), n, bins.bound, updates, output);
  } else {
    return detail::histogram_cells<Rule, CellWords>(policy, updates, n, bins.bound, none{}, output);
  }
}

// One checked call: the view of each value's bin, and the range that receives the bins' totals.
template <execution_policy Policy, class Bins, class Totals>
class histogram_call {
 public:
  histogram_call(const checks<Policy>& check, const checked_range<Bins>& bins, const checked_range<Totals>& totals)
      : check_(check), policy_(check.policy()), bins_(bins), totals_(totals) {}

  // For 8-bit values, it is faster to count each of the 256 values and then bin those counts.
  void count() const {
    using Out = value_t<Totals>;
    bool may_not_fit = false;
    if constexpr (may_overflow<Out, std::uint64_t>) may_not_fit = !detail::fits<Out>(bins_.n.bound);
    const histogram_output<count_in<Out>, Totals> output{
        {may_not_fit ? overflow() : fault_reporter()}, totals_.view, totals_.n};
    const auto& [bin_of, values] = bins_.view;
    using value = value_t<std::remove_cvref_t<decltype(values)>>;
    if constexpr (integer<value> && sizeof(value) == 1 && !std::same_as<value, bool>) {
      detail::byte_histogram(policy_, detail::transformed(with_result<count_byte, bin_update<1>>{}, values), bins_.n,
                             detail::transformed(bin_of, iota_view<value>{0}), output);
    } else {
      detail::histogram_of<histogram_rule::sum, 2, 1>(policy_, bins_.n, totals_.n, output, count_one{}, bins_.view);
    }
  }

  // Sums the weights of each bin. Floating-point weights take two passes: the first finds each bin's maximum exponent,
  // and the second adds the weights in fixed point.
  template <input_range Weights>
  void add(const Weights& weights) const {
    const auto in = check_.input("weights", weights, bins_);
    totals_.require_disjoint_from(in);
    using T = accumulator_t<none, value_t<decltype(in.view)>, value_t<Totals>>;
    static_assert(integer<T> || ieee_real<T>, "weft::histogram needs weights that are integers, or reals up to double");
    const auto amounts = detail::typed_as<T>(in.view);
    if constexpr (integer<T>) {
      using Weight = widened_t<value_t<std::remove_const_t<decltype(amounts)>>>;
      const integer_sum<Weight> sum{word_integer<Weight> ? fault_reporter() : overflow()};
      constexpr int words = integer_sum<Weight>::words;
      const auto cells = detail::histogram_of<histogram_rule::sum, words, words>(policy_, in.n, totals_.n, none{}, sum,
                                                                                 bins_.view, amounts);
      write(detail::transformed(sum, cells.data()));
    } else {
      constexpr int words = fixed_point<T>::words;
      const auto exponents = detail::histogram_of<histogram_rule::greatest, 1, 1>(
          policy_, in.n, totals_.n, none{}, weight_exponent<T>{}, bins_.view, amounts);
      const fixed_point<T> scaled{exponents.data()};
      const auto cells = detail::histogram_of<histogram_rule::sum, words, words>(policy_, in.n, totals_.n, none{},
                                                                                 scaled, bins_.view, amounts);
      write(detail::transformed(scaled, cells.data(), index_view{0}));
    }
  }

 private:
  [[nodiscard]] fault_reporter overflow() const { return check_.faults(totals_.argument_name.name); }

  // Writes the totals, and checks that they fit the output's type.
  template <class Results>
  void write(const Results& results) const {
    using Out = value_t<Totals>;
    if constexpr (may_overflow<Out, value_t<Results>>) {
      detail::map(policy_, detail::transformed(require_fit<Out>{overflow()}, results), totals_.view, totals_.n);
    } else {
      detail::map(policy_, results, totals_.view, totals_.n);
    }
  }

  const checks<Policy>& check_;
  const Policy& policy_;
  checked_range<Bins> bins_;
  checked_range<Totals> totals_;
};

// Checks the values and the totals. `make_bins(totals)` returns the function from a value to its bin.
template <execution_policy Policy, input_range Values, output_range Totals, class MakeBins>
auto check_histogram(const checks<Policy>& check, const Values& values, Totals& totals, MakeBins make_bins) {
  constexpr std::int64_t max_bins = std::int64_t{1} << 31;
  const auto in = check.input("values", values);
  const auto out = check.output("counts", totals, {detail::size_of(totals)});
  out.require_disjoint_from(in);
  if (out.n.bound < 1 || out.n.bound > max_bins) {
    reject(out.argument_name, "has ", out.n.bound, " elements, but there must be from 1 to ", max_bins, " bins");
  }
  auto bins = detail::transformed(make_bins(out), in.view);
  return histogram_call(check, checked_range<decltype(bins)>{in.argument_name, bins, in.n}, out);
}

template <execution_policy Policy, input_range Values, output_range Totals, number Low, number High>
auto check_histogram(const checks<Policy>& check, const Values& values, Totals& totals, Low low, High high) {
  return detail::check_histogram(check, values, totals, [&](const auto& out) {
    return detail::even_bins_between(detail::widen(low), detail::widen(high), static_cast<bin_index>(out.n.bound));
  });
}

template <execution_policy Policy, input_range Values, output_range Totals, input_range Edges>
auto check_histogram_with(const checks<Policy>& check, const Values& values, Totals& totals, const Edges& edges) {
  return detail::check_histogram(check, values, totals, [&](const auto& out) {
    const auto checked_edges = check.input("edges", edges);
    if (detail::size_of(edges) != out.n.bound + 1) {
      reject(checked_edges.argument_name, "has ", checked_edges.n.bound, " elements, but ", out.n.bound, " bins need ",
             out.n.bound + 1);
    }
    out.require_disjoint_from(checked_edges);
    detail::for_each_index(
        check.policy(), {out.n.bound},
        require_sorted_edges<decltype(checked_edges.view)>{checked_edges.view, check.faults("edges")});
    return given_bins<decltype(checked_edges.view)>{checked_edges.view, out.n.bound};
  });
}

}  // namespace detail

/// Sets `counts` to the number of `values` in each of `counts.size()` even bins from `low` up to `high`. A bin includes
/// only its lower edge, and values in no bin are left out, as are NaNs. There must be 1 to 2^31 bins and a finite `low
/// < high`, and `counts` must not overlap `values`. Does not wait for the GPU. Throws std::invalid_argument for bad
/// bins, forbidden overlap or unreachable memory, std::bad_alloc for scratch, and std::overflow_error for a count that
/// its type cannot hold (on the GPU, at the next wait).
template <execution_policy Policy, input_range Values, output_range Counts, detail::number Low, detail::number High>
void histogram(const Policy& policy, const Values& values, Counts&& counts, Low low, High high) {
  detail::check_histogram(detail::checks(policy, "histogram"), values, counts, low, high).count();
}

/// Sets `counts[b]` to the number of `values` in [edges[b], edges[b + 1]). Other values and NaNs are left out. There
/// must be 1 to 2^31 bins and one more edge, and `counts` must overlap neither input. Does not wait for the GPU. Throws
/// std::invalid_argument for wrong lengths, overlap or unreachable memory, and std::bad_alloc for scratch. Decreasing
/// edges throw std::invalid_argument, and a count that its type cannot hold throws std::overflow_error; on the GPU,
/// both are thrown at the next wait.
template <execution_policy Policy, input_range Values, output_range Counts, input_range Edges>
void histogram(const Policy& policy, const Values& values, Counts&& counts, const Edges& edges) {
  detail::check_histogram_with(detail::checks(policy, "histogram"), values, counts, edges).count();
}

/// Sets `sums` to the total weight of the `values` in each of 1 to 2^31 even bins from `low` up to `high`; a bin
/// includes only its lower edge. `weights` must be as long as `values`, and `sums` must overlap neither. Floating-point
/// sums have the same bits on every policy and in any input order. Does not wait for the GPU. Throws
/// std::invalid_argument for a wrong length, bad bins, forbidden overlap or unreachable memory, std::bad_alloc for
/// scratch, and std::overflow_error for an integer sum that its type cannot hold (on the GPU, at the next wait).
template <execution_policy Policy, input_range Values, input_range Weights, output_range Sums, detail::number Low,
          detail::number High>
void histogram(const Policy& policy, const Values& values, const Weights& weights, Sums&& sums, Low low, High high) {
  detail::check_histogram(detail::checks(policy, "histogram"), values, sums, low, high).add(weights);
}

/// Sets `sums[b]` to the total weight of the `values` in [edges[b], edges[b + 1]), for 1 to 2^31 bins, with the same
/// bits on every policy and in any input order. `weights` must be as long as `values`, and `sums` must overlap no
/// input. Does not wait for the GPU. Throws std::invalid_argument for wrong lengths, overlap or unreachable memory, and
/// std::bad_alloc for scratch. Decreasing edges throw std::invalid_argument, and an integer sum that its type cannot
/// hold throws std::overflow_error; on the GPU, both are thrown at the next wait.
template <execution_policy Policy, input_range Values, input_range Weights, output_range Sums, input_range Edges>
void histogram(const Policy& policy, const Values& values, const Weights& weights, Sums&& sums, const Edges& edges) {
  detail::check_histogram_with(detail::checks(policy, "histogram"), values, sums, edges).add(weights);
}

}  // namespace weft

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, histogram)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
