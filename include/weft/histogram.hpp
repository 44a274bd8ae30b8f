// Histograms. A bin holds its lower edge and not its upper one. Values in no bin, NaNs among them, are left out.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/histogram.hpp>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/core/mistakes.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/histogram/bins.hpp>
#include <weft/detail/histogram/cells.hpp>
#include <weft/detail/views/arguments.hpp>

namespace weft {
namespace detail {

// Names the result of a function whose arguments may have types that the host cannot see.
template <class Function, class Result>
struct with_result {
  using composite_result = Result;
  Function function;
  WEFT_HOST_DEVICE Result operator()(auto /*accessor*/, auto&... arguments) const { return function(arguments...); }
};

template <histogram_rule Rule, int CellWords, int Words, execution_policy Policy, class Function, class First,
          class... Rest>
auto histogram_of(const Policy& policy, length n, length bins, Function update, const First& first,
                  const Rest&... rest) {
  const with_result<Function, bin_update<Words>> typed{update};
  const auto updates = detail::transformed(typed, first, rest...);
  if constexpr (cuda_policy<Policy> && !std::same_as<decltype(detail::estimated(first)), First>) {
    return detail::histogram_cells<Rule, CellWords>(
        policy, detail::transformed(typed, detail::estimated(first), rest...), n, bins.bound, updates);
  } else {
    return detail::histogram_cells<Rule, CellWords>(policy, updates, n, bins.bound, none{});
  }
}

// Each value's bin, and where the bins' totals go.
template <execution_policy Policy, class Bins, class Totals>
class histogram_call {
 public:
  histogram_call(const checks<Policy>& check, const checked_range<Bins>& bins, const checked_range<Totals>& totals)
      : check_(check), policy_(check.policy()), bins_(bins), totals_(totals) {}

  void count() const {
    const auto cells = counted_cells();
    write(detail::transformed(count_in{}, cells.data()), bins_.n.bound);
  }

  // Reals take two passes: the first finds each bin's scale, and the second adds integers.
  template <input_range Weights>
  void add(const Weights& weights) const {
    const auto in = check_.input("weights", weights, bins_);
    totals_.require_apart_from(in);
    using T = accumulator_t<none, value_t<decltype(in.view)>, value_t<Totals>>;
    static_assert(integer<T> || ieee_real<T>, "weft::histogram needs weights that are integers, or reals up to double");
    const auto amounts = detail::typed_as<T>(in.view);
    if constexpr (integer<T>) {
      using Weight = widened_t<value_t<std::remove_const_t<decltype(amounts)>>>;
      const integer_sum<Weight> sum{word_integer<Weight> ? fault_sink() : check_.faults(totals_.argument_name.name)};
      constexpr int words = integer_sum<Weight>::words;
      const auto cells =
          detail::histogram_of<histogram_rule::sum, words, words>(policy_, in.n, totals_.n, sum, bins_.view, amounts);
      write(detail::transformed(sum, cells.data()));
    } else {
      constexpr int words = fixed_point<T>::words;
      const auto exponents = detail::histogram_of<histogram_rule::greatest, 1, 1>(
          policy_, in.n, totals_.n, raise_exponent<T>{}, bins_.view, amounts);
      const fixed_point<T> scaled{exponents.data()};
      const auto cells = detail::histogram_of<histogram_rule::sum, words, words>(policy_, in.n, totals_.n, scaled,
                                                                                 bins_.view, amounts);
      write(detail::transformed(scaled, cells.data(), index_view{0}));
    }
  }

 private:
  // Bytes have so few values that it is quicker to count each value, and then find its bin.
  [[nodiscard]] auto counted_cells() const {
    const auto& [bin_of, values] = bins_.view;
    using value = value_t<std::remove_cvref_t<decltype(values)>>;
    if constexpr (integer<value> && sizeof(value) == 1 && !std::same_as<value, bool>) {
      constexpr length bytes{256};
      const auto each = detail::histogram_of<histogram_rule::sum, 2, 1>(policy_, bins_.n, bytes, count_byte{}, values);
      return detail::histogram_of<histogram_rule::sum, 2, 2>(
          policy_, bytes, totals_.n, add_count{}, detail::transformed(bin_of, iota_view<value>{0}), each.data());
    } else {
      return detail::histogram_of<histogram_rule::sum, 2, 1>(policy_, bins_.n, totals_.n, count_one{}, bins_.view);
    }
  }

  // `most` is the largest that a total can be, if that is known.
  template <class Results>
  void write(const Results& results, std::int64_t most = -1) const {
    using Out = value_t<Totals>;
    if constexpr (may_overflow<Out, value_t<Results>>) {
      const require_fit<Out> checked{most >= 0 && detail::fits<Out>(most) ? fault_sink()
                                                                          : check_.faults(totals_.argument_name.name)};
      detail::map(policy_, detail::transformed(checked, results), totals_.view, totals_.n);
    } else {
      detail::map(policy_, results, totals_.view, totals_.n);
    }
  }

  const checks<Policy>& check_;
  const Policy& policy_;
  checked_range<Bins> bins_;
  checked_range<Totals> totals_;
};

// `make_bins(totals)` gives the function from a value to its bin.
template <execution_policy Policy, input_range Values, output_range Totals, class MakeBins>
auto check_histogram(const checks<Policy>& check, const Values& values, Totals& totals, MakeBins make_bins) {
  constexpr std::int64_t most_bins = std::int64_t{1} << 31;
  const auto in = check.input("values", values);
  const auto out = check.output("counts", totals, {detail::size_of(totals)});
  out.require_apart_from(in);
  if (out.n.bound < 1 || out.n.bound > most_bins) {
    reject(out.argument_name, "has ", out.n.bound, " elements, but there must be from 1 to ", most_bins, " bins");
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
    const auto borders = check.input("edges", edges);
    if (detail::size_of(edges) != out.n.bound + 1) {
      reject(borders.argument_name, "has ", borders.n.bound, " elements, but ", out.n.bound, " bins need ",
             out.n.bound + 1);
    }
    out.require_apart_from(borders);
    detail::for_each_index(check.policy(), {out.n.bound},
                           require_rising_edges<decltype(borders.view)>{borders.view, check.faults("edges")});
    return given_bins<decltype(borders.view)>{borders.view, out.n.bound};
  });
}

}  // namespace detail

/// Sets `counts` to how many of the `values` fall in each of `counts.size()` even bins from `low` up to `high`. A
/// count that the type of `counts` cannot hold is a `std::overflow_error`.
template <execution_policy Policy, input_range Values, output_range Counts, detail::number Low, detail::number High>
void histogram(const Policy& policy, const Values& values, Counts&& counts, Low low, High high) {
  detail::check_histogram(detail::checks(policy, "histogram"), values, counts, low, high).count();
}

/// Counts the `values` in the bins between `edges`, of which there is one more than bins. Edges that fall are an error.
template <execution_policy Policy, input_range Values, output_range Counts, input_range Edges>
void histogram(const Policy& policy, const Values& values, Counts&& counts, const Edges& edges) {
  detail::check_histogram_with(detail::checks(policy, "histogram"), values, counts, edges).count();
}

/// Sums each value's weight instead. Reals give the same bits on every policy, in any order of the input.
template <execution_policy Policy, input_range Values, input_range Weights, output_range Sums, detail::number Low,
          detail::number High>
void histogram(const Policy& policy, const Values& values, const Weights& weights, Sums&& sums, Low low, High high) {
  detail::check_histogram(detail::checks(policy, "histogram"), values, sums, low, high).add(weights);
}

template <execution_policy Policy, input_range Values, input_range Weights, output_range Sums, input_range Edges>
void histogram(const Policy& policy, const Values& values, const Weights& weights, Sums&& sums, const Edges& edges) {
  detail::check_histogram_with(detail::checks(policy, "histogram"), values, sums, edges).add(weights);
}

}  // namespace weft

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, histogram)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
